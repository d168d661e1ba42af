"""Recall of noisy probes, followed as their few differences from the stored pair.

The outcomes are those of the golden model and the judge. But a half-step costs one row of weights
for each wrong neuron, and a probe is dropped as soon as its end is certain. It has the usual 64
half-steps to reach its pair, which is a fixed point, and so converges after them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from assocore.spec.limits import DEFAULT_HALF_STEPS
from assocore.studies.sweep.library import Reals

Flags = NDArray[np.bool_]
Rows = NDArray[np.intp]

# Probes go through in blocks of this many states, to stay in the processor's cache.
_BLOCK_STATES = 1 << 18
# With a larger share of wrong neurons than this, BLAS is faster on the whole matrix.
_SPARSE_SHARE = 0.04
_STRIP = 16


@dataclass(frozen=True, eq=False)
class Step:
    """One direction of recall. ``weights`` has a row a source neuron; the rest, a row a pair.

    ``drive`` is what the stored source feeds in, ``sums`` is what that gives, and ``high`` is where
    the stored target is +1.
    """

    weights: Reals
    drive: Reals
    sums: Reals
    high: Flags

    def sums_with(self, wrong: Flags, pairs: Rows) -> Reals:
        """The sums when these source neurons of these pairs are wrong."""
        places = np.flatnonzero(wrong)
        if len(places) > _SPARSE_SHARE * wrong.size:
            change = (self.drive[pairs] * wrong * -2) @ self.weights
        else:
            probes, neurons = np.divmod(places, wrong.shape[1])
            starts = np.searchsorted(probes, np.arange(len(wrong) + 1))
            values = self.drive[pairs[probes], neurons] * -2
            change = csr_array((values, neurons, starts), shape=wrong.shape) @ self.rows
        change += self.sums[pairs]
        return np.asarray(change)

    @cached_property
    def rows(self) -> Reals:
        """The weights, row after row. Transposing in strips is four times as fast as at once."""
        if self.weights.flags.c_contiguous:
            return self.weights
        rows = np.empty(self.weights.shape, self.weights.dtype)
        for first in range(0, len(rows.T), _STRIP):
            rows[:, first : first + _STRIP] = self.weights[:, first : first + _STRIP]
        return rows


def count_repaired(
    steps: Sequence[Step], places: NDArray[np.int16], errors: Sequence[int], one_pass: bool
) -> list[int]:
    """For each count of ``errors``, in rising order, how many probes end on their pair.

    A BAM has two ``steps`` and a Hopfield network one. No sum of theirs may oppose its pair. Each
    row of ``places`` makes one probe of every pair, by flipping the neurons that it names first.
    """
    first = steps[0]
    counts = np.zeros(len(errors), np.int64)
    if not len(first.sums):
        return [0] * len(errors)
    # Once one layer is right so is the other, unless a zero sum there keeps a wrong state.
    certain = np.logical_and.reduce([step.sums.all(axis=1) | (len(steps) == 1) for step in steps])
    block = max(_BLOCK_STATES // (max(len(first.sums), errors[-1]) * max(first.weights.shape)), 1)
    for start in range(0, len(places), block):
        counts += _count_block(steps, certain, places[start : start + block], errors, one_pass)
    return [int(count) for count in counts]


def _count_block(
    steps: Sequence[Step],
    certain: Flags,
    places: NDArray[np.int16],
    errors: Sequence[int],
    one_pass: bool,
) -> NDArray[np.int64]:
    first, counts = steps[0], np.zeros(len(errors), np.int64)
    flipped = np.zeros((len(places), len(first.weights)), np.bool_)
    sums, done, unsettled = first.sums, 0, []
    for level, count in enumerate(errors):
        # The errors of one level include those of the last, whose sums need only the difference.
        more, done = places[:, done:count], count
        np.put_along_axis(flipped, more, True, axis=1)
        change = (first.drive.T[more] * -2).swapaxes(1, 2) @ first.rows[more]
        sums = np.add(change, sums, out=change)
        if len(steps) == 1:
            wrong = _wrong(sums, first.high, flipped[:, None])
        else:
            # A BAM's other layer starts at +1, which a zero sum keeps.
            wrong = (sums >= 0) != first.high
        right = ~wrong.any(axis=2)
        counts[level] = np.count_nonzero(right & certain)
        copies, pairs = np.nonzero(right & ~certain if one_pass else ~(right & certain))
        unsettled.append((np.full(len(pairs), level), pairs, flipped[copies], wrong[copies, pairs]))
    levels, pairs, older, last = map(np.concatenate, zip(*unsettled, strict=True))
    for half_step in range(1, DEFAULT_HALF_STEPS):
        if not len(pairs):
            break
        step = steps[half_step % len(steps)]
        kept = last if len(steps) == 1 else older
        wrong = _wrong(step.sums_with(last, pairs), step.high[pairs], kept)
        right = ~wrong.any(axis=1)
        repaired = right & (certain[pairs] | ~last.any(axis=1))
        counts += np.bincount(levels[repaired], minlength=len(errors))
        # The state of two steps before means a wrong fixed point, or a cycle.
        going = ~repaired & (wrong != older).any(axis=1) & (not one_pass)
        levels, pairs, older, last = levels[going], pairs[going], last[going], wrong[going]
    return counts


def _wrong(sums: Reals, high: Flags, kept: Flags) -> Flags:
    """Which neurons end up wrong. At a zero sum, those that ``kept`` says were wrong."""
    wrong: Flags = (sums > 0) != high
    if (ties := sums == 0).any():
        wrong ^= ties & (wrong ^ kept)
    return wrong
