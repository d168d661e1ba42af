"""The random fault map in hardware: a keyed hash of the tile, with all its draws every cycle.

Hashing and comparing 28 bits for each stored bit would fill a large FPGA. So the draws form a grid
in which only the rows and columns are hashed, and their low bits are compared once for each tile.
One bit of a round, or of a comparison, is then one four-input LUT.

Words that are hashed side by side are bit-sliced: a vector has bit 0 of each, then bit 1 of each,
and so on. A simulator then does a round, or a step of all the comparisons, in a few operations.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal

from assocore.hdl.lut_levels import LutLevels
from assocore.hdl.pipeline import delay, is_less, register, split, widen, wire
from assocore.spec.draws import (
    GRID,
    LEVEL_BITS,
    OWN_BITS,
    RING_BITS,
    SHARED_BITS,
    TILE_ROUNDS,
    WORD_ROUNDS,
    draw_recipe,
    word_constant,
)
from assocore.spec.faults import Store

# The rounds of a tile's hash, and the bits of a comparison, between two registers.
_ROUNDS_PER_CYCLE, _BITS_PER_CYCLE = 5, 7
# From a tile's coordinates to its hashed words, and to the comparisons of its draws.
_WORD_LATENCY = TILE_ROUNDS // _ROUNDS_PER_CYCLE + 1
DRAW_LATENCY = _WORD_LATENCY + (OWN_BITS - 1) // _BITS_PER_CYCLE


class DrawLogic:
    """The draws with these ``numbers`` of the tile at ``place``, its row and its column.

    Unless ``active`` the hash rests, which saves power and speeds up simulation.
    """

    def __init__(
        self, m: Module, keys: Any, store: Store, place: Any, numbers: Sequence[int], active: Any
    ) -> None:
        self._m, self.luts, self._numbers = m, LutLevels(m), sorted(numbers)
        recipes = [draw_recipe(number) for number in self._numbers]
        words = sorted({word for recipe in recipes for word in recipe[:2]})
        tile = _tiles(m, self.luts, keys, [place], active)
        self._shared = register(m, tile[-SHARED_BITS:], "shared_bits")
        starts = _sliced([wire(m, tile ^ keys.draw_key, "keyed")] * len(words))
        hashed = _words(m, self.luts, starts, [word_constant(store, word) for word in words])
        planes = [dict(zip(words, plane, strict=True)) for plane in split(hashed, len(words))]
        self._lowest = planes[0]

        rings = {word: _Ring(m, word, planes) for word in words if word >= GRID}
        self._zeros = []
        for bit in range(OWN_BITS):
            stage, plane = bit // _BITS_PER_CYCLE, planes[bit - OWN_BITS]
            columns = [word for word in words if word < GRID]
            late = delay(m, Cat(plane[word] for word in columns), 1 + stage, f"columns{bit}")
            first = [late[columns.index(column)] for column, _, _ in recipes]
            second = [rings[row].bit(bit - OWN_BITS - turn, stage) for _, row, turn in recipes]
            self._zeros.append(self.luts.at(bit, ~(Cat(first) ^ Cat(second)), f"zeros{bit}"))

    def odd(self, words: Sequence[int]) -> Any:
        """Which of these words are odd, ``DRAW_LATENCY`` cycles after the place."""
        lowest = Cat(self._lowest[word] for word in words)
        return delay(self._m, lowest, DRAW_LATENCY - _WORD_LATENCY + 1, "odd")

    def below(self, numbers: Sequence[int], level: Any, name: str) -> Any:
        """Which of these draws are below the level, as late. They are compared from bit 0 up."""
        m, ordered = self._m, sorted(numbers)
        picks = [self._numbers.index(number) for number in ordered]
        less = wire(m, is_less(self._shared, level[:SHARED_BITS]), f"{name}_shared")
        less = register(m, less.replicate(len(picks)), f"{name}_before0")
        for bit, zeros in enumerate(self._zeros):
            if bit and bit % _BITS_PER_CYCLE == 0:
                less = register(m, less, f"{name}_before{bit}")
            zero = Cat(zeros[pick] for pick in picks)
            step = Mux(level[SHARED_BITS + bit], zero | less, zero & less)
            less = self.luts.at(bit, step, f"{name}_bit{bit}")
        less = wire(m, less | level[LEVEL_BITS].replicate(len(picks)), f"{name}_drawn")
        return Cat(less[ordered.index(number)] for number in numbers)


class _Ring:
    """A row's ring, in each cycle of the comparisons.

    Each column turns it further by the row's number. Its bits are held in steps of that size, so
    that what the columns take of it is one slice.
    """

    def __init__(self, m: Module, word: int, planes: list[dict[int, Any]]) -> None:
        self._order = [(GRID - word or 1) * at % RING_BITS for at in range(RING_BITS)]
        ring = Cat(planes[at - RING_BITS][word] for at in self._order)
        self._stages = []
        for stage in range(DRAW_LATENCY - _WORD_LATENCY + 1):
            self._stages.append(ring := register(m, ring, f"ring{word}_{stage}"))

    def bit(self, at: int, stage: int) -> Any:
        return self._stages[stage][self._order.index(at % RING_BITS)]


def dead_neurons(m: Module, keys: Any, places: list[Any], active: Any) -> Any:
    """Which of the neurons at these places are drawn dead, ``DRAW_LATENCY`` cycles later."""
    count, luts = len(places), LutLevels(m)
    keyed = _tiles(m, luts, keys, places, active) ^ _sliced([keys.draw_key] * count)
    words = _words(m, luts, keyed, [word_constant(Store.NEURONS, 0)] * count)
    top = register(m, words[-LEVEL_BITS * count :], "draws")
    dead = Cat(is_less(top[neuron::count], keys.dead) for neuron in range(count))
    return delay(m, dead, DRAW_LATENCY - _WORD_LATENCY, "drawn")


def _sliced(words: list[Any]) -> Any:
    return Cat(word[bit] for bit in range(32) for word in words)


def _halves(words: Any) -> list[Any]:
    return split(words, len(words) // 2)


def _tiles(m: Module, luts: LutLevels, keys: Any, places: list[Any], active: Any) -> Signal:
    starts = _sliced([Cat(widen(column, 16), widen(row, 16)) for row, column in places])
    mixed = wire(m, Mux(active, starts, 0) ^ _sliced([keys.site_key] * len(places)), "place")
    mixed = register(m, _mix(luts, _halves(mixed), _ROUNDS_PER_CYCLE, "early"), "halfway")
    return wire(m, _mix(luts, _halves(mixed), TILE_ROUNDS - _ROUNDS_PER_CYCLE, "late"), "tile")


def _words(m: Module, luts: LutLevels, keyed: Any, constants: list[int]) -> Signal:
    keyed = register(m, keyed, "word_starts")
    bits = (constant >> bit & 1 for bit in range(32) for constant in constants)
    salt = Const(sum(bit << at for at, bit in enumerate(bits)), len(keyed))
    (low, high), (low_salt, high_salt) = _halves(keyed), _halves(salt)
    # Constants that only invert a bit of the first round wait for the next. All the words then
    # share four LUTs for each bit.
    salted = wire(m, high ^ high_salt, "salted")
    by1, by8 = (_turned(salted, by) for by in (1, 8))
    first = wire(m, low ^ (by1 & by8) ^ _turned(high, 2), "first_round")
    # Unnamed, these are built inside the LUTs that use them. A name would cost an inverter a bit.
    halves = high ^ high_salt, first ^ (low_salt ^ _turned(high_salt, 2))
    return wire(m, _mix(luts, halves, WORD_ROUNDS - 1, "word"), "hashed")


def _turned(halves: Any, by: int) -> Any:
    return halves.rotate_left(by * len(halves) // 16)


def _mix(luts: LutLevels, halves: Iterable[Any], rounds: int, name: str) -> Any:
    low, high = halves
    for done in range(rounds):
        by1, by2, by8 = (_turned(high, by) for by in (1, 2, 8))
        low, high = high, luts.at(done, low ^ (by1 & by8) ^ by2, f"{name}_round{done}")
    return Cat(low, high)
