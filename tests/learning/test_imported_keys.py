import numpy as np
import pytest

from assocore.base.errors import AssocoreError
from assocore.golden.imported import import_weights
from assocore.golden.probes import random_states, with_errors
from assocore.golden.recall import recall
from assocore.golden.success import labels_of

X = random_states(6, 48, 1)


def imported(keys, **settings):
    return import_weights(keys, kind="nearest", **settings)


@pytest.mark.parametrize("keys", [X, X > 0, (X > 0) * np.uint8(255), X * 0.25])
def test_keys_of_two_values_are_bits_and_their_own_answers(keys):
    model = imported(keys, slots=10)
    assert (str(model.format), model.entries, model.slots) == ("binary", 6, 10)
    assert np.array_equal(recall(model, with_errors(X, 0.1)).y, X)
    assert not recall(model, random_states(20, 48, 2)).accepted.any()


@pytest.mark.parametrize("shared", [0, 1e6])
@pytest.mark.parametrize("bits", [False, True])
def test_the_winner_is_that_of_the_real_keys_and_thresholds(bits, shared):
    rng, probes = np.random.default_rng(0), random_states(200, 48, 3)
    keys, thresholds = rng.normal(size=X.shape), rng.normal(size=6) * 5 + shared
    keys = (keys > 0) * 1.0 if bits else keys
    model = imported(keys, thresholds=thresholds, format="int12")
    winners = (probes @ keys.T + thresholds).argmax(axis=1)
    assert (winners != (probes @ keys.T).argmax(axis=1)).mean() > 0.2
    assert (recall(model, probes).match == winners).mean() > 0.99


def test_a_key_answers_for_its_row_or_for_most_of_the_patterns_that_it_wins():
    by_row = imported(X, x=X[::-1], labels=list("abcdef"), min_score="none")
    assert labels_of(by_row, recall(by_row, X)) == list("abcdef")
    x = np.vstack([X[[0, 0, 0, 1]], X[2:3]])
    lonely = with_errors(X[1:2], 0.05)
    voted = imported(np.vstack([X[:3], lonely]), x=x, labels=list("baacd"))
    assert [voted.label_names[index] for index in voted.label_indices] == list("acdc")


def test_losses_are_logged(caplog):
    imported(np.abs(np.random.default_rng(0).normal(size=(3, 8))), format="binary")
    assert "binary makes 2 of the keys equal to another" in caplog.text
    imported(X[:2], x=X[[0, 1, 1, 1]], labels=list("abbc"))
    assert "no key answers with 'c'" in caplog.text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"thresholds": [1, 2]}, "6 keys need as many thresholds"),
        ({"thresholds": [np.nan] * 6}, "NaN"),
        ({"x": X.T}, "try --transpose"),
        ({"labels": list("abcdef")}, "answers need their patterns"),
        ({"slots": 5}, "do not fit"),
        ({"slots": 8, "kind": "bam"}, "add --kind nearest"),
    ],
)
def test_bad_input_is_refused(settings, message):
    with pytest.raises(AssocoreError, match=message):
        import_weights(X, **{"kind": "nearest"} | settings)
