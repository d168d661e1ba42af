"""A whole sweep: from a grid to the tables and the plot in a folder."""

import logging
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from assocore.base.arguments import check_keywords, configured
from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath
from assocore.golden.theory.predict import check_target
from assocore.spec.progress import Progress
from assocore.studies.core.engine import StudyEngine
from assocore.studies.core.folder import RESULTS, REVISION, StudyFolder, Writing
from assocore.studies.report.tables import csv_text, plain_rows
from assocore.studies.sweep.capacity import Capacity, find_capacities
from assocore.studies.sweep.first_release import UnrevisedGrid, note_earlier_parts
from assocore.studies.sweep.grid import AXES, Grid
from assocore.studies.sweep.measure import OutdatedRuleError, SweepRow, measure
from assocore.studies.sweep.pool import PatternPool

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger(__name__)

_RESULTS, _CAPACITIES = (RESULTS, "results.png"), ("capacity.csv", "capacity.png")
# Real patterns need a rule that takes seconds for each library.
_SETS_OF_PATTERNS = 10
_PER_POINT = ("pairs", "trials", "success", "ci_low", "ci_high", "predicted")


class SweepRows(list[SweepRow]):
    """The lines of results.csv as objects or, when it is called, as dicts."""

    def __call__(self) -> list[dict[str, Any]]:
        return plain_rows(map(asdict, self))


@dataclass(frozen=True, repr=False)
class SweepResult:
    """The lines of results.csv and of capacity.csv, and the files that were written."""

    rows: SweepRows
    capacities: list[dict[str, Any]]
    files: list[Path]

    def __repr__(self) -> str:
        name, lines = ("capacity", self.capacities) if self.capacities else ("success", self.rows())
        values, first = [line[name] for line in lines], self.rows[0]
        return (
            f"<sweep of {len(self.rows):,} point{'s' * (len(self.rows) > 1)}, {first.kind} by the "
            f"{first.rule} rule: {name} {min(values):.3g} to {max(values):.3g}>"
        )

    def plot(self, capacities: bool = True) -> "Figure":
        """The capacities, if there are any and they are wanted; or else the points' success."""
        # Here, so that neither workers nor a refused grid wait for matplotlib.
        from assocore.studies.sweep.chart import chart

        if capacities and self.capacities:
            label = f"pairs at {self.capacities[0]['target']:.4g} success"
            return chart(self.capacities, "capacity", label)
        return chart(list(map(vars, self.rows)), "success", "success")


def sweep(
    grid: Grid | None = None,
    directory: StrPath | None = None,
    *,
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    labels: Sequence[str] | None = None,
    capacity: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    inputs: Collection[StrPath | None] = (),
    force: bool = False,
    **options: Any,
) -> SweepResult:
    """Measure the grid or, given a rate of success as ``capacity``, search for the pairs that do.

    Libraries are random, or are drawn from ``x``, with ``y`` or ``labels`` as ``train`` takes them.
    ``options`` are fields of ``Grid``. Without a ``directory``, nothing is kept. With one, the same
    call resumes a sweep that was cut short, and one with other axes, sets or ``capacity`` reuses
    the work that it shares. ``inputs`` and ``force`` are those of ``Writing``.
    """
    check_keywords(sweep, options, Grid)
    if x is not None:
        options["patterns"] = PatternPool.of(x, y, labels)
        options.setdefault("sets", grid.sets if grid else _SETS_OF_PATTERNS)
    elif y is not None or labels is not None:
        raise AssocoreError("y and labels belong to patterns; give those as x")
    grid = configured(Grid, grid, options)
    if callable(grid.rule):
        if directory is not None:
            raise AssocoreError("a folder cannot tell one function from another; leave it out")
        # A function of a script or a notebook reaches no other process.
        jobs = 1 if jobs is None and scheduler is None else jobs
    if capacity is not None:
        check_target(capacity)
    settings = {"command": "sweep", **grid.settings(), "capacity": capacity}
    outputs = _RESULTS if capacity is None else _RESULTS + _CAPACITIES
    writing = Writing(outputs, inputs, (*AXES, "sets", "capacity"), force)
    with StudyEngine(directory, settings, jobs, scheduler, progress, writing) as engine:
        note_earlier_parts(grid, engine)
        result = _unrevised_result(grid, capacity, engine) or _result(grid, capacity, engine)
        if engine.keeps:
            _publish(result, engine.folder)
    return result


def _result(grid: Grid, capacity: float | None, engine: StudyEngine) -> SweepResult:
    if capacity is None:
        return SweepResult(SweepRows(measure(grid, engine)), [], [])
    found = find_capacities(grid, capacity, engine)
    rows = SweepRows(row for each in found for row in each.rows)
    return SweepResult(rows, [_line(each, capacity) for each in found], [])


def _unrevised_result(
    grid: Grid, capacity: float | None, engine: StudyEngine
) -> SweepResult | None:
    """A finished sweep keeps its table when its rule changes. Any other is all trained afresh."""
    folder, rule = engine.folder, grid.learner
    if not folder.earlier or folder.earlier.get(REVISION, "") == rule.revision:
        return None
    if folder.repeats and REVISION not in folder.earlier:
        with suppress(OutdatedRuleError):
            result = _result(UnrevisedGrid(**grid.__getstate__()), capacity, engine)
            del folder.settings[REVISION]
            log.warning(
                "These are release 0.1's results, and %s has changed since; "
                "use another folder to measure it as it is now",
                rule.title,
            )
            return result
    log.warning("Measuring every point again, since %s has changed", rule.title)
    return None


def _line(found: Capacity, target: float) -> dict[str, Any]:
    shared = {
        name: value for name, value in asdict(found.rows[0]).items() if name not in _PER_POINT
    }
    figures = {"capacity": found.pairs, "ci_low": found.low, "ci_high": found.high}
    return {**shared, "target": target, **figures, "predicted": found.predicted}


def _publish(result: SweepResult, folder: StudyFolder) -> None:
    from assocore.base.figures import figure_bytes

    for (table, plot), lines in ((_RESULTS, result.rows()), (_CAPACITIES, result.capacities)):
        if lines:
            picture = figure_bytes(result.plot(lines is result.capacities))
            result.files.extend([folder.stage(table, csv_text(lines)), folder.stage(plot, picture)])
    folder.publish(outdated=_CAPACITIES)
