"""A BAM or Hopfield network in a sweep, and its successes at each level of noise and errors."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from assocore.golden.exact import sum_dtype
from assocore.golden.recurrent import Recurrent
from assocore.spec.faults import Faults
from assocore.spec.model import BamModel, HopfieldModel
from assocore.spec.states import States
from assocore.spec.stores import check_sites
from assocore.studies.sweep.grid import Point, Storage
from assocore.studies.sweep.library import Library, Reals
from assocore.studies.sweep.repair import Flags, Step, count_repaired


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
class Memory:
    """``weights`` has a row for each neuron of ``source``, the layer that takes the probes.

    They are whole numbers, in a type that keeps their sums exact. ``plain`` says that they are the
    Hebb rule's, with no rounding and no fault.
    """

    weights: Reals
    source: Layer
    target: Layer
    plain: bool = False


def read_memory(
    model: BamModel | HopfieldModel, faults: Faults, library: Library, pairs: int
) -> Memory:
    """The model as the golden model reads it under faults."""
    check_sites(faults.sites, model)
    faulty = Recurrent(model, faults)
    added = np.concatenate([[0], *faulty.thresholds.values()])
    dtype = sum_dtype(faulty.weights, max(model.n, model.p), added)
    thresholds = {layer: values.astype(dtype) for layer, values in faulty.thresholds.items()}
    x, y = (
        Layer.of(states[:pairs], faulty.alive[layer], thresholds.get(layer))
        for layer, states in (("x", library.x), ("y", library.y))
    )
    weights = faulty.weights.astype(dtype)
    return Memory(weights.T if library.grid.start == "x" else weights, *library.from_start(x, y))


def count_points(
    memory: Memory, library: Library, storage: Storage, variances: Mapping[str, float]
) -> Iterator[tuple[Point, int]]:
    """The successes at each share of probe errors, and each fault, given by its noise's variance.

    Sums are linear in the weights, so one product with weights x noise serves every variance.
    """
    grid, pairs = library.grid, len(memory.source.states)
    spreads = np.sqrt(np.array(list(variances.values()), np.float32))
    noisy = spreads > 0
    shake = memory.weights * library.noise(memory.weights.shape) if noisy.any() else None
    stable = np.ones((len(spreads), pairs), np.bool_)
    ways = []
    for back, (begin, end, sums) in enumerate(_sums(memory, grid.kind == "hopfield")):
        if shake is None:
            levels = np.broadcast_to(sums, (len(spreads), *sums.shape))
        else:
            # A pair that has failed on the way out needs no sums for the way back.
            rows = np.flatnonzero(stable[noisy].any(axis=0))
            shaken = np.zeros_like(sums, shake.dtype)
            shaken[rows] = begin.drive[rows] @ (shake.T if back else shake)
            levels = shaken * spreads[:, None, None]
            levels += sums
        margins = (levels * end.states).min(axis=2)
        stable &= margins >= 0
        ways.append((begin, end, levels, margins))
    errors = [grid.wrong_bits(library.n, library.p, share) for share in grid.probe_errors]
    rising = sorted(set(errors) - {0})
    for at, fault in enumerate(variances):
        rows = np.flatnonzero(stable[at])
        counts = {0: len(rows)}
        _, target, levels, margins = ways[0]
        if len(ways) == 2 and len(tied := rows[margins[at, rows] == 0]):
            # A BAM's other layer starts at +1, so there a zero sum fails a stored -1.
            counts[0] -= int(
                ((levels[at, tied] == 0) & (target.states[tied] < 0)).any(axis=1).sum()
            )
        if rising:
            weights = memory.weights
            if shake is not None and noisy[at]:
                weights = shake * spreads[at]
                weights += memory.weights
            steps = [
                Step(
                    weights.T if back else weights,
                    begin.drive[rows],
                    sums[at, rows],
                    end.states[rows] > 0,
                )
                for back, (begin, end, sums, _) in enumerate(ways)
            ]
            repaired = count_repaired(steps, library.places, rising, grid.criterion == "one-pass")
            counts |= zip(rising, repaired, strict=True)
        for share, count in zip(grid.probe_errors, errors, strict=True):
            yield Point(library.n, library.p, pairs, storage, fault, share), counts[count]


def _sums(memory: Memory, hopfield: bool) -> Iterator[tuple[Layer, Layer, Reals]]:
    """The sums of the stored pairs without noise: outward and, in a BAM, back."""
    source, target, weights = memory.source, memory.target, memory.weights
    pairs = len(source.states)
    ways = (source, target, weights), (target, source, weights.T)
    for begin, end, matrix in ways[: 1 if hopfield else 2]:
        if memory.plain and 2 * pairs < min(weights.shape) and weights.dtype == np.float32:
            # Through the patterns' overlaps, which are far fewer than the weights.
            sums = (begin.states @ begin.states.T) @ end.states
            yield begin, end, sums - pairs * begin.states if hopfield else sums
        else:
            sums = begin.drive.astype(weights.dtype, copy=False) @ matrix
            yield begin, end, sums if end.thresholds is None else sums + end.thresholds
