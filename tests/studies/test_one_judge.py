"""Every measurement is held to the one judge, and the judge to a plain statement of success."""

import numpy as np
import pytest

from assocore.golden.imported import import_weights
from assocore.golden.measure import Measurer, holds
from assocore.golden.probes import draw_probes, random_states, with_errors
from assocore.golden.product.pdc import Task, count_pdc
from assocore.golden.recall import held, recall
from assocore.golden.success import stored_pairs, succeeded
from assocore.golden.train import train
from assocore.spec.faults import NO_FAULTS, Faults
from assocore.spec.labels import LabelTable
from assocore.studies.campaign.run import campaign
from assocore.studies.campaign.tolerance import highest_rate
from assocore.studies.evaluate import evaluate
from assocore.studies.explore.design import DesignPoint
from assocore.studies.explore.recipe import Recipe
from assocore.studies.explore.run import explore
from assocore.studies.explore.trials import Measurement
from assocore.studies.explore.workload import Workload
from assocore.studies.sweep.grid import Grid
from assocore.studies.sweep.library import Library
from assocore.studies.sweep.run import sweep
from assocore.studies.training import report

TWO_CYCLE = import_weights([[0, 1], [1, 0]], x=[[1, 0]])


def plainly(model, rows, probes, faults=NO_FAULTS, clean=False, max_half_steps=64):
    """One probe at a time, from its trace; with how many stopped on their pair unconverged."""
    flags, unsettled = [], 0
    for row, probe in zip(rows, probes, strict=True):
        end = recall(model, probe, faults=faults, max_half_steps=max_half_steps, trace=True)
        if model.labels:
            there = LabelTable.of(model).answer(end.y) == [model.labels[row]]
        else:
            path = end.trace if clean else end.trace[-len(model.layers) :]
            there = all((step.states == model.patterns(step.layer)[row]).all() for step in path)
        near = model.min_score is None or end.score[0] >= model.min_score
        flags.append(there and near and bool(end.converged[0]))
        unsettled += there and not end.converged[0]
    return np.array(flags), unsettled


def cycling(x, y):
    """A rule whose small, lopsided matrices have many ties and cycles."""
    return y.T @ x + np.random.default_rng(0).integers(-3, 4, (y.shape[1], x.shape[1]))


def random_model(seed):
    rng = np.random.default_rng(seed)
    n, pairs = int(rng.integers(3, 9)), int(rng.integers(2, 5))
    x, y = random_states(pairs, n, rng), random_states(pairs, n + 1, rng)
    settings = [
        {"rule": cycling},
        {"y": y, "rule": cycling},
        {"labels": rng.choice(["a", "b", "c"], pairs).tolist(), "rule": "hebb"},
        {"y": y, "kind": "product", "rule": "paper", "hidden": 3, "target": 0},
    ][seed % 4]
    return train(x, format="e2m1", **settings), rng


@pytest.mark.parametrize("errors", [0, 0.125, 1])
def test_a_two_cycle_scores_0_everywhere(errors):
    assert not held(TWO_CYCLE).any()
    assert report(TWO_CYCLE, errors).recall.success == 0
    assert evaluate(TWO_CYCLE, TWO_CYCLE.x, probe_errors=errors).success == 0
    for limit in (1, 2, 64):
        found = campaign(
            TWO_CYCLE, probe_errors=errors, faults="none", max_half_steps=limit, jobs=1
        )
        assert found.results[0]["success"] == found.fault_free[0]["success"] == 0
    assert highest_rate(TWO_CYCLE, 0.9, probe_errors=errors, maps=2) is None
    few = {"formats": "e4m1", "protections": "none", "simulate": False, "jobs": 1}
    explored = explore(TWO_CYCLE, probe_errors=errors, **few)
    assert {each.score.success for each in explored.candidates} == {0}


def test_a_sweep_gives_a_two_cycle_0():
    def opposing(x, y):
        return -y.T @ x

    done = sweep(kind="hopfield", n=2, pairs=1, rule=opposing, probe_errors=(0, 0.1, 1), sets=4)
    assert [row.success for row in done.rows] == [0, 0, 0]


