"""The figures of every candidate, on the report's probes."""

from collections.abc import Iterable
from dataclasses import replace

from assocore.spec.faults import Faults
from assocore.studies.campaign.tolerance import DEFAULT_TARGET
from assocore.studies.explore.design import Design, fault_maps
from assocore.studies.explore.findings import (
    MEETS,
    RECOMMENDED,
    UNSURE,
    Candidate,
    pareto_front,
    verdict,
)
from assocore.studies.explore.lab import CHUNK, Lab, Stream
from assocore.studies.explore.search import Search, predicted
from assocore.studies.explore.trials import Condition, Score

CURVE_RATES = (1e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 0.1)
_SETS, _MOST_SETS = 16, 128
# Below this success, nine tenths of it cannot be told from it.
_TOO_POOR = 0.1


def survey(
    search: Search, designs: Iterable[Design], chosen: Design | None, title: str = "Measuring"
) -> list[Candidate]:
    """Each design in the form that the search gave it, cheapest first."""
    lab, target = search.lab, search.lab.need.min_success
    dear = lab.condition.is_dear(lab.workload)
    forms = dict.fromkeys(search.tuned.get(design, design) for design in designs)
    sets = {form: search.confirmed.get(form, CHUNK if dear else _SETS) for form in forms}
    scores = _measured(lab, sets, title)
    if not dear:
        # Where the first sets leave it open whether a design meets the target, more may settle it.
        more = min(search.proof(lab.condition), _MOST_SETS)
        unsure = [form for form, score in scores.items() if score.low < target <= score.high]
        scores |= _measured(
            lab, {form: max(more, sets[form]) for form in unsure}, f"{title}: the close ones"
        )
    found = []
    for form, score in scores.items():
        hardware = search.hardware(form, score.steps)
        said = RECOMMENDED if form == chosen else verdict(score, hardware, target)
        if said == MEETS and (chosen is None or form in search.tuned.values()):
            # The search turned it down, so it passes on some probes and not on others.
            said = UNSURE
        config = replace(form.core(lab.workload), lanes=hardware.lanes)
        found.append(Candidate(form, config, score, hardware, said, predicted=predicted(lab, form)))
    return sorted(found, key=lambda candidate: candidate.cost)


def with_front(search: Search, candidates: list[Candidate]) -> list[Candidate]:
    """Marks the Pareto front and, if the search synthesises, gives it the tools' figures."""
    front, marked = [each.design for each in pareto_front(candidates)], []
    for each in candidates:
        unfit = False
        if search.synth and each.design in front and each.verdict != RECOMMENDED:
            hardware = search.route(each.design, each.score.steps)
            unfit = bool(hardware.problem)
            said = verdict(each.score, hardware, search.lab.need.min_success)
            each = replace(each, hardware=hardware, verdict=each.verdict if said == MEETS else said)
        marked.append(replace(each, on_front=each.design in front and not unfit))
    return marked


def with_flip_rates(lab: Lab, candidates: list[Candidate], library: int) -> list[Candidate]:
    clean = Condition(lab.condition.probe_errors, library=library)
    wanted = {(each.design, clean): CHUNK for each in candidates}
    scores = lab.measure(Stream.REPORT, wanted, "Measuring without faults")
    targets = {
        each.design: DEFAULT_TARGET * score.success
        for each, score in zip(candidates, scores, strict=True)
        if score.success >= _TOO_POOR
    }
    rates = lab.flip_rates(targets, library, 1, "Finding the tolerated flip rates")
    found = dict(zip(targets, rates, strict=True))
    return [replace(each, flip_rate=found.get(each.design)) for each in candidates]


def fault_curves(
    lab: Lab, candidates: list[Candidate], library: int
) -> dict[Design, dict[float, Score]]:
    """Success under flips alone."""
    errors, maps = lab.condition.probe_errors, 3 * fault_maps(candidates[0].design, lab.workload)
    wanted = {
        (each.design, Condition(errors, Faults(flip=rate), library)): maps
        for each in candidates
        for rate in CURVE_RATES
    }
    scores = iter(lab.measure(Stream.REPORT, wanted, "Drawing the fault curves"))
    return {each.design: {rate: next(scores) for rate in CURVE_RATES} for each in candidates}


def _measured(lab: Lab, sets: dict[Design, int], title: str) -> dict[Design, Score]:
    wanted = {(design, lab.condition): count for design, count in sets.items()}
    return dict(zip(sets, lab.measure(Stream.REPORT, wanted, title), strict=True))
