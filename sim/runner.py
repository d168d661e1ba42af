"""Running a job under cocotb on a Verilog simulator."""

import os
import pickle
import shutil
import sys
import tempfile
from pathlib import Path

import find_libpython
from cocotb_tools import config as cocotb_config

from assocore.base.errors import AssocoreError
from assocore.base.files import replacing, reporting
from assocore.base.tools import ToolError, last_words, run_tool
from assocore.sim import icarus, verilator
from assocore.sim.design import HARNESS, Design
from assocore.sim.job import Job, Outcome
from assocore.sim.simulators import Simulator
from assocore.spec.config import core_config

_OLDER_COCOTB_NAMES = ("COVERAGE", "RANDOM_SEED")


def run_verilog(simulator: Simulator, design: Design, job: Job, waves: Path | None) -> Outcome:
    """Build the design, or find it in the cache, and run the bench on it."""
    builder = verilator if simulator.name == "verilator" else icarus
    command = builder.build(simulator, design, waves is not None)
    with reporting("simulate in", tempfile.gettempdir()), tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "job.pickle").write_bytes(pickle.dumps(job))
        for image in {image.name: image for image in design.images}.values():
            (folder / image.name).symlink_to(image)
        output = run_tool(command, cwd=folder, env=_environment(), timeout=_time_limit(job))
        # A simulator's exit status says nothing about the bench; only its outcome does.
        if not (folder / "outcome.pickle").exists():
            raise ToolError(f"{simulator.name} ended before the bench did{last_words(output)}")
        outcome: Outcome | AssocoreError = pickle.loads((folder / "outcome.pickle").read_bytes())
        if waves is not None and (folder / "waves.vcd").exists():
            with replacing(waves) as draft:
                shutil.move(folder / "waves.vcd", draft)
    if isinstance(outcome, AssocoreError):
        raise outcome
    return outcome


def _environment() -> dict[str, str | None]:
    libpython = os.environ.get("LIBPYTHON_LOC") or find_libpython.find_libpython()
    if not libpython:
        raise ToolError(
            "cocotb needs Python's shared library, and there is none; "
            "install it (libpython3-dev on Debian) or name it in LIBPYTHON_LOC"
        )
    # The user's own cocotb settings are for their benches, and could filter this one out.
    theirs = [name for name in os.environ if name.startswith(("COCOTB_", "PYGPI_", "GPI_"))]
    return {
        **dict.fromkeys([*theirs, *_OLDER_COCOTB_NAMES]),
        "GPI_USERS": f"{libpython};{cocotb_config.pygpi_entry_point()}",
        "PYGPI_PYTHON_BIN": sys.executable,
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        "COCOTB_TOPLEVEL": HARNESS,
        "COCOTB_TEST_MODULES": "assocore.sim.bench",
        "COCOTB_REWRITE_ASSERTION_FILES": "",
        "TOPLEVEL_LANG": "verilog",
        "OPENBLAS_NUM_THREADS": "1",
    }


def _time_limit(job: Job) -> float:
    """Far more seconds than the slowest simulator needs. It ends a loop that takes no cycles."""
    seconds = 300.0
    for scenario in job.scenarios:
        request, config = scenario.request, core_config(scenario.model, lanes=1)
        seconds += 1e-3 * config.cycles(request.max_half_steps + 1) * len(request.probes)
    return min(seconds, 1e6)
