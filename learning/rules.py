"""The table of learning rules."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assocore.base.errors import AssocoreError, check_choice
from assocore.golden.hebb import hebb
from assocore.golden.probes import DEFAULT_PROBE_ERRORS
from assocore.golden.product import train as product
from assocore.golden.product.precision import DEFAULT_FORMAT
from assocore.learning.keys.train import store_patterns, train_prototypes
from assocore.learning.margin.train import train_margin
from assocore.learning.request import TrainingRequest
from assocore.learning.rounding import rounded_model
from assocore.quant import Format
from assocore.spec.kinds import KINDS, Kind
from assocore.spec.limits import MAX_PATTERNS, MAX_SLOTS
from assocore.spec.model import Model

# The format of Leung, Sum and Ho's paper.
PAPER_FORMAT = Format(4, 1)
# From x and y, a row a pair, to the p x n matrix W, or to a tuple of W and its thresholds.
RuleFunction = Callable[[NDArray[Any], NDArray[Any]], ArrayLike | tuple[ArrayLike, ArrayLike]]


@dataclass(frozen=True, kw_only=True)
class Rule:
    """``learn`` makes a model of one of ``kinds``. ``options`` are arguments of its own.

    A rule that ``descends`` trains through the rounding, and takes seconds; any other rounds a
    matrix once. One that ``adapts`` trains under faults and can start from another model. Only one
    with ``thresholds`` makes any. ``extends`` says that a model records all that adding patterns
    needs, and ``figures`` names the measurements that it records. ``advice`` is for patterns that
    it does not hold.
    ``revision`` marks its stored work, and changes whenever its models do; release 0.1 had none.
    """

    name: str
    title: str
    kinds: tuple[str, ...]
    learn: Callable[[TrainingRequest], Model]
    format: Format = PAPER_FORMAT
    probe_errors: float = DEFAULT_PROBE_ERRORS
    most_pairs: int = MAX_PATTERNS
    options: tuple[str, ...] = ()
    figures: tuple[str, ...] = ()
    descends: bool = False
    adapts: bool = False
    thresholds: bool = False
    extends: bool = False
    advice: str = ""
    revision: str = ""


def _rounded(
    name: str, asked: TrainingRequest, weights: ArrayLike, thresholds: ArrayLike | None = None
) -> Model:
    settings = name, asked.fmt, asked.scale, asked.rounding, asked.seed
    # The Hebb rule keeps one scale, and so the symmetric matrix of the papers and of the theory.
    return rounded_model(
        asked.kind, weights, thresholds, *settings, scale_rows=name == CUSTOM, x=asked.x, y=asked.y
    )


def _by_function(function: RuleFunction, asked: TrainingRequest) -> Model:
    # As floats, since a product of the states' own bytes would overflow without a word.
    result = function(asked.x.astype(np.float64), asked.y.astype(np.float64))
    weights, thresholds = result if isinstance(result, tuple) else (result, None)
    if np.shape(weights) != (shape := (asked.y.shape[1], asked.x.shape[1])):
        raise AssocoreError(
            f"the rule must return a {shape[0]} x {shape[1]} matrix, with a row for each neuron "
            f"of y, not {'None' if weights is None else f'one of shape {np.shape(weights)}'}"
        )
    return _rounded(CUSTOM, asked, weights, thresholds)


def _product_units(name: str, asked: TrainingRequest) -> Model:
    names = "fmt", "scale", "rounding", "probe_errors", "seed", "progress"
    settings = {each: getattr(asked, each) for each in names}
    return product.train_product(asked.x, asked.y, rule=name, **settings, **asked.options).model


CUSTOM = "custom"
MATRIX_KINDS = tuple(name for name, kind in KINDS.items() if kind.matrix)

MARGIN = Rule(
    name="margin",
    title="the margin rule",
    kinds=("bam", "hopfield"),
    learn=train_margin,
    format=Format(2, 3),
    descends=True,
    adapts=True,
    thresholds=True,
    extends=True,
    advice="With --kind nearest, each pattern has a key of its own and is held",
    revision="2",
)
HEBB = Rule(
    name="hebb",
    title="the Hebb rule",
    kinds=MATRIX_KINDS,
    learn=lambda asked: _rounded("hebb", asked, hebb(asked.x, asked.y)),
    extends=True,
    advice="The Hebb rule holds few patterns, and fewer that are alike; try --rule margin",
)
_PRODUCT_RULES = (
    Rule(
        name=name,
        title=f"the {name} rule",
        kinds=("product",),
        learn=partial(_product_units, name),
        format=DEFAULT_FORMAT,
        probe_errors=product.DEFAULT_PROBE_ERRORS,
        most_pairs=product.MAX_PAIRS,
        options=("hidden", "exponent_format", "table_bits", "cosine_bits", "target"),
        figures=product.FIGURES,
        descends=True,
    )
    for name in product.RULES
)
PATTERNS = Rule(
    name="patterns",
    title="a key for each pattern",
    kinds=("nearest",),
    learn=store_patterns,
    format=Format.parse("binary"),
    most_pairs=MAX_SLOTS,
    options=("slots",),
    thresholds=True,
    extends=True,
)
PROTOTYPES = Rule(
    name="prototypes",
    title="trained keys",
    kinds=("nearest",),
    learn=train_prototypes,
    format=PATTERNS.format,
    probe_errors=0.1,
    options=("slots", "keys", "jitter"),
    descends=True,
    thresholds=True,
    extends=True,
    advice="Try more --keys, or leave that out for a key for each pattern",
)
# The first rule of each kind is its default.
RULES = {rule.name: rule for rule in (MARGIN, HEBB, *_PRODUCT_RULES, PATTERNS, PROTOTYPES)}


def find_rule(
    kind: Kind, rule: str | RuleFunction | None = None, options: Iterable[str] = ()
) -> Rule:
    """The kind's rule of that name, or a user's own function as a rule.

    By default it is the kind's first rule that takes all the ``options``.
    """
    if callable(rule):
        if not kind.matrix:
            raise AssocoreError(f"a function gives one matrix, which a {kind.title} is not")
        learn = partial(_by_function, rule)
        return Rule(name=CUSTOM, title="your own rule", kinds=MATRIX_KINDS, learn=learn)
    names = [name for name, each in RULES.items() if kind.name in each.kinds]
    able = [name for name in names if set(options) <= set(RULES[name].options)]
    name = (able or names)[0] if rule is None else rule
    check_choice(f"the rule for kind {kind.name}", name, names)
    return RULES[name]


def rule_of(model: Model) -> Rule | None:
    """The rule that a model records, unless its matrix came from elsewhere."""
    rule = RULES.get(str(model.training.get("rule")))
    return rule if rule and model.kind in rule.kinds else None
