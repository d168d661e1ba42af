"""Rounding a matrix to any format, with the scale and the tiles' shifts that suit it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assocore.base.errors import AssocoreError
from assocore.quant.format import Codes, Format, real_array
from assocore.quant.rounding import check_finite
from assocore.quant.scale import TOLERANCE, Scale, check_scale, fit_scale, quantise
from assocore.quant.tiles import Shifts, cut_tiles, tile_grid

# The scale is fitted to about this many tiles, and these are its steps within an octave.
_SAMPLE_TILES = 4096
_OCTAVE = np.sqrt(np.sqrt([1, 2, 4, 8]))
# How many octaves the largest weights may be allowed to saturate by.
_SATURATED_OCTAVES = 4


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
    if scale == "auto":
        scale = _fit_block_scale(matrix, fmt, rounding)
    reach = fmt.largest * (1 << fmt.largest_shift)
    with np.errstate(over="ignore"):
        values = (matrix / np.float64(scale)).clip(-reach, reach)
    shifts = fit_shifts(values, fmt, rounding)
    return RoundedMatrix(fmt.encode(values, rounding, seed, shifts), float(scale), shifts)


def fit_shifts(values: NDArray[Any], fmt: Format, rounding: str = "nearest-even") -> Shifts:
    """For each tile of a scaled matrix, the least shift with the least squared rounding error."""
    sizes = np.abs(cut_tiles(values), dtype=np.float64)
    errors = [
        np.square(sizes - _stored(sizes, 2.0**shift, fmt, rounding)).sum(axis=1)
        for shift in range(fmt.largest_shift + 1)
    ]
    return np.asarray(np.argmin(errors, axis=0), np.uint8).reshape(tile_grid(values.shape))


def _fit_block_scale(matrix: NDArray[Any], fmt: Format, rounding: str) -> float:
    """The best by ``fit_scale``'s measure, in quarter octaves from the best without shifts."""
    anchor = fit_scale(matrix, fmt.element, rounding)
    sizes = np.abs(cut_tiles(matrix) / np.float64(anchor))
    if not len(sizes := sizes[sizes.any(axis=1)]):
        return anchor
    if len(sizes) > _SAMPLE_TILES:
        # Evenly through the tiles in order of size, so that the largest is among them.
        sizes = sizes[np.argsort(-sizes.max(axis=1), kind="stable")[:: len(sizes) // _SAMPLE_TILES]]
    # No scale above the one at which the largest weight needs no shift can be better.
    highest = max(int(np.frexp(sizes.max() / fmt.largest)[1]), 0)
    octaves = np.arange(-fmt.largest_shift - _SATURATED_OCTAVES, highest + fmt.largest_shift + 1)
    measures = {}
    for part in _OCTAVE:
        steps = np.ldexp(part, octaves)
        stored = np.array([_stored(sizes, step, fmt, rounding) for step in steps])
        dots, norms = (stored * sizes).sum(axis=2), np.square(stored).sum(axis=2)
        errors, tiles = np.square(stored - sizes).sum(axis=2), np.arange(len(sizes))
        for low, step in enumerate(steps[: -fmt.largest_shift]):
            best = low + errors[low : low + fmt.largest_shift + 1].argmin(axis=0)
            norm = norms[best, tiles].sum()
            measures[float(step)] = dots[best, tiles].sum() ** 2 / norm if norm else 0
    enough = max(measures.values()) * (1 - TOLERANCE)
    return anchor * max(step for step, measure in measures.items() if measure >= enough)


def _stored(sizes: NDArray[Any], step: float, fmt: Format, rounding: str) -> NDArray[np.float64]:
    """What becomes of the magnitudes when one code counts ``step`` times its value."""
    rounding = "nearest-even" if rounding == "stochastic" else rounding
    return fmt.element.decode(fmt.element.encode(sizes / step, rounding)) * step
