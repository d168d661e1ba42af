"""From patterns to a model, by the margin rule."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from assocore.base.errors import AssocoreError, check_range
from assocore.golden.margin.lesson import Lesson
from assocore.golden.margin.rule import MarginRule
from assocore.golden.margin.storage import Memory
from assocore.golden.probes import DEFAULT_PROBE_ERRORS
from assocore.golden.recall import stored
from assocore.quant import Format, quantise
from assocore.quant.scale import Scale
from assocore.spec.faults import Faults, Store
from assocore.spec.labels import LabelTable
from assocore.spec.limits import check_seed
from assocore.spec.model import BamModel, HopfieldModel, Model
from assocore.spec.progress import Progress
from assocore.spec.states import States
from assocore.spec.stores import check_sites

# A blank is taught only if every pattern has at least this share of its bits on.
_LEAST_INK = 1 / 16


def train_margin(
    x: States,
    y: States | None,
    *,
    fmt: Format,
    scale: Scale,
    rounding: str,
    probe_errors: float | None,
    faults: Faults,
    protection: str,
    labels: tuple[str, ...] | None,
    thresholds: bool | None,
    initial: Model | None,
    seed: int,
    progress: Progress | None,
) -> Memory:
    """A BAM, or without ``y`` a Hopfield network. ``golden.train.train`` explains the arguments."""
    errors = DEFAULT_PROBE_ERRORS if probe_errors is None else float(probe_errors)
    check_range("the share of probe errors", errors, 0, 1)
    check_seed(seed)
    if scale != "auto":
        check_range("the scale, for weights with a mean square of 1,", scale, 1e-9, 1e9)
    # A matrix of one zero meets every check of the scale and the rounding, before the work.
    codes, _ = quantise(np.zeros((1, 1)), fmt, scale, rounding)
    codes = np.broadcast_to(codes, ((x if y is None else y).shape[1], x.shape[1]))
    kind = HopfieldModel if y is None else BamModel
    whole = kind(format=fmt, codes=codes, x=x, y=y, labels=labels, protection=protection)
    if initial is not None and (
        not isinstance(initial, kind) or initial.codes.shape != codes.shape
    ):
        raise AssocoreError("the initial model must be of the same kind and size")
    lesson = Lesson.of(*_taught(whole), y is not None, labels is not None)
    # Models are judged on the pairs that a memory can hold together.
    rows = lesson.rows("y" if labels else "x")
    rows = rows[lesson.sources[rows] < len(x)]
    texts = None if labels is None else tuple(labels[row] for row in lesson.sources[rows])
    blank = replace(whole, x=lesson.x[rows], y=lesson.y[rows], labels=texts)
    if any(site.store == Store.THRESHOLDS for site in faults.sites) and thresholds is None:
        thresholds = True
    zeros = {f"{layer}_thresholds": np.zeros(whole.size(layer), int) for layer in whole.layers}
    check_sites(faults.sites, replace(whole, **cast(Any, zeros)) if thresholds else whole)
    rule = MarginRule(
        blank, lesson, scale, rounding, errors, faults, seed, progress or (lambda *_: None)
    )
    record = {
        "rule": "margin",
        "scale": scale if scale == "auto" else float(scale),
        "rounding": rounding,
        "seed": int(seed),
        "probe_errors": errors,
        "thresholds": thresholds,
        "faults": faults.options(),
        "sites": [[s.kind, int(s.store), s.row, s.column, s.value] for s in faults.sites],
    }
    model = rule.learn(thresholds, initial)
    return replace(model, x=whole.x, y=whole.y, labels=labels, training=record)


def _taught(model: Memory) -> tuple[States, States]:
    """The model's pairs and, with labels, one more that leads from a blank x to no label."""
    x, y = stored(model, "x"), stored(model, "y")
    if model.labels is None or (x > 0).mean(axis=1).min() < _LEAST_INK:
        return x, y
    blank_x, blank_y = -np.ones_like(x[:1]), -np.ones_like(y[:1])
    if LabelTable.of(model).answer(blank_y) != [None]:
        return x, y
    return np.vstack([x, blank_x]), np.vstack([y, blank_y])
