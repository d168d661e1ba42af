"""Probes with unknown bits, which are the state 0 once they have been checked."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assocore.base.errors import AssocoreError
from assocore.spec.states import States, as_states, check_table

_STRING_VALUES = {"0": 0.0, "1": 1.0, "?": np.nan}


def as_probe_states(table: ArrayLike, mask: ArrayLike | None = None) -> States:
    """Rows of -1, +1 and, for an unknown bit, 0.

    An unknown bit is NaN, ``?`` in a bit string, or set in ``mask``, as in a masked array. A mask
    of one row serves every probe. A 0 in ``table`` is a known bit, as in any table of 0 and 1.

    >>> as_probe_states(["10?1"], mask=[0, 0, 0, 1]).tolist()
    [[1, -1, 0, 0]]
    """
    # Asking for the module of masked arrays imports it, which a plain array can be spared.
    if type(table) is not np.ndarray and isinstance(table, np.ma.MaskedArray):
        table = np.where(np.ma.getmaskarray(table), np.float32("nan"), table.data)
    elif isinstance(table, list | tuple) and table and all(isinstance(r, str) for r in table):
        table = [_bit_values(str(text)) for text in table]
    try:
        array = np.atleast_2d(table)
    except ValueError as error:
        raise AssocoreError("the probes: the rows differ in length") from error
    if array.dtype.kind not in "biuf" or (mask is None and array.dtype.kind != "f"):
        return as_states(table, "the probes")
    check_table(array.shape, "the probes")
    unknown = np.isnan(array) | (mask is not None and _flags(mask, array.shape))
    states = as_states(np.where(unknown, True, array), "the probes")
    states[unknown] = 0
    return states


def with_nan(states: States) -> NDArray[Any]:
    """Checked probes in a form that ``recall`` takes: as they are, or with NaN for unknown bits."""
    return states if states.all() else np.where(states == 0, np.float32("nan"), states)


def _bit_values(text: str) -> list[float]:
    try:
        return [_STRING_VALUES[character] for character in text]
    except KeyError as error:
        raise AssocoreError(f"the probes: {error} in a bit string is not 0, 1 or ?") from error


def _flags(mask: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    flags = as_states(mask, "the mask") > 0
    if flags.shape not in (shape, (1, shape[1])):
        raise AssocoreError(
            f"the mask is {len(flags):,} x {flags.shape[1]:,} bits; give one row of {shape[1]:,}, "
            f"or one for each of the {shape[0]:,} probes"
        )
    return flags
