"""A design's model: one call of ``train``, or of ``import_weights``, and nothing else."""

import base64
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assocore.golden.imported import import_weights
from assocore.golden.train import train
from assocore.learning.rounding import real_values
from assocore.spec.faults import Faults
from assocore.spec.model import Model
from assocore.spec.model_file import load_model, model_bytes
from assocore.studies.explore.design import DesignPoint
from assocore.studies.explore.workload import Workload


@dataclass(frozen=True, eq=False)
class Recipe:
    """A piece of work for the engine. ``seed`` is that of training, and draws a random library.

    ``aim`` is the success at which a rule that has a target stops.
    """

    workload: Workload
    design: DesignPoint
    seed: int
    probe_errors: float
    faults: Faults
    aim: float | None
    cost: float = 1

    @property
    def key(self) -> str:
        """None is a key of release 0.1, whose models were not those of ``train``."""
        settings = self.seed, self.probe_errors, self.faults.options(), self.aim
        return f"trained {self.design} on {self.workload.key} with {json.dumps(settings)}"

    def run(self) -> str:
        return base64.b64encode(model_bytes(self.build())).decode()

    def build(self) -> Model:
        workload, design = self.workload, self.design
        x, y = workload.library(self.seed)
        given: dict[str, Any] = {"format": design.format, "seed": self.seed}
        given |= {"probe_errors": self.probe_errors}
        given |= {"kind": workload.kind, "labels": workload.labels, "record": workload.record}
        if workload.matrix is not None:
            weights, thresholds = real_values(workload.matrix)
            return import_weights(weights, thresholds=thresholds, x=x, y=y, **given)
        given |= {"rule": workload.rule, "protection": design.protection, **design.options}
        given |= workload.options
        given |= {"thresholds": design.thresholds} if workload.learns_thresholds else {}
        given |= {} if self.aim is None else {"target": self.aim}
        return train(x, None if workload.draws_codes else y, faults=self.faults, **given)


def unpacked(result: str) -> Model:
    """The model in a result of ``Recipe.run``."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.npz")
        path.write_bytes(base64.b64decode(result))
        return load_model(path)
