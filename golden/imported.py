"""Models from matrices that were trained elsewhere."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from assocore.base.errors import AssocoreError, check_choice
from assocore.golden.conflicts import best_of_group, first_equal
from assocore.golden.hebb import quantised
from assocore.golden.recall import recall
from assocore.quant import Format
from assocore.quant.format import check_finite, real_array
from assocore.quant.scale import Scale
from assocore.spec.model import BamModel, HopfieldModel, Integers, as_pairs, threshold_limit
from assocore.spec.states import States, as_states

log = logging.getLogger(__name__)


def import_weights(
    weights: ArrayLike,
    fmt: Format,
    *,
    thresholds: ArrayLike | None = None,
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    labels: Sequence[str] | None = None,
    kind: str | None = None,
    scale: Scale = "auto",
    rounding: str = "nearest-even",
    record: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> BamModel | HopfieldModel:
    """Quantise the p x n matrix W of y = sgn(W x + thresholds).

    ``thresholds`` are the p of layer y, which for a BAM the n of layer x may follow. ``x`` and
    ``y`` are the stored patterns. ``kind`` is by default a BAM, unless there is ``x`` alone.

    ``labels`` has a text for each row of ``x``. The matrix has its own codes for them, so without
    ``y`` a label's code is the state of layer y on which most of its patterns end.

    >>> model = import_weights([[0.5, -1.0, 3.0]], Format(2, 1), thresholds=[-0.75])
    >>> model.format.units(model.codes).tolist(), model.y_thresholds.tolist()
    ([[2, -4, 12]], [-3])
    """
    if kind is None:
        kind = "hopfield" if x is not None and y is None and labels is None else "bam"
    check_choice("the kind", kind, ("bam", "hopfield"))
    matrix = real_array(weights)
    if matrix.ndim != 2 or not matrix.size:
        raise AssocoreError(f"the weights must be a matrix, not of shape {matrix.shape}")
    p, n = matrix.shape
    if labels is not None and (x is None or kind != "bam"):
        raise AssocoreError("labels are for a BAM, and need its patterns x")
    if x is not None and labels is not None and y is None:
        if (width := (x := as_states(x, "x")).shape[1]) != n:
            remedy = "; try --transpose" if width == p else ""
            raise AssocoreError(f"these patterns need a matrix of {width} columns, not {n}{remedy}")
    elif x is not None:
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
    if x is not None and labels is not None and y is None:
        y = _codes(BamModel(**parts), as_states(x), labels)
    parts |= {"x": x, "y": y, "labels": labels}
    return (BamModel if kind == "bam" else HopfieldModel)(**parts)


def _codes(model: BamModel, x: States, labels: Sequence[str]) -> States:
    """For each pattern, the state of y on which most recalls of its label's patterns end."""
    if len(labels) != len(x):
        raise AssocoreError(f"x has {len(x):,} patterns, but there are {len(labels):,} labels")
    ends = recall(model, x).y
    classes = np.unique(np.array(labels, object), return_inverse=True)[1]
    alike = np.unique(classes * len(x) + first_equal(ends), return_inverse=True)[1]
    codes = ends[best_of_group(classes, np.bincount(alike)[alike])]
    for row, first in enumerate(first_equal(codes).tolist()):
        if labels[row] != labels[first]:
            raise AssocoreError(
                f"the matrix recalls one state of y for {labels[first]!r} and {labels[row]!r}, so "
                "it cannot tell them apart; check --transpose, --thresholds and --format"
            )
    return codes


def whole_thresholds(values: ArrayLike, fan_in: int, fmt: Format, scale: float) -> Integers:
    """Real thresholds in the unit of the sums. One that no sum can outweigh is cut to the limit."""
    limit = threshold_limit(fan_in, fmt)
    with np.errstate(over="ignore"):
        units = np.asarray(values, np.float64) / scale / fmt.unit
    return np.rint(units).clip(-limit, limit).astype(np.int64)
