import ml_dtypes
import numpy as np
import pytest

from assocore.base.errors import AssocoreError
from assocore.quant import ROUNDINGS, Format, quantise, round_matrix
from assocore.spec.model import BamModel
from assocore.spec.model_file import load_model, save_model


def likeness(weights, name):
    codes, _, shifts = round_matrix(weights, name)
    return np.corrcoef(weights.ravel(), Format.parse(name).decode(codes, shifts).ravel())[0, 1]


def test_other_names():
    names = ("ternary", "int3", "INT12", "binary", "e4m3fs2")
    assert [str(Format.parse(name)) for name in names] == ["e1m0", "e1m1", "e1m10", *names[3:]]


@pytest.mark.parametrize("name", ["int2", "int13", "e0m0", "e2m1s0", "e2m1s5", "e2m1f", "e5m2s4"])
def test_refused_names(name):
    with pytest.raises(AssocoreError):
        Format.parse(name)


@pytest.mark.parametrize("rounding", ROUNDINGS[:3])
def test_binary_is_the_sign_and_zero_is_positive(rounding):
    binary = Format.parse("binary")
    codes = binary.encode([0.0, -0.0, 1e-30, -1e-30, 7, -7], rounding)
    assert codes.tolist() == [0, 0, 0, 1, 0, 1]
    assert binary.units(codes).tolist() == [1, 1, 1, -1, 1, -1]
    assert quantise([0, -2, 4], binary)[1] == 2


def test_stochastic_binary_has_no_bias():
    binary = Format.parse("binary")
    values = binary.decode(binary.encode(np.full(100_000, -0.4), "stochastic"))
    assert values.mean() == pytest.approx(-0.4, abs=0.01)


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize(
    ("name", "peer"),
    [("e4m3f", ml_dtypes.float8_e4m3fn), ("e5m2f", ml_dtypes.float8_e5m2), ("e5m10f", np.float16)],
)
def test_finite_codes_mean_the_same_to_other_libraries(name, peer, rounding):
    fmt = Format.parse(name)
    codes = fmt.encode(np.append(fmt.values, [1e9, -1e9]), rounding)
    assert np.array_equal(codes.view(peer).astype(float), fmt.decode(codes))
    assert fmt.largest == ml_dtypes.finfo(peer).max
    with pytest.raises(AssocoreError, match="infinity or NaN"):
        BamModel(format=fmt, codes=[[fmt.largest_code + 1]])


@pytest.mark.parametrize("name", ["e1m0s1", "e1m1s3", "e2m1s2", "e3m2s4"])
def test_a_matrix_on_the_grid_is_kept_exactly(name, tmp_path):
    fmt, rng = Format.parse(name), np.random.default_rng(0)
    shifts = rng.integers(fmt.largest_shift + 1, size=(3, 6))
    codes = rng.integers(1 << fmt.bits, size=(9, 22))
    model = BamModel(format=fmt, codes=codes, shifts=shifts, scale=0.25)
    assert model.units()[8, 21] == fmt.element.units(codes[8, 21]) << shifts[2, 5]
    again = round_matrix(model.weights(), fmt, 0.25)
    assert np.array_equal(fmt.units(again.codes, again.shifts), model.units())
    save_model(model, tmp_path / "m.npz")
    assert np.load(tmp_path / "m.npz")["format_version"] == 2
    assert np.array_equal(load_model(tmp_path / "m.npz").shifts, shifts)


def test_shifts_pay_where_tiles_differ_in_size_and_cost_nothing_elsewhere():
    rng = np.random.default_rng(1)
    even = rng.normal(size=(64, 64))
    uneven = even * np.kron(2.0 ** rng.uniform(0, 6, (16, 16)), np.ones((4, 4)))
    assert 1 - likeness(uneven, "e1m1s3") < 0.6 * (1 - likeness(uneven, "e1m1"))
    assert likeness(even, "e1m1s3") >= likeness(even, "e1m1")


def test_shifts_are_never_left_out_silently():
    fmt = Format.parse("e2m1s2")
    for call in (fmt.encode, fmt.decode, fmt.units, lambda matrix: quantise(matrix, fmt)):
        with pytest.raises(AssocoreError, match="tile"):
            call([[1, 2]])


@pytest.mark.parametrize(
    ("wide", "narrow", "contained"),
    [
        ("e1m0", "binary", True),
        ("binary", "e1m0", False),
        ("e2m0", "e1m0s1", True),
        ("e2m0", "e1m0s2", False),
        ("e1m1s3", "e1m0s2", True),
        ("e1m1s3", "e2m0", False),
        ("e4m3f", "e4m3", False),
    ],
)
def test_one_grid_within_another(wide, narrow, contained):
    assert Format.parse(wide).contains(Format.parse(narrow)) == contained
