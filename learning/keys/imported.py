"""A best-match memory from keys that were made elsewhere."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assocore.base.errors import AssocoreError, check_range
from assocore.golden.conflicts import Rows, best_of_group, first_equal
from assocore.learning.arguments import labelled_pairs
from assocore.learning.keys.train import check_slots, keyed_model
from assocore.quant import Format, round_matrix
from assocore.quant.format import real_array
from assocore.quant.rounding import check_finite
from assocore.quant.scale import Scale
from assocore.spec.kinds import Kind
from assocore.spec.limits import MAX_SLOTS, check_neurons, check_seed
from assocore.spec.nearest import NearestModel
from assocore.spec.states import States, from_flags

log = logging.getLogger(__name__)

_BLOCK_SCORES = 1 << 22


def are_bits(keys: NDArray[Any]) -> bool:
    """Whether the keys take two values, such as 0 and 1."""
    low, high = keys.min(), keys.max()
    return bool(low < high and ((keys == low) | (keys == high)).all())


def import_keys(
    kind: Kind,
    keys: NDArray[Any],
    thresholds: ArrayLike | None,
    fmt: Format,
    scale: Scale,
    rounding: str,
    seed: int,
    *,
    x: ArrayLike | None,
    y: ArrayLike | None,
    labels: Sequence[str] | None,
    slots: int | None,
) -> NearestModel:
    """``keys`` has a row for each. Their answers come from the pairs, or else are their signs."""
    check_seed(seed)
    check_range("the number of keys", len(keys), 1, MAX_SLOTS)
    check_neurons(keys.shape[1])
    check_slots(slots, len(keys))
    check_finite(keys)
    keys, offsets = keys.astype(np.float64), _thresholds(thresholds, len(keys))
    if bits := are_bits(keys):
        # This takes the same from every score, and leaves the winner. Rounding 0 to +1 would not.
        keys -= keys.min() / 2 + keys.max() / 2
    fields: dict[str, Any] = {"key_y": from_flags(keys >= 0)}
    if x is not None:
        x, y, texts = labelled_pairs(kind, x, y, labels, seed)
        if x.shape[1] != keys.shape[1]:
            remedy = "; try --transpose" if x.shape[1] == len(keys) else ""
            raise AssocoreError(
                f"these patterns need keys of {x.shape[1]} columns, not {keys.shape[1]}{remedy}"
            )
        rows = np.arange(len(x)) if len(x) == len(keys) else _answering(keys, offsets, x, y)
        fields = {"x": x, "y": y, "labels": texts, "key_y": y[rows]}
        if texts and (lost := sorted(set(texts) - {texts[row] for row in rows})):
            log.warning("no key answers with %r (%d such labels in all)", lost[0], len(lost))
    elif y is not None or labels is not None:
        raise AssocoreError("answers need their patterns x; for keys of bits, give the keys again")
    elif bits:
        fields["x"] = fields["key_y"]
    rounded = round_matrix(keys, fmt, scale, rounding, seed)
    units = fmt.units(rounded.codes, rounded.shifts)
    if merged := len({row.tobytes() for row in keys + 0}) - len({row.tobytes() for row in units}):
        log.warning("%s makes %d of the keys equal to another; try a wider --format", fmt, merged)
    chosen = "auto" if scale == "auto" else rounded.scale
    training = {"rule": "imported", "scale": chosen, "rounding": rounding, "seed": int(seed)}
    return keyed_model(fmt, rounded, offsets, slots, training=training, **fields)


def _thresholds(given: ArrayLike | None, keys: int) -> NDArray[np.float64] | None:
    if given is None:
        return None
    check_finite(values := real_array(given).ravel())
    if len(values) != keys:
        raise AssocoreError(f"{keys:,} keys need as many thresholds, not {len(values):,}")
    return values.astype(np.float64)


def _answering(keys: NDArray[Any], thresholds: NDArray[Any] | None, x: States, y: States) -> Rows:
    """For each key, a pair with the commonest y among those whose x it wins, before rounding.

    A key that wins none takes the pair that it comes nearest to winning.
    """
    rows, shortfall = np.zeros(len(keys), np.intp), np.full(len(keys), np.inf)
    winners, step = np.empty(len(x), np.intp), _BLOCK_SCORES // max(keys.shape)
    for first in range(0, len(x), step):
        scores = x[first : first + step] @ keys.T + (0 if thresholds is None else thresholds)
        winners[first : first + step] = scores.argmax(axis=1)
        behind = scores.max(axis=1, keepdims=True) - scores
        rows = np.where(behind.min(axis=0) < shortfall, first + behind.argmin(axis=0), rows)
        shortfall = np.minimum(shortfall, behind.min(axis=0))
    alike = np.unique(winners * len(x) + first_equal(y), return_inverse=True)[1]
    rows[winners] = best_of_group(winners, np.bincount(alike)[alike])
    return rows
