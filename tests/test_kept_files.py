"""The files in data/ were written by earlier code, and must open as they did then."""

import csv
import json
import shutil

import numpy as np
import pytest
from support import ROOT, assocore

from assocore.spec.model_file import load_model, save_model

DATA = ROOT / "tests" / "data"
SWEEP = "sweep --n 32 --pairs 3,5 --format e2m1 --fault noise=0.2 --probe-errors 0.1 --sets 20"


def recorded_part(new, old):
    """What ``new`` has of the keys in ``old``: later releases may report more."""
    if isinstance(old, dict):
        return {key: recorded_part(new[key], part) for key, part in old.items()}
    if isinstance(old, list):
        return [recorded_part(*pair) for pair in zip(new, old, strict=True)]
    return new


def entries(path):
    with np.load(path) as archive:
        found = {name: array.tolist() for name, array in archive.items()}
    return found | {"settings": json.loads(found["settings"]), "format_version": None}


@pytest.mark.parametrize(
    "name", ["bam-labels", "hopfield", "product", "early-bam", "early-product"]
)
def test_a_model_of_version_1_opens_whole_and_recalls_as_it_did(name, tmp_path):
    path = DATA / f"{name}.npz"
    model = load_model(path)
    done = assocore("recall", path, DATA / "probes.txt", "--trace", "--json")
    recorded = json.loads(path.with_suffix(".json").read_text())
    assert recorded_part({"hash": model.hash, **json.loads(done.stdout)}, recorded) == recorded
    save_model(model, tmp_path / "again.npz")
    assert recorded_part(entries(tmp_path / "again.npz"), entries(path)) == entries(path)


def test_a_finished_sweep_opens_and_runs_nothing_again(tmp_path):
    folder = shutil.copytree(DATA / "sweep", tmp_path / "sweep")
    (folder / "results.csv").unlink()
    assert "Sweeping" not in assocore(*SWEEP.split(), "-o", folder).stderr
    new, old = (
        list(csv.DictReader((place / "results.csv").read_text().splitlines()))
        for place in (folder, DATA / "sweep")
    )
    # The theory may improve; the counts may not change.
    counted = [{key: row[key] for key in ("pairs", "trials", "success")} for row in old]
    assert recorded_part(new, counted) == counted
