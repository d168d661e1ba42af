"""What a recall means to its user: a stored pair or a spurious state, and a label or none."""

from dataclasses import dataclass, replace
from typing import Any

from assocore.base.files import printable
from assocore.golden.recall import stored_pair
from assocore.golden.success import labels_of
from assocore.spec.model import Model
from assocore.spec.recalls import Recalls
from assocore.spec.record import pair_names


@dataclass(frozen=True)
class RecallOutcome:
    """Where one recall ended.

    ``pair`` is the first stored pair equal to the final state, and ``name`` that of its image.
    Without one the state is spurious, and may be the ``complement_of`` a pair. A result that is not
    ``accepted`` has neither a name nor a label, whatever its state.
    """

    model: Model
    pair: int | None
    name: str
    complement_of: int | None
    label: str | None
    accepted: bool = True

    def as_json(self) -> dict[str, Any]:
        """Only what the model can know: nothing without stored patterns."""
        found: dict[str, Any] = {}
        if self.model.x is not None:
            found |= {"pair": self.pair, "spurious": self.pair is None}
        if self.name:
            found["name"] = self.name
        if self.model.labels is not None:
            found["label"] = self.label
        return found

    def phrases(self) -> list[str]:
        """The same in words, which are safe to print."""
        noun = self.model.memory.noun
        found = []
        if self.pair is not None and not self.accepted:
            found.append(f"rejected as too far from {noun} {self.pair}")
        elif self.pair is not None:
            name = f" ({printable(self.name)})" if self.name else ""
            found.append(f"stored {noun} {self.pair}{name}")
        elif self.complement_of is not None:
            found.append(f"spurious state (the complement of {noun} {self.complement_of})")
        elif self.model.x is not None:
            found.append("spurious state")
        if self.model.labels is not None:
            found.append("no label" if self.label is None else f'label "{printable(self.label)}"')
        return found


def outcomes(model: Model, recalls: Recalls) -> list[RecallOutcome]:
    """The outcome of each recall, from any back end."""
    pairs, names = stored_pair(model, recalls), pair_names(model)
    complements = stored_pair(model, replace(recalls, x=-recalls.x, y=-recalls.y))
    labels = labels_of(model, recalls) if model.labels else [None] * len(recalls)
    accepted = [True] * len(recalls) if recalls.accepted is None else recalls.accepted.tolist()
    return [
        RecallOutcome(model, pair, "", complement, label, passed)
        if pair is None
        else RecallOutcome(model, pair, names[pair] if passed else "", None, label, passed)
        for pair, complement, label, passed in zip(
            pairs, complements, labels, accepted, strict=True
        )
    ]
