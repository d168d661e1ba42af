"""Probes with unknown bits, against a plain statement of the rule."""

import numpy as np
import pytest
from support import EXAMPLES, textbook

from assocore.base.errors import AssocoreError
from assocore.golden.imported import import_weights
from assocore.golden.probes import random_states
from assocore.golden.recall import recall
from assocore.golden.train import train
from assocore.sim.recall import recall as recall_on
from assocore.spec.nearest import NearestModel
from assocore.spec.patterns import read_patterns


def signs(weights, source, old):
    sums = weights @ source
    return np.where(sums != 0, np.sign(sums), np.where(old == 0, 1, old))


def plain_bam(weights, x, limit):
    states, matrices = [np.ones(len(weights), int), x], [weights, weights.T]
    for step in range(limit):
        old = states[step % 2]
        states[step % 2] = signs(matrices[step % 2], states[1 - step % 2], old)
        if converged := step > 0 and (states[step % 2] == old).all():
            break
    return np.where(states[1], states[1], 1).tolist(), states[0].tolist(), converged, step + 1


def plain_hopfield(weights, x, limit):
    path = [x, x]
    while len(path) < limit + 2:
        path.append(signs(weights, path[-1], path[-1]))
        if (path[-1] == path[-2]).all() or (path[-1] == path[-3]).all():
            break
    return x.tolist(), path[-1].tolist(), (path[-1] == path[-2]).all(), len(path) - 2


@pytest.mark.parametrize(("kind", "plainly"), [("bam", plain_bam), ("hopfield", plain_hopfield)])
@pytest.mark.parametrize("limit", [1, 2, 9])
def test_an_unknown_bit_adds_nothing_until_it_is_computed(kind, plainly, limit):
    rng = np.random.default_rng(limit)
    # Small weights make many ties, and so many probes make the batch look for equal rows.
    weights = rng.integers(-1, 2, (5, 5)) * (1 - np.eye(5, dtype=int))
    model = import_weights(weights, "e2m1", kind=kind, scale=1)
    probes = rng.integers(-1, 2, (300, 5))
    found = recall(model, np.where(probes, probes, np.nan), max_half_steps=limit)
    rows = zip(found.x.tolist(), found.y.tolist(), found.converged, found.half_steps, strict=True)
    assert list(rows) == [plainly(weights, probe, limit) for probe in probes]


def test_every_way_to_say_unknown_means_the_same():
    flags = [0, 0, 0, 1, 1, 1]
    ways = [
        {"probes": ["111???"]},
        {"probes": [1, 1, 1, np.nan, np.nan, np.nan]},
        {"probes": [1, 1, 1, 0, 1, 0], "mask": flags},
        {"probes": [[1, 1, 1, -1, 1, 7]], "mask": [np.array(flags, bool)]},
        {"probes": np.ma.array([1, 1, 1, 0, 1, 0], mask=flags)},
    ]
    for way in ways:
        found = recall_on(textbook(), trace=True, **way)
        assert found.trace[0].sums.tolist() == [[8, -4, 4, -8]]
        assert found.result(0)["x"] == "111000"


def test_a_key_scores_on_the_known_bits():
    x = random_states(5, 32, 0)
    model = NearestModel(format="binary", codes=(x < 0).astype(int), x=x)
    found = recall(model, x, mask=np.arange(32) >= 20)
    assert (found.match.tolist(), found.score.tolist()) == ([0, 1, 2, 3, 4], [20] * 5)


def test_half_a_pattern_is_accepted_and_a_few_bits_or_bare_background_are_not():
    x = read_patterns(EXAMPLES / "upper.csv")[[0, 8, 14]]
    model = train(x, rule=lambda x, y: y.T @ np.linalg.pinv(x.T))
    half = recall(model, x, mask=np.arange(256) >= 128)
    assert np.array_equal(half.y, x)
    assert (half.score.tolist(), half.accepted.all()) == ([181] * 3, True)
    assert half.result(0)["x"].endswith("?" * 128)
    for known in (np.arange(256) % 23 == 0, (x < 0).all(axis=0), np.zeros(256, bool)):
        assert not recall(model, x, mask=~known).accepted.any()


def test_what_cannot_take_unknown_bits_refuses_them():
    product = train([[1, 0, 1], [0, 1, 1]], [[1], [0]], kind="product", rule="paper", target=0)
    with pytest.raises(AssocoreError, match="product-unit memory takes no unknown bits"):
        recall(product, ["1?1"])
    with pytest.raises(AssocoreError, match="nan is not 0, 1 or -1"):
        train([[1, np.nan, 0]], rule="hebb")
    with pytest.raises(AssocoreError, match="mask is 1 x 2 bits"):
        recall(textbook(), ["101010"], mask=[0, 1])
    with pytest.raises(AssocoreError, match="'x' in a bit string"):
        recall(textbook(), ["10x010"])
