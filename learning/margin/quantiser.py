"""Between real networks and models: rounding, and what a model reads as under faults."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from assocore.golden.recall import memory
from assocore.golden.recurrent import Recurrent
from assocore.learning.margin.descent import Descent
from assocore.learning.margin.loss import RealMemory
from assocore.learning.margin.whitening import Reals
from assocore.learning.rounding import MatrixModel, whole_thresholds
from assocore.quant import Codes
from assocore.quant.tiles import Shifts, shift_of_each
from assocore.spec.faults import UNIT_GAIN, Faults


@dataclass(frozen=True, eq=False)
class Quantiser:
    """Rounds to the format of ``blank``, a model that lacks only its weights and thresholds."""

    blank: MatrixModel
    scale: float
    shifts: Shifts | None

    @cached_property
    def scales(self) -> Reals:
        """What multiplies each code's value: the scale, with any shift of its tile."""
        each = 0 if self.shifts is None else shift_of_each(self.shifts, self.blank.codes.shape)
        return np.asarray(self.scale * 2.0**each, np.float32)

    @property
    def unit(self) -> float:
        """That of the sums and the thresholds."""
        return self.scale * self.blank.format.unit

    def codes(self, weights: Reals, rounding: str, seed: int) -> Codes:
        return self.blank.format.element.encode(weights / self.scales, rounding, seed)

    def values(self, codes: Codes) -> Reals:
        """The weights as they add, so without the diagonal of a single layer."""
        values: Reals = self.blank.format.values.astype(np.float32).take(codes) * self.scales
        if self.blank.memory.single_layer:
            np.fill_diagonal(values, 0)
        return values

    def model(self, codes: Codes, thresholds: dict[str, Reals]) -> MatrixModel:
        whole: dict[str, Any] = {
            f"{layer}_thresholds": whole_thresholds(
                values, codes.size // len(values), self.blank.format, self.scale
            )
            for layer, values in thresholds.items()
        }
        return replace(self.blank, codes=codes, shifts=self.shifts, scale=self.scale, **whole)

    def stored(self, codes: Codes, descent: Descent) -> tuple[MatrixModel, RealMemory]:
        """The model with these codes and the descent's thresholds, and the same in real numbers."""
        network = descent.network(self.values(codes))
        return self.model(codes, network.thresholds if descent.thresholds else {}), network


def network_of(model: MatrixModel, faults: Faults) -> RealMemory:
    """The model as it reads under ``faults``, in real numbers."""
    read = cast(Recurrent, memory(model, faults))
    unit = model.scale * model.format.unit / (UNIT_GAIN if faults.noisy else 1)
    thresholds = {
        layer: (read.thresholds.get(layer, np.zeros(model.size(layer))) * unit).astype(np.float32)
        for layer in model.layers
    }
    living = {"y": read.alive["x"], "x": read.alive["y"]}
    return RealMemory(read.weights.astype(np.float32) * np.float32(unit), thresholds, living)
