"""Finding the fewest hidden units that meet a goal."""

from collections.abc import Callable

from assocore.golden.product.goal import Attempt, Goal, best
from assocore.golden.search import bisect

_MAX_DOUBLINGS = 5
# Two doublings in a row that each leave more than this share of the shortfall end the search.
_STALL = 0.75
# Bisection ends within this share, which is to the unit in small networks.
_RESOLUTION = 1 / 16


def fewest_units(fit: Callable[[int], Attempt], goal: Goal, first: int, most: int) -> Attempt:
    """Double from ``first`` units until the goal is met, then bisect. Failing that, the best.

    Training is not strictly monotonic in the number of units, so a smaller count may also work.
    """
    failed = stalls = 0
    hidden = min(first, most)
    kept = fit(hidden)
    for _ in range(_MAX_DOUBLINGS):
        if kept.met or hidden == most or stalls == (2 if goal.feasible else 1):
            break
        failed, hidden = hidden, min(2 * hidden, most)
        shortfall = goal.aim - kept.pdc.value
        kept = best(kept, fit(hidden))
        stalls = stalls + 1 if goal.aim - kept.pdc.value > _STALL * shortfall else 0
    if not (kept.met and goal.feasible):
        return kept
    tried = {hidden: kept}
    fewest = bisect(lambda at: tried.setdefault(at, fit(at)).met, hidden, failed, _RESOLUTION)
    return tried[fewest]
