import numpy as np
import pytest

from assocore.base.errors import AssocoreError
from assocore.golden.probes import random_states, with_errors
from assocore.golden.recall import recall
from assocore.golden.train import add_patterns, train
from assocore.learning.keys.batches import Batches, Jitter
from assocore.spec.model_file import load_model, save_model
from assocore.spec.stores import stored_bits
from assocore.spec.thermometer import Thermometer
from assocore.studies.evaluate import evaluate

X = random_states(12, 40, 1)
LABELS = list("abcabcabcabc")


def nearest(*patterns, **settings):
    return train(*patterns, kind="nearest", **settings)


def opposites(count, seed):
    """Each class is a pattern and its negative, so that no single key or mean can tell them."""
    centres = random_states(2, 48, 7)
    rows = np.arange(count) % 4
    return with_errors(np.vstack([centres, -centres])[rows], 0.2, seed), list(map(str, rows % 2))


@pytest.mark.parametrize("fmt", ["binary", "ternary", "e2m1", "e1m1s2"])
def test_each_pattern_is_the_key_of_its_row(fmt):
    y = random_states(12, 9, 2)
    model = nearest(X, y, format=fmt)
    assert np.array_equal(model.units(), X * model.units().max())
    recalls = recall(model, with_errors(X, 0.1))
    assert recalls.match.tolist() == list(range(12))
    assert np.array_equal(recalls.y, y)


def test_without_partners_a_pattern_is_its_own_answer():
    model = nearest(X)
    assert (str(model.format), model.key_thresholds) == ("binary", None)
    assert np.array_equal(recall(model, with_errors(X, 0.1)).y, X)


def test_random_keys_with_labels_take_little_more_than_their_own_bits():
    x, labels = random_states(1024, 512, 3), list(map(str, range(1024)))
    model = nearest(x, labels=labels)
    assert sum(stored_bits(model).values()) <= 1.1 * x.size
    assert evaluate(model, x, labels, probe_errors=0.25).success >= 0.999


@pytest.mark.parametrize("fmt", ["binary", "ternary", "e4m3f", "e1m0s2"])
@pytest.mark.parametrize("thresholds", [None, False])
def test_a_few_trained_keys_classify_patterns_that_they_never_saw(fmt, thresholds):
    x, labels = opposites(60, 1)
    model = nearest(x, labels=labels, keys=4, format=fmt, thresholds=thresholds)
    assert (model.slots, model.training["rule"]) == (4, "prototypes")
    assert (model.key_thresholds is None) == (thresholds is False)
    assert evaluate(model, *opposites(200, 2)).success > 0.95


def test_descent_finds_what_the_nearest_pattern_and_the_means_miss():
    """The class is the product of two bits among twenty, so both classes have the same mean."""

    def examples(count, seed):
        x = random_states(count, 20, seed)
        return x, list(map(str, x[:, 0] * x[:, 1]))

    x, labels = examples(400, 1)
    model = nearest(x, labels=labels, keys=8, format="ternary", min_score="none")
    found = evaluate(model, *examples(200, 2))
    assert found.nearest_neighbour < 0.8 < 0.95 < found.success


@pytest.mark.slow
def test_real_digits_are_read_from_a_thirteenth_of_their_bits():
    from sklearn.datasets import load_digits

    images, labels = load_digits(return_X_y=True)
    x, test = Thermometer.fit(images, 4).encode(images), np.arange(len(labels)) % 3 == 0
    settings = {"labels": labels[~test], "keys": 44, "format": "ternary"}
    models = [nearest(x[~test], seed=seed, **settings) for seed in range(5)]
    assert sum(stored_bits(models[0]).values()) * 13 <= x[~test].size
    assert np.mean([evaluate(model, x[test], labels[test]).success for model in models]) >= 0.97


def test_the_seed_decides_the_keys_and_the_file_keeps_them(tmp_path):
    first, again, other = (nearest(X, labels=LABELS, keys=5, seed=seed) for seed in (1, 1, 2))
    assert first.hash == again.hash
    assert not np.array_equal(first.codes, other.codes)
    save_model(first, tmp_path / "m.npz")
    assert load_model(tmp_path / "m.npz").hash == first.hash


@pytest.mark.parametrize(("labels", "keys"), [(["a"] * 12, 2), (LABELS, 20), (None, 12)])
def test_one_class_or_more_keys_than_patterns_will_do(labels, keys):
    model = nearest(X, labels=labels, keys=keys)
    assert model.slots == keys
    assert evaluate(model, X, labels or X).success == 1


def test_jitter_moves_whole_pixels_and_repeats_the_edge():
    image = np.full((5, 4, 2), -1, np.int8)
    image[2, 1, 0] = 1
    batches = Batches(image.reshape(1, -1), 0, Jitter(1, 5, 4), np.random.default_rng(0))
    ink = np.mean([batches.draw()[1] for _ in range(8)], axis=(0, 1)).reshape(image.shape) > -0.89
    expected = np.zeros(image.shape, bool)
    expected[1:4, 0:3, 0] = True
    assert np.array_equal(ink, expected)


def test_added_patterns_keep_the_rows_the_labels_and_the_room():
    model = nearest(X[:6], labels=LABELS[:6], slots=8)
    more = add_patterns(model, X[6:8], labels=["new", "a"])
    assert (more.entries, more.slots, more.label_names) == (8, 8, ("a", "b", "c", "new"))
    assert np.array_equal(more.codes[:6], model.codes[:6])
    with pytest.raises(AssocoreError, match="9 keys do not fit in 8 slots"):
        add_patterns(more, X[8:9], labels=["a"])
    assert add_patterns(more, X[8:9], labels=["a"], slots=16).slots == 16


def test_trained_keys_are_trained_again_with_the_added_patterns():
    model = nearest(X[:9], labels=LABELS[:9], keys=6, format="ternary")
    more = add_patterns(model, X[9:], labels=["new"] * 3)
    assert (more.slots, more.format) == (6, model.format)
    assert evaluate(more, X[9:], ["new"] * 3).success == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"keys": 2}, "3 different labels need at least as many keys"),
        ({"keys": 0}, "number of keys must be from 1"),
        ({"keys": 10**9}, "number of keys must be from 1"),
        ({"keys": 4.5}, "whole number"),
        ({"keys": 4, "labels": None}, "give labels, or leave out --keys"),
        ({"keys": 4, "rule": "patterns"}, 'needs rule="prototypes"'),
        ({"keys": 4, "kind": "bam"}, 'needs kind="nearest"'),
        ({"slots": 11}, "12 keys do not fit in 11 slots"),
        ({"jitter": 1}, "give their --shape"),
        ({"jitter": 3, "record": {"x_shape": [5, 8]}}, "jitter in pixels must be from 0 to 2"),
        ({"keys": 4, "scale": 1e-30}, "the scale"),
        ({"keys": 4, "rounding": "up"}, "rounding must be one of"),
        ({"probe_errors": 2}, "share of probe errors"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(AssocoreError, match=message):
        train(X, **{"kind": "nearest", "labels": LABELS} | settings)


def test_too_many_patterns_for_a_key_each_point_to_trained_keys():
    with pytest.raises(AssocoreError, match="train fewer with --keys"):
        nearest(random_states(8193, 16))
