"""The ports of a user's top module: reading, checking and connecting them."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pyslang
from pyslang import ast, parsing, syntax

from assocore.base.errors import AssocoreError
from assocore.hdl.pins import pins
from assocore.sim.design import Tie, write_files
from assocore.sim.trace import traced_config
from assocore.spec.core import CoreConfig
from assocore.spec.limits import STREAM_WIDTHS

# The host drives or checks these if they are there, and gives the other optional inputs zeros.
_BYTE_FLAGS = {
    "s_axis_tkeep": "s_axis_tkeep",
    "s_axis_tstrb": "s_axis_tkeep",
    "m_axis_tkeep": "m_axis_tkeep",
    "m_axis_tstrb": "m_axis_tstrb",
}
_ZEROED = ("s_axi_awprot", "s_axi_arprot", "s_axis_tuser", "s_axis_tid", "s_axis_tdest")
_PREDEFINED = {"verilator": ["VERILATOR", "verilator", "verilator3"], "icarus": ["__ICARUS__"]}
_BASES = {"b": 2, "o": 8, "d": 10, "h": 16}


@dataclass(frozen=True)
class Port:
    width: int
    is_input: bool


class Modules:
    """What slang makes of ``compiled``, which may include the other ``files``."""

    def __init__(self, files: Mapping[str, bytes], compiled: Sequence[str], simulator: str) -> None:
        options = parsing.PreprocessorOptions()
        options.predefines = _PREDEFINED[simulator]
        self._sources = pyslang.SourceManager()
        with tempfile.TemporaryDirectory() as folder:
            write_files(files, Path(folder))
            paths = [str(Path(folder, name)) for name in compiled]
            self._tree = syntax.SyntaxTree.fromFiles(paths, self._sources, pyslang.Bag([options]))

    @property
    def has_errors(self) -> bool:
        return any(diagnostic.isError() for diagnostic in self._tree.diagnostics)

    @cached_property
    def names(self) -> list[str]:
        return [definition.name for definition in self._compiled("").getDefinitions()]

    def undefined(self, top: str) -> set[str]:
        """The modules that are used below ``top`` and defined nowhere."""
        found = self._compiled(top).getAllDiagnostics()
        return {str(each.args[0]) for each in found if each.code == pyslang.Diags.UnknownModule}

    def ports(self, top: str) -> dict[str, Port]:
        compilation = self._compiled(top)
        return {
            port.name: Port(port.type.bitWidth, port.direction == ast.ArgumentDirection.In)
            for instance in compilation.getRoot().topInstances
            for port in instance.body.portList
            if port.kind == ast.SymbolKind.Port
        }

    def _compiled(self, top: str) -> ast.Compilation:
        options = ast.CompilationOptions()
        options.topModules = {top} if top else set()
        compilation = ast.Compilation(pyslang.Bag([options]))
        compilation.addSyntaxTree(self._tree)
        return compilation


def checked_ports(
    modules: Modules, top: str, config: CoreConfig
) -> tuple[CoreConfig, dict[str, Port]]:
    """The core with the streams of ``top``, and its ports, if it has those of the data sheet."""
    ports = modules.ports(top)
    if probes := ports.get("s_axis_tdata"):
        if probes.width in STREAM_WIDTHS:
            config = replace(config, stream_width=probes.width)
        elif probes.width:
            widths = ", ".join(map(str, STREAM_WIDTHS))
            raise AssocoreError(
                f"s_axis_tdata of {top} is {probes.width} bits wide, and must be one of {widths}"
            )
    needed = {pin.name: Port(pin.width, pin.is_input) for pin in pins(replace(config, trace=False))}
    missing = [name for name in needed if name not in ports]
    if modules.has_errors and (missing or not all(port.width for port in ports.values())):
        # The simulator has the last word, and names the line.
        return config, needed
    if missing:
        cores = [name for name in modules.names if modules.ports(name).keys() >= needed.keys()]
        hint = f" ({', '.join(cores)} would do)" if cores else ""
        if top not in modules.names:
            raise AssocoreError(
                f"none of the given files has a module {top}; name it with --top{hint}"
            )
        if missing == [name for name in needed if name.startswith("s_axi_")]:
            raise AssocoreError(
                f"{top} has no s_axi bus, over which cosim identifies a core; give --top the core "
                f"inside it{hint}, with --preloaded to use the weights that it starts with"
            )
        raise AssocoreError(f"{top} lacks ports of the data sheet: {', '.join(missing)}")
    octets = config.stream_width // 8
    needed |= {name: Port(octets, name.startswith("s")) for name in _BYTE_FLAGS if name in ports}
    for name, port in needed.items():
        found = ports[name]
        if found.is_input != port.is_input:
            raise AssocoreError(f"{name} of {top} must be an {'in' if port.is_input else 'out'}put")
        # A wider address only repeats the map.
        if found.width < port.width or (found.width > port.width and not name.endswith("addr")):
            raise AssocoreError(
                f"{name} of {top} is {found.width} bits wide, and must be {port.width}"
            )
    if "trace_valid" in ports:
        traced_config(
            config, {name[6:]: port.width for name, port in ports.items() if name[:6] == "trace_"}
        )
    return config, ports


def extra_connections(
    ports: Mapping[str, Port], standard: Mapping[str, str], ties: Mapping[str, int | str]
) -> dict[str, str | Tie]:
    """For each port beyond the ``standard`` ones that is connected, its signal or its value."""
    extra: dict[str, str | Tie] = {name: _BYTE_FLAGS[name] for name in _BYTE_FLAGS if name in ports}
    free = [
        name for name, port in ports.items() if port.is_input and name not in {*standard, *extra}
    ]
    extra |= {name: Tie(ports[name].width, 0) for name in free if name in _ZEROED}
    for name, value in ties.items():
        if name not in free:
            raise AssocoreError(
                f"--tie {name}: that is no extra input of the top module, "
                f"which has {', '.join(free) or 'none'}"
            )
        extra[name] = str(value) if value in ("aclk", "aresetn") else _tie(name, value, ports[name])
    return extra


def _tie(name: str, value: int | str, port: Port) -> Tie:
    text = str(int(value) if isinstance(value, int) else value).lower()
    try:
        based = re.fullmatch(r"\d*'([bodh])(\w+)", text)
        number = int(based[2], _BASES[based[1]]) if based else int(text, 0)
    except ValueError:
        raise AssocoreError(
            f"--tie {name}={value}: give a number such as 1, 0x1f or 4'b0101, or aclk or aresetn"
        ) from None
    if not 0 <= number < 1 << port.width:
        raise AssocoreError(f"--tie {name}={value}: the port has {port.width} bits")
    return Tie(port.width, number)
