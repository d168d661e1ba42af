import numpy as np
import pytest
from support import EXAMPLES, bits

from assocore.base.errors import AssocoreError
from assocore.golden.measure import Measurer, holds
from assocore.golden.probes import random_states, with_errors
from assocore.golden.recall import held, recall
from assocore.golden.train import add_patterns, train
from assocore.learning.margin import loss
from assocore.learning.margin.training_set import TrainingSet
from assocore.learning.margin.whitening import Whitening
from assocore.learning.record import recorded_faults
from assocore.quant import Format
from assocore.spec.faults import NO_FAULTS, Faults, Site, Store
from assocore.spec.model_file import load_model, save_model
from assocore.spec.patterns import read_patterns
from assocore.studies.training import report

UPPER, LOWER = (read_patterns(EXAMPLES / f"{name}.csv") for name in ("upper", "lower"))
X, Y = random_states(16, 64, 1), random_states(16, 48, 2)
E2M1 = Format(2, 1)


def success(model, errors, faults=NO_FAULTS, start="x"):
    return (
        Measurer(model, start=start).sample(errors, 1024, faults, np.random.default_rng(7)).mean()
    )


def test_the_glyphs_are_held_both_ways_and_adapt_to_another_format():
    wide = train(UPPER, LOWER, fmt=Format(5, 5), thresholds=True)
    model = train(UPPER, LOWER, fmt=Format(2, 3), initial=wide)
    assert held(model).all()
    rows = np.arange(1040) % 26
    result = recall(model, with_errors(UPPER[rows], 13 / 256, 5))
    assert (np.hstack([result.x, result.y]) == np.hstack([UPPER, LOWER])[rows]).all(1).mean() > 0.95
    assert success(model, 0.05, start="y") > 0.9


def test_random_pairs_far_past_the_hebb_rules_capacity():
    x, y = random_states(42, 128, 1), random_states(42, 128, 2)
    model = train(x, y, fmt=E2M1)
    assert held(model).all()
    assert model.y_thresholds is None
    assert success(model, 0.125) > 0.95
    assert success(train(x, y, fmt=E2M1, rule="hebb"), 0.125) < 0.05


@pytest.mark.parametrize("fmt", ["e1m0", "e2m1", "e5m10"])
@pytest.mark.parametrize(
    ("x", "y"),
    [
        (bits("1"), bits("0")),
        (bits("101010", "111000"), bits("1100", "1010")),
        (bits("101010", "111000"), None),
    ],
)
def test_the_smallest_tasks(x, y, fmt):
    assert held(train(x, y, fmt=Format.parse(fmt))).all()


@pytest.mark.parametrize("rounding", ["toward-zero", "ties-away", "stochastic"])
def test_any_rounding_and_a_given_scale(rounding):
    model = train(X, Y, fmt=E2M1, scale=0.5, rounding=rounding)
    assert model.scale == 0.5
    assert held(model).all()


def test_thresholds_are_kept_where_nothing_else_will_do():
    # Without thresholds, opposite x give opposite y.
    x, y = np.vstack([X[:1], -X[:1]]), Y[:2]
    assert not held(train(x, y, thresholds=False)).all()
    assert held(train(x, y)).all()


def test_a_class_of_unlike_patterns_gives_its_label():
    shapes = np.vstack([np.roll(UPPER[:8], shift, axis=1) for shift in (0, 1, -1, 16, -16)])
    model = train(shapes, labels=list("ABCDEFGH") * 5, thresholds=True)
    assert holds(model).all()
    assert success(model, 0.05) > 0.9


def test_a_blank_probe_gets_no_label():
    model = train(UPPER[6:12], labels="GHIJKL")
    found = report(model, 0.05)
    assert (found.held, found.strangers.blank) == (6, None)
    assert found.strangers.noisy_blank < 0.05


def test_training_under_bit_flips_withstands_them():
    flips = Faults(flip=0.02)
    x, y = random_states(25, 128, 1), random_states(25, 128, 2)
    plain, hardened = (train(x, y, faults=faults) for faults in (NO_FAULTS, flips))
    assert success(hardened, 0.125, flips) > success(plain, 0.125, flips) + 0.05


