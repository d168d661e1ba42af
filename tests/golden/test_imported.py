from dataclasses import replace

import numpy as np
import pytest
from support import textbook

from assocore.base.errors import AssocoreError
from assocore.golden.hebb import hebb
from assocore.golden.imported import import_weights
from assocore.golden.probes import random_states
from assocore.golden.recall import held, recall
from assocore.learning.rounding import real_values
from assocore.quant import Format
from assocore.spec.model_file import load_model, save_model

E2M1 = Format(2, 1)
X, Y = textbook().x, textbook().y


def test_an_imported_matrix_takes_the_signs_of_the_real_one():
    rng = np.random.default_rng(0)
    weights, thresholds = rng.normal(0, 1e-3, (5, 9)), rng.normal(0, 3e-3, 14)
    model = import_weights(weights, Format(5, 10), thresholds=thresholds)
    probes = random_states(20, 9)
    result = recall(model, probes, max_half_steps=2)
    assert np.array_equal(result.y, np.sign(probes @ weights.T + thresholds[:5]))
    assert np.array_equal(result.x, np.sign(result.y @ weights + thresholds[5:]))


def test_one_table_of_patterns_makes_a_hopfield_network_without_a_diagonal():
    model = import_weights(hebb(X, X) + 99 * np.eye(6), E2M1, x=X, thresholds=[1e300] + [0] * 5)
    assert model.kind == "hopfield"
    assert model.format.units(model.codes).max() == E2M1.largest_units
    assert model.y_thresholds[0] == 6 * E2M1.largest_units + 1
    assert held(model).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"x": Y, "y": X}, "--transpose"),
        ({"thresholds": [0] * 6}, "needs 4 thresholds, or 10"),
        ({"thresholds": [np.nan] * 4}, "NaN"),
        ({"kind": "hopfield"}, "square"),
        ({"kind": "product"}, "bam, hopfield"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(AssocoreError, match=cause):
        import_weights(hebb(X, Y), E2M1, **options)


def test_the_file_keeps_the_real_values_and_a_second_format_rounds_them_once(tmp_path):
    rng = np.random.default_rng(0)
    weights, thresholds = rng.normal(size=(5, 9)), rng.normal(size=5)
    save_model(import_weights(weights, "e1m0", thresholds=thresholds), tmp_path / "m.npz")
    kept, kept_thresholds = real_values(load_model(tmp_path / "m.npz"))
    assert np.array_equal(kept, weights)
    again = import_weights(kept, "e2m3", thresholds=kept_thresholds)
    assert again.hash == import_weights(weights, "e2m3", thresholds=thresholds).hash


@pytest.mark.parametrize("real", [np.ones((6, 4)), np.full((4, 6), np.nan), np.full((4, 6), "1")])
def test_real_weights_that_do_not_fit_are_refused(real):
    with pytest.raises(AssocoreError, match="real_weights"):
        replace(import_weights(hebb(X, Y)), real_weights=real)


@pytest.mark.parametrize("name", ["binary", "ternary", "int3", "e1m0s2", "e2m1"])
def test_the_sizes_of_a_hopfield_networks_rows_do_not_matter(name):
    rng = np.random.default_rng(0)
    weights, thresholds = rng.normal(size=(64, 64)), rng.normal(0, 8, 64)
    np.fill_diagonal(weights, 0)
    sizes, probes = 10 ** rng.uniform(-3, 3, 64), random_states(50, 64)
    model = import_weights(
        weights * sizes[:, None], name, thresholds=thresholds * sizes, kind="hopfield"
    )
    states = recall(model, probes, max_half_steps=1).y
    assert (states == np.sign(probes @ weights.T + thresholds)).mean() > 0.82


@pytest.mark.parametrize("options", [{"format": "e2m3"}, {"format": "int3", "scale": 0.5}])
def test_a_fine_format_or_a_given_scale_keeps_a_hopfield_network_symmetric(options):
    weights = np.random.default_rng(0).normal(size=(32, 32))
    units = import_weights(weights + weights.T, kind="hopfield", **options).units()
    assert np.array_equal(units, units.T)
