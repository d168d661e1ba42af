"""From patterns to a model, by the margin rule."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from assocore.base.errors import AssocoreError, check_range
from assocore.golden.success import stored
from assocore.learning.margin.rule import MarginRule
from assocore.learning.margin.training_set import TrainingSet, chosen
from assocore.learning.request import TrainingRequest
from assocore.learning.rounding import MatrixModel, matrix_model
from assocore.quant import round_matrix
from assocore.quant.scale import check_scale
from assocore.quant.tiles import tile_grid
from assocore.spec.faults import Store
from assocore.spec.labels import LabelTable
from assocore.spec.limits import check_seed
from assocore.spec.states import States
from assocore.spec.stores import check_sites

# A blank is taught only if every pattern has at least this share of its bits on.
_LEAST_INK = 1 / 16


def train_margin(asked: TrainingRequest) -> MatrixModel:
    x, y, labels, faults, initial = asked.x, asked.y, asked.labels, asked.faults, asked.initial
    scale, rounding, errors = asked.scale, asked.rounding, float(asked.probe_errors)
    check_range("the share of probe errors", errors, 0, 1)
    check_seed(asked.seed)
    check_scale(scale)
    if scale != "auto":
        check_range("the scale, for weights with a mean square of 1,", scale, 1e-9, 1e9)
    # A matrix of one zero meets the check of the rounding, before the work.
    codes, _, shifts = round_matrix(np.zeros((1, 1)), asked.fmt, scale, rounding)
    codes = np.broadcast_to(codes, (y.shape[1], x.shape[1]))
    shifts = None if shifts is None else np.broadcast_to(shifts, tile_grid(codes.shape))
    pairs = {"x": x, "y": y, "labels": labels, "protection": asked.protection}
    whole = matrix_model(asked.kind, format=asked.fmt, codes=codes, shifts=shifts, **pairs)
    if initial is not None and (initial.kind, initial.codes.shape) != (whole.kind, codes.shape):
        raise AssocoreError("the initial model must be of the same kind and size")
    taught = TrainingSet.of(*_taught(whole), asked.kind.bidirectional, labels is not None)
    # Models are judged on the pairs that a memory can hold together.
    rows = taught.rows("y" if labels else "x")
    rows = rows[taught.sources[rows] < len(x)]
    texts = None if labels is None else tuple(labels[row] for row in taught.sources[rows])
    blank = replace(whole, x=chosen(taught.x, rows), y=chosen(taught.y, rows), labels=texts)
    thresholds = asked.thresholds
    if any(site.store == Store.THRESHOLDS for site in faults.sites) and thresholds is None:
        thresholds = True
    zeros = {f"{layer}_thresholds": np.zeros(whole.size(layer), int) for layer in whole.layers}
    check_sites(faults.sites, replace(whole, **cast(Any, zeros)) if thresholds else whole)
    record = {
        "rule": "margin",
        "scale": scale if scale == "auto" else float(scale),
        "rounding": rounding,
        "seed": int(asked.seed),
        "probe_errors": errors,
        "thresholds": thresholds,
        "faults": faults.options(),
        "sites": [[s.kind, int(s.store), s.row, s.column, s.value] for s in faults.sites],
    }
    fit = MarginRule(blank, taught, asked).learn(thresholds, cast(MatrixModel | None, initial))
    record["wide_holds_more"] = fit.held_if_wide > fit.best.held
    return replace(fit.best.model, x=whole.x, y=whole.y, labels=labels, training=record)


def _taught(model: MatrixModel) -> tuple[States, States]:
    """The model's pairs and, with labels, one more that leads from a blank x to no label."""
    x, y = stored(model, "x"), stored(model, "y")
    if model.labels is None or (x.sum(axis=1).min() + model.n) / 2 < _LEAST_INK * model.n:
        return x, y
    blank_x, blank_y = -np.ones_like(x[:1]), -np.ones_like(y[:1])
    if LabelTable.of(model).answer(blank_y) != [None]:
        return x, y
    return np.vstack([x, blank_x]), np.vstack([y, blank_y])
