"""cocotb tests of the scoreboard on a preloaded core's wrapper. ``test_monitor`` runs them."""

import cocotb
import pytest
from cocotb.clock import Clock
from cocotb.handle import Force, Release
from cocotb.triggers import ClockCycles

from assocore.fpga.frames import CoreError
from assocore.sim.monitor import StreamScoreboard
from assocore.spec.model_file import load_model


def expecting(error, message):
    return cocotb.test(expect_error=(pytest.RaisesExc(error, match=message),))


async def play(dut, words=(0x1234, 5), **forced):
    """Send one frame, with some of the core's outputs forced."""
    Clock(dut.aclk, 10, unit="ns").start(start_high=False)
    for name in ("tvalid", "tdata", "tlast"):
        getattr(dut, f"m_axis_{name}").value = Release()
    dut.aresetn.value, dut.s_axis_tvalid.value, dut.m_axis_tready.value = 0, 0, 1
    await ClockCycles(dut.aclk, 2)
    dut.aresetn.value = 1
    board = StreamScoreboard(dut, dut.aclk, load_model("mem.npz"))
    for name, value in forced.items():
        getattr(dut, f"m_axis_{name}").value = Force(value)
    for number, word in enumerate(words, 1):
        dut.s_axis_tvalid.value, dut.s_axis_tdata.value = 1, word
        dut.s_axis_tlast.value = number == len(words)
        await dut.aclk.rising_edge
    dut.s_axis_tvalid.value = 0
    await ClockCycles(dut.aclk, 2000)
    return board


@cocotb.test()
async def a_good_core_passes(dut):
    (await play(dut)).assert_clean()


@expecting(AssertionError, "m_axis_tdata has unknown bits")
async def unknown_bits_fail(dut):
    await play(dut, tdata="X" * 32)


@expecting(AssertionError, "without a whole probe")
async def a_result_out_of_nowhere_fails(dut):
    await play(dut, tvalid=1, tlast=1)


@expecting(CoreError, "TLAST is wrong")
async def a_short_result_fails(dut):
    await play(dut, tlast=1)


@expecting(AssertionError, "was not refused")
async def a_missing_flag_fails(dut):
    await play(dut, [1], tdata=0)
