"""The grids of Leung, Sum and Ho's five figures, at the paper's sizes and numbers of sets."""

from collections.abc import Iterable
from dataclasses import replace

from assocore.studies.sweep.grid import Grid

_LEVELS = (0.03125, 0.0625, 0.125)
_QUICK_SHARE = 25


def _pairs(first: int, last: int, step: int, stated: Iterable[int] = ()) -> tuple[int, ...]:
    """Even steps, and the capacities that the paper states."""
    return tuple(sorted({*range(first, last + 1, step), *stated}))


# Figure 5 has a grid for each size, because the pairs of interest grow with it.
GRIDS: dict[str, tuple[Grid, ...]] = {
    "fig1": (
        Grid(
            pairs=_pairs(15, 65, 5, (29, 34, 41)),
            faults=("none", "noise=0.2", "noise=0.4"),
            sets=1000,
        ),
    ),
    "fig2": (
        Grid(
            pairs=_pairs(15, 65, 5, (28, 32, 36, 41)),
            faults=("none", "open=0.1", "open=0.2", "open=0.3"),
            sets=1000,
        ),
    ),
    "fig3": (
        Grid(
            pairs=_pairs(15, 55, 5, (32,)),
            faults=("noise=0.2", "noise=0.4"),
            probe_errors=_LEVELS,
            sets=1000,
        ),
    ),
    "fig4": (
        Grid(
            pairs=_pairs(15, 55, 5, (27, 34)),
            faults=("open=0.1", "open=0.3"),
            probe_errors=_LEVELS,
            sets=1000,
        ),
    ),
    "fig5": tuple(
        Grid(n=(n,), pairs=pairs, formats=("exact", "e4m1"), scales=(1,), sets=100)
        for n, pairs in (
            (512, _pairs(20, 65, 5)),
            (1024, _pairs(40, 120, 10)),
            (2048, _pairs(80, 200, 15)),
        )
    ),
}


def grids(figure: str, seed: int = 0, quick: bool = False) -> list[Grid]:
    """A figure's grids. ``quick`` keeps every point, and one set in 25."""
    share = _QUICK_SHARE if quick else 1
    return [replace(grid, seed=seed, sets=grid.sets // share) for grid in GRIDS[figure]]
