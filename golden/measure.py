"""The one measurer: it draws probes of a model's patterns, recalls them and asks the judge."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import NamedTuple

import numpy as np

from assocore.base.errors import AssocoreError, check_range
from assocore.golden.conflicts import Rows
from assocore.golden.held_out import HeldOut
from assocore.golden.probes import Probes, draw_probes, wrong_bits
from assocore.golden.protection import Flags
from assocore.golden.recall import held, run
from assocore.golden.success import stored, stored_pairs, succeeded
from assocore.spec.faults import NO_FAULTS, Faults
from assocore.spec.limits import DEFAULT_HALF_STEPS, MAX_PATTERNS, check_seed
from assocore.spec.model import Model
from assocore.spec.recalls import Recalls, Request
from assocore.spec.states import States
from assocore.spec.unknown_bits import with_nan

MAX_MAPS = 1_000_000
SAMPLED_MAPS = 16
_FEWEST_NOISY_PROBES, _MOST_PROBES = 32, 256


class Trials(NamedTuple):
    """Recalls that should end on the stored pairs in ``rows``, and which are ``correct``."""

    rows: Rows
    recalls: Recalls
    correct: Flags


@dataclass(frozen=True, eq=False)
class Measurer:
    """A model and how it is probed. With ``by_label``, the default if it has labels, they count.

    A numbered fault map has ``count`` probes, and is the same for every rate of faults or errors.
    With a ``test`` set, its probes and answers take the place of the stored pairs.
    """

    model: Model
    _: KW_ONLY
    start: str = "x"
    max_half_steps: int = DEFAULT_HALF_STEPS
    count: int | None = None
    by_label: bool | None = None
    seed: int = 0
    test: HeldOut | None = None

    def __post_init__(self) -> None:
        check_seed(self.seed)
        Request.checked(self.model, with_nan(self.stored[:1]), self.start, self.max_half_steps)
        if self.test and self.start != "x":
            raise AssocoreError("a test set is recalled from layer x")
        if self.count is not None:
            check_range("the number of probes per map", self.count, 1, MAX_PATTERNS)
        if self.by_label is None:
            object.__setattr__(self, "by_label", self.model.labels is not None)
        if self.by_label and self.model.labels is None:
            raise AssocoreError("this model has no labels to judge recalls by")

    @property
    def stored(self) -> States:
        return self.test.x if self.test else stored(self.model, self.start)

    def judge(
        self, rows: Rows, recalls: Recalls, probe_errors: float, by_label: bool | None = None
    ) -> Trials:
        if self.test:
            return Trials(rows, recalls, succeeded(recalls, self.test.expected(self.model, rows)))
        expected = stored_pairs(
            self.model, rows, bool(self.by_label if by_label is None else by_label)
        )
        clean = not wrong_bits(probe_errors, self.stored.shape[1])
        return Trials(rows, recalls, succeeded(recalls, expected, fixed_point=clean))

    def run(
        self, probe_errors: float, batches: Iterable[tuple[Probes, Faults]]
    ) -> Iterator[Trials]:
        """Each batch of probes under its faults."""
        drawn = [(rows, self.request(states, faults)) for (rows, states), faults in batches]
        results = self._recall([request for _, request in drawn])
        for (rows, _), recalls in zip(drawn, results, strict=True):
            yield self.judge(rows, recalls, probe_errors)

    def sample(
        self, probe_errors: float, count: int, faults: Faults, rng: np.random.Generator
    ) -> Flags:
        """Which of ``count`` probes succeed, a row a fault map. Random faults get 16 fresh maps."""
        maps = SAMPLED_MAPS if faults.rates else 1
        batches = (
            (probes, replace(faults, seed=int(rng.integers(1 << 63))))
            for probes in draw_probes(self.stored, count, probe_errors, rng, maps)
        )
        return np.array([trials.correct for trials in self.run(probe_errors, batches)])

    def under_maps(
        self, probe_errors: float, numbers: range, faults: Callable[[int], Faults]
    ) -> Iterator[Trials]:
        """The trials of each numbered map, whose ``faults`` follow from its number."""
        return self.run(probe_errors, ((self.probes(n, probe_errors), faults(n)) for n in numbers))

    def probes_per_map(self, probe_errors: float) -> int:
        """By default each pair once, or noisy copies of each; of many pairs, a sample."""
        pairs = len(self.stored)
        copies = -(-_FEWEST_NOISY_PROBES // pairs) if probe_errors else 1
        return self.count or min(copies * pairs, _MOST_PROBES)

    def probes(self, number: int, probe_errors: float) -> Probes:
        count = self.probes_per_map(probe_errors)
        return next(draw_probes(self.stored, count, probe_errors, self.random(number, 0)))

    def mapped(self, faults: Faults, number: int) -> Faults:
        """With the seed at which ``recall`` and ``cosim`` see this numbered map too."""
        return replace(faults, seed=(self.seed * MAX_MAPS + number) % 2**64)

    def random(self, number: int, purpose: int) -> np.random.Generator:
        return np.random.default_rng([purpose, number, self.seed])

    def request(self, probes: States, faults: Faults = NO_FAULTS) -> Request:
        return Request(probes, self.start, self.max_half_steps, faults)

    def _recall(self, requests: list[Request]) -> Iterable[Recalls]:
        return (run(self.model, request) for request in requests)


def holds(model: Model) -> Flags:
    """Which stored pairs are fixed points or, with labels, give their label, at any threshold."""
    return held(model, by_label=model.labels is not None)
