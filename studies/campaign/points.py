"""The points of a campaign: each puts a subject through numbered, seeded fault maps."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace

from assocore.sim.recall import recall_each
from assocore.spec.faults import Faults
from assocore.studies.axes import NO_FAULT, parse_rates
from assocore.studies.campaign.outcomes import Flags, classify
from assocore.studies.campaign.ram import rams
from assocore.studies.campaign.subject import Subject

# Weights that each simulator reads in a second, roughly.
_READS_A_SECOND = {"verilator": 1e7, "icarus": 2e4, "amaranth": 1e4}


@dataclass(frozen=True)
class Point(ABC):
    probe_errors: float

    @property
    @abstractmethod
    def key(self) -> str:
        """Names it in the journal, so it never changes."""

    @abstractmethod
    def run(self, subject: Subject, numbers: range) -> Iterator[dict[str, Flags]]:
        """For each of these maps, the flags of its trials by name."""

    def is_exact(self, subject: Subject) -> bool:
        """Whether nothing is random, so that one map says all."""
        return False

    def seconds(self, subject: Subject) -> float:
        """A guess at one map's time. It sizes pieces and weighs progress, and changes no result."""
        weights = 16 * sum(ram.words for ram in rams(subject.model).values())
        trials = subject.trials(self.probe_errors)
        if subject.on == "golden":
            return 5e-4 + weights * (3e-8 + 2e-10 * trials)
        return trials * (3 * weights + 1000) / _READS_A_SECOND.get(subject.on, 1e8)


@dataclass(frozen=True)
class Stored(Point):
    """Faults in what the core stores, which last through every recall of a map."""

    @abstractmethod
    def faults(self, subject: Subject, number: int) -> Faults: ...

    def run(self, subject: Subject, numbers: range) -> Iterator[dict[str, Flags]]:
        drawn = [subject.probes(number, self.probe_errors) for number in numbers]
        requests = [
            subject.request(probes, self.faults(subject, number))
            for number, (_, probes) in zip(numbers, drawn, strict=True)
        ]
        answers = recall_each(subject.model, requests, on=subject.on, lanes=subject.lanes)
        for (pairs, _), recalls in zip(drawn, answers, strict=True):
            yield classify(subject, pairs, recalls, self.probe_errors)


@dataclass(frozen=True)
class Rates(Stored):
    """Random faults, written as in ``flip=1e-3 open=0.1``. Flips come in runs of ``adjacent``."""

    fault: str = NO_FAULT
    adjacent: int = 1

    @property
    def key(self) -> str:
        rest = f"fault='{self.fault}', adjacent={self.adjacent}"
        return f"Rates(probe_errors={self.probe_errors}, {rest})"

    @property
    def rates(self) -> Faults:
        return parse_rates(self.fault)

    def faults(self, subject: Subject, number: int) -> Faults:
        faults = replace(self.rates, sites=subject.sites, seed=subject.map_seed(number))
        if self.adjacent == 1 or not faults.flip:
            return faults
        random, stores = subject.random(number, 1), rams(subject.model).values()
        upsets = {ram.store: ram.at_rate(faults.flip, self.adjacent, random) for ram in stores}
        return replace(faults, flip=0, upsets=upsets)

    def is_exact(self, subject: Subject) -> bool:
        sampled = subject.trials(0) % len(subject.stored)
        return not (self.rates or self.probe_errors or sampled)
