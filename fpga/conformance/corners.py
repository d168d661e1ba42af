"""Weights that reach the corners which a trained model seldom does."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from assocore.golden.probes import random_states
from assocore.quant import Format
from assocore.spec.model import Model, threshold_limit
from assocore.spec.recalls import Request
from assocore.spec.states import other_layer

_PROBES = 4
_HALF_STEPS = 4


@dataclass(frozen=True, eq=False)
class Scenario:
    """Probes for one model."""

    name: str
    model: Model
    request: Request


def blank(model: Model) -> Model:
    """The model without what only training knows, ready for other weights."""
    return replace(model, x=None, y=None, labels=None, training={})


def corner_model(model: Model, corner: str, rng: np.random.Generator) -> Model:
    """A model for the same core whose stores hold ``zero``, ``largest`` or ``random`` values."""

    def codes(fmt: Format, shape: tuple[int, ...]) -> Any:
        if corner == "zero":
            return fmt.with_sign(0, rng.integers(2, size=shape))
        if corner == "largest":
            return np.full(shape, fmt.largest_code)
        # Every code is there if the matrix has room for them all.
        return rng.permuted(np.resize(rng.permutation(1 << fmt.bits), shape))

    changes = {name: codes(fmt, getattr(model, name).shape) for name, fmt in model.formats.items()}
    if model.thresholds("y") is not None:
        for layer in model.layers:
            limit = threshold_limit(model.size(other_layer(layer)), model.format)
            low, high = {"zero": (0, 0), "largest": (limit, limit)}.get(
                corner, (-model.format.largest_units, model.format.largest_units)
            )
            changes[f"{layer}_thresholds"] = rng.integers(low, high + 1, model.size(layer))
    return replace(blank(model), **changes)


def corner_scenarios(model: Model, seed: int) -> list[Scenario]:
    """Ties everywhere, the widest sums, and every code, from each layer that takes probes."""
    rng = np.random.default_rng(seed)
    scenarios = single_layer_scenarios(model, rng) if model.memory.single_layer else []
    for corner in ("zero", "largest", "random"):
        variant = corner_model(model, corner, rng)
        for start in model.starts:
            probes = random_states(_PROBES, model.size(start), rng)
            probes[0], probes[1] = 1, -1
            request = Request(probes, start, _HALF_STEPS)
            scenarios.append(Scenario(f"{corner} weights, from {start}", variant, request))
    return scenarios


def single_layer_scenarios(model: Model, rng: np.random.Generator) -> list[Scenario]:
    """Each way to end, with ties in later steps too. Few weights are set, beside the diagonal."""
    n, empty = model.n, corner_model(model, "zero", rng)
    neurons = np.arange(n)
    wirings = {
        "swapping neurons": np.minimum(neurons ^ 1, n - 1),
        "one swap, of the last two neurons": np.r_[neurons[:-2], neurons[:-3:-1]],
        "a ring of neurons": (neurons + 1) % n,
        "a chain of neurons": np.maximum(neurons - 1, 0),
    }
    matrices = {name: np.eye(n, dtype=np.int64)[sources] for name, sources in wirings.items()}
    # Two equal weights a neuron: it ties whenever their inputs differ.
    matrices["frequent ties"] = sum(
        matrices[f"a {shape} of neurons"] for shape in ("ring", "chain")
    )
    scenarios = []
    for name, codes in matrices.items():
        np.fill_diagonal(codes, model.format.with_sign(model.format.largest_code, 1))
        probes = random_states(_PROBES, n, rng)
        probes[0], probes[1], probes[1, -1] = -1, 1, -1
        request = Request(probes, "x", _HALF_STEPS + 1)
        scenarios.append(Scenario(name, replace(empty, codes=codes), request))
    return scenarios
