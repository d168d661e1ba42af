"""A matrix in banks of single-port RAM, read a window a cycle along its rows or its columns."""

from collections.abc import Collection
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.addresses import accesses, address_latency, holder_of
from assocore.hdl.arbiter import SharedPort, arbitrate
from assocore.hdl.bank import Bank
from assocore.hdl.faults import TileFaults, fault_settings
from assocore.hdl.pipeline import (
    any_of,
    delay,
    index_bits,
    register,
    select,
    split,
    stages,
    widen,
    wire,
)
from assocore.hdl.protection import ERRORS, Checker
from assocore.hdl.scrubber import Scrubber, scrub_port
from assocore.quant.tiles import TILE
from assocore.spec.faults import FAULT_KINDS, GAIN_BITS
from assocore.spec.layout import StoreLayout, ceil_div, log2

# From a read until the fault logic has the places of its tiles.
_PLACE_LATENCY = 2


def _merging_cycles(layout: StoreLayout) -> int:
    return ceil_div(log2(layout.banks * layout.word_tiles), 2)


def host_read_latency(layout: StoreLayout) -> int:
    """From the start of a host's read to its ``r_data``."""
    return address_latency(layout) + Bank.latency + _merging_cycles(layout)


def host_port(layout: StoreLayout) -> wiring.Signature:
    """Access to whole tiles. ``write`` is a pulse; the rest holds for the access's length.

    The place must be set a cycle before the access begins. A protected store adds the check bits,
    and inverts those of ``check_flips``; a read gives the data bits as they are, uncorrected, and
    ``r_checks`` with them.
    """
    bits = layout.code.check_bits
    checks = {"check_flips": Out(bits), "r_checks": In(bits)} if bits else {}
    return wiring.Signature(
        {
            "read": Out(1),
            "write": Out(1),
            "tile_row": Out(index_bits(layout.tiles_down)),
            "tile_column": Out(index_bits(layout.tiles_across)),
            "w_data": Out(layout.tile_bits),
            "r_data": In(layout.tile_bits),
            **checks,
        }
    )


