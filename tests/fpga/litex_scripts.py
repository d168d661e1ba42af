"""Plays scripts on LiteX SoCs around bundles, all in one build of LiteX's simulator.

The argument is a JSON list of SoCs. Each has its bundle's ``top``, the ``options`` of its bus, and
a ``script`` of steps for a 32-bit Wishbone master, such as a CPU has. Each word read is printed.
"""

import json
import logging
import sys
import textwrap
from functools import reduce
from importlib import import_module
from operator import and_
from pathlib import Path

from litex.build.generic_platform import Pins
from litex.build.io import CRG
from litex.build.sim import SimPlatform
from litex.gen import LiteXModule
from litex.soc.integration.soc import SoCRegion
from litex.soc.integration.soc_core import SoCMini
from litex.soc.interconnect import wishbone
from migen import Array, Display, Finish, If, Signal
from tools import build_simulator, simulate

STEPS = ("read", "write", "poll")


class Soc(SoCMini):
    def __init__(self, platform, top, options):
        super().__init__(platform, 1e6, integrated_sram_size=0x400, with_ctrl=False, **options)
        self.host = wishbone.Interface(data_width=32, address_width=32)
        self.bus.add_master("host", self.host)
        wrapper = import_module(f"{top}_litex")
        example = textwrap.dedent(wrapper.__doc__.split("::\n\n")[1].split("\n\n")[0])
        exec(example, {**vars(wrapper), "SoCRegion": SoCRegion, "self": self})
        self.memory.add_dmas(self.bus)
        self.finalize()

    def address(self, name, offset):
        """``name`` is a region's, or a CSR's of the wrapper."""
        if name in self.bus.regions:
            return self.bus.regions[name].origin + offset
        bank = self.csr.regions["memory"]
        before = bank.obj[: [csr.name for csr in bank.obj].index(name)]
        return bank.origin + offset + sum(4 * -(-csr.size // 32) for csr in before)


class Player(LiteXModule):
    """A poll reads until the word is not zero. The bus rests for a cycle after each access."""

    def __init__(self, number, soc, script):
        bus, at, self.done = soc.host, Signal(max=len(script) + 1), Signal()
        steps = [
            (STEPS.index(step), soc.address(*place) // 4, word) for step, place, word in script
        ]
        step = Signal(2)
        for signal, column in zip(
            (step, bus.adr, bus.dat_w), zip(*steps, strict=True), strict=True
        ):
            self.comb += signal.eq(Array(column)[at])
        self.comb += [self.done.eq(at == len(script)), bus.stb.eq(bus.cyc), bus.sel.eq(15)]
        self.comb += bus.we.eq(step == STEPS.index("write"))
        self.sync += bus.cyc.eq(~self.done & ~(bus.cyc & bus.ack))
        self.sync += If(
            bus.cyc & bus.ack,
            If(step == STEPS.index("read"), Display(f"soc {number} %0d %0d", bus.dat_r, bus.err)),
            If((step != STEPS.index("poll")) | (bus.dat_r != 0), at.eq(at + 1)),
        )


logging.disable(logging.INFO)
design = LiteXModule()
design.platform = platform = SimPlatform("SIM", [("sys_clk", 0, Pins(1))])
design.crg = CRG(platform.request("sys_clk"))
finished, cycle = [], Signal(20, name="cycle")
for number, each in enumerate(json.loads(Path(sys.argv[1]).read_text())):
    soc = Soc(platform, each["top"], each["options"])
    player = Player(number, soc, each["script"])
    design.submodules += [soc, player]
    finished.append(player.done)
design.sync += [cycle.eq(cycle + 1), If(reduce(and_, finished) | (cycle == 100_000), Finish())]
build_simulator(design, Path.cwd() / "gateware", "O0")
print(simulate(Path.cwd() / "gateware"))
