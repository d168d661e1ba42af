"""Tables with labels, one-hot columns or real values, and folders of classes."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from assocore.base.errors import AssocoreError
from assocore.golden.train import train
from assocore.spec.dataset import read_dataset
from assocore.spec.model_file import load_model, save_model
from assocore.spec.patterns import read_patterns, read_probes
from assocore.spec.states import state_string

X = ["1010", "0011", "0110"]


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, name="t.csv"):
    Path(name).write_text(text)
    return name


def strings(states):
    return list(map(state_string, states))


@pytest.mark.parametrize(
    ("text", "column", "labels"),
    [
        ("label,p0,p1,p2,p3\n0,1,0,1,0\n1,0,0,1,1\n1,0,1,1,0\n", "label", ("0", "1", "1")),
        ('a;b;c;d;Class\n1;0;1;0;007\n0;0;1;1;"a;b"\n0;1;1;0;é\n', "class", ("007", "a;b", "é")),
        ("cat 1 0 1 0\ndog 0 0 1 1\nNA 0 1 1 0\n", 1, ("cat", "dog", "NA")),
        ("# y,p0,p1,p2,p3\n0,1,0,1,0\n1,0,0,1,1\n1,0,1,1,0\n", "y", ("0", "1", "1")),
        ("7,1010\n8,0011\n9,0110\n", 1, ("7", "8", "9")),
        (",label,0,1,2,3\n0,a,1,0,1,0\n1,b,0,0,1,1\n2,c,0,1,1,0\n", "label", ("a", "b", "c")),
    ],
)
def test_a_label_column(text, column, labels):
    with pytest.raises(AssocoreError, match="--label-column"):
        read_dataset(saved(text))
    data = read_dataset("t.csv", label_column=column)
    assert (strings(data.x), data.labels) == (X, labels)
    assert strings(read_patterns("t.csv", label_column=column)) == X


def test_no_labelled_row_is_dropped_as_a_heading():
    with pytest.raises(AssocoreError, match="--no-header"):
        read_dataset(saved("0,1,2\n1,1,0\n"), label_column=3)
    assert read_dataset("t.csv", label_column=3, header=False).labels == ("2", "0")
    with pytest.raises(AssocoreError, match="has 4 labels"):
        read_dataset(saved("\n".join(X), "x.txt"), saved("a,1\nb,2\nc,3\nd,4\n"), label_column=2)


def test_a_label_that_starts_like_a_comment_loses_no_row():
    with pytest.raises(AssocoreError, match=r"line 2 .* comment"):
        read_dataset(saved("a,1,0,1,0\n#,0,0,1,1\nc,0,1,1,0\n"), label_column=1)
    data = read_dataset(saved('a,1,0,1,0\n"#",0,0,1,1\nc,0,1,1,0\n'), label_column=1)
    assert (strings(data.x), data.labels) == (X, ("a", "#", "c"))


def test_a_column_unlike_its_neighbours_is_in_doubt():
    saved("x1,x2,x3,y\n" + "".join(",".join(row) + "\n" for row in X))
    with pytest.raises(AssocoreError, match=r"column 4, 'y'.*--label-column 4.*--columns"):
        read_patterns("t.csv")
    assert strings(read_patterns("t.csv", columns="1:4")) == strings(read_patterns("t.csv", 4)) == X


@pytest.mark.parametrize("name", ["t.csv", "bits.txt", "t.npy"])
def test_one_hot_columns(name):
    table = np.hstack([[list(map(int, row)) for row in X], np.eye(3)])
    np.savetxt("t.csv", table, "%.4f")
    np.savetxt("bits.txt", table, "%d", "")
    np.save("t.npy", table)
    for options in ({"columns": "1:4", "y_columns": "5:7"}, {"y_columns": (5, 7), "shape": "2x2"}):
        data = read_dataset(name, **options)
        assert (strings(data.x), strings(data.y)) == (X, ["100", "010", "001"])


def test_the_columns_of_y_are_in_its_own_file_if_it_has_one():
    saved("\n".join(X), "x.txt")
    saved("id,kind,a,b\n5,cat,1,0\n6,dog,0,1\n7,cat,1,1\n")
    assert read_dataset("x.txt", "t.csv", label_column="kind").labels == ("cat", "dog", "cat")
    assert strings(read_dataset("x.txt", "t.csv", y_columns="3:4").y) == ["10", "01", "11"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": "0:2"}, "counted from 1"),
        ({"columns": "3:2"}, "counted from 1"),
        ({"columns": "2:9"}, "ends at 9, but t.csv has 3 columns"),
        ({"label_column": "d"}, "no column 'd'"),
        ({"label_column": 4}, "no column '4'"),
        ({"label_column": 1, "columns": "1:2"}, "includes the label"),
        ({"label_column": 1, "y_columns": "3:3"}, "not both"),
        ({"y_columns": "1:3"}, "no columns left"),
        ({"shape": "3"}, "WIDTHxHEIGHT"),
        ({"shape": "100x100"}, "8,192"),
        ({"levels": 4000}, "12,000 neurons"),
        ({"levels": -1}, "--levels"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message):
    with pytest.raises(AssocoreError, match=message):
        read_dataset(saved("a,b,c\n1,0,1\n0,0,1\n"), **options)


def grey_model(levels):
    data = read_dataset(saved("0,40,80\n80,20,0\n"), levels=levels)
    return train(data.x, rule="hebb", record=data.record)


def test_steps_divide_the_whole_range_evenly():
    with pytest.raises(AssocoreError, match="--levels"):
        read_patterns(saved("0,40,80\n80,20,0\n"))
    model = grey_model(3)
    assert model.training["x_steps"] == [20, 40, 60]
    assert strings(model.x) == ["000110111", "111100000"]
    with pytest.raises(AssocoreError, match="no range"):
        read_patterns(saved("5,5,5\n5,5,5\n"), levels=1)


def test_a_model_keeps_its_steps_and_applies_them_to_probes():
    save_model(grey_model(3), "m.npz")
    model = load_model("m.npz")
    assert strings(read_probes(saved("19,20,45\n"), model)) == ["000100110"]
    assert strings(read_probes(saved("000100110\n"), model)) == ["000100110"]
    with pytest.raises(AssocoreError, match="trained with --levels 3, not 2"):
        read_probes("t.csv", model, levels=2)
    with pytest.raises(AssocoreError, match="2 values, but the layer takes 3"):
        read_probes(saved("19,20\n"), model)


def test_steps_give_a_model_the_new_version():
    for model, version in (
        (grey_model(1), 2),
        (train([[1, 0, 1]], rule="hebb", min_score="none"), 1),
    ):
        save_model(model, "m.npz")
        with np.load("m.npz") as entries:
            assert entries["format_version"] == version


def test_probes_on_another_scale_are_in_doubt():
    model = grey_model(1)
    for text in ("0,1,1\n", "0.1,0.9,0.5\n"):
        with pytest.raises(AssocoreError, match="first step is 40"):
            read_probes(saved(text), model)
        assert strings(read_probes("t.csv", model, levels=1)) == ["000"]
    assert strings(read_probes(saved("0,1,1\n"), model, levels=0)) == ["011"]
    assert strings(read_probes(saved("011\n"), model)) == ["011"]


def picture(path, bits):
    Path(path).parent.mkdir(exist_ok=True, parents=True)
    Image.fromarray(np.array(list(bits)).reshape(2, 2) == "0").save(path)


def test_a_subfolder_for_each_class():
    for path, bits in zip(("pets/cat/2.png", "pets/cat/10.png", "pets/dog/2.png"), X, strict=True):
        picture(path, bits)
    data = read_dataset("pets")
    assert (strings(data.x), data.labels) == (X, ("cat", "cat", "dog"))
    assert read_dataset("pets", labels=False).y is None
    with pytest.raises(AssocoreError, match="subfolders of pets are its labels"):
        read_dataset("pets", saved("a\nb\nc\n"))
    picture("pets/stray.png", X[0])
    with pytest.raises(AssocoreError, match="only a folder of them for each class"):
        read_dataset("pets")


@pytest.fixture
def numbered():
    for name, bits in zip(("i1", "i2", "i10"), X, strict=True):
        picture(f"x/{name}.png", bits)


@pytest.mark.usefixtures("numbered")
@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("one\ntwo\nten\n", {"order": "natural"}),
        ("one\nten\ntwo\n", {"order": "lexical"}),
        ("one,i1.png\nten,i10.png\ntwo,i2.png\n", {}),
        ("i10.png ten\ni1.png one\ni2.png two\n", {}),
        (",file,label\n0,i10.png,ten\n1,i1.png,one\n2,i2.png,two\n", {}),
        ("file,set,class\ni1,a,one\ni10,a,ten\ni2,b,two\n", {"label_column": "class"}),
    ],
)
def test_labels_find_their_images(text, options):
    assert read_dataset("x", saved(text), **options).labels == ("one", "two", "ten")


@pytest.mark.usefixtures("numbered")
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("one\nten\ntwo\n", "sort in two ways.*name,label.*--order"),
        ("10\n11\n01\n", "sort in two ways"),
        ("i1 one\ni10 ten\ni2 two\n", "write each row as name,label"),
    ],
)
def test_a_list_that_may_follow_its_images_in_two_ways_is_refused(text, message):
    with pytest.raises(AssocoreError, match=message):
        read_dataset("x", saved(text))


@pytest.mark.usefixtures("numbered")
def test_the_order_pairs_a_table_with_a_folder_on_either_side():
    saved("00\n11\n01\n")
    assert strings(read_dataset("x", "t.csv", order="lexical").y) == ["00", "01", "11"]
    assert strings(read_dataset("t.csv", "x", order="lexical").y) == [X[0], X[2], X[1]]
