"""Descent onto the codes of a format, and under the faults."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from assocore.learning.margin.descent import Descent
from assocore.learning.margin.loss import RealMemory
from assocore.learning.margin.quantiser import Quantiser, network_of
from assocore.learning.relaxation import Relaxation
from assocore.learning.rounding import MatrixModel
from assocore.spec.faults import Faults

STEPS = 160
# The first and last rates. Random patterns in 4 bits or more are already near their codes, and
# long steps would only undo what the real weights have learnt.
_RATES, _GENTLE_RATES, _FINE_BITS = (0.035, 0.005), (0.012, 0.001), 4
# The share of the steps before any weight is fixed. After that, some are in one step of this many.
_ALL_FREE, _FIXING_STEPS = 0.2, 4
# How much the noise of rounding counts, at first, once fixing begins, and at the end. At 1 the
# relaxation is exact, and beyond that it drives the weights onto the codes.
_PRESSURES = 0.5, 1.5, 6.0
# What a sum must have to spare, in its own unit, for a tie and for the rounding of a threshold.
_SLACK = 0.5
# One step in this many is free of faults, to see which margins are in danger without them.
_CLEAN_STEPS = 4


def refine(
    descent: Descent,
    quantiser: Quantiser,
    faults: Faults,
    steps: int,
    rng: np.random.Generator,
    show: Callable[[int], None],
) -> MatrixModel:
    box = _boxed(descent, quantiser, rng)
    fine = quantiser.blank.format.bits >= _FINE_BITS
    first, last = _GENTLE_RATES if fine and not (descent.taught.correlated or faults) else _RATES
    for step in range(1, steps + 1):
        show(step)
        done = step / steps
        if step % _FIXING_STEPS == 0:
            if done > _ALL_FREE:
                box.fix((done - _ALL_FREE) / (1 - _ALL_FREE))
            descent.repair(box)
        pressure = np.float32(np.interp(done, [0, _ALL_FREE, 1], _PRESSURES))
        variance, slope = box.rounding_noise()
        seen = replace(
            descent.network(box.weights),
            rounding=(variance * pressure, slope * pressure),
            slack=_SLACK * quantiser.unit,
        )
        if faults and step % _CLEAN_STEPS:
            model, rounded = quantiser.stored(box.codes(), descent)
            fresh = replace(faults, seed=int(rng.integers(1 << 63)))
            seen = _changed(seen, rounded, network_of(model, fresh))
        rate = first + (last - first) * done
        descent.step(descent.gradients(seen, recalls=1)[0], rate, box)
    return quantiser.stored(box.codes(), descent)[0]


def _boxed(descent: Descent, quantiser: Quantiser, rng: np.random.Generator) -> Relaxation:
    """The weights inside the format's range. A threshold shrinks as its neuron's weights do."""
    weights, before = descent.weights, descent.weights.copy()
    unused = np.eye(*weights.shape, dtype=np.bool_) & quantiser.blank.memory.single_layer
    box = Relaxation(weights, quantiser.blank.format, quantiser.scales, rng, unused)
    for layer, sums in descent.sums.items():
        kept, whole = ((each * before).sum(axis=int(layer == "y")) for each in (weights, before))
        sums *= np.divide(kept, whole, out=np.ones_like(kept), where=whole > 0)
    return box


def _changed(network: RealMemory, before: RealMemory, after: RealMemory) -> RealMemory:
    """``network`` plus the change from ``before`` to ``after``."""
    thresholds = {
        layer: values + (after.thresholds[layer] - before.thresholds[layer])
        for layer, values in network.thresholds.items()
    }
    weights = network.weights + (after.weights - before.weights)
    return replace(network, weights=weights, thresholds=thresholds, living=after.living)
