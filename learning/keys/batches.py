"""The probes on which keys are trained: patterns with wrong bits, and images moved a little."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from assocore.golden.conflicts import Rows
from assocore.learning.keys.clusters import Reals
from assocore.spec.states import States

BATCH = 256
# With less noise the keys fit the training patterns alone, and with more they learn nothing.
_LEAST_NOISE, _MOST_NOISE = 0.05, 0.3


class Jitter(NamedTuple):
    """Images of ``rows`` by ``columns`` pixels move by up to ``pixels`` in each direction."""

    pixels: int
    rows: int
    columns: int


class Batches:
    """Each probe's mean lies between its pattern and that pattern as ``errors`` weaken it.

    Wrong bits shrink the sums and leave the thresholds, which must serve clean probes as well.
    """

    def __init__(
        self, x: States, errors: float, jitter: Jitter | None, rng: np.random.Generator
    ) -> None:
        self.x, self.jitter, self._rng = x, jitter, rng
        noise = min(max(errors, _LEAST_NOISE), _MOST_NOISE)
        self._gains = (1 - 2 * min(errors, noise)) / (1 - 2 * noise), 1 / (1 - 2 * noise)
        # Drawing afresh would take longer than the rest of a step, so a step takes a window.
        wrong = rng.random(max(4 * BATCH * x.shape[1], 1 << 16), np.float32) < noise
        self._signs = sliding_window_view(1 - 2 * wrong.view(np.int8), BATCH * x.shape[1])

    def draw(self) -> tuple[Rows, Reals]:
        """The rows of some patterns, and a probe of each."""
        rows = self._rng.integers(len(self.x), size=BATCH)
        states = self._moved(self.x[rows], self.jitter) if self.jitter else self.x[rows]
        states *= self._signs[self._rng.integers(len(self._signs))].reshape(states.shape)
        gains = self._rng.uniform(*self._gains, (BATCH, 1))
        return rows, np.multiply(states, gains.astype(np.float32), dtype=np.float32)

    def _moved(self, states: States, jitter: Jitter) -> States:
        """The edge's pixels repeat, and the bits of one pixel move together."""
        reach, *shape = jitter
        images = states.reshape(len(states), *shape, -1)
        padded = np.pad(images, ((0, 0), (reach, reach), (reach, reach), (0, 0)), "edge")
        windows = sliding_window_view(padded, images.shape[1:], (1, 2, 3))
        down, across = self._rng.integers(2 * reach + 1, size=(2, len(states)))
        moved: States = windows[np.arange(len(states)), down, across, 0]
        return moved.reshape(states.shape)
