"""The compact rule: every unit learns an exponent for every input, and so any order."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from assocore.base.errors import check_range
from assocore.golden.product.goal import Attempt, Goal, best
from assocore.golden.product.network import Network, Reals, gradients
from assocore.golden.product.pdc import Task
from assocore.golden.product.precision import Precision
from assocore.spec.limits import MAX_NEURONS
from assocore.spec.model import ProductModel
from assocore.spec.progress import Progress

# A phase adds up about n / 2 exponents, so their spread and their rate fall as 1 / sqrt(n).
_EXPONENT_SPREAD = 0.4
_EXPONENT_RATE = 0.05
# An output adds up all H units, so the weights' rate falls as 1 / H.
_WEIGHT_RATE = 2.0
_MEAN_DECAY, _SQUARE_DECAY = 0.9, 0.99
# A run that falls short of the aim by more than this needs more units, not another start.
_NEAR_MISS = 0.03
# Large tasks are slow and their runs end much alike, so restarts share this many bits a step.
_RESTART_BITS = 1 << 17
_PROGRESS_STEPS = 50
_LARGEST_FLOAT = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class CompactRule:
    """Adam on the cross-entropy, for ``steps`` batches of noisy probes.

    In the second half the rates fall to zero and, with ``through_rounding``, the forward pass uses
    the stored values. On a small task a near miss starts afresh, up to ``attempts`` runs in all.
    """

    name: ClassVar[str] = "compact"

    steps: int = 2000
    attempts: int = 8
    through_rounding: bool = True

    def __post_init__(self) -> None:
        check_range("the number of steps", self.steps, 1, 10**9)
        check_range("the number of attempts", self.attempts, 1, 1000)

    def max_hidden(self, task: Task) -> int:
        return MAX_NEURONS

    def first_hidden(self, task: Task) -> int:
        return max(task.pairs, 8)

    def fit(self, goal: Goal, hidden: int, rng: np.random.Generator, progress: Progress) -> Attempt:
        """The first run that meets the goal, or else the best."""
        task = goal.taught
        probes = self.steps * _batch_size(task)
        kept = goal.judge(self.run(task, hidden, goal.precision, rng, progress), probes)
        attempts = min(self.attempts, _RESTART_BITS // (_batch_size(task) * (task.n + task.p)))
        for attempt in range(2, attempts + 1):
            if kept.met or kept.pdc.value < goal.aim - _NEAR_MISS:
                break
            model = self.run(task, hidden, goal.precision, rng, progress)
            kept = best(kept, goal.judge(model, attempt * probes))
        return kept

    def run(
        self,
        task: Task,
        hidden: int,
        precision: Precision,
        rng: np.random.Generator,
        progress: Progress,
    ) -> ProductModel:
        """One descent from a random start."""
        root = math.sqrt(task.n)
        network = Network(
            rng.normal(0, _EXPONENT_SPREAD / root, (hidden, task.n)).astype(np.float32),
            rng.uniform(-0.1, 0.1, (hidden, task.p)).astype(np.float32),
        )
        exponents = _Adam(network.exponents, _EXPONENT_RATE / root)
        weights = _Adam(network.weights, _WEIGHT_RATE / max(hidden, 8))
        scale = None
        for step in range(self.steps):
            if step % _PROGRESS_STEPS == 0:
                progress(f"training {hidden} units", step, self.steps)
            if self.through_rounding and step == self.steps // 2:
                scale = precision.scale_for(network.weights)
            seen, table = network, None
            if scale is not None:
                # A weight that drifted far past saturation could not come back in time.
                top = min(scale * precision.largest, _LARGEST_FLOAT)
                network.weights.clip(-top, top, out=network.weights)
                seen, table = precision.rounded(network, scale, rng), precision.table
            slopes = gradients(seen, *task.draw(_batch_size(task), rng), "cross-entropy", table)
            share = min(2 * (1 - step / self.steps), 1)
            exponents.step(slopes.exponents, share)
            weights.step(slopes.weights, share)
        progress(f"training {hidden} units", self.steps, self.steps)
        return precision.model(network, scale, rng)


def _batch_size(task: Task) -> int:
    return min(max(2 * task.pairs, 128), 512)


class _Adam:
    """Updates ``values`` in place."""

    def __init__(self, values: Reals, rate: float) -> None:
        self._values, self._rate, self._steps = values, rate, 0
        self._mean, self._square = np.zeros_like(values), np.zeros_like(values)

    def step(self, slopes: Reals, share: float) -> None:
        self._steps += 1
        self._mean += (1 - _MEAN_DECAY) * (slopes - self._mean)
        self._square += (1 - _SQUARE_DECAY) * (slopes * slopes - self._square)
        unbias = math.sqrt(1 - _SQUARE_DECAY**self._steps) / (1 - _MEAN_DECAY**self._steps)
        self._values -= self._mean / (np.sqrt(self._square) + 1e-6) * (self._rate * share * unbias)
