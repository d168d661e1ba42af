"""The points of a campaign: each puts a subject through numbered, seeded fault maps."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from assocore.sim.recall import recall_each
from assocore.spec.config import core_config
from assocore.spec.faults import Faults, Store
from assocore.studies.axes import NO_FAULT
from assocore.studies.campaign.outcomes import Flags, classify
from assocore.studies.campaign.ram import Mask, rams, upset
from assocore.studies.campaign.subject import Subject

# Weights that each simulator reads in a second, roughly.
_READS_A_SECOND = {"verilator": 1e7, "icarus": 2e4, "amaranth": 1e4}


@dataclass(frozen=True)
class Point(ABC):
    """Its ``repr`` names it in the journal."""

    probe_errors: float

    @abstractmethod
    def run(self, subject: Subject, numbers: range) -> Iterator[dict[str, Flags]]:
        """For each of these maps, the flags of its trials by name."""

    def is_exact(self, subject: Subject) -> bool:
        """Whether nothing is random, so that one map says all."""
        return False

    def seconds(self, subject: Subject) -> float:
        """A guess at one map's time. It sizes pieces and weighs progress, and changes no result."""
        weights = sum(s.rows * s.columns for s in core_config(subject.model).stores.values())
        trials = subject.trials(self.probe_errors)
        if subject.on == "golden":
            return 5e-4 + weights * (3e-8 + 2e-10 * trials)
        return trials * (3 * weights + 1000) / _READS_A_SECOND.get(subject.on, 1e8)


@dataclass(frozen=True)
class Stored(Point):
    """Faults in what the core stores, which last through every recall of a map."""

    def faults(self, subject: Subject, number: int) -> Faults:
        return Faults(sites=subject.sites)

    @abstractmethod
    def upsets(self, subject: Subject, number: int) -> dict[Store, Mask]: ...

    def run(self, subject: Subject, numbers: range) -> Iterator[dict[str, Flags]]:
        drawn = [subject.probes(number, self.probe_errors) for number in numbers]
        requests = [
            subject.request(probes, self.faults(subject, number))
            for number, (_, probes) in zip(numbers, drawn, strict=True)
        ]
        where: dict[str, Any] = {"on": subject.on, "lanes": subject.lanes}
        if self.upsets(subject, 0):
            answers = [
                recall_each(upset(subject.model, self.upsets(subject, number)), [request], **where)[
                    0
                ]
                for number, request in zip(numbers, requests, strict=True)
            ]
        else:
            answers = recall_each(subject.model, requests, **where)
        for (pairs, _), recalls in zip(drawn, answers, strict=True):
            yield classify(subject, pairs, recalls, self.probe_errors)


@dataclass(frozen=True)
class Rates(Stored):
    """Random faults, written as in ``flip=1e-3 open=0.1``. Flips come in runs of ``adjacent``."""

    fault: str = NO_FAULT
    adjacent: int = 1

    @property
    def rates(self) -> Faults:
        return Faults.parse(self.fault.split() if self.fault != NO_FAULT else ())

    def faults(self, subject: Subject, number: int) -> Faults:
        rates = self.rates if self.adjacent == 1 else replace(self.rates, flip=0)
        return replace(rates, sites=subject.sites, seed=subject.map_seed(number))

    def upsets(self, subject: Subject, number: int) -> dict[Store, Mask]:
        if self.adjacent == 1:
            return {}
        random, rate = subject.random(number, 1), self.rates.flip
        return {
            s: ram.at_rate(rate, self.adjacent, random) for s, ram in rams(subject.model).items()
        }

    def is_exact(self, subject: Subject) -> bool:
        sampled = subject.trials(0) % len(subject.stored)
        return not (self.rates or self.probe_errors or sampled)
