import json
from types import SimpleNamespace

import numpy as np
import pytest

from assocore.base.errors import AssocoreError
from assocore.golden.probes import random_states
from assocore.golden.product import pdc
from assocore.golden.product.compact import CompactRule
from assocore.golden.product.goal import Attempt
from assocore.golden.product.paper import PaperRule
from assocore.golden.product.pdc import Pdc
from assocore.golden.product.search import fewest_units
from assocore.golden.product.train import train_product
from assocore.quant import ROUNDINGS, Format
from assocore.spec.model_file import load_model, save_model

pytestmark = pytest.mark.filterwarnings("error")

X = random_states(4, 20)
BRIEF = [
    CompactRule(steps=4, attempts=1),
    PaperRule("scratch", iterations=2, through_rounding=True),
]
by_rule = pytest.mark.parametrize("rule", BRIEF, ids=lambda rule: rule.name)


def search(recalled, first, most):
    """The units tried and the result, where ``recalled(units)`` of 100 probes succeed."""
    tried = []

    def fit(units):
        tried.append(units)
        return Attempt(units, 0, Pdc(recalled(units), 100, True), recalled(units) >= 99)

    return tried, fewest_units(fit, SimpleNamespace(aim=0.99, feasible=True), first, most).model


@pytest.mark.parametrize("needed", [1, 7, 8, 9, 30])
def test_the_search_finds_the_fewest_units(needed):
    assert search(lambda units: min(99 * units // needed, 100), 8, 1000)[1] == needed


def test_the_search_stops_at_a_plateau_and_at_the_limit():
    assert search(lambda units: 50 + (units == 16), 8, 1000) == ([8, 16, 32], 16)
    assert search(lambda units: 4 * units, 8, 20) == ([8, 16, 20], 20)


def test_without_a_count_of_units_one_fewer_fails():
    rule = CompactRule(steps=400, attempts=1)
    found = train_product(X, rule=rule)
    assert found.reached
    assert not train_product(X, rule=rule, hidden=found.model.hidden - 1).reached
    assert train_product(X, rule=rule, hidden=found.model.hidden).model.hash == found.model.hash


@pytest.mark.parametrize("rule", ["compact", "paper"])
def test_one_x_with_two_y_keeps_one_and_ends_the_search(rule):
    tried = set()
    result = train_product(
        X[[0, 0, 1, 2]], random_states(4, 9), rule=rule, progress=lambda what, *_: tried.add(what)
    )
    assert not result.reached
    assert result.ceiling == 0.75
    assert result.pdc == pytest.approx(0.75, abs=0.01)
    assert len(tried) == 1


def test_a_sampled_pdc_comes_from_probes_that_nothing_else_saw(monkeypatch):
    drawn, with_errors = [], pdc.with_errors

    def recording(*arguments):
        drawn.extend(map(bytes, probes := with_errors(*arguments)))
        return probes

    monkeypatch.setattr(pdc, "with_errors", recording)
    result = train_product(random_states(4, 128), rule=BRIEF[0], hidden=4, probe_errors=0.1)
    assert (result.probes, result.exhaustive) == (20_000, False)
    assert len(drawn) > 30_000
    assert set(drawn[-20_000:]).isdisjoint(drawn[:-20_000])


@by_rule
@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_a_seed_fixes_the_model_and_a_file_keeps_it(rule, rounding, tmp_path):
    first, again, other = (
        train_product(X, rule=rule, hidden=6, rounding=rounding, seed=seed).model
        for seed in (1, 1, 2)
    )
    assert first.hash == again.hash
    assert not np.array_equal(first.codes, other.codes)
    assert json.loads(json.dumps(first.training)) == first.training
    save_model(first, tmp_path / "model.npz")
    assert load_model(tmp_path / "model.npz").hash == first.hash


@by_rule
@pytest.mark.parametrize("exponent_bits", range(1, 6))
def test_every_format_trains(rule, exponent_bits):
    for mantissa_bits in range(11):
        fmt = Format(exponent_bits, mantissa_bits)
        model = train_product(X, rule=rule, hidden=3, fmt=fmt, exponent_format=fmt).model
        assert model.format == model.exponent_format == fmt
        assert model.phase_bits == fmt.largest_units.bit_length()


@by_rule
@pytest.mark.parametrize("scale", [1e-300, 0.25, 1e300])
def test_a_given_scale_and_table_are_kept(rule, scale):
    model = train_product(X, rule=rule, hidden=3, scale=scale, table_bits=2, cosine_bits=1).model
    assert (model.scale, model.cosine.tolist()) == (scale, [1, 0, -1, 0])


@by_rule
def test_progress_runs_from_zero_to_the_total(rule):
    calls = []
    train_product(X, rule=rule, hidden=1, progress=lambda *call: calls.append(call))
    assert calls[0][1] == 0
    assert calls[-1][1] == calls[-1][2] > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "hebb"}, "compact, paper"),
        ({"hidden": 0}, "hidden units must be from 1"),
        ({"rule": "paper", "hidden": 191}, "at most 190 hidden units"),
        ({"rule": "paper", "x": [[1], [0]]}, "another rule"),
        ({"x": random_states(2, 4096), "hidden": 257}, "at most 256 hidden units"),
        ({"x": random_states(1025, 20)}, "at most 1,024 pairs"),
        ({"fmt": Format(5, 10), "cosine_bits": 12, "hidden": 9}, "at most 8 .* 64 bits"),
        ({"y": X[:3]}, "row by row"),
        ({"probe_errors": 2}, "probe errors"),
        ({"target": float("nan")}, "target"),
        ({"scale": 0}, "scale"),
        ({"rounding": "up"}, "rounding"),
        ({"table_bits": 11}, "table bits"),
        ({"cosine_bits": 0}, "cosine bits"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_input_is_refused_before_any_training(options, message):
    with pytest.raises(AssocoreError, match=message):
        train_product(**{"x": X, **options}, progress=lambda *_: pytest.fail("training began"))
