from dataclasses import replace

import numpy as np
import pytest

from assocore.base.errors import AssocoreError
from assocore.golden.recall import memory, recall
from assocore.spec.config import core_config
from assocore.spec.faults import Faults, Site, Store
from assocore.spec.model import BamModel, HopfieldModel, ProductModel
from assocore.spec.stores import store_contents, stored_bits

# Every code is 3 units. The four tiles' weights are 3, 6, 12 and 96.
SHIFTED = BamModel(format="e1m1s3", codes=np.full((5, 6), 3), shifts=[[0, 1], [2, 5]])
BINARY = BamModel(format="binary", codes=np.eye(5, 6, dtype=int))


def flips(*places):
    return Faults(sites=tuple(Site("flip", Store.WEIGHTS, *place) for place in places))


def corners(model, faults):
    return memory(model, faults).weights[::4, ::4].ravel().tolist()


def test_a_shift_multiplies_its_tile_in_both_directions():
    from_x, from_y = (recall(SHIFTED, [1] * SHIFTED.size(s), start=s, trace=True) for s in "xy")
    assert from_x.trace[0].sums.tolist() == [[24] * 4 + [240]]
    assert from_y.trace[0].sums.tolist() == [[24] * 4 + [120] * 2]


def test_the_shift_follows_the_codes_in_a_tiles_words():
    words = store_contents(SHIFTED)[Store.WEIGHTS].words(Store.WEIGHTS)
    assert words[3].tolist() == [0o33, 5 << 16]
    wider = store_contents(replace(SHIFTED, format="e2m1s3"))[Store.WEIGHTS]
    words, tiling = wider.words(Store.WEIGHTS), wider.tiling(Store.WEIGHTS)
    assert words[3].tolist() == [0x33, 0, 5]
    assert tiling.shifts(tiling.unpack(words)).tolist() == SHIFTED.shifts.tolist()


def test_shifts_are_stored_bits():
    counts = [stored_bits(SHIFTED.protected(code)) for code in ("none", "parity", "secded")]
    assert [count[Store.WEIGHTS] for count in counts] == [4 * 51, 4 * 67, 4 * 58]


def test_sites_upsets_and_rates_reach_the_shifts():
    assert corners(SHIFTED, flips((0, 2, 3))) == [48, 6, 12, 96]
    assert corners(SHIFTED, flips((4, 6, 3))) == [3, 6, 12, 6]
    assert corners(SHIFTED, Faults(upsets={Store.WEIGHTS: [51 + 49]})) == [3, 24, 12, 96]
    assert corners(SHIFTED, Faults(stuck1=1)) == [-3 << 7] * 4


def test_random_flips_hit_each_bit_of_a_shift_at_their_rate():
    ones = np.ones((256, 256), int)
    model = BamModel(format="e1m0s2", codes=ones, shifts=np.zeros((64, 64), int))
    sizes = np.abs(memory(model, Faults(flip=0.2)).weights).reshape(64, 4, 64, 4).max(axis=(1, 3))
    shares = [(sizes == size).mean() for size in (1, 2, 4, 8)]
    assert shares == pytest.approx([0.64, 0.16, 0.16, 0.04], abs=0.025)


def test_protection_covers_the_shifts():
    parity, secded = SHIFTED.protected("parity"), SHIFTED.protected("secded")
    for bit in range(3):
        assert corners(secded, flips((0, bit, 3))) == [3, 6, 12, 96]
        assert not memory(parity, flips((0, bit, 3))).weights[:4, :4].any()
    assert corners(secded, flips((0, 0, 3), (0, 1, 4))) == [0, 6, 12, 96]
    assert memory(parity, flips((0, 1, 4))).weights[0, :3].tolist() == [3, 0, 3]


@pytest.mark.parametrize("protection", ["none", "parity"])
def test_a_site_past_the_shifts_bits_is_refused(protection):
    with pytest.raises(AssocoreError, match="the bit"):
        recall(SHIFTED.protected(protection), [1] * 6, faults=flips((0, 3, 3)))


def test_a_binary_weight_that_is_open_masked_or_lost_adds_nothing():
    weights = 1 - 2 * np.eye(5, 6, dtype=int)
    assert memory(BINARY).weights.tolist() == weights.tolist()
    assert not memory(BINARY, Faults(open=1)).weights.any()
    weights[1, 2] = 0
    assert memory(BINARY.protected("parity"), flips((1, 2, 0))).weights.tolist() == weights.tolist()
    weights[:4, :4] = 0
    twice = flips((1, 2, 0), (0, 0, 1))
    assert memory(BINARY.protected("secded"), twice).weights.tolist() == weights.tolist()
    hopfield = HopfieldModel(format="binary", codes=np.zeros((3, 3), int))
    assert recall(hopfield, [1, 1, 1], trace=True).trace[0].sums.tolist() == [[2, 2, 2]]


def test_a_finite_format_has_the_core_of_the_whole_one():
    finite = BamModel(format="e4m3f", codes=[[126]])
    assert (
        core_config(finite).fingerprint == core_config(replace(finite, format="e4m3")).fingerprint
    )
    assert memory(finite, flips((0, 0, 0))).weights.tolist() == [[15 << 14]]


@pytest.mark.parametrize("name", ["binary", "e2m1s2"])
def test_exponents_refuse_binary_and_shifts(name):
    rest = {"format": "e2m1", "codes": [[1]], "exponent_scale": 0.5, "cosine": [1, -1]}
    with pytest.raises(AssocoreError, match=f"exponents cannot be {name}"):
        ProductModel(exponent_format=name, exponent_codes=[[1]], **rest)
