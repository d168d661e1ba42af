"""The exported best-match core, as its users meet it."""

import pytest
from bundles import export, icarus, nearest, run, table

from assocore.fpga.bundle import BundleOptions
from assocore.sim.cosim import cosim
from assocore.sim.rtl import Rtl
from assocore.spec import registers as regs


def test_only_a_preloaded_core_depends_on_the_models_threshold():
    def first(model, **options):
        return regs.reset_values(BundleOptions(**options).config(model))[regs.MIN_SCORE]

    model = nearest()
    assert first(model.rejecting(-2), preload=True) == 0xFFFFFFFE
    assert first(model.rejecting("none"), preload=True) == 0x80000000
    assert first(model.rejecting(-2)) == 0x7FFFFFFF


@pytest.mark.slow
def test_a_preloaded_core_lints_clean_and_answers_from_the_streams_alone(tmp_path):
    model = nearest(n=9, keys=6, labelled=True)
    export(model, tmp_path, lanes=16, preload=True)
    assert (
        run("verilator", "--lint-only", "-Wall", "mem.vlt", "mem.v", cwd=tmp_path).count("%") == 0
    )
    assert "PASS" in icarus("tb/mem_tb.v", "mem.v", cwd=tmp_path)
    sheet = (tmp_path / "mem.md").read_text()
    assert sum(int(row["words"]) for row in table(sheet, "words")) == 5
    assert int(table(sheet, "offset")[-1]["reset"], 0) == model.min_score


@pytest.mark.slow
def test_the_conformance_test_takes_a_core_that_was_preloaded_with_another_model(tmp_path):
    model = nearest(n=5, keys=3, protection="secded").rejecting(3)
    rtl = Rtl((export(model, tmp_path, lanes=4, preload=True) / "mem.v",), "mem")
    report = cosim(model.rejecting(1), on="icarus", rtl=rtl, failures=None)
    assert report.passed, report.failure()
    assert any("MIN_SCORE, 3," in what for what in report.unchecked)
