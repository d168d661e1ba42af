"""Kosko's rule: W is the sum of the outer products of the pairs."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from assocore.base.errors import AssocoreError
from assocore.quant import Format, quantise
from assocore.quant.scale import Scale
from assocore.spec.limits import check_seed
from assocore.spec.model import BamModel, HopfieldModel, Integers, as_pairs
from assocore.spec.states import as_states

_BLOCK_PAIRS = 4096


def hebb(x: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None) -> Integers:
    """The p x n matrix of the pairs (a row of ``x`` with that of ``y``), added to ``weights``.

    To learn incrementally, pass the matrix of the earlier lessons, before any rounding.
    """
    x_states, y_states = as_pairs(x, y)
    shape = (y_states.shape[1], x_states.shape[1])
    # A weight is at most the number of pairs, whose limit is well inside float32's exact range.
    lesson = np.zeros(shape, np.float32)
    for start in range(0, len(x_states), _BLOCK_PAIRS):
        block = slice(start, start + _BLOCK_PAIRS)
        lesson += y_states[block].astype(np.float32).T @ x_states[block].astype(np.float32)
    if weights is None:
        return lesson.astype(np.int64)
    earlier = np.asarray(weights)
    if earlier.shape != shape or earlier.dtype.kind != "i":
        raise AssocoreError(f"these pairs add to a {shape[0]} x {shape[1]} matrix of integers")
    return lesson.astype(np.int64) + earlier.astype(np.int64)


def train_hebb(
    x: ArrayLike,
    y: ArrayLike,
    fmt: Format,
    *,
    scale: Scale = "auto",
    rounding: str = "nearest-even",
    seed: int = 0,
) -> BamModel:
    """Learn the pairs by Kosko's rule and quantise the matrix."""
    x_states, y_states = as_pairs(x, y)
    learnt = quantised(hebb(x_states, y_states), "hebb", fmt, scale, rounding, seed)
    return BamModel(**learnt, x=x_states, y=y_states)


def train_hopfield_hebb(
    x: ArrayLike,
    fmt: Format,
    *,
    scale: Scale = "auto",
    rounding: str = "nearest-even",
    seed: int = 0,
) -> HopfieldModel:
    """Learn each pattern as a pair with itself, and quantise the matrix."""
    states = as_states(x, "x")
    weights = hebb(states, states)
    # The diagonal has the largest entries and is never used, so it must not set the scale.
    np.fill_diagonal(weights, 0)
    return HopfieldModel(**quantised(weights, "hebb", fmt, scale, rounding, seed), x=states)


def quantised(
    weights: ArrayLike, rule: str, fmt: Format, scale: Scale, rounding: str, seed: int
) -> dict[str, Any]:
    """The fields of a model that rounds ``weights`` once."""
    check_seed(seed)
    codes, fitted = quantise(weights, fmt, scale, rounding, seed)
    chosen = "auto" if scale == "auto" else fitted
    training = {"rule": rule, "scale": chosen, "rounding": rounding, "seed": int(seed)}
    return {"format": fmt, "codes": codes, "scale": fitted, "training": training}
