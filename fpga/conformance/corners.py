"""Weights that reach the corners which a trained model seldom does."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from assocore.fpga.conformance.shifts import uniform_shifts
from assocore.fpga.conformance.slots import corner_entries
from assocore.golden.probes import random_states
from assocore.quant import Format
from assocore.quant.tiles import tile_grid
from assocore.spec.model import Model, threshold_limit
from assocore.spec.recalls import Request
from assocore.spec.states import other_layer

_PROBES = 4
_HALF_STEPS = 4

# The last neurons follow the first, so a 2-cycle begins a step late and is found in the other layer
# of the state RAM. It takes many probes to give each bit of each buffer both values there.
_LATE_SWAPS = "swapping neurons, and some that follow"


@dataclass(frozen=True, eq=False)
class Scenario:
    """Probes for one model."""

    name: str
    model: Model
    request: Request


def blank(model: Model) -> Model:
    """The model without what only training knows, ready for any code that its core can hold."""
    values = {item.name: getattr(model, item.name) for item in fields(model)}
    formats: dict[str, Any] = {
        name: value.unrestricted for name, value in values.items() if isinstance(value, Format)
    }
    return replace(model, x=None, y=None, labels=None, training={}, **formats)


def with_thresholds(model: Model, threshold: int) -> Model:
    """With that threshold for every neuron, if the core stores thresholds."""
    layers = () if model.thresholds("y") is None else model.layers
    changes: dict[str, Any] = {
        f"{layer}_thresholds": np.full(model.size(layer), threshold) for layer in layers
    }
    return replace(model, **changes) if changes else model


def corner_model(model: Model, corner: str, rng: np.random.Generator) -> Model:
    """A model for the same core whose stores hold ``zero``, ``largest`` or ``random`` values."""

    def codes(fmt: Format, shape: tuple[int, ...]) -> Any:
        if corner == "zero" and not fmt.has_zero:
            # Signs that alternate, so that they cancel for a probe of one state.
            return np.indices(shape).sum(axis=0) % 2
        if corner == "zero":
            return fmt.with_sign(0, rng.integers(2, size=shape))
        if corner == "largest":
            return np.full(shape, fmt.largest_code)
        # Every code is there if the matrix has room for them all.
        return rng.permuted(np.resize(rng.permutation(1 << fmt.bits), shape))

    model = blank(model)
    changes = {name: codes(fmt, getattr(model, name).shape) for name, fmt in model.formats.items()}
    if top := model.format.largest_shift:
        grid = tile_grid(model.codes.shape)
        changes["shifts"] = rng.integers(top if corner == "largest" else 0, top + 1, grid)
    if model.memory.keys:
        changes |= corner_entries(model, corner, rng)
    if model.thresholds("y") is not None:
        for layer in model.layers:
            limit = threshold_limit(model.size(other_layer(layer)), model.format)
            low, high = {"zero": (0, 0), "largest": (limit, limit)}.get(
                corner, (-model.format.largest_units, model.format.largest_units)
            )
            changes[f"{layer}_thresholds"] = rng.integers(low, high + 1, model.size(layer))
    return replace(model, **changes)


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
    """Each way to end, with ties in later steps too."""
    n, empty, fmt = model.n, corner_model(model, "zero", rng), model.format
    shifts, scenarios = uniform_shifts(fmt, (n, n), fmt.largest_shift), []
    for name, codes in (_wirings(n, fmt) if fmt.has_zero else _signs(n, rng)).items():
        probes = random_states(_PROBES * (6 if name == _LATE_SWAPS else 1), n, rng)
        probes[0], probes[1], probes[1, -1] = -1, 1, -1
        request = Request(probes, "x", _HALF_STEPS + 1)
        scenarios.append(Scenario(name, replace(empty, codes=codes, shifts=shifts), request))
    return scenarios


def _wirings(n: int, fmt: Format) -> dict[str, Any]:
    """Few weights are set, beside the diagonal."""
    neurons = np.arange(n)
    wirings = {
        "swapping neurons": np.minimum(neurons ^ 1, n - 1),
        _LATE_SWAPS: np.minimum(neurons ^ 1, n - 1) % max(n - 2 - n % 2, 2) % n,
        "one swap, of the last two neurons": np.r_[neurons[:-2], neurons[:-3:-1]],
        "a ring of neurons": (neurons + 1) % n,
        "a chain of neurons": np.maximum(neurons - 1, 0),
    }
    matrices = {name: np.eye(n, dtype=np.int64)[sources] for name, sources in wirings.items()}
    # Two equal weights a neuron: it ties whenever their inputs differ.
    matrices["frequent ties"] = sum(
        matrices[f"a {shape} of neurons"] for shape in ("ring", "chain")
    )
    for codes in matrices.values():
        np.fill_diagonal(codes, fmt.with_sign(fmt.largest_code, 1))
    return matrices


def _signs(n: int, rng: np.random.Generator) -> dict[str, Any]:
    """Binary weights join every two neurons."""
    upper = np.triu(rng.integers(2, size=(n, n)))
    return {
        "neurons that agree": np.eye(n, dtype=np.int64),
        "neurons that oppose each other": 1 - np.eye(n, dtype=np.int64),
        "symmetric signs": upper | upper.T,
        "antisymmetric signs": upper | np.tril(1 - upper.T, -1),
    }
