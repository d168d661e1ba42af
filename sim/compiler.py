"""The C++ compiler for Verilator's output, and the options that it needs."""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from assocore.base.cache import cache_entry, cached
from assocore.base.tools import ToolError, last_lines, run_tool

# What Verilator's own makefiles give the linker. On macOS, these symbols may stay undefined.
_UNDEFINED = ("__Z15vl_time_stamp64v", "__Z13sc_time_stampv", "_vlog_startup_routines")
LINK_FLAGS = {
    "linux": ["-pthread", "-latomic", "-rdynamic", "-ldl"],
    "darwin": ["-pthread", *(f"-Wl,-U,{symbol}" for symbol in _UNDEFINED)],
}.get(sys.platform, ["-pthread"])
# Verilator's delays are coroutines, which GCC 10 has only on request.
_STANDARDS = (["-std=c++20"], ["-std=c++20", "-fcoroutines"])
_TRIAL = "#include <coroutine>\nint main() { return bool(std::coroutine_handle<>()); }\n"


@dataclass(frozen=True)
class Compiler:
    program: str
    version: str
    flags: tuple[str, ...]


def cxx() -> str:
    """``CXX``, or the first of the usual names that is on PATH."""
    names = [os.environ["CXX"]] if os.environ.get("CXX") else ["g++", "clang++", "c++"]
    if found := next(filter(None, map(shutil.which, names)), None):
        return str(Path(found).absolute())
    raise ToolError(f"Verilator needs a C++ compiler; install {names[0]}, or name one in CXX")


def find_compiler() -> Compiler:
    """The compiler, once it has been seen to build and link what Verilator needs."""
    program = cxx()

    def try_out(folder: Path) -> None:
        (folder / "trial.cpp").write_text(_TRIAL)
        for flags in _STANDARDS:
            try:
                run_tool([program, *flags, "trial.cpp", *LINK_FLAGS, "-o", "trial"], cwd=folder)
            except ToolError:
                if flags is _STANDARDS[-1]:
                    raise
            else:
                (folder / "flags").write_text(" ".join(flags))
                return

    try:
        version = run_tool([program, "--version"]).partition("\n")[0]
        folder = cached(cache_entry("compiler", [program, version, _TRIAL]), try_out)
    except ToolError as error:
        raise ToolError(
            f"Verilator cannot build with {program}, since it needs a C++ compiler with "
            f"coroutines, such as GCC 10 or later; name one in CXX ({last_lines(str(error), 1)})"
        ) from error
    return Compiler(program, version, tuple((folder / "flags").read_text().split()))
