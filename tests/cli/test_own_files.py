"""What ``train``, ``import`` and ``recall`` may replace, and how they read users' files."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from capped import MIB, capped, refused_here
from in_process import assocore
from support import textbook

from assocore.golden.hebb import hebb, train_hebb
from assocore.golden.probes import random_states
from assocore.quant import Format
from assocore.spec.model_file import load_model, save_model

pytestmark = pytest.mark.usefixtures("workspace")


def results(*arguments):
    return json.loads(assocore("recall", *arguments, "--json").stdout)["results"]


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("train x.txt y.txt -o", "mine.csv"),
        ("train x.txt y.txt --add-to model.npz -o", "mine.npz"),
        ("import x.txt -o", "mine.npz"),
        ("recall model.npz x.txt --picture", "mine.png"),
    ],
)
def test_only_force_replaces_what_the_command_could_not_have_written(workspace, command, name):
    Path(name).write_text("1,0,1\n")
    assert "--force" in refused_here(workspace, *command.split(), name)
    assocore(*command.split(), name, "--force")
    assert Path(name).read_bytes() != b"1,0,1\n"
    assocore(*command.split(), name)


@pytest.mark.parametrize(
    "command",
    [
        "train x.txt y.txt -o y.txt",
        "train data.npz:x data.npz:y -o data.npz",
        "train model.npz:x -o model.npz",
        "import data.npz:x -o data.npz",
        "import x.txt --thresholds y.txt -o y.txt",
    ],
)
def test_force_never_replaces_an_input(workspace, command):
    np.savez("data.npz", x=textbook().x, y=textbook().y)
    assert "is an input" in refused_here(workspace, *command.split(), "--force")


def test_an_addition_that_loses_a_pair_leaves_the_model_alone():
    x, y = random_states(200, 32, 1), random_states(200, 32, 2)
    save_model(train_hebb(x[:2], y[:2], Format(4, 1)), "m.npz")
    np.savez("more.npz", x=x[2:], y=y[2:])
    before = Path("m.npz").read_bytes()
    add = ("train", "more.npz:x", "more.npz:y", "--add-to", "m.npz")
    done = assocore(*add, "-o", "m.npz", "--json", status=1)
    assert json.loads(done.stdout)["forgotten"] == [0, 1]
    assert "m.npz is unchanged" in done.stderr
    assert Path("m.npz").read_bytes() == before
    assocore(*add, "-o", "other.npz", status=1)
    assocore(*add, "-o", "m.npz", "--force", status=1)
    assert len(load_model("m.npz").x) == len(load_model("other.npz").x) == 200


def test_additions_at_once_are_all_kept():
    x = random_states(5, 64)
    np.savez("x.npz", *x)
    for at in range(5):
        Path(f"{at}.txt").write_text(f"name{at}\n")
    assocore("train", "x.npz:arr_0", "0.txt", "-o", "m.npz")
    Path("link.npz").symlink_to("m.npz")
    train = (sys.executable, "-m", "assocore.cli", "train")
    runs = [
        subprocess.Popen([*train, f"x.npz:arr_{at}", f"{at}.txt", "--add-to", name, "-o", name])
        for at, name in enumerate(["m.npz", "link.npz"] * 2, 1)
    ]
    assert [run.wait() for run in runs] == [0] * 4
    assert [
        result["label"] for at in range(5) for result in results("m.npz", f"x.npz:arr_{at}")
    ] == [f"name{at}" for at in range(5)]


def test_real_values_from_training_to_additions_and_probes():
    rows = np.random.default_rng(0).integers(0, 17, (4, 12))
    rows[0, :2] = 0, 16
    lines = [
        f"{label},{','.join(map(str, row))}\n" for label, row in zip("abcd", rows, strict=True)
    ]
    Path("t.csv").write_text("".join(lines[:3]))
    Path("more.csv").write_text(lines[3])
    assocore("train", "t.csv", "--label-column", 1, "--levels", 3, "--shape", "4x3", "-o", "m.npz")
    assocore("train", "more.csv", "--label-column", 1, "--add-to", "m.npz", "-o", "m.npz")
    model = load_model("m.npz")
    assert (model.training["x_steps"], model.training["x_shape"]) == ([4, 8, 12], [3, 12])
    np.save("images.npy", rows.reshape(4, 3, 4))
    assert [result["label"] for result in results("m.npz", "images.npy")] == list("abcd")
    assert results("m.npz", "more.csv", "--columns", "2:13")[0]["label"] == "d"


def test_drawn_probes_take_the_shape_that_the_model_learnt():
    assocore("train", "x.txt", "y.txt", "--shape", "3x2", "-o", "m.npz")
    for text in ("###\n...\n\n#.#\n.#.\n", "1 1 1\n0 0 0\n\n1 0 1\n0 1 0\n"):
        Path("p.txt").write_text(text)
        assert [result["pair"] for result in results("m.npz", "p.txt")] == [1, 0]


def test_an_imported_matrix_gets_labels():
    np.save("w.npy", hebb(textbook().x, textbook().y))
    Path("labels.txt").write_text("even\nleft\n")
    assocore("import", "w.npy", "--patterns", "x.txt", "labels.txt", "-o", "m.npz")
    assert load_model("m.npz").y.tolist() == textbook().y.tolist()
    assert [result["label"] for result in results("m.npz", "probes.txt")] == ["even", "left", None]
    np.save("w.npy", np.zeros((4, 6)))
    done = assocore("import", "w.npy", "--patterns", "x.txt", "labels.txt", "-o", "m.npz", status=2)
    assert "cannot tell them apart" in done.stderr


def test_many_probes_get_a_summary():
    Path("many.txt").write_text("101010\n011000\n000111\n000111\n" * 250)
    text = assocore("recall", "model.npz", "many.txt").stdout
    assert len(text.splitlines()) < 10
    assert "Of 1,000 probes:\n  1,000 converged (100.0%)\n  500 ended on a stored pair" in text
    assert "probe 999: spurious" in assocore("recall", "model.npz", "many.txt", "--each").stdout


def test_traces_are_printed_in_batches_that_change_nothing(workspace):
    x, y = random_states(3, 256, 1), random_states(3, 2048, 2)
    save_model(train_hebb(x, y, Format(4, 1)), "m.npz")
    probes = random_states(1500, 256, 3)
    np.save("many.npy", probes)
    np.save("last.npy", probes[-1])
    done = capped(
        workspace, "recall", "m.npz", "many.npy", "--json", "--trace", status=0, memory=300 * MIB
    )
    found = json.loads(done.stdout)["results"]
    assert (len(found), found[-1]) == (1500, results("m.npz", "last.npy", "--trace")[0])
