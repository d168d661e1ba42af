"""Writes and resets that come in the middle of something else."""

import random

import cocotb
import numpy as np
from axi_rig import Rig, on_cores, words_of
from cocotb.triggers import ClockCycles, gather

from assocore.spec.registers import CURSOR
from assocore.spec.stores import store_contents


@on_cores()
async def a_frame_keeps_the_direction_that_it_began_with(dut, top):
    rig = await Rig(dut, top).start(stall=0)
    probe = rig.probes(1)[0]
    rig.send(words_of(probe))
    await rig.slot.ask_tvalid.rising_edge
    rig.bus.source.pause = True
    await rig.write("CONTROL", 1 << 16 | 1)
    assert not rig.bus.source.idle()
    rig.bus.source.pause = False
    assert await rig.receive() == rig.expected(probe, max_half_steps=1)
    rig.board.assert_clean()


@on_cores()
async def a_weight_write_waits_for_the_running_recall(dut, top):
    rig = await Rig(dut, top).start(stall=0)
    tile, probe = rig.config.stores[0].tiles_across - 1, rig.probes(1)[0]
    changed = rig.other_model(np.s_[:4, 4 * tile :])
    last = await rig.write_all_but_the_last_word(changed, tile)
    rig.send(words_of(probe))
    await rig.bus.source.wait()
    assert await rig.read("STATUS") == 1
    await rig.write("DATA", last)
    assert await rig.read("RECALLS") == 1
    assert await rig.read("STATUS") == 0
    assert await rig.receive() == rig.expected(probe)
    old, rig.board.model = rig.scoreboard(), changed
    await rig.driver.recall([probe])
    rig.board.assert_clean()
    assert old.tally.mismatches


@on_cores()
async def a_write_in_any_cycle_comes_wholly_before_or_after_a_recall(dut, top):
    rig = await Rig(dut, top).start(stall=0)
    probe, models = rig.probes(1)[0], [rig.model, rig.other_model(np.s_[:4, :4])]
    boards, used = [rig.board, rig.scoreboard()], []
    boards[1].model = models[1]
    await rig.write("CONTROL", 2)

    async def later(cycles, transfer):
        await ClockCycles(rig.clock, cycles)
        await transfer

    async def recall_once():
        rig.send(words_of(probe))
        await rig.receive()

    # The first tile is read first, so a late write would show. The models take turns in the store.
    for turn, lead in enumerate(range(-5, 6)):
        new = 1 - turn % 2
        last = await rig.write_all_but_the_last_word(models[new], 0)
        before = [board.tally.mismatches for board in boards]
        await gather(later(6 + lead, rig.write("DATA", last)), later(6, recall_once()))
        await rig.clock.rising_edge
        agree = [
            board.tally.mismatches == count for board, count in zip(boards, before, strict=True)
        ]
        assert sum(agree) == 1
        used.append("new" if agree[new] else "old")
    assert used == sorted(used)
    assert set(used) == {"new", "old"}


@on_cores()
async def a_read_of_a_store_and_a_recall_wait_for_each_other(dut, top):
    rig = await Rig(dut, top).start(stall=0)
    probe, words = rig.probes(1)[0], rig.config.stores[0].to_tiles(rig.model.codes).ravel()
    await rig.write("CURSOR", 0)
    first = cocotb.start_soon(rig.read("DATA"))
    await rig.slot.ctl_arready.rising_edge
    rig.send(words_of(probe))
    assert [await first, await rig.read("RECALLS")] == [words[0], 0]
    assert [await rig.read("DATA"), await rig.read("RECALLS")] == [words[1], 1]
    assert await rig.receive() == rig.expected(probe)
    rig.board.assert_clean()


@on_cores()
async def reads_writes_and_recalls_run_at_once(dut, top):
    rig = await Rig(dut, top).start()
    probes = rig.probes(5)
    for probe in probes:
        rig.send(words_of(probe))

    async def identify():
        answers = await gather(*(rig.read(name) for name in ("ID", "SHAPE") * 20))
        assert list(answers) == [rig.registers[name]["reset"] for name in ("ID", "SHAPE")] * 20

    async def load_again():
        # Without CURSOR.unload, which would have the core refuse the probes meanwhile.
        for store, contents in store_contents(rig.model).items():
            await rig.write("CURSOR", CURSOR.encode(store=store.number))
            await rig.bus.write(rig.address("DATA"), contents.words(store).ravel())
        await rig.assert_stores_hold(rig.model)

    await gather(identify(), load_again())
    assert [await rig.receive() for _ in probes] == [rig.expected(probe) for probe in probes]
    rig.board.assert_clean()


@on_cores()
async def one_cycle_of_reset_abandons_anything_and_keeps_the_stores(dut, top):
    rig = await Rig(dut, top).start(stall=0)
    first, second = rig.probes(2)
    step = rig.cycles(1)
    # Through the probe, the end of the half-step with its full pipeline, and the result.
    delays = [*range(6), step // 2, *range(step - 12, step + 12, 2), step + 7]
    for delay in delays:
        await rig.write("CONTROL", 1)
        rig.send(words_of(first))
        if delay % 3 == 0:
            cocotb.start_soon(rig.bus.master.read(rig.address("DATA"), 4))
        await ClockCycles(rig.clock, delay + 1)
        await rig.reset()
        rig.bus.sink.clear()
        assert await rig.read("RECALLS") == 0
        await rig.write("CONTROL", 2)
        rig.send(words_of(second))
        assert await rig.receive() == rig.expected(second, max_half_steps=2), delay
    rig.board.assert_clean()
    await rig.reset()
    await rig.assert_reset_values()
    await rig.assert_stores_hold(rig.model)


@on_cores()
async def resets_at_random_under_stalls_leave_nothing_behind(dut, top):
    rig, dice = await Rig(dut, top).start(stall=0.5), random.Random(0)
    probes = rig.probes(3)
    for _ in range(5):
        await rig.write("CONTROL", 3)
        for probe in probes[1:]:
            rig.send(words_of(probe))
        await ClockCycles(rig.clock, dice.randrange(rig.cycles(1), rig.cycles(3) + 30))
        rig.bus.source.clear()
        await rig.reset()
        rig.bus.sink.clear()
        await rig.write("CONTROL", 3)
        rig.send(words_of(probes[0]))
        assert await rig.receive() == rig.expected(probes[0], max_half_steps=3)
        assert await rig.read("RECALLS") == 1
    rig.board.assert_clean()
