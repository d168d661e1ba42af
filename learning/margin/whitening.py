"""Gradients corrected for the correlation of the patterns.

The curvature of the loss along W is about C_x on the right, from the sums of y, plus C_y on the
left, from those of x, where C is a layer's covariance. Real patterns have a few directions with
hundreds of times the variance of the rest, and plain descent would learn nothing else.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float32]

_DIRECTIONS = 96
_POWER_ITERATIONS = 2
# The curvature of a direction in which no pattern varies; a random bit has a variance of 1.
_FLOOR = 1.0
_NOTHING = 1e-25


class Whitening:
    """Divides by the curvature, where only some weights can move.

    ``x`` and ``y`` are patterns less their centre. A neuron of y with a stiffness s gives its row
    of W the curvature s (1 + C_x), and one of x gives its column s (1 + C_y).
    """

    def __init__(self, x: Reals, y: Reals, iterations: int, rng: np.random.Generator) -> None:
        (right, of_x), (left, of_y) = _principal(x, rng), _principal(y, rng)
        self._right, self._left = right * np.sqrt(of_x), (left * np.sqrt(of_y)).T.copy()
        self._iterations = iterations

    def reaction(self, change: Reals, ease: Reals, stiffness: Mapping[str, Reals]) -> Reals:
        """The force with which the patterns' sums resist ``change``, once the weights give way.

        Each gives way by the force times its ``ease``, which is 0 if it cannot move. By Woodbury's
        identity the unknowns are the forces on the sums, a few for each neuron. They are found by
        conjugate gradients.
        """
        right, left = self._right, self._left
        slack = np.repeat(1 / stiffness["y"], right.shape[1])
        if len(left):
            slack = np.concatenate([slack, np.tile(1 / stiffness["x"], len(left))])
        diagonal = slack + _sums(ease, right**2, left**2)
        residual, total = _sums(change, right, left), np.zeros_like(change)
        direction, size = np.zeros_like(residual), 1.0
        for _ in range(self._iterations):
            scaled = residual / diagonal
            size, before = float(residual @ scaled), size
            direction = scaled + direction * (size / before)
            force = self._on_weights(direction, len(change))
            response = slack * direction + _sums(force * ease, right, left)
            if min(size, bend := float(direction @ response)) < _NOTHING:
                break
            residual -= size / bend * response
            force *= size / bend
            total -= force
        return total

    def _on_weights(self, forces: Reals, rows: int) -> Reals:
        """The transpose of ``_sums``."""
        of_y, of_x = np.split(forces, [rows * self._right.shape[1]])
        matrix: Reals = of_y.reshape(rows, -1) @ self._right.T
        if len(self._left):
            matrix += self._left.T @ of_x.reshape(len(self._left), -1)
        return matrix


def _sums(matrix: Reals, right: Reals, left: Reals) -> Reals:
    """Those of both layers, along the principal directions, as one vector."""
    return np.concatenate([(matrix @ right).ravel(), (left @ matrix).ravel()])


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
