"""A user's project as a design. It is built from copies, so that the cache sees every edit."""

import os
import re
from dataclasses import replace
from pathlib import Path

from assocore.base.cache import digest
from assocore.base.errors import AssocoreError
from assocore.base.files import reporting
from assocore.fpga.names import check_identifier
from assocore.hdl.pins import connections
from assocore.sim.data_files import quoted_names
from assocore.sim.design import HARNESS, Design
from assocore.sim.ports import Modules, Port, checked_ports, extra_connections
from assocore.sim.rtl import Project, Rtl
from assocore.spec.core import CoreConfig
from assocore.spec.registers import ADDRESS_BITS

_INCLUDE = re.compile(rb'`include\s*"([^"]+)"')
_INCLUDE_BY_MACRO = re.compile(rb"`include\s*`")
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def user_design(rtl: Rtl, config: CoreConfig, simulator: str) -> Design:
    """The top module's ports say how wide its streams are, and whether it has a trace."""
    check_identifier(rtl.top)
    project = Project.of(rtl)
    copies = _Copies(project)
    for path in project.files:
        # Verilator's configuration files mean nothing to any other tool.
        if path.suffix != ".vlt" or simulator == "verilator":
            copies.add_source(path)
    modules = copies.parse(simulator)
    while project.libraries and copies.add_from_libraries(modules.undefined(rtl.top)):
        modules = copies.parse(simulator)
    if HARNESS in modules.names:
        raise AssocoreError(f"the module name {HARNESS} is taken by the bench; rename yours")
    config, ports = checked_ports(modules, rtl.top, config)
    wide = ports["s_axi_awaddr"].width > ADDRESS_BITS
    config = replace(config, mailbox=wide and ports.get("irq") == Port(1, is_input=False))
    extra = extra_connections(ports, connections(config), rtl.ties)
    connected = {*connections(config), *extra}
    return Design(
        rtl.top,
        config,
        "trace_valid" in ports,
        copies.sources,
        copies.includes,
        copies.origins,
        extra,
        tuple(name for name, port in ports.items() if port.is_input and name not in connected),
        tuple(project.folders),
        wide,
    )


class _Copies:
    """The files under plain names, since tools pass names through shells and into C++."""

    def __init__(self, project: Project) -> None:
        self._project, self._folders = project, project.folders
        macros = "".join(f"`define {name} {text}\n" for name, text in project.macros.items())
        self.sources = {"defines.v": os.fsencode(macros)}
        self.includes: dict[str, bytes] = {}
        self.origins: dict[str, Path] = {}

    def add_source(self, path: Path) -> None:
        name = f"rtl{len(self.sources)}_{_plain(path)}"
        self.sources[name] = self._read(name, path, self._folders)

    def add_from_libraries(self, modules: set[str]) -> bool:
        """Whether any of these modules has a file that was not there yet."""
        count = len(self.sources)
        for module in sorted(modules):
            path = _find([f"{module}.v", f"{module}.sv"], self._project.libraries)
            if path and _shown(path) not in self.origins.values():
                self.add_source(path)
        return len(self.sources) > count

    def parse(self, simulator: str) -> Modules:
        texts = [*self.sources.values(), *self.includes.values()]
        if any(map(_INCLUDE_BY_MACRO.search, texts)):
            # Any string may then be the name of an include.
            for name in quoted_names(texts):
                path = _find([name], self._folders)
                if path and not Path(name).is_absolute() and ".." not in Path(name).parts:
                    self.includes[name] = self._read(name, path, self._folders)
        verilog = [name for name in self.sources if not name.endswith(".vlt")]
        return Modules(self.sources | self.includes, verilog, simulator)

    def _read(self, name: str, path: Path, folders: list[Path]) -> bytes:
        folders = [path.parent, *folders]

        def gather(match: re.Match[bytes]) -> bytes:
            if (included := _find([os.fsdecode(match[1])], folders)) is None:
                return match[0]
            copy = f"include_{digest([bytes(included.resolve())])[:8]}_{_plain(included)}"
            if copy not in self.includes:
                self.includes[copy] = b""
                self.includes[copy] = self._read(copy, included, folders)
            return b'`include "%s"' % copy.encode()

        self.origins[name] = _shown(path)
        with reporting("read", path):
            return _INCLUDE.sub(gather, path.read_bytes().removeprefix(_BYTE_ORDER_MARK))


def _find(names: list[str], folders: list[Path]) -> Path | None:
    return next(
        filter(os.path.isfile, (folder / name for folder in folders for name in names)), None
    )


def _shown(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _plain(path: Path) -> str:
    return re.sub(r"[^\w.]", "_", path.name[-100:], flags=re.ASCII)
