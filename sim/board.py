"""Running a job on a board."""

from pathlib import Path

from assocore.base.errors import AssocoreError
from assocore.fpga.driver import complete
from assocore.fpga.serial_bus import open_serial
from assocore.sim.job import Job, Outcome, Run


def run_board(port: str, job: Job, waves: Path | None) -> Outcome:
    if job.trace or waves is not None:
        raise AssocoreError("a board has no trace port and no waveform; use a simulator for those")
    with open_serial(port) as bus:
        return complete(Run(bus, job).to_the_end())
