"""Sweeps over a user's patterns."""

import json
from dataclasses import replace

import numpy as np
import pytest
from in_process import assocore

from assocore.base.errors import AssocoreError
from assocore.golden.measure import Measurer, holds
from assocore.golden.probes import random_states, with_errors
from assocore.golden.recall import recall
from assocore.golden.train import train
from assocore.studies.sweep.grid import Grid
from assocore.studies.sweep.library import Library
from assocore.studies.sweep.pool import PatternPool
from assocore.studies.sweep.run import sweep

pytestmark = pytest.mark.usefixtures("blank_plots")

# Four noisy copies of each of three patterns.
X = with_errors(np.tile(random_states(3, 32, 1), (4, 1)), 0.25, 2)
Y, LABELS = random_states(12, 20, 3), list("abc" * 4)


def test_a_library_is_some_of_the_pairs_and_does_not_depend_on_the_other_points():
    pool = PatternPool.of(X, Y, LABELS)
    few, whole, other = (
        Library(Grid(patterns=pool, pairs=pairs), 32, 20, number)
        for pairs, number in ((5, 0), (12, 0), (12, 1))
    )
    rows = [X.tolist().index(row) for row in whole.x.tolist()]
    assert sorted(rows) == list(range(12))
    assert (whole.y == Y[rows]).all()
    assert whole.labels == [LABELS[row] for row in rows]
    assert (few.x == whole.x[:5]).all()
    assert (other.x != whole.x).any()


def test_the_defaults_are_those_of_train():
    alone, paired = (Grid(patterns=PatternPool.of(X, y)) for y in (None, Y))
    assert (alone.kind, alone.rule, alone.sizes) == ("hopfield", "margin", [(32, 32)])
    assert (paired.kind, paired.sizes, paired.pairs) == ("bam", [(32, 20)], (2, 4, 8, 12))


@pytest.mark.parametrize("partners", [{}, {"y": Y}, {"labels": LABELS}])
def test_with_all_the_patterns_success_is_the_share_that_train_holds(partners):
    rows = sweep(x=X, **partners, rule="hebb", formats="e2m1", pairs=(1, 12), jobs=1).rows
    share = holds(train(X, **partners, rule="hebb", format="e2m1")).mean()
    assert [(row.success, row.predicted) for row in rows] == [(1, None), (share, None)]


def test_a_capacity_at_the_end_of_the_patterns_is_called_a_lower_bound(caplog):
    found = sweep(x=random_states(3, 200), rule="hebb", capacity=0.9, jobs=1)
    assert found.capacities[0]["capacity"] == 3
    assert "lower bound" in caplog.text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"x": X, "pairs": 13}, "from 1 to 12"),
        ({"x": X, "n": 64}, "leave n out"),
        ({"x": X, "y": Y, "kind": "hopfield"}, "single patterns"),
        ({"y": Y}, "give those as x"),
        ({"x": X, "labels": LABELS, "start": "y"}, "recall from x"),
        ({"x": X, "labels": LABELS, "rule": "hebb", "formats": "exact"}, "no exact weights"),
        ({"x": X, "labels": LABELS, "faults": "noise=0.1", "noise": "uniform"}, "hardware's"),
    ],
)
def test_what_does_not_suit_the_patterns_is_refused(settings, message):
    with pytest.raises(AssocoreError, match=message):
        sweep(**settings)


def test_a_folder_belongs_to_the_content_of_its_patterns(tmp_path):
    table = tmp_path / "x.csv"
    command = ("sweep", table, "--label-column", 33, "--rule", "hebb", "-o", tmp_path / "out")

    def write(x):
        lines = (",".join([*map(str, row), label]) for row, label in zip(x, LABELS, strict=True))
        table.write_text("\n".join(lines))

    write(X)
    printed = json.loads(assocore(*command, "--jobs", 1, "--json").stdout)["results"]
    assert printed == sweep(x=X, labels=LABELS, rule="hebb", jobs=1).rows()
    write(-X)
    assert "patterns was" in assocore(*command, status=2).stderr
    assert "need a file X" in assocore("sweep", *command[2:], status=2).stderr


@pytest.mark.parametrize(
    "settings",
    [
        {"kind": "nearest", "n": 16, "pairs": 12},
        {"kind": "nearest", "n": 16, "p": 9, "pairs": 12, "formats": ("binary", "e1m0s1")},
        {"kind": "nearest", "patterns": PatternPool.of(X, labels=LABELS), "pairs": 9},
        {"rule": "hebb", "patterns": PatternPool.of(X, labels=LABELS), "pairs": 9},
    ],
)
def test_keys_and_labels_are_counted_as_the_judge_counts_them(settings):
    faults = ("none", "noise=0.3 open=0.1", "flip=0.02")
    grid = Grid(**settings, faults=faults, probe_errors=(0, 0.25), sets=2, copies=2)
    rows = sweep(grid, jobs=1).rows
    for row in rows:
        flags = []
        for library in (Library(grid, row.n, row.p, number) for number in range(2)):
            how = {"kind": grid.kind, "rule": grid.rule, "format": row.format, "min_score": "none"}
            model = train(library.x, library.y, labels=library.labels, **how)
            for probes in library.noisy_copies(library.x, row.probe_errors):
                assert set((probes != library.x).sum(axis=1)) == {round(row.probe_errors * row.n)}
                ends = recall(model, probes, faults=replace(row.fault.faults, seed=library.seed))
                judged = Measurer(model).judge(np.arange(row.pairs), ends, row.probe_errors)
                flags.append(judged.correct)
        assert row.success == pytest.approx(np.mean(flags), abs=1e-12)
    assert any(0 < row.success < 1 for row in rows)
