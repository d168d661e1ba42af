from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from assocore.base.errors import AssocoreError
from assocore.golden.hebb import train_hopfield_hebb
from assocore.golden.probes import random_states, with_errors
from assocore.golden.recall import energies, held, memory, recall, stored_pair
from assocore.quant import Format
from assocore.spec.faults import Faults, Site, Store
from assocore.spec.model import HopfieldModel
from assocore.spec.model_file import load_model, save_model

E2M1 = Format.parse("e2m1")


def network(weights, thresholds=None):
    codes = E2M1.encode(np.array(weights) * E2M1.unit)
    return HopfieldModel(format=E2M1, codes=codes, y_thresholds=thresholds)


def by_the_book(faulty, probe, limit):
    """One probe, one neuron at a time, in Python's integers."""
    weights, living = faulty.weights.tolist(), faulty.alive["y"]
    thresholds = faulty.thresholds["y"].tolist()
    history = [probe.tolist()]
    while len(history) <= limit:
        last, state = history[-1], []
        for i, row in enumerate(weights):
            total = thresholds[i] + sum(w * last[j] for j, w in enumerate(row) if living[j])
            state.append(last[i] if total == 0 else 1 if total > 0 else -1)
        history.append(state)
        if state in history[-3:-1]:
            break
    return history[-1], history[-1] == history[-2], len(history) - 1


@pytest.mark.parametrize(
    ("weights", "probe", "limit", "answer", "converged", "steps"),
    [
        ([[0, 1], [1, 0]], [-1, -1], 9, [-1, -1], True, 1),
        ([[0, 1], [1, 0]], [-1, -1], 1, [-1, -1], True, 1),
        ([[0, 1], [1, 0]], [1, -1], 9, [1, -1], False, 2),
        ([[0, 0], [0, 0]], [1, -1], 9, [1, -1], True, 1),
        ([[-4, 0], [0, -4]], [1, -1], 9, [1, -1], True, 1),
        ([[0, 1], [0, 0]], [1, -1], 9, [-1, -1], True, 2),
        ([[0, 1], [-1, 0]], [1, 1], 9, [1, -1], False, 9),
    ],
    ids=["fixed", "fixed at the limit", "2-cycle", "ties", "diagonal", "rows", "4-cycle"],
)
def test_known_answers(weights, probe, limit, answer, converged, steps):
    found = recall(network(weights), [probe], max_half_steps=limit)
    assert (found.x.tolist(), found.y.tolist()) == ([probe], [answer])
    assert (found.converged[0], found.half_steps[0]) == (converged, steps)


@pytest.mark.parametrize("faults", [[], ["flip=0.1", "noise=0.2", "dead=0.2", "open=0.1"]])
def test_a_batch_follows_the_rules(faults):
    rng, faults = np.random.default_rng(0), Faults.parse(faults)
    model = network(rng.integers(-1, 2, (7, 7)), rng.integers(-1, 2, 7))
    probes = random_states(100, 7)
    found = recall(model, probes, max_half_steps=6, faults=faults)
    outcomes = zip(found.y.tolist(), found.converged, found.half_steps, strict=True)
    assert list(outcomes) == [by_the_book(memory(model, faults), probe, 6) for probe in probes]


def test_the_diagonal_adds_nothing_under_faults():
    model = network(np.zeros((3, 3)))
    found = recall(model, [[1, -1, -1]], faults=Faults(stuck1=1), max_half_steps=1, trace=True)
    assert found.trace[0].sums.tolist() == [[2 * E2M1.largest_units, 0, 0]]


def test_hebb_holds_and_recalls_a_few_patterns():
    x = random_states(5, 100)
    model = train_hopfield_hebb(x, E2M1)
    assert held(model).all()
    assert not model.codes.diagonal().any()
    assert stored_pair(model, recall(model, with_errors(x, 0.1))) == list(range(5))


def test_energy_never_rises_in_a_symmetric_network():
    model = train_hopfield_hebb(random_states(12, 40), E2M1)
    model = replace(model, y_thresholds=np.arange(40) - 20)
    probes = random_states(50, 40, 1)
    found = recall(model, probes, trace=True)
    values = energies(model, probes, found)
    assert [len(row) for row in values] == found.half_steps.tolist()
    assert all(later <= earlier for row in values for earlier, later in pairwise(row))
    state = found.y[found.converged.argmax()].astype(int)
    energy = -state @ memory(model).weights @ state - 2 * model.y_thresholds @ state
    assert values[found.converged.argmax()][-1] == energy


def test_the_file_keeps_the_model(tmp_path):
    model = replace(train_hopfield_hebb(random_states(2, 9), E2M1), y_thresholds=np.arange(9))
    save_model(model, tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz")
    assert (loaded.kind, loaded.hash) == ("hopfield", model.hash)


def test_what_is_no_hopfield_network_is_refused():
    model = network(np.zeros((2, 2)))
    with pytest.raises(AssocoreError, match="square"):
        network(np.zeros((2, 3)))
    with pytest.raises(AssocoreError, match="single patterns"):
        replace(model, x=[[1, 1]], y=[[1, -1]])
    with pytest.raises(AssocoreError, match="from x only"):
        recall(model, [[1, 1]], start="y")
    with pytest.raises(AssocoreError, match="the row"):
        recall(model, [[1, 1]], faults=Faults(sites=(Site("dead", Store.NEURONS, 1, 0),)))
