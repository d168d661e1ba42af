from dataclasses import replace

import numpy as np
import pytest
from support import textbook

from assocore.base.errors import AssocoreError
from assocore.golden.probes import random_states
from assocore.spec.labels import LabelTable, label_codes


def numbers(count):
    return [str(number) for number in range(count)]


def separation(codes):
    """The least distance among the codes, the constant states and the complements of all."""
    words = np.vstack([codes, np.ones(codes.shape[1])]).astype(np.float32)
    overlaps = np.abs(words @ words.T)
    np.fill_diagonal(overlaps, 0)
    return (codes.shape[1] - overlaps.max()) / 2


@pytest.mark.parametrize(
    ("count", "asked", "bits", "distance"),
    [
        (2, None, 64, 32),
        (26, None, 64, 32),
        (63, None, 64, 32),
        (64, None, 128, 64),
        (2000, None, 512, 240),
        (63, 8, 8, 2),
        (1023, 32, 32, 12),
        (2000, 64, 64, 24),
        *((7, 1 << power, 1 << power, 1 << power - 1) for power in range(3, 14)),
    ],
)
def test_codes_are_far_apart(count, asked, bits, distance):
    codes = label_codes(numbers(count), asked)
    assert (codes.shape, codes.dtype, separation(codes)) == ((count, bits), np.int8, distance)


def test_codes_follow_the_labels_and_the_seed():
    codes = label_codes(["a", "b", "a"])
    assert np.array_equal(codes[0], codes[2])
    assert np.array_equal(codes, label_codes(["a", "b", "a"]))
    assert not np.array_equal(codes, label_codes(["a", "b", "a"], seed=1))


def test_new_labels_keep_their_distance_and_leave_old_codes_alone():
    old = LabelTable.new(numbers(30))
    new = old.extended(numbers(63), seed=5)
    assert np.array_equal(new.encode(old.labels), old.codes)
    assert (len(new.labels), separation(new.codes)) == (63, 32)


def test_a_label_is_given_up_to_the_radius():
    table = LabelTable.new(numbers(26))
    states = np.tile(table.codes[7], (65, 1)) * np.where(np.tri(65, 64, -1), -1, 1)
    answers = table.answer(states)
    assert answers[:17] == ["7"] * 16 + [None]
    assert table.answer([np.ones(64), -np.ones(64), -table.codes[3]]) == [None] * 3


def test_a_tie_gives_no_label():
    codes = np.ones((2, 64), np.int8)
    codes[0, 0] = codes[1, 1] = -1
    assert LabelTable(("a", "b"), codes).answer([np.ones(64), codes[1]]) == [None, "b"]


@pytest.mark.parametrize(("count", "bits"), [(26, 64), (1000, 32), (20, 16)])
def test_random_states_rarely_get_a_label(count, bits):
    answers = LabelTable.new(numbers(count), bits).answer(random_states(10_000, bits, seed=1))
    assert answers.count(None) >= 9980


def test_a_models_table():
    table = LabelTable.of(replace(textbook(), labels=("b", "a")))
    assert (table.labels, table.codes.tolist()) == (("b", "a"), textbook().y.tolist())
    for labels, message in ((None, "no labels"), (("a", "a"), "two different codes")):
        with pytest.raises(AssocoreError, match=message):
            LabelTable.of(replace(textbook(), labels=labels))


@pytest.mark.parametrize(("count", "bits", "message"), [(64, 8, "at most 63"), (2, 48, "of two")])
def test_impossible_widths_are_refused(count, bits, message):
    with pytest.raises(AssocoreError, match=message):
        label_codes(numbers(count), bits)
