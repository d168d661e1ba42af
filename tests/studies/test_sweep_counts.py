"""A sweep's short cuts against the golden model, on the same libraries and probes."""

from dataclasses import replace

import numpy as np
import pytest

from assocore.golden.recall import recall
from assocore.golden.train import train
from assocore.quant import Format
from assocore.spec.faults import Site, Store
from assocore.studies.sweep.grid import Grid
from assocore.studies.sweep.hebbian import hebb_successes
from assocore.studies.sweep.library import Library
from assocore.studies.sweep.pool import PatternPool
from assocore.studies.sweep.trained import trained_successes

ERRORS = (0.0, 0.05, 0.15, 0.3)


def golden_count(library, point):
    grid, storage = library.grid, point.storage
    stored = {"x": library.x[: point.pairs], "y": library.y[: point.pairs]}
    # Every whole number up to 2,048 is a value of E5M10.
    fmt = Format.parse("e5m10" if storage.format == "exact" else storage.format)
    options = {"hidden": storage.hidden} if storage.hidden else {}
    options |= {"scale": storage.scale, "rounding": storage.rounding, "seed": library.seed}
    options |= {"protection": storage.protection, "min_score": "none"}
    model = train(*stored.values(), kind=grid.kind, rule=grid.rule, fmt=fmt, **options)
    faults = replace(point.fault.faults, seed=library.seed, sites=grid.sites)
    errors = grid.wrong_bits(point.n, point.p, point.probe_errors)
    steps = 64 if errors and grid.criterion == "iterated" else len(model.layers)
    count = 0
    for places in library.places[: grid.copies if errors else 1]:
        probes = stored[grid.start].copy()
        probes[:, places[:errors]] *= -1
        ends = recall(model, probes, start=grid.start, max_half_steps=steps, faults=faults)
        good = np.hstack([getattr(ends, at) == stored[at] for at in model.layers]).all(axis=1)
        if errors and grid.criterion == "one-pass":
            # The pair must then stay, starting from the state that was reached.
            ends = recall(model, probes, start=grid.start, max_half_steps=steps + 1, faults=faults)
        count += int((good & ends.converged).sum())
    return count


def assert_equal_to_golden(grid, successes=hebb_successes):
    shares = []
    for number in range(grid.sets):
        library = Library(grid, *grid.sizes[0], number)
        counts = dict(successes(library))
        assert counts == {point: golden_count(library, point) for point in grid.points()}
        shares += [count / grid.trials(point) for point, count in counts.items()]
    assert any(0.1 < share < 0.9 for share in shares)


