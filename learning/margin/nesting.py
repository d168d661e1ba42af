"""Models of one format as models of another, whose grid contains it."""

from dataclasses import replace
from typing import Any

import numpy as np

from assocore.learning.rounding import MatrixModel, whole_thresholds
from assocore.quant import Format
from assocore.quant.tiles import tile_grid

# The coarse formats that a wider one may borrow a model from. None contains an earlier one.
_COARSE = tuple(
    map(Format.parse, ("e1m3", "e2m1", "e1m2", "e2m0", "e1m1", "e1m0s2", "e1m0s1", "e1m0"))
)


def inner_formats(fmt: Format) -> list[Format]:
    """The coarse formats that it contains, the finest first."""
    return [inner for inner in _COARSE if inner != fmt and fmt.contains(inner)]


def blank_in(model: MatrixModel, fmt: Format) -> MatrixModel:
    """The model's patterns in another format, with all codes and shifts zero."""
    shifts = np.zeros(tile_grid(model.codes.shape), np.uint8) if fmt.shift_bits else None
    return replace(model, format=fmt, codes=np.zeros(model.codes.shape, fmt.dtype), shifts=shifts)


def widened(model: MatrixModel, fmt: Format) -> MatrixModel:
    """The same memory in ``fmt``, which contains its format. Every recall stays as it is.

    Its weights go to the top of the range, where a faulty bit can enlarge them least.
    """
    blank, inner = blank_in(model, fmt), model.format
    units, shifts = model.units(), blank.shifts
    if model.shifts is not None and fmt.shift_bits >= inner.shift_bits:
        units, shifts = inner.element.units(model.codes), model.shifts
    largest = inner.element.largest_units << (0 if shifts is model.shifts else inner.largest_shift)
    doublings = (round(fmt.largest / fmt.unit) // largest).bit_length() - 1
    codes = fmt.element.encode((units << doublings) * fmt.unit)
    if shifts is not None:
        spare = fmt.largest_shift - (inner.largest_shift if shifts is model.shifts else 0)
        shifts, doublings = shifts + np.uint8(spare), doublings + spare
    thresholds: dict[str, Any] = {
        f"{layer}_thresholds": whole_thresholds(
            values * (fmt.unit * 2.0**doublings), codes.size // len(values), fmt, 1
        )
        for layer in model.layers
        if (values := model.thresholds(layer)) is not None
    }
    scale = model.scale * inner.unit / (fmt.unit * 2.0**doublings)
    return replace(blank, codes=codes, shifts=shifts, scale=scale, **thresholds)
