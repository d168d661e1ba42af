"""A test set: probes that training never saw, and what each should give."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from assocore.base.cache import digest
from assocore.base.errors import AssocoreError
from assocore.golden.conflicts import Rows
from assocore.golden.success import Expected, Labels, label_table
from assocore.spec.model import Model
from assocore.spec.recalls import Request
from assocore.spec.states import States, as_states

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Probes ``x``, in which 0 is an unknown bit, with a row of ``y`` or a label for each.

    It holds nothing of a model, so it can judge any that has its sizes.
    """

    x: States
    y: States | None
    labels: tuple[str, ...] | None

    @classmethod
    def of(
        cls,
        model: Model,
        x: ArrayLike,
        y: ArrayLike | Sequence[str] | None = None,
        mask: ArrayLike | None = None,
    ) -> Self:
        """The set, if it suits the model. Without ``y``, a single layer should give ``x`` back."""
        probes = Request.checked(model, x, mask=mask).probes
        if y is None and not model.memory.single_layer:
            raise AssocoreError("give y: for each row of x, the label or the pattern that is right")
        given: Any = Request.checked(model, x).probes if y is None else y
        if y is None and not given.all():
            raise AssocoreError("x has unknown bits, so give y: the whole patterns")
        # Labels have no rows. For one probe, several numbers are one pattern.
        flat = y is not None and hasattr(y, "__len__") and not any(map(np.ndim, given))
        if flat and not len(probes) == 1 < len(given):
            return cls(probes, None, _labels(model, given, len(probes)))
        states = as_states(given, "y")
        if len(states) != len(probes):
            raise AssocoreError(
                f"x has {len(probes)} patterns and y has {len(states)}; they pair up row by row"
            )
        if states.shape[1] != model.p:
            raise AssocoreError(f"y has {states.shape[1]} bits, but layer y has {model.p} neurons")
        return cls(probes, states, None)

    def expected(self, model: Model, rows: Rows | slice = slice(None)) -> Expected:
        """What the judge asks of the recalls of these rows."""
        if self.y is not None:
            return {"y": self.y[rows]}
        return Labels(list(np.array(self.labels, object)[rows]), label_table(model))

    @cached_property
    def hash(self) -> str:
        """SHA-256 of the content, for the settings of a study."""
        answers = [self.y.tobytes()] if self.y is not None else self.labels or ()
        return digest([str(self.x.shape), self.x.tobytes(), *answers])


def _labels(model: Model, given: Sequence[object], count: int) -> tuple[str, ...]:
    if model.labels is None:
        raise AssocoreError("this model has no labels; give y as a pattern for each row of x")
    texts = tuple(map(str, given))
    if len(texts) != count:
        raise AssocoreError(f"x has {count:,} patterns, but there are {len(texts):,} labels")
    if set(texts).isdisjoint(model.labels):
        problem = f"the model knows none of these labels, such as {texts[0]!r}"
        if not set(map(_loosely, texts)).isdisjoint(map(_loosely, model.labels)):
            raise AssocoreError(f"{problem}; write them as it does, such as {model.labels[0]!r}")
        log.warning("%s, so every probe should be rejected", problem)
    return texts


def _loosely(label: str) -> str:
    """Without what often differs between two files of the same labels: spaces, and 1.0 for 1."""
    return label.strip().removesuffix(".0")
