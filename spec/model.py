"""A trained, quantised memory of each kind: all that recall and the hardware need."""

import math
from dataclasses import dataclass
from os import PathLike
from typing import Any, ClassVar, get_args

import numpy as np
from numpy.typing import NDArray

from assocore.base.errors import AssocoreError, check_range
from assocore.quant import Codes, Format
from assocore.spec.base_model import BaseModel, Integers, Stored, code_matrix, integer_vector
from assocore.spec.faults import HIDDEN_ROW, LAYER_ROW, Store
from assocore.spec.limits import MAX_COSINE_BITS, MAX_NEURONS, MAX_TABLE_BITS
from assocore.spec.nearest import NearestModel
from assocore.spec.states import same_states


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Recurrent(BaseModel):
    """A memory whose one matrix has a row for each neuron of y and a column for each of x.

    An imported one keeps what it was rounded from: ``real_weights``, and the ``real_thresholds``
    of y, which those of x may follow. Recall never reads them.
    """

    y_thresholds: Integers | None = None
    real_weights: NDArray[np.floating[Any]] | None = None
    real_thresholds: NDArray[np.floating[Any]] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        both = self.p + self.n * self.memory.bidirectional
        shapes = {"real_weights": [self.codes.shape], "real_thresholds": [(self.p,), (both,)]}
        for name, allowed in shapes.items():
            if (given := getattr(self, name)) is not None:
                values = np.asarray(given)
                fitting = values.shape in allowed and values.dtype.kind == "f"
                if not (fitting and np.isfinite(values).all()):
                    raise AssocoreError(f"{name} must be finite floats of shape {allowed[0]}")
                self._set(name, values)

    @property
    def n(self) -> int:
        return int(self.codes.shape[1])

    @property
    def p(self) -> int:
        return int(self.codes.shape[0])

    @property
    def neuron_rows(self) -> dict[int, int]:
        return {LAYER_ROW[layer]: self.size(layer) for layer in self.layers}

    def stored(self) -> Stored:
        if self.y_thresholds is None:
            return super().stored()
        bits = threshold_bits(self.n, self.p, self.format)
        rows = np.zeros((len(self.layers), max(self.n, self.p)), np.int64)
        for layer in self.layers:
            rows[LAYER_ROW[layer], : self.size(layer)] = np.asarray(self.thresholds(layer))
        return super().stored() | {Store.THRESHOLDS: (rows & ((1 << bits) - 1), bits)}

    def _check_thresholds(self) -> None:
        for layer in self.layers:
            if (values := self.thresholds(layer)) is not None:
                limit = threshold_limit(self.p if layer == "x" else self.n, self.format)
                name = f"{layer}_thresholds"
                self._set(name, integer_vector(name, values, self.size(layer), limit))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BamModel(_Recurrent):
    """A bidirectional memory. ``codes`` is p x n.

    Thresholds are integers in the format's unit; a model has them for both layers or for neither.
    """

    kind: ClassVar[str] = "bam"

    x_thresholds: Integers | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.x_thresholds is None) != (self.y_thresholds is None):
            raise AssocoreError("give thresholds for both layers or for neither")
        self._check_thresholds()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class HopfieldModel(_Recurrent):
    """One layer that feeds itself. ``codes`` is n x n, and row i holds the weights into neuron i.

    The matrix need not be symmetric, and its diagonal is stored but never added. A probe is called
    x and the neurons y, so the stored patterns are in both; ``y`` may be left out.
    """

    kind: ClassVar[str] = "hopfield"

    def __post_init__(self) -> None:
        if self.y is None:
            self._set("y", self.x)
        super().__post_init__()
        if self.n != self.p:
            raise AssocoreError(
                f"a Hopfield network needs a square matrix, not {self.p} x {self.n}"
            )
        if self.x is not None and self.y is not None:
            self.memory.check_paired(not same_states(self.x, self.y))
        self._check_thresholds()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ProductModel(BaseModel):
    """A memory with H product units between x and y.

    ``exponent_codes`` is H x n and ``codes``, the output weights, H x p. An exponent is its decoded
    code times ``exponent_scale``, a power of two. ``cosine`` holds one turn, a phase of 2, in a
    power-of-two number of steps.
    """

    kind: ClassVar[str] = "product"

    exponent_format: Format
    exponent_codes: Codes
    exponent_scale: float
    cosine: Integers

    def __post_init__(self) -> None:
        self._set("exponent_format", as_exponent_format(self.exponent_format))
        exponents = code_matrix("exponent_codes", self.exponent_codes, self.exponent_format)
        self._set("exponent_codes", exponents)
        super().__post_init__()
        if len(exponents) != len(self.codes):
            raise AssocoreError(
                "exponent_codes and codes must both have a row for each hidden unit"
            )
        if isinstance(self.exponent_scale, bool) or math.frexp(self.exponent_scale)[0] != 0.5:
            raise AssocoreError("the exponents' scale must be a power of two")
        self._set("exponent_scale", float(self.exponent_scale))
        check_range("the number of bits in a phase", self.phase_bits, 1, 48)
        steps = np.size(self.cosine)
        if steps.bit_count() != 1 or not 2 <= steps <= 1 << MAX_TABLE_BITS:
            raise AssocoreError(
                f"the cosine table must have a power of two of steps, 2 to {1 << MAX_TABLE_BITS}"
            )
        self._set(
            "cosine", integer_vector("cosine", self.cosine, steps, (1 << MAX_COSINE_BITS) - 1)
        )
        if self.hidden > max_hidden(self.format, int(np.abs(self.cosine).max())):
            raise AssocoreError(
                "the output sums could exceed 64 bits; use a format with fewer exponent bits, "
                "a narrower cosine table or fewer hidden units"
            )

    @property
    def n(self) -> int:
        return int(self.exponent_codes.shape[1])

    @property
    def p(self) -> int:
        return int(self.codes.shape[1])

    @property
    def hidden(self) -> int:
        return len(self.codes)

    @property
    def neuron_rows(self) -> dict[int, int]:
        return {HIDDEN_ROW: self.hidden}

    @property
    def formats(self) -> dict[str, Format]:
        return super().formats | {"exponent_codes": self.exponent_format}

    def stored(self) -> Stored:
        exponents = self.exponent_codes, self.exponent_format.bits
        return super().stored() | {Store.EXPONENTS: exponents}

    @property
    def phase_bits(self) -> int:
        """A whole turn is ``2 ** phase_bits`` of the exponent format's unit."""
        return 1 - round(math.log2(self.exponent_scale) + math.log2(self.exponent_format.unit))


