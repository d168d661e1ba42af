import numpy as np
import pytest
from bundles import bam

from assocore.base.errors import AssocoreError
from assocore.golden.probes import random_states
from assocore.golden.recall import held, recall
from assocore.golden.success import labels_of
from assocore.golden.train import train
from assocore.spec.config import core_config
from assocore.spec.entries import with_entry, without_entry
from assocore.spec.labels import label_codes
from assocore.spec.model_file import load_model, save_model
from assocore.spec.nearest import NearestModel

X = random_states(8, 96, np.random.default_rng(0))


def labelled(labels, slots):
    x = X[: len(labels)]
    model = NearestModel(
        format="binary", codes=(1 - x) // 2, x=x, y=label_codes(labels), labels=labels
    )
    return model.with_slots(slots)


def answers(model, probes):
    return labels_of(model, recall(model, probes))


@pytest.mark.parametrize("fmt", ["binary", "ternary", "e2m3", "e4m3f", "e1m1s3"])
def test_an_added_pattern_gets_the_key_that_training_gives_it(fmt):
    whole, part = (train(x, kind="nearest", format=fmt) for x in (X, X[:3]))
    part = part.with_slots(8)
    for x in X[3:]:
        part, _ = with_entry(part, x)
    assert (part.units() == whole.units()).all()
    assert held(part).all()


def test_labels_keep_their_indices_and_a_new_one_takes_a_spare_index_when_they_run_out():
    model = labelled(["a", "b"], 2)
    fingerprint = core_config(model).fingerprint
    model = without_entry(model, 0)
    assert (model.labels, recall(model, X[1]).label_index[0]) == (("b",), 1)
    model, slot = with_entry(model, X[2], "c")
    assert (slot, model.label_names) == (0, ("c", "b"))
    assert answers(model, X[1:3]) == ["b", "c"]
    assert core_config(model).fingerprint == fingerprint


def test_a_memory_can_be_emptied_saved_and_filled_again(tmp_path):
    save_model(without_entry(labelled(["a"], 3), 0), tmp_path / "m.npz")
    model = load_model(tmp_path / "m.npz")
    assert answers(model, X[0]) == [None]
    model, _ = with_entry(model, X[1], "b", slot=2)
    assert (answers(model, X[1]), model.labels, model.entries) == (["b"], ("b",), 1)


def faint_keys(**thresholds):
    """Two keys that look at 8 inputs each, of patterns that agree in the other 80."""
    x, keys = np.ones((2, 96), np.int8), np.zeros((2, 96), np.uint8)
    x[0, 8:16] = x[1, :8] = -1
    keys[0, :8] = keys[1, 8:16] = 1
    labels = ("a", "b")
    model = NearestModel(
        format="ternary", codes=keys, x=x, y=label_codes(labels), labels=labels, **thresholds
    )
    return model.with_slots(3)


def test_a_pattern_does_not_take_the_probes_of_trained_keys():
    model, new = faint_keys(key_thresholds=np.zeros(2, int)), np.ones(96)
    new[16:30] = -1
    grown, _ = with_entry(model, new, "c")
    assert answers(grown, [*model.x, new]) == ["a", "b", "c"]
    with pytest.raises(AssocoreError, match="train them with thresholds"):
        with_entry(faint_keys(), new, "c")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda: with_entry(labelled(["a"], 1), X[1], "b"), "all 1 slots are used"),
        (lambda: with_entry(labelled(["a"], 2), X[1]), "must be a label"),
        (lambda: with_entry(labelled(["a"], 2), X[1, 1:], "b"), "one row of 96 bits"),
        (lambda: with_entry(labelled(["a"], 2), X[:2], "b"), "one row of 96 bits"),
        (lambda: with_entry(train(X, kind="nearest"), X[1], "b", 0), "has no labels"),
        (lambda: without_entry(labelled(["a"], 2), 2), "the slot"),
        (lambda: without_entry(labelled(["a"], 2), 0.5), "whole number"),
        (lambda: without_entry(bam(), 0), "a BAM has no entries"),
    ],
)
def test_an_entry_that_does_not_fit_is_refused(change, message):
    with pytest.raises(AssocoreError, match=message):
        change()
