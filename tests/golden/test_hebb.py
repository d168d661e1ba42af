from dataclasses import replace

import numpy as np
import pytest

from assocore.base.errors import AssocoreError
from assocore.golden.calibration import calibrated
from assocore.golden.hebb import hebb, train_hebb
from assocore.golden.probes import random_states
from assocore.golden.train import add_patterns
from assocore.quant import Format
from assocore.spec.model import BamModel
from assocore.spec.model_file import load_model, save_model

E2M1 = Format(2, 1)
X, Y = random_states(20, 9, 1), random_states(20, 5, 2)


def test_the_matrix_is_the_sum_of_outer_products():
    x, y = random_states(9000, 5, 1), random_states(9000, 3, 2)
    assert np.array_equal(hebb(x, y), y.astype(int).T @ x.astype(int))


def test_equal_models_come_from_any_spelling():
    models = [
        train_hebb(X, Y, E2M1, scale=1),
        train_hebb((X + 1) // 2, Y > 0, E2M1, scale=1.0),
        train_hebb(X * 1.0, Y.tolist(), E2M1, scale=np.float32(1), seed=np.int64(0)),
    ]
    assert len({model.hash for model in models}) == 1


def test_narrow_integers_do_not_wrap():
    ones = np.ones((128, 3), np.int8)
    assert (hebb(ones, ones) == 128).all()
    assert (hebb(ones[:1], ones[:1], np.full((3, 3), 127, np.int8)) == 128).all()


@pytest.mark.parametrize("options", [{}, {"scale": 3}, {"rounding": "stochastic", "seed": 5}])
def test_a_second_lesson_adds_to_the_first(options, tmp_path):
    assert np.array_equal(hebb(X[7:], Y[7:], hebb(X[:7], Y[:7])), hebb(X, Y))
    save_model(train_hebb(X[:7], Y[:7], E2M1, **options), tmp_path / "first.npz")
    both = add_patterns(load_model(tmp_path / "first.npz"), X[7:], Y[7:])
    assert both.hash == calibrated(train_hebb(X, Y, E2M1, **options)).hash


def test_refusals():
    with pytest.raises(AssocoreError, match="x has 20 patterns and y has 3"):
        hebb(X, Y[:3])
    with pytest.raises(AssocoreError, match="5 x 9 matrix of integers"):
        hebb(X, Y, hebb(Y, X))
    with pytest.raises(AssocoreError, match="5 and 9 bits"):
        add_patterns(train_hebb(X, Y, E2M1), Y, X)
    with pytest.raises(AssocoreError, match="neither to an imported"):
        add_patterns(BamModel(format=E2M1, codes=np.zeros((5, 9), int), x=X, y=Y), X, Y)


@pytest.mark.parametrize(
    "edit",
    [
        {"seed": "x"},
        {"scale": "big"},
        {"probe_errors": [1]},
        {"thresholds": "no"},
        {"faults": 3},
        {"sites": [[1]]},
        {"sites": [["flip", 0, "a", 0, 0]]},
    ],
)
def test_a_damaged_record_is_refused(edit):
    model = train_hebb(X, Y, E2M1)
    with pytest.raises(AssocoreError, match="is damaged"):
        add_patterns(replace(model, training={**model.training, **edit}), X, Y)
