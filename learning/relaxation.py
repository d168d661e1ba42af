"""Descent onto the values of a format, for any loss: the box method, with decimation.

Rounding all weights at once loses the narrowest margins, and rounding them in every step makes
them flicker between codes. So they stay real, inside the box of the format's range, where many
settle on a value by themselves. They are fixed a few at a time, those nearest a value first, and
the free ones make up for the errors.
"""

import numpy as np
from numpy.typing import ArrayLike

from assocore.quant import Codes, Format
from assocore.quant.cells import Singles, cells

# A weight on a wall stays this far inside it, so that its gap is the format's last.
_INSIDE = np.float32(1 - 1e-6)
# The part of chance in the order of fixing. Without it, equal weights would all go in one step.
_CHANCE = 0.3
# How much sooner a weight is due for each doubling of its gap: fine ones make up for coarse ones.
_COARSE_FIRST = 0.05


class Relaxation:
    """Takes over ``weights``, and changes them in place until each is a code's value times a scale.

    ``scales`` is one number, or an array that broadcasts to the weights, and includes any shifts.
    Weights that are ``unused`` stay as they are. ``free`` marks those not yet fixed, and
    ``movable`` those of them that are not pressing on a wall.

    >>> weights = np.float32([0.9, -0.2, -3])
    >>> box = Relaxation(weights, Format.of("binary"), 1, np.random.default_rng(0))
    >>> for step in range(1, 11):
    ...     box.move(np.float32([0, 0.1, 0]))
    ...     box.fix(step / 10)
    >>> box.codes().tolist(), bool(box.free.any())
    ([0, 0, 1], False)
    """

    def __init__(
        self,
        weights: Singles,
        fmt: Format,
        scales: ArrayLike,
        rng: np.random.Generator,
        unused: ArrayLike = False,
    ) -> None:
        self.weights, self._format = weights, fmt.element
        self._scales = np.asarray(scales, np.float32)
        self._wall = self._scales * np.float32(fmt.largest) * _INSIDE
        self.free = ~np.broadcast_to(np.asarray(unused, np.bool_), weights.shape)
        self.movable = self.free & (np.abs(weights) < self._wall)
        self._clip()
        self._errors = np.zeros_like(weights)
        self._chance = rng.random(weights.shape, np.float32) * np.float32(_CHANCE)
        octaves = np.log2(self._cells()[0])
        self._pace = 1 + _COARSE_FIRST * np.maximum(octaves - np.quantile(octaves, 0.2), 0)

    def move(self, change: Singles) -> None:
        """Add ``change`` to the movable weights. One that it leads off a wall moves next time."""
        inside = np.abs(self.weights + change) < self._wall
        self.weights += change * self.movable
        self._errors -= self.weights
        self._clip()
        self._errors += self.weights
        self.movable = inside & self.free

    def fix(self, progress: float) -> None:
        """Round the weights that are due when ``progress`` has risen this far from 0 to 1."""
        gaps, places = self._cells()
        places -= np.rint(places)
        turns = self._chance + np.abs(places) * np.float32(2 * (1 - _CHANCE))
        due = self.free & (turns <= progress * self._pace if progress < 1 else True)
        errors = places * gaps * due
        self.weights -= errors
        self._errors -= errors
        self.free &= ~due
        self.movable &= self.free

    def take_errors(self) -> Singles:
        """What walls and fixing have added to the weights since the last call."""
        errors, self._errors = self._errors, np.zeros_like(self._errors)
        return errors

    def rounding_noise(self) -> tuple[Singles, Singles]:
        """The variance of each free weight under stochastic rounding, and half of its slope.

        A weight's square plus that variance is exact at the format's values and straight between
        them. A loss that uses it for the square cannot gain from lying between two values.
        """
        gaps, places = self._cells()
        gaps = gaps * self.free
        places *= gaps
        return places * (gaps - places), gaps * np.float32(0.5) - places

    def codes(self) -> Codes:
        """Those nearest to the weights."""
        return self._format.encode(self.weights / self._scales)

    def _cells(self) -> tuple[Singles, Singles]:
        widths, places = cells(self._format, self.weights / self._scales)
        return widths * self._scales, places

    def _clip(self) -> None:
        np.minimum(self.weights, self._wall, out=self.weights)
        np.maximum(self.weights, -self._wall, out=self.weights)
