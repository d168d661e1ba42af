"""Is the recommendation the cheapest, and does it hold on probes that `explore` never drew?"""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from assocore.base.errors import AssocoreError
from assocore.fpga import cost
from assocore.fpga.flow import DoesNotFit
from assocore.fpga.synth import Synthesis
from assocore.golden.imported import import_weights
from assocore.golden.measure import Measurer
from assocore.golden.probes import random_states, with_errors
from assocore.golden.train import train
from assocore.quant import Format
from assocore.spec.config import BamConfig, core_config
from assocore.spec.faults import NO_FAULTS, Faults
from assocore.spec.model_file import load_model
from assocore.spec.stores import stored_bits
from assocore.studies.campaign.run import campaign
from assocore.studies.core.rate import Rate
from assocore.studies.evaluate import evaluate
from assocore.studies.explore import conclusion, hardware, page, recipe
from assocore.studies.explore.baseline import nearest_neighbour
from assocore.studies.explore.design import FormatFamily
from assocore.studies.explore.evaluator import Evaluator, Stream
from assocore.studies.explore.hardware import lane_options
from assocore.studies.explore.need import Need, Space
from assocore.studies.explore.run import explore
from assocore.studies.explore.workload import Workload

X, Y = random_states(7, 96, 1), random_states(7, 80, 2)
SHIFTS = ("", "s1", "s2", "s3", "s4")
PAIRS = Workload.of_patterns(X, Y, rule="hebb")


def formats(text, **more):
    return Space(tuple(map(Format.parse, text.split())), **more)


FEW = formats("e1m0 e1m1 e2m1", protections=("none",))


@pytest.fixture
def run(tmp_path, monkeypatch):
    # The page and its curves have tests of their own, and take longer than a small search.
    monkeypatch.setattr(page, "page", lambda *_: "")
    monkeypatch.setattr(conclusion, "_fault_curves", lambda *_: {})

    def run(workload, need=None, space=FEW, folder="out", flips=False, **options):
        options = {"simulate": False, "jobs": 1, **options}
        with monkeypatch.context() as patch:
            if not flips:
                patch.setattr(Evaluator, "tolerance", lambda *_: None)
            return explore(workload, tmp_path / folder, need, space, **options)

    return run


