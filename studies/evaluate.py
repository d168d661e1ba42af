"""A model on patterns that it may never have seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from assocore.base.errors import AssocoreError
from assocore.golden.probes import with_errors
from assocore.golden.success import Expected, Labels, succeeded
from assocore.sim.recall import recall
from assocore.spec.base_model import as_pairs
from assocore.spec.faults import FaultsLike, as_faults
from assocore.spec.labels import LabelTable
from assocore.spec.limits import DEFAULT_HALF_STEPS, check_seed
from assocore.spec.model import Model
from assocore.spec.states import States, as_states
from assocore.studies.core.baseline import match_nearest
from assocore.studies.core.rate import Rate

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Shares of ``count`` probes: ``success``, ``rejected`` and ``wrong`` add up to 1.

    ``rejected`` probes get no label, which is so if a recall does not converge.
    ``nearest_neighbour`` is the success of the nearest stored pattern, if the model keeps any.
    With labels, ``confusion`` counts the answers to each; None stands for no label.
    """

    count: int
    success: float
    rejected: float
    wrong: float
    ci_low: float
    ci_high: float
    nearest_neighbour: float | None
    confusion: dict[str, dict[str | None, int]] | None

    def __repr__(self) -> str:
        return (
            f"<success {self.success:.3f} ({self.ci_low:.3f} to {self.ci_high:.3f}) on "
            f"{self.count:,} probes; rejected {self.rejected:.3f}, wrong {self.wrong:.3f}>"
        )

    def rows(self) -> list[dict[str, Any]]:
        """One row, of all but the confusion."""
        return [{name: value for name, value in vars(self).items() if name != "confusion"}]

    def plot(self) -> "Figure":
        """The three shares, as bars."""
        from assocore.base.figures import COLOURS, new_figure

        figure, (axes,) = new_figure(1, f"{self.count:,} probes")
        shares = {name: getattr(self, name) for name in ("success", "rejected", "wrong")}
        axes.bar(list(shares), list(shares.values()), color=COLOURS[:3])
        axes.vlines("success", self.ci_low, self.ci_high, "black")
        axes.set(ylabel="share of probes", ylim=(0, 1.02))
        return figure


def evaluate(
    model: Model,
    x: ArrayLike,
    y: ArrayLike | Sequence[str] | None = None,
    *,
    on: str = "golden",
    faults: FaultsLike = None,
    probe_errors: float = 0,
    max_half_steps: int = DEFAULT_HALF_STEPS,
    lanes: int | None = None,
    seed: int = 0,
) -> Evaluation:
    """Recall each row of ``x``, and judge layer y against that of ``y``: a label or a pattern.

    Without ``y``, each row of a single layer must give itself. ``seed`` places the probe errors,
    and all probes meet the one map of ``faults``.
    """
    check_seed(seed)
    patterns = as_states(x, "x")
    expected, probes = _expected(model, patterns, y), with_errors(patterns, probe_errors, seed)
    how: dict[str, Any] = {"on": on, "max_half_steps": max_half_steps, "lanes": lanes}
    recalls = recall(model, probes, faults=as_faults(faults), **how)
    right, rejected = succeeded(recalls, expected), np.zeros(len(probes), np.bool_)
    confusion = nearest = None
    if model.labels is not None:
        found = zip(LabelTable.of(model).answer(recalls.y), recalls.converged, strict=True)
        answers = [label if converged else None for label, converged in found]
        rejected = np.array([answer is None for answer in answers]) & ~right
        if isinstance(expected, Labels):
            confusion = {label: dict[str | None, int]() for label in expected.texts}
            for (label, answer), count in Counter(
                zip(expected.texts, answers, strict=True)
            ).items():
                confusion[label][answer] = count
    if model.x is not None and model.y is not None:
        nearest = float(succeeded(match_nearest(model.x, model.y, probes), expected).mean())
    rate, shares = Rate.of(right), (float(rejected.mean()), float((~right & ~rejected).mean()))
    return Evaluation(len(probes), rate.success, *shares, *rate.interval, nearest, confusion)


def _expected(model: Model, x: States, y: Any) -> Expected:
    if y is None and not model.memory.single_layer:
        raise AssocoreError("give y: for each row of x, the label or the pattern that is right")
    # Labels have no rows. For one probe, several numbers are one pattern.
    if hasattr(y, "__len__") and not any(map(np.ndim, y)) and not len(x) == 1 < len(y):
        if model.labels is None:
            raise AssocoreError("this model has no labels; give y as a pattern for each row of x")
        texts, table = list(map(str, y)), LabelTable.of(model)
        if len(texts) != len(x):
            raise AssocoreError(f"x has {len(x):,} patterns, but there are {len(texts):,} labels")
        if set(texts).isdisjoint(table.labels):
            raise AssocoreError(f"the model knows none of these labels, such as {texts[0]!r}")
        return Labels(texts, table)
    states = as_pairs(x, x if y is None else y)[1]
    if states.shape[1] != model.p:
        raise AssocoreError(f"y has {states.shape[1]} bits, but layer y has {model.p} neurons")
    return {"y": states}
