from bisect import bisect_right
from fractions import Fraction

import bitstring
import gfloat
import ml_dtypes
import numpy as np
import pytest

from assocore.base.errors import AssocoreError
from assocore.quant import ROUNDINGS, Format

ALL_FORMATS = [Format(x, y) for x in range(1, 6) for y in range(11)]
GFLOAT_MODES = {
    "nearest-even": gfloat.RoundMode.TiesToEven,
    "toward-zero": gfloat.RoundMode.TowardZero,
    "ties-away": gfloat.RoundMode.TiesToAway,
}
DTYPES = [
    ("e2m1", ml_dtypes.float4_e2m1fn),
    ("e2m3", ml_dtypes.float6_e2m3fn),
    ("e3m2", ml_dtypes.float6_e3m2fn),
    ("e3m4", ml_dtypes.float8_e3m4),
    ("e4m3", ml_dtypes.float8_e4m3),
    ("e4m3", ml_dtypes.float8_e4m3fn),
    ("e5m2", ml_dtypes.float8_e5m2),
    ("e5m10", np.float16),
]
BITSTRING_TYPES = [
    ("e2m1", "e2m1mxfp"),
    ("e2m3", "e2m3mxfp"),
    ("e3m2", "e3m2mxfp"),
    ("e4m3", "e4m3mxfp_saturate"),
    ("e5m2", "e5m2mxfp_saturate"),
    ("e5m10", "f16"),
]
E2M1 = Format(2, 1)


def all_codes(fmt):
    return np.arange(1 << fmt.bits, dtype=fmt.dtype)


def edges(fmt, dtype, top=np.inf):
    """Every value and every tie up to ``top``, with the floats either side, in both signs."""
    levels = fmt.decode(np.arange(fmt.sign_bit))
    points = np.concatenate([levels, (levels[1:] + levels[:-1]) / 2, [fmt.largest * 4]])
    points = points[points <= top].astype(dtype)
    near = np.concatenate([points, np.nextafter(points, np.inf), np.nextafter(points, 0)])
    return np.concatenate([near, -near])


def same_floats(first, second):
    return np.array_equal(first, second) and np.array_equal(np.signbit(first), np.signbit(second))


def as_gfloat(fmt):
    return gfloat.FormatInfo(
        str(fmt),
        k=fmt.bits,
        precision=fmt.mantissa_bits + 1,
        bias=2 ** (fmt.exponent_bits - 1) - 1,
        is_signed=True,
        domain=gfloat.Domain.Finite,
        has_nz=True,
        num_high_nans=0,
        has_subnormals=True,
        is_twos_complement=False,
    )


def exact_codes(fmt, values, rounding):
    """Rounding by the definition, in rational arithmetic."""
    bias, steps = 2 ** (fmt.exponent_bits - 1) - 1, 2**fmt.mantissa_bits
    levels = [
        (Fraction(mantissa, steps) + (exponent > 0)) * Fraction(2) ** (max(exponent, 1) - bias)
        for exponent in range(2**fmt.exponent_bits)
        for mantissa in range(steps)
    ]
    for value in values:
        size = abs(Fraction(*value.as_integer_ratio()))
        code = bisect_right(levels, size) - 1
        if code + 1 < len(levels) and rounding != "toward-zero":
            past_tie = 2 * size - levels[code] - levels[code + 1]
            code += past_tie > 0 or (past_tie == 0 and (rounding == "ties-away" or code % 2 == 1))
        yield code + len(levels) * bool(np.signbit(value))


