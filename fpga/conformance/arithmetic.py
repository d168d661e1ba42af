"""Checks of the arithmetic, from the states alone."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from assocore.fpga.conformance import edges
from assocore.fpga.conformance.corners import corner_model, corner_scenarios, hopfield_scenarios
from assocore.fpga.conformance.host import Host
from assocore.fpga.conformance.stores import read_back
from assocore.spec.model import HopfieldModel, ProductModel

# Small cores get further rounds of random weights, until each adder has met about this many sums.
_SUMS, _MOST_ROUNDS = 400, 24
_WRITE_CYCLES = 4


async def other_direction(host: Host) -> None:
    count = host.times(host.recall_cycles(4) * 4, 2, 16)
    await host.compare(host.model, host.request(count, host.model.starts[-1], 8))


async def sums_on_the_edge(host: Host) -> None:
    """Every bit of every weight as 0 and as 1; then random weights, and extreme ones."""
    model, rng = edges.blank(host.model), host.rng
    if isinstance(model, ProductModel):
        await _product(host, model)
        return
    for codes in edges.complementary(model.format, model.codes.shape, rng):
        model = replace(model, codes=codes)
        await _compare(host, edges.recurrent_edges(model, 2, rng))
        read_back(host)
    await _compare(host, edges.recurrent_extremes(model, rng))
    for _ in range(_rounds(host, 4 * len(model.starts), sum(map(model.size, model.layers)))):
        model = replace(model, codes=corner_model(model, "random", rng).codes)
        await _compare(host, edges.recurrent_edges(model, 2, rng))


async def ties_and_wide_sums(host: Host) -> None:
    """Sums of a single bit, all ties, the widest sums, and every way in which a recall can end."""
    model = edges.blank(host.model)
    if not isinstance(model, ProductModel):
        await _compare(host, edges.powers_of_two(model, host.rng))
        count = host.times(2 * host.recall_cycles(3), 1, max(model.n, model.p))
        await _compare(host, edges.lone_changes(model, count))
    scenarios = []
    if host.effort >= 3 * _load_cycles(host) + 24 * host.recall_cycles(2):
        scenarios = corner_scenarios(model, int(host.junk(1)[0]))
    elif isinstance(model, HopfieldModel):
        wirings = hopfield_scenarios(model, host.rng)
        scenarios = [
            replace(s, request=replace(s.request, probes=s.request.probes[1:3])) for s in wirings
        ]
    await _compare(host, ((scenario.model, scenario.request) for scenario in scenarios))


async def _product(host: Host, model: ProductModel) -> None:
    rng, cosine, hidden = host.rng, model.cosine, model.hidden
    # A wrong phase shows only where the neighbouring steps differ, and a wrong weight only where
    # its activation is not zero.
    telling = (cosine != 0) & (cosine != np.roll(cosine, 1)) & (cosine != np.roll(cosine, -1))
    telling_steps = np.flatnonzero(telling) if telling.any() else np.arange(len(cosine))
    exponents = edges.complementary(model.exponent_format, model.exponent_codes.shape, rng)
    weights = edges.complementary(model.format, model.codes.shape, rng)
    for turn in range(max(len(exponents), len(weights))):
        codes: dict[str, Any] = {
            "exponent_codes": exponents[turn % len(exponents)],
            "codes": weights[turn % len(weights)],
        }
        for place in (0, 0.5):
            steps = rng.choice(telling_steps, hidden)
            await _compare(host, edges.product_edges(replace(model, **codes), steps, place, rng))
        read_back(host)
    await _compare(host, edges.product_extremes(model, rng))
    # Units that are looked up side by side each pass through all of the table.
    groups = max(hidden // host.config.outs, 1)
    needed = -(-len(cosine) // groups)
    rounds = host.times(_load_cycles(host) * 2 + 4 * host.recall_cycles(), 2, max(needed, 8))
    for turn in range(rounds):
        group, lane = np.divmod(np.arange(hidden), host.config.outs)
        steps = (turn * groups + group + lane * (len(cosine) // 4 + 1)) % len(cosine)
        random = corner_model(model, "random", rng)
        assert isinstance(random, ProductModel)
        await _compare(host, edges.product_edges(random, steps, 1 + rng.random(), rng))
    if rounds < needed:
        host.unchecked.append("every step of the cosine table in every lane")


def _load_cycles(host: Host) -> int:
    return _WRITE_CYCLES * sum(s.tiles * s.tile_words for s in host.config.stores.values())


def _rounds(host: Host, recalls: int, neurons: int) -> int:
    wanted = min(_SUMS * host.config.outs // (4 * neurons), _MOST_ROUNDS)
    return host.times(2 * _load_cycles(host) + recalls * host.recall_cycles(), 0, wanted)


async def _compare(host: Host, trials: Iterable[edges.Trial]) -> None:
    for model, request in trials:
        await host.compare(model, request)
