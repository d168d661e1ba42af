from dataclasses import replace

import numpy as np
import pytest
from support import textbook

from assocore.base.errors import AssocoreError
from assocore.golden.probes import random_states, with_errors
from assocore.golden.train import train
from assocore.spec.faults import Faults
from assocore.studies.core.baseline import match_nearest
from assocore.studies.evaluate import evaluate
from assocore.studies.training import report

X = random_states(3, 48, 1)
MODEL = train(X, labels=["0", "1", "2"], rule="hebb")


def test_each_probe_is_right_rejected_or_wrong():
    probes = np.vstack([with_errors(X, 0.1), X[:1], -X[1:2]])
    found = evaluate(MODEL, probes, np.array([0, 1, 2, 2, 1]))
    assert (found.count, found.success, found.rejected, found.wrong) == (5, 0.6, 0.2, 0.2)
    assert found.ci_low < 0.6 < found.ci_high
    assert found.confusion == {"0": {"0": 1}, "1": {"1": 1, None: 1}, "2": {"2": 1, "0": 1}}
    assert found.nearest_neighbour == 0.6


def test_a_recall_that_is_cut_short_gets_no_label():
    found = evaluate(MODEL, X, MODEL.labels, max_half_steps=1)
    assert (found.success, found.rejected, found.nearest_neighbour) == (0, 1, 1)


def test_patterns_faults_and_hardware():
    model, y = textbook(), textbook().y
    assert evaluate(model, model.x, y).rows() == evaluate(model, model.x, y, on="amaranth").rows()
    assert (evaluate(model, model.x, y).success, evaluate(model, model.x, y[::-1]).wrong) == (1, 1)
    assert evaluate(model, model.x, y, faults="open=1").success == 0
    assert evaluate(model, model.x, y, faults=Faults(open=1)).nearest_neighbour == 1
    assert evaluate(replace(model, x=None, y=None), model.x, y).nearest_neighbour is None


@pytest.mark.parametrize(
    ("model", "y", "cause"),
    [
        (MODEL, None, "give y"),
        (MODEL, ["0", "1"], "3 patterns, but there are 2 labels"),
        (MODEL, [0.0, 1.0, 2.0], "knows none of these labels, such as '0.0'"),
        (MODEL, X, "y has 48 bits, but layer y has 64"),
        (MODEL, [[1, 0], [1], [0]], "differ in length"),
        (train(X, rule="hebb"), ["a", "b", "c"], "has no labels"),
    ],
)
def test_refusals(model, y, cause):
    with pytest.raises(AssocoreError, match=cause):
        evaluate(model, X, y)


@pytest.mark.parametrize("unknown", [0, 5])
def test_the_first_nearest_pattern_wins_across_blocks(unknown, monkeypatch):
    monkeypatch.setattr("assocore.spec.states._BLOCK_STATES", 7 * 12)
    x, probes = random_states(60, 12, 1), random_states(50, 12, 2)
    probes[:, :unknown] = 0
    found = match_nearest(x, np.arange(60)[:, None], probes).y[:, 0]
    assert found.tolist() == (probes.astype(int) @ x.T).argmax(axis=1).tolist()


def test_training_and_its_report_are_the_same_in_blocks_and_without_copies(monkeypatch):
    x, labels = with_errors(np.tile(random_states(2, 24), (9, 1)), 0.1), ["a", "b"] * 9

    def outcome():
        model = train(x, labels=labels, rule="hebb")
        return model.hash, report(model).to_json(), np.shares_memory(model.x, x)

    *whole, shared = outcome()
    assert not shared
    for name in ("spec.states._BLOCK_STATES", "spec.states._MOST_COPIED"):
        monkeypatch.setattr(f"assocore.{name}", 4 * 64)
    monkeypatch.setattr("assocore.golden.score._BLOCK_KEY_STATES", 4 * 24)
    assert outcome() == (*whole, False)
    x.flags.writeable = False
    assert outcome() == (*whole, True)
