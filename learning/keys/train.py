"""From patterns to a best-match memory: a key for each pattern, or a few trained ones."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from assocore.base.errors import AssocoreError, check_choice, check_range
from assocore.golden.conflicts import first_equal
from assocore.learning.keys.batches import Batches, Jitter
from assocore.learning.keys.descent import KeyDescent
from assocore.learning.request import TrainingRequest
from assocore.quant import Format, round_matrix
from assocore.quant.blocks import RoundedMatrix
from assocore.quant.format import ROUNDINGS
from assocore.quant.scale import check_scale
from assocore.spec.limits import MAX_SLOTS, check_seed
from assocore.spec.nearest import NearestModel, key_threshold_bits

_KEYS_PER_ANSWER = 8
# The steps of descent grow as the root of the number of patterns.
_STEPS_PER_ROOT, _FEWEST_STEPS, _MOST_STEPS = 40, 400, 8000


def store_patterns(asked: TrainingRequest) -> NearestModel:
    """Pattern i is the key in row i. Any thresholds are zero, for entries that come later."""
    if (count := len(asked.x)) > MAX_SLOTS:
        raise AssocoreError(
            f"{count:,} patterns are more than the {MAX_SLOTS:,} keys that a memory can hold; "
            "train fewer with --keys"
        )
    _check_settings(asked, count)
    rounded = round_matrix(asked.x, asked.fmt, asked.scale, asked.rounding, asked.seed)
    return _model("patterns", asked, rounded, np.zeros(count) if asked.thresholds else None)


def train_prototypes(asked: TrainingRequest) -> NearestModel:
    """The patterns with one y are a class, whose keys share that answer."""
    firsts, classes = np.unique(first_equal(asked.y), return_inverse=True)
    if (keys := asked.options.get("keys")) is None:
        keys = min(_KEYS_PER_ANSWER * len(firsts), len(classes), MAX_SLOTS)
    check_range("the number of keys", _whole("keys", keys), 1, MAX_SLOTS)
    if keys < len(firsts):
        raise AssocoreError(
            f"a key gives one answer, so {len(firsts):,} different "
            f"{'labels' if asked.labels else 'answers'} need at least as many keys, not {keys:,}"
            + ("" if asked.labels else "; give labels, or leave out --keys")
        )
    _check_settings(asked, keys)
    jitter, rng = _jitter(asked), np.random.default_rng(asked.seed)
    examples = len(classes) * (3 if jitter else 1)
    steps = min(max(int(_STEPS_PER_ROOT * math.sqrt(examples)), _FEWEST_STEPS), _MOST_STEPS)
    descent = KeyDescent(asked, classes, keys, rng)
    rounded, thresholds = descent.run(Batches(asked.x, asked.probe_errors, jitter, rng), steps)
    return _model("prototypes", asked, rounded, thresholds, key_y=asked.y[firsts[descent.owners]])


def keyed_model(
    fmt: Format,
    rounded: RoundedMatrix,
    thresholds: ArrayLike | None,
    slots: int | None,
    **fields: Any,
) -> NearestModel:
    """``thresholds`` are real, in the unit of the keys before rounding."""
    if thresholds is not None:
        limit = (1 << key_threshold_bits(rounded.codes.shape[1], fmt) - 1) - 1
        with np.errstate(over="ignore"):
            units = np.asarray(thresholds, np.float64) / rounded.scale / fmt.unit
        if np.abs(units).max() > limit:
            # What all thresholds share decides nothing, and a key this far behind seldom wins.
            units = np.maximum(units - units.max() + limit, -limit)
        fields["key_thresholds"] = np.rint(units).astype(np.int64)
    model = NearestModel(format=fmt, **rounded._asdict(), **fields)
    return model if slots is None else model.with_slots(slots)


def check_slots(slots: int | None, keys: int) -> None:
    if slots is not None:
        check_range("the number of slots", _whole("slots", slots), 1, MAX_SLOTS)
        if slots < keys:
            raise AssocoreError(f"{keys:,} keys do not fit in {slots:,} slots; give more --slots")


def _whole(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise AssocoreError(f"{name} must be a whole number, not {value!r}")
    return int(value)


def _check_settings(asked: TrainingRequest, keys: int) -> None:
    check_range("the share of probe errors", asked.probe_errors, 0, 1)
    check_seed(asked.seed)
    check_scale(asked.scale)
    check_choice("rounding", asked.rounding, ROUNDINGS)
    if asked.scale != "auto":
        check_range("the scale, for keys from -1 to 1,", asked.scale, 1e-9, 1e9)
    check_slots(asked.options.get("slots"), keys)


def _jitter(asked: TrainingRequest) -> Jitter | None:
    pixels = asked.options.get("jitter")
    if pixels is None or not _whole("jitter", pixels):
        return None
    levels = len(asked.record.get("x_steps", ())) or 1
    match asked.record.get("x_shape"):
        case [int(rows), int(bits)] if rows > 0 and rows * bits == asked.x.shape[1]:
            check_range("the jitter in pixels", pixels, 0, min(rows, bits // levels) // 2)
            return Jitter(int(pixels), rows, bits // levels)
    raise AssocoreError(
        "--jitter moves images, so give their --shape; "
        "in Python, record={'x_shape': [rows, columns]}"
    )


def _model(
    rule: str,
    asked: TrainingRequest,
    rounded: RoundedMatrix,
    thresholds: ArrayLike | None,
    **fields: Any,
) -> NearestModel:
    options = {name: int(value) for name, value in asked.options.items() if value is not None}
    training = options | {
        "rule": rule,
        "scale": asked.scale if asked.scale == "auto" else float(asked.scale),
        "rounding": asked.rounding,
        "seed": int(asked.seed),
        "probe_errors": float(asked.probe_errors),
        "thresholds": asked.thresholds,
    }
    fields |= {"x": asked.x, "y": asked.y, "labels": asked.labels, "training": training}
    return keyed_model(asked.fmt, rounded, thresholds, options.get("slots"), **fields)
