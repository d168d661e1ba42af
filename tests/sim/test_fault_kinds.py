"""Cores whose fault logic has only some kinds."""

import json
import re

import pytest
from bundles import edit, export, hopfield, icarus
from support import assocore

from assocore.base.errors import AssocoreError
from assocore.sim.cosim import cosim
from assocore.sim.rtl import Rtl
from assocore.spec import registers as regs
from assocore.spec.config import core_config
from assocore.spec.faults import FAULT_KINDS, Faults, Site, Store
from assocore.spec.model_file import save_model

MODEL = hopfield(4)
QUICK = {"on": "icarus", "count": 2, "failures": None}


@pytest.fixture(scope="module")
def flips_only(tmp_path_factory):
    folder = export(MODEL, tmp_path_factory.mktemp("core"), lanes=4, fault_kinds="flip", trace=True)
    return folder / "mem.v"


def test_a_core_with_all_kinds_keeps_the_released_registers():
    named, plain = core_config(MODEL, fault_kinds="all"), core_config(MODEL, faults=True)
    assert named == plain == core_config(MODEL, fault_kinds=reversed(FAULT_KINDS))
    assert set(regs.registers(plain)) == {*regs.BASE_REGISTERS, *regs.FAULT_REGISTERS}
    assert regs.constants(plain)[regs.BUILD] >> 31 == 0
    assert set(regs.KIND_REGISTERS) == set(FAULT_KINDS)


def test_a_core_with_some_kinds_says_which():
    config = core_config(MODEL, fault_kinds="noise,flip")
    values = regs.constants(config)
    assert (values[regs.BUILD] >> 31, values[regs.BUILT_FAULTS]) == (1, 0b10001)
    assert config.cycles(3) == core_config(MODEL, faults=True).cycles(3)


@pytest.mark.parametrize("kinds", ["", ",", "flips", "flip,sites", [], 3])
def test_a_bad_list_is_refused(kinds):
    with pytest.raises(AssocoreError, match="stuck0"):
        core_config(MODEL, fault_kinds=kinds)


@pytest.mark.parametrize(
    "faults", [Faults(flip=0.1, open=0.1), Faults(sites=(Site("open", Store.WEIGHTS, 0, 1),))]
)
def test_a_fault_that_is_not_built_is_refused(flips_only, faults):
    for core in ({"fault_kinds": "flip"}, {"rtl": Rtl([flips_only], "mem"), "conformance": False}):
        with pytest.raises(AssocoreError, match=r"cannot inject open.*--fault-kinds flip,open"):
            cosim(MODEL, faults=faults, **core, **QUICK)


@pytest.mark.slow
def test_the_conformance_test_wants_a_site_of_another_kind_refused(flips_only, tmp_path):
    core = tmp_path / "mem.v"
    core.write_text(flips_only.read_text())
    edit(core, "assign at_built_site =", "assign at_built_site = at_site_add |")
    report = cosim(MODEL, rtl=Rtl([core], "mem"), **QUICK)
    assert not report.passed
    assert "fault logic" in report.failure()[0]


@pytest.mark.slow
def test_the_bundle_keeps_the_kinds_and_its_testbench_passes(tmp_path):
    save_model(MODEL, tmp_path / "model.npz")

    def kinds(*options, status=0):
        command = ["verilog", "model.npz", "-o", ".", "--top", "mem", "--json", *options]
        found = json.loads(assocore(*command, cwd=tmp_path, status=status).stdout)["options"]
        return found["fault_kinds"], found["fault_slots"]

    assert kinds("--fault-kinds", "noise,open", "--lanes", 4) == (["open", "noise"], 4)
    assert kinds("--with-faults", "--check") == (["open", "noise"], 4)
    assert "only open, noise" in (tmp_path / "mem.md").read_text()
    assert "MEM_FLIP" not in (tmp_path / "mem.h").read_text()
    assert "PASS" in icarus("tb/mem_tb.v", "mem.v", cwd=tmp_path)
    assert kinds("--no-faults") == (None, None)


def test_the_levels_of_luts_are_not_to_be_flattened(flips_only):
    verilog = flips_only.read_text()
    kept = re.findall(r"\(\* keep_hierarchy .*\nmodule (\w+)", verilog)
    assert kept == re.findall(r"(?m)^module (\w+_lut_levels\d)", verilog) != []
