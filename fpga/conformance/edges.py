"""Weights that put every sum on the edge of zero, so that a port shows an error in any one bit.

A state shows only the sign of its sum. So each probe is recalled twice: with all its sums at zero,
where the least error one way changes a state, and with all at the nearest value that gives the
other state, where the least error the other way does.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from assocore.fpga.conformance.balance import balanced
from assocore.golden.probes import random_states
from assocore.golden.recall import recall
from assocore.quant import Codes, Format
from assocore.spec.layout import TILE
from assocore.spec.model import (
    BamModel,
    HopfieldModel,
    Integers,
    Model,
    ProductModel,
    threshold_limit,
)
from assocore.spec.recalls import Request
from assocore.spec.states import States, other_layer

Trial = tuple[Model, Request]
Recurrent = BamModel | HopfieldModel
# The rows that get extreme weights: several for each accumulator, and few enough to load quickly.
_EXTREME_ROWS = 4 * TILE


def complementary(fmt: Format, shape: tuple[int, ...], rng: np.random.Generator) -> list[Codes]:
    """Matrices in which each bit of each weight is 0 and is 1, its sign while it is not zero."""
    top, signs = fmt.sign_bit - 1, rng.integers(2, size=shape, dtype=fmt.dtype) * fmt.sign_bit
    if top == 1:
        return [signs + 1, (signs ^ fmt.sign_bit) + 1, signs]
    codes = signs + rng.integers(1, top, size=shape, dtype=fmt.dtype)
    return [codes, codes ^ (fmt.sign_bit + top)]


def blank(model: Model) -> Model:
    """The model without what only training knows, ready for other weights."""
    return replace(model, x=None, y=None, labels=None, training={})


def recurrent_edges(model: Recurrent, places: int, rng: np.random.Generator) -> Iterator[Trial]:
    """One half-step from each layer, on both sides of the edge.

    Thresholds put a sum there, or else a few of its weights are changed. That is done in several
    ``places``, so that every weight has its own value in one of them.
    """
    for start in model.starts:
        for place in range(places):
            size = model.size(start)
            first = place * size // places // TILE * TILE if size > 2 * TILE else place % size
            yield from _both_sides(model, start, random_states(1, size, rng), first, rng)


def recurrent_extremes(model: Recurrent, rng: np.random.Generator) -> Iterator[Trial]:
    """The same for zeros and the largest codes, and for partial sums that fill the adders."""
    fmt = model.format
    for start in model.starts:
        probe = random_states(1, model.size(start), rng)
        for rows in _extreme_rows(fmt, probe[0], rng):
            codes = _oriented(model.codes, start).copy()
            codes[: len(rows)] = rows[: len(codes)]
            extreme = replace(model, codes=_oriented(codes, start))
            yield from _both_sides(extreme, start, probe, 0, rng)


def powers_of_two(model: Recurrent, rng: np.random.Generator) -> Iterator[Trial]:
    """Sums that have a single bit set, up to the widest, in neurons that a tie would leave at -1.

    Only a BAM's second half-step has such neurons. Rows come with their negatives, so that its
    first half-step is all ties, and gives the second a layer of +1.
    """
    fmt, two_way = model.format, len(model.starts) > 1
    for start in model.starts:
        target, summed = (start, other_layer(start)) if two_way else ("y", "x")
        rows, columns = model.size(target), model.size(summed)
        powers = 1 << np.arange(threshold_limit(columns, fmt).bit_length())
        half = max(min(TILE, rows // 2), 1)
        sums = np.repeat(np.outer(powers, [1, -1]), half)
        sums = sums if half == TILE else np.r_[sums, -sums]
        step = max(rows // (2 * half), 1) * 2 * half
        for first in range(0, len(sums), step):
            wanted = np.zeros(rows, np.int64)
            chosen = sums[first : first + min(step, rows)]
            wanted[: len(chosen)] = chosen
            factors = np.ones((1, columns), np.int64) if two_way else np.eye(rows, dtype=int) - 1
            codes = np.zeros((rows, columns), fmt.dtype)
            count = len(chosen)
            codes[:count] = balanced(codes[:count], fmt, factors[:count], chosen, 0, rng)
            changes: dict[str, Any] = {"codes": _oriented(codes, summed)}
            if model.y_thresholds is not None:
                changes |= _no_thresholds(model)
                missing = wanted - (fmt.units(codes) * factors).sum(axis=1)
                limit = threshold_limit(columns, fmt)
                changes[f"{target}_thresholds"] = missing.clip(-limit, limit)
            probes = -np.ones((1, model.size(start)), np.int8)
            yield replace(model, **changes), Request(probes, start, 1 + two_way)


def lone_changes(model: Recurrent, count: int) -> Iterator[Trial]:
    """Recalls in which one neuron alone changes, for the last ``count`` neurons of each layer.

    A few hubs pull every neuron to +1, and a probe has a single -1.
    """
    codes = np.zeros_like(model.codes)
    codes[:3], codes[:, :3] = 1, 1
    for start in model.starts:
        size = model.size(start)
        probes = np.ones((min(count, size), size), np.int8)
        np.fill_diagonal(probes[:, ::-1], -1)
        yield replace(model, codes=codes, **_no_thresholds(model)), Request(probes, start, 4)


def product_edges(
    model: ProductModel, steps: Integers, place: float, rng: np.random.Generator
) -> Iterator[Trial]:
    """Each phase at either end of its step of the table, and each output on either side of zero.

    Only an input of -1 adds its exponent, so the probes of two places together have all of them.
    """
    probe = np.where(rng.random((1, model.n)) < (1 if place < 1 else 0.5), -1, 1).astype(np.int8)
    turn, fmt = 1 << model.phase_bits, model.exponent_format
    width, place = turn // len(model.cosine), place % 1
    for end in (-(width // 2), (width - 1) // 2) if width > 1 else (0,):
        phases = fmt.units(model.exponent_codes) @ (probe[0] < 0)
        wanted = steps * turn // len(model.cosine) + end
        wanted = phases + (wanted - phases + turn // 2) % turn - turn // 2
        codes = balanced(model.exponent_codes, fmt, probe < 0, wanted, int(place * model.n), rng)
        edged = replace(model, exponent_codes=codes)
        activations = recall(edged, probe, trace=True).result(0)["trace"][0]["activations"]
        for side in range(2):
            sums, first = -((np.arange(model.p) + side) % 2), int(place * model.hidden)
            codes = balanced(model.codes.T, model.format, activations, sums, first, rng).T
            yield replace(edged, codes=codes), Request(probe)


def product_extremes(model: ProductModel, rng: np.random.Generator) -> Iterator[Trial]:
    """The largest activations, with zeros and the largest codes, on the edge and far from it."""
    fmt, steps = model.format, np.full(model.hidden, np.abs(model.cosine).argmax())
    exponents = _extreme_rows(model.exponent_format, -np.ones(model.n, np.int8), rng)
    for rows, weights in zip(
        exponents, _extreme_rows(fmt, np.ones(model.hidden), rng), strict=True
    ):
        extreme = replace(
            model,
            exponent_codes=np.resize(rows, model.exponent_codes.shape),
            codes=np.resize(weights, model.codes.shape[::-1]).T,
        )
        for edged, request in product_edges(extreme, steps, 0, rng):
            yield edged, request
    for flip in range(2):
        widest = fmt.sign_bit - 1 + fmt.sign_bit * ((np.arange(model.p) + flip) % 2)
        yield replace(edged, codes=np.resize(widest, model.codes.shape)), request


def _extreme_rows(fmt: Format, inputs: Any, rng: np.random.Generator) -> list[Codes]:
    """Rows of zeros and the largest codes; and rows whose terms climb, and then fall again."""
    shape, top = (_EXTREME_ROWS, len(inputs)), fmt.sign_bit - 1
    ends = rng.integers(2, size=shape) * top + rng.integers(2, size=shape) * fmt.sign_bit
    falling = (np.arange(len(inputs)) >= len(inputs) // 2) ^ (inputs < 0)
    negative = falling ^ rng.integers(2, size=(_EXTREME_ROWS, 1)).astype(np.bool_)
    climbing = top - rng.integers(min(top, 2), size=shape) + negative * fmt.sign_bit
    return [ends.astype(fmt.dtype), climbing.astype(fmt.dtype)]


def _both_sides(
    model: Recurrent, start: str, probe: States, first: int, rng: np.random.Generator
) -> Iterator[Trial]:
    fmt, codes, target = model.format, _oriented(model.codes, start), other_layer(start)
    factors, kept = probe, np.ones(len(codes), np.int64)
    if isinstance(model, HopfieldModel):
        factors, kept = probe * (1 - np.eye(model.n, dtype=np.int8)), probe[0].astype(np.int64)
    # Half the neurons are on each side at a time, so that the state has both values.
    tied = rng.integers(2, size=len(codes))
    for sums in (-kept * tied, -kept * (1 - tied)):
        if model.y_thresholds is None:
            codes = balanced(_oriented(model.codes, start), fmt, factors, sums, first, rng)
            edged = replace(model, codes=_oriented(codes, start))
        else:
            thresholds: Any = {f"{target}_thresholds": sums - (fmt.units(codes) * factors).sum(1)}
            edged = replace(model, **thresholds)
        yield edged, Request(probe, start, 1)


def _oriented(codes: Codes, start: str) -> Codes:
    """With a row for each neuron that a half-step from ``start`` computes; and back again."""
    return codes if start == "x" else codes.T


def _no_thresholds(model: Recurrent) -> dict[str, Any]:
    layers = () if model.y_thresholds is None else model.layers
    return {f"{layer}_thresholds": np.zeros(model.size(layer), np.int64) for layer in layers}
