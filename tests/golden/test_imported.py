import numpy as np
import pytest
from support import textbook

from assocore.base.errors import AssocoreError
from assocore.golden.hebb import hebb
from assocore.golden.imported import import_weights
from assocore.golden.probes import random_states
from assocore.golden.recall import held, recall
from assocore.quant import Format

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
