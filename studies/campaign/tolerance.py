"""The search for the highest rate of a fault, with its maps measured as a campaign's points."""

from assocore.golden.measure import Measurer
from assocore.spec.model import Model
from assocore.studies.campaign.measure import Stage, check_effort, measure
from assocore.studies.campaign.points import Rates
from assocore.studies.campaign.subject import Subject
from assocore.studies.core.axes import FaultSetting
from assocore.studies.core.engine import StudyEngine
from assocore.studies.core.rate import Rate
from assocore.studies.core.tolerance import DEFAULT_MAPS, TOLERATED_SHARE, Tolerance, find_tolerance


def tolerance(
    subject: Subject,
    target: float,
    kind: str = "flip",
    probe_errors: float = 0.0,
    maps: int = DEFAULT_MAPS,
    adjacent: int = 1,
    engine: StudyEngine | None = None,
) -> Tolerance:
    def success(setting: FaultSetting) -> Rate:
        point = Rates(probe_errors, setting, adjacent)
        (counts,) = measure(subject, [point], maps, engine=engine, stage=Stage.SEARCH)
        return counts.rates["correct"]

    return find_tolerance(subject, target, kind, probe_errors, success=success)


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
    check_effort(maps, None)
    measurer = Measurer(model, seed=seed)
    return find_tolerance(measurer, target, kind, probe_errors, maps, interval=False).rate
