"""Wang's figures 3 and 4: Pdc, and the training that it takes, against the number of units."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from statistics import median

from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from assocore.base.figures import figure_bytes, new_figure
from assocore.studies.core.engine import StudyEngine
from assocore.studies.paper.claims import Claim
from assocore.studies.paper.wang_claims import BASELINES, recall_claims, time_claims
from assocore.studies.paper.wang_points import Runs, costs, pdc_cells, pdc_curve
from assocore.studies.paper.wang_runs import (
    ALL_UNITS,
    COMPACT,
    ITERATIONS,
    PROBES,
    TARGET,
    UNITS,
    Hebbian,
    TrainingRun,
    libraries,
    setting,
)
from assocore.studies.report.plots import Curve, draw_curves
from assocore.studies.report.tables import csv_text

_SIZES = {
    "principal": (100, 150, 200, 250, UNITS, ALL_UNITS),
    "greedy": (100, 150, 200, UNITS),
    COMPACT: (8, 10, 12, 16),
    "random-weights": (UNITS, ALL_UNITS),
    "scratch": (UNITS, ALL_UNITS),
}
_LABELS = {
    "principal": "the paper's rule",
    "greedy": "the same on greedily chosen units",
    COMPACT: "the compact rule",
    "random-weights": "no phase 1: random weights",
    "scratch": "no phase 1: random exponents too",
}


def figure_3(engine: StudyEngine, seed: int, quick: bool) -> list[Claim]:
    points = _measure(engine, "wang3", [r for r in _SIZES if r not in BASELINES], seed, quick)
    series = [(_LABELS[rule], rule, "after") for rule in _SIZES if rule not in BASELINES]
    series.append(("the paper's phase 1 alone", "principal", "before"))
    rows = {
        label: [
            {"rule": rule, "phase_2": when, "hidden": hidden}
            | pdc_cells([run[when] for run in points[rule, hidden]], PROBES)
            for hidden in _SIZES[rule]
        ]
        for label, rule, when in series
    }
    curves = [pdc_curve(label, own, "hidden") for label, own in rows.items()]
    engine.folder.stage("wang3.csv", csv_text([*chain(*rows.values())]))
    figure, panels = new_figure(2, f"Wang, figure 3: {setting(seed, quick)}")
    for axes in panels:
        draw_curves(axes, curves, "hidden units", "Pdc: mean and range")
        axes.axhline(TARGET, color="grey", ls=":", lw=1)
        _unit_axis(axes)
    panels[0].set_title(f"the paper's rule has {ITERATIONS:,} iterations", fontsize="medium")
    panels[1].set_title("the top, enlarged; dotted: the paper's claim", fontsize="medium")
    panels[1].set_ylim(0.96, 1.001)
    panels[1].legend([], frameon=False)
    engine.folder.stage("wang3.png", figure_bytes(figure))
    hebbian = engine.gather("wang3: phase 1", [Hebbian(one) for one in libraries(seed, quick)])
    return recall_claims(points["principal", UNITS], [result for _, result in hebbian])


def figure_4(engine: StudyEngine, seed: int, quick: bool) -> list[Claim]:
    points = _measure(engine, "wang4", list(_SIZES), seed, quick)
    for name, unit, linear in (("wang4", "iterations", 100), ("wang4-seconds", "seconds", 0.001)):
        rows = [_cost_row(*place, costs(runs, unit), unit) for place, runs in points.items()]
        engine.folder.stage(f"{name}.csv", csv_text(rows))
        figure, (axes,) = new_figure(1, f"Wang, figure 4: {setting(seed, quick)}")
        label = f"{unit} to a Pdc of {TARGET}: median and range"
        _draw_costs(axes, [_cost_curve(points, rule, unit) for rule in _SIZES], label)
        axes.set_yscale("symlog", linthresh=linear, linscale=0.5)
        axes.set_ylim(-linear / 5, None)
        _unit_axis(axes)
        engine.folder.stage(f"{name}.png", figure_bytes(figure))
    return time_claims(points)


def _measure(engine: StudyEngine, title: str, rules: Sequence[str], seed: int, quick: bool) -> Runs:
    points: Runs = {(rule, size): [] for rule in rules for size in _SIZES[rule]}
    pieces = [
        TrainingRun(library, *place) for place in points for library in libraries(seed, quick)
    ]
    for piece, result in engine.gather(title, pieces):
        points[piece.rule, piece.hidden].append(result)
    return points


def _cost_row(rule: str, hidden: int, spent: list[float], unit: str) -> dict[str, object]:
    figures = {"median": median(spent), "least": min(spent), "most": max(spent)}
    cells = {f"{name}_{unit}": cost if cost < math.inf else None for name, cost in figures.items()}
    reached = len(spent) - spent.count(math.inf)
    return {"rule": rule, "hidden": hidden, "libraries": len(spent), "reached": reached, **cells}


def _cost_curve(points: Runs, rule: str, unit: str) -> Curve:
    """Sizes at which half of the libraries miss the target have no median, and are left out."""
    spreads = [
        (median(spent), min(spent), max({*spent} - {math.inf}))
        if median(spent) < math.inf
        else (math.nan,) * 3
        for spent in (costs(points[rule, size], unit) for size in _SIZES[rule])
    ]
    return Curve(_LABELS[rule], _SIZES[rule], *zip(*spreads, strict=True))


def _draw_costs(axes: Axes, curves: list[Curve], y_label: str) -> None:
    """A rule without a point keeps its colour, and is named above the plot, not in the legend."""
    missing = [curve.label for curve in curves if all(map(math.isnan, curve.y))]
    shown = [replace(curve, label="") if curve.label in missing else curve for curve in curves]
    draw_curves(axes, shown, "hidden units", y_label)
    if missing:
        axes.set_title(f"below the target at every size: {'; '.join(missing)}", fontsize="small")


def _unit_axis(axes: Axes) -> None:
    ticks = (8, 12, 16, 30, 50, 100, 150, 200, UNITS, ALL_UNITS)
    axes.set(xscale="log", xlim=(7, 500))
    axes.set_xticks(ticks, [str(tick) for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.axvline(UNITS, color="grey", ls=":", lw=1)
