"""The eXmY minifloat formats, in which every code is a finite number."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assocore.base.errors import AssocoreError, check_choice, check_range

Codes = NDArray[np.unsignedinteger[Any]]

ROUNDINGS = ("nearest-even", "toward-zero", "ties-away", "stochastic")

# Values go through in blocks, so that the temporaries stay in the processor's cache.
_BLOCK_BYTES = 1 << 19


@dataclass(frozen=True)
class Format:
    """A sign bit (top), ``exponent_bits`` and ``mantissa_bits``, with subnormals.

    >>> e2m1 = Format.parse("e2m1")
    >>> e2m1.decode(e2m1.encode([0.74, 2.5, -1000])).tolist()
    [0.5, 2.0, -6.0]
    """

    exponent_bits: int
    mantissa_bits: int

    def __post_init__(self) -> None:
        check_range("exponent bits", self.exponent_bits, 1, 5)
        check_range("mantissa bits", self.mantissa_bits, 0, 10)

    @classmethod
    def parse(cls, name: str) -> Self:
        match = re.fullmatch(r"e([0-9]{1,3})m([0-9]{1,3})", name.strip().lower())
        if not match:
            raise AssocoreError(f"{name!r} is not a format; write eXmY, such as e4m1")
        return cls(int(match[1]), int(match[2]))

    @classmethod
    def of(cls, format: "Format | str") -> "Format":
        """The format that an argument gives, as an object or by its name."""
        return format if isinstance(format, Format) else cls.parse(str(format))

    def __str__(self) -> str:
        return f"e{self.exponent_bits}m{self.mantissa_bits}"

    @property
    def key(self) -> str:
        """Names the format in stored work, so it never changes. A new family adds to it."""
        return f"Format(exponent_bits={self.exponent_bits}, mantissa_bits={self.mantissa_bits})"

    @property
    def parameters(self) -> dict[str, int]:
        """The numbers by which a core's BUILD register names the format."""
        return {"exponent_bits": self.exponent_bits, "mantissa_bits": self.mantissa_bits}

    @property
    def significand_bits(self) -> int:
        """A magnitude is a whole number of this many bits, shifted left."""
        return self.mantissa_bits + 1

    @property
    def shift_bits(self) -> int:
        """The width of the number that gives that shift."""
        return self.exponent_bits

    @property
    def bits(self) -> int:
        return 1 + self.exponent_bits + self.mantissa_bits

    @property
    def sign_bit(self) -> int:
        """The sign's mask, which is also the count of non-negative codes."""
        return 1 << (self.bits - 1)

    @property
    def largest_code(self) -> int:
        """That of the largest value. The codes up to it are the values from 0 on, rising."""
        return self.sign_bit - 1

    def with_sign(self, codes: Any, negative: Any) -> Any:
        """The codes of these magnitudes, or of their negatives where ``negative`` is 1."""
        return codes + negative * self.sign_bit

    @property
    def bias(self) -> int:
        return (1 << (self.exponent_bits - 1)) - 1

    @property
    def unit(self) -> float:
        """The smallest positive value. Every value is a whole number of these."""
        return 2.0 ** (1 - self.bias - self.mantissa_bits)

    @property
    def largest_units(self) -> int:
        return ((2 << self.mantissa_bits) - 1) << ((1 << self.exponent_bits) - 2)

    @property
    def largest(self) -> float:
        return self.largest_units * self.unit

    @property
    def smallest_normal(self) -> float:
        """Below this, values are evenly spaced."""
        return 2.0 ** (1 - self.bias)

    @property
    def is_integer(self) -> bool:
        """Whether all values are evenly spaced."""
        return self.exponent_bits == 1

    @property
    def values(self) -> NDArray[np.float64]:
        """The value of every code, by code."""
        return _value_table(self).copy()

    @property
    def magnitudes(self) -> NDArray[np.float64]:
        """The values that are not negative, rising."""
        return self.values[: self.sign_bit]

    @property
    def bit_names(self) -> list[str]:
        """What each bit of a code is, the lowest first."""
        mantissa = [f"mantissa {bit}" for bit in range(self.mantissa_bits)]
        return [*mantissa, *(f"exponent {bit}" for bit in range(self.exponent_bits)), "sign"]

    def spacing(self, codes: Codes) -> NDArray[np.uint8]:
        """For each code, log2 of the distance in units between its value and its neighbours'."""
        exponents = (codes % self.sign_bit) >> self.mantissa_bits
        return np.asarray(np.maximum(exponents, 1) - 1, np.uint8)

    @property
    def dtype(self) -> np.dtype[np.unsignedinteger[Any]]:
        return np.dtype(np.uint8 if self.bits <= 8 else np.uint16)

    def encode(
        self,
        values: ArrayLike,
        rounding: str = "nearest-even",
        seed: int | np.random.Generator = 0,
    ) -> Codes:
        """Round in one step from the input's own precision. Overflow saturates.

        ``seed`` matters only to stochastic rounding.
        """
        check_choice("rounding", rounding, ROUNDINGS)
        array = real_array(values)
        flat = array.ravel()
        rng = np.random.default_rng(seed) if rounding == "stochastic" else None
        fast = rounding == "nearest-even" and flat.dtype in (np.float32, np.float64)
        codes = np.empty(flat.shape, self.dtype)
        step = _BLOCK_BYTES // (flat.itemsize if fast else 8)
        for start in range(0, flat.size, step):
            block, out = flat[start : start + step], codes[start : start + step]
            out[:] = _round_by_adding(self, block) if fast else _round(self, block, rounding, rng)
            out |= np.signbit(block).view(np.uint8) * self.dtype.type(self.sign_bit)
        return codes.reshape(array.shape)

    def units(self, codes: ArrayLike) -> NDArray[np.int64]:
        """The exact value of each code, as a multiple of ``unit``."""
        return _look_up(_unit_table(self), self.check_codes(codes))

    def decode(self, codes: ArrayLike) -> NDArray[np.float64]:
        """The value of each code; the two zeros keep their signs."""
        return _look_up(_value_table(self), self.check_codes(codes))

    def check_codes(self, codes: ArrayLike) -> Codes:
        array = np.asarray(codes)
        if array.size and (
            array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= 1 << self.bits
        ):
            raise AssocoreError(f"{self} codes are integers from 0 to {(1 << self.bits) - 1}")
        return array.astype(self.dtype, copy=False)


