import itertools

import pytest

from assocore.base.errors import AssocoreError
from assocore.golden.theory import predict
from assocore.quant import Format


@pytest.mark.parametrize(
    ("pairs", "settings", "simulated"),
    [
        (30, {}, 0.989),
        (41, {}, 0.860),
        (50, {}, 0.609),
        (35, {"probe_errors": 0.125}, 0.952),
        (29, {"noise": 0.4}, 0.869),
        (28, {"open": 0.3}, 0.883),
        (30, {"noise": 0.2, "probe_errors": 0.0625}, 0.942),
        (27, {"open": 0.1, "probe_errors": 0.125}, 0.988),
        (41, {"fmt": Format(4, 1), "scale": 1}, 0.850),
    ],
)
def test_it_matches_long_independent_simulations(pairs, settings, simulated):
    assert predict.success(512, 512, pairs, **settings) == pytest.approx(simulated, abs=0.01)


def test_capacity_is_where_success_crosses_the_target():
    pairs = int(predict.capacity(700, 300, 0.8, open=0.2))
    assert predict.success(700, 300, pairs, open=0.2) >= 0.8
    assert predict.success(700, 300, pairs + 1, open=0.2) < 0.8


def test_starting_from_y_swaps_the_layers():
    settings = {"probe_errors": 0.125, "criterion": "one-pass"}
    from_y = predict.success(256, 1024, 18, start="y", **settings)
    assert from_y == predict.success(1024, 256, 18, **settings)
    assert from_y > predict.success(256, 1024, 18, **settings) + 0.1


@pytest.mark.parametrize("settings", [{"open": 1}, {"dead": 1}, {"probe_errors": 0.5}])
def test_a_memory_without_a_signal_holds_nothing(settings):
    assert predict.capacity(512, 512, **settings) == 0


@pytest.mark.filterwarnings("error")
def test_every_corner_gives_a_probability():
    for n, pairs, kind, noise, errors, criterion in itertools.product(
        (1, 2, 8192), (1, 2, 100_000), ("bam", "hopfield"), (0, 4), (0, 0.3, 1), predict.CRITERIA
    ):
        settings = {"kind": kind, "noise": noise, "probe_errors": errors, "criterion": criterion}
        assert 0 <= predict.success(n, n, pairs, **settings) <= 1


@pytest.mark.parametrize(
    "settings", [{"kind": "product"}, {"kind": "hopfield"}, {"target": 1}, {"start": "z"}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(AssocoreError):
        predict.capacity(64, 32, **settings)
