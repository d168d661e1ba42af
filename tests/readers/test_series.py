"""A pandas Series as ``to_csv(path, index=False)`` writes it: the heading 0, then the values."""

from pathlib import Path

import pytest
from in_process import assocore

from assocore.base.errors import AssocoreError
from assocore.readers.matrices import read_matrix, read_vector
from assocore.spec.dataset import read_dataset
from assocore.spec.model_file import load_model
from assocore.spec.patterns import read_patterns

DOUBT = "line 1: .*heading.*--no-header"


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("three.txt").write_text("100\n010\n001\n")
    Path("four.txt").write_text("100\n010\n001\n111\n")


def series(*values):
    Path("s.csv").write_text("".join(f"{value}\n" for value in (0, *values)))
    return "s.csv"


@pytest.mark.parametrize("read", [read_vector, read_matrix])
def test_above_fractions_an_option_settles_it(read):
    path = series(0.5, -1.0, 2e-07)
    with pytest.raises(AssocoreError, match=DOUBT):
        read(path)
    assert read(path, header=True).ravel().tolist() == [0.5, -1, 2e-07]
    assert read(path, header=False).ravel().tolist() == [0, 0.5, -1, 2e-07]


@pytest.mark.parametrize(
    ("values", "options"),
    [
        ((1.0, 0.0, 1.0), {}),
        ((True, False, True), {}),
        ((1, -1, 1), {"shape": "3x1"}),
        ((2.5, 0.5, 3.0), {"levels": 1}),
        (("101",), {}),
    ],
)
def test_it_never_becomes_a_pattern_unasked(values, options):
    with pytest.raises(AssocoreError, match=DOUBT):
        read_patterns(series(*values), **options)
    assert read_patterns("s.csv", header=True, **options).ravel().tolist() == [1, -1, 1]


@pytest.mark.parametrize("values", [(0.5, -1.0, 1.5), (0.5, -1.0)], ids=["heading", "value"])
def test_the_matrix_settles_it_for_thresholds(values):
    Path("w.csv").write_text("1,-1\n-1,1\n1,1\n")
    options = ["--thresholds", series(*values), "--format", "e2m1", "--scale", 1]
    assocore("import", "w.csv", *options, "-o", "m.npz")
    assert load_model("m.npz").y_thresholds.tolist() == [2 * it for it in (0, *values)[-3:]]


def test_a_count_that_fits_both_ways_leaves_the_doubt():
    with pytest.raises(AssocoreError, match=DOUBT):
        read_vector(series(0.5, -1.0, 1.5), (3, 4))


def test_x_settles_it_for_partners_and_labels():
    assert read_dataset("three.txt", series(True, False, True)).y.tolist() == [[1], [-1], [1]]
    assert read_dataset("three.txt", series("a", "b", "c")).labels == ("a", "b", "c")


@pytest.mark.parametrize("values", [(True, False, True), ("cat", "dog", "cat")])
def test_it_does_not_stand_in_for_a_missing_row(values):
    with pytest.raises(AssocoreError, match=DOUBT):
        read_dataset("four.txt", series(*values))
    assert len(read_dataset("four.txt", "s.csv", header=False).y) == 4


def test_above_whole_numbers_only_the_count_gives_it_away():
    assert read_vector(series(3, -1, 0)).tolist() == [0, 3, -1, 0]
    assert read_dataset("four.txt", series(1, 1, 0)).y.tolist() == [[-1], [1], [1], [-1]]
    with pytest.raises(AssocoreError, match=DOUBT):
        read_dataset("three.txt", "s.csv")
    assert read_dataset("three.txt", "s.csv", header=True).y.tolist() == [[1], [1], [-1]]
