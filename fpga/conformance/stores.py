"""Checks of the stores: reading them back, the cursor, protection and the fault logic."""

from dataclasses import replace

import numpy as np

from assocore.fpga.conformance.fault_sets import fault_sets, of_kinds, upset_sets
from assocore.fpga.conformance.host import ACCESS_CYCLES, Host
from assocore.fpga.conformance.script import ALL_BITS, BACK_TO_BACK, Polling
from assocore.fpga.tile_writes import cursor_at, tile_writes
from assocore.spec import registers as regs
from assocore.spec.base_model import Integers
from assocore.spec.faults import Faults, Store

# What an idle scrubber takes for a tile, with room to spare.
_SCRUB_CYCLES = 32


async def stored_model(host: Host) -> None:
    await host.load(host.trained)
    for store, tiles in read_back(host).items():
        if tiles < (total := host.config.stores[store].tiles):
            host.unchecked.append(
                f"reading back {total - tiles:,} of the {total:,} tiles of {store}"
            )


def read_back(host: Host) -> dict[Store, int]:
    """Read each store, or of a large one a sample of its tiles. Return how many were read."""
    counts = {}
    for store, layout in host.config.stores.items():
        count = host.times(layout.tile_words * ACCESS_CYCLES // 4, 1, layout.tiles)
        tiles = np.arange(count) if count == layout.tiles else _sample(host, store, count // 2)
        for register, words in tile_writes(layout, tiles, host.tile_words(store, tiles)):
            (host.script.get if register == regs.DATA else host.script.put)(register.address, words)
        counts[store] = len(tiles)
    return counts


def _sample(host: Host, store: Store, count: int) -> Integers:
    """Each bit of the row and of the column alone, the last tile, and runs from random places."""
    layout = host.config.stores[store]
    rows, columns = (
        1 << np.arange((size - 1).bit_length()) for size in (layout.tiles_down, layout.tiles_across)
    )
    runs = host.rng.integers(layout.tiles, size=(count // 8, 1)) + np.arange(8)
    return np.unique(np.r_[0, -1, rows * layout.tiles_across, columns, runs.ravel()] % layout.tiles)


async def cursor(host: Host) -> None:
    """It moves on after a tile's last word, and a tile that was not finished is not stored."""
    script, data = host.script, regs.DATA.address
    for store, layout in host.config.stores.items():
        # The end of a row, and each carry of the row's and the column's number.
        rows = (1 << np.arange(layout.tiles_down.bit_length())) * layout.tiles_across
        ends = np.unique(
            np.r_[1 << np.arange(layout.tiles_across.bit_length()), rows, layout.tiles]
        )
        for tile, words in zip((ends - 1).tolist(), host.tile_words(store, ends - 1), strict=True):
            here, following = (cursor_at(layout, at % layout.tiles) for at in (tile, tile + 1))
            if host.writable:
                host.seek(store, tile)
                script.put(data, words)
                host.expect(regs.CURSOR, following)
                host.seek(store, tile)
                script.put(data, ~words[:-1])
                script.put(data, ~words[-1:], strobes=11, error=True)
                host.expect(regs.CURSOR, here)
            host.seek(store, tile)
            script.get(data, words[:-1])
            host.expect(regs.CURSOR, here)
            script.get(data, words[-1])
            host.expect(regs.CURSOR, following)


async def error_flags(host: Host) -> None:
    """Upsets in the RAM are corrected or found, flagged in the results, and counted."""
    for faults in upset_sets(host.model, host.rng).values():
        for start in host.model.starts:
            await host.recall(replace(host.request(1, start, 2), faults=faults))
        host.expect_counts()
    # Where recalls overlap, the first and the last word that one reads lie next to the others'.
    host.pace(BACK_TO_BACK)
    for store, layout in () if host.config.memory.recurrent else host.config.stores.items():
        for bit in (0, layout.stored_bits - 1):
            await host.recall(replace(host.request(3), faults=Faults(upsets={store: [bit]})))
    await host.recall(host.request(1))
    host.expect_counts()


async def scrubbing(host: Host) -> None:
    """The scrubbers wait, pause, repair one error a word, and count what they cannot repair."""
    script, stores = host.script, host.config.stores
    lap = max(layout.tiles for layout in stores.values()) * _SCRUB_CYCLES
    script.be_patient(2 * lap)
    script.wait(min(lap, host.effort))
    host.expect(regs.PASSES, 0)
    for store, layout in stores.items():
        first = int(host.rng.integers(layout.tiles)) * layout.code.word_bits
        one_codeword = [0, 1 if layout.code.span > 1 else layout.code.data_bits]
        for errors in range(1, 2 + (layout.code.kind == "secded")):
            script.drain()
            host.reset()
            await host.driver.upset({store: first + np.array(one_codeword[:errors])})
            script.wait(min(lap, host.effort))
            for counter in regs.SCRUB_COUNTERS:
                host.expect(counter, 0)
            await host.driver.scrub()
            script.poll(regs.PASSES.address, ALL_BITS, Polling.GO_ON)
            await host.driver.scrub(False)
            repairable = errors == 1 and layout.code.kind == "secded"
            host.expect(regs.REPAIRED, repairable)
            if repairable:
                host.expect(regs.DAMAGED, 0)
                host.expect_tile(store, first // layout.code.word_bits)
            else:
                script.poll(regs.DAMAGED.address, ALL_BITS, Polling.GO_ON)
            await host.driver.upset({})


async def fault_logic(host: Host) -> None:
    """All the kinds of fault that are built, then as many of them alone as the effort allows."""
    model, slots = host.model, host.config.fault_slots
    kinds, seed = host.config.fault_kinds, int(host.junk(1)[0])
    for kind in host.config.omitted_faults:
        site = regs.SITE_ADD.encode(kind=regs.SITE_KINDS.index(kind))
        host.script.put(regs.SITE_ADD.address, site, error=True)
    sets = list(of_kinds(fault_sets(model, host.rng, seed), kinds).items())[::-1]
    count = host.times(host.recall_cycles(2) * 4, 1, len(sets))
    for _, faults in sets[:count]:
        for first in range(0, max(len(faults.sites), 1), slots) if count > 1 else [0]:
            fitting = replace(faults, sites=faults.sites[first : first + slots])
            await host.compare(model, replace(host.request(2, "x", 2), faults=fitting))
    if count < len(sets):
        host.unchecked.append("each kind of fault alone")
