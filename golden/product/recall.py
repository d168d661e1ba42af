"""Exact recall in a product-unit memory."""

import numpy as np

from assocore.golden.exact import ExactMatrix
from assocore.golden.faults import alive, flagged, read_weights
from assocore.spec.faults import GAIN_SHIFT, HIDDEN_ROW, NO_FAULTS, Faults, Store
from assocore.spec.model import Integers, ProductModel
from assocore.spec.recalls import HalfStep, Recalls
from assocore.spec.states import States, from_flags
from assocore.spec.stores import store_contents


class Product:
    """A model as it reads under one set of faults."""

    def __init__(self, model: ProductModel, faults: Faults = NO_FAULTS) -> None:
        self.model = model
        contents = store_contents(model)
        exponents = read_weights(
            contents[Store.EXPONENTS], model.exponent_format, Store.EXPONENTS, faults
        )
        weights = read_weights(contents[Store.WEIGHTS], model.format, Store.WEIGHTS, faults)
        self._errors = exponents.errors() | weights.errors()
        weights.values[~alive(HIDDEN_ROW, model.hidden, faults)] = 0
        self.exponents, self.weights = exponents.values, weights.values
        self._exponents = ExactMatrix(exponents.values)
        self._weights = ExactMatrix(weights.values, int(np.abs(model.cosine).max()))
        self._phase_bits = model.phase_bits + (GAIN_SHIFT if faults.noisy else 0)

    def phases(self, probes: States) -> Integers:
        """Each unit's step in the cosine table: the nearest to its exact phase, ties upward."""
        steps = len(self.model.cosine)
        exact = self._exponents.times(probes < 0, transposed=True).astype(np.int64)
        exact &= (1 << self._phase_bits) - 1
        nearest = (exact * steps + (1 << (self._phase_bits - 1))) >> self._phase_bits
        return nearest & (steps - 1)

    def recall(self, probes: States, start: str, max_half_steps: int, trace: bool) -> Recalls:
        """Recall from x. It takes one step, so it meets any limit."""
        count = len(probes)
        phases = self.phases(probes)
        activations = self.model.cosine[phases]
        sums = self._weights.times(activations)
        y = from_flags(sums >= 0)
        steps = None
        if trace:
            steps = [HalfStep("y", np.arange(count), sums.astype(np.int64), y, phases, activations)]
        converged, half_steps = np.ones(count, np.bool_), np.ones(count, np.int64)
        recalls = Recalls(probes, y, converged, half_steps, trace=steps)
        return flagged(recalls, self.model, self._errors)
