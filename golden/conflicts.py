"""Pairs that repeat or contradict one another."""

import numpy as np
from numpy.typing import NDArray

from assocore.spec.states import States, packed_states

Rows = NDArray[np.intp]


def distinct_rows(*tables: States) -> tuple[Rows, Rows]:
    """The first row of each distinct state, and for every row its place among those."""
    _, first, copies = np.unique(packed_states(*tables), return_index=True, return_inverse=True)
    return first, copies


def first_equal(*tables: States) -> Rows:
    """For each row, the first row that equals it in all of these tables."""
    first, copies = distinct_rows(*tables)
    return first[copies]


def commonest_pair(x: States, y: States) -> Rows:
    """For each row, the first row that has its x with the y that this x has most often."""
    pairs = first_equal(x, y)
    return best_of_group(first_equal(x), np.bincount(pairs)[pairs])


def best_of_group(groups: Rows, merits: NDArray[np.number]) -> Rows:
    """For each row, the first row of the greatest merit among those of its group."""
    ranked = np.argsort(-merits, kind="stable")
    names, first = np.unique(groups[ranked], return_index=True)
    return ranked[first][np.searchsorted(names, groups)]


def equal_groups(*tables: States, differing: States | None = None) -> list[list[int]]:
    """The groups of equal rows; with ``differing``, only those whose rows differ in that."""
    groups: dict[int, list[int]] = {}
    for row, first in enumerate(first_equal(*tables).tolist()):
        groups.setdefault(first, []).append(row)
    return [
        rows
        for rows in groups.values()
        if len(rows) > 1 and (differing is None or (differing[rows] != differing[rows[0]]).any())
    ]
