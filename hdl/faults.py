"""The fault multiplexers: what a tile of a store, or a group of neurons, reads as."""

from collections.abc import Collection
from functools import reduce
from itertools import product
from operator import or_
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.draws import DRAW_LATENCY, DrawLogic, dead_neurons
from assocore.hdl.pipeline import delay, register, split, widen, wire
from assocore.quant.tiles import TILE
from assocore.spec import registers as regs
from assocore.spec.draws import bit_draw
from assocore.spec.faults import BIT_KINDS, FAULT_KINDS, GAIN_BITS, UNIT_GAIN, Store
from assocore.spec.layout import StoreLayout, log2

SLOT = data.StructLayout(regs.SITE_PLACE.widths | regs.SITE_ADD.widths)
# The settings of a kind, where they do not have its name.
_LEVELS = {"noise": ["wide", "spread"]}


def fault_settings(slots: int) -> wiring.Signature:
    """The fault registers as their users see them. Slot 0 has the newest explicit site."""
    levels = {level.name.lower(): Out(level.fields[0].bits) for level in regs.LEVEL_REGISTERS}
    noise = {field.name: Out(field.bits) for field in regs.NOISE.fields}
    return wiring.Signature({**levels, **noise, "slots": Out(SLOT).array(slots)})


class _TileSites(wiring.Component):
    """The sites of one tile, and which of them the explicit sites name.

    A cycle ahead of a place that is not being read, ``idle`` lets the hash rest.
    """

    settings: Any
    idle: Signal
    tile_row: Signal
    tile_column: Signal

    def __init__(
        self, store: Store, shape: tuple[int, int], slots: int, ports: dict[str, Any]
    ) -> None:
        self._store, self._shape, self._sites = store, shape, shape[0] * shape[1]
        place = {"idle": In(1), "tile_row": In(13), "tile_column": In(13)}
        super().__init__({"settings": In(fault_settings(slots)), **place, **ports})

    def _active(self, m: Module, *names: str) -> Signal:
        wanted = Cat(getattr(self.settings, name) for name in names).any()
        return register(m, wanted & ~self.idle, "active")

    def _hits(self, m: Module) -> list[tuple[Any, Signal]]:
        """Each slot, oldest first, with whether it names this tile; a cycle before the draws."""
        row_bits, column_bits = map(log2, self._shape)
        row = delay(m, self.tile_row, DRAW_LATENCY - 2, "tile_row")
        column = delay(m, self.tile_column, DRAW_LATENCY - 2, "tile_column")
        hits = []
        for index, slot in reversed(list(enumerate(self.settings.slots))):
            here = (slot.row[row_bits:] == row) & (slot.column[column_bits:] == column)
            hit = register(m, here & (slot.store == self._store.number), f"slot{index}_hit")
            hits.append((slot, hit))
        return hits

    def _named(self, m: Module, hits: list[Any], kind: str | None = None) -> list[Signal]:
        """The site that each slot names, one-hot, if it has that kind; in step with the draws."""
        row_bits, column_bits = map(log2, self._shape)
        named = []
        for index, (slot, hit) in enumerate(hits):
            site = widen(Cat(slot.column[:column_bits], slot.row[:row_bits]), log2(self._sites) + 1)
            flags = (_of_kind(slot, kind, hit) if kind else hit) << site
            named.append(register(m, flags, f"{kind or 'any'}_site{index}", self._sites))
        return named


def _of_kind(slot: Any, kind: str, flags: Any) -> Any:
    return Mux(slot.kind == regs.SITE_KINDS.index(kind), flags, 0)


