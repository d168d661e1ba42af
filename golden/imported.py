"""Models from matrices that were trained elsewhere."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from assocore.base.errors import AssocoreError, check_choice
from assocore.golden.hebb import quantised
from assocore.quant import Format
from assocore.quant.format import check_finite, real_array
from assocore.quant.scale import Scale
from assocore.spec.model import BamModel, HopfieldModel, Integers, as_pairs, threshold_limit

log = logging.getLogger(__name__)


def import_weights(
    weights: ArrayLike,
    fmt: Format,
    *,
    thresholds: ArrayLike | None = None,
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    kind: str | None = None,
    scale: Scale = "auto",
    rounding: str = "nearest-even",
    record: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> BamModel | HopfieldModel:
    """Quantise the p x n matrix W of y = sgn(W x + thresholds).

    ``thresholds`` are the p of layer y, which for a BAM the n of layer x may follow. ``x`` and
    ``y`` are the stored patterns. ``kind`` is by default a BAM, unless there is ``x`` alone.

    >>> model = import_weights([[0.5, -1.0, 3.0]], Format(2, 1), thresholds=[-0.75])
    >>> model.format.units(model.codes).tolist(), model.y_thresholds.tolist()
    ([[2, -4, 12]], [-3])
    """
    if kind is None:
        kind = "hopfield" if x is not None and y is None else "bam"
    check_choice("the kind", kind, ("bam", "hopfield"))
    matrix = real_array(weights)
    if matrix.ndim != 2 or not matrix.size:
        raise AssocoreError(f"the weights must be a matrix, not of shape {matrix.shape}")
    p, n = matrix.shape
    if x is not None:
        x, y = as_pairs(x, x if y is None else y)
        if (needed := (y.shape[1], x.shape[1])) != (p, n):
            remedy = "; try --transpose" if needed == (n, p) else ""
            raise AssocoreError(
                f"these patterns need a {needed[0]} x {needed[1]} matrix, with a row for each "
                f"neuron of y, not {p} x {n}{remedy}"
            )
    if kind == "hopfield" and n == p and matrix.diagonal().any():
        log.info("a Hopfield network never adds its diagonal, which is set to zero")
        check_finite(matrix)
        matrix = matrix.copy()
        np.fill_diagonal(matrix, 0)
    parts = quantised(matrix, "imported", fmt, scale, rounding, seed)
    parts["training"] = {**(record or {}), **parts["training"]}
    if thresholds is not None:
        values = real_array(thresholds).ravel()
        check_finite(values)
        if len(values) not in ((p, p + n) if kind == "bam" else (p,)):
            both = f", or {p + n} with those of x after them" if kind == "bam" else ""
            raise AssocoreError(f"layer y needs {p} thresholds{both}, not {len(values)}")
        parts["y_thresholds"] = whole_thresholds(values[:p], n, fmt, parts["scale"])
        if kind == "bam":
            of_x = values[p:] if len(values) > p else np.zeros(n)
            parts["x_thresholds"] = whole_thresholds(of_x, p, fmt, parts["scale"])
    parts |= {"x": x, "y": y}
    return (BamModel if kind == "bam" else HopfieldModel)(**parts)


def whole_thresholds(values: ArrayLike, fan_in: int, fmt: Format, scale: float) -> Integers:
    """Real thresholds in the unit of the sums. One that no sum can outweigh is cut to the limit."""
    limit = threshold_limit(fan_in, fmt)
    with np.errstate(over="ignore"):
        units = np.asarray(values, np.float64) / scale / fmt.unit
    return np.rint(units).clip(-limit, limit).astype(np.int64)
