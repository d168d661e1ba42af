"""Recalls of a design's models, in numbered sets that any worker can run."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from assocore.golden.recall import recall
from assocore.spec.faults import NO_FAULTS, Faults
from assocore.spec.model import Model
from assocore.studies.campaign.measure import Counts
from assocore.studies.campaign.outcomes import classify
from assocore.studies.campaign.subject import Subject
from assocore.studies.campaign.tolerance import Search
from assocore.studies.explore.hardware import Steps
from assocore.studies.explore.need import Need
from assocore.studies.explore.recipe import Recipe
from assocore.studies.explore.workload import Workload
from assocore.studies.intervals import Tally

# A model that is quick to make is made where it is needed, and is never sent or kept.
Source = Model | Recipe
# Reading a model under a map takes as long as a few hundred recalls.
_PROBES_A_MAP = 128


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

    def is_dear(self, workload: Workload) -> bool:
        """Whether each set costs a training."""
        return self.varies(workload) and workload.is_trained

    def is_clustered(self, workload: Workload) -> bool:
        """Whether the probes of a set share the luck of a library or a fault map."""
        return self.varies(workload) or bool(self.faults)

    def is_exact(self, workload: Workload) -> bool:
        return not (self.is_clustered(workload) or round(self.probe_errors * workload.n))


@dataclass(frozen=True)
class Score:
    """The successes of ``sets`` sets. It is ``exact`` if nothing in them was random."""

    tally: Tally
    steps: Steps
    sets: int
    exact: bool = False

    def __add__(self, other: "Score") -> "Score":
        return Score(self.tally + other.tally, self.steps + other.steps, self.sets + other.sets)

    @property
    def success(self) -> float:
        return self.tally.success

    @property
    def probes(self) -> int:
        return self.tally.sets * self.tally.trials

    @property
    def low(self) -> float:
        return self.success if self.exact else self.tally.interval[0]

    @property
    def high(self) -> float:
        return self.success if self.exact else self.tally.interval[1]


@dataclass(frozen=True, eq=False)
class Sets:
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
        model = built(self.source, self.protection)
        subject = Subject(model, count=self.count, by_label=bool(model.labels), seed=self.seed)
        errors, right, steps = self.condition.probe_errors, [], Counter[int]()
        for number in self.numbers:
            pairs, probes = subject.probes(number, errors)
            faults = replace(self.condition.faults, seed=subject.map_seed(number))
            recalls = recall(model, probes, faults=faults)
            right.append(int(classify(subject, pairs, recalls, errors)["correct"].sum()))
            steps.update(recalls.half_steps.tolist())
        return {"trials": subject.trials(errors), "right": right, "steps": list(steps.items())}


@dataclass(frozen=True, eq=False)
class Flips:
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
        by_label = bool(model.labels)
        subject = Subject(model, count=_PROBES_A_MAP, by_label=by_label, seed=self.seed)
        search = Search(subject, "flip", self.probe_errors, self.maps)
        return search.highest(self.target, Counts.share)


def built(source: Source, protection: str) -> Model:
    return (source.build() if isinstance(source, Recipe) else source).protected(protection)


def score_of(result: dict[str, Any], condition: Condition, workload: Workload) -> Score:
    """From a result of ``Sets.run``."""
    right, trials = result["right"], result["trials"]
    alone = Tally(1, len(right) * trials, sum(right), sum(right))
    tally = Tally.of(right, trials) if condition.is_clustered(workload) else alone
    return Score(tally, Counter(dict(result["steps"])), len(right), condition.is_exact(workload))
