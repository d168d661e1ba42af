"""Recalls of a design's models, in numbered sets that any worker can run."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

from assocore.golden.measure import Measurer
from assocore.golden.search import first_passing
from assocore.spec.faults import NO_FAULTS, Faults
from assocore.spec.model import Model
from assocore.studies.core.rate import Rate
from assocore.studies.core.tolerance import rate_ladder
from assocore.studies.explore.hardware import Steps
from assocore.studies.explore.need import Need
from assocore.studies.explore.recipe import Recipe
from assocore.studies.explore.workload import Workload

# A model that is quick to make is made where it is needed, and is never sent or kept.
Source = Model | Recipe
# Reading a model under a map takes as long as a few hundred recalls.
_PROBES_PER_MAP = 128


@dataclass(frozen=True)
class Condition:
    """What a recall is up against. A ``library`` pins a random workload to that one."""

    probe_errors: float
    faults: Faults = NO_FAULTS
    library: int | None = None

    @classmethod
    def of(cls, workload: Workload, need: Need) -> "Condition":
        errors = workload.usual_probe_errors if need.probe_errors is None else need.probe_errors
        return cls(float(errors), need.faults)

    def varies(self, workload: Workload) -> bool:
        """Whether each set has a library of its own."""
        return workload.is_random and self.library is None

    def needs_training(self, workload: Workload) -> bool:
        """Whether each set costs a training."""
        return self.varies(workload) and workload.is_trained

    def is_clustered(self, workload: Workload) -> bool:
        """Whether the probes of a set share the luck of a library or a fault map."""
        return self.varies(workload) or bool(self.faults)

    def is_exact(self, workload: Workload) -> bool:
        return not (self.is_clustered(workload) or round(self.probe_errors * workload.n))


@dataclass(frozen=True, kw_only=True)
class Score(Rate):
    """The successes of ``draws`` numbered sets, and the half-steps that their recalls took."""

    steps: Steps
    draws: int


@dataclass(frozen=True, eq=False)
class Measurement:
    """Sets ``numbers`` of the stream of probes and fault maps that ``seed`` starts."""

    key: str
    source: Source
    protection: str
    condition: Condition
    seed: int
    count: int | None
    numbers: range

    @property
    def cost(self) -> float:
        return len(self.numbers)

    def run(self) -> dict[str, Any]:
        measurer = Measurer(built(self.source, self.protection), count=self.count, seed=self.seed)
        errors, right, steps = self.condition.probe_errors, [], Counter[int]()
        faults = partial(measurer.mapped, self.condition.faults)
        for _, recalls, correct in measurer.under_maps(errors, self.numbers, faults):
            right.append(int(correct.sum()))
            steps.update(recalls.half_steps.tolist())
        return {
            "trials": measurer.probes_per_map(errors),
            "right": right,
            "steps": [*steps.items()],
        }


@dataclass(frozen=True, eq=False)
class FlipSearch:
    """The highest flip rate at which a model has a success of ``target``."""

    key: str
    source: Source
    protection: str
    probe_errors: float
    target: float
    maps: int
    seed: int
    cost: float = 1

    def run(self) -> float | None:
        model = built(self.source, self.protection)
        measurer = Measurer(model, count=_PROBES_PER_MAP, seed=self.seed)
        drawn = [measurer.probes(number, self.probe_errors) for number in range(self.maps)]

        def passes(rate: float) -> bool:
            faults = (measurer.mapped(Faults(flip=rate), number) for number in range(self.maps))
            maps = measurer.run(self.probe_errors, zip(drawn, faults, strict=True))
            return (
                Rate.of((it.correct.sum() for it in maps), _PROBES_PER_MAP).success >= self.target
            )

        return first_passing(rate_ladder("flip"), passes)


def built(source: Source, protection: str) -> Model:
    return (source.build() if isinstance(source, Recipe) else source).protected(protection)


def score_of(results: list[dict[str, Any]], condition: Condition, workload: Workload) -> Score:
    """From some results of ``Measurement.run``."""
    right, trials = [count for each in results for count in each["right"]], results[0]["trials"]
    alone = Rate(1, len(right) * trials, sum(right), sum(right), exact=condition.is_exact(workload))
    rate = Rate.of(right, trials) if condition.is_clustered(workload) else alone
    steps = sum((Counter(dict(each["steps"])) for each in results), Counter[int]())
    return Score(**vars(rate), steps=steps, draws=len(right))
