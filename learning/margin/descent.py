"""Descent on the loss of the margin rule."""

import math

import numpy as np

from assocore.golden.conflicts import Rows
from assocore.learning.margin.loss import Gradients, RealMemory, noise_width
from assocore.learning.margin.noise import ProbeNoise
from assocore.learning.margin.training_set import TrainingSet
from assocore.learning.margin.whitening import Reals, Whitening
from assocore.learning.relaxation import Relaxation

_MOMENTUM = 0.9
# The share of its Newton step that a threshold takes.
_THRESHOLD_RATE = 0.5
# A neuron that never changes starts this far from its boundary.
_FIRST_MARGIN = 3.0
# The most stored patterns in one step, and in the estimate of their covariance.
_BATCH, _SAMPLE = 1024, 8192
# The probes of one step, by the layer that they feed.
_PROBES = {"y": 192, "x": 64}
# A clean margin below this is in danger. Its sample weight, exp(_LEVEL * level), then rises by
# _RISE levels a step, and otherwise falls by one.
_SAFE_MARGIN = 0.04
_LEVEL, _RISE, _TOP_LEVEL = np.float32(0.04), 8, 110
# Correlated patterns need this many iterations of the whitening, and others one.
_ITERATIONS = 3
# A neuron's stiffness follows its curvature slowly. The least is this share of the mean.
_SMOOTHING, _LEAST_CURVATURE = 0.8, 0.1
# Longer neurons than this many times the mean get no longer steps, or they would run away.
_LONGEST = 3.0
# Errors of rounding are undone as if the patterns' sums were this much stiffer.
_REPAIR = 4.0
# A step's length goes with this power of the share of weights that can move. At a half, each of
# them would move as far as when all can.
_SPARSE = 0.35


