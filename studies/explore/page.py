"""The report: one page of HTML that needs no other file, runs no script and names no folder."""

import base64
from dataclasses import dataclass, replace
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from assocore.base.figures import figure_bytes
from assocore.base.files import printable
from assocore.quant import Format
from assocore.studies.explore import charts, summary
from assocore.studies.explore.candidates import MEETS, MISSES, RECOMMENDED, UNSURE, Candidate
from assocore.studies.explore.findings import Exploration

_MOST_LABELS = 40


@dataclass(frozen=True)
class HeatMap:
    """Candidates by the titles of their row and column."""

    title: str
    cells: dict[tuple[str, str], Candidate]

    @property
    def rows(self) -> list[str]:
        return list(dict.fromkeys(row for row, _ in self.cells))

    @property
    def columns(self) -> list[str]:
        return sorted({column for _, column in self.cells}, key=lambda name: int(name[1:]))


def page(found: Exploration) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"printable": printable, "tone": _tone, "thousands": "{:,.0f}".format}
    labels = list(dict.fromkeys(found.workload.labels or ()))
    return environment.get_template("report.html.j2").render(
        found=found,
        focus=found.focus,
        say=summary,
        next_command=found.export_command(Path(found.model_path.name), found.focus.hardware),
        heat_maps=heat_maps(found),
        plots={name: _inline(draw(found)) for name, draw in charts.PLOTS.items()},
        labels=labels[:_MOST_LABELS],
        more_labels=len(labels[_MOST_LABELS:]),
    )


def heat_maps(found: Exploration) -> list[HeatMap]:
    """For each of the design's formats: those without shifts, and those with."""
    maps = []
    for title, name in found.focus.design.format_fields.items():
        plain = HeatMap(f"{title}: exponent bits down, mantissa bits across. E1 is an integer.", {})
        blocks = HeatMap(f"{title} with a shift for each tile: its bits across.", {})
        for fmt, each in _by_format(found, name):
            if fmt.shift_bits:
                blocks.cells[str(fmt.element), f"S{fmt.shift_bits}"] = each
            else:
                row = f"E{fmt.exponent_bits}" if fmt.has_zero else "binary"
                plain.cells[row, f"M{fmt.mantissa_bits}"] = each
        maps += [each for each in (plain, blocks) if each.cells]
    return maps


def _by_format(found: Exploration, name: str) -> list[tuple[Format, Candidate]]:
    """The cheapest that meets the need, or else the best. Other formats are as in the focus."""
    focus = found.focus

    def is_shown(each: Candidate) -> bool:
        if each.config.kind != focus.config.kind or len(focus.design.format_fields) == 1:
            return each.config.kind == focus.config.kind
        return replace(each.design, **{name: getattr(focus.design, name)}) == focus.design

    def rank(each: Candidate) -> tuple[bool, bool, float, int]:
        meets = each.verdict == MEETS
        return each is focus, meets, 0 if meets else each.score.success, -each.memory_bits

    ranked = sorted(filter(is_shown, found.candidates), key=rank)
    best = {getattr(each.design, name): each for each in ranked}
    return sorted(best.items(), key=lambda item: (item[0].exponent_bits, item[0].mantissa_bits))


def _tone(candidate: Candidate) -> str:
    """A class of the style sheet. Misses get darker as success falls."""
    if candidate.verdict == MISSES:
        return f"misses misses-{sum(candidate.score.success < at for at in (0.8, 0.5, 0.2))}"
    return {RECOMMENDED: MEETS, MEETS: MEETS, UNSURE: UNSURE}.get(candidate.verdict, "blocked")


def _inline(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(figure_bytes(figure, "svg")).decode()
