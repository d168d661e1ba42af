"""A scale for each row of a matrix. A Hopfield neuron takes a sign, which ignores its row's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocore.quant import Format, round_matrix
from assocore.quant.blocks import RoundedMatrix
from assocore.quant.scale import Floats

# A row's scale is sought down from the one that just holds its largest weight, by these factors.
# With shifts, it is sought on both sides of the one that gives all rows the same length.
_SHARES = 2 ** (-np.arange(33) / 8)
_SHARES_WITH_SHIFTS = _SHARES[:17] * 2
# One scale keeps a matrix symmetric and in proportion. That is given up only if the rounding
# errors of some row would have this share of its energy.
_WORTH = 0.02
# The variance that 5% of wrong bits give an input, and the most inputs that errors are tried on.
_PROBE_NOISE, _SAMPLE = 0.2, 128


def round_rows(
    matrix: NDArray[Any], fmt: Format, rounding: str, seed: int, patterns: NDArray[Any] | None
) -> tuple[RoundedMatrix, Floats]:
    """The rounded matrix, and what multiplies each of its rows to give about ``matrix`` again.

    Each row takes the scale that best keeps its sums with the patterns. Without those, the rows
    stand in for them: a matrix that stores patterns is made of them.
    """
    common = round_matrix(matrix, fmt, "auto", rounding, seed)
    ones, relative = np.ones(len(matrix)), matrix / np.float64(common.scale)
    stored = fmt.decode(common.codes, common.shifts)
    if _noise(relative, stored).max() < _WORTH:
        return common, ones
    lengths = _lengths(relative)
    real = relative / lengths[:, None]
    inputs = real * np.sqrt(real.shape[1]) if patterns is None else patterns
    inputs = inputs[:: len(inputs) // _SAMPLE + 1].astype(np.float64)

    def errors(values: Floats) -> Floats:
        wrong = values / _lengths(values)[:, None] - real
        return np.asarray(np.square(wrong @ inputs.T).mean(axis=1) + _PROBE_NOISE * _energy(wrong))

    if fmt.shift_bits:
        _, scale, shifts = round_matrix(real, fmt, "auto", rounding)
        scaled, shares = real / scale, _SHARES_WITH_SHIFTS
    else:
        scaled, shifts = real / _widest(real, fmt)[:, None], None
        shares = _SHARES if fmt.has_zero else _SHARES[:1]
    tried = [
        errors(fmt.decode(fmt.encode(scaled / share, rounding, seed, shifts), shifts))
        for share in shares
    ]
    codes = fmt.encode(scaled / shares[np.argmin(tried, axis=0), None], rounding, seed, shifts)
    values = fmt.decode(codes, shifts)
    if not fmt.has_zero or (errors(stored) - errors(values)).mean() > 0:
        return RoundedMatrix(codes, common.scale, shifts), lengths / _lengths(values)
    return common, ones


def fit_row_scales(matrix: NDArray[Any], fmt: Format) -> Floats:
    """For each row, the scale with about the least squared rounding error."""
    widest = _widest(matrix, fmt)
    sizes = np.abs(matrix) / widest[:, None]
    if not fmt.has_zero:
        return np.asarray(widest * np.where(sizes.any(axis=1), sizes.mean(axis=1), 1))
    shares = _SHARES[::2]
    noises = [_noise(sizes, fmt.decode(fmt.encode(sizes / share)) * share) for share in shares]
    return np.asarray(widest * shares[np.argmin(noises, axis=0)])


def _widest(matrix: NDArray[Any], fmt: Format) -> Floats:
    """The scales that make each row's largest weight the format's largest value."""
    largest = np.abs(matrix).max(axis=1).astype(np.float64)
    return np.asarray(np.where(largest > 0, largest, 1) / fmt.largest)


def _energy(matrix: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", matrix, matrix))


def _lengths(matrix: Floats) -> Floats:
    """Those of the rows, and 1 for a row of zeros."""
    energy = _energy(matrix)
    return np.sqrt(np.where(energy > 0, energy, 1))


def _noise(real: Floats, stored: Floats) -> Floats:
    """For each row, the energy of its rounding errors over its own."""
    return np.asarray(_energy(stored - real) / _lengths(real) ** 2)
