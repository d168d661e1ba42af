"""Wang's figures 3 and 4: Pdc, and the training that it takes, against the number of units."""

import math
from collections.abc import Callable, Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from assocore.base.figures import figure_bytes, new_figure
from assocore.studies.core.engine import StudyEngine
from assocore.studies.paper.claims import Claim
from assocore.studies.paper.wang_claims import BASELINES, recall_claims, time_claims
from assocore.studies.paper.wang_points import (
    AllRuns,
    Runs,
    iterations_of,
    pdc_curve,
    seconds_of,
)
from assocore.studies.paper.wang_runs import (
    ALL_UNITS,
    COMPACT,
    ITERATIONS,
    TARGET,
    UNITS,
    Hebbian,
    Result,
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
    rows, curves = [], []
    for label, rule, when in series:
        counts = [points[rule, hidden].pdc(when) for hidden in _SIZES[rule]]
        curves.append(pdc_curve(label, _SIZES[rule], counts))
        rows += [
            {"rule": rule, "phase_2": when, "hidden": hidden, **count.cells()}
            for hidden, count in zip(_SIZES[rule], counts, strict=True)
        ]
    engine.folder.stage("wang3.csv", csv_text(rows))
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
    for name, unit, value, linear in (
        ("wang4", "iterations", iterations_of, 100),
        ("wang4-seconds", "seconds", seconds_of, 0.001),
    ):
        names = [f"{which}_{unit}" for which in ("median", "least", "most")]
        rows = [
            {"rule": point.rule, "hidden": point.hidden, "libraries": len(point.runs)}
            | {"reached": len(point.reached)}
            | {
                column: cost if cost < math.inf else None
                for column, cost in zip(names, point.spread(value), strict=True)
            }
            for point in points.values()
        ]
        engine.folder.stage(f"{name}.csv", csv_text(rows))
        figure, (axes,) = new_figure(1, f"Wang, figure 4: {setting(seed, quick)}")
        label = f"{unit} to a Pdc of {TARGET}: median and range"
        draw_curves(axes, [_cost_curve(points, r, value) for r in _SIZES], "hidden units", label)
        axes.set_yscale("symlog", linthresh=linear, linscale=0.5)
        axes.set_ylim(-linear / 5, None)
        _unit_axis(axes)
        engine.folder.stage(f"{name}.png", figure_bytes(figure))
    return time_claims(points)


def _measure(
    engine: StudyEngine, title: str, rules: Sequence[str], seed: int, quick: bool
) -> AllRuns:
    points = {(rule, size): Runs(rule, size, []) for rule in rules for size in _SIZES[rule]}
    pieces = [
        TrainingRun(library, *place) for place in points for library in libraries(seed, quick)
    ]
    for piece, result in engine.gather(title, pieces):
        points[piece.rule, piece.hidden].runs.append(result)
    return points


def _cost_curve(points: AllRuns, rule: str, value: Callable[[Result], float]) -> Curve:
    """Sizes at which half of the libraries miss the target have no median, and are left out."""
    middle, low, high = [], [], []
    for size in _SIZES[rule]:
        point = points[rule, size]
        typical, least, _ = point.spread(value)
        shown = typical < math.inf
        middle.append(typical if shown else math.nan)
        low.append(least if shown else math.nan)
        high.append(max(map(value, point.reached)) if shown else math.nan)
    return Curve(_LABELS[rule], _SIZES[rule], middle, low, high)


def _unit_axis(axes: Axes) -> None:
    ticks = (8, 12, 16, 30, 50, 100, 150, 200, UNITS, ALL_UNITS)
    axes.set(xscale="log", xlim=(7, 500))
    axes.set_xticks(ticks, [str(tick) for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.axvline(UNITS, color="grey", ls=":", lw=1)
