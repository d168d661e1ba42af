"""The chance that iterated recall draws a noisy probe to its own pair."""

import math
from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np
from scipy.special import erf

from assocore.golden.theory.half_step import StepStatistics
from assocore.golden.theory.leung import tail

_OVERLAPS = np.linspace(0.001, 1, 500)
_STEPS = 16
_RECALLED = 0.8
# In a finite memory the basin's edge is blurred and moved. These three, by the number of layers,
# are fitted to simulations: a factor on the critical overlap, then a shift and a
# width, both in units of the standard deviation of a chance overlap.
_EDGE = {1: (1.5, 0.25, 1.1), 2: (1.0, 0.9, 0.85)}


def critical_overlap(steps: Sequence[StepStatistics]) -> float:
    """The least overlap from which these half-steps, in turn, climb to the pair; inf if none does.

    This follows the mean overlap with the pair, and the mean square of those with the others.
    """
    overlap, earlier = _OVERLAPS, 0 * _OVERLAPS
    stray = 1 / steps[0].inputs + 0 * _OVERLAPS
    for step, following in islice(cycle(zip(steps, [*steps[1:], steps[0]], strict=True)), _STEPS):
        spread = np.sqrt((step.pairs - 1) * stray + step.private / step.inputs + 1e-12)
        gain = math.sqrt(2 / math.pi) * np.exp(-((overlap / spread) ** 2) / 2) / spread
        after = erf(overlap / (spread * math.sqrt(2)))
        # The new state echoes the last state of its layer, whose stray overlaps come back to it.
        echo = overlap if len(steps) == 1 else earlier
        stray = (1 + 2 * gain * after * echo) / following.inputs + gain**2 * stray
        overlap, earlier = after, gain * overlap
    recalled = _OVERLAPS[overlap > _RECALLED]
    return float(recalled[0]) if len(recalled) else math.inf


def attracted(steps: Sequence[StepStatistics], overlap: float) -> float:
    """The chance that a probe with this overlap lies inside its pair's basin."""
    stretch, shift, width = _EDGE[len(steps)]
    short = (stretch * critical_overlap(steps) - overlap) * math.sqrt(steps[0].inputs)
    return tail((short + shift) / width)
