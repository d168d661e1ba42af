"""The error-checking codes of the stores (docs/protection.md)."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

PROTECTIONS = ("none", "parity", "secded")
# What a check can report: an error that it corrected, and one that it only found.
ERROR_FLAGS = ("corrected", "detected")

# Many RAM words, with a row for each bit and a column for each word.
Bits = NDArray[np.bool_]


@dataclass(frozen=True)
class Code:
    """A RAM word: ``sites`` fields of ``bits`` each, the first lowest, and then the check bits.

    The fields are shared equally among ``codewords``, each with a code of its own of ``kind``.
    Check bit c of codeword w is bit ``data_bits + c * codewords + w``. A word of zeros is valid.

    >>> code = Code("secded", sites=16, bits=4)
    >>> code.word_bits, code.columns[:4], code.places[64:66]
    (72, (7, 11, 13, 14), ((0, 4), (1, 4)))
    """

    kind: str
    sites: int
    bits: int
    codewords: int = 1

    @property
    def data_bits(self) -> int:
        return self.sites * self.bits

    @property
    def span(self) -> int:
        """Data bits in a codeword."""
        return self.data_bits // self.codewords

    @cached_property
    def checks(self) -> int:
        """Check bits in a codeword."""
        if self.kind != "secded":
            return int(self.kind == "parity")
        return next(checks for checks in count(3) if 1 << (checks - 1) >= self.span + checks)

    @property
    def check_bits(self) -> int:
        return self.codewords * self.checks

    @property
    def word_bits(self) -> int:
        return self.data_bits + self.check_bits

    @property
    def latency(self) -> int:
        """The cycles that checking adds to a read: one to find an error, one to correct it."""
        return PROTECTIONS.index(self.kind)

    @property
    def columns(self) -> tuple[int, ...]:
        """For each data bit of a codeword, the check bits that cover it, as a mask."""
        if self.kind != "secded":
            return (self.checks,) * self.span
        return _hsiao_columns(self.span, self.checks)

    @cached_property
    def places(self) -> tuple[tuple[int, int], ...]:
        """Each bit of the word as faults name it: a site and a bit of that site.

        Check bits are dealt to the sites in turn, above their data bits.
        """
        data = [divmod(at, self.bits) for at in range(self.data_bits)]
        dealt = [divmod(at, self.sites)[::-1] for at in range(self.data_bits, self.word_bits)]
        return (*data, *dealt)

    def spread(self, fields: NDArray[np.integer[Any]]) -> Bits:
        """The words that hold these fields, which have a row a site and a column a word."""
        data = np.stack([fields >> bit & 1 for bit in range(self.bits)], axis=1).astype(np.bool_)
        data = data.reshape(self.data_bits, fields.shape[1])
        return np.concatenate([data, self.check(data)])

    def gather(self, words: Bits) -> NDArray[np.int64]:
        """The fields of these words, a row a site."""
        planes = words[: self.data_bits].reshape(self.sites, self.bits, words.shape[1])
        fields = np.zeros((self.sites, words.shape[1]), np.int64)
        for bit in range(self.bits):
            fields |= planes[:, bit].astype(np.int64) << bit
        return fields

    def check(self, words: Bits) -> Bits:
        """The check bits that belong to these words' data bits."""
        data = words[: self.data_bits].reshape(self.codewords, self.span, words.shape[1])
        found = np.empty((self.checks, self.codewords, words.shape[1]), np.bool_)
        for check, bits in enumerate(found):
            covered = np.flatnonzero(np.array(self.columns) >> check & 1)
            np.logical_xor.reduce(data[:, covered], axis=1, out=bits)
        return found.reshape(self.check_bits, words.shape[1])


@cache
def _hsiao_columns(span: int, checks: int) -> tuple[int, ...]:
    """Odd numbers of ones, the fewest first; so no two errors look like none or like one."""
    odd = (mask for mask in range(1 << checks) if mask.bit_count() % 2 and mask.bit_count() > 1)
    return tuple(islice(sorted(odd, key=int.bit_count), span))
