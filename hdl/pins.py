"""A core with the port names from which vendor tools and cocotbext-axi infer its buses."""

from dataclasses import dataclass
from typing import Any

from amaranth import ClockDomain, ClockSignal, Elaboratable, Module, ResetSignal, Shape, Signal
from amaranth.lib.wiring import In

from assocore.hdl.core import Core, core_signature
from assocore.spec.core import CoreConfig


@dataclass(frozen=True)
class Pin:
    """A port of the top module, such as the ``signal`` ``tdata`` of the ``bus`` ``s_axis``."""

    bus: str
    signal: str
    width: int
    is_input: bool

    @property
    def name(self) -> str:
        return f"{self.bus}_{self.signal}" if self.bus else self.signal


def pins(config: CoreConfig) -> list[Pin]:
    """The clock, the synchronous reset, then each bus."""
    found = [Pin("", "aclk", 1, True), Pin("", "aresetn", 1, True)]
    for bus, port in core_signature(config).members.items():
        if port.is_port:
            found.append(Pin("", bus, 1, False))
            continue
        for signal, member in port.signature.members.items():
            found.append(Pin(bus, signal, Shape.cast(member.shape).width, member.flow == In))
    return found


class PinnedCore(Elaboratable):
    """``ports`` has a signal for each of the ``pins``."""

    def __init__(self, config: CoreConfig) -> None:
        self._config = config
        self.ports = [Signal(pin.width, name=pin.name) for pin in pins(config)]

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.domains.sync = ClockDomain()
        m.submodules.core = core = Core(self._config)
        clock, reset, *ports = self.ports
        m.d.comb += [ClockSignal().eq(clock), ResetSignal().eq(~reset)]
        for pin, outer in zip(pins(self._config)[2:], ports, strict=True):
            inner = getattr(getattr(core, pin.bus) if pin.bus else core, pin.signal)
            m.d.comb += inner.eq(outer) if pin.is_input else outer.eq(inner)
        return m
