"""Everything random about one set: its pairs, its noise and where its probes are wrong.

Each has a stream of its own, which depends on the seed, the size and the set's number alone. So a
point's result does not depend on which other points share its grid.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from assocore.golden.probes import with_errors
from assocore.spec.faults import Faults
from assocore.spec.states import States, from_flags
from assocore.studies.core.axes import FaultSetting
from assocore.studies.sweep.grid import Grid

Reals = NDArray[Any]
Item = TypeVar("Item")

_PAIRS, _NOISE, _OPEN, _PROBES, _SEED = range(5)
_QUANTILES = 1 << 16


class Library:
    """Set ``number`` of a grid at one size. Fewer pairs are the first rows of ``x`` and ``y``."""

    def __init__(self, grid: Grid, n: int, p: int, number: int) -> None:
        self.grid, self.n, self.p, self._number = grid, n, p, number
        self.x, self.y, self.labels = self._draw(max(grid.pairs))
        self._noises: dict[tuple[int, int], Reals] = {}

    def from_start(self, x: Item, y: Item) -> tuple[Item, Item]:
        """The two, that of the layer which takes the probes first."""
        return (x, y) if self.grid.start == "x" else (y, x)

    @cached_property
    def fault_groups(self) -> dict[Faults, dict[FaultSetting, float]]:
        """Those of the grid, with this set's maps."""
        groups = self.grid.fault_groups.items()
        return {replace(rest, seed=self.seed) if rest else rest: each for rest, each in groups}

    @cached_property
    def seed(self) -> int:
        """For training, stochastic rounding and the hardware's fault map."""
        return int(self._words(_SEED, 1)[0])

    def noise(self, shape: tuple[int, ...], store: int = 0) -> Reals:
        """Noise of variance 1, drawn from 65,536 equally likely values of the grid's law."""
        count = shape[0] * shape[1]
        if (store, count) not in self._noises:
            picks = self._words(_NOISE, -(-count // 4), store).view("<u2")[:count]
            self._noises[store, count] = _quantiles(self.grid.noise).take(picks, mode="wrap")
        return self._noises[store, count].reshape(shape)

    def closed(self, shape: tuple[int, ...], rate: float) -> NDArray[np.bool_]:
        """Which weights escape open faults. Those open at one rate are open at every higher one."""
        return (self._open_draws >= round(rate * 2**32)).reshape(shape)

    @cached_property
    def places(self) -> NDArray[np.int16]:
        """For each copy, the neurons in a random order. A probe's first few are wrong."""
        size, _ = self.from_start(self.n, self.p)
        order = np.tile(np.arange(size, dtype=np.int16), (self.grid.copies, 1))
        return self._stream(_PROBES).permuted(order, axis=1, out=order)

    def noisy_copies(self, x: States, probe_errors: float) -> Iterator[States]:
        """Each copy of these patterns, or just the patterns if no bit is to be wrong."""
        errors = self.grid.wrong_bits(self.n, self.p, probe_errors)
        for copy, places in enumerate(self.places[: None if errors else 1, :errors]):
            if self.grid.patterns:
                # Real patterns are alike, so with the same wrong bits they would fail together.
                yield with_errors(x, probe_errors, self._stream(_PROBES, copy))
            else:
                probes = x.copy()
                probes[:, places] *= -1
                yield probes

    def _draw(self, count: int) -> tuple[States, States, list[str] | None]:
        """Random pairs, or some of the user's in a random order."""
        if pool := self.grid.patterns:
            rows = self._stream(_PAIRS).permutation(len(pool.x))[:count]
            labels = [pool.labels[row] for row in rows] if pool.labels else None
            return pool.x[rows], pool.y[rows], labels
        n, p = self.n, self.p
        octets = self._words(_PAIRS, count * -(-(n + p) // 64)).view(np.uint8).reshape(count, -1)
        states = from_flags(np.unpackbits(octets, axis=1))
        x = states[:, :n]
        return x, x if self.grid.recalls_itself else states[:, n : n + p], None

    @cached_property
    def _open_draws(self) -> NDArray[np.uint32]:
        return self._words(_OPEN, -(-self.n * self.p // 2)).view("<u4")[: self.n * self.p]

    def _stream(self, *purpose: int) -> np.random.Generator:
        key = (self.n, self.p, self._number, *purpose)
        sequence = np.random.SeedSequence(self.grid.seed, spawn_key=key)
        return np.random.Generator(np.random.SFC64(sequence))

    def _words(self, purpose: int, count: int, store: int = 0) -> NDArray[np.uint64]:
        words = self._stream(purpose, store).bit_generator.random_raw(count)
        return words.astype("<u8", copy=False)


@cache
def _quantiles(law: str) -> Reals:
    middles = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    values = ndtri(middles) if law == "gaussian" else middles - 0.5
    return np.asarray(values / values.std(), np.float32)
