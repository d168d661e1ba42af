"""Recall on the golden model, for every kind of memory."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assocore.base.errors import AssocoreError
from assocore.golden.bam import Bam
from assocore.golden.conflicts import first_equal
from assocore.golden.hopfield import Hopfield
from assocore.golden.product.recall import Product
from assocore.spec.faults import NO_FAULTS, Faults
from assocore.spec.limits import DEFAULT_HALF_STEPS
from assocore.spec.model import BamModel, Model, ProductModel
from assocore.spec.recalls import Recalls, Request
from assocore.spec.states import States, other_layer

# Probes go through in batches of this many states, which bounds the temporaries. A wide memory
# gets more, since each batch reads the whole matrix and finds the same attractors again.
_BATCH_STATES, _FEWEST_PROBES = 1 << 19, 1024


def memory(model: Model, faults: Faults = NO_FAULTS) -> Bam | Hopfield | Product:
    """The model under one set of faults, ready for any number of batches."""
    if isinstance(model, ProductModel):
        return Product(model, faults)
    return Bam(model, faults) if isinstance(model, BamModel) else Hopfield(model, faults)


def recall(
    model: Model,
    probes: ArrayLike,
    *,
    start: str = "x",
    max_half_steps: int = DEFAULT_HALF_STEPS,
    faults: Faults = NO_FAULTS,
    trace: bool = False,
) -> Recalls:
    """Recall each row of ``probes``, given to layer ``start``."""
    states = Request.checked(model, probes, start, max_half_steps, faults).probes
    faulty = memory(model, faults)
    step = max(_BATCH_STATES // max(*model.codes.shape, model.n), _FEWEST_PROBES)
    return Recalls.join(
        [
            faulty.recall(states[first : first + step], start, max_half_steps, trace)
            for first in range(0, len(states), step)
        ]
    )


def stored(model: Model, layer: str) -> States:
    if (patterns := model.patterns(layer)) is None:
        raise AssocoreError("this model keeps no patterns")
    return patterns


def held(model: Model, faults: Faults = NO_FAULTS) -> NDArray[np.bool_]:
    """Which stored pairs are fixed points: x gives y, and the next half-step changes nothing."""
    result = recall(model, stored(model, "x"), max_half_steps=2, faults=faults)
    fixed: NDArray[np.bool_] = result.converged & (result.y == model.y).all(axis=1)
    return fixed


def stored_pair(model: Model, recalls: Recalls) -> list[int | None]:
    """The first stored pair on which each recall ended, if any. Only a BAM answers in x too."""
    if model.x is None:
        return [None] * len(recalls)
    both = [np.vstack([getattr(model, layer), getattr(recalls, layer)]) for layer in model.layers]
    pairs = len(model.x)
    return [row if row < pairs else None for row in first_equal(np.hstack(both))[pairs:].tolist()]


def energies(
    model: Model, probes: States, recalls: Recalls, faults: Faults = NO_FAULTS
) -> list[list[int]]:
    """Each probe's energy after each half-step of its trace. Product units have none."""
    if isinstance(model, ProductModel) or not recalls.trace:
        return []
    network = Bam(model, faults) if isinstance(model, BamModel) else Hopfield(model, faults)
    first = recalls.trace[0]
    states = {other_layer(first.layer): probes.copy(), first.layer: first.states.copy()}
    found: list[list[int]] = [[] for _ in probes]
    for step in recalls.trace:
        states[step.layer][step.probes] = step.states
        values = network.energy(states["x"][step.probes], states["y"][step.probes])
        if isinstance(network, Hopfield):
            states["x"][step.probes] = step.states
        for probe, energy in zip(step.probes, values, strict=True):
            found[probe].append(energy)
    return found
