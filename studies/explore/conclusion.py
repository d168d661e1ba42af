"""From the searches of one or more kinds to the findings: the answer, and what else to know."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from assocore.learning.rules import PAPER_FORMAT
from assocore.spec.faults import Faults
from assocore.spec.protection import PROTECTIONS
from assocore.studies.explore import claims
from assocore.studies.explore.advice import advise
from assocore.studies.explore.baseline import nearest_core, nearest_neighbour
from assocore.studies.explore.candidates import (
    RECOMMENDED,
    Candidate,
    best_by_width,
    candidates_of,
    closest,
    pareto_front,
    predicted,
)
from assocore.studies.explore.design import DesignPoint, FormatFamily, weight_count
from assocore.studies.explore.evaluator import Evaluator, Sample, Stream
from assocore.studies.explore.findings import Exploration
from assocore.studies.explore.formats import FormatRange
from assocore.studies.explore.hardware import lane_options
from assocore.studies.explore.search import DesignSearch
from assocore.studies.explore.trials import Score, derived_seed

RECOMMENDED_MODEL, CLOSEST_MODEL = "recommended.npz", "closest.npz"
CURVE_RATES = (1e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 0.1)
_MOST_EXAMPLES = 16
# Below this success, another seed would not make a design interesting.
_TOO_POOR = 0.1


def conclude(ranges: Sequence[FormatRange], folder: Path, tools: dict[str, str]) -> Exploration:
    tried, answers = zip(*map(_compare, ranges), strict=True)
    every = sorted(chain(*tried), key=lambda each: each.cost)
    need = ranges[0].search.evaluator.need
    chosen = min(filter(None, answers), key=lambda each: each.cost, default=None)
    near = chosen or closest(every, need.min_success)
    own = next(it for it in ranges if it.search.evaluator.workload.kind == near.config.kind)
    search = own.search
    evaluator, example = _example(search, near.design, chosen is not None)
    focus = replace(near, tolerance=evaluator.tolerance(near.design))
    focus = replace(focus, verdict=RECOMMENDED) if chosen else focus
    every = [focus if each is near else each for each in every]
    place, front = every.index(focus), pareto_front(every)
    every = [replace(each, on_front=each in front) for each in every]
    akin = [each for each in every if each.config.kind == focus.config.kind]
    seed = derived_seed(evaluator.seed, Stream.CONFIRM)
    found = Exploration(
        workload=search.evaluator.workload,
        need=need,
        seed=evaluator.seed,
        candidates=every,
        focus=every[place],
        model=evaluator.model(focus.design),
        model_path=folder / (RECOMMENDED_MODEL if chosen else CLOSEST_MODEL),
        baseline=nearest_neighbour(search.evaluator.workload, evaluator.probe_errors, seed),
        nearest_core=nearest_core(search.evaluator, search.space.lanes),
        lanes=lane_options(focus.config, focus.score.steps, need),
        versions=tools,
        curves=_fault_curves(evaluator, focus.design, akin),
        scope=claims.scope(ranges, every, focus),
        families=claims.families(akin) if own.exhaustive else [],
        example=example,
    )
    if not chosen:
        found.advice = advise(search, focus, akin, found.baseline)
    elif safe := evaluator.tolerance(focus.design, need.min_success):
        found.safe_flip_rate = safe.rate
    return found


def _compare(among: FormatRange) -> tuple[list[Candidate], Candidate | None]:
    """One kind's designs, with those that a reader would hold against its answer; and that."""
    search, leaders = among.search, among.leaders()
    focus = leaders[0] if leaders else closest(candidates_of(search), search.target).design
    guarded = [replace(focus, protection=it) for it in search.space.protections or PROTECTIONS]
    search.look([*guarded, *among.beside(focus)], "Trying variants")
    if among.exhaustive or not leaders:
        # One of those may be the first of its family to meet the need.
        leaders = among.leaders()
    tried = candidates_of(search, leaders)
    climb: list[Candidate] = []
    # Where a family's line climbs towards the target, luck could change the picture.
    for family in FormatFamily:
        line = best_by_width([each for each in tried if each.family is family])
        climb += (
            each for each in pareto_front(line, by_luts=False) if each.score.low < search.target
        )
    search.retrain(each.design for each in climb if each.score.success >= _TOO_POOR)
    if search.synth:
        for each in pareto_front(candidates_of(search)):
            search.route(each.design)
        # One of them may have failed, so that its family needs another.
        leaders = leaders if all(map(search.meets, leaders)) else among.leaders()
    found = [
        replace(each, predicted=predicted(search, each.design))
        for each in candidates_of(search, leaders)
    ]
    return found, next((each for each in found if each.design in leaders[:1]), None)


def _example(
    search: DesignSearch, design: DesignPoint, met: bool
) -> tuple[Evaluator, Score | None]:
    """For random libraries, one on which the design's own model meets the need too; or the best."""
    evaluator, tried = search.evaluator, []
    if not evaluator.workload.is_random:
        return evaluator, None
    for number in range(_MOST_EXAMPLES):
        library = derived_seed(derived_seed(evaluator.seed, Stream.EXAMPLE), number)
        pinned = replace(evaluator, workload=evaluator.workload.pinned(library))
        if not met:
            return pinned, None
        if (own := DesignSearch(pinned, search.space)).cheapest([[design]]):
            return pinned, own.scores[design]
        tried.append((pinned, own.scores[design]))
    return max(tried, key=lambda each: each[1].success)


def _fault_curves(
    evaluator: Evaluator, focus: DesignPoint, candidates: Sequence[Candidate]
) -> dict[DesignPoint, dict[float, Score]]:
    """Success under flips alone: with each protection, for the rivals and in the paper's format."""
    tried = [each.design for each in candidates]
    wanted = [replace(focus, protection=each) for each in PROTECTIONS]
    wanted += [each.design for each in candidates if each.leads] + [DesignPoint(PAPER_FORMAT)]
    designs = [design for design in dict.fromkeys(wanted) if design in tried]
    # The maps of a large memory differ little.
    maps = min(max((1 << 20) // weight_count(candidates[0].config), 4), 16)
    samples = [
        Sample(design, Stream.CAMPAIGN, maps, faults=Faults(flip=rate))
        for design in designs
        for rate in CURVE_RATES
    ]
    scores = iter(evaluator.measure(samples, "Drawing the fault curves"))
    return {design: {rate: next(scores) for rate in CURVE_RATES} for design in designs}
