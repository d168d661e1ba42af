import io
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assocore.base.errors import AssocoreError
from assocore.spec.patterns import read_patterns
from assocore.spec.states import as_states, state_string

ROWS = [[1, -1, 1], [-1, -1, 1]]


@pytest.fixture
def read(tmp_path):
    def read(content, name="patterns.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_patterns(tmp_path / name, **options)

    return read


def npy(*arrays):
    buffer = io.BytesIO()
    for array in arrays:
        np.save(buffer, array)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "101\n001",
        '"101"\n"001"\n',
        " 101 \n\n  \n001\t\n",
        "\ufeff1,0,1\r\n0,0,1\r\n",
        "1,0,1\r0,0,1\r",
        "1,-1,1\n-1,-1,1\n",
        "+1, -1, +1\n\N{MINUS SIGN}1, -1, +1\n",
        " 1 -1  1\n-1 -1  1\n",
        "1\t0\t1\n0\t0\t1\n",
        "1|0|1\n0|0|1\n",
        "1,0;0,0;1,0\n0,0;0,0;1,0\n",
        "1.000e+00 -0.0 1.\n0E+00 0 1\n",
        "TRUE,FALSE,TRUE\nfalse,false,true\n",
        '"1","0","1",\n,,,\n"0","0","1",\n',
        "1;0;1\n0;0;1\n,,\n",
        "# Exported; 1\n#1,1,1\n1,0,1\n  #note\n0,0,1\n# end",
        "sep=;\nGlyphs, upper case;;\nx0;x1;x10\n1;0;1\n0;0;1\n",
        "r0c0,r0c1,r1c0\n1,0,1\n0,0,1\n",
        "0,1,2\n1,0,1\n0,0,1\n",
        ",a,b,c\n0,1,0,1\n1,0,0,1\n",
        "id,a,b,c\n7,1,0,1\nk,0,0,1\n",
        ",0,1,2\n0,1,0,1\n1,0,0,1\n",
        '"V1" "V2" "V3"\n"1" 1 0 1\n"2" 0 0 1\n',
        "########\n# glyphs\n########\n101\n001\n",
        "1x1,1x2,1x3\n1,0,1\n0,0,1\n",
        "Table 1 of the glyphs\n101\n001\n",
    ],
)
def test_spellings_of_one_table(read, text):
    states = read(text)
    assert (states.tolist(), states.dtype) == (ROWS, np.int8)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no patterns"),
        ("a,b,c\n", "holds no patterns"),
        ("#DIV/0!,0,1\n0,0,1\n", "line 1, column 1: '#DIV/0!'"),
        ("1,0,1\n#N/A,0,1\n", "line 2, column 1: '#N/A'"),
        ("#REF!,#REF!,#REF!\n0,0,1\n", "line 1, column 1: '#REF!'"),
        ("nan,nan,nan,1\n0,0,1,1\n", "line 1, column 1: 'nan'"),
        ("1O1O\n0011\n", "line 1, column 2: 'O'"),
        ("O10101\n001100\n", "line 1, column 1: 'O'"),
        ("101 # the first of the glyphs\n001\n", "line 1 has 7"),
        ("a,b,c\n1,0,\n0,0,\n", "line 2, column 3: a named column is empty"),
        ("1,,1\n0,0,1\n", "line 1, column 2: an empty cell"),
        ("1,0,1\n0,0.5,1\n", "line 2, column 2: '0.5'"),
        ("1,0,1\n0,-,1\n", "line 2, column 2: '-'"),
        ("1,0,1\na,b,c\n0,0,1\n", "line 2, column 1: 'a'"),
        ("1,0,1\n0,0\n", "line 2, column 3: the row has 2 values, but line 1 has 3"),
        ("1,0\n0,0\n1\n", "line 1: .* same decimal mark and separator"),
        ("1,0,1\n1,-1,1\n", r"both 0 \(line 1, column 2\) and -1 \(line 2, column 2\)"),
        ('1,"0,1\n0,0,1\n', "line 1, column 2 has a stray quote"),
        ("0,1,0\n1,0,1\n2,1,1\n", "line 3, column 1: '2' .* row numbers"),
        ("0,1,-1\n1,-1,1\n", "row numbers"),
        ("A,1,0\nB,0,1\n", "line 1, column 1: 'A' .* labels"),
        ("é\n101".encode("latin-1"), "not UTF-8"),
        ("101\n".encode("utf-16"), "not UTF-8"),
        ("101\n".encode("utf-16-le"), "not UTF-8"),
    ],
)
def test_damaged_and_ambiguous_text_is_refused(read, text, message):
    with pytest.raises(AssocoreError, match=message):
        read(text)


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.lists(st.text('01-+,; \t."e', max_size=6), max_size=4))
def test_a_line_with_a_state_is_never_skipped(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    lines = [start + line for start, line in zip("1001", lines, strict=False)]
    path.write_text("\n".join(lines))
    try:
        states = read_patterns(path)
    except AssocoreError:
        return
    assert len(states) == len(lines)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    st.sampled_from([",", ";", " ", ", ", ""]),
    st.sampled_from([("0", "1"), ("-1", "1"), ("-1.0", "+1", "1.0"), ("FALSE", "1e0")]),
    st.sampled_from(["0", "-1", "1", "11", "1,0", "", "-", "1.5", "é", "1\n1", '"1"']),
    st.randoms(),
)
def test_a_blank_line_changes_no_verdict(tmp_path_factory, separator, spellings, odd, random):
    """With one, the table is read row by row, and without, in bulk."""
    width = random.randint(1, 4)
    cells = [[random.choice(spellings) for _ in range(width)] for _ in range(3)]
    cells[random.randint(1, 2)][random.randrange(width)] = odd
    first, *rest = map(separator.join, cells)
    path, verdicts = tmp_path_factory.getbasetemp() / "any.csv", []
    for text in ("\n".join(["", first, *rest]), "\n".join([first, "", *rest])):
        path.write_text(text)
        try:
            verdicts.append(read_patterns(path).tolist())
        except AssocoreError:
            verdicts.append(None)
    assert verdicts[0] == verdicts[1]


