"""The formats of a weight, from one bit to block floating point. Every code is a finite number."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from assocore.base.errors import AssocoreError, check_choice, check_range
from assocore.quant.rounding import round_by_adding, round_magnitudes, round_to_sign
from assocore.quant.tiles import TILE, Shifts, shift_of_each, tile_grid

Codes = NDArray[np.unsignedinteger[Any]]

ROUNDINGS = ("nearest-even", "toward-zero", "ties-away", "stochastic")

# Values go through in blocks, so that the temporaries stay in the processor's cache.
_BLOCK_BYTES = 1 << 19
# Sums of wider weights, under noise, could overflow 64 bits. This is the width of e5m10.
_MAX_MAGNITUDE_BITS = 41
# How many of the highest magnitudes are infinity or NaN in OCP FP8 and in binary16.
_NOT_FINITE = {(4, 3): 1, (5, 2): 1 << 2, (5, 10): 1 << 10}
_PARAMETERS = ("exponent_bits", "mantissa_bits", "shift_bits")
_OTHER_NAMES = {"ternary": "e1m0"} | {f"int{bits}": f"e1m{bits - 2}" for bits in range(3, 13)}


@dataclass(frozen=True, repr=False)
class Format:
    """A sign bit (top), ``exponent_bits`` and ``mantissa_bits``, with subnormals.

    With neither, the format is binary: the sign alone, of a magnitude of 1. With ``shift_bits``,
    the weights of each 4 x 4 tile are their codes' values times 2 to the power of the tile's shift.
    A ``finite`` format rounds only to the codes that OCP FP8 and binary16 call finite.

    >>> e2m1 = Format.parse("e2m1")
    >>> e2m1.decode(e2m1.encode([0.74, 2.5, -1000])).tolist()
    [0.5, 2.0, -6.0]
    >>> Format.parse("int3"), Format.parse("e1m1s3").bits_per_weight
    (Format.parse('e1m1'), 3.1875)
    """

    exponent_bits: int
    mantissa_bits: int
    shift_bits: int = 0
    finite: bool = False

    def __post_init__(self) -> None:
        if (self.exponent_bits, self.mantissa_bits, self.shift_bits) != (0, 0, 0):
            check_range("exponent bits", self.exponent_bits, 1, 5)
        check_range("mantissa bits", self.mantissa_bits, 0, 10)
        check_range("shift bits", self.shift_bits, 0, 4)
        if self.finite and (self.exponent_bits, self.mantissa_bits) not in _NOT_FINITE:
            raise AssocoreError(f"{self} is not a format; only e4m3, e5m2 and e5m10 take an f")
        if (width := self.largest_units.bit_length()) > _MAX_MAGNITUDE_BITS:
            raise AssocoreError(
                f"{self} has weights of {width} bits, and exact sums allow {_MAX_MAGNITUDE_BITS}; "
                "take fewer exponent, mantissa or shift bits"
            )

    @classmethod
    def parse(cls, name: str) -> Self:
        text = name.strip().lower()
        if text == "binary":
            return cls(0, 0)
        pattern = r"e([0-9]{1,3})m([0-9]{1,3})(f?)(?:s([0-9]{1,3}))?"
        if not (match := re.fullmatch(pattern, _OTHER_NAMES.get(text, text))):
            raise AssocoreError(
                f"{name!r} is not a format; write eXmY, such as e4m1, or eXmYsZ, "
                "binary, ternary or int3 to int12"
            )
        check_range("exponent bits", int(match[1]), 1, 5)
        check_range("shift bits", int(match[4] or 1), 1, 4)
        return cls(int(match[1]), int(match[2]), int(match[4] or 0), bool(match[3]))

    @classmethod
    def of(cls, format: "Format | str") -> "Format":
        """The format that an argument gives, as an object or by its name."""
        return format if isinstance(format, Format) else cls.parse(str(format))

    def __str__(self) -> str:
        if not self.has_zero:
            return "binary"
        suffix = ("f" if self.finite else "") + (f"s{self.shift_bits}" if self.shift_bits else "")
        return f"e{self.exponent_bits}m{self.mantissa_bits}{suffix}"

    def __repr__(self) -> str:
        return f"Format.parse('{self}')"

    @property
    def is_minifloat(self) -> bool:
        """Whether it is a plain eXmY."""
        return self.has_zero and not (self.shift_bits or self.finite)

    @property
    def parameters(self) -> dict[str, int]:
        """The numbers by which a core's BUILD register names the format."""
        return {name: getattr(self, name) for name in _PARAMETERS}

    @classmethod
    def name_of(cls, parameters: Mapping[str, int]) -> str:
        """The name of the format with these ``parameters``, among which there may be others."""
        exponent_bits, mantissa_bits, shift_bits = (parameters[name] for name in _PARAMETERS)
        try:
            return str(cls(exponent_bits, mantissa_bits, shift_bits))
        except AssocoreError:
            return "unknown"

    @property
    def unrestricted(self) -> "Format":
        """The format with all its codes, finite or not. A core is the same for both."""
        return replace(self, finite=False) if self.finite else self

    @property
    def element(self) -> "Format":
        """The format of one code, without its tile's shift."""
        return replace(self, shift_bits=0) if self.shift_bits else self

    @property
    def has_zero(self) -> bool:
        return self.exponent_bits > 0

    @property
    def significand_bits(self) -> int:
        """A magnitude is a whole number of this many bits, shifted left."""
        return self.mantissa_bits + 1

    @property
    def decoder_stages(self) -> int:
        """The width of the number that gives that shift."""
        return self.exponent_bits

    @property
    def decodes_seams_apart(self) -> bool:
        """Whether the bits that two coarse shifts reach have their own decoder, as in E4M1."""
        return (self.exponent_bits, self.mantissa_bits) == (4, 1)

    @property
    def bits(self) -> int:
        """Of one code."""
        return 1 + self.exponent_bits + self.mantissa_bits

    @property
    def bits_per_weight(self) -> float:
        """With its share of the tile's shift."""
        return self.bits + self.shift_bits / TILE**2

    @property
    def largest_shift(self) -> int:
        return (1 << self.shift_bits) - 1

    @property
    def sign_bit(self) -> int:
        """The sign's mask, which is also the count of non-negative codes."""
        return 1 << (self.bits - 1)

    @property
    def largest_code(self) -> int:
        """That of the largest value. The codes up to it are the ``magnitudes``."""
        barred = _NOT_FINITE[self.exponent_bits, self.mantissa_bits] if self.finite else 0
        return self.sign_bit - 1 - barred

    def with_sign(self, codes: Any, negative: Any) -> Any:
        """The codes of these magnitudes, or of their negatives where ``negative`` is 1."""
        return codes + negative * self.sign_bit

    @property
    def bias(self) -> int:
        return (1 << (self.exponent_bits - 1)) - 1 if self.has_zero else 1

    @property
    def unit(self) -> float:
        """The smallest positive value. Every value is a whole number of these."""
        return 2.0 ** (1 - self.bias - self.mantissa_bits)

    @property
    def largest_units(self) -> int:
        """The most that any stored bits can mean, whatever code and shift a fault makes of them."""
        exponent = max((1 << self.exponent_bits) - 2, 0)
        return ((2 << self.mantissa_bits) - 1) << exponent << self.largest_shift

    @property
    def largest(self) -> float:
        """The value at which a code saturates."""
        return float(_value_table(self)[self.largest_code])

    @property
    def smallest_normal(self) -> float:
        """Below this, values are evenly spaced."""
        return 2.0 ** (1 - self.bias)

    @property
    def is_integer(self) -> bool:
        """Whether all values are evenly spaced."""
        return self.exponent_bits <= 1 and not self.shift_bits

    @property
    def values(self) -> NDArray[np.float64]:
        """The value of every code, by code."""
        return _value_table(self).copy()

    @property
    def magnitudes(self) -> NDArray[np.float64]:
        """The values that are not negative, rising."""
        return self.values[: self.largest_code + 1]

    def contains(self, other: "Format") -> bool:
        """Whether it can hold, in its own units, every matrix that ``other`` can.

        >>> [Format.parse("e2m1").contains(Format.parse(name)) for name in ("int3", "int4")]
        [True, False]
        """
        ours, theirs = (_unit_table(fmt)[: fmt.largest_code + 1] for fmt in (self, other))
        beyond = np.arange(other.largest_shift + 1 if other.shift_bits > self.shift_bits else 1)
        return bool(np.isin(theirs[:, None] << beyond, ours).all())

    @property
    def bit_names(self) -> list[str]:
        """What each bit of a code is, the lowest first."""
        mantissa = [f"mantissa {bit}" for bit in range(self.mantissa_bits)]
        return [*mantissa, *(f"exponent {bit}" for bit in range(self.exponent_bits)), "sign"]

    @property
    def dtype(self) -> np.dtype[np.unsignedinteger[Any]]:
        return np.dtype(np.uint8 if self.bits <= 8 else np.uint16)

    def encode(
        self,
        values: ArrayLike,
        rounding: str = "nearest-even",
        seed: int | np.random.Generator = 0,
        shifts: ArrayLike | None = None,
    ) -> Codes:
        """Round in one step from the input's own precision. Overflow saturates.

        ``seed`` matters only to stochastic rounding. A format with shifts needs those of the tiles.
        """
        check_choice("rounding", rounding, ROUNDINGS)
        array = real_array(values)
        if (each := self._shift_of_each(shifts, array.shape)) is not None:
            array = array / (1 << each).astype(np.float32)
        flat = array.ravel()
        rng = np.random.default_rng(seed) if rounding == "stochastic" else None
        if not self.has_zero:
            return round_to_sign(array, rng)
        fast = rounding == "nearest-even" and flat.dtype in (np.float32, np.float64)
        codes = np.empty(flat.shape, self.dtype)
        step = _BLOCK_BYTES // (flat.itemsize if fast else 8)
        for start in range(0, flat.size, step):
            block, out = flat[start : start + step], codes[start : start + step]
            if fast:
                out[:] = round_by_adding(self, block)
            else:
                out[:] = round_magnitudes(self, block, rounding, rng)
            out |= np.signbit(block).view(np.uint8) * self.dtype.type(self.sign_bit)
        return codes.reshape(array.shape)

    def units(
        self, codes: ArrayLike, shifts: ArrayLike | None = None, dtype: DTypeLike = np.int64
    ) -> NDArray[np.int64]:
        """The exact value of each code, as a multiple of ``unit``. ``dtype`` must hold them."""
        return self._values_in(_unit_table(self).astype(dtype, copy=False), codes, shifts)

    def decode(self, codes: ArrayLike, shifts: ArrayLike | None = None) -> NDArray[np.float64]:
        """The value of each code; the two zeros keep their signs."""
        return self._values_in(_value_table(self), codes, shifts)

    def check_shifts(self, shifts: ArrayLike | None, shape: tuple[int, ...]) -> Shifts | None:
        """The shifts of a matrix of that shape: one for each tile, if the format has any."""
        if not self.shift_bits:
            if shifts is not None:
                raise AssocoreError(f"{self} has no shifts")
            return None
        array = np.asarray(shifts)
        fitting = len(shape) == 2 and array.shape == tile_grid(shape) and array.dtype.kind in "iu"
        if not fitting or array.min() < 0 or array.max() > self.largest_shift:
            raise AssocoreError(
                f"{self} needs a matrix, and for each of its {TILE} x {TILE} tiles "
                f"a shift from 0 to {self.largest_shift}"
            )
        return array.astype(np.uint8, copy=False)

    def _shift_of_each(
        self, shifts: ArrayLike | None, shape: tuple[int, ...]
    ) -> NDArray[np.int32] | None:
        checked = self.check_shifts(shifts, shape)
        return None if checked is None else shift_of_each(checked, shape)

    def _values_in(
        self, table: NDArray[Any], codes: ArrayLike, shifts: ArrayLike | None
    ) -> NDArray[Any]:
        values = _look_up(table, self.check_codes(codes))
        each = self._shift_of_each(shifts, values.shape)
        return values if each is None else values * (1 << each).astype(values.dtype)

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


