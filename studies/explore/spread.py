"""How a design's real weights lie on the grid of its format."""

from dataclasses import dataclass, replace

import numpy as np

from assocore.golden.hebb import hebb
from assocore.learning.rounding import real_values
from assocore.learning.rules import HEBB
from assocore.quant import Format, fit_scale
from assocore.quant.scale import Floats
from assocore.studies.explore.design import DesignPoint
from assocore.studies.explore.evaluator import Evaluator
from assocore.studies.explore.recipe import WIDE


@dataclass(frozen=True, eq=False)
class Spread:
    """The ``real`` weights and the ``stored`` ones, both divided by the scale."""

    format: Format
    real: Floats
    stored: Floats

    @property
    def saturated(self) -> float:
        # The fitted scale may put the largest weight on the largest value, give or take a rounding.
        return float(np.mean(np.abs(self.real) > self.format.largest * (1 + 1e-9)))

    @property
    def underflowed(self) -> float:
        return float(np.mean((self.real != 0) & (np.abs(self.real) <= self.format.unit / 2)))


def weight_spread(evaluator: Evaluator, design: DesignPoint, library: int) -> Spread:
    """A rule that trains through the rounding has no real weights; a wide model's stand in."""
    workload, model = evaluator.workload, evaluator.model(design, library)
    if workload.rule == HEBB.name:
        real = hebb(*workload.library(library)) / model.scale
    else:
        wide = workload.matrix or evaluator.model(replace(design.untuned, format=WIDE), library)
        real = real_values(wide)[0]
        if workload.adapts:
            # It takes over another model's weights at a mean square of 1.
            real /= np.sqrt(np.mean(real**2)) or 1
        own_scale = workload.is_trained and not workload.adapts
        real /= design.scale * fit_scale(real, design.format) if own_scale else model.scale
    used = np.ones(real.shape, np.bool_)
    if workload.memory.single_layer and workload.n > 1:
        np.fill_diagonal(used, False)
    return Spread(design.format, real[used], design.format.decode(model.codes)[used])