@pytest.mark.parametrize("criterion", ["iterated", "one-pass"])
@pytest.mark.parametrize(
    ("kind", "n", "p", "start"),
    [
        ("bam", 12, 8, "x"),
        ("bam", 70, 130, "y"),
        ("hopfield", 13, 13, "x"),
        ("hopfield", 90, 90, "x"),
    ],
)
def test_the_hebb_rule_with_its_many_ties(kind, n, p, start, criterion):
    grid = Grid(
        kind=kind,
        n=(n,),
        p=(p,),
        pairs=(2 + n // 9, 2, 3 + n // 9),
        formats=("exact", "e1m0", "e2m1", "binary"),
        probe_errors=ERRORS,
        start=start,
        criterion=criterion,
        sets=4,
        copies=3,
    )
    assert_equal_to_golden(grid)


@pytest.mark.parametrize(("kind", "start"), [("bam", "x"), ("bam", "y"), ("hopfield", "x")])
def test_faults_of_the_hardwares_map(kind, start):
    grid = Grid(
        kind=kind,
        n=(48,),
        p=(48 if kind == "hopfield" else 40,),
        pairs=(4,),
        formats=("e2m1", "e5m10"),
        roundings=("toward-zero",),
        scales=("auto", 0.7),
        faults=("noise=0.3 open=0.1", "dead=0.2", "flip=0.001 stuck0=0.05"),
        sites=(Site("open", Store.WEIGHTS, 3, 5),),
        noise="hardware",
        probe_errors=(0.0, 0.2),
        start=start,
        sets=3,
        copies=2,
    )
    assert_equal_to_golden(grid)


@pytest.mark.parametrize(("kind", "start"), [("bam", "x"), ("bam", "y"), ("hopfield", "x")])
def test_binary_shifted_and_finite_formats(kind, start):
    grid = Grid(
        kind=kind,
        n=46,
        p=46 if kind == "hopfield" else 38,
        pairs=(3, 4),
        formats=("binary", "e1m0s2", "e4m3f"),
        protections=("none", "parity"),
        faults=("none", "noise=0.3 open=0.1", "dead=0.2", "flip=0.004"),
        noise="hardware",
        probe_errors=(0.0, 0.2),
        start=start,
        sets=1,
        copies=2,
    )
    assert_equal_to_golden(grid)


@pytest.mark.parametrize("kind", ["bam", "hopfield"])
def test_a_users_patterns_which_are_alike_and_repeat(kind):
    random = np.random.default_rng(0)
    x, y = (random.random((20, size)) < 0.35 for size in (40, 30))
    pool = PatternPool.of(x[random.integers(20, size=20)], y if kind == "bam" else None)
    formats = ("exact", "binary", "e2m1")
    settings = {"rule": "hebb", "pairs": (2, 4), "probe_errors": ERRORS, "sets": 3, "copies": 2}
    assert_equal_to_golden(Grid(patterns=pool, formats=formats, **settings))


def test_protection():
    settings = {
        "protections": ("none", "parity", "secded"),
        "faults": ("flip=0.01",),
        "scales": (1,),
    }
    assert_equal_to_golden(Grid(n=(50,), pairs=(4,), formats=("e4m1",), sets=3, **settings))


def test_stochastic_rounding_is_that_of_train():
    settings = {"formats": ("e1m0",), "roundings": ("stochastic",), "start": "y"}
    assert_equal_to_golden(Grid(n=(40,), p=(50,), pairs=(5,), sets=4, **settings))


def test_blocks_of_copies_add_up():
    assert_equal_to_golden(Grid(n=(512,), pairs=(40,), probe_errors=(0.25,), sets=1, copies=9))


@pytest.mark.parametrize("kind", ["bam", "hopfield"])
def test_the_margin_rule(kind):
    settings = {"faults": ("none", "flip=0.01"), "probe_errors": (0.0, 0.3), "copies": 4}
    grid = Grid(kind=kind, rule="margin", n=(24,), pairs=(5,), sets=1, **settings)
    assert_equal_to_golden(grid, trained_successes)


def test_product_units():
    settings = {"faults": ("open=0.3",), "probe_errors": (0.0, 0.15), "hidden": (60,)}
    grid = Grid(kind="product", rule="paper", n=(14,), pairs=(4,), sets=2, **settings)
    assert_equal_to_golden(grid, trained_successes)


def test_real_noise_on_product_units_starts_from_the_exact_sums():
    faults = ("none", "noise=2e-7", "noise=0.5")
    settings = {"faults": faults, "probe_errors": (0.15,), "hidden": (60,)}
    grid = Grid(kind="product", rule="paper", n=(14,), p=(9,), pairs=(4,), **settings)
    clean, faint, loud = dict(trained_successes(Library(grid, 14, 9, 0))).values()
    assert clean == faint > loud


def test_real_noise_with_probes_equals_a_plain_loop():
    grid = Grid(
        n=(64,), p=(80,), pairs=(7,), faults=("noise=0.1", "noise=0.6"), probe_errors=(0.2,)
    )
    for number in range(5):
        library = Library(grid, 64, 80, number)
        x, y = library.x.astype(float), library.y.astype(float)
        for point, count in hebb_successes(library):
            gains = 1 + point.fault.faults.noise**0.5 * library.noise((64, 80))
            weights, expected = x.T @ y * gains, 0
            for places in library.places:
                state = x.copy()
                state[:, places[:13]] *= -1
                for _ in range(32):
                    other = np.sign(state @ weights)
                    state = np.sign(other @ weights.T)
                expected += int(np.hstack([state == x, other == y]).all(axis=1).sum())
            assert count == expected


@pytest.mark.parametrize("law", ["gaussian", "uniform"])
def test_the_noise_has_its_law(law):
    noise = Library(Grid(noise=law), 512, 512, 0).noise((512, 512)).astype(float)
    assert abs(noise.mean()) < 0.01
    assert noise.var() == pytest.approx(1, abs=0.01)
    assert (noise**4).mean() == pytest.approx(3 if law == "gaussian" else 1.8, abs=0.06)
