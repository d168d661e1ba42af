"""Rounding a matrix to any format, with the scale and the tiles' shifts that suit it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assocore.base.errors import AssocoreError
from assocore.quant.format import Codes, Format, real_array
from assocore.quant.rounding import check_finite
from assocore.quant.scale import (
    TOLERANCE,
    Floats,
    Scale,
    check_scale,
    few_integers,
    fit_scale,
    quantise,
)
from assocore.quant.tiles import Shifts, cut_tiles, shift_of_each, tile_grid

# The scale is fitted to about this many tiles, and these are its steps within an octave.
_SAMPLE_TILES = 4096
_OCTAVE = np.sqrt(np.sqrt([1, 2, 4, 8]))
# How many octaves the largest weights may be allowed to saturate by.
_SATURATED_OCTAVES = 4
# Whole numbers below this, as the Hebb rule gives, are rounded once each and then counted.
_FEW_SIZES = 64
_Total = Callable[[Floats], Floats]


class RoundedMatrix(NamedTuple):
    """The matrix is about ``fmt.decode(codes, shifts) * scale``."""

    codes: Codes
    scale: float
    shifts: Shifts | None = None


def round_matrix(
    weights: ArrayLike,
    fmt: Format | str,
    scale: Scale = "auto",
    rounding: str = "nearest-even",
    seed: int | np.random.Generator = 0,
) -> RoundedMatrix:
    """As ``quantise``, for formats with shifts too.

    >>> rounded = round_matrix([[1, -1, 0, 1, 8, 0, -8, 8]], "e1m0s2", scale=0.5)
    >>> rounded.codes.tolist(), rounded.shifts.tolist()
    ([[1, 3, 0, 1, 1, 0, 3, 1]], [[0, 3]])
    """
    matrix, fmt = real_array(weights), Format.of(fmt)
    if not fmt.shift_bits:
        return RoundedMatrix(*quantise(matrix, fmt, scale, rounding, seed))
    if matrix.ndim != 2 or not matrix.size:
        raise AssocoreError(f"{fmt} holds a matrix, not an array of shape {matrix.shape}")
    check_finite(matrix)
    check_scale(scale)
    few = None if rounding == "stochastic" else few_integers(matrix)
    tiles = cut_tiles(matrix if few is None else matrix.astype(np.int16))
    if scale == "auto":
        scale = _fit_block_scale(tiles, fit_scale(matrix, fmt.element, rounding), fmt, rounding)
    reach, (sizes, total) = fmt.largest * (1 << fmt.largest_shift), _sizes(tiles)
    with np.errstate(over="ignore"):
        unscaled = matrix if few is None else few, sizes
        values, sizes = ((it / np.float64(scale)).clip(-reach, reach) for it in unscaled)
    shifts = _best_shifts(sizes, total, fmt, rounding).reshape(tile_grid(matrix.shape))
    if few is None:
        return RoundedMatrix(fmt.encode(values, rounding, seed, shifts), float(scale), shifts)
    table = fmt.element.encode(values / 2.0 ** np.arange(fmt.largest_shift + 1)[:, None], rounding)
    places = shift_of_each(shifts, matrix.shape) * len(few) - int(few[0]) + matrix
    return RoundedMatrix(table.take(places), float(scale), shifts)


def fit_shifts(values: NDArray[Any], fmt: Format, rounding: str = "nearest-even") -> Shifts:
    """For each tile of a scaled matrix, the least shift with the least squared rounding error."""
    return _best_shifts(*_sizes(cut_tiles(values)), fmt, rounding).reshape(tile_grid(values.shape))


def _sizes(tiles: NDArray[Any]) -> tuple[Floats, _Total]:
    """Some magnitudes, and a function that takes a figure for each to each tile's sum of those."""
    few = max(int(tiles.max()), -int(tiles.min())) + 1 if tiles.dtype.kind == "i" else 0
    if not 0 < few <= _FEW_SIZES:
        return np.abs(tiles, dtype=np.float64), lambda figures: figures.sum(axis=-1)
    places = np.abs(tiles) + few * np.arange(len(tiles))[:, None]
    counts = np.bincount(places.ravel(), minlength=few * len(tiles)).reshape(-1, few)
    return np.arange(float(few)), counts.astype(np.float64).dot


def _best_shifts(sizes: Floats, total: _Total, fmt: Format, rounding: str) -> Shifts:
    errors = [
        total(np.square(sizes - _stored(sizes, 2.0**shift, fmt, rounding)))
        for shift in range(fmt.largest_shift + 1)
    ]
    # The order of a sum differs between machines, and must not decide a tie.
    least = np.min(errors, axis=0) * (1 + 1e-9)
    return np.asarray(np.argmax(errors <= least, axis=0), np.uint8)


def _fit_block_scale(tiles: NDArray[Any], anchor: float, fmt: Format, rounding: str) -> float:
    """The best by ``fit_scale``'s measure, in quarter octaves from the best without shifts."""
    tops = np.abs(tiles.T, dtype=np.float64, order="C").max(axis=0)
    if not len(used := np.flatnonzero(tops)):
        return anchor
    if len(used) > _SAMPLE_TILES:
        # Evenly through the tiles in order of size, so that the largest is among them.
        used = used[np.argsort(-tops[used], kind="stable")[:: len(used) // _SAMPLE_TILES]]
    sizes, total = _sizes(tiles[used])
    sizes = sizes / np.float64(anchor)
    # No scale above the one at which the largest weight needs no shift can be better.
    highest = max(int(np.frexp(sizes.max() / fmt.largest)[1]), 0)
    octaves = np.arange(-fmt.largest_shift - _SATURATED_OCTAVES, highest + fmt.largest_shift + 1)
    measures: dict[float, float] = {}
    for part in _OCTAVE:
        steps = np.ldexp(part, octaves)
        stored = _stored(sizes, steps.reshape(-1, *[1] * sizes.ndim), fmt, rounding)
        dots = np.array([total(row * sizes) for row in stored])
        norms = np.array([total(row * row) for row in stored])
        # The errors, less what all steps share. Each pass doubles the steps that a tile picks from.
        errors = norms - 2 * dots
        for span in 1 << np.arange(fmt.shift_bits):
            better = errors[span:] < errors[:-span]
            errors, dots = (np.where(better, it[span:], it[:-span]) for it in (errors, dots))
        dot = dots.sum(axis=1)
        norm = errors.sum(axis=1) + 2 * dot
        measures |= dict(zip(steps.tolist(), dot**2 / np.where(dot > 0, norm, 1), strict=False))
    enough = max(measures.values()) * (1 - TOLERANCE)
    return anchor * max(step for step, measure in measures.items() if measure >= enough)


def _stored(sizes: NDArray[Any], step: Any, fmt: Format, rounding: str) -> NDArray[np.float64]:
    """What becomes of the magnitudes when one code counts ``step`` times its value."""
    rounding = "nearest-even" if rounding == "stochastic" else rounding
    return np.asarray(fmt.element.decode(fmt.element.encode(sizes / step, rounding)) * step)
