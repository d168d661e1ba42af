"""A plot of any grid: one axis along x, and the others as curves and panels."""

import math
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

from matplotlib.figure import Figure

from assocore.base.figures import COLOURS, new_figure
from assocore.spec.faults import FAULT_KINDS
from assocore.studies.report.plots import Curve, draw_curves

Line = Mapping[str, Any]

# In the order in which they are taken for the x axis.
AXES = (
    "pairs",
    "fault",
    "probe_errors",
    "n",
    "p",
    "hidden",
    "format",
    "scale",
    "rounding",
    "protection",
)
_MAX_PANELS = 12
# Left out of a title.
_UNSAID = {"probe_errors": 0, "rounding": "nearest-even", "protection": "none"}
# Values that span this ratio get a logarithmic axis.
_LOG_RATIO = 50


def varying(lines: Sequence[Line]) -> list[str]:
    """The axes that take several values. Where p follows n, it is no axis of its own."""
    names = [name for name in AXES if len({line.get(name) for line in lines} - {None}) > 1]
    square = all(line["n"] == line["p"] for line in lines)
    return [name for name in names if not (name == "p" and square)]


def chart(lines: Sequence[Line], value: str, y_label: str) -> Figure:
    """Column ``value`` with ``ci_low``, ``ci_high`` and ``predicted``, against the first axis."""
    names = varying(lines)
    along, *others = names or [next(name for name in AXES if name in lines[0])]
    x_label, places = _places(along, [line[along] for line in lines])
    lines = [{**line, "place": places[line[along]]} for line in lines]
    by_panel: list[str] = []
    while len(others) > 1 and len(_groups(lines, others)) > len(COLOURS):
        by_panel.append(others.pop(0))
    panels = [
        (title, curves[first : first + len(COLOURS)])
        for title, group in _groups(lines, by_panel).items()
        for curves in [list(_groups(group, others).items())]
        for first in range(0, len(curves), len(COLOURS))
    ]
    fixed = [name for name in AXES if name != along and name not in names]
    if along == "n" or "n" in names:
        fixed = [name for name in fixed if name != "p" or lines[0]["p"] == lines[-1]["p"]]
    first = lines[0]
    fixed = [name for name in fixed if first.get(name) != _UNSAID.get(name)]
    title = f"{first['kind']}, {first['rule']} rule, {_label(first, fixed)}, {first['sets']:,} sets"
    if len(panels) > _MAX_PANELS:
        title += f" (the first {_MAX_PANELS} of {len(panels)} panels; the table has all)"
    figure, panes = new_figure(min(len(panels), _MAX_PANELS), title)
    columns = "place", value, "ci_low", "ci_high", "predicted"
    numbers = [place for place in places.values() if not isinstance(place, str) and place]
    order = itemgetter("place") if numbers else lambda _: 0
    for axes, (heading, curves) in zip(panes, panels, strict=False):
        drawn = [Curve.of(label, sorted(group, key=order), *columns) for label, group in curves]
        draw_curves(axes, drawn, x_label, f"{y_label}, with its 95% interval")
        axes.set_title(heading, fontsize="medium")
        if numbers and max(numbers) >= _LOG_RATIO * min(numbers):
            if len(numbers) == len(places):
                axes.set_xscale("log")
            else:
                axes.set_xscale("symlog", linthresh=10 ** math.floor(math.log10(min(numbers))))
        if not numbers and len(places) > 6:
            axes.tick_params(axis="x", labelrotation=60)
    return figure


def _places(name: str, values: Sequence[Any]) -> tuple[str, dict[Any, Any]]:
    """The x axis's label, and each value's place: a number if all have one, and else a text."""
    if name == "fault":
        rates = [setting.rates for setting in values]
        kinds = {kind for each in rates for kind in each if each[kind] != rates[0].get(kind)}
        if len(kinds) == 1 and all(kinds <= set(each) for each in rates):
            (kind,) = kinds
            label = f"{kind}, {FAULT_KINDS[kind].unit}"
            held = "".join(
                f", {other}={rate:g}" for other, rate in rates[0].items() if other != kind
            )
            return label + held, {v: r[kind] for v, r in zip(values, rates, strict=True)}
    numeric = all(isinstance(value, int | float) for value in values)
    return name.replace("_", " "), {v: v if numeric else str(v or "exact") for v in values}


def _groups(lines: Sequence[Line], names: Sequence[str]) -> dict[str, list[Line]]:
    groups: dict[str, list[Line]] = {}
    for line in lines:
        groups.setdefault(_label(line, names), []).append(line)
    return groups


def _label(line: Line, names: Sequence[str]) -> str:
    parts = []
    for name in names:
        if (value := line.get(name)) is None:
            continue
        if name in ("format", "rounding", "fault", "protection"):
            parts.append(f"no {name}" if value == "none" else value)
        else:
            parts.append(f"{name.replace('_', ' ')} {value}")
    return ", ".join(parts)
