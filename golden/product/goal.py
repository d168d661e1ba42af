"""What training aims at, and how a quantised model is judged against it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from assocore.base.errors import check_range
from assocore.golden.conflicts import commonest_pair
from assocore.golden.product.pdc import Pdc, Task, count_pdc, pdc_ceiling
from assocore.golden.product.precision import Precision
from assocore.spec.limits import check_seed
from assocore.spec.model import ProductModel

_TRAINING, _SELECTION, _REPORT = range(3)
_SELECTION_SAMPLE = 10_000
# A sampled Pdc must clear the aim by this many standard errors, for fresh probes to confirm it.
_MARGIN = 3


@dataclass(frozen=True, eq=False)
class Attempt:
    """A model after ``iterations`` noisy probes, and its Pdc on the probes that select models."""

    model: ProductModel
    iterations: int
    pdc: Pdc
    met: bool


def best(earlier: Attempt, later: Attempt) -> Attempt:
    return later if later.pdc.recalled > earlier.pdc.recalled else earlier


@dataclass(frozen=True, eq=False)
class Goal:
    """A Pdc of ``target`` on ``task`` at ``precision``.

    Training, selection and the final report each draw from a random stream of their own.
    """

    task: Task
    precision: Precision
    target: float = 0.99
    seed: int = 0

    def __post_init__(self) -> None:
        check_range("the target Pdc", self.target, 0, 1)
        check_seed(self.seed)

    @cached_property
    def ceiling(self) -> float:
        return pdc_ceiling(self.task, self._stream(_SELECTION))

    @property
    def feasible(self) -> bool:
        return self.target <= self.ceiling

    @property
    def aim(self) -> float:
        """The target or, if no memory can reach it, that share of what one can."""
        return self.target if self.feasible else self.target * self.ceiling

    @cached_property
    def taught(self) -> Task:
        """The task with each x bound to its commonest y: a blend of two would match neither."""
        x, y = self.task.x, self.task.y
        return Task(x, y[commonest_pair(x, y)], self.task.errors)

    def training_stream(self) -> np.random.Generator:
        return self._stream(_TRAINING)

    def judge(self, model: ProductModel, iterations: int) -> Attempt:
        """Count the model's Pdc for stopping and selection, on the same probes every time."""
        pdc = count_pdc(model, self.task, sample=_SELECTION_SAMPLE, seed=self._stream(_SELECTION))
        error = 0 if pdc.exhaustive else math.sqrt(pdc.value * (1 - pdc.value) / pdc.probes)
        return Attempt(model, iterations, pdc, pdc.value - _MARGIN * error >= self.aim)

    def report(self, trial: Attempt) -> Pdc:
        """The figure to publish. A sample that picked the model flatters it, so draw another."""
        if trial.pdc.exhaustive:
            return trial.pdc
        return count_pdc(trial.model, self.task, seed=self._stream(_REPORT))

    def _stream(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(purpose,)))
