"""``evaluate``, and the options of rejection and unknown bits on the command line."""

import json
from pathlib import Path

import numpy as np
import pytest
from in_process import assocore

from assocore.golden.probes import random_states, with_errors

pytestmark = pytest.mark.usefixtures("workspace")

X = random_states(3, 64, 1)


@pytest.fixture(autouse=True)
def trained(workspace):
    np.save("x.npy", X)
    Path("names.txt").write_text("cat\ndog\nnull\n")
    np.save("test.npy", np.vstack([with_errors(X, 2 / 64), X[:1], -X[:1]]))
    Path("truth.txt").write_text("cat\ndog\nnull\ndog\nnull\n")
    assocore("train", "x.npy", "names.txt", "--rule", "hebb", "-o", "m.npz")


def evaluate(*arguments, status=0):
    return json.loads(assocore("evaluate", *arguments, "--json", status=status).stdout)


def test_the_shares_and_the_confusion():
    found = evaluate("m.npz", "test.npy", "truth.txt")
    assert found.pop("ci_low") < 0.6 < found.pop("ci_high")
    assert found == {
        **{"count": 5, "success": 0.6, "rejected": 0.2, "wrong": 0.2, "nearest_neighbour": 0.6},
        "confusion": {"cat": {"cat": 1}, "dog": {"dog": 1, "cat": 1}, "null": {"null": 1, "": 1}},
    }
    text = assocore("evaluate", "m.npz", "test.npy", "truth.txt").stdout
    assert text.startswith("Success: 0.600 of 5 probes")
    assert 'Commonest mistakes: "dog" as "cat" 1' in text


def test_options_change_the_verdict():
    files = "m.npz", "test.npy", "truth.txt"
    assert evaluate(*files, "--min-success", 0.6)["success"] == 0.6
    assert evaluate(*files, "--min-success", 0.61, status=1)["success"] == 0.6
    assert evaluate(*files, "--min-score", 61)["rejected"] == 0.8
    assert evaluate(*files, "--probe-errors", 0.5)["rejected"] == 1
    assert evaluate(*files, "--fault", "open=1")["success"] == 0
    assert "--min-score" in assocore("evaluate", *files, "--min-score", "high", status=2).stderr


def test_patterns_have_no_confusion_and_strangers_no_success():
    found = evaluate("model.npz", "x.txt", "y.txt")
    assert (found["success"], "confusion" in found) == (1, False)
    Path("others.txt").write_text("ant\nbee\nfly\n")
    np.save("others.npy", random_states(3, 64, 2))
    assert evaluate("m.npz", "others.npy", "others.txt")["rejected"] == 1
    assert "give y" in assocore("evaluate", "model.npz", "x.txt", status=2).stderr


def test_a_mask_hides_bits_of_the_probes_and_not_of_the_answers():
    assocore("train", "x.npy", "--rule", "hebb", "-o", "h.npz")
    Path("half.txt").write_text("0" * 32 + "1" * 32)
    Path("all.txt").write_text("1" * 64)
    assert evaluate("h.npz", "x.npy", "--mask", "half.txt")["success"] == 1
    assert evaluate("h.npz", "x.npy", "--mask", "all.txt")["rejected"] == 1
    np.save("gaps.npy", np.where(np.arange(64) < 32, X, np.nan))
    assert evaluate("h.npz", "gaps.npy", "x.npy")["success"] == 1
    masked = assocore("recall", "h.npz", "x.npy", "--mask", "half.txt").stdout
    assert masked == assocore("recall", "h.npz", "gaps.npy").stdout
    assert "stored pattern 2, converged after 2 steps, score 45" in masked
    assert "unknown bits, so give y" in assocore("evaluate", "h.npz", "gaps.npy", status=2).stderr


def test_recall_says_what_it_rejects_and_gives_it_no_label():
    strict = "recall", "m.npz", "test.npy", "--min-score", 61
    assert assocore(*strict).stdout.splitlines()[0] == (
        "probe 0: rejected as too far from pair 0, no label, converged after 3 half-steps, "
        "score 60 (rejected below 61)"
    )
    results = json.loads(assocore(*strict, "--json").stdout)["results"]
    assert [(each["score"], each["accepted"], each["label"]) for each in results[2:]] == [
        (60, False, None),
        (64, True, "cat"),
        (-64, False, None),
    ]
