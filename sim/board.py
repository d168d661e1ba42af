"""A board on a serial port, as a back end."""

from dataclasses import dataclass
from pathlib import Path

from assocore.base.errors import AssocoreError
from assocore.fpga.driver import complete
from assocore.fpga.serial_bus import open_serial
from assocore.sim.job import Job, Outcome, Run
from assocore.sim.target import Target


@dataclass(frozen=True)
class SerialBoard:
    port: str

    name = "serial"
    simulated = runs_verilog = False

    def __str__(self) -> str:
        return f"serial {self.port}"

    @property
    def identity(self) -> dict[str, str]:
        return {self.name: self.port}

    def run(self, target: Target, job: Job, waves: Path | None) -> Outcome:
        if job.trace or waves is not None:
            raise AssocoreError(
                "a board has no trace port and no waveform; use a simulator for those"
            )
        with open_serial(self.port) as bus:
            return complete(Run(bus, job).to_the_end())
