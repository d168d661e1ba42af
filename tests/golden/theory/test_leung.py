import numpy as np
import pytest

from assocore.base.errors import AssocoreError
from assocore.golden.hebb import hebb
from assocore.golden.probes import random_states, with_errors
from assocore.golden.theory import leung, predict


@pytest.mark.parametrize(
    ("stated", "settings"),
    [
        (41, {}),
        (34, {"noise": 0.2}),
        (29, {"noise": 0.4}),
        (32, {"open": 0.2}),
        (28, {"open": 0.3}),
        (32, {"noise": 0.2, "probe_errors": 0.03125}),
        (25, {"noise": 0.2, "probe_errors": 0.125}),
        (34, {"open": 0.1, "probe_errors": 0.03125}),
        (27, {"open": 0.1, "probe_errors": 0.125}),
    ],
)
def test_the_printed_capacities_are_those_that_the_paper_states(stated, settings):
    assert int(leung.capacity(512, 512, printed=True, **settings)) == stated


def test_the_smaller_layer_sets_the_capacity_as_a_hopfield_layer_does():
    assert leung.capacity(512, 2048) == leung.capacity(2048, 512) == leung.capacity(512)


def test_simulation_sides_with_the_squared_lemma():
    rng = np.random.default_rng(0)
    wrong = []
    for _ in range(60):
        x, y = random_states(25, 512, rng), random_states(25, 512, rng)
        weights = hebb(x, y) * rng.normal(1, 0.2**0.5, (512, 512))
        wrong.append(np.mean(with_errors(x, 0.125, rng) @ weights.T * y < 0))
    settings = {"noise": 0.2, "probe_errors": 0.125}
    assert np.mean(wrong) == pytest.approx(leung.bit_error(512, 25, **settings), rel=0.25)
    assert np.mean(wrong) > 3 * leung.bit_error(512, 25, printed=True, **settings)


@pytest.mark.parametrize("pairs", [15, 25, 35, 45, 90])
@pytest.mark.parametrize(("kind", "p"), [("bam", 700), ("hopfield", None)])
def test_the_bounds_lie_below_the_prediction(kind, p, pairs):
    settings = {"kind": kind, "criterion": "one-pass", "open": 0.1}
    fixed = leung.fixed_point_bound(512, p, pairs, open=0.1)
    recalled = leung.recall_bound(512, p, pairs, 0.0625, open=0.1)
    assert 0 <= recalled <= fixed <= predict.success(512, p or 512, pairs, **settings)
    assert recalled <= predict.success(512, p or 512, pairs, probe_errors=0.0625, **settings)


def test_the_bound_counts_each_layer_against_the_others_inputs():
    wrong = 900 * leung.tail((400 / 20) ** 0.5) + 400 * leung.tail((900 / 20) ** 0.5)
    assert leung.fixed_point_bound(400, 900, 20) == pytest.approx(1 - wrong, abs=1e-12)


def test_the_asymptotic_tail_closes_in_from_above():
    ratios = [leung.asymptotic_tail(z) / leung.tail(z) for z in (3, 5, 10)]
    assert 1.1 > ratios[0] > ratios[1] > ratios[2] > 1


def test_three_mantissa_bits_give_the_variance_of_equation_34():
    assert round(leung.rounding_noise(3), 4) == 0.0052


@pytest.mark.parametrize("settings", [{"noise": -1}, {"open": 2}, {"probe_errors": 0.6}])
def test_impossible_faults_are_refused(settings):
    with pytest.raises(AssocoreError):
        leung.capacity(512, **settings)
