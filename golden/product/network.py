"""The real-valued network that learning works on, and its gradients."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from assocore.spec.states import States

Reals = NDArray[np.floating[Any]]
Loss = Literal["squared", "cross-entropy"]


@dataclass(frozen=True, eq=False)
class Network:
    """H x n ``exponents`` and H x p output ``weights``, both float32 or both float64."""

    exponents: Reals
    weights: Reals

    def copy(self) -> "Network":
        return Network(self.exponents.copy(), self.weights.copy())


def wrap(phases: Reals) -> Reals:
    """The same angles in half-turns, from -1 to 1. The subtraction is exact."""
    wrapped: Reals = phases - 2 * np.rint(phases / 2)
    return wrapped


def sinpi(phases: Reals) -> Reals:
    """sin(pi * phases), exactly zero at whole numbers, where whole exponents must stay put."""
    wrapped = wrap(phases)
    sizes = np.abs(wrapped)
    sines: Reals = np.sin(np.pi * np.minimum(sizes, 1 - sizes)) * np.sign(wrapped)
    return sines


def cospi(phases: Reals) -> Reals:
    cosines: Reals = np.cos(np.pi * wrap(phases))
    return cosines


def output_sums(network: Network, probes: States, table: Reals | None = None) -> Reals:
    """Each output's sum. A unit gives the real part of the product of x ** w over its inputs."""
    negative = (probes < 0).astype(network.exponents.dtype)
    return _activations(negative @ network.exponents.T, table) @ network.weights


def loss(network: Network, probes: States, targets: States, kind: Loss) -> float:
    """The loss of the outputs tanh(sum / 2), added up over probes and outputs."""
    sums = output_sums(network, probes)
    if kind == "squared":
        return float(((np.tanh(sums / 2) - targets) ** 2).sum() / 2)
    return float(np.logaddexp(0, -sums * targets).sum())


def gradients(
    network: Network, probes: States, targets: States, kind: Loss, table: Reals | None = None
) -> Network:
    """The gradient of ``loss`` by each exponent and each weight.

    With ``table``, one turn of a cosine, the units read their outputs from it as the hardware
    does, and the gradient passes straight through that rounding.
    """
    negative = (probes < 0).astype(network.exponents.dtype)
    phases = negative @ network.exponents.T
    activations = _activations(phases, table)
    outputs = np.tanh(activations @ network.weights / 2)
    deltas = (outputs - targets) / 2
    if kind == "squared":
        deltas *= 1 - outputs * outputs
    hidden_deltas = (deltas @ network.weights.T) * sinpi(phases) * -np.pi
    # Unlike @, np.dot hands a single probe's outer product to BLAS.
    return Network(np.dot(hidden_deltas.T, negative), np.dot(activations.T, deltas))


def _activations(phases: Reals, table: Reals | None) -> Reals:
    if table is None:
        return cospi(phases)
    steps = np.floor(phases * (len(table) / 2) + 0.5).astype(np.intp)
    return table.take(steps & (len(table) - 1))
