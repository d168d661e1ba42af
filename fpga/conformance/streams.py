"""Checks of recalls over the streams: stalls, frames, the step limit and the counters."""

from dataclasses import replace

import numpy as np

from assocore.fpga.conformance.bus import PACES
from assocore.fpga.conformance.host import STAGE_CYCLES, Host
from assocore.fpga.conformance.script import BACK_TO_BACK, NEVER, RANDOM
from assocore.spec import registers as regs
from assocore.spec.limits import DEFAULT_HALF_STEPS, MAX_HALF_STEPS

# Counting further would take longer than all the other checks.
_MOST_COUNTED = 4100
# Whatever the effort, a small core has time to count past eight bits.
_COUNTING_CYCLES = 12_000


async def stalled_streams(host: Host) -> None:
    """Recalls and tiles at each pace, and with probes waiting behind a result that stands still."""
    script, count = host.script, host.times(host.recall_cycles() * 16, 1, 16)
    await host.driver.prepare(host.request(1))
    for pace in PACES.values():
        host.pace(pace)
        for store, layout in host.config.stores.items():
            tile = int(host.rng.integers(layout.tiles))
            if host.writable:
                host.seek(store, tile)
                script.put(regs.DATA.address, host.tile_words(store, [tile]))
            host.expect_tile(store, tile)
        host.send(host.frames(host.request(count + (pace == BACK_TO_BACK))))
    host.pace(replace(RANDOM, results=NEVER))
    host.send(host.frames(host.request(3)))
    script.wait(host.recall_cycles() + 3 * STAGE_CYCLES)
    script.pace(RANDOM)
    # The next recall runs while a result's last word is on offer, and its own result must wait.
    for delay in range(host.times(8 * host.recall_cycles(), 1, 8)):
        host.pace(replace(BACK_TO_BACK, hold_last=True))
        host.send(host.frames(host.request(2)))
        script.wait(2 * host.recall_cycles() + 16 + delay)
        script.pace(BACK_TO_BACK)
    host.expect_counts()


async def misplaced_last(host: Host) -> None:
    """A frame of the wrong length is refused and counted, and the next one is recalled."""
    for start in host.model.starts:
        await host.driver.prepare(request := host.request(2, start))
        good, words = host.frames(request), host.config.probe_words(start)
        # The longest would look right to a counter of words that wraps.
        wrap = 1 << (max(map(host.config.probe_words, "xy")) - 1).bit_length()
        early = sorted({1, words // 2, words - 1} - {0, words})
        for row, lengths in enumerate([early, [words + 1, words + 2, 2 * words, words + 2 * wrap]]):
            for length in lengths:
                host.send(host.bad_frames(length, start))
            host.send(good[[row]])
        host.send(host.bad_frames(words + 1, start))
        host.send(host.bad_frames(early[0] if early else words + 1, start))
        host.expect_counts()


async def direction(host: Host) -> None:
    """CONTROL.from_y turns a BAM round between frames, and does nothing to any other core."""
    script, starts = host.script, host.model.starts
    for from_y, start in ((1, starts[-1]), (0, "x")):
        host.write(regs.CONTROL, from_y=from_y, max_half_steps=3)
        host.send(host.frames(host.request(host.times(host.recall_cycles(3) * 4, 1, 8), start, 3)))
        words = host.config.probe_words(start)
        late = host.bad_frames(words + 1 + host.config.beat_words, start)
        for frames in (host.frames(host.request(1, start)), late):
            if (cut := frames.probes.shape[1] - 1) < host.config.beat_words:
                continue
            host.write(regs.CONTROL, from_y=from_y, max_half_steps=1)
            with script.overlapping():
                script.send(frames.probes[:, :cut], frames.results, last=False)
                script.wait(STAGE_CYCLES + 4 * host.config.stream_cycles(cut))
                host.write(regs.CONTROL, from_y=not from_y, max_half_steps=1, batch=1, y_only=1)
                script.drain(streams=False)
                host.send(
                    replace(frames, probes=frames.probes[:, cut:], results=frames.results[:, :0])
                )
    host.expect_counts()


async def step_limit(host: Host) -> None:
    """The longest recall to be found, cut off and not; and each bit of the limit."""
    most = host.times(host.config.cycles(2) - host.config.cycles(1) + 1, 8, _MOST_COUNTED) // 2
    request = host.request(64, "x", min(most, 4 * DEFAULT_HALF_STEPS))
    golden = host.golden(request)
    longest = replace(request, probes=request.probes[[golden.half_steps.argmax()]])
    steps = int(host.golden(replace(longest, max_half_steps=most)).half_steps[0])
    for limit in sorted({1, 2, max(steps - 1, 1), steps}):
        await host.recall(replace(longest, max_half_steps=limit))
    # A recall that ends by itself, but not at once, meets the limits that it must not heed.
    ending = np.flatnonzero((golden.half_steps < request.max_half_steps) & (golden.half_steps > 1))
    if len(ending):
        probe = request.probes[[ending[golden.half_steps[ending].argmin()]]]
        shortest = int(golden.half_steps[ending].min())
        limits = [
            0,
            DEFAULT_HALF_STEPS,
            *host.rng.permutation((1 << np.arange(1, 16)) + 1).tolist(),
        ]
        for limit in limits[: host.times(host.recall_cycles(shortest), 3, len(limits))]:
            host.write(regs.CONTROL, max_half_steps=limit)
            host.send(
                host.frames(replace(request, probes=probe, max_half_steps=limit or MAX_HALF_STEPS))
            )
    host.expect_counts()


async def counters(host: Host) -> None:
    """Each counter is read as every bit that it reaches comes on, and with all below it on."""
    host.pace(BACK_TO_BACK)
    await host.driver.prepare(request := host.request(4))
    words = host.config.probe_words("x")
    bad = host.bad_frames(words - 1 or 2, count=4)
    reached = []
    for frames, cycles in (
        (host.frames(request), host.recall_cycles()),
        (bad, host.recall_cycles() - host.config.cycles(1)),
    ):
        least = min(max(_COUNTING_CYCLES * 32 // max(host.config.lanes, 32) // cycles, 4), 256)
        bits, sent = host.times(cycles, least, _MOST_COUNTED).bit_length(), 0
        for count in sorted({(1 << bit) - less for bit in range(1, bits) for less in (0, 1)}):
            host.send(frames[np.arange(sent, count) % 4])
            # At an even pace, a bit that is wrong in every other cycle could always read right.
            host.script.drain()
            host.script.wait(int(host.rng.integers(1, 3)))
            host.expect_counts()
            sent = count
        reached.append(sent)
    host.unchecked.append("counting past {:,} recalls and {:,} bad frames".format(*reached))
