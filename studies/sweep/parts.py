"""The parts of a grid that are measured together, and the names that they have in a journal.

A piece's key is ``PART:FIRST:STOP``: the name of a part, and a span of its sets. A note under that
name lists the keys of the part's points, in the order of the piece's result. Any later grid finds
its own points there. Release 0.1 left no notes, so its pieces are found only as long as ``split``
and ``part_name`` give what they gave then.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from assocore.base.cache import digest
from assocore.studies.core.journal import Journal
from assocore.studies.sweep.grid import AXES, Grid, GridPoint

PARTS = "parts"
# Rough seconds of work in a piece: many enough to hide its handling, few enough to share out.
PIECE_SECONDS = 0.1
_TRAINING_SECONDS, _SHIFTING_SECONDS = 0.5, 0.1

Coordinates = tuple[Any, ...]


def split(grid: Grid) -> Iterator[Grid]:
    """A grid for each size, split further where one set of it would take long."""
    for n, p in grid.sizes:
        sized = replace(grid, n=(n,), p=(p,) if grid.p else ())
        if grid.is_hebbian and set_seconds(sized) < 10 * PIECE_SECONDS:
            yield sized
            continue
        for pairs, name in product(grid.pairs, grid.formats):
            yield replace(sized, pairs=(pairs,), formats=(name,))


def subgrids(grid: Grid, points: Sequence[GridPoint]) -> list[Grid]:
    """A few grids that together have just these of its points, each once."""
    if len(points) == sum(1 for _ in grid.points()):
        return [grid]
    return list(map(grid.with_axes, _products([point.coordinates for point in points])))


def part_name(part: Grid) -> str:
    return digest([json.dumps(part.settings())])[:16]


def point_keys(grid: Grid) -> dict[GridPoint, str]:
    """For each point, a digest of all that its successes in a numbered set depend on."""
    shared = {name: value for name, value in grid.settings().items() if name not in (*AXES, "sets")}
    by_choice = grid.recalls_itself and not grid.memory.single_layer
    common = digest([json.dumps([shared, by_choice], sort_keys=True)])
    # However a rate is spelt, and with or without the faults whose rate is 0.
    faults = {each: sorted(each.faults.options()) for each in grid.fault_settings}
    return {
        point: digest(
            [common, json.dumps([*point[:4], str(faults[point.fault]), point.probe_errors])]
        )[:16]
        for point in grid.points()
    }


def note_parts(parts: Iterable[Grid], journal: Journal) -> None:
    journal.note(PARTS, {part_name(part): " ".join(point_keys(part).values()) for part in parts})


def set_seconds(grid: Grid) -> float:
    """A guess at one set's time. It sizes pieces and weighs progress, and changes no result."""
    (n, p), noisy = grid.sizes[0], sum(map(bool, grid.probe_errors))
    seconds = 0.0
    for pairs in grid.pairs:
        fixed = 4e-5 + 1e-11 * n * p * (pairs + 40)
        probes = noisy * (1e-4 + 2e-9 * grid.copies * pairs * (n + p))
        seconds += len(grid.faults) * (fixed + probes) + _TRAINING_SECONDS * grid.learner.descends
    shifted = sum(storage.has_shifts for storage in grid.storages)
    return seconds * len(grid.storages) + _SHIFTING_SECONDS * len(grid.pairs) * shifted


def _products(points: Sequence[Coordinates]) -> Iterator[list[tuple[Any, ...]]]:
    """The values on each axis of some Cartesian products, whose union is the points."""
    if not points[0]:
        yield []
        return
    rests = defaultdict(list)
    for first, *rest in points:
        rests[first].append(tuple(rest))
    alike = defaultdict(list)
    for first, shared in rests.items():
        alike[tuple(shared)].append(first)
    for common, firsts in alike.items():
        for axes in _products(common):
            yield [tuple(firsts), *axes]