Model = BamModel | HopfieldModel | ProductModel | NearestModel
MODELS: dict[str, type[Model]] = {model.kind: model for model in get_args(Model)}


def check_model(model: object) -> None:
    """Refuse what is not a model, such as the name of its file."""
    if not isinstance(model, BaseModel):
        hint = "; read a file with load_model" if isinstance(model, str | PathLike) else ""
        raise AssocoreError(f"expected a model, not a {type(model).__name__}{hint}")


def as_exponent_format(fmt: Format | str) -> Format:
    """That format, if product units can have their exponents in it."""
    fmt = Format.of(fmt)
    if fmt.shift_bits or not fmt.has_zero:
        raise AssocoreError(
            f"exponents cannot be {fmt}: they need a code for zero, and have no shifts. "
            "Give the exponents an eXmY; the output weights take any format"
        )
    return fmt


def threshold_limit(fan_in: int, fmt: Format) -> int:
    """The largest threshold: one more than any sum, so that it can pin a neuron."""
    return fan_in * fmt.largest_units + 1


def threshold_bits(n: int, p: int, fmt: Format) -> int:
    """The width of a stored threshold, in two's complement. Both layers share it."""
    return threshold_limit(max(n, p), fmt).bit_length() + 1


def max_hidden(fmt: Format, largest_cosine: int) -> int:
    """The most product units whose output sums leave seven of 64 bits for a gain and the sign."""
    return min(((1 << 56) - 1) // (fmt.largest_units * max(largest_cosine, 1)), MAX_NEURONS)
