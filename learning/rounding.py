"""From a real matrix and its thresholds to a model, rounded once."""

from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assocore.base.errors import AssocoreError
from assocore.learning.row_scales import round_rows
from assocore.quant import Format, round_matrix
from assocore.quant.format import real_array
from assocore.quant.rounding import check_finite
from assocore.quant.scale import Scale
from assocore.spec.base_model import Integers
from assocore.spec.kinds import Kind
from assocore.spec.limits import check_seed
from assocore.spec.model import MODELS, BamModel, HopfieldModel, Model, threshold_limit

MatrixModel = BamModel | HopfieldModel


def matrix_model(kind: Kind, **fields: Any) -> MatrixModel:
    return cast(MatrixModel, MODELS[kind.name](**fields))


def rounded_model(
    kind: Kind,
    weights: ArrayLike,
    thresholds: ArrayLike | None,
    rule: str,
    fmt: Format,
    scale: Scale,
    rounding: str,
    seed: int,
    *,
    scale_rows: bool = False,
    **fields: Any,
) -> MatrixModel:
    """``thresholds`` are those of y, which those of x may follow if a recall computes x.

    With ``scale_rows``, the rows of a single layer may each get a scale of their own.
    """
    check_seed(seed)
    matrix = as_matrix(weights)
    if kind.single_layer and matrix.diagonal().any():
        # It is never added, so it must not set the scale.
        check_finite(matrix)
        matrix = matrix.copy()
        np.fill_diagonal(matrix, 0)
    if scale_rows and kind.single_layer and scale == "auto":
        patterns = fields.get("x")
        (codes, fitted, shifts), row_scales = round_rows(matrix, fmt, rounding, seed, patterns)
    else:
        codes, fitted, shifts = round_matrix(matrix, fmt, scale, rounding, seed)
        row_scales = np.ones(len(matrix))
    if thresholds is not None:
        (p, n), values = matrix.shape, real_array(thresholds).ravel()
        check_finite(values)
        if len(values) not in (p, p + n * kind.bidirectional):
            both = f", or {p + n} with those of x after them" if kind.bidirectional else ""
            raise AssocoreError(f"layer y needs {p} thresholds{both}, not {len(values)}")
        fields["y_thresholds"] = whole_thresholds(values[:p], n, fmt, fitted * row_scales)
        if kind.bidirectional:
            of_x = values[p:] if len(values) > p else np.zeros(n)
            fields["x_thresholds"] = whole_thresholds(of_x, p, fmt, fitted)
    chosen = "auto" if scale == "auto" else fitted
    training = {"rule": rule, "scale": chosen, "rounding": rounding, "seed": int(seed)}
    return matrix_model(
        kind, format=fmt, codes=codes, shifts=shifts, scale=fitted, training=training, **fields
    )


def as_matrix(weights: ArrayLike) -> NDArray[Any]:
    matrix = real_array(weights)
    if matrix.ndim != 2 or not matrix.size:
        raise AssocoreError(f"the weights must be a matrix, not of shape {matrix.shape}")
    return matrix


def whole_thresholds(values: ArrayLike, fan_in: int, fmt: Format, scale: ArrayLike) -> Integers:
    """Real thresholds in the unit of the sums. One that no sum can outweigh is cut to the limit."""
    limit = threshold_limit(fan_in, fmt)
    with np.errstate(over="ignore"):
        units = np.asarray(values, np.float64) / np.asarray(scale) / fmt.unit
    return np.asarray(np.rint(units).clip(-limit, limit), np.int64)


def real_values(model: Model) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """The weights and thresholds of a model, as ``rounded_model`` takes them.

    Those of an imported model are the ones that it was given, before any rounding.
    """
    if (given := getattr(model, "real_weights", None)) is not None:
        return given.copy(), cast(MatrixModel, model).real_thresholds
    weights = model.weights()
    layers = [
        cast(MatrixModel, model).thresholds(layer) for layer in "yx" if model.memory.thresholds
    ]
    if not (found := [values for values in layers if values is not None]):
        return weights, None
    return weights, np.hstack(found) * model.scale * model.format.unit
