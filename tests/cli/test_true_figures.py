"""What ``train`` and ``import`` report on patterns that training never saw."""

import json
from pathlib import Path

import numpy as np
import pytest
from in_process import assocore

from assocore.base.errors import AssocoreError
from assocore.golden.probes import random_states, with_errors
from assocore.golden.train import train
from assocore.spec.model_file import load_model
from assocore.studies.generalisation import measure_split, split_rows

pytestmark = pytest.mark.usefixtures("workspace")
NEAREST = "--kind", "nearest"


def write(name, x, labels):
    np.save(f"{name}.npy", x)
    Path(f"{name}.txt").write_text("".join(f"class {label}\n" for label in labels))
    return f"{name}.npy", f"{name}.txt"


def clusters(name, count, seed, wrong=0):
    """Noisy copies of three patterns. The first ``wrong`` of them have another's label."""
    classes = np.arange(count) % 3
    x = with_errors(random_states(3, 64, 9)[classes], 0.1, seed)
    return write(name, x, (classes + (np.arange(count) < wrong)) % 3)


def run(*arguments, status=0, output="m.npz"):
    done = assocore(*arguments, "-o", output, "--json", status=status)
    return json.loads(done.stdout) | {"stderr": done.stderr}


@pytest.mark.parametrize("kind", [("--rule", "hebb"), NEAREST, (*NEAREST, "--keys", 3)])
def test_the_figure_of_a_test_set_is_that_of_evaluate_and_training_never_sees_it(kind):
    files, test = clusters("a", 30, 1), clusters("t", 20, 2, wrong=5)
    found = run("train", *files, *kind, "--test", *test)
    evaluated = json.loads(assocore("evaluate", "m.npz", *test, "--json").stdout)
    assert found["held_out"].items() >= (evaluated | {"source": "test", "success": 0.75}).items()
    assert run("train", *files, *kind)["model_hash"] == found["model_hash"]


def test_labels_that_are_only_learnt_by_heart_fail_on_the_split():
    files = write("a", random_states(120, 64), np.arange(120) % 4)
    found = run("train", *files, *NEAREST, "--min-score", "none", status=1)
    assert (found["held"], found["recall"]["success"]) == (120, 1)
    assert (found["held_out"]["source"], found["held_out"]["count"]) == ("split", 24)
    assert found["held_out"]["success"] < 0.5
    assert len(load_model("m.npz").x) == 120


@pytest.mark.parametrize(
    "kind", [("--rule", "margin"), ("--kind", "product", "--rule", "paper", "--hidden", 40)]
)
def test_every_kind_gets_a_split(kind):
    found = assocore("train", *clusters("a", 30, 1), *kind, "-o", "m.npz").stdout
    assert "of 6 patterns that were kept from a second model" in found
    assert "of 2,048 noisy copies of the training patterns" in found


def test_a_classifier_need_not_hold_every_example():
    files, keys = clusters("a", 60, 1, wrong=3), (*NEAREST, "--keys", 3)
    found = run("train", *files, *keys)
    assert found["not_held"]
    assert "Not held" not in found["stderr"]
    unsplit = run("train", *files, *keys, "--no-split")
    assert (unsplit["held_out"], "give --test" in unsplit["stderr"]) == (None, True)


def test_few_examples_get_no_split_and_must_all_be_held():
    found = run("train", *clusters("a", 27, 1, wrong=1), "--rule", "hebb", status=1)
    assert (found["held_out"], found["not_held"]) == (None, [0])


def test_the_status_follows_min_success_or_else_guessing():
    files, test = clusters("a", 30, 1), ("--test", *clusters("t", 20, 2, wrong=5))
    run("train", *files, *NEAREST, *test, "--min-success", 0.75)
    missed = run("train", *files, *NEAREST, *test, "--min-success", 0.76, status=1)
    assert "0.75, is below 0.76" in missed["stderr"]
    lopsided = write("l", random_states(3, 64, 9)[[0] * 7 + [2] * 3], [0] * 9 + [1])
    guessed = run("train", *files, *NEAREST, "--test", *lopsided, status=1)
    assert "0.7, is no better than always giving the commonest label" in guessed["stderr"]


def test_advice_gives_what_was_measured():
    files, test = clusters("a", 30, 1), ("--test", *clusters("t", 21, 2))
    strict = run("train", *files, *NEAREST, *test, "--min-score", 64, status=1)["stderr"]
    assert "With --min-score none the success would be 1.000" in strict
    assert "more often" not in strict
    assert "30 of the 30 test patterns are also" in run("train", *files, "--test", *files)["stderr"]


def test_faults_reach_the_held_out_figure():
    found = run("train", *clusters("a", 60, 1), *NEAREST, "--fault", "flip=0.5")["held_out"]
    assert found["with_faults"]["success"] < 0.5 < found["success"]


def test_a_bad_test_set_is_refused_before_training_and_is_never_replaced():
    files, short = clusters("a", 30, 1), write("t", random_states(3, 60), range(3))
    done = assocore("train", *files, "--test", *short, "-o", "m.npz", status=2)
    assert ("t.npy" in done.stderr, "learning" in done.stderr) == (True, False)
    assert not Path("m.npz").exists()
    test = clusters("t", 6, 2)
    assocore("train", *files, "--test", *test, "-o", test[0], "--force", status=2)
    assert np.load(test[0]).shape == (6, 64)


