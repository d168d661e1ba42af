"""Failures per day, from upsets per bit-day and the interval after which the stores are clean.

Real rates are so low that nearly every interval is free of harm, and simulating those would show
nothing. So the chance that some RAM word gets more upsets than its code corrects is computed, and
only such intervals are simulated. No rate is extrapolated.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammainc, gammaln

from assocore.base.errors import AssocoreError, check_range
from assocore.golden.protection import Flags
from assocore.spec.faults import NO_FAULTS, Faults
from assocore.spec.model import Model
from assocore.studies.campaign.measure import Stage, measure
from assocore.studies.campaign.points import StoreFaults
from assocore.studies.campaign.ram import Ram, rams
from assocore.studies.campaign.subject import Subject
from assocore.studies.core.engine import StudyEngine

_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600, "d": 86400}
_LEAST_DOSE, _MOST_DOSE = 1e-40, 0.1


def days(text: str) -> float:
    """A time with its unit, in days.

    >>> days("6h"), days("1.5 d")
    (0.25, 1.5)
    """
    number = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
    if not (found := re.fullmatch(rf"({number}) *({'|'.join(_SECONDS)})", text.strip().lower())):
        raise AssocoreError(
            f"an interval is a number and one of {', '.join(_SECONDS)}, such as 10s; not {text!r}"
        )
    return float(found[1]) * _SECONDS[found[2]] / _SECONDS["d"]


@dataclass(frozen=True)
class Mission:
    """``upsets`` a stored bit and day, which pile up for ``interval`` days and are then gone."""

    upsets: float
    interval: float

    def __post_init__(self) -> None:
        if not (self.upsets > 0 and self.interval > 0):
            raise AssocoreError("the rate of upsets and the interval must both be above 0")
        check_range("upsets per bit in one interval", self.dose, _LEAST_DOSE, _MOST_DOSE)

    @property
    def dose(self) -> float:
        return self.upsets * self.interval


@dataclass(frozen=True)
class Exposure(StoreFaults):
    """The stores after ``dose`` upsets per bit, given that one word or more is beyond correction.

    A map has one more flag of each kind: ``failed`` if any probe fails that is correct without
    upsets, and ``failed_silently`` if nothing flags one of those recalls.
    """

    dose: float
    adjacent: int = 1

    @property
    def key(self) -> str:
        rest = f"dose={self.dose}, adjacent={self.adjacent}"
        return f"Exposure(probe_errors={self.probe_errors}, {rest})"

    def hazard(self, model: Model) -> float:
        """Minus the logarithm of the chance that no word is beyond correction."""
        return sum(ram.words * self._word_hazard(ram) for ram in rams(model).values())

    def faults(self, subject: Subject, number: int) -> Faults:
        model, random = subject.model, subject.random(number, 1)
        # Words are bad where a Poisson process on their summed hazards has a point. Its first
        # point is drawn given that there is one; from there on it runs freely.
        first = -math.log1p(random.random() * math.expm1(-self.hazard(model)))
        upsets = {}
        for store, ram in rams(model).items():
            each = self._word_hazard(ram)
            bad = random.random(ram.words) < -math.expm1(-each)
            if first >= 0:
                at = int(min(first / each, ram.words))
                bad[:at], bad[at : at + 1] = False, True
            first -= ram.words * each
            words = np.flatnonzero(bad)
            counts, chances = self._counts(ram)
            hits = np.repeat(words, random.choice(counts, len(words), p=chances))
            upsets[store] = ram.runs(hits, self.adjacent, random)
        return Faults(upsets=upsets)

    def run(self, subject: Subject, numbers: range) -> Iterator[dict[str, Flags]]:
        golden = replace(subject, on="golden")
        clean = golden.under_maps(self.probe_errors, numbers, lambda _: NO_FAULTS)
        for before, after in zip(clean, super().run(subject, numbers), strict=True):
            lost = before.correct & ~after["correct"]
            whole = {"failed": lost, "failed_silently": lost & after["silent"]}
            yield {**after, **{name: np.array([flags.any()]) for name, flags in whole.items()}}

    def _harmless(self, ram: Ram) -> int:
        """The most strikes that a word is sure to survive."""
        return int(ram.corrects and self.adjacent == 1)

    def _strikes(self, ram: Ram) -> float:
        return self.dose * ram.width / min(self.adjacent, ram.width)

    def _word_hazard(self, ram: Ram) -> float:
        bad = float(gammainc(self._harmless(ram) + 1, self._strikes(ram)))
        return -math.log1p(-min(bad, 1 - 1e-16))

    def _counts(self, ram: Ram) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Poisson's law of the strikes in a word, given that they are too many."""
        mean = self._strikes(ram)
        counts = np.arange(self._harmless(ram) + 1, int(3 * mean) + 40)
        logarithms = counts * math.log(mean) - gammaln(counts + 1)
        chances = np.exp(logarithms - logarithms.max())
        return counts, chances / chances.sum()


@dataclass(frozen=True)
class DailyRate:
    """Failed intervals per day, with a 95% interval. Where none was ``seen``, go by ``ci_high``."""

    seen: int
    per_day: float
    ci_low: float
    ci_high: float

    def __str__(self) -> str:
        if not self.seen:
            return f"under {self.ci_high:.2g} (none seen)"
        return f"{self.per_day:.2g} ({self.ci_low:.2g} to {self.ci_high:.2g})"


@dataclass(frozen=True)
class Forecast:
    """``at_risk`` is the chance that an interval has a word beyond correction, as all maps had."""

    probe_errors: float
    stored_bits: int
    upsets_per_day: float
    at_risk: float
    maps: int
    failures: DailyRate
    silent_failures: DailyRate


def forecast(
    subject: Subject,
    mission: Mission,
    probe_errors: float,
    maps: int,
    adjacent: int = 1,
    engine: StudyEngine | None = None,
) -> Forecast:
    """An interval fails if, at its end, a probe fails that is correct without upsets."""
    subject, point = replace(subject, sites=()), Exposure(probe_errors, mission.dose, adjacent)
    counts = measure(subject, [point], maps, engine=engine, stage=Stage.MISSION)[0]
    at_risk = -math.expm1(-point.hazard(subject.model))
    bits = sum(ram.bits for ram in rams(subject.model).values())

    def rate(name: str) -> DailyRate:
        shares = counts.share(name), *counts.interval(name)
        daily = (at_risk * share / mission.interval for share in shares)
        return DailyRate(counts.rates[name].successes, *daily)

    failures = rate("failed"), rate("failed_silently")
    return Forecast(probe_errors, bits, bits * mission.upsets, at_risk, maps, *failures)
