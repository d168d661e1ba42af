"""How a design's real weights lie on the grid of its format."""

from dataclasses import dataclass, replace

import numpy as np

from assocore.golden.hebb import hebb
from assocore.quant import Format, fit_scale
from assocore.quant.scale import Floats
from assocore.studies.explore.design import Design
from assocore.studies.explore.lab import Lab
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


def weight_spread(lab: Lab, design: Design, library: int) -> Spread:
    """A rule that trains through the rounding has no real weights; a wide model's stand in."""
    workload, model = lab.workload, lab.model(design, library)
    if workload.rule == "hebb":
        real = hebb(*workload.library(library)) / model.scale
    else:
        wide = workload.matrix or lab.model(replace(design.untuned, format=WIDE), library)
        real = wide.format.decode(wide.codes) * wide.scale
        if workload.rule == "margin":
            # It takes over another model's weights at a mean square of 1.
            real /= np.sqrt(np.mean(real**2)) or 1
        real /= design.scale * fit_scale(real, design.format) if design.units else model.scale
    used = np.ones(real.shape, np.bool_)
    if workload.kind == "hopfield" and workload.n > 1:
        np.fill_diagonal(used, False)
    return Spread(design.format, real[used], design.format.decode(model.codes)[used])