def test_a_test_set_of_real_values_gets_the_training_sets_steps():
    files = write("a", np.array([[0, 0, 8, 8], [8, 8, 0, 0]]), [0, 1])
    test = write("t", np.array([[1, 1, 7, 700], [7, 7, 1, 1]]), [0, 1])
    found = run("train", *files, *NEAREST, "--levels", 3, "--test", *test)
    assert found["held_out"]["success"] == 1


def test_patterns_without_labels_are_tested_on_probes_and_their_originals():
    np.save("x.npy", x := random_states(4, 64))
    np.save("probes.npy", with_errors(x, 0.1))
    assert run("train", "x.npy", "--test", "probes.npy", "x.npy")["held_out"]["success"] == 1


@pytest.mark.parametrize(
    "options", [("--label-column", 5), ("--columns", "1:4", "--y-columns", "5:5")]
)
def test_a_table_that_holds_both_is_named_twice(options):
    Path("a.csv").write_text("1,1,0,0,1\n0,0,1,1,0\n")
    Path("t.csv").write_text("1,1,0,1,1\n0,1,1,1,0\n0,0,1,0,0\n0,0,0,1,1\n")
    found = run("train", "a.csv", *NEAREST, *options, "--min-score=none", "--test", *["t.csv"] * 2)
    assert found["held_out"]["success"] == 0.75


def test_a_split_keeps_copies_together_and_takes_a_fifth_of_each_label():
    x, labels = np.tile(random_states(45, 32), (2, 1)), (["a"] * 30 + ["b"] * 14 + ["c"]) * 2
    model = train(x, labels=labels, kind="nearest")
    kept, tested = split_rows(model)
    assert sorted(labels[row] for row in tested) == ["a"] * 6 + ["b"] * 2
    assert sorted([*kept, *tested, *tested + 45]) == list(range(90))
    assert measure_split(model).seen == 0
    assert not np.array_equal(split_rows(model, 1)[1], tested)
    with pytest.raises(AssocoreError, match="a split needs"):
        measure_split(train(x[:9], labels=labels[:9], kind="nearest"))


def test_a_classifier_takes_additions_in_place_unless_it_loses_many_examples():
    run("train", *clusters("a", 60, 1), *NEAREST, "--keys", 3)
    found = run("train", *clusters("b", 30, 2), "--add-to", "m.npz", "--slots", 8)
    assert (found["pairs"], found["keys"], found["slots"]) == (90, 3, 8)
    assert found["held_out"]["success"] == 1
    refused = run("train", *clusters("c", 300, 3, wrong=300), "--add-to", "m.npz", status=1)
    assert (refused["written"], load_model("m.npz").hash) == (False, found["model_hash"])


def test_the_report_counts_every_stored_bit():
    files = clusters("a", 30, 1)
    keys = *NEAREST, "--keys", 4, "--format", "ternary"
    assert run("train", *files, *keys)["stored_bits"] == 4 * (64 * 2 + 9 + 2)
    text = assocore("train", *files, *keys, "-o", "m.npz").stdout
    assert "556 bits: 512 for keys, 36 for thresholds and flags, 8 for answers" in text
    assert (
        "add --kind nearest" in assocore("train", *files, "--keys", 4, "-o", "n", status=2).stderr
    )


def test_an_imported_classifier_is_tested():
    files, test = clusters("a", 30, 1), clusters("t", 20, 2, wrong=5)
    np.save("w.npy", random_states(3, 64, 9)[::-1] * np.linspace(0.5, 1.5, 64))
    found = run("import", "w.npy", *NEAREST, "--patterns", *files, "--test", *test)
    assert (found["format"], found["keys"], found["held_out"]["success"]) == ("e4m1", 3, 0.75)


def test_an_import_without_patterns_is_tested_too():
    x, y = random_states(3, 64, 1), random_states(3, 32, 2)
    for name, array in {"w": y.T.astype(float) @ x, "x": x, "y": y, "other": -y}.items():
        np.save(f"{name}.npy", array)
    assert run("import", "w.npy", "--test", "x.npy", "y.npy")["held_out"]["success"] == 1
    run("import", "w.npy", "--test", "x.npy", "other.npy", status=1)
    assocore("import", "w.npy", "--min-success", 0.5, "-o", "m.npz", status=2)


def test_a_label_for_a_blank_probe_is_warned_of_and_the_remedy_works(tmp_path):
    def trained(rows, labels):
        (tmp_path / "x.txt").write_text("\n".join(rows))
        (tmp_path / "y.txt").write_text("\n".join(labels))
        files = tmp_path / "x.txt", tmp_path / "y.txt", "-o", tmp_path / "m.npz"
        return assocore("train", *files, "--kind", "nearest")

    thin, thick = "1" * 4 + "0" * 60, "01" * 32
    assert "A blank probe gets a label" in trained([thin, thick], ["I", "M"]).stderr
    mended = trained([thin, thick, "0" * 64], ["I", "M", "space"])
    assert 'A clean blank gets "space"' in mended.stdout
    assert "A blank probe gets a label" not in mended.stderr
