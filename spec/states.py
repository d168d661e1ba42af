"""Neuron states: rows of -1 and +1, written as strings of 0 and 1 with neuron 0 first.

In a probe that has been checked, the state 0 is an unknown bit.
"""

from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assocore.base.errors import AssocoreError, check_range
from assocore.spec.limits import MAX_PATTERNS, check_neurons

States = NDArray[np.int8]

_BLOCK_STATES, _MOST_COPIED = 1 << 24, 1 << 26
_DIGITS = bytes.maketrans(b"\xff\0\1", b"001")
_PROBE_DIGITS = bytes.maketrans(b"\xff\0\1", b"0?1")


def as_states(table: ArrayLike, name: str = "the patterns") -> States:
    """A table of 0/1, -1/+1 or booleans as rows of -1 and +1. A vector is one row.

    They are a copy, unless the table is ``shareable``.
    """
    if isinstance(table, str | PathLike):
        raise AssocoreError(f"{name}: expected a table of numbers; read a file with read_patterns")
    try:
        array = np.atleast_2d(table)
    except ValueError as error:
        raise AssocoreError(f"{name}: the rows differ in length") from error
    if array.dtype.kind not in "biuf":
        raise AssocoreError(f"{name}: expected a table of numbers, not of {array.dtype}")
    check_table(array.shape, name)
    ones, zeros, minuses = (
        sum(np.count_nonzero(array[rows] == value) for rows in row_blocks(array))
        for value in (1, 0, -1)
    )
    if ones + zeros + minuses < array.size:
        unknown = (array != 1) & (array != 0) & (array != -1)
        stray = array.flat[unknown.argmax()]
        raise AssocoreError(f"{name}, {_first(unknown)}: {stray} is not 0, 1 or -1")
    if zeros and minuses:
        raise AssocoreError(
            f"{name} has both 0 ({_first(array == 0)}) and -1 ({_first(array == -1)}); "
            "use 0/1 or -1/+1 throughout"
        )
    copy = array.size <= _MOST_COPIED or array.flags.writeable
    return shareable(from_flags(array) if zeros else array.astype(np.int8, copy=copy))


def shareable(states: States) -> States:
    """Make a table of over 64 MiB read-only, so that ``as_states`` need not copy it."""
    if states.size > _MOST_COPIED:
        states.flags.writeable = False
    return states


def row_blocks(table: NDArray[Any]) -> list[slice]:
    """Its rows in a few blocks. The largest table has 800 MB, so no temporary may be as large."""
    step = _BLOCK_STATES // table.shape[1]
    return [slice(first, first + step) for first in range(0, len(table) or 1, step)]


def same_states(first: States, second: States) -> bool:
    return first.shape == second.shape and all(
        np.array_equal(first[rows], second[rows]) for rows in row_blocks(first)
    )


def check_table(shape: tuple[int, ...], name: str) -> None:
    """Refuse a shape that no table of patterns may have."""
    if len(shape) != 2:
        raise AssocoreError(
            f"{name}: expected a table of numbers with one pattern per row, not the shape {shape}"
        )
    check_range(f"{name}: the number of rows", shape[0], 1, MAX_PATTERNS)
    check_neurons(shape[1])


def from_flags(high: NDArray[Any]) -> States:
    """+1 for 1 or true, and -1 for 0 or false."""
    states = high.astype(np.int8)
    states += states
    states -= 1
    return states


def packed_states(*tables: States) -> NDArray[np.void]:
    """Each row, through all of these tables, as one item to sort or compare."""
    parts = [[np.packbits(it[rows] > 0, axis=1) for rows in row_blocks(it)] for it in tables]
    whole = [blocks[0] if len(blocks) == 1 else np.concatenate(blocks) for blocks in parts]
    packed = np.ascontiguousarray(whole[0] if len(whole) == 1 else np.hstack(whole))
    return packed.view(f"V{packed.shape[1]}").ravel()


def state_keys(states: States) -> list[bytes]:
    """Each row as a key for a dictionary."""
    keys: list[bytes] = packed_states(states).tolist()
    return keys


def state_string(state: States) -> str:
    return state.astype(np.int8, copy=False).tobytes().translate(_DIGITS).decode()


def probe_string(probe: States) -> str:
    """As ``state_string``, with ``?`` for the state 0."""
    return probe.astype(np.int8, copy=False).tobytes().translate(_PROBE_DIGITS).decode()


def other_layer(layer: str) -> str:
    return "y" if layer == "x" else "x"


def _first(flags: NDArray[np.bool_]) -> str:
    row, column = np.unravel_index(flags.argmax(), flags.shape)
    return f"row {row + 1}, column {column + 1}"
