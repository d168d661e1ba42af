import numpy as np
import pytest

from assocore.base.errors import AssocoreError
from assocore.golden.hebb import hebb, train_hebb
from assocore.golden.probes import random_states
from assocore.golden.recall import held
from assocore.quant import Format, fit_scale, quantise, round_matrix

FORMATS = [Format.parse(name) for name in ("e1m0", "e2m0", "e1m2", "e2m1", "e3m2", "e4m1")]
RNG = np.random.default_rng(0)
HEBB = {
    f"{pairs} pairs": hebb(random_states(pairs, 24, 1), random_states(pairs, 20, 2))
    for pairs in (1, 4, 30, 41)
}
REAL = {
    "normal": RNG.normal(size=600),
    "outlier": np.append(RNG.normal(size=600), 12),
    "heavy tails": RNG.standard_t(3, 600),
    "sparse": RNG.normal(size=600) * (RNG.random(600) < 0.1),
}


def fit(weights, fmt, scales, rounding="nearest-even"):
    """The squared cosine between the weights and their rounding, at each scale."""
    weights, counts = np.unique(weights, return_counts=True)
    rounded = fmt.decode(fmt.encode(weights / np.reshape(scales, (-1, 1)), rounding))
    return (rounded @ (counts * weights)) ** 2 / (rounded**2 @ counts) / (weights**2 @ counts)


def brute_force(weights, fmt, rounding="nearest-even"):
    scales = abs(weights).max() / fmt.largest * np.geomspace(1, 1e-2, 2000)
    return fit(weights, fmt, scales, rounding).max()


@pytest.mark.parametrize("fmt", FORMATS, ids=str)
@pytest.mark.parametrize("rounding", ["nearest-even", "toward-zero", "ties-away"])
def test_no_scale_beats_the_fitted_one(fmt, rounding):
    for name, weights in (HEBB | REAL).items():
        scale = fit_scale(weights, fmt, rounding)
        assert 0 < scale <= abs(weights).max() / fmt.largest
        best = brute_force(weights, fmt, rounding)
        assert fit(weights, fmt, scale, rounding)[0] >= best - 1e-11, name


@pytest.mark.parametrize("name", ["e1m0", "e2m1", "e4m1", "e4m3", "e5m10"])
def test_the_grid_search_comes_close(name, monkeypatch):
    monkeypatch.setattr("assocore.quant.scale._BUDGET", 1 << 12)
    fmt, weights = Format.parse(name), np.random.default_rng(1).standard_t(5, 3000)
    error = 1 - fit(weights, fmt, fit_scale(weights, fmt))[0]
    assert error <= 1.05 * (1 - brute_force(weights, fmt))


def test_an_outlier_saturates():
    fmt = Format(1, 1)
    codes, scale = quantise(np.append(np.tile([1.0, -1.0], 5000), 20), fmt)
    assert fmt.decode(codes[:2]).all()
    assert 20 / scale > fmt.largest


def test_the_largest_weight_survives_rounding_toward_zero():
    fmt = Format(2, 2)
    for weight in np.random.default_rng(0).random(200):
        codes, _ = quantise([weight, -weight], fmt, rounding="toward-zero")
        assert fmt.decode(codes).tolist() == [7, -7]


def test_an_all_zero_matrix_has_scale_one():
    codes, scale = quantise(np.zeros((2, 3)), Format(2, 1))
    assert (codes.tolist(), scale) == ([[0] * 3] * 2, 1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("fmt", FORMATS, ids=str)
def test_magnitude_changes_only_the_scale(fmt):
    for weights in (HEBB["30 pairs"], REAL["outlier"], np.array([1, 0.3, 1e-200])):
        codes, scale = quantise(weights, fmt)
        for factor in (2.0**-300, 2.0**1000):
            other_codes, other_scale = quantise(weights * factor, fmt)
            assert np.array_equal(other_codes, codes)
            assert other_scale == scale * factor


@pytest.mark.parametrize("fmt", FORMATS, ids=str)
def test_last_bit_noise_and_order_change_no_code(fmt):
    for weights in (HEBB["30 pairs"], HEBB["41 pairs"], REAL["normal"]):
        codes, scale = quantise(weights, fmt)
        assert fit_scale(-weights[::-1], fmt) == scale
        for factor in (1 - 2.0**-52, 1 + 2.0**-52):
            assert fit_scale(weights * factor, fmt) == pytest.approx(scale, rel=1e-12)
            assert np.array_equal(quantise(weights * factor, fmt)[0], codes)


def test_a_fitted_scale_makes_e1m0_usable():
    fmt, fitted, plain = Format(1, 0), [], []
    for seed in range(20):
        x, y = random_states(60, 512, seed).reshape(2, 30, 512)
        fitted.append(held(train_hebb(x, y, fmt)))
        plain.append(held(train_hebb(x, y, fmt, scale=abs(hebb(x, y)).max() / fmt.largest)))
    assert np.mean(fitted) == pytest.approx(0.94, abs=0.03)
    assert np.mean(plain) < 0.02


def test_a_given_scale_is_used_as_it_is():
    fmt = Format(2, 1)
    codes, scale = quantise([3, -8, 1e308], fmt, 2)
    assert (fmt.decode(codes).tolist(), scale) == ([1.5, -4, 6], 2)
    assert fmt.decode(quantise([1e308], fmt, 1e-300)[0]).tolist() == [6]


@pytest.mark.parametrize(
    ("weights", "scale", "message"),
    [
        *(([1], scale, "positive number") for scale in (0, -1, np.nan, np.inf)),
        ([np.inf], 1, "NaN and infinity"),
        ([np.nan], "auto", "NaN and infinity"),
        ([5e-324], "auto", "no scale in float64"),
    ],
)
def test_refusals(weights, scale, message):
    with pytest.raises(AssocoreError, match=message):
        quantise(weights, Format(4, 1), scale)


@pytest.mark.parametrize("name", ["e1m0", "e2m1", "e4m3"])
def test_a_histogram_gives_the_scale_of_its_matrix(name):
    weights = np.random.default_rng(5).binomial(41, 0.5, 4000) * 2 - 41
    values = np.arange(-41, 42)
    counts = (weights[:, None] == values).sum(axis=0)
    fmt = Format.parse(name)
    assert fit_scale(values, fmt, counts=counts) == fit_scale(weights, fmt)


@pytest.mark.parametrize("counts", [[1], [1, -1], [1, np.nan]])
def test_bad_counts_are_refused(counts):
    with pytest.raises(AssocoreError, match="one count"):
        fit_scale([1, 2], Format(2, 1), counts=counts)


@pytest.mark.parametrize("name", ["binary", "e2m1", "e4m3f", "e1m0s2", "e2m1s3"])
@pytest.mark.parametrize("rounding", ["nearest-even", "toward-zero", "ties-away"])
@pytest.mark.parametrize("dtype", [np.int8, np.int64])
def test_rounding_each_integer_once_changes_nothing(name, rounding, dtype, monkeypatch):
    weights = np.random.default_rng(0).normal(0, 9, (93, 101)).astype(dtype)
    weights[0, :2] = (-128, 127) if dtype is np.int8 else (-40, 35)
    once = round_matrix(weights, name, rounding=rounding)
    monkeypatch.setattr("assocore.quant.scale._MANY_WEIGHTS", 1 << 30)
    assert all(map(np.array_equal, once, round_matrix(weights, name, rounding=rounding)))
