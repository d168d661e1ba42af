"""Phases and sums on the edge, for a product-unit memory."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from assocore.fpga.conformance.balance import balanced, edge_sums
from assocore.fpga.conformance.corners import corner_model
from assocore.fpga.conformance.edges import (
    Trial,
    compare_all,
    complementary,
    extreme_rows,
    load_cycles,
)
from assocore.fpga.conformance.host import Host
from assocore.fpga.conformance.shifts import shift_bands, uniform_shifts, with_fine_tile
from assocore.fpga.conformance.stores import read_back
from assocore.golden.recall import recall
from assocore.spec.base_model import Integers
from assocore.spec.model import ProductModel
from assocore.spec.recalls import Request


async def check_edges(host: Host, model: ProductModel) -> None:
    rng, cosine, hidden = host.rng, model.cosine, model.hidden
    # A wrong phase shows only where the neighbouring steps differ, and a wrong weight only where
    # its activation is not zero.
    telling = (cosine != 0) & (cosine != np.roll(cosine, 1)) & (cosine != np.roll(cosine, -1))
    telling_steps = np.flatnonzero(telling) if telling.any() else np.arange(len(cosine))
    exponents = complementary(model.exponent_format, model.exponent_codes.shape, rng)
    weights = complementary(model.format, model.codes.shape, rng)
    bands = shift_bands(model, rng)
    for turn in range(max(len(exponents), len(weights), len(bands))):
        codes: dict[str, Any] = {
            "exponent_codes": exponents[turn % len(exponents)],
            "codes": weights[turn % len(weights)],
            "shifts": bands[turn % len(bands)],
        }
        for place in (0, 0.5):
            steps = rng.choice(telling_steps, hidden)
            await compare_all(host, _edges(replace(model, **codes), steps, place, rng))
        read_back(host)
    await compare_all(host, _extremes(model, rng))
    # Units that are looked up side by side each pass through all of the table.
    groups = max(hidden // host.config.outs, 1)
    needed = -(-len(cosine) // groups)
    rounds = host.times(load_cycles(host) * 2 + 4 * host.recall_cycles(), 2, max(needed, 8))
    for turn in range(rounds):
        group, lane = np.divmod(np.arange(hidden), host.config.outs)
        steps = (turn * groups + group + lane * (len(cosine) // 4 + 1)) % len(cosine)
        random = corner_model(model, "random", rng)
        assert isinstance(random, ProductModel)
        random = replace(random, shifts=shift_bands(model, rng)[turn % len(bands)])
        await compare_all(host, _edges(random, steps, 1 + rng.random(), rng))
    if rounds < needed:
        host.unchecked.append("every step of the cosine table in every lane")


def _edges(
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
        shifts = None if model.shifts is None else model.shifts.T
        if place < 0.5:
            shifts = with_fine_tile(shifts, model.hidden, rng)
        edged = replace(edged, shifts=None if shifts is None else shifts.T)
        for side in range(2):
            sums = edge_sums(model.format, activations, (np.arange(model.p) + side) % 2, shifts)
            first = int(place * model.hidden)
            codes = balanced(model.codes.T, model.format, activations, sums, first, rng, shifts).T
            yield replace(edged, codes=codes), Request(probe)


def _extremes(model: ProductModel, rng: np.random.Generator) -> Iterator[Trial]:
    """The largest activations, with zeros and the largest codes, on the edge and far from it."""
    fmt, steps = model.format, np.full(model.hidden, np.abs(model.cosine).argmax())
    exponents = extreme_rows(model.exponent_format, -np.ones(model.n, np.int8), rng)
    model = replace(model, shifts=uniform_shifts(fmt, model.codes.shape, fmt.largest_shift))
    for rows, weights in zip(exponents, extreme_rows(fmt, np.ones(model.hidden), rng), strict=True):
        extreme = replace(
            model,
            exponent_codes=np.resize(rows, model.exponent_codes.shape),
            codes=np.resize(weights, model.codes.shape[::-1]).T,
        )
        for edged, request in _edges(extreme, steps, 0, rng):
            yield edged, request
    for flip in range(2):
        widest = fmt.with_sign(fmt.largest_code, (np.arange(model.p) + flip) % 2)
        yield (
            replace(edged, codes=np.resize(widest, model.codes.shape), shifts=model.shifts),
            request,
        )
