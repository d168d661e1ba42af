"""A sweep or a campaign that grows in its folder does only the new work, to the same table."""

import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from support import ROOT

from assocore.spec.model_file import load_model
from assocore.studies.campaign import measure as campaign_measure
from assocore.studies.campaign.plan import Plan
from assocore.studies.campaign.run import campaign
from assocore.studies.campaign.subject import Subject
from assocore.studies.core.engine import StudyEngine
from assocore.studies.sweep import measure as sweep_measure
from assocore.studies.sweep.grid import AXES, Grid
from assocore.studies.sweep.run import sweep

pytestmark = pytest.mark.usefixtures("blank_plots")

DATA = ROOT / "tests" / "data"
# The settings of the folders in data/.
KEPT_GRID = Grid(
    n=(32,), pairs=(3, 5), formats=("e2m1",), faults=("noise=0.2",), probe_errors=(0.1,), sets=20
)
KEPT_SEARCH = Grid(n=(32,), sets=20)
KEPT_PLAN = Plan(faults=("flip=0.01", "flip=0.1"), probe_errors=(0.1,), maps=5, sweep_only=True)
SUBJECT = Subject(load_model(DATA / "hopfield.npz"))


@pytest.fixture
def work(monkeypatch):
    """How often each point has been measured on each numbered set or map."""
    done, run_sets, run_maps = Counter(), sweep_measure._Sets.run, campaign_measure._Maps.run

    def sets(piece):
        done.update((point, at) for point in piece.grid.points() for at in piece.numbers)
        return run_sets(piece)

    def maps(piece):
        done.update((piece.prefix, at) for at in piece.numbers)
        return run_maps(piece)

    monkeypatch.setattr(sweep_measure._Sets, "run", sets)
    monkeypatch.setattr(campaign_measure._Maps, "run", maps)
    return done


def rows(grid, folder):
    with StudyEngine(folder, {}, jobs=1) as engine:
        return sweep_measure.measure(grid, engine)


def tables(folder):
    return {path.name: path.read_text() for path in folder.glob("*.csv")}


@pytest.mark.parametrize("seed", range(6))
def test_whatever_came_before_a_grid_gives_the_rows_of_a_fresh_folder(seed, tmp_path, work):
    random = np.random.default_rng(seed)
    choices = {
        "n": (16, 24),
        "p": (8, 16),
        "pairs": (2, 3, 5),
        "formats": ("exact", "e1m0", "e2m1"),
        "roundings": ("nearest-even", "stochastic"),
        "scales": ("auto", 1.0),
        "faults": ("none", "noise=0.3", "open=0.2 noise=0.1"),
        "probe_errors": (0.0, 0.1, 0.2),
    }

    def some(values):
        return tuple(values[at] for at in random.permutation(len(values))[: random.integers(1, 3)])

    for sets in (2, 2, 3, 5):
        grid = Grid(**{name: some(each) for name, each in choices.items()}, sets=sets, copies=2)
        grown = rows(grid, tmp_path / "one")
    whole = Grid(**choices | {"n": (16,), "p": (8,)}, sets=5, copies=2)
    grown += rows(whole, tmp_path / "one")
    assert set(work.values()) == {1}
    assert grown == rows(grid, tmp_path / "a") + rows(whole, tmp_path / "b")
    # Fewer sets cut through the pieces that are there.
    fewer = replace(grid, sets=4)
    assert rows(fewer, tmp_path / "one") == rows(fewer, tmp_path / "c")


def test_a_points_coordinates_are_in_the_order_of_the_axes():
    grid = Grid(kind="product", n=(9,), p=(8,), pairs=(3,), hidden=(4,), probe_errors=(0.2,))
    assert [(value,) for value in next(grid.points()).coordinates] == [
        getattr(grid, name) for name in AXES
    ]


def test_a_rate_is_found_however_it_is_spelt(tmp_path, work):
    rows(replace(KEPT_GRID, faults=("none", "noise=0.2")), tmp_path)
    work.clear()
    found = rows(replace(KEPT_GRID, faults=("noise=0", "noise=2e-1 open=0", "none")), tmp_path)
    assert not work
    assert [(row.fault, row.sets) for row in found[::2]][:2] == [("noise=0", 20), ("none", 20)]


