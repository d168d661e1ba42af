"""The regression behind ``make sim``: many cores, on every simulator, against the golden model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from assocore.base.workers import map_unordered
from assocore.fpga.conformance.checks import EFFORT, THE_MODEL
from assocore.sim.cases import Case
from assocore.sim.cosim import Report, compare
from assocore.sim.job import Job
from assocore.sim.simulators import Simulator
from assocore.sim.target import Target

PlannedRun = tuple[Case, Simulator]


def plan(cases: Sequence[Case], simulators: Sequence[Simulator]) -> list[PlannedRun]:
    """What to run, the slowest builds first. Large cases are for Verilator only.

    Beside Verilator, a slower simulator repeats the conformance test for the last core that has it.
    """
    slower = [case for case in cases if not case.large]
    if any(simulator.name == "verilator" for simulator in simulators):
        repeated = [case for case in slower if case.conformance][-1:]
        slower = [replace(case, conformance=case in repeated) for case in slower]
    return [
        (case, simulator)
        for simulator in simulators
        for case in (cases if simulator.name == "verilator" else slower)
    ]


def regress(
    runs: Sequence[PlannedRun], seed: int, jobs: int, failures: Path
) -> Iterator[tuple[PlannedRun, Report]]:
    """Each run's report, as it comes, from ``jobs`` processes."""
    return map_unordered(partial(run_case, seed, failures), runs, jobs)


def run_case(seed: int, failures: Path | None, run: PlannedRun) -> tuple[PlannedRun, Report]:
    case, simulator = run
    config, scenarios = case.build(seed)
    effort = EFFORT.get(simulator.name) if case.conformance else None
    if effort:
        scenarios[0] = replace(scenarios[0], name=THE_MODEL)
    job = Job(scenarios, compare=True, trace=True, seed=seed, effort=effort)
    return run, compare(Target(simulator, config), job, failures)