def real_array(values: ArrayLike) -> NDArray[Any]:
    array = np.asarray(values)
    if not np.can_cast(array.dtype, np.longdouble):
        raise AssocoreError(f"only real numbers can be encoded, not {array.dtype}")
    return array


def check_finite(values: NDArray[Any]) -> None:
    if not np.isfinite(values).all():
        raise AssocoreError("NaN and infinity cannot be encoded: every code is a finite number")


def _round(
    fmt: Format, values: NDArray[Any], rounding: str, rng: np.random.Generator | None
) -> NDArray[np.int32]:
    """The codes of the magnitudes."""
    check_finite(values)
    values = values.astype(np.longdouble if values.dtype == np.longdouble else np.float64)
    # Scaling by powers of two is exact, so the only rounding is the one chosen below.
    units = np.minimum(np.abs(values), fmt.largest) * (1 / fmt.unit)
    shift = np.maximum(np.frexp(units)[1] - (fmt.mantissa_bits + 1), 0)
    significand = np.ldexp(units, -shift)
    whole = significand.astype(np.int32)
    rest = significand - whole
    codes: NDArray[np.int32] = (shift << fmt.mantissa_bits) + whole
    if rng is not None:
        codes += rng.random(rest.shape) < rest
    elif rounding == "nearest-even":
        codes += (rest > 0.5) | ((rest == 0.5) & (codes & 1 == 1))
    elif rounding == "ties-away":
        codes += rest >= 0.5
    return codes


def _round_by_adding(fmt: Format, values: NDArray[Any]) -> NDArray[Any]:
    """Integers that end in the codes of the magnitudes, rounded to nearest even by the processor.

    Each magnitude is added to a float so large that its last place is one step of the format there.
    That float's low bits already hold the exponent field, so the sum's are the whole code.
    """
    sizes = np.abs(values)
    if not sizes.max() <= fmt.largest:
        check_finite(sizes)
        sizes.clip(0, fmt.largest, out=sizes)
    floats, word = np.finfo(values.dtype), np.dtype(f"u{values.itemsize}").type
    lowest = floats.maxexp - fmt.bias
    bits = sizes.view(word)
    large = bits >> word(floats.nmant)
    large.clip(word(lowest), word(2 * floats.maxexp), out=large)
    large *= word((1 << floats.nmant) + (1 << fmt.mantissa_bits))
    large += word(
        ((floats.nmant - fmt.mantissa_bits) << floats.nmant) - (lowest << fmt.mantissa_bits)
    )
    sizes += large.view(values.dtype)
    return np.asarray(bits)


def _look_up(table: NDArray[Any], codes: Codes) -> NDArray[Any]:
    """``table[codes]``. ``take`` is faster, but widens all the indices that it is given."""
    flat, values = codes.ravel(), np.empty(codes.size, table.dtype)
    step = _BLOCK_BYTES // table.itemsize
    for start in range(0, flat.size, step):
        table.take(flat[start : start + step], out=values[start : start + step], mode="wrap")
    return values.reshape(codes.shape)[()]


@cache
def _unit_table(fmt: Format) -> NDArray[np.int64]:
    exponent, mantissa = np.divmod(np.arange(fmt.sign_bit, dtype=np.int64), 1 << fmt.mantissa_bits)
    normal = ((1 << fmt.mantissa_bits) + mantissa) << np.maximum(exponent - 1, 0)
    magnitudes = np.where(exponent == 0, mantissa, normal)
    return np.concatenate([magnitudes, -magnitudes])


@cache
def _value_table(fmt: Format) -> NDArray[np.float64]:
    magnitudes = _unit_table(fmt)[: fmt.sign_bit] * fmt.unit
    return np.concatenate([magnitudes, -magnitudes])
