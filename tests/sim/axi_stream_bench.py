"""Frames, back-pressure and timing on the two streams."""

import random
import re

import cocotb
import numpy as np
from axi_rig import FOLDER, Rig, on_cores, words_of
from bundles import ports
from cocotb.triggers import ClockCycles, Timer


@on_cores()
async def frames_of_the_wrong_length_are_flagged_and_the_next_works(dut, top):
    rig = await Rig(dut, top).start()
    probe = rig.probes(1)[0]
    good, words = rig.expected(probe), words_of(probe)
    assert len(words) == int(re.search(r"one frame of (\d+) word", rig.sheet)[1]) == 2
    assert len(good) == int(re.search(r"result\*\* frame of (\d+) words", rig.sheet)[1])
    cases = [(words[:1], "early_last"), ([*words, 5], "late_last"), (words * 5, "late_last")]
    for frame, flag in cases:
        rig.send(frame)
        rig.send(words)
        assert await rig.receive() == [0] * (len(good) - 1) + [rig.status[flag][0]]
        assert await rig.receive() == good
    unconverged = 0 if good[-1] & rig.status["converged"][0] else 3
    counts = [await rig.read(name) for name in ("RECALLS", "UNCONVERGED", "BAD_FRAMES")]
    assert counts == [3, unconverged, 3]
    rig.board.assert_clean()


@on_cores()
async def a_lone_result_has_tlast_and_padding_is_ignored(dut, top):
    rig = await Rig(dut, top).start()
    probe = rig.probes(1)[0]
    first, last = words_of(probe)
    rig.send([first, last | 0xFFFFFFFF << rig.model.n % 32 & 0xFFFFFFFF])
    assert await rig.receive() == rig.expected(probe)
    await ClockCycles(rig.clock, 50)
    assert rig.bus.sink.empty()
    assert rig.bus.sink.idle()
    rig.board.assert_clean()


@on_cores()
async def probes_run_back_to_back_under_back_pressure(dut, top):
    rig = await Rig(dut, top).start(stall=0.6)
    slot, stalls = rig.slot, []

    async def watch_that_a_stalled_word_holds():
        held = None
        while True:
            await rig.clock.rising_edge
            now = [str(s.value) for s in (slot.answer_tvalid, slot.answer_tlast, slot.answer_tdata)]
            assert held in (None, now)
            held = now if now[0] == "1" and slot.answer_tready.value == 0 else None
            stalls.extend([held] if held else [])

    cocotb.start_soon(watch_that_a_stalled_word_holds())
    probes = rig.probes(8)
    for probe in probes:
        rig.send(words_of(probe))
    assert [await rig.receive() for _ in probes] == [rig.expected(probe) for probe in probes]
    assert stalls
    rig.board.assert_clean()
    assert rig.board.tally.probes == 8


@on_cores()
async def a_result_is_offered_to_a_sink_that_waits_for_it(dut, top):
    rig = await Rig(dut, top).start(stall=0)
    await rig.write("CONTROL", 1)
    rig.bus.sink.pause, probe = True, rig.probes(1)[0]
    rig.send(words_of(probe))
    await ClockCycles(rig.clock, rig.cycles(1) + 10)
    assert (rig.slot.answer_tvalid.value, rig.slot.answer_tready.value) == (1, 0)
    rig.bus.sink.pause = False
    assert await rig.receive() == rig.expected(probe, max_half_steps=1)


@on_cores()
async def control_sets_the_direction_and_the_limit(dut, top):
    rig = await Rig(dut, top).start()
    await rig.write("CONTROL", 1 << 16 | 1)
    start = "y" if rig.kind == "bam" else "x"
    for probe in rig.probes(2, start):
        rig.send(words_of(probe))
        assert await rig.receive() == rig.expected(probe, start, max_half_steps=1)
    assert await rig.read("RECALLS") == 2
    assert await rig.read("UNCONVERGED") == (0 if rig.kind == "product" else 2)
    await rig.write("CONTROL", 0)
    probe = rig.probes(1)[0]
    rig.send(words_of(probe))
    assert await rig.receive() == rig.expected(probe)
    rig.board.assert_clean()


@on_cores()
async def timing_is_as_the_data_sheet_says(dut, top):
    rig = await Rig(dut, top).start(stall=0)
    slot, log = rig.slot, []
    extra = int(re.search(r"cycle count plus \*\*(\d+)\*\*", rig.sheet)[1])
    probes = rig.probes(3)
    for probe in probes:
        rig.send(words_of(probe))
    while rig.bus.sink.count() < len(probes):
        await rig.clock.rising_edge
        log.append([int(s.value) for s in (slot.ask_tvalid, slot.ask_tready, slot.answer_tvalid)])
    offered, ready, answered = np.array(log, bool).T
    taken = np.flatnonzero(offered & ready).reshape(len(probes), -1)
    given = np.flatnonzero(answered).reshape(len(probes), -1)
    frames = [await rig.receive() for _ in probes]
    assert frames == [rig.expected(probe) for probe in probes]
    assert given[0, 0] - taken[0, -1] == frames[0][-2] + extra
    assert {*np.diff(taken).ravel(), *np.diff(given).ravel(), taken[1, 0] - taken[0, -1]} == {1}
    intervals = [rig.config.start_interval(frame[-1] & 0xFFFF) for frame in frames[1:]]
    assert np.diff(given[:, 0]).tolist() == intervals
    if rig.kind == "bam":
        examples = re.search(r"(\d+) for two half-steps.*\n(\d+) for three", rig.sheet).groups()
        assert list(map(int, examples)) == [rig.cycles(2), rig.cycles(3)]


@on_cores()
async def no_input_reaches_an_output_between_edges(dut, top):
    rig, dice = Rig(dut, top), random.Random(0)
    names = {"s_axi": "ctl", "s_axis": "ask", "m_axis": "answer"}
    sides = {True: [], False: []}
    for name, is_input, bits in ports(FOLDER, top)[2:]:
        assert len(getattr(rig.slot.core, name)) == bits
        ours = re.sub("^[sm]_axis?", lambda match: names[match[0]], name)
        sides[is_input].append(getattr(rig.slot, ours))
    seen = set()
    for _ in range(500):
        await rig.clock.rising_edge
        await Timer(1, "ns")
        before = [str(port.value) for port in sides[False]]
        seen.add(tuple(before))
        for reset in (0, 1):
            rig.slot.aresetn.value = reset
            for port in sides[True]:
                port.value = dice.getrandbits(len(port))
            await Timer(1, "ns")
            assert [str(port.value) for port in sides[False]] == before
    assert len(seen) > 10


@on_cores(milliseconds=50)
async def the_regressions_scenarios_pass_over_the_buses(dut, top):
    rig = await Rig(dut, top).start(stall=0.1)
    for scenario in rig.scenarios:
        if scenario.model is not rig.driver.model:
            await rig.driver.load(scenario.model)
        rig.board.model, rig.board.faults = scenario.model, scenario.request.faults
        await rig.driver.run(scenario.request)
        await rig.clock.rising_edge
    rig.board.assert_clean()
    assert rig.board.tally.probes == sum(len(each.request.probes) for each in rig.scenarios)
