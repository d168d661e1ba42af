"""A patrol of a store's RAM, in the cycles that recalls and the host leave free."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.pipeline import index_bits, register, stages, wire
from assocore.hdl.protection import Checker
from assocore.spec.layout import StoreLayout
from assocore.spec.registers import SCRUB, SCRUB_COUNTERS


def scrub_port(stores: int = 1) -> wiring.Signature:
    """The scrubbers' settings; and for each thing that they count, a pulse from each store."""
    settings = {field.name: Out(1) for field in SCRUB.fields}
    return wiring.Signature(settings | {count.name.lower(): In(stores) for count in SCRUB_COUNTERS})


class Scrubber(wiring.Component):
    """Reads each tile in turn, and writes it back if it has corrected an error in it.

    It asks for a ``read`` or a ``write`` only in a cycle without ``recalling`` or a host's access,
    and sets its place a cycle before. The word comes on ``stored``, ``read_latency`` cycles after
    the read, straight from the RAM: injected faults never reach it. If the host writes that tile
    meanwhile, the repair is dropped.

    RAM starts undefined, so it waits for ``control.start``, a recall or a write of the last tile.
    """

    control: Any
    recalling: Signal
    host_read: Signal
    host_write: Signal
    host_row: Signal
    host_column: Signal
    stored: Signal
    read: Signal
    write: Signal
    tile_row: Signal
    tile_column: Signal
    w_data: Signal

    def __init__(self, layout: StoreLayout, read_latency: int) -> None:
        self._layout, self._read_latency = layout, read_latency
        row, column = index_bits(layout.tiles_down), index_bits(layout.tiles_across)
        super().__init__(
            {
                "control": In(scrub_port()),
                **dict.fromkeys(("recalling", "host_read", "host_write"), In(1)),
                "host_row": In(row),
                "host_column": In(column),
                "stored": In(layout.code.word_bits),
                **dict.fromkeys(("read", "write"), Out(1)),
                "tile_row": Out(row),
                "tile_column": Out(column),
                "w_data": Out(layout.code.word_bits),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, layout, control = Module(), self._layout, self.control
        m.submodules.check = checker = Checker(layout.code)
        m.d.comb += checker.word.eq(self.stored)
        last_row, last_column = layout.tiles_down - 1, layout.tiles_across - 1

        def host_writes(row: Any, column: Any, name: str) -> Any:
            there = (self.host_row == row) & (self.host_column == column)
            return self.host_write & register(m, there, name)

        loaded = Signal()
        with m.If(control.start | self.recalling | host_writes(last_row, last_column, "at_end")):
            m.d.sync += loaded.eq(1)
        stale = Signal()
        with m.If(host_writes(self.tile_row, self.tile_column, "at_same_tile")):
            m.d.sync += stale.eq(1)

        to_read = Signal(init=1)
        to_write = Signal()
        free = wire(m, ~(self.recalling | self.host_read | self.host_write), "free")
        m.d.comb += [
            self.read.eq(to_read & free & loaded & ~control.pause),
            self.write.eq(to_write & free & ~stale),
        ]
        with m.If(self.read):
            m.d.sync += [to_read.eq(0), stale.eq(0)]
        answered = stages(m, self.read, self._read_latency + layout.code.latency, "asked")[-1]
        with m.If(answered):
            m.d.sync += to_write.eq(checker.errors.corrected)
            held = register(m, checker.repaired, "held")
        with m.If(to_write & free):
            m.d.sync += to_write.eq(0)
        m.d.comb += self.w_data.eq(held)

        _, moving, moved = stages(
            m, wire(m, answered & ~checker.errors.corrected | to_write & free, "done"), 2, "done"
        )
        ends_row, ends_pass = self.tile_column == last_column, self.tile_row == last_row
        with m.If(moving):
            m.d.sync += self.tile_column.eq(Mux(ends_row, 0, self.tile_column + 1))
        with m.If(moving & ends_row):
            m.d.sync += self.tile_row.eq(Mux(ends_pass, 0, self.tile_row + 1))
        with m.If(moved):
            m.d.sync += to_read.eq(1)
        m.d.sync += [
            control.repaired.eq(self.write),
            control.damaged.eq(answered & checker.errors.detected),
            control.passes.eq(moving & ends_row & ends_pass),
        ]
        return m
