"""Arrays, workbooks, pipes, and files that are none of these."""

import gzip
import io
import os
import pickle
import struct
import threading
import zipfile
import zlib
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from PIL import Image
from scipy import sparse
from scipy.io import savemat

from assocore.base.errors import AssocoreError
from assocore.readers.matrices import read_matrix
from assocore.spec.dataset import read_dataset
from assocore.spec.patterns import read_patterns

BITS = np.array([[1, 0, 1, 1, 0, 0], [0, 0, 1, 0, 1, 1], [1, 1, 1, 0, 0, 0], [0, 1, 0, 0, 1, 0]])
STATES = (2 * BITS - 1).tolist()


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)


WRITERS = {
    "a.npy": np.save,
    "a.npz": np.savez_compressed,
    "a.mat": lambda path, table: savemat(path, {"p": table}, do_compression=True),
    "sparse.mat": lambda path, table: savemat(path, {"p": sparse.csc_array(table * 1.0)}),
    "v4.mat": lambda path, table: savemat(path, {"p": table * 1.0}, format="4"),
    "ascii.mat": lambda path, table: np.savetxt(path, table, "%16.7e", ""),
    "a.xlsx": lambda path, table: workbook(path, one=table.tolist()),
    "margin.xlsx": lambda path, table: workbook(
        path, one=[[], [None, "A title, too"], *([None, *row] for row in table.tolist())]
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_table_in_each_container(name):
    WRITERS[name](name, BITS)
    assert read_patterns(name).tolist() == STATES
    WRITERS[name](name, BITS / 4 - 2)
    assert read_matrix(name).tolist() == (BITS / 4 - 2).tolist()


def test_one_of_several_parts_is_named_after_a_colon():
    parts = {"x": BITS, "y": np.array([3, 1, 3, 0])}
    np.savez("d.npz", **parts)
    savemat("d.mat", parts)
    workbook("d.xlsx", x=BITS.tolist(), y=[["label"], [3], [1], [3], [0]])
    for name in ("d.npz", "d.mat", "d.xlsx"):
        for path in (name, f"{name}:z"):
            with pytest.raises(AssocoreError, match=f"holds 'x', 'y'; name one, as in {name}:x"):
                read_patterns(path)
        data = read_dataset(f"{name}:x", f"{name}:y")
        assert (data.x.tolist(), data.labels) == (STATES, ("3", "1", "3", "0"))


@pytest.mark.parametrize(
    ("y", "labels"),
    [
        ([0, 1, 1, 0], ("0", "1", "1", "0")),
        ([[2.0], [7.0], [-1.0], [2.0]], ("2", "7", "-1", "2")),
        (["cat", "007", "é", "cat"], ("cat", "007", "é", "cat")),
        ([[0], [1], [1], [0]], None),
    ],
)
def test_labels_in_an_array(y, labels):
    np.save("x.npy", BITS)
    np.save("y.npy", y)
    assert read_dataset("x.npy", "y.npy").labels == labels


def test_arrays_of_images():
    images = BITS.reshape(4, 2, 3)
    for stack in (images, images[..., None], images[:, None]):
        np.save("a.npy", stack)
        data = read_dataset("a.npy")
        assert (data.x.tolist(), data.record) == (STATES, {"x_shape": [2, 3]})
    with pytest.raises(AssocoreError, match="images of 3 x 2, not of --shape"):
        read_patterns("a.npy", shape="6x1")
    savemat("a.mat", {"p": images.transpose(1, 2, 0)})
    with pytest.raises(AssocoreError, match="2 images or 4; give --shape 4x3 or --shape 3x2"):
        read_patterns("a.mat")
    assert read_patterns("a.mat", shape="3x2").tolist() == STATES


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.mat", "a.xlsx", "ascii.mat", "a.png"])
def test_a_pipe_is_read_once_and_known_by_its_content(name):
    WRITERS.get(name, lambda path, table: Image.fromarray(table == 0).save(path))(name, BITS)
    os.mkfifo("pipe")
    writer = threading.Thread(target=Path("pipe").write_bytes, args=[Path(name).read_bytes()])
    writer.start()
    assert read_patterns("pipe").reshape(4, 6).tolist() == STATES
    writer.join()


def test_labels_from_a_pipe():
    np.save("x.npy", BITS)
    os.mkfifo("pipe")
    writer = threading.Thread(target=Path("pipe").write_text, args=["a\nb\nc\nd\n"])
    writer.start()
    assert read_dataset("x.npy", "pipe").labels == ("a", "b", "c", "d")
    writer.join()


def zipped(name, content=b"x"):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


MAT = b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM"
PACKED = zlib.compress(bytes(40 << 20))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.pkl", pickle.dumps([[1, 0]]), "a Python pickle"),
        ("p.csv.gz", gzip.compress(b"1,0\n"), "a compressed file"),
        ("p.pt", zipped("archive/data.pkl"), "a ZIP archive"),
        ("p.ods", zipped("mimetype"), "OpenDocument"),
        ("p.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0", "an old Excel"),
        ("p.h5", b"\x89HDF\r\n\x1a\n\0", "HDF5"),
        ("p.pdf", b"%PDF-1.4\n", "a PDF"),
        ("images-idx3-ubyte", b"\0\0\x08\x03\0\0", "an IDX file"),
        ("p.bin", b"\1\0\0\1", "a binary file"),
        ("p.mat", b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM", "save it with -v7"),
        ("p.mat", MAT + b"\x0e\0\0\0\x40\0\0\0", "not a readable .mat"),
        ("p.mat", MAT + struct.pack("<II", 15, len(PACKED)) + PACKED, "would unpack"),
        (
            "p.mat",
            b"# Created by Octave\n# name: x\n1 0\n\n# name: y\n0 1\n",
            "several of Octave's variables",
        ),
        ("p.npz", zipped("a.npy", bytes(40 << 20)), "would unpack"),
        ("p.xlsx", zipped("xl/sharedStrings.xml", bytes(40 << 20)), "would unpack"),
        ("p.xlsx", zipped("xl/workbook.xml"), "not a readable .xlsx"),
        ("p.xlsx", b"1,0\n", "not a readable .xlsx"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_file_is_refused_as_what_it_is(name, content, message):
    Path(name).write_bytes(content)
    with pytest.raises(AssocoreError, match=message):
        read_patterns(name)


def test_a_damaged_type_in_a_mat_file_is_refused():
    savemat("a.mat", {"p": BITS * 1.0})
    content = Path("a.mat").read_bytes()
    Path("a.mat").write_bytes(
        content.replace(struct.pack("<II", 9, 192), struct.pack("<II", 8, 192))
    )
    with pytest.raises(AssocoreError, match="damaged"):
        read_patterns("a.mat")


def test_a_workbook_whose_gaps_would_fill_the_memory_is_refused():
    book = openpyxl.Workbook()
    for row in range(1, 3000):
        book.active.cell(row, 16_384, 1)
    book.save("far.xlsx")
    with pytest.raises(AssocoreError, match="would unpack"):
        read_patterns("far.xlsx")


def test_a_formula_that_was_never_computed_is_no_value():
    workbook("f.xlsx", one=[[1, "=1-1", 1], [0, 0, 1]])
    with pytest.raises(AssocoreError, match="line 1, column 2: an empty cell"):
        read_patterns("f.xlsx")
