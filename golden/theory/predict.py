"""The best prediction of what a sweep of the Hebb rule measures.

It covers neither trained rules, nor correlated patterns, nor faults of single bits. Rounding and
faults scale the ratio of signal to crosstalk (``factor``), which gives the chance of a fixed point
(``half_step``). Iterated recall repairs the errors of its first half-step, so success stays at that
chance until the probe leaves the basin (``basin``). Only that last part has fitted constants.
"""

import math
from typing import Any

from assocore.base.errors import AssocoreError, check_choice, check_range
from assocore.golden.search import bisect, crossing
from assocore.golden.theory.basin import attracted
from assocore.golden.theory.factor import capacity_factor
from assocore.golden.theory.half_step import StepStatistics
from assocore.quant import Format
from assocore.quant.scale import Scale
from assocore.spec.kinds import KINDS, kind_named
from assocore.spec.limits import MAX_NEURONS, MAX_PATTERNS

CRITERIA = ("iterated", "one-pass")
# The kinds of fault that it covers.
FAULTS = ("open", "noise", "dead")


def success(
    n: int,
    p: int,
    pairs: int,
    *,
    kind: str = "bam",
    fmt: Format | str | None = None,
    scale: Scale = "auto",
    rounding: str = "nearest-even",
    open: float = 0.0,
    noise: float = 0.0,
    dead: float = 0.0,
    probe_errors: float = 0.0,
    start: str = "x",
    criterion: str = "iterated",
) -> float:
    """The share of random pairs that are fixed points or, with probe errors, that are recalled.

    Without ``fmt`` nothing is rounded. Under ``one-pass`` (eqs. 23 to 25) the first half-step must
    already be right. The sums are taken as normal, which needs some dozens of neurons.
    """
    check_choice("the kind of memory", kind, (name for name in KINDS if KINDS[name].recurrent))
    memory = kind_named(kind)
    check_choice("the layer that takes the probes", start, ("x", "y"))
    check_choice("the criterion", criterion, CRITERIA)
    for size in (n, p):
        check_range("the number of neurons", size, 1, MAX_NEURONS)
    check_range("the number of pairs", pairs, 1, MAX_PATTERNS)
    check_range("the share of dead neurons", dead, 0, 1)
    check_range("the share of probe errors", probe_errors, 0, 1)
    if memory.single_layer and n != p:
        raise AssocoreError(f"a {memory.title} has one layer, so p must be {n}, not {p}")
    factor = capacity_factor(pairs, fmt, scale, rounding, noise=noise, open=open, weights=n * p)
    probed, other = (n, p) if start == "x" else (p, n)
    sizes = [(n - 1, n)] if memory.single_layer else [(probed, other), (other, probed)]
    steps = [
        StepStatistics(inputs * (1 - dead), outputs, pairs, factor) for inputs, outputs in sizes
    ]
    overlap = 1 - 2 * round(probe_errors * probed) / probed
    if overlap <= 0 or not factor * steps[0].inputs:
        return 0.0
    back = math.prod(step.all_right() for step in steps[1:])
    if criterion == "one-pass" or overlap == 1:
        return steps[0].all_right(overlap) * back
    return steps[0].all_right() * back * attracted(steps, overlap)


def check_target(target: float) -> None:
    if not 0 < target < 1:
        raise AssocoreError(f"the capacity's target must lie between 0 and 1, not {target}")


def capacity(n: int, p: int, target: float = 0.9, **settings: Any) -> float:
    """The number of pairs at which ``success``, with the same settings, falls to ``target``.

    It is interpolated between whole numbers, and 0 if even one pair falls short.
    """
    check_target(target)

    def at(pairs: int) -> float:
        return success(n, p, pairs, **settings)

    if at(1) < target:
        return 0.0
    high = 2
    while at(high) >= target:
        if high == MAX_PATTERNS:
            return float(high)
        high = min(2 * high, MAX_PATTERNS)
    low = bisect(lambda pairs: at(pairs) >= target, high // 2, high)
    return crossing((low, at(low)), (low + 1, at(low + 1)), target)
