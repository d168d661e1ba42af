"""From patterns to a quantised model, for every kind of memory and every rule."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from assocore.base.errors import AssocoreError, check_choice
from assocore.golden.hebb import train_hebb, train_hopfield_hebb
from assocore.golden.margin.train import train_margin
from assocore.golden.product import train as product
from assocore.quant import Format
from assocore.quant.scale import Scale
from assocore.spec.faults import NO_FAULTS, Faults, Site, Store
from assocore.spec.labels import LabelTable, label_codes
from assocore.spec.model import Model, as_pairs
from assocore.spec.progress import Progress
from assocore.spec.protection import PROTECTIONS
from assocore.spec.states import States, as_states

# Each kind's first rule is its default.
RULES = {"bam": ("margin", "hebb"), "hopfield": ("margin", "hebb"), "product": product.RULES}
DEFAULT_FORMATS = {"margin": Format(2, 3), "hebb": Format(4, 1)}

# The arguments of ``train`` that a model records, and their types.
_SETTINGS: dict[str, Any] = {
    "rule": str,
    "scale": int | float,
    "rounding": str,
    "seed": int,
    "probe_errors": int | float,
    "thresholds": bool | None,
}


def train(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    kind: str | None = None,
    rule: str | None = None,
    fmt: Format | None = None,
    scale: Scale = "auto",
    rounding: str = "nearest-even",
    probe_errors: float | None = None,
    faults: Faults = NO_FAULTS,
    protection: str = "none",
    labels: Sequence[str] | None = None,
    thresholds: bool | None = None,
    initial: Model | None = None,
    record: Mapping[str, Any] | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    **product_options: Any,
) -> Model:
    """Learn to give each row of ``y`` from that of ``x``, or each row of ``x`` from itself.

    ``kind`` is by default a BAM with ``y`` or ``labels``, and a Hopfield network without. Labels,
    a text for each row, get codes of their own unless ``y`` has them. ``record`` is added to the
    model's record of training, and ``product_options`` are those of ``train_product``.

    The margin rule learns on probes with ``probe_errors`` and under fresh maps of ``faults``, as
    the model's ``protection`` lets them through; the Hebb rule takes no notice of either.
    ``thresholds`` forces or forbids them. With ``initial``, a model of the same patterns in a wide
    format, the margin rule only adapts that to ``fmt``.

    >>> model = train([[1, 0, 1, 0, 1, 0], [1, 1, 1, 0, 0, 0]], labels=["even", "left"])
    >>> model.kind, model.training["rule"], str(model.format)
    ('bam', 'margin', 'e2m3')
    """
    kind = choose_kind(kind, y is not None or labels is not None)
    rule = RULES[kind][0] if rule is None else rule
    check_choice(f"the rule for kind {kind}", rule, RULES[kind])
    check_choice("the protection", protection, PROTECTIONS)
    if product_options and kind != "product":
        raise AssocoreError(f"{next(iter(product_options))} is for product units only")
    if rule != "margin" and (thresholds or initial is not None):
        raise AssocoreError("only the margin rule learns thresholds or starts from another model")
    if y is None:
        y = x if labels is None else label_codes(labels, seed=seed)
    x, y = as_pairs(x, y)
    if kind == "hopfield" and (labels is not None or not np.array_equal(x, y)):
        raise AssocoreError("a Hopfield network stores single patterns; for pairs use a BAM")
    fmt = fmt or DEFAULT_FORMATS.get(rule, product.DEFAULT_FORMAT)
    texts = None if labels is None else tuple(labels)
    common: dict[str, Any] = {"fmt": fmt, "scale": scale, "rounding": rounding, "seed": seed}
    noisy: dict[str, Any] = {"probe_errors": probe_errors, "progress": progress, **common}
    model: Model
    if kind == "product":
        model = product.train_product(x, y, rule=rule, **noisy, **product_options).model
    elif rule == "margin":
        noisy |= {"faults": faults, "thresholds": thresholds, "initial": initial}
        noisy["protection"] = protection
        model = train_margin(x, y if kind == "bam" else None, labels=texts, **noisy)
    else:
        model = train_hebb(x, y, **common) if kind == "bam" else train_hopfield_hebb(x, **common)
    training = {**(record or {}), **model.training}
    return replace(model, labels=texts, protection=protection, training=training)


def choose_kind(kind: str | None, paired: bool) -> str:
    if kind is None:
        return "bam" if paired else "hopfield"
    check_choice("the kind", kind, RULES)
    return kind


def add_patterns(
    model: Model,
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    labels: Sequence[str] | None = None,
    record: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> Model:
    """The model with more patterns: all are learnt afresh, with the settings that it records.

    Adding to rounded weights would drift, and would favour the patterns that came last. Old labels
    keep their codes.
    """
    earlier = model.training
    if earlier.get("rule") not in RULES["bam"] or model.x is None or model.y is None:
        raise AssocoreError(
            "patterns can be added only to a model that the margin or the Hebb rule trained; "
            "train a new one on all of them"
        )
    settings = {name: earlier[name] for name in _SETTINGS if name in earlier}
    for name, value in settings.items():
        if not isinstance(value, _SETTINGS[name]) and (name, value) != ("scale", "auto"):
            raise _damaged(name)
    x, y = as_pairs(x, _partners(model, as_states(x, "x"), y, labels))
    if (x.shape[1], y.shape[1]) != (model.n, model.p):
        raise AssocoreError(
            f"the new patterns have {x.shape[1]} and {y.shape[1]} bits, "
            f"but the model's have {model.n} and {model.p}"
        )
    return train(
        np.vstack([model.x, x]),
        np.vstack([model.y, y]),
        kind=model.kind,
        fmt=model.format,
        faults=recorded_faults(model),
        protection=model.protection,
        labels=None if model.labels is None or labels is None else (*model.labels, *labels),
        record={**earlier, **(record or {})},
        progress=progress,
        **settings,
    )


def recorded_faults(model: Model) -> Faults:
    """The faults under which a model was trained."""
    try:
        sites = [
            Site(kind, Store(store), *map(operator.index, place))
            for kind, store, *place in model.training.get("sites", ())
        ]
        rates = Faults.parse(map(str, model.training.get("faults", ())))
    except (TypeError, ValueError) as error:
        raise _damaged("faults") from error
    return replace(rates, sites=tuple(sites))


def _damaged(name: str) -> AssocoreError:
    return AssocoreError(
        f"the model's record of its {name} is damaged; train a new one on all of the patterns"
    )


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
