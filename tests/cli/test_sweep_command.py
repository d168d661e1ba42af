import csv
import json

import pytest
from in_process import assocore
from PIL import Image

from assocore.cli.main import main
from assocore.studies.report.tables import csv_text


def read(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_a_grid_gives_a_table_its_settings_and_a_plot(tmp_path):
    axes = "--n", 64, "--p", 48, "--pairs", "4:8:2", "--format", "exact,E2M1"
    axes += "--fault", "noise=0,0.2", "--fault", "open=0.1", "--probe-errors", "0,0.125"
    done = assocore(
        "sweep", *axes, "--sets", 20, "--copies", 3, "--jobs", 1, "-o", tmp_path, "--json"
    )
    rows, printed = read(tmp_path / "results.csv"), json.loads(done.stdout)["results"]
    assert len(rows) == len(printed) == 24
    names = "n", "p", "pairs", "format", "fault", "probe_errors", "sets", "trials"
    last = ["64", "48", "8", "e2m1", "noise=0.2 open=0.1", "0.125", "20", "480"]
    assert [rows[-1][name] for name in names] == last
    for row, exact in zip(rows, printed, strict=True):
        assert float(row["ci_low"]) <= float(row["success"]) <= float(row["ci_high"])
        assert float(row["success"]) == pytest.approx(exact["success"], abs=1e-6)
        assert float(row["predicted"]) == pytest.approx(exact["success"], abs=0.15)
    settings = json.loads((tmp_path / "settings.json").read_text())
    assert (settings["pairs"], settings["copies"], settings["seed"]) == ([4, 6, 8], 3, 0)
    assert Image.open(tmp_path / "results.png").width > 600
    other = assocore("sweep", *axes, "--sets", 20, "--copies", 4, "-o", tmp_path, status=2)
    assert "copies was 3, and is now 4" in other.stderr
    assert read(tmp_path / "results.csv") == rows


@pytest.mark.parametrize(
    ("options", "column"),
    [
        (("--format", "e2m1", "--fault", "flip=0,1e-4,1e-2"), "fault"),
        (("--format", "exact,e1m0", "--scale", "auto,2"), "format"),
        (("--kind", "hopfield", "--n", "40,60"), "n"),
        (("--n", 50), "success"),
    ],
)
def test_any_axis_can_be_the_plots(tmp_path, options, column):
    small = "--pairs", 4, "--jobs", 1, "--sets", 3, "-o", tmp_path
    assert assocore("sweep", "--n", 32, *options, *small).stdout.split()[0] == column
    for row in read(tmp_path / "results.csv"):
        assert (row["predicted"] == "") == (row["fault"] in ("flip=1e-4", "flip=1e-2"))


def test_a_search_writes_the_capacity_and_its_points(tmp_path):
    done = assocore("sweep", "--n", "64,128", "--capacity", 0.9, "--sets", 60, "-o", tmp_path)
    small, large = read(tmp_path / "capacity.csv")
    assert 6 < float(small["capacity"]) < float(large["capacity"]) < 15
    assert f"{float(large['capacity']):.1f}" in done.stdout
    assert {row["n"] for row in read(tmp_path / "results.csv")} == {"64", "128"}
    assert (tmp_path / "capacity.png").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--fault flip=1e-3", "exact weights have no bits"),
        ("--pairs 60:20:5", "rising range"),
        ("--pairs 20:60:0", "rising range"),
        ("--pairs 1:1e12", "more than 10,000 values"),
        ("--pairs 1:200 --probe-errors 0:1:0.01", "number of points"),
        ("--pairs 2.5", "whole numbers"),
        ("--pairs 20,,30", "empty item"),
        ("--pairs 0", "number of pairs"),
        ("--pairs 100000 --n 8192", "number of pairs"),
        ("--n 9000", "neurons"),
        ("--probe-errors nan", "takes numbers"),
        ("--probe-errors 2", "share of probe errors"),
        ("--fault noise=0.1 --fault noise=0.2", "given twice"),
        ("--fault open=0.1,7", "from 0 to 1"),
        ("--fault rust=0.1", "must be one of"),
        ("--format fp8", "not a format"),
        ("--format e2m1 --scale 0", "positive"),
        ("--sets 0", "number of sets"),
        ("--capacity 90", "between 0 and 1"),
        ("--kind hopfield --p 7", "one layer"),
        ("--kind product --from y", "recalls from x only"),
        ("--rule margin --format exact", "no exact weights"),
        ("--hidden 9", "--kind product"),
        ("--jobs 0", "number of jobs"),
        ("--jobs 2 --scheduler tcp://127.0.0.1:1", "not both"),
        ("--scheduler nonsense://", "cannot reach"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(tmp_path, capsys, options, message):
    with pytest.raises(SystemExit, match="2"):
        main(["sweep", *options.split(), "-o", str(tmp_path / "out")])
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_text_is_never_a_formula(tmp_path):
    (tmp_path / "t.csv").write_text(
        csv_text([{"a": "=1+1", "b": -0.5}, {"a": "x,\n@y", "c": None}])
    )
    assert read(tmp_path / "t.csv") == [
        {"a": "'=1+1", "b": "-0.5", "c": ""},
        {"a": "x,\n@y", "b": "", "c": ""},
    ]
