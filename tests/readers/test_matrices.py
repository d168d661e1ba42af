import numpy as np
import pytest

from assocore.base.errors import AssocoreError
from assocore.readers.matrices import read_matrix, read_vector


@pytest.fixture
def saved(tmp_path):
    def save(content):
        if isinstance(content, str):
            (path := tmp_path / "w.csv").write_bytes(content.encode())
        else:
            np.save(path := tmp_path / "w.npy", content)
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        "0.5,-1,2\n3,0,-0.25",
        "\ufeff0.5,-1,+2\r\n\r\n3,0,\N{MINUS SIGN}.25\r\n,,\r\n",
        "# numpy\n5.0e-01 -1.0e+00  2.0e+00\n3.0E0 0.0 -2.5e-01\n",
        "0,5;-1;2\n3;0;-0,25\n",
        "Weights of run 3\nx0\tx1\tx2\n0.5\t-1\t2\n3\t0\t-0.25\n",
        ",0,1,2\n0,0.5,-1,2\n1,3,0,-0.25\n",
        '"V1" "V2" "V3"\n"1" 0.5 -1 2\n"2" 3 0 -0.25\n',
        '"0,5",-1,2\n3,0,"-0,25"\n',
        "0,1,2\n0.5,-1,2\n3,0,-0.25\n",
        '"","V1","V2","V3"\n"1",0.5,-1,2\n"2",3,0,-0.25\n',
    ],
)
def test_a_matrix_as_people_save_it(saved, text):
    assert read_matrix(saved(text)).tolist() == [[0.5, -1, 2], [3, 0, -0.25]]


@pytest.mark.parametrize(
    ("text", "options", "matrix"),
    [
        ("1,2,3\n5,-2,7\n", {"header": True}, [[5, -2, 7]]),
        ("1,2,3\n5,-2,7\n", {"header": False}, [[1, 2, 3], [5, -2, 7]]),
        ("10,20\n5,-2\n", {"header": True}, [[5, -2]]),
        ("a,b\n5,-2\n", {"header": True}, [[5, -2]]),
        ("1,5\n2,4\n3,8\n", {"index": True}, [[5], [4], [8]]),
        ("1,5\n2,4\n3,8\n", {"index": False}, [[1, 5], [2, 4], [3, 8]]),
        ("1,250\t2\n", {"comma": "decimal"}, [[1.25, 2]]),
        ("1,250\t2\n", {"comma": "thousands"}, [[1250, 2]]),
        ("0,5 -1,5\n", {"comma": "decimal"}, [[0.5, -1.5]]),
        # The option may be meant for the thresholds beside it.
        ("5,-2,7\n", {"comma": "decimal"}, [[5, -2, 7]]),
    ],
)
def test_an_option_settles_each_doubt(saved, text, options, matrix):
    assert read_matrix(saved(text), **options).tolist() == matrix


def test_a_column_of_decimal_commas_is_in_doubt(saved):
    path = saved("0,5\n-1,5\n")
    with pytest.raises(AssocoreError, match="--comma decimal or --comma separator"):
        read_vector(path)
    assert read_vector(path, comma="decimal").tolist() == [0.5, -1.5]
    assert read_vector(path, comma="separator").tolist() == [0, 5, -1, 5]


def test_whole_numbers_that_count_up_are_weights(saved):
    assert read_matrix(saved("0,1,2\n3,4,5\n")).tolist() == [[0, 1, 2], [3, 4, 5]]


@pytest.mark.parametrize(
    "content",
    [
        "1,2,3",
        "bias\n1\n2\n3\n",
        "1;2\n3;\n",
        '""\n1\n2\n3\n',
        "0;1\n1;2\n2;3\n",
        [1, 2, 3],
        [[1], [2], [3]],
    ],
)
def test_a_vector_in_any_direction(saved, content):
    assert read_vector(saved(content)).tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no numbers"),
        ("1,2,4\n3,4\n", "line 2, column 3: the row has 2"),
        ("1,2\n3\n", "line 1: the comma"),
        ("a,b,c\n1,2,\n", "line 2, column 3: a named column"),
        ("0,1,2\n5,-2,7\n", "line 1 may number the columns.*--no-header"),
        ("1,2,3\n5,-2,7.5\n", "line 1 may number the columns"),
        ("0,1\n0.5,2.5\n", "line 1 may number the columns"),
        ("a,1,2,3\nb,5,-2,7\n", "line 1 may number the columns"),
        ("neuron,a,b\n0,5,-2\n1,-4,6\n", "may number the rows; give --index"),
        ("1,5\n2,-4\n3,8\n", "may number the rows"),
        ("a,5,2\nb,-4,1\n", "'a' is not a number.*--index"),
        ("1,250\t2\n3\t4,500\n", "'1,250'.*--comma decimal or --comma thousands"),
        ("1,250\t0.5\n", "give --comma thousands"),
        ("1.250;0,5\n", "same decimal mark"),
        ("0,5 1,5\n", "--comma decimal"),
        ("1,,2\n", "line 1, column 2: an empty cell"),
        (",1.5,2\n3,4,5\n", "line 1, column 1: an empty cell"),
        (",1,2\n3,4,5\n", "line 1, column 1: an empty cell"),
        ("nan,nan\n1,2\n", "line 1, column 1: 'nan'"),
        ("x,2\n1,2\n", "line 1, column 1: 'x'"),
        ("1,2\n1_0,1e999\n", "line 2, column 1"),
        ("1,2\n1,1e999\n", "line 2, column 2"),
        ("1\n" * 8193, "8,192"),
        ([1.0, 2.0], "must be a matrix"),
        ([[1, np.inf]], r"index \[0, 1\]: inf"),
        ([[1j]], "not real numbers"),
        (np.array([[None]]), "not a readable"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_bad_matrices(saved, content, cause):
    with pytest.raises(AssocoreError, match=cause):
        read_matrix(saved(content))
