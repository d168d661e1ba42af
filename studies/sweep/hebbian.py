"""One set under the Hebb rule, with all that its points can share computed once.

Sharing makes neighbouring points err together, so curves are smoother than their intervals suggest.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from assocore.golden.exact import exact_dtype, sum_dtype
from assocore.learning.rounding import matrix_model
from assocore.quant import Codes, Format, fit_scale, quantise
from assocore.spec.faults import GAIN_BITS, Faults
from assocore.studies.sweep.count import count_points
from assocore.studies.sweep.grid import EXACT, GridPoint, Storage
from assocore.studies.sweep.library import Library, Reals
from assocore.studies.sweep.memory import Layer, SweptMemory, read_memory
from assocore.studies.sweep.trained import train_and_count


def hebb_successes(library: Library) -> Iterator[tuple[GridPoint, int]]:
    """Each point's count of successes. The matrix grows from one number of pairs to the next."""
    grid, kind = library.grid, library.grid.memory
    source, target = (Layer.of(states) for states in library.from_start(library.x, library.y))
    weights = np.zeros((source.states.shape[1], target.states.shape[1]), np.float32)
    gains = cache(lambda faults: _gains(library, faults))
    learnt = 0
    for pairs in sorted(grid.pairs):
        weights += np.dot(source.states[learnt:pairs].T, target.states[learnt:pairs])
        learnt = pairs
        if kind.single_layer:
            np.fill_diagonal(weights, 0)
        matrix = _HebbMatrix(weights, pairs, library)
        for storage in grid.storages:
            if storage.has_shifts:
                # Equal weights in different tiles round differently, so nothing can be shared.
                yield from train_and_count(library, pairs, storage)
                continue
            stored = _Rounded(matrix, storage)
            for faults, variances in library.fault_groups.items():
                if not faults:
                    layers = source.first(pairs), target.first(pairs)
                    memory = SweptMemory(stored.units, *layers, kind, plain=storage.format == EXACT)
                elif faults.hit("bit"):
                    codes = stored.codes.T if grid.start == "x" else stored.codes
                    model = matrix_model(
                        kind, format=storage.fmt, codes=codes, protection=storage.protection
                    )
                    memory = read_memory(model, faults, library, pairs)
                else:
                    memory = _times(gains(faults), stored, pairs, faults.noisy)
                yield from count_points(memory, library, storage, variances)


class _HebbMatrix:
    """A Hebb matrix, whose weights are among the integers ``values``."""

    def __init__(self, weights: Reals, pairs: int, library: Library) -> None:
        self.weights, self.values, self.library = weights, np.arange(-pairs, pairs + 1), library

    @cached_property
    def places(self) -> Reals:
        return np.asarray(self.weights + self.values[-1]).astype(np.intp)

    @cached_property
    def counts(self) -> Reals:
        return np.bincount(self.places.ravel(), minlength=len(self.values))


class _Rounded:
    """A matrix in a format. If equal weights round alike, each value is rounded only once."""

    def __init__(self, matrix: _HebbMatrix, storage: Storage) -> None:
        self._matrix, self._shape = matrix, matrix.weights.shape
        self._format = storage.fmt
        self._direct = storage.rounding == "stochastic"
        self.levels = matrix.values
        if fmt := self._format:
            scale = storage.scale
            if scale == "auto":
                scale = fit_scale(matrix.values, fmt, storage.rounding, counts=matrix.counts)
            values = matrix.weights if self._direct else matrix.values
            self._codes = quantise(values, fmt, scale, storage.rounding, matrix.library.seed)[0]
            self.levels = fmt.units(self._codes)

    @cached_property
    def codes(self) -> Codes:
        return self._spread(self._codes)

    @cached_property
    def units(self) -> Reals:
        if self._format is None:
            dtype = exact_dtype(int(self.levels[-1]) * max(self._shape))
            return self._matrix.weights.astype(dtype, copy=False)
        units = self._spread(self.levels.astype(sum_dtype(self.levels, max(self._shape))))
        if self._matrix.library.grid.memory.single_layer:
            # A binary code has no zero.
            np.fill_diagonal(units, 0)
        return units

    def _spread(self, table: Reals) -> Reals:
        return table if self._direct else table.take(self._matrix.places, mode="wrap")


def _gains(library: Library, faults: Faults) -> SweptMemory:
    """What faults that spare the bits make of weights that are all 1."""
    pairs = len(library.x)
    if replace(faults, open=0):
        fmt = Format(1, 0)
        ones = np.full((library.p, library.n), fmt.encode(fmt.unit))
        model = matrix_model(library.grid.memory, format=fmt, codes=ones)
        return read_memory(model, faults, library, pairs)
    # The hardware's map has the same law, and takes ten times as long to compute.
    source, target = (Layer.of(states) for states in library.from_start(library.x, library.y))
    shape = source.states.shape[1], target.states.shape[1]
    closed = library.closed(shape, faults.open).astype(np.float32)
    return SweptMemory(closed, source, target, library.grid.memory)


def _times(gains: SweptMemory, stored: _Rounded, pairs: int, noisy: bool) -> SweptMemory:
    largest = 1 << (GAIN_BITS - 1) if noisy else 1
    dtype = sum_dtype(stored.levels, max(gains.weights.shape) * largest)
    weights = np.multiply(stored.units, gains.weights, dtype=dtype, casting="unsafe")
    return SweptMemory(weights, gains.source.first(pairs), gains.target.first(pairs), gains.kind)
