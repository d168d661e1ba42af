"""Pictures in text."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from assocore.base.errors import AssocoreError
from assocore.spec.dataset import read_dataset
from assocore.spec.patterns import read_patterns
from assocore.spec.states import state_string

# Three wide and four high; the last has an empty row.
PICTURES = [
    ["111", "100", "110", "100"],
    ["010", "101", "111", "101"],
    ["010", "000", "010", "011"],
]
BITS = ["".join(rows) for rows in PICTURES]
MARKS = ["#.", "X-", "xo", "*.", "@_", "+-", "O.", "\N{FULL BLOCK}\N{MIDDLE DOT}", "* ", "# ", "10"]


def draw(marks, between="", above="", gap="", pictures=PICTURES):
    table = str.maketrans("10", marks)
    return between.join(
        above.format(number, "XAi"[number % 3])
        + "".join(gap.join(row.translate(table)) + "\n" for row in rows)
        for number, rows in enumerate(pictures)
    )


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "p.txt").write_bytes(text.encode())
        return list(map(state_string, read_patterns(tmp_path / "p.txt", **options)))

    return read


@pytest.mark.parametrize("marks", MARKS)
@pytest.mark.parametrize(
    ("between", "above"),
    [
        ("", ""),
        ("\n", ""),
        ("\n\n\n", ""),
        ("==========\n", ""),
        ("----------\n", ""),
        ("---\n", ""),
        ("", "Pattern {0}\n"),
        ("\n", "{0}\n"),
        ("\n", "{1}:\n"),
        ("", "# letter {1}\n"),
        ("\n", "--- {0} ---\n\n"),
    ],
)
def test_pictures_between_blank_lines_rules_or_captions(read, marks, between, above):
    text = draw(marks, between, above)
    assert read(text, shape="3x4") == read(text.replace("\n", "\r\n"), shape=(4, 3)) == BITS


@pytest.mark.parametrize(("marks", "gap"), [("#.", " "), ("10", " "), ("10", ","), ("10", "\t")])
def test_separated_pixels(read, marks, gap):
    assert read(draw(marks, "\n", "Letter {1}\n", gap), shape="3x4") == BITS


def test_a_caption_may_be_the_letter_that_the_ink_is(read):
    assert read(draw("X.", "", "{1}\n"), shape="3x4") == BITS


def test_trailing_spaces_may_be_gone_where_captions_tell_the_rows(read):
    def stripped(text):
        return "\n".join(line.rstrip() for line in text.split("\n"))

    assert read(stripped(draw("* ", "", "Pattern {0}\n")), shape="3x4") == BITS
    assert read(stripped(draw("* ", "\n", pictures=PICTURES[:2])), shape="3x4") == BITS[:2]
    with pytest.raises(AssocoreError, match="no whole p"):
        read(stripped(draw("* ", "\n")), shape="3x4")


@pytest.mark.parametrize(
    "text",
    [
        "".join(BITS),
        ",".join("".join(BITS)).replace("0", "-1"),
        "\n".join(BITS),
        "\n".join(BITS).translate(str.maketrans("10", "#.")),
        "".join(f"{' '.join(bits[:10])}\n{' '.join(bits[10:])}\n" for bits in BITS),
        "".join(f"{bits[:8]}\n{bits[8:]}\n" for bits in BITS),
    ],
)
def test_values_make_patterns_in_reading_order(read, text):
    assert read(text, shape="3x4") == BITS


@pytest.mark.parametrize("marks", MARKS)
@pytest.mark.parametrize(
    ("between", "above"), [("\n", ""), ("", "Pattern {0}\n"), ("", "{0}\n"), ("=====\n", "")]
)
def test_pictures_need_their_shape(read, marks, between, above):
    with pytest.raises(AssocoreError, match="--shape"):
        read(draw(marks, between, above))


def test_groups_of_patterns_are_told_from_pictures(read):
    assert len(read(draw("10", "\n"), shape="3x1")) == 12
    assert read(f"{BITS[0]}\n{BITS[1]}\n\n{BITS[2]}\n{BITS[0]}\n") == [*BITS, BITS[0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (draw("#.", "\n").replace("##.\n", "#?.\n"), r"line 3, column 2: '\?' is neither"),
        (draw("#.", "\n").replace("##.\n", "#s.\n"), "line 3, column 2: 's' is neither"),
        (draw("#.", "\n").replace("##.\n", "##\n"), "no whole p|line 3"),
        (draw("#.", "\n").replace("##.\n", ""), "line 1: a block of 3 x 3"),
        (draw("10", "\n").replace("110\n100\n\n", "110\n\n100\n"), "line 1: a block of 3 x 3"),
        (draw("10", "\n").replace("010\n", "10\n"), "no whole p|the row has"),
        (draw("X-", "---\n", pictures=PICTURES[:1] * 5), "rules may be rows"),
        ("1,0,1,0,1,0,1,0,1,0,1,0,1\n" * 12, "12 rows of 13 values.*--label-column"),
        ("1010101010101", "no whole patterns of 3 x 4"),
    ],
)
def test_damaged_pictures_are_refused(read, text, message):
    with pytest.raises(AssocoreError, match=message):
        read(text, shape="3x4")


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(
    arrays(bool, st.tuples(st.integers(1, 5), st.integers(2, 5), st.integers(2, 5))),
    st.sampled_from(MARKS),
    st.sampled_from(["", "\n", "-----\n", "---\n", "####\n", "next\n"]),
    st.booleans(),
)
def test_a_drawing_is_read_rightly_or_refused(tmp_path_factory, ink, marks, between, strip):
    ink[:, 0, :2] = True, False
    pictures = [[state_string(row) for row in picture.astype(np.int8)] for picture in ink]
    text = draw(marks, between, pictures=pictures)
    path = tmp_path_factory.getbasetemp() / "drawn.txt"
    path.write_text("\n".join(line.rstrip() if strip else line for line in text.split("\n")))
    try:
        states = read_patterns(path, shape=ink.shape[1:])
    except AssocoreError:
        return
    assert (states > 0).tolist() == ink.reshape(len(ink), -1).tolist()


@pytest.mark.parametrize("marks", ["#.", "* ", "10"])
def test_a_file_for_each_picture(tmp_path, marks):
    for name, rows in zip(("1.txt", "2.txt", "10.txt"), PICTURES, strict=True):
        (tmp_path / name).write_text(draw(marks, pictures=[rows]))
    with pytest.raises(AssocoreError, match="--shape"):
        read_dataset(tmp_path)
    data = read_dataset(tmp_path, shape="3x4")
    assert list(map(state_string, data.x)) == BITS
    assert data.record == {"x_shape": [4, 3], "names": ["1", "2", "10"]}


@pytest.mark.parametrize(
    ("text", "y", "labels"),
    [
        (draw("#.", "\n"), BITS, None),
        (draw("10", "", "Pattern {0}\n"), BITS, None),
        ("1,0,0\n0,1,0\n0,0,1\n", ["100", "010", "001"], None),
        ("10\n01\n11\n", ["10", "01", "11"], None),
        ("X\nO\n+\n", None, ("X", "O", "+")),
    ],
)
def test_the_shape_applies_to_y_unless_it_has_a_row_for_each_pattern(tmp_path, text, y, labels):
    (tmp_path / "x.txt").write_text(draw("#.", "\n"))
    (tmp_path / "y.txt").write_text(text)
    data = read_dataset(tmp_path / "x.txt", tmp_path / "y.txt", shape="3x4")
    assert data.labels == labels
    assert labels or list(map(state_string, data.y)) == y
