"""Where Yosys puts each memory of a core, worked out by the scoring of its ``memory_libmap``.

Every kind of RAM cell that can hold a memory is scored at every width, and the lowest score wins.
The cells' shapes and prices are those of Yosys's own libraries.
"""

import math
from dataclasses import dataclass, replace

from assocore.fpga.devices import ECP5, ICE40_HX, ICE40_UP, XC7, Family
from assocore.spec.layout import SHALLOW_DEPTH, SMALL_STORE_DEPTH, StoreLayout, ceil_div


@dataclass(frozen=True)
class Memory:
    """``copies`` equal memories. Each has ``enables`` write enables, or none if it is a ROM.

    A ``bank`` reads and writes at one address, and never both at once, and may ask for ``block``
    RAM. Nothing depends on the bits of ``filling`` in each word.
    """

    name: str
    depth: int
    width: int
    copies: int = 1
    enables: int = 1
    readers: int = 1
    bank: bool = False
    block: bool = False
    filling: int = 0


@dataclass(frozen=True)
class Cell:
    """A RAM primitive: ``size`` of a ``resource``, with ``depth`` words at its first width.

    Each further width halves the depth. ``byte`` bits share a write enable; 0 means all. Beside
    its write port it has ``readers`` ports, and if ``shared``, the write port can read too.
    ``by_width`` is the part of its ``price`` that goes with the bits in use. Unless it
    ``gives_old`` words while another port writes them, logic has to.
    """

    resource: str
    size: int
    price: int
    depth: int
    widths: tuple[int, ...]
    byte: int = 0
    readers: int = 1
    shared: bool = False
    by_width: int = 0
    gives_old: bool = True


@dataclass(frozen=True)
class Placement:
    """One memory in ``count`` of a resource: lutram, bram, spram, or bits of logic.

    Where cells are ``stacked`` for depth, 2:1 multiplexers join their outputs.
    """

    memory: Memory
    resource: str
    count: int
    stacked: int = 1
    bypassed: bool = False

    @property
    def multiplexers(self) -> int:
        return (self.stacked - 1) * self.memory.width * self.memory.readers


def _lut_rams(widest: Cell, modes: int) -> list[Cell]:
    """Each further mode has twice the words, of half the bits."""
    return [
        replace(widest, depth=widest.depth << at, widths=(widest.widths[0] >> at,))
        for at in range(modes)
    ]


_PARITY_WIDTHS = (1, 2, 4, 9, 18, 36, 72)
_ICE40_RAM = Cell("bram", 1, 64, 2048, (2, 4, 8, 16), byte=1, gives_old=False)
_CELLS = {
    ECP5.synthesis: [
        Cell("lutram", 6, 4, 16, (4,)),
        Cell("bram", 1, 128, 1 << 14, _PARITY_WIDTHS[:5], byte=9, shared=True, gives_old=False),
        Cell("bram", 1, 128, 1 << 11, _PARITY_WIDTHS[3:6], byte=9, gives_old=False),
    ],
    ICE40_HX.synthesis: [_ICE40_RAM],
    ICE40_UP.synthesis: [
        _ICE40_RAM,
        Cell("spram", 1, 2048, 1 << 14, (16,), byte=4, readers=0, shared=True),
    ],
    XC7.synthesis: [
        *_lut_rams(Cell("lutram", 4, 8, 32, (8,), readers=0, shared=True, by_width=8), 4),
        *_lut_rams(Cell("lutram", 4, 8, 32, (4,), shared=True, by_width=8), 3),
        *_lut_rams(Cell("lutram", 4, 7, 32, (2,), readers=3, shared=True, by_width=7), 2),
        *_lut_rams(Cell("lutram", 4, 8, 32, (6,), by_width=7), 2),
        Cell("bram", 4, 513, 1 << 16, (1,), byte=9, shared=True),
        Cell("bram", 2, 257, 1 << 15, _PARITY_WIDTHS[:6], byte=9, shared=True),
        Cell("bram", 1, 129, 1 << 14, _PARITY_WIDTHS[:5], byte=9, shared=True),
        Cell("bram", 2, 257, 1 << 15, _PARITY_WIDTHS, byte=9),
        Cell("bram", 1, 129, 1 << 14, _PARITY_WIDTHS[:6], byte=9),
    ],
}


def bank_memory(layout: StoreLayout) -> Memory:
    shape = (layout.depth, layout.bank_bits, layout.used_banks, layout.word_tiles)
    return Memory(str(layout.store), *shape, bank=True, block=layout.asks_for_block_ram)


def place(memory: Memory, family: Family) -> Placement:
    """The choice that Yosys makes for one copy of ``memory``."""
    bits = memory.depth * memory.width
    only = "bram" if memory.block else None
    if family is ECP5 and memory.bank and SHALLOW_DEPTH < memory.depth <= SMALL_STORE_DEPTH:
        # As the script for the ECP5 has it.
        only = only or "lutram"
    lowest = bits if memory.enables else bits / (64 if family is XC7 else 16)
    best, lowest = Placement(memory, "logic", bits), math.inf if only else lowest
    for cell in _CELLS[family.synthesis]:
        if only not in (None, cell.resource):
            continue
        if not (cell.readers or memory.bank) or (cell.resource == "lutram" and not memory.enables):
            continue
        score, placement = _best_width(memory, cell)
        if score < lowest:
            best, lowest = placement, score
    return best


def _best_width(memory: Memory, cell: Cell) -> tuple[float, Placement]:
    bypass = bool(memory.enables) and not (memory.bank or cell.gives_old)
    if memory.bank and cell.shared:
        replicas, emulation = 1, 0
    else:
        # A reader with a port of its own costs a point, and a bypass three for each port.
        emulation = memory.readers + (3 + 3 * memory.readers if bypass else 0)
        replicas = ceil_div(memory.readers, cell.readers + (cell.shared and not memory.enables))
    options: list[tuple[float, Placement]] = []
    for halvings, width in enumerate(cell.widths):
        byte = min(cell.byte or width, width) if memory.enables else 1
        parts = memory.enables or 1
        padded = parts * ceil_div(memory.width // parts, byte) * byte
        stacked = ceil_div(memory.depth, cell.depth >> halvings)
        cells = ceil_div(stacked * padded, width) * replicas
        placement = Placement(memory, cell.resource, cells * cell.size, stacked, bypass)
        glue = placement.multiplexers + (stacked * memory.enables if stacked > 1 else 0)
        score = (cell.price - cell.by_width) * cells + glue / 2 + 2 * emulation
        score += cell.by_width * stacked * memory.width / width * replicas
        # Yosys keeps the score to beat as an integer.
        if not options or score < int(options[-1][0]):
            options.append((score, placement))
    return options[-1]
