"""Gradients corrected for the correlation of the patterns.

The curvature of the loss along W is about C_x on the right, from the sums of y, plus C_y on the
left, from those of x, where C is a layer's covariance. Real patterns have a few directions with
hundreds of times the variance of the rest, and plain descent would learn nothing else.
"""

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float32]

_DIRECTIONS = 96
_POWER_ITERATIONS = 2
# The curvature of a direction in which no pattern varies; a random bit has a variance of 1.
_FLOOR = 1.0


class Whitening:
    """Divides a p x n matrix by the curvature. ``x`` and ``y`` are patterns less their centre."""

    def __init__(self, x: Reals, y: Reals, rng: np.random.Generator) -> None:
        (self._right, of_x), (self._left, of_y) = _principal(x, rng), _principal(y, rng)
        self._by_x, self._by_y = 1 / (1 + of_x) - 1, 1 / (1 + of_y[:, None]) - 1
        self._by_both = 1 / (1 + of_x + of_y[:, None]) - 1 - self._by_x - self._by_y

    def apply(self, matrix: Reals) -> None:
        along_x, along_y = matrix @ self._right, self._left.T @ matrix
        both = self._left @ (along_y @ self._right * self._by_both)
        matrix += (along_x * self._by_x + both) @ self._right.T
        matrix += self._left @ (along_y * self._by_y)


def _principal(rows: Reals, rng: np.random.Generator) -> tuple[Reals, Reals]:
    """The directions of greatest variance, a column each, and their variances over the floor.

    Subspace iteration takes time in proportion to the table, which a full SVD would not.
    """
    if not len(rows):
        return rows.T, np.zeros(0, np.float32)
    basis = rng.standard_normal((rows.shape[1], min(_DIRECTIONS, *rows.shape)), np.float32)
    for _ in range(_POWER_ITERATIONS):
        basis = np.linalg.qr(rows.T @ (rows @ basis))[0]
    _, lengths, turn = np.linalg.svd(rows @ basis, full_matrices=False)
    variances = lengths**2 / len(rows)
    # Directions that were left out count as having none, so those kept count from the least.
    if len(variances) < min(rows.shape):
        variances = (variances - variances[-1]) / (1 + variances[-1] / _FLOOR)
    return basis @ turn.T, variances / _FLOOR
