"""The search for the most pairs that still reach a rate of success."""

import logging
from dataclasses import dataclass, replace

from assocore.golden.search import crossing, midpoint
from assocore.golden.theory import predict
from assocore.studies.core.engine import StudyEngine
from assocore.studies.sweep.grid import Grid
from assocore.studies.sweep.measure import SweepRow, measure_all, theory_settings

log = logging.getLogger(__name__)

# The search stops when the target lies between numbers of pairs that are this close.
_RESOLUTION = 0.02
# On a user's patterns, success falls far more slowly than on random ones.
_STEP, _STEP_OF_PATTERNS = 1.1, 1.5


@dataclass(frozen=True)
class Capacity:
    """Where one curve falls to the target, and the ``rows`` that were measured on the way.

    ``low`` and ``high`` are where the ends of the 95% interval do. All are interpolated between
    numbers of pairs, and are 0 if none reaches the target.
    """

    pairs: float
    low: float
    high: float
    predicted: float | None
    rows: list[SweepRow]


def find_capacities(grid: Grid, target: float, engine: StudyEngine) -> list[Capacity]:
    """A capacity for each combination of the axes other than the pairs.

    A search starts at the theory's value or, without a theory, in the middle of ``grid.pairs``.
    """
    predict.check_target(target)
    curves = [grid.only(point) for point in replace(grid, pairs=(1,)).points()]
    predicted = [_predicted(curve, target) for curve in curves]
    found: list[list[SweepRow]] = [[] for _ in curves]
    wanted = [
        {grid.pairs[len(grid.pairs) // 2]}
        if guess is None
        else {min(max(round(guess * _STEP**power), 1), curve.most_pairs) for power in (-1, 0, 1)}
        for curve, guess in zip(curves, predicted, strict=True)
    ]
    number = 0
    while searching := [at for at, pairs in enumerate(wanted) if pairs]:
        number += 1
        grids = [replace(curves[at], pairs=tuple(sorted(wanted[at]))) for at in searching]
        measured = measure_all(grids, engine, f"Searching for the capacity, round {number}")
        for at, rows in zip(searching, measured, strict=True):
            found[at] = sorted(found[at] + rows, key=lambda row: row.pairs)
            wanted[at] = _next_pairs(found[at], target, curves[at])
    for most in {rows[-1].pairs for rows in found if rows[-1].success >= target}:
        log.warning("A capacity of %d is only a lower bound: no more pairs can be tried", most)
    return [
        Capacity(
            _crossing(rows, "success", target),
            _crossing(rows, "ci_low", target),
            _crossing(rows, "ci_high", target),
            guess,
            rows,
        )
        for rows, guess in zip(found, predicted, strict=True)
    ]


def _predicted(curve: Grid, target: float) -> float | None:
    point = next(curve.points())
    theory = theory_settings(curve, point)
    return predict.capacity(point.n, point.p, target, **theory) if theory else None


def _next_pairs(rows: list[SweepRow], target: float, curve: Grid) -> set[int]:
    """What to measure next: outward until both ends are clear of the target, and then between."""
    first, last, wanted = rows[0], rows[-1], set()
    step = _STEP_OF_PATTERNS if curve.patterns else _STEP
    # Far from the target, steps are longer.
    if first.ci_low < target and first.success < 1:
        wanted.add(int(first.pairs / (2 if first.success < target / 2 else step)))
    # With too few sets, the interval never leaves a low target.
    if last.ci_high >= target and last.success > 0:
        wanted.add(
            min(int(last.pairs * (1.5 if last.success == 1 else step)) + 1, curve.most_pairs)
        )
    at = _last_above(rows, "success", target)
    if at is not None and at + 1 < len(rows):
        wanted.add(midpoint(rows[at].pairs, rows[at + 1].pairs, _RESOLUTION) or 0)
    return wanted - {0, *(row.pairs for row in rows)}


def _last_above(rows: list[SweepRow], column: str, target: float) -> int | None:
    above = [at for at, row in enumerate(rows) if getattr(row, column) >= target]
    return above[-1] if above else None


def _crossing(rows: list[SweepRow], column: str, target: float) -> float:
    at = _last_above(rows, column, target)
    if at is None:
        return 0.0
    if at + 1 == len(rows):
        return float(rows[at].pairs)
    good, bad = ((row.pairs, float(getattr(row, column))) for row in rows[at : at + 2])
    return crossing(good, bad, target)
