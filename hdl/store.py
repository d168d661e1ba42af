"""A matrix in banks of single-port RAM, read a window a cycle along its rows or its columns."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.arbiter import SharedPort, arbitrate, bank_of
from assocore.hdl.bank import Bank, bank_latency
from assocore.hdl.faults import TileFaults, fault_settings
from assocore.hdl.pipeline import delay, index_bits, register, select, split, stages, widen, wire
from assocore.hdl.protection import ERRORS, Checker
from assocore.hdl.scrubber import Scrubber, scrub_port
from assocore.quant.tiles import TILE
from assocore.spec.faults import GAIN_BITS
from assocore.spec.layout import StoreLayout, ceil_div, log2


def host_read_latency(layout: StoreLayout) -> int:
    """From the start of a host's read to its ``r_data``."""
    return bank_latency(layout) + ceil_div(log2(layout.banks), 2)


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
    are any, and with the ``shifts`` of the banks' tiles. One read can start every cycle.

    Columns come in the order of the banks, four from each. A skewed store's window is therefore
    rotated up by 4 * ``row_group`` columns: rotating one state bit a column is cheaper than
    rotating the weights back. ``host`` must be idle during reads.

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
    shifts: list[Signal]
    host: Any
    faults: Any
    scrub: Any
    errors: Any

    def __init__(self, layout: StoreLayout, fault_slots: int = 0) -> None:
        self.layout, self._slots = layout, fault_slots
        self.has_gains = bool(fault_slots) and layout.store.holds_codes
        self.marks_lost = bool(layout.code.checks) and layout.bits == 1 and layout.store.holds_codes
        self.latency = 1 + (1 + TileFaults.latency if fault_slots else bank_latency(layout))
        self.latency += layout.code.latency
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
            ports["shifts"] = Out(layout.shift_bits).array(layout.banks)
        if fault_slots:
            ports["faults"] = In(fault_settings(fault_slots))
        if layout.code.checks:
            ports |= {"scrub": In(scrub_port()), "errors": Out(ERRORS)}
        super().__init__(ports)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        layout = self.layout
        host = self._arbitrate(m) if layout.code.checks else self.host
        bank_bits, skew_bits = log2(layout.banks), log2(layout.skew)
        # A window narrower than a tile is picked from it by the low bits of the groups.
        row_part = log2(layout.tile_rows // layout.window_rows)
        column_part = log2(TILE * layout.banks // layout.window_columns)
        bits = len(self.row_group) + bank_bits + 2
        row_group, column_group = widen(self.row_group, bits), widen(self.column_group, bits)
        host_row, host_column = widen(host.tile_row, bits), widen(host.tile_column, bits)

        # The window lies in one `line` of tiles, and takes a `run` of one tile a bank along it.
        line = wire(m, Mux(self.read, row_group[row_part:], host_row), "line")
        run = wire(m, Mux(self.read, column_group[column_part:], host_column[bank_bits:]), "run")
        turned = wire(m, self.read & self.transposed & layout.transposable, "turned")
        down = wire(m, Mux(turned, run, line[skew_bits:]), "down")
        across = wire(m, Mux(turned, line[skew_bits:], run), "across")
        stride_bits = [bit for bit in range(layout.stride.bit_length()) if layout.stride >> bit & 1]
        if len(stride_bits) == 1:
            block: Any = Cat(across[: stride_bits[0]], down)
        else:
            block = sum((down.shift_left(bit) for bit in stride_bits), start=across)
        block = wire(m, block, "block")
        host_bank = host.bank if layout.code.checks else bank_of(m, layout, host, "host_bank")

        stored, turns, fields, gains, lost, errors = [], [], [], [], [], []
        for number in range(layout.banks):
            m.submodules[f"bank{number}"] = bank = Bank(layout)
            step = wire(m, number - widen(line[:skew_bits], bank_bits + 1), f"step{number}")
            chosen = host_bank[:bank_bits] == number if bank_bits else Const(1)
            m.d.comb += [
                bank.read.eq(self.read | host.read & chosen),
                bank.write.eq(host.write & chosen),
                bank.address.eq(Cat(Mux(turned, step, line)[:skew_bits], block)),
                bank.tag.eq(turned),
                bank.w_data.eq(host.w_data),
            ]
            stored.append(bank.r_data)
            turns.append(delay(m, bank.r_tag, self.latency - 1 - bank.latency, f"turned{number}"))
            word, along = bank.r_data, Cat(step[:bank_bits], run)
            if self._slots:
                place = Mux(turned, along, line), Mux(turned, line, along)
                word, bank_gains = self._inject(m, number, word, *place)
                gains.append(bank_gains)
            if layout.code.checks:
                checker, found = self._check(m, number, word, turned, along)
                word = checker.fields
                errors.append(found)
                if self.marks_lost:
                    span = layout.code.span
                    lost.append([checker.lost[site // span] for site in range(layout.sites)])
            fields.append(split(word[: layout.code.field_bits], layout.bits))
            if layout.shift_bits:
                shift = register(m, word[layout.code.field_bits :], f"shift{number}")
                m.d.comb += self.shifts[number].eq(shift)
        m.d.comb += host.r_data.eq(_merged(m, stored, "merged"))
        if errors:
            m.d.comb += self.errors.eq(_merged(m, errors, "errors"))

        parts = Cat(row_group[:row_part], column_group[:column_part])
        parts = delay(m, parts, self.latency - 1, "parts") if len(parts) else parts
        choice = (turns, parts[:row_part], parts[row_part:])
        self._window(m, self.fields, fields, choice, "field")
        if self.has_gains:
            self._window(m, self.gains, gains, choice, "gain")
        if self.marks_lost:
            self._window(m, self.lost, lost, choice, "lost")
        return m

    def _arbitrate(self, m: Module) -> SharedPort:
        m.submodules.scrubber = scrubber = Scrubber(self.layout, host_read_latency(self.layout))
        wiring.connect(m, wiring.flipped(self.scrub), scrubber.control)
        m.d.comb += scrubber.recalling.eq(self.read)
        return arbitrate(m, self.layout, self.host, scrubber)

    def _inject(
        self, m: Module, number: int, word: Signal, tile_row: Any, tile_column: Any
    ) -> tuple[Signal, list[Signal]]:
        """A bank's word under faults, and its gains as late as the word will be once checked."""
        layout = self.layout
        m.submodules[f"faults{number}"] = faults = TileFaults(layout, self._slots)
        wiring.connect(m, wiring.flipped(self.faults), faults.settings)
        spare = 1 + faults.stored_delay - bank_latency(layout)
        m.d.comb += [
            faults.tile_row.eq(register(m, tile_row, f"tile_row{number}")),
            faults.tile_column.eq(register(m, tile_column, f"tile_column{number}")),
            faults.stored.eq(delay(m, word, spare, f"stored{number}")),
        ]
        return faults.word, [
            delay(m, gain, layout.code.latency, f"bank{number}_gain{site}")
            for site, gain in enumerate(faults.gains)
        ]

    def _check(
        self, m: Module, number: int, word: Signal, turned: Signal, along: Any
    ) -> tuple[Checker, Signal]:
        """A bank's checker, and its errors. A window may reach past the last tile."""
        layout = self.layout
        m.submodules[f"checker{number}"] = checker = Checker(layout.code, self.marks_lost)
        m.d.comb += checker.word.eq(word)
        tiles = Mux(
            register(m, turned, f"downward{number}"), layout.tiles_down, layout.tiles_across
        )
        inside = register(m, along, f"along{number}") < tiles
        used = wire(m, register(m, self.read, f"was_read{number}") & inside, f"used{number}")
        used = stages(m, used, self.latency - 2, f"used{number}")[-1]
        found = register(m, Mux(used, checker.errors.as_value(), 0), f"found{number}")
        return checker, found

    def _window(
        self, m: Module, window: list[list[Signal]], tiles: list[list[Any]], choice: Any, name: str
    ) -> None:
        layout = self.layout
        turns, row_choice, column_choice = choice

        def oriented(row: int, column: int) -> Any:
            bank, column = divmod(column, TILE)
            straight = tiles[bank][row * TILE + column]
            if not layout.transposable or row == column:
                return straight
            return Mux(turns[bank], tiles[bank][column * TILE + row], straight)

        for row, outputs in enumerate(window):
            for column, output in enumerate(outputs):
                rows = range(row, layout.tile_rows, layout.window_rows)
                columns = range(column, TILE * layout.banks, layout.window_columns)
                options = [select([oriented(r, c) for c in columns], column_choice) for r in rows]
                picked = select(options, row_choice)
                m.d.comb += output.eq(register(m, picked, f"{name}{row}_{column}"))


def _merged(m: Module, words: list[Signal], name: str) -> Signal:
    """The OR of the banks' words, four to a register. A bank that is not read gives 0."""
    while len(words) > 1:
        words = [
            register(m, reduce(or_, words[at : at + 4]), f"{name}{len(words)}_{at // 4}")
            for at in range(0, len(words), 4)
        ]
    return words[0]
