"""The fault map's draws as whole numbers, which the golden model only compares with levels."""

from functools import cache

import numpy as np

from assocore.spec.draws import (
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


class TileDraws:
    """Some draws of the tiles in some rows of a store's tiles.

    ``draws`` has a row for each of ``numbers`` and a column a tile; they are compared with levels.
    ``words`` has the hashed words that they come from.
    """

    def __init__(self, levels, store, rows, columns, numbers):
        first, second, turn = _recipes(tuple(numbers))
        tiles = _tiles(levels, rows, columns)
        self.words = _words(levels, store, tiles, int(second.max()) + 1)
        ring = (self.words & np.uint32(((1 << RING_BITS) - 1) << (32 - RING_BITS)))[second]
        self.draws = ring << turn[:, None]
        ring >>= RING_BITS - turn[:, None]
        self.draws |= ring
        self.draws ^= self.words[first]
        self.draws >>= np.uint32(32 - OWN_BITS)
        self.draws <<= np.uint32(SHARED_BITS)
        self.draws |= tiles[0].astype(np.uint32) >> np.uint32(16 - SHARED_BITS)


def neuron_draws(levels, row, count):
    """A neuron is a tile of its own, with one draw."""
    words = _words(levels, Store.NEURONS, _tiles(levels, range(row, row + 1), count), 1)
    return words.ravel() >> np.uint32(32 - LEVEL_BITS)


@cache
def _recipes(numbers):
    return np.array([draw_recipe(number) for number in numbers], np.uint32).T


@cache
def _word_constants(store, count):
    return np.array([[word_constant(store, word)] for word in range(count)])


def _tiles(levels, rows, columns):
    row = np.array(rows, np.uint16).repeat(columns)
    column = np.tile(np.arange(columns, dtype=np.uint16), len(rows))
    return _mix((row, column), np.array([levels.site_key]), TILE_ROUNDS)


def _words(levels, store, tiles, count):
    high, low = _mix(tiles, levels.draw_key ^ _word_constants(store, count), WORD_ROUNDS)
    return high.astype(np.uint32) << np.uint32(16) | low


def _mix(halves, keys, rounds):
    high, low = halves[0] ^ (keys >> 16).astype(np.uint16), halves[1] ^ keys.astype(np.uint16)
    for _ in range(rounds):
        low ^= _rotate(high, 1) & _rotate(high, 8)
        low ^= _rotate(high, 2)
        high, low = low, high
    return high, low


def _rotate(half, by):
    rotated = half << np.uint16(by)
    rotated |= half >> np.uint16(16 - by)
    return rotated
