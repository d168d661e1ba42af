"""The work of one simulation, written once for every simulator."""

from collections.abc import Coroutine
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeVar, runtime_checkable

from assocore.fpga.driver import Bus, CoreError, Driver
from assocore.sim.scoreboard import Mismatch, Scoreboard, Tally
from assocore.sim.trace import Beats, beat_counts, decode_trace
from assocore.spec.config import CoreConfig
from assocore.spec.model import Integers, Model
from assocore.spec.recalls import Recalls, Request

# Probes go through in batches of about this many states a half-step, which bounds the logs.
_BATCH_STATES = 1 << 17

Result = TypeVar("Result")


@runtime_checkable
class SimulatedBus(Bus, Protocol):
    def take_trace(self, config: CoreConfig, lengths: Integers) -> Beats:
        """The beats of the last exchange, whose probes should have ``lengths`` of them."""

    async def start_waves(self) -> None: ...


@dataclass(frozen=True, eq=False)
class Scenario:
    """Probes for one model. The scenarios of a job all fit one core."""

    name: str
    model: Model
    request: Request


@dataclass(frozen=True)
class Job:
    """Scenarios to ``compare`` with the golden model, or only to recall.

    ``preloaded`` says that the core already holds the first model. The waveform, if there is one,
    starts at probe ``waves_from`` of the first scenario. ``seed``, which made the scenarios, is
    only reported.
    """

    scenarios: list[Scenario]
    compare: bool
    trace: bool
    check_cycles: bool = True
    preloaded: bool = False
    waves_from: int | None = None
    seed: int = 0


@dataclass
class Outcome:
    """For each scenario that ran, its tally or else its recalls; and what the core said it is."""

    config: CoreConfig | None = None
    tallies: list[Tally] = field(default_factory=list)
    recalls: list[Recalls] = field(default_factory=list)


async def run_job(bus: Bus, job: Job) -> Outcome:
    """Load and recall each scenario. In a comparison, a core that breaks its protocol fails it."""
    outcome = Outcome()
    driver: Driver | None = None
    for scenario in job.scenarios:
        board = Scoreboard(scenario.model)
        outcome.tallies.append(board.tally)
        try:
            if driver is None:
                driver = await Driver.attach(bus, scenario.model)
                outcome.config = replace(driver.config, trace=job.trace)
                if not job.preloaded:
                    await driver.load()
            elif scenario.model is not driver.model:
                await driver.load(scenario.model)
            board.timing = driver.config if job.check_cycles else None
            waves_from = job.waves_from if scenario is job.scenarios[0] else None
            batches = []
            for first, request in _batches(scenario, waves_from):
                if first == waves_from and isinstance(bus, SimulatedBus):
                    await bus.start_waves()
                recalls = await driver.run(request)
                if job.trace and isinstance(bus, SimulatedBus):
                    lengths = beat_counts(driver.config, request.start, recalls.half_steps)
                    beats = bus.take_trace(driver.config, lengths)
                    trace = decode_trace(driver.config, beats, request.start, recalls.half_steps)
                    recalls = replace(recalls, trace=trace)
                if job.compare:
                    board.check(request, recalls)
                else:
                    batches.append(recalls)
            outcome.recalls += [Recalls.join(batches)] if batches else []
        except CoreError as error:
            if not job.compare:
                raise
            board.tally.mismatches += 1
            # Stray words after the last result count against the last probe.
            probe = min(board.tally.probes + error.probe, len(scenario.request.probes) - 1)
            board.tally.describe([Mismatch(probe, str(error))])
            break
    return outcome


def complete(calls: Coroutine[Any, Any, Result]) -> Result:
    """Run the driver on a bus that blocks, and so never suspends it.

    An event loop would put Ctrl-C off until the next suspension, and cannot start in a notebook.
    """
    try:
        calls.send(None)
    except StopIteration as done:
        result: Result = done.value
        return result
    raise RuntimeError("this bus needs an event loop")


def _batches(scenario: Scenario, cut: int | None) -> list[tuple[int, Request]]:
    model, request = scenario.model, scenario.request
    count = len(request.probes)
    step = max(_BATCH_STATES // max(*model.codes.shape, model.n), 1)
    firsts = sorted({*range(0, count, step), cut or 0})
    return [
        (first, replace(request, probes=request.probes[first:end]))
        for first, end in zip(firsts, [*firsts[1:], count], strict=True)
    ]
