"""Upsets in a core's RAM, as the register writes that put them there."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike

from assocore.quant.packing import Words, pack_bits
from assocore.spec import registers as regs
from assocore.spec.faults import Store
from assocore.spec.model import Model
from assocore.spec.stores import store_contents


def upset_writes(
    model: Model, before: Mapping[Store, ArrayLike], after: Mapping[Store, ArrayLike]
) -> Iterator[tuple[regs.Register, Words]]:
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
        words = code.spread(tiling.cut(contents.fields)[tiles].T)
        words[new % code.word_bits, np.searchsorted(tiles, new // code.word_bits)] ^= True
        data = pack_bits(words[: code.data_bits].T)
        flips = (1 << np.arange(code.check_bits)) @ (code.check(words) ^ words[code.data_bits :])
        cuts = np.flatnonzero((np.diff(tiles) != 1) | (np.diff(flips) != 0)) + 1
        runs = zip([0, *cuts], [*cuts, len(tiles)], strict=True)
        for first, end in sorted(runs, key=lambda run: flips[run[0]]):
            if flips[first] != flips_now:
                flips_now = int(flips[first])
                yield regs.CHECK_FLIPS, np.array([flips_now], np.uint32)
            row, column = divmod(int(tiles[first]), tiling.tiles_across)
            cursor = regs.CURSOR.encode(store=store, tile_row=row, tile_column=column)
            yield regs.CURSOR, np.array([cursor], np.uint32)
            yield regs.DATA, data[first:end].ravel()
    if flips_now:
        yield regs.CHECK_FLIPS, np.zeros(1, np.uint32)
