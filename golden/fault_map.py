"""The random fault map: uniform draws that depend on the seed and the site alone.

Numbers are held as bit planes: the first axis counts their bits, the lowest first, and the last has
a bit for each tile, eight to a byte. A rotation is then a slice, and a comparison one pass a bit.
"""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from assocore.spec.draws import (
    GRID,
    LEVEL_BITS,
    OWN_BITS,
    RING_BITS,
    SHARED_BITS,
    TILE_ROUNDS,
    WORD_ROUNDS,
    Levels,
    draw_recipe,
    word_constant,
)
from assocore.spec.faults import Store

Planes = NDArray[np.uint8]

# Tiles go through in blocks of this many bytes, so that the temporaries stay in the cache.
_BLOCK_BYTES = 1 << 10


def draws_below(
    levels: Levels, store: Store, grid: tuple[int, int], numbers: range, bounds: Sequence[int]
) -> tuple[Planes, Planes]:
    """For each of ``bounds`` and each of these draws, the tiles whose draw is below the bound.

    ``grid`` counts the tiles down and across. Beside that comes the lowest bit of each word.
    """
    rows = range(numbers.start // GRID, -(-numbers.stop // GRID))
    tiles = _mix(_places(range(grid[0]), grid[1]), _planes((levels.site_key,)), TILE_ROUNDS)
    keys = _word_constants(store, GRID + rows.stop) ^ _planes((levels.draw_key,))
    below = np.empty((len(bounds), len(rows), GRID, tiles.shape[-1]), np.uint8)
    lowest = np.empty((GRID, tiles.shape[-1]), np.uint8)
    for first in range(0, tiles.shape[-1], _BLOCK_BYTES):
        block = np.s_[..., first : first + _BLOCK_BYTES]
        words = _mix(tiles[block], keys, WORD_ROUNDS)
        own = words.reshape(-1, words.shape[-1]).take(_ring_planes(rows), axis=0)
        own ^= words[-OWN_BITS:, None, :GRID]
        for found, bound in zip(below, bounds, strict=True):
            found[block] = _below([*tiles[block][-SHARED_BITS:], *own], bound)
        lowest[block] = words[0, :GRID]
    by_number = below.reshape(len(bounds), -1, tiles.shape[-1])
    return by_number[:, numbers.start % GRID :][:, : len(numbers)], lowest


def dead_neurons(levels: Levels, row: int, count: int) -> NDArray[np.bool_]:
    """A neuron is a tile of its own, with one draw."""
    tiles = _mix(_places(range(row, row + 1), count), _planes((levels.site_key,)), TILE_ROUNDS)
    key = _planes((levels.draw_key ^ word_constant(Store.NEURONS, 0),))
    draws = _mix(tiles, key, WORD_ROUNDS)[-LEVEL_BITS:]
    return np.unpackbits(_below(list(draws), levels.dead), count=count).view(np.bool_)


def _below(planes: Sequence[Planes], bound: int) -> Planes:
    """The highest bit in which a number differs from the bound decides.

    The lowest planes may be ones that many numbers share.
    """
    if bound >> len(planes):
        return np.full_like(planes[-1], 0xFF)
    at_least = np.full_like(planes[0], 0xFF)
    for bit, plane in enumerate(planes):
        combine = np.bitwise_and if bound >> bit & 1 else np.bitwise_or
        at_least = combine(at_least, plane, at_least if at_least.shape == plane.shape else None)
    return ~at_least


def _mix(words: Planes, keys: Planes, rounds: int) -> Planes:
    """Each word under each key. A round adds (high <<< 1 & high <<< 8) ^ high <<< 2 to low."""
    mixed = words ^ keys
    low, high, both = mixed[:16], mixed[16:], np.empty_like(mixed[:16])
    for _ in range(rounds):
        np.bitwise_and(high[15], high[8], both[0])
        np.bitwise_and(high[:7], high[9:], both[1:8])
        np.bitwise_and(high[7:15], high[:8], both[8:])
        both[:2] ^= high[14:]
        both[2:] ^= high[:14]
        low ^= both
        high, low = low, high
    return np.concatenate([low, high]) if rounds % 2 else mixed


def _planes(words: tuple[int, ...]) -> Planes:
    """Of 32-bit words that all tiles share."""
    bits = np.array(words)[:, None] >> np.arange(32)[:, None, None] & 1
    return np.asarray(bits * 0xFF, np.uint8)


@lru_cache(maxsize=8)
def _places(rows: range, columns: int) -> Planes:
    """Each tile's row and column as one word."""
    words = np.add.outer(np.array(rows, np.uint32) << 16, np.arange(columns, dtype=np.uint32))
    return np.array([[np.packbits(words & 1 << bit > 0)] for bit in range(32)])


@cache
def _word_constants(store: Store, count: int) -> Planes:
    return _planes(tuple(word_constant(store, word) for word in range(count)))


@cache
def _ring_planes(rows: range) -> NDArray[np.intp]:
    """For each own bit of these rows of draws, the plane that its rotated word gives it."""
    recipes = np.array([[draw_recipe(row * GRID + at) for at in range(GRID)] for row in rows])
    bits = np.arange(RING_BITS - OWN_BITS, RING_BITS)[:, None, None]
    rotated = (bits - recipes[..., 2]) % RING_BITS + 32 - RING_BITS
    return np.asarray(rotated * (GRID + rows.stop) + recipes[..., 1], np.intp)
