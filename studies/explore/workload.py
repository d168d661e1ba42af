"""What a memory is to hold: given patterns, or random libraries of a given size."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from assocore.base.cache import digest
from assocore.base.errors import AssocoreError, check_range
from assocore.golden.held_out import HeldOut
from assocore.golden.imported import import_weights
from assocore.golden.probes import random_states
from assocore.golden.train import train
from assocore.learning.arguments import labelled_pairs
from assocore.learning.rounding import matrix_model
from assocore.learning.rules import CUSTOM, HEBB, RULES, RuleFunction, find_rule, rule_of
from assocore.spec.config import core_config
from assocore.spec.core import CoreConfig
from assocore.spec.dataset import Dataset
from assocore.spec.kinds import Kind, choose_kind, kind_named
from assocore.spec.limits import MAX_PATTERNS, check_neurons
from assocore.spec.model import Model
from assocore.spec.states import States
from assocore.studies.core.axes import MAX_LIBRARY_BITS

IMPORTED = "imported"
# What a model's record says of its patterns, and not of how they were learnt.
_ABOUT_PATTERNS = ("x_shape", "y_shape", "x_steps", "y_steps", "names")


@dataclass(frozen=True, eq=False, kw_only=True)
class Workload:
    """Make one with ``of_patterns``, ``of_model`` or ``random``. ``name`` is for the report.

    A random one has no ``x`` and ``y``, and without ``paired`` each of its patterns recalls itself.
    ``matrix`` is a model that was trained elsewhere, and so can only be rounded. With
    ``draws_codes``, each training draws the labels' codes from its own seed, as ``train`` does.
    With a ``test`` set, success means success on that. ``options`` are the rule's own, and
    ``arguments`` those with which ``assocore train`` reads the same patterns.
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
    draws_codes: bool = False
    matrix: Model | None = None
    test: HeldOut | None = None
    record: Mapping[str, Any] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    arguments: tuple[str, ...] = ()
    usual_probe_errors: float
    name: str

    def __post_init__(self) -> None:
        check_neurons(self.n)
        check_neurons(self.p)
        most = MAX_PATTERNS if self.matrix or self.memory.keys else RULES[self.rule].most_pairs
        if self.is_random:
            most = min(most, MAX_LIBRARY_BITS // (self.n + self.p))
        check_range("the number of pairs", self.pairs, 1, most)
        self.memory.check_paired(self.paired)

    @classmethod
    def of(cls, source: "Workload | Model | Dataset | ArrayLike", **settings: Any) -> "Workload":
        """From whatever has patterns. ``settings`` are those of ``of_patterns``."""
        if isinstance(source, Workload | Model | Dataset):
            taken = () if isinstance(source, Workload) else ("kind", "rule")
            if name := next((name for name in settings if name not in taken), None):
                raise AssocoreError(f"a {type(source).__name__} has its own {name}; leave it out")
        if isinstance(source, Workload):
            return source
        if isinstance(source, Model):
            return cls.of_model(source, **settings)
        if isinstance(source, Dataset):
            settings |= {"y": source.y, "labels": source.labels, "record": source.record}
            source = source.x
        return cls.of_patterns(source, **settings)

    @classmethod
    def of_patterns(
        cls,
        x: ArrayLike,
        y: ArrayLike | None = None,
        *,
        labels: Sequence[str] | None = None,
        kind: str | None = None,
        rule: str | RuleFunction | None = None,
        record: Mapping[str, Any] | None = None,
        name: str = "given patterns",
    ) -> Self:
        """The arguments are those of ``golden.train.train``, with the same defaults."""
        memory = choose_kind(kind, y is not None or labels is not None)
        draws_codes = y is None and labels is not None
        x, y, texts = labelled_pairs(memory, x, y, labels)
        if callable(rule):
            result = rule(x.astype(np.float64), y.astype(np.float64))
            weights, thresholds = result if isinstance(result, tuple) else (result, None)
            about: dict[str, Any] = {"labels": texts, "kind": memory.name, "record": record}
            own = import_weights(weights, thresholds=thresholds, x=x, y=y, **about)
            return cls.of_model(own, name=name)
        return cls(
            **_learning(memory, rule),
            n=x.shape[1],
            p=y.shape[1],
            pairs=len(x),
            paired=labels is not None or not np.array_equal(x, y),
            x=x,
            y=y,
            labels=texts,
            draws_codes=draws_codes,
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
        same, own = kind == model.kind, rule_of(model)
        found = cls.of_patterns(
            model.x,
            model.y,
            labels=model.labels,
            kind=kind,
            rule=rule or (own.name if same and own else None),
            record={key: earlier[key] for key in _ABOUT_PATTERNS if key in earlier},
            name=name,
        )
        changes: dict[str, Any] = {}
        if same and rule is None and earlier.get("rule") in (IMPORTED, CUSTOM):
            changes = {"rule": IMPORTED, "matrix": model}
        if same and own and own.name == found.rule and model.memory.keys:
            changes["options"] = {name: earlier[name] for name in own.options if name in earlier}
        if same and isinstance(errors := earlier.get("probe_errors"), float):
            changes["usual_probe_errors"] = errors
        return replace(found, **changes)

    @classmethod
    def random(
        cls, n: int, p: int | None, pairs: int, *, kind: str | None = None, rule: str | None = None
    ) -> Self:
        """Without ``p`` a BAM is square, and in the other kinds a pattern recalls itself."""
        memory = choose_kind(kind, True)
        paired = memory.bidirectional or p not in (None, n if memory.single_layer else None)
        sizes: dict[str, Any] = {"n": n, "p": n if p is None else p, "pairs": pairs}
        return cls(**_learning(memory, rule), **sizes, paired=paired, name="random libraries")

    @property
    def is_random(self) -> bool:
        return self.x is None

    @property
    def is_trained(self) -> bool:
        """Whether a model takes a descent, and is not just a matrix rounded."""
        return self.matrix is None and RULES[self.rule].descends

    @property
    def learns_thresholds(self) -> bool:
        return self.is_trained and RULES[self.rule].thresholds

    @property
    def adapts(self) -> bool:
        """Whether its rule trains under the faults."""
        return self.matrix is None and RULES[self.rule].adapts

    @property
    def rule_title(self) -> str:
        return "an imported matrix" if self.matrix else RULES[self.rule].title

    @property
    def memory(self) -> Kind:
        return kind_named(self.kind)

    def library(self, seed: int) -> tuple[States, States]:
        """The patterns; if they are random, those that ``seed`` draws."""
        if self.x is not None and self.y is not None:
            return self.x, self.y
        random = np.random.default_rng(seed)
        x = random_states(self.pairs, self.n, random)
        return x, random_states(self.pairs, self.p, random) if self.paired else x

    @cached_property
    def outline(self) -> Model:
        """A model that takes no time to make, and has the patterns' sizes, shapes and labels."""
        x, y = self.library(0)
        about: dict[str, Any] = {"labels": self.labels, "record": self.record, "min_score": "none"}
        return train(x, y if self.paired else None, rule=HEBB.name, format="binary", **about)

    @cached_property
    def core(self) -> CoreConfig:
        """Its core in some format. How many keys there are, only a model can tell."""
        if self.matrix or not self.memory.keys:
            blank = {"format": "binary", "codes": np.broadcast_to(np.uint8(0), (self.p, self.n))}
            return core_config(self.matrix or matrix_model(self.memory, **blank))
        about: dict[str, Any] = {"labels": self.labels, "record": self.record, **self.options}
        return core_config(train(*self.library(0), kind=self.kind, rule=self.rule, **about))

    def tested(self, test: HeldOut | tuple[Any, Any]) -> Self:
        """With a test set: probes, and the label or the pattern that each should give."""
        if self.is_random:
            raise AssocoreError("random patterns have no test set; give patterns to learn")
        if not isinstance(test, HeldOut):
            if not isinstance(test, tuple) or len(test) != 2:
                raise AssocoreError("give the test set as (x, y), where y has labels or patterns")
            test = HeldOut.of(self.outline, *test)
        return replace(self, test=test)

    def as_kind(self, kind: Kind, keys: int | None = None) -> Self:
        """The same patterns in another kind, or in so many trained ``keys`` if the kind has any."""
        options = {"keys": keys} if keys is not None and kind.keys else {}
        if kind is self.memory and not options:
            return self
        shared = not (self.matrix or options) and kind.name in RULES[self.rule].kinds
        learning = _learning(kind, find_rule(kind, self.rule if shared else None, options).name)
        return replace(self, **learning, options=options, matrix=None)

    def pinned(self, seed: int) -> Self:
        """With the one library that ``seed`` draws."""
        x, y = self.library(seed)
        return replace(self, x=x, y=y)

    @cached_property
    def key(self) -> str:
        """Sets its models apart from those of any other workload in a folder."""
        rule = self.matrix.hash if self.matrix else self.rule + RULES[self.rule].revision
        learning = self.kind, rule, self.draws_codes, dict(self.options)
        return digest([json.dumps([self.settings(), *learning])])[:16]

    def settings(self) -> dict[str, Any]:
        """All that sets the patterns apart from others."""
        sizes = {name: getattr(self, name) for name in ("n", "p", "pairs", "paired")}
        if self.x is None or self.y is None:
            return sizes | {"patterns": "random"}
        rest = repr((self.labels, dict(self.record)))
        return sizes | {"patterns": digest([self.x.tobytes(), self.y.tobytes(), rest])}


def _learning(kind: Kind, rule: str | None) -> dict[str, Any]:
    learner = find_rule(kind, rule)
    return {"kind": kind.name, "rule": learner.name, "usual_probe_errors": learner.probe_errors}
