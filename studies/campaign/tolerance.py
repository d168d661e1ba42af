"""The highest rate of a fault at which a model still meets a target of success."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

from assocore.base.errors import check_choice, check_range
from assocore.spec.faults import BIT_KINDS, KINDS, MAX_NOISE, MIN_RATE
from assocore.spec.model import Model
from assocore.studies.campaign.measure import DEFAULT_MAPS, Counts, measure
from assocore.studies.campaign.points import Rates
from assocore.studies.campaign.subject import Subject
from assocore.studies.engine import Engine

DEFAULT_TARGET = 0.9
_STEPS_A_DECADE = 24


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


class Search:
    """Bisects a ladder of rates a tenth apart. All share their seeds, so success is smooth."""

    def __init__(
        self,
        subject: Subject,
        kind: str = "flip",
        probe_errors: float = 0.0,
        maps: int = DEFAULT_MAPS,
        adjacent: int = 1,
        engine: Engine | None = None,
    ) -> None:
        check_choice("a fault", kind, KINDS)
        self._subject, self._kind, self._probe_errors = subject, kind, probe_errors
        self._maps, self._adjacent, self._engine = maps, adjacent, engine
        # Past one half, flips invert the weights and no longer scramble them.
        top = 0.5 if kind in BIT_KINDS else MAX_NOISE if kind == "noise" else 1
        steps = range(-7 * _STEPS_A_DECADE, _STEPS_A_DECADE)
        rates = {float(f"{10 ** (step / _STEPS_A_DECADE):.2g}") for step in steps}
        self._ladder = sorted({0.0, top, *(rate for rate in rates if MIN_RATE <= rate < top)})
        self._measured: dict[float, Counts] = {}

    def tolerance(self, target: float) -> Tolerance:
        rate = self.highest(target, Counts.share)
        low, high = (self.highest(target, lambda c, at=at: c.interval()[at]) for at in (0, 1))  # type: ignore[misc]
        return Tolerance(self._kind, self._probe_errors, target, rate, low, high)

    def highest(self, target: float, figure: Callable[[Counts], float]) -> float | None:
        check_range("the target of success", target, 0, 1)
        missed = bisect_left(self._ladder, True, key=lambda rate: figure(self._at(rate)) < target)
        return self._ladder[missed - 1] if missed else None

    def _at(self, rate: float) -> Counts:
        if rate not in self._measured:
            point = Rates(self._probe_errors, f"{self._kind}={rate}", self._adjacent)
            title = f"Searching for the highest rate: {point.fault}"
            counts = measure(self._subject, [point], self._maps, engine=self._engine, title=title)
            self._measured[rate] = counts[0]
        return self._measured[rate]


def highest_rate(
    model: Model,
    target: float = DEFAULT_TARGET,
    *,
    kind: str = "flip",
    probe_errors: float = 0.0,
    maps: int = 20,
    seed: int = 0,
) -> float | None:
    """``Tolerance.rate`` on the golden model, in this process, from about eight points."""
    subject = Subject(model, seed=seed)
    return Search(subject, kind, probe_errors, maps).highest(target, Counts.share)
