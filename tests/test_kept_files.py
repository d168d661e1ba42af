"""The files in data/ were written by earlier code, and must open as they did then."""

import csv
import json
import shutil
import tarfile

import numpy as np
import pytest
from support import ROOT, assocore, recorded_part

from assocore.spec.model_file import load_model, save_model

DATA = ROOT / "tests" / "data"
RELEASES = ["0.1", "0.2"]
SWEEP = "sweep --n 32 --pairs 3,5 --format e2m1 --fault noise=0.2 --probe-errors 0.1 --sets 20"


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


def unpacked(release, folder):
    with tarfile.open(DATA / f"bundle-{release}.tar.xz") as archive:
        for member in archive:
            if member.isfile():
                (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
                (folder / member.name).write_bytes(archive.extractfile(member).read())
    return folder


@pytest.mark.parametrize("release", RELEASES)
def test_a_kept_bundle_is_written_again_with_its_options_and_without_force(release, tmp_path):
    folder = unpacked(release, tmp_path / "rtl")
    model = shutil.copy(folder / "kept.npz", tmp_path)
    before = json.loads((folder / "kept.json").read_text())["options"]
    assert "Kept your changes" not in assocore("verilog", model, "-o", folder).stdout
    after = json.loads((folder / "kept.json").read_text())["options"]
    assert recorded_part(after, before) == before
    assocore("verilog", model, "-o", folder, "--check")


@pytest.mark.slow
@pytest.mark.parametrize("release", RELEASES)
def test_the_core_of_a_kept_bundle_still_conforms(release, tmp_path):
    rtl = ["--rtl", "kept.v", "--top", "kept", "--on", "icarus"]
    done = assocore("cosim", "kept.npz", *rtl, cwd=unpacked(release, tmp_path))
    assert "Conformance" in done.stdout
