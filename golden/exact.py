"""Exact integer matrix products at the speed of BLAS."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocore.spec.base_model import Integers

# Rows go through in blocks, so that their magnitudes stay in the processor's cache.
_BLOCK_WEIGHTS = 1 << 16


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

    def __init__(self, matrix: Integers, input_bound: int = 1) -> None:
        columns, widest_row, used = np.zeros(matrix.shape[1], np.int64), 0, 0
        step = max(_BLOCK_WEIGHTS // matrix.shape[1], 1)
        for start in range(0, len(matrix), step):
            sizes = np.abs(matrix[start : start + step])
            columns += sizes.sum(axis=0)
            widest_row = max(widest_row, int(sizes.sum(axis=1).max()))
            used |= int(np.bitwise_or.reduce(sizes, axis=None))
        bound = max(int(columns.max()), widest_row) * input_bound
        self._matrix = matrix.astype(_dtype(bound, used))

    def times(self, rows: NDArray[Any], *, transposed: bool = False) -> NDArray[Any]:
        """``rows @ matrix``, or ``rows @ matrix.T``. The sums are whole numbers, of any type."""
        matrix = self._matrix.T if transposed else self._matrix
        sums: NDArray[Any] = rows.astype(matrix.dtype) @ matrix
        return sums


def _dtype(bound: int, used_bits: int) -> type[np.number[Any]]:
    return exact_dtype(bound // max(used_bits & -used_bits, 1))
