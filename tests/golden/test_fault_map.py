from itertools import combinations

import numpy as np
import pytest
from plain_draws import TileDraws, neuron_draws
from scipy import stats

from assocore.golden.fault_map import dead_neurons, draws_below
from assocore.golden.faults import read_store
from assocore.spec.draws import LEVEL_BITS, bit_draw
from assocore.spec.faults import MIN_RATE, Faults, Store
from assocore.spec.layout import Tiling
from assocore.spec.stores import Contents

SIDE = 1024
INDEX = np.arange(SIDE)
STRIDES = [1, 2, 3, *(1 << bit for bit in range(2, 10))]


def top_bytes(seed=0, store=Store.WEIGHTS, draws=(1,), side=SIDE):
    """A matrix for each of ``draws``: 0 is that of the whole weight, and 1 + b that of bit b."""
    levels, tiling = Faults(seed=seed).levels, Tiling(store, side, side, 1)
    if store == Store.NEURONS:
        return [np.array([neuron_draws(levels, row, side) >> 20 for row in range(side)], np.uint8)]

    def table(draw):
        numbers = [bit_draw(tiling.sites, s, draw - 1) if draw else s for s in range(tiling.sites)]
        tiles = TileDraws(levels, store, range(tiling.tiles_down), tiling.tiles_across, numbers)
        return tiling.join((tiles.draws >> 20).astype(np.uint8).T)

    return [table(draw) for draw in draws]


def uniform(octets):
    """Whether a chi-squared statistic lies within five standard deviations of its mean."""
    counts, expected = np.bincount(octets.ravel(), minlength=256), octets.size / 256
    return abs(((counts - expected) ** 2 / expected).sum() - 255) < 5 * np.sqrt(2 * 255)


def across(table, stride):
    """The XOR of each pair of rows whose numbers differ by ``stride`` in XOR."""
    first = np.flatnonzero(INDEX ^ stride > INDEX)
    return table[first] ^ table[first ^ stride]


@pytest.mark.parametrize("store", [Store.WEIGHTS, Store.THRESHOLDS], ids=str)
@pytest.mark.parametrize(
    ("grid", "numbers"), [((1, 1), range(16)), ((5, 13), range(16, 311)), ((95, 91), range(20, 50))]
)
def test_bit_planes_compare_as_whole_numbers_do(store, grid, numbers):
    levels = Faults(seed=grid[0]).levels
    plain = TileDraws(levels, store, range(grid[0]), grid[1], numbers)
    edge = int(plain.draws[-1, -1])
    bounds = [0, 1, 12345, edge, edge + 1, 2**LEVEL_BITS - 1, 2**LEVEL_BITS]
    below, lowest = (
        np.unpackbits(planes, axis=-1, count=grid[0] * grid[1])
        for planes in draws_below(levels, store, grid, numbers, bounds)
    )
    assert np.array_equal(below, [plain.draws < bound for bound in bounds])
    assert np.array_equal(lowest, plain.words[:16] & 1)


@pytest.mark.parametrize("rate", [1e-3, 0.3, 1])
def test_neurons_die_by_their_draws(rate):
    levels = Faults(dead=rate, seed=3).levels
    assert np.array_equal(
        dead_neurons(levels, 2, 8191), neuron_draws(levels, 2, 8191) < levels.dead
    )


def test_rates_are_honoured_down_to_one_in_a_million():
    rates = np.array([1e-6, 1e-5, 1e-4, 1e-2, 0.5, 1])
    levels = [Faults(flip=rate).levels.flip for rate in rates]
    hits, trials = np.zeros(len(rates)), 0
    for seed in range(128):
        tiles = TileDraws(Faults(seed=seed).levels, Store.WEIGHTS, range(128), 128, range(96))
        for draws in tiles.draws:
            hits += [np.count_nonzero(draws < level) for level in levels]
            trials += draws.size
    assert (abs(hits - rates * trials) <= 4 * np.sqrt(rates * (1 - rates) * trials)).all()


def test_the_smallest_rates_are_represented_to_one_percent():
    for rate in np.geomspace(MIN_RATE, 1e-5, 200):
        assert Faults(open=rate).levels.open / 2**LEVEL_BITS == pytest.approx(rate, rel=0.01)


@pytest.mark.parametrize("seed", [0, 2**64 - 1])
def test_rows_columns_and_rectangles_are_independent(seed):
    (table,) = top_bytes(seed)
    assert uniform(table)
    for stride in STRIDES:
        rows = across(table, stride)
        assert uniform(rows), stride
        assert uniform(across(table.T, stride)), stride
        for other in STRIDES:
            assert uniform(across(rows.T, other)), (stride, other)
    assert uniform((table ^ table.T)[np.triu_indices(SIDE, 1)])


def test_faults_do_not_gather_in_rows_or_columns():
    faulty = top_bytes()[0] < 8
    for axis in (0, 1):
        assert faulty.sum(axis=axis).var() == pytest.approx(SIDE / 32 * 31 / 32, rel=0.2)


def test_the_bits_of_a_value_are_independent():
    tables = top_bytes(draws=range(17))
    for first, second in combinations(range(17), 2):
        assert uniform(tables[first] ^ tables[second]), (first, second)


def test_any_two_rows_and_columns_of_the_grid_of_draws_are_independent():
    """Draws share hashed words; without the rotations, such four would cancel in every bit."""
    tiles = TileDraws(Faults().levels, Store.WEIGHTS, range(16), 256, range(16 * 19))
    grid = (tiles.draws >> 8).reshape(19, 16, -1)
    first, second = np.triu_indices(16, 1)
    for one, other in combinations(grid, 2):
        rows = one ^ other
        corners = rows[first] ^ rows[second]
        assert uniform(corners >> 12)
        assert uniform(corners & 255)
        assert (corners == 0).sum(axis=1).max() <= 2


@pytest.mark.parametrize("rate", [1e-4, 1e-3, 1e-2, 0.1])
def test_the_errors_in_a_word_are_binomial(rate):
    """What protection achieves rests on how often two or three errors share a word."""
    zeros, found = Contents(np.zeros((2048, 2048), np.uint8), 4), []
    for seed in range(4):
        flipped = read_store(zeros, Store.WEIGHTS, Faults(flip=rate, seed=seed)).values
        tiles = zeros.tiling(Store.WEIGHTS).cut(flipped.astype(np.uint8))
        found.append(np.bitwise_count(tiles).sum(axis=1, dtype=np.int64))
    counts = np.bincount(np.concatenate(found), minlength=65)
    law = stats.binom(counts.sum(), stats.binom.pmf(np.arange(65), 64, rate))
    assert np.minimum(law.cdf(counts), law.sf(counts - 1)).min() > 1e-4


def test_stores_and_seeds_are_independent():
    tables = [table for store in Store for table in top_bytes(0, store, (0, 1, 2), 512)]
    tables += [top_bytes(seed, side=512)[0] for seed in (1, 2, 3, 2**32, 2**63)]
    for first, second in combinations(range(len(tables)), 2):
        assert uniform(tables[first] ^ tables[second]), (first, second)
