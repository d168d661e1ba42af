"""Pdc: the share of probes with b wrong bits that give the whole stored y in one step.

Every such probe is counted if they are few enough. Otherwise the figure is that of a sample, drawn
independently of the probes that training saw.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, islice
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from assocore.base.errors import AssocoreError, check_range
from assocore.golden.conflicts import Rows, first_equal
from assocore.golden.probes import generator, with_errors
from assocore.golden.recall import recall
from assocore.golden.success import succeeded
from assocore.spec.base_model import as_pairs
from assocore.spec.faults import NO_FAULTS, FaultsLike, as_faults
from assocore.spec.model import ProductModel
from assocore.spec.states import States

SAMPLE = 20_000
MAX_EXHAUSTIVE = 100_000
_MAX_EXHAUSTIVE_BITS = 1 << 25
_BLOCK_BITS = 1 << 20


@dataclass(frozen=True)
class Pdc:
    """``recalled`` of ``probes`` gave their stored y. ``exhaustive``: no other probe exists."""

    recalled: int
    probes: int
    exhaustive: bool

    @property
    def value(self) -> float:
        return self.recalled / self.probes


@dataclass(frozen=True, eq=False)
class Task:
    """Pairs to be recalled from probes that have exactly ``errors`` wrong bits."""

    x: States
    y: States
    errors: int

    @classmethod
    def of(cls, x: ArrayLike, y: ArrayLike | None, errors: int) -> Self:
        """The checked task. Without ``y`` each pattern recalls itself."""
        x_states, y_states = as_pairs(x, x if y is None else y)
        check_range("the number of wrong bits", errors, 0, x_states.shape[1])
        return cls(x_states, y_states, errors)

    @property
    def pairs(self) -> int:
        return len(self.x)

    @property
    def n(self) -> int:
        return int(self.x.shape[1])

    @property
    def p(self) -> int:
        return int(self.y.shape[1])

    @property
    def auto(self) -> bool:
        return np.array_equal(self.x, self.y)

    @property
    def exhaustive(self) -> bool:
        """Whether the probes are few enough to count them all."""
        limit = max(min(MAX_EXHAUSTIVE, _MAX_EXHAUSTIVE_BITS // self.n), SAMPLE, self.pairs)
        return self.pairs * math.comb(self.n, self.errors) <= limit

    def noisy(self, rows: Rows, rng: np.random.Generator) -> States:
        """A random probe for each of these pairs."""
        return with_errors(self.x[rows], self.errors / self.n, rng)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[States, States]:
        """Random probes of random pairs, and the y that each should give."""
        rows = rng.integers(self.pairs, size=count)
        return self.noisy(rows, rng), self.y[rows]

    def blocks(self, sample: int, rng: np.random.Generator) -> Iterator[tuple[States, Rows]]:
        """Every probe, or else about ``sample`` shared equally among the pairs, with their rows."""
        step = max(_BLOCK_BITS // (max(self.n, self.p) * self.pairs), 1)
        rows = np.arange(self.pairs)
        if self.exhaustive:
            flips = combinations(range(self.n), self.errors)
            while places := list(islice(flips, step)):
                signs = np.ones((len(places), self.n), np.int8)
                np.put_along_axis(signs, np.array(places, np.intp), -1, axis=1)
                yield (signs[:, None] * self.x).reshape(-1, self.n), np.tile(rows, len(places))
        else:
            copies = -(-sample // self.pairs)
            for first in range(0, copies, step):
                tiled = np.tile(rows, min(step, copies - first))
                yield self.noisy(tiled, rng), tiled


def count_pdc(
    model: ProductModel,
    task: Task,
    *,
    sample: int = SAMPLE,
    seed: int | np.random.Generator = 0,
    faults: FaultsLike = NO_FAULTS,
) -> Pdc:
    """Pdc of the quantised model: over every probe if they are few, else over a seeded sample."""
    check_range("the size of the sample", sample, 1, 10**9)
    if (task.n, task.p) != (model.n, model.p):
        raise AssocoreError(
            f"the pairs have {task.n} and {task.p} bits, "
            f"but the model has {model.n} inputs and {model.p} outputs"
        )
    recalled, count, faults = 0, 0, as_faults(faults)
    for probes, rows in task.blocks(sample, generator(seed)):
        recalls = replace(recall(model, probes, faults=faults), accepted=None)
        recalled += int(succeeded(recalls, {"y": task.y[rows]}).sum())
        count += len(rows)
    return Pdc(recalled, count, task.exhaustive)


def pdc_ceiling(task: Task, seed: int | np.random.Generator = 0) -> float:
    """The Pdc of the best possible memory; an estimate unless the task is exhaustive.

    A probe that lies b bits from several stored x can only give the y that most of them share.
    """
    labels = first_equal(task.y)
    order = np.argsort(labels)
    starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
    stored = task.x[order].T.astype(np.float32)
    step = max(_BLOCK_BITS // task.pairs, 1)
    best, count = 0.0, 0
    for probes, _ in task.blocks(SAMPLE, generator(seed)):
        for first in range(0, len(probes), step):
            overlaps = probes[first : first + step].astype(np.float32) @ stored
            sources = overlaps == task.n - 2 * task.errors
            votes = np.add.reduceat(sources, starts, axis=1, dtype=np.int32)
            best += float((votes.max(axis=1) / votes.sum(axis=1)).sum())
        count += len(probes)
    return best / count
