"""The public driver and scoreboard must notice a core that is wrong or silent."""

from dataclasses import replace

import numpy as np
import pytest
from axi_rig import CORES, PREFIXES, Rig, on_cores, words_of
from cocotb.triggers import ClockCycles

from assocore.base.errors import AssocoreError
from assocore.fpga.driver import Driver
from assocore.fpga.frames import CoreError
from assocore.sim.axi_bus import AxiBus
from assocore.sim.monitor import StreamScoreboard


@on_cores()
async def the_driver_refuses_what_does_not_fit(dut, top):
    rig = await Rig(dut, top).start(load=False)
    plain = {"kind": "bam", "hidden": 0} if CORES[top].hidden else {"thresholds": False}
    for change in ({"n": 34, "p": 34}, {"format": "e1m2"}, plain):
        wrong = replace(CORES[top], **change).build(seed=0)[1][0].model
        with pytest.raises(AssocoreError, match="does not fit"):
            await Driver.attach(rig.bus, wrong)
    with pytest.raises(CoreError, match="error response"):
        await rig.bus.write(rig.address("ID"), np.array([0], np.uint32))
    with pytest.raises(AssocoreError, match="has no port s_axi_awvalid"):
        AxiBus(rig.slot, rig.clock)
    with pytest.raises(AssocoreError, match="has no port s_axis_tvalid"):
        StreamScoreboard(rig.slot, rig.clock, rig.model)


@on_cores()
async def the_scoreboard_fails_a_wrong_core(dut, top):
    rig = await Rig(dut, top).start(load=False)
    untraced = StreamScoreboard(rig.slot, rig.clock, rig.model, **PREFIXES, trace="none")
    with pytest.raises(AssertionError, match="checked no recall"):
        rig.board.assert_clean()
    await rig.driver.load()
    await rig.driver.recall(rig.probes(1))
    untraced.assert_clean()
    rig.send(words_of(rig.probes(1)[0]))
    await rig.bus.source.wait()
    with pytest.raises(AssertionError, match="no result"):
        rig.board.assert_clean()
    await rig.receive()
    rig.board.timing = replace(rig.config, lanes=1)
    await rig.driver.recall(rig.probes(1))
    with pytest.raises(AssertionError, match="probe 2: cycles"):
        rig.board.assert_clean()
    await rig.driver.load(rig.other_model())
    await rig.driver.recall(rig.probes(1))
    with pytest.raises(AssertionError, match=r"probe 3, half-step 1, neuron y\[\d+\]: the sum"):
        rig.board.assert_clean()
    with pytest.raises(AssertionError, match=r"probe 3, neuron y\[\d+\]: the final state"):
        untraced.assert_clean()


@on_cores()
async def the_driver_gives_up_on_a_silent_core(dut, top):
    rig = Rig(dut, top)
    bus = AxiBus(rig.slot, rig.clock, **PREFIXES, patience=20)
    rig.slot.aresetn.value = 0
    await ClockCycles(rig.clock, 2)
    with pytest.raises(CoreError, match="no register response"):
        await Driver.attach(bus, rig.model)
    with pytest.raises(CoreError, match="no result with TLAST"):
        await bus.exchange(np.zeros((1, 2), np.uint32), 4, 10)
