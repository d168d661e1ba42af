"""A model on patterns that it may never have seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from assocore.golden.held_out import HeldOut
from assocore.golden.probes import with_errors
from assocore.golden.success import labels_of, succeeded
from assocore.sim.recall import recall
from assocore.spec.base_model import MinScore
from assocore.spec.faults import FaultsLike, as_faults
from assocore.spec.limits import DEFAULT_HALF_STEPS, check_seed
from assocore.spec.model import Model
from assocore.spec.unknown_bits import with_nan
from assocore.studies.core.baseline import match_nearest
from assocore.studies.core.rate import Rate

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Shares of ``count`` probes: ``success``, ``rejected`` and ``wrong`` add up to 1.

    A probe is ``rejected`` if it scores too little, does not converge, or is near no label.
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

    def to_json(self) -> dict[str, Any]:
        """As ``evaluate --json`` prints it. A key must be a text, so no label is the empty one."""
        (found,) = self.rows()
        if self.confusion is not None:
            found["confusion"] = {label: Counter[str]() for label in self.confusion}
            for label, answers in self.confusion.items():
                for answer, count in answers.items():
                    found["confusion"][label][answer or ""] += count
        return found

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
    x: ArrayLike | HeldOut,
    y: ArrayLike | Sequence[str] | None = None,
    *,
    on: str = "golden",
    faults: FaultsLike = None,
    probe_errors: float = 0,
    mask: ArrayLike | None = None,
    min_score: MinScore = None,
    max_half_steps: int = DEFAULT_HALF_STEPS,
    lanes: int | None = None,
    seed: int = 0,
) -> Evaluation:
    """Recall each row of ``x``, and judge layer y against that of ``y``: a label or a pattern.

    Without ``y``, each row of a single layer must give itself. ``seed`` places the probe errors,
    and all probes meet the one map of ``faults``. The other arguments are those of ``recall``.
    """
    check_seed(seed)
    test = x if isinstance(x, HeldOut) else HeldOut.of(model, x, y, mask)
    expected, probes = test.expected(model), with_errors(test.x, probe_errors, seed)
    how: dict[str, Any] = {"on": on, "max_half_steps": max_half_steps, "lanes": lanes}
    recalls = recall(model, with_nan(probes), faults=as_faults(faults), min_score=min_score, **how)
    right, rejected = succeeded(recalls, expected), ~recalls.answered
    confusion = nearest = None
    if test.labels is not None:
        answers = labels_of(model, recalls)
        rejected = np.array([answer is None for answer in answers])
        confusion = {label: dict[str | None, int]() for label in test.labels}
        for (label, answer), count in Counter(zip(test.labels, answers, strict=True)).items():
            confusion[label][answer] = count
    if model.x is not None and model.y is not None:
        nearest = float(succeeded(match_nearest(model.x, model.y, probes), expected).mean())
    rate, shares = Rate.of(right), (float(rejected.mean()), float((~right & ~rejected).mean()))
    return Evaluation(len(probes), rate.success, *shares, *rate.interval, nearest, confusion)
