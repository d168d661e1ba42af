"""How a trained product-unit memory bears wrong input bits and faults."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from assocore.base.figures import figure_bytes, new_figure
from assocore.golden.product.pdc import count_pdc
from assocore.spec.faults import Faults
from assocore.studies.core.engine import StudyEngine
from assocore.studies.paper.claims import Claim
from assocore.studies.paper.wang_points import pdc_cells, pdc_curve
from assocore.studies.paper.wang_runs import (
    COMPACT,
    UNITS,
    WRONG_BITS,
    Result,
    TrainingRun,
    libraries,
    setting,
)
from assocore.studies.report.plots import draw_curves
from assocore.studies.report.tables import csv_text

_PAPER = "principal"
_MEMORIES = {
    _PAPER: (UNITS, f"the paper's rule, {UNITS} units"),
    COMPACT: (64, "the compact rule, 64 units"),
}
_SHARES = (0.0, 0.05, 0.1, 0.2, 0.3, 0.5)
# The kinds of ``Faults`` strike exponents and output weights alike.
_STRESSES: dict[str, tuple[str, tuple[float, ...]]] = {
    "wrong-bits": ("wrong bits in a probe", (0, 1, 2, 3, 4, 5, 6)),
    "dead": ("share of dead units", _SHARES),
    "open-outputs": ("share of open output weights", _SHARES),
    "open": ("share of open exponents and weights", _SHARES),
    "noise": ("variance of noise on exponents and weights", (0.0, 0.01, 0.03, 0.1)),
    "flip": ("flips per stored bit", (0.0, 0.001, 0.003, 0.01, 0.03)),
}
_CLAIMS = (
    ("wrong-bits", WRONG_BITS + 1, "input noise", "one more wrong bit than in training"),
    ("dead", 0.1, "dead units", "10% of them"),
    ("open-outputs", 0.1, "open output weights", "10% of them"),
    ("open", 0.1, "open links in both layers", "10% of them"),
)
_SAMPLE = 4000
_TOLERATED = 0.9


@dataclass(frozen=True)
class Stress:
    """One trained memory under every stress in turn."""

    training: TrainingRun

    @property
    def key(self) -> str:
        return f"stress after {self.training.key}"

    @property
    def cost(self) -> float:
        return self.training.hidden + 100

    def run(self) -> Result:
        """By stress and level, the probes recalled and those tried."""
        goal, model = self.training.library.goal(), self.training.model()
        draws = np.random.default_rng(goal.seed).random(model.codes.shape)

        def count(stress: str, level: float) -> tuple[int, int]:
            task, memory, faults = goal.task, model, Faults(seed=goal.seed)
            if stress == "wrong-bits":
                task = replace(task, errors=int(level))
            elif stress == "open-outputs":
                memory = replace(
                    model, codes=np.where(draws >= level, model.codes, model.format.encode(0))
                )
            else:
                faults = faults.with_rates({stress: level})
            pdc = count_pdc(memory, task, sample=_SAMPLE, seed=goal.seed, faults=faults)
            return pdc.recalled, pdc.probes

        return {
            stress: [count(stress, level) for level in levels]
            for stress, (_, levels) in _STRESSES.items()
        }


def tolerance(engine: StudyEngine, seed: int, quick: bool) -> list[Claim]:
    pieces = [
        Stress(TrainingRun(library, rule, hidden))
        for rule, (hidden, _) in _MEMORIES.items()
        for library in libraries(seed, quick)
    ]
    results, rows = engine.gather("tolerance", pieces), {}
    for (rule, (hidden, _)), stress in product(_MEMORIES.items(), _STRESSES):
        own = [result[stress] for piece, result in results if piece.training.rule == rule]
        for level, *counts in zip(_STRESSES[stress][1], *own, strict=True):
            place = {"rule": rule, "hidden": hidden, "stress": stress, "level": level}
            recalled, probes = zip(*counts, strict=True)
            rows[rule, stress, level] = place | pdc_cells(recalled, probes[0])
    engine.folder.stage("tolerance.csv", csv_text([*rows.values()]))
    title = f"Product units: {setting(seed, quick)}, trained on {WRONG_BITS} wrong bits"
    figure, panels = new_figure(len(_STRESSES), title)
    for axes, (stress, (name, levels)) in zip(panels, _STRESSES.items(), strict=True):
        curves = [
            pdc_curve(label, [rows[rule, stress, level] for level in levels], "level")
            for rule, (_, label) in _MEMORIES.items()
        ]
        draw_curves(axes, curves, name, "Pdc: mean and range")
        axes.set_ylim(-0.02, 1.02)
    engine.folder.stage("tolerance.png", figure_bytes(figure))
    return [
        Claim(
            "tolerance",
            f"The network tolerates {what}",
            f"Pdc is at least {_TOLERATED} with {amount}",
            f"{(pdc := rows[_PAPER, stress, level]['pdc']):.3f}",
            pdc >= _TOLERATED,
        )
        for stress, level, what, amount in _CLAIMS
    ]
