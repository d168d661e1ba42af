"""The recall that each rule promises. A seed sets both the patterns and the training."""

from pathlib import Path

import numpy as np
import pytest

from assocore.golden.probes import random_states
from assocore.golden.product.compact import CompactRule
from assocore.golden.product.paper import PaperRule
from assocore.golden.product.pdc import Task, count_pdc
from assocore.golden.product.precision import Precision
from assocore.golden.product.train import train_product
from assocore.quant import Format
from assocore.spec.patterns import read_patterns

EXAMPLES = Path(__file__).parents[3] / "examples"


def train(seed, **options):
    return train_product(random_states(16, 30, seed), seed=seed, **options)


def exponents(model):
    return model.exponent_format.decode(model.exponent_codes) * model.exponent_scale


@pytest.mark.parametrize("seed", range(10))
def test_the_papers_rule_with_303_units(seed):
    result = train(seed, rule="paper", hidden=303)
    assert (result.errors, result.probes, result.exhaustive) == (2, 6960, True)
    assert result.pdc >= 0.99
    assert result.iterations <= 6000


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("hidden", "errors"), [(16, 2), (64, 3)])
def test_the_compact_rule(seed, hidden, errors):
    result = train(seed, hidden=hidden, probe_errors=errors / 30)
    assert (result.model.hidden, result.errors, result.exhaustive) == (hidden, errors, True)
    assert result.pdc >= 0.99
    assert (exponents(result.model) % 1 != 0).mean() > 0.9


def test_twelve_compact_units_can_be_enough():
    assert train(0, hidden=12).reached


@pytest.mark.parametrize("through_rounding", [False, True])
def test_phase_two_lifts_what_phase_one_leaves(through_rounding):
    before = train(0, rule=PaperRule(iterations=0), hidden=150)
    after = train(0, rule=PaperRule(through_rounding=through_rounding), hidden=150)
    assert before.pdc < 0.98
    assert after.reached
    assert 0 < after.iterations <= 6000


def test_phase_one_saves_over_half_the_iterations_of_a_start_from_scratch():
    def iterations(start):
        results = [train(seed, rule=PaperRule(start), hidden=303) for seed in range(3)]
        assert all(result.reached for result in results)
        return sum(result.iterations for result in results)

    assert iterations("principal") < iterations("scratch") / 2


@pytest.mark.parametrize(("start", "move"), [("principal", False), ("scratch", True)])
def test_only_existing_links_learn_and_whole_exponents_stay(start, move):
    task, rng = Task.of(random_states(16, 30), None, 2), np.random.default_rng(0)
    rule = PaperRule(start)
    wiring = rule.phase_one(task, 100, rng)
    before = wiring.network.copy()
    rule.phase_two(wiring, task, 300, rng)
    assert np.array_equal(
        before.exponents != wiring.network.exponents, wiring.exponent_links & move
    )
    assert np.array_equal(before.weights != wiring.network.weights, wiring.weight_links)


def test_training_through_the_rounding_helps_a_narrow_format():
    through, after = (
        train(0, rule=CompactRule(attempts=1, through_rounding=flag), hidden=24, fmt=Format(1, 0))
        for flag in (True, False)
    )
    assert through.pdc > after.pdc + 0.03


@pytest.mark.parametrize(("rule", "hidden"), [("compact", 16), ("paper", 303)])
def test_hetero_association(rule, hidden):
    x, y = random_states(16, 30, 1), random_states(16, 11, 2)
    result = train_product(x, y, rule=rule, hidden=hidden)
    assert result.pdc == count_pdc(result.model, Task.of(x, y, 2)).value >= 0.99


def test_capitals_recall_small_letters():
    x, y = (read_patterns(EXAMPLES / f"{name}.csv") for name in ("upper", "lower"))
    result = train_product(x, y, hidden=26)
    assert (result.errors, result.exhaustive, result.reached) == (13, False, True)


@pytest.mark.slow
def test_ten_times_the_papers_size():
    assert train_product(random_states(160, 256), hidden=200).reached


def test_phase_two_does_not_wreck_a_large_librarys_principal_weights():
    task, rng = Task.of(random_states(160, 256), None, 13), np.random.default_rng(0)
    rule = PaperRule("principal")
    wiring = rule.phase_one(task, 4000, rng)
    before = count_pdc(Precision().model(wiring.network), task, sample=2000)
    rule.phase_two(wiring, task, 2000, rng)
    assert count_pdc(Precision().model(wiring.network), task, sample=2000).value > before.value
