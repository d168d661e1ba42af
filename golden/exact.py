"""Exact integer matrix products at the speed of BLAS."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocore.spec.base_model import Integers

# Rows go through in blocks, so that their magnitudes stay in the processor's cache.
_BLOCK_WEIGHTS = 1 << 16
# The counts of so many 64-bit words add up within a byte.
_WORDS_PER_BYTE = 3
_UNBUFFERED_ROWS = 100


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

    # How many sums one call should give: enough to be fast, and few enough to stay in the cache.
    BLOCK_SUMS = 1 << 20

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
    """A matrix of -1 and +1, whose products with rows of the same are counts of equal bits."""

    BLOCK_SUMS = 1 << 16

    def __init__(self, matrix: NDArray[Any]) -> None:
        self._words, self._width = _bit_words(matrix > 0), matrix.shape[1]

    def overlaps(self, rows: NDArray[Any]) -> NDArray[np.int16]:
        """``rows @ matrix.T``."""
        words, ours = _bit_words(rows < 0)[:, :, None], self._words
        equal = np.zeros((len(rows), ours.shape[1]), np.int16)
        # Leaving the block restores the buffer, whose copying would double the time of each XOR.
        with np.errstate():
            np.setbufsize(16 if ours.shape[1] >= _UNBUFFERED_ROWS else np.getbufsize())
            for first in range(0, len(words), _WORDS_PER_BYTE):
                counts = np.bitwise_count(words[first] ^ ours[first])
                for word in range(first + 1, min(first + _WORDS_PER_BYTE, len(words))):
                    counts += np.bitwise_count(words[word] ^ ours[word])
                equal += counts.astype(np.int16)
        equal += equal
        equal -= self._width
        return equal


def _bit_words(flags: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """A row for each 64 columns."""
    octets = np.zeros((len(flags), -(-flags.shape[1] // 64) * 8), np.uint8)
    octets[:, : -(-flags.shape[1] // 8)] = np.packbits(flags, axis=1)
    return octets.view(np.uint64).T.copy()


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
