"""From real values to the codes of a format."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from assocore.base.errors import AssocoreError

if TYPE_CHECKING:
    from assocore.quant.format import Format


def check_finite(values: NDArray[Any]) -> None:
    if not np.isfinite(values).all():
        raise AssocoreError("NaN and infinity cannot be encoded: every code is a finite number")


def round_to_sign(values: NDArray[Any], rng: np.random.Generator | None) -> NDArray[np.uint8]:
    """Binary codes. Both zeros give +1, and stochastic rounding has no bias between -1 and +1."""
    check_finite(values)
    limit = 0 if rng is None else rng.uniform(-1, 1, values.shape)
    return np.asarray(values < limit, np.uint8)


def round_magnitudes(
    fmt: "Format", values: NDArray[Any], rounding: str, rng: np.random.Generator | None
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


def round_by_adding(fmt: "Format", values: NDArray[Any]) -> NDArray[Any]:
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
