from dataclasses import replace

import numpy as np
import pytest

from assocore.base.errors import AssocoreError
from assocore.golden.probes import random_states
from assocore.golden.recall import held, recall
from assocore.quant import Format
from assocore.spec.config import core_config
from assocore.spec.faults import Faults, Site, Store
from assocore.spec.labels import LabelTable, label_codes
from assocore.spec.model_file import load_model, save_model
from assocore.spec.nearest import NearestModel
from assocore.spec.stores import stored_bits, tilings


def of_patterns(x, y=None, labels=None, **more):
    y = label_codes(labels) if labels else y
    codes = (np.array(x) < 0).astype(np.uint8)
    return NearestModel(format="binary", codes=codes, x=x, y=y, labels=labels, **more)


@pytest.fixture
def model():
    return of_patterns(random_states(6, 40, np.random.default_rng(0)), labels=list("abcabd"))


@pytest.mark.parametrize("name", ["binary", "e2m1", "e1m1s3", "e5m10"])
def test_the_highest_exact_sum_wins_and_a_tie_goes_to_the_lowest_row(name):
    rng, fmt = np.random.default_rng(1), Format.parse(name)
    model = NearestModel(
        format=fmt,
        codes=np.tile(rng.integers(1 << fmt.bits, size=(8, 7)), (2, 1)),
        shifts=np.tile(rng.integers(8, size=(2, 2)), (2, 1)) if fmt.shift_bits else None,
        key_y=random_states(16, 35, rng),
        key_thresholds=np.tile(rng.integers(-3, 4, 8), 2),
        used=rng.random(16) < 0.8,
    )
    probes = random_states(60, 7, rng)
    recalls = recall(model, probes, trace=True)
    for at, probe in enumerate(probes.tolist()):
        sums = [
            sum(weight * state for weight, state in zip(key, probe, strict=True)) + int(threshold)
            for key, threshold in zip(model.units().tolist(), model.key_thresholds, strict=True)
        ]
        best = max(np.flatnonzero(model.used), key=sums.__getitem__)
        assert (recalls.match[at], recalls.score[at]) == (best, sums[best])
        assert (recalls.y[at] == model.key_y[best]).all()
        assert (recalls.trace[0].sums[at] == sums * model.used).all()


def test_labels_come_back_by_their_index(model):
    recalls = recall(model, model.x)
    assert recalls.label_index.tolist() == [0, 1, 2, 0, 1, 3]
    assert LabelTable.of(model).answer(recalls.y) == list("abcabd")
    assert recalls.result(4)["match"] == 4
    assert held(model).all()


def test_an_empty_slot_never_wins(model):
    roomy = model.with_slots(11)
    assert recall(roomy, np.ones(40)).match[0] < 6
    recalls = recall(replace(roomy, used=np.zeros(11, bool)), model.x)
    assert (recalls.match == -1).all()
    assert not recalls.accepted.any()
    assert recalls.result(0)["match"] is None
    assert LabelTable.of(model).answer(recalls.y) == [None] * 6


def test_the_file_keeps_all(model, tmp_path):
    model = replace(model, key_thresholds=np.arange(6)).with_slots(9)
    save_model(model, tmp_path / "m.npz")
    assert load_model(tmp_path / "m.npz").hash == model.hash
    assert np.load(tmp_path / "m.npz")["format_version"] == 2


def test_labels_add_little_to_the_keys():
    x = random_states(1024, 512, np.random.default_rng(0))
    model = of_patterns(x, labels=list(map(str, range(1024))))
    assert sum(stored_bits(model).values()) == 1024 * (512 + 1 + 10) < 1.1 * x.size
    stores = core_config(model).stores
    assert {store: layout.stored_bits for store, layout in stores.items()} == stored_bits(model)


def test_faults_reach_the_used_flag_the_answer_and_the_inputs(model):
    def under(*sites):
        return recall(model, model.x[2], faults=Faults(sites=sites), trace=True)

    assert under(Site("flip", Store.THRESHOLDS, 0, 2)).match[0] != 2
    assert under(Site("flip", Store.ANSWERS, 0, 2, 0)).label_index[0] == 3
    assert (under(Site("flip", Store.ANSWERS, 0, 2, 2)).y == -1).all()
    assert under(Site("dead", Store.NEURONS, 1, 39)).trace[0].sums[0, 2] == 39


def test_a_protected_recall_reports_on_its_own_answer_alone(model):
    model = model.protected("parity")
    upsets = {Store.ANSWERS: [tilings(model)[Store.ANSWERS].code.word_bits]}
    recalls = recall(model, model.x, faults=Faults(upsets=upsets))
    assert recalls.corrected.tolist() == [False] * 4 + [True] * 2
    assert recalls.label_index.tolist() == [0, 1, 2, 0, 1, 3]


def test_an_answer_beyond_repair_is_not_accepted(model):
    faults = Faults(upsets={Store.ANSWERS: [0, 1]})
    recalls = recall(model.protected("secded"), model.x, faults=faults)
    assert recalls.accepted.tolist() == [False] * 4 + [True] * 2


def test_a_score_is_accepted_from_the_threshold_on_whatever_the_noise_counts_in(model):
    unit_gain = Faults(sites=(Site("noise", Store.WEIGHTS, 0, 0, 16),))
    for faults in (None, unit_gain):
        assert recall(model.rejecting(40), model.x, faults=faults).accepted.all()
        assert not recall(model.rejecting(41), model.x, faults=faults).accepted.any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.with_slots(5), "the number of slots"),
        (lambda m: m.with_slots(8193), "the number of slots"),
        (lambda m: replace(m, key_y=m.key_y[:3]), "the answer of each key"),
        (lambda m: replace(m, key_y=-m.key_y), "the code of a label"),
        (lambda m: replace(m, used=np.ones(6)), "6 booleans"),
        (lambda m: replace(m, key_thresholds=np.full(6, 64)), "at most 63"),
        (lambda m: replace(m, labels=tuple("abcabc")), "two different codes"),
    ],
)
def test_a_model_that_contradicts_itself_is_refused(model, change, message):
    with pytest.raises(AssocoreError, match=message):
        change(model)
