"""Exact recall in a product-unit memory."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from assocore.golden.exact import ExactMatrix
from assocore.golden.faults import alive, flagged, read_weights
from assocore.golden.memory import Gains, GoldenModel, one_step
from assocore.spec.base_model import Integers
from assocore.spec.faults import GAIN_SHIFT, HIDDEN_ROW, NO_FAULTS, Faults, Store
from assocore.spec.model import ProductModel
from assocore.spec.recalls import HalfStep, Recalls
from assocore.spec.states import States, from_flags
from assocore.spec.stores import store_contents


class ProductUnits(GoldenModel):
    def __init__(self, model: ProductModel, faults: Faults = NO_FAULTS) -> None:
        self.model = model
        contents = store_contents(model)
        exponents = read_weights(
            contents[Store.EXPONENTS], model.exponent_format, Store.EXPONENTS, faults
        )
        weights = read_weights(contents[Store.WEIGHTS], model.format, Store.WEIGHTS, faults)
        self._errors = exponents.errors() | weights.errors()
        weights.values[~alive(HIDDEN_ROW, model.hidden, faults)] = 0
        self.exponents, self.weights = (it.values.astype(np.int64) for it in (exponents, weights))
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
        phases = self.phases(probes)
        activations = self.model.cosine[phases]
        sums = self._weights.times(activations)
        recalls = one_step(probes, from_flags(sums >= 0))
        if trace:
            exact = sums.astype(np.int64)
            step = HalfStep("y", np.arange(len(probes)), exact, recalls.y, phases, activations)
            recalls = replace(recalls, trace=[step])
        return flagged(recalls, self.model, self._errors)

    def with_gains(self, gains: Gains) -> Callable[[States], Recalls]:
        turns = (
            self.exponents / 2.0**self._phase_bits * gains(self.exponents.shape, Store.EXPONENTS)
        )
        weights = self.weights * gains(self.weights.shape, Store.WEIGHTS)
        cosine = self.model.cosine

        def recall(probes: States) -> Recalls:
            steps = np.floor((probes < 0) @ turns.T * len(cosine) + 0.5).astype(np.intp)
            return one_step(probes, from_flags(cosine.take(steps, mode="wrap") @ weights >= 0))

        return recall
