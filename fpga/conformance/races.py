"""Checks of what happens in the middle of something else: register accesses, and resets."""

from dataclasses import replace

import numpy as np

from assocore.fpga.conformance.corners import blank
from assocore.fpga.conformance.host import ACCESS_CYCLES, STAGE_CYCLES, Frames, Host
from assocore.fpga.conformance.script import ALL_BITS, BACK_TO_BACK, RANDOM, Polling, holding
from assocore.spec import registers as regs
from assocore.spec.faults import Store
from assocore.spec.limits import DEFAULT_HALF_STEPS
from assocore.spec.model import Model
from assocore.spec.recalls import Request

# The recalls that STATUS is read during last this long in all, so that a slow bus meets one.
_POLLING_CYCLES = 500
_ATTEMPTS = 4
# The field of a model that each store of codes holds.
_CODES = {Store.WEIGHTS: "codes", Store.EXPONENTS: "exponent_codes"}


async def busy(host: Host) -> None:
    await host.driver.prepare(request := host.request(1))
    with host.script.overlapping():
        host.send(host.frames(request)[[0] * _polled_recalls(host)])
        await_busy(host, Polling.FAIL)
    host.expect_counts()


async def accesses_before_probes(host: Host) -> None:
    """A write, or a read of DATA, does not wait for the end of a stream that has no pause."""
    script = host.script
    host.pace(BACK_TO_BACK)
    await host.driver.prepare(request := host.request(1))
    frames = host.frames(request)[[0] * (_polled_recalls(host) + host.config.buffers + 2)]
    for writing in (True, False):
        host.seek(Store.WEIGHTS, 0)
        with script.overlapping():
            host.send(frames)
            await_busy(host, Polling.FAIL)
            if writing:
                host.seek(Store.WEIGHTS, 0)
            else:
                script.get(regs.DATA.address, host.tile_words(Store.WEIGHTS, [0])[:, 0])
            script.drain(streams=False)
            await_busy(host, Polling.FAIL)
    host.expect_counts()


def _polled_recalls(host: Host) -> int:
    return _POLLING_CYCLES // host.config.start_interval() + 1


async def accesses_during_recalls(host: Host) -> None:
    """A write or a read of DATA waits for the running recall, and the next recall waits for it."""
    script, request = host.script, host.request(1, "x", 2)
    host.pace(BACK_TO_BACK)
    for register in (regs.CONTROL, regs.DATA):
        await host.driver.prepare(request)
        host.seek(Store.WEIGHTS, 0)
        with script.overlapping():
            host.send(host.frames(request))
            await_busy(host, Polling.STOP)
            if register == regs.CONTROL:
                host.write(regs.CONTROL, max_half_steps=1, from_y=1)
            else:
                script.get(regs.DATA.address, host.tile_words(Store.WEIGHTS, [0]))
            script.drain(streams=False)
            host.expect(regs.STATUS, 0)
    await host.driver.prepare(request := host.request(1))
    for store in filter(_CODES.__contains__, host.config.stores):
        await _race_with_tiles(host, request, store)
    host.expect_counts()


async def _race_with_tiles(host: Host, request: Request, store: Store) -> None:
    """The probe ends in each cycle of a tile's writes, and of its reads."""
    script, words = host.script, host.config.probe_words("x")
    span = ACCESS_CYCLES * (host.config.stores[store].tile_words + 1)
    count = host.times(4 * (host.recall_cycles() + span), 2, 3 * span)
    for delay in np.resize(host.rng.permutation(span), count).tolist():
        frames, changed, tile = _unfelt_change(host, request, store)
        for writing in (True, False):
            host.seek(store, tile)
            with script.overlapping():
                script.pace(holding("probes"))
                host.send(frames)
                if lead := max(words - delay, 0):
                    script.pace(BACK_TO_BACK)
                    script.wait(lead)
                if writing:
                    await host.driver.update(changed)
                else:
                    script.get(regs.DATA.address, host.tile_words(store, [tile]))
                script.wait(max(delay - words, 0))
                script.pace(BACK_TO_BACK)


def _unfelt_change(host: Host, request: Request, store: Store) -> tuple[Frames, Model, int]:
    """Frames; a model that differs in one tile, if one is found that gives the same; that tile.

    The write may then come before the recall or after it, and still shows if it is lost.
    """
    frames, model = host.frames(request), host.model
    for _ in range(_ATTEMPTS):
        codes = getattr(model, _CODES[store]).copy()
        row, column = (int(host.rng.integers(size)) for size in codes.shape)
        tile, _ = host.config.stores[store].locate(row, column)
        codes[row, column] ^= 1
        changed = replace(blank(model), **{_CODES[store]: codes})
        if host.writable and (host.frames(request, changed).results == frames.results).all():
            return frames, changed, tile
    return frames, model, tile


async def resets_in_recalls(host: Host) -> None:
    """One cycle of reset, at moments from a probe's first word to its result's last."""
    script, starts = host.script, host.model.starts
    span = host.recall_cycles(2)
    moments = host.moments(span, span + 8 * ACCESS_CYCLES, 4)
    before = [
        (request, host.frames(request)) for request in (host.request(2, s, 2) for s in starts)
    ]
    after = host.frames(host.request(2))
    for turn, moment in enumerate(moments):
        request, frames = before[turn % len(starts)]
        await host.driver.prepare(request)
        host.pace(RANDOM if turn % 3 == 2 else BACK_TO_BACK)
        host.send(frames)
        script.wait(moment)
        host.reset()
        host.write(regs.CONTROL, max_half_steps=1)
        host.send(after[[turn // 2 % 2]])
        host.expect_counts()
    # The reset values are in force without a write.
    await host.driver.prepare(before[-1][0])
    script.drain()
    host.reset()
    host.send(host.frames(host.request(1, "x", DEFAULT_HALF_STEPS)))
    host.expect_counts()


async def resets_in_transfers(host: Host) -> None:
    """Reset with half a tile, half a frame or half a write taken, or with an answer on offer."""
    script, tile = host.script, host.tile_words(Store.WEIGHTS, [0])[0]
    words, beat = host.config.probe_words("x"), host.config.beat_words
    late, short = host.bad_frames(words + 1 + beat), host.bad_frames(words - 1 or 2)
    cases = [(channel, STAGE_CYCLES) for channel in ("aw", "w", "b", "r", "results")]
    cases += [(channel, delay) for delay in range(1, host.times(1000, 4, 16)) for channel in "br"]
    for turn, (channel, delay) in enumerate(cases):
        if host.writable:
            host.seek(Store.WEIGHTS, 0)
            script.put(regs.DATA.address, ~tile[:-1])
        host.pace(holding(channel))
        with script.overlapping():
            host.send(late)
            script.send(late.probes[:, : -1 if turn % 2 else beat], late.results, last=False)
            if channel == "r":
                script.get(regs.DATA.address, 0, mask=0)
            else:
                script.put(regs.CONTROL.address, [5, 6])
            script.wait(delay)
            host.reset()
            script.pace(RANDOM)
        host.expect(regs.CONTROL, regs.CONTROL.encode())
        host.expect(regs.CURSOR, 0)
        script.get(regs.DATA.address, tile)
        host.send(short)
        host.expect_counts()


def await_busy(host: Host, idle: Polling) -> None:
    host.script.poll(regs.STATUS.address, 1, idle, ALL_BITS ^ regs.STATUS.mask)
