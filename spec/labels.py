"""Text labels as states of layer y: far-apart codes, and the label that a state is near."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice
from math import comb
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from assocore.base.errors import AssocoreError
from assocore.spec.limits import check_seed
from assocore.spec.model import Model
from assocore.spec.states import States, as_states, from_flags, state_keys

# For each width 2^m, a primitive polynomial of degree m.
_POLYNOMIALS = {
    1 << polynomial.bit_length() - 1: polynomial
    for polynomial in (0xB, 0x13, 0x25, 0x43, 0x83, 0x11D, 0x211, 0x409, 0x805, 0x1053, 0x201B)
}
_NARROWEST_DEFAULT, _WIDEST_DEFAULT = 64, 512
# At most one random state in this many is near a code.
_ODDS = 1000
_BATCH_OVERLAPS = 1 << 22


@dataclass(frozen=True, eq=False)
class LabelTable:
    """Distinct labels, and a row of ``codes`` for each.

    >>> table = LabelTable.new(["cat", "dog", "cat"])
    >>> table.labels, table.bits, table.radius
    (('cat', 'dog'), 64, 15)
    >>> table.answer([table.codes[1], -table.codes[1]])
    ['dog', None]
    """

    labels: tuple[str, ...]
    codes: States

    @classmethod
    def new(cls, labels: Sequence[str], bits: int | None = None, seed: int = 0) -> Self:
        """Codes for ``labels``. By default they have 64 to 512 bits, more than there are labels."""
        if bits is None:
            bits = 1 << len(set(labels)).bit_length()
            bits = min(max(bits, _NARROWEST_DEFAULT), _WIDEST_DEFAULT)
        _check_bits(bits)
        return cls((), np.empty((0, bits), np.int8)).extended(labels, seed)

    @classmethod
    def of(cls, model: Model) -> Self:
        """The table of a model that has labels, in the order of its pairs."""
        labels, codes = model.labelled()
        if labels is None or codes is None:
            raise AssocoreError("this model has no labels")
        pairs = dict(zip(labels, range(len(codes)), strict=True))
        table = cls(tuple(pairs), codes[list(pairs.values())])
        if not np.array_equal(table.encode(labels), codes):
            raise AssocoreError("the model gives one label two different codes")
        return table

    @property
    def bits(self) -> int:
        return int(self.codes.shape[1])

    @cached_property
    def radius(self) -> int:
        """The largest Hamming distance that counts as near.

        It is under a quarter of the bits, and so small that a random state is rarely near a code.
        """
        balls = accumulate(comb(self.bits, distance) for distance in range((self.bits + 3) // 4))
        return max(sum(ball * len(self.labels) * _ODDS <= 1 << self.bits for ball in balls) - 1, 0)

    def extended(self, labels: Sequence[str], seed: int = 0) -> Self:
        """The table with a code for each of ``labels`` that it lacks. Old labels keep theirs."""
        check_seed(seed)
        known = set(self.labels)
        fresh = [label for label in dict.fromkeys(labels) if label not in known]
        if not fresh:
            return self
        _check_bits(self.bits)
        used = {(code * code[0]).tobytes() for code in self.codes}
        unused = (
            code for code in _family(self.bits, seed) if (code * code[0]).tobytes() not in used
        )
        codes = list(islice(unused, len(fresh)))
        if len(codes) < len(fresh):
            raise AssocoreError(
                f"codes of {self.bits} bits tell at most {self.bits**2 - 1:,} labels apart, "
                f"not {len(known) + len(fresh):,}; use wider codes"
            )
        return type(self)((*self.labels, *fresh), np.vstack([self.codes, codes]))

    def encode(self, labels: Sequence[str]) -> States:
        """The code of each of ``labels``, a row each."""
        rows = {label: row for row, label in enumerate(self.labels)}
        if (missing := next((label for label in labels if label not in rows), None)) is not None:
            raise AssocoreError(f"{missing!r} is not among the labels")
        return self.codes[[rows[label] for label in labels]]

    def answer(self, states: ArrayLike) -> list[str | None]:
        """For each state, the label of the nearest code; None past ``radius``, or for a tie."""
        table = as_states(states, "the states")
        if table.shape[1] != self.bits:
            raise AssocoreError(f"the states have {table.shape[1]} bits, and the codes {self.bits}")
        # Recalls mostly end on a code or on one of a few other states, so few need the search.
        keys = state_keys(table)
        found = {key: self._exact[key] for key in keys if key in self._exact}
        others = {key: row for row, key in enumerate(keys) if key not in found}
        found.update(zip(others, self._nearest(table[list(others.values())]), strict=True))
        return [found[key] for key in keys]

    @cached_property
    def _exact(self) -> dict[bytes, str | None]:
        """The label of each code; None for a code that two labels share."""
        labels: dict[bytes, str | None] = {}
        for key, label in zip(state_keys(self.codes), self.labels, strict=True):
            labels[key] = None if key in labels else label
        return labels

    def _nearest(self, table: States) -> list[str | None]:
        codes, least = self.codes.T.astype(np.float32), self.bits - 2 * self.radius
        step = max(_BATCH_OVERLAPS // max(self.codes.shape), 1)
        answers: list[str | None] = []
        for first in range(0, len(table), step):
            overlaps = table[first : first + step].astype(np.float32) @ codes
            best = overlaps.max(axis=1)
            near = (best >= least) & (np.count_nonzero(overlaps == best[:, None], axis=1) == 1)
            rows = overlaps.argmax(axis=1)
            answers += [self.labels[r] if ok else None for r, ok in zip(rows, near, strict=True)]
        return answers


def label_codes(labels: Sequence[str], bits: int | None = None, seed: int = 0) -> States:
    """A row for each of ``labels``; equal labels have equal codes."""
    return LabelTable.new(labels, bits, seed).encode(labels)


def _check_bits(bits: int) -> None:
    if bits not in _POLYNOMIALS:
        raise AssocoreError(
            f"the width of label codes must be a power of two from {min(_POLYNOMIALS)} "
            f"to {max(_POLYNOMIALS):,}, not {bits:,}"
        )


def _family(bits: int, seed: int) -> Iterator[States]:
    """The words tr(a x + b x^3) over the field of ``bits`` elements, less the constant one.

    These are the dual of the extended double-error-correcting BCH code. Those with b = 0 come first
    and are rows of a Hadamard matrix. No two, nor one and a constant state, agree or differ in more
    than bits / 2 + sqrt(bits) places. The seed picks the order within one b, and each word's sign.
    """
    random, period = np.random.default_rng(seed), bits - 1
    powers = [1]
    while len(powers) < period:
        powers.append(min(powers[-1] << 1, powers[-1] << 1 ^ _POLYNOMIALS[bits]))
    trace, logs = -from_flags(np.array(powers) & 1), np.arange(period)

    def term(coefficient: int, exponent: int) -> States:
        """A coefficient is given by its logarithm, and ``period`` stands for zero."""
        word = np.ones(bits, np.int8)
        if coefficient != period:
            word[1:] = trace[(coefficient + exponent * logs) % period]
        return word

    for b in (period, *range(period)):
        cubic, signs = term(b, 3), from_flags(random.integers(2, size=bits))
        for a in random.permutation(bits):
            if (a, b) != (period, period):
                yield term(a, 1) * cubic * signs[a]
