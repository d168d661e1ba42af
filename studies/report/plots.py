"""Measured curves, with their intervals and their theory."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from assocore.base.figures import COLOURS

MARKERS = "os^Dv<>PX"


@dataclass(frozen=True)
class Curve:
    """Measured ``y`` with its interval and, where a theory has one, its prediction."""

    label: str
    x: Sequence[float] | Sequence[str]
    y: Sequence[float]
    low: Sequence[float] | None = None
    high: Sequence[float] | None = None
    predicted: Sequence[float | None] | None = None

    @classmethod
    def of(cls, label: str, rows: Sequence[Mapping[str, Any]], *columns: str) -> Self:
        """From the columns of a table that hold x, y and so on."""
        return cls(label, *([row[name] for row in rows] for name in columns))


def draw_curves(
    axes: Axes, curves: Sequence[Curve], x_label: str = "", y_label: str = "success"
) -> None:
    """Points with their intervals, and predictions as dashed lines of the same colour."""
    handles = []
    for number, curve in enumerate(curves):
        colour = COLOURS[number % len(COLOURS)]
        line = "" if isinstance(curve.x[0], str) else "-"
        marker = MARKERS[number % len(MARKERS)]
        drawn = axes.plot(curve.x, curve.y, line + marker, color=colour, markersize=4, lw=1.2)[0]
        handles += [(drawn, curve.label)] if curve.label else []
        if curve.low is not None and curve.high is not None:
            axes.vlines(curve.x, curve.low, curve.high, color=colour, lw=1)
        if _has_theory(curve):
            theory = [math.nan if value is None else value for value in curve.predicted or ()]
            dashed = "--" if line and len(theory) > 1 else "_"
            axes.plot(curve.x, theory, dashed, color=colour, lw=1, markersize=14)
    if any(map(_has_theory, curves)):
        handles.append((Line2D([], [], ls="--", color="grey", lw=1), "theory"))
    if handles:
        legend = axes.legend(*zip(*handles, strict=True), fontsize="small")
        for text in legend.get_texts():
            text.set_parse_math(False)
    if all(isinstance(x, int) for curve in curves for x in curve.x):
        axes.xaxis.set_major_locator(MaxNLocator(steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    axes.set(xlabel=x_label, ylabel=y_label)


def _has_theory(curve: Curve) -> bool:
    return any(value is not None for value in curve.predicted or ())
