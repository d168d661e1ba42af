"""The C driver scores and rejects exactly as Python does."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from bundles import run

from assocore.fpga.bundle import driver_files
from assocore.golden.probes import random_states, with_errors
from assocore.golden.recall import recall
from assocore.golden.success import labels_of
from assocore.golden.train import train
from assocore.quant.packing import hex_image, pack_bits
from assocore.spec import registers as regs
from assocore.spec.config import core_config

RANDOM = np.random.default_rng(0)
# From thin to nearly solid, so that some compete with the blank state and some are excused.
X = np.where(RANDOM.random((6, 70)) < [[0.05], [0.15], [0.25], [0.5], [0.8], [0.95]], 1, -1)
Y = random_states(6, 37, RANDOM)


def projection(x, y):
    return y.T @ np.linalg.pinv(x.T)


def product():
    return train(X[:4], Y[[0, 1, 1, 2]], kind="product", rule="paper", hidden=6, target=0)


MODELS = {
    "pairs": lambda: train(X, Y[[0, 1, 2, 3, 4, 4]], rule=projection),
    "labels": lambda: train(X, labels=list("abcadb"), rule=projection),
    "hopfield": lambda: train(X, rule=projection),
    "product": product,
    "no patterns": lambda: replace(train(X, Y, rule=projection), x=None, y=None),
    "no threshold": lambda: train(X, labels=list("abcdef"), rule=projection, min_score="none"),
}


def probes_of(patterns):
    noisy = [with_errors(patterns, k / 40, seed) for k in range(20) for seed in range(2)]
    thinned = [np.where(RANDOM.random(patterns.shape) < k / 5, -1, patterns) for k in range(6)]
    return np.vstack([*noisy, *thinned, -np.vstack(thinned)])


def in_c(model, start, probes, mask, recalls, folder, *options):
    config, kind = core_config(model), model.memory
    for name, text in driver_files(model, config, "mem").items():
        (folder / name).write_text(text)
    strict = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wconversion", "-I.", *options]
    strict += [f"-DDIRECTION={'(int)from_y,' * kind.bidirectional}"]
    strict += [f"-DLIMIT={'64,' * kind.recurrent}", *["-DLABELS"] * bool(model.labels)]
    run("cc", *strict, Path(__file__).with_name("judge.c"), "-o", "judge", cwd=folder)
    status = [regs.result_status(config).encode(converged=done) for done in recalls.converged]
    # A probe's padding and its unknown bits are all ones, which must not count.
    columns = [
        np.full(len(probes), start == "y"),
        ~pack_bits((probes < 0) & ~mask),
        pack_bits(mask),
    ]
    columns += [pack_bits(getattr(recalls, layer) > 0) for layer in config.result_layers]
    words = np.column_stack([*columns, np.zeros(len(probes)), status]).astype(np.uint32)
    (folder / "cases").write_text(hex_image(words.reshape(-1, 1), 32))
    return [line.split() for line in run("sh", "-c", "./judge < cases", cwd=folder).splitlines()]


def in_python(model, recalls):
    labels = [labels_of(model, recalls)] if model.labels else []
    rows = zip(recalls.score, recalls.accepted.astype(int), *labels, strict=True)
    return [list(map(str, row)) for row in rows]


@pytest.mark.parametrize("name", MODELS)
def test_c_gives_the_scores_verdicts_and_labels_of_python(name, tmp_path):
    model = MODELS[name]()
    for start in model.starts:
        probes = probes_of(X if start == "x" else Y if model.y is None else model.y)
        shares = RANDOM.choice([0, 0, 0, 0.3, 0.6, 0.97, 1], (len(probes), 1))
        mask = RANDOM.random(probes.shape) < shares * model.memory.unknown_bits
        recalls = recall(model, probes, start=start, mask=mask, max_half_steps=4)
        assert len(set(recalls.score)) > 5
        assert len(set(recalls.accepted)) == (1 if model.min_score is None else 2)
        found = in_c(model, start, probes, mask, recalls, tmp_path, "-std=c99")
        assert found == in_python(model, recalls)


def test_a_copy_of_the_table_takes_another_threshold(tmp_path):
    model, probes = MODELS["labels"](), probes_of(X)
    strict = recall(model.rejecting(66), probes)
    assert 0 < strict.accepted.sum() < recall(model, probes).accepted.sum()
    found = in_c(model, "x", probes, probes == 0, strict, tmp_path, "-DMIN_SCORE=66", "-xc++")
    assert found == in_python(model, strict)
