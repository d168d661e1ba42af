"""What a job runs on: our core or a user's version of it in a simulator, or a board."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from assocore.base.errors import AssocoreError
from assocore.fpga.driver import complete
from assocore.sim.design import Design
from assocore.sim.job import Job, Outcome, Run
from assocore.sim.rtl import Rtl
from assocore.sim.simulators import VERILOG_SIMULATORS, Simulator, find_simulator
from assocore.spec.config import CoreConfig, core_config
from assocore.spec.faults import Faults
from assocore.spec.limits import DEFAULT_FAULT_SLOTS, MAX_FAULT_SLOTS
from assocore.spec.model import Model


@dataclass(frozen=True)
class Target:
    """With ``rtl`` or a board, only the model in ``config`` matters: the core says the rest."""

    simulator: Simulator
    config: CoreConfig
    rtl: Rtl | None = None

    def __post_init__(self) -> None:
        if self.rtl and self.simulator.name not in VERILOG_SIMULATORS:
            raise AssocoreError(f"{self.simulator.name} cannot run Verilog")

    @property
    def is_board(self) -> bool:
        return self.simulator.name == "serial"

    @property
    def has_trace(self) -> bool:
        design = self.user_design
        return design.trace if design else self.config.trace and not self.is_board

    def run(self, job: Job, waves: Path | None = None) -> Outcome:
        # Imported here, since each takes a while and a run needs only one.
        if self.is_board:
            from assocore.sim.board import run_board

            return run_board(self.simulator.version, job, waves)
        if self.simulator.name == "amaranth":
            from assocore.sim.pysim import run_amaranth

            return run_amaranth(self.config, job, waves)
        if self.simulator.name == "verilator" and not (
            self.rtl or job.compare or job.trace or waves
        ):
            from assocore.sim.direct import open_direct

            with open_direct(self.simulator, self.config) as bus:
                return complete(Run(bus, job).to_the_end())
        from assocore.sim.runner import run_verilog

        design = self.user_design or Design.generated(self.config)
        return run_verilog(self.simulator, design, job, waves)

    @cached_property
    def user_design(self) -> Design | None:
        """Read once, so that a failure's waveform is of the text that failed."""
        if self.rtl is None:
            return None
        from assocore.sim.user_design import user_design

        return user_design(self.rtl, self.config, self.simulator.name)


def back_end(on: str) -> Simulator:
    """A simulator by name; or for ``serial:PORT`` a board, with the port in place of a version."""
    name, _, port = on.partition(":")
    return Simulator(name, port) if name == "serial" and port else find_simulator(on)


def config_for(model: Model, lanes: int | None, faults: Faults, trace: bool) -> CoreConfig:
    """The core to simulate: with fault logic only if there are faults, and room for their sites."""
    sites = len(faults.sites)
    if sites > MAX_FAULT_SLOTS:
        raise AssocoreError(
            f"hardware holds at most {MAX_FAULT_SLOTS} explicit fault sites, not {sites}; "
            "use --on golden, or rates"
        )
    # A power of two, so that lists of about one length share a build.
    slots = max(1 << (sites - 1).bit_length(), DEFAULT_FAULT_SLOTS)
    return core_config(model, lanes, fault_slots=slots if faults else None, trace=trace)
