from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import EXAMPLES, textbook

from assocore.base.errors import AssocoreError
from assocore.spec.dataset import read_dataset
from assocore.spec.labels import LabelTable


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("x.txt").write_text("# three\n100\n\n010\n001\n")
    images("x", "a.png", "b 2.png", "c.png")


def images(folder, *names, shape=(2, 3)):
    """Image number k has one black pixel, number k."""
    Path(folder).mkdir()
    for name, ink in zip(names, np.eye(6, dtype=bool), strict=False):
        Image.fromarray(~ink.reshape(shape)).save(Path(folder, name))


def with_y(text, name="y.csv", x="x.txt", **options):
    Path(name).write_bytes(text.encode())
    return read_dataset(x, name, **options)


def test_the_example_letters():
    data = read_dataset(EXAMPLES / "upper.csv", EXAMPLES / "letters.txt")
    assert ("".join(data.labels), data.y.shape) == ("ABCDEFGHIJKLMNOPQRSTUVWXYZ", (26, 64))


def test_patterns_are_named_by_their_place():
    data = read_dataset("x.txt")
    assert (data.y, data.record) == (None, {})
    assert data.names == ("x.txt, line 2", "x.txt, line 4", "x.txt, line 5")
    Path("regular.txt").write_text("title\n10\n01\n")
    assert read_dataset("regular.txt").names == ("regular.txt, line 2", "regular.txt, line 3")


def test_folders_pair_by_stem():
    images("y", "c.bmp", "a.pbm", "b 2.PNG", shape=(3, 2))
    data = read_dataset("x", "y")
    assert (data.x.argmax(axis=1).tolist(), data.y.argmax(axis=1).tolist()) == (
        [0, 1, 2],
        [1, 2, 0],
    )
    assert data.names == ("x/a.png", "x/b 2.png", "x/c.png")
    assert data.record == {"x_shape": [2, 3], "y_shape": [3, 2], "names": ["a", "b 2", "c"]}


def test_accents_pair_however_they_are_stored():
    images("composed", "\xe9.png")
    images("apart", "e\u0301.png")
    assert len(read_dataset("composed", "apart").y) == 1


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a.png", "b 2.png", "d.png"], "only x has 'c' and only y has 'd'"),
        (["A.png", "b 2.png", "c.png"], "only x has 'a' and only y has 'A'"),
        (["a.png", "a.bmp", "b 2.png", "c.png"], "y/a.bmp and y/a.png have the same name"),
    ],
)
def test_unmatched_and_doubled_names_are_refused(names, message):
    images("y", *names)
    with pytest.raises(AssocoreError, match=message):
        read_dataset("x", "y")


