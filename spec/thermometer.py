"""Real values as bits: a thermometer code, whose steps a model keeps."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assocore.base.errors import AssocoreError, check_range
from assocore.spec.limits import MAX_NEURONS
from assocore.spec.model import Model
from assocore.spec.states import States, from_flags


@dataclass(frozen=True)
class Thermometer:
    """A value becomes a bit for each of the ``steps``, which is set if the value reaches it.

    >>> code = Thermometer.fit([[0, 16]], 3)
    >>> code.steps, code.encode([[9, 0]]).tolist()
    ((4.0, 8.0, 12.0), [[1, 1, -1, -1, -1, -1]])
    """

    steps: tuple[float, ...]

    @classmethod
    def fit(cls, values: ArrayLike, count: int) -> Self:
        """Steps that divide the range of all the values evenly."""
        check_range("the number of levels", count, 1, MAX_NEURONS)
        low, high = float(np.min(values)), float(np.max(values))
        if not 0 < high - low < math.inf:
            raise AssocoreError(
                f"values from {low:g} to {high:g} have no range to divide in levels"
            )
        return cls(tuple(low + (high - low) / (count + 1) * k for k in range(1, count + 1)))

    @classmethod
    def of(cls, model: Model, layer: str = "x") -> Self | None:
        """The steps of a layer that learnt real values."""
        if (steps := model.training.get(f"{layer}_steps")) is None:
            return None
        if (
            not (isinstance(steps, list) and steps and all(isinstance(s, float) for s in steps))
            or not all(a <= b for a, b in pairwise([-math.inf, *steps, math.inf]))
            or model.size(layer) % len(steps)
        ):
            raise AssocoreError(f"the model's record of the steps of layer {layer} is damaged")
        return cls(tuple(steps))

    def encode(self, values: ArrayLike) -> States:
        """A row for each row of values, with the bits of one value side by side, lowest first."""
        table: NDArray[Any] = np.atleast_2d(values)
        if table.ndim != 2 or table.dtype.kind not in "biuf" or not np.isfinite(table).all():
            raise AssocoreError("expected a table of finite numbers, with one pattern per row")
        if (neurons := table.shape[1] * len(self.steps)) > MAX_NEURONS:
            raise AssocoreError(
                f"{table.shape[1]:,} values of {len(self.steps):,} levels need {neurons:,} "
                f"neurons; the limit is {MAX_NEURONS:,}"
            )
        return from_flags(table[..., None] >= np.array(self.steps)).reshape(len(table), -1)
