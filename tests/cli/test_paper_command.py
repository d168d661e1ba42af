import json
from dataclasses import replace

from in_process import assocore

from assocore.studies.paper.grids import GRIDS


def test_figures_add_up_in_one_folder(tmp_path, monkeypatch):
    options = "-o", tmp_path, "--quick", "--jobs", 1
    for name in ("fig1", "fig2"):
        monkeypatch.setitem(GRIDS, name, (replace(GRIDS[name][0], sets=125),))
    first = json.loads(assocore("paper", "fig1", *options, "--json").stdout)
    assert first["figures"]["fig1"]["png"] == str(tmp_path / "fig1.png")
    assert {claim["verdict"] for claim in first["claims"]} <= {"holds", "fails"}
    second = assocore("paper", "fig2", *options)
    assert "Eq. 21" in second.stdout
    table = (tmp_path / "claims.md").read_text()
    assert all(claim["measured"] in table for claim in first["claims"])
    assert "Eq. 21" in table


def test_an_unknown_figure_lists_the_known_ones(tmp_path):
    assert "fig1, fig2" in assocore("paper", "fig9", "-o", tmp_path, status=2).stderr
