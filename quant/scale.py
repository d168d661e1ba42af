"""Fitting one scale to a matrix, and quantising with it."""

import math
import sys
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assocore.base.errors import AssocoreError
from assocore.quant.format import Codes, Format, real_array
from assocore.quant.rounding import check_finite

Scale = float | Literal["auto"]
Floats = NDArray[np.float64]

# Scales tried times the format's levels, for each pass of the search.
_BUDGET = 1 << 21
# Measures this close are equal: their last bits depend on the order of addition.
TOLERANCE = 1e-12
_MANY_WEIGHTS = 1 << 13


def check_scale(scale: Scale) -> None:
    if scale != "auto" and (isinstance(scale, str) or not 0 < scale < math.inf):
        raise AssocoreError(f"the scale must be a positive number or auto, not {scale}")


def quantise(
    weights: ArrayLike,
    fmt: Format | str,
    scale: Scale = "auto",
    rounding: str = "nearest-even",
    seed: int | np.random.Generator = 0,
) -> tuple[Codes, float]:
    """Return ``fmt.encode(weights / scale)`` and the scale, fitted if it is ``"auto"``."""
    weights, fmt = real_array(weights), Format.of(fmt)
    check_finite(weights)
    check_scale(scale)
    if fmt.shift_bits:
        raise AssocoreError(f"{fmt} also has a shift for each tile; use round_matrix")
    if scale == "auto":
        scale = fit_scale(weights, fmt, rounding)
    if rounding != "stochastic" and (values := few_integers(weights)) is not None:
        table = _encode(values, fmt, scale, rounding)
        return table.take(weights - values[0]), float(scale)
    return _encode(weights, fmt, scale, rounding, seed), float(scale)


def few_integers(weights: NDArray[Any]) -> NDArray[np.int64] | None:
    """All from the least weight to the greatest, if they are as few as the Hebb rule gives.

    Each of them need then be rounded only once.
    """
    if weights.dtype.kind != "i" or weights.size < _MANY_WEIGHTS:
        return None
    low, high = int(weights.min()), int(weights.max())
    return np.arange(low, high + 1) if max(high, -low) < _MANY_WEIGHTS // 8 else None


def fit_scale(
    weights: ArrayLike,
    fmt: Format | str,
    rounding: str = "nearest-even",
    *,
    counts: ArrayLike | None = None,
) -> float:
    """The scale that maximises (sum w q)^2 / sum q^2, up to max|w| / the format's largest value.

    The measure changes only where a weight crosses a rounding boundary. Where such crossings are
    few, as under the Hebb rule, every stretch between them is tried and the result is exact.
    Otherwise a grid is refined three times. Of equally good scales the largest wins. Stochastic
    rounding gets the scale of rounding to nearest. With ``counts``, how often each weight occurs,
    a histogram stands in for the matrix.
    """
    weights, fmt = real_array(weights), Format.of(fmt).element
    check_finite(weights)
    sizes, occurrences = _rising_sizes(weights, counts)
    if not len(sizes):
        return 1.0
    if not fmt.has_zero:
        # Any scale gives the same signs. This one gives the least squared error.
        total = weights.size if counts is None else np.sum(np.asarray(counts))
        return float(sizes[-1] * ((sizes / sizes[-1] * occurrences).sum() / total))
    widest = float(sizes[-1]) / fmt.largest
    if not sys.float_info.min <= widest < math.inf:
        raise AssocoreError(
            f"weights of at most {sizes[-1]} have no scale in float64; rescale them"
        )
    if sizes[-1] / widest < fmt.largest:
        # Rounding toward zero would drop the largest weight by a whole level.
        widest = math.nextafter(widest, 0)
    # In these terms the largest weight is the format's largest value, and scales are at most 1.
    relative = sizes / sizes[-1] * fmt.largest
    rounding = "nearest-even" if rounding == "stochastic" else rounding
    best = widest * _search(relative, occurrences, fmt, rounding)

    def measure(scale: float) -> float:
        # From the weights themselves: at the widest scale some may sit on a rounding boundary.
        rounded = fmt.decode(_encode(sizes, fmt, scale, rounding))
        dot = (occurrences * relative * rounded).sum()
        rounded **= 2
        rounded *= occurrences
        return float(dot**2 / rounded.sum())

    return best if best and measure(best) > measure(widest) * (1 + TOLERANCE) else widest


