"""The one judge of success. Every figure of training and of the studies is a count of its flags."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from assocore.base.errors import AssocoreError
from assocore.golden.conflicts import Rows
from assocore.golden.protection import Flags
from assocore.spec.labels import LabelTable
from assocore.spec.model import Model
from assocore.spec.recalls import Recalls
from assocore.spec.states import States


class Labels(NamedTuple):
    """A label for each recall, and the table that gives a state of y its label.

    Their ``codes``, if given, spare a state that is far from its own the search among all others.
    """

    texts: Sequence[str]
    table: LabelTable
    codes: States | None = None


# What the recalls should give: by layer, a state for each; or else their labels.
Expected = Mapping[str, States] | Labels


def succeeded(recalls: Recalls, expected: Expected, *, fixed_point: bool = False) -> Flags:
    """Whether each recall converged on what is expected, and was not rejected.

    A ``fixed_point`` is not only reached: no state on the way may be wrong. That is asked of a
    stored pattern without errors, unless its label alone counts.
    """
    right = ends_on(recalls, expected) & recalls.answered
    if fixed_point and not isinstance(expected, Labels):
        right &= recalls.half_steps <= len(expected)
    return right


def ends_on(recalls: Recalls, expected: Expected) -> Flags:
    """Whether each last state is the expected one, even if the recall merely stopped there."""
    if isinstance(expected, Labels):
        texts, table, codes = expected
        near = np.ones(len(recalls), np.bool_)
        if codes is not None:
            near &= (recalls.y != codes).sum(axis=1) <= table.radius
        if len(rows := np.flatnonzero(near)):
            answers = zip(rows.tolist(), table.answer(recalls.y[rows]), strict=True)
            near[rows] = [texts[row] == answer for row, answer in answers]
        return near
    same = [(getattr(recalls, layer) == states).all(axis=1) for layer, states in expected.items()]
    return np.asarray(np.logical_and.reduce(same))


def stored_pairs(model: Model, rows: Rows | slice, by_label: bool = False) -> Expected:
    """The stored pairs in ``rows``, in every layer that a recall computes; or their labels.

    Several x may share a label, and its code leads back to one of them only.
    """
    if by_label:
        labels = model.labels or ()
        texts = labels[rows] if isinstance(rows, slice) else [labels[row] for row in rows]
        return Labels(texts, label_table(model), stored(model, "y")[rows])
    return {layer: stored(model, layer)[rows] for layer in model.layers}


def labels_of(model: Model, recalls: Recalls) -> list[str | None]:
    """Each recall's label; None if it was rejected, did not converge or is near no label's code."""
    found = zip(label_table(model).answer(recalls.y), recalls.answered.tolist(), strict=True)
    return [label if answered else None for label, answered in found]


@lru_cache(maxsize=1)
def label_table(model: Model) -> LabelTable:
    """A campaign asks for it several times under every fault map."""
    return LabelTable.of(model)


def stored(model: Model, layer: str) -> States:
    if (patterns := model.patterns(layer)) is None:
        raise AssocoreError(
            "this needs the stored patterns, and the model keeps none; import it with --patterns"
        )
    return patterns
