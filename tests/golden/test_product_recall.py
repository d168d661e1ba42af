import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assocore.base.errors import AssocoreError
from assocore.golden.faults import alive, read_weights
from assocore.golden.probes import random_states
from assocore.golden.recall import recall
from assocore.quant import Format
from assocore.spec.faults import HIDDEN_ROW, Faults, Site, Store
from assocore.spec.model import ProductModel
from assocore.spec.stores import Contents

E1M3 = Format(1, 3)


def small(exponents):
    """One unit and two outputs, with exponents in eighths and a table step of a half."""
    return ProductModel(
        format=E1M3,
        codes=[[2, 16 + 3]],
        exponent_format=E1M3,
        exponent_codes=E1M3.encode(np.array([exponents]) * 2),
        exponent_scale=0.5,
        cosine=[7, 0, -7, 1],
    )


def entry(model, probe, *sites):
    return recall(model, probe, faults=Faults(sites=sites), trace=True).result(0)["trace"][0]


def reference(model, probe, faults):
    """The trace entry of one probe, in rational arithmetic."""
    exponents, weights = (
        read_weights(Contents(codes, fmt.bits), fmt, store, faults).values.tolist()
        for codes, fmt, store in [
            (model.exponent_codes, model.exponent_format, Store.EXPONENTS),
            (model.codes, model.format, Store.WEIGHTS),
        ]
    )
    unit = Fraction(model.exponent_scale * model.exponent_format.unit) / (16 if faults.noisy else 1)
    steps, phases = len(model.cosine), []
    for row in exponents:
        phase = sum(w * unit for w, state in zip(row, probe, strict=True) if state < 0) % 2
        phases.append(math.floor(phase / 2 * steps + Fraction(1, 2)) % steps)
    activations = [int(model.cosine[phase]) for phase in phases]
    living = np.flatnonzero(alive(HIDDEN_ROW, model.hidden, faults))
    sums = [sum(activations[h] * weights[h][out] for h in living) for out in range(model.p)]
    state = "".join("1" if total >= 0 else "0" for total in sums)
    return {
        "layer": "y",
        "phases": phases,
        "activations": activations,
        "sums": sums,
        "state": state,
    }


FORMATS = st.sampled_from(["e1m0", "e2m2", "e3m2", "e4m7", "e5m10"]).map(Format.parse)
FAULTS = [Faults(), Faults(flip=0.1, dead=0.3), Faults(stuck1=0.1, open=0.2, noise=3)]


@settings(derandomize=True, database=None, deadline=None, max_examples=250)
@given(FORMATS, FORMATS, st.integers(1, 48), st.integers(1, 10), st.sampled_from(FAULTS))
def test_recall_matches_the_reference(fmt, exponent_format, phase_bits, table_bits, faults):
    rng = np.random.default_rng([phase_bits, table_bits])
    n, hidden, p = rng.integers(1, 8, 3)
    model = ProductModel(
        format=fmt,
        codes=rng.integers(1 << fmt.bits, size=(hidden, p)),
        exponent_format=exponent_format,
        exponent_codes=rng.integers(1 << exponent_format.bits, size=(hidden, n)),
        exponent_scale=2.0 ** (1 - phase_bits) / exponent_format.unit,
        cosine=rng.integers(-4095, 4096, 1 << table_bits),
    )
    probes = random_states(4, n)
    found = recall(model, probes, faults=faults, trace=True)
    for index, probe in enumerate(probes):
        expected, result = reference(model, probe, faults), found.result(index)
        assert result["trace"] == [expected]
        assert (result["y"], result["half_steps"]) == (expected["state"], 1)


@pytest.mark.parametrize(
    ("exponents", "step"),
    [
        ([0.125, 0], 0),
        ([0.25, 0], 1),
        ([-0.25, 0], 0),
        ([-0.375, 0], 3),
        ([-0.75, 0], 3),
        ([1.5, 0.25], 0),
        ([1.5, 1.5], 2),
        ([-1.75, -1.75], 1),
    ],
)
def test_phases_wrap_and_tie_upward(exponents, step):
    assert entry(small(exponents), [0, 0])["phases"] == [step]
    assert entry(small(exponents), [1, 1])["phases"] == [0]


def test_a_zero_sum_gives_plus_one():
    found = entry(small([0.5]), [0])
    assert (found["sums"], found["state"]) == ([0, 0], "11")


@pytest.mark.parametrize(
    ("site", "activation", "sums"),
    [
        (Site("open", Store.EXPONENTS, 0, 0), 7, [14, -21]),
        (Site("flip", Store.EXPONENTS, 0, 0, 2), 1, [2, -3]),
        (Site("noise", Store.EXPONENTS, 0, 0, 24), 1, [32, -48]),
        (Site("open", Store.WEIGHTS, 0, 0), -7, [0, 21]),
        (Site("stuck0", Store.WEIGHTS, 0, 1, 4), -7, [-14, -21]),
        (Site("noise", Store.WEIGHTS, 0, 0, 1), -7, [-14, 336]),
        (Site("dead", Store.NEURONS, HIDDEN_ROW, 0), -7, [0, 0]),
    ],
    ids=str,
)
def test_faults_reach_both_stores(site, activation, sums):
    found = entry(small([1]), [0], site)
    assert (found["activations"], found["sums"]) == ([activation], sums)


def test_recall_from_y_is_refused():
    with pytest.raises(AssocoreError, match="from x only"):
        recall(small([1]), [1, 1], start="y")
