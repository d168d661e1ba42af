"""Changing a few weights of each row, so that its sum comes out as wanted."""

import numpy as np
from numpy.typing import ArrayLike

from assocore.quant import Codes, Format
from assocore.spec.base_model import Integers

_ATTEMPTS = 24


def balanced(
    codes: Codes,
    fmt: Format,
    factors: ArrayLike,
    targets: ArrayLike,
    first: int,
    rng: np.random.Generator,
) -> Codes:
    """Codes whose rows, weighted by ``factors``, add up to ``targets`` or as near as can be found.

    The columns from ``first`` on change, as few as will do. A few of them are cleared and filled
    last, since a large weight is too coarse to take up a small remainder.

    >>> fmt, codes = Format(2, 1), np.array([[7, 7, 7, 7, 7, 7], [1, 2, 3, 4, 5, 6]])
    >>> fmt.units(balanced(codes, fmt, 1, [0, -1], 0, np.random.default_rng(0))).sum(axis=1)
    array([ 0, -1])
    """
    before = fmt.units(codes)
    values, weights = before.copy(), np.broadcast_to(np.asarray(factors, np.int64), codes.shape)
    order = np.roll(np.arange(codes.shape[1]), -first)
    order = order[np.count_nonzero(weights, axis=0)[order] > 0].tolist()
    digits = -(-fmt.largest_units.bit_length() // (fmt.significand_bits + 1)) + 1
    fine = order[: min(digits, (len(order) + 1) // 2)]
    values[:, fine] = 0
    missing = np.asarray(targets, np.int64) - np.einsum("ij,ij->i", values, weights)

    def put(rows: Integers, column: int, wanted: Integers) -> None:
        missing[rows] -= (wanted - values[rows, column]) * weights[rows, column]
        values[rows, column] = wanted

    def absorb(columns: list[int], tolerance: int) -> None:
        for column in columns:
            if not len(rows := np.flatnonzero(np.abs(missing) > tolerance)):
                return
            rows = rows[weights[rows, column] != 0]
            put(
                rows,
                column,
                _nearest(fmt, values[rows, column] + missing[rows] / weights[rows, column]),
            )

    absorb(order[len(fine) :], fmt.largest_units)
    absorb(order, 0)
    # What is left is stuck between two steps of every weight. A nudge gives another remainder.
    for _ in range(_ATTEMPTS if len(order) > 1 else 0):
        if not len(rows := np.flatnonzero(missing)):
            break
        nudged, *others = rng.permutation(order[: len(fine) + 3]).tolist()
        put(rows, nudged, _nearest(fmt, values[rows, nudged] / 2 + rng.integers(-3, 4, len(rows))))
        absorb([*others, nudged], 0)
    changed, result = values != before, codes.copy()
    result[changed] = fmt.encode(values[changed] * fmt.unit)
    return result


def _nearest(fmt: Format, values: ArrayLike) -> Integers:
    return fmt.units(fmt.encode(np.asarray(values) * fmt.unit))
