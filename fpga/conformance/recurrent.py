"""Sums on the edge of zero, for a BAM and a Hopfield network."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from assocore.fpga.conformance.balance import balanced, edge_sums
from assocore.fpga.conformance.chains import endless_recall, long_recalls
from assocore.fpga.conformance.corners import corner_model, with_thresholds
from assocore.fpga.conformance.edges import (
    Trial,
    compare_all,
    complementary,
    extreme_rows,
    load_cycles,
)
from assocore.fpga.conformance.host import Host
from assocore.fpga.conformance.shifts import (
    shift_bands,
    shifts_for_powers,
    uniform_shifts,
    with_fine_tile,
)
from assocore.fpga.conformance.stores import read_back
from assocore.golden.probes import random_states
from assocore.quant import Codes, Format
from assocore.quant.tiles import TILE
from assocore.spec.model import BamModel, HopfieldModel, threshold_limit
from assocore.spec.recalls import Request
from assocore.spec.states import States, other_layer

RecurrentModel = BamModel | HopfieldModel
# Small cores get further rounds of random weights, until each adder has met about this many sums.
_SUMS, _MOST_ROUNDS = 400, 24
# Enough to carry into the second byte of the count.
_ENDLESS_STEPS = 511


async def check_edges(host: Host, model: RecurrentModel) -> None:
    rng = host.rng
    codes, bands = complementary(model.format, model.codes.shape, rng), shift_bands(model, rng)
    for turn in range(max(len(codes), len(bands))):
        model = replace(model, codes=codes[turn % len(codes)], shifts=bands[turn % len(bands)])
        await compare_all(host, _edges(model, 2, rng))
        read_back(host)
    await compare_all(host, _extremes(model, rng))
    for turn in range(_rounds(host, 4 * len(model.starts), sum(map(model.size, model.layers)))):
        shifts = shift_bands(model, rng)[turn % len(bands)]
        model = replace(model, codes=corner_model(model, "random", rng).codes, shifts=shifts)
        await compare_all(host, _edges(model, 2, rng))


def ties(host: Host, model: RecurrentModel) -> Iterator[Trial]:
    yield from _powers_of_two(model, host.rng)
    model = replace(model, shifts=uniform_shifts(model.format, model.codes.shape, 0))
    yield from _lone_changes(model, host.times(2 * host.recall_cycles(3), 1, max(model.n, model.p)))
    if len(model.starts) > 1:
        limit = host.times(host.recall_cycles(), 3, model.n + model.p)
        yield from long_recalls(model, limit)
    else:
        yield endless_recall(model, host.times(host.recall_cycles(), 3, _ENDLESS_STEPS))


def _edges(model: RecurrentModel, places: int, rng: np.random.Generator) -> Iterator[Trial]:
    """One half-step from each layer, on both sides of the edge.

    Thresholds put a sum there, or else a few of its weights are changed. That is done in several
    ``places``, so that every weight has its own value in one of them.
    """
    for start in model.starts:
        for place in range(places):
            size = model.size(start)
            first = place * size // places // TILE * TILE if size > 2 * TILE else place % size
            yield from _both_sides(model, start, random_states(1, size, rng), first, rng)


def _extremes(model: RecurrentModel, rng: np.random.Generator) -> Iterator[Trial]:
    """The same for zeros and the largest codes, and for partial sums that fill the adders."""
    fmt = model.format
    for start in model.starts:
        probe = random_states(1, model.size(start), rng)
        for rows in extreme_rows(fmt, probe[0], rng):
            codes = _oriented(model.codes, start).copy()
            codes[: len(rows)] = rows[: len(codes)]
            extreme = replace(model, codes=_oriented(codes, start))
            if model.shifts is not None:
                shifts = _oriented(model.shifts, start).copy()
                shifts[: len(rows) // TILE] = fmt.largest_shift
                extreme = replace(extreme, shifts=_oriented(shifts, start))
            yield from _both_sides(extreme, start, probe, 0, rng)


def _powers_of_two(model: RecurrentModel, rng: np.random.Generator) -> Iterator[Trial]:
    """Sums that have a single bit set, up to the widest, in neurons that a tie would leave at -1.

    Only a BAM's second half-step has such neurons. Rows come with their negatives, so that its
    first half-step is all ties, and gives the second a layer of +1.
    """
    fmt, two_way = model.format, model.memory.bidirectional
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
            shifts = shifts_for_powers(fmt, wanted, columns)
            count = len(chosen) if fmt.has_zero else rows
            codes[:count] = balanced(
                codes[:count], fmt, factors[:count], wanted[:count], 0, rng, shifts
            )
            if two_way and not fmt.has_zero:
                _pair_off(codes, fmt, half)
            changes: dict[str, Any] = {
                "codes": _oriented(codes, summed),
                "shifts": _oriented(shifts, summed),
            }
            if model.y_thresholds is not None:
                missing = wanted - (fmt.units(codes, shifts) * factors).sum(axis=1)
                limit = threshold_limit(columns, fmt)
                changes[f"{target}_thresholds"] = missing.clip(-limit, limit)
            probes = -np.ones((1, model.size(start)), np.int8)
            yield replace(with_thresholds(model, 0), **changes), Request(probes, start, 1 + two_way)


def _pair_off(codes: Codes, fmt: Format, half: int) -> None:
    """Make every other ``half`` rows of signs the negatives of those before, and any rest -1."""
    paired = len(codes) - len(codes) % (2 * half)
    pairs = codes[:paired].reshape(-1, 2, half, codes.shape[1])
    pairs[:, 1] = fmt.encode(-fmt.decode(pairs[:, 0]))
    if paired:
        codes[paired:] = fmt.encode(-1)


def _lone_changes(model: RecurrentModel, count: int) -> Iterator[Trial]:
    """Recalls in which one neuron alone changes, for the last ``count`` neurons of each layer.

    A few hubs pull every neuron to +1, and a probe has a single -1. With binary weights all are
    hubs. In one layer they also push, so that one neuron alone differs from two steps before.
    """
    fmt, hubs = model.format, np.zeros(model.codes.shape)
    hubs[:3], hubs[:, :3] = fmt.unit, fmt.unit
    matrices = [fmt.element.encode(hubs)]
    if model.memory.single_layer and not fmt.has_zero:
        matrices.append(fmt.encode(-np.ones_like(hubs)))
    for codes, start in product(matrices, model.starts):
        size = model.size(start)
        probes = np.ones((min(count, size), size), np.int8)
        np.fill_diagonal(probes[:, ::-1], -1)
        yield with_thresholds(replace(model, codes=codes), 0), Request(probes, start, 4)


def _both_sides(
    model: RecurrentModel, start: str, probe: States, first: int, rng: np.random.Generator
) -> Iterator[Trial]:
    fmt, codes, target = model.format, _oriented(model.codes, start), other_layer(start)
    factors, kept = probe, np.ones(len(codes), np.int64)
    if model.memory.single_layer:
        factors, kept = probe * (1 - np.eye(model.n, dtype=np.int8)), probe[0].astype(np.int64)
    # Half the neurons are on each side at a time, so that the state has both values.
    tied = rng.integers(2, size=len(codes))
    shifts = _oriented(model.shifts, start)
    if not first and model.y_thresholds is None:
        shifts = with_fine_tile(shifts, codes.shape[1], rng)
    for past in (tied, 1 - tied):
        if model.y_thresholds is None:
            sums = kept * edge_sums(fmt, factors, past, shifts)
            codes = balanced(codes, fmt, factors, sums, first, rng, shifts)
            changes = {"codes": _oriented(codes, start), "shifts": _oriented(shifts, start)}
        else:
            sums = (fmt.units(codes, shifts) * factors).sum(axis=1)
            changes = {f"{target}_thresholds": -kept * past - sums}
        yield replace(model, **changes), Request(probe, start, 1)


def _oriented(matrix: Any, start: str) -> Any:
    """With a row for each neuron that a half-step from ``start`` computes; and back again."""
    return matrix if start == "x" or matrix is None else matrix.T


def _rounds(host: Host, recalls: int, neurons: int) -> int:
    wanted = min(_SUMS * host.config.outs // (4 * neurons), _MOST_ROUNDS)
    return host.times(2 * load_cycles(host) + recalls * host.recall_cycles(), 0, wanted)
