"""The top module's ports, under the names from which tools infer its buses."""

from dataclasses import dataclass

from amaranth import Shape
from amaranth.lib.wiring import In

from assocore.hdl.core import core_signature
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
    """The clock, the synchronous reset, then each bus or lone signal."""
    found = [Pin("", "aclk", 1, True), Pin("", "aresetn", 1, True)]
    for (*bus, signal), member in core_signature(config).members.flatten():
        if member.is_port:
            width = Shape.cast(member.shape).width
            found.append(Pin("".join(map(str, bus)), str(signal), width, member.flow == In))
    return found


def connections(config: CoreConfig) -> dict[str, str]:
    """Each port of a core but for its trace, with a test bench's signal for it."""
    return {pin.name: pin.name for pin in pins(config) if pin.bus != "trace"}
