"""Figures 1 to 5 of Leung, Sum and Ho: a BAM under noise, open weights and rounding."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

import numpy as np

from assocore.base.figures import COLOURS, figure_bytes, new_figure
from assocore.studies.core.engine import StudyEngine
from assocore.studies.paper import leung_claims as says
from assocore.studies.paper.claims import Claim
from assocore.studies.paper.grids import grids
from assocore.studies.paper.lemmas import lemma_claims
from assocore.studies.paper.series import Series, split
from assocore.studies.report.plots import draw_curves
from assocore.studies.report.tables import csv_text
from assocore.studies.sweep.grid import Grid
from assocore.studies.sweep.measure import measure_all

# A grid that the paper does not draw, and that only a claim needs, gets one set in this many.
_SIDE_SHARE = 5
# Curves this close cover one another.
_HIDDEN = 0.01
_FIXED = "share of pairs that are fixed points"
# The paper's equations behind each figure: its capacity, and its bound.
_EQUATIONS = {"fig1": (20, 15), "fig2": (22, 21), "fig3": (29, 27), "fig4": (32, 30)}
_LAWS = {"fig1": ("noise", "1 / (1 + variance)"), "fig2": ("open", "1 - the open share")}


def figure_1(engine: StudyEngine, seed: int, quick: bool) -> list[Claim]:
    claims = fixed_points("fig1", engine, seed, quick)
    one_layer = replace(_side(grids("fig1", seed, quick)[0]), kind="hopfield")
    curves = _measure(engine, "fig1-hopfield", [one_layer])
    return [*claims, says.capacities("fig1", 20, curves, "A Hopfield memory", "that noise")[0]]


def figure_5(engine: StudyEngine, seed: int, quick: bool) -> list[Claim]:
    curves = _measure(engine, "fig5", grids("fig5", seed, quick))
    exact, rounded = curves[::2], curves[1::2]
    panels = {
        f"n = p = {plain.first.n:,}": {"exact": plain, "E4M1 at scale 1": coarse}
        for plain, coarse in zip(exact, rounded, strict=True)
    }
    _draw(engine, "fig5", panels, _FIXED)
    return [says.rounding("fig5", exact, rounded)]


def fixed_points(figure: str, engine: StudyEngine, seed: int, quick: bool) -> list[Claim]:
    curves = _measure(engine, figure, grids(figure, seed, quick))
    panel = {curve.fault: curve for curve in curves}
    _draw(engine, figure, {f"n = p = {curves[0].first.n}": panel}, _FIXED)
    (capacity, bound), (kind, law) = _EQUATIONS[figure], _LAWS[figure]
    cases = f"{kind} {says.each([curve.faults[kind] for curve in curves], 'g')}"
    return [
        *says.capacities(figure, capacity, curves, "A BAM", cases),
        says.scaling(figure, f"Capacity goes as {law}", curves[0], curves[1:]),
        says.bound(figure, f"Eq. {bound}", curves),
        *lemma_claims(figure, engine, seed, quick),
    ]


def noisy_probes(figure: str, engine: StudyEngine, seed: int, quick: bool) -> list[Claim]:
    """The paper's two panels, and below them the stricter success that its analysis assumes."""
    (grid,) = grids(figure, seed, quick)
    strict = replace(
        _side(grid),
        pairs=(10, *grid.pairs),
        probe_errors=(0, *grid.probe_errors),
        criterion="one-pass",
    )
    iterated = _measure(engine, figure, [grid])
    one_pass = _measure(engine, f"{figure}-one-pass", [strict])
    noisy = [curve for curve in one_pass if curve.first.probe_errors]
    panels: dict[str, dict[str, Series]] = {}
    for name, curves in (("iterated recall", iterated), ("one pass (eqs. 23 to 25)", noisy)):
        for curve in curves:
            panel = panels.setdefault(f"{curve.fault}, {name}", {})
            panel[f"probe errors {curve.first.probe_errors}"] = curve
    _draw(engine, figure, panels, "share of probes recalled")
    # The paper states capacities for the first of its two faults.
    count, base = len(grid.probe_errors), one_pass[0]
    cases = f"{base.fault} and probe errors {says.each(grid.probe_errors, 'g')}"
    capacity, bound = _EQUATIONS[figure]
    return [
        *says.capacities(figure, capacity, iterated[:count], "A BAM", cases),
        says.scaling(figure, "Iterated, capacity goes as 1 - 2 rho", base, iterated[:count]),
        says.scaling(figure, "In one pass, it goes as 1 - 2 rho", base, noisy[:count]),
        says.bound(figure, f"For iterated recall, eq. {bound} as printed", iterated),
        says.bound(figure, f"For one pass, eq. {bound} as printed", noisy),
        says.bound(figure, f"For one pass, eq. {bound} with the square", noisy, printed=False),
        *lemma_claims(figure, engine, seed, quick),
    ]


def _side(grid: Grid) -> Grid:
    return replace(grid, sets=grid.sets // _SIDE_SHARE)


def _measure(engine: StudyEngine, name: str, parts: Sequence[Grid]) -> list[Series]:
    rows = [row for part in measure_all(parts, engine, name) for row in part]
    engine.folder.stage(f"{name}.csv", csv_text([asdict(row) for row in rows]))
    return split(rows)


def _draw(
    engine: StudyEngine, name: str, panels: Mapping[str, Mapping[str, Series]], y_label: str
) -> None:
    title = f"Leung, Sum and Ho, figure {name[-1]}. Dotted: the paper's capacity"
    figure, panes = new_figure(len(panels), title, columns=3 if len(panels) == 3 else 2)
    for axes, (heading, panel) in zip(panes, panels.items(), strict=True):
        draw_curves(axes, [curve.curve(label) for label, curve in panel.items()], "pairs", y_label)
        for colour, curve in zip(COLOURS, panel.values(), strict=False):
            axes.axvline(curve.formula(), color=colour, ls=":", lw=1.2)
        axes.set_title(f"{heading}, {curve.first.sets:,} sets", fontsize="medium")
        axes.set_ylim(-0.02, 1.02)
        successes = [[row.success for row in curve.rows] for curve in panel.values()]
        if (gap := np.ptp(successes, axis=0).max()) < _HIDDEN:
            note = f"the curves are at most {gap:.4f} apart"
            axes.text(0.02, 0.04, note, transform=axes.transAxes, backgroundcolor="white")
    engine.folder.stage(f"{name}.png", figure_bytes(figure))