@pytest.mark.parametrize("fmt", ALL_FORMATS, ids=str)
def test_agrees_with_gfloat(fmt):
    info = as_gfloat(fmt)
    values = gfloat.decode_ndarray(info, all_codes(fmt).astype(np.int64))
    assert same_floats(fmt.decode(all_codes(fmt)), values)
    assert np.array_equal(fmt.units(all_codes(fmt)) * fmt.unit, values)
    assert (fmt.largest, fmt.unit) == (values.max(), values[1])
    for dtype in (np.float32, np.float64):
        points = edges(fmt, dtype)
        for rounding, mode in GFLOAT_MODES.items():
            rounded = gfloat.round_ndarray(info, points.astype(np.float64), mode, sat=True)
            assert same_floats(fmt.decode(fmt.encode(points, rounding)), rounded), (dtype, rounding)


@pytest.mark.parametrize("name", ["e1m0", "e2m0", "e3m0", "e4m0", "e5m0", "e1m3", "e4m1", "e2m6"])
@pytest.mark.parametrize("rounding", GFLOAT_MODES)
def test_agrees_with_exact_arithmetic(name, rounding):
    fmt = Format.parse(name)
    for dtype in (np.float32, np.float64, np.longdouble):
        points = edges(fmt, dtype)
        # The smallest long double is a fraction of thousands of digits, and slow.
        points = points[(points == 0) | (abs(points) > 1e-46)]
        assert fmt.encode(points, rounding).tolist() == list(exact_codes(fmt, points, rounding))


@pytest.mark.parametrize(("name", "peer"), DTYPES)
def test_agrees_with_ml_dtypes(name, peer):
    fmt = Format.parse(name)
    codes = all_codes(fmt)
    with np.errstate(invalid="ignore"):
        values = codes.view(peer).astype(np.float64)
    finite = np.isfinite(values)
    assert same_floats(fmt.decode(codes)[finite], values[finite])
    top = np.inf if finite.all() else values[finite].max()
    for dtype in (np.float32, np.float64):
        points = edges(fmt, dtype, top)
        assert np.array_equal(fmt.encode(points), points.astype(peer).view(fmt.dtype))


@pytest.mark.parametrize(("name", "peer"), BITSTRING_TYPES)
def test_agrees_with_bitstring(name, peer):
    fmt = Format.parse(name)
    codes = all_codes(fmt)
    image = bitstring.Array(f"u{fmt.bits}", codes.tolist()).to_bytes()
    values = np.array(list(bitstring.Array.from_bytes(peer, image)))
    finite = np.isfinite(values)
    assert same_floats(fmt.decode(codes)[finite], values[finite])
    top = np.inf if finite.all() else values[finite].max()
    # bitstring's binary16 rounds a float64 twice, through float32. NumPy and gfloat cover those.
    for dtype in (np.float32,) if peer == "f16" else (np.float32, np.float64):
        points = edges(fmt, dtype, top)
        image = bitstring.Array(peer, points.tolist()).to_bytes()
        expected = list(bitstring.Array.from_bytes(f"u{fmt.bits}", image))
        assert fmt.encode(points).tolist() == expected[: len(points)]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([7, -1000, 1e308], [6, -6, 6]),
        ([0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5], [0, 1, 1, 2, 2, 4, 4]),
        ([0.74, 0.75 - 2.0**-40], [0.5, 0.5]),
        ([-0.1, 0.1, -0.0], [-0.0, 0.0, -0.0]),
        (np.array([-128, 127, 3], np.int8), [-6, 6, 3]),
        (np.array([-(2**63)]), [-6]),
        (np.array([2.5, 60000], np.float16), [2, 6]),
        (np.array([2.5, -0.76], ">f4"), [2, -1]),
    ],
)
def test_known_values(values, expected):
    assert same_floats(E2M1.decode(E2M1.encode(values)), expected)


def test_subnormals():
    assert Format(4, 3).encode([0.0008, 0.0011, 0.0152]).tolist() == [0x00, 0x01, 0x08]


