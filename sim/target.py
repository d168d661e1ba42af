"""What a job runs on: our core or a user's version of it in a simulator, or a board."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Protocol

from assocore.base.errors import AssocoreError
from assocore.sim.design import Design
from assocore.sim.job import Job, Outcome
from assocore.sim.rtl import Rtl
from assocore.sim.simulators import find_simulator
from assocore.spec.config import core_config
from assocore.spec.core import CoreConfig
from assocore.spec.faults import Faults
from assocore.spec.limits import DEFAULT_FAULT_SLOTS, DEFAULT_STREAM_WIDTH, MAX_FAULT_SLOTS
from assocore.spec.model import Model


class BackEnd(Protocol):
    """A simulator or a board."""

    @property
    def name(self) -> str: ...

    @property
    def simulated(self) -> bool:
        """Whether it builds the core that it is asked for, and can give a trace and a waveform."""

    @property
    def runs_verilog(self) -> bool: ...

    @property
    def identity(self) -> dict[str, str]:
        """What a report records of it, among the versions of the tools."""

    def run(self, target: "Target", job: Job, waves: Path | None) -> Outcome: ...


@dataclass(frozen=True)
class Target:
    """With ``rtl`` or a board, only the model in ``config`` matters: the core says the rest."""

    back_end: BackEnd
    config: CoreConfig
    rtl: Rtl | None = None

    def __post_init__(self) -> None:
        if self.rtl and not self.back_end.runs_verilog:
            raise AssocoreError(f"{self.back_end.name} cannot run Verilog")

    @property
    def has_trace(self) -> bool:
        design = self.user_design
        return design.trace if design else self.config.trace and self.back_end.simulated

    @property
    def stream_width(self) -> int:
        if not self.back_end.simulated:
            return DEFAULT_STREAM_WIDTH
        return (self.user_design or self).config.stream_width

    def run(self, job: Job, waves: Path | None = None) -> Outcome:
        return self.back_end.run(self, replace(job, stream_width=self.stream_width), waves)

    @property
    def design(self) -> Design:
        return self.user_design or Design.generated(self.config)

    @cached_property
    def user_design(self) -> Design | None:
        """Read once, so that a failure's waveform is of the text that failed."""
        if self.rtl is None:
            return None
        from assocore.sim.user_design import user_design

        return user_design(self.rtl, self.config, self.back_end.name)


def back_end(on: str) -> BackEnd:
    """A simulator by name, or for ``serial:PORT`` a board."""
    name, _, port = str(on).partition(":")
    if name != "serial" or not port:
        return find_simulator(on)
    # Imported here, since most runs need no serial port.
    from assocore.sim.board import SerialBoard

    return SerialBoard(port)


def config_for(
    model: Model, lanes: int | None, faults: Faults, trace: bool, mask: bool = False
) -> CoreConfig:
    """The core to simulate: with fault logic only if there are faults, and room for their sites."""
    return core_config(
        model, lanes, fault_slots=slots_for(faults) if faults else None, trace=trace, mask=mask
    )


def slots_for(faults: Faults) -> int:
    sites = len(faults.sites)
    if sites > MAX_FAULT_SLOTS:
        raise AssocoreError(
            f"hardware holds at most {MAX_FAULT_SLOTS} explicit fault sites, not {sites}; "
            "use --on golden, or rates"
        )
    # A power of two, so that lists of about one length share a build.
    return max(1 << (sites - 1).bit_length(), DEFAULT_FAULT_SLOTS)
