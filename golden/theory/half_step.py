"""The chance that one half-step gets a whole layer right.

The neurons of a layer are not independent. A neuron's crosstalk is the sum, with random signs, of
the probe's overlaps with the other patterns, and all neurons see the same overlaps. A pair with
large overlaps loses several bits at once and most pairs lose none, so success is averaged over
the overlaps' norm, given which the neurons are nearly independent.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, gammainccinv, ndtr, owens_t

from assocore.golden.theory.leung import tail
from assocore.quant.scale import Floats

# The norm's quantiles are taken at these normal scores, which reach far into its tails.
_SCORES = np.linspace(-6, 8, 57)
_SHARES = np.exp(-(_SCORES**2) / 2) / np.exp(-(_SCORES**2) / 2).sum()


@dataclass(frozen=True)
class StepStatistics:
    """From ``inputs`` live neurons to ``outputs``, through weights with this capacity factor."""

    inputs: float
    outputs: int
    pairs: int
    factor: float

    @property
    def private(self) -> float:
        """The variance that rounding and faults add to a weight whose signal is 1."""
        return self.pairs * (1 / self.factor - 1)

    def all_right(self, overlap: float = 1.0) -> float:
        """The chance of no wrong bit, from the pattern or from a probe with this overlap."""
        variance = self.pairs - 1 + self.private
        if not variance:
            return 1.0
        wrong = self._wrong_by_norm(overlap) * _either(math.sqrt(self.inputs / variance), overlap)
        return min(float(_SHARES @ (1 - np.minimum(wrong, 1)) ** self.outputs), 1.0)

    def _wrong_by_norm(self, overlap: float) -> Floats:
        others = self.pairs - 1
        shared = 2 * gammainccinv(others / 2, ndtr(-_SCORES)) if others else 0 * _SCORES
        variance = shared + self.private
        # Given its norm, crosstalk is one coordinate of a point on a sphere. More dimensions give
        # it the kurtosis that it has once the private, normal part is added.
        dimensions = (others + 2) / np.maximum(shared / variance, 1e-3) ** 2 - 2
        reach = np.minimum(overlap**2 * self.inputs / (variance * dimensions), 1)
        wrong: Floats = betainc(np.maximum(dimensions - 1, 1e-9) / 2, 0.5, 1 - reach) / 2
        return wrong


def _either(z: float, overlap: float) -> float:
    """How much likelier a neuron is to be wrong from the probe or the pattern than from the probe.

    The two sums are normal with correlation ``overlap``, and Owen's T gives their joint tail.
    """
    noisy = tail(overlap * z)
    if noisy < 1e-300:
        return 1.0
    joint = float(owens_t(overlap * z, math.sqrt(1 - overlap**2) / overlap))
    return ((tail(z) + noisy) / 2 + joint) / noisy
