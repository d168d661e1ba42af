"""The highest rate of a fault at which a model still meets a target of success."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from assocore.base.errors import check_range
from assocore.golden.search import first_passing
from assocore.spec.model import Model
from assocore.studies.campaign.measure import DEFAULT_MAPS, Stage, measure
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
) -> Tolerance:
    highest = _searcher(subject, target, kind, probe_errors, maps, adjacent, engine)
    return Tolerance(kind, probe_errors, target, *map(highest, ("success", "low", "high")))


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
    return _searcher(Subject(model, seed=seed), target, kind, probe_errors, maps)("success")


def _searcher(
    subject: Subject,
    target: float,
    kind: str,
    errors: float,
    maps: int,
    adjacent: int = 1,
    engine: StudyEngine | None = None,
) -> Callable[[str], float | None]:
    """Finds where one figure of a ``Rate`` meets the target. All rates share their seeds."""
    check_range("the target of success", target, 0, 1)

    @cache
    def at(rate: float) -> object:
        point = Rates(errors, FaultSetting.spelt({kind: rate}), adjacent)
        return measure(subject, [point], maps, engine=engine, stage=Stage.SEARCH)[0].rates[
            "correct"
        ]

    return lambda name: first_passing(rate_ladder(kind), lambda r: getattr(at(r), name) >= target)
