"""How a store is cut into tiles and spread over banks of RAM.

Block RAM bounds the size of a memory, so one copy of W serves both directions. Small tiles were
chosen over large square ones for three reasons: the transposing wires stay within one bank, few
accumulators are needed, and the memory image is the same for any number of lanes. Every bank has a
single port, as the iCE40's large RAMs require.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from assocore.quant.packing import Words, pack, pack_bits, unpack, unpack_bits, word_count
from assocore.quant.tiles import TILE, Shifts, cut_tiles
from assocore.spec.faults import Store
from assocore.spec.protection import Code

_Field = TypeVar("_Field", bound=np.generic)
SHALLOW_DEPTH, SMALL_STORE_DEPTH, SMALL_STORE_BITS = 32, 64, 32 * 1024


def ceil_div(count: int, size: int) -> int:
    return -(-count // size)


def log2(power_of_two: int) -> int:
    return power_of_two.bit_length() - 1


@dataclass(frozen=True)
class Tiling:
    """A ``rows`` x ``columns`` matrix of ``bits``-wide fields, as RAM words.

    A word is one tile of ``tile_rows`` x 4 fields, then its shift if there are ``shift_bits``, then
    the check bits of its ``code``. Tiles, and the sites in a tile, count in row-major order. Tiles
    at the edges are filled up with zeros.
    """

    store: Store
    rows: int
    columns: int
    bits: int
    protection: str = field(default="none", kw_only=True)
    shift_bits: int = field(default=0, kw_only=True)

    @property
    def tile_rows(self) -> int:
        return TILE if self.store.holds_codes else 1

    @cached_property
    def code(self) -> Code:
        """One wrong threshold or answer spoils a recall, so any protection gives each SECDED."""
        if self.protection != "none" and not self.store.holds_codes:
            return Code("secded", self.sites, self.bits, self.sites)
        codewords = self.sites if self.protection == "parity" else 1
        return Code(self.protection, self.sites, self.bits, codewords, self.shift_bits)

    @property
    def sites(self) -> int:
        """Fields in a tile."""
        return self.tile_rows * TILE

    @property
    def tile_bits(self) -> int:
        """Without the check bits."""
        return self.code.data_bits

    @property
    def tile_words(self) -> int:
        """32-bit bus words in a tile."""
        return word_count(self.tile_bits)

    @property
    def tiles_down(self) -> int:
        return ceil_div(self.rows, self.tile_rows)

    @property
    def tiles_across(self) -> int:
        return ceil_div(self.columns, TILE)

    @property
    def tiles(self) -> int:
        return self.tiles_down * self.tiles_across

    @property
    def stored_bits(self) -> int:
        """All that faults can hit, with the check bits and the filling."""
        return self.tiles * self.code.word_bits

    def locate(self, row: int, column: int) -> tuple[int, int]:
        """A field's tile, and its site there."""
        (down, row), (across, column) = divmod(row, self.tile_rows), divmod(column, TILE)
        return down * self.tiles_across + across, row * TILE + column

    def cut(self, fields: NDArray[_Field], shifts: NDArray[Any] | None = None) -> NDArray[_Field]:
        """A copy of the matrix with a row for each tile, which ends with any shift."""
        tiles = cut_tiles(fields, self.tile_rows)
        if not self.shift_bits:
            return tiles
        assert shifts is not None, "this store has shifts"
        return np.column_stack([tiles, shifts.ravel().astype(tiles.dtype)])

    def join(self, tiles: NDArray[_Field]) -> NDArray[_Field]:
        """The matrix of fields in the rows that ``cut`` gives."""
        grid = tiles[:, : self.sites].reshape(-1, self.tiles_across, self.tile_rows, TILE)
        padded = grid.swapaxes(1, 2).reshape(-1, self.tiles_across * TILE)
        return padded[: self.rows, : self.columns]

    def shifts(self, tiles: NDArray[_Field]) -> NDArray[_Field] | None:
        """The shifts in the rows that ``cut`` gives, if there are any."""
        return tiles[:, -1].reshape(-1, self.tiles_across) if self.shift_bits else None

    def pack(self, tiles: NDArray[np.integer[Any]]) -> Words:
        """Rows of ``cut`` as rows of bus words. The core adds the check bits."""
        words = pack(tiles[:, : self.sites], self.bits)
        if self.shift_bits:
            words = np.pad(words, ((0, 0), (0, self.tile_words - words.shape[1])))
            words[:, -1] |= tiles[:, -1].astype(np.uint32) << self.code.field_bits % 32
        return words

    def unpack(self, words: Words) -> NDArray[np.int64]:
        """The reverse of ``pack``."""
        words = words.reshape(-1, self.tile_words)
        fields = unpack(words, self.bits, self.sites)
        if not self.shift_bits:
            return fields
        return np.hstack([fields, unpack(words, self.shift_bits, 1, offset=self.code.field_bits)])

    def to_tiles(self, fields: NDArray[np.integer[Any]], shifts: Shifts | None = None) -> Words:
        """The matrix as a row of bus words for each tile."""
        return self.pack(self.cut(fields, shifts))