def _look_up(table: NDArray[Any], codes: Codes) -> NDArray[Any]:
    """``table[codes]``. ``take`` is faster, but widens all the indices that it is given."""
    flat = codes.ravel()
    if flat.itemsize == 1 and table.itemsize < 8 and flat.size > 1 << 17 and not flat.size % 2:
        # Two codes at a time.
        pairs = np.arange(len(table) << 8, dtype=np.uint16).view(np.uint8)
        wide = table.take(pairs, mode="clip").view(f"u{2 * table.itemsize}")
        return _look_up(wide, flat.view(np.uint16)).view(table.dtype).reshape(codes.shape)
    values, step = np.empty(codes.size, table.dtype), _BLOCK_BYTES // 8
    for start in range(0, flat.size, step):
        table.take(flat[start : start + step], out=values[start : start + step], mode="wrap")
    return values.reshape(codes.shape)[()]


@cache
def _unit_table(fmt: Format) -> NDArray[np.int64]:
    if not fmt.has_zero:
        return np.array([1, -1])
    exponent, mantissa = np.divmod(np.arange(fmt.sign_bit, dtype=np.int64), 1 << fmt.mantissa_bits)
    normal = ((1 << fmt.mantissa_bits) + mantissa) << np.maximum(exponent - 1, 0)
    magnitudes = np.where(exponent == 0, mantissa, normal)
    return np.concatenate([magnitudes, -magnitudes])


@cache
def _value_table(fmt: Format) -> NDArray[np.float64]:
    magnitudes = _unit_table(fmt)[: fmt.sign_bit] * fmt.unit
    return np.concatenate([magnitudes, -magnitudes])
