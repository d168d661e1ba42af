"""cocotbext-axi's source and sink on a core of any width. ``test_stream_widths`` runs these."""

import cocotb
import numpy as np
import pytest
from cocotb.clock import Clock
from cocotb.handle import Force, Release
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiStreamFrame

from assocore.fpga.driver import Driver
from assocore.fpga.frames import CoreError
from assocore.golden.probes import default_probes
from assocore.golden.recall import recall
from assocore.quant.packing import pack_bits
from assocore.sim.axi_bus import AxiBus
from assocore.sim.monitor import StreamScoreboard
from assocore.spec import registers as regs
from assocore.spec.model_file import load_model

MODEL = load_model("mem.npz")
PROBES = default_probes(MODEL, "x", 11, errors=0.2)
GOLDEN = recall(MODEL, PROBES)
EARLY, LATE = (regs.RESULT_STATUS.encode(**{flag: 1}) for flag in ("early_last", "late_last"))


async def start(dut, stall=0.3):
    Clock(dut.aclk, 10, unit="ns").start(start_high=False)
    dut.aresetn.value = 0
    bus = AxiBus(dut, dut.aclk, dut.aresetn, stall=stall)
    await ClockCycles(dut.aclk, 2)
    dut.aresetn.value = 1
    board = StreamScoreboard(dut, dut.aclk, MODEL, dut.aresetn)
    return bus, await Driver.attach(bus, MODEL), board


async def statuses(bus, frame, words=5):
    await bus.source.send(frame)
    return np.frombuffer(bytes((await bus.sink.recv()).tdata), "<u4")[words - 1 :: words].tolist()


@cocotb.test(timeout_time=1, timeout_unit="ms")
@cocotb.parametrize(("batch", [False, True, 4]), y_only=[False, True])
async def the_driver_gets_the_golden_results(dut, batch, y_only):
    _, driver, board = await start(dut)
    got = await driver.recall(PROBES, batch=batch, y_only=y_only)
    for name in ("y", "half_steps", "converged", "score", "accepted"):
        assert np.array_equal(getattr(got, name), getattr(GOLDEN, name))
    assert np.array_equal(got.x, GOLDEN.x * (not y_only))
    board.assert_clean()
    assert board.tally.probes == len(PROBES)


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def a_probe_that_lacks_bytes_is_refused_alone(dut):
    bus, _, board = await start(dut)
    octets = pack_bits(PROBES[:3] > 0).astype("<u4").tobytes()
    good = [
        regs.RESULT_STATUS.encode(half_steps=steps, converged=converged)
        for steps, converged in zip(GOLDEN.half_steps, GOLDEN.converged, strict=True)
    ]
    for length, status in ((7, EARLY), (9, LATE), (8, good[0])):
        assert await statuses(bus, octets[:length]) == [status]
    await bus.write(regs.CONTROL.address, np.array([regs.CONTROL.encode(batch=1)]))
    assert await statuses(bus, octets[:23]) == [*good[:2], EARLY]
    if hasattr(dut, "s_axis_tkeep"):
        gap = AxiStreamFrame(octets, tkeep=[at != 13 for at in range(24)])
        assert await statuses(bus, gap) == [good[0], EARLY, good[2]]
    board.assert_clean()


@cocotb.test(expect_error=(pytest.RaisesExc(CoreError, match="TLAST is wrong"),))
async def a_missing_tlast_fails(dut):
    bus, driver, _ = await start(dut)
    dut.m_axis_tlast.value = Force(0)
    try:
        bus.source.send_nowait(bytes(8))
        await ClockCycles(dut.aclk, driver.config.cycles(64))
    finally:
        dut.m_axis_tlast.value = Release()