@dataclass(frozen=True)
class StoreLayout(Tiling):
    """Tiles in banks of RAM, read a window at a time.

    A window wider than a word takes one word from each of several banks. If the store is
    ``transposable``, word (i, j) lies in bank (i + j) mod ``banks``, so that neighbouring words
    are in different banks along rows and along columns alike; otherwise in bank j mod ``banks``.

    A bank's word is one tile. For a window higher than a tile it is a square of ``fold`` x ``fold``
    tiles, in row-major order, each with its own check bits.
    """

    window_rows: int
    window_columns: int
    transposable: bool = False

    @property
    def fold(self) -> int:
        return ceil_div(self.window_rows, self.tile_rows)

    @property
    def word_tiles(self) -> int:
        return self.fold**2

    @property
    def bank_bits(self) -> int:
        """The width of a bank."""
        return self.word_tiles * self.code.word_bits

    @property
    def banks(self) -> int:
        return ceil_div(self.window_columns, TILE * self.fold)

    @property
    def used_banks(self) -> int:
        """A window wider than the matrix leaves the last banks empty. They are not built."""
        down, across = self._words
        return min(self.banks, across + (down - 1) * self.transposable)

    @property
    def window_parts(self) -> tuple[int, int]:
        """The bits of a window's row and of its column that choose a part of the words read."""
        rows, columns = self.fold * self.tile_rows, self.fold * TILE * self.banks
        return log2(rows // self.window_rows), log2(columns // self.window_columns)

    @property
    def skew(self) -> int:
        """How many rows of words pass before the order of the banks repeats."""
        return self.banks if self.transposable else 1

    @property
    def reads(self) -> tuple[int, int]:
        """The windows side by side in the transposed matrix, and in the matrix."""
        wide = self.window_columns
        return ceil_div(self.rows, wide), ceil_div(self.columns, wide)

    @property
    def states_circulate(self) -> bool:
        """Whether a ring of registers is a cheaper way than a rotator to skew the states."""
        return max(self.reads) <= 2 * log2(self.skew)

    @property
    def multiplexes_last(self) -> bool:
        """Short codes are transposed in the cycle, and in the LUTs, that begin to decode them."""
        return self.store.holds_codes and self.bits <= 4

    @property
    def stride(self) -> int:
        """The words that each bank has of one row of them."""
        return ceil_div(self._words[1], self.banks)

    @property
    def depth(self) -> int:
        """Words in each bank: two or more, since an address has at least one bit."""
        return max(ceil_div(self._words[0], self.skew) * self.skew * self.stride, 2)

    @property
    def asks_for_block_ram(self) -> bool:
        """Whether the Verilog tells the tools to use block RAM.

        They do that for deep banks by themselves, and may then choose a larger kind of it. Shallow
        banks belong in LUT RAM, as does a small store that would fill an eighth of its blocks.
        """
        small = self.used_banks * self.depth * self.bank_bits <= SMALL_STORE_BITS
        return (SMALL_STORE_DEPTH if small else SHALLOW_DEPTH) < self.depth < 1024

    def to_banks(self, tiles: Words) -> list[Words]:
        """The tiles of ``to_tiles`` as each bank in use holds them, with their check bits."""
        data = unpack_bits(tiles)[:, : self.tile_bits].view(np.bool_)
        if self.code.checks:
            data = np.hstack([data, self.code.check(data.T).T])
        rows, columns = np.divmod(np.arange(len(tiles)), self.tiles_across)
        (i, down), (j, across) = np.divmod(rows, self.fold), np.divmod(columns, self.fold)
        banks = np.zeros((self.used_banks, self.depth, self.word_tiles, data.shape[1]), np.bool_)
        address = (i // self.skew * self.stride + j // self.banks) * self.skew + i % self.skew
        banks[(i % self.skew + j) % self.banks, address, down * self.fold + across] = data
        return [pack_bits(bank.reshape(self.depth, -1)) for bank in banks]

    @property
    def _words(self) -> tuple[int, int]:
        """The matrix's rows and columns of words."""
        return ceil_div(self.tiles_down, self.fold), ceil_div(self.tiles_across, self.fold)
