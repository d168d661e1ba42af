"""The Verilog under test, inside the harness that the cocotb bench drives."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from assocore.base.cache import digest
from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath, reporting
from assocore.fpga.names import DEFAULT_TOP, check_identifier
from assocore.fpga.verilog import core_verilog
from assocore.sim.header import module_headers
from assocore.spec.config import CoreConfig
from assocore.spec.registers import ADDRESS_BITS

HARNESS = "assocore_harness"
_HARNESS_FILE = Path(__file__).with_name("templates") / "harness.v"
_INCLUDE = re.compile(rb'`include\s*"([^"]+)"')
_MEMORY_IMAGES = (".mem", ".hex")
_CONNECTION = re.compile(r"\.(aclk|aresetn|[sm]_axis?_\w+)\(")
# Optional AXI inputs that a user's version may have, with the values that AXI gives absent ones.
_TIES = {
    **dict.fromkeys(("s_axis_tkeep", "s_axis_tstrb"), "4'hf"),
    **dict.fromkeys(("s_axi_awprot", "s_axi_arprot"), "3'd0"),
    **dict.fromkeys(("s_axis_tuser", "s_axis_tid", "s_axis_tdest"), "0"),
}


@dataclass(frozen=True)
class Design:
    """Source files by name, and the files that they include or read, all for one flat folder."""

    top: str
    kind: str
    trace: bool
    sources: dict[str, bytes]
    includes: dict[str, bytes]
    images: tuple[Path, ...] = ()
    ties: tuple[str, ...] = ()

    @classmethod
    def generated(cls, config: CoreConfig) -> Self:
        sources = {"core.v": core_verilog(config).encode()}
        return cls(DEFAULT_TOP, config.kind, config.trace, sources, {})

    @classmethod
    def from_files(cls, paths: Sequence[StrPath], top: str, kind: str) -> Self:
        """A user's Verilog. It has a trace port if its top module has the port ``trace_valid``."""
        check_identifier(top)
        files = list(dict.fromkeys(Path(path).absolute() for path in paths))
        folders = list(dict.fromkeys(path.parent for path in files))
        sources: dict[str, bytes] = {}
        includes: dict[str, bytes] = {}
        for number, path in enumerate(files):
            sources[f"rtl{number}_{_plain(path)}"] = _read(path, folders, includes)
        ports = _ports(module_headers(sources.values(), includes), top)
        images = [f for d in folders for f in sorted(d.iterdir()) if f.suffix in _MEMORY_IMAGES]
        ties = tuple(port for port in _TIES if port in ports)
        return cls(top, kind, "trace_valid" in ports, sources, includes, tuple(images), ties)

    def files(self) -> dict[str, bytes]:
        """Everything that a build reads, the harness first."""
        trace = "HIDDEN_TRACE" if self.kind == "product" else "TRACE"
        macros = [f"CORE {self.top}", f"ADDRESS_BITS {ADDRESS_BITS}", *[trace] * self.trace]
        harness = "".join(f"`define {macro}\n" for macro in macros) + _HARNESS_FILE.read_text()
        ties = "".join(f".{port}({_TIES[port]}), " for port in self.ties)
        harness = harness.replace(".aresetn(", f"{ties}.aresetn(", 1)
        harness += "".join(f"`undef {macro.split()[0]}\n" for macro in macros)
        return {"harness.v": harness.encode(), **self.sources, **self.includes}

    @property
    def compiled(self) -> list[str]:
        """The names of the files to compile; the others are included."""
        return ["harness.v", *self.sources]

    def key(self) -> list[str | bytes]:
        return [part for item in self.files().items() for part in item]

    def write(self, folder: Path) -> list[str]:
        """Put the files in ``folder`` and return the names to compile."""
        for name, text in self.files().items():
            (folder / name).write_bytes(text)
        return self.compiled


def _ports(headers: dict[str, set[str]], top: str) -> set[str]:
    """The ports of ``top``, if it has all that the harness connects."""
    if HARNESS in headers:
        raise AssocoreError(f"the module name {HARNESS} is taken by the bench; rename yours")
    needed = list(dict.fromkeys(_CONNECTION.findall(_HARNESS_FILE.read_text())))
    cores = [name for name, ports in headers.items() if ports.issuperset(needed)]
    hint = f" ({', '.join(cores)} would do)" if cores else ""
    if top not in headers:
        raise AssocoreError(f"none of the given files has a module {top}; name it with --top{hint}")
    ports = headers[top]
    missing = [port for port in needed if port not in ports]
    # A macro may stand for any ports, and then the simulator has the last word.
    if not missing or any(word.startswith("`") for word in ports):
        return ports
    if missing == [port for port in needed if port.startswith("s_axi_")]:
        raise AssocoreError(
            f"{top} has no s_axi bus, over which cosim identifies a core; give --top the core "
            f"inside it{hint}, with --preloaded to use the weights that it starts with"
        )
    raise AssocoreError(f"{top} lacks ports of the data sheet: {', '.join(missing)}")


def _plain(path: Path) -> str:
    """Tools pass file names through shells and into C++, so they get plain ones."""
    return re.sub(r"[^\w.]", "_", path.name[-100:], flags=re.ASCII)


def _read(path: Path, folders: list[Path], found: dict[str, bytes]) -> bytes:
    """A file's text. What it includes goes into ``found``, so that the build cache sees edits."""

    def gather(match: re.Match[bytes]) -> bytes:
        wanted = match[1].decode(errors="replace")
        places = (folder / wanted for folder in [path.parent, *folders, Path.cwd()])
        included = next((place for place in places if place.is_file()), None)
        if included is None:
            return match[0]
        name = f"include_{digest([bytes(included.resolve())])[:8]}_{_plain(included)}"
        if name not in found:
            found[name] = b""
            found[name] = _read(included, [path.parent, *folders], found)
        return b'`include "%s"' % name.encode()

    with reporting("read", path):
        return _INCLUDE.sub(gather, path.read_bytes())
