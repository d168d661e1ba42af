"""A sweep's estimates: against known values, a plain simulation, and its own intervals."""

import math
from dataclasses import replace

import numpy as np
import pytest

from assocore.studies.core.engine import StudyEngine
from assocore.studies.core.rate import Rate
from assocore.studies.sweep.capacity import find_capacities
from assocore.studies.sweep.grid import Grid
from assocore.studies.sweep.measure import measure


@pytest.fixture
def engine(tmp_path):
    with StudyEngine(tmp_path, {}, jobs=1) as engine:
        yield engine


@pytest.mark.parametrize(
    ("settings", "pairs", "expected"),
    [
        ({}, 41, 0.860),
        ({"faults": ("noise=0.4",)}, 29, 0.869),
        ({"faults": ("open=0.2",)}, 32, 0.880),
        ({"faults": ("noise=0.2",), "probe_errors": (0.125,), "copies": 2}, 25, 0.987),
        ({"formats": ("e4m1",), "scales": (1,)}, 41, 0.850),
    ],
)
def test_known_values_at_512(engine, settings, pairs, expected):
    (row,) = measure(Grid(pairs=(pairs,), sets=500, **settings), engine)
    assert row.success == pytest.approx(expected, abs=0.01)
    assert row.predicted == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("law", ["gaussian", "uniform"])
def test_pairs_that_borrow_their_noise_keep_their_chance(engine, law):
    """Few neurons and loud noise, where the two ways of one pair depend most on each other."""
    rng, sets, pairs, n, p = np.random.default_rng(0), 3000, 20, 3, 2
    x, y = (rng.choice([-1.0, 1.0], (40 * sets, pairs, size)) for size in (n, p))
    shape = (40 * sets, p, n)
    noise = rng.standard_normal(shape) if law == "gaussian" else rng.uniform(-1, 1, shape) * 3**0.5
    weights = y.swapaxes(1, 2) @ x * (1 + 2**0.5 * noise)
    out, back = x @ weights.swapaxes(1, 2), y @ weights
    plain = (((out >= 0) == (y > 0)).all(axis=2) & (back * x >= 0).all(axis=2)).mean()
    grid = Grid(n=(n,), p=(p,), pairs=(pairs,), faults=("noise=2",), noise=law, sets=sets)
    (row,) = measure(grid, engine)
    assert abs(row.success - plain) < row.ci_high - row.ci_low < 0.01


def test_a_point_does_not_depend_on_its_grid(engine):
    axes = {"faults": ("noise=0.1", "noise=0.3", "open=0.2"), "probe_errors": (0, 0.1, 0.2)}
    grid = Grid(n=(64, 96), pairs=(6, 9), formats=("exact", "e2m0"), sets=6, **axes)
    rows = measure(grid, engine)
    for point, row in list(zip(grid.points(), rows, strict=True))[::7]:
        assert measure(grid.only(point), engine) == [row]
    assert measure(replace(grid, seed=1), engine) != rows


@pytest.mark.parametrize(("a", "b", "sets"), [(90, 10, 20), (2, 1, 8), (0.3, 0.03, 40)])
def test_intervals_cover_the_truth_when_sets_differ(a, b, sets):
    rng = np.random.default_rng(1)
    counts = rng.binomial(200, rng.beta(a, b, (1000, sets)))
    intervals = np.array([Rate.of(row, 200).interval for row in counts])
    covered = (intervals[:, 0] <= a / (a + b)) & (a / (a + b) <= intervals[:, 1])
    assert covered.mean() > 0.92
    spread = (counts / 200).mean(axis=1).std()
    assert np.median(np.diff(intervals)) < 6 * spread


def test_an_interval_where_nothing_failed_rests_on_the_sets_alone():
    assert Rate.of([30] * 100, 30).interval == pytest.approx((0.025 ** (1 / 100), 1))
    assert Rate.of([0], 30).interval == pytest.approx((0, 0.975))


@pytest.mark.parametrize("kind", ["bam", "hopfield"])
def test_the_capacity_is_where_the_curve_crosses(engine, kind):
    grid = Grid(kind=kind, n=(128,), faults=("none", "open=0.3"), sets=150)
    for found, fault in zip(find_capacities(grid, 0.9, engine), grid.faults, strict=True):
        whole = math.floor(found.pairs)
        above, below = measure(replace(grid, pairs=(whole, whole + 1), faults=(fault,)), engine)
        assert above.success >= 0.9 > below.success
        assert found.low < found.pairs < found.high
        assert found.predicted == pytest.approx(found.pairs, rel=0.08)


@pytest.mark.parametrize(
    ("settings", "target", "lowest", "highest"),
    [
        ({"faults": ("open=1",)}, 0.9, 0, 0),
        ({"formats": ("e2m1",), "faults": ("flip=0.01",), "pairs": (400,)}, 0.9, 4, 10),
        ({"formats": ("e2m1",), "faults": ("flip=0.01",), "pairs": (1,)}, 0.05, 15, 30),
    ],
)
def test_a_search_ends_from_any_start_with_few_sets(engine, settings, target, lowest, highest):
    (found,) = find_capacities(Grid(n=(64,), sets=4, **settings), target, engine)
    assert lowest <= found.pairs <= highest
    assert found.low <= found.pairs <= found.high
