"""The report's plots. They are small, so that their text can be read on a phone too."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, PercentFormatter
from numpy.typing import ArrayLike

from assocore.base.figures import COLOURS, new_figure
from assocore.quant.scale import Floats
from assocore.studies.explore.design import DesignPoint
from assocore.studies.explore.findings import Candidate, Exploration
from assocore.studies.explore.spread import Spread
from assocore.studies.report.plots import Curve, draw_curves

_INCHES = 4.9, 3.5
_BLUE, _RED, _GREEN, _AMBER, _GREY = *COLOURS[:3], COLOURS[4], "#9aa3ad"
_MOST_LINES, _BINS = 65, 81


def front_by_memory(found: Exploration) -> Figure:
    figure, axes = _front(found, lambda each: each.memory_bits)
    base = found.baseline
    axes.plot(base.memory_bits, base.success, "D", color=_GREEN, ms=6, label="nearest neighbour")
    axes.set_xlabel("memory in bits, check bits and thresholds included")
    return _finished(figure, axes)


def front_by_luts(found: Exploration) -> Figure:
    figure, axes = _front(found, lambda each: each.hardware.luts)
    tools = {each.hardware.source for each in found.candidates} - {"estimate"}
    source = f"{tools.pop()} on the front, else estimated" if tools else "estimated"
    axes.set_xlabel(f"LUTs on {found.need.device} ({source})")
    return _finished(figure, axes)


def fault_curves(found: Exploration) -> Figure:
    figure, (axes,) = _panels()
    curves = []
    for design, points in found.curves.items():
        scores = list(points.values())
        # Where all of a few maps agree, the bar is so long that it would hide the other curves.
        ends = np.transpose(
            [(s.low, s.high) if 0 < s.success < 1 else (s.success,) * 2 for s in scores]
        ).tolist()
        curves.append(Curve(_short(design), list(points), [each.success for each in scores], *ends))
    draw_curves(axes, curves, "flips per stored bit")
    _target(axes, found)
    if found.need.faults.flip:
        axes.axvline(found.need.faults.flip, color="black", lw=0.8, ls=":")
    axes.set_xscale("log")
    return figure


def histogram(spread: Spread) -> Figure:
    figure, (above, below) = _panels(2)
    fmt, count = spread.format, spread.real.size
    reach = 1.15 * max(float(np.quantile(np.abs(spread.real), 0.9995)), 1.05 * fmt.largest)
    # Over more than three octaves, only an axis that turns logarithmic can show the grid.
    knee = fmt.smallest_normal if fmt.largest > 8 * fmt.smallest_normal else 100 * reach

    def placed(values: ArrayLike) -> Floats:
        return np.asarray(np.arcsinh(np.divide(values, knee)) / np.arcsinh(reach / knee))

    values, counts = np.unique(spread.real, return_counts=True)
    places, zero = placed(values), values == 0
    if len(values) > _BINS:
        counts, edges = np.histogram(placed(spread.real).clip(-1, 1), _BINS, (-1, 1))
        places, zero = (edges[1:] + edges[:-1]) / 2, np.zeros(_BINS, np.bool_)
    top, half_unit = float(placed(fmt.largest)), float(placed(fmt.unit / 2))
    zones = [np.abs(places) > top * (1 + 1e-9), (np.abs(places) <= half_unit) & ~zero]
    above.bar(places, counts / count, 1.8 / _BINS, color=np.select(zones, (_RED, _AMBER), _BLUE))
    for start, stop, colour, label in (
        (top, 1, _RED, f"saturates: {spread.saturated:.1%}"),
        (-1, -top, _RED, None),
        (-half_unit, half_unit, _AMBER, f"underflows to 0: {spread.underflowed:.1%}"),
    ):
        above.axvspan(start, stop, color=colour, alpha=0.2, lw=0, label=label, zorder=0)
    figure.legend(loc="outside upper center", ncols=2, fontsize="small", frameon=False)
    levels, used = np.unique(spread.stored, return_counts=True)
    grid = np.unique(fmt.values)
    sparse = len(grid) < _MOST_LINES
    below.vlines(placed(levels), 0, used / count, color=_BLUE, lw=3 if sparse else 0.8)
    ticks = np.unique([-fmt.largest, -1, 0, 1, fmt.largest])
    for axes, title in ((above, "real"), (below, "stored")):
        axes.grid(visible=False)
        height, upright = 1 if sparse else 0.06, axes.get_xaxis_transform()
        axes.vlines(placed(grid), 0, height, transform=upright, color=_GREY, lw=0.5, zorder=0)
        axes.set(xlim=(-1, 1), ylim=(0, None), ylabel=title)
        axes.set_xticks(placed(ticks), [f"{tick:g}" * (axes is below) for tick in ticks])
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    below.set_xlabel(f"weight / scale; grey lines are the values of {fmt}")
    return figure


def _panels(count: int = 1) -> tuple[Figure, list[Axes]]:
    figure, panels = new_figure(count, columns=1)
    figure.set_size_inches(_INCHES)
    return figure, panels


def _front(found: Exploration, cost: Callable[[Candidate], int]) -> tuple[Figure, Axes]:
    figure, (axes,) = _panels()
    front = sorted((each for each in found.candidates if each.on_front), key=cost)
    others = [each for each in found.candidates if not each.on_front]
    for group, colour, label in ((others, _GREY, "other designs"), (front, _BLUE, "Pareto front")):
        x, y = [cost(each) for each in group], [each.score.success for each in group]
        axes.plot(x, y, "o", color=colour, ms=3 if group is others else 5, label=label)
    x = [cost(each) for each in front]
    axes.vlines(
        x, [each.score.low for each in front], [each.score.high for each in front], _BLUE, lw=1
    )
    best = np.maximum.accumulate([each.score.success for each in front])
    axes.step(x, best, where="post", color=_BLUE, lw=0.8)
    focus, label = found.focus, "recommended" if found.met else "closest"
    axes.plot(cost(focus), focus.score.success, "*", color=_RED, ms=13, label=label)
    span = _target(axes, found, min(each.score.low for each in [focus, *(front or others)]))
    taken = [focus.score.success]
    # A design with several formats has too long a name for a label.
    named = len(focus.design.format_fields) == 1
    if named:
        _label(axes, focus, cost(focus), (5, -12), "left")
    for each in front if named else []:
        # Labels stand left of their points, where a front leaves room; one to a line of text.
        if all(abs(each.score.success - at) > 0.055 * span for at in taken):
            taken.append(each.score.success)
            _label(axes, each, cost(each), (-6, 0), "right")
    axes.set_ylabel("success")
    return figure, axes


def _label(axes: Axes, each: Candidate, x: int, offset: tuple[int, int], side: str) -> None:
    place, text = (x, each.score.success), _short(each.design)
    axes.annotate(text, place, offset, textcoords="offset points", ha=side, va="center", fontsize=8)


def _finished(figure: Figure, axes: Axes) -> Figure:
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.set_xlim(low / (high / low) ** 0.13, high)
    steps = (1, 1.5, 2, 3, 5, 7) if high / low < 8 else (1, 2, 5) if high / low < 200 else (1,)
    axes.xaxis.set_major_locator(LogLocator(subs=steps))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_minor_formatter(NullFormatter())
    figure.legend(
        loc="outside upper center",
        ncols=4,
        fontsize=8,
        frameon=False,
        handletextpad=0.1,
        columnspacing=0.8,
    )
    return figure


def _target(axes: Axes, found: Exploration, lowest: float = 0) -> float:
    """Draws the target, and shows success from ``lowest`` up. Returns the axis's span."""
    axes.axhline(found.need.min_success, color="black", lw=0.8, ls="--", zorder=1)
    span = max(1 - min(lowest, found.need.min_success), 0.02)
    axes.set_ylim(1 - 1.05 * span, 1 + 0.05 * span)
    return span


def _short(design: DesignPoint) -> str:
    return str(DesignPoint(design.format, design.protection, design.thresholds)).replace(
        ", thresholds", " T"
    )
