"""What ``recall`` says of a result, and the picture that it draws."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import support
from in_process import assocore
from PIL import Image
from support import textbook

from assocore.golden.hebb import train_hebb, train_hopfield_hebb
from assocore.golden.probes import random_states
from assocore.quant import Format
from assocore.spec.labels import label_codes
from assocore.spec.model_file import save_model

pytestmark = pytest.mark.usefixtures("workspace")

E4M1 = Format.parse("e4m1")
X = random_states(2, 60, seed=1)
BLACK, WHITE, SET, CLEARED = (20, 20, 20), (255, 255, 255), (200, 70, 0), (150, 205, 245)


def summaries(*arguments):
    lines = assocore("recall", *arguments).stdout.splitlines()
    return [line for line in lines if line.startswith("probe")]


def save_images(folder, states, shape):
    Path(folder).mkdir()
    for number, state in enumerate(states):
        Image.fromarray(state.reshape(shape) < 0).save(f"{folder}/p{number}.png")


def test_a_state_is_stored_or_spurious():
    assert summaries("model.npz", "probes.txt")[1:] == [
        "probe 1: stored pair 1, converged after 3 half-steps, score 4",
        "probe 2: spurious state (the complement of pair 1), converged after 2 half-steps, "
        "score -6",
    ]
    save_model(replace(textbook(), x=None, y=None), "bare.npz")
    assert summaries("bare.npz", "x.txt")[0] == "probe 0: converged after 2 half-steps, score 6"


def test_a_hopfield_network_names_its_patterns_and_probes():
    model = replace(train_hopfield_hebb(X, E4M1), training={"names": ["cat", "dog"]})
    save_model(model, "m.npz")
    save_images("probes", X[::-1], (6, 10))
    first, _ = summaries("m.npz", "probes")
    assert first == "probe 0 (p0.png): stored pattern 1 (dog), converged after 1 step, score 60"


def test_labels_are_exact_in_json_and_harmless_in_text():
    labels = ("née", "\x1b[2J\u202e\n")
    save_model(replace(train_hebb(X, label_codes(labels), E4M1), labels=labels), "m.npz")
    np.save("p.npy", [*X, -X[0]])
    results = json.loads(assocore("recall", "m.npz", "p.npy", "--json").stdout)["results"]
    assert [result["label"] for result in results] == [*labels, None]
    said = [line.split(", ")[1] for line in summaries("m.npz", "p.npy", "--picture", "p.png")]
    assert said == ['label "née"', r'label "\x1b[2J\u202e\n"', "no label"]
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert r'label "n\xe9e"' in support.assocore("recall", "m.npz", "p.npy", env=env).stdout


@pytest.mark.parametrize("source", ["record", "option", "probes"])
def test_the_picture_has_the_probe_each_step_and_the_result_in_their_shape(source):
    record = {"x_shape": [6, 10]} if source == "record" else {"x_shape": "nonsense"}
    save_model(replace(train_hopfield_hebb(X, E4M1), training=record), "m.npz")
    probe = X[0] * np.where(np.arange(60) < 5, -1, 1)
    np.save("p.npy", probe)
    save_images("probes", [probe], (6, 10))
    given = {"record": ["p.npy"], "option": ["p.npy", "--shape", "10x6"], "probes": ["probes"]}
    done = assocore("recall", "m.npz", *given[source], "--json", "--picture", "out.png")
    assert "trace" not in json.loads(done.stdout)["results"][0]
    with Image.open("out.png") as image:
        pixels = np.asarray(image)
    # Tiles are 9 pixels a neuron and 102 apart, from (12, 48).
    tiles = [pixels[48:102:9, left : left + 90 : 9].reshape(60, 3) for left in range(12, 420, 102)]
    start, end = (np.where(state[:, None] > 0, BLACK, WHITE) for state in (probe, X[0]))
    step = np.vstack([np.where(X[0, :5, None] > 0, SET, CLEARED), end[5:]])
    assert np.array_equal(tiles, [start, step, end, end])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("x.txt --picture out.doc", "suffix must be one of .png"),
        ("many.txt --picture out.png", "at most 100 probes"),
        ("wide/p0.png --picture wide/p0.png", "is an input"),
        ("wide --picture wide/out.png", "in the input folder"),
        ("x.txt --shape 5x5", "6 or 4 pixels"),
        ("tall", "2 x 3 pixels, but layer x learnt images of 3 x 2"),
    ],
)
def test_bad_requests_are_refused(arguments, message):
    save_model(replace(textbook(), training={"x_shape": [2, 3]}), "m.npz")
    save_images("wide", textbook().x, (2, 3))
    save_images("tall", textbook().x, (3, 2))
    Path("many.txt").write_text("101010\n" * 101)
    assert message in assocore("recall", "m.npz", *arguments.split(), status=2).stderr
    assert not list(Path().rglob("out.*"))


def test_a_plain_recall_does_not_load_pillow():
    command = [sys.executable, "-Ximporttime", "-m", "assocore.cli", "recall", "model.npz", "x.txt"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert ("numpy" in imports, "PIL" in imports) == (True, False)
