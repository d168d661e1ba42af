"""Cores of other stream widths, batches and results of y alone, on every bus."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from bundles import bam, edit, export, tool_settings, wrap
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from assocore.base.errors import AssocoreError
from assocore.fpga.driver import Driver, complete
from assocore.fpga.synth import synth
from assocore.golden.probes import default_probes
from assocore.golden.recall import recall
from assocore.sim.cosim import cosim
from assocore.sim.direct import open_direct
from assocore.sim.rtl import Rtl
from assocore.sim.simulators import find_simulator
from assocore.spec.config import core_config

MODEL = bam(35, 3)
BENCH = Path(__file__).with_name("widths_bench.py")


@pytest.mark.slow
@pytest.mark.parametrize("on", ["icarus", "verilator"])
@pytest.mark.parametrize("width", [8, 32, 64, 512])
def test_an_exported_core_of_each_width_keeps_to_its_data_sheet(width, on, tmp_path):
    rtl = Rtl((export(MODEL, tmp_path, stream_width=width) / "mem.v",), "mem")
    report = cosim(MODEL, on=on, rtl=rtl, count=2, failures=None)
    assert report.passed, report.failure()
    assert report.config.stream_width == width
    assert "batches and y alone" in report.tallies
    assert ("missing bytes" in report.tallies) == (width != 32)
    assert ("odd TKEEP" in report.tallies) == (width > 32)


@pytest.mark.slow
@pytest.mark.parametrize("width", [8, 64, 512])
def test_cocotbext_axi_and_the_scoreboard_agree_with_the_converters(width, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", tool_settings()["PATH"])
    monkeypatch.syspath_prepend(BENCH.parent)
    export(MODEL, tmp_path, preload=True, stream_width=width)
    runner = get_runner("icarus")
    where = {"hdl_toplevel": "mem", "build_dir": tmp_path, "timescale": ("1ns", "1ps")}
    runner.build(sources=[tmp_path / "mem.v"], **where)
    assert get_results(runner.test(test_module=BENCH.stem, seed=1, **where)) == (8, 0)


@pytest.mark.parametrize("width", [16, 128])
def test_amaranths_simulator_takes_any_width(width):
    assert cosim(MODEL, on="amaranth", count=3, stream_width=width, failures=None).passed


@pytest.mark.slow
@pytest.mark.parametrize("width", [8, 512])
def test_the_direct_bus_takes_any_width_and_batches(width):
    probes = default_probes(MODEL, "x", 50, errors=0.3)
    with open_direct(find_simulator("verilator"), core_config(MODEL, stream_width=width)) as bus:
        driver = complete(Driver.attach(bus, MODEL))
        complete(driver.load())
        for batch in (False, True, 7):
            got = complete(driver.recall(probes, batch=batch))
            assert np.array_equal(got.x, recall(MODEL, probes).x)


@pytest.mark.parametrize(
    ("model", "old", "options", "message"),
    [
        (MODEL, True, {"batch": True}, "release 0.1 has neither"),
        (MODEL, True, {"y_only": True}, "release 0.1 has neither"),
        (MODEL, False, {"batch": 2.5}, "a number of probes"),
        (MODEL, False, {"batch": -1}, "a number of probes"),
        (replace(MODEL, x=None, y=None).rejecting(9), False, {"y_only": True}, "leave out y_only"),
    ],
)
def test_the_driver_refuses_before_it_sends_anything(model, old, options, message):
    driver = Driver(None, model, replace(core_config(model), first_release=old))
    with pytest.raises(AssocoreError, match=message):
        complete(driver.recall(MODEL.x, **options))


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    return export(MODEL, tmp_path_factory.mktemp("wide"), stream_width=64)


def wrapped(bundle, tmp_path, body="", **inner):
    (tmp_path / "mem.md").write_text((bundle / "mem.md").read_text())
    return Rtl((wrap(tmp_path, "mem", body, inner=inner), bundle / "mem.v"), "mine")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[63:0] s_axis_tdata", "[47:0] s_axis_tdata", "s_axis_tdata of mine is 48 bits wide"),
        ("[63:0] m_axis_tdata", "[31:0] m_axis_tdata", "m_axis_tdata of mine is 32 .* must be 64"),
        ("[7:0] s_axis_tkeep", "[3:0] s_axis_tkeep", "s_axis_tkeep of mine is 4 .* must be 8"),
        ("[7:0] m_axis_tkeep", "[7:0] other", "mine lacks ports of the data sheet: m_axis_tkeep"),
    ],
)
def test_a_port_of_the_wrong_width_is_refused_by_name(old, new, message, wide, tmp_path):
    rtl = wrapped(wide, tmp_path, m_axis_tkeep="")
    edit(tmp_path / "mine.v", old, new)
    with pytest.raises(AssocoreError, match=message):
        cosim(MODEL, on="icarus", rtl=rtl)


def test_a_width_that_cannot_be_had_is_refused(wide):
    with pytest.raises(AssocoreError, match="s_axis_tdata of mem is 64 bits wide, and not 32"):
        cosim(MODEL, on="icarus", rtl=Rtl((wide / "mem.v",), "mem"), stream_width=32)
    for width in (4, 24, 1024, 32.0, "64"):
        with pytest.raises(AssocoreError, match="a power of two from 8 to 512"):
            cosim(MODEL, stream_width=width)
    with pytest.raises(AssocoreError, match="leave out --stream-width"):
        synth(MODEL, board="ulx3s", stream_width=8)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "inner", "message"),
    [
        ("", {"s_axis_tkeep": "s_axis_tkeep | {7'd0, |s_axis_tkeep}"}, "odd TKEEP"),
        ("", {"s_axis_tkeep": "s_axis_tkeep | {{4{s_axis_tkeep[4]}}, 4'd0}"}, "missing bytes"),
        ("assign m_axis_tkeep = 255;", {"m_axis_tkeep": ""}, "TLAST is wrong"),
    ],
)
def test_a_wrapper_that_mishandles_tkeep_fails(body, inner, message, wide, tmp_path):
    rtl = wrapped(wide, tmp_path, body, **inner)
    assert message in cosim(MODEL, on="icarus", rtl=rtl, count=2, failures=None).failure()[0]
