"""Moves tiles between the CURSOR and DATA registers and the stores."""

from itertools import pairwise
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.pipeline import index_bits, register, select, split, widen, wire
from assocore.hdl.store import host_port, host_read_latency
from assocore.spec.checksum import KEPT_BITS, ROTATIONS
from assocore.spec.faults import Store
from assocore.spec.layout import StoreLayout
from assocore.spec.registers import CURSOR


class Loader(wiring.Component):
    """Words go to and from the tile at ``cursor``, which moves on after the tile's last word.

    ``seek`` and ``write`` are pulses that take ``w_data``, which holds for a cycle after a write.
    The next comes at least two cycles after a seek, and three after a write. ``read`` holds until
    ``read_done``. ``on_tile`` says that the cursor is on a tile. Protected stores get
    ``check_flips``. With ``shows_checks``, ``checks`` keeps the check bits of the last read.

    While ``cursor.sum`` is set, reads add up in ``r_data``, and the cursor goes on from store to
    store. ``may_sum`` asks for the next read, and ``summed`` says that there is none.
    """

    may_sum: Signal
    summed: Signal
    seek: Signal
    write: Signal
    read: Signal
    w_data: Signal
    read_done: Signal
    r_data: Signal
    on_tile: Signal
    cursor: Any
    check_flips: Signal
    checks: Signal

    def __init__(self, stores: dict[Store, StoreLayout], shows_checks: bool = False) -> None:
        self._stores, self._shows_checks = stores, shows_checks
        protected = any(layout.code.checks for layout in stores.values())
        super().__init__(
            {
                **dict.fromkeys(("seek", "write", "read"), In(1)),
                "w_data": In(32),
                "read_done": Out(1),
                "r_data": Out(32),
                **dict.fromkeys(("on_tile", "may_sum", "summed"), Out(1)),
                "cursor": Out(data.StructLayout(CURSOR.widths)),
                **{str(store): Out(host_port(layout)) for store, layout in stores.items()},
                **({"check_flips": In(32)} if protected else {}),
                **({"checks": Out(32)} if shows_checks else {}),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        cursor = self.cursor
        most_words = max(layout.tile_words for layout in self._stores.values())
        word = Signal(index_bits(most_words))
        draft = [Signal(32, name=f"draft{at}", reset_less=True) for at in range(most_words)]
        # A part follows the bus until the cursor leaves it, which keeps `write` out of its enable.
        for at, part in enumerate(draft):
            with m.If(word == at):
                m.d.sync += part.eq(self.w_data)

        # One cycle to ask the store, one to pick the word from its answer, and one to add it.
        latency = max(map(host_read_latency, self._stores.values()))
        waited = Signal(range(latency + 5))
        arrived = Signal()
        m.d.sync += [
            waited.eq(Mux(self.read & ~self.read_done, waited + 1, 0)),
            arrived.eq(waited == latency + 1),
            self.read_done.eq(arrived),
        ]

        last_word = Signal()
        last_column = Signal()
        last_row = Signal()
        on_a_tile = Signal()
        picked = Signal(32)
        for store, layout in self._stores.items():
            host = getattr(self, str(store))
            here = wire(m, cursor.store == store.number, f"in_{store}")
            m.d.comb += [
                host.tile_row.eq(cursor.tile_row),
                host.tile_column.eq(cursor.tile_column),
                host.w_data.eq(Cat(draft)),
            ]
            if layout.code.checks:
                m.d.comb += host.check_flips.eq(self.check_flips)
            m.d.sync += [
                host.write.eq(here & self.write & (word == layout.tile_words - 1)),
                host.read.eq(here & self.read),
            ]
            if self._shows_checks:
                with m.If(here & (waited == latency + 1)):
                    m.d.sync += self.checks.eq(host.r_checks)
            with m.If(here):
                words = split(widen(host.r_data, 32 * layout.tile_words), 32)
                m.d.comb += [
                    picked.eq(select(words, word)),
                    last_word.eq(word == layout.tile_words - 1),
                    last_column.eq(cursor.tile_column == layout.tiles_across - 1),
                    last_row.eq(cursor.tile_row == layout.tiles_down - 1),
                    on_a_tile.eq(
                        (cursor.tile_column < layout.tiles_across)
                        & (cursor.tile_row < layout.tiles_down)
                    ),
                ]
        m.d.sync += self.on_tile.eq(on_a_tile)

        # The cursor moves a cycle late, once the store has taken its place.
        last_word, last_column, last_row = (
            register(m, last, f"{last.name}_d1") for last in (last_word, last_column, last_row)
        )
        moving = Signal()
        m.d.sync += moving.eq(self.write | self.read_done)
        with m.If(moving):
            m.d.sync += word.eq(Mux(last_word, 0, word + 1))
            with m.If(last_word):
                m.d.sync += cursor.tile_column.eq(Mux(last_column, 0, cursor.tile_column + 1))
            with m.If(last_word & last_column):
                m.d.sync += cursor.tile_row.eq(Mux(last_row, 0, cursor.tile_row + 1))
        with m.If(moving & cursor.sum & last_word & last_column & last_row):
            numbers = sorted(store.number for store in self._stores)
            m.d.sync += self.summed.eq(cursor.store == numbers[-1])
            for number, following in pairwise(numbers):
                with m.If(cursor.store == number):
                    m.d.sync += cursor.store.eq(following)
        with m.If(self.seek):
            m.d.sync += [cursor.eq(self.w_data), word.eq(0)]
            m.d.sync += [cursor.unload.eq(0), self.summed.eq(0)]
        settling = self.seek | register(m, self.seek, "sought") | moving
        m.d.comb += self.may_sum.eq(cursor.sum & self.on_tile & ~self.summed & ~settling)

        # A plain read is the sum of one word, so the two share a register.
        total = self.r_data
        near, far = (total.rotate_left(bits) for bits in ROTATIONS)
        picked = register(m, picked, "picked_word")
        with m.If(arrived):
            m.d.sync += total.eq(near ^ far ^ total & KEPT_BITS ^ picked)
        with m.If(self.seek | moving & ~cursor.sum):
            m.d.sync += total.eq(0)
        return m
