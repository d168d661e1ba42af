"""The loss of the margin rule, and its gradients.

A neuron's margin is its sum, signed by its target, over the length of its weights: the distance
of the input from the neuron's boundary. Each term of the loss is a softplus of margins.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from assocore.golden.conflicts import Rows
from assocore.learning.margin.training_set import TrainingSet
from assocore.learning.margin.whitening import Reals
from assocore.spec.states import States

# The logistic function of 1.7 z is within 0.01 of the normal distribution function of z.
_PROBIT = 1.7
# The margins over which the terms for clean patterns and for the states of a recall fade.
# Correlated patterns leave only narrow margins to be had.
_HOLD_WIDTH, _PATH_WIDTH, _CORRELATED_PATH_WIDTH = 0.085, 0.25, 0.15
_HOLD_SHARE, _PATH_SHARE = 0.3, 1.0
_PATH_STEPS = 10
# Among correlated patterns, a state with many wrong neurons is on its way to another pattern, and
# pulling it back would wear away that one's basin. So beyond this many, they share one pull.
_NEAR, _NEAR_SHARE, _ONE_LAYER_NEAR_SHARE = 2, 6.0, 2.0
# Classes get a term of their own. Their first states are far from the codes, so recalls need more.
_CLASS_SHARE, _CLASS_SHARPNESS = 200.0, 14.0
_CLASS_PATH_WIDTH, _CLASS_PATH_SHARE = 0.5, 4.0
# No neuron's squared length counts as less than this share of the mean. Otherwise an easy neuron,
# such as one that never varies, would be content with weights so small that they round to zero.
_SHORTEST = 0.05
# A neuron that a fault has pinned must not outweigh all the others.
_WORST_MARGIN = -3.0


@dataclass(frozen=True, eq=False)
class RealMemory:
    """Real weights (p x n), thresholds by layer and, under faults, which inputs of a layer live.

    ``rounding`` has the variance that rounding would add to each weight, and half of its slope.
    ``slack`` is taken off every signed sum, since a tie is no success.
    """

    weights: Reals
    thresholds: dict[str, Reals]
    living: dict[str, NDArray[np.bool_]] | None = None
    rounding: tuple[Reals, Reals] | None = None
    slack: float = 0.0


class Gradients:
    """The direction in which the loss falls, summed over the terms that have been added."""

    def __init__(self, network: RealMemory, taught: TrainingSet) -> None:
        self._taught = taught
        self._layers = {layer: _Neurons(network, layer) for layer in taught.layers}

    @property
    def lengths(self) -> dict[str, Reals]:
        return {layer: neurons.lengths for layer, neurons in self._layers.items()}

    @property
    def curvatures(self) -> dict[str, Reals]:
        """For each neuron, a bound on the loss's second derivative by a shift of its margins."""
        return {layer: neurons.curvatures for layer, neurons in self._layers.items()}

    @property
    def decays(self) -> dict[str, Reals]:
        """For each neuron, the loss's slope by half of its squared length."""
        return {layer: neurons.decays for layer, neurons in self._layers.items()}

    def add_patterns(self, layer: str, rows: Rows, errors: float, sample_weights: Reals) -> Reals:
        """Add the terms of some stored patterns, and return their margins.

        One is the expected loss of a noisy copy: flipping a share e of the inputs shrinks a sum by
        1 - 2 e and adds a variance of 4 e (1 - e) times the squared length. The other holds the
        clean pattern, and is multiplied by ``sample_weights``, one for each margin.
        """
        neurons = self._layers[layer]
        inputs = neurons.seen(self._taught.inputs(layer)[rows])
        signs = self._taught.targets(layer, rows).astype(np.float32)
        margins: Reals = neurons.distances(inputs) * signs - neurons.slack
        shrink, width = 1 - 2 * errors, noise_width(errors) / _PROBIT
        noisy: Reals = margins * shrink + signs * (neurons.offsets * (1 - shrink))
        of_noisy = _pull(noisy, width, 1 / len(rows))
        of_clean = _pull(margins, _HOLD_WIDTH, _HOLD_SHARE / len(rows)) * sample_weights
        if layer == "y" and self._taught.classes:
            codes = self._taught.y[self._taught.rows("x")].astype(np.float32)
            of_noisy += _class_pull(noisy, signs, codes, width)
        neurons.curvatures += np.abs(of_noisy).sum(axis=0) * (shrink**2 / width)
        neurons.curvatures += of_clean.sum(axis=0) / _HOLD_WIDTH
        neurons.add_lengths(of_noisy, noisy)
        neurons.add_lengths(of_clean, margins)
        neurons.add_sums(inputs, (of_noisy * shrink + of_clean) * signs)
        neurons.of_thresholds += (of_noisy * signs).sum(axis=0) * (1 - shrink)
        return margins

    def add_recalls(self, layer: str, rows: Rows, probes: States, share: float) -> float:
        """Recall ``probes``, first into ``layer``, and pull each state on the way to its target.

        The errors of a recall are not independent, as ``add_patterns`` assumes: they are the ones
        that this matrix makes. The first half-step gets no term here, since it only has to land in
        the basin. Returns the share of the recalls that failed.
        """
        count, states, classes = len(rows), probes, self._taught.classes
        width = _CORRELATED_PATH_WIDTH if self._taught.correlated else _PATH_WIDTH
        width = _CLASS_PATH_WIDTH if classes else width
        share *= (_CLASS_PATH_SHARE if classes else _PATH_SHARE) / count
        near_share = _NEAR_SHARE if self._taught.bidirectional else _ONE_LAYER_NEAR_SHARE
        for step in range(_PATH_STEPS):
            neurons, targets = self._layers[layer], self._taught.targets(layer, rows)
            inputs = neurons.seen(states)
            margins = neurons.distances(inputs) * targets
            wrong = margins <= 0
            if step:
                margins -= neurons.slack
                pull = _pull(margins, width, share)
                if self._taught.correlated and not classes:
                    errors = wrong.sum(axis=1, dtype=np.float32, keepdims=True)
                    pull *= near_share / np.maximum(errors, _NEAR)
                neurons.curvatures += pull.sum(axis=0) / width
                neurons.add_lengths(pull, margins)
                neurons.add_sums(inputs, pull * targets)
            astray = wrong.any(axis=1)
            states = targets[astray] * (1 - 2 * wrong[astray].view(np.int8))
            rows, layer = rows[astray], self._taught.after(layer)
            if not len(rows):
                break
        return len(rows) / count

    def total(self) -> RealMemory:
        layers = self._layers
        weights = layers["y"].of_weights()
        if "x" in layers:
            weights += layers["x"].of_weights()
        return RealMemory(weights, {n: v.of_thresholds / v.lengths for n, v in layers.items()})


