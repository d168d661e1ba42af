"""The points of a campaign: each puts a subject through numbered, seeded fault maps."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from assocore.golden.protection import Flags
from assocore.spec.faults import Faults
from assocore.studies.campaign.outcomes import classify, never_fails
from assocore.studies.campaign.ram import rams
from assocore.studies.campaign.subject import Subject
from assocore.studies.core.axes import NO_FAULT, FaultSetting
from assocore.studies.core.tolerance import is_exact

# Weights that each simulator reads in a second, roughly.
_READS_PER_SECOND = {"verilator": 1e7, "icarus": 2e4, "amaranth": 1e4}


@dataclass(frozen=True)
class CampaignPoint(ABC):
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
        trials = subject.probes_per_map(self.probe_errors)
        if subject.on == "golden":
            return 5e-4 + weights * (3e-8 + 2e-10 * trials)
        return trials * (3 * weights + 1000) / _READS_PER_SECOND.get(subject.on, 1e8)


@dataclass(frozen=True)
class StoreFaults(CampaignPoint):
    """Faults in what the core stores, which last through every recall of a map."""

    @abstractmethod
    def faults(self, subject: Subject, number: int) -> Faults: ...

    def run(self, subject: Subject, numbers: range) -> Iterator[dict[str, Flags]]:
        errors = self.probe_errors
        drawn = [subject.probes(number, errors) for number in numbers]
        maps = zip(drawn, (self.faults(subject, number) for number in numbers), strict=True)
        compared = errors or not never_fails(subject)
        for probes, trials in zip(drawn, subject.run(errors, maps), strict=True):
            yield classify(subject, trials, errors, probes.states if compared else None)


@dataclass(frozen=True)
class Rates(StoreFaults):
    """Random faults, such as ``flip=1e-3 open=0.1``. Flips come in runs of ``adjacent``."""

    fault: str | Faults = NO_FAULT
    adjacent: int = 1

    @property
    def key(self) -> str:
        rest = f"fault='{self.setting}', adjacent={self.adjacent}"
        return f"Rates(probe_errors={self.probe_errors}, {rest})"

    @cached_property
    def setting(self) -> FaultSetting:
        return FaultSetting.of(self.fault)

    def faults(self, subject: Subject, number: int) -> Faults:
        faults = subject.mapped(replace(self.setting.faults, sites=subject.sites), number)
        if self.adjacent == 1 or not faults.flip:
            return faults
        random, stores = subject.random(number, 1), rams(subject.model).values()
        upsets = {ram.store: ram.at_rate(faults.flip, self.adjacent, random) for ram in stores}
        return replace(faults, flip=0, upsets=upsets)

    def is_exact(self, subject: Subject) -> bool:
        return is_exact(subject, self.setting.faults, self.probe_errors)
