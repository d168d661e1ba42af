"""Probes: noisy copies of patterns, and random states."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from assocore.base.errors import check_range
from assocore.golden.conflicts import Rows
from assocore.spec.limits import MAX_PATTERNS, check_seed
from assocore.spec.model import Model
from assocore.spec.states import States, from_flags

DEFAULT_PROBE_ERRORS = 0.125
_BLOCK_STATES = 1 << 14


class Probes(NamedTuple):
    """Some ``states``, and the ``rows`` of the patterns of which they are noisy copies."""

    rows: Rows
    states: States


def generator(seed: int | np.random.Generator) -> np.random.Generator:
    if not isinstance(seed, np.random.Generator):
        check_seed(seed)
    return np.random.default_rng(seed)


def random_states(count: int, size: int, seed: int | np.random.Generator = 0) -> States:
    return from_flags(generator(seed).integers(2, size=(count, size), dtype=np.int8))


def wrong_bits(rate: float, size: int) -> int:
    check_range("the share of probe errors", rate, 0, 1)
    return round(rate * size)


def with_errors(states: States, rate: float, seed: int | np.random.Generator = 0) -> States:
    """A copy in which exactly ``round(rate * length)`` distinct bits of each row are flipped."""
    noisy = states * np.int8(1)
    if errors := wrong_bits(rate, states.shape[1]):
        rng, step = generator(seed), _BLOCK_STATES // states.shape[1] + 1
        for rows in (noisy[first : first + step] for first in range(0, len(noisy), step)):
            # NumPy shuffles numbers of this type fastest, and all types in the same order.
            signs = np.ones(rows.shape, np.intp)
            signs[:, :errors] = -1
            rows *= rng.permuted(signs, axis=1, out=signs).astype(np.int8)
    return noisy


def draw_probes(
    patterns: States, count: int, errors: float, rng: np.random.Generator, batches: int = 1
) -> Iterator[Probes]:
    """``count`` noisy copies in all. The patterns take turns, in a random order."""
    for rows in np.array_split(np.resize(rng.permutation(len(patterns)), count), batches):
        yield Probes(rows, with_errors(patterns[rows], errors, rng))


def default_probes(
    model: Model, start: str, count: int, errors: float = DEFAULT_PROBE_ERRORS, seed: int = 0
) -> States:
    """Noisy copies of the stored patterns in turn, or random states if the model has none."""
    check_range("the number of probes", count, 1, MAX_PATTERNS)
    size = model.size(start)
    stored = model.patterns(start)
    if stored is None:
        return random_states(count, size, seed)
    return with_errors(stored[np.arange(count) % len(stored)], errors, seed)
