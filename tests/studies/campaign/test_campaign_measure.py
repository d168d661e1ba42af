from dataclasses import replace

import pytest
from support import textbook

from assocore.golden.measure import Measurer
from assocore.golden.probes import random_states
from assocore.golden.recall import held
from assocore.golden.train import train
from assocore.quant import Format
from assocore.spec.faults import Faults, Store
from assocore.spec.stores import stored_bits
from assocore.studies.campaign.measure import measure
from assocore.studies.campaign.mission import Exposure
from assocore.studies.campaign.points import Rates
from assocore.studies.campaign.ranking import Position, rank_positions
from assocore.studies.campaign.registers import RegisterUpset, upset_registers
from assocore.studies.campaign.subject import Subject
from assocore.studies.campaign.tolerance import highest_rate, tolerance
from assocore.studies.core.engine import StudyEngine
from assocore.studies.core.tolerance import find_tolerance

BAM = train(random_states(4, 48, 1), random_states(4, 40, 2), rule="hebb", scale=1)


def small(kind):
    if kind == "bam":
        return textbook()
    x = random_states(2, 8, 3)
    if kind == "nearest":
        return train(x, kind=kind, labels=["a", "b"], format="e1m0s1", min_score=2)
    if kind == "product":
        return train(x, kind=kind, rule="paper", hidden=8)
    return replace(train(x, rule="hebb", fmt=Format(2, 1)), y_thresholds=[1, -2] * 4)


def test_success_is_the_share_of_pairs_held_under_the_documented_seeds():
    (counts,) = measure(Subject(BAM, seed=2), [Rates(0, "flip=0.003 open=0.1")], 12)
    maps = (Faults(flip=0.003, open=0.1, seed=2_000_000 + number) for number in range(12))
    assert 0 < counts.rates["correct"].successes == sum(held(BAM, f).sum() for f in maps) < 48


def test_a_point_with_nothing_random_is_run_once_and_is_exact():
    exact, sampled = (measure(Subject(BAM, count=n), [Rates(0)], 9)[0] for n in (None, 3))
    assert (exact.maps, exact.interval()) == (1, (1, 1))
    assert sampled.maps == 9
    assert sampled.interval()[0] < 1


def test_maps_are_added_until_the_interval_is_narrow_whatever_the_workers(tmp_path):
    points = [Rates(0.1, "flip=0.005"), Rates(0.1, "flip=0.3")]
    alone = measure(Subject(BAM), points, 5, width=0.08)
    with StudyEngine(tmp_path, {}, jobs=2) as engine:
        assert measure(Subject(BAM), points, 5, width=0.08, engine=engine) == alone
    widths = [high - low for low, high in (counts.interval() for counts in alone)]
    assert all(0.05 < width <= 0.08 for width in widths)
    assert alone[0].maps > alone[1].maps > 5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "protection", "on"),
    [
        ("bam", "none", "verilator"),
        ("hopfield", "parity", "icarus"),
        ("product", "secded", "icarus"),
        ("nearest", "parity", "icarus"),
    ],
)
def test_hardware_gives_the_outcomes_of_the_golden_model(kind, protection, on):
    subject = Subject(small(kind).protected(protection), count=2, max_half_steps=4)
    points = [
        Rates(0.2, "flip=0.05 open=0.2" if on == "verilator" else "open=0.1"),
        Rates(0, "flip=0.01", adjacent=3),
        Position(0, Store.WEIGHTS, "sign", 0.3),
        Exposure(0, 0.01),
    ]
    golden = measure(subject, points, 3)
    assert measure(replace(subject, on=on), points, 3) == golden
    assert 0 < sum(counts.share() for counts in golden) < len(points)


def test_the_highest_rate_meets_the_target_and_the_next_does_not():
    found = tolerance(Subject(BAM), 0.8, maps=60)
    points = [Rates(0, f"flip={rate}") for rate in (found.rate, 1.2 * found.rate)]
    at, above = measure(Subject(BAM), points, 60)
    assert at.share() >= 0.8 > above.share()
    assert 0 < found.ci_low < found.rate < found.ci_high
    assert highest_rate(BAM, 0.8, maps=60) == found.rate
    assert find_tolerance(Measurer(BAM), 0.8, maps=60) == found


def test_the_ends_of_the_search():
    assert highest_rate(BAM, 0, kind="open", maps=1) == 1
    assert highest_rate(BAM, 0.9, probe_errors=0.5, maps=2) is None


def test_the_bit_that_enlarges_a_weight_most_does_most_damage():
    """The weights 2 and 4 have the exponent fields 1000 and 1001, so bit 2 makes 32 and 64."""
    ranked = rank_positions(Subject(BAM), 0, 6)
    damage = {each.position: each.damage for each in ranked}
    assert ranked[0].position == "exponent 2"
    assert damage["exponent 2"] > damage["sign"] > damage["mantissa 0"] == 0
    assert sum(each.bits for each in ranked) == 48 * 40 * 6


def test_thresholds_and_check_bits_are_ranked():
    model = small("hopfield").protected("secded")
    ranked = rank_positions(Subject(model), 0, 2)
    checks = [each for each in ranked if each.position.startswith("check")]
    assert {each.store for each in checks} == {"weights", "thresholds"}
    assert sum(each.bits for each in ranked) == sum(stored_bits(model).values())
    assert all(each.points[0]["false_alarm"] == 0 for each in checks)
    assert max(each.points[-1]["false_alarm"] for each in checks) > 0


@pytest.mark.slow
def test_register_upsets_hang_the_control_and_leave_the_idle_loader_alone():
    lines = {line["part"]: line for line in upset_registers(Subject(textbook()), 0, 200)}
    assert lines["framing"]["hang"] > 0
    assert lines["framing"]["detected"] >= lines["framing"]["hang"]
    assert lines["engine.states"]["silent"] > 0
    assert lines["registers.loader"]["success"] > 0.9


def test_a_register_upset_does_not_reach_the_next_trial():
    subject, point = Subject(textbook(), on="verilator"), RegisterUpset(0, "framing")
    together = list(point.run(subject, range(60)))
    after_hangs = [at + 1 for at, flags in enumerate(together[:-1]) if flags["lasting"][0]]
    assert after_hangs
    for at in after_hangs:
        assert list(point.run(subject, range(at, at + 1))) == [together[at]]
