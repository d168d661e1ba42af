"""The first part of the margin rule: real weights, which are the same for every format."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from assocore.learning.margin.descent import Descent
from assocore.learning.margin.loss import Gradients, RealMemory
from assocore.learning.margin.memo import Memo


class Phase(NamedTuple):
    """Steps at a falling rate. Those with ``recalls`` run noisy probes, and cost much more."""

    steps: int
    rate: float
    recalls: int = 0


class RealSolution(NamedTuple):
    """A network, and whether it recalled all of a few noisy probes."""

    network: RealMemory
    flawless: bool


QUICK, ROUGH, FINE = Phase(15, 0.1), Phase(60, 0.1), Phase(120, 0.02, recalls=1)
# A matrix of more weights than this gets a quick try first, which is enough for a light load.
_LARGE = 1 << 19
# With every margin above this many standard deviations of the noise, nothing is left to learn.
_AMPLE = 5.0

_solutions: Memo[RealSolution] = Memo()


def real_solutions(
    descent: Descent, errors: float, seed: tuple[int, ...], show: Callable[[int], None]
) -> Iterator[tuple[Phase, RealSolution]]:
    """The result of each phase in turn, from a new descent. ``show`` gets the steps done."""
    network, size = descent.network(descent.weights), descent.weights.size
    for phase in (QUICK, ROUGH, FINE) if size > _LARGE else (ROUGH, FINE):
        key = descent.taught.key, descent.thresholds, errors, seed, phase
        solution = _solutions.get(key, size, partial(_descend, descent, network, phase, seed, show))
        yield phase, solution
        network = solution.network


def _descend(
    descent: Descent,
    network: RealMemory,
    phase: Phase,
    seed: tuple[int, ...],
    show: Callable[[int], None],
) -> RealSolution:
    descent.start(network, np.random.default_rng([*seed, phase.steps]))
    for step in range(phase.steps):
        show(step + (ROUGH.steps if phase == FINE else 0))
        gradients, least = descent.gradients(descent.network(descent.weights), phase.recalls)
        if least > _AMPLE:
            break
        descent.step(gradients, phase.rate * (1 - step / phase.steps))
    network = descent.network(descent.weights)
    failed = descent.add_recalls(Gradients(network, descent.taught), "y", batches=1)
    return RealSolution(network, not failed)