def test_known_faulty_sites_are_trained_round():
    sites = Faults(sites=tuple(Site("dead", Store.NEURONS, 1, column) for column in range(24)))
    plain, hardened = (train(X, Y, faults=faults) for faults in (NO_FAULTS, sites))
    assert success(hardened, 0.125, sites) > success(plain, 0.125, sites) + 0.05
    assert recorded_faults(hardened) == sites


def test_added_patterns_give_the_model_of_all_at_once(tmp_path):
    settings = {"fmt": E2M1, "probe_errors": 0.1, "faults": Faults(open=0.01), "seed": 3}
    settings["protection"] = "parity"
    save_model(train(X[:5], **settings), tmp_path / "first.npz")
    added = add_patterns(load_model(tmp_path / "first.npz"), X[5:])
    assert added.protection == "parity"
    assert added.hash == train(X, **settings).hash != train(X, **settings | {"seed": 4}).hash


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kind": "hopfield"}, "single patterns"),
        ({"rule": "paper"}, "margin, hebb"),
        ({"hidden": 3}, 'needs kind="product"'),
        ({"rule": "hebb", "thresholds": True}, "only the margin rule"),
        ({"scale": 1e300}, "scale"),
        ({"probe_errors": 2}, "probe errors"),
        ({"labels": ["a"]}, "one for each"),
        ({"initial": train(Y, X, rule="hebb")}, "same kind and size"),
        ({"faults": Faults(flip=0.1, sites=(Site("open", Store.WEIGHTS, 48, 0),))}, "row"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(AssocoreError, match=cause):
        train(X, Y, **options)


def test_the_slopes_are_those_of_the_loss(monkeypatch):
    monkeypatch.setattr(loss, "_WORST_MARGIN", -np.inf)
    monkeypatch.setattr(loss, "_SHORTEST", 1e-12)
    rng = np.random.default_rng(0)
    point, step = ([rng.normal(size=size) for size in ((48, 64), 48, 64)] for _ in range(2))

    def value(distance):
        weights, of_y, of_x = (at + distance * by for at, by in zip(point, step, strict=True))
        total = 0
        for matrix, offsets, inputs, targets in (weights, of_y, X, Y), (weights.T, of_x, Y, X):
            sums, signs = inputs @ matrix.T, targets / np.linalg.norm(matrix, axis=1)
            total += np.logaddexp(0, -(0.8 * sums + offsets) * signs * 1.7 / 0.6).sum()
            total += 0.3 * np.logaddexp(0, -(sums + offsets) * signs / 0.085).sum()
        return total / len(X)

    weights, of_y, of_x = (part.astype(np.float32) for part in point)
    gradients = loss.Gradients(
        loss.RealMemory(weights, {"y": of_y, "x": of_x}), TrainingSet.of(X, Y, True, False)
    )
    for layer in "yx":
        gradients.add_patterns(layer, np.arange(len(X)), 0.1, np.float32(1))
    total = gradients.total()
    parts = total.weights, total.thresholds["y"], total.thresholds["x"]
    fall = sum(np.vdot(part, by) for part, by in zip(parts, step, strict=True))
    assert fall == pytest.approx((value(-1e-5) - value(1e-5)) / 2e-5, rel=1e-3)


def test_whitening_divides_by_the_curvature_of_the_weights_that_can_move():
    x, y, rng = X.astype(np.float32), Y.astype(np.float32), np.random.default_rng(0)
    slopes, movable = rng.standard_normal((48, 64), np.float32), rng.random((48, 64)) < 0.6
    stiffness = {"y": 1 + rng.random(48, np.float32), "x": 2 + rng.random(64, np.float32)}
    of_y, of_x = stiffness["y"][:, None], stiffness["x"]
    ease = movable / (of_y + of_x)
    step = ease * (slopes + Whitening(x, y, 30, rng).reaction(slopes * ease, ease, stiffness))
    bent = of_y * (step + step @ x.T @ x / len(x)) + of_x * (step + y.T @ y @ step / len(y))
    assert np.allclose(bent[movable], slopes[movable], atol=1e-3)


def test_a_hopeless_number_of_labels_is_not_refined():
    steps = []
    labels = [f"name {at}" for at in range(2000)]
    train(random_states(2000, 24), labels=labels, progress=lambda _, done, __: steps.append(done))
    assert 0 < max(steps) < 60
