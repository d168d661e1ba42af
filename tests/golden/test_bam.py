from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assocore.base.errors import AssocoreError
from assocore.golden.bam import Bam
from assocore.golden.exact import ExactMatrix, SignMatrix
from assocore.golden.hebb import train_hebb
from assocore.golden.probes import default_probes, random_states
from assocore.golden.recall import held, recall
from assocore.quant import Format
from assocore.spec.faults import Faults, Site, Store
from assocore.spec.model import BamModel, threshold_limit

E2M1 = Format(2, 1)
TEXTBOOK = train_hebb(
    [[1, 0, 1, 0, 1, 0], [1, 1, 1, 0, 0, 0]], [[1, 1, 0, 0], [1, 0, 1, 0]], E2M1, scale=1
)


def text(state):
    return "".join("1" if neuron > 0 else "0" for neuron in state)


def reference(model, probe, start="x", limit=64, dead=()):
    """One recall in Python's integers, in the form of ``Recalls.result``."""
    units = model.format.units(model.codes)
    rows = {"y": units.tolist(), "x": units.T.tolist()}
    source, target = start, "y" if start == "x" else "x"
    states = {source: [int(neuron) for neuron in probe], target: [1] * len(rows[target])}
    trace, converged = [], False
    while len(trace) < limit and not converged:
        inputs = [0 if (source, at) in dead else s for at, s in enumerate(states[source])]
        sums = [sum(w * s for w, s in zip(row, inputs, strict=True)) for row in rows[target]]
        if model.x_thresholds is not None:
            sums = [s + int(t) for s, t in zip(sums, model.thresholds(target), strict=True)]
        old = states[target]
        states[target] = [s // abs(s) if s else kept for s, kept in zip(sums, old, strict=True)]
        converged = bool(trace) and states[target] == old
        trace.append({"layer": target, "sums": sums, "state": text(states[target])})
        source, target = target, source
    final = {layer: text(state) for layer, state in states.items()}
    return {**final, "converged": converged, "half_steps": len(trace), "trace": trace}


def results(*args, **options):
    recalls = recall(*args, **options, trace=True)
    bare = replace(recalls, score=None)
    return [bare.result(probe) for probe in range(len(recalls))]


@st.composite
def models(draw):
    fmt = Format.parse(draw(st.sampled_from(["e1m0", "e2m1", "e4m1", "e4m10", "e5m0", "e5m10"])))
    n, p = draw(st.integers(1, 11)), draw(st.integers(1, 11))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    thresholds = {}
    if size := draw(st.sampled_from([0, 2, fmt.largest_units + 1])):
        thresholds["x_thresholds"] = rng.integers(-size, size + 1, n)
        thresholds["y_thresholds"] = rng.integers(-size, size + 1, p)
    return BamModel(format=fmt, codes=rng.integers(1 << fmt.bits, size=(p, n)), **thresholds)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(models(), st.sampled_from("xy"), st.sampled_from([1, 2, 3, 64]), st.sampled_from([1, 40]))
def test_recall_matches_the_reference(model, start, limit, count):
    probes = random_states(count, model.size(start))
    expected = [reference(model, probe, start, limit) for probe in probes]
    assert results(model, probes, start=start, max_half_steps=limit) == expected


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(models(), st.sampled_from("xy"))
def test_a_dead_neuron_adds_nothing_but_is_still_computed(model, start):
    sites = (Site("dead", Store.NEURONS, 0, model.p - 1), Site("dead", Store.NEURONS, 1, 0))
    probes = random_states(5, model.size(start))
    dead = {("y", model.p - 1), ("x", 0)}
    expected = [reference(model, probe, start, dead=dead) for probe in probes]
    assert results(model, probes, start=start, faults=Faults(sites=sites)) == expected


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(models(), st.sampled_from("xy"), st.booleans())
def test_energy_never_rises(model, start, faulty):
    faults = Faults(flip=0.05, open=0.1, noise=0.2, dead=0.2) if faulty else Faults()
    bam, probes = Bam(model, faults), random_states(8, model.size(start))
    steps = [bam.recall(probes, start, limit, False) for limit in range(1, 7)]
    assert (np.diff([bam.energy(step.x, step.y) for step in steps], axis=0) <= 0).all()


def test_energy_of_a_known_state():
    model = BamModel(format=E2M1, codes=[[2, 1]], x_thresholds=[5, 7], y_thresholds=[-3])
    assert Bam(model).energy(np.int8([[1, -1]]), np.int8([[-1]])) == [1 + 2 - 3]


def test_the_textbook_memory():
    clean, noisy = results(TEXTBOOK, [[1, 0, 1, 0, 1, 0], [0, 1, 1, 0, 0, 0]])
    assert clean["trace"][0] == {"layer": "y", "sums": [16, 8, -8, -16], "state": "1100"}
    assert (clean["half_steps"], clean["converged"]) == (2, True)
    assert (noisy["x"], noisy["y"], noisy["half_steps"]) == ("111000", "1010", 3)


def test_a_zero_sum_keeps_the_state():
    model = BamModel(format=E2M1, codes=E2M1.encode([[1, 0]]))
    assert [result["x"] for result in results(model, [[1, 0], [1, 1]])] == ["10", "11"]


@pytest.mark.parametrize(("name", "n", "above"), [("e4m1", 512, 24), ("e5m10", 8192, 53)])
@pytest.mark.parametrize("start", "xy")
def test_large_sums_are_exact(name, n, above, start):
    fmt = Format.parse(name)
    codes = np.full((2, n), fmt.sign_bit - 1)
    codes[1, -1] = 1
    model = BamModel(format=fmt, codes=codes if start == "x" else codes.T)
    totals = [n * fmt.largest_units, (n - 1) * fmt.largest_units + 1]
    assert totals[1] > 2**above
    ones, zeros = results(model, [[1] * n, [0] * n], start=start)
    assert ones["trace"][0]["sums"] == totals
    assert zeros["trace"][0]["sums"] == [-total for total in totals]


@pytest.mark.parametrize("bits", [24, 53])
@pytest.mark.parametrize("shift", [0, 5])
def test_products_are_exact_either_side_of_a_float_limit(bits, shift):
    for extra in (-3, -1, 1, 3):
        column = np.array([[1 << bits - 1], [1 << bits - 1], [0]]) + np.array([[0], [extra], [0]])
        for matrix, transposed in ((column, False), (column.T, True)):
            sums = ExactMatrix(matrix << shift).times(np.ones((1, 3)), transposed=transposed)
            assert int(sums[0, 0]) == (1 << bits) + extra << shift


def test_the_bound_on_a_sum_covers_rows_that_lie_far_apart():
    matrix = np.zeros((600, 600), np.int64)
    matrix[0, 0], matrix[300, 0], matrix[-1, 0] = 1, 1 << 23, 1 << 23
    assert int(ExactMatrix(matrix).times(np.ones((1, 600)))[0, 0]) == (1 << 24) + 1
    sums = ExactMatrix(matrix.T).times(np.ones((1, 600)), transposed=True)
    assert int(sums[0, 0]) == (1 << 24) + 1


def test_the_largest_threshold_pins_a_neuron():
    limit = threshold_limit(3, E2M1)
    model = BamModel(
        format=E2M1, codes=np.full((2, 3), 7), x_thresholds=[0] * 3, y_thresholds=[limit, -limit]
    )
    assert {result["y"] for result in results(model, [[0, 0, 0], [1, 1, 1]])} == {"10"}


def test_batches_join_in_order(monkeypatch):
    monkeypatch.setattr("assocore.golden.recall._BATCH_STATES", 1)
    monkeypatch.setattr("assocore.golden.recall._FEWEST_PROBES", 256)
    model = train_hebb(random_states(5, 13, 1), random_states(5, 9, 2), E2M1)
    probes = np.asfortranarray(np.vstack([model.x[[0] * 256], random_states(300, 13)]))
    kept = probes.copy()
    found = results(model, probes)
    assert found == [reference(model, probe) for probe in probes]
    assert len(Counter(result["half_steps"] for result in found)) > 2
    assert np.array_equal(probes, kept)


def test_held_tells_the_fixed_points():
    model = train_hebb(random_states(6, 16, 1), random_states(6, 12, 2), E2M1)
    expected = [
        (result := reference(model, x, limit=2))["converged"] and result["y"] == text(y)
        for x, y in zip(model.x, model.y, strict=True)
    ]
    assert held(model).tolist() == expected
    assert set(expected) == {True, False}


def test_thirty_pairs_in_512_neurons_survive_probe_errors():
    model = train_hebb(random_states(30, 512, 1), random_states(30, 512, 2), Format(4, 1))
    result = recall(model, default_probes(model, "x", 600))
    assert (result.y == np.tile(model.y, (20, 1))).all(axis=1).mean() > 0.9
    assert result.converged.all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": "y"}, "6 bits, but layer y has 4"),
        ({"start": "z"}, "one of x, y"),
        ({"max_half_steps": 0}, "half-steps must be from 1"),
    ],
)
def test_bad_requests_are_refused(options, message):
    with pytest.raises(AssocoreError, match=message):
        recall(TEXTBOOK, [[1] * 6], **options)


def test_a_write_to_a_model_shows_in_the_next_recall():
    model = BamModel(format=Format(1, 0), codes=np.ones((2, 3), np.uint8))
    assert recall(model, [1, 1, 1], max_half_steps=1).y.tolist() == [[1, 1]]
    model.codes[0] = 3
    assert recall(model, [1, 1, 1], max_half_steps=1).y.tolist() == [[-1, 1]]


@pytest.mark.parametrize("width", [1, 64, 255, 256, 510, 700, 8192])
@pytest.mark.parametrize("count", [1, 2, 3, 121])
def test_counting_equal_bits_gives_the_products_of_signs(width, count):
    random = random_states(count, width, 1)
    rows = np.vstack([random_states(3, width, 2), random[:1], -random[:1]])
    # Where the rows are all alike, the three counts of a product are at their limits together.
    for matrix in (random, random[:1].repeat(count, axis=0)):
        assert np.array_equal(SignMatrix(matrix).overlaps(rows), rows.astype(int) @ matrix.T)
