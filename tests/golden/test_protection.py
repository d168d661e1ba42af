from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from assocore.base.errors import AssocoreError
from assocore.golden.probes import with_errors
from assocore.golden.protection import decode
from assocore.golden.recall import memory, recall
from assocore.golden.train import train
from assocore.quant import Format
from assocore.spec.faults import Faults, Site, Store
from assocore.spec.model import BamModel
from assocore.spec.model_file import load_model, save_model
from assocore.spec.protection import Code
from assocore.spec.stores import stored_bits

# Every weight is 3 units. The thresholds take 8 bits, and 5 check bits each.
MODEL = BamModel(
    format=Format(2, 1), codes=np.full((5, 6), 3), x_thresholds=[7] * 6, y_thresholds=[-9] * 5
)
PARITY, SECDED = MODEL.protected("parity"), MODEL.protected("secded")


def damaged(code, errors):
    """A random word's data; and its decoding under each way to get so many errors."""
    fields = np.random.default_rng(0).integers(1 << code.bits, size=(code.sites, 1))
    word = code.spread(fields)
    patterns = np.array(list(combinations(range(code.word_bits), errors)))
    words = word.repeat(len(patterns), axis=1)
    words[patterns.T, np.arange(len(patterns))] ^= True
    return word[: code.data_bits], *decode(code, words)


def flips(*places, store=Store.WEIGHTS):
    return Faults(sites=tuple(Site("flip", store, *place) for place in places))


def flags(model, faults, **options):
    recalls = recall(model, [1] * model.size(options.get("start", "x")), faults=faults, **options)
    return recalls.corrected.tolist() + recalls.detected.tolist()


@pytest.mark.parametrize(
    ("sites", "bits", "checks"), [(16, 2, 7), (16, 4, 8), (16, 6, 8), (16, 16, 10), (1, 57, 7)]
)
def test_secded_corrects_every_single_error_and_zeroes_every_double(sites, bits, checks):
    code = Code("secded", sites, bits)
    assert code.checks == checks
    data, read, corrected, detected = damaged(code, 1)
    assert (read == data).all()
    assert corrected.all()
    assert not detected.any()
    _, read, corrected, detected = damaged(code, 2)
    assert not read.any()
    assert not corrected.any()
    assert detected.all()


def test_three_errors_are_miscorrected_or_found_but_never_missed():
    data, read, corrected, detected = damaged(Code("secded", 16, 4), 3)
    assert (corrected ^ detected).all()
    assert 0.4 < corrected.mean() < 0.7
    assert (read != data)[:, corrected].any(axis=0).all()


def test_parity_zeroes_one_weight_and_misses_two_errors_in_it():
    expected = np.full((5, 6), 3)
    expected[4, 5] = 0
    for bit in range(5):
        assert memory(PARITY, flips((4, 5, bit))).weights.tolist() == expected.tolist()
        assert flags(PARITY, flips((4, 5, bit))) == [False, True]
    twice = flips((4, 5, 3), (4, 5, 4))
    assert memory(PARITY, twice).weights[4, 5] == -3
    assert flags(PARITY, twice) == [False, False]


def test_secded_zeroes_an_aligned_block_whose_filling_counts_too():
    expected = np.full((5, 6), 3)
    assert memory(SECDED, flips((1, 4, 3))).weights.tolist() == expected.tolist()
    assert flags(SECDED, flips((1, 4, 3))) == [True, False]
    expected[:4, 4:] = 0
    for second in ((3, 5, 0), (0, 4, 4), (2, 7, 1)):
        assert memory(SECDED, flips((1, 4, 3), second)).weights.tolist() == expected.tolist()
        assert flags(SECDED, flips((1, 4, 3), second)) == [False, True]


def test_open_and_noise_come_after_the_check():
    sites = (Site("open", Store.WEIGHTS, 0, 0), Site("noise", Store.WEIGHTS, 0, 1, 8))
    assert memory(SECDED, Faults(sites=sites)).weights[0, :3].tolist() == [0, 24, 48]
    assert flags(SECDED, Faults(sites=sites, open=0.5)) == [False, False]


