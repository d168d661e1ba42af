"""Stored values as they read: upsets; flip, stuck0, stuck1; protection; decoding; open; noise."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocore.golden.fault_map import Planes, dead_neurons, draws_below
from assocore.golden.protection import Flags, decode
from assocore.quant import Format
from assocore.quant.tiles import TILE
from assocore.spec.draws import Levels, bit_draw
from assocore.spec.faults import BIT_KINDS, GAIN_BITS, UNIT_GAIN, Faults, Site, Store
from assocore.spec.layout import Tiling, ceil_div
from assocore.spec.model import Model
from assocore.spec.protection import Code
from assocore.spec.recalls import Recalls
from assocore.spec.stores import Contents

# Tiles are spread into bits in blocks, so that the temporaries stay in the processor's cache.
_BLOCK_TILES = 1 << 13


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
    code, fields, shifts, lost = tiling.code, contents.fields, contents.shifts, None
    corrected = detected = np.zeros((tiling.tiles_down, tiling.tiles_across), np.bool_)
    if not (faults.hit("bit") or store in faults.upsets):
        return Reading(fields, corrected, detected, shifts)
    wrong = _wrong_bits(contents, tiling, faults)
    if code.checks:
        # The codes are linear, so what a checker does depends on the wrong bits alone.
        wrong, mended, spoilt = decode(code, wrong)
        corrected, detected = _flags(np.array([mended, np.bitwise_or.reduce(spoilt)]), tiling)
        if detected.any():
            lost = _matrix(_flags(spoilt.repeat(code.sites // code.codewords, 0), tiling))
    if wrong.any():
        planes = wrong[: code.field_bits].reshape(code.sites, code.bits, -1).swapaxes(0, 1)
        changes = _matrix(_numbers(planes, tiling, fields.dtype))
        fields = fields ^ changes[: tiling.rows, : tiling.columns]
        if shifts is not None:
            shifts = shifts ^ _numbers(wrong[code.field_bits :], tiling, shifts.dtype)
    if lost is not None:
        lost = lost[: tiling.rows, : tiling.columns]
        fields = fields * ~lost
    return Reading(fields, corrected, detected, shifts, lost)


def read_weights(contents: Contents, fmt: Format, store: Store, faults: Faults) -> Reading:
    """The weights in the format's unit, or in sixteenths of it if ``faults.noisy``.

    They are of the narrowest integer type that holds any such weight.
    """
    reading = read_store(contents, store, faults)
    largest = fmt.largest_units << (GAIN_BITS if faults.noisy else 0)
    weights = fmt.units(reading.values, reading.shifts, np.min_scalar_type(-1 - largest))
    if reading.lost is not None and not fmt.has_zero:
        weights *= ~reading.lost
    if faults.hit("weight"):
        weights *= _gains(faults, contents.tiling(store))
    return Reading(weights, reading.corrected, reading.detected)


def alive(row: int, count: int, faults: Faults) -> Flags:
    """Which neurons in one row of ``Store.NEURONS`` contribute to sums."""
    living = ~dead_neurons(faults.levels, row, count) if faults.dead else np.ones(count, np.bool_)
    for site in _sites(faults, Store.NEURONS, "dead"):
        if site.row == row:
            living[site.column] = False
    return living


def _wrong_bits(contents: Contents, tiling: Tiling, faults: Faults) -> Planes:
    """For each bit of a word, the tiles in which it reads otherwise than it was written."""
    code, levels = tiling.code, faults.levels
    shape = code.word_bits, ceil_div(tiling.tiles, 8)
    masks: dict[str, Planes] = defaultdict(lambda: np.zeros(shape, np.uint8))
    # The levels are cumulative, and a later fault overrides an earlier one.
    if kinds := [kind for kind in BIT_KINDS if getattr(faults, kind)]:
        numbers, order = _bit_draws(code)
        below, _ = _draws(levels, tiling, numbers, [getattr(levels, kind) for kind in kinds])
        masks.update(zip(kinds, below.take(order, axis=1), strict=True))
    for site in _sites(faults, tiling.store, *BIT_KINDS):
        tile, within = tiling.locate(site.row, site.column)
        masks[site.kind][code.places.index((within, site.value)), tile // 8] |= 0x80 >> tile % 8
    wrong = masks["flip"]
    if tiling.store in faults.upsets:
        upsets = np.asarray(faults.upsets[tiling.store], np.int64)
        hit, tiles = np.zeros((code.word_bits, 8 * shape[1]), np.bool_), upsets // code.word_bits
        hit.ravel()[(upsets - tiles * code.word_bits) * hit.shape[1] + tiles] = True
        wrong ^= np.packbits(hit, axis=1)
    if masks.keys() - {"flip"}:
        values = contents.tiles(tiling.store)
        blocks = (values[at : at + _BLOCK_TILES] for at in range(0, len(values), _BLOCK_TILES))
        stored = np.hstack([np.packbits(code.spread(it.T.copy()), axis=1) for it in blocks])
        wrong = ((stored ^ wrong) & ~masks["stuck0"] | masks["stuck1"]) ^ stored
    return wrong


@cache
def _bit_draws(code: Code) -> tuple[range, NDArray[np.intp]]:
    """The draws that a word's bits use, and the place of each bit's among them."""
    numbers = np.array([bit_draw(code.sites, *place) for place in code.places])
    return range(numbers.min(), numbers.max() + 1), numbers - numbers.min()


def _gains(faults: Faults, tiling: Tiling) -> NDArray[np.int8]:
    """What multiplies each weight; 0 if it is open."""
    levels, shape = faults.levels, (tiling.sites, tiling.tiles_down, tiling.tiles_across)
    gains = np.full(shape, UNIT_GAIN if faults.noisy else 1, np.int8)
    opened = np.zeros(shape, np.bool_)
    if faults.open or faults.noise:
        below, negative = _draws(levels, tiling, range(tiling.sites), [levels.open, levels.wide])
        opened = _flags(below[0], tiling)
        if faults.noise:
            spread = _flags(below[1], tiling) + np.int8(levels.spread)
            gains += spread * (1 - 2 * _flags(negative, tiling).view(np.int8))
    for site in _sites(faults, tiling.store, "open"):
        opened.reshape(tiling.sites, -1).T[tiling.locate(site.row, site.column)] = True
    for site in _sites(faults, tiling.store, "noise"):
        gains.reshape(tiling.sites, -1).T[tiling.locate(site.row, site.column)] = site.value
    return _matrix(gains * ~opened)[: tiling.rows, : tiling.columns]


def _sites(faults: Faults, store: Store, *kinds: str) -> Iterator[Site]:
    return (site for site in faults.sites if site.store == store and site.kind in kinds)


def _draws(
    levels: Levels, tiling: Tiling, numbers: range, bounds: list[int]
) -> tuple[Planes, Planes]:
    grid = tiling.tiles_down, tiling.tiles_across
    return draws_below(levels, tiling.store, grid, numbers, bounds)


def _flags(planes: Planes, tiling: Tiling) -> Flags:
    """With the rows and columns of tiles in place of the last axis."""
    flags = np.unpackbits(planes, axis=-1, count=tiling.tiles).view(np.bool_)
    return flags.reshape(*planes.shape[:-1], tiling.tiles_down, tiling.tiles_across)


def _numbers(planes: Planes, tiling: Tiling, dtype: np.dtype[Any]) -> NDArray[Any]:
    numbers = _flags(planes[-1], tiling).view(np.uint8).astype(dtype, copy=False)
    for plane in planes[-2::-1]:
        numbers += numbers
        numbers |= _flags(plane, tiling).view(np.uint8)
    return numbers


def _matrix(by_site: NDArray[Any]) -> NDArray[Any]:
    """From a table of tiles for each site, the whole tiles side by side."""
    sites, down, across = by_site.shape
    matrix = np.empty((down, sites // TILE, across, TILE), by_site.dtype)
    for column in range(TILE):
        matrix[..., column] = by_site[column::TILE].swapaxes(0, 1)
    return matrix.reshape(-1, across * TILE)
