"""Checks that a core knows its model: whether it has one, and its checksum."""

from itertools import chain, product

import numpy as np

from assocore.fpga.conformance.corners import corner_model
from assocore.fpga.conformance.host import ACCESS_CYCLES, Frames, Host
from assocore.fpga.conformance.races import await_busy
from assocore.fpga.conformance.script import ALL_BITS, BACK_TO_BACK, RANDOM, Polling, holding
from assocore.fpga.tile_writes import cursor_at
from assocore.spec import registers as regs
from assocore.spec.checksum import SUM_CYCLES, checksum, summed_words
from assocore.spec.faults import Store
from assocore.spec.layout import Tiling

# A sum of this many words outlasts a few accesses, on a slow bus too.
LONG_SUM = 48
# A bit that a checksum can have is in about half of them, so this many do not miss it.
_OTHER_MODELS = 32


async def empty_core(host: Host) -> None:
    """Until a model is loaded every probe is refused, and a bad frame keeps its own flag."""
    if not host.has_model:
        _refuses_probes(host)


async def unfinished_load(host: Host) -> None:
    """The model is in with the last word of whichever store comes last, and not a word sooner."""
    script, stores = host.script, list(host.config.stores)
    for turn in range(host.times(host.config.model_words * ACCESS_CYCLES, 1, 2 * len(stores))):
        first = turn % len(stores)
        await _unload(host, in_recall=turn != 1)
        host.pace(RANDOM if turn else BACK_TO_BACK)
        host.expect(regs.CURSOR, 0)
        for store in stores[first:] + stores[:first]:
            words = host.tile_words(store, np.arange(host.config.stores[store].tiles)).ravel()
            host.seek(store, 0)
            script.put(regs.DATA.address, words[:-1])
            _refuses_probes(host)
            script.put(regs.DATA.address, words[-1:])
            script.drain()
            script.wait(ACCESS_CYCLES)
            host.reset()
        host.has_model = True
        await host.recall(host.request(1))
        host.expect_counts()


async def _unload(host: Host, in_recall: bool) -> None:
    """A recall that is running ends on the old model, even if its result is taken only later."""
    script = host.script
    await host.driver.prepare(request := host.request(1, "x", 2))
    host.pace(BACK_TO_BACK)
    with script.overlapping():
        if in_recall:
            host.send(host.frames(request))
            await_busy(host, Polling.STOP)
        script.pace(holding("results"))
        host.write(regs.CURSOR, unload=1)
        script.drain(streams=False)
        script.wait(ACCESS_CYCLES)
        script.pace(BACK_TO_BACK)
    host.has_model = False
    host.expect_counts()


def _refuses_probes(host: Host) -> None:
    config, words = host.config, host.config.probe_words("x")
    results = np.zeros((config.buffers, config.result_words), np.uint32)
    results[:, -1] = regs.result_status(config).encode(no_model=1)
    host.send(Frames(host.junk(config.buffers, words), results, {}))
    host.send(host.bad_frames(words + 1))
    host.expect_counts()


async def model_checksum(host: Host) -> None:
    """Sums that run alone, beside recalls and writes, and that a seek or a reset cuts short."""
    script, data = host.script, regs.DATA.address
    await host.driver.prepare(request := host.request(3))
    cursor, count, total = summed_stretch(host)
    if left := host.config.model_words - count:
        host.unchecked.append(f"the checksum of the first {left:,} words of the stores")
    for crowded in (False, True):
        script.put(regs.CURSOR.address, cursor)
        script.put(data, host.junk(1), error=True)
        if count >= LONG_SUM:
            script.get(data, 0, error=True)
        with script.overlapping():
            if crowded:
                host.send(host.frames(request))
                script.put(regs.CONTROL.address, [regs.CONTROL.encode(max_half_steps=1)] * 16)
        await_sum(host)
        host.expect(regs.STATUS, regs.STATUS.encode(summed=1))
        script.put(data, host.junk(1), error=True)
        script.get(data, [total, total])
    await _other_sums(host)
    _seeks_in_sums(host, cursor)
    # A sum that is sent from a tile to a place that has none stays there.
    beyond = host.config.stores[Store.WEIGHTS].tiles_down
    for place in ({"store": Store.NEURONS}, {"store": Store.WEIGHTS, "tile_row": beyond}):
        host.seek(Store.WEIGHTS, 0)
        host.write(regs.CURSOR, sum=1, **place)
        host.expect_counts()
        host.expect(regs.CURSOR, regs.CURSOR.encode(sum=1, **place))
    script.put(regs.CURSOR.address, cursor)
    script.drain()
    host.reset()
    script.get(data, host.tile_words(Store.WEIGHTS, [0]))
    host.expect_counts()


