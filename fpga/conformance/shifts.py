"""Tile shifts under which the tiles of a row can cancel, so that a wrong shift changes a state."""

from typing import Any

import numpy as np

from assocore.quant import Format
from assocore.quant.tiles import TILE, Shifts, tile_grid
from assocore.spec.base_model import Integers
from assocore.spec.model import Model

# Four weights can cancel one whose shift is greater by two.
_LEAST_WIDTH = 3


def uniform_shifts(fmt: Format, shape: tuple[int, ...], shift: Any) -> Shifts | None:
    """That shift for each tile of a matrix, if the format has shifts."""
    return np.full(tile_grid(shape), shift, np.uint8) if fmt.shift_bits else None


def shift_bands(model: Model, rng: np.random.Generator) -> list[Shifts | None]:
    """Random shifts from overlapping ranges that cover all, each followed by its complement.

    Thresholds can cancel any sum. Without them, the fewer tiles a row has, the narrower a range.
    """
    fmt, grid = model.format, tile_grid(model.codes.shape)
    if not fmt.shift_bits:
        return [None]
    width = levels = fmt.largest_shift + 1
    if model.thresholds("y") is None:
        width = min(max(min(grid) // 8, _LEAST_WIDTH), levels)
    lows = [min(low, levels - width) for low in range(0, levels // 2, width - 1)]
    bands = [rng.integers(low, low + width, grid, np.uint8) for low in lows]
    return [shifts for band in bands for shifts in (band, band ^ fmt.largest_shift)]


def with_fine_tile(shifts: Shifts | None, columns: int, rng: np.random.Generator) -> Shifts | None:
    """With no shift in one whole tile of each row, so that a sum can be a single unit from zero."""
    if shifts is None or columns <= 2 * TILE:
        return shifts
    fine = shifts.copy()
    fine[:, rng.integers(columns // TILE)] = 0
    return fine


def shifts_for_powers(fmt: Format, sums: Integers, columns: int) -> Shifts | None:
    """The largest shifts with which each row can add up to its sum, a power of two or zero."""
    largest = np.abs(np.pad(sums, (0, -len(sums) % TILE))).reshape(-1, TILE).max(axis=1)
    powers = np.array([[max(size.bit_length() - 1, 0)] for size in largest.tolist()])
    return uniform_shifts(fmt, (len(sums), columns), powers.clip(max=fmt.largest_shift))
