"""The fault multiplexers: what a tile of a store, or a group of neurons, reads as."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.draws import DRAW_LATENCY, DrawLogic
from assocore.hdl.pipeline import delay, register, select, widen, wire
from assocore.quant.tiles import TILE
from assocore.spec import registers as regs
from assocore.spec.draws import LEVEL_BITS, bit_draw
from assocore.spec.faults import BIT_KINDS, GAIN_BITS, UNIT_GAIN, Store
from assocore.spec.layout import StoreLayout, log2

SLOT = data.StructLayout(regs.SITE_PLACE.widths | regs.SITE_ADD.widths)


def fault_settings(slots: int) -> wiring.Signature:
    """The fault registers as their users see them. Slot 0 has the newest explicit site."""
    levels = {level.name.lower(): Out(level.fields[0].bits) for level in regs.LEVEL_REGISTERS}
    noise = {field.name: Out(field.bits) for field in regs.NOISE.fields}
    return wiring.Signature({**levels, **noise, "slots": Out(SLOT).array(slots)})


class _TileSites(wiring.Component):
    """The sites of one tile: their draws, and which of them the explicit sites name."""

    settings: Any
    tile_row: Signal
    tile_column: Signal

    def __init__(
        self, store: Store, shape: tuple[int, int], slots: int, ports: dict[str, Any]
    ) -> None:
        self._store, self._shape, self._sites = store, shape, shape[0] * shape[1]
        place = {"tile_row": In(13), "tile_column": In(13)}
        super().__init__({"settings": In(fault_settings(slots)), **place, **ports})

    def _active(self, m: Module, *names: str) -> Signal:
        return register(m, Cat(getattr(self.settings, name) for name in names).any(), "active")

    def _named(self, m: Module) -> list[tuple[Any, Any]]:
        """Each slot, oldest first, with the site that it names, one-hot; in step with the draws."""
        row_bits, column_bits = map(log2, self._shape)
        row = delay(m, self.tile_row, DRAW_LATENCY - 1, "tile_row")
        column = delay(m, self.tile_column, DRAW_LATENCY - 1, "tile_column")
        named = []
        for index, slot in reversed(list(enumerate(self.settings.slots))):
            here = (slot.row[row_bits:] == row) & (slot.column[column_bits:] == column)
            hit = register(m, here & (slot.store == self._store.number), f"slot{index}_hit")
            site = widen(Cat(slot.column[:column_bits], slot.row[:row_bits]), log2(self._sites) + 1)
            named.append((slot, wire(m, (hit << site)[: self._sites], f"slot{index}_site")))
        return named


def _of_kind(slot: Any, kind: str, flags: Any) -> Any:
    return Mux(slot.kind == regs.SITE_KINDS.index(kind), flags, 0)


def _with_named(random: Any, named: list[tuple[Any, Any]], kind: str) -> Any:
    for slot, flags in named:
        random |= _of_kind(slot, kind, flags)
    return random


class TileFaults(_TileSites):
    """Faults on the words that one bank reads, their shifts and check bits included.

    ``stored`` follows ``tile_row`` and ``tile_column`` by ``stored_delay`` cycles, and ``word`` and
    ``gains`` follow them by ``latency``. An open weight has the gain 0, so that it comes after the
    check. Other fields have bit faults only, and no gains.
    """

    stored_delay = DRAW_LATENCY + 1
    latency = stored_delay + 1

    stored: Signal
    word: Signal
    gains: list[Signal]

    def __init__(self, layout: StoreLayout, slots: int) -> None:
        self._code, self._weights = layout.code, layout.store.holds_codes
        ports = {
            "stored": In(layout.code.word_bits),
            "word": Out(layout.code.word_bits),
            "gains": Out(signed(GAIN_BITS)).array(layout.sites if self._weights else 0),
        }
        super().__init__(layout.store, (layout.tile_rows, TILE), slots, ports)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        gains = ("open", "wide", "spread") if self._weights else ()
        active = self._active(m, *BIT_KINDS, *gains)
        place = self._store, self.tile_row, self.tile_column
        draws, named = (
            DrawLogic(m, self.settings, *place, active=active, name="tile"),
            self._named(m),
        )
        flip, stuck0, stuck1 = self._bit_masks(m, draws, named)
        m.d.comb += self.word.eq(register(m, (self.stored ^ flip) & ~stuck0 | stuck1, "faulty"))
        if self._weights:
            self._gains(m, draws, named)
        return m

    def _bit_masks(self, m: Module, draws: DrawLogic, named: list[tuple[Any, Any]]) -> list[Signal]:
        places, bits = self._code.places, self._code.bits
        named_bits = []
        for index, (slot, sites) in enumerate(named):
            chosen = Cat(slot.value == bit for bit in range(max(bit for _, bit in places) + 1))
            chosen = wire(m, chosen, f"slot_bit{index}")
            flags = Cat(
                *(Mux(site, chosen[:bits], 0) for site in sites),
                *(sites[site] & chosen[bit] for site, bit in places[self._code.field_bits :]),
            )
            named_bits.append((slot, wire(m, flags, f"named_bit{index}")))
        numbers = [bit_draw(self._sites, *place) for place in places]
        masks = []
        for kind in BIT_KINDS:
            random = draws.below(numbers, getattr(self.settings, kind), kind)
            masks.append(register(m, _with_named(random, named_bits, kind), f"{kind}_mask"))
        return masks

    def _gains(self, m: Module, draws: DrawLogic, named: list[tuple[Any, Any]]) -> None:
        sites, spread = range(self._sites), self.settings.spread
        opened = _with_named(draws.below(sites, self.settings.open, "open"), named, "open")
        opened = register(m, opened, "opened")
        wide = register(m, draws.below(sites, self.settings.wide, "wide"), "wide_sites")
        down = register(m, Cat(draws.word(site)[0] for site in sites), "down")
        listed = [
            (slot, register(m, _of_kind(slot, "noise", flags), f"named_gain{index}"))
            for index, (slot, flags) in enumerate(named)
        ]
        choices = [
            register(m, UNIT_GAIN + step, f"gain_choice{index}", GAIN_BITS)
            for index, step in enumerate((spread, spread + 1, -spread, -spread - 1))
        ]
        for site, output in enumerate(self.gains):
            gain = select(choices, [wide[site], down[site]])
            for slot, flags in listed:
                gain = Mux(flags[site], slot.value, gain)
            m.d.comb += output.eq(register(m, Mux(opened[site], 0, gain), f"gain{site}"))


class DeadNeurons(_TileSites):
    """Which of ``count`` neurons are dead: ``tile_row`` is the layer, ``tile_column`` the group."""

    latency = DRAW_LATENCY + 1

    dead: Signal

    def __init__(self, count: int, slots: int) -> None:
        super().__init__(Store.NEURONS, (1, count), slots, {"dead": Out(count)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        active, flags = self._active(m, "dead"), []
        for neuron in range(self._sites):
            column = Cat(Const(neuron, log2(self._sites)), self.tile_column)
            place = self._store, self.tile_row, column
            draws = DrawLogic(m, self.settings, *place, active=active, name=f"neuron{neuron}")
            flags.append(draws.word(0)[-LEVEL_BITS:] < self.settings.dead)
        random = Cat(flags)
        m.d.comb += self.dead.eq(register(m, _with_named(random, self._named(m), "dead"), "found"))
        return m
