"""What a best-match memory holds beside its keys, filled for a test."""

from dataclasses import replace
from typing import Any

import numpy as np

from assocore.golden.probes import random_states
from assocore.spec.labels import LabelTable
from assocore.spec.nearest import NearestModel, key_threshold_limit

# Codes of this width tell apart more labels than any core has slots.
_LABEL_CODE_BITS = 128


def threshold_range(model: NearestModel) -> tuple[int, int]:
    limit = key_threshold_limit(model.n, model.format)
    return -limit, limit


def corner_entries(model: Any, corner: str, rng: np.random.Generator) -> dict[str, Any]:
    """Random answers, with a label for every index; and the thresholds of that corner.

    In the ``random`` one some slots are empty, and a threshold is about as large as a sum.
    """
    used = rng.random(model.slots) < (0.75 if corner == "random" else 1)
    changes: dict[str, Any] = {"used": used, "key_y": random_states(model.slots, model.p, rng)}
    if model.label_names is not None:
        table = LabelTable.new(list(map(str, range(1 << model.label_bits))), _LABEL_CODE_BITS)
        changes |= {"label_names": table.labels, "label_codes": table.codes}
        changes["key_y"] = table.codes[rng.permutation(len(table.codes))[: model.slots]]
    if model.key_thresholds is not None:
        top = model.format.largest_units
        choices = {"zero": [0], "largest": threshold_range(model)}
        values = rng.integers(-top, top + 1, model.slots)
        changes["key_thresholds"] = np.resize(choices.get(corner, values), model.slots)
    return changes


def random_entries(model: NearestModel, rng: np.random.Generator) -> NearestModel:
    """Every slot used, with anything in each of its bits, and no result rejected."""
    changes = corner_entries(model, "zero", rng)
    changes["codes"] = rng.integers(1 << model.format.bits, size=model.codes.shape)
    if model.shifts is not None:
        changes["shifts"] = rng.integers(model.format.largest_shift + 1, size=model.shifts.shape)
    if model.key_thresholds is not None:
        low, high = threshold_range(model)
        changes["key_thresholds"] = rng.integers(low, high + 1, model.slots)
    return replace(model, min_score=None, **changes)
