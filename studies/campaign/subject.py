"""What a campaign tests, and the probes and seeds of each of its fault maps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from assocore.base.errors import AssocoreError, check_range
from assocore.golden.probes import with_errors
from assocore.golden.recall import stored
from assocore.sim.recall import check_back_end
from assocore.spec.config import core_config
from assocore.spec.faults import Faults, Site
from assocore.spec.labels import LabelTable
from assocore.spec.limits import DEFAULT_HALF_STEPS, MAX_PATTERNS, check_seed
from assocore.spec.model import Model
from assocore.spec.recalls import Request
from assocore.spec.states import States

MAX_MAPS = 1_000_000
_FEWEST_NOISY_PROBES, _MOST_PROBES = 32, 256


@dataclass(frozen=True, eq=False)
class Subject:
    """A model, where it runs, and how it is probed. Map ``number`` is the same at every point.

    ``count`` is the number of probes under each map, and ``sites`` are in all of them. With
    ``by_label``, the default if there are labels, a recall is correct if it gives the right one.
    """

    model: Model
    on: str = "golden"
    lanes: int | None = None
    start: str = "x"
    max_half_steps: int = DEFAULT_HALF_STEPS
    count: int | None = None
    sites: tuple[Site, ...] = ()
    by_label: bool | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_back_end(self.on)
        check_seed(self.seed)
        core_config(self.model, self.lanes)
        if self.model.x is None:
            raise AssocoreError(
                "a campaign needs the stored patterns, and this model keeps none; "
                "import it with --patterns"
            )
        faults = Faults(sites=self.sites)
        Request.checked(self.model, self.stored[:1], self.start, self.max_half_steps, faults)
        if self.count is not None:
            check_range("the number of probes a map", self.count, 1, MAX_PATTERNS)
        if self.by_label is None:
            object.__setattr__(self, "by_label", self.labels is not None)
        if self.by_label and self.labels is None:
            raise AssocoreError("this model has no labels to judge recalls by")

    @property
    def stored(self) -> States:
        return stored(self.model, self.start)

    @cached_property
    def labels(self) -> LabelTable | None:
        return None if self.model.labels is None else LabelTable.of(self.model)

    def trials(self, probe_errors: float) -> int:
        """By default each pair once, or noisy copies of each; of many pairs, a sample."""
        pairs = len(self.stored)
        copies = -(-_FEWEST_NOISY_PROBES // pairs) if probe_errors else 1
        return self.count or min(copies * pairs, _MOST_PROBES)

    def map_seed(self, number: int) -> int:
        """The ``--seed`` with which ``recall`` and ``cosim`` see the same map."""
        return (self.seed * MAX_MAPS + number) % 2**64

    def random(self, number: int, purpose: int) -> np.random.Generator:
        return np.random.default_rng([purpose, number, self.seed])

    def probes(self, number: int, probe_errors: float) -> tuple[NDArray[np.intp], States]:
        """The pairs that a map is tried on, and a probe for each."""
        random = self.random(number, 0)
        pairs = np.resize(random.permutation(len(self.stored)), self.trials(probe_errors))
        return pairs, with_errors(self.stored[pairs], probe_errors, random)

    def request(self, probes: States, faults: Faults) -> Request:
        return Request(probes, self.start, self.max_half_steps, faults)