class TileStore(wiring.Component):
    """One copy of a matrix, with fault multiplexers on its read path if it has ``fault_slots``.

    A read names a window by ``row_group`` and ``column_group``; if ``transposed``, a window of the
    transposed matrix. ``latency`` cycles later it is in ``fields``, with its ``gains`` if there
    are any, and with the ``shifts`` of its tiles. One read can start every cycle.

    Columns come in the order of the banks, a word's from each. A skewed store's window is therefore
    rotated up by ``row_group`` words: rotating one state bit a column is cheaper than rotating the
    weights back. ``host`` must be idle during reads.

    A protected store has a scrubber, and pulses ``errors`` for what its reads meet. A field that
    is beyond repair reads as zeros; or, if it has one bit and so no code for zero, is ``lost``.
    """

    read: Signal
    transposed: Signal
    row_group: Signal
    column_group: Signal
    fields: list[list[Signal]]
    gains: list[list[Signal]]
    lost: list[list[Signal]]
    shifts: list[list[Signal]]
    host: Any
    faults: Any
    scrub: Any
    errors: Any

    def __init__(
        self, layout: StoreLayout, fault_slots: int = 0, fault_kinds: Collection[str] = FAULT_KINDS
    ) -> None:
        self.layout, self._slots, self._kinds = layout, fault_slots, fault_kinds
        # What each bank starts with.
        self.images: list[Any] = [()] * layout.used_banks
        self.has_gains = bool(fault_slots) and layout.store.holds_codes
        self.marks_lost = bool(layout.code.checks) and layout.bits == 1 and layout.store.holds_codes
        plain, faulty = address_latency(layout) + Bank.latency, _PLACE_LATENCY + TileFaults.latency
        self.latency = (faulty if fault_slots else plain) + layout.code.latency
        self.error_latency = self.latency + _merging_cycles(layout)
        # The registers that come after the window's multiplexers, and not before them.
        self._after = int(not (layout.multiplexes_last or fault_slots))
        window = (layout.window_rows, layout.window_columns)
        group_bits = index_bits(max(layout.rows, layout.columns))
        ports = {
            "read": In(1),
            "transposed": In(1),
            "row_group": In(group_bits),
            "column_group": In(group_bits),
            "fields": Out(layout.bits).array(*window),
            "host": In(host_port(layout)),
        }
        if self.has_gains:
            ports["gains"] = Out(signed(GAIN_BITS)).array(*window)
        if self.marks_lost:
            ports["lost"] = Out(1).array(*window)
        if layout.shift_bits:
            ports["shifts"] = Out(layout.shift_bits).array(layout.fold, layout.fold * layout.banks)
        if fault_slots:
            ports["faults"] = In(fault_settings(fault_slots))
        if layout.code.checks:
            ports |= {"scrub": In(scrub_port()), "errors": Out(ERRORS)}
        super().__init__(ports)

    def elaborate(self, platform: Any) -> Module:
        m, layout = Module(), self.layout
        host = self._arbitrate(m) if layout.code.checks else self.host
        holder = host.holder if layout.code.checks else holder_of(m, layout, host, "host_holder")
        read, turned, asked = accesses(m, layout, self, host, holder)
        w_data = delay(m, host.w_data, address_latency(layout), "w_data")
        stored, turns = [], []
        tiles: list[dict[str, list[Any]]] = []
        for number, access in enumerate(asked):
            m.submodules[f"bank{number}"] = bank = Bank(layout, self.images[number])
            m.d.comb += [
                bank.used.eq(access.used),
                bank.read.eq(access.read),
                bank.write.eq(access.write),
                bank.address.eq(access.address),
                bank.tag.eq(turned),
                bank.w_data.eq(w_data),
            ]
            stored += bank.tiles
            late = self.latency - self._after - address_latency(layout) - (bank.latency - 1)
            turns.append(delay(m, bank.r_tag, late, f"turned{number}"))
            for at, word in enumerate(bank.early_tiles if self._after else bank.tiles):
                down, across = (Const(part, log2(layout.fold)) for part in divmod(at, layout.fold))
                place = Cat(down, access.row), Cat(across, access.column)
                tiles.append(self._tile(m, len(tiles), word, read, place))
        m.d.comb += host.r_data.eq(any_of(m, stored, "merged", _merging_cycles(layout)))
        if layout.code.checks:
            found = [tile["errors"][0] for tile in tiles]
            m.d.comb += self.errors.eq(any_of(m, found, "errors", _merging_cycles(layout)))

        # A window narrower than a tile is picked from it by the low bits of the groups.
        row_part, column_part = layout.window_parts
        parts = Cat(widen(self.row_group, row_part), widen(self.column_group, column_part))
        parts = delay(m, parts, self.latency - self._after, "parts") if len(parts) else parts
        for name in ("fields", "gains", "lost", "shifts"):
            if name in self.signature.members:
                values = [tile[name] for tile in tiles]
                self._window(m, name, values, turns, parts)
        return m

    def _arbitrate(self, m: Module) -> SharedPort:
        m.submodules.scrubber = scrubber = Scrubber(self.layout, host_read_latency(self.layout))
        wiring.connect(m, wiring.flipped(self.scrub), scrubber.control)
        m.d.comb += scrubber.recalling.eq(self.read)
        return arbitrate(m, self.layout, self.host, scrubber)

    def _tile(
        self, m: Module, number: int, word: Signal, read: Any, place: Any
    ) -> dict[str, list[Any]]:
        """What a stored word gives each of the ports, after faults and checking."""
        layout, code, tile = self.layout, self.layout.code, {}
        if self._slots:
            word, tile["gains"] = self._inject(m, number, word, read, place)
        if code.checks:
            checker, found = self._check(m, number, word, read, place)
            word, tile["errors"] = checker.fields, [found]
            if self.marks_lost:
                tile["lost"] = [checker.lost[site // code.span] for site in range(layout.sites)]
        tile["fields"] = split(word[: code.field_bits], layout.bits)
        return tile | {"shifts": [word[code.field_bits :]]}

    def _inject(
        self, m: Module, number: int, word: Signal, read: Any, place: Any
    ) -> tuple[Signal, list[Any]]:
        """A tile's word under faults, and its gains as late as the word will be once checked."""
        layout, ahead = self.layout, _PLACE_LATENCY - address_latency(self.layout)
        m.submodules[f"faults{number}"] = faults = TileFaults(layout, self._slots, self._kinds)
        wiring.connect(m, wiring.flipped(self.faults), faults.settings)
        spare = ahead + faults.stored_delay - Bank.latency
        m.d.comb += [
            faults.idle.eq(~delay(m, read, ahead - 1, f"reading{number}")),
            faults.tile_row.eq(delay(m, place[0], ahead, f"tile_row{number}")),
            faults.tile_column.eq(delay(m, place[1], ahead, f"tile_column{number}")),
            faults.stored.eq(delay(m, word, spare, f"stored{number}")),
        ]
        return faults.word, [
            delay(m, gain, layout.code.latency, f"tile{number}_gain{site}")
            for site, gain in enumerate(faults.gains)
        ]

    def _check(
        self, m: Module, number: int, word: Signal, read: Any, place: Any
    ) -> tuple[Checker, Signal]:
        """A tile's checker, and its errors. A window may reach past the last tile."""
        layout = self.layout
        m.submodules[f"checker{number}"] = checker = Checker(layout.code, self.marks_lost)
        m.d.comb += checker.word.eq(word)
        row, column = (register(m, at, f"place{number}_{axis}") for axis, at in enumerate(place))
        inside = (row < layout.tiles_down) & (column < layout.tiles_across)
        used = wire(m, register(m, read, f"was_read{number}") & inside, f"used{number}")
        cycles = self.latency - self._after - address_latency(layout) - 1
        used = stages(m, used, cycles, f"used{number}")[-1]
        found = wire(m, Mux(used, checker.errors.as_value(), 0), f"found{number}")
        return checker, delay(m, found, self._after, f"found{number}")

    def _window(self, m: Module, name: str, tiles: list[Any], turns: list[Any], parts: Any) -> None:
        """Lay out the values of the tiles as a window. A tile has one, or one for each site."""
        layout, fold, window = self.layout, self.layout.fold, getattr(self, name)
        high, wide = (layout.tile_rows, TILE) if len(tiles[0]) > 1 else (1, 1)

        def stored(bank: int, row: int, column: int) -> Any:
            tile = (bank * fold + row // high) * fold + column // wide
            return tiles[tile][row % high * wide + column % wide]

        def oriented(row: int, column: int) -> Any:
            bank, column = divmod(column, fold * wide)
            if bank >= layout.used_banks:
                return 0
            straight = stored(bank, row, column)
            if not layout.transposable or row == column:
                return straight
            return Mux(turns[bank], stored(bank, column, row), straight)

        row_part, _ = layout.window_parts
        for row, outputs in enumerate(window):
            for column, output in enumerate(outputs):
                rows = range(row, fold * high, len(window))
                columns = range(column, fold * wide * layout.banks, len(outputs))
                options = [
                    select([oriented(r, c) for c in columns], parts[row_part:]) for r in rows
                ]
                picked = select(options, parts)
                m.d.comb += output.eq(delay(m, picked, self._after, f"{name}{row}_{column}"))