class TileFaults(_TileSites):
    """Faults of some ``kinds`` on the words that one bank reads, shifts and check bits included.

    ``stored`` follows ``tile_row`` and ``tile_column`` by ``stored_delay`` cycles, and ``word`` and
    ``gains`` follow them by ``latency``. An open weight has the gain 0, so that it comes after the
    check. Other fields have bit faults only, and no gains.
    """

    stored_delay = DRAW_LATENCY + 1
    latency = stored_delay + 1

    stored: Signal
    word: Signal
    gains: list[Signal]

    def __init__(
        self, layout: StoreLayout, slots: int, kinds: Collection[str] = FAULT_KINDS
    ) -> None:
        self._code, weights = layout.code, layout.store.holds_codes
        self._bit_kinds = [kind for kind in BIT_KINDS if kind in kinds]
        self._gain_kinds = [kind for kind in ("open", "noise") if weights and kind in kinds]
        ports = {
            "stored": In(layout.code.word_bits),
            "word": Out(layout.code.word_bits),
            "gains": Out(signed(GAIN_BITS)).array(layout.sites if weights else 0),
        }
        super().__init__(layout.store, (layout.tile_rows, TILE), slots, ports)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        masks: dict[str, Any] = dict.fromkeys(BIT_KINDS, Const(0, len(self.stored)))
        gains: list[Any] = [UNIT_GAIN] * len(self.gains)
        if kinds := self._bit_kinds + self._gain_kinds:
            bits = [bit_draw(self._sites, *place) for place in self._code.places]
            numbers = bits if self._bit_kinds else []
            if self._gain_kinds:
                numbers = [*range(self._sites), *numbers]
            levels = [name for kind in kinds for name in _LEVELS.get(kind, [kind])]
            place, active = (self.tile_row, self.tile_column), self._active(m, *levels)
            draws = DrawLogic(m, self.settings, self._store, place, numbers, active)
            hits = self._hits(m)
            named = self._named(m, hits) if self._bit_kinds else []
            for kind in self._bit_kinds:
                random = draws.below(bits, getattr(self.settings, kind), kind)
                masks[kind] = register(m, random | self._named_bits(m, named, kind), f"{kind}_mask")
            if self._gain_kinds:
                gains = self._gains(m, draws, hits)
        flip, stuck0, stuck1 = masks.values()
        m.d.comb += self.word.eq(register(m, (self.stored ^ flip) & ~stuck0 | stuck1, "faulty"))
        m.d.comb += [port.eq(gain) for port, gain in zip(self.gains, gains, strict=True)]
        return m

    def _named_bits(self, m: Module, named: list[Signal], kind: str) -> Any:
        places = self._code.places
        flags: Any = Const(0)
        for index, (slot, sites) in enumerate(zip(self.settings.slots[::-1], named, strict=True)):
            chosen = Cat(slot.value == bit for bit in range(max(bit for _, bit in places) + 1))
            chosen = register(m, _of_kind(slot, kind, chosen), f"{kind}_bit{index}")
            flags |= Cat(
                *(Mux(site, chosen[: self._code.bits], 0) for site in sites),
                *(sites[site] & chosen[bit] for site, bit in places[self._code.field_bits :]),
            )
        return flags

    def _gains(self, m: Module, draws: DrawLogic, hits: list[Any]) -> list[Any]:
        sites = range(self._sites)
        opened: Any = Const(0, self._sites)
        if "open" in self._gain_kinds:
            random = draws.below(sites, self.settings.open, "open")
            opened = register(m, reduce(or_, self._named(m, hits, "open"), random), "opened")
        noisy = "noise" in self._gain_kinds
        gains = self._noise(m, draws, hits) if noisy else [UNIT_GAIN] * self._sites
        return [
            register(m, Mux(opened[site], 0, gain), f"gain{site}", GAIN_BITS)
            for site, gain in enumerate(gains)
        ]

    def _noise(self, m: Module, draws: DrawLogic, hits: list[Any]) -> list[Any]:
        """Each site's gain. The four random ones and those of the slots are taken in pairs.

        A level of LUTs passes on its input, unless its pair is the site's. That input then says,
        in every bit, which of the two is meant.
        """
        sites, spread = range(self._sites), self.settings.spread
        up, further_up, down, further_down = (
            register(m, _random_gain(spread, sign, wide), f"gain_choice{index}")
            for index, (sign, wide) in enumerate(product((1, -1), (0, 1)))
        )
        second = draws.below(sites, self.settings.wide, "wide")
        pairs: list[Any] = [(draws.odd(sites), down, further_down)]
        named = self._named(m, hits, "noise")
        for at in range(0, len(named), 2):
            both = at, min(at + 1, len(named) - 1)
            older, newer = (named[index] for index in both)
            second = wire(m, newer | second & ~older, f"second_after{at}")
            pairs.append((older | newer, *(hits[index][0].value for index in both)))
        levels: list[Any] = []
        taken: Any = Const(0, self._sites)
        for at, (wanted, *pair) in enumerate(reversed(pairs)):
            levels.insert(0, (_for_each_bit(m, wanted & ~taken, f"in_pair{at}"), *pair))
            taken = wire(m, taken | wanted, f"taken{at}")
        levels.insert(0, (_for_each_bit(m, ~taken, "in_first_pair"), up, further_up))

        gains = _for_each_bit(m, second, "second")
        for at, (mask, *pair) in enumerate(levels):
            one, other = (gain.replicate(self._sites) for gain in pair)
            picked = gains & other | ~gains & one
            gains = draws.luts.at(at, mask & picked | ~mask & gains, f"gains{at}")
        return split(gains, GAIN_BITS)


def _random_gain(spread: Any, sign: int, wide: int) -> Any:
    """As a table, which is smaller than an adder."""
    gains = [UNIT_GAIN + sign * (value + wide) for value in range(1 << len(spread))]
    tables = (Cat(Const(gain >> bit & 1, 1) for gain in gains) for bit in range(GAIN_BITS))
    return Cat(table.bit_select(spread, 1) for table in tables)


def _for_each_bit(m: Module, flags: Any, name: str) -> Signal:
    """Each site's flag a cycle later, once for each bit of its gain. Synthesis merges those."""
    copies = (flag.replicate(GAIN_BITS) for flag in wire(m, flags, f"{name}_soon"))
    return register(m, Cat(copies), name)


class DeadNeurons(_TileSites):
    """Which of ``count`` neurons are dead: ``tile_row`` is the layer, ``tile_column`` the group."""

    latency = DRAW_LATENCY + 1

    dead: Signal

    def __init__(self, count: int, slots: int) -> None:
        super().__init__(Store.NEURONS, (1, count), slots, {"dead": Out(count)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        places = [
            (self.tile_row, Cat(Const(neuron, log2(self._sites)), self.tile_column))
            for neuron in range(self._sites)
        ]
        random = dead_neurons(m, self.settings, places, self._active(m, "dead"))
        named = self._named(m, self._hits(m), "dead")
        m.d.comb += self.dead.eq(register(m, reduce(or_, named, random), "found"))
        return m
