"""Checks with several probes in flight. A core that takes one at a time passes them too."""

import math
from dataclasses import replace

import numpy as np

from assocore.fpga.conformance.host import ACCESS_CYCLES, STAGE_CYCLES, Frames, Host
from assocore.fpga.conformance.script import BACK_TO_BACK, RANDOM, holding
from assocore.spec import registers as regs
from assocore.spec.faults import Store
from assocore.spec.throughput import cycles_per_probe

# With this limit, recalls differ in their length and in whether they converge.
_LIMIT = 3
_DRAWS = 8
# The words of probes, and of results, that the host can queue while a stream stands still.
_QUEUED_WORDS = 1000


async def probes_during_recalls(host: Host) -> None:
    """A probe, or a bad frame, comes at moments from another's first word to its result's last."""
    host.pace(BACK_TO_BACK)
    span = host.recall_cycles(2)
    for start in host.model.starts:
        await host.driver.prepare(request := host.request(3, start, 2))
        good, bad = host.frames(request), host.bad_frames(host.config.probe_words(start) + 1, start)
        for turn, moment in enumerate(host.moments(span, 6 * span, 1)):
            host.script.drain()
            host.send(good[[turn % 3]])
            host.script.wait(moment)
            host.send(bad if turn % 3 == 2 else good[[(turn + 1) % 3]])
    host.expect_counts()


async def full_buffers(host: Host) -> None:
    """Probes and bad frames come until the core takes no more. No access waits for a result."""
    script, (frames, span) = host.script, await _crowd(host)
    bad = host.bad_frames(host.config.probe_words("x") + 1)
    for turn in range(host.times(2 * span, 2, 4 * len(frames.probes))):
        rows = host.rng.permutation(len(frames.probes))
        host.pace(replace(BACK_TO_BACK, hold_last=True) if turn % 2 else holding("results"))
        with script.overlapping():
            # The bad frame takes each place in turn, from the last on.
            for place, row in enumerate(rows):
                host.send(bad if place == (-1 - turn) % len(rows) else frames[[row]])
            script.wait(span + STAGE_CYCLES)
            _access(host)
            script.pace(RANDOM if turn % 4 > 1 else BACK_TO_BACK)
    host.expect_counts()


async def bad_frames_among_probes(host: Host) -> None:
    """A bad frame frees its buffer without a recall, so the next probe's starts with all in use."""
    frames, span = await _crowd(host)
    bad = host.bad_frames(host.config.probe_words("x") + 1)
    host.pace(BACK_TO_BACK)
    for turn in range(host.times(4 * span, 2, 8)):
        for _ in range(1 + turn % 2):
            host.send(bad)
        host.send(frames[host.rng.permutation(len(frames.probes))])
    host.expect_counts()


async def accesses_among_probes(host: Host) -> None:
    """An access to a store finds a gap between recalls that would otherwise have none."""
    frames, span = await _crowd(host)
    host.pace(BACK_TO_BACK)
    for moment in host.moments(span // 2, span + 10 * ACCESS_CYCLES, 1):
        with host.script.overlapping():
            host.send(frames)
            host.script.wait(moment)
            _access(host)
    host.expect_counts()


async def resets_among_probes(host: Host) -> None:
    """One cycle of reset abandons all probes in flight, and all results that wait."""
    frames, span = await _crowd(host)
    for turn, moment in enumerate(reversed(host.moments(span, span + 10 * ACCESS_CYCLES, 2))):
        host.pace(BACK_TO_BACK if turn % 2 else holding("results"))
        host.send(frames)
        host.script.wait(moment)
        host.reset()
        host.pace(BACK_TO_BACK)
        host.write(regs.CONTROL, max_half_steps=_LIMIT)
        host.send(frames[[-1 - turn % 2]])
        host.expect_counts()


async def _crowd(host: Host) -> tuple[Frames, int]:
    """More probes than the core holds, and about the cycles in which it fills up."""
    config = host.config
    words = max(config.probe_words("x") + 1, config.result_words)
    count = max(min(config.buffers + 3, _QUEUED_WORDS // words), 3)
    await host.driver.prepare(request := host.request(_DRAWS * count, "x", _LIMIT))
    frames = host.frames(request)
    # Each way for a recall to end takes its turn, so that neighbours differ.
    endings = frames.results[:, -1]
    ranks = np.tril(endings[:, None] == endings).sum(axis=1)
    frames = frames[np.argsort(ranks, kind="stable")[:count]]
    interval = math.ceil(cycles_per_probe(config, _LIMIT))
    return frames, host.recall_cycles(_LIMIT) + config.buffers * interval


def _access(host: Host) -> None:
    """Write a tile as it is, and read it, whatever the streams are doing."""
    script = host.script
    tile = int(host.rng.integers(host.config.stores[Store.WEIGHTS].tiles))
    words = host.tile_words(Store.WEIGHTS, [tile])
    if host.writable:
        host.seek(Store.WEIGHTS, tile)
        script.put(regs.DATA.address, words)
    host.seek(Store.WEIGHTS, tile)
    script.drain(streams=False)
    script.get(regs.DATA.address, words)
    script.drain(streams=False)
