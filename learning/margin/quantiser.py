"""Between real networks and models: rounding, and what a model reads as under faults."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from assocore.golden.conflicts import Rows
from assocore.golden.recall import memory
from assocore.golden.recurrent import Recurrent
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
    rounding: str
    rng: np.random.Generator
    shifts: Shifts | None = None

    @property
    def steps(self) -> Reals:
        each = 0 if self.shifts is None else shift_of_each(self.shifts, self.blank.codes.shape)
        return np.asarray(self.scale * 2.0**each, np.float32)

    def clip(self, weights: Reals) -> None:
        """A weight that drifted far past saturation could not come back in time."""
        top = np.minimum(1.1 * self.steps * self.blank.format.largest, 1e6)
        weights.clip(-top, top, out=weights)

    def rounded(self, weights: Reals) -> tuple[Codes, Reals]:
        """The codes, and the values that they stand for."""
        codes = self.blank.format.element.encode(weights / self.steps, self.rounding, self.rng)
        return codes, self.values(codes)

    def values(self, codes: Codes) -> Reals:
        return self.blank.format.values.astype(np.float32).take(codes) * self.steps

    def coarsest_first(self, weights: Reals) -> Rows:
        """Flat indices by falling distance between codes, and at random where that is equal."""
        spacing = self.blank.format.spacing(self.rounded(weights)[0].ravel())
        shuffled = self.rng.permutation(weights.size)
        return shuffled[np.argsort(spacing[shuffled], kind="stable")[::-1]]

    def error(self, weights: Reals) -> float:
        """The share of the weights' energy that rounding turns into noise."""
        return float(np.square(self.rounded(weights)[1] - weights).sum() / weights.size)

    def model(self, codes: Codes, thresholds: dict[str, Reals]) -> MatrixModel:
        whole: dict[str, Any] = {
            f"{layer}_thresholds": whole_thresholds(
                values, codes.size // len(values), self.blank.format, self.scale
            )
            for layer, values in thresholds.items()
        }
        return replace(self.blank, codes=codes, shifts=self.shifts, scale=self.scale, **whole)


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
