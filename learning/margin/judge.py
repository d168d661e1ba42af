"""Which of the margin rule's models is the best: by exact recall, on the same probes every time."""

from dataclasses import dataclass, replace

import numpy as np

from assocore.golden.measure import Measurer, holds
from assocore.golden.probes import draw_probes
from assocore.golden.success import stored
from assocore.learning.rounding import MatrixModel
from assocore.spec.faults import Faults
from assocore.spec.states import States

_PROBES, _MAPS = 1024, 16


@dataclass(frozen=True, eq=False)
class JudgedModel:
    model: MatrixModel
    held: int
    recall: float

    @property
    def complete(self) -> bool:
        return self.held == len(stored(self.model, "x"))

    def beats(self, other: "JudgedModel", by: float = 0) -> bool:
        return (self.held, self.recall) >= (other.held, other.recall + by)

    def or_better(self, other: "JudgedModel") -> "JudgedModel":
        return self if self.beats(other) else other


class Examiner:
    """Half of its probes have half the ``errors``, which tells poor models apart."""

    def __init__(self, x: States, errors: float, faults: Faults, rng: np.random.Generator) -> None:
        self._batches = [
            (share, probes, replace(faults, seed=int(rng.integers(1 << 63))))
            for share in (errors, errors / 2)
            for probes in draw_probes(x, _PROBES, share, rng, _MAPS if faults.rates else 1)
        ]

    def examine(self, model: MatrixModel) -> JudgedModel:
        measurer = Measurer(model)
        recalled = [
            next(measurer.run(share, [(probes, faults)])).correct.mean()
            for share, probes, faults in self._batches
        ]
        return JudgedModel(model, int(holds(model).sum()), float(np.mean(recalled)))
