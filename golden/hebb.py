"""Kosko's rule: W is the sum of the outer products of the pairs."""

import numpy as np
from numpy.typing import ArrayLike

from assocore.base.errors import AssocoreError
from assocore.learning.rounding import MatrixModel, rounded_model
from assocore.quant import Format
from assocore.quant.scale import Scale
from assocore.spec.base_model import Integers, as_pairs
from assocore.spec.kinds import BAM, HOPFIELD

_BLOCK_PAIRS = 4096


def hebb(x: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None) -> Integers:
    """The p x n matrix of the pairs (a row of ``x`` with that of ``y``), added to ``weights``.

    To learn incrementally, pass the matrix of the earlier pairs, before any rounding.
    """
    x_states, y_states = as_pairs(x, y)
    shape = (y_states.shape[1], x_states.shape[1])
    # A weight is at most the number of pairs, whose limit is well inside float32's exact range.
    total = np.zeros(shape, np.float32)
    for start in range(0, len(x_states), _BLOCK_PAIRS):
        block = slice(start, start + _BLOCK_PAIRS)
        total += y_states[block].astype(np.float32).T @ x_states[block].astype(np.float32)
    if weights is None:
        return total.astype(np.int64)
    earlier = np.asarray(weights)
    if earlier.shape != shape or earlier.dtype.kind != "i":
        raise AssocoreError(f"these pairs add to a {shape[0]} x {shape[1]} matrix of integers")
    return total.astype(np.int64) + earlier.astype(np.int64)


def train_hebb(
    x: ArrayLike,
    y: ArrayLike,
    fmt: Format | str,
    *,
    scale: Scale = "auto",
    rounding: str = "nearest-even",
    seed: int = 0,
) -> MatrixModel:
    """Learn the pairs by Kosko's rule and quantise the matrix."""
    settings = Format.of(fmt), scale, rounding, seed
    return rounded_model(BAM, hebb(x, y), None, "hebb", *settings, x=x, y=y)


def train_hopfield_hebb(x: ArrayLike, fmt: Format, *, scale: Scale = "auto") -> MatrixModel:
    """Learn each pattern as a pair with itself, and quantise the matrix."""
    return rounded_model(HOPFIELD, hebb(x, x), None, "hebb", fmt, scale, "nearest-even", 0, x=x)
