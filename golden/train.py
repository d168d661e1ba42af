"""From patterns to a quantised model, for every kind of memory and every rule."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from assocore.base.arguments import check_keywords
from assocore.base.errors import AssocoreError, check_choice
from assocore.golden.calibration import calibrated
from assocore.learning.arguments import chosen_format, labelled_pairs
from assocore.learning.record import recorded_settings
from assocore.learning.request import TrainingRequest
from assocore.learning.rules import RULES, Rule, RuleFunction, find_rule, rule_of
from assocore.quant import Format
from assocore.quant.scale import Scale
from assocore.spec.base_model import MinScore, as_pairs, check_min_score
from assocore.spec.faults import NO_FAULTS, FaultsLike, as_faults
from assocore.spec.kinds import choose_kind
from assocore.spec.labels import LabelTable
from assocore.spec.model import Model
from assocore.spec.progress import Progress
from assocore.spec.protection import PROTECTIONS
from assocore.spec.states import States, as_states

_ONE_THREAD_PRODUCTS = 1 << 27


def train(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    kind: str | None = None,
    rule: str | RuleFunction | None = None,
    format: Format | str | None = None,
    fmt: Format | str | None = None,
    scale: Scale = "auto",
    rounding: str = "nearest-even",
    probe_errors: float | None = None,
    faults: FaultsLike = NO_FAULTS,
    protection: str = "none",
    labels: Sequence[str] | None = None,
    thresholds: bool | None = None,
    min_score: MinScore = None,
    initial: Model | None = None,
    record: Mapping[str, Any] | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    **options: Any,
) -> Model:
    """Learn to give each row of ``y`` from that of ``x``, or each row of ``x`` from itself.

    ``kind`` is by default a BAM with ``y`` or ``labels``, and a Hopfield network without. Labels,
    a text for each row, get codes of their own unless ``y`` has them. ``record`` is added to the
    model's record of training, and ``options`` are a rule's own, as in ``train_product``.
    ``rule`` is a name, or a function from x and y to the real p x n matrix, which is rounded once.
    ``fmt`` is another spelling of ``format``.

    The margin rule learns on probes with ``probe_errors`` and under fresh maps of ``faults``, as
    the model's ``protection`` lets them through; the Hebb rule takes no notice of either.
    ``thresholds`` forces or forbids them. With ``initial``, a model of the same patterns in a wide
    format, the margin rule only adapts that to ``format``.

    A best-match memory has a key for each pattern, or else ``keys`` trained ones, in ``slots``
    rows. ``jitter`` trains them on images moved by that many pixels, of the record's ``x_shape``.

    The rejection threshold is calibrated to pass probes with ``probe_errors``, unless ``min_score``
    gives it, or is ``"none"``.

    >>> model = train([[1, 0, 1, 0, 1, 0], [1, 1, 1, 0, 0, 0]], labels=["even", "left"])
    >>> model.kind, model.training["rule"], str(model.format)
    ('bam', 'margin', 'e2m3')
    """
    memory = choose_kind(kind, y is not None or labels is not None)
    learner = find_rule(memory, rule, (name for name in options if options[name] is not None))
    _check_options(learner, options)
    check_choice("the protection", protection, PROTECTIONS)
    check_min_score(min_score)
    if thresholds and not learner.thresholds:
        raise AssocoreError("only the margin rule and best-match memories have thresholds")
    if initial is not None and not learner.adapts:
        raise AssocoreError("only the margin rule starts from another model")
    x, y, texts = labelled_pairs(memory, x, y, labels, seed)
    asked = TrainingRequest(
        kind=memory,
        x=x,
        y=y,
        labels=texts,
        fmt=chosen_format(format, fmt, learner.format),
        scale=scale,
        rounding=rounding,
        probe_errors=learner.probe_errors if probe_errors is None else probe_errors,
        faults=as_faults(faults),
        protection=protection,
        thresholds=thresholds,
        initial=initial,
        seed=seed,
        progress=progress or (lambda *_: None),
        options={name: value for name, value in options.items() if name in learner.options},
        record=record or {},
    )
    # A descent makes thousands of small products. Threads gain nothing on them, and on a busy
    # machine they wait for one another at each, which makes seconds into minutes.
    small = learner.descends and x.size * max(x.shape[1], y.shape[1]) <= _ONE_THREAD_PRODUCTS
    with threadpool_limits(1) if small else nullcontext():
        model = learner.learn(asked)
    training = {**(record or {}), **model.training}
    if probe_errors is not None:
        training.setdefault("probe_errors", float(probe_errors))
    if min_score is not None:
        training["min_score"] = min_score if min_score == "none" else int(min_score)
    model = replace(model, labels=texts, protection=protection, training=training)
    return calibrated(model, asked.probe_errors, min_score)


def add_patterns(
    model: Model,
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    labels: Sequence[str] | None = None,
    record: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Model:
    """The model with more patterns: all are learnt afresh, with the settings that it records.

    Adding to rounded weights would drift, and would favour the patterns that came last. Old labels
    keep their codes. ``options``, such as more ``slots``, overrule the record.
    """
    rule = rule_of(model)
    if rule is None or not rule.extends or model.x is None or model.y is None:
        raise AssocoreError(
            "patterns can be added neither to an imported or custom matrix nor to product units; "
            "train a new one on all of them"
        )
    settings = recorded_settings(model) | options
    x, y = as_pairs(x, _partners(model, as_states(x, "x"), y, labels))
    if (x.shape[1], y.shape[1]) != (model.n, model.p):
        raise AssocoreError(
            f"the new patterns have {x.shape[1]} and {y.shape[1]} bits, "
            f"but the model's have {model.n} and {model.p}"
        )
    return train(
        np.vstack([model.x, x]),
        np.vstack([model.y, y]),
        labels=None if model.labels is None or labels is None else (*model.labels, *labels),
        record={**model.training, **(record or {})},
        progress=progress,
        **settings,
    )


def _check_options(rule: Rule, options: Mapping[str, Any]) -> None:
    owners = {name: each for each in RULES.values() for name in each.options}
    check_keywords(train, options, more=owners)
    for name in (name for name in options if name not in rule.options):
        owner = owners[name]
        if options[name] is not None:
            need = (
                f'rule="{owner.name}"' if owner.kinds == rule.kinds else f'kind="{owner.kinds[0]}"'
            )
            raise AssocoreError(f"{name} is not for {rule.title}; it needs {need}")


def _partners(
    model: Model, x: States, y: ArrayLike | None, labels: Sequence[str] | None
) -> ArrayLike:
    if (labels is None) != (model.labels is None):
        need = "takes no labels" if model.labels is None else "needs a label for each new pattern"
        raise AssocoreError(f"this model {need}")
    if labels is not None:
        table = LabelTable.of(model).extended(labels, model.training.get("seed", 0))
        return table.encode(labels)
    if y is None and not np.array_equal(np.asarray(model.x), np.asarray(model.y)):
        raise AssocoreError("the model stores pairs, so give a y for each new x")
    return x if y is None else y
