"""What a memory is to hold: given patterns, or random libraries of a given size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from assocore.base.cache import digest
from assocore.base.errors import AssocoreError, check_choice, check_range
from assocore.golden.probes import DEFAULT_PROBE_ERRORS, random_states
from assocore.golden.product import train as product
from assocore.golden.train import RULES, choose_kind
from assocore.spec.labels import label_codes
from assocore.spec.limits import MAX_PATTERNS, check_neurons
from assocore.spec.model import Model, as_pairs
from assocore.spec.states import States
from assocore.studies.sweep.grid import MAX_LIBRARY_BITS

IMPORTED = "imported"
# What a model's record says of its patterns, and not of how they were learnt.
_ABOUT_PATTERNS = ("x_shape", "y_shape", "names")


@dataclass(frozen=True, eq=False, kw_only=True)
class Workload:
    """Make one with ``of_patterns``, ``of_model`` or ``random``. ``name`` is for the report.

    A random one has no ``x`` and ``y``, and without ``paired`` each of its patterns recalls itself.
    ``matrix`` is a model that was trained elsewhere, and so can only be rounded.
    """

    kind: str
    rule: str
    n: int
    p: int
    pairs: int
    paired: bool = True
    x: States | None = None
    y: States | None = None
    labels: tuple[str, ...] | None = None
    matrix: Model | None = None
    record: Mapping[str, Any] = field(default_factory=dict)
    usual_probe_errors: float
    name: str

    def __post_init__(self) -> None:
        if self.matrix is None:
            check_choice(f"the rule for kind {self.kind}", self.rule, RULES[self.kind])
        check_neurons(self.n)
        check_neurons(self.p)
        most = product.MAX_PAIRS if self.kind == "product" else MAX_PATTERNS
        if self.is_random:
            most = min(most, MAX_LIBRARY_BITS // (self.n + self.p))
        check_range("the number of pairs", self.pairs, 1, most)
        if self.kind == "hopfield" and self.paired:
            raise AssocoreError("a Hopfield network stores single patterns; for pairs use a BAM")

    @classmethod
    def of_patterns(
        cls,
        x: ArrayLike,
        y: ArrayLike | None = None,
        *,
        labels: Sequence[str] | None = None,
        kind: str | None = None,
        rule: str | None = None,
        record: Mapping[str, Any] | None = None,
        name: str = "given patterns",
    ) -> Self:
        """The arguments are those of ``golden.train.train``, with the same defaults."""
        kind = choose_kind(kind, y is not None or labels is not None)
        if y is None:
            y = x if labels is None else label_codes(labels)
        x, y = as_pairs(x, y)
        return cls(
            **_learning(kind, rule),
            n=x.shape[1],
            p=y.shape[1],
            pairs=len(x),
            paired=labels is not None or not np.array_equal(x, y),
            x=x,
            y=y,
            labels=None if labels is None else tuple(labels),
            record=record or {},
            name=name,
        )

    @classmethod
    def of_model(
        cls,
        model: Model,
        *,
        kind: str | None = None,
        rule: str | None = None,
        name: str = "a model",
    ) -> Self:
        """The model's patterns, learnt again by its rule; an imported matrix is only rounded."""
        if model.x is None:
            raise AssocoreError(
                "exploring needs the stored patterns, and this model keeps none; "
                "import it with --patterns"
            )
        earlier, kind = model.training, kind or model.kind
        check_choice("the kind", kind, RULES)
        own = earlier.get("rule") if kind == model.kind else None
        found = cls.of_patterns(
            model.x,
            model.y,
            labels=model.labels,
            kind=kind,
            rule=rule or (own if own in RULES[kind] else None),
            record={key: earlier[key] for key in _ABOUT_PATTERNS if key in earlier},
            name=name,
        )
        changes: dict[str, Any] = {}
        if own == IMPORTED and rule is None:
            changes = {"rule": IMPORTED, "matrix": model}
        if own and isinstance(errors := earlier.get("probe_errors"), float):
            changes["usual_probe_errors"] = errors
        return cls(**vars(found) | changes)

    @classmethod
    def random(
        cls, n: int, p: int | None, pairs: int, *, kind: str | None = None, rule: str | None = None
    ) -> Self:
        """Without ``p`` a BAM is square, and in the other kinds a pattern recalls itself."""
        kind = choose_kind(kind, True)
        paired = kind == "bam" or p not in (None, n if kind == "hopfield" else None)
        sizes: dict[str, Any] = {"n": n, "p": n if p is None else p, "pairs": pairs}
        return cls(**_learning(kind, rule), **sizes, paired=paired, name="random libraries")

    @property
    def is_random(self) -> bool:
        return self.x is None

    @property
    def is_trained(self) -> bool:
        """Whether a model takes a descent, and is not just a matrix rounded."""
        return self.rule not in ("hebb", IMPORTED)

    def library(self, seed: int) -> tuple[States, States]:
        """The patterns; if they are random, those that ``seed`` draws."""
        if self.x is not None and self.y is not None:
            return self.x, self.y
        random = np.random.default_rng(seed)
        x = random_states(self.pairs, self.n, random)
        return x, random_states(self.pairs, self.p, random) if self.paired else x

    def settings(self) -> dict[str, Any]:
        """All that sets the patterns apart from others."""
        sizes = {name: getattr(self, name) for name in ("n", "p", "pairs", "paired")}
        if self.x is None or self.y is None:
            return sizes | {"patterns": "random"}
        rest = repr((self.labels, dict(self.record)))
        return sizes | {"patterns": digest([self.x.tobytes(), self.y.tobytes(), rest])}


def _learning(kind: str, rule: str | None) -> dict[str, Any]:
    errors = product.DEFAULT_PROBE_ERRORS if kind == "product" else DEFAULT_PROBE_ERRORS
    return {"kind": kind, "rule": rule or RULES[kind][0], "usual_probe_errors": errors}
