"""The registers and RAMs in our Verilog, made reachable so that a simulation can upset them."""

import re
from dataclasses import dataclass

from assocore.fpga.names import DEFAULT_TOP

# The Verilog has no `always @*`, so each `reg` is a flip-flop or a RAM.
_REG = re.compile(r"(?m)^  reg (?:signed )?(?:\[(\d+):0\] )?(\w+)(?: \[(\d+):0\])?")
_MODULE = re.compile(r"(?ms)^module (\w+)\(.*?^endmodule")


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


def find_flops(verilog: str, listing: str) -> list[Flop]:
    """From the simulator's list, which has a line of scope, name and word size for each."""
    shapes = {
        (module[1], name): (int(top or 0) + 1, int(last or 0) + 1)
        for module in _MODULE.finditer(verilog)
        for top, name, last in _REG.findall(module[0])
    }
    flops = []
    for index, line in enumerate(listing.splitlines()):
        scope, name, word_bytes = line.split()
        path = tuple(scope.partition(f"{DEFAULT_TOP}.core")[2].split(".")[1:])
        width, depth = shapes[f"{DEFAULT_TOP}__{'_'.join(path) or 'core'}", name]
        flops.append(Flop(path, name, width, depth, index, int(word_bytes)))
    return sorted(flops, key=lambda flop: (flop.path, flop.name))
