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
from assocore.base.tools import ToolError, output_tail, run_tool
from assocore.sim import icarus, verilator
from assocore.sim.data_files import lay_out, likely_data, needed_data
from assocore.sim.design import HARNESS, Design
from assocore.sim.job import Job, Outcome
from assocore.sim.scoreboard import Tally
from assocore.sim.simulators import Simulator
from assocore.sim.transcript import JOB_FILE, OUTCOME_FILE, STEP_FILE, Transcript

_OLDER_COCOTB_NAMES = ("COVERAGE", "RANDOM_SEED")
# A hung core and stopped time both end a run soon, so a run that goes on is only a large one.
_LONGEST_SECONDS = 1e6


def run_verilog(simulator: Simulator, design: Design, job: Job, waves: Path | None) -> Outcome:
    """Build the design, or find it in the cache, and run the bench on it."""
    builder = verilator if simulator.name == "verilator" else icarus
    try:
        command = builder.build(simulator, design, waves is not None)
    except ToolError as error:
        raise ToolError(design.in_users_terms(str(error))) from error
    command += design.plusargs
    if job.waves_cycle is not None:
        command.append(f"+assocore_waves={job.waves_cycle}")
    data = likely_data(design.files.values(), design.folders) if design.folders else {}
    while True:
        transcript = Transcript()
        with reporting("simulate in", tempfile.gettempdir()), tempfile.TemporaryDirectory() as name:
            folder = lay_out(data, Path(name))
            (folder / JOB_FILE).write_bytes(pickle.dumps(job))
            ending = _simulate(simulator, command, folder, transcript)
            if missing := [name for name in transcript.missing_files if name not in data]:
                data |= {name: needed_data(name, design.folders) for name in missing}
                continue
            outcome = _outcome(design, job, folder, transcript, ending)
            if waves is not None and (folder / "assocore_waves.vcd").exists():
                with replacing(waves) as draft:
                    shutil.move(folder / "assocore_waves.vcd", draft)
            return outcome


def _simulate(
    simulator: Simulator, command: list[str], folder: Path, transcript: Transcript
) -> ToolError:
    """Return the error to raise, should nothing else explain a bench that did not finish."""
    environment = _environment()
    try:
        output = run_tool(
            command, cwd=folder, env=environment, timeout=_LONGEST_SECONDS, watch=transcript
        )
    except ToolError as error:
        return error
    return ToolError(f"{simulator.name} ended before the bench did{output_tail(output)}")


def _outcome(
    design: Design, job: Job, folder: Path, transcript: Transcript, ending: ToolError
) -> Outcome:
    """A simulator's exit status says nothing about the bench; only what the bench left does."""
    finished = (folder / OUTCOME_FILE).exists()
    if transcript.errors:
        text = design.in_users_terms(" ".join(filter(None, transcript.errors)))
        problem = f"the design reports: {text}"
    elif transcript.stalled and not finished:
        problem = (
            f"simulated time stopped soon after cycle {transcript.cycle:,}, "
            f"when the host waited for {transcript.awaited}; look for a loop that takes no time"
        )
    elif finished:
        outcome: Outcome | AssocoreError = pickle.loads((folder / OUTCOME_FILE).read_bytes())
        if isinstance(outcome, AssocoreError):
            raise outcome
        return outcome
    elif transcript.ended:
        problem = f"the design ended the simulation when the host waited for {transcript.awaited}"
    else:
        raise ending
    if not job.compare:
        raise ToolError(problem)
    step = folder / STEP_FILE.format(transcript.step)
    outcome = (
        pickle.loads(step.read_bytes()) if step.exists() else Outcome(None, {"start": Tally()})
    )
    assert isinstance(outcome, Outcome)
    outcome.fail(problem)
    outcome.failed_at = transcript.cycle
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
