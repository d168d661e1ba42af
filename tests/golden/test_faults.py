import numpy as np
import pytest

from assocore.base.errors import AssocoreError
from assocore.golden.bam import Bam
from assocore.golden.faults import alive, read_store, read_weights
from assocore.golden.recall import recall
from assocore.quant import Format
from assocore.spec.faults import Faults, Site, Store
from assocore.spec.model import BamModel
from assocore.spec.stores import Contents

E2M1 = Format(2, 1)
# In units, the weights are 3, -4 and 0, and the thresholds take 7 bits.
MODEL = BamModel(
    format=E2M1, codes=[[0b0011, 0b1100, 0]], x_thresholds=[1, -2, 0], y_thresholds=[5]
)


def filled(code, shape=(512, 512)):
    return Contents(np.full(shape, code, np.uint8), 4)


def weights_of(code, faults):
    return read_weights(filled(code), E2M1, Store.WEIGHTS, faults).values


def near(flags, rate):
    return abs(flags.mean() - rate) <= 4.5 * np.sqrt(rate * (1 - rate) / flags.size)


@pytest.mark.parametrize(
    ("faults", "weight"),
    [
        ([("flip", 3)], -3),
        ([("flip", 2), ("flip", 0)], 8),
        ([("flip", 2), ("flip", 2)], 12),
        ([("stuck0", 0)], 2),
        ([("stuck0", 2)], 3),
        ([("stuck1", 2)], 12),
        ([("stuck0", 2), ("flip", 2)], 3),
        ([("stuck1", 0), ("flip", 0)], 3),
        ([("stuck1", 2), ("stuck0", 2)], 12),
        ([("open", 0), ("stuck1", 2)], 0),
    ],
)
def test_explicit_sites_act_in_order_and_in_both_directions(faults, weight):
    faults = Faults(sites=tuple(Site(kind, Store.WEIGHTS, 0, 0, bit) for kind, bit in faults))
    forward = recall(MODEL, [1, 1, 1], faults=faults, trace=True)
    backward = recall(MODEL, [1], start="y", faults=faults, trace=True)
    assert forward.trace[0].sums.tolist() == [[weight - 4 + 5]]
    assert backward.trace[0].sums.tolist() == [[weight + 1, -6, 0]]


def test_a_noise_site_puts_everything_in_sixteenths():
    sites = [Site("noise", Store.WEIGHTS, 0, 0, -5), Site("flip", Store.WEIGHTS, 0, 0, 0)]
    bam = Bam(MODEL, Faults(sites=tuple(sites)))
    assert bam.weights.tolist() == [[-10, -64, 0]]
    assert bam.thresholds["x"].tolist() == [16, -32, 0]
    sites.append(Site("open", Store.WEIGHTS, 0, 0))
    assert Bam(MODEL, Faults(sites=tuple(sites))).weights.tolist() == [[0, -64, 0]]


def test_bit_faults_reach_thresholds_in_twos_complement():
    sites = (Site("flip", Store.THRESHOLDS, 0, 0, 6), Site("stuck0", Store.THRESHOLDS, 1, 1, 6))
    for faults, y, x in [
        (Faults(sites=sites), [5 - 64], [1, 62, 0]),
        (Faults(flip=1), [-6], [-2, 1, -1]),
        (Faults(stuck0=1), [0], [0, 0, 0]),
        (Faults(stuck1=1), [-1], [-1, -1, -1]),
        (Faults(open=1, dead=1), [5], [1, -2, 0]),
    ]:
        thresholds = Bam(MODEL, faults).thresholds
        assert (thresholds["y"].tolist(), thresholds["x"].tolist()) == (y, x)


@pytest.mark.parametrize(
    ("flip", "stuck0", "stuck1"),
    [(0.1, 0, 0), (0, 0.1, 0), (0, 0, 0.1), (0.3, 0, 0.2), (0.3, 0.4, 0.2), (1, 1, 0), (1, 1, 1)],
)
def test_random_bit_faults_act_in_order(flip, stuck0, stuck1):
    fields = read_store(filled(0b0101), Store.WEIGHTS, Faults(flip, stuck0, stuck1)).values
    assert fields.max() < 16
    for bit in range(4):
        high = flip if bit % 2 else 1 - flip
        assert near(fields >> bit & 1, stuck1 + (1 - stuck1) * (1 - stuck0) * high)


@pytest.mark.parametrize("variance", [0.001, 0.2, 0.25, 0.4, 4])
@pytest.mark.parametrize("share_open", [0, 0.3])
def test_noise_has_mean_one_and_the_given_variance(variance, share_open):
    gains = weights_of(1, Faults(noise=variance, open=share_open))
    assert near(gains == 0, share_open)
    offsets = gains[gains != 0] - 16
    ideal = 16 * np.sqrt(variance)
    assert set(abs(offsets).tolist()) == {np.floor(ideal), np.ceil(ideal)}
    for size in {np.floor(ideal), np.ceil(ideal)} - {0}:
        assert near(offsets[abs(offsets) == size] > 0, 0.5)
    squares = (offsets / 16) ** 2
    assert abs(squares.mean() - variance) <= 4.5 * squares.std() / np.sqrt(squares.size)


def test_open_and_dead_rates():
    weights = weights_of(3, Faults(open=0.2))
    assert set(weights.ravel().tolist()) == {0, 3}
    assert near(weights == 0, 0.2)
    first, second = (alive(row, 8192, Faults(dead=0.3)) for row in (0, 1))
    assert near(first, 0.7)
    assert near(first & second, 0.49)


def test_a_map_depends_on_the_site_and_not_on_the_shape():
    faults = Faults(flip=0.05, stuck0=0.05, stuck1=0.05, open=0.1, noise=0.2, seed=9)
    small = read_weights(filled(5, (300, 7)), E2M1, Store.WEIGHTS, faults).values
    assert np.array_equal(small, weights_of(5, faults)[:300, :7])


@pytest.mark.parametrize(
    ("site", "message"),
    [
        (Site("flip", Store.WEIGHTS, 1, 0), "the row"),
        (Site("open", Store.WEIGHTS, 0, -1), "the column"),
        (Site("flip", Store.WEIGHTS, 0, 0, 4), "the bit"),
        (Site("flip", Store.THRESHOLDS, 0, 1), "the column"),
        (Site("flip", Store.THRESHOLDS, 1, 2, 7), "the bit"),
        (Site("dead", Store.NEURONS, 2, 0), "the row"),
        (Site("flip", Store.EXPONENTS, 0, 0), "has no exponents"),
    ],
    ids=str,
)
def test_a_site_outside_the_model_is_refused(site, message):
    with pytest.raises(AssocoreError, match=message):
        recall(MODEL, [1, 1, 1], faults=Faults(sites=(site,)))
