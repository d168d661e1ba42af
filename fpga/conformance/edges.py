"""Weights that put every sum on the edge of zero, so that a port shows an error in any one bit.

A state shows only the sign of its sum. So each probe is recalled twice: with all its sums at zero,
where the least error one way changes a state, and with all at the nearest value that gives the
other state, where the least error the other way does.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from assocore.fpga.conformance.host import Host
from assocore.quant import Codes, Format
from assocore.quant.tiles import TILE
from assocore.spec.model import Model
from assocore.spec.recalls import Request

Trial = tuple[Model, Request]
# The rows that get extreme weights: several for each accumulator, and few enough to load quickly.
_EXTREME_ROWS = 4 * TILE
_WRITE_CYCLES = 4


def complementary(fmt: Format, shape: tuple[int, ...], rng: np.random.Generator) -> list[Codes]:
    """Matrices in which each bit of each weight is 0 and is 1, its sign while it is not zero."""
    top, negative = fmt.largest_code, rng.integers(2, size=shape, dtype=fmt.dtype)
    if not fmt.has_zero:
        return [negative, 1 - negative]
    if top == 1:
        return [fmt.with_sign(*code) for code in ((1, negative), (1, 1 - negative), (0, negative))]
    codes = fmt.with_sign(rng.integers(1, top, size=shape, dtype=fmt.dtype), negative)
    return [codes, codes ^ ((1 << fmt.bits) - 1)]


def extreme_rows(fmt: Format, inputs: Any, rng: np.random.Generator) -> list[Codes]:
    """Rows of zeros and the largest codes; rows whose terms climb, and then fall again; and rows
    whose terms cancel in pairs, so that a carry runs the whole length of each first adder.
    """
    shape, top = (_EXTREME_ROWS, len(inputs)), fmt.largest_code
    ends = fmt.with_sign(rng.integers(2, size=shape) * top, rng.integers(2, size=shape))
    falling = (np.arange(len(inputs)) >= len(inputs) // 2) ^ (inputs < 0)
    negative = falling ^ rng.integers(2, size=(_EXTREME_ROWS, 1)).astype(np.bool_)
    climbing = fmt.with_sign(top - rng.integers(1 + (top > 1), size=shape), negative)
    row, column = np.indices(shape)
    sizes = rng.integers(min(top, 1), top + 1, size=shape)[row, column // 2]
    cancelling = fmt.with_sign(sizes, (row // TILE + column + (inputs < 0)) % 2)
    return [rows.astype(fmt.dtype) for rows in (ends, climbing, cancelling)]


def load_cycles(host: Host) -> int:
    return _WRITE_CYCLES * sum(s.tiles * s.tile_words for s in host.config.stores.values())


async def compare_all(host: Host, trials: Iterable[Trial]) -> None:
    for model, request in trials:
        await host.compare(model, request)
