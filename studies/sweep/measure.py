"""Measuring a grid on the engine, beside the theory's prediction."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from assocore.golden.theory import predict
from assocore.quant.scale import Scale
from assocore.studies.core.axes import FaultSetting
from assocore.studies.core.engine import StudyEngine
from assocore.studies.core.folder import REVISION
from assocore.studies.core.journal import Journal
from assocore.studies.core.rate import Rate
from assocore.studies.core.spans import Gaps, cut
from assocore.studies.sweep.grid import EXACT, Grid, GridPoint
from assocore.studies.sweep.hebbian import hebb_successes
from assocore.studies.sweep.library import Library
from assocore.studies.sweep.parts import (
    PARTS,
    PIECE_SECONDS,
    note_parts,
    part_name,
    point_keys,
    set_seconds,
    split,
    subgrids,
)
from assocore.studies.sweep.trained import trained_successes


class OutdatedRuleError(Exception):
    """Points are missing from a grid whose rule no longer trains as it did."""


@dataclass(frozen=True)
class SweepRow:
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
    fault: FaultSetting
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
    name: str
    cost: float

    @property
    def key(self) -> str:
        return f"{self.name}:{self.numbers.start}:{self.numbers.stop}"

    def run(self) -> list[tuple[int, int]]:
        """For each point, the sum over the sets of its successes, and of their squares."""
        sums, squares = Counter[GridPoint](), Counter[GridPoint]()
        for number in self.numbers:
            for point, count in _successes(Library(self.grid, *self.grid.sizes[0], number)):
                sums[point] += count
                squares[point] += count * count
        return [(sums[point], squares[point]) for point in self.grid.points()]


class _Totals:
    """By the key of each wanted point, its successes so far and the sets that it lacks."""

    def __init__(self, grids: Sequence[Grid]) -> None:
        points = [(grid, *item) for grid in grids for item in point_keys(grid).items()]
        self.rates = {key: Rate(grid.trials(point)) for grid, point, key in points}
        self.gaps = {key: Gaps(range(grid.sets)) for grid, _, key in points}

    def add(self, keys: Sequence[str], numbers: range, totals: Sequence[Sequence[int]]) -> bool:
        """Count a piece's result for the points that lack it, and say whether any did."""
        used = False
        for key, total in zip(keys, totals, strict=True):
            if key in self.gaps and self.gaps[key].fill(numbers):
                self.rates[key] += Rate(self.rates[key].trials, len(numbers), *total)
                used = True
        return used

    def add_kept(self, journal: Journal) -> int:
        """Count the pieces of any earlier grid, and say how many were of use."""
        used = 0
        for name, listed in journal.notes(PARTS):
            if not self.gaps.keys().isdisjoint(keys := listed.split()):
                used += sum(self.add(keys, *piece) for piece in journal.spans(f"{name}:"))
        return used


def measure(grid: Grid, engine: StudyEngine, title: str = "Sweeping") -> list[SweepRow]:
    """A row for each point, in the grid's order."""
    return measure_all([grid], engine, title)[0]


def measure_all(
    grids: Sequence[Grid], engine: StudyEngine, title: str = "Sweeping"
) -> list[list[SweepRow]]:
    """``measure`` for grids that differ in their axes alone and share no point, in one run."""
    journal, counts = engine.folder.journal, _Totals(grids)
    parts = [part for grid in grids for part in split(grid)]
    note_parts(parts, journal)
    kept = counts.add_kept(journal)
    missing = _missing(parts, counts)
    if any(part.settings().get(REVISION, "") != part.learner.revision for part, _ in missing):
        raise OutdatedRuleError
    note_parts((part for part, _ in missing), journal)
    keys = {part_name(part): list(point_keys(part).values()) for part, _ in missing}
    for piece, totals in engine.run(title, lambda: _pieces(missing), kept):
        counts.add(keys[piece.name], piece.numbers, totals)
    return [
        [_row(grid, point, counts.rates[key]) for point, key in point_keys(grid).items()]
        for grid in grids
    ]


def theory_settings(grid: Grid, point: GridPoint) -> dict[str, Any] | None:
    """The point as the theory takes it: the Hebb rule on random pairs, without bit faults."""
    faults, storage = point.fault.faults, point.storage
    if not grid.is_hebbian or grid.patterns or grid.sites or faults.rates.keys() - predict.FAULTS:
        return None
    return {
        "kind": grid.kind,
        "fmt": storage.fmt,
        "scale": storage.scale,
        "rounding": storage.rounding,
        **faults.rates,
        "probe_errors": point.probe_errors,
        "start": grid.start,
        "criterion": grid.criterion,
    }


def _successes(library: Library) -> Iterator[tuple[GridPoint, int]]:
    return (hebb_successes if library.grid.is_hebbian else trained_successes)(library)


def _missing(parts: Sequence[Grid], counts: _Totals) -> list[tuple[Grid, tuple[range, ...]]]:
    """Grids of the points that lack the same sets, with those sets. The dearest go first."""
    missing = []
    for part in parts:
        alike = defaultdict(list)
        for point, key in point_keys(part).items():
            alike[tuple(counts.gaps[key].spans)].append(point)
        alike.pop((), None)
        missing += [(grid, spans) for spans in alike for grid in subgrids(part, alike[spans])]
    return sorted(missing, key=lambda each: set_seconds(each[0]), reverse=True)


def _pieces(missing: Sequence[tuple[Grid, tuple[range, ...]]]) -> Iterator[_Sets]:
    """The split never depends on the workers."""
    for part, spans in missing:
        seconds, name = set_seconds(part), part_name(part)
        step = max(round(PIECE_SECONDS / seconds), 1)
        yield from (_Sets(part, span, name, seconds * len(span)) for span in cut(spans, step))


def _row(grid: Grid, point: GridPoint, rate: Rate) -> SweepRow:
    storage, theory = point.storage, theory_settings(grid, point)
    rounded = storage.format != EXACT
    return SweepRow(
        kind=grid.kind,
        rule=grid.learner.name,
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
        sets=rate.sets,
        trials=rate.probes,
        **rate.columns(),
        predicted=predict.success(point.n, point.p, point.pairs, **theory) if theory else None,
    )
