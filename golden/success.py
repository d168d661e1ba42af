"""Whether recalls of the stored patterns come out right, on the golden model."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from assocore.golden.conflicts import Rows
from assocore.golden.probes import with_errors
from assocore.golden.recall import held, recall, stored
from assocore.spec.faults import Faults
from assocore.spec.labels import LabelTable
from assocore.spec.model import Model
from assocore.spec.recalls import Recalls

FAULT_MAPS = 16


def right(model: Model, recalls: Recalls, rows: Rows) -> NDArray[np.bool_]:
    """Whether each recall ended on exactly the stored pair in ``rows``, or else gave its label.

    Several x may share a label, and its code leads back to one of them only, so with labels the
    label alone counts.
    """
    if model.labels is not None:
        table = LabelTable.of(model)
        # Only a state near its own code needs the search among all the others.
        near: NDArray[np.bool_] = (recalls.y != stored(model, "y")[rows]).sum(
            axis=1
        ) <= table.radius
        if near.any():
            answers = zip(rows[near], table.answer(recalls.y[near]), strict=True)
            near[near] = [model.labels[row] == answer for row, answer in answers]
        return near
    return on_pair(model, recalls, rows)


def on_pair(model: Model, recalls: Recalls, rows: Rows) -> NDArray[np.bool_]:
    same = [getattr(recalls, layer) == stored(model, layer)[rows] for layer in model.layers]
    return np.asarray(np.hstack(same).all(axis=1))


def holds(model: Model) -> NDArray[np.bool_]:
    """Which stored pairs are fixed points or, with labels, give their own label."""
    if model.labels is None:
        return held(model)
    x = stored(model, "x")
    return right(model, recall(model, x), np.arange(len(x)))


def trial(
    model: Model,
    errors: float,
    count: int,
    faults: Faults,
    rng: np.random.Generator,
    start: str = "x",
) -> NDArray[np.bool_]:
    """Which of ``count`` noisy probes come out right, a row for each fault map.

    The stored patterns take turns in a random order. Random faults get ``FAULT_MAPS`` fresh maps.
    """
    patterns = stored(model, start)
    rows = np.resize(rng.permutation(len(patterns)), count)
    outcomes = []
    for share in rows.reshape(FAULT_MAPS if faults.options() else 1, -1):
        probes = with_errors(patterns[share], errors, rng)
        fresh = replace(faults, seed=int(rng.integers(1 << 63)))
        outcomes.append(right(model, recall(model, probes, start=start, faults=fresh), share))
    return np.array(outcomes)
