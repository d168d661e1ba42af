"""The findings in words and cells, for the terminal and the page alike."""

from assocore.golden.probes import wrong_bits
from assocore.studies.explore.candidates import MEETS, Candidate
from assocore.studies.explore.findings import Exploration
from assocore.studies.explore.hardware import Hardware, Limit

HEADER = (
    *("design", "bits per weight", "success", "interval", "seeds", "memory bits", "lanes"),
    *("LUTs", "RAMs", "cycles", "verdict"),
)
_WORTH_SAYING = 0.05


def cells(found: Exploration, candidate: Candidate) -> list[str]:
    """A row under ``HEADER``."""
    score, hardware = candidate.score, candidate.hardware
    return [
        name(found, candidate),
        f"{candidate.bits_per_weight:.2f}",
        f"{score.success:.3f}",
        "exact" if score.low == score.high else f"{score.low:.3f} to {score.high:.3f}",
        str(score.trainings),
        f"{candidate.memory_bits:,}",
        str(hardware.lanes),
        area(hardware, hardware.luts),
        area(hardware, hardware.brams),
        f"{hardware.cycles:,.0f}",
        candidate.verdict,
    ]


def success(found: Exploration) -> str:
    """The focus's figure, and what it is a figure of."""
    score, workload = found.focus.score, found.workload
    if workload.test:
        text = f"on the test set of {len(workload.test.x):,}"
    elif score.exact:
        text = f"on all {score.probes:,} training patterns"
    elif workload.is_random:
        text = f"on {score.probes:,} probes of {score.draws:,} random pattern sets"
    else:
        noisy = "noisy " if wrong_bits(found.probe_errors, workload.n) else ""
        text = f"on {score.probes:,} {noisy}copies of the training patterns"
    if score.low == score.high:
        return text
    over = f" over {score.trainings} trainings" if score.others else ""
    return f"{text} (95% interval {score.low:.3f} to {score.high:.3f}{over})"


def flips(found: Exploration) -> list[str]:
    if not (tolerance := found.focus.tolerance) or not tolerance.rate:
        return []
    probes = "--test X Y" if found.workload.test else f"--probe-errors {found.probe_errors:g}"
    command = f"faults {found.model_path.name} {probes}"
    command += f" --seed {found.seed}" * bool(found.seed)
    safe = f", and the target up to {rate(found.safe_flip_rate)}" * bool(found.safe_flip_rate)
    return [
        f"It keeps nine tenths of its success up to {rate(tolerance.rate)} flips per stored bit "
        f"({rate(tolerance.ci_low)} to {rate(tolerance.ci_high)}){safe}. "
        f"For details, run: assocore {command}"
    ]


def area(hardware: Hardware, count: int) -> str:
    """An estimate always has its mark."""
    return f"~{count:,}" if hardware.source == "estimate" else f"{count:,}"


def rate(share: float | None) -> str:
    if not share:
        return "-" if share is None else "0"
    digits, power = f"{share:.1e}".split("e")
    return f"{digits}e{int(power)}"


def microseconds(hardware: Hardware) -> str:
    time = hardware.recall_us
    return f"{time:,.0f}" if time >= 100 else f"{time:.3g}"


def probes_per_second(hardware: Hardware) -> str:
    rate = float(f"{hardware.probes_per_second:.3g}")
    return f"{rate:,.0f}" if rate >= 100 else f"{rate:g}"


def clock(found: Exploration) -> str:
    hardware = found.focus.hardware
    if found.need.clock_mhz:
        return f"{hardware.clock_mhz:g} MHz"
    return f"{'the routed' if hardware.fmax_mhz else 'an assumed'} {hardware.clock_mhz:g} MHz"


def task(found: Exploration) -> str:
    workload = found.workload
    what = "labelled patterns" if workload.labels else "pairs" if workload.paired else "patterns"
    return (
        f"{workload.pairs:,} {'random ' * workload.is_random}{what} in a "
        f"{workload.n} x {workload.p} {workload.memory.title}, by {workload.rule_title}"
    )


def demands(found: Exploration) -> str:
    need, wrong = found.need, round(found.probe_errors * found.workload.n)
    probes = f"with {wrong:,} of {found.workload.n:,} probe bits wrong"
    parts = [
        f"success of {need.min_success:g} {'on the test set' if found.workload.test else probes}"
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
    focus, notes = found.focus, list(found.scope)
    if found.example:
        notes.append(f"The model holds one pattern set, and recalls {found.example}.")
    others = [each for each in found.candidates if each.verdict == MEETS]
    lean = min(others, key=lambda each: each.hardware.luts, default=focus)
    if found.met and lean.hardware.luts < (1 - _WORTH_SAYING) * focus.hardware.luts:
        notes.append(
            f"Of those tried, {name(found, lean)} meets the requirement with the fewest LUTs: "
            f"{area(lean.hardware, lean.hardware.luts)}, "
            f"at {lean.bits_per_weight:.2f} bits per weight."
        )
    notes += flips(found)
    base, ratio = found.baseline, focus.memory_bits / found.baseline.memory_bits
    share = f"{ratio:,.1f} times as many" if ratio >= 1 else f"{ratio:.0%} of that"
    notes.append(
        f"Nearest-neighbour matching recalls {base.success:.3f}"
        f"{', without faults,' * bool(found.need.faults)} from {base.memory_bits:,} bits; "
        f"this design stores {share}."
    )
    return notes


def nearest_core(found: Exploration) -> str:
    if (core := found.nearest_core) is None:
        return "A best-match core has too few keys for every pattern; try --kind nearest --keys K."
    hardware = core.hardware
    return (
        f"A best-match core with a key for each pattern recalls {core.success:.3f} from "
        f"{core.memory_bits:,} bits, with {area(hardware, hardware.luts)} LUTs, "
        f"{area(hardware, hardware.brams)} block RAMs and {microseconds(hardware)} us per recall"
        f"{f' ({hardware.problem})' * bool(hardware.problem)}. To build it:"
    )


def name(found: Exploration, candidate: Candidate) -> str:
    """With its kind, if there are several."""
    several = len({each.config.kind for each in found.candidates}) > 1
    return f"{candidate.config.kind} " * several + str(candidate.design)


def cosimulation(found: Exploration) -> str:
    if (run := found.cosim) is None:
        return "It was not co-simulated."
    return (
        f"{'PASS' if run['passed'] else 'FAIL'} on {run['simulator']}: {run['probes']:,} probes, "
        f"{run['values_compared']:,} values compared, {run['mismatches']:,} mismatches."
    )