def test_shape_and_layout_are_kept():
    values = np.random.default_rng(0).normal(0, 3, (300, 500)).astype(np.float32)
    codes = E2M1.encode(values)
    assert np.array_equal(codes, values.astype(ml_dtypes.float4_e2m1fn).view(np.uint8))
    assert np.array_equal(E2M1.encode(values.T[::2, ::-3]), codes.T[::2, ::-3])
    assert E2M1.encode(1.5).shape == ()
    assert E2M1.decode(E2M1.encode([])).shape == (0,)


@pytest.mark.parametrize(
    ("value", "low", "high"), [(0.1, 0, 0.5), (1.9, 1.5, 2), (-4.5, -6, -4), (2.5, 2, 3)]
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_stochastic_rounding_is_unbiased(value, low, high, dtype):
    count = 100_000
    rounded = E2M1.decode(E2M1.encode(np.full(count, value, dtype), "stochastic"))
    assert set(rounded) == {low, high}
    assert abs(rounded.mean() - value) < 4 * np.sqrt((value - low) * (high - value) / count)


def test_stochastic_rounding_is_seeded():
    values = np.full(1 << 16, 2.5)
    first = E2M1.encode(values, "stochastic", 1)
    assert np.array_equal(first, E2M1.encode(values, "stochastic", np.random.default_rng(1)))
    assert not np.array_equal(first, E2M1.encode(values, "stochastic", 2))
    assert not np.array_equal(*first.reshape(2, -1))


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_every_rounding_keeps_codes_and_saturates(rounding):
    for fmt in ALL_FORMATS:
        assert np.array_equal(fmt.encode(fmt.decode(all_codes(fmt)), rounding), all_codes(fmt))
        beyond = fmt.decode(fmt.encode(np.array([1.01, -1e30]) * fmt.largest, rounding))
        assert beyond.tolist() == [fmt.largest, -fmt.largest]


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_non_finite_input_is_refused(bad, dtype):
    with pytest.raises(AssocoreError, match="NaN and infinity"):
        E2M1.encode(np.append(np.zeros(70_000), bad).astype(dtype))


def test_bad_arguments_are_refused():
    for values in ([1j], ["1"], [None]):
        with pytest.raises(AssocoreError, match="only real numbers"):
            E2M1.encode(values)
    for codes in ([16], [-1], [1.0]):
        with pytest.raises(AssocoreError, match="integers from 0 to 15"):
            E2M1.decode(codes)
    with pytest.raises(AssocoreError, match="rounding must be one of"):
        E2M1.encode([1], "up")


def test_names():
    assert [Format.parse(f" {fmt} ".upper()) for fmt in ALL_FORMATS] == ALL_FORMATS
    for name in ("", "e4", "fp8", "e0m1", "e6m1", "e4m11", "e4m-1", "e4m3fn"):
        with pytest.raises(AssocoreError, match=r"eXmY|bits must be from"):
            Format.parse(name)


@pytest.mark.parametrize("name", ["e1m0", "e1m3", "e2m1", "e4m0", "e5m10"])
def test_what_a_format_says_of_its_codes(name):
    fmt = Format.of(name)
    steps = np.diff(fmt.magnitudes)
    assert np.array_equal(fmt.values, fmt.decode(np.arange(1 << fmt.bits)))
    assert fmt.is_integer == (len(set(steps)) == 1)
    assert set(steps[fmt.magnitudes[:-1] < fmt.smallest_normal]) == {fmt.unit}
    assert (len(fmt.bit_names), fmt.bit_names[-1]) == (fmt.bits, "sign")


@pytest.mark.parametrize(("name", "dtype"), [("e2m1", "i1"), ("e3m4", "i2"), ("e4m1", "i4")])
@pytest.mark.parametrize("shape", [(400, 402), (401, 401)])
def test_units_are_the_same_in_a_narrow_type(name, dtype, shape):
    fmt = Format.parse(name)
    codes = np.random.default_rng(0).integers(1 << fmt.bits, size=shape)
    narrow = fmt.units(codes, dtype=dtype)
    assert narrow.dtype == dtype
    assert np.array_equal(narrow, fmt.units(codes))
