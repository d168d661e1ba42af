"""The label table of a bundle, and the drivers that answer from it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from bundles import export, run

from assocore.fpga.bundle import BundleOptions
from assocore.fpga.driver import Driver
from assocore.fpga.manifest import check_bundle, write_bundle
from assocore.golden.hebb import train_hebb
from assocore.golden.probes import random_states, with_errors
from assocore.golden.recall import recall
from assocore.quant import Format
from assocore.quant.packing import hex_image, pack_bits
from assocore.spec.config import core_config
from assocore.spec.labels import LabelTable, label_codes

AWKWARD = (
    'say "hi"',
    "it's C:\\new\\",
    "*/ #error /* //",
    "what??/",
    "??= ??) ??!",
    "two\nlines\r\n\ttab",
    "| **bold** `code` <b>",
    "naïve 猫 🐈7",
    "%s {{ 1 + 1 }} {% raw %}",
    "zero\x001",
    "\udce9",
    "",
    "é" * 3000,
    "x" * 4095,
)


def labelled(labels, y):
    model = train_hebb(random_states(len(labels), 35), y, Format(2, 1))
    return replace(model, labels=labels)


def c_answers(model, states, folder, *compiler):
    export(model, folder, lanes=1)
    strict = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wconversion", "-trigraphs"]
    run(*compiler, *strict, "-I.", Path(__file__).with_name("labels.c"), "-o", "labels", cwd=folder)
    # All ones in the padding, which must not count.
    words = ~pack_bits(states < 0)
    (folder / "states").write_text(hex_image(words.reshape(-1, 1), 32))
    return [
        None if line == "none" else bytes.fromhex(line).decode(errors="surrogatepass")[:-1]
        for line in run("sh", "-c", "./labels < states", cwd=folder).splitlines()
    ]


@pytest.mark.parametrize("compiler", [("cc", "-std=c99"), ("c++", "-std=c++11", "-xc++")])
def test_labels_stay_text_in_c(compiler, tmp_path):
    labels = (*AWKWARD, AWKWARD[0])
    model = labelled(labels, label_codes(labels))
    assert c_answers(model, model.y, tmp_path, *compiler) == list(labels)
    assert (tmp_path / "mem_labels.h").read_text().isascii()


def test_c_answers_as_the_table_does_at_every_distance_and_on_ties(tmp_path):
    codes = random_states(5, 70)
    codes[3] = codes[1]
    codes[3, -2:] *= -1
    model = labelled(tuple("abcde"), codes)
    table = LabelTable.of(model)
    states = np.vstack([with_errors(codes, k / 70, seed) for k in range(30) for seed in range(8)])
    expected = table.answer(states)
    assert set(expected) == {*"abcde", None}
    nearest = np.sort((states[:, None] != codes).sum(axis=2))
    assert {table.radius, table.radius + 1} <= set(nearest[:, 0].tolist())
    assert ((nearest[:, 0] == nearest[:, 1]) & (nearest[:, 0] <= table.radius)).any()
    assert c_answers(model, states, tmp_path, "cc", "-std=c99") == expected


def test_new_labels_leave_the_starters_alone_and_the_table_goes_with_the_labels(tmp_path):
    model = labelled(("a", "b"), label_codes("ab"))
    export(model, tmp_path, lanes=1)
    survey = check_bundle(replace(model, labels=("c", "assocore_bundle")), tmp_path)
    assert set(survey.stale) == {"mem.npz", "mem_model.h", "mem_model.bin", "mem_labels.h"}
    survey = write_bundle(replace(model, labels=None), tmp_path, BundleOptions("mem", lanes=1))
    assert survey.surplus == ["mem_labels.h"]


def test_the_python_driver_answers_from_the_model_that_it_has():
    model = labelled(("a", "b"), label_codes("ab"))
    recalls = recall(model, np.vstack([model.x, -model.x[0]]))
    assert Driver(None, model, core_config(model)).labels(recalls) == ["a", "b", None]
