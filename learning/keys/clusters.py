"""Where trained keys start: at the means of clusters within each class."""

import heapq

import numpy as np
from numpy.typing import NDArray

from assocore.golden.conflicts import Rows
from assocore.spec.states import States

Reals = NDArray[np.float32]

_ROUNDS = 10
# A class is clustered from at most this many patterns for each of its keys.
_SAMPLE_PER_KEY = 256


def share_out(sizes: Rows, keys: int) -> Rows:
    """The keys of each class: one, and the rest in proportion to the root of its size.

    >>> share_out(np.array([400, 100, 1]), 10).tolist()
    [6, 3, 1]
    """
    counts, weights = np.ones(len(sizes), np.intp), np.sqrt(sizes)
    claims = [(-weight / 1.5, at) for at, weight in enumerate(weights)]
    heapq.heapify(claims)
    for _ in range(keys - len(sizes)):
        at = claims[0][1]
        counts[at] += 1
        heapq.heapreplace(claims, (-weights[at] / (counts[at] + 0.5), at))
    return counts


def class_clusters(
    x: States, classes: Rows, keys: int, rng: np.random.Generator
) -> tuple[Reals, Rows]:
    """``keys`` means, and the class of each. Classes are numbered from 0 without a gap."""
    sizes = np.bincount(classes)
    counts = share_out(sizes, keys)
    members = np.split(np.argsort(classes, kind="stable"), np.cumsum(sizes)[:-1])
    means = [
        _k_means(x[rng.permutation(rows)[: count * _SAMPLE_PER_KEY]].astype(np.float32), count)
        for rows, count in zip(members, counts, strict=True)
    ]
    return np.vstack(means), np.repeat(np.arange(len(counts)), counts)


def _k_means(shuffled: Reals, count: int) -> Reals:
    """Lloyd's algorithm, from the first rows. A mean that attracts no row stays where it is."""
    means = shuffled[np.arange(count) % len(shuffled)]
    for _ in range(_ROUNDS if count > 1 else 1):
        nearest = (shuffled @ means.T - np.square(means).sum(axis=1) / 2).argmax(axis=1)
        members = (nearest == np.arange(count)[:, None]).astype(np.float32)
        sizes = members.sum(axis=1, keepdims=True)
        np.divide(members @ shuffled, sizes, out=means, where=sizes > 0)
    return means
