"""The registers and RAMs in our Verilog, made reachable so that a simulation can upset them."""

import re
from dataclasses import dataclass

from assocore.fpga.names import DEFAULT_TOP

# The Verilog has no `always @*`, so each `reg` is a flip-flop or a RAM.
_REG = re.compile(r"(?m)^  (?:output )?reg +(?:\[\S+\] )?\w+(?: \[\S+\])?")


@dataclass(frozen=True)
class Flop:
    """A register, or a RAM of ``depth`` words. ``path`` names its instance below the core."""

    path: tuple[str, ...]
    name: str
    width: int
    depth: int
    # Its place in the simulator's list, and the bytes that a word takes there.
    index: int
    word_bytes: int

    @property
    def bits(self) -> int:
        return self.width * self.depth

    def offset(self, bit: int) -> int:
        """Where a bit lies in the simulator's memory, in bits."""
        word, place = divmod(bit, self.width)
        return 8 * self.word_bytes * word + place


def exposed(verilog: str) -> str:
    """The Verilog with every register and RAM open to writes from C++."""
    return _REG.sub(r"\g<0> /* verilator public_flat_rw */", verilog)


def find_flops(listing: str) -> list[Flop]:
    """From the simulator's list: a line of scope, name, width, depth and word size for each."""
    flops = []
    for index, line in enumerate(listing.splitlines()):
        scope, name, *numbers = line.split()
        width, depth, word_bytes = map(int, numbers)
        path = tuple(scope.partition(f"{DEFAULT_TOP}.core")[2].split(".")[1:])
        flops.append(Flop(path, name, width, depth, index, word_bytes))
    return sorted(flops, key=lambda flop: (flop.path, flop.name))
