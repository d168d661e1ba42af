"""Neuron states: rows of -1 and +1, written as strings of 0 and 1 with neuron 0 first."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assocore.base.errors import AssocoreError, check_range
from assocore.spec.limits import MAX_PATTERNS, check_neurons

States = NDArray[np.int8]
# The rows and columns of a state that is an image.
Shape = tuple[int, int]


def as_states(table: ArrayLike, name: str = "the patterns") -> States:
    """A table of 0/1, -1/+1 or booleans as rows of -1 and +1. A vector is one row."""
    try:
        array = np.atleast_2d(table)
    except ValueError as error:
        raise AssocoreError(f"{name}: the rows differ in length") from error
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise AssocoreError(
            f"{name}: expected a table of numbers with one pattern a row, "
            f"not {array.dtype} of shape {array.shape}"
        )
    check_range(f"{name}: the number of rows", len(array), 1, MAX_PATTERNS)
    check_neurons(array.shape[1])
    high, zero, minus = array == 1, array == 0, array == -1
    if not (known := high | zero | minus).all():
        stray = array.flat[known.argmin()]
        raise AssocoreError(f"{name}, {_first(~known)}: {stray} is not 0, 1 or -1")
    if zero.any() and minus.any():
        raise AssocoreError(
            f"{name} has both 0 ({_first(zero)}) and -1 ({_first(minus)}); "
            "use 0/1 or -1/+1 throughout"
        )
    return from_flags(high)


def from_flags(high: NDArray[Any]) -> States:
    """+1 for 1 or true, and -1 for 0 or false."""
    return high.astype(np.int8) * np.int8(2) - np.int8(1)


def state_string(state: States) -> str:
    return ((state > 0).view(np.uint8) + np.uint8(ord("0"))).tobytes().decode()


def size_text(shape: tuple[int, ...]) -> str:
    """The size of an image as people write it, the width first."""
    return f"{shape[1]} x {shape[0]}"


def other_layer(layer: str) -> str:
    return "y" if layer == "x" else "x"


def _first(flags: NDArray[np.bool_]) -> str:
    row, column = np.unravel_index(flags.argmax(), flags.shape)
    return f"row {row + 1}, column {column + 1}"
