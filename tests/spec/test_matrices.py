import numpy as np
import pytest

from assocore.base.errors import AssocoreError
from assocore.spec.matrices import read_matrix, read_vector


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
        "0,1,2\n0.5,-1,2\n3,0,-0.25\n",
        '"","V1","V2","V3"\n"1",0.5,-1,2\n"2",3,0,-0.25\n',
    ],
)
def test_a_matrix_as_people_save_it(saved, text):
    assert read_matrix(saved(text)).tolist() == [[0.5, -1, 2], [3, 0, -0.25]]


def test_whole_numbers_that_count_up_are_weights(saved):
    assert read_matrix(saved("0,1,2\n3,4,5\n")).tolist() == [[0, 1, 2], [3, 4, 5]]


@pytest.mark.parametrize(
    "content", ["1,2,3", "bias\n1\n2\n3\n", "1;2\n3;\n", [1, 2, 3], [[1], [2], [3]]]
)
def test_a_vector_in_any_direction(saved, content):
    assert read_vector(saved(content)).tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no numbers"),
        ("1,2,3\n3,4\n", "line 2, column 3: the row has 2"),
        ("1,2\n3\n", "line 1, column 1"),
        ("a,b,c\n1,2,\n", "line 2, column 3: a named column"),
        ('"V1","V2"\n"1",0.5,2\n', "names the rows"),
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
