"""Finding a simulator: on PATH, or else in a small conda-forge environment in the cache."""

import logging
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from assocore.base.cache import cache_entry, cached
from assocore.base.errors import check_choice
from assocore.base.tools import ToolError, run_tool
from assocore.sim.compiler import cxx, find_compiler

if TYPE_CHECKING:
    from assocore.sim.job import Job, Outcome
    from assocore.sim.target import Target

log = logging.getLogger(__name__)

VERILOG_SIMULATORS = ("verilator", "icarus")
SIMULATORS = (*VERILOG_SIMULATORS, "amaranth")

NO_VERILOG = (
    "No Verilog was simulated, only the Amaranth design. To get a simulator, install micromamba, "
    "mamba or conda, or put Verilator 5.036+ or Icarus Verilog 11+ on PATH."
)

# A variable left over from another Verilator would send this one to the wrong headers.
OWN_ROOT = {"VERILATOR_ROOT": None}

# Run-time libraries. A full solve would add compilers and a Python: 1.3 GB against 71 MB.
_LINUX_EXTRAS = ["libstdcxx", "libgcc", "libzlib"]


@dataclass(frozen=True)
class _Need:
    program: str
    flag: str
    least: tuple[int, int]
    wanted: str
    package: str
    libraries: tuple[str, ...]


# cocotb takes Verilator from 5.036 on. The oldest of those on conda-forge is 5.042.
_NEEDS = {
    "verilator": _Need(
        "verilator", "--version", (5, 36), "Verilator 5.036 or later", "verilator=5.052", ("lz4-c",)
    ),
    "icarus": _Need(
        "iverilog",
        "-V",
        (11, 0),
        "Icarus Verilog 11 or later",
        "iverilog=13_0",
        ("readline", "ncurses"),
    ),
}


@dataclass(frozen=True)
class Simulator:
    """``program`` is ``verilator`` or ``iverilog``; Amaranth's simulator has none."""

    name: str
    version: str
    program: Path = Path()

    simulated = True

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    @property
    def runs_verilog(self) -> bool:
        return self.name in VERILOG_SIMULATORS

    @property
    def identity(self) -> dict[str, str]:
        return {self.name: self.version}

    def run(self, target: "Target", job: "Job", waves: Path | None) -> "Outcome":
        # Imported here, since each takes a while and a run needs only one.
        if not self.runs_verilog:
            from assocore.sim.pysim import run_amaranth

            return run_amaranth(target.config, job, waves)
        if self.name == "verilator" and not (target.rtl or job.compare or job.trace or waves):
            from assocore.sim.direct import run_direct

            return run_direct(self, target.config, job)
        from assocore.sim.runner import run_verilog

        return run_verilog(self, target.design, job, waves)


def find_simulator(name: str) -> Simulator:
    """The named simulator, installed into the cache if need be, or an error that says how."""
    check_choice("the simulator", name, SIMULATORS)
    if name == "amaranth":
        return Simulator(name, version("amaranth"))
    if name == "verilator":
        find_compiler()
    try:
        return _usable(name, shutil.which(_NEEDS[name].program))
    except ToolError as on_path:
        try:
            return _usable(name, str(_conda_environment(name) / "bin" / _NEEDS[name].program))
        except ToolError as in_cache:
            raise ToolError(
                f"{_NEEDS[name].wanted} is needed. On PATH: {on_path}. From conda-forge: "
                f"{in_cache}. Put it on PATH, or install micromamba, mamba or conda."
            ) from in_cache


def default_simulators(most: int = len(VERILOG_SIMULATORS)) -> list[Simulator]:
    """Up to ``most`` Verilog simulators, the fastest first; or Amaranth's if there is none.

    In CI, which is when the variable ``CI`` is set, fewer than ``most`` is an error.
    """
    found: list[Simulator] = []
    missing = []
    for name in VERILOG_SIMULATORS:
        try:
            found += [find_simulator(name)] if len(found) < most else []
        except ToolError as error:
            missing.append(error)
    if len(found) < most and os.environ.get("CI", "").lower() not in ("", "0", "false"):
        raise missing[0]
    for reason in missing:
        log.warning("%s", reason)
    if missing and found:
        log.warning("Using %s alone", found[0])
    return found or [find_simulator("amaranth")]


