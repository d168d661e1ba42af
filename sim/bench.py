"""The cocotb bench. It runs inside the simulator, in a folder where the runner has left a job."""

import gc
import pickle
from pathlib import Path
from typing import Any

import cocotb

from assocore.base.errors import AssocoreError
from assocore.sim.conformance import ConformanceRun
from assocore.sim.harness import HarnessBus
from assocore.sim.job import Outcome, Run
from assocore.sim.transcript import JOB_FILE, OUTCOME_FILE, STEP_FILE, announce


@cocotb.test()
async def hardware_matches_the_golden_model(dut: Any) -> None:
    # Or the collector would search all that was imported, again and again, and at exit.
    gc.freeze()
    job = pickle.loads(Path(JOB_FILE).read_bytes())

    def keep(so_far: Outcome) -> None:
        """The design may end the simulation, or hang it, and leave this bench no last word."""
        Path(STEP_FILE.format(len(so_far.tallies))).write_bytes(pickle.dumps(so_far))
        announce("step")

    run = Run if job.effort is None else ConformanceRun
    try:
        outcome = await run(HarnessBus(dut), job, keep).to_the_end()
    except AssocoreError as error:
        Path(OUTCOME_FILE).write_bytes(pickle.dumps(error))
        raise
    Path(OUTCOME_FILE).write_bytes(pickle.dumps(outcome))
    wrong = [str(each) for tally in outcome.tallies.values() for each in tally.first_mismatches]
    assert not wrong, "\n".join(wrong)
