"""A whole sweep: from a grid to the tables and the plot in a folder."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from assocore.base.files import StrPath
from assocore.spec.progress import Progress
from assocore.studies.engine import Engine
from assocore.studies.journal import RESULTS
from assocore.studies.results import write_csv
from assocore.studies.sweep.capacity import Capacity, check_target, find_capacities
from assocore.studies.sweep.grid import Grid
from assocore.studies.sweep.measure import Row, measure

_OUTPUTS = ("results.png", "capacity.csv", "capacity.png")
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
) -> Sweep:
    """Measure the grid or, given a rate of success as ``capacity``, search for the pairs that do.

    The same call resumes a sweep that was cut short.
    """
    if capacity is not None:
        check_target(capacity)
    settings = {"command": "sweep", **grid.settings(), "capacity": capacity}
    with Engine(directory, settings, jobs, scheduler, progress, _OUTPUTS) as engine:
        if capacity is None:
            rows, capacities = measure(grid, engine), []
        else:
            found = find_capacities(grid, capacity, engine)
            rows = [row for each in found for row in each.rows]
            capacities = [_line(each, capacity) for each in found]
        files = _write(engine.directory, RESULTS, list(map(asdict, rows)), "success", "success")
        if capacities:
            label = f"pairs at {capacity:.4g} success"
            files += _write(engine.directory, "capacity.csv", capacities, "capacity", label)
    return Sweep(rows, capacities, files)


def _line(found: Capacity, target: float) -> dict[str, Any]:
    shared = {
        name: value for name, value in asdict(found.rows[0]).items() if name not in _PER_POINT
    }
    figures = {"capacity": found.pairs, "ci_low": found.low, "ci_high": found.high}
    return {**shared, "target": target, **figures, "predicted": found.predicted}


def _write(
    folder: Path, name: str, lines: list[dict[str, Any]], value: str, label: str
) -> list[Path]:
    table = folder / name
    write_csv(table, lines)
    # Here, so that neither workers nor a refused grid wait for matplotlib.
    from assocore.studies.plots import save_figure
    from assocore.studies.sweep.chart import chart

    save_figure(chart(lines, value, label), table.with_suffix(".png"))
    return [table, table.with_suffix(".png")]
