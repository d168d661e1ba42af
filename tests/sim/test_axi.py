"""Runs the ``axi_*_bench`` files on both simulators, with each kind of core inside one design."""

import re
from pathlib import Path

import pytest

from verif.bus_system import BENCHES, BusSystem

# `make sim` has those scenarios already, at many times the speed. They are for `make coverage`.
ALL_BUT_SCENARIOS = r"^(?!.*the_regressions_scenarios)"


@pytest.mark.slow
@pytest.mark.parametrize("simulator", ["icarus", "verilator"])
def test_the_buses_do_what_the_data_sheet_says(simulator, tmp_path):
    passed = BusSystem(simulator, tmp_path).run(ALL_BUT_SCENARIOS)
    assert [name for name in passed if not passed[name]] == [], (tmp_path / "test.log").read_text()
    sources = "".join(Path(__file__).with_name(f"{bench}.py").read_text() for bench in BENCHES)
    written = re.findall(r"@on_cores.*\nasync def (\w+)", sources)
    expected = {name for name in written if re.search(ALL_BUT_SCENARIOS, name)}
    assert {re.search(r"(\w+)/", name)[1] for name in passed} == expected
