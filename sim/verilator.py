"""Building a design with Verilator: under cocotb's main program, or under one of our own.

The compiler is called directly and not through Verilator's makefiles, which cannot build in a path
with spaces and compile the run-time library again for every design.
"""

import logging
import shutil
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from assocore.base.cache import cache_entry, cached
from assocore.base.tools import run_tool
from assocore.fpga.names import DEFAULT_TOP
from assocore.sim.compiler import LINK_FLAGS, find_compiler
from assocore.sim.design import HARNESS, Design, write_files
from assocore.sim.simulators import OWN_ROOT, Simulator

log = logging.getLogger(__name__)

_VERILATE = [
    *("--cc", "--prefix", "Vtop", "-O3", "--Mdir", "model"),
    # Compilers make faster code of short functions, and sooner, if they do not join them again.
    *("--output-split", "0", "--output-split-cfuncs", "200"),
    # Users' RTL need not be free of lint, and the bundle's is linted by its own test.
    *("-Wno-fatal", "-Wno-lint", "-Wno-style", "--x-initial", "unique"),
]
_UNDER_COCOTB = ["--vpi", "--timing", "--assert", "--top-module", HARNESS]
_COMPILE = ["-O1", "-w", "-faligned-new", "-DVM_SC=0", "-DVM_COVERAGE=0"]
_SHORT_FUNCTIONS = "-fno-inline-functions-called-once"
_RUNTIME = [
    "verilated",
    *(f"verilated_{part}" for part in ("threads", "vpi", "timing", "dpi", "vcd_c")),
]
# Whatever the design does not initialise, its RAM above all, starts as the same random junk.
_RUN = ["+verilator+rand+reset+2", "+verilator+seed+1", "+verilator+quiet"]
DIRECT_MAIN = Path(__file__).with_name("templates") / "direct.cpp"


def build(simulator: Simulator, design: Design, waves: bool) -> list[str]:
    """The command that simulates the design in its harness, under cocotb."""
    from cocotb_tools import config as cocotb_config

    folder = str(cocotb_config.libs_dir)
    libraries = [f"-L{folder}", "-lcocotbvpi_verilator", "-Xlinker", "-rpath", "-Xlinker", folder]
    return _build(
        simulator,
        design.top,
        design.files,
        cocotb_config.share_dir / "lib" / "verilator" / "verilator.cpp",
        [*_UNDER_COCOTB, *(["--trace"] if waves else []), *design.compiled],
        [f"-DVM_TRACE={waves:d}"],
        libraries,
    )


def build_direct(simulator: Simulator, verilog: str, main: Path = DIRECT_MAIN) -> list[str]:
    """The command that runs a C++ program over one of our cores, with no harness and no cocotb."""
    options = ["--top-module", DEFAULT_TOP, "core.v"]
    files = {"core.v": verilog.encode()}
    return _build(simulator, DEFAULT_TOP, files, main, options, ["-O2"], [])


def _build(
    simulator: Simulator,
    top: str,
    files: dict[str, bytes],
    main: Path,
    options: list[str],
    flags: list[str],
    libraries: list[str],
) -> list[str]:
    cxx, root = find_compiler(), _headers(simulator)
    compiler = [cxx.program, *cxx.flags, *_COMPILE, f"-I{root}", f"-I{root / 'vltstd'}"]
    tools = [str(simulator), *compiler, cxx.version]
    options, flags = _VERILATE + options, [*flags, _SHORT_FUNCTIONS]
    libraries = [*libraries, *LINK_FLAGS]

    def compile_together(units: Iterable[str], folder: Path, *more: str) -> None:
        """As one translation unit, since reading Verilator's headers is most of the work."""
        (folder / "unit.cc").write_text("".join(f'#include "{unit}.cpp"\n' for unit in units))
        run_tool([*compiler, *more, "-c", "unit.cc", "-o", "unit.o"], cwd=folder)

    def make(folder: Path) -> None:
        log.info("Compiling %s with Verilator", top)
        write_files(files, folder)
        run_tool([simulator.program, *options], cwd=folder, env=OWN_ROOT)
        model = folder / "model"
        shutil.copyfile(main, model / "main.cpp")
        library = cache_entry("verilator-runtime", [*tools, *_RUNTIME])
        runtime = cached(library, lambda entry: compile_together(_RUNTIME, entry)) / "unit.o"
        compile_together(sorted(path.stem for path in model.glob("*.cpp")), model, *flags)
        run_tool([cxx.program, "unit.o", runtime, *libraries, "-o", "../simulate"], cwd=model)
        shutil.rmtree(model)

    key: list[str | bytes] = [*tools, *options, *flags, *libraries, main.read_bytes(), *files]
    key += files.values()
    return [str(cached(cache_entry("verilator", key), make) / "simulate"), *_RUN]


@cache
def _headers(simulator: Simulator) -> Path:
    root = run_tool([simulator.program, "--getenv", "VERILATOR_ROOT"], env=OWN_ROOT)
    return Path(root.strip()) / "include"
