"""Local search among the codes, for the errors that the last weights to be fixed leave behind."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocore.golden.conflicts import Rows
from assocore.learning.margin.descent import Descent
from assocore.learning.margin.loss import RealMemory
from assocore.learning.margin.quantiser import Quantiser, network_of
from assocore.learning.rounding import MatrixModel
from assocore.spec.faults import NO_FAULTS

_STEPS = 16
# One step in this many moves the thresholds, if there are any.
_THRESHOLD_STEPS = 4
# With recalls, the loss's curvature counts this much more, lest their noise pass for gain.
_CAUTION = 1.5


def polish(descent: Descent, quantiser: Quantiser, model: MatrixModel, recalls: int) -> MatrixModel:
    """Move weights to neighbouring values, wherever the loss's first two derivatives promise gain.

    A step sees that many batches of ``recalls``. With none, all goes to holding the patterns.
    """
    fmt, unit = model.format.element, np.float32(quantiser.unit)
    levels = np.union1d(-fmt.magnitudes, fmt.magnitudes).astype(np.float32)
    ranks = np.searchsorted(levels, fmt.values).take(model.codes)
    weights, thresholds = quantiser.values(model.codes), network_of(model, NO_FAULTS).thresholds
    caution = _CAUTION if recalls else 1
    for step in range(1, _STEPS + 1):
        gradients, _ = descent.gradients(RealMemory(weights, thresholds), recalls)
        slopes, lengths = gradients.total(), gradients.lengths
        bends = {n: caution * each / lengths[n] ** 2 for n, each in gradients.curvatures.items()}
        if descent.thresholds and step % _THRESHOLD_STEPS == 0:
            for layer, values in thresholds.items():
                values += np.rint(slopes.thresholds[layer] / bends[layer] / unit).clip(-2, 2) * unit
            continue
        bends = {n: np.maximum(bends[n] + each, 0) for n, each in gradients.decays.items()}
        bend = bends["y"][:, None] + bends.get("x", 0)
        wanted = ranks + np.where(slopes.weights > 0, 1, -1)
        change = levels.take(wanted, mode="clip") * quantiser.scales - weights
        gains = change * (slopes.weights - bend * change / 2)
        gains *= (wanted >= 0) & (wanted < len(levels))
        moves = _best_moves(gains, model.memory.single_layer)
        ranks[moves] = wanted[moves]
        weights[moves] += change[moves]
    return quantiser.model(fmt.encode(levels[ranks]), thresholds if descent.thresholds else {})


def _best_moves(gains: NDArray[Any], single_layer: bool) -> tuple[Rows, Rows]:
    """Rows and columns of the greatest gains, at most one for each neuron, so that they add up."""
    if single_layer:
        np.fill_diagonal(gains, 0)
    else:
        best = gains.argmax(axis=0)
        gains *= np.arange(len(gains))[:, None] == best
    columns = gains.argmax(axis=1)
    rows = np.flatnonzero(gains[np.arange(len(gains)), columns] > 0)
    return rows, columns[rows]
