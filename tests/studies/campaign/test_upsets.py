"""Upsets in the RAMs, and the failures per day that follow from them."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from assocore.base.errors import AssocoreError
from assocore.golden.probes import random_states
from assocore.golden.recall import held, memory
from assocore.golden.train import train
from assocore.spec.faults import Faults, Store
from assocore.spec.stores import stored_bits
from assocore.studies.campaign.mission import Exposure, Mission, days, forecast
from assocore.studies.campaign.ram import rams
from assocore.studies.campaign.subject import Subject

BAM = train(random_states(2, 16, 1), random_states(2, 12, 2), rule="hebb", scale=1)
WITH_THRESHOLDS = replace(BAM, x_thresholds=[0] * 16, y_thresholds=[0] * 12)
WEIGHTS = rams(BAM)[Store.WEIGHTS]


def test_a_position_is_the_bit_of_a_code_that_it_names():
    signs = WEIGHTS.in_position("sign", 16 * 12, np.random.default_rng(0))
    upset = memory(BAM, Faults(upsets={Store.WEIGHTS: signs}))
    assert np.array_equal(upset.weights, -memory(BAM).weights)


def test_a_run_is_adjacent_bits_of_one_word_and_starts_anywhere():
    random = np.random.default_rng(0)
    runs = np.array([WEIGHTS.runs(np.array([5]), 3, random) for _ in range(2000)])
    assert (np.diff(runs) == 1).all()
    assert set(runs.ravel()) == set(range(5 * WEIGHTS.width, 6 * WEIGHTS.width))


@pytest.mark.parametrize("adjacent", [1, 4])
def test_the_rate_counts_bits_and_not_runs(adjacent):
    random = np.random.default_rng(0)
    flipped = sum(len(WEIGHTS.at_rate(0.005, adjacent, random)) for _ in range(1000))
    assert flipped / (1000 * WEIGHTS.bits) == pytest.approx(0.005, rel=0.08)


@pytest.mark.parametrize(("protection", "dose"), [("none", 1e-3), ("secded", 6e-3)])
def test_conditioning_agrees_with_simulating_every_interval(protection, dose):
    model, random = replace(WITH_THRESHOLDS, protection=protection), np.random.default_rng(0)
    found = forecast(Subject(model), Mission(dose / 2, 2), 0, 1000).failures
    upsets = (
        {s: ram.at_rate(dose, 1, random) for s, ram in rams(model).items()} for _ in range(1500)
    )
    failed = sum(not held(model, Faults(upsets=each)).all() for each in upsets)
    low, high = binomtest(failed, 1500).proportion_ci()
    assert failed > 20
    assert low < 2 * found.ci_high
    assert 2 * found.ci_low < high


def test_at_a_tiny_dose_each_word_is_struck_by_its_share_of_the_bits():
    subject, point = Subject(WITH_THRESHOLDS), Exposure(0, 1e-20)
    drawn = [point.faults(subject, number).upsets for number in range(1000)]
    assert all(sum(map(len, upsets.values())) == 1 for upsets in drawn)
    bits = {store: ram.bits for store, ram in rams(WITH_THRESHOLDS).items()}
    hits = sum(len(upsets[Store.THRESHOLDS]) for upsets in drawn)
    assert binomtest(hits, 1000, bits[Store.THRESHOLDS] / sum(bits.values())).pvalue > 0.01
    words = {bit // WEIGHTS.width for upsets in drawn for bit in upsets[Store.WEIGHTS]}
    assert words == set(range(WEIGHTS.words))


def test_scrubbing_sooner_helps_secded_alone_and_not_against_adjacent_bits():
    def at_risk(protection, interval, adjacent=1):
        subject = Subject(replace(BAM, protection=protection))
        return forecast(subject, Mission(1e-9, interval), 0, 1, adjacent).at_risk / interval

    bits = stored_bits(replace(BAM, protection="secded"))[Store.WEIGHTS]
    assert at_risk("none", 1e-6) == pytest.approx(16 * 12 * 6e-9)
    assert at_risk("secded", 1e-6) == pytest.approx(
        12 * (bits / 12 * 1e-9) ** 2 / 2 * 1e-6, abs=0, rel=1e-6
    )
    assert at_risk("secded", 1e-6, adjacent=2) == pytest.approx(bits / 2 * 1e-9)


def test_where_no_failure_is_seen_there_is_a_bound():
    found = forecast(Subject(replace(BAM, protection="parity")), Mission(1e-9, 1), 0, 100)
    assert (found.failures.seen, found.failures.per_day) == (0, 0)
    assert found.failures.ci_high == pytest.approx(found.at_risk * (1 - 0.025**0.01))


@pytest.mark.parametrize("text", ["10", "h", "-1s", "1 week", "nan d", ""])
def test_an_interval_needs_a_number_and_a_unit(text):
    with pytest.raises(AssocoreError, match="such as 10s"):
        days(text)