def test_product_units_grow_by_hidden_units_and_do_not_mix_x_with_y(tmp_path, work):
    grid = Grid(kind="product", n=(8,), pairs=(3,), hidden=(4,), faults=("noise=0.1",), sets=1)
    rows(grid, tmp_path / "one")
    more = replace(grid, hidden=(4, 6))
    grown = rows(more, tmp_path / "one")
    assert work.total() == 2
    rows(replace(grid, p=(8,)), tmp_path / "one")
    assert work.total() == 3
    assert grown == rows(more, tmp_path / "fresh")


def test_a_sweep_of_release_0_1_grows(tmp_path, work):
    folder = shutil.copytree(DATA / "sweep", tmp_path / "old")
    grid = replace(KEPT_GRID, pairs=(3, 4, 5), sets=30)
    sweep(grid, folder, jobs=1)
    assert work.total() == 30 + 2 * 10
    sweep(grid, tmp_path / "fresh", jobs=1)
    assert tables(folder) == tables(tmp_path / "fresh")


@pytest.mark.parametrize("sets", [20, 30])
def test_a_search_of_release_0_1_resumes_or_grows(tmp_path, work, sets):
    folder = shutil.copytree(DATA / "capacity", tmp_path / "old")
    measured = [int(line.split(",")[4]) for line in tables(folder)["results.csv"].split()[1:]]
    grid = replace(KEPT_SEARCH, sets=sets)
    sweep(grid, folder, capacity=0.9, jobs=1)
    assert not [point for point, number in work if point.pairs in measured and number < 20]
    assert bool(work) == (sets > 20)
    sweep(grid, tmp_path / "fresh", capacity=0.9, jobs=1)
    assert tables(folder) == tables(tmp_path / "fresh")
    # The capacities of an earlier run must not pass for this one's.
    sweep(grid, folder, jobs=1)
    # Release 0.1's table is set aside if it changed; the one that this release wrote is removed.
    assert [path.suffix for path in folder.glob("capacity.*")] == [".bak"] * (sets != 20)


KEPT_MARGIN = Grid(
    kind="hopfield", rule="margin", n=8, pairs=12, formats="e1m0", probe_errors=(0, 0.25), sets=2
)


def test_a_sweep_by_an_older_rule_keeps_its_table_until_it_grows(tmp_path, work, caplog):
    folder = shutil.copytree(DATA / "sweep-margin", tmp_path / "old")
    for _ in range(2):
        sweep(KEPT_MARGIN, folder, jobs=1)
    assert not work
    assert tables(folder) == tables(DATA / "sweep-margin")
    assert "release 0.1's results" in caplog.text
    sweep(replace(KEPT_MARGIN, sets=3), folder, jobs=1)
    assert work.total() == 2 * 3
    assert "every point again" in caplog.text


def test_an_unfinished_sweep_by_an_older_rule_starts_again(tmp_path, work):
    folder = shutil.copytree(DATA / "sweep-margin", tmp_path / "old")
    with closing(sqlite3.connect(folder / "pieces.sqlite")) as database, database:
        database.execute("DELETE FROM pieces WHERE key LIKE '%:1:2'")
    sweep(KEPT_MARGIN, folder, jobs=1)
    assert work.total() == 2 * 2


def test_a_campaign_of_release_0_1_counts_its_noisy_probes_again_and_grows(tmp_path, work):
    folder = shutil.copytree(DATA / "campaign", tmp_path / "old")
    campaign(SUBJECT, folder, KEPT_PLAN, jobs=1)
    # Those counts may include recalls that did not converge.
    assert work.total() == 3 * 5
    work.clear()
    campaign(SUBJECT, folder, KEPT_PLAN, jobs=1)
    assert not work
    assert tables(folder) == tables(DATA / "campaign")
    plan = replace(KEPT_PLAN, faults=("flip=0.03", *KEPT_PLAN.faults), maps=8)
    campaign(SUBJECT, folder, plan, jobs=1)
    # The new point, three more maps of the two old ones, and three more without faults.
    assert work.total() == 8 + 2 * 3 + 3
    plan = replace(plan, probe_errors=(0.1, 0.2), width=0.3)
    campaign(SUBJECT, folder, plan, jobs=1)
    assert set(work.values()) == {1}
    campaign(SUBJECT, tmp_path / "fresh", plan, jobs=1)
    assert tables(folder) == tables(tmp_path / "fresh")
