"""The register writes that change some tiles of a store: to other values, or to have upsets."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from assocore.quant.packing import Words, pack_bits
from assocore.spec import registers as regs
from assocore.spec.base_model import Integers
from assocore.spec.faults import Store
from assocore.spec.layout import Tiling
from assocore.spec.model import Model
from assocore.spec.stores import store_contents

Writes = Iterator[tuple[regs.Register, Words]]


def cursor_at(tiling: Tiling, tile: int) -> int:
    row, column = divmod(tile, tiling.tiles_across)
    return regs.CURSOR.encode(store=tiling.store, tile_row=row, tile_column=column)


def tile_writes(tiling: Tiling, tiles: Integers, data: Words) -> Writes:
    """Give each of the rising ``tiles`` its row of ``data``, with one seek for each run of them."""
    firsts = np.flatnonzero(np.diff(tiles, prepend=-2) != 1).tolist()
    for first, end in pairwise([*firsts, len(tiles)]):
        yield regs.CURSOR, np.array([cursor_at(tiling, int(tiles[first]))], np.uint32)
        yield regs.DATA, data[first:end].ravel()


def changed_writes(before: Model, after: Model) -> Writes:
    """Rewrite the tiles in which two models for one core differ."""
    old = store_contents(before)
    for store, contents in store_contents(after).items():
        tiling, new = contents.tiling(store), contents.tiles(store)
        tiles = np.flatnonzero((new != old[store].tiles(store)).any(axis=1))
        yield from tile_writes(tiling, tiles, tiling.pack(new[tiles]))


def upset_writes(
    model: Model, before: Mapping[Store, ArrayLike], after: Mapping[Store, ArrayLike]
) -> Writes:
    """Rewrite the tiles that either set of upsets touches, so that they have those ``after``.

    The core computes check bits from what it is given, so CHECK_FLIPS gets the difference.
    """
    flips_now = 0
    for store, contents in store_contents(model).items():
        tiling = contents.tiling(store)
        code = tiling.code
        old, new = (np.asarray(upsets.get(store, ()), np.int64) for upsets in (before, after))
        tiles = np.union1d(old // code.word_bits, new // code.word_bits)
        if not len(tiles):
            continue
        words = code.spread(contents.tiles(store)[tiles].T)
        words[new % code.word_bits, np.searchsorted(tiles, new // code.word_bits)] ^= True
        data = pack_bits(words[: code.data_bits].T)
        flips = (1 << np.arange(code.check_bits)) @ (code.check(words) ^ words[code.data_bits :])
        for value in np.unique(flips).tolist():
            if value != flips_now:
                flips_now = value
                yield regs.CHECK_FLIPS, np.array([value], np.uint32)
            yield from tile_writes(tiling, tiles[flips == value], data[flips == value])
    if flips_now:
        yield regs.CHECK_FLIPS, np.zeros(1, np.uint32)
