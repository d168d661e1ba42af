"""Upsets in a protected core's RAM, as a host sees them: flags, counters and repairs."""

import numpy as np
from axi_rig import Rig, on_cores, words_of
from cocotb.triggers import ClockCycles

from assocore.spec.faults import Faults, Store


async def counts(rig, *names):
    return [await rig.read(name) for name in names]


async def upset_every_word(rig):
    layout = rig.config.stores[Store.WEIGHTS]
    tiles, bits = np.arange(layout.tiles), layout.code.word_bits
    await rig.driver.upset({Store.WEIGHTS: tiles * bits + tiles % bits})
    return layout


async def whole_pass(rig):
    """Wait until the scrubbers have visited every word."""
    passes = await rig.read("PASSES")
    while await rig.read("PASSES") < passes + 2:
        await ClockCycles(rig.clock, 100)


@on_cores(lambda case: case.protection != "none")
async def one_upset_is_flagged_and_counted_and_secded_repairs_it(dut, top):
    rig = await Rig(dut, top).start(stall=0)
    secded = rig.config.protection == "secded"
    layout = rig.config.stores[Store.WEIGHTS]
    # In the last tile, which a scrubber that ends its pass early would miss.
    faults = Faults(upsets={Store.WEIGHTS: [(layout.tiles - 1) * layout.code.word_bits]})
    rig.board.faults = faults
    await rig.driver.recall(rig.probes(2), faults=faults, max_half_steps=1)
    rig.board.assert_clean()
    assert await counts(rig, "CORRECTED", "DETECTED") == ([2, 0] if secded else [0, 2])
    # Paused, the scrubbers leave it alone.
    await ClockCycles(rig.clock, 14 * layout.tiles)
    assert await counts(rig, "REPAIRED", "DAMAGED") == [0, 0]
    await rig.driver.scrub()
    await whole_pass(rig)
    repaired, damaged = await counts(rig, "REPAIRED", "DAMAGED")
    assert (repaired, damaged > 0) == ((1, False) if secded else (0, True))
    if secded:
        await rig.assert_stores_hold(rig.model)
    # A frame that is not recalled has no error flags, whatever the last recall met.
    rig.send([0])
    assert (await rig.receive())[-1] == rig.status["early_last"][0]


@on_cores(lambda case: case.protection == "secded")
async def a_repair_never_undoes_a_hosts_write(dut, top):
    rig = await Rig(dut, top).start(stall=0)
    layout, changed = rig.config.stores[Store.WEIGHTS], rig.other_model(np.s_[:4, :4])
    repairs = set()
    # After a reset the scrubber begins at the first tile. Let the write meet it in every cycle.
    for delay in range(1, 14):
        await rig.driver.scrub(False)
        await rig.write("CHECK_FLIPS", 1)
        await rig.write("DATA", await rig.write_all_but_the_last_word(rig.model, 0))
        await rig.reset()
        last = await rig.write_all_but_the_last_word(changed, 0)
        await rig.driver.scrub()
        await ClockCycles(rig.clock, delay)
        await rig.write("DATA", last)
        await ClockCycles(rig.clock, 20)
        await rig.write("CURSOR", 0)
        found = [await rig.read("DATA") for _ in range(layout.tile_words)]
        assert found == layout.to_tiles(changed.codes)[0].tolist(), delay
        repairs.add(await rig.read("REPAIRED"))
    assert repairs == {0, 1}


@on_cores(lambda case: case.protection == "secded")
async def repairs_go_on_between_the_reads_of_recalls(dut, top):
    rig = await Rig(dut, top).start(stall=0)
    layout = await upset_every_word(rig)
    await rig.write("CONTROL", 2)
    await rig.driver.scrub()
    probe = rig.probes(1)[0]
    flag = rig.status["corrected"][0]
    while await rig.read("REPAIRED") < layout.tiles:
        for _ in range(4):
            rig.send(words_of(probe))
        for _ in range(4):
            *words, status = await rig.receive()
            assert [*words, status & ~flag] == rig.expected(probe, max_half_steps=2)
    rig.send(words_of(probe))
    assert await rig.receive() == rig.expected(probe, max_half_steps=2)
    assert await counts(rig, "REPAIRED", "DAMAGED", "DETECTED") == [layout.tiles, 0, 0]
    await rig.assert_stores_hold(rig.model)


@on_cores(lambda case: case.protection == "secded")
async def repairs_go_on_between_the_reads_of_the_host(dut, top):
    rig = await Rig(dut, top).start()
    layout = await upset_every_word(rig)
    await rig.driver.scrub()
    # From the middle, so that the host meets words that are not yet repaired.
    await rig.write("CURSOR", layout.tiles_down // 2 << 12)
    for _ in range(30):
        await rig.read("DATA")
    await whole_pass(rig)
    await rig.assert_stores_hold(rig.model)
