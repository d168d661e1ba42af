"""Stimulus for a best-match memory. A result shows the winner's score, and nothing of the others.

So each slot is made to win in turn, by being the only one that is used or by a narrow margin.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from assocore.fpga.conformance.edges import Trial, compare_all, complementary
from assocore.fpga.conformance.host import ACCESS_CYCLES, STAGE_CYCLES, Host
from assocore.fpga.conformance.script import RANDOM, holding
from assocore.fpga.conformance.slots import random_entries, threshold_range
from assocore.fpga.conformance.stores import read_back
from assocore.golden.probes import random_states
from assocore.quant.tiles import TILE
from assocore.spec import registers as regs
from assocore.spec.faults import Faults, Store
from assocore.spec.nearest import NearestModel
from assocore.spec.recalls import Request
from assocore.spec.stores import store_contents

# Beside a recall, what it takes to move the used flags and to set the registers.
_TRIAL_CYCLES = 12 * ACCESS_CYCLES


async def check_edges(host: Host, model: NearestModel) -> None:
    """Every bit of every store as 0 and as 1, in a score or an answer; then the verdict."""
    rng, model = host.rng, random_entries(model, host.rng)
    rows = _rows(host, model, 4)
    for codes in complementary(model.format, model.codes.shape, rng):
        model = replace(_inverted(model), codes=codes)
        for row in rows:
            await host.compare(_only(model, [row]), Request(random_states(1, model.n, rng)))
        await host.compare(_only(model, slice(None)), Request(random_states(4, model.n, rng)))
        read_back(host)
    if len(rows) < model.slots:
        host.unchecked.append(f"{model.slots - len(rows):,} of the slots as the only one used")
    await compare_all(host, _verdicts(host, _only(model, slice(None))))
    await _late_threshold(host)
    if host.config.protected:
        await _check_bits(host)
        await compare_all(host, _beyond_repair(host, _only(model, [0])))
        await host.driver.upset({})
    await host.load(host.trained)


def ties(host: Host, model: NearestModel) -> Iterator[Trial]:
    """Equal keys; each as the first that is used; then near ties, and sums that differ widely."""
    rng, model = host.rng, random_entries(model, host.rng)
    fmt, slots = model.format, np.arange(model.slots)
    equal: dict[str, Any] = {
        name: np.broadcast_to(table[:1], table.shape)
        for name in ("codes", "shifts", "key_thresholds")
        if (table := getattr(model, name)) is not None
    }
    model = replace(model, **equal)
    for row in _rows(host, model, 2):
        yield _only(model, slots >= row), Request(random_states(1, model.n, rng))
    yield _only(model, []), Request(random_states(2, model.n, rng))
    # A few slots of one or two groups, so that each comparator decides on each bit of the sums.
    rounds = host.times(_TRIAL_CYCLES + 4 * host.recall_cycles() + 16 * model.n, 4, 64)
    for turn in range(rounds):
        first = rng.integers(-TILE, model.slots)
        rows = np.unique((first + rng.integers(2 * TILE, size=3)) % model.slots)
        codes = model.codes.copy()
        columns = rng.permutation(model.n)[: 1 << turn % (model.n.bit_length() + 1)]
        codes[np.ix_(rows, columns)] = rng.integers(1 << fmt.bits, size=(len(rows), len(columns)))
        probes = random_states(4, model.n, rng)
        # The sums of a key's own signs, and of their opposites, are its largest.
        probes[0] = np.where(fmt.element.units(codes[rows[0]]) < 0, -1, 1)
        probes[1] = -probes[0]
        yield replace(_only(model, rows), codes=codes), Request(probes)


def _rows(host: Host, model: NearestModel, share: int) -> list[int]:
    """All slots if the effort allows; else the first group, the last slot and each bit alone."""
    count = host.times(share * (host.recall_cycles() + _TRIAL_CYCLES) // 8, 0, model.slots)
    bits = 1 << np.arange((model.slots - 1).bit_length())
    some = np.r_[:TILE, -1, bits, host.rng.permutation(model.slots)[:count]]
    return [int(row) for row in np.unique(some % model.slots)]


def _only(model: NearestModel, rows: Any) -> NearestModel:
    used = np.zeros(model.slots, np.bool_)
    used[rows] = True
    return replace(model, used=used)


def _inverted(model: NearestModel) -> NearestModel:
    """The other value in each bit of the shifts, the thresholds and the answers."""
    changes: dict[str, Any] = {"key_y": -model.key_y}
    if model.label_codes is not None:
        indices = _only(model, slice(None)).label_indices
        changes["key_y"] = model.label_codes[len(model.label_codes) - 1 - indices]
    if model.shifts is not None:
        changes["shifts"] = model.format.largest_shift - model.shifts
    if model.key_thresholds is not None:
        changes["key_thresholds"] = (~model.key_thresholds).clip(*threshold_range(model))
    return replace(model, **changes)


def _verdicts(host: Host, model: NearestModel) -> Iterator[Trial]:
    """A threshold at a score and just above it; then with each of its bits inverted."""
    rng, bits = host.rng, min(32 * (host.config.match_words - 1), 62)
    for sign in (1, -1):
        row = int(rng.integers(model.slots))
        request = Request(sign * np.where(model.units()[[row]] < 0, -1, 1).astype(np.int8))
        alone = _only(model, [row])
        score = int(np.asarray(host.golden(request, alone).score)[0])
        flips = rng.permutation(bits - 1)[: host.times(host.recall_cycles() + _TRIAL_CYCLES, 2, 64)]
        others = [score ^ 1 << bit for bit in flips.tolist()]
        for least in (score, score + 1, score - 1, ~score, *others):
            yield replace(alone, min_score=least), request


async def _late_threshold(host: Host) -> None:
    """A result that waits keeps its verdict when the threshold moves."""
    await host.load(replace(host.model, min_score=None))
    await host.driver.prepare(request := host.request(1))
    host.pace(holding("results"))
    with host.script.overlapping():
        host.send(host.frames(request))
        host.script.wait(host.recall_cycles() + STAGE_CYCLES)
        for register, word in regs.min_score_words(host.config, 1 << 62).items():
            host.script.put(register.address, word)
        host.script.drain(streams=False)
        host.script.pace(RANDOM)
    host.pace(RANDOM)


def _beyond_repair(host: Host, model: NearestModel) -> Iterator[Trial]:
    """Two wrong check bits empty the first slot, or else keep its answer from being accepted."""
    for store in (Store.THRESHOLDS, Store.ANSWERS):
        code = host.config.stores[store].code
        faults = Faults(upsets={store: [code.data_bits, code.data_bits + code.codewords]})
        yield model, Request(random_states(1, model.n, host.rng), faults=faults)


async def _check_bits(host: Host) -> None:
    """CHECKS has each check bit of a tile as it is stored, right or wrong."""
    for store, contents in store_contents(host.model).items():
        code = host.config.stores[store].code
        tile = int(host.rng.integers(host.config.stores[store].tiles))
        right = code.spread(contents.tiles(store)[[tile]].T)[code.data_bits :, 0]
        for flips in (np.zeros_like(right), np.ones_like(right)):
            first = tile * code.word_bits + code.data_bits
            await host.driver.upset({store: first + np.flatnonzero(flips)})
            host.expect_tile(store, tile)
            host.expect(regs.CHECKS, int((right ^ flips) @ (1 << np.arange(code.check_bits))))
    await host.driver.upset({})
