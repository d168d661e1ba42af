"""The random fault map: uniform draws that depend on the seed and the site alone."""

import numpy as np
from numpy.typing import NDArray

from assocore.spec.faults import (
    LEVEL_BITS,
    OWN_BITS,
    RING_BITS,
    SHARED_BITS,
    TILE_ROUNDS,
    WORD_ROUNDS,
    Levels,
    Store,
    draw_recipe,
    word_constant,
)

Halves = tuple[NDArray[np.uint16], NDArray[np.uint16]]
Draws = NDArray[np.uint32]


class TileDraws:
    """The draws of the tiles in some rows of a store's tiles, each as a flat array over them.

    A draw is a number of ``LEVEL_BITS``, to be compared with a level.
    """

    def __init__(self, levels: Levels, store: Store, rows: range, columns: int) -> None:
        self._key, self._store = levels.draw_key, store
        row = np.array(rows, np.uint16).repeat(columns)
        column = np.tile(np.arange(columns, dtype=np.uint16), len(rows))
        self._tiles = _mix((row, column), levels.site_key, TILE_ROUNDS)
        self._shared = self._tiles[0] >> np.uint16(16 - SHARED_BITS)
        self._words: dict[int, Draws] = {}

    def word(self, number: int) -> Draws:
        if number not in self._words:
            key = self._key ^ word_constant(self._store, number)
            high, low = _mix(self._tiles, key, WORD_ROUNDS)
            self._words[number] = high.astype(np.uint32) << np.uint32(16) | low
        return self._words[number]

    def draw(self, number: int) -> Draws:
        first, second, turn = draw_recipe(number)
        ring = self.word(second) & np.uint32(((1 << RING_BITS) - 1) << (32 - RING_BITS))
        own = ring << np.uint32(turn)
        own |= ring >> np.uint32(RING_BITS - turn)
        own ^= self.word(first)
        own >>= np.uint32(32 - OWN_BITS)
        own <<= np.uint32(SHARED_BITS)
        own |= self._shared
        return own


def neuron_draws(levels: Levels, row: int, count: int) -> Draws:
    """A neuron is a tile of its own, with one draw."""
    words = TileDraws(levels, Store.NEURONS, range(row, row + 1), count).word(0)
    return words >> np.uint32(32 - LEVEL_BITS)


def _mix(halves: Halves, key: int, rounds: int) -> Halves:
    high, low = halves[0] ^ np.uint16(key >> 16), halves[1] ^ np.uint16(key & 0xFFFF)
    for _ in range(rounds):
        high, low = low ^ (_rotate(high, 1) & _rotate(high, 8)) ^ _rotate(high, 2), high
    return high, low


def _rotate(half: NDArray[np.uint16], by: int) -> NDArray[np.uint16]:
    return half << np.uint16(by) | half >> np.uint16(16 - by)
