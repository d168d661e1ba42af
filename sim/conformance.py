"""The conformance test on the harness, with the scoreboard for the recalls that it compares."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from assocore.fpga.conformance.checks import CHECKS, Check, checks_for
from assocore.fpga.conformance.host import Host
from assocore.fpga.conformance.script import POLITE
from assocore.fpga.frames import CoreError, expected_cycles
from assocore.sim.harness import HarnessBus
from assocore.sim.job import Job, Outcome, Run
from assocore.sim.scoreboard import Scoreboard
from assocore.spec import registers as regs
from assocore.spec.model import Model
from assocore.spec.recalls import Recalls, Request


class _WrongValueError(Exception):
    """It ends the test, since later checks would fail for the same reason."""


class ConformanceRun(Run):
    bus: HarnessBus
    _host: Host

    def __init__(self, bus: HarnessBus, job: Job, began: Callable[[Outcome], None]) -> None:
        super().__init__(bus, job, began)
        self._checking, self._has_our_timing = True, job.check_cycles is not False

    async def _open(self) -> bool:
        try:
            with suppress(_WrongValueError):
                await self._all_checks()
                self._checking = False
        except CoreError:
            self.outcome.failed_at = self.bus.last_transfer
            raise
        return not self._checking

    async def _all_checks(self) -> None:
        job = self.job
        assert job.effort is not None
        self._begin(CHECKS[0].name)
        # A fault in the bus must not make the core look like one for another model.
        self.bus.pace(POLITE)
        self.bus.get(regs.ID.address, regs.MAGIC)
        identity = [r.address for r in (regs.FINGERPRINT, regs.SHAPE, regs.BUILD)]
        for address, value in [(at, await self.bus.read(at, 1)) for at in identity][::-1]:
            self.bus.get(address, value)
        await self._attach()
        unchecked = await self._learn_first_min_score() + await self._learn_preload()
        host = _ComparingHost(self.bus, self.driver, job.effort, job.preloaded, not job.preloaded)
        host.run, self._host, self.outcome.unchecked = self, host, host.unchecked
        host.unchecked += unchecked
        first, *others = checks_for(host.config, host.writable)
        await self._check(first, host)
        others = [check for check in others if job.writes in (None, check.writes)]
        first_compared = next(check for check in others if check.writes or not check.steps)
        for check in others:
            self._begin(check.name)
            await self._check(check, host)
            if check is first_compared and self._has_our_timing:
                self._timed = True
                self.bus.compare_cycles()
        self.outcome.longest_recall = max(self.outcome.longest_recall, host.longest_recall)
        if not self._timed:
            host.unchecked.append("exact cycle counts, without --check-cycles")
        if not host.writable:
            host.unchecked.append("writing the stores, and so the arithmetic on other weights")

    async def _learn_first_min_score(self) -> list[str]:
        """A core that was exported with ``--preload`` starts with the threshold of that model."""
        config, model = self.driver.config, self.driver.model
        octets = b""
        for register in regs.min_score_registers(config):
            octets += (await self.bus.read(register.address, 1)).astype("<u4").tobytes()
        found = int.from_bytes(octets, "little", signed=True)
        self.driver.config = config.starting_with(model.min_score if self.job.preloaded else found)
        usual = [regs.min_score_words(config, s) for s in (config.first_min_score, model.min_score)]
        if regs.min_score_words(config, found) in usual:
            return []
        return [f"the reset value of MIN_SCORE, {found:,}, which is not this model's"]

    async def _learn_preload(self) -> list[str]:
        """Such a core also says that it has a model, even if the test is to load one."""
        config, status = self.driver.config, int((await self.bus.read(regs.STATUS.address, 1))[0])
        preloaded = not regs.STATUS.decode(status)["no_model"]
        self.driver.config = replace(config, preloaded=preloaded)
        if preloaded and not (self.job.preloaded or config.first_release):
            return ["a core that powers up empty, since this one says that it has a model"]
        return []

    async def _check(self, check: Check, host: Host) -> None:
        compared, sent = self.bus.compared, host.sent
        check.begin(host, self.job.seed)
        await (check.steps(host) if check.steps else self.recall(self.job.scenarios[0].request))
        await self.bus.play()
        self.tally.values_compared += self.bus.compared - compared
        self.tally.probes += host.sent - sent

    def _compare(self, board: Scoreboard, request: Request, recalls: Recalls) -> None:
        earlier = self.tally.probes
        board.check(request, recalls)
        self.outcome.longest_recall = max(
            self.outcome.longest_recall, int(recalls.half_steps.max())
        )
        self._host.counts[regs.RECALLS] += len(recalls)
        self._host.counts[regs.UNCONVERGED] += int((~recalls.converged).sum())
        ours = expected_cycles(self.driver.config, request.start, recalls.half_steps)
        self._has_our_timing &= bool((ours == recalls.cycles).all())
        if self._checking and self.tally.mismatches:
            probe = (self.tally.first_mismatches[0].probe or 0) - earlier
            self.outcome.failed_at = self.bus.probe_cycles()[probe]
            raise _WrongValueError
        if (short := np.asarray(recalls.cycles) < recalls.half_steps).any():
            problem = "m_axis: the cycle count of a result is less than its half-steps"
            raise CoreError(problem, earlier + int(short.argmax()))


class _ComparingHost(Host):
    run: Run

    async def compare(self, model: Model, request: Request) -> None:
        await self.load(model)
        await self.run.recall(request)
