"""How a design's model is made from one library of patterns."""

import base64
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from assocore.golden.imported import import_weights
from assocore.golden.train import train
from assocore.learning.rounding import real_values
from assocore.quant import Format
from assocore.quant.scale import Scale
from assocore.spec.faults import NO_FAULTS, Faults
from assocore.spec.model import Model
from assocore.spec.model_file import load_model, model_bytes
from assocore.studies.explore.design import DesignPoint
from assocore.studies.explore.workload import Workload

# Rounds so finely that it stands for the real weights, and still sums exactly in float32.
WIDE = Format(2, 10)


@dataclass(frozen=True, eq=False)
class Recipe:
    """A piece of work for the engine. ``library`` seeds both the patterns and the training.

    The margin rule adapts ``initial``, and ``fitted_scale`` saves training once more to find that.
    A design with 0 hidden units gets the fewest that reach ``aim``.
    """

    workload: Workload
    design: DesignPoint
    library: int
    probe_errors: float
    faults: Faults = NO_FAULTS
    aim: float | None = None
    initial: Model | None = None
    fitted_scale: float | None = None

    @property
    def key(self) -> str:
        workload = self.workload
        rule = workload.matrix.hash if workload.matrix else workload.rule
        training = workload.kind, rule, self.probe_errors, self.faults.options(), self.aim
        return f"model {self.design.key} of library {self.library} for {training}"

    @property
    def cost(self) -> float:
        return 1

    def run(self) -> str:
        return base64.b64encode(model_bytes(self.build())).decode()

    def build(self) -> Model:
        if self.design.scale == 1:
            return self._at("auto")
        return self._at(self.design.scale * (self.fitted_scale or self._at("auto").scale))

    def _at(self, scale: Scale) -> Model:
        workload, design = self.workload, self.design
        x, y = workload.library(self.library)
        common: dict[str, Any] = {"fmt": design.format, "scale": scale, "seed": self.library}
        common |= {"kind": workload.kind, "record": workload.record}
        if workload.matrix is not None:
            weights, thresholds = real_values(workload.matrix)
            model = import_weights(weights, thresholds=thresholds, x=x, y=y, **common)
            return replace(model, labels=workload.labels)
        if workload.adapts:
            common |= {"faults": self.faults, "thresholds": design.thresholds}
            common |= {"initial": self.initial}
        common |= design.options | ({} if self.aim is None else {"target": self.aim})
        learning: dict[str, Any] = {"rule": workload.rule, "probe_errors": self.probe_errors}
        return train(x, y, labels=workload.labels, **learning, **common)


def unpacked(result: str) -> Model:
    """The model in a result of ``Recipe.run``."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.npz")
        path.write_bytes(base64.b64decode(result))
        return load_model(path)
