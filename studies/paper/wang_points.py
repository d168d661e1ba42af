"""The runs of Wang's experiment, summed up over libraries."""

import math
from collections.abc import Sequence
from statistics import median
from typing import Any

from assocore.studies.core.rate import Rate
from assocore.studies.paper.wang_runs import Result
from assocore.studies.report.plots import Curve

# By rule and number of units, every library's result.
Runs = dict[tuple[str, int], list[Result]]


def pdc_cells(recalled: Sequence[int], probes: int) -> dict[str, Any]:
    """From how many of its ``probes`` each library ``recalled``."""
    rate = Rate.of(recalled, probes)
    mean = {"libraries": rate.sets, "pdc": rate.success, "ci_low": rate.low, "ci_high": rate.high}
    return {**mean, "least": min(recalled) / probes, "most": max(recalled) / probes}


def pdc_curve(label: str, rows: Sequence[dict[str, Any]], x: str) -> Curve:
    """The bars span the libraries: with so few, an interval at a Pdc of 1 would hide the curve."""
    return Curve.of(label, rows, x, "pdc", "least", "most")


def costs(runs: Sequence[Result], unit: str) -> list[float]:
    """The ``iterations`` or ``seconds`` that each took to the target. A miss costs infinity."""
    spent = (sum(run[unit]) if unit == "seconds" else run[unit] for run in runs)
    missed = (run["iterations"] is None for run in runs)
    return [math.inf if miss else float(cost) for cost, miss in zip(spent, missed, strict=True)]


def typical_iterations(runs: Sequence[Result]) -> float:
    return median(costs(runs, "iterations"))
