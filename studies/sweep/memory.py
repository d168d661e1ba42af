"""A BAM or Hopfield network as a sweep holds it: a matrix, and the stored pairs on its sides."""

from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from assocore.golden.exact import sum_dtype
from assocore.golden.recall import memory
from assocore.golden.recurrent import Recurrent
from assocore.spec.faults import Faults
from assocore.spec.kinds import Kind
from assocore.spec.model import Model
from assocore.spec.states import States
from assocore.spec.stores import check_sites
from assocore.studies.sweep.library import Library, Reals
from assocore.studies.sweep.repair import Flags

# Some of the stored pairs.
Rows = NDArray[np.intp] | slice


class Layer(NamedTuple):
    """The stored ``states``, a row a pair. ``drive`` is the same, with zeros for dead neurons."""

    states: Reals
    drive: Reals
    thresholds: Reals | None = None

    @classmethod
    def of(
        cls, states: States, alive: Flags | None = None, thresholds: Reals | None = None
    ) -> "Layer":
        reals = states.astype(np.float32)
        return cls(reals, reals if alive is None else reals * alive, thresholds)

    def first(self, pairs: int) -> "Layer":
        return Layer(self.states[:pairs], self.drive[:pairs], self.thresholds)


@dataclass(frozen=True, eq=False)
class SweptMemory:
    """``weights`` has a row for each neuron of ``source``, the layer that takes the probes.

    They are whole numbers, in a type that keeps their sums exact. ``plain`` says that they are the
    Hebb rule's, with no rounding and no fault.
    """

    weights: Reals
    source: Layer
    target: Layer
    kind: Kind
    plain: bool = False

    @property
    def pairs(self) -> int:
        return len(self.source.states)

    @property
    def directions(self) -> list["SweptMemory"]:
        """Itself and, if a recall comes back, the same memory seen from its other layer."""
        back = SweptMemory(self.weights.T, self.target, self.source, self.kind, self.plain)
        return [self, back] if self.kind.bidirectional else [self]

    def sums(self, rows: Rows) -> Reals:
        """The target's sums that these stored pairs give."""
        drive = self.source.drive[rows].astype(self.weights.dtype, copy=False)
        if self.plain and 2 * self.pairs < min(self.weights.shape):
            # Through the patterns' overlaps, which are far fewer than the weights.
            sums = (drive @ self.source.states.T) @ self.target.states
            if self.kind.single_layer:
                sums -= self.pairs * drive
        else:
            sums = drive @ self.weights
            if self.target.thresholds is not None:
                sums += self.target.thresholds
        return np.asarray(sums)


def read_memory(model: Model, faults: Faults, library: Library, pairs: int) -> SweptMemory:
    """The model as the golden model reads it under faults."""
    check_sites(faults.sites, model)
    faulty = cast(Recurrent, memory(model, faults))
    added = np.concatenate([[0], *faulty.thresholds.values()])
    weights = faulty.weights
    dtype = sum_dtype(weights, max(model.n, model.p), added)
    thresholds = {layer: values.astype(dtype) for layer, values in faulty.thresholds.items()}
    x, y = (
        Layer.of(states[:pairs], faulty.alive[layer], thresholds.get(layer))
        for layer, states in (("x", library.x), ("y", library.y))
    )
    weights = weights.astype(dtype)
    weights = weights.T if library.grid.start == "x" else weights
    return SweptMemory(weights, *library.from_start(x, y), library.grid.memory)
