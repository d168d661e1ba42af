"""A scale for each row of a matrix. A Hopfield neuron takes a sign, which ignores its row's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocore.quant import Format, round_matrix
from assocore.quant.blocks import RoundedMatrix
from assocore.quant.scale import Floats

# A row's scale is sought in quarter octaves, down from the one that just holds its largest weight.
_SHARES = 2 ** (-np.arange(17) / 4)
# One scale keeps a matrix symmetric and in proportion. That is given up only to take this share of
# some row's energy out of its rounding errors.
_WORTH = 0.02


def round_rows(
    matrix: NDArray[Any], fmt: Format, rounding: str, seed: int
) -> tuple[RoundedMatrix, Floats]:
    """The rounded matrix, and what multiplies each of its rows to give about ``matrix`` again."""
    common = round_matrix(matrix, fmt, "auto", rounding, seed)
    ones, relative = np.ones(len(matrix)), matrix / np.float64(common.scale)
    before = _noise(relative, fmt.decode(common.codes, common.shifts))
    if before.max() < _WORTH:
        return common, ones
    scales = fit_row_scales(relative, fmt.element, rounding)
    relative /= scales[:, None]
    codes, scale, shifts = round_matrix(
        relative, fmt, "auto" if fmt.shift_bits else 1.0, rounding, seed
    )
    gains = before - _noise(relative, fmt.decode(codes, shifts) * scale)
    if gains.max() < _WORTH or gains.sum() <= 0:
        return common, ones
    return RoundedMatrix(codes, common.scale, shifts), scales * scale


def fit_row_scales(matrix: NDArray[Any], fmt: Format, rounding: str = "nearest-even") -> Floats:
    """For each row, the scale with about the least squared rounding error."""
    sizes = np.abs(matrix, dtype=np.float64)
    widest = np.where(sizes.any(axis=1), sizes.max(axis=1), 1) / fmt.largest
    sizes /= widest[:, None]
    if not fmt.has_zero:
        return np.asarray(widest * np.where(sizes.any(axis=1), sizes.mean(axis=1), 1))
    rounding = "nearest-even" if rounding == "stochastic" else rounding
    noises = [
        _noise(sizes, fmt.decode(fmt.encode(sizes / share, rounding)) * share) for share in _SHARES
    ]
    return np.asarray(widest * _SHARES[np.argmin(noises, axis=0)])


def _noise(real: Floats, stored: Floats) -> Floats:
    """For each row, the energy of its rounding errors over its own. A row of zeros has none."""
    errors = stored - real
    noise, energy = (np.einsum("ij,ij->i", values, values) for values in (errors, real))
    return np.asarray(np.divide(noise, energy, out=np.zeros_like(noise), where=energy > 0))
