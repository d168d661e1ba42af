"""One look for every plot. No window and no global state is involved."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

# Okabe and Ito's colours, which stay apart for the colour-blind.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "os^Dv<>PX"
_PANEL_INCHES = 6.4, 4.2


@dataclass(frozen=True)
class Curve:
    """Measured ``y`` with its interval and, where a theory has one, its prediction."""

    label: str
    x: Sequence[float] | Sequence[str]
    y: Sequence[float]
    low: Sequence[float] | None = None
    high: Sequence[float] | None = None
    predicted: Sequence[float | None] | None = None


class Plot(Figure):
    """A notebook shows it without pyplot."""

    def _repr_png_(self) -> bytes:
        return figure_bytes(self)


def new_figure(panels: int = 1, title: str = "", columns: int = 2) -> tuple[Figure, list[Axes]]:
    """A figure and its panels, in rows of ``columns``."""
    columns = min(columns, panels)
    rows = math.ceil(panels / columns)
    size = _PANEL_INCHES[0] * columns, _PANEL_INCHES[1] * rows
    figure = Plot(figsize=size, layout="constrained")
    if title:
        figure.suptitle(title, parse_math=False, wrap=True, fontsize="medium")
    panes = [figure.add_subplot(rows, columns, at + 1) for at in range(panels)]
    for axes in panes:
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panes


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


def figure_bytes(figure: Figure, kind: str = "png") -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format=kind, dpi=110)
    return image.getvalue()


def _has_theory(curve: Curve) -> bool:
    return any(value is not None for value in curve.predicted or ())
