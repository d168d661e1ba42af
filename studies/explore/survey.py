"""The figures of every candidate, on the report's probes."""

from collections.abc import Iterable
from dataclasses import replace

from assocore.spec.faults import Faults
from assocore.studies.core.tolerance import TOLERATED_SHARE
from assocore.studies.explore.design import DesignPoint, fault_maps
from assocore.studies.explore.evaluator import CHUNK, Evaluator, Stream
from assocore.studies.explore.findings import (
    MEETS,
    RECOMMENDED,
    UNSURE,
    Candidate,
    pareto_front,
    verdict,
)
from assocore.studies.explore.search import DesignSearch, predicted
from assocore.studies.explore.trials import Condition, Score

CURVE_RATES = (1e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 0.1)
_SETS, _MOST_SETS = 16, 128
# Below this success, nine tenths of it cannot be told from it.
_TOO_POOR = 0.1


def survey(
    search: DesignSearch,
    designs: Iterable[DesignPoint],
    chosen: DesignPoint | None,
    title: str = "Measuring",
) -> list[Candidate]:
    """Each design in the form that the search gave it, cheapest first."""
    evaluator, target = search.evaluator, search.evaluator.need.min_success
    costly = evaluator.condition.needs_training(evaluator.workload)
    forms = dict.fromkeys(search.tuned.get(design, design) for design in designs)
    sets = {form: search.confirmed.get(form, CHUNK if costly else _SETS) for form in forms}
    scores = _measured(evaluator, sets, title)
    if not costly:
        # Where the first sets leave it open whether a design meets the target, more may settle it.
        more = min(search.proof(evaluator.condition), _MOST_SETS)
        unsure = [form for form, score in scores.items() if score.low < target <= score.high]
        scores |= _measured(
            evaluator, {form: max(more, sets[form]) for form in unsure}, f"{title}: the close ones"
        )
    found = []
    for form, score in scores.items():
        hardware = search.hardware(form, score.steps)
        said = RECOMMENDED if form == chosen else verdict(score, hardware, target)
        if said == MEETS and (chosen is None or form in search.tuned.values()):
            # The search turned it down, so it passes on some probes and not on others.
            said = UNSURE
        config = replace(form.core(evaluator.workload), lanes=hardware.lanes)
        found.append(
            Candidate(form, config, score, hardware, said, predicted=predicted(evaluator, form))
        )
    return sorted(found, key=lambda candidate: candidate.cost)


def extended(
    search: DesignSearch,
    candidates: list[Candidate],
    more: Iterable[DesignPoint],
    chosen: DesignPoint | None,
) -> list[Candidate]:
    """With those of ``more`` whose cores are not among the candidates yet."""
    known = {each.design.untuned for each in candidates}
    new = [design for design in more if design.untuned not in known]
    found = [*candidates, *survey(search, new, chosen, "Measuring variants")]
    return sorted(found, key=lambda each: each.cost)


def with_front(search: DesignSearch, candidates: list[Candidate]) -> list[Candidate]:
    """Marks the Pareto front and, if the search synthesises, gives it the tools' figures."""
    front, marked = [each.design for each in pareto_front(candidates)], []
    for each in candidates:
        unfit = False
        if search.synth and each.design in front and each.verdict != RECOMMENDED:
            hardware = search.route(each.design, each.score.steps)
            unfit = bool(hardware.problem)
            said = verdict(each.score, hardware, search.evaluator.need.min_success)
            each = replace(each, hardware=hardware, verdict=each.verdict if said == MEETS else said)
        marked.append(replace(each, on_front=each.design in front and not unfit))
    return marked


def with_flip_rates(
    evaluator: Evaluator, candidates: list[Candidate], library: int
) -> list[Candidate]:
    clean = Condition(evaluator.condition.probe_errors, library=library)
    wanted = {(each.design, clean): CHUNK for each in candidates}
    scores = evaluator.measure(Stream.REPORT, wanted, "Measuring without faults")
    targets = {
        each.design: TOLERATED_SHARE * score.success
        for each, score in zip(candidates, scores, strict=True)
        if score.success >= _TOO_POOR
    }
    rates = evaluator.flip_rates(targets, library, 1, "Finding the tolerated flip rates")
    found = dict(zip(targets, rates, strict=True))
    return [replace(each, flip_rate=found.get(each.design)) for each in candidates]


def fault_curves(
    evaluator: Evaluator, candidates: list[Candidate], library: int
) -> dict[DesignPoint, dict[float, Score]]:
    """Success under flips alone."""
    errors, maps = (
        evaluator.condition.probe_errors,
        3 * fault_maps(candidates[0].design, evaluator.workload),
    )
    wanted = {
        (each.design, Condition(errors, Faults(flip=rate), library)): maps
        for each in candidates
        for rate in CURVE_RATES
    }
    scores = iter(evaluator.measure(Stream.REPORT, wanted, "Drawing the fault curves"))
    return {each.design: {rate: next(scores) for rate in CURVE_RATES} for each in candidates}


def _measured(
    evaluator: Evaluator, sets: dict[DesignPoint, int], title: str
) -> dict[DesignPoint, Score]:
    wanted = {(design, evaluator.condition): count for design, count in sets.items()}
    return dict(zip(sets, evaluator.measure(Stream.REPORT, wanted, title), strict=True))
