"""A new model's success on patterns that its training never saw: a test set, or a split."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from assocore.base.errors import AssocoreError
from assocore.golden.conflicts import Rows, distinct_rows
from assocore.golden.held_out import HeldOut
from assocore.golden.measure import SAMPLED_MAPS, Measurer
from assocore.golden.success import stored
from assocore.golden.train import train
from assocore.learning.record import recorded_settings
from assocore.learning.rules import rule_of
from assocore.spec.faults import FaultsLike, as_faults
from assocore.spec.limits import check_seed
from assocore.spec.model import Model
from assocore.spec.progress import Progress
from assocore.spec.states import state_keys
from assocore.studies.core.rate import Rate
from assocore.studies.evaluate import Evaluation, evaluate
from assocore.studies.training import sampled_rate

# With this many different patterns for each label, on average, a model is a classifier.
MANY_EXAMPLES = 10
# A split holds out one in this many of each label's patterns.
_EVERY = 5
_STREAM = 0x73706C74


@dataclass(frozen=True, repr=False)
class HeldOutReport:
    """The ``evaluation`` on a test set, or a split. ``seen`` of its probes are training patterns.

    ``without_threshold`` is the success if no score is too low. ``guessing`` is that of always
    giving the commonest label among the probes, if they have more than one.
    """

    source: Literal["test", "split"]
    evaluation: Evaluation
    with_faults: Rate | None
    without_threshold: float
    guessing: float | None
    seen: int

    def __repr__(self) -> str:
        return repr(self.evaluation)

    def to_json(self) -> dict[str, Any]:
        faulty = self.with_faults and self.with_faults.columns()
        own = {name: value for name, value in vars(self).items() if name != "evaluation"}
        return own | self.evaluation.to_json() | {"with_faults": faulty}


def is_classifier(model: Model) -> bool:
    """Whether its patterns are examples of classes, so that holding each one is not the aim."""
    if model.labels is None or (classes := len(set(model.labels))) < 2:
        return False
    return len(distinct_rows(stored(model, "x"))[0]) >= MANY_EXAMPLES * classes


def measure_test(
    model: Model, test: HeldOut, faults: FaultsLike = None, seed: int = 0
) -> HeldOutReport:
    """The probes get no wrong bits. Under random faults, they are shared out among 16 maps."""
    check_seed(seed)
    found = evaluate(model, test)
    lenient = evaluate(model, test, min_score="none") if found.rejected else found
    with_faults = None
    if asked := as_faults(faults):
        count = len(test.x) + -len(test.x) % (SAMPLED_MAPS if asked.rates else 1)
        rng = np.random.default_rng([_STREAM, seed])
        with_faults = sampled_rate(Measurer(model, test=test), 0, asked, rng, count)
    seen = 0
    if model.x is not None:
        trained = set(state_keys(model.x))
        known = zip(state_keys(test.x), np.ravel(test.x.all(axis=1)).tolist(), strict=True)
        seen = sum(whole and key in trained for key, whole in known)
    return HeldOutReport("test", found, with_faults, lenient.success, guessing(test.labels), seen)


def measure_split(
    model: Model,
    faults: FaultsLike = None,
    seed: int = 0,
    progress: Progress | None = None,
    **options: Any,
) -> HeldOutReport:
    """Train a second model without a fifth of each label's patterns, and test it on those.

    It has the settings that this one records, and any ``options`` of product units.
    """
    check_seed(seed)
    if rule_of(model) is None or not is_classifier(model):
        raise AssocoreError(
            f"a split needs a model that a named rule trained, on {MANY_EXAMPLES} or more "
            "different patterns for each label on average; evaluate it on a test set"
        )
    x, y, labels = stored(model, "x"), stored(model, "y"), np.array(model.labels, object)
    kept, tested = split_rows(model, seed)
    second = train(
        x[kept],
        y[kept],
        labels=list(labels[kept]),
        record=model.training,
        progress=progress and (lambda what, *done: progress(f"{what}, for the split", *done)),
        **recorded_settings(model) | options,
    )
    # Sites are places in the first model, which the second may not have.
    faults = None if as_faults(faults).sites else faults
    test = HeldOut(x[tested], None, tuple(labels[tested]))
    return replace(measure_test(second, test, faults, seed), source="split")


def split_rows(model: Model, seed: int = 0) -> tuple[Rows, Rows]:
    """The rows to train on, and those to test. No copy of a tested pattern is trained on."""
    firsts, copies = distinct_rows(stored(model, "x"))
    classes = np.unique(np.array(model.labels, object), return_inverse=True)[1][firsts]
    shuffled = np.random.default_rng([_STREAM, seed]).permutation(len(firsts))
    order = shuffled[np.argsort(classes[shuffled], kind="stable")]
    places = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    tested = order[places % _EVERY == _EVERY - 1]
    return np.flatnonzero(~np.isin(copies, tested)), np.sort(firsts[tested])


def guessing(labels: tuple[str, ...] | None) -> float | None:
    """The share of the commonest label, if there are several."""
    counts = np.unique(np.array(labels or (), object), return_counts=True)[1]
    return float(counts.max() / counts.sum()) if len(counts) > 1 else None
