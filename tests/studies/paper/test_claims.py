"""Each verdict must be able to go both ways."""

import csv
import math
from contextlib import closing

import pytest

from assocore.golden.theory import leung, predict
from assocore.studies.core.axes import FaultSetting
from assocore.studies.core.folder import StudyFolder, Writing
from assocore.studies.paper import leung_claims, wang_claims
from assocore.studies.paper.claims import Claim, stage_claims
from assocore.studies.paper.series import Series
from assocore.studies.paper.wang_runs import PROBES
from assocore.studies.sweep.measure import SweepRow


def curve(success, fault="none", fmt="exact"):
    def row(pairs):
        rate = success(pairs)
        shared = (
            "bam",
            "hebb",
            512,
            512,
            pairs,
            None,
            fmt,
            None,
            None,
            FaultSetting.of(fault),
            0.0,
            1000,
            10**6,
        )
        return SweepRow(*shared, rate, rate - 0.001, rate + 0.001, None)

    return Series([row(pairs) for pairs in range(10, 70, 5)])


def theory(noise=0.0, fault="none", fmt="exact"):
    return curve(lambda pairs: predict.success(512, 512, pairs, noise=noise), fault, fmt)


def verdicts(claims):
    return [claim.holds for claim in claims]


def test_a_curves_capacity_is_read_between_its_points():
    assert theory().capacity == pytest.approx(predict.capacity(512, 512), rel=0.01)
    assert math.isnan(curve(lambda _: 1.0).capacity)


def test_capacity_and_its_fall_are_judged_apart():
    def judged(series):
        return verdicts(leung_claims.capacities("fig1", 20, [series], "A BAM", ""))

    assert judged(theory()) == [True, True]
    assert judged(theory(0.2)) == [False, True]
    assert judged(curve(lambda pairs: 1 - pairs / 500)) == [True, False]


@pytest.mark.parametrize(("noise", "holds"), [(0.4, True), (0.2, False), (0.6, False)])
def test_a_scaling_law_fails_on_either_side(noise, holds):
    assert leung_claims.scaling("fig1", "", theory(), [theory(noise, "noise=0.4")]).holds == holds


@pytest.mark.parametrize(("gap", "holds"), [(0.001, True), (0.01, False)])
def test_a_bound_fails_only_beyond_chance(gap, holds):
    series = curve(lambda pairs: leung.fixed_point_bound(512, 512, pairs) - gap)
    assert leung_claims.bound("fig1", "", [series]).holds == holds


@pytest.mark.parametrize(("noise", "holds"), [(0.05, True), (0.12, False)])
def test_rounding_may_cost_what_equation_33_allows(noise, holds):
    assert leung_claims.rounding("fig5", [theory()], [theory(noise, fmt="e4m1")]).holds == holds


def timed(iterations, setup):
    runs = ([{"iterations": needed, "seconds": [setup, 1]}] for needed in iterations)
    places = ("principal", 435), ("principal", 303), ("random-weights", 435), ("scratch", 435)
    points = dict(zip(places, runs, strict=True))
    return verdicts(wang_claims.time_claims(points))


def test_training_time_is_judged_with_misses_as_endless():
    assert timed([100, 400, 200, None], 0.1) == [True, True, True, True]
    assert timed([400, 100, 700, 800], 0.2) == [False, True, False, False]
    assert timed([None, None, None, None], 0.1) == [False, False, False, True]


def test_poor_recall_fails_every_claim_of_figure_3():
    point = [{"before": PROBES // 2, "after": int(0.98 * PROBES)}]
    hebbian = {
        "held_at_capacity": 0.9,
        "principal_share": 0.6,
        "principal_pdc": 0.8,
        "whole_pdc": 1,
    }
    assert verdicts(wang_claims.recall_claims(point, [hebbian])) == [False] * 5


@pytest.mark.parametrize("repeats", [1, 100_000])
def test_the_table_keeps_other_figures_and_drops_damage(tmp_path, repeats):
    def write_claims(figure, holds):
        with closing(StudyFolder(tmp_path, {}, Writing(force=True))) as folder:
            stage_claims(folder, [Claim(figure, "one, two", "", "1", holds)], ["a", "b"])
            folder.publish()

    write_claims("b", True)
    (tmp_path / "claims.csv").write_bytes(b"\xff\x00junk" * repeats)
    for figure, holds in (("b", True), ("a", True), ("b", False)):
        write_claims(figure, holds)
    rows = list(csv.DictReader((tmp_path / "claims.csv").read_text().splitlines()))
    assert [(row["figure"], row["verdict"]) for row in rows] == [("a", "holds"), ("b", "fails")]
    assert (tmp_path / "claims.md").read_text().endswith("| b | one, two |  | 1 | fails |\n")
