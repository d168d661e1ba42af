"""Release 0.1's study folders resume to the same tables, and its work is found by its keys."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from support import ROOT

from assocore.quant import Format
from assocore.spec.model_file import load_model
from assocore.studies.campaign.mission import Mission
from assocore.studies.campaign.plan import Plan
from assocore.studies.campaign.registers import RegisterUpset
from assocore.studies.campaign.run import campaign
from assocore.studies.campaign.subject import Subject
from assocore.studies.explore.need import Need, Space
from assocore.studies.explore.run import explore
from assocore.studies.explore.workload import Workload
from assocore.studies.paper.reproduce import reproduce
from assocore.studies.sweep.grid import Grid
from assocore.studies.sweep.run import sweep

pytestmark = pytest.mark.usefixtures("blank_plots")

DATA = ROOT / "tests" / "data"
HOPFIELD, PRODUCT = (load_model(DATA / f"{name}.npz") for name in ("hopfield", "product"))
E2M1 = (Format(2, 1),)


def explored(workload, errors, folder, **space):
    space = Space(formats=E2M1, protections=("none",), **space)
    explore(workload, folder, Need(0.5, errors), space, simulate=False, jobs=1)


STUDIES = {
    "campaign-whole": lambda folder: campaign(
        Subject(HOPFIELD),
        folder,
        Plan(faults=("flip=0.01",), maps=5, mission=Mission(1e-4, 1.0)),
        jobs=1,
    ),
    "paper": lambda folder: reproduce(folder, ["fig2", "wang3", "tolerance"], quick=True, jobs=1),
    "sweep-product": lambda folder: sweep(
        Grid(
            kind="product",
            rule="paper",
            n=(12,),
            pairs=(3,),
            hidden=(30,),
            faults=("noise=0", "noise=0.3"),
            probe_errors=(0, 0.1),
            sets=2,
        ),
        folder,
        jobs=1,
    ),
}
EXPLORATIONS = {
    "explore": lambda folder: explored(Workload.random(32, None, 2, rule="hebb"), 0, folder),
    "explore-margin": lambda folder: explored(
        Workload.of_model(HOPFIELD, name="hopfield.npz"), None, folder
    ),
    "explore-product": lambda folder: explored(
        Workload.of_model(PRODUCT, rule="paper", name="product.npz"),
        0,
        folder,
        exponent_formats=E2M1,
        hidden=40,
    ),
}


def keys(folder):
    with closing(sqlite3.connect(folder / "pieces.sqlite")) as database:
        return {key for (key,) in database.execute("SELECT key FROM pieces")}


def tables(folder):
    return {path.name: path.read_text() for path in folder.glob("*.csv")}


@pytest.mark.parametrize("name", STUDIES)
def test_a_finished_study_keeps_its_work_and_gives_the_same_tables(name, tmp_path):
    folder = shutil.copytree(DATA / name, tmp_path / name)
    before = keys(folder)
    STUDIES[name](folder)
    assert keys(folder) == before
    assert tables(folder) == tables(DATA / name)


@pytest.mark.parametrize("name", EXPLORATIONS)
def test_an_exploration_is_done_again_and_takes_in_no_old_work(name, tmp_path):
    folder = shutil.copytree(DATA / name, tmp_path / name)
    before = keys(folder)
    EXPLORATIONS[name](folder)
    EXPLORATIONS[name](tmp_path / "new")
    assert keys(folder) - before == keys(tmp_path / "new")
    assert tables(folder) == tables(tmp_path / "new")


def test_the_key_of_a_register_upset_is_that_of_release_0_1():
    assert RegisterUpset(0.0, "framing").key == "RegisterUpset(probe_errors=0.0, part='framing')"
