"""One bank of a store: a single-port RAM with registers all round it."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.pipeline import delay, index_bits, register, split
from assocore.spec.layout import StoreLayout


def _ram_ports(layout: StoreLayout) -> dict[str, Any]:
    return {
        "write": In(layout.word_tiles),
        "address": In(index_bits(layout.depth)),
        "w_data": In(layout.code.word_bits),
    }


class BankRam(wiring.Component):
    """Two cycles after ``address``, ``r_data`` is its word, unless that cycle was a ``write``.

    ``write`` has a bit for each tile of the word, and all of them share ``w_data``. Nothing else is
    in this module, so that the second cycle can become the block RAM's own output register. The
    script for the ECP5 knows the module by the attribute of that register.
    """

    latency = 2

    write: Signal
    address: Signal
    w_data: Signal
    r_data: Signal

    def __init__(self, layout: StoreLayout, image: Any = ()) -> None:
        """``image`` has a row of 32-bit words for each word that the RAM starts with."""
        self._layout = layout
        self._init = [int.from_bytes(row.astype("<u4").tobytes(), "little") for row in image]
        super().__init__(_ram_ports(layout) | {"r_data": Out(layout.bank_bits)})

    @property
    def parameters(self) -> dict[str, int | str]:
        """Those of the module that stands for this one in exported Verilog."""
        return {
            "WIDTH": len(self.w_data),
            "PARTS": len(self.write),
            "DEPTH": self._layout.depth,
            "ADDRESS_BITS": len(self.address),
            "STYLE": "block" if self._layout.asks_for_block_ram else "auto",
        }

    def elaborate(self, platform: Any) -> Module:
        m, layout = Module(), self._layout
        attrs = {"ram_style": "block"} if layout.asks_for_block_ram else {}
        ram: Any = memory.Memory(
            shape=layout.bank_bits, depth=layout.depth, init=self._init, attrs=attrs
        )
        m.submodules.words = ram
        writer = ram.write_port(granularity=len(self.w_data))
        reader = ram.read_port()
        word = Signal(layout.bank_bits, reset_less=True, attrs={"assocore_ram_output": 1})
        m.d.sync += word.eq(reader.data)
        # One address, and no read while writing: the iCE40's large RAMs allow nothing else.
        m.d.comb += [
            writer.addr.eq(self.address),
            writer.data.eq(self.w_data.replicate(layout.word_tiles)),
            writer.en.eq(self.write),
            reader.addr.eq(self.address),
            reader.en.eq(~self.write.any()),
            self.r_data.eq(word),
        ]
        return m


class Bank(wiring.Component):
    """``latency`` cycles after a bit of ``read``, that one of ``tiles`` is what the RAM holds.

    At other times it is 0. ``early_tiles`` come a cycle sooner and are never cleared, and ``r_tag``
    is the read's ``tag`` in step with those. ``w_data`` must hold for a cycle after ``write``.

    The banks of a store lie all over the chip, so each keeps its own copy of what they share. Each
    copy depends on this bank's ``write``, or on ``used``, which is high in every access. Else
    synthesis would merge them into one slow net again.
    """

    # The address, the bank's copy of it, the RAM, and a register among the logic.
    latency = 3 + BankRam.latency

    used: Signal
    read: Signal
    write: Signal
    address: Signal
    tag: Signal
    w_data: Signal
    tiles: list[Signal]
    early_tiles: list[Signal]
    r_tag: Signal

    def __init__(self, layout: StoreLayout, image: Any = ()) -> None:
        self._layout, self._image = layout, image
        tiles = Out(layout.code.word_bits).array(layout.word_tiles)
        ports = {"used": In(1), "read": In(layout.word_tiles), "tag": In(1), "r_tag": Out(1)}
        super().__init__(_ram_ports(layout) | ports | {"tiles": tiles, "early_tiles": tiles})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.ram = ram = BankRam(self._layout, self._image)
        write = register(m, self.write, "write_soon")
        address, tag = register(m, self.address, "address_soon"), register(m, self.tag, "tag_soon")
        with m.If(register(m, self.used, "used_soon")):
            address, tag = register(m, address, "own_address"), register(m, tag, "own_tag")
        with m.If(write.any()):
            w_data = register(m, self.w_data, "own_w_data")
        m.d.comb += [
            ram.address.eq(address),
            ram.write.eq(register(m, write, "writing")),
            ram.w_data.eq(w_data),
            self.r_tag.eq(delay(m, tag, ram.latency, "own_tag")),
        ]
        idle = delay(m, ~self.read, self.latency - 1, "idle")
        for at, word in enumerate(split(ram.r_data, len(self.w_data))):
            m.d.comb += self.early_tiles[at].eq(word)
            m.d.comb += self.tiles[at].eq(register(m, Mux(idle[at], 0, word), f"word{at}"))
        return m
