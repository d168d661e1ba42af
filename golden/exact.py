"""Exact integer matrix products at the speed of BLAS."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocore.spec.base_model import Integers
from assocore.spec.layout import ceil_div

# Rows go through in blocks, so that their magnitudes stay in the processor's cache.
_BLOCK_WEIGHTS = 1 << 16
# How many sums one product should give: enough to be fast, and few enough to stay in the cache.
BLOCK_SUMS = 1 << 20
_BYTES = (1, 1 << 8, 1 << 16)


def exact_dtype(bound: int) -> type[np.number[Any]]:
    """The fastest type in which integers up to ``bound`` in magnitude add without rounding."""
    if bound < 1 << 24:
        return np.float32
    return np.float64 if bound < 1 << 53 else np.int64


def sum_dtype(values: Integers, terms: int, added: Integers | None = None) -> type[np.number[Any]]:
    """``exact_dtype`` for any signed sum of ``terms`` of the values, and one of ``added``."""
    bound = used = 0
    for sizes, count in [(np.abs(values), terms)] + ([] if added is None else [(np.abs(added), 1)]):
        bound += int(sizes.max()) * count
        used |= int(np.bitwise_or.reduce(sizes, axis=None))
    return _dtype(bound, used)


class ExactMatrix:
    """An integer matrix, prepared for products with inputs of at most ``input_bound``.

    The bound comes from the matrix itself, since a fault can make a weight of any size. Factors of
    two that all entries share cost no precision in floating point, and are left out of it.
    """

    def __init__(self, matrix: NDArray[Any], input_bound: int = 1) -> None:
        # A negative number has the same lowest bit as its magnitude.
        used = int(np.bitwise_or.reduce(matrix, axis=None))
        bound = max(int(matrix.max()), -int(matrix.min())) * max(matrix.shape)
        if _dtype(bound * input_bound, used) is not np.float32:
            bound = _largest_sum(matrix)
        self._matrix = matrix.astype(_dtype(bound * input_bound, used))

    def times(self, rows: NDArray[Any], *, transposed: bool = False) -> NDArray[Any]:
        """``rows @ matrix``, or ``rows @ matrix.T``. The sums are whole numbers, of any type."""
        matrix = self._matrix.T if transposed else self._matrix
        sums: NDArray[Any] = rows.astype(matrix.dtype) @ matrix
        return sums

    def overlaps(self, rows: NDArray[Any]) -> NDArray[Any]:
        """``rows @ matrix.T``."""
        return self.times(rows, transposed=True)


class SignMatrix:
    """A matrix of -1 and +1, whose products with rows of the same are counts of equal bits.

    Over 255 columns a count fits a byte, and a float32 holds three bytes exactly. So each third of
    the matrix's rows is weighted to fall into one of them, and one product gives three counts.
    """

    def __init__(self, matrix: NDArray[Any]) -> None:
        self._count, self._width = matrix.shape
        thirds = np.ones((3, ceil_div(self._count, 3), self._width), np.int8)
        thirds.reshape(-1, self._width)[: self._count] = matrix
        packed = np.einsum("t,trc->cr", np.array(_BYTES, np.float32), thirds, order="C")
        self._parts = np.array_split(packed, ceil_div(self._width, 255))

    def overlaps(self, rows: NDArray[Any]) -> NDArray[np.int16]:
        """``rows @ matrix.T``."""
        whole, outer = np.zeros((2, len(rows), self._parts[0].shape[1]), np.int32)
        first = 0
        for part in self._parts:
            span = rows[:, first : (first := first + len(part))].astype(np.float32)
            # A product plus its number of terms is twice the count, so the bytes start at bit 1.
            doubled = (span @ part).astype(np.int32)
            doubled += len(part) * sum(_BYTES)
            whole += doubled
            # Without the middle byte, the other two have room for their carries.
            doubled &= 0xFF00FF << 1
            outer += doubled
        whole -= outer
        whole >>= 8
        # The cast keeps the low half of `outer`.
        sums = np.hstack([outer, whole, outer >> 16], dtype=np.int16)
        sums -= self._width
        return sums[:, : self._count]


def _largest_sum(matrix: Integers) -> int:
    """Of the magnitudes in one row or one column."""
    columns, widest_row = np.zeros(matrix.shape[1], np.int64), 0
    step = max(_BLOCK_WEIGHTS // matrix.shape[1], 1)
    for start in range(0, len(matrix), step):
        sizes = np.abs(matrix[start : start + step], dtype=np.int64)
        columns += sizes.sum(axis=0)
        widest_row = max(widest_row, int(sizes.sum(axis=1).max()))
    return max(int(columns.max()), widest_row)


def _dtype(bound: int, used_bits: int) -> type[np.number[Any]]:
    return exact_dtype(bound // max(used_bits & -used_bits, 1))
