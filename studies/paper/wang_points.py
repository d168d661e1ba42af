"""The runs of Wang's experiment, summed up over libraries."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

from assocore.studies.core.rate import Rate
from assocore.studies.paper.wang_runs import PROBES, Result
from assocore.studies.report.plots import Curve


@dataclass(frozen=True)
class PdcCounts:
    """How many of its ``probes`` each library ``recalled``."""

    recalled: list[int]
    probes: int

    @property
    def rate(self) -> Rate:
        return Rate.of(self.recalled, self.probes)

    @property
    def extremes(self) -> tuple[float, float]:
        return min(self.recalled) / self.probes, max(self.recalled) / self.probes

    def cells(self) -> dict[str, object]:
        values = self.rate.success, *self.rate.interval, *self.extremes
        names = "pdc", "ci_low", "ci_high", "least", "most"
        return {"libraries": len(self.recalled), **dict(zip(names, values, strict=True))}


def pdc_curve(label: str, x: Sequence[float], counts: Sequence[PdcCounts]) -> Curve:
    """The bars span the libraries: with so few, an interval at a Pdc of 1 would hide the curve."""
    low, high = zip(*(each.extremes for each in counts), strict=True)
    return Curve(label, x, [each.rate.success for each in counts], low, high)


@dataclass(frozen=True)
class Runs:
    """Every library's result for one rule and number of units."""

    rule: str
    hidden: int
    runs: list[Result]

    def pdc(self, when: str = "after") -> PdcCounts:
        return PdcCounts([run[when] for run in self.runs], PROBES)

    @property
    def reached(self) -> list[Result]:
        return [run for run in self.runs if run["iterations"] is not None]

    def spread(self, value: Callable[[Result], float]) -> tuple[float, float, float]:
        """The median, least and most of a cost of reaching the target. A miss costs infinity."""
        values = [value(run) for run in self.reached]
        values += [math.inf] * (len(self.runs) - len(values))
        return median(values), min(values), max(values)

    @property
    def iterations(self) -> float:
        return self.spread(iterations_of)[0]


AllRuns = dict[tuple[str, int], Runs]


def iterations_of(run: Result) -> float:
    return float(run["iterations"])


def seconds_of(run: Result) -> float:
    return float(sum(run["seconds"]))
