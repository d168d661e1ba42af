import numpy as np
import pytest

from assocore.golden.theory.factor import capacity_factor, weight_law
from assocore.quant import ROUNDINGS, Format, round_matrix


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize(
    ("name", "scale"),
    [
        ("e1m0", "auto"),
        ("e2m1", "auto"),
        ("e2m1", 1),
        ("e4m1", 1),
        ("e3m0", 9),
        ("binary", "auto"),
        ("binary", 9),
        ("e4m3f", 0.02),
        ("e1m0s2", "auto"),
        ("e1m1s1", 2),
    ],
)
def test_the_factor_is_that_of_a_rounded_and_faulty_matrix(name, scale, rounding):
    rng, fmt = np.random.default_rng(1), Format.parse(name)
    weights = rng.binomial(41, 0.5, 512 * 512) * 2.0 - 41
    codes, _, shifts = round_matrix(weights.reshape(512, 512), fmt, scale, rounding, rng)
    read = fmt.decode(codes, shifts).ravel()
    read *= rng.normal(1, 0.2**0.5, read.shape) * (rng.random(read.shape) >= 0.1)
    measured = (weights @ read) ** 2 / ((weights @ weights) * (read @ read))
    predicted = capacity_factor(41, fmt, scale, rounding, noise=0.2, open=0.1)
    assert predicted == pytest.approx(measured, abs=0.006)


@pytest.mark.parametrize("fmt", [Format(1, 0), "binary"])
def test_signs_alone_keep_two_over_pi(fmt):
    assert capacity_factor(9999, fmt, 1e-3) == pytest.approx(2 / np.pi, abs=1e-3)


def test_a_format_that_holds_every_weight_costs_nothing():
    assert capacity_factor(41, Format(5, 10), 1) == pytest.approx(1)


def test_weights_that_all_round_to_zero_leave_nothing():
    assert capacity_factor(41, Format(2, 1), 1e6) == 0


@pytest.mark.parametrize("pairs", [1, 2, 41, 100_000])
def test_the_law_has_the_variance_of_its_pairs(pairs):
    values, chances = weight_law(pairs)
    assert chances @ values**2 == pytest.approx(pairs)
