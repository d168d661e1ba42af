"""Descent on the loss of the margin rule."""

import math

import numpy as np

from assocore.golden.conflicts import Rows
from assocore.golden.probes import with_errors
from assocore.learning.margin.loss import Gradients, RealMemory, noise_width
from assocore.learning.margin.training_set import TrainingSet
from assocore.learning.margin.whitening import Reals, Whitening

_MOMENTUM = 0.9
# A threshold's step, in units of a weight's.
_THRESHOLD_RATE = 10.0
# A neuron that never changes starts this far from its boundary, so that it needs no weights.
_FIRST_MARGIN = 3.0
# The most stored patterns in one step, and in the estimate of their covariance.
_BATCH, _SAMPLE = 1024, 8192
# The probes of one step, by the layer that they feed.
_PROBES = {"y": 192, "x": 64}
# Probes are a little worse than those asked for, unless more than a share of them then fail.
# The share is smaller among correlated patterns: there a failed recall ends near another pattern,
# and pulling it back wears away that one's basin.
_EXTRA_NOISE, _FAILURES, _CORRELATED_FAILURES = 1.2, 0.25, 0.07
# A clean margin below this is in danger. Its sample weight, exp(_LEVEL * level), then rises by
# _RISE levels a step, and otherwise falls by one.
_SAFE_MARGIN = 0.04
_LEVEL, _RISE, _TOP_LEVEL = np.float32(0.04), 8, 110


class Descent:
    """Real weights with a mean square near 1, and their thresholds. Only ``free`` ones move.

    A threshold is kept as the sum that the centre of the patterns gives. It then follows the
    weights, and their rounding, without having to be learnt again.
    """

    def __init__(
        self, taught: TrainingSet, errors: float, thresholds: bool, rng: np.random.Generator
    ) -> None:
        self.taught, self.thresholds, self._rng = taught, thresholds, rng
        # Less than one wrong bit would leave the loss no width, and a half no signal.
        self._errors = {
            layer: min(max(errors, 1 / taught.inputs(layer).shape[1], 0.01), 0.3)
            for layer in taught.layers
        }
        self._noise = dict(self._errors)
        self._danger = {"y": np.zeros_like(taught.y), "x": np.zeros_like(taught.x)}
        sample = self._some(taught.rows("y"), _SAMPLE)
        x, y = taught.x[sample].astype(np.float32), taught.y[sample].astype(np.float32)
        self._centres = {"y": x.mean(axis=0) * thresholds, "x": y.mean(axis=0) * thresholds}
        x, y = x - self._centres["y"], y - self._centres["x"]
        self._whitening = Whitening(x, y if taught.bidirectional else y[:0], rng)
        self.weights: Reals = _unit(self._direction(y.T @ x))
        self.free = np.ones(self.weights.shape, np.bool_)
        self._sums = {
            layer: self._centres[other] * (_FIRST_MARGIN * math.sqrt(len(self._centres[layer])))
            for layer, other in zip(taught.layers, "xy", strict=False)
        }
        self._velocity = RealMemory(
            np.zeros_like(self.weights), {k: np.zeros_like(v) for k, v in self._sums.items()}
        )

    def network(self, weights: Reals) -> RealMemory:
        """``weights``, the real ones or their rounding, with the thresholds that go with them."""
        return RealMemory(
            weights,
            {layer: sums - self._at_centre(weights, layer) for layer, sums in self._sums.items()},
        )

    def adopt(self, network: RealMemory) -> None:
        """Go on from another network."""
        size = _size(network.weights)
        self.weights = network.weights / size
        for layer in self._sums:
            self._sums[layer] = network.thresholds[layer] / size + self._at_centre(
                self.weights, layer
            )

    def step(self, seen: RealMemory, rate: float, recalls: bool) -> float:
        """Move by ``rate`` down the gradients at ``seen``. Returns the least margin there.

        Its unit is the standard deviation that the noise of a probe gives it.
        """
        gradients, least = Gradients(seen, self.taught), math.inf
        for layer, errors in self._errors.items():
            rows, all_levels = self._some(self.taught.rows(layer), _BATCH), self._danger[layer]
            levels = all_levels[rows]
            margins = gradients.add_patterns(layer, rows, errors, np.exp(levels * _LEVEL))
            least = min(least, float(margins.min()) * (1 - 2 * errors) / noise_width(errors))
            if seen.living is None:
                # The other members of a class only have to reach the basin of its typical one.
                danger = (margins < _SAFE_MARGIN) & (self.taught.home[rows] == rows)[:, None]
                levels += danger * np.int8(_RISE + 1) - np.int8(1)
                all_levels[rows] = levels.clip(0, _TOP_LEVEL)
            if recalls:
                self._add_recalls(gradients, layer)
        self._move(gradients.total(), rate * _size(self.weights))
        return least

    def _add_recalls(self, gradients: Gradients, layer: str) -> None:
        rows = self._rng.choice(self.taught.rows(layer), _PROBES[layer])
        probes = with_errors(self.taught.inputs(layer)[rows], self._noise[layer], self._rng)
        failed = gradients.add_recalls(layer, rows, probes, len(rows) / sum(_PROBES.values()))
        borne = _CORRELATED_FAILURES if self.taught.correlated else _FAILURES
        noise = self._noise[layer] * (1.03 if failed < borne else 0.97)
        self._noise[layer] = min(max(noise, 0.01), _EXTRA_NOISE * self._errors[layer])

    def _move(self, gradients: RealMemory, distance: float) -> None:
        """A step of a set length: the gradients' own size spans many orders of magnitude."""
        weights = gradients.weights
        for layer, slope in gradients.thresholds.items() if self.thresholds else ():
            centre = self._centres[layer]
            weights -= np.outer(slope, centre) if layer == "y" else np.outer(centre, slope)
            velocity = self._velocity.thresholds[layer]
            self._sums[layer] += _advance(velocity, slope, _THRESHOLD_RATE * distance)
        weights *= self.free
        weights = self._direction(weights)
        weights *= self.free
        self.weights += _advance(self._velocity.weights, weights, distance) * self.free

    def _direction(self, gradients: Reals) -> Reals:
        """Whiten in place. A Hopfield network has no use for its diagonal."""
        if not self.taught.bidirectional:
            np.fill_diagonal(gradients, 0)
        self._whitening.apply(gradients)
        if not self.taught.bidirectional:
            np.fill_diagonal(gradients, 0)
        return gradients

    def _at_centre(self, weights: Reals, layer: str) -> Reals:
        sums: Reals = (weights if layer == "y" else weights.T) @ self._centres[layer]
        return sums

    def _some(self, rows: Rows, most: int) -> Rows:
        return rows if len(rows) <= most else self._rng.choice(rows, most, replace=False)


def _advance(velocity: Reals, gradients: Reals, distance: float) -> Reals:
    velocity *= _MOMENTUM
    velocity += _unit(gradients)
    return velocity * np.float32(distance / _size(velocity))


def _size(values: Reals) -> float:
    """The root mean square, or 1 for zeros."""
    return math.sqrt(float(np.vdot(values, values)) / values.size) or 1.0


def _unit(values: Reals) -> Reals:
    values /= _size(values)
    return values
