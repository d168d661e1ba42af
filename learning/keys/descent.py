"""Training keys through the rounding, on a softmax over the keys that is summed by class.

The keys start at the k-means of their class, with thresholds of minus half their squared length, so
that the nearest wins. Each step scores noisy patterns against the rounded keys. Early on, the
rounding is dithered and some keys are set back at random, so that no answer rests on one weight or
one key. At the end the codes are fixed and only the thresholds move. The weights of a bit that
seldom varies drift towards its usual value, which keeps random probes below the rejection
threshold.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from assocore.golden.conflicts import Rows
from assocore.golden.protection import Flags
from assocore.learning.keys.batches import Batches
from assocore.learning.keys.clusters import Reals, class_clusters
from assocore.learning.request import TrainingRequest
from assocore.quant.blocks import RoundedMatrix, fit_shifts
from assocore.quant.tiles import Shifts

_RATE, _THRESHOLD_RATE = 0.05, 0.15
# No gradient holds the weights of a bit that seldom varies. If they wandered off its usual value,
# random probes would score as well as real ones. So they drift towards this power of its mean.
_DRIFT, _STEADINESS = 0.025, 31
_MOMENTUM, _MEMORY = 0.9, 0.98
# In the softmax, a probe's best own key and its best rival differ by at least this on average.
_SHARPNESS = 6.0
# At first this share of the keys is set back for each probe, so that no key leans on another. It is
# not left out, or a key would have to answer for unlike members of its class.
_DROPOUT, _HANDICAP = 0.2, np.float32(7)
# Shifts are fitted this often, until this share of the steps. The codes stop at the later share.
_SHIFT_STEPS, _LAST_SHIFTS, _LAST_CODES = 100, 0.6, 0.95
_SAMPLE = 2048
# Far enough below the best score to count for nothing, and not so far as to underflow.
_NEGLIGIBLE = np.float32(30)


class KeyDescent:
    """Real keys between -1 and +1, whose rounding meets the probes. Its gradient moves them.

    Only the codes leave, so it rounds to nearest whatever was asked for.
    A threshold is kept as the score of the patterns' mean, so that it follows the rounding.
    """

    def __init__(
        self, asked: TrainingRequest, classes: Rows, keys: int, rng: np.random.Generator
    ) -> None:
        self._asked, self._classes, self._rng = asked, classes, rng
        self._thresholds = asked.thresholds is not False
        self._keys, self.owners = class_clusters(asked.x, classes, keys, rng)
        self._handicaps = _HANDICAP * (np.bincount(self.owners) > 1)[self.owners]
        self._centre = asked.x.mean(axis=0).astype(np.float32) * self._thresholds
        # Less half its squared length, the key with the highest sum is the nearest.
        halves = np.square(self._keys).sum(axis=1, keepdims=True) / 2
        sample = rng.permutation(len(classes))[:_SAMPLE]
        scores = asked.x[sample].astype(np.float32) @ self._keys.T - halves.T
        self._gap = self._first_gap = _mean_gap(scores, self.owners == classes[sample, None])
        self._offsets = self._keys @ self._centre[:, None] - halves * self._thresholds
        fmt = asked.fmt
        top = fmt.largest * (1 << fmt.largest_shift)
        self._scale = 1 / top if asked.scale == "auto" else float(asked.scale)
        # Noise of half the widest step lets a weight near a boundary feel the codes on both sides.
        step = 1 - np.unique(fmt.values[fmt.values < fmt.largest])[-1] / fmt.largest
        noise = (rng.random(4 * self._keys.size, np.float32) - 0.5) * np.float32(step)
        self._dither = sliding_window_view(noise, self._keys.size)

    def run(self, batches: Batches, steps: int) -> tuple[RoundedMatrix, Reals | None]:
        """The rounded keys, and their real thresholds."""
        fmt, shifts = self._asked.fmt, None
        of_keys, of_offsets = Adam(self._keys), Adam(self._offsets)
        moving, drift = int(steps * _LAST_CODES), _RATE * _DRIFT * self._centre**_STEADINESS
        for step in range(steps):
            left = 1 - step / steps
            if fmt.shift_bits and step % _SHIFT_STEPS == 0 and step <= steps * _LAST_SHIFTS:
                shifts = fit_shifts(self._keys / self._scale, fmt)
            if step <= moving:
                rounded, seen = self._rounded(shifts, 1 - step / moving)
            rows, probes = batches.draw()
            probes -= self._centre
            slopes = self._slopes(probes @ seen.T + self._offsets.T, rows, _DROPOUT * left)
            if step < moving:
                of_keys.step(slopes.T @ probes, _RATE * left)
                self._keys += drift * np.float32(left)
                self._keys.clip(-1, 1, out=self._keys)
            if self._thresholds:
                of_offsets.step(slopes.sum(axis=0)[:, None], _THRESHOLD_RATE * left)
            self._asked.progress("training keys", step + 1, steps)
        return rounded, self._offsets[:, 0] - seen @ self._centre if self._thresholds else None

    def _rounded(self, shifts: Shifts | None, dither: float) -> tuple[RoundedMatrix, Reals]:
        fmt, noise = self._asked.fmt, self._dither[self._rng.integers(len(self._dither))]
        keys = self._keys + noise.reshape(self._keys.shape) * np.float32(dither)
        keys *= np.float32(1 / self._scale)
        codes = fmt.encode(keys, shifts=shifts)
        seen = fmt.decode(codes, shifts).astype(np.float32) * np.float32(self._scale)
        return RoundedMatrix(codes, self._scale, shifts), seen

    def _slopes(self, scores: Reals, rows: Rows, dropout: float) -> Reals:
        """By each score, of the log of the share that the keys of the probe's class take."""
        own = self.owners == self._classes[rows, None]
        self._gap += (1 - _MOMENTUM) * (_mean_gap(scores, own) - self._gap)
        # Classes that only a few bits tell apart need a sharper softmax than their means suggest.
        scores *= np.float32(_SHARPNESS / min(self._gap, self._first_gap))
        scores -= self._handicaps * (self._rng.random(scores.shape, np.float32) < dropout)
        return _softmax(np.where(own, scores, -np.inf)) - _softmax(scores)


class Adam:
    """Kingma and Ba's ascent on ``values``, in place, with one step length for each row."""

    def __init__(self, values: Reals) -> None:
        self._values, self._steps = values, 0
        self._mean, self._square = np.zeros_like(values), np.zeros_like(values[:, 0])

    def step(self, gradients: Reals, rate: float) -> None:
        self._steps += 1
        square = np.einsum("ij,ij->i", gradients, gradients) / gradients.shape[1]
        self._square += (1 - _MEMORY) * (square - self._square)
        self._mean *= _MOMENTUM
        self._mean += gradients
        rate *= (1 - _MOMENTUM) * math.sqrt(1 - _MEMORY**self._steps)
        self._values += self._mean * (rate / (np.sqrt(self._square) + 1e-6))[:, None]


def _mean_gap(scores: Reals, own: Flags) -> float:
    """How far apart a probe's best own key and its best rival are."""
    ours, theirs = (np.where(among, scores, scores.min()).max(axis=1) for among in (own, ~own))
    return max(float(np.abs(ours - theirs).mean()), 1.0)


def _softmax(scores: Reals) -> Reals:
    """In place."""
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(np.maximum(scores, -_NEGLIGIBLE, out=scores), out=scores)
    scores /= scores.sum(axis=1, keepdims=True)
    return scores