def _seeks_in_sums(host: Host, cursor: int) -> None:
    """A seek comes in each cycle of a word's read, and must keep all its bits while it waits.

    A sum that reads on moves the cursor, which may show only in the second tile.
    """
    script, tiles = host.script, np.arange(2) % host.config.stores[Store.WEIGHTS].tiles
    host.pace(BACK_TO_BACK)
    for delay, to_tile in product(range(SUM_CYCLES), (True, False)):
        script.put(regs.CURSOR.address, cursor)
        script.drain()
        script.wait(delay)
        if to_tile:
            host.seek(Store.WEIGHTS, 0)
            script.get(regs.DATA.address, host.tile_words(Store.WEIGHTS, tiles))
        else:
            script.put(regs.CURSOR.address, place := host.junk_place())
            host.expect(regs.CURSOR, place)
    host.pace(RANDOM)


async def _other_sums(host: Host) -> None:
    """A bit of DATA that no stored word has can be tried only by a checksum that has it.

    Small stores have few sums of their own, so they get other weights too.
    """
    untried = ALL_BITS ^ int(np.bitwise_or.reduce(summed_words(host.trained)))
    stretches = _stretches(host, 2 * LONG_SUM)
    others = _OTHER_MODELS if host.writable and host.config.model_words <= 2 * LONG_SUM else 0
    models = (corner_model(host.model, "random", host.rng) for _ in range(others))
    for model in chain([host.model], models):
        if not untried:
            return
        words = summed_words(model)
        for layout, tile, count in reversed(stretches):
            if untried & (total := checksum(words[-count:])):
                untried &= ~total
                await host.load(model)
                host.script.put(regs.CURSOR.address, _sum_from(layout, tile))
                await_sum(host)
                host.script.get(regs.DATA.address, [total] * 4)
    if untried and not others:
        host.unchecked.append(f"the bits {untried:#010x} of DATA, which no stored word has")


def summed_stretch(host: Host) -> tuple[int, int, int]:
    """The CURSOR of the longest sum that the effort allows, its words, and its checksum."""
    words = summed_words(host.model)
    most = host.times(SUM_CYCLES // 2, 2 * LONG_SUM, len(words))
    layout, tile, count = _stretches(host, most)[-1]
    host.script.be_patient(count * SUM_CYCLES)
    return _sum_from(layout, tile), count, checksum(words[-count:])


def _stretches(host: Host, most: int) -> list[tuple[Tiling, int, int]]:
    """The store, first tile and words of each sum that has at most so many, shortest first."""
    stretches: list[tuple[Tiling, int, int]] = []
    count = 0
    for layout in sorted(host.config.stores.values(), key=lambda each: -each.store.number):
        for tile in reversed(range(layout.tiles)):
            if (count := count + layout.tile_words) > most:
                return stretches
            stretches.append((layout, tile, count))
    return stretches


def _sum_from(layout: Tiling, tile: int) -> int:
    return cursor_at(layout, tile) | regs.CURSOR.encode(sum=1)


def await_sum(host: Host) -> None:
    summed = regs.STATUS.encode(summed=1)
    host.script.poll(regs.STATUS.address, summed, Polling.GO_ON, ALL_BITS ^ regs.STATUS.mask)
