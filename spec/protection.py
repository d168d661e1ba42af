"""The error-checking codes of the stores (docs/arithmetic.md).

Thresholds get SECDED each, under parity too: they are few, and unlike a weight, a threshold is not
harmless when it reads as zero.
"""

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
    """A RAM word: ``sites`` fields of ``bits`` each, the first lowest; a shift; the check bits.

    The fields are shared equally among ``codewords``, each with a code of its own of ``kind``.
    The shift, if there are ``shift_bits``, multiplies every field, and is part of every codeword.
    Check bit c of codeword w is bit ``data_bits + c * codewords + w``. A word of zeros is valid.

    >>> code = Code("secded", sites=16, bits=4)
    >>> code.word_bits, code.columns[:4], code.places[64:66]
    (72, (7, 11, 13, 14), ((0, 4), (1, 4)))
    """

    kind: str
    sites: int
    bits: int
    codewords: int = 1
    shift_bits: int = 0

    @property
    def field_bits(self) -> int:
        """Of all the sites together."""
        return self.sites * self.bits

    @property
    def data_bits(self) -> int:
        return self.field_bits + self.shift_bits

    @property
    def span(self) -> int:
        """Data bits in a codeword."""
        return self.field_bits // self.codewords + self.shift_bits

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

    @property
    def first_codeword(self) -> int:
        """The check bits of codeword 0, as a mask."""
        return sum(1 << check * self.codewords for check in range(self.checks))

    @property
    def covers(self) -> NDArray[np.int64]:
        """For each data bit of the word, all the check bits that it is in, as a mask."""
        checks = self.check(np.eye(self.data_bits, dtype=np.bool_))
        return (1 << np.arange(self.check_bits)) @ checks

    @cached_property
    def places(self) -> tuple[tuple[int, int], ...]:
        """Each bit of the word as faults name it: a site and a bit of that site.

        The shift's bits are dealt to the sites in turn, above their own; and so are the check bits,
        above those.
        """
        fields = [divmod(at, self.bits) for at in range(self.field_bits)]
        shift = [(site, self.bits) for site in range(self.shift_bits)]
        first = self.field_bits + (self.sites if shift else 0)
        checks = [divmod(at, self.sites)[::-1] for at in range(first, first + self.check_bits)]
        return (*fields, *shift, *checks)

    def spread(self, values: NDArray[np.integer[Any]]) -> Bits:
        """The words with these values: a column a word, a row a site, and a last for any shift."""
        fields = np.stack([values[: self.sites] >> bit & 1 for bit in range(self.bits)], axis=1)
        data = fields.astype(np.bool_).reshape(self.field_bits, values.shape[1])
        if self.shift_bits:
            data = np.vstack([data, *(values[-1] >> bit & 1 > 0 for bit in range(self.shift_bits))])
        return np.concatenate([data, self.check(data)])

    def by_codeword(self, words: Bits) -> Bits:
        """These words' data bits, with a first axis for the codewords."""
        count, own = words.shape[1], self.span - self.shift_bits
        data = words[: self.field_bits].reshape(self.codewords, own, count)
        if not self.shift_bits:
            return data
        shift = words[None, self.field_bits : self.data_bits]
        return np.concatenate([data, shift.repeat(self.codewords, axis=0)], axis=1)

    def check(self, words: Bits) -> Bits:
        """The check bits that belong to these words' data bits. The rows may be packed."""
        data = self.by_codeword(words)
        found = np.empty((self.checks, self.codewords, words.shape[1]), words.dtype)
        for covered, bits in zip(_covered(self), found, strict=True):
            np.bitwise_xor.reduce(data[:, covered], axis=1, out=bits)
        return found.reshape(self.check_bits, words.shape[1])


@cache
def _covered(code: Code) -> list[NDArray[np.intp]]:
    """For each check bit of a codeword, its data bits."""
    return [np.flatnonzero(np.array(code.columns) >> check & 1) for check in range(code.checks)]


@cache
def _hsiao_columns(span: int, checks: int) -> tuple[int, ...]:
    """Odd numbers of ones, the fewest first; so no two errors look like none or like one."""
    odd = (mask for mask in range(1 << checks) if mask.bit_count() % 2 and mask.bit_count() > 1)
    return tuple(islice(sorted(odd, key=int.bit_count), span))
