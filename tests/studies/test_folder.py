"""A study's results change together or not at all, and nobody else's file is lost."""

import errno
import json
import os
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from in_process import assocore
from support import textbook

from assocore.base.errors import AssocoreError
from assocore.quant import Format
from assocore.spec.model_file import save_model
from assocore.studies.campaign.plan import Plan
from assocore.studies.campaign.run import campaign
from assocore.studies.campaign.subject import Subject
from assocore.studies.explore.need import Need, Space
from assocore.studies.explore.run import explore
from assocore.studies.explore.workload import Workload
from assocore.studies.paper import grids
from assocore.studies.paper.reproduce import reproduce
from assocore.studies.sweep.grid import Grid
from assocore.studies.sweep.run import sweep

pytestmark = pytest.mark.usefixtures("blank_plots")

GRID = Grid(n=(16,), pairs=(2, 4), sets=3)


def a_sweep(folder, more, seed=0, **options):
    sweep(replace(GRID, sets=3 + more, seed=seed), folder, jobs=1, **options)


def a_campaign(folder, more, seed=0, **options):
    plan = Plan(faults=("flip=0.1",), maps=3 + more, sweep_only=True)
    campaign(Subject(textbook(), seed=seed), folder, plan, jobs=1, **options)


def an_exploration(folder, more, seed=0, **options):
    workload = Workload.of_patterns(textbook().x, textbook().y, rule="hebb")
    space = Space(formats=(Format(1 + more, 1),), protections=("none",))
    options = {"simulate": False, "seed": seed, "jobs": 1} | options
    explore(workload, folder, Need(1, 0), space, **options)


def a_paper(folder, more, seed=0, **options):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("fig2", "fig5"):
            small = replace(grids.GRIDS[name][0], n=(32,), pairs=(2, 4, 8), sets=250)
            patch.setitem(grids.GRIDS, name, (small,))
        reproduce(folder, ["fig5", "fig2"][: 1 + more], quick=True, seed=seed, jobs=1, **options)


STUDIES = pytest.mark.parametrize("study", [a_sweep, a_campaign, an_exploration, a_paper])


def results(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if "sqlite" not in path.name}


@STUDIES
def test_a_disk_that_fills_at_the_last_file_keeps_all_the_earlier_results(
    study, tmp_path, monkeypatch
):
    def full_at_the_settings(descriptor):
        if b'"format_version"' in Path(f"/dev/fd/{descriptor}").read_bytes():
            raise OSError(errno.ENOSPC, "No space left on device")

    study(tmp_path, 0)
    before = results(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full_at_the_settings)
        with pytest.raises(AssocoreError, match="No space left"):
            study(tmp_path, 1)
    assert results(tmp_path) == before
    # Without its journal, as in release 0.1, each of the files is still known for ours.
    (tmp_path / "pieces.sqlite").unlink()
    study(tmp_path, 1)
    assert results(tmp_path) != before


def stop_at(words):
    def progress(title, *_):
        if words in title:
            raise KeyboardInterrupt

    return progress


