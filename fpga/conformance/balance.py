"""Changing a few weights of each row, so that its sum comes out as wanted."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assocore.quant import Codes, Format
from assocore.quant.tiles import TILE, Shifts, shift_of_each
from assocore.spec.base_model import Integers

_ATTEMPTS = 24


def edge_sums(
    fmt: Format, factors: ArrayLike, past: Integers, shifts: Shifts | None = None
) -> Integers:
    """For each row, the least sum that is not negative; or if it is ``past``, the next one down.

    >>> edge_sums(Format.parse("binary"), [1, -1, 1], np.array([0, 1])).tolist()
    [1, -1]
    """
    used = np.broadcast_to(factors, (len(past), np.shape(factors)[-1]))
    if not fmt.has_zero:
        return np.asarray(used.sum(axis=1) % 2 - 2 * past)
    if shifts is None:
        return -past
    each = shift_of_each(shifts, used.shape)
    least: Integers = each.min(axis=1, where=used != 0, initial=fmt.largest_shift)
    return -past << least


def balanced(
    codes: Codes,
    fmt: Format,
    factors: ArrayLike,
    targets: ArrayLike,
    first: int,
    rng: np.random.Generator,
    shifts: Shifts | None = None,
) -> Codes:
    """Codes whose rows, weighted by ``factors``, add up to ``targets`` or as near as can be found.

    The columns from ``first`` on change, as few as will do. A few of them are cleared and filled
    last, since a large weight is too coarse to take up a small remainder.

    >>> fmt, codes = Format(2, 1), np.array([[7, 7, 7, 7, 7, 7], [1, 2, 3, 4, 5, 6]])
    >>> fmt.units(balanced(codes, fmt, 1, [0, -1], 0, np.random.default_rng(0))).sum(axis=1)
    array([ 0, -1])
    """
    weights = np.broadcast_to(np.asarray(factors, np.int64), codes.shape)
    if shifts is not None:
        each = shift_of_each(shifts, codes.shape)
        at = np.arange(len(codes))[:, None], _by_shift(each, weights != 0, first)
        result = np.empty_like(codes)
        result[at] = balanced(codes[at], fmt.element, (weights << each)[at], targets, 0, rng)
        return result
    before = fmt.units(codes)
    values = before.copy()
    order = np.roll(np.arange(codes.shape[1]), -first)
    order = order[np.count_nonzero(weights, axis=0)[order] > 0].tolist()
    if not fmt.has_zero:
        return fmt.encode(_flipped(values, weights, targets, order, rng))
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


def _by_shift(shifts: NDArray[np.int32], used: NDArray[np.bool_], first: int) -> Integers:
    """Each row's columns: a few with the least shift, and then from the largest shift down."""
    columns = np.roll(np.arange(shifts.shape[1]), -first)
    shifts, used = shifts[:, columns], used[:, columns]
    least = used & (shifts == shifts.min(axis=1, where=used, initial=shifts.max(), keepdims=True))
    ranks = np.where(least & (least.cumsum(axis=1) <= TILE), -np.inf, -shifts)
    return columns[np.argsort(ranks, axis=1, kind="stable")]


def _flipped(
    signs: Integers,
    weights: Integers,
    targets: ArrayLike,
    order: list[int],
    rng: np.random.Generator,
) -> Integers:
    """Flip each sign that brings its row nearer. Where that falls short, try from other signs."""
    terms = signs * weights
    missing = np.asarray(targets, np.int64) - terms.sum(axis=1)
    # Only factors of several sizes can stop the flips short of the nearest sum.
    for attempt in range(1 + _ATTEMPTS * (np.abs(weights).max() > 1)):
        tried, left = terms.copy(), missing.copy()
        for column in rng.permutation(order)[:2] if attempt else ():
            left += 2 * tried[:, column]
            tried[:, column] *= -1
        for column in rng.permutation(order) if attempt else order:
            nearer = np.abs(left + 2 * tried[:, column]) < np.abs(left)
            left += 2 * tried[:, column] * nearer
            tried[nearer, column] *= -1
            if not left.any():
                break
        better = np.abs(left) < np.abs(missing)
        terms[better], missing[better] = tried[better], left[better]
        if not missing.any():
            break
    return np.where(terms == signs * weights, signs, -signs)


def _nearest(fmt: Format, values: ArrayLike) -> Integers:
    return fmt.units(fmt.encode(np.asarray(values) * fmt.unit))
