import csv
import math
from dataclasses import replace

import pytest
from PIL import Image

from assocore.base.errors import AssocoreError
from assocore.base.figures import new_figure
from assocore.studies.paper import grids, wang, wang_runs
from assocore.studies.paper.reproduce import FIGURES, reproduce
from assocore.studies.report.plots import Curve


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A quick run of every figure, with its dearest points left out."""
    folder = tmp_path_factory.mktemp("paper")
    sizes = {"principal": (303, 435), "greedy": (303,), "compact": (16,)}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(wang, "_SIZES", sizes | dict.fromkeys(wang.BASELINES, (435,)))
        patch.setattr(wang_runs, "QUICK_SETS", 1)
        for name, (first, *_) in grids.GRIDS.items():
            patch.setitem(grids.GRIDS, name, (replace(first, sets=250),))
        return folder, reproduce(folder, quick=True, jobs=1)


@pytest.mark.slow
@pytest.mark.parametrize("name", FIGURES)
def test_each_figure_has_a_table_a_picture_and_claims(study, name):
    folder, claims = study
    assert table(folder / f"{name}.csv")
    with Image.open(folder / f"{name}.png") as picture:
        assert len(picture.getcolors(1 << 20)) > 100
    written = [row["claim"] for row in table(folder / "claims.csv") if row["figure"] == name]
    assert written == [claim.claim for claim in claims[name]] != []


def test_the_misprinted_lemmas_fail_and_the_others_hold(study):
    lemmas = [c for claims in study[1].values() for c in claims if c.claim.startswith("Lemmas")]
    assert len(lemmas) == 6
    assert all(claim.holds == ("as printed" not in claim.claim) for claim in lemmas)


def test_wangs_rule_improves_on_its_first_phase(study):
    rows = table(study[0] / "wang3.csv")
    pdc = {
        r["phase_2"]: float(r["pdc"])
        for r in rows
        if (r["rule"], r["hidden"]) == ("principal", "303")
    }
    assert 0.85 < pdc["before"] < 0.99 < pdc["after"]


def test_every_stress_lowers_pdc(study):
    curves = {}
    for row in table(study[0] / "tolerance.csv"):
        curves.setdefault((row["rule"], row["stress"]), []).append(float(row["pdc"]))
    assert len(curves) == 12
    assert all(pdc[0] > 0.99 and pdc[-1] < pdc[0] for pdc in curves.values())


def test_workers_and_other_figures_change_no_result(study, tmp_path, monkeypatch):
    monkeypatch.setattr(wang_runs, "QUICK_SETS", 1)
    reproduce(tmp_path, ["tolerance"], quick=True, jobs=2)
    assert (tmp_path / "tolerance.csv").read_bytes() == (study[0] / "tolerance.csv").read_bytes()


def test_a_quick_folder_refuses_a_full_run(study):
    with pytest.raises(AssocoreError, match="quick was true"):
        reproduce(study[0], jobs=1)


def test_an_unknown_figure_is_refused_before_any_work(tmp_path):
    with pytest.raises(AssocoreError, match="fig6"):
        reproduce(tmp_path / "out", ["fig1", "fig6"])
    assert not (tmp_path / "out").exists()


def test_a_rule_without_a_point_is_not_in_the_legend():
    _, (axes,) = new_figure()
    wang._draw_costs(axes, [Curve("slow", [8], [math.nan]), Curve("fast", [8], [3.0])], "")
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["fast"]
    assert axes.get_title().endswith(": slow")