def noise_width(errors: float) -> float:
    """The standard deviation that a share of wrong bits gives a margin."""
    return 2 * math.sqrt(errors * (1 - errors))


def _class_pull(margins: Reals, signs: Reals, codes: Reals, width: float) -> Reals:
    """Minus the slope of the cross-entropy of choosing the code nearest to the expected states.

    No single neuron may be able to split the classes as its bit of the codes demands. This term
    lets the neurons err, as long as they do so on different patterns.
    """
    expected = np.tanh(margins / np.float32(2 * width))
    scores = (expected * signs) @ codes.T * np.float32(_CLASS_SHARPNESS / codes.shape[1])
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    likely = odds @ codes / odds.sum(axis=1, keepdims=True)
    pull: Reals = (1 - likely * signs) * (1 - expected**2)
    return pull * np.float32(_CLASS_SHARE / (width * len(margins)))


def _pull(margins: Reals, width: float, share: float) -> Reals:
    """Minus the slope of ``share`` * softplus(-margin / ``width``)."""
    pull = margins * np.float32(1 / width)
    # Beyond this the pull is nothing, and its products would be subnormal, which is slow.
    np.exp(pull.clip(-30, 30, out=pull), out=pull)
    pull += 1
    np.divide(np.float32(share / width), pull, out=pull)
    return pull


class _Neurons:
    """One layer's view of the network, and the gradients that its neurons have gathered."""

    def __init__(self, network: RealMemory, layer: str) -> None:
        self._forward, self._matrix = layer == "y", network.weights
        self._living = network.living[layer] if network.living else None
        squares = np.einsum("ij,ij->i" if self._forward else "ij,ij->j", *[self._matrix] * 2)
        self._slopes = self._matrix
        if network.rounding is not None:
            squares += network.rounding[0].sum(axis=int(self._forward))
            self._slopes = self._matrix + network.rounding[1]
        shortest = _SHORTEST * squares.mean() or 1
        self._long = squares >= shortest
        self.lengths: Reals = np.sqrt(np.maximum(squares, shortest))
        self.slack: Reals = np.float32(network.slack) / self.lengths
        self.offsets: Reals = network.thresholds[layer] / self.lengths
        self.of_thresholds = np.zeros_like(self.lengths)
        self.curvatures = np.zeros_like(self.lengths)
        self._of_lengths = np.zeros_like(self.lengths)
        self._inputs: list[Reals] = []
        self._pulls: list[Reals] = []

    @property
    def decays(self) -> Reals:
        return np.asarray(self._of_lengths / self.lengths**2 * self._long)

    def seen(self, states: States) -> Reals:
        return (states if self._living is None else states * self._living).astype(np.float32)

    def distances(self, inputs: Reals) -> Reals:
        sums: Reals = inputs @ (self._matrix.T if self._forward else self._matrix)
        sums /= self.lengths
        sums += self.offsets
        return sums

    def add_sums(self, inputs: Reals, pulls: Reals) -> None:
        self._inputs.append(inputs)
        self._pulls.append(pulls)
        self.of_thresholds += pulls.sum(axis=0)

    def add_lengths(self, pulls: Reals, margins: Reals) -> None:
        self._of_lengths += np.einsum("ij,ij->j", pulls, np.maximum(margins, _WORST_MARGIN))

    def of_weights(self) -> Reals:
        """As a p x n matrix."""
        inputs, pulls = np.vstack(self._inputs), np.vstack(self._pulls)
        pulls /= self.lengths
        gradients: Reals = pulls.T @ inputs if self._forward else inputs.T @ pulls
        gradients -= self._slopes * (self.decays[:, None] if self._forward else self.decays)
        return gradients
