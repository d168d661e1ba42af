"""Descent through the rounding and the faults.

Rounding all weights at once loses the narrowest margins, and rounding them in every step makes
them flicker between codes. So they are fixed at their codes a few at a time, and those that are
still free make up for the errors.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from assocore.learning.margin.descent import Descent
from assocore.learning.margin.loss import RealMemory
from assocore.learning.margin.quantiser import Quantiser, network_of
from assocore.learning.rounding import MatrixModel
from assocore.spec.faults import Faults

STEPS = 240
# The rate for normally distributed weights. Correlated patterns give heavy tails, and need more.
_RATE, _TOP_RATE = 0.012, 0.03
# The share of the steps before any weight is fixed, and those after which a model is offered.
_ALL_FREE, _CHECKS = 0.4, (0.9, 0.95, 1.0)
# One step in this many is free of faults, to see which margins are in danger without them.
_CLEAN_STEPS = 4


def refine(
    descent: Descent,
    quantiser: Quantiser,
    faults: Faults,
    coarse: bool,
    steps: int,
    show: Callable[[int], None],
) -> Iterator[MatrixModel]:
    """Yield a few models near the end of the descent.

    In a ``coarse`` format, free weights cannot make up for much, so they too are seen rounded.
    """
    weights, free = descent.weights, descent.free
    free[:] = True
    rate = _TOP_RATE if coarse else min(_RATE * _tails(descent), _TOP_RATE)
    codes = quantiser.rounded(weights)[0]
    order, fixed = None, 0
    checks = {round(share * steps) for share in _CHECKS}

    def stored() -> tuple[MatrixModel, RealMemory]:
        np.copyto(codes, quantiser.rounded(weights)[0], where=free)
        network = descent.network(quantiser.values(codes))
        thresholds = network.thresholds if descent.thresholds else {}
        return quantiser.model(codes.copy(), thresholds), network

    for step in range(1, steps + 1):
        show(step)
        quantiser.clip(weights)
        if (left := (1 - step / steps) / (1 - _ALL_FREE)) < 1:
            order = quantiser.coarsest_first(weights) if order is None else order
            due = order[fixed : (fixed := round((1 - left) * order.size))]
            codes.flat[due], weights.flat[due] = (a.flat[due] for a in quantiser.rounded(weights))
            free.flat[due] = False
        seen = descent.network(weights)
        faulty = bool(faults) and step % _CLEAN_STEPS > 0
        if coarse or faulty:
            model, rounded = stored()
            seen = rounded if coarse else seen
            if faulty:
                fresh = replace(faults, seed=int(quantiser.rng.integers(1 << 63)))
                seen = _changed(seen, rounded, network_of(model, fresh))
        descent.step(seen, rate * (1 - (step - 1) / steps), recalls=True)
        if step in checks:
            yield stored()[0]


def _tails(descent: Descent) -> float:
    """The root of the weights' kurtosis over that of a normal distribution, and at least 1."""
    squares = np.square(descent.weights)
    mean = float(squares.mean()) or 1.0
    return math.sqrt(max(float(np.square(squares).mean()) / (3 * mean**2), 1))


def _changed(network: RealMemory, before: RealMemory, after: RealMemory) -> RealMemory:
    """``network`` plus the change from ``before`` to ``after``."""
    thresholds = {
        layer: values + (after.thresholds[layer] - before.thresholds[layer])
        for layer, values in network.thresholds.items()
    }
    return RealMemory(network.weights + (after.weights - before.weights), thresholds, after.living)
