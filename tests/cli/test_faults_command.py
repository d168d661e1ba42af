import csv
import json
from dataclasses import replace

import pytest
from in_process import assocore
from support import textbook

from assocore.spec.model_file import save_model

pytestmark = pytest.mark.usefixtures("workspace")

FAULTS = ("faults", "model.npz", "-o", "out", "--jobs", 1, "--maps", 5)
SWEEP = (*FAULTS, "--sweep-only")


def test_a_whole_campaign_writes_its_tables_plots_and_report(workspace):
    mission = ("--upsets-per-bit-day", 1e-7, "--interval", "10min")
    found = json.loads(assocore(*FAULTS, *mission, "--protect", "secded", "--json").stdout)
    with (workspace / "out/results.csv").open() as file:
        lines = list(csv.DictReader(file))
    assert {"format", "fault", "probe_errors", "success", "ci_low", "ci_high"} < set(lines[0])
    assert [line["fault"] for line in lines] == [line["fault"] for line in found["results"]]
    assert (lines[0]["success"], lines[0]["protect"]) == ("1", "secded")
    assert float(lines[-1]["success"]) < 1
    assert found["highest_rates"][0]["rate"] > 0
    assert found["missions"][0]["failures"]["ci_high"] > 0
    assert all((workspace / name).stat().st_size for name in found["files"])
    report = (workspace / "out/report.md").read_text()
    assert "## Not modelled\n\n1. Configuration RAM" in report
    assert found["model_hash"] in report


def test_min_success_judges_the_same_results_again_and_other_settings_are_refused(workspace):
    (workspace / "a|b.csv").write_text("flip,weights,0,0,0\n")
    rates = ("--fault", "flip=1e-5,0.4", "--fault", "sites=a|b.csv")
    assert "FAIL: 1 of 2 points" in assocore(*SWEEP, *rates, "--min-success", 0.9, status=1).stdout
    assert "PASS" in assocore(*SWEEP, *rates, "--min-success", 0).stdout
    assert r"| flip=0.4 sites=a\|b.csv |" in (workspace / "out/report.md").read_text()
    before = (workspace / "out/results.csv").read_bytes()
    assert "seed was 0" in assocore(*SWEEP, *rates, "--seed", 1, status=2).stderr
    assert (workspace / "out/results.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--fault", "flip=1e-3,2"), "from 0 to 1"),
        (("--on", "vcs"), "the back end"),
        (("--on", "serial:/dev/null", "--jobs", 2), "one process"),
        (("--interval", "1h"), "go together"),
        (("--register-upsets", 5), "--on verilator"),
        (("--fault", "open=0.1", "--adjacent", 2), "needs a flip rate"),
        (("--ci-width", 0), "width"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(workspace, arguments, message):
    assert message in assocore(*FAULTS, *arguments, status=2).stderr
    assert not (workspace / "out").exists()


def test_a_users_own_report_is_not_written_over(workspace):
    (workspace / "out").mkdir()
    (workspace / "out/report.md").write_text("mine")
    assert "report.md" in assocore(*SWEEP, status=2).stderr
    assert (workspace / "out/report.md").read_text() == "mine"


def test_a_model_without_patterns_is_refused():
    save_model(replace(textbook(), x=None, y=None), "model.npz")
    assert "--patterns" in assocore(*FAULTS, status=2).stderr
