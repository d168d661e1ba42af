"""A LiteX SoC around a bundle: VexRiscv, a ROM, a RAM, a UART, a timer and two DMAs."""

from litex.build.generic_platform import IOStandard, Pins, Subsignal
from litex.build.io import CRG
from litex.build.sim import SimPlatform
from litex.gen import LiteXModule
from litex.soc.cores.clock import ECP5PLL
from litex.soc.integration.soc import SoCRegion
from litex.soc.integration.soc_core import SoCCore
from litex_boards.platforms import radiona_ulx3s
from migen import ClockDomain, Display, Finish, If, Signal

CLOCK_HZ = 50_000_000


class Soc(SoCCore):
    """``wrapper`` is the bundle's ``AssociativeMemory``."""

    def __init__(self, platform, wrapper, **options):
        super().__init__(
            platform,
            CLOCK_HZ,
            cpu_type="vexriscv",
            integrated_rom_size=0x10000,
            integrated_sram_size=0x4000,
            timer_uptime=True,
            **options,
        )
        self.memory = wrapper(platform)
        region = SoCRegion(origin=0x9000_0000, size=0x1000, cached=False)
        self.bus.add_slave("memory", self.memory.bus, region)
        self.irq.add("memory")
        self.memory.add_dmas(self.bus)


class SimulatedSoc(Soc):
    """It stops after ``cycles``, so that firmware that hangs cannot hang the simulator."""

    def __init__(self, wrapper, cycles, **options):
        serial = [
            Subsignal(f"{end}_{name}", Pins(bits))
            for end in ("source", "sink")
            for name, bits in (("valid", 1), ("ready", 1), ("data", 8))
        ]
        platform = SimPlatform("SIM", [("sys_clk", 0, Pins(1)), ("serial", 0, *serial)])
        super().__init__(platform, wrapper, uart_name="sim", **options)
        self.crg = CRG(platform.request("sys_clk"))
        cycle = Signal(32)
        self.sync += cycle.eq(cycle + 1)
        self.sync += If(cycle == cycles, Display(f"\\n> stopped after {cycles} cycles"), Finish())


class Ulx3sSoc(Soc):
    """For the board with the ECP5-85F. The button F1 resets it."""

    def __init__(self, wrapper):
        platform = radiona_ulx3s.Platform(device="LFE5U-85F")
        super().__init__(platform, wrapper)
        self.crg = crg = LiteXModule()
        crg.cd_sys = ClockDomain("sys")
        crg.pll = ECP5PLL()
        crg.pll.register_clkin(platform.request("clk25"), 25e6)
        crg.pll.create_clkout(crg.cd_sys, CLOCK_HZ)
        self.comb += crg.pll.reset.eq(platform.request("rst"))
        # While its GPIO0 is low, the ESP32 may load a bitstream of its own. That pin is F1 or L2,
        # by the board's revision, and LiteX names only the first.
        platform.add_extension([("wifi_gpio0", 1, Pins("L2"), IOStandard("LVCMOS33"))])
        self.comb += [platform.request("wifi_gpio0", number).eq(1) for number in (0, 1)]