@pytest.mark.parametrize("model", [PARITY, SECDED], ids=["parity", "secded"])
def test_each_threshold_has_secded_of_its_own(model):
    faults = flips((1, 0, 7), (1, 1, 12), (1, 2, 7), (1, 2, 8), store=Store.THRESHOLDS)
    assert memory(model, faults).thresholds["x"].tolist() == [7, 7, 0, 7, 7, 7]
    assert flags(model, faults) == [True, True]
    assert flags(model, faults, max_half_steps=1) == [False, False]
    assert flags(model, faults, max_half_steps=1, start="y") == [True, True]


def test_an_upset_is_in_the_ram_before_the_faults_of_the_read_path():
    upsets = {Store.WEIGHTS: [72 + 3]}
    assert flags(SECDED, Faults(upsets=upsets)) == [True, False]
    assert flags(SECDED, replace(flips((0, 4, 3)), upsets=upsets)) == [False, False]
    assert memory(MODEL, Faults(upsets={Store.WEIGHTS: [64 + 3]})).weights[0, 4] == -3


def test_random_faults_hit_the_check_bits_at_their_rate():
    ones = BamModel(format=Format(1, 0), codes=np.ones((256, 256), int), protection="parity")
    weights, rate = memory(ones, Faults(flip=0.1)).weights, 0.1
    # Of three bits, none must flip; or the sign and the check bit.
    assert (weights == 1).mean() == pytest.approx((1 - rate) ** 3, abs=0.007)
    assert (weights == -1).mean() == pytest.approx(rate**2 * (1 - rate), abs=0.002)


def test_stored_bits_count_check_bits_and_filling():
    assert stored_bits(MODEL) == {Store.WEIGHTS: 4 * 64, Store.THRESHOLDS: 16 * 8}
    assert stored_bits(PARITY) == {Store.WEIGHTS: 4 * 80, Store.THRESHOLDS: 16 * 13}
    assert stored_bits(SECDED) == {Store.WEIGHTS: 4 * 72, Store.THRESHOLDS: 16 * 13}


@pytest.mark.parametrize(
    ("model", "faults", "cause"),
    [
        (MODEL, flips((0, 0, 4)), "the bit"),
        (MODEL, flips((0, 6, 0)), "the column"),
        (PARITY, flips((0, 0, 5)), "the bit"),
        (SECDED, flips((2, 0, 4)), "the bit"),
        (SECDED, flips((8, 0, 0)), "the row"),
        (SECDED, Faults(sites=(Site("open", Store.WEIGHTS, 5, 0),)), "the row"),
        (SECDED, Faults(upsets={Store.WEIGHTS: [4 * 72]}), "an upset"),
        (SECDED, Faults(upsets={Store.WEIGHTS: [0.5]}), "whole numbers"),
        (SECDED, Faults(upsets={Store.EXPONENTS: [0]}), "no exponents"),
    ],
)
def test_a_bit_that_is_not_stored_is_refused(model, faults, cause):
    with pytest.raises(AssocoreError, match=cause):
        flags(model, faults)


def test_the_file_keeps_the_protection_and_is_silent_about_none(tmp_path):
    save_model(SECDED, tmp_path / "model.npz")
    assert load_model(tmp_path / "model.npz").protection == "secded"
    assert "protection" not in MODEL.parts()[0]
    assert SECDED.protected("none").hash == MODEL.hash != SECDED.hash
    assert recall(MODEL, [1] * 6).corrected is None
    with pytest.raises(AssocoreError, match="protection"):
        MODEL.protected("ecc")


def test_a_protected_model_with_thresholds_keeps_nine_tenths_of_its_success():
    x, y = np.where(np.random.default_rng(0).random((2, 30, 256)) < 0.25, 1, -1)
    model, probes = train(x, y, fmt=Format(2, 1), thresholds=True), with_errors(x, 0.05, 1)

    def success(protection, rate):
        maps = [Faults(flip=rate, seed=seed) for seed in range(20)]
        ends = [recall(model.protected(protection), probes, faults=faults) for faults in maps]
        return np.mean([((end.x == x) & (end.y == y)).all(axis=1) for end in ends])

    goal = 0.9 * success("none", 0)
    assert success("none", 1e-3) < goal <= min(success("parity", 1e-3), success("secded", 1e-3))