def fresh(model, errors, faults=NO_FAULTS, count=4096):
    random, rounds = np.random.default_rng(99), 16 if faults else 1
    return np.mean(
        [Measurer(model).sample(errors, count // rounds, faults, random) for _ in range(rounds)]
    )


def test_the_cheapest_design_that_truly_meets_the_target_wins(run):
    models = {fmt: train(X, Y, rule="hebb", fmt=fmt, probe_errors=0.34) for fmt in FEW.formats}
    truth = {fmt: fresh(model, 0.34, count=20_000) for fmt, model in models.items()}
    target = (truth[Format(1, 0)] + truth[Format(1, 1)]) / 2
    assert truth[Format(1, 0)] + 0.04 < truth[Format(1, 1)]
    found = run(PAIRS, Need(target, 0.34))
    assert (found.recommended.design.format, found.recommended.bits_per_weight) == (Format(1, 1), 3)
    assert found.recommended.score.low >= target
    assert load_model(found.model_path).hash == found.model.hash
    for each in found.candidates:
        assert each.score.success == pytest.approx(truth[each.design.format], abs=0.025)
    assert [each.cost for each in found.candidates] == sorted(e.cost for e in found.candidates)


def test_a_design_that_fails_its_confirmation_gives_way_to_the_next(run, monkeypatch):
    measure = Evaluator.measure

    def flattering(evaluator, samples, title):
        perfect = vars(Rate(1, 1000, 1000, 1000))
        return [
            replace(score, **perfect) if sample.stream is Stream.LOOK else score
            for sample, score in zip(samples, measure(evaluator, samples, title), strict=True)
        ]

    honest = run(PAIRS, Need(0.86, 0.34), folder="honest")
    monkeypatch.setattr(Evaluator, "measure", flattering)
    found = run(PAIRS, Need(0.86, 0.34))
    assert found.candidates[0].verdict == "misses"
    assert found.recommended.design.format == honest.recommended.design.format != Format(1, 0)


def test_a_random_workloads_answer_holds_on_new_libraries(run):
    found = run(Workload.random(96, None, 6, rule="hebb"), Need(0.9))
    fmt = found.recommended.design.format
    others = [
        fresh(
            train(random_states(6, 96, n), random_states(6, 96, 500 + n), rule="hebb", fmt=fmt),
            0.125,
            count=60,
        )
        for n in range(200)
    ]
    assert np.mean(others) >= 0.9
    assert fresh(found.model, 0.125) >= 0.9


def test_under_flips_protection_competes_and_check_bits_count(run):
    # One flip high in a threshold pins its neuron.
    source = import_weights(Y.T.astype(float) @ X, Format(2, 3), thresholds=[1] * 80, x=X, y=Y)
    need = Need(0.9, 0.05, Faults(flip=0.002))
    found = run(Workload.of_model(source), need, formats("e2m3"))
    verdicts = {each.design.protection: each.verdict for each in found.candidates}
    assert verdicts == {"none": "misses", "secded": "recommended", "parity": "meets"}
    for each in found.candidates:
        model = found.model.protected(each.design.protection)
        assert each.memory_bits == sum(stored_bits(model).values()) > 6 * 96 * 80
    assert fresh(found.model, 0.05, need.faults) >= 0.9 > fresh(source, 0.05, need.faults)


@pytest.mark.slow
def test_the_tolerated_flip_rate_is_that_of_a_campaign(run):
    found = run(PAIRS, Need(0.9, 0.2), formats("e1m1", protections=("none",)), flips=True, seed=3)
    (theirs,) = campaign(
        found.model, probe_errors=0.2, faults="flip=0", seed=3, jobs=1
    ).highest_rates
    assert found.recommended.tolerance == theirs
    assert theirs.ci_low < theirs.ci_high


def test_every_cheaper_format_is_tried_so_a_narrower_run_finds_none(run):
    # Half the weights are 0, which binary lacks, and half the rows need a wider range than ternary.
    x, y, rows = X[:2], Y[:2], np.arange(80)[:, None]
    weights = (y.T.astype(float) @ x) * np.where(rows < 40, 1, 8) * ((rows + np.arange(96)) % 2)
    workload = Workload.of_model(import_weights(weights, "e1m0", x=x, y=y))
    found = run(workload, Need(0.95, 0.2), Space())
    best, verdicts = found.recommended, {str(it.design): it.verdict for it in found.candidates}
    names = [f"e{e}m{m}{s}" for e in (1, 2, 3) for m in (0, 1, 2) for s in SHIFTS] + ["binary"]
    cheaper = [it for it in names if Format.parse(it).bits_per_weight < best.bits_per_weight]
    assert (str(best.design), len(cheaper)) == ("e1m0s2", 3)
    for name in cheaper:
        narrowed = run(workload, Need(0.95, 0.2), formats(name), folder=name)
        assert not narrowed.met
        assert narrowed.focus.verdict == verdicts[name]
        assert f"only formats tried were {name}." in " ".join(narrowed.scope)
    assert found.families[0] == "The least memory is taken by block formats."
    assert {each.family for each in found.candidates if each.leads} == set(FormatFamily)


@pytest.mark.parametrize(
    "faults", [NO_FAULTS, pytest.param(Faults(flip=1e-3), marks=pytest.mark.slow)]
)
def test_a_design_is_what_train_gives_and_its_interval_spans_three_seeds(run, faults):
    x, labels = random_states(3, 16, 3), ["a", "b", "c"]
    settings = {"probe_errors": 0.125, "faults": faults}
    space = formats("e1m1", protections=("secded",))
    found = run(Workload.of_patterns(x, labels=labels), Need(0.5, **settings), space, seed=5)
    settings |= {"labels": labels, "format": "e1m1", "protection": "secded", "thresholds": False}
    models = [train(x, seed=seed, **settings) for seed in (5, 6, 7)]
    assert found.model.hash == models[0].hash
    score = found.recommended.score
    assert score.trainings == 3
    assert all(score.low - 0.01 <= fresh(it, 0.125, faults) <= score.high + 0.01 for it in models)


def test_a_design_that_passes_only_with_a_lucky_seed_is_not_recommended(run, monkeypatch):
    def unlucky(x, y, *, format, seed, **_):
        return train(x, y if (str(format), seed) != ("e1m1", 2) else -y, rule="hebb", format=format)

    def swapped(*patterns, **settings):
        return replace(unlucky(*patterns, **settings), y=Y)

    monkeypatch.setattr(recipe, "train", swapped)
    found = run(Workload.of_patterns(X, Y), Need(0.9, 0.1), formats("e1m1 e2m1"))
    first = found.candidates[0]
    assert (first.score.success, first.score.low, first.verdict) == (1, 0, "unsure")
    assert str(found.recommended.design) == "e2m1"
    assert "too near the target to say: e1m1" in found.scope[0]


def test_with_a_test_set_success_is_what_evaluate_gives(run):
    probes, answers = with_errors(np.tile(X, (30, 1)), 0.34, 4), np.tile(Y, (30, 1))
    found = run(PAIRS, Need(0.7, 0.34), test=(probes, answers))
    direct = evaluate(found.model, probes, answers)
    assert found.recommended.score.columns() == {
        name: getattr(direct, name) for name in ("success", "ci_low", "ci_high")
    }
    assert direct.success < 0.99
    assert found.baseline.success == direct.nearest_neighbour
    assert (
        found.model.hash == run(PAIRS, Need(0.7, 0.34), formats(str(found.model.format))).model.hash
    )
    # Any number of fault maps says no more than the 210 probes can.
    faulty = run(PAIRS, Need(0.7, 0.34, Faults(open=1e-4)), test=(probes, answers))
    assert faulty.recommended.score.high - faulty.recommended.score.low > 0.05


def test_lanes_are_the_fewest_luts_that_meet_the_time(run):
    found = run(PAIRS, Need(0.9, 0.05, target="ecp5-25f", max_recall_us=10, clock_mhz=50))
    chosen = found.recommended.hardware
    assert chosen.cycles / 50 == chosen.recall_us <= 10
    assert all(each.recall_us > 10 for each in found.lanes if each.luts < chosen.luts)
    assert chosen.luts == cost.estimate(core_config(found.model, chosen.lanes), "ecp5-25f").luts
    assert found.next_command.endswith(f"--lanes {chosen.lanes} --clock-mhz 50")
    assert chosen.columns()["probes_per_second"] == pytest.approx(50e6 / chosen.cycles, abs=0.1)


@pytest.mark.parametrize(("size", "most"), [(8, 32), (512, 4096)])
def test_the_most_lanes_are_offered_where_they_help(size, most):
    core = BamConfig(n=size, p=size, format="binary")
    assert lane_options(core, Counter({3: 1}), Need(0.9, 0.05))[-1].lanes == most


@pytest.mark.parametrize(
    ("need", "options"),
    [
        (Need(0.99, 0.35), {"--min-success": "min_success", "--probe-errors": "probe_errors"}),
        (Need(0.9, 0.05, max_recall_us=0.01), {"--max-recall-us": "max_recall_us"}),
        (Need(0.9, 0.05, Faults(open=0.8)), {"--fault": "faults"}),
    ],
)
def test_following_the_advice_meets_the_need(run, need, options):
    space = formats("e1m1 e2m1", protections=("none",))
    found = run(PAIRS, need, space)
    assert found.recommended is None
    assert found.to_json()["closest"]["model"].endswith("closest.npz")
    words = " ".join(found.advice).split()
    for option, name in options.items():
        text = words[words.index(option) + 1].strip(",:")
        value = Faults.parse([text]) if name == "faults" else float(text)
        assert run(PAIRS, replace(need, **{name: value}), space).met, option
    assert not found.model_path.exists()


def test_the_margin_rule_is_advised_only_where_it_has_met_the_need(run):
    alike = np.hstack([np.ones((4, 12)), random_states(4, 12, 0)])
    space = formats("e2m3")
    assert (
        "--rule margin"
        in run(Workload.of_patterns(alike, rule="hebb"), Need(1, 0), space).advice[-1]
    )
    # These differ in one neuron, whose inputs are then the same for both.
    none = Workload.of_patterns([[1, 1, 1], [1, -1, 1]], rule="hebb")
    assert "margin" not in " ".join(run(none, Need(1, 0), space, "other").advice)


def test_a_device_that_is_too_small_is_named_with_one_that_will_do(run):
    large = Workload.of_patterns(random_states(3, 280, 0), rule="hebb")
    found = run(large, Need(target="ice40-hx8k"), formats("e1m0", protections=("none",)))
    assert (found.met, found.focus.verdict) == (False, "short of block RAM")
    assert "ecp5-25f" in found.advice[0]


def test_without_probe_errors_fixed_points_are_counted_exactly(run):
    found = run(PAIRS, Need(1, 0))
    assert (found.recommended.score.low, found.recommended.score.probes) == (1, 7)
    with pytest.raises(AssocoreError, match=r"at most 0\.9999"):
        run(PAIRS, Need(1, 0.1))


def test_the_margin_rule_adds_thresholds_where_they_help_and_trains_once(run, monkeypatch):
    # Without thresholds a pattern and its complement get opposite codes, which no two labels have.
    x = random_states(1, 24, 3)
    workload = Workload.of_patterns(np.vstack([x, -x]), labels=["a", "b"])
    found = run(workload, Need(0.9, 0.05), formats("e2m2"))
    assert fresh(found.model, 0.05) >= 0.9
    assert found.model.labels == workload.labels
    assert found.recommended.design.thresholds
    assert found.candidates[0].verdict == "misses"
    assert found.recommended.memory_bits == sum(stored_bits(found.model).values())
    monkeypatch.setattr(recipe, "train", None)
    assert run(workload, Need(0.85, 0.05), formats("e2m2")).met


@pytest.mark.slow
def test_product_units_are_narrowed_in_every_direction(run):
    workload = Workload.of_patterns(random_states(2, 10, 0), kind="product")
    space = formats("e1m1 e2m3", exponent_formats=(Format(2, 1), Format(3, 3)))
    found = run(workload, Need(0.9, 0.1), space)
    units = found.recommended.design
    assert core_config(found.model, found.focus.hardware.lanes) == found.recommended.config
    assert units.table_bits + units.cosine_bits < 9
    assert found.recommended.bits_per_weight < 6.5
    assert fresh(found.model, 0.1) >= 0.9


def test_any_kind_compares_the_kinds_and_says_which_it_left_out(run):
    x, y = random_states(2, 12, 0), random_states(2, 8, 1)
    space = formats("e1m1", exponent_formats="e2m1", hidden=4)
    found = run(Workload.of_patterns(x, y, rule="hebb"), Need(0.9, 0.1), space, kind="any")
    assert {each.config.kind for each in found.candidates} == {"bam", "product", "nearest"}
    assert found.model.kind == found.recommended.config.kind == "nearest"
    assert found.recommended.memory_bits == sum(stored_bits(found.model).values())
    assert "No Hopfield network was tried" in found.scope[-1]
    assert any("walk" in line for line in found.scope)


@pytest.mark.slow
def test_trained_keys_are_those_of_train_and_are_judged_on_the_test_set(run):
    labels = list("abc") * 20
    x, new = (with_errors(np.tile(X[:3], (20, 1)), 0.2, seed) for seed in (1, 2))
    workload = Workload.of_patterns(x, labels=labels, kind="nearest")
    found = run(workload, Need(0.8), formats("e1m0", keys=4), test=(new, labels))
    settings = {"kind": "nearest", "format": "e1m0", "thresholds": False}
    assert found.model.hash == train(x, labels=labels, keys=4, **settings).hash
    assert found.recommended.config == core_config(found.model)
    assert found.recommended.score.success == evaluate(found.model, new, labels).success
    assert found.nearest_core.memory_bits > 5 * found.recommended.memory_bits


def test_an_imported_matrix_is_rounded_once_and_not_trained(run):
    weights, thresholds = Y.T.astype(float) @ X, np.linspace(-9, 9, 80 + 96)
    source = import_weights(weights, Format(1, 0), thresholds=thresholds, x=X, y=Y)
    found = run(Workload.of_model(source), Need(0.9, 0.05), formats("e2m3"))
    direct = import_weights(weights, Format(2, 3), thresholds=thresholds, x=X, y=Y)
    assert np.array_equal(found.model.codes, direct.codes)
    assert np.array_equal(found.model.x_thresholds, direct.x_thresholds)


def test_routed_figures_replace_the_fronts_estimates_and_can_overrule_them(run, monkeypatch):
    def synth(model, target, lanes, seed):
        if model.format == Format(1, 0):
            raise DoesNotFit
        return Synthesis(core_config(model, lanes), target, 1234, 0, 5, 0, 77.0, {}, None)

    monkeypatch.setattr(hardware, "synth", synth)
    found = run(PAIRS, Need(0.5, 0.1, target="ecp5-25f"), synth=True)
    assert found.candidates[0].verdict == "short of room on ecp5-25f"
    row = found.recommended.row()
    assert (row["luts"], row["area_source"], row["clock_mhz"]) == (1234, "routed", 77)
    assert all(each.on_front == (each.hardware.source == "routed") for each in found.candidates)


def test_the_result_is_the_same_for_any_number_of_workers(run):
    workload, space = Workload.random(48, None, 3, kind="hopfield", rule="hebb"), formats("e1m1")
    one, two = (
        run(workload, Need(0.9), space, str(jobs), flips=True, jobs=jobs) for jobs in (1, 2)
    )
    assert (one.rows(), one.model.hash) == (two.rows(), two.model.hash)


def test_nearest_neighbour_matching_is_judged_as_a_memory_is():
    assert nearest_neighbour(PAIRS, 0.1, 0).success == 1
    assert nearest_neighbour(PAIRS, 0.1, 0).memory_bits == 7 * (96 + 80)
    twins = Workload.of_patterns(X[[0, 0, 1, 2]], Y[:4])
    assert nearest_neighbour(twins, 0.1, 0).success == 0.75
    classes = Workload.of_patterns(X[[0, 0, 1, 2]], labels=["a", "a", "b", "c"])
    assert (
        nearest_neighbour(classes, 0.1, 0).success,
        nearest_neighbour(classes, 0.1, 0).memory_bits,
    ) == (1, 4 * 98)
