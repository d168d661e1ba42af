"""The report's plots. They are small, so that their text can be read on a phone too."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, PercentFormatter

from assocore.base.figures import COLOURS, new_figure
from assocore.studies.explore.candidates import Candidate, best_by_width
from assocore.studies.explore.design import FormatFamily
from assocore.studies.explore.findings import Exploration
from assocore.studies.report.plots import MARKERS, Curve, draw_curves

_INCHES = 4.9, 3.5
_BLUE, _GREEN, _GREY = COLOURS[0], COLOURS[2], "#9aa3ad"
# The plot of the families ends this many bits after the last that any of them needs.
_SPARE_BITS = 3
_TICKS = 0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 1


def families(found: Exploration) -> Figure:
    figure, axes = _panel()
    akin = [each for each in found.candidates if each.config.kind == found.focus.config.kind]
    needed = [each.bits_per_weight for each in akin if each.leads or each is found.focus]
    akin = [each for each in akin if each.bits_per_weight <= max(needed) + _SPARE_BITS]
    for family, colour, marker in zip(FormatFamily, COLOURS, MARKERS, strict=False):
        group = [each for each in akin if each.family is family]
        if best := best_by_width(group):
            _points(axes, group, _bits, marker, color=colour, ms=3, alpha=0.3)
            label = f"{family}: {family.exponent}"
            _points(axes, best, _bits, f"-{marker}", color=colour, mfc="none", lw=1.2, label=label)
            _bars(axes, best, _bits, colour)
    _mark(axes, found, _bits, akin)
    axes.legend(title="exponent bits", fontsize="small", title_fontsize="small", loc="lower right")
    axes.set_xlabel("bits per weight")
    return figure


def front_by_memory(found: Exploration) -> Figure:
    figure, axes = _front(found, lambda each: each.memory_bits)
    base = found.baseline
    axes.plot(base.memory_bits, base.success, "D", color=_GREEN, ms=6, label="nearest neighbour")
    axes.set_xlabel("memory in bits, check bits and thresholds included")
    return _finished(figure, axes)


def front_by_luts(found: Exploration) -> Figure:
    figure, axes = _front(found, lambda each: each.hardware.luts)
    tools = {each.hardware.source for each in found.candidates} - {"estimate"}
    source = f"{min(tools)} on the front, else estimated" if tools else "estimated"
    axes.set_xlabel(f"LUTs on {found.need.device} ({source})")
    return _finished(figure, axes)


def fault_curves(found: Exploration) -> Figure:
    figure, axes = _panel()
    curves = []
    for design, points in found.curves.items():
        scores = list(points.values())
        # Where all of a few maps agree, the bar is so long that it would hide the other curves.
        ends = np.transpose([s.interval if 0 < s.success < 1 else (s.success,) * 2 for s in scores])
        label = ", ".join(word for word in str(design).split(", ") if word not in design.own_words)
        curves.append(Curve(label, list(points), [s.success for s in scores], *ends.tolist()))
    draw_curves(axes, curves, "flips per stored bit")
    _target(axes, found)
    axes.set_ylim(-0.05, 1.05)
    if found.need.faults.flip:
        axes.axvline(found.need.faults.flip, color="black", lw=0.8, ls=":")
    axes.set_xscale("log")
    return figure


def weights(found: Exploration) -> Figure:
    figure, axes = _panel()
    values, counts = np.unique(units := found.model.units(), return_counts=True)
    axes.vlines(values, 0, counts / units.size, color=_BLUE, lw=4 if len(values) < 40 else 0.8)
    if np.abs(values).max() > 16:
        axes.set_xscale("symlog", linthresh=4, base=4)
        axes.xaxis.set_major_formatter(EngFormatter(sep="", places=0))
    axes.set(xlabel="weight", ylabel="share of the weights", ylim=(0, None))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


PLOTS = {
    "families": families,
    "memory": front_by_memory,
    "luts": front_by_luts,
    "faults": fault_curves,
    "weights": weights,
}
_Cost = Callable[[Candidate], float]


def _bits(candidate: Candidate) -> float:
    return candidate.bits_per_weight


def _panel() -> tuple[Figure, Axes]:
    figure, (axes,) = new_figure()
    figure.set_size_inches(_INCHES)
    return figure, axes


def _points(axes: Axes, group: Sequence[Candidate], cost: _Cost, style: str, **look: Any) -> None:
    axes.plot([*map(cost, group)], [each.score.success for each in group], style, **look)


def _bars(axes: Axes, group: Sequence[Candidate], cost: _Cost, colour: str) -> None:
    lows, highs = [it.score.low for it in group], [it.score.high for it in group]
    axes.vlines([*map(cost, group)], lows, highs, colour, lw=1)


def _front(found: Exploration, cost: _Cost) -> tuple[Figure, Axes]:
    figure, axes = _panel()
    front = [each for each in found.candidates if each.on_front]
    _points(axes, found.candidates, cost, "o", color=_GREY, ms=3, label="other designs")
    _points(axes, front, cost, "o", color=_BLUE, ms=5, label="Pareto front")
    _bars(axes, front, cost, _BLUE)
    _mark(axes, found, cost, front or found.candidates)
    return figure, axes


def _mark(axes: Axes, found: Exploration, cost: _Cost, shown: Sequence[Candidate]) -> None:
    """Rings and names the answer."""
    focus, place = found.focus, (cost(found.focus), found.focus.score.success)
    axes.plot(*place, "o", mfc="none", mec="black", ms=11)
    name = str(focus.design.format)
    axes.annotate(name, place, (-8, 6), textcoords="offset points", fontsize=8, ha="right")
    lowest = min(found.need.min_success, 0.98, *(each.score.low for each in [focus, *shown]))
    # Designs differ most near 1, so the axis is the logarithm of the failures, and a little more.
    axes.set_yscale(
        "function",
        functions=(lambda s: -np.log(np.maximum(1.03 - s, 1e-3)), lambda y: 1.03 - np.exp(-y)),
    )
    axes.set_yticks(_TICKS, [f"{tick:g}" for tick in _TICKS])
    axes.set(ylabel="success", ylim=(lowest - 0.12 * (1.03 - lowest), 1.004))
    _target(axes, found)


def _finished(figure: Figure, axes: Axes) -> Figure:
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    steps = (1, 1.5, 2, 3, 5, 7) if high / low < 8 else (1, 2, 5) if high / low < 200 else (1,)
    axes.xaxis.set_major_locator(LogLocator(subs=steps))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_minor_formatter(NullFormatter())
    figure.legend(loc="outside upper center", ncols=3, fontsize=8, frameon=False)
    return figure


def _target(axes: Axes, found: Exploration) -> None:
    axes.axhline(found.need.min_success, color="black", lw=0.8, ls="--", zorder=1)
