"""Measuring a grid on the engine, beside the theory's prediction."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from assocore.base.cache import digest
from assocore.golden.theory import predict
from assocore.quant import Format
from assocore.quant.scale import Scale
from assocore.studies.engine import Engine
from assocore.studies.intervals import Tally
from assocore.studies.sweep.grid import EXACT, Grid, Point
from assocore.studies.sweep.hebbian import hebb_successes
from assocore.studies.sweep.library import Library
from assocore.studies.sweep.trained import trained_successes

# Rough seconds of work in a piece: many enough to hide its handling, few enough to share out.
_PIECE_SECONDS = 0.1
_TRAINING_SECONDS = 0.5


@dataclass(frozen=True)
class Row:
    """A line of results.csv: a point, its share of successes in ``trials``, and the theory's."""

    kind: str
    rule: str
    n: int
    p: int
    pairs: int
    hidden: int | None
    format: str
    rounding: str | None
    scale: Scale | None
    protection: str = field(default="none", kw_only=True)
    fault: str
    probe_errors: float
    sets: int
    trials: int
    success: float
    ci_low: float
    ci_high: float
    predicted: float | None


@dataclass(frozen=True)
class _Sets:
    """Some sets of a grid that has one size."""

    grid: Grid
    numbers: range
    key: str
    cost: float

    def run(self) -> list[tuple[int, int]]:
        """For each point, the sum over the sets of its successes, and of their squares."""
        sums, squares = Counter[Point](), Counter[Point]()
        for number in self.numbers:
            for point, count in _successes(Library(self.grid, *self.grid.sizes[0], number)):
                sums[point] += count
                squares[point] += count * count
        return [(sums[point], squares[point]) for point in self.grid.points()]


def measure(grid: Grid, engine: Engine, title: str = "Sweeping") -> list[Row]:
    """A row for each point, in the grid's order."""
    return measure_all([grid], engine, title)[0]


def measure_all(grids: Sequence[Grid], engine: Engine, title: str = "Sweeping") -> list[list[Row]]:
    """``measure`` for grids that differ in their axes alone and share no point, in one run."""
    tallies = {point: Tally(grid.trials(point)) for grid in grids for point in grid.points()}
    for piece, totals in engine.run(title, lambda: (p for grid in grids for p in _pieces(grid))):
        for point, total in zip(piece.grid.points(), totals, strict=True):
            tallies[point] += Tally(tallies[point].trials, len(piece.numbers), *total)
    return [[_row(grid, point, tallies[point]) for point in grid.points()] for grid in grids]


def theory_settings(grid: Grid, point: Point) -> dict[str, Any] | None:
    """The point as the theory takes it. That covers the Hebb rule, but no faults of single bits."""
    faults, storage = grid.rates[point.fault], point.storage
    if grid.rule != "hebb" or grid.sites or grid.has_bit_faults(faults):
        return None
    return {
        "kind": grid.kind,
        "fmt": None if storage.format == EXACT else Format.parse(storage.format),
        "scale": storage.scale,
        "rounding": storage.rounding,
        **{kind: getattr(faults, kind) for kind in ("open", "noise", "dead")},
        "probe_errors": point.probe_errors,
        "start": grid.start,
        "criterion": grid.criterion,
    }


def _successes(library: Library) -> Iterator[tuple[Point, int]]:
    return (hebb_successes if library.grid.rule == "hebb" else trained_successes)(library)


def _pieces(grid: Grid) -> Iterator[_Sets]:
    """The split depends on the grid alone, never on the workers. The dearest parts go first."""
    for part in sorted(_parts(grid), key=_seconds, reverse=True):
        seconds, name = _seconds(part), digest([json.dumps(part.settings())])[:16]
        step = max(round(_PIECE_SECONDS / seconds), 1)
        for first in range(0, grid.sets, step):
            numbers = range(first, min(first + step, grid.sets))
            yield _Sets(part, numbers, f"{name}:{first}:{numbers.stop}", seconds * len(numbers))


def _parts(grid: Grid) -> Iterator[Grid]:
    """A grid for each size, split further where one set of it would take long."""
    for n, p in grid.sizes:
        sized = replace(grid, n=(n,), p=(p,) if grid.p else ())
        if grid.rule == "hebb" and _seconds(sized) < 10 * _PIECE_SECONDS:
            yield sized
            continue
        for pairs, name in product(grid.pairs, grid.formats):
            yield replace(sized, pairs=(pairs,), formats=(name,))


def _seconds(grid: Grid) -> float:
    """A guess at one set's time. It sizes pieces and weighs progress, and changes no result."""
    (n, p), noisy = grid.sizes[0], sum(map(bool, grid.probe_errors))
    seconds = 0.0
    for pairs in grid.pairs:
        fixed = 4e-5 + 1e-11 * n * p * (pairs + 40)
        probes = noisy * (1e-4 + 2e-9 * grid.copies * pairs * (n + p))
        seconds += len(grid.faults) * (fixed + probes) + _TRAINING_SECONDS * (grid.rule != "hebb")
    return seconds * len(grid.storages)


def _row(grid: Grid, point: Point, tally: Tally) -> Row:
    storage, theory = point.storage, theory_settings(grid, point)
    rounded = storage.format != EXACT
    low, high = tally.interval
    return Row(
        kind=grid.kind,
        rule=grid.rule,
        n=point.n,
        p=point.p,
        pairs=point.pairs,
        hidden=storage.hidden,
        format=storage.format,
        rounding=storage.rounding if rounded else None,
        scale=storage.scale if rounded else None,
        protection=storage.protection,
        fault=point.fault,
        probe_errors=point.probe_errors,
        sets=tally.sets,
        trials=tally.sets * tally.trials,
        success=tally.success,
        ci_low=low,
        ci_high=high,
        predicted=predict.success(point.n, point.p, point.pairs, **theory) if theory else None,
    )
