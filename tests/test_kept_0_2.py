"""The files in data/0.2 were written by release 0.2, and must open as they did then."""

import csv
import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from in_process import assocore
from support import ROOT, recorded_part

from assocore.spec.model_file import load_model, save_model

DATA = ROOT / "tests" / "data" / "0.2"
MODELS = ["bam-binary", "hopfield-shifts", "nearest-keys", "nearest-levels", "product-labels"]
STUDIES = {
    "sweep": "sweep --n 32 --pairs 2,4 --format binary,e1m0s2 --probe-errors 0.1 --sets 10",
    "campaign": "faults nearest-keys.npz --fault flip=0.02 --maps 5 --count 8 --sweep-only",
    "explore": "explore --n 32 --pairs 2 --rule hebb --format ternary --min-success 0.5 --no-cosim",
}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_opens_whole_and_recalls_as_it_did(name, tmp_path):
    path = DATA / f"{name}.npz"
    model = load_model(path)
    done = assocore("recall", path, DATA.parent / "probes.txt", "--json")
    recorded = json.loads(path.with_suffix(".json").read_text())
    assert recorded_part({"hash": model.hash, **json.loads(done.stdout)}, recorded) == recorded
    save_model(model, tmp_path / "again.npz")
    assert load_model(tmp_path / "again.npz").hash == recorded["hash"]


def kept_in(folder):
    """The finished pieces, and what was counted. Estimates and the theory may improve."""
    with closing(sqlite3.connect(folder / "pieces.sqlite")) as database:
        pieces = dict(database.execute("SELECT key, result FROM pieces"))
    rows = csv.DictReader((folder / "results.csv").read_text().splitlines())
    return pieces, [(row["success"], row["ci_low"], row["ci_high"]) for row in rows]


@pytest.mark.parametrize("name", STUDIES)
def test_a_finished_study_does_no_work_again_and_gives_its_table(name, tmp_path, monkeypatch):
    folder = shutil.copytree(DATA / name, tmp_path / name)
    before = kept_in(folder)
    assert all(before)
    (folder / "results.csv").unlink()
    monkeypatch.chdir(DATA)
    assocore(*STUDIES[name].split(), "--jobs", 1, "-o", folder)
    assert kept_in(folder) == before
