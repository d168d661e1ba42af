"""When nothing meets the need: what to relax. Each new rate is tried just as a new run would."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from assocore.fpga.devices import DEVICES
from assocore.golden.search import first_passing
from assocore.learning.rules import HEBB, MARGIN
from assocore.spec.faults import MIN_RATE, Faults
from assocore.studies.explore.baseline import Baseline
from assocore.studies.explore.candidates import Candidate
from assocore.studies.explore.design import DesignPoint
from assocore.studies.explore.hardware import Limit, choose_lanes
from assocore.studies.explore.search import DesignSearch

_SHARES_OF_FAULTS = (0.7, 0.5, 0.3, 0.2, 0.1, 0.03, 0.01, 1e-3, 1e-4)


def advise(
    search: DesignSearch, near: Candidate, candidates: Sequence[Candidate], baseline: Baseline
) -> list[str]:
    """Changes to the need that would let a design meet it; and then other ideas."""
    found = list(_hardware(search, near)) if near.hardware.problem else []
    usable = [each for each in candidates if not each.hardware.problem]
    best = max(usable, key=lambda each: each.score.low, default=near) if found else near
    top = math.floor(100 * min(best.score.low, search.target - 0.005))
    lower = ((top - step) / 100 for step in (0, 1, 3, 7) if top > step)
    if target := next((it for it in lower if _meets(search, best, min_success=it)), None):
        found.append(f"Ask for --min-success {target:g}, which {best.design} meets.")
    if near.score.low >= search.target and near.hardware.problem:
        return found
    found += [] if search.evaluator.is_costly else _milder(search, near)
    if baseline.high < search.target and search.evaluator.test_size:
        found.append(
            f"Nearest-neighbour matching too has only {baseline.success:.3f} on the test set."
        )
    elif baseline.high < search.target:
        found.append(
            f"Even nearest-neighbour matching reaches only {baseline.success:.3f}: some patterns "
            "are too alike for these probe errors, or one x has two answers."
        )
    elif search.evaluator.workload.rule == HEBB.name:
        found += _by_margin(search)
    elif search.space.formats or search.space.protections or search.space.hidden:
        found.append("Widen the search: leave out --format, --protect and --hidden.")
    return found


def _meets(search: DesignSearch, candidate: Candidate, **changes: Any) -> bool:
    evaluator = replace(search.evaluator, need=replace(search.evaluator.need, **changes))
    return bool(DesignSearch(evaluator, search.space).cheapest([[candidate.design]]))


def _by_margin(search: DesignSearch) -> Iterator[str]:
    """To show that it meets the need on random libraries would take a hundred trainings."""
    workload = replace(search.evaluator.workload, rule=MARGIN.name)
    if workload.is_random:
        yield "Try --rule margin, which holds far more random patterns on the same hardware."
        return
    protections = search.space.protections_for(search.evaluator.need)
    designs = [DesignPoint(MARGIN.format, *each) for each in product(protections, (False, True))]
    other = DesignSearch(replace(search.evaluator, workload=workload), search.space)
    for design in other.cheapest([designs]):
        yield f"Use --rule margin, with which {design} meets the requirement."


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
    evaluator = search.evaluator
    n, faults = evaluator.workload.n, evaluator.need.faults
    counts = range(0 if evaluator.test_size else round(evaluator.probe_errors * n))[::-1]
    bits = first_passing(counts, lambda at: _meets(search, near, probe_errors=_share(at, n)))
    if bits is not None:
        yield f"Ask for --probe-errors {_share(bits, n):g}: it survives {bits} wrong bits."
    scaled = [_scaled(faults, share) for share in _SHARES_OF_FAULTS] if faults else []
    if (lower := first_passing(scaled, lambda it: _meets(search, near, faults=it))) is not None:
        options = " ".join(f"--fault {option}" for option in lower.options())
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
