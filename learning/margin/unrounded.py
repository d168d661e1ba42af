"""The first part of the margin rule: real weights, which are the same for every format."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from assocore.base.cache import digest
from assocore.learning.margin.descent import Descent
from assocore.learning.margin.loss import Gradients, RealMemory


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

# The latest solutions of small tasks, so that a grid of formats finds each only once.
_SMALL, _KEPT = 1 << 18, 32
_solutions: dict[tuple[str, Phase], RealSolution] = {}


def real_solutions(
    descent: Descent, errors: float, seed: list[int], show: Callable[[int], None]
) -> Iterator[tuple[Phase, RealSolution]]:
    """The result of each phase in turn, from a new descent. ``show`` gets the steps done."""
    taught, size = descent.taught, descent.weights.size
    settings = taught.x.shape, taught.layers, taught.labelled, descent.thresholds, errors, seed
    task = digest([repr(settings), taught.x.tobytes(), taught.y.tobytes()])
    network, done = descent.network(descent.weights), 0
    for phase in (QUICK, ROUGH, FINE) if size > _LARGE else (ROUGH, FINE):
        if (solution := _solutions.get((task, phase))) is None:
            descent.start(network, np.random.default_rng([*seed, phase.steps]))
            solution = _descend(descent, phase, done, show)
            if size <= _SMALL:
                _solutions[task, phase] = solution
                for oldest in list(_solutions)[:-_KEPT]:
                    _solutions.pop(oldest, None)
        yield phase, solution
        network, done = solution.network, done + phase.steps * (phase != QUICK)


def _descend(
    descent: Descent, phase: Phase, done: int, show: Callable[[int], None]
) -> RealSolution:
    for step in range(phase.steps):
        show(done + step)
        gradients, least = descent.gradients(descent.network(descent.weights), phase.recalls)
        if least > _AMPLE:
            break
        descent.step(gradients, phase.rate * (1 - step / phase.steps))
    network = descent.network(descent.weights)
    failed = descent.add_recalls(Gradients(network, descent.taught), "y", batches=1)
    return RealSolution(network, not failed)
