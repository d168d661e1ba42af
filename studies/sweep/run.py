"""A whole sweep: from a grid to the tables and the plot in a folder."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from assocore.base.files import StrPath
from assocore.spec.progress import Progress
from assocore.studies.engine import Engine
from assocore.studies.folder import RESULTS, StudyFolder, Writing
from assocore.studies.results import csv_text
from assocore.studies.sweep.capacity import Capacity, check_target, find_capacities
from assocore.studies.sweep.grid import AXES, Grid
from assocore.studies.sweep.measure import Row, measure
from assocore.studies.sweep.parts import PARTS, note_parts, split

_RESULTS, _CAPACITIES = (RESULTS, "results.png"), ("capacity.csv", "capacity.png")
_PER_POINT = ("pairs", "trials", "success", "ci_low", "ci_high", "predicted")


@dataclass(frozen=True)
class Sweep:
    """The lines of results.csv and of capacity.csv, and the files that were written."""

    rows: list[Row]
    capacities: list[dict[str, Any]]
    files: list[Path]


def sweep(
    grid: Grid,
    directory: StrPath,
    *,
    capacity: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    inputs: Collection[StrPath | None] = (),
    force: bool = False,
) -> Sweep:
    """Measure the grid or, given a rate of success as ``capacity``, search for the pairs that do.

    The same call resumes a sweep that was cut short, and one with other axes, sets or ``capacity``
    reuses the work that it shares. ``inputs`` and ``force`` are those of ``Writing``.
    """
    if capacity is not None:
        check_target(capacity)
    settings = {"command": "sweep", **grid.settings(), "capacity": capacity}
    outputs = _RESULTS if capacity is None else _RESULTS + _CAPACITIES
    writing = Writing(outputs, inputs, (*AXES, "sets", "capacity"), force)
    with Engine(directory, settings, jobs, scheduler, progress, writing) as engine:
        _note_earlier_parts(grid, engine)
        if capacity is None:
            rows, capacities = measure(grid, engine), []
        else:
            found = find_capacities(grid, capacity, engine)
            rows = [row for each in found for row in each.rows]
            capacities = [_line(each, capacity) for each in found]
        files = _stage(engine.folder, _RESULTS, list(map(asdict, rows)), "success", "success")
        if capacities:
            label = f"pairs at {capacity:.4g} success"
            files += _stage(engine.folder, _CAPACITIES, capacities, "capacity", label)
        engine.folder.publish(outdated=_CAPACITIES)
    return Sweep(rows, capacities, files)


def _note_earlier_parts(grid: Grid, engine: Engine) -> None:
    """Release 0.1 did not note which points its pieces hold, so its settings must tell."""
    settings, journal = engine.folder.earlier, engine.folder.journal
    if not settings or not journal.begun or journal.notes(PARTS):
        return
    earlier = replace(
        grid, **{name: settings[name] for name in (*AXES, "sets") if name in settings}
    )
    if settings["capacity"] is None:
        note_parts(split(earlier), journal)
    elif (engine.folder.path / _CAPACITIES[0]).exists():
        # The finished search takes the same steps again, and measures nothing.
        find_capacities(earlier, settings["capacity"], engine)


def _line(found: Capacity, target: float) -> dict[str, Any]:
    shared = {
        name: value for name, value in asdict(found.rows[0]).items() if name not in _PER_POINT
    }
    figures = {"capacity": found.pairs, "ci_low": found.low, "ci_high": found.high}
    return {**shared, "target": target, **figures, "predicted": found.predicted}


def _stage(
    folder: StudyFolder, names: tuple[str, str], lines: list[dict[str, Any]], value: str, label: str
) -> list[Path]:
    # Here, so that neither workers nor a refused grid wait for matplotlib.
    from assocore.studies.plots import figure_bytes
    from assocore.studies.sweep.chart import chart

    table, plot = csv_text(lines), figure_bytes(chart(lines, value, label))
    return [folder.stage(names[0], table), folder.stage(names[1], plot)]