def test_every_measurement_agrees_with_a_plain_count():
    shares, unsettled = [], 0
    for seed in range(32):
        model, rng = random_model(seed)
        errors, limit = float(rng.choice([0, 0.05, 0.2, 0.4])), int(rng.choice([2, 3, 64]))
        clean, faults = not round(errors * model.n), Faults(open=float(rng.choice([0, 0.2])))
        everyone = np.arange(len(model.x))
        assert (holds(model) == plainly(model, everyone, model.x, clean=True)[0]).all()

        drawn = next(draw_probes(model.x, 12, errors, np.random.default_rng(seed)))
        sampled = Measurer(model).sample(errors, 12, NO_FAULTS, np.random.default_rng(seed))
        assert (sampled[0] == plainly(model, *drawn, clean=clean)[0]).all()

        maps = Measurer(model, count=7, seed=seed)
        counts = {
            steps: [
                plainly(model, *maps.probes(at, errors), maps.mapped(faults, at), clean, steps)
                for at in range(2)
            ]
            for steps in (limit, 64)
        }
        plan = {"faults": faults, "probe_errors": errors, "maps": 2, "sweep_only": True}
        (line,) = campaign(model, count=7, seed=seed, max_half_steps=limit, jobs=1, **plan).results
        assert line["correct"] == sum(flags.sum() for flags, _ in counts[limit])
        recipe = Recipe(
            Workload.of_model(model), DesignPoint(model.format), 0, errors, faults, None
        )
        explored = Measurement(recipe, model, "none", faults, seed, 7, range(2))
        assert explored.run()["right"] == [flags.sum() for flags, _ in counts[64]]

        ends = recall(model, with_errors(model.x, errors, seed), max_half_steps=limit)
        expected = stored_pairs(model, everyone, True) if model.labels else {"y": model.y}
        how = {"probe_errors": errors, "seed": seed, "max_half_steps": limit}
        found = evaluate(model, model.x, model.labels or model.y, **how)
        assert found.success == succeeded(ends, expected).mean()
        shares.append(line["success"])
        unsettled += sum(count for _, count in counts[limit])
    assert unsettled > 10
    assert sum(0 < share < 1 for share in shares) > 10


def test_pdc_agrees_with_a_plain_count():
    model, _ = random_model(3)
    task = Task.of(model.x, model.y, 1)
    ((probes, rows),) = task.blocks(1, None)
    assert (
        0
        < count_pdc(model, task).recalled
        == plainly(model.rejecting("none"), rows, probes)[0].sum()
    )


@pytest.mark.parametrize("seed", range(18))
def test_the_fast_sweep_agrees_with_the_judge(seed):
    rng = np.random.default_rng(seed)
    kind, rule = ("bam", "hopfield")[seed % 2], ("hebb", cycling, cycling)[seed % 3]
    fmt = ("e2m1", "binary", "e1m0s2")[seed // 6]
    sizes = {"n": int(rng.integers(4, 14)), "pairs": (2, 3, 4), "probe_errors": (0, 0.15, 0.4)}
    grid = Grid(kind=kind, rule=rule, formats=fmt, sets=3, copies=3, seed=seed, **sizes)
    rows = sweep(grid, jobs=1).rows
    for row in rows:
        wrong, flags = round(row.probe_errors * row.n), []
        for library in (Library(grid, row.n, row.p, number) for number in range(grid.sets)):
            x, y = library.x[: row.pairs], library.y[: row.pairs]
            model = train(x, y, kind=kind, rule=rule, format=fmt, min_score="none")
            for places in library.places:
                probes = x.copy()
                probes[:, places[:wrong]] *= -1
                ends = recall(model, probes, max_half_steps=64 + len(model.layers))
                judged = Measurer(model).judge(np.arange(row.pairs), ends, row.probe_errors)
                flags.append(judged.correct)
        assert row.success == pytest.approx(np.mean(flags), abs=1e-12)
    assert any(0 < row.success < 1 for row in rows)
