"""Co-simulation: hardware against the golden model, bit for bit."""

import time
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from assocore.base.arguments import check_keywords
from assocore.base.errors import AssocoreError, check_range
from assocore.base.files import StrPath
from assocore.fpga.conformance.checks import EFFORT, THE_MODEL, checks_for
from assocore.fpga.conformance.corners import Scenario
from assocore.fpga.driver import check_fault_kinds
from assocore.golden.probes import DEFAULT_PROBE_ERRORS, default_probes, with_errors
from assocore.sim.halves import run_conformance
from assocore.sim.job import Job, Outcome
from assocore.sim.replay import Replay, around_failure, keep_failure
from assocore.sim.rtl import Rtl
from assocore.sim.scoreboard import Tally
from assocore.sim.simulators import default_simulators
from assocore.sim.target import Target, back_end, slots_for
from assocore.spec.build import Build
from assocore.spec.core import CoreConfig
from assocore.spec.faults import NO_FAULTS, FaultsLike, as_faults
from assocore.spec.limits import DEFAULT_FAILURES, DEFAULT_HALF_STEPS, DEFAULT_PROBES
from assocore.spec.model import Model, check_model
from assocore.spec.protection import ERROR_FLAGS
from assocore.spec.recalls import Request


@dataclass(frozen=True, repr=False)
class Report:
    """What one co-simulation compared and found."""

    target: Target
    job: Job
    config: CoreConfig
    outcome: Outcome
    seconds: float
    replay: Replay | None

    def __repr__(self) -> str:
        return "\n".join([f"<{self.verdict}, on {self.target.back_end}>", *self.failure()])

    @property
    def verdict(self) -> str:
        total = self.total
        return (
            f"{'PASS' if self.passed else 'FAIL'}: {total.probes:,} probes, "
            f"{total.values_compared:,} values compared, {total.mismatches:,} mismatches"
        )

    def rows(self) -> list[dict[str, Any]]:
        """A row for each check or scenario that ran."""
        counts = ("probes", "values_compared", "mismatches")
        return [
            {
                "check": name,
                "passed": not tally.mismatches,
                **{n: getattr(tally, n) for n in counts},
            }
            for name, tally in self.tallies.items()
        ]

    @property
    def tallies(self) -> dict[str, Tally]:
        """By name, the checks and scenarios that ran."""
        return self.outcome.tallies

    @property
    def steps(self) -> list[str]:
        """The names of those that ran, and of those that a failure kept from running."""
        checks = checks_for(self.config, not self.job.preloaded) if self.job.effort else []
        planned = [check.name for check in checks] + [each.name for each in self.job.scenarios]
        return list(dict.fromkeys([*self.tallies, *planned]))

    @property
    def total(self) -> Tally:
        total = Tally()
        for tally in self.tallies.values():
            total.add(tally)
        return total

    @property
    def passed(self) -> bool:
        total, whole = self.total, list(self.tallies) == self.steps
        return whole and total.mismatches == 0 and total.values_compared > 0

    @property
    def compared(self) -> list[str]:
        """The kinds of value that were compared."""
        names = ["final states", "converged", "half_steps"]
        if self.job.trace:
            names[:0] = [field.name for field in self.config.trace_fields[2:]]
        if self.config.memory.keys:
            names += ["match", "score", "accepted"]
        if self.config.protected:
            names += ERROR_FLAGS
        return [*names, "cycles"] if self.job.check_cycles else names

    @property
    def unchecked(self) -> list[str]:
        """What a pass does not vouch for."""
        design, left = self.target.user_design, list(self.outcome.unchecked)
        if self.outcome.longest_recall > 1:
            left.append(f"recalls of more than {self.outcome.longest_recall:,} half-steps")
        if not (self.job.check_cycles or self.job.effort):
            left.append("exact cycle counts, without --check-cycles")
        if self.job.effort is None:
            why = ", without --conformance" if self.target.back_end.runs_verilog else ""
            left.append(f"other weights, resets and the rest of the data sheet{why}")
        if design and self.target.back_end.name == "verilator":
            left.append("unknown values (X or Z), which only Icarus has")
        if self.config.mailbox and not self.job.effort:
            left.append("irq, without --conformance")
        elif self.config.mailbox and design and not design.config.mailbox:
            left.append("irq, which is no port of the top module")
        if design and design.open_inputs:
            left.append(f"the effect of {', '.join(design.open_inputs)}, which nothing drives")
        return left

    def failure(self) -> list[str]:
        """Lines that say what differs first and how to see it again; none after a pass."""
        lines = [
            f"{name}: {mismatch}"
            for name, tally in self.tallies.items()
            for mismatch in tally.first_mismatches
        ][:5]
        if lines and (design := self.target.user_design) and design.open_inputs:
            inputs = ", ".join(design.open_inputs)
            lines.append(f"Nothing drives {inputs}; give an input a value with --tie NAME=VALUE")
        if self.replay:
            lines += [f"Waveform: {self.replay.waves}"] if self.replay.waves else []
            lines.append(f"Replay with a waveform: {self.replay.command}")
        return lines

    def to_json(self) -> dict[str, Any]:
        first = self.job.scenarios[0]
        faults, seeds = first.request.faults, {"seed": self.job.seed}
        if faults and faults.seed != self.job.seed:
            seeds["fault_seed"] = faults.seed
        return {
            "simulator": self.target.back_end.name,
            **asdict(self.total),
            "compared": self.compared,
            "checks": {name: not tally.mismatches for name, tally in self.tallies.items()},
            "not_checked": self.unchecked,
            "lanes": self.config.lanes,
            "replay": self.replay and self.replay.command,
            "model_hash": first.model.hash,
            **seeds,
            "versions": {
                **{name: version(name) for name in ("assocore", "amaranth", "cocotb")},
                **self.target.back_end.identity,
            },
        }


