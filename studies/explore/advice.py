"""When nothing meets the need: what came closest, and what to relax."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from assocore.fpga.devices import DEVICES
from assocore.golden.search import first_passing
from assocore.learning.rules import HEBB
from assocore.spec.faults import MIN_RATE, Faults
from assocore.studies.explore.baseline import Baseline
from assocore.studies.explore.findings import Candidate
from assocore.studies.explore.hardware import Limit, choose_lanes
from assocore.studies.explore.search import DesignSearch
from assocore.studies.explore.trials import Condition

# So many more failures, as a share, are not worth a dearer design.
_SLIGHT = 0.02
_SHARES_OF_FAULTS = (0.7, 0.5, 0.3, 0.2, 0.1, 0.03, 0.01, 1e-3, 1e-4)


def closest(candidates: Sequence[Candidate], target: float) -> Candidate:
    """The cheapest that fails only on its hardware; or else the one that recalls best."""
    if blocked := [
        each for each in candidates if each.hardware.problem and each.score.low >= target
    ]:
        return min(blocked, key=lambda each: (each.hardware.limit is not Limit.TIME, each.cost))
    usable = [each for each in candidates if not each.hardware.problem] or candidates
    best = max(each.score.success for each in usable)
    near = [each for each in usable if each.score.success >= best - _SLIGHT * (1 - best)]
    return min(near, key=lambda each: each.cost)


def advise(
    search: DesignSearch, near: Candidate, candidates: Sequence[Candidate], baseline: Baseline
) -> list[str]:
    """Changes to the need that would let ``near`` meet it, each measured; and then other ideas."""
    evaluator, target = search.evaluator, search.evaluator.need.min_success
    found = list(_hardware(search, near)) if near.hardware.problem else []
    usable = [each for each in candidates if not each.hardware.problem]
    best = max(usable, key=lambda each: each.score.low, default=near) if found else near
    # Rounded down with some room, since the search must clear the new target on its own probes.
    lower = math.floor(100 * min(2 * best.score.low - best.score.success, target - 0.005)) / 100
    if lower > 0 and not best.hardware.problem:
        found.append(f"Ask for --min-success {lower:g}, which {best.design} meets.")
    if near.score.low >= target and near.hardware.problem:
        return found
    found += _milder(search, near)
    if baseline.high < target:
        found.append(
            f"Even nearest-neighbour matching reaches only {baseline.success:.3f}: some patterns "
            "are too alike for these probe errors, or one x has two answers."
        )
    elif evaluator.workload.rule == HEBB.name:
        found.append("Try --rule margin, which holds far more patterns on the same hardware.")
    elif search.space.formats or search.space.protections or search.space.hidden:
        found.append("Widen the search: leave out --format, --protect and --hidden.")
    else:
        other = "bam" if evaluator.workload.memory.hidden_units else "product"
        found.append(f"Store fewer or longer patterns, or try --kind {other}.")
    return found


def _hardware(search: DesignSearch, near: Candidate) -> Iterator[str]:
    need, hardware = search.evaluator.need, near.hardware
    if hardware.limit is Limit.TIME:
        allowed = _rounded_up(1.02 * hardware.recall_us)
        yield f"Allow --max-recall-us {allowed:g}, which it meets with {hardware.lanes} lanes."
        if need.max_recall_us is not None:
            clock = math.ceil(hardware.cycles / need.max_recall_us)
            yield f"Or it would need a clock of {clock:,} MHz, and not {hardware.clock_mhz:g}."
    elif hardware.limit is Limit.CLOCK:
        yield f"Ask for --clock-mhz {int(hardware.fmax_mhz or 0)}, which it reached when routed."
    core = near.design.core(search.evaluator.workload)
    roomy = [
        name
        for name, device in DEVICES.items()
        if device.family.router and name != need.device
        if not choose_lanes(
            core, near.score.steps, replace(need, target=name), search.space.lanes
        ).problem
    ]
    if roomy and hardware.limit is not Limit.CLOCK:
        yield f"Choose --target {' or '.join(roomy)}, where by estimate {near.design} will do."
    elif search.space.lanes is not None:
        yield "Leave out --lanes, so that they are searched."
    elif hardware.limit is Limit.ROOM:
        yield "No other known device will do; use shorter patterns, or leave out --target."


def _milder(search: DesignSearch, near: Candidate) -> Iterator[str]:
    evaluator, condition = search.evaluator, search.evaluator.condition
    if condition.needs_training(evaluator.workload):
        return

    def is_met(milder: Condition) -> bool:
        _, fresh = search.passes(near.design, milder)
        return fresh is not None and fresh.low >= evaluator.need.min_success

    n = evaluator.workload.n
    counts = reversed(range(round(condition.probe_errors * n)))
    fewer = first_passing([replace(condition, probe_errors=_share(at, n)) for at in counts], is_met)
    if fewer:
        share = fewer.probe_errors
        yield f"Ask for --probe-errors {share:g}: it survives {round(share * n)} wrong bits."
    if condition.faults:
        scaled = [
            replace(condition, faults=_scaled(condition.faults, s)) for s in _SHARES_OF_FAULTS
        ]
        if lower := first_passing(scaled, is_met):
            options = " ".join(f"--fault {option}" for option in lower.faults.options())
            yield f"Ask for {options or 'no --fault'}, which it survives."


def _share(bits: int, n: int) -> float:
    """The shortest decimal that means so many wrong bits."""
    return next(share for at in range(8) if round((share := round(bits / n, at)) * n) == bits)


def _scaled(faults: Faults, share: float) -> Faults:
    rates = {kind: float(f"{rate * share:.2g}") for kind, rate in faults.rates.items()}
    return faults.with_rates({kind: rate * (rate >= MIN_RATE) for kind, rate in rates.items()})


def _rounded_up(value: float) -> float:
    """To three digits."""
    step = 10.0 ** (math.floor(math.log10(value)) - 2)
    return round(math.ceil(value / step) * step, 9)
