"""The random fault map in hardware: a keyed hash of the tile, with all its draws every cycle.

Hashing and comparing 28 bits for each stored bit would fill a large FPGA. So the draws form a grid
in which only the rows and columns are hashed, and their low bits go into the level, once a tile.
"""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal

from assocore.hdl.pipeline import delay, register, widen, wire
from assocore.spec.draws import (
    OWN_BITS,
    RING_BITS,
    SHARED_BITS,
    TILE_ROUNDS,
    WORD_ROUNDS,
    draw_recipe,
    word_constant,
)
from assocore.spec.faults import Store
from assocore.spec.layout import ceil_div

# Rounds between registers. A round is one level of four-input LUTs, but beyond two in a row
# synthesis copies logic to save levels, and doubles it. A tile has one hash and many words.
_TILE_STRIDE, _WORD_STRIDE = 5, 2
_WORD_LATENCY = ceil_div(WORD_ROUNDS, _WORD_STRIDE)
# From the tile's coordinates to its words and draws.
DRAW_LATENCY = ceil_div(TILE_ROUNDS, _TILE_STRIDE) + _WORD_LATENCY


class DrawLogic:
    """The words and draws of the tile at ``row`` and ``column``, built as they are asked for.

    Unless ``active`` the hash rests, which saves power and speeds up simulation.
    """

    def __init__(
        self, m: Module, keys: Any, store: Store, row: Any, column: Any, *, active: Any, name: str
    ) -> None:
        self._m, self._store, self._name = m, store, name
        place = Mux(active, Cat(widen(column, 16), widen(row, 16)), 0)
        self._tile = _mix(m, place ^ keys.site_key, TILE_ROUNDS, _TILE_STRIDE, name)
        self._keyed = wire(m, self._tile ^ keys.draw_key, f"{name}_keyed")
        self._words: dict[int, Signal] = {}
        self._draws: dict[int, Signal] = {}
        self._shared: Signal | None = None

    def word(self, number: int) -> Signal:
        if number not in self._words:
            start = self._keyed ^ word_constant(self._store, number)
            name = f"{self._name}_word{number}"
            self._words[number] = _mix(self._m, start, WORD_ROUNDS, _WORD_STRIDE, name)
        return self._words[number]

    def below(self, numbers: Sequence[int], level: Any, name: str) -> Signal:
        """Which of these draws are below the level: their own bits, against what the rest leave."""
        m = self._m
        if self._shared is None:
            self._shared = delay(m, ~self._tile[-SHARED_BITS:], _WORD_LATENCY - 1, "shared_bits")
        left = register(m, (level + self._shared)[SHARED_BITS : len(level)], f"{name}_level")
        # The test for zero lets a simulator skip the comparisons of a kind that is not in use.
        below = Cat(self._own_bits(number) < left[:OWN_BITS] for number in numbers)
        found = Mux(register(m, level.any(), f"{name}_used"), below, 0)
        return wire(m, found | left[OWN_BITS].replicate(len(numbers)), f"{name}_drawn")

    def _own_bits(self, number: int) -> Signal:
        if number not in self._draws:
            first, second, turn = draw_recipe(number)
            ring = self.word(second)[-RING_BITS:].rotate_left(turn)
            own = self.word(first)[-OWN_BITS:] ^ ring[-OWN_BITS:]
            self._draws[number] = wire(self._m, own, f"draw{number}")
        return self._draws[number]


def _mix(m: Module, word: Any, rounds: int, stride: int, name: str) -> Signal:
    mixed = wire(m, widen(word, 32), f"{name}_in")
    low, high = mixed[:16], mixed[16:]
    for done in range(1, rounds + 1):
        by1, by2, by8 = (high.rotate_left(by) for by in (1, 2, 8))
        high, low = wire(m, low ^ (by1 & by8) ^ by2, f"{name}_round{done}"), high
        if done % stride == 0 or done == rounds:
            mixed = register(m, Cat(low, high), f"{name}_after{done}")
            low, high = mixed[:16], mixed[16:]
    return mixed