@pytest.mark.parametrize(
    ("study", "moment", "options"),
    [
        (a_sweep, "Sweeping", {"seed": 1, "force": True}),
        (a_campaign, "Injecting", {}),
        (an_exploration, "Co-simulating", {"simulate": True, "on": "amaranth"}),
        (a_paper, "fig2", {}),
    ],
)
def test_a_run_that_is_stopped_keeps_all_the_earlier_results(study, moment, options, tmp_path):
    study(tmp_path, 0)
    before = results(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        study(tmp_path, 1, progress=stop_at(moment), **options)
    assert results(tmp_path) == before


@STUDIES
def test_force_replaces_the_results_of_another_seed_and_mixes_in_none(study, tmp_path):
    study(tmp_path / "used", study is a_paper)
    with pytest.raises(AssocoreError, match=r"seed was 0, and is now 1.*--force"):
        study(tmp_path / "used", 0, seed=1)
    study(tmp_path / "used", 0, seed=1, force=True)
    # From now on the folder is that seed's, and its work is found again.
    study(tmp_path / "used", 0, seed=1, progress=stop_at("ing faults"))
    study(tmp_path / "fresh", 0, seed=1)
    used, fresh = results(tmp_path / "used"), results(tmp_path / "fresh")
    assert used.keys() == fresh.keys()
    assert all(used[name] == fresh[name] for name in fresh if name.endswith((".csv", ".npz")))
    assert json.loads(used["settings.json"])["seed"] == 1


def test_an_edited_result_is_kept_until_it_is_forced(tmp_path):
    a_campaign(tmp_path, 0)
    with (tmp_path / "report.md").open("a") as report:
        report.write("My conclusions\n")
    before = results(tmp_path)
    with pytest.raises(AssocoreError, match=r"report\.md exists and is not as this study wrote"):
        a_campaign(tmp_path, 1)
    assert results(tmp_path) == before
    a_campaign(tmp_path, 1, force=True)
    assert "My conclusions" not in (tmp_path / "report.md").read_text()


@pytest.mark.parametrize("stopped", [False, True])
def test_an_edited_result_of_a_folder_without_digests_is_set_aside(stopped, tmp_path):
    notes = [b"My conclusions\n", b"Second thoughts\n"]
    a_campaign(tmp_path, 0)
    for note in notes:
        (tmp_path / "pieces.sqlite").unlink()
        with (tmp_path / "report.md").open("ab") as report:
            report.write(note)
        if stopped:
            with pytest.raises(KeyboardInterrupt):
                a_campaign(tmp_path, 0, progress=stop_at("Injecting"))
        a_campaign(tmp_path, 0)
    kept = {name: content for name, content in results(tmp_path).items() if name.endswith(".bak")}
    assert sorted(content.splitlines(True)[-1] for content in kept.values()) == notes
    # What these runs wrote is known by its digest, and needs no copy.
    a_campaign(tmp_path, 1)
    assert {path.name for path in tmp_path.glob("*.bak")} == kept.keys()


def test_an_outdated_result_of_a_folder_without_digests_is_set_aside(tmp_path):
    a_sweep(tmp_path, 0)
    plot = (tmp_path / "results.png").read_bytes()
    (tmp_path / "capacity.png").write_bytes(plot)
    (tmp_path / "pieces.sqlite").unlink()
    a_sweep(tmp_path, 0)
    assert [path.read_bytes() for path in tmp_path.glob("capacity.png.*.bak")] == [plot]


def test_a_file_that_comes_during_the_run_is_kept(tmp_path):
    with pytest.raises(AssocoreError, match=r"results\.png"):
        a_sweep(tmp_path, 0, progress=lambda *_: (tmp_path / "results.png").write_text("mine"))
    assert results(tmp_path).keys() == {"results.png", "settings.json"}
    assert (tmp_path / "results.png").read_text() == "mine"


def test_only_our_own_files_are_removed_as_outdated(tmp_path):
    a_sweep(tmp_path / "other", 0)
    plot = (tmp_path / "other/results.png").read_bytes()
    (tmp_path / "capacity.png").write_bytes(plot)
    with pytest.raises(KeyboardInterrupt):
        a_sweep(tmp_path, 0, progress=stop_at("Sweeping"))
    a_sweep(tmp_path, 0, force=True)
    assert (tmp_path / "capacity.png").read_bytes() == plot


def test_another_programs_database_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "pieces.sqlite")) as database:
        database.execute("CREATE TABLE chess (piece TEXT)")
    before = (tmp_path / "pieces.sqlite").read_bytes()
    with pytest.raises(AssocoreError, match="another program's"):
        a_sweep(tmp_path, 0, force=True)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize(
    "command",
    ["sweep --n 6 --p 4 --pairs 2 --sets 2", "faults model.npz --maps 2 --sweep-only"],
    ids=["sweep", "faults"],
)
def test_the_commands_force_anything_but_their_inputs(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*options, status):
        words = [*command.split(), "-o", ".", "--jobs", 1, *options]
        return assocore(*words, status=status).stderr

    save_model(textbook(), tmp_path / "model.npz")
    (tmp_path / "results.csv").write_text("open,weights,0,0\n")
    (tmp_path / "settings.json").write_text("{}")
    before = results(tmp_path)
    assert "--force" in run(status=2)
    assert "is an input" in run("--fault", "sites=results.csv", "--force", status=2)
    assert results(tmp_path) == before
    run("--force", status=0)
    assert "ci_low" in (tmp_path / "results.csv").read_text()
