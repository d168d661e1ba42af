"""Between real networks and models: rounding, and what a model reads as under faults."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from assocore.golden.bam import Bam
from assocore.golden.hopfield import Hopfield
from assocore.golden.margin.loss import Network
from assocore.golden.margin.whitening import Reals
from assocore.quant import Codes
from assocore.spec.faults import UNIT_GAIN, Faults
from assocore.spec.model import BamModel, HopfieldModel, threshold_limit

Memory = BamModel | HopfieldModel


@dataclass(frozen=True, eq=False)
class Storage:
    """Rounds to the format of ``blank``, a model that lacks only its weights and thresholds."""

    blank: Memory
    scale: float
    rounding: str
    rng: np.random.Generator

    def clip(self, weights: Reals) -> None:
        """A weight that drifted far past saturation could not come back in time."""
        top = min(1.1 * self.scale * self.blank.format.largest, 1e6)
        weights.clip(-top, top, out=weights)

    def rounded(self, weights: Reals) -> tuple[Codes, Reals]:
        """The codes, and the values that they stand for."""
        fmt = self.blank.format
        codes = fmt.encode(weights / np.float32(self.scale), self.rounding, self.rng)
        values = fmt.decode(np.arange(1 << fmt.bits)) * self.scale
        return codes, values.astype(np.float32).take(codes)

    def model(self, codes: Codes, thresholds: dict[str, Reals]) -> Memory:
        fmt, whole = self.blank.format, dict[str, Any]()
        for layer, values in thresholds.items():
            limit = threshold_limit(codes.size // len(values), fmt)
            units = np.rint(values.astype(np.float64) / (self.scale * fmt.unit))
            whole[f"{layer}_thresholds"] = units.clip(-limit, limit).astype(np.int64)
        return replace(self.blank, codes=codes, scale=self.scale, **whole)


def network_of(model: Memory, faults: Faults) -> Network:
    """The model as it reads under ``faults``, in real numbers."""
    memory = Bam(model, faults) if isinstance(model, BamModel) else Hopfield(model, faults)
    unit = model.scale * model.format.unit / (UNIT_GAIN if faults.noisy else 1)
    thresholds = {
        layer: (memory.thresholds.get(layer, np.zeros(model.size(layer))) * unit).astype(np.float32)
        for layer in model.layers
    }
    alive = memory.alive
    living = {"y": alive.get("x", alive["y"]), "x": alive["y"]}
    return Network(memory.weights.astype(np.float32) * np.float32(unit), thresholds, living)