@pytest.mark.parametrize(
    ("name", "text", "labels"),
    [
        ("y.txt", "cat\ndog\ncat", ("cat", "dog", "cat")),
        ("y.csv", '\ufeffLabel\r\n"cat"\r\n\r\n dog \r\n,\r\ncat,\r\n', ("cat", "dog", "cat")),
        ("y.csv", "My pets;;\nclass name;;\ncat;;\n;;\ndog;;\nfox;;\n", ("cat", "dog", "fox")),
        ("y.txt", "# pets\ncat\n# more\n#\n#1\n", ("cat", "#", "#1")),
        ("y.txt", "Buchstabe\nA\nB\nC\n", ("A", "B", "C")),
        ("y.txt", "name\ntitle\n# a\n", ("name", "title", "# a")),
        ("y.txt", '"label"\n,\n;\n', ("label", ",", ";")),
        ("y.txt", 'Doe, J.\n5" disk\na;b\n', ("Doe, J.", '5" disk', "a;b")),
        ("y.csv", '"Doe, J."\n"say ""hi"""\n"a;b"\n', ("Doe, J.", 'say "hi"', "a;b")),
        ("y.csv", "7\n1\n027\n", ("7", "1", "027")),
        ("y.csv", "0\n1\n2\n", ("0", "1", "2")),
        ("y.txt", "0.000000000000000000e+00\n1.1000000e+01\n2.0000000e+00\n", ("0", "11", "2")),
        ("y.csv", ",0\n0,4\n1,1\n2,4\n", ("4", "1", "4")),
        ("y.csv", '"","x"\n"1","cat"\n"2","007"\n"3","a, b"\n', ("cat", "007", "a, b")),
        ("y.csv", "A\nB\n0\n", ("A", "B", "0")),
        ("y.csv", "猫\n\N{MINUS SIGN}\nNA\n", ("猫", "\N{MINUS SIGN}", "NA")),
    ],
)
def test_lists_of_labels(name, text, labels):
    data = with_y(text, name)
    assert data.labels == labels
    assert np.array_equal(data.y, LabelTable.new(labels).encode(labels))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cat\ndog\n", "has 2 labels, but x.txt has 3 patterns"),
        ("cat\ndog\nfox\nhen\n", "has 4 labels.*heading's line"),
        ("A\nB\nC\nD\n", "has 4 labels"),
        ("label\ncat\ndog\n", "line 1: if 'label' is a heading"),
        ("cat\nDoe, J.\ndog\n", r"line 2, column 2: 'J\.' follows the label"),
        ('cat\n"dog\nfox\n', "line 2, column 1 has a stray quote"),
        ("cat\n" + "o" * 2000 + "\nfox\n", "line 2, column 1: a label of 2,000"),
        ("10\n01\n", "x.txt has 3 patterns and y.csv has 2"),
        ("", "holds no patterns"),
        # Damaged patterns.
        ("1010\n1O10\n0021\n", "line 2, column 2: 'O'.*--labels"),
        ("1010\n101\n0011\n", "line 2, column 4"),
        ("1010\n1210\n0011\n", "line 2, column 2: '2'.*--labels"),
        ("1\n10\n11\n", "line 2, column 2: .*--labels"),
        ("letter\nB\nP\n", "line 1: if 'letter' is a heading.*--no-header"),
        ("charlie\nbob\nal\ndan\n", "has 4 labels"),
        ("1,5\n2,7\n3,5\n", "give --label-column"),
        ("0 255\n255 0\n0 0\n", "line 1, column 2: '255'"),
        ("0.3;0.7\n0.2;0.8\n0.5;0.5\n", "line 1, column 1: '0.3'"),
    ],
    ids=lambda value: value[:20],
)
def test_doubtful_files_are_refused(text, message):
    with pytest.raises(AssocoreError, match=message):
        with_y(text)


def test_the_caller_can_say_what_y_holds():
    assert with_y("10\n01\n11\n").labels is None
    assert with_y("10\n01\n11\n", labels=True).labels == ("10", "01", "11")
    assert with_y("0\n1\n2\n", label_bits=16).y.shape == (3, 16)
    with pytest.raises(AssocoreError, match="holds no patterns"):
        with_y("a\nb\nc\n", labels=False)
    with pytest.raises(AssocoreError, match="text file"):
        read_dataset("x", "x", labels=True)


def test_labels_extend_a_table():
    table = LabelTable.new(["dog", "1"], 32)
    data = with_y("1\n0\n1\n", table=table)
    assert table.answer(data.y) == ["1", None, "1"]


@pytest.mark.parametrize(
    "text",
    [
        "one\ntwo, too\n3\n",
        'c,3\na,one\nb 2,"two, too"\n',
        "Pets\nfile;label\nx/c.png;3\nx\\a.png;one\nb 2.png;two, too\n",
        "# note\nc.png\t3\na.png\tone\nb 2.png\ttwo, too\n",
    ],
)
def test_labels_for_a_folder(text):
    for name in ("y.txt", "x/y.txt"):
        assert with_y(text, name, x="x").labels == ("one", "two, too", "3")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,one\nc,three\n", "only x has 'b 2'"),
        ("d,four\na,one\nb 2,two\nc,three\n", "only y.csv has 'd'"),
        ("a,one\nb 2,two\nc,three\na.png,one\n", "line 4, column 1: 'a' is also on line 1"),
        ("a,one\nb 2,\nc,three\n", "line 2, column 2: the label is missing"),
        ("a.png,\nb 2.png,\nc.png,\n", "line 1, column 2: the label is missing"),
        ("c\na\nb 2\n", "not in their order"),
        ("a,one,1\nb 2,two\nc,three\n", "line 1, column 3"),
    ],
)
def test_bad_rows_of_names_and_labels_are_refused(text, message):
    with pytest.raises(AssocoreError, match=message):
        with_y(text, x="x")


def test_the_record_of_added_pairs():
    record = read_dataset("x").record_after(textbook())
    assert record == {"x_shape": [2, 3], "names": ["", "", "a", "b 2", "c"]}
    with pytest.raises(AssocoreError, match="3 x 2 pixels, but layer x learnt images of 2 x 3"):
        read_dataset("x").record_after(replace(textbook(), training={"x_shape": [3, 2]}))
