"""The report's plots. They are small, so that their text can be read on a phone too."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, PercentFormatter

from assocore.studies.explore.design import Design
from assocore.studies.explore.findings import Candidate, Exploration
from assocore.studies.explore.spread import Spread
from assocore.studies.plots import COLOURS, Curve, draw_curves, new_figure

_INCHES = 4.9, 3.5
_BLUE, _RED, _GREEN, _GREY = *COLOURS[:3], "#9aa3ad"
_MOST_LABELS, _MOST_LINES, _BINS = 7, 65, 81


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
        # With no failure in so few maps, a bar would only hide the other curves.
        lows = [1 if score.success == 1 else score.low for score in scores]
        ends = lows, [score.high for score in scores]
        curves.append(Curve(_short(design), list(points), [each.success for each in scores], *ends))
    draw_curves(axes, curves, "flips a stored bit")
    _target(axes, found)
    if found.need.faults.flip:
        axes.axvline(found.need.faults.flip, color="black", lw=0.8, ls=":")
    axes.set_xscale("log")
    return figure


def histogram(spread: Spread) -> Figure:
    figure, (above, below) = _panels(2)
    fmt, sizes = spread.format, np.abs(spread.real)
    reach = 1.08 * max(float(np.quantile(sizes, 0.9995)), 1.1 * fmt.largest)
    values, counts = np.unique(spread.real, return_counts=True)
    if len(values) > _BINS:
        counts, edges = np.histogram(spread.real.clip(-reach, reach), _BINS, (-reach, reach))
        values = (edges[1:] + edges[:-1]) / 2
    zones = (
        (np.abs(values) > fmt.largest * (1 + 1e-9)),
        (values != 0) & (np.abs(values) <= fmt.unit / 2),
    )
    zones = zones[0], zones[1] | ((values == 0) & (len(counts) == _BINS))
    colours = np.select(zones, (_RED, COLOURS[4]), _BLUE)
    above.bar(values, counts / sizes.size, 2 * reach / _BINS * 0.9, color=colours)
    shade = {"alpha": 0.14, "lw": 0}
    above.axvspan(
        fmt.largest, reach, color=_RED, label=f"saturates: {spread.saturated:.1%}", **shade
    )
    above.axvspan(-reach, -fmt.largest, color=_RED, **shade)
    label = f"underflows to 0: {spread.underflowed:.1%}"
    above.axvspan(-fmt.unit / 2, fmt.unit / 2, color=COLOURS[4], alpha=0.3, lw=0, label=label)
    above.legend(
        loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, fontsize="small", frameon=False
    )
    levels, used = np.unique(spread.stored, return_counts=True)
    below.vlines(
        levels, 0, used / sizes.size, color=_BLUE, lw=3 if len(levels) < _MOST_LINES else 0.8
    )
    grid = np.unique(fmt.decode(np.arange(1 << fmt.bits)))
    for axes, title in ((above, "real"), (below, "stored")):
        axes.grid(visible=False)
        top = 1 if len(grid) < _MOST_LINES else 0.06
        axes.vlines(
            grid, 0, top, transform=axes.get_xaxis_transform(), color=_GREY, lw=0.5, zorder=0
        )
        axes.set(xlim=(-reach, reach), ylim=(0, None), ylabel=title)
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    above.tick_params(labelbottom=False)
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
    taken: list[float] = []
    for each in [] if focus.design.units else [focus, *front]:
        # Labels stand left of their points, where a front leaves room; one to a line of text.
        if len(taken) < _MOST_LABELS and all(
            abs(each.score.success - at) > 0.055 * span for at in taken
        ):
            taken.append(each.score.success)
            place = cost(each), each.score.success
            text = _short(each.design)
            axes.annotate(
                text,
                place,
                (-8, 0),
                textcoords="offset points",
                ha="right",
                va="center",
                fontsize=8,
            )
    axes.set_ylabel("success")
    return figure, axes


def _finished(figure: Figure, axes: Axes) -> Figure:
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.set_xlim(low / (high / low) ** 0.1, high)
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


def _short(design: Design) -> str:
    return str(replace(design, units=None))
