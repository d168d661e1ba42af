"""The number formats of a product-unit memory, and rounding a network to them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from assocore.base.errors import check_choice, check_range
from assocore.golden.product.network import Network, Reals, wrap
from assocore.quant import ROUNDINGS, Codes, Format, fit_scale, round_matrix
from assocore.quant.blocks import RoundedMatrix
from assocore.quant.scale import Scale, check_scale
from assocore.spec.base_model import Integers
from assocore.spec.limits import MAX_COSINE_BITS, MAX_TABLE_BITS
from assocore.spec.model import ProductModel, as_exponent_format, max_hidden

DEFAULT_FORMAT = Format(2, 3)
DEFAULT_EXPONENT_FORMAT = Format(3, 3)


def exponent_scale(fmt: Format) -> float:
    """The scale at which the format's largest power of two stands for an exponent of 1.

    It ignores the exponents themselves, so that a retrained model fits the same core.

    >>> e3m2 = Format(3, 2)
    >>> 1 / (exponent_scale(e3m2) * e3m2.unit)
    256.0
    """
    return 2.0 ** (1 - fmt.largest_units.bit_length()) / fmt.unit


def cosine_table(table_bits: int, cosine_bits: int) -> Integers:
    """One turn in ``2 ** table_bits`` steps, with ``cosine_bits`` bits of magnitude.

    >>> cosine_table(3, 4).tolist()
    [15, 11, 0, -11, -15, -11, 0, 11]
    """
    check_range("the number of table bits", table_bits, 1, MAX_TABLE_BITS)
    check_range("the number of cosine bits", cosine_bits, 1, MAX_COSINE_BITS)
    angles = np.arange(1 << table_bits) * (2 * np.pi / (1 << table_bits))
    table: Integers = np.rint(np.cos(angles) * ((1 << cosine_bits) - 1)).astype(np.int64)
    return table


@dataclass(frozen=True)
class Precision:
    """How a network is stored. ``fmt`` and ``scale`` are those of the output weights."""

    fmt: Format = DEFAULT_FORMAT
    exponent_format: Format = DEFAULT_EXPONENT_FORMAT
    scale: Scale = "auto"
    rounding: str = "nearest-even"
    table_bits: int = 5
    cosine_bits: int = 4

    def __post_init__(self) -> None:
        check_choice("rounding", self.rounding, ROUNDINGS)
        cosine_table(self.table_bits, self.cosine_bits)
        check_scale(self.scale)
        as_exponent_format(self.exponent_format)

    @cached_property
    def cosine(self) -> Integers:
        return cosine_table(self.table_bits, self.cosine_bits)

    @cached_property
    def table(self) -> Reals:
        """The cosine table as values from -1 to 1."""
        return np.asarray(self.cosine / self.cosine[0], np.float32)

    @property
    def max_hidden(self) -> int:
        """The most units whose output sums a model can hold."""
        return max_hidden(self.fmt, int(self.cosine[0]))

    @property
    def largest(self) -> float:
        """The largest output weight at a scale of 1."""
        return self.fmt.largest * (1 << self.fmt.largest_shift)

    def scale_for(self, weights: Reals) -> float:
        if self.scale != "auto":
            return self.scale
        if self.fmt.shift_bits:
            return round_matrix(weights, self.fmt, rounding=self.rounding).scale
        return fit_scale(weights, self.fmt, self.rounding)

    def rounded(self, network: Network, scale: float, rng: np.random.Generator) -> Network:
        """The values that the network has once it is stored."""
        exponent_codes, (codes, _, shifts) = self._codes(network, scale, rng)
        exponents = self.exponent_format.decode(exponent_codes)
        exponents *= exponent_scale(self.exponent_format)
        weights, dtype = self.fmt.decode(codes, shifts) * scale, network.weights.dtype
        return Network(exponents.astype(dtype), weights.astype(dtype))

    def model(
        self, network: Network, scale: float | None = None, seed: int | np.random.Generator = 0
    ) -> ProductModel:
        """The quantised network, at ``scale`` if it was trained for one."""
        scale = self.scale_for(network.weights) if scale is None else scale
        exponent_codes, weights = self._codes(network, scale, np.random.default_rng(seed))
        return ProductModel(
            format=self.fmt,
            codes=weights.codes,
            shifts=weights.shifts,
            scale=scale,
            exponent_format=self.exponent_format,
            exponent_codes=exponent_codes,
            exponent_scale=exponent_scale(self.exponent_format),
            cosine=self.cosine,
        )

    def _codes(
        self, network: Network, scale: float, rng: np.random.Generator
    ) -> tuple[Codes, RoundedMatrix]:
        exponents = wrap(network.exponents) / exponent_scale(self.exponent_format)
        return (
            self.exponent_format.encode(exponents, self.rounding, rng),
            round_matrix(network.weights, self.fmt, scale, self.rounding, rng),
        )
