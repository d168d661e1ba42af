"""The plots of a campaign."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from assocore.base.figures import COLOURS, new_figure
from assocore.spec.faults import FAULT_KINDS
from assocore.studies.campaign.outcomes import CLASSES, classes_in
from assocore.studies.campaign.plan import Findings
from assocore.studies.campaign.ranking import RATES
from assocore.studies.core.axes import FaultSetting
from assocore.studies.report.plots import Curve, draw_curves

Line = dict[str, Any]

_CLASS_COLOURS = ("#CCCCCC", COLOURS[1], COLOURS[4], COLOURS[0], COLOURS[2], COLOURS[6])
_MOST_BARS = 40
# Rates that span this ratio get a logarithmic axis.
_LOG_RATIO = 20


def sweep(found: Findings) -> Figure:
    """Success against the kind of fault that has the most rates, and the classes of outcome."""
    figure, (left, right) = new_figure(2, _title(found))
    settings: list[FaultSetting] = [*found.about["faults"]] * len(found.about["probe_errors"])
    kinds = dict.fromkeys(kind for each in settings for kind, rate in each.rates.items() if rate)
    kind = max(
        kinds, key=lambda kind: len({it.rates.get(kind, 0) for it in settings}), default="flip"
    )
    along = [each.rates.get(kind, 0.0) for each in settings]
    positive = [rate for rate in along if rate]
    logarithmic = bool(positive) and max(positive) >= _LOG_RATIO * min(positive)
    groups = defaultdict(list)
    points = list(zip(along, settings, found.results, strict=True))
    for rate, setting, line in sorted(points, key=lambda point: point[0]):
        if rate or not logarithmic:
            groups[_name(found, setting, line, without=kind)].append({**line, "rate": rate})
    columns, drawn = ("rate", "success", "ci_low", "ci_high"), [*groups][: 2 * len(COLOURS)]
    curves = [Curve.of(label, groups[label], *columns) for label in drawn]
    draw_curves(left, curves, f"{kind}, {FAULT_KINDS[kind].unit}")
    left.set(xscale="log" if logarithmic else "linear", ylim=(-0.02, 1.02))
    for found_rate in found.highest_rates:
        if found_rate.fault == kind and found_rate.rate and len(kinds) == 1:
            rate, target = found_rate.rate, found_rate.target
            left.plot(rate, target, "k+", markersize=9)
            note = f"{target:.3g} at {rate:g}"
            left.annotate(note, (rate, target), (7, 2), textcoords="offset points", size="small")
    shown = points[:: -(-len(points) // _MOST_BARS)]
    names = [_name(found, setting, line) for _, setting, line in shown]
    _class_bars(right, [line for *_, line in shown], names, classes_in(found.results[0])[:-1])
    return figure


def positions(found: Findings) -> Figure:
    ranked = found.bit_positions
    figure, (left, right) = new_figure(2, f"{_title(found)}: flips in one bit position")
    figure.set_size_inches(10, 1.6 + 0.24 * len(ranked))
    names = [f"{each.store}: {each.position}" for each in ranked]
    stores = list(dict.fromkeys(each.store for each in ranked))
    colours = [COLOURS[stores.index(each.store)] for each in ranked]
    left.barh(names, [each.damage for each in ranked], color=colours)
    left.set(xlabel="damage: mean loss of success", ylim=(len(ranked) - 0.5, -0.5))
    table = np.array([[point["success"] for point in each.points] for each in ranked])
    right.imshow(table, cmap="Blues_r", vmin=0, vmax=1, aspect="auto")
    for (row, column), success in np.ndenumerate(table):
        colour = "white" if success < 0.5 else "black"
        right.text(column, row, f"{success:.2f}", ha="center", va="center", color=colour, size=8)
    right.set_xticks(range(len(RATES)), [f"{rate:g}" for rate in RATES])
    right.set(yticks=[], xlabel="success at each rate of flips per bit")
    right.grid(False)
    return figure


def registers(found: Findings) -> Figure:
    errors = found.registers[0]["probe_errors"]
    lines = [line for line in found.registers if line["probe_errors"] == errors]
    figure, (axes,) = new_figure(1, f"{_title(found)}\nOne register upset in mid-recall")
    figure.set_figwidth(8)
    names = [f"{line['part']}, {line['bits']:,} bits" for line in lines]
    _class_bars(axes, lines, names, classes_in(lines[0])[1:])
    return figure


def _class_bars(axes: Axes, lines: list[Line], names: list[str], classes: Sequence[str]) -> None:
    ends = np.zeros(len(lines))
    for name in classes:
        shares = np.array([line[name] / line["trials"] for line in lines])
        colour, label = _CLASS_COLOURS[CLASSES.index(name)], name.replace("_", " ")
        axes.barh(range(len(lines)), shares, left=ends, color=colour, label=label)
        ends += shares
    axes.set_yticks(range(len(lines)), names, size="small", parse_math=False)
    axes.set(xlabel="share of trials", xlim=(0, None), ylim=(len(lines) - 0.5, -0.5))
    axes.grid(False, axis="y")
    place: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "frameon": False}
    axes.legend(ncols=len(classes), fontsize="small", columnspacing=1, handlelength=1, **place)


def _name(found: Findings, setting: FaultSetting, line: Line, without: str = "") -> str:
    parts = [f"{kind}={rate:g}" for kind, rate in setting.rates.items() if kind != without]
    parts = parts or [setting] * (not setting.rates)
    if len(found.about["probe_errors"]) > 1:
        parts.append(f"errors {line['probe_errors']:g}")
    return ", ".join(parts)


def _title(found: Findings) -> str:
    about = found.about
    adjacent = f", {about['adjacent']} adjacent bits" * (about["adjacent"] > 1)
    return f"{about['model']}, {about['pairs']:,} pairs{adjacent}"
