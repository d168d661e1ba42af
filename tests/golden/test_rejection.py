"""Scores, the calibrated threshold, and probes that were never learnt."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from support import EXAMPLES, ROOT, textbook

from assocore.base.errors import AssocoreError
from assocore.golden.calibration import calibrated
from assocore.golden.imported import import_weights
from assocore.golden.measure import holds
from assocore.golden.outcome import outcomes
from assocore.golden.probes import random_states, with_errors
from assocore.golden.recall import recall
from assocore.golden.success import labels_of
from assocore.golden.train import add_patterns, train
from assocore.sim.recall import recall as recall_on
from assocore.spec.dataset import read_dataset
from assocore.spec.model_file import load_model, save_model
from assocore.spec.nearest import NearestModel
from assocore.studies.evaluate import evaluate

LETTERS = read_dataset(EXAMPLES / "upper.csv", EXAMPLES / "letters.txt")
X, Y = random_states(4, 64, 1), random_states(4, 40, 2)


def projection(x, y):
    return y.T @ np.linalg.pinv(x.T)


@cache
def letters(kind):
    if kind == "hopfield":
        return train(LETTERS.x, rule=projection)
    return train(LETTERS.x[7:12], labels=LETTERS.labels[7:12])


def strangers():
    rng, many = np.random.default_rng(0), np.tile(LETTERS.x, (20, 1))
    inks = rng.uniform(0, 0.3, (500, 1))
    sparse = np.where(rng.random((500, 256)) < inks, 1, -1)
    plain = np.array([[-1] * 256, [1] * 256])
    shuffled = rng.permuted(many, axis=1)
    return np.vstack([random_states(500, 256, rng), plain, -many[:26], sparse, -sparse, shuffled])


@pytest.mark.parametrize("kind", ["bam", "hopfield"])
def test_what_was_never_learnt_is_rejected(kind):
    accepted = recall(letters(kind), strangers()).accepted
    # A sparse or shuffled probe can have half of a thin letter's ink by chance.
    assert not accepted[: 500 + 2 + 26].any()
    assert accepted.mean() < 0.005


def test_without_the_threshold_strangers_get_labels():
    lenient = letters("bam").rejecting("none")
    assert sum(map(bool, labels_of(lenient, recall(lenient, strangers())))) > 100


@pytest.mark.parametrize("kind", ["bam", "hopfield"])
@pytest.mark.parametrize("errors", [0.125, 0.2])
def test_noisy_patterns_are_not_rejected(kind, errors):
    model = letters(kind)
    x = np.tile(model.x, (20, 1))
    y = model.labels * 20 if model.labels else x
    on, off = (evaluate(model, x, y, probe_errors=errors, min_score=s) for s in (None, "none"))
    assert on.success == pytest.approx(off.success, abs=0.002)
    assert on.success > 0.4


@pytest.mark.parametrize("n", [3, 6, 8, 12, 16, 24, 35])
def test_a_tiny_or_sparse_memory_keeps_its_recall(n):
    x = np.vstack([2 * np.eye(n, dtype=int)[0] - 1, -np.ones(n), random_states(1, n, n)])
    for errors in (0, 0.125, 0.25):
        model = train(x, labels=["hot", "blank", "any"], rule=projection, probe_errors=errors)
        how = {"x": np.tile(x, (60, 1)), "y": model.labels * 60, "probe_errors": errors}
        assert (
            evaluate(model, **how).success
            >= evaluate(model, **how, min_score="none").success - 0.01
        )


def test_the_score_is_the_overlap_with_the_pattern_that_gives_the_result():
    product = train(X[:, :8], Y[:, :4], kind="product", probe_errors=0)
    assert recall(product, product.x).score.tolist() == [8] * 4
    for model in (train(X, Y, rule="hebb"), train(X, rule="hebb")):
        recalls = recall(model, with_errors(X, 2 / 64))
        assert (recalls.score.tolist(), recalls.accepted.all()) == ([60] * 4, True)
    backwards = recall(train(X, Y, rule="hebb"), with_errors(Y, 1 / 40), start="y")
    assert (backwards.score.tolist(), backwards.accepted.all()) == ([38] * 4, True)


def test_a_label_scores_by_the_best_of_its_examples():
    near = with_errors(X[:1], 10 / 64)
    model = train(np.vstack([X, near]), labels=[*"abcd", "a"], rule="hebb")
    assert recall(model, np.vstack([X[:1], near, with_errors(near, 1 / 64)])).score.tolist() == [
        64,
        64,
        62,
    ]


def test_a_rejected_or_unfinished_result_has_no_label_and_no_name():
    model = train(X, labels=list("abcd"), rule="hebb", record={"names": list("ABCD")})
    probe = with_errors(X[:1], 2 / 64)
    for least, label, name in ((60, "a", "A"), (61, None, "")):
        (end,) = outcomes(model, recall(model.rejecting(least), probe))
        assert (end.pair, end.label, end.name) == (0, label, name)
    cut = recall(model.rejecting("none"), X, max_half_steps=1)
    assert np.array_equal(cut.y, model.y)
    assert (labels_of(model, cut), cut.score.tolist()) == ([None] * 4, [-64] * 4)
    assert holds(model.rejecting(65)).all()


def test_hardware_scores_as_the_golden_model_does():
    model = textbook().rejecting(5)
    probes = [[1, 0, 1, 0, 1, 0], [0, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1]]
    for on in ("golden", "amaranth"):
        found = recall_on(model, probes, on=on)
        assert found.score.tolist() == [6, 4, -6]
        assert found.accepted.tolist() == [True, False, False]


def test_a_best_match_memory_is_calibrated_on_its_own_scores():
    model = calibrated(
        NearestModel(format="binary", codes=(LETTERS.x < 0).astype(int), x=LETTERS.x)
    )
    assert not recall(model, random_states(5000, 256, 7)).accepted.any()
    assert recall(model, with_errors(LETTERS.x, 0.25)).accepted.all()


def test_the_threshold_follows_the_noise_and_the_patterns_unless_it_is_given():
    clean, noisy = (train(X, rule="hebb", probe_errors=e) for e in (0, 0.4))
    assert noisy.min_score == 64 - 2 * 26 < clean.min_score < 64
    more = random_states(40, 64, 3)
    assert add_patterns(noisy, more).min_score == noisy.min_score
    assert add_patterns(clean, more).min_score > clean.min_score
    for given, kept in ((7, 7), ("none", None)):
        assert add_patterns(train(X, rule="hebb", min_score=given), more).min_score == kept


def test_import_calibrates_if_it_has_the_patterns():
    weights = projection(X, Y)
    assert import_weights(weights, x=X, y=Y).min_score == train(X, Y, rule="hebb").min_score
    assert import_weights(weights).min_score is None


def test_only_a_model_with_a_threshold_needs_the_new_version(tmp_path):
    assert load_model(ROOT / "tests/data/bam-labels.npz").min_score is None
    for least, version in ((None, 2), ("none", 1)):
        save_model(model := train(X, Y, rule="hebb", min_score=least), tmp_path / "m.npz")
        loaded = load_model(tmp_path / "m.npz")
        assert (loaded.min_score, loaded.y_min_score) == (model.min_score, model.y_min_score)
        assert np.load(tmp_path / "m.npz")["format_version"] == version


@pytest.mark.parametrize("least", [0.5, True, "auto", 1 << 70])
def test_a_threshold_is_an_integer(least):
    with pytest.raises(AssocoreError, match="least score"):
        train(X, rule="hebb", min_score=least)
    with pytest.raises(AssocoreError, match="least score"):
        replace(textbook(), min_score=least)
