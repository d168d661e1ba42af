"""What rounding costs a Hebbian memory, for any format, scale and rounding."""

import math
from functools import lru_cache

import numpy as np
from scipy.special import gammaln

from assocore.base.errors import check_choice, check_range
from assocore.golden.theory.leung import fault_factor
from assocore.quant import ROUNDINGS, Format, fit_scale, quantise, round_matrix
from assocore.quant.scale import Floats, Scale
from assocore.spec.limits import MAX_PATTERNS

# Weights further out than this many standard deviations have a chance below 1e-18 together.
_REACH = 9
# Of the matrix that stands for the law under tile shifts.
_SIDE = 128


def weight_law(pairs: int) -> tuple[Floats, Floats]:
    """The values that a Hebbian weight of random pairs takes, and the chance of each.

    >>> [part.round(3).tolist() for part in weight_law(2)]
    [[-2.0, 0.0, 2.0], [0.25, 0.5, 0.25]]
    """
    check_range("the number of pairs", pairs, 1, MAX_PATTERNS)
    values = np.arange(-pairs, pairs + 1, 2.0)
    values = values[np.abs(values) <= _REACH * math.sqrt(pairs)]
    logs = -gammaln((pairs + values) / 2 + 1) - gammaln((pairs - values) / 2 + 1)
    chances = np.exp(logs - logs.max())
    return values, chances / chances.sum()


def capacity_factor(
    pairs: int,
    fmt: Format | str | None = None,
    scale: Scale = "auto",
    rounding: str = "nearest-even",
    *,
    noise: float = 0.0,
    open: float = 0.0,
    weights: int = 512 * 512,
) -> float:
    """E[w q]^2 / (E[w^2] E[q^2]), where q is the weight w as it is stored and then read.

    It multiplies the ratio of signal to crosstalk, and so the capacity. Without ``fmt`` nothing
    is rounded. ``weights``, the size of the matrix, tells a fitted scale how large the largest
    weight is likely to be.
    """
    check_choice("rounding", rounding, ROUNDINGS)
    check_range("the number of weights", weights, 1, math.inf)
    faults = fault_factor(noise=noise, open=open)
    if fmt is None:
        return faults
    return faults * _rounding_factor(pairs, Format.of(fmt), scale, rounding, weights)


@lru_cache(maxsize=4096)
def _rounding_factor(pairs: int, fmt: Format, scale: Scale, rounding: str, weights: int) -> float:
    values, chances = weight_law(pairs)
    if fmt.shift_bits:
        return _block_factor(values, chances, fmt, scale, rounding)
    chances = (chances * np.where(values > 0, 2, 1))[values >= 0]
    sizes = values[values >= 0]
    if scale == "auto":
        # The largest weight of a matrix is one of these at least half the time.
        likely = weights * np.cumsum(chances[::-1])[::-1] >= math.log(2)
        scale = fit_scale(sizes[likely], fmt, rounding, counts=chances[likely])
    mean, square = _stored_moments(sizes, fmt, scale, rounding)
    power = float(chances @ square)
    return min(float(chances @ (sizes * mean)) ** 2 / (pairs * power), 1.0) if power else 0.0


def _block_factor(
    values: Floats, chances: Floats, fmt: Format, scale: Scale, rounding: str
) -> float:
    """A tile's shift depends on all of its weights, so this rounds a fixed matrix of their law.

    Its entries are the law's quantiles in a random order, which leaves only the tiles to chance.
    """
    middles = (np.random.default_rng(0).permutation(_SIDE**2) + 0.5) / _SIDE**2
    matrix = values[np.searchsorted(np.cumsum(chances), middles)].reshape(_SIDE, _SIDE)
    codes, _, shifts = round_matrix(matrix, fmt, scale, rounding)
    stored = fmt.decode(codes, shifts)
    power = float(np.vdot(stored, stored) * np.vdot(matrix, matrix))
    return min(float(np.vdot(matrix, stored)) ** 2 / power, 1.0) if power else 0.0


def _stored_moments(
    sizes: Floats, fmt: Format, scale: float, rounding: str
) -> tuple[Floats, Floats]:
    """The mean and the mean square of what each of these non-negative weights is stored as."""
    if rounding != "stochastic":
        stored = fmt.decode(quantise(sizes, fmt, scale, rounding)[0])
        return stored, stored**2
    below, levels = fmt.decode(quantise(sizes, fmt, scale, "toward-zero")[0]), fmt.magnitudes
    above = levels.take(np.searchsorted(levels, below, side="right"), mode="clip")
    mean = np.minimum(sizes, fmt.largest * scale) / scale
    if not fmt.has_zero:
        below = -above
    return mean, mean**2 + (mean - below) * (above - mean)