def cosim(
    model: Model,
    probes: ArrayLike | None = None,
    *,
    on: str | None = None,
    start: str = "x",
    max_half_steps: int = DEFAULT_HALF_STEPS,
    faults: FaultsLike = NO_FAULTS,
    seed: int = 0,
    count: int = DEFAULT_PROBES,
    probe_errors: float | None = None,
    rtl: Rtl | None = None,
    conformance: bool | None = None,
    check_cycles: bool | None = None,
    waves: StrPath | None = None,
    waves_from: int = 0,
    failures: StrPath | None = DEFAULT_FAILURES,
    **options: Any,
) -> Report:
    """Compare every value of every half-step between a simulated core and the golden model.

    Without ``probes`` there are ``count``: noisy copies of the stored patterns, else random ones.
    ``on`` defaults to the best simulator to be had. ``options`` are the fields of ``Build``; the
    core also gets the logic that the faults and the probes need.
    Faults that are given as text have the map of ``seed``. A mismatch is kept under
    ``failures``, with a waveform.

    With ``rtl`` the user's Verilog runs in place of our core. Its sums are compared only if it has
    the trace port. ``conformance``, which is the default with ``rtl``, also holds the core to the
    rest of its data sheet. ``check_cycles`` says whether it must count cycles as ours does; by
    default it must go on doing so, if it does on the model's probes.
    """
    check_keywords(cosim, options, Build)
    check_model(model)
    faults = as_faults(faults, seed)
    if probes is None:
        errors = DEFAULT_PROBE_ERRORS if probe_errors is None else probe_errors
        probes, probe_errors = default_probes(model, start, count, errors, seed), None
    request = Request.checked(model, probes, start, max_half_steps, faults)
    if probe_errors:
        request = replace(request, probes=with_errors(request.probes, probe_errors, seed))
    check_range("the waveform's first probe", waves_from, 0, len(request.probes) - 1)
    if waves is not None and (Path(waves).is_dir() or not Path(waves).parent.is_dir()):
        raise AssocoreError(f"cannot write {waves}: name a file in a folder that exists")
    if faults and options.get("fault_slots") is None:
        options["fault_slots"] = slots_for(faults)
    options.setdefault("trace", True)
    build = Build(**options)
    config = replace(build, mask=build.mask or not request.probes.all()).config(model)
    if rtl is None:
        check_fault_kinds(config, faults)
        if len(faults.sites) > config.site_slots:
            raise AssocoreError(f"{len(faults.sites)} fault sites need as many --fault-slots")
    target = Target(back_end(on) if on else default_simulators(1)[0], config, rtl)
    if (found := target.stream_width) != options.get("stream_width", found):
        holder = f"s_axis_tdata of {rtl.top} is" if rtl else "a board's streams are"
        raise AssocoreError(f"{holder} {found} bits wide, and not {config.stream_width}")
    conformance = rtl is not None if conformance is None else conformance
    if conformance and not target.back_end.runs_verilog:
        raise AssocoreError("the conformance test needs Verilator or Icarus")
    job = Job(
        [Scenario(THE_MODEL, model, request)],
        compare=True,
        trace=target.has_trace,
        check_cycles=check_cycles if rtl else True,
        preloaded=rtl is not None and rtl.preloaded,
        waves_from=None if waves is None else waves_from,
        seed=seed,
        effort=EFFORT[target.back_end.name] if conformance else None,
    )
    return compare(target, job, failures, None if waves is None else Path(waves))


def compare(
    target: Target, job: Job, failures: StrPath | None, waves: Path | None = None
) -> Report:
    """Run a job that compares, and keep its first failure.

    A whole conformance test would make too large a waveform. So ``waves`` comes from a second run,
    of the cycles around its failure or else of the model's probes.
    """
    began = time.perf_counter()
    shown, outcome = run_conformance(target, job) if job.effort else (job, target.run(job, waves))
    seconds = time.perf_counter() - began
    config, replay = outcome.config or target.config, None
    if not target.back_end.simulated:
        target = replace(target, config=config)
    if job.effort and waves is not None:
        plain = replace(job, effort=None)
        target.run(around_failure(shown, outcome, config) if outcome.failed else plain, waves)
    if outcome.failed and failures is not None:
        record = waves is None and target.back_end.simulated
        replay = keep_failure(target, shown, outcome, Path(failures), record)
    return Report(target, job, config, outcome, seconds, replay)
