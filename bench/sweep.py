"""Sweeps beside plain NumPy on one core, and the command on one core and on two.

OPENBLAS_NUM_THREADS=1 python bench/sweep.py [baseline] [scaling]
"""

import tempfile
import time
from dataclasses import replace

import numpy as np
from running import command, run_parts

from assocore.spec.limits import DEFAULT_HALF_STEPS
from assocore.studies.core.engine import StudyEngine
from assocore.studies.core.rate import Rate
from assocore.studies.sweep.grid import Grid, GridPoint
from assocore.studies.sweep.measure import measure

PAIRS, ERRORS = tuple(range(20, 61, 5)), (0.03125, 0.0625, 0.125)
NOISE = ("noise=0", "noise=0.2", "noise=0.4")
# Each with the sets for plain NumPy; the sweep runs five times as many.
GRIDS = {
    "figure 1": Grid(pairs=PAIRS, faults=NOISE, sets=100),
    "figure 2": Grid(pairs=PAIRS, faults=("open=0.1", "open=0.2", "open=0.3"), sets=100),
    "figure 3": Grid(pairs=PAIRS, faults=NOISE[1:], probe_errors=ERRORS, sets=20),
    "figure 4": Grid(pairs=PAIRS, faults=("open=0.1", "open=0.3"), probe_errors=ERRORS, sets=20),
    "one point": Grid(pairs=(34,), faults=("noise=0.2",), sets=1000),
    "48 x 80": Grid(n=(48,), p=(80,), pairs=(3, 5, 7, 9), faults=NOISE, sets=1000),
    "700 x 300, probes": Grid(n=(700,), p=(300,), pairs=(20, 30), probe_errors=(0.1, 0.3), sets=40),
    "2,048": Grid(n=(2048,), pairs=(80, 100, 120, 140), faults=NOISE, sets=8),
}
COMMANDS = {
    "figure 1": "--fault noise=0,0.2,0.4 --sets 1000",
    "figure 1, 10,000": "--fault noise=0,0.2,0.4 --sets 10000",
    "figure 3": "--fault noise=0.2,0.4 --probe-errors 0.03125,0.0625,0.125 --sets 1000",
}


def plain_set(grid: Grid, point: GridPoint, rng: np.random.Generator) -> int:
    """A fresh set in float32, all its probes in one product; converged ones leave the batch."""
    faults = point.fault.faults
    x, y = (
        rng.integers(2, size=(point.pairs, size), dtype=np.int8).astype(np.float32) * 2 - 1
        for size in (point.n, point.p)
    )
    weights = x.T @ y
    if faults.noise:
        weights *= 1 + faults.noise**0.5 * rng.standard_normal(weights.shape, np.float32)
    if faults.open:
        weights *= rng.random(weights.shape, np.float32) >= faults.open
    if not point.probe_errors:
        out, back = x @ weights, y @ weights.T
        return int((((out >= 0) == (y > 0)).all(axis=1) & (back * x >= 0).all(axis=1)).sum())
    x, y = np.tile(x, (grid.copies, 1)), np.tile(y, (grid.copies, 1))
    signs = np.ones_like(x)
    signs[:, : round(point.probe_errors * point.n)] = -1
    states, running = [x * rng.permuted(signs, axis=1), np.ones_like(y)], np.arange(len(x))
    for step in range(DEFAULT_HALF_STEPS):
        sums = states[step % 2][running] @ (weights.T if step % 2 else weights)
        old = states[1 - step % 2][running]
        states[1 - step % 2][running] = new = np.where(sums == 0, old, np.sign(sums))
        running = running[(new != old).any(axis=1) | (step == 0)]
        if not len(running):
            break
    return int(((states[0] == x).all(axis=1) & (states[1] == y).all(axis=1)).sum())


def against_numpy(name: str, grid: Grid) -> None:
    rng, began = np.random.default_rng(0), time.process_time()
    plain = [
        Rate.of([plain_set(grid, point, rng) for _ in range(grid.sets)], grid.trials(point))
        for point in grid.points()
    ]
    plain_ms = (time.process_time() - began) / grid.sets * 1e3
    with tempfile.TemporaryDirectory() as folder, StudyEngine(folder, {}, jobs=1) as engine:
        began = time.process_time()
        rows = measure(replace(grid, sets=5 * grid.sets), engine)
        ours_ms = (time.process_time() - began) / (5 * grid.sets) * 1e3
        alike = measure(grid, engine)
    agree = sum(t.low <= r.success <= t.high for t, r in zip(plain, rows, strict=True))
    widths = [
        (row.ci_high - row.ci_low) / np.diff(tally.interval)[0]
        for tally, row in zip(plain, alike, strict=True)
        if 0.05 < tally.success < 0.99
    ]
    print(
        f"{name:<20}{ours_ms:>10.2f}{plain_ms:>10.2f}{plain_ms / ours_ms:>8.1f}"
        f"{f'{agree} of {len(rows)}':>12}{np.median(widths):>16.2f}"
    )


def baseline(_):
    print(
        f"{'ms a set':<20}{'sweep':>10}{'NumPy':>10}{'ratio':>8}{'agree':>12}{'interval ratio':>16}"
    )
    for name, grid in GRIDS.items():
        against_numpy(name, grid)


def scaling(folder):
    print(f"\n{'whole command, s':<20}{'1 job':>10}{'2 jobs':>10}{'ratio':>8}")
    for name, options in COMMANDS.items():
        one, two = (
            command(folder, "sweep", *options.split(), "--jobs", jobs, "-o", f"{name} {jobs}")[1]
            for jobs in (1, 2)
        )
        print(f"{name:<20}{one:>10.1f}{two:>10.1f}{one / two:>8.2f}")


if __name__ == "__main__":
    run_parts(__doc__, baseline, scaling)
