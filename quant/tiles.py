"""The aligned 4 x 4 tiles of a matrix. A tile is a word of RAM, and its weights share a shift."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

TILE = 4

# One for each tile, in the tiles' own rows and columns.
Shifts = NDArray[np.uint8]


def tile_grid(shape: tuple[int, ...]) -> tuple[int, ...]:
    """The tiles down and across a matrix. Those at its edges may be partly empty."""
    return tuple(-(-size // TILE) for size in shape)


def shift_of_each(shifts: Shifts, shape: tuple[int, ...]) -> NDArray[np.int32]:
    """For each weight of a matrix, the shift of its tile."""
    return shifts.astype(np.int32).repeat(TILE, 1).repeat(TILE, 0)[: shape[0], : shape[1]]


def cut_tiles(matrix: NDArray[Any], tile_rows: int = TILE) -> NDArray[Any]:
    """A copy with a row for each tile, in row-major order. Zeros fill the tiles at the edges."""
    padded = np.pad(matrix, ((0, -len(matrix) % tile_rows), (0, -matrix.shape[1] % TILE)))
    tiles = padded.reshape(len(padded) // tile_rows, tile_rows, -1, TILE)
    return tiles.swapaxes(1, 2).reshape(-1, tile_rows * TILE)
