"""The work of one simulation, written once for every simulator."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Protocol, runtime_checkable

from assocore.fpga.conformance.corners import Scenario
from assocore.fpga.driver import Bus, Driver
from assocore.fpga.frames import CoreError
from assocore.fpga.mailbox_bus import MailboxBus
from assocore.sim.scoreboard import Mismatch, Scoreboard, Tally
from assocore.sim.trace import Beats, beat_counts, decode_trace
from assocore.spec.base_model import Integers
from assocore.spec.core import CoreConfig
from assocore.spec.limits import DEFAULT_STREAM_WIDTH
from assocore.spec.model import Model
from assocore.spec.recalls import Recalls, Request

# Probes go through in batches of about this many states a half-step, which bounds the logs.
_BATCH_STATES = 1 << 17
# Polling is slow in a simulator, so only this many probes also go through a mailbox.
_MAILBOX_PROBES = 4


@runtime_checkable
class SimulatedBus(Bus, Protocol):
    def take_trace(self, config: CoreConfig, lengths: Integers) -> Beats:
        """The beats of the last exchange, whose probes should have ``lengths`` of them."""

    async def start_waves(self) -> None: ...


@dataclass(frozen=True)
class Job:
    """Scenarios to ``compare`` with the golden model, or only to recall. They all fit one core.

    With an ``effort``, the conformance test runs, with the first scenario as one of its checks.
    ``writes`` chooses only the checks that change the stores, or only the others.
    With ``batch``, a request's probes go under one TLAST.
    If ``check_cycles`` is None, it compares cycle counts once that scenario has shown our timing.
    ``preloaded`` says that the core already holds the first model. The waveform, if there is one,
    starts at probe ``waves_from`` of the first scenario, or at ``waves_cycle``. The target sets
    ``stream_width``, which no register gives.
    """

    scenarios: list[Scenario]
    compare: bool
    trace: bool
    check_cycles: bool | None = True
    preloaded: bool = False
    waves_from: int | None = None
    waves_cycle: int | None = None
    seed: int = 0
    effort: int | None = None
    writes: bool | None = None
    batch: bool | None = None
    stream_width: int = DEFAULT_STREAM_WIDTH


@dataclass
class Outcome:
    """What the core said it is, a tally for each step that began, and any recalls not compared.

    ``unchecked`` is what a conformance test left out, ``longest_recall`` its most half-steps, and
    ``failed_at`` the cycle near which it failed.
    """

    config: CoreConfig | None = None
    tallies: dict[str, Tally] = field(default_factory=dict)
    recalls: list[Recalls] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    longest_recall: int = 0
    failed_at: int | None = None

    @property
    def failed(self) -> bool:
        return any(tally.mismatches for tally in self.tallies.values())

    def fail(self, problem: str, probe: int | None = None) -> None:
        """Count a broken rule against the step that is running."""
        tally = self.tallies[next(reversed(self.tallies))]
        tally.mismatches += 1
        tally.describe([Mismatch(probe, problem)])


class Run:
    """One job on one bus. ``began`` gets the outcome so far as each step of a comparison begins."""

    driver: Driver

    def __init__(
        self, bus: Bus, job: Job, began: Callable[[Outcome], None] = lambda _: None
    ) -> None:
        self.bus, self.job, self._began = bus, job, began
        self.outcome, self.tally = Outcome(), Tally()
        self._timed = bool(job.check_cycles)

    async def to_the_end(self) -> Outcome:
        """Load and recall each scenario. In a comparison, a core that breaks a rule fails it."""
        try:
            for scenario in self.job.scenarios[1:] if await self._open() else ():
                self._begin(scenario.name)
                if scenario.model is not self.driver.model:
                    await self.driver.update(scenario.model)
                await self.recall(scenario.request)
        except CoreError as error:
            if not self.job.compare:
                raise
            self.outcome.fail(str(error), error.probe)
        return self.outcome

    async def recall(self, request: Request, waves_from: int | None = None) -> None:
        job, driver = self.job, self.driver
        board, batches = self._scoreboard(), []
        for first, batch in _batches(driver.model, request, waves_from):
            if first == waves_from and isinstance(self.bus, SimulatedBus):
                await self.bus.start_waves()
            try:
                recalls = await self._traced(batch)
            except CoreError as error:
                if error.probe is not None:
                    error.probe += self.tally.probes
                raise
            if job.compare:
                self._compare(board, batch, recalls)
            else:
                batches.append(recalls)
        self.outcome.recalls += [Recalls.join(batches)] if batches else []

    async def _open(self) -> bool:
        """All up to the end of the first scenario. Return whether to go on."""
        first = self.job.scenarios[0]
        self._begin(first.name)
        await self._attach()
        if not self.job.preloaded:
            await self.driver.load()
        await self.recall(first.request, self.job.waves_from)
        if self.job.compare and self.driver.config.mailbox and not self.tally.mismatches:
            await self._through_the_mailbox(first.request)
        return True

    async def _through_the_mailbox(self, request: Request) -> None:
        self._begin("the mailbox")
        driver, request = self.driver, replace(request, probes=request.probes[:_MAILBOX_PROBES])
        driver.bus = MailboxBus(self.bus)
        self._scoreboard().check(request, await driver.run(request))
        driver.bus = self.bus

    def _scoreboard(self) -> Scoreboard:
        board = Scoreboard(self.driver.model, self.driver.config if self._timed else None)
        board.tally = self.tally
        return board

    def _compare(self, board: Scoreboard, request: Request, recalls: Recalls) -> None:
        board.check(request, recalls)

    async def _traced(self, request: Request) -> Recalls:
        config, recalls = self.driver.config, await self.driver.run(request, self.job.batch)
        if not (self.job.trace and isinstance(self.bus, SimulatedBus)):
            return recalls
        beats = self.bus.take_trace(config, beat_counts(config, request.start, recalls.half_steps))
        trace = decode_trace(config, beats, request.start, recalls)
        return replace(recalls, trace=trace)

    async def _attach(self) -> None:
        self.driver = await Driver.attach(self.bus, self.job.scenarios[0].model)
        self.driver.config = replace(self.driver.config, stream_width=self.job.stream_width)
        self.outcome.config = replace(self.driver.config, trace=self.job.trace)

    def _begin(self, name: str) -> None:
        if self.job.compare:
            self.tally = self.outcome.tallies[name] = Tally()
            self._began(self.outcome)


def _batches(model: Model, request: Request, cut: int | None) -> list[tuple[int, Request]]:
    count = len(request.probes)
    step = max(_BATCH_STATES // max(*model.codes.shape, model.n), 1)
    firsts = sorted({*range(0, count, step), cut or 0})
    return [
        (first, replace(request, probes=request.probes[first:end]))
        for first, end in zip(firsts, [*firsts[1:], count], strict=True)
    ]