class Descent:
    """Real weights with a mean square near 1, and their thresholds.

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
        sample = self._some(taught.rows("y"), _SAMPLE)
        x, y = taught.x[sample].astype(np.float32), taught.y[sample].astype(np.float32)
        self._centres = {"y": x.mean(axis=0) * thresholds, "x": y.mean(axis=0) * thresholds}
        x -= self._centres["y"]
        y -= self._centres["x"]
        iterations = _ITERATIONS if taught.correlated else 1
        self._whitening = Whitening(x, y if taught.bidirectional else y[:0], iterations, rng)
        self._stiffen({n: np.ones(len(self._centres[o]), np.float32) for n, o in self._pairs()})
        hebbian = self._newton(y.T @ x, self._ease) * self._ease
        self.weights: Reals = hebbian / np.float32(_size(hebbian))
        self.sums = {
            layer: self._centres[other] * (_FIRST_MARGIN * math.sqrt(len(self._centres[layer])))
            for layer, other in self._pairs()
        }

    def network(self, weights: Reals) -> RealMemory:
        """``weights``, the real ones or their rounding, with the thresholds that go with them."""
        return RealMemory(
            weights,
            {layer: sums - self._at_centre(weights, layer) for layer, sums in self.sums.items()},
        )

    def start(self, network: RealMemory, rng: np.random.Generator) -> None:
        """Go on from ``network``. Nothing else of any earlier steps is remembered."""
        taught, size = self.taught, np.float32(_size(network.weights))
        self.weights, self._rng = network.weights / size, rng
        self.sums = {
            layer: network.thresholds[layer] / size + self._at_centre(self.weights, layer)
            for layer in taught.layers
        }
        self._velocity = np.zeros_like(self.weights)
        self._danger = {
            # Unlike zeros_like, this takes memory only for the rows that are used.
            layer: np.zeros(getattr(taught, layer).shape, np.int8)
            for layer in taught.layers
        }
        self._curvatures: dict[str, Reals] = {}
        self._noise: dict[str, ProbeNoise] = {}

    def gradients(self, seen: RealMemory, recalls: int) -> tuple[Gradients, float]:
        """Those at ``seen``, with that many batches of ``recalls``, and the least margin there.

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
                self.add_recalls(gradients, layer, recalls)
        return gradients, least

    def add_recalls(self, gradients: Gradients, layer: str, batches: int) -> float:
        """Add the term of some noisy probes, and return the share of them that failed."""
        inputs, rng = self.taught.inputs(layer), self._rng
        if layer not in self._noise:
            errors = self._errors[layer]
            self._noise[layer] = ProbeNoise(inputs.shape[1], errors, self.taught.correlated, rng)
        rows = rng.choice(self.taught.rows(layer), _PROBES[layer] * batches)
        probes = self._noise[layer].added(inputs[rows])
        failed = gradients.add_recalls(layer, rows, probes, _PROBES[layer] / sum(_PROBES.values()))
        self._noise[layer].adapt(failed)
        return failed

    def step(self, gradients: Gradients, rate: float, box: Relaxation | None = None) -> None:
        """Change the neurons' weights by about ``rate`` of their lengths.

        The step has a set length, since the gradients' own size spans many orders of magnitude.
        """
        total, lengths, curvatures = gradients.total(), gradients.lengths, gradients.curvatures
        mean = np.concatenate(list(curvatures.values())).mean()
        slopes = total.weights
        for layer, slope in total.thresholds.items() if self.thresholds else ():
            centre = self._centres[layer]
            slopes -= np.outer(slope, centre) if layer == "y" else np.outer(centre, slope)
            newton = slope * lengths[layer] ** 2 / (curvatures[layer] + mean / 1000)
            self.sums[layer] += _THRESHOLD_RATE * newton
        whole = self._follow({layer: each / mean for layer, each in curvatures.items()}, lengths)
        if box is not None:
            slopes *= box.free
        self._velocity *= _MOMENTUM
        self._velocity += slopes / np.float32(_norm(slopes, self._ease))
        ease = self._ease if box is None else self._ease * box.movable
        force = self._newton(self._velocity, ease)
        share = 1 if box is None else np.count_nonzero(box.movable) / ease.size
        force *= np.float32(rate * math.sqrt(whole) * share**_SPARSE / _norm(force, ease))
        force *= self._ease
        if box is None:
            self.weights += force
        else:
            box.move(force)

    def repair(self, box: Relaxation) -> None:
        """Let the movable weights give the patterns the sums that walls and fixing took away."""
        stiffer = {layer: each * _REPAIR for layer, each in self._stiffness.items()}
        force = self._whitening.reaction(box.take_errors(), self._ease * box.movable, stiffer)
        box.move(force * self._ease)

    def _newton(self, slopes: Reals, ease: Reals) -> Reals:
        """What is left of the slopes. Times ``ease``, it is the slopes over the curvature."""
        return slopes + self._whitening.reaction(slopes * ease, ease, self._stiffness)

    def _follow(self, curvatures: dict[str, Reals], lengths: dict[str, Reals]) -> float:
        """Set the stiffness. Returns the squared size of the weights, as that measures it."""
        whole, stiffness = 0.0, {}
        for layer, new in curvatures.items():
            smooth = _SMOOTHING * self._curvatures.get(layer, new) + (1 - _SMOOTHING) * new
            self._curvatures[layer] = smooth
            firmness, squares = np.sqrt(smooth + _LEAST_CURVATURE), lengths[layer] ** 2
            stiffness[layer] = firmness / np.minimum(squares, _LONGEST**2 * squares.mean())
            whole += float(firmness.sum())
        self._stiffen(stiffness)
        return whole

    def _stiffen(self, stiffness: dict[str, Reals]) -> None:
        self._stiffness = stiffness
        of_x = stiffness.get("x", np.zeros_like(self._centres["y"]))
        self._ease: Reals = np.reciprocal(stiffness["y"][:, None] + of_x)
        if not self.taught.bidirectional:
            # A Hopfield network has no use for its diagonal.
            np.fill_diagonal(self._ease, 0)

    def _pairs(self) -> list[tuple[str, str]]:
        """Each layer that has sums, and the other, whose centre is that of its own states."""
        return list(zip(self.taught.layers, "xy", strict=False))

    def _at_centre(self, weights: Reals, layer: str) -> Reals:
        sums: Reals = (weights if layer == "y" else weights.T) @ self._centres[layer]
        return sums

    def _some(self, rows: Rows, most: int) -> Rows:
        return rows if len(rows) <= most else self._rng.choice(rows, most, replace=False)


def _norm(forces: Reals, ease: Reals) -> float:
    """The size of the step that they would cause, or 1 for none."""
    return math.sqrt(float(np.vdot(forces * ease, forces))) or 1.0


def _size(values: Reals) -> float:
    """The root mean square, or 1 for zeros."""
    return math.sqrt(float(np.vdot(values, values)) / values.size) or 1.0
