"""The rules in every family of formats."""

from itertools import permutations

import numpy as np
import pytest
from support import EXAMPLES

from assocore.golden.imported import import_weights
from assocore.golden.probes import random_states
from assocore.golden.recall import held, recall
from assocore.golden.train import add_patterns, train
from assocore.learning.margin import rule, unrounded
from assocore.learning.margin.nesting import inner_formats, widened
from assocore.learning.relaxation import Relaxation
from assocore.quant import Format
from assocore.quant.cells import cells
from assocore.spec.patterns import read_patterns
from assocore.studies.training import report

X, Y = random_states(4, 62, 1), random_states(4, 46, 2)
NEW = ["binary", "ternary", "e1m0s2", "e2m1s4", "e4m3f"]


def forget():
    rule._fits.clear()
    unrounded._solutions.clear()


@pytest.mark.parametrize("name", NEW)
@pytest.mark.parametrize("y", [Y, None])
@pytest.mark.parametrize("learner", ["margin", "hebb", lambda x, y: y.T @ np.linalg.pinv(x.T)])
def test_every_rule_learns_in_every_family(name, y, learner):
    model = train(X[:3], None if y is None else y[:3], rule=learner, format=name)
    assert model.format == Format.parse(name)
    assert held(model).all()


@pytest.mark.parametrize("name", NEW)
def test_product_units_take_every_family_for_their_output_weights(name):
    model = train(X[:, :12], Y[:, :6], kind="product", hidden=6, format=name)
    assert (model.format, held(model).all()) == (Format.parse(name), True)


@pytest.mark.parametrize("name", ["binary", "e1m1s2"])
def test_additions_under_faults_keep_the_format(name):
    model = add_patterns(train(X[:1], format=name, faults="flip=0.01"), X[1:])
    assert model.format == Format.parse(name)
    assert report(model, faults="flip=0.01").recall_with_faults.success > 0.9


def test_one_bit_holds_several_times_what_the_hebb_rule_does():
    x, y = random_states(24, 128, 1), random_states(24, 128, 2)
    assert report(train(x, y, format="binary")).recall.success > 0.9
    assert report(train(x, y, format="binary", rule="hebb")).recall.success < 0.05


def test_neurons_that_never_vary_get_weights_and_correct_errors():
    model = train(
        read_patterns(EXAMPLES / "upper.csv"), format="e1m4", thresholds=False, probe_errors=0.05
    )
    assert model.units().any(axis=1).all()
    assert report(model).recall.success > 0.99


def test_a_model_does_not_depend_on_what_was_trained_before():
    x = random_states(9, 20)
    forget()
    alone = train(x, format="e2m0", thresholds=True)
    forget()
    for other in {"format": "ternary"}, {"format": "e2m0", "seed": 1}:
        train(x, thresholds=True, **other)
    assert train(x, format="e2m0", thresholds=True).hash == alone.hash


def test_a_format_takes_the_better_model_of_one_that_it_contains(monkeypatch):
    x, refine = random_states(14, 48), rule.refine
    # The descent in the format with shifts comes to nothing.
    forget()
    monkeypatch.setattr(rule, "_POLISH", ())
    monkeypatch.setattr(
        rule,
        "refine",
        lambda descent, quantiser, *others: (
            quantiser.blank if quantiser.shifts is not None else refine(descent, quantiser, *others)
        ),
    )
    inner, outer = (train(x, format=name, thresholds=False) for name in ("e1m0", "e1m0s1"))
    forget()
    assert np.array_equal(outer.units(), 2 * inner.units())


@pytest.mark.parametrize("name", ["e1m0s2", "e1m1s1", "e1m2s4", "e1m5", "e3m0", "e2m1s1", "e4m3f"])
def test_a_widened_model_recalls_alike(name):
    fmt, rng = Format.parse(name), np.random.default_rng(0)
    weights, probes = rng.standard_cauchy((7, 10)).clip(-9, 9), random_states(64, 10)
    assert inner_formats(fmt)
    for inner in inner_formats(fmt):
        model = import_weights(weights, inner, thresholds=rng.normal(0, 4, 17))
        wide = widened(model, fmt)
        assert np.allclose(wide.weights(), model.weights(), rtol=1e-12, atol=0)
        assert np.array_equal(recall(wide, probes).x, recall(model, probes).x)
        assert np.abs(wide.units()).max() * 16 > fmt.largest_units


def test_coarse_formats_come_after_those_that_contain_them():
    formats = inner_formats(Format.parse("e4m3s2"))
    assert all(
        formats.index(a) < formats.index(b) for a, b in permutations(formats, 2) if a.contains(b)
    )


@pytest.mark.parametrize("name", ["binary", "ternary", "int5", "e2m0", "e3m2", "e4m3f"])
def test_cells_lie_between_neighbouring_values(name):
    fmt = Format.parse(name)
    levels = np.union1d(-fmt.magnitudes, fmt.magnitudes)
    widths, places = cells(fmt, np.float32(levels[:-1] + np.diff(levels) / 4))
    assert (widths == np.diff(levels)).all()
    assert (places == 0.25).all()


@pytest.mark.parametrize("name", ["binary", "ternary", "e2m1", "e4m3f"])
def test_a_relaxation_ends_on_codes_and_accounts_for_every_change(name):
    fmt, rng = Format.parse(name), np.random.default_rng(0)
    scales = np.float32(2.0 ** rng.integers(3, size=(9, 9)) / fmt.largest)
    box = Relaxation(rng.standard_normal((9, 9), np.float32), fmt, scales, rng)
    expected = box.weights.copy()
    for step in range(1, 11):
        change = rng.standard_normal((9, 9), np.float32) / 4
        expected += change * box.movable
        box.move(change)
        box.fix(step / 10)
    assert np.allclose(box.weights, fmt.decode(box.codes()) * scales, atol=1e-5)
    assert np.allclose(box.weights, expected + box.take_errors(), atol=1e-5)


def test_a_wider_format_is_advised_only_where_the_real_weights_held_more():
    x = random_states(20, 32)
    assert train(x, format="binary", thresholds=False).training["wide_holds_more"]
    opposed = train(np.vstack([X[:1], -X[:1]]), Y[:2], format="binary", thresholds=False)
    assert not held(opposed).all()
    assert not opposed.training["wide_holds_more"]


def test_row_scales_save_an_imported_projection_matrix():
    x = read_patterns(EXAMPLES / "upper.csv")
    weights = np.linalg.pinv(x.astype(float)) @ x
    assert report(import_weights(weights, "int3", x=x), 0.05).recall.success > 0.8
