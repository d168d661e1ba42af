"""Stored values as they read: upsets; flip, stuck0, stuck1; protection; decoding; open; noise."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocore.golden.fault_map import TileDraws, neuron_draws
from assocore.golden.protection import Flags, decode
from assocore.quant import Format
from assocore.spec.draws import bit_draw
from assocore.spec.faults import BIT_KINDS, UNIT_GAIN, Faults, Site, Store
from assocore.spec.layout import Tiling
from assocore.spec.model import Model
from assocore.spec.protection import Bits, Code
from assocore.spec.recalls import Recalls
from assocore.spec.stores import Contents

# Tiles go through in blocks, so that the temporaries stay in the processor's cache.
_BLOCK_TILES = 1 << 11


@dataclass(frozen=True, eq=False)
class Reading:
    """A store's values, and for each of its tiles whether an error was corrected or only found.

    ``lost`` marks the values that were beyond repair, if any was. ``shifts`` are the tiles'.
    """

    values: NDArray[Any]
    corrected: Flags
    detected: Flags
    shifts: NDArray[Any] | None = None
    lost: Flags | None = None

    def errors(self, tiles: Any = ...) -> Flags:
        """Whether any of these tiles was corrected, and whether any was only found wrong."""
        return np.array([self.corrected[tiles].any(), self.detected[tiles].any()])


def flagged(recalls: Recalls, model: Model, errors: Flags) -> Recalls:
    """The recalls with the pair of ``Reading.errors`` that each met, if the model is protected."""
    if model.protection == "none":
        return recalls
    corrected, detected = np.broadcast_to(errors, (len(recalls), 2)).T.copy()
    return replace(recalls, corrected=corrected, detected=detected)


def read_store(contents: Contents, store: Store, faults: Faults) -> Reading:
    """The stored fields, in their own type, after their bit faults and their protection."""
    tiling = contents.tiling(store)
    code = tiling.code
    grid = (tiling.tiles_down, tiling.tiles_across)
    corrected, detected = np.zeros(grid, np.bool_), np.zeros(grid, np.bool_)
    if not (faults.hit("bit") or faults.upsets):
        return Reading(contents.fields, corrected, detected, contents.shifts)
    tiles, lost = contents.tiles(store), np.zeros((tiling.tiles, code.codewords), np.bool_)
    for block, rows in _blocks(tiling):
        upset, flip, stuck0, stuck1 = _masks(faults, tiling, block, rows)
        hit = np.flatnonzero((upset | flip | stuck0 | stuck1).any(axis=0))
        at = block.start + hit
        words = code.spread(np.ascontiguousarray(tiles[at].T)) ^ (upset ^ flip).take(hit, axis=1)
        words = words & ~stuck0.take(hit, axis=1) | stuck1.take(hit, axis=1)
        if code.checks and len(hit):
            words, corrected.flat[at], lost.T[:, at] = decode(code, words)
            detected.flat[at] = lost[at].any(axis=1)
        tiles[at] = code.gather(words).T
    each = tiling.join(lost.repeat(code.sites // code.codewords, 1)) if detected.any() else None
    return Reading(tiling.join(tiles), corrected, detected, tiling.shifts(tiles), each)


def read_weights(contents: Contents, fmt: Format, store: Store, faults: Faults) -> Reading:
    """The weights in the format's unit, or in sixteenths of it if ``faults.noisy``."""
    reading = read_store(contents, store, faults)
    weights = fmt.units(reading.values, reading.shifts)
    if reading.lost is not None and not fmt.has_zero:
        weights[reading.lost] = 0
    if faults.open or faults.noise or faults.sites:
        weights *= _gains(faults, contents.tiling(store))
    return Reading(weights, reading.corrected, reading.detected)


def alive(row: int, count: int, faults: Faults) -> Flags:
    """Which neurons in one row of ``Store.NEURONS`` contribute to sums."""
    living = np.ones(count, np.bool_)
    if faults.dead:
        levels = faults.levels
        living = neuron_draws(levels, row, count) >= levels.dead
    for site in _sites(faults, Store.NEURONS, "dead"):
        if site.row == row:
            living[site.column] = False
    return living


def _masks(faults: Faults, tiling: Tiling, block: slice, rows: range) -> Bits:
    """The upsets, and then the faults of each of ``BIT_KINDS``, in a block of words."""
    code, levels = tiling.code, faults.levels
    masks = np.zeros((1 + len(BIT_KINDS), code.word_bits, block.stop - block.start), np.bool_)
    by_kind = dict(zip(BIT_KINDS, masks[1:], strict=True))
    # The levels are cumulative, and a later fault overrides an earlier one.
    if random_kinds := [kind for kind in BIT_KINDS if getattr(faults, kind)]:
        draws = TileDraws(levels, tiling.store, rows, tiling.tiles_across, _bit_draws(code)).draws
        for kind in random_kinds:
            np.less(draws, getattr(levels, kind), out=by_kind[kind])
    for site in _sites(faults, tiling.store, *BIT_KINDS):
        tile, within = tiling.locate(site.row, site.column)
        if block.start <= tile < block.stop:
            by_kind[site.kind][code.places.index((within, site.value)), tile - block.start] = True
    if tiling.store in faults.upsets:
        upset, bits = np.divmod(np.asarray(faults.upsets[tiling.store], np.int64), code.word_bits)
        here = (block.start <= upset) & (upset < block.stop)
        masks[0, bits[here], upset[here] - block.start] = True
    return masks


@cache
def _bit_draws(code: Code) -> tuple[int, ...]:
    return tuple(bit_draw(code.sites, *place) for place in code.places)


def _gains(faults: Faults, tiling: Tiling) -> NDArray[np.int8]:
    """What multiplies each weight; 0 if it is open."""
    levels = faults.levels
    shape = (tiling.sites, tiling.tiles)
    gains = np.full(shape, UNIT_GAIN if faults.noisy else 1, np.int8)
    opened = np.zeros(shape, np.bool_)
    for block, rows in _blocks(tiling) if faults.open or faults.noise else ():
        tiles = TileDraws(levels, tiling.store, rows, tiling.tiles_across, range(tiling.sites))
        opened[:, block] = tiles.draws < levels.open
        if faults.noise:
            spread = (tiles.draws < levels.wide) + np.int8(levels.spread)
            gains[:, block] += spread * (1 - 2 * (tiles.words[: tiling.sites].astype(np.int8) & 1))
    for site in _sites(faults, tiling.store, "open"):
        opened.T[tiling.locate(site.row, site.column)] = True
    for site in _sites(faults, tiling.store, "noise"):
        gains.T[tiling.locate(site.row, site.column)] = site.value
    return tiling.join((gains * ~opened).T)


def _sites(faults: Faults, store: Store, *kinds: str) -> Iterator[Site]:
    return (site for site in faults.sites if site.store == store and site.kind in kinds)


def _blocks(tiling: Tiling) -> Iterator[tuple[slice, range]]:
    """Runs of tiles, and the rows of tiles that they fill."""
    across = tiling.tiles_across
    step = max(_BLOCK_TILES // across, 1)
    for start in range(0, tiling.tiles_down, step):
        rows = range(tiling.tiles_down)[start : start + step]
        yield slice(rows.start * across, rows.stop * across), rows
