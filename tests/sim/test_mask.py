"""Cores that take a mask of unknown bits."""

import json

import numpy as np
import pytest
from bundles import bam, edit, export, hopfield, icarus, product
from support import assocore

from assocore.base.errors import AssocoreError
from assocore.sim.cosim import cosim
from assocore.sim.recall import recall
from assocore.sim.rtl import Rtl
from assocore.spec.model_file import save_model


@pytest.mark.parametrize(
    ("model", "lanes", "start"),
    [
        (bam(35, 6, thresholds=True), 4, "x"),
        (bam(6, 70, "binary"), 64, "y"),
        (bam(32, 16, "e1m0"), 16, "x"),
        (hopfield(3, "e1m0"), 1, "x"),
        (hopfield(37, "e1m1s2"), 32, "x"),
    ],
)
def test_every_sum_matches_with_unknown_bits(model, lanes, start):
    rng = np.random.default_rng(0)
    probes = rng.integers(2, size=(12, model.size(start))).astype(float)
    probes[rng.random(probes.shape) < np.linspace(0, 1, 12)[:, None]] = np.nan
    for limit in (1, 8):
        options = {"start": start, "lanes": lanes, "max_half_steps": limit, "failures": None}
        report = cosim(model, probes, on="icarus", **options)
        assert report.config.mask
        assert report.passed, report.failure()


def test_recall_builds_the_mask_when_a_probe_needs_it():
    model, probes = hopfield(5), ["1?0??"]
    ours, golden = (recall(model, probes, on=on).result(0) for on in ("icarus", "golden"))
    assert ours.pop("cycles") > 0
    assert ours == golden


def test_the_bundle_keeps_the_option_and_its_testbench_checks_the_mask(tmp_path):
    save_model(hopfield(5), tmp_path / "model.npz")
    command = ["verilog", "model.npz", "-o", ".", "--top", "mem", "--json"]
    assocore(*command, "--with-mask", "--lanes", 4, cwd=tmp_path)
    assert json.loads(assocore(*command, cwd=tmp_path).stdout)["options"]["mask"]
    assert "PASS" in icarus("tb/mem_tb.v", "mem.v", cwd=tmp_path)
    edit(tmp_path / "mem.v", "assign known =", "assign known = 4'h4 |")
    report = cosim(hopfield(5), on="icarus", rtl=Rtl([tmp_path / "mem.v"], "mem"), failures=None)
    assert not report.passed


def test_a_core_without_the_mask_refuses_unknown_bits(tmp_path):
    core = Rtl([export(hopfield(5), tmp_path, lanes=4) / "mem.v"], "mem")
    with pytest.raises(AssocoreError, match="--with-mask"):
        cosim(hopfield(5), ["1?0??"], on="icarus", rtl=core, conformance=False)
    with pytest.raises(AssocoreError, match="no unknown bits"):
        export(product(), tmp_path / "other", mask=True)


def test_a_kept_failure_keeps_its_unknown_bits(tmp_path):
    core = export(hopfield(5), tmp_path, lanes=4, mask=True, trace=True) / "mem.v"
    edit(core, "assign known =", "assign known = 4'h4 |")
    options = {"on": "icarus", "conformance": False, "failures": tmp_path / "kept"}
    assert not cosim(hopfield(5), ["1???0"], rtl=Rtl([core], "mem"), **options).passed
    assert next(tmp_path.glob("kept/*/probes.txt")).read_text() == "1???0\n"
