import json
from pathlib import Path

import numpy as np
import pytest
from in_process import assocore
from support import EXAMPLES, textbook

from assocore.golden.calibration import calibrated
from assocore.golden.probes import random_states
from assocore.spec.model_file import load_model

pytestmark = pytest.mark.usefixtures("workspace")


def train(*arguments, status=0):
    return json.loads(assocore("train", *arguments, "-o", "m.npz", "--json", status=status).stdout)


def test_two_files_make_a_bam():
    summary = train("x.txt", "y.txt", "--rule", "hebb", "--format", "e2m1", "--scale", 1)
    expected = {"model": "m.npz", "model_hash": calibrated(textbook()).hash, "kind": "bam"}
    expected |= {"format": "e2m1", "min_score": 4}
    expected |= {"n": 6, "p": 4, "scale": 1, "pairs": 2, "held": 2, "not_held": []}
    assert {name: summary[name] for name in expected} == expected
    with np.load("m.npz", allow_pickle=False) as arrays:
        assert (arrays["codes"].shape, arrays["codes"].dtype.kind) == ((4, 6), "u")


def test_0_1_and_minus_1_plus_1_make_the_same_model():
    Path("x.csv").write_text("1,-1,1,-1,1,-1\n1,1,1,-1,-1,-1\n")
    np.save("y.npy", textbook().y)
    assert train("x.csv", "y.npy") == train("x.txt", "y.txt")


def test_the_seed_decides_stochastic_rounding():
    def codes(seed):
        train("x.txt", "y.txt", "--scale", 1.6, "--rounding", "stochastic", "--seed", seed)
        return load_model("m.npz").codes.tolist()

    assert codes(1) == codes(1) != codes(2)


def test_pairs_that_are_not_held_are_named():
    files = EXAMPLES / "upper.csv", EXAMPLES / "lower.csv"
    done = assocore("train", *files, "--rule", "hebb", "-o", "new/m.npz", status=1)
    assert "of 26 pairs" in done.stdout
    assert done.stderr.startswith(f"Not held:\n  {files[0]}, line 1\n")
    assert "--rule margin" in done.stderr
    assert load_model("new/m.npz").n == 256


def test_one_file_makes_a_hopfield_network_by_the_margin_rule():
    np.save("x.npy", random_states(25, 100))
    summary = train("x.npy", "--probe-errors", 0.15)
    assert (summary["kind"], summary["rule"], summary["held"]) == ("hopfield", "margin", 25)
    recall = summary["recall"]
    assert recall["wrong_bits"] == 15
    assert 0.95 < recall["ci_low"] < recall["success"] <= recall["ci_high"]


def test_duplicates_and_contradictions_are_named():
    x, y = random_states(4, 40, 1), random_states(4, 24, 2)
    np.save("x.npy", x[[0, 1, 2, 0, 1, 3]])
    np.save("y.npy", y[[0, 1, 2, 0, 3, 2]])
    summary = train("x.npy", "y.npy", status=1)
    found = [summary[name] for name in ("duplicates", "conflicts", "shared_y", "not_held")]
    assert found == [[[0, 3]], [[1, 4]], [[2, 5]], [4, 5]]
    text = assocore("train", "x.npy", "y.npy", "-o", "m.npz", status=1).stderr
    assert "can give only one:\n  x.npy, row 2; x.npy, row 5\n" in text
    assert "wider --format" not in text


def test_labelled_patterns_are_added_in_place():
    np.save("x.npy", random_states(3, 40, 1))
    np.save("more.npy", random_states(2, 40, 2))
    Path("labels.txt").write_text("cat\ndog\ncat\n")
    Path("more.txt").write_text("emu\ndog\n")
    train("x.npy", "labels.txt", "--format", "e2m1", "--fault", "open=0.1")
    first = load_model("m.npz")
    summary = train("more.npy", "more.txt", "--add-to", "m.npz")
    model = load_model("m.npz")
    assert (summary["held"], summary["format"]) == (5, "e2m1")
    assert summary["recall_with_faults"]["success"] > 0.9
    assert 0 <= summary["strangers"]["random"] <= 1
    assert model.labels == ("cat", "dog", "cat", "emu", "dog")
    assert np.array_equal(model.y[[0, 1, 2, 4]], first.y[[0, 1, 2, 1]])
    refused = assocore("train", "x.npy", "--add-to", "m.npz", "--seed", 1, "-o", "m.npz", status=2)
    assert "leave out --seed" in refused.stderr


@pytest.mark.parametrize(("rule", "hidden"), [("compact", 6), ("paper", 40)])
def test_a_product_memory_trains_recalls_and_cosimulates(rule, hidden):
    np.save("x.npy", random_states(3, 20))
    formats = ["--format", "e2m1", "--exponent-format", "e2m2"]
    summary = train("x.npy", "--kind", "product", "--rule", rule, "--hidden", hidden, *formats)
    expected = {"kind": "product", "hidden": hidden, "format": "e2m1", "exponent_format": "e2m2"}
    expected |= {"reached": True, "held": 3, "errors": 1, "probes": 60, "pdc": 1}
    assert {name: summary[name] for name in expected} == expected

    recall = ("recall", "m.npz", "x.npy", "--probe-errors", 0.05, "--trace")
    golden, hardware = (
        json.loads(assocore(*recall, "--json", "--on", on).stdout)["results"]
        for on in ("golden", "icarus")
    )
    assert all(result.pop("cycles") for result in hardware)
    assert hardware == golden
    (step,) = golden[0]["trace"]
    assert [len(step[name]) for name in ("phases", "activations", "sums")] == [hidden, hidden, 20]
    assert "probe 2: stored pair 2" in assocore(*recall).stdout
    assert "PASS" in assocore("cosim", "m.npz", "--on", "icarus", "--count", 2).stdout
    assert "from x only" in assocore(*recall, "--from", "y", status=2).stderr


def test_a_missed_target_exits_1_and_keeps_the_model():
    np.save("x.npy", random_states(8, 20))
    summary = train("x.npy", "--kind", "product", "--rule", "paper", "--hidden", 1, status=1)
    assert summary["reached"] is False
    assert load_model("m.npz").hash == summary["model_hash"]
