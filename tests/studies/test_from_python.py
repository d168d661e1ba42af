"""The functions as a notebook calls them: by names and keywords, with results that show well."""

import json

import numpy as np
import pytest
from matplotlib.figure import Figure

from assocore.base.errors import AssocoreError
from assocore.golden.hebb import hebb
from assocore.golden.imported import import_weights
from assocore.golden.probes import random_states
from assocore.golden.recall import held
from assocore.golden.train import add_patterns, train
from assocore.quant import Format
from assocore.spec.faults import Faults
from assocore.studies.campaign.run import campaign
from assocore.studies.evaluate import evaluate
from assocore.studies.explore.run import explore
from assocore.studies.sweep.run import sweep

X, Y = random_states(3, 40, 1), random_states(3, 32, 2)
MODEL = train(X, Y, rule="hebb", format="e2m1")
FEW = {"protections": "none", "min_success": 0.5, "simulate": False, "jobs": 1}


def outer(x, y):
    return y.T @ x


def test_a_name_serves_as_well_as_its_object():
    by_object = train(X, fmt=Format(2, 1), faults=Faults(flip=0.01, open=0.1))
    assert train(X, format="e2m1", faults="flip=0.01 open=0.1").hash == by_object.hash
    for model in (import_weights(hebb(X, Y), "e2m1"), import_weights(hebb(X, Y), format="E2M1")):
        assert np.array_equal(model.codes, MODEL.codes)
    one, other = (
        sweep(n=32, pairs=3, formats=fmt, faults=faults, sets=3, jobs=1).rows()
        for fmt, faults in (("e2m1", "open=0.1"), ([Format(2, 1)], [Faults(open=0.1)]))
    )
    assert one == other


def test_a_model_gives_its_pairs_as_rows_and_draws_its_weights():
    model = train([[1, 0, 1], [0, 1, 1]], labels=["a", "b"], rule="hebb")
    assert [(row["x"], row["label"]) for row in model.rows()] == [("101", "a"), ("011", "b")]
    imported = import_weights([[0.5, -1.0, 3.0]], scale=1)
    assert imported.rows() == []
    assert imported.plot().axes[0].images[0].get_array().tolist() == [[0.5, -1.0, 3.0]]


def test_a_function_is_a_rule():
    # With more than 127 pairs, a product of bytes would overflow.
    x = np.repeat(X, 100, axis=0)
    assert np.array_equal(train(x, rule=outer).codes, train(x, rule="hebb").codes)
    pinned = train(X, Y, rule=lambda x, y: (y.T @ x, np.full(32, 1e9)))
    assert (pinned.training["rule"], held(pinned).any()) == ("custom", False)
    own, known = (
        sweep(rule=rule, n=32, formats="e2m1", sets=3, jobs=1) for rule in (outer, "hebb")
    )
    assert [row.success for row in own.rows] == [row.success for row in known.rows]
    found = explore(X, y=Y, rule=outer, formats="e2m1", **FEW)
    assert np.array_equal(found.model.codes, MODEL.codes)


@pytest.mark.parametrize(
    "call",
    [
        lambda: sweep(n=32, faults=["noise=0", "noise=0.2"], sets=2, jobs=1),
        lambda: sweep(n=32, capacity=0.9, sets=4, jobs=1),
        lambda: campaign(MODEL, faults=["flip=0.01", Faults(flip=0.1)], maps=2, jobs=1),
        lambda: explore(MODEL, formats=["e1m0", "e2m1"], **FEW),
        lambda: evaluate(MODEL, X, Y),
    ],
    ids=["sweep", "capacity", "campaign", "explore", "evaluate"],
)
def test_a_result_prints_briefly_and_gives_rows_and_a_plot(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = call()
    assert 20 < len(repr(result)) < 160
    rows = result.rows()
    assert rows == json.loads(json.dumps(rows))
    assert {type(cell) for row in rows for cell in row.values()} <= {
        str,
        int,
        float,
        bool,
        type(None),
    }
    assert all(0 <= row["ci_low"] <= row["success"] <= row["ci_high"] <= 1 for row in rows)
    assert isinstance(figure := result.plot(), Figure)
    assert figure.axes[0].has_data()
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: train(X, formats="e2m1"), "no argument 'formats'; did you mean format?"),
        (lambda: train(X, format="e2m1", fmt="e2m1"), "give one of them"),
        (lambda: train(X, format=4), "'4' is not a format"),
        (lambda: train(X, scale="fit"), "a positive number or auto"),
        (lambda: train(X, faults=0.1), "faults are a Faults or a text"),
        (lambda: train(X, ["a", "b", "c"]), "give texts as labels="),
        (lambda: train(X, kind="kohonen"), "the kind must be one of"),
        (lambda: train(X, Y, rule=lambda x, y: x.T @ y), r"32 x 40 matrix.*shape \(40, 32\)"),
        (lambda: train(X, rule=outer, kind="product"), "a function gives one matrix"),
        (lambda: add_patterns(train(X, rule=outer), X), "nor to product units"),
        (lambda: sweep(format="e2m1"), "did you mean formats?"),
        (lambda: sweep("folder"), "expected a Grid"),
        (lambda: sweep(None, "folder", rule=outer), "cannot tell one function from another"),
        (lambda: campaign(MODEL, fault="flip=0.1"), "did you mean faults?"),
        (lambda: campaign("model.npz"), "expected a Subject"),
        (lambda: explore(X, Y), "give the partners of x as y="),
        (lambda: explore(MODEL, y=Y), "has its own y"),
    ],
)
def test_a_wrong_argument_gets_a_true_message(call, message):
    with pytest.raises(AssocoreError, match=message):
        call()
