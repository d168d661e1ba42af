"""Only results that the faults changed count against them, on stored pairs and on test sets."""

import json
from collections import Counter

import numpy as np
import pytest
from in_process import assocore

from assocore.base.errors import AssocoreError
from assocore.golden.probes import random_states, with_errors
from assocore.golden.recall import recall
from assocore.golden.success import labels_of
from assocore.golden.train import train
from assocore.spec.faults import Faults
from assocore.spec.model_file import save_model
from assocore.spec.stores import stored_bits
from assocore.studies.campaign.outcomes import classes_in
from assocore.studies.campaign.ranking import rank_positions
from assocore.studies.campaign.run import campaign
from assocore.studies.campaign.subject import Subject
from assocore.studies.evaluate import evaluate

pytestmark = pytest.mark.usefixtures("blank_plots")

X, Y, LABELS = random_states(9, 64, 1), random_states(9, 64, 2), list("abc" * 3)
TEST_X = with_errors(np.tile(X, (40, 1)), 0.35, 3)
# Each is overloaded, or gets probes that are too far, so that it fails without faults.
MODELS = {
    "bam": {"y": Y, "rule": "hebb", "format": "binary", "min_score": "none"},
    "hopfield": {"rule": "hebb", "format": "e1m0s2", "min_score": 18},
    "labels": {"labels": LABELS, "rule": "hebb", "min_score": 18},
    "nearest": {"kind": "nearest", "y": Y, "min_score": 18},
    "nearest with labels": {
        "kind": "nearest",
        "labels": LABELS,
        "protection": "parity",
        "min_score": 18,
    },
}
QUICK = {"sweep_only": True, "jobs": 1, "maps": 4}


def result(model, probe, faults=None):
    end = recall(model, probe, faults=faults)
    if model.labels:
        return labels_of(model, end)[0]
    return [getattr(end, layer).tolist() for layer in model.layers], end.answered[0]


@pytest.mark.parametrize("name", MODELS)
def test_a_failure_is_blamed_on_the_faults_only_if_they_changed_its_result(name):
    model = train(X, **MODELS[name]).protected("none")
    subject, faults, found = Subject(model, count=63), Faults(flip=0.01), Counter()
    clean, faulty = campaign(subject, faults=["flip=0", faults], probe_errors=0.35, **QUICK).results
    assert clean["detected"] == clean["silent"] == 0
    assert clean["success"] < 1
    for number in range(4):
        drawn, mapped = subject.probes(number, 0.35), subject.mapped(faults, number)
        (trials,) = subject.run(0.35, [(drawn, mapped)])
        for probe in drawn.states[~trials.correct]:
            found[result(model, probe) == result(model, probe, mapped)] += 1
    assert found[True] > 0
    assert faulty["detected"] + faulty["silent"] == found[False] > 0
    assert sum(faulty[name] for name in classes_in(faulty)) == faulty["trials"]


def test_pairs_that_are_not_held_are_no_failures_of_the_faults():
    (line,) = campaign(train(X, **MODELS["bam"]), faults="flip=0", **QUICK).results
    assert (line["detected"], line["silent"]) == (0, 0)
    assert line["success"] < 1


def test_a_rejection_that_faults_cause_is_detected():
    model = train(X, **MODELS["nearest"])
    (line,) = campaign(model, faults="open=0.8", **QUICK).results
    assert line["detected"] == line["rejected"] == line["trials"] - line["correct"] > 0


@pytest.mark.parametrize("name", MODELS)
def test_without_faults_a_test_set_has_the_success_that_evaluate_gives(name):
    model = train(X, **MODELS[name])
    test = TEST_X, LABELS * 40 if model.labels else np.tile(model.y, (40, 1))
    clean, faulty = campaign(model, test=test, faults=["none", "flip=0.2"], **QUICK).results
    assert 0 < clean["success"] == evaluate(model, *test).success < 1
    assert (clean["trials"], clean["detected"], clean["silent"]) == (360, 0, 0)
    assert faulty["success"] < clean["success"]
    assert sum(faulty[name] for name in classes_in(faulty)) == faulty["trials"]


def test_the_command_reads_a_test_set_and_its_folder_belongs_to_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_model(model := train(X, **MODELS["nearest with labels"]), "model.npz")
    np.save("x.npy", TEST_X)
    (tmp_path / "y.txt").write_text("\n".join(LABELS * 40))
    command = ("faults", "model.npz", "-o", "out", "--maps", 2, "--jobs", 1, "--fault", "flip=0")
    found = json.loads(assocore(*command, "--test", "x.npy", "y.txt", "--json").stdout)
    assert found["results"][0]["success"] == evaluate(model, TEST_X, LABELS * 40).success
    assert "a test set of 360" in (tmp_path / "out/report.md").read_text()
    assert "test was" in assocore(*command, status=2).stderr
    with pytest.raises(AssocoreError, match="no exact pairs"):
        campaign(model, test=(TEST_X, LABELS * 40), by_label=False)
    with pytest.raises(AssocoreError, match=r"as \(x, y\)"):
        campaign(model, test=TEST_X)


@pytest.mark.parametrize(
    ("name", "positions"),
    [
        ("hopfield", {"sign", "exponent 0", "shift 0", "shift 1"}),
        ("nearest with labels", {"sign", "used flag", "any bit", "check bits"}),
    ],
)
def test_every_stored_bit_is_ranked(name, positions):
    model = train(X[:3], **MODELS[name] | {"labels": LABELS[:3] if "labels" in name else None})
    ranked = rank_positions(Subject(model), 0.1, 2)
    assert {each.position for each in ranked} == positions
    assert sum(each.bits for each in ranked) == sum(stored_bits(model).values())
