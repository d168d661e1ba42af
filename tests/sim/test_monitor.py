"""The scoreboard on a design without a CPU, and on cores that break the protocol."""

from pathlib import Path

import pytest
from bundles import MODELS, export, nearest, tool_settings
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

BENCH = Path(__file__).with_name("monitor_bench.py")
MAKERS = MODELS | {"nearest": nearest}


@pytest.mark.parametrize("kind", MAKERS)
def test_the_scoreboard_needs_only_the_streams(kind, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", tool_settings()["PATH"])
    monkeypatch.syspath_prepend(BENCH.parent)
    export(MAKERS[kind](), tmp_path, lanes=4, preload=True)
    runner = get_runner("icarus")
    runner.build(
        sources=[tmp_path / "mem.v", tmp_path / "mem_streams.v"],
        hdl_toplevel="mem_streams",
        build_dir=tmp_path,
        timescale=("1ns", "1ps"),
    )
    results = runner.test(hdl_toplevel="mem_streams", test_module=BENCH.stem, seed=1)
    assert get_results(results) == (5, 0)
