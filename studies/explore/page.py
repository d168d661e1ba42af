"""The report: one page of HTML that needs no other file, and runs no script."""

import base64
from dataclasses import dataclass, replace
from pathlib import Path

import jinja2
import matplotlib
from matplotlib.figure import Figure

from assocore.base.figures import figure_bytes
from assocore.base.files import printable
from assocore.quant import Format
from assocore.studies.explore import charts, summary
from assocore.studies.explore.design import DesignPoint
from assocore.studies.explore.findings import (
    MEETS,
    MISSES,
    RECOMMENDED,
    UNSURE,
    Candidate,
    Exploration,
)
from assocore.studies.explore.spread import Spread

_MOST_LABELS = 40


@dataclass(frozen=True)
class HeatMap:
    """For each format, the cheapest of its candidates that meets the need, or else the best."""

    title: str
    cells: dict[tuple[int, int], Candidate]

    @property
    def exponents(self) -> list[int]:
        return sorted({exponent for exponent, _ in self.cells})

    @property
    def mantissas(self) -> list[int]:
        return sorted({mantissa for _, mantissa in self.cells})


def page(found: Exploration, spread: Spread) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"printable": printable, "tone": _tone, "thousands": "{:,.0f}".format}
    labels = list(dict.fromkeys(found.workload.labels or ()))
    plots = {
        "memory": charts.front_by_memory(found),
        "luts": charts.front_by_luts(found),
        "faults": charts.fault_curves(found),
        "weights": charts.histogram(spread),
    }
    return environment.get_template("report.html.j2").render(
        found=found,
        focus=found.focus,
        say=summary,
        spread=spread,
        heat_maps=heat_maps(found),
        plots={name: _inline(figure) for name, figure in plots.items()},
        labels=labels[:_MOST_LABELS],
        more_labels=len(labels[_MOST_LABELS:]),
    )


def heat_maps(found: Exploration) -> list[HeatMap]:
    titles = found.focus.design.format_fields
    return [_heat_map(title, found, name, len(titles) > 1) for title, name in titles.items()]


def _heat_map(title: str, found: Exploration, name: str, through_focus: bool) -> HeatMap:
    """Of the format ``name``. With several formats, all else is as in the focus."""
    focus = found.focus.design.untuned

    def place(design: DesignPoint) -> Format | None:
        moved = replace(design, **{name: getattr(focus, name)})
        return None if through_focus and moved != focus else getattr(design, name)

    def rank(each: Candidate) -> tuple[bool, bool, float, int]:
        meets = each.verdict == MEETS
        return each is found.focus, meets, 0 if meets else each.score.success, -each.memory_bits

    cells = {
        (fmt.exponent_bits, fmt.mantissa_bits): each
        for each in sorted(found.candidates, key=rank)
        if (fmt := place(each.design.untuned))
    }
    return HeatMap(title, cells)


def _tone(candidate: Candidate) -> str:
    """A class of the style sheet. Misses get darker as success falls."""
    if candidate.verdict == MISSES:
        return f"misses misses-{sum(candidate.score.success < at for at in (0.8, 0.5, 0.2))}"
    return {RECOMMENDED: MEETS, MEETS: MEETS, UNSURE: UNSURE}.get(candidate.verdict, "blocked")


def _inline(figure: Figure) -> str:
    with matplotlib.rc_context({"svg.hashsalt": "assocore"}):
        return "data:image/svg+xml;base64," + base64.b64encode(figure_bytes(figure, "svg")).decode()
