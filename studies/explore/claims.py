"""The headline's claims about other designs. Each is true of all in range, or says what is not."""

from collections.abc import Sequence

from assocore.studies.explore.candidates import MISSES, RECOMMENDED, UNSURE, Candidate
from assocore.studies.explore.design import FormatFamily
from assocore.studies.explore.formats import FormatRange
from assocore.studies.explore.search import MOST_FAILED_ROUTES
from assocore.studies.explore.workload import Workload

_NAMED = 3


def scope(ranges: Sequence[FormatRange], every: Sequence[Candidate], focus: Candidate) -> list[str]:
    """What was tried, and what was not."""
    workloads = [each.search.evaluator.workload for each in ranges]
    space, workload, said = ranges[0].search.space, workloads[0], []
    repeats = workload.labels and workload.pairs > 2 * len(set(workload.labels))
    if focus.verdict == RECOMMENDED:
        cheaper = [each for each in every if each.memory_bits < focus.memory_bits]
        said.append(_cheaper(cheaper, all(each.exhaustive for each in ranges)))
    elif not space.formats:
        formats = len({each.design.format for each in every})
        said.append(f"{len(every):,} designs in {formats} formats were tried, and no others.")
    if any(each.search.gave_up for each in ranges) and focus.verdict != RECOMMENDED:
        said.append(f"The search gave up after {MOST_FAILED_ROUTES} designs failed when routed.")
    if not all(each.exhaustive for each in ranges):
        said.append("Product units were searched by a walk, which can miss a cheaper design.")
    if len(ranges) > 1:
        said += (_of_kind(each, every) for each in workloads)
    narrowed = {"formats": space.formats, "protections": space.protections}
    said += [
        f"The only {name} tried were {', '.join(map(str, some))}."
        for name, some in narrowed.items()
        if some
    ]
    if workload.test and focus.verdict == RECOMMENDED:
        said.append("The test set chose among the designs, so its figure may flatter a little.")
    elif repeats and not workload.test:
        said.append("New examples of these labels may do much worse; give some with --test X Y.")
    keyed = [each for each in workloads if each.memory.keys and not each.is_trained]
    if keyed and repeats:
        said.append("A few trained keys may take far less memory; try --keys K.")
    matrix = next((each.matrix for each in workloads if each.matrix), None)
    if matrix is not None and getattr(matrix, "real_weights", None) is None:
        said.append(
            f"The model keeps no real weights, so its {matrix.format} weights were rounded again; "
            "import the matrix anew for a fair comparison."
        )
    return said


def families(candidates: Sequence[Candidate]) -> list[str]:
    """Where exponent bits should go, and then the best of each family, for one kind of memory."""
    groups = {it: [each for each in candidates if each.family is it] for it in FormatFamily}
    groups = {family: group for family, group in groups.items() if group}
    if len(groups) < 2:
        return []
    answer = "No design is shown to meet the requirement, so no family of formats is the best."
    if best := next((each for each in candidates if each.verdict == RECOMMENDED), None):
        answer = f"The least memory is taken by {best.family} formats"
        rivals = [it for it in candidates if it.memory_bits <= best.memory_bits]
        rivals = [each for each in rivals if each.family is not best.family]
        for those, remark in (
            ({each.family for each in rivals if each.leads}, "tie"),
            ({each.family for each in rivals if each.verdict == UNSURE}, "cannot be ruled out"),
        ):
            answer += f"; {' and '.join(sorted(those))} formats {remark}" * bool(those)
        answer += "."
    untried = [f"No {family} format was tried." for family in FormatFamily if family not in groups]
    return [answer, *(_of_family(*each) for each in groups.items()), *untried]


def _cheaper(cheaper: Sequence[Candidate], exhaustive: bool) -> str:
    among = "in range" if exhaustive else "that was tried"
    unsure = [each for each in cheaper if each.verdict == UNSURE]
    if not unsure:
        missed = sum(each.verdict == MISSES for each in cheaper)
        tried = f": {missed:,} were tried and miss the target" if missed > 1 else ""
        return f"No design {among} meets the requirement with less memory{tried}."
    names = "; ".join(str(each.design) for each in unsure[:_NAMED])
    names += f"; and {len(unsure) - _NAMED} more" if len(unsure) > _NAMED else ""
    return (
        f"No design {among} is shown to meet the requirement with less memory, "
        f"but some are too near the target to say: {names}."
    )


def _of_kind(workload: Workload, every: Sequence[Candidate]) -> str:
    group = [each for each in every if each.config.kind == workload.kind]
    title = f"As a {workload.memory.title}, by {workload.rule_title}"
    if leader := next((each for each in group if each.leads), None):
        return f"{title}: {leader.design} meets the requirement with {leader.memory_bits:,} bits."
    return f"{title}: {_none_of(group)}"


def _none_of(group: Sequence[Candidate]) -> str:
    best = max(group, key=lambda each: each.score.success)
    return (
        f"none of the {len(group)} tried is shown to meet the requirement; "
        f"the best, {best.design}, has {best.score.success:.3f}."
    )


def _of_family(family: FormatFamily, group: Sequence[Candidate]) -> str:
    title = f"{family.capitalize()} formats ({family.exponent})"
    if leader := next((each for each in group if each.leads), None):
        near = sum(it.verdict == UNSURE and it.memory_bits < leader.memory_bits for it in group)
        return (
            f"{title}: {leader.design} meets the requirement with {leader.bits_per_weight:.2f} "
            "bits per weight" + (f", and {near} cheaper may meet it too." if near else ".")
        )
    return f"{title}: {_none_of(group)}"
