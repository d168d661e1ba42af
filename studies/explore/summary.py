"""The findings in words and cells, for the terminal and the page alike."""

from collections.abc import Sequence

from assocore.learning.rules import RULES
from assocore.studies.explore.findings import MEETS, Candidate, Exploration
from assocore.studies.explore.hardware import Hardware, Limit

HEADER = (
    *("design", "bits per weight", "success", "95% interval", "memory bits", "lanes", "LUTs"),
    *("RAMs", "cycles", "flip rate", "verdict"),
)
_WORTH_SAYING = 0.05


def cells(candidate: Candidate) -> list[str]:
    """A row under ``HEADER``."""
    score, hardware = candidate.score, candidate.hardware
    return [
        name(candidate),
        f"{candidate.bits_per_weight:.2f}",
        f"{score.success:.3f}",
        "exact" if score.exact else f"{score.low:.3f} to {score.high:.3f}",
        f"{candidate.memory_bits:,}",
        str(hardware.lanes),
        area(hardware, hardware.luts),
        area(hardware, hardware.brams),
        f"{hardware.cycles:,.0f}",
        rate(candidate.flip_rate),
        candidate.verdict,
    ]


def name(candidate: Candidate) -> str:
    design = candidate.design
    return f"{design}" + (f", scale x{design.scale:g}" if design.scale != 1 else "")


def area(hardware: Hardware, count: int) -> str:
    """An estimate always has its mark."""
    return f"~{count:,}" if hardware.source == "estimate" else f"{count:,}"


def rate(flips: float | None) -> str:
    if not flips:
        return "-" if flips is None else "0"
    digits, power = f"{flips:.1e}".split("e")
    return f"{digits}e{int(power)}"


def microseconds(hardware: Hardware) -> str:
    time = hardware.recall_us
    return f"{time:,.0f}" if time >= 100 else f"{time:.3g}"


def clock(found: Exploration) -> str:
    hardware = found.focus.hardware
    if found.need.clock_mhz:
        return f"{hardware.clock_mhz:g} MHz"
    return f"{'the routed' if hardware.fmax_mhz else 'an assumed'} {hardware.clock_mhz:g} MHz"


def task(found: Exploration) -> str:
    workload = found.workload
    what = "labelled patterns" if workload.labels else "pairs" if workload.paired else "patterns"
    rule = "an imported matrix" if workload.matrix else RULES[workload.rule].title
    return (
        f"{workload.pairs:,} {'random ' * workload.is_random}{what} in a "
        f"{workload.n} x {workload.p} {workload.memory.title}, by {rule}"
    )


def demands(found: Exploration) -> str:
    need, wrong = found.need, round(found.probe_errors * found.workload.n)
    parts = [
        f"success of {need.min_success:g} with {wrong:,} of {found.workload.n:,} probe bits wrong"
    ]
    parts += [f"under {need.fault_text}"] * bool(need.faults)
    parts += [f"on {need.target}"] * bool(need.target)
    parts += [f"within {need.max_recall_us:g} us"] if need.max_recall_us else []
    return ", ".join(parts)


def shortfall(found: Exploration) -> str:
    """Why the closest candidate is not recommended."""
    focus, target = found.focus, found.need.min_success
    subjects = {Limit.ROOM: "the device is", Limit.TIME: "it is", Limit.CLOCK: "it"}
    limit = focus.hardware.limit
    reasons = [f"{subjects[limit]} {focus.hardware.problem}"] if limit else []
    if focus.score.high < target:
        reasons.append(f"its success is below {target:g}")
    elif focus.score.low < target or not reasons:
        reasons.append(f"its success is too near {target:g} to be sure of")
    return " and ".join(reasons)


def remarks(found: Exploration) -> list[str]:
    """What else to know about the recommendation, or the closest design."""
    focus, notes = found.focus, []
    if found.example:
        notes.append(
            f"Its success is over {focus.score.draws} fresh libraries. The model holds one "
            f"example of them, and recalls {found.example}."
        )
    if found.met and focus.is_integer:
        notes.append(_integer_wins(focus, found.candidates))
    others = [each for each in found.candidates if each.verdict == MEETS]
    lean = min(others, key=lambda each: each.hardware.luts, default=focus)
    if found.met and lean.hardware.luts < (1 - _WORTH_SAYING) * focus.hardware.luts:
        notes.append(f"The design of fewest LUTs to meet the need is {name(lean)}, {_cost(lean)}.")
    if found.safe_flip_rate:
        flips = rate(found.safe_flip_rate)
        notes.append(f"With flips alone, it keeps the target up to about {flips} per stored bit.")
    base, ratio = found.baseline, focus.memory_bits / found.baseline.memory_bits
    share = f"{ratio:,.1f} times as many" if ratio >= 1 else f"{ratio:.0%} of that"
    notes.append(
        f"Nearest-neighbour matching recalls {base.success:.3f}"
        f"{', without faults,' * bool(found.need.faults)} from {base.memory_bits:,} bits; "
        f"this design stores {share}."
    )
    return notes


def cosimulation(found: Exploration) -> str:
    if (run := found.cosim) is None:
        return "Not co-simulated."
    return (
        f"{'PASS' if run['passed'] else 'FAIL'} on {run['simulator']}: {run['probes']:,} probes, "
        f"{run['values_compared']:,} values compared, {run['mismatches']:,} mismatches."
    )


def _integer_wins(focus: Candidate, candidates: Sequence[Candidate]) -> str:
    fmt = focus.design.format
    text = f"An integer grid wins: {fmt} is a sign and a magnitude of 0 to {fmt.largest_units}."
    floats = [each for each in candidates if each.verdict == MEETS and not each.is_integer]
    if not floats:
        return text
    rival = min(floats, key=lambda each: each.cost)
    return f"{text} The cheapest minifloat to meet the need is {name(rival)}, {_cost(rival)}."


def _cost(candidate: Candidate) -> str:
    luts = area(candidate.hardware, candidate.hardware.luts)
    return f"with {candidate.bits_per_weight:.2f} bits per weight and {luts} LUTs"
