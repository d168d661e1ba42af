"""The highest rate of a fault at which a model still meets a target of success."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from assocore.base.errors import check_range
from assocore.golden.search import first_passing
from assocore.spec.model import Model
from assocore.studies.campaign.measure import DEFAULT_MAPS, Counts, Stage, measure
from assocore.studies.campaign.points import Rates
from assocore.studies.campaign.subject import Subject
from assocore.studies.core.axes import TOLERATED_SHARE, FaultSetting, rate_ladder
from assocore.studies.core.engine import StudyEngine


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


def tolerance(
    subject: Subject,
    target: float,
    kind: str = "flip",
    probe_errors: float = 0.0,
    maps: int = DEFAULT_MAPS,
    adjacent: int = 1,
    engine: StudyEngine | None = None,
    interval: bool = True,
) -> Tolerance:
    """All rates share their seeds, so success is smooth. The ``interval`` takes two searches."""
    check_range("the target of success", target, 0, 1)

    @cache
    def at(rate: float) -> Counts:
        point = Rates(probe_errors, FaultSetting.spelt({kind: rate}), adjacent)
        return measure(subject, [point], maps, engine=engine, stage=Stage.SEARCH)[0]

    def highest(figure: Callable[[Counts], float]) -> float | None:
        return first_passing(rate_ladder(kind), lambda rate: figure(at(rate)) >= target)

    rate = highest(Counts.share)
    low = highest(lambda counts: counts.interval()[0]) if interval else None
    high = highest(lambda counts: counts.interval()[1]) if interval else None
    return Tolerance(kind, probe_errors, target, rate, low, high)


def highest_rate(
    model: Model,
    target: float = TOLERATED_SHARE,
    *,
    kind: str = "flip",
    probe_errors: float = 0.0,
    maps: int = 20,
    seed: int = 0,
) -> float | None:
    """``Tolerance.rate`` on the golden model, in this process, from about eight points."""
    return tolerance(
        Subject(model, seed=seed), target, kind, probe_errors, maps, interval=False
    ).rate
