"""What a BAM and a Hopfield network share: exact sums under faults, and the signs of them."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from assocore.golden.conflicts import Rows, distinct_rows
from assocore.golden.exact import ExactMatrix
from assocore.golden.faults import alive, read_store, read_weights
from assocore.golden.memory import GoldenModel
from assocore.quant.tiles import TILE
from assocore.spec.base_model import Integers
from assocore.spec.faults import LAYER_ROW, NO_FAULTS, UNIT_GAIN, Faults, Store
from assocore.spec.layout import ceil_div
from assocore.spec.model import BamModel, HopfieldModel
from assocore.spec.recalls import HalfStep
from assocore.spec.states import States, other_layer
from assocore.spec.stores import store_contents

# In a smaller batch or memory, looking for equal rows costs more than it saves.
_MIN_MERGED_ROWS, _MIN_MERGED_WEIGHTS = 32, 1 << 14


class Recurrent(GoldenModel):
    """``weights`` (p x n) and ``thresholds`` (by layer) are integers in the unit of the sums.

    ``alive`` says, by layer, which neurons contribute to them.
    """

    def __init__(self, model: BamModel | HopfieldModel, faults: Faults = NO_FAULTS) -> None:
        self.model = model
        contents = store_contents(model)
        weights = read_weights(contents[Store.WEIGHTS], model.format, Store.WEIGHTS, faults)
        self._units = weights.values
        # The errors that a half-step into each layer meets.
        self._errors = {layer: weights.errors() for layer in model.layers}
        self.alive = {
            layer: alive(LAYER_ROW[layer], model.size(layer), faults) for layer in model.layers
        }
        self._has_dead = faults.hit("neuron")
        self.thresholds: dict[str, Integers] = {}
        if stored := contents.get(Store.THRESHOLDS):
            reading = read_store(stored, Store.THRESHOLDS, faults)
            fields = reading.values
            values = fields - (fields >> (stored.bits - 1) << stored.bits)
            values *= UNIT_GAIN if faults.noisy else 1
            for layer in model.layers:
                row, size = LAYER_ROW[layer], model.size(layer)
                self.thresholds[layer] = values[row, :size]
                self._errors[layer] |= reading.errors(np.s_[row, : ceil_div(size, TILE)])

    @abstractmethod
    def energy(self, x: States, y: States) -> list[int]: ...

    def energies(self, probes: States, trace: list[HalfStep]) -> list[list[int]]:
        found: list[list[int]] = [[] for _ in probes]
        running, source = np.arange(len(probes)), probes
        for step in trace:
            source = source[np.searchsorted(running, step.probes)]
            ends = (source, step.states) if step.layer == "y" else (step.states, source)
            for probe, energy in zip(step.probes, self.energy(*ends), strict=True):
                found[probe].append(energy)
            running, source = step.probes, step.states
        return found

    @property
    def weights(self) -> Integers:
        return self._units.astype(np.int64)

    @cached_property
    def _matrix(self) -> ExactMatrix:
        return ExactMatrix(self._units)

    def _step(
        self, source: States, old: States, target: str, trace: bool
    ) -> tuple[States, Integers | None]:
        """The new states of ``target``, which stay ``old`` on a tie; and for a trace the sums.

        A tie makes an unknown neuron +1.
        """
        large = len(source) >= _MIN_MERGED_ROWS and self._units.size >= _MIN_MERGED_WEIGHTS
        distinct, copies = _merge_equal_rows(source) if large else (source, slice(None))
        sums = self._sums(distinct, target)
        signs = (sums > 0).view(np.int8) - (sums < 0).view(np.int8)
        new = signs[copies]
        if np.count_nonzero(signs) < signs.size:
            new += (old | 1) * (new == 0)
        return new, sums.astype(np.int64)[copies] if trace else None

    def _energy(self, x: States, y: States, x_thresholds: Integers | None) -> list[int]:
        """Dead neurons take no part. Python's integers keep it exact."""
        terms = [self._sums(x, "y").astype(np.int64) * y * self.alive["y"]]
        if x_thresholds is not None:
            terms.append(x_thresholds * x * self.alive["x"])
        return [-sum(row.tolist()) for row in np.hstack(terms)]

    def _sums(self, source: States, target: str) -> Integers:
        living = self.alive[other_layer(target)]
        inputs = source * living if self._has_dead else source
        sums = self._matrix.times(inputs, transposed=target == "y")
        return sums.astype(np.int64) + self.thresholds[target] if self.thresholds else sums


def _merge_equal_rows(states: States) -> tuple[States, Rows | slice]:
    """The distinct rows, and the index that restores all from them.

    Probes fall into a few attractors, so after the first half-step most rows have a twin.
    """
    if not states.all():
        return states, slice(None)
    first, copies = distinct_rows(states)
    return states[first], copies
