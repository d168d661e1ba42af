"""Unknown bits in users' files: probes may have them, and stored patterns may not."""

from dataclasses import replace

import numpy as np
import pytest

from assocore.base.errors import AssocoreError
from assocore.golden.train import train
from assocore.spec.dataset import read_dataset
from assocore.spec.patterns import read_mask, read_patterns, read_probes

MODEL = train([[1, 0, 1, 0, 1, 0], [1, 1, 1, 0, 0, 0]], rule="hebb")
REALS = replace(MODEL, training={"x_steps": [2.0, 4.0]})
N = np.nan
MEANT = [[N, N, N, 1, -1, 1], [1, N, -1, N, N, N], [N] * 6]
TEXTS = {
    "bit strings": ("???101\n1?0???\n??????\n", {}),
    "a heading": ("a,b,c,d,e,f\r\n?,?,?,1,0,1\r\n1,?,0,?,?,?\r\n?,?,?,?,?,?\r\n", {}),
    "signs": ("? ? ? 1 -1 1\n1 ? -1 ? ? ?\n? ? ? ? ? ?\n", {}),
    "labels": ("why?,???101\n?,1?0???\nb,??????\n", {"label_column": 1}),
    "blocks": ("???\n101\n\n1?0\n???\n\n???\n???\n", {"shape": "3x2"}),
    "blocks of cells": ("? ? ?\n1 0 1\n\n1 ? 0\n? ? ?\n\n? ? ?\n? ? ?\n", {"shape": "3x2"}),
}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "file.txt"


@pytest.mark.parametrize("name", TEXTS)
def test_a_question_mark_is_unknown_in_a_probe_and_refused_in_a_pattern(name, file):
    text, options = TEXTS[name]
    file.write_text(text)
    np.testing.assert_array_equal(read_probes(file, MODEL, **options), MEANT)
    np.testing.assert_array_equal(read_patterns(file, **options), MEANT)
    with pytest.raises(AssocoreError, match=r"line \d has unknown bits, which only a probe"):
        read_dataset(file, **options)


def test_a_drawn_probe_may_have_unknown_pixels_and_the_caption_question_mark(file):
    file.write_text("A\n???\n#.#\n?\n#?.\n???\nC\n???\n???\n")
    np.testing.assert_array_equal(read_probes(file, MODEL, shape="3x2"), MEANT)


@pytest.mark.parametrize("save", [np.save, np.savetxt])
def test_nan_is_unknown_only_among_probes(save, tmp_path):
    save(path := tmp_path / ("p.npy" if save is np.save else "p.txt"), MEANT)
    np.testing.assert_array_equal(read_probes(path, MODEL), MEANT)
    with pytest.raises(AssocoreError, match="nan"):
        read_dataset(path)


@pytest.mark.parametrize("row", ["1,?,0,-1,1,1", "1,?,inf,0,1,1", "1,?,2,0,1,1", "1,??,0,0,1,1"])
def test_an_unknown_bit_excuses_no_other_value(row, file):
    file.write_text(row)
    with pytest.raises(AssocoreError, match="column"):
        read_probes(file, MODEL)


def test_partners_cannot_be_unknown(file, tmp_path):
    file.write_text("101010\n111000\n")
    (tmp_path / "y.txt").write_text("1??0\n?01?\n")
    with pytest.raises(AssocoreError, match=r"y\.txt, line 1 has unknown bits"):
        read_dataset(file, tmp_path / "y.txt", probes=True)


def test_an_unknown_real_value_makes_all_of_its_bits_unknown(file, tmp_path):
    file.write_text("3,?,5\n")
    np.save(tmp_path / "p.npy", [[3, N, 5]])
    for path in (file, tmp_path / "p.npy"):
        np.testing.assert_array_equal(read_probes(path, REALS), [[1, -1, N, N, 1, 1]])
    file.write_text("010\n")
    assert read_mask(file, REALS).tolist() == [[False, False, True, True, False, False]]
