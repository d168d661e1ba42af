"""One pattern into a best-match memory, or out of it, with every other entry as it was."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from assocore.base.errors import AssocoreError, check_range
from assocore.quant.tiles import TILE
from assocore.readers.limits import MAX_LABEL_LENGTH
from assocore.spec.labels import LabelTable
from assocore.spec.model import Model, check_model
from assocore.spec.nearest import NearestModel, key_threshold_limit
from assocore.spec.pattern_key import pattern_key, pattern_scale
from assocore.spec.states import States, as_states


def with_entry(
    model: Model, x: ArrayLike, answer: ArrayLike | str | None = None, slot: int | None = None
) -> tuple[NearestModel, int]:
    """The model with the pattern ``x`` as a key, and its slot: by default the first that is empty.

    The ``answer`` is a label if the model has labels. Otherwise it is a y, by default ``x``.

    >>> model = NearestModel(format="binary", codes=[[0, 0, 1]], x=[[1, 1, 0]]).with_slots(2)
    >>> model, slot = with_entry(model, [0, 1, 1])
    >>> slot, model.codes.tolist()
    (1, [[0, 0, 1], [1, 0, 0]])
    """
    model = _editable(model)
    pattern, key = _one_state(x, model.n, "the pattern"), pattern_key(model)
    if not key.fits:
        raise AssocoreError(
            "a pattern would outscore these trained keys on their own probes; "
            "train them with thresholds"
        )
    if slot is None:
        if model.used.all():
            raise AssocoreError(
                f"all {model.slots:,} slots are used; remove an entry, or train with more --slots"
            )
        slot = int(model.used.argmin())
    model = without_entry(model, slot)
    label, table = None, None
    if model.label_names is None:
        if isinstance(answer, str):
            raise AssocoreError("this model has no labels; the answer is a state of y")
        y = _one_state(pattern if answer is None else answer, model.p, "the answer")
    elif isinstance(answer, str) and 0 < len(answer) <= MAX_LABEL_LENGTH:
        label, table = answer, _table_with(model, answer)
        y = table.encode([label])[0]
    else:
        raise AssocoreError(f"the answer must be a label of 1 to {MAX_LABEL_LENGTH:,} characters")
    shifts = np.zeros(model.n, np.intp)
    if model.shifts is not None:
        shifts += model.shifts[slot // TILE].repeat(TILE)[: model.n]
    limit = key_threshold_limit(model.n, model.format)
    threshold = key.own_score - int(key.sizes[shifts].sum())
    entry = {
        "codes": key.codes[shifts, (pattern > 0).astype(np.intp)],
        "key_y": y,
        "key_thresholds": min(max(threshold, -limit), limit),
        "used": True,
    }
    changes = {name: _with_row(getattr(model, name), slot, row) for name, row in entry.items()}
    if table:
        changes |= {"label_names": table.labels, "label_codes": table.codes}
        changes["labels"] = (*(model.labels or ()), label)
    for name, row in (("x", pattern), ("y", y)):
        stored = model.patterns(name)
        changes[name] = row[None] if stored is None else np.vstack([stored, row])
    return replace(model, **changes), slot


def without_entry(model: Model, slot: int) -> NearestModel:
    """The model with that slot empty. If its key is a stored pair's pattern, that pair goes too."""
    model = _editable(model)
    if not isinstance(slot, int | np.integer) or isinstance(slot, bool):
        raise AssocoreError(f"a slot is a whole number, not {slot!r}")
    check_range("the slot", slot, 0, model.slots - 1)
    changes: dict[str, Any] = {"used": _with_row(model.used, slot, False)}
    if model.used[slot] and model.x is not None and model.y is not None:
        signs = np.sign(model.format.element.units(model.codes[slot]))
        own = (model.x == signs).all(axis=1) & (model.y == model.key_y[slot]).all(axis=1)
        kept = np.delete(np.arange(len(own)), np.flatnonzero(own)[:1])
        changes |= dict.fromkeys(("x", "y", "labels"))
        if len(kept):
            labels = model.labels and tuple(model.labels[row] for row in kept)
            changes |= {"x": model.x[kept], "y": model.y[kept], "labels": labels}
    return replace(model, **changes)


def _editable(model: Model) -> NearestModel:
    """The model with its ``pattern_scale``, which then stays the same whatever comes and goes."""
    check_model(model)
    if not isinstance(model, NearestModel):
        raise AssocoreError(f"a {model.memory.title} has no entries; those need --kind nearest")
    return model if model.pattern_scale else replace(model, pattern_scale=pattern_scale(model))


def _one_state(values: ArrayLike, size: int, name: str) -> States:
    states = as_states(values, name)
    if states.shape != (1, size):
        raise AssocoreError(
            f"{name} must be one row of {size} bits, not {len(states)} of {states.shape[1]}"
        )
    state: States = states[0]
    return state


def _with_row(table: Any, row: int, value: Any) -> Any:
    if table is not None:
        table = table.copy()
        table[row] = value
    return table


def _table_with(model: NearestModel, label: str) -> LabelTable:
    """A new label takes the next index. When those run out, it takes one that nothing has."""
    table = LabelTable.of(model)
    if label in table.labels or len(table.labels) < 1 << model.label_bits:
        return table.extended([label])
    taken = {*(model.labels or ()), *(table.labels[at] for at in model.label_indices[model.used])}
    spare = next((name for name in table.labels if name not in taken), None)
    if spare is None:
        raise AssocoreError(f"this core tells {len(table.labels):,} labels apart, and has them all")
    return LabelTable(tuple(label if name == spare else name for name in table.labels), table.codes)