def use_simulator(name: str) -> None:
    """Find or fetch a Verilog simulator, and set up this process for cocotb's runner."""
    check_choice("the simulator", name, VERILOG_SIMULATORS)
    simulator = find_simulator(name)
    if needs_quoting(simulator.program.resolve()):
        raise ToolError(
            f"cocotb's runner cannot use {simulator.program}; "
            "install the simulator, or set ASSOCORE_CACHE, in a path without spaces"
        )
    for variable, value in shell_settings([simulator]).items():
        if value is None:
            del os.environ[variable]
        else:
            os.environ[variable] = value
    if name == "verilator":
        _link_cocotb_plainly()


def shell_settings(simulators: Iterable[Simulator]) -> dict[str, str | None]:
    """The variables to set, or with None to remove, before others can run these by their names."""
    settings: dict[str, str | None] = {}
    folders = []
    for simulator in simulators:
        hidden = shutil.which(simulator.program.name) != str(simulator.program)
        folders += [str(simulator.program.parent)] if hidden else []
        if simulator.name == "verilator":
            settings |= OWN_ROOT if hidden and "VERILATOR_ROOT" in os.environ else {}
            # conda-forge's makefiles name conda-forge's compilers, which need not be installed.
            flags, ours = os.environ.get("MAKEFLAGS", ""), f"CXX={cxx()} LINK={cxx()} AR=ar"
            settings |= {} if ours in flags else {"MAKEFLAGS": f"{flags} {ours}".strip()}
    if folders:
        settings["PATH"] = os.pathsep.join([*folders, os.environ.get("PATH", os.defpath)])
    return settings


def _link_cocotb_plainly() -> None:
    """cocotb's runner gives two of its own folders to make, which cannot take spaces in them."""
    from cocotb_tools import config

    def plain(folder: Path) -> Path:
        if not needs_quoting(folder):
            return folder
        entry = cache_entry("links", [str(folder)])
        return cached(entry, lambda entry: (entry / "link").symlink_to(folder)) / "link"

    config.share_dir, config.libs_dir = plain(config.share_dir), plain(config.libs_dir)


def needs_quoting(path: Path) -> bool:
    """Whether a shell would split or expand the path."""
    return shlex.quote(str(path)) != str(path)


def _usable(name: str, program: str | None) -> Simulator:
    need = _NEEDS[name]
    if program is None:
        raise ToolError(f"there is no {need.program}")
    real = Path(program).resolve()
    binary = real.with_name("verilator_bin")
    # Verilator's Perl wrapper gives its own folder to a shell unquoted.
    if name == "verilator" and needs_quoting(real) and binary.exists():
        program = str(binary)
    banner = run_tool([program, need.flag], env=OWN_ROOT, timeout=60)
    found = re.search(r"(\d+)\.(\d+)", banner)
    if not found or (int(found[1]), int(found[2])) < need.least:
        raise ToolError(f"{program} is version {found[0] if found else 'unknown'}")
    return Simulator(name, found[0], Path(program).absolute())


def _conda_environment(name: str) -> Path:
    """One for each simulator, since conda-forge may have only one of them for a platform."""
    need = _NEEDS[name]
    packages = [need.package]
    if sys.platform == "linux":
        packages = ["--no-deps", need.package, *_LINUX_EXTRAS, *need.libraries]

    def create(folder: Path) -> None:
        names = ("micromamba", "mamba", "conda")
        # Their shell hooks make them functions, and leave the program's path in these variables.
        hooks = [os.environ.get(variable, "") for variable in ("MAMBA_EXE", "CONDA_EXE")]
        manager = next(filter(None, map(shutil.which, [*names, *hooks])), None)
        if manager is None:
            raise ToolError("there is no micromamba, mamba or conda")
        log.info("Getting %s from conda-forge into %s", need.package, folder)
        channel = ["--override-channels", "-c", "conda-forge"]
        command = [manager, "create", "-qy", "-p", str(folder / "env"), *channel, *packages]
        run_tool(command, timeout=1800)
        # Checked before the entry counts as built, so that the next run tries again.
        if not (folder / "env" / "bin" / need.program).exists():
            raise ToolError(f"{Path(manager).name} did not install {need.program}")

    return cached(cache_entry("simulators", packages), create) / "env"
