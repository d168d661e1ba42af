"""Models from matrices that were trained elsewhere."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assocore.base.errors import AssocoreError, check_choice
from assocore.golden.calibration import calibrated
from assocore.golden.conflicts import best_of_group, first_equal
from assocore.golden.recall import recall
from assocore.learning.arguments import chosen_format
from assocore.learning.keys.imported import are_bits, import_keys
from assocore.learning.rounding import MatrixModel, as_matrix, rounded_model
from assocore.quant import Format
from assocore.quant.scale import Scale
from assocore.spec.base_model import MinScore, as_pairs
from assocore.spec.kinds import KINDS, choose_kind
from assocore.spec.model import Model
from assocore.spec.states import States, as_states

log = logging.getLogger(__name__)


def import_weights(
    weights: ArrayLike,
    fmt: Format | str | None = None,
    *,
    format: Format | str | None = None,
    thresholds: ArrayLike | None = None,
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    labels: Sequence[str] | None = None,
    kind: str | None = None,
    scale: Scale = "auto",
    rounding: str = "nearest-even",
    probe_errors: float | None = None,
    min_score: MinScore = None,
    slots: int | None = None,
    record: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> Model:
    """Quantise the p x n matrix W of y = sgn(W x + thresholds).

    The format, e4m1 by default, comes second or as ``format``.
    ``thresholds`` are the p of layer y, which for a BAM the n of layer x may follow. ``x`` and
    ``y`` are the stored patterns. ``kind`` is by default a BAM, unless there is ``x`` alone.

    The model keeps the real values too. Unless ``scale`` is given, the rows of a Hopfield network
    may each get a scale of their own, which no sign depends on.

    ``labels`` has a text for each row of ``x``. The matrix has its own codes for them, so without
    ``y`` a label's code is the state of layer y on which most of its patterns end.
    With patterns, the rejection threshold is set as ``train`` sets it.

    For a best-match memory the rows are keys, with a threshold each, in ``slots`` rows. Keys of two
    values are bits, and by default ``binary``. With as many pairs as keys, a key answers for the
    pair of its row. Otherwise it answers as most of the patterns that it wins do, and without pairs
    with its own signs.

    >>> model = import_weights([[0.5, -1.0, 3.0]], Format(2, 1), thresholds=[-0.75])
    >>> model.format.units(model.codes).tolist(), model.y_thresholds.tolist()
    ([[2, -4, 12]], [-3])
    """
    check_choice(
        "the kind", kind or "bam", (name for name in KINDS if not KINDS[name].hidden_units)
    )
    memory = choose_kind(kind, x is None or y is not None or labels is not None)
    matrix = as_matrix(weights)
    p, n = matrix.shape
    if memory.keys:
        chosen = chosen_format(format, fmt, Format.parse("binary" if are_bits(matrix) else "e4m1"))
        given: dict[str, Any] = {"x": x, "y": y, "labels": labels, "slots": slots}
        keyed = import_keys(memory, matrix, thresholds, chosen, scale, rounding, seed, **given)
        keyed = replace(keyed, training={**(record or {}), **keyed.training})
        return calibrated(keyed, probe_errors, min_score)
    if slots is not None:
        raise AssocoreError("slots are for the keys of a best-match memory; add --kind nearest")
    if labels is not None and (x is None or memory.single_layer):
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
    if memory.single_layer and n == p and matrix.diagonal().any():
        log.info("a %s never adds its diagonal, which is set to zero", memory.title)
    settings = chosen_format(format, fmt, Format(4, 1)), scale, rounding, seed
    own = x if memory.single_layer else None
    model = rounded_model(memory, matrix, thresholds, "imported", *settings, scale_rows=True, x=own)
    if x is not None and labels is not None and y is None:
        y = _codes(model, as_states(x), labels)
    stored: dict[str, Any] = {"x": x, "y": y, "labels": labels, "real_weights": _floats(matrix)}
    if memory.single_layer:
        np.fill_diagonal(stored["real_weights"], 0)
    if thresholds is not None:
        stored["real_thresholds"] = _floats(thresholds).ravel()
    model = replace(model, **stored, training={**(record or {}), **model.training})
    return calibrated(model, probe_errors, min_score)


def _floats(values: ArrayLike) -> NDArray[Any]:
    """A copy, in single precision if that loses nothing."""
    wide = np.array(values, np.float64)
    with np.errstate(over="ignore"):
        narrow = wide.astype(np.float32)
    return narrow if np.array_equal(narrow, wide) else wide


def _codes(model: MatrixModel, x: States, labels: Sequence[str]) -> States:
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