def _rising_sizes(weights: NDArray[Any], counts: ArrayLike | None) -> tuple[Floats, NDArray[Any]]:
    """The magnitudes other than zero, in order, and how often each occurs."""
    distinct, occurrences = _histogram(weights, counts)
    sizes = np.abs(distinct, dtype=np.float64, casting="unsafe")
    if (sizes[1:] < sizes[:-1]).any():
        order = np.argsort(sizes, kind="stable")
        sizes, occurrences = sizes[order], occurrences[order]
    zeros = np.count_nonzero(sizes == 0)
    return sizes[zeros:], occurrences[zeros:]


def _histogram(
    weights: NDArray[Any], counts: ArrayLike | None
) -> tuple[NDArray[Any], NDArray[Any]]:
    if counts is None and (values := few_integers(weights)) is not None:
        found = np.bincount((weights - values[0]).ravel())
        return values[found > 0], found[found > 0].astype(np.min_scalar_type(found.max()))
    if counts is None:
        # This saves floats a second sort. Of integers, the lowest would overflow.
        sizes = np.abs(weights) if weights.dtype.kind == "f" else weights
        distinct, occurrences = np.unique(sizes, return_counts=True)
        # Real weights are nearly all distinct, so there is a count for each, and it is small.
        return distinct, occurrences.astype(np.min_scalar_type(occurrences.max(initial=0)))
    given = real_array(counts)
    if given.shape != weights.shape or not (np.isfinite(given) & (given >= 0)).all():
        raise AssocoreError("each weight needs one count, finite and not negative")
    return weights[given > 0], given[given > 0]


def _encode(
    weights: NDArray[Any],
    fmt: Format,
    scale: float,
    rounding: str,
    seed: int | np.random.Generator = 0,
) -> Codes:
    with np.errstate(over="ignore"):
        scaled = np.asarray(weights / np.float64(scale))
    return fmt.encode(scaled.clip(-fmt.largest, fmt.largest, out=scaled), rounding, seed)


def _search(sizes: Floats, counts: NDArray[Any], fmt: Format, rounding: str) -> float:
    levels = fmt.magnitudes
    boundaries = levels[1:] if rounding == "toward-zero" else (levels[1:] + levels[:-1]) / 2
    count_from, mass_from = _sums_from(counts, 1.0), _sums_from(counts, sizes)

    def best_of(falling: Floats) -> int:
        # Each boundary lifts every weight above it by one level.
        above = np.searchsorted(sizes, falling[:, None] * boundaries)
        dot = (mass_from[above] * np.diff(levels)).sum(axis=1)
        measure = dot**2 / (count_from[above] * np.diff(levels**2)).sum(axis=1)
        return int(np.argmax(measure >= measure.max() * (1 - TOLERANCE)))

    # Below this scale every weight saturates.
    low, high = max(sizes[0] / fmt.largest, 2.0**-60), 1.0
    tries = max(_BUDGET // len(levels), 64)
    if len(sizes) * len(boundaries) <= tries:
        crossings = np.unique(np.append(sizes[:, None] / boundaries, [low / 2, high]))
        crossings = crossings[(low / 2 <= crossings) & (crossings <= high)][::-1]
        # Crossings that differ by a rounding error bound no stretch that a scale can hit.
        real = crossings[:-1] > crossings[1:] * (1 + 1e-9)
        scales = np.sqrt(crossings[:-1] * crossings[1:])[real]
        return float(scales[best_of(scales)])
    for _ in range(3):
        scales = _geometric_grid(high, low, min(tries, 1024))
        at = best_of(scales)
        high, low = scales[max(at - 1, 0)], scales[min(at + 1, len(scales) - 1)]
    return float(scales[at])


def _sums_from(counts: NDArray[Any], values: Floats | float) -> Floats:
    """At each place, and one past the last, the sum of counts times values from there on."""
    sums = np.zeros(len(counts) + 1)
    np.multiply(counts, values, out=sums[:-1])
    np.cumsum(sums[::-1], out=sums[::-1])
    return sums


def _geometric_grid(first: float, last: float, steps: int) -> Floats:
    """``np.geomspace`` by square roots, which unlike powers round alike on every machine."""
    gap = 1 << (steps - 2).bit_length()
    grid = np.full(gap + 1, last, np.float64)
    grid[0] = first
    while gap > 1:
        grid[gap // 2 :: gap] = np.sqrt(grid[:-1:gap] * grid[gap::gap])
        gap //= 2
    return grid
