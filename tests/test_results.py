"""What a notebook sees of a model and of results, and what it is told of a wrong argument."""

from dataclasses import replace

import numpy as np
import pytest
from support import EXAMPLES, textbook

from assocore.base.errors import AssocoreError
from assocore.base.figures import figure_bytes
from assocore.fpga.manifest import write_bundle
from assocore.fpga.synth import Synthesis, synth
from assocore.golden.hebb import train_hebb
from assocore.quant import Format
from assocore.sim.cosim import cosim
from assocore.sim.recall import recall
from assocore.spec.config import BamConfig, core_config
from assocore.spec.dataset import read_dataset
from assocore.spec.faults import Faults
from assocore.spec.model import BamModel
from assocore.spec.model_file import save_model
from assocore.spec.patterns import read_patterns

MODEL = replace(textbook(), labels=("even", "left"))
PROBES = [[1, 0, 1, 0, 1, 0], [0, 0, 0, 1, 1, 1]]
GLYPHS = [EXAMPLES / f"gmx-{case}.csv" for case in ("upper", "lower")]


def test_a_model_and_its_patterns_print_in_a_line():
    assert repr(MODEL.protected("parity")) == "<6 x 4 e2m1 BAM, 2 pairs, 2 labels, under parity>"
    assert repr(read_dataset(*GLYPHS)) == "<3 patterns of 256 bits, with partners of 256>"


def test_recalls_print_briefly_and_give_a_flat_row_for_each_probe():
    recalls = recall(MODEL, PROBES, trace=True)
    assert repr(recalls) == "<2 recalls, 2 converged, 1 on a stored pair, 1 with a label>"
    common = {"converged": True, "half_steps": 2, "accepted": True}
    assert recalls.rows() == [
        {"probe": 0, "x": "101010", "y": "1100", "pair": 0, "spurious": False, "label": "even"}
        | {"score": 6, **common},
        {"probe": 1, "x": "000111", "y": "0101", "pair": None, "spurious": True, "label": None}
        | {"score": -6, **common},
    ]


def test_recalls_draw_the_probe_the_steps_and_the_result():
    glyphs = read_dataset(*GLYPHS)
    recalls = recall(train_hebb(glyphs.x, glyphs.y, Format(4, 1)), glyphs.x, trace=True)
    figure = recalls.plot(count=1)
    drawn = {axes.get_xlabel(): axes.images[0].get_array() for axes in figure.axes}
    assert list(drawn) == ["probe", "1: y", "2: x", "x", "y"]
    assert np.array_equal(drawn["y"], glyphs.y[0].reshape(16, 16))
    assert figure_bytes(recall(MODEL, PROBES).plot()).startswith(b"\x89PNG")


def test_a_cosimulation_prints_its_verdict_and_gives_a_row_for_each_check():
    report = cosim(MODEL, PROBES, on="amaranth", lanes=4)
    compared = report.total.values_compared
    assert repr(report).startswith(f"<PASS: 2 probes, {compared} values compared, 0 mismatches")
    counts = {"probes": 2, "values_compared": compared, "mismatches": 0}
    assert report.rows() == [{"check": "the model", "passed": True, **counts}]


def test_a_bundle_takes_options_by_name_and_lists_its_files(tmp_path):
    bundle = write_bundle(MODEL, tmp_path, top="mem", lanes=4)
    files = len(bundle.rows())
    assert repr(bundle) == f"<bundle mem: a 6 x 4 e2m1 BAM, 4 lanes; {files} files>"
    for row in bundle.rows():
        assert (row["bytes"], row["found"]) == ((tmp_path / row["file"]).stat().st_size, "missing")
    (tmp_path / "mem.xdc").write_text("mine")
    (tmp_path / "mem.h").unlink()
    again = write_bundle(MODEL, tmp_path)
    found = {row["file"]: row["found"] for row in again.rows() if row["found"] != "current"}
    assert (again.options.lanes, found) == (4, {"mem.xdc": "edited", "mem.h": "missing"})


def test_a_synthesis_prints_and_draws_its_figures():
    built = Synthesis(core_config(MODEL), "ecp5-25f", 1234, 56, 7, 0, 77.5, {}, None)
    area = "1,234 LUTs, 56 flip-flops, 7 block RAMs, 0 DSPs"
    assert repr(built) == f"<ecp5-25f, 16 lanes: {area}, 77.5 MHz>"
    figures = {"luts": 1234, "ffs": 56, "brams": 7, "dsps": 0, "fmax_mhz": 77.5}
    figures["probes_per_second"] = None
    assert built.rows() == [{"core": "6 x 4 e2m1 BAM", "lanes": 16, "target": "ecp5-25f"} | figures]
    (axes,) = replace(built, available={"brams": 56}).plot().axes
    assert [bar.get_height() for bar in axes.patches] == [1234, 56, 7, 0]
    assert [text.get_text() for text in axes.texts] == ["1,234", "56", "7 (12.5%)", "0"]


def test_a_name_serves_as_well_as_its_object():
    assert BamModel(format="e2m1", codes=[[1]]).format == Format(2, 1)
    assert BamConfig(n=4, p=4, format="e2m1") == BamConfig(n=4, p=4, format=Format(2, 1))
    sums = [
        recall(MODEL, PROBES, faults=faults, trace=True).trace[0].sums.tolist()
        for faults in ("flip=0.3", ["flip=0.3"], Faults(flip=0.3), None)
    ]
    assert sums[0] == sums[1] == sums[2] != sums[3]
    report = cosim(MODEL, PROBES[0], on="amaranth", lanes=1, faults="open=0.5", seed=3)
    assert report.passed
    assert report.job.scenarios[0].request.faults == Faults(open=0.5, seed=3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: recall("m.npz", PROBES), "not a str; read a file with load_model"),
        (lambda: cosim("m.npz"), "load_model"),
        (lambda: synth("m.npz"), "load_model"),
        (lambda: write_bundle("m.npz", "rtl"), "load_model"),
        (lambda: save_model("m.npz", MODEL), "expected a model"),
        (lambda: recall(MODEL, "probes.csv"), "read a file with read_patterns"),
        (lambda: recall(MODEL, PROBES, faults=0.1), "a Faults or a text"),
        (lambda: recall(MODEL, PROBES, on=None), "the back end must be one of"),
        (lambda: recall(MODEL, PROBES, lanes="16"), "a power of two .* not '16'"),
        (lambda: recall(MODEL, PROBES, max_half_steps=None), "must be a number"),
        (lambda: write_bundle(MODEL, "rtl", lane=4), "did you mean lanes"),
        (lambda: read_patterns("x.csv", shap="2x3"), "did you mean shape"),
        (lambda: read_dataset("x.csv", level=3), "did you mean levels"),
    ],
)
def test_a_wrong_argument_gets_a_true_message(call, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AssocoreError, match=message):
        call()
    assert list(tmp_path.iterdir()) == []
