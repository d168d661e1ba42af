"""What a host knows of a model in order to score its results: the answers, and their patterns."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from assocore.spec.labels import LabelTable
from assocore.spec.model import Model
from assocore.spec.states import States, other_layer, state_keys

# Noise can wipe out the few ones, or zeros, of a pattern. So a pattern with fewer than this many
# does not compete with the blank and the solid state.
FEWEST_MARKS = 8


@dataclass(frozen=True, eq=False)
class AnswerTable:
    """The distinct stored states of ``layer``, and for each the stored patterns that give it.

    Those of answer i are ``patterns[firsts[i]:firsts[i + 1]]``. With ``labels``, the answers are
    their codes, and a state that is near one counts as that one. ``pairs`` are the rows of those
    patterns in the model's own tables, which are too large to copy.
    """

    layer: str
    stored_answers: States
    stored_patterns: States
    pairs: NDArray[np.intp]
    firsts: NDArray[np.intp]
    labels: LabelTable | None

    @property
    def answers(self) -> States:
        return self.stored_answers[self.pairs[self.firsts[:-1]]]

    @property
    def patterns(self) -> States:
        return self.stored_patterns[self.pairs]

    def find(self, states: States) -> NDArray[np.intp]:
        """The answer that each state is, or -1."""
        keys = self.labels.answer(states) if self.labels else state_keys(states)
        return np.array([self._rows.get(key, -1) for key in keys], np.intp)

    @cached_property
    def _rows(self) -> dict[object, int]:
        if self.labels:
            return {label: row for row, label in enumerate(self.labels.labels)}
        keys = state_keys(self.stored_answers)
        return {keys[pair]: row for row, pair in enumerate(self.pairs[self.firsts[:-1]].tolist())}


@lru_cache(maxsize=2)
def answer_table(model: Model, start: str) -> AnswerTable | None:
    """For recalls from ``start``; None if the model keeps no patterns."""
    labels = LabelTable.of(model) if model.labels else None
    layer = "y" if labels else other_layer(start)
    answers, patterns = model.patterns(layer), model.patterns(start)
    if answers is None or patterns is None:
        return None
    # For each answer, a stored pair for each of its distinct patterns.
    groups: dict[object, dict[bytes, int]] = {}
    keys = zip(model.labels or state_keys(answers), state_keys(patterns), strict=True)
    for pair, (answer, pattern) in enumerate(keys):
        groups.setdefault(answer, {})[pattern] = pair
    pairs = np.array([pair for group in groups.values() for pair in group.values()])
    firsts = np.cumsum([0, *map(len, groups.values())])
    return AnswerTable(layer, answers, patterns, pairs, firsts, labels)