@pytest.mark.parametrize("spelling", ["%d", "%.1f", "%.18e"])
def test_a_flaw_at_the_end_of_a_large_table_is_found(read, spelling):
    states = np.random.default_rng(0).choice([-1, 1], (900, 100))
    text = io.StringIO()
    np.savetxt(text, states, spelling, ",")
    assert np.array_equal(read(text.getvalue()), states)
    with pytest.raises(AssocoreError, match=r"both 0 \(line 901, column 100\)"):
        read(text.getvalue() + "1," * 99 + "0")


def test_limits(read):
    assert read("1" * 8192).shape == (1, 8192)
    assert read("1\n" * 100_000).shape == (100_000, 1)
    for text in ("1" * 8193, "1," * 8193, "1.0," * 1_000_000, "1\n" * 100_001 + "unread"):
        with pytest.raises(AssocoreError, match="limit"):
            read(text)
    with pytest.raises(AssocoreError, match=r"line 1, column 4: .* 3 bits, but the layer has 4"):
        read("101", width=4)


def test_memory_is_a_small_multiple_of_the_file(read):
    content = (b"1,0," * 255 + b"1,0\n") * 2000
    tracemalloc.start()
    try:
        assert read(content).shape == (2000, 512)
        assert tracemalloc.get_traced_memory()[1] < 5 * len(content)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("dtype", ["?", "u1", ">i4", "f2", "f8"])
def test_npy_tables(read, dtype):
    flags = np.asfortranarray(np.array(ROWS) > 0)
    assert read(npy(flags.astype(dtype)), "a.NPY").tolist() == ROWS
    assert read(npy(np.array(ROWS[0])), "a.npy").tolist() == ROWS[:1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a readable"),
        (b"1,0,1\n0,0,1\n", "not a readable"),
        (npy(ROWS)[:-1], "not a readable"),
        (npy(ROWS).replace(b"}", b" "), "not a readable"),
        (npy(ROWS).replace(b"(2, 3), }" + b" " * 12, b"(2000000000000, 3), }"), "larger than"),
        (npy(ROWS[0], ROWS[1]), "more data follows"),
        (npy(np.array([{}])), "Object arrays"),
        (npy(["101"]), "a table of numbers"),
        (npy(np.ones((2, 2, 2, 3))), "a pattern per row"),
        (npy(np.ones((0, 3))), "number of rows"),
        (npy(np.ones((1, 8193))), "number of neurons"),
        (npy([[1, np.nan]]), "row 1, column 2: nan"),
        (npy(np.uint8([[1, 255]])), "'255' is not .* --levels"),
        (npy([[0, -1]]), r"both 0 \(row 1, column 1\) and -1 \(row 1, column 2\)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_npy_files_are_refused(read, content, message):
    with pytest.raises(AssocoreError, match=message):
        read(content, "a.npy")


def test_states_in_memory():
    assert state_string(as_states([[1, 1], [0, 1], [0, 0]]).T[0]) == "100"
    with pytest.raises(AssocoreError, match="differ in length"):
        as_states([[1], [1, 0]])
