"""What the margin rule teaches: the pairs, less what no memory could learn."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from assocore.base.cache import digest
from assocore.golden.conflicts import Rows, best_of_group, commonest_pair, first_equal
from assocore.spec.states import States, other_layer, packed_states

_SAMPLE, _BLOCK_STATES = 256, 1 << 24
# The mean square overlap, over that of random patterns, at which patterns count as correlated.
_OVERLAP = 1.5


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Distinct patterns ``x``, each with one ``y``. A single layer has y = x.

    A y can lead back to one x only. Of the rows that share a y, ``home`` names the most typical,
    on which the recalls of all of them should end. ``sources`` are the rows' places in the input.
    """

    x: States
    y: States
    sources: Rows
    home: Rows
    bidirectional: bool
    labelled: bool

    @classmethod
    def of(cls, x: States, y: States, bidirectional: bool, labelled: bool) -> Self:
        """An x with several y keeps the commonest: a blend of two would match neither."""
        rows = np.unique(commonest_pair(x, y))
        x, y = chosen(x, rows), chosen(y, rows)
        groups, likeness = first_equal(y), np.zeros(len(x), np.int64)
        for group in np.flatnonzero(np.bincount(groups) > 1):
            members = np.flatnonzero(groups == group)
            blocks = np.array_split(members, 1 + len(members) * x.shape[1] // _BLOCK_STATES)
            total = sum(x[block].sum(axis=0) for block in blocks)
            likeness[members] = np.concatenate([np.einsum("ij,j", x[it], total) for it in blocks])
        return cls(x, y, rows, best_of_group(groups, likeness), bidirectional, labelled)

    @property
    def layers(self) -> str:
        """The layers that have sums."""
        return "yx" if self.bidirectional else "y"

    def after(self, layer: str) -> str:
        return other_layer(layer) if self.bidirectional else "y"

    def rows(self, layer: str) -> Rows:
        """The rows that give ``layer`` its distinct inputs."""
        return np.arange(len(self.x)) if layer == "y" else self._homes

    def inputs(self, layer: str) -> States:
        """What feeds the sums of ``layer``."""
        return self.x if layer == "y" else self.y

    def targets(self, layer: str, rows: Rows) -> States:
        return self.y[rows] if layer == "y" else self.x[self.home[rows]]

    @property
    def classes(self) -> bool:
        """Whether several x have one label."""
        return self.labelled and len(self._homes) < len(self.x)

    @cached_property
    def key(self) -> str:
        """Equal for sets that teach the same."""
        form = self.x.shape, self.y.shape, self.bidirectional, self.labelled
        return digest([repr(form), *(packed_states(it).tobytes() for it in (self.x, self.y))])

    @cached_property
    def correlated(self) -> bool:
        """Whether patterns overlap clearly more than random ones, judged on a few hundred."""
        for states in (self.x, self.y):
            rows = states[:: len(states) // _SAMPLE + 1].astype(np.float32)
            squares = np.square(np.triu(rows @ rows.T, 1)).sum()
            if squares > _OVERLAP * rows.shape[1] * len(rows) * (len(rows) - 1) / 2:
                return True
        return False

    @cached_property
    def _homes(self) -> Rows:
        return np.unique(self.home)


def chosen(states: States, rows: Rows) -> States:
    """``states[rows]``, with no copy if they are the first, as they mostly are."""
    first = np.array_equal(rows, np.arange(len(rows)))
    return np.ascontiguousarray(states[: len(rows)] if first else states[rows])
