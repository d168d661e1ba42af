"""The highest rate of a fault at which a model still meets a target of success."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

from assocore.base.errors import check_range
from assocore.golden.measure import Measurer
from assocore.golden.search import first_passing
from assocore.spec.faults import MIN_RATE, Faults, fault_named
from assocore.studies.core.axes import FaultSetting
from assocore.studies.core.rate import Rate

DEFAULT_MAPS = 100
# Each map meets the whole of a test set, up to this size.
MOST_TESTED = 10_000
# A tolerated rate of faults keeps this share of the success without any.
TOLERATED_SHARE = 0.9
_STEPS_PER_DECADE = 24


@dataclass(frozen=True)
class Tolerance:
    """The highest ``rate`` whose success meets the target; 0 if only no fault does, else None.

    ``ci_low`` and ``ci_high`` are the highest at which the interval's lower and upper ends do.
    """

    fault: str
    probe_errors: float
    target: float
    rate: float | None
    ci_low: float | None
    ci_high: float | None


def find_tolerance(
    measurer: Measurer,
    target: float,
    kind: str = "flip",
    probe_errors: float = 0.0,
    maps: int = DEFAULT_MAPS,
    *,
    interval: bool = True,
    success: Callable[[FaultSetting], Rate] | None = None,
) -> Tolerance:
    """All rates share their maps and probes, so success is smooth.

    The ``interval`` takes two more searches. ``success`` stands in for ``success_under``, so that a
    campaign can share out the maps and keep their counts.
    """
    check_range("the target of success", target, 0, 1)

    @cache
    def at(rate: float) -> Rate:
        setting = FaultSetting.spelt({kind: rate})
        if success:
            return success(setting)
        return success_under(measurer, setting.faults, probe_errors, maps)

    def highest(figure: str) -> float | None:
        return first_passing(rate_ladder(kind), lambda rate: getattr(at(rate), figure) >= target)

    rate = highest("success")
    ends = (highest("low"), highest("high")) if interval else (None, None)
    return Tolerance(kind, probe_errors, target, rate, *ends)


def success_under(
    measurer: Measurer, faults: Faults, probe_errors: float, maps: int = DEFAULT_MAPS
) -> Rate:
    """The success under the first ``maps`` numbered maps, just as a campaign counts it."""
    exact = is_exact(measurer, faults, probe_errors)
    numbers, mapped = range(1 if exact else maps), partial(measurer.mapped, faults)
    counts = (each.correct.sum() for each in measurer.under_maps(probe_errors, numbers, mapped))
    return Rate.of(counts, measurer.probes_per_map(probe_errors), exact=exact)


def is_exact(measurer: Measurer, faults: Faults, probe_errors: float) -> bool:
    """Whether nothing is random, so that one map says all."""
    sampled = measurer.probes_per_map(0) % len(measurer.stored)
    return not (faults or probe_errors or sampled)


def rate_ladder(kind: str) -> list[float]:
    """The rates of a fault that a search tries, a tenth apart, from the highest down to 0."""
    top = fault_named(kind).worst
    steps = range(-7 * _STEPS_PER_DECADE, _STEPS_PER_DECADE)
    rates = {float(f"{10 ** (step / _STEPS_PER_DECADE):.2g}") for step in steps}
    return sorted({0.0, top, *(rate for rate in rates if MIN_RATE <= rate < top)}, reverse=True)
