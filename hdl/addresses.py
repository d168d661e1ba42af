"""From a window's place, or the host's, to what each bank of a store is asked."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal

from assocore.hdl.pipeline import delay, index_bits, register, widen, wire
from assocore.quant.tiles import TILE
from assocore.spec.layout import StoreLayout, log2


@dataclass(frozen=True)
class Access:
    """One bank's part in a cycle. ``read`` and ``write`` have a bit for each tile of its word.

    ``used`` is high with either, and also while the host's place is in this bank. ``row`` and
    ``column`` are the word's place in the matrix, in words, during a window's read.
    """

    used: Any
    read: Any
    write: Any
    address: Any
    row: Any
    column: Any


def address_latency(layout: StoreLayout) -> int:
    """Skewed banks each have an address of their own, which takes a cycle to work out."""
    return int(layout.transposable)


def _decodes_early(layout: StoreLayout) -> bool:
    """Many banks without that cycle are too far away to decode the host's place on the way."""
    return not address_latency(layout) and layout.banks >= 16


def _holder_bits(layout: StoreLayout) -> tuple[int, int, int]:
    """Those of a tile's place in its word, and of the low and the high half of its bank."""
    bits = log2(layout.banks)
    return log2(layout.word_tiles), bits // 2, bits - bits // 2


def _fields(value: Any, widths: Iterable[int]) -> list[Any]:
    return [value[first:last] for first, last in pairwise(accumulate(widths, initial=0))]


def holder_of(m: Module, layout: StoreLayout, port: Any, name: str) -> Signal:
    """Where a port's tile is, a cycle later: its place in a word, and above that its bank."""
    fold, bits = (
        log2(layout.fold),
        index_bits(max(layout.rows, layout.columns)) + log2(layout.banks),
    )
    row, column = widen(port.tile_row, bits + fold), widen(port.tile_column, bits + fold)
    bank = row[fold:][: log2(layout.skew)] + column[fold:]
    place = Cat(column[:fold], row[:fold], bank[: log2(layout.banks)])
    if _decodes_early(layout):
        return register(m, Cat(*map(_one_hot, _fields(place, _holder_bits(layout)))), name)
    return register(m, place, name, index_bits(layout.banks * layout.word_tiles))


def accesses(
    m: Module, layout: StoreLayout, window: Any, host: Any, holder: Signal
) -> tuple[Any, Any, list[Access]]:
    """Whether a window is read, whether it is transposed, and the access of each bank in use.

    All come ``address_latency`` cycles after ``window`` or ``host``, whose tile is in ``holder``.
    """
    bank_bits, skew_bits, fold = log2(layout.banks), log2(layout.skew), log2(layout.fold)
    row_part, column_part = layout.window_parts
    bits = len(window.row_group) + bank_bits + 2
    row_group, column_group = widen(window.row_group, bits), widen(window.column_group, bits)
    host_row, host_column = (widen(at, bits)[fold:] for at in (host.tile_row, host.tile_column))

    # The window lies in one `line` of words, and takes a `run` of one word a bank along it.
    line = wire(m, Mux(window.read, row_group[row_part:], host_row), "line")
    run = wire(m, Mux(window.read, column_group[column_part:], host_column[bank_bits:]), "run")
    turned = wire(m, window.read & window.transposed & layout.transposable, "turned")
    down = wire(m, Mux(turned, run, line[skew_bits:]), "down")
    across = wire(m, Mux(turned, line[skew_bits:], run), "across")
    stride_bits = [bit for bit in range(layout.stride.bit_length()) if layout.stride >> bit & 1]
    if len(stride_bits) == 1:
        block: Any = Cat(across[: stride_bits[0]], down)
    else:
        block = sum((down.shift_left(bit) for bit in stride_bits), start=across)

    def late(value: Any, name: str) -> Any:
        return delay(m, value, address_latency(layout), name)

    # The banks are far away, so that each of their inputs is one LUT from these.
    borrows = _borrows(m, row_group[:skew_bits])
    if _decodes_early(layout):
        tile, low, high = _fields(holder, (1 << width for width in _holder_bits(layout)))
    else:
        tile, low, high = map(_one_hot, _fields(holder, _holder_bits(layout)))
    low, high = late(low, "holder_low"), late(high, "holder_high")
    host_read = late(wire(m, Mux(host.read, tile, 0), "tiles_read"), "host_read")
    host_write = late(wire(m, Mux(host.write, tile, 0), "tiles_written"), "host_write")
    line, run, turned = late(line, "line"), late(run, "run"), late(turned, "turned")
    block, read = late(wire(m, block, "block"), "block"), late(window.read, "read")
    found, tiles = [], layout.word_tiles
    for bank in range(layout.used_banks):
        # The bank's place in the run: its number, less the line's.
        step: Any = Const(bank, bank_bits)
        if skew_bits:
            borrowed = Cat(each[bank % len(each)] for each in borrows)
            step = wire(m, step ^ line[:skew_bits] ^ borrowed, f"step{bank}")
        chosen, along = high[bank // len(low)] & low[bank % len(low)], Cat(step, run)
        access = Access(
            used=read | chosen,
            read=read.replicate(tiles) | Mux(chosen, host_read, 0),
            write=Mux(chosen, host_write, 0),
            address=Cat(Mux(turned, step, line)[:skew_bits], block),
            row=Mux(turned, along, line),
            column=Mux(turned, line, along),
        )
        found.append(access)
    return read, turned, found


def skewed(m: Module, layout: StoreLayout, bits: Any, at: list[Any], from_x: Any, name: str) -> Any:
    """A bit for each input of the window ``at[-2]``, in the order of its columns, a cycle later.

    Every group of neurons meets the same inputs, each time rotated by one more word. So where a
    group takes few reads, those of the first go round a ring of registers and need no rotator.
    """
    width, reads = TILE * layout.fold, layout.reads
    if not layout.states_circulate:
        for stage, by in enumerate(widen(at[-2].group, log2(layout.skew))):
            bits = wire(m, Mux(by, bits.rotate_left(width << stage), bits), f"{name}_turn{stage}")
        return register(m, bits, name)
    ring = [Signal(len(bits), name=name, reset_less=True)]
    for stage in range(1, max(reads)):
        ring.append(register(m, ring[-1], f"{name}_d{stage}"))
    again: Any = ring[reads[0] - 1]
    if reads[0] != reads[1]:
        again = Mux(register(m, from_x, f"{name}_from_x"), ring[reads[1] - 1], again)
    opening = register(m, at[-3].group == 0, f"{name}_opening")
    m.d.sync += ring[0].eq(Mux(opening, bits, again.rotate_left(width)))
    return ring[0]


def _one_hot(index: Any) -> Any:
    return Cat(index == at for at in range(1 << len(index))) if len(index) else Const(1, 1)


def _borrows(m: Module, value: Any) -> list[Any]:
    """For each bit of ``number - value``, its borrow for each of the number's lower bits.

    They come a cycle later. As gates, and not as subtractions, banks share most of them.
    """
    found: list[Any] = [Const(0, 1)]
    for at, bit in enumerate(value[:-1] if len(value) else ()):
        bits = bit.replicate(len(found[-1]))
        found.append(wire(m, Cat(found[-1] | bits, found[-1] & bits), f"borrows{at}"))
    return [found[0], *(register(m, each, f"{each.name}_d1") for each in found[1:])]
