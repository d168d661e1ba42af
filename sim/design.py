"""The Verilog under test, inside the harness that the cocotb bench drives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from assocore.fpga.names import DEFAULT_TOP
from assocore.fpga.render import render
from assocore.fpga.verilog import core_verilog
from assocore.hdl.pins import connections
from assocore.sim.transcript import MARK
from assocore.spec.core import CoreConfig
from assocore.spec.registers import ADDRESS_BITS, MAILBOX_ADDRESS_BITS

HARNESS = "assocore_harness"


@dataclass(frozen=True)
class Tie:
    width: int
    value: int


@dataclass(frozen=True)
class Design:
    """``sources`` to compile and the ``includes`` that they name, all for one folder.

    A user's design also has the ``origins`` of those copies, more ``connections`` to signals or
    constants, ``open_inputs`` that nothing drives, and the ``folders`` of its data files.
    With ``wide_addresses`` the host could reach a mailbox, even if there is no ``irq``.
    """

    top: str
    config: CoreConfig
    trace: bool
    sources: Mapping[str, bytes]
    includes: Mapping[str, bytes] = field(default_factory=dict)
    origins: Mapping[str, Path] = field(default_factory=dict)
    connections: Mapping[str, str | Tie] = field(default_factory=dict)
    open_inputs: tuple[str, ...] = ()
    folders: tuple[Path, ...] = ()
    wide_addresses: bool = False

    @classmethod
    def generated(cls, config: CoreConfig) -> Self:
        return cls(DEFAULT_TOP, config, config.trace, {"core.v": core_verilog(config).encode()})

    @cached_property
    def files(self) -> dict[str, bytes]:
        """Everything that a build reads, the harness first."""
        tied = {port: name for name, (port, _) in self._ties.items()}
        wide = self.wide_addresses or self.config.mailbox
        context = {
            "harness": HARNESS,
            "top": self.top,
            "config": self.config,
            "address_bits": MAILBOX_ADDRESS_BITS if wide else ADDRESS_BITS,
            "connections": {**connections(self.config), **self.connections, **tied},
            "ties": {name: tie.width for name, (_, tie) in self._ties.items()},
            "trace": [f"trace_{f.name}" for f in self.config.trace_fields if self.trace],
            "mark": MARK,
        }
        harness = render("harness.v", context, Path(__file__).with_name("templates"))
        return {"harness.v": harness.encode(), **self.sources, **self.includes}

    @property
    def compiled(self) -> list[str]:
        """The names of the files to compile; the others are included."""
        return ["harness.v", *self.sources]

    @property
    def plusargs(self) -> list[str]:
        return [f"+assocore_{name}={tie.value:x}" for name, (_, tie) in self._ties.items()]

    def in_users_terms(self, message: str) -> str:
        """A tool's message, with the user's own paths for the names of their copies."""
        for name in sorted(self.origins, key=len, reverse=True):
            message = message.replace(f"./{name}", name).replace(name, str(self.origins[name]))
        return message

    @property
    def _ties(self) -> dict[str, tuple[str, Tie]]:
        ties = [(port, tie) for port, tie in self.connections.items() if isinstance(tie, Tie)]
        return {f"tie{number}": tie for number, tie in enumerate(ties)}


def write_files(files: Mapping[str, bytes], folder: Path) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text)
