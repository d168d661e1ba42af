"""Files that are damaged, foreign or far too large, and sizes just inside the limits."""

import io
import shutil
import struct
import zipfile
import zlib

import numpy as np
import pytest
from capped import MIB, capped, refused, refused_here
from in_process import assocore
from numpy.lib import format as npy
from support import ROOT, textbook

from assocore.spec.model_file import model_bytes

# More than the cap on memory, so that reading it whole cannot pass.
HUGE = 800 * MIB
CAP = 400 * MIB
SWEEP = "sweep --n 32 --pairs 3,5 --format e2m1 --fault noise=0.2 --probe-errors 0.1 --sets 20"


def header(descr, shape):
    text = io.BytesIO()
    npy.write_array_header_1_0(text, {"descr": descr, "fortran_order": False, "shape": shape})
    return text.getvalue()


def model_with(path, name, start, zeros=0, method=zipfile.ZIP_DEFLATED):
    """The textbook model, with that entry replaced by ``start`` and that many zero bytes."""
    with (
        zipfile.ZipFile(io.BytesIO(model_bytes(textbook()))) as old,
        zipfile.ZipFile(path, "w", method, compresslevel=1) as new,
    ):
        for other in set(old.namelist()) - {f"{name}.npy"}:
            new.writestr(other, old.read(other))
        with new.open(f"{name}.npy", "w") as file:
            file.write(start)
            for _ in range(zeros // MIB):
                file.write(bytes(MIB))


def sparse(path, start, zeros):
    with path.open("wb") as file:
        file.write(start)
        file.truncate(len(start) + zeros)


def png(width, height):
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + zlib.crc32(content).to_bytes(4)

    size = struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, (b"IHDR" + size, b"IDAT", b"IEND")))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, whole = tmp_path_factory.mktemp("files"), model_bytes(textbook())
    small = {"model.npz": whole, "cut.npz": whole[:-30], "x.txt": b"101010\n111000\n"}
    small |= {"wide.png": png(12_000, 12_000), "vast.png": png(2**31 - 1, 2**31 - 1)}
    small |= {"many.txt": b"101010\n" * 100_001, "out.npz": whole}
    for name, content in small.items():
        (folder / name).write_bytes(content)
    np.savez(folder / "foreign.npz", weights=np.ones(3))
    model_with(folder / "newer.npz", "format_version", header("<i8", ()) + struct.pack("<q", 3))
    model_with(folder / "claims.npz", "codes", header("|u1", (10**6, 10**6)))
    model_with(folder / "array.npz", "x", header("|i1", (CAP // 8192, 8192)), CAP)
    model_with(folder / "settings.npz", "settings", header(f"<U{CAP // 8}", ()), CAP // 2)
    model_with(folder / "bzip2.npz", "codes", header("|u1", (4, 6)), method=zipfile.ZIP_BZIP2)
    sparse(folder / "zeros.txt", b"", HUGE)
    sparse(folder / "header.npy", npy.magic(2, 0) + struct.pack("<I", HUGE), HUGE)
    sparse(folder / "tall.npy", header("|i1", (HUGE // 8, 8)), HUGE)
    sparse(folder / "wide.npy", header("|i1", (100_000, 8192)), 100_000 * 8192)
    return folder


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("cosim cut.npz", "cut.npz is damaged"),
        ("verilog foreign.npz -o out", "is not a model"),
        ("synth newer.npz", "upgrade assocore"),
        ("faults claims.npz -o out", "larger than it can be"),
        ("explore array.npz -o out", "would unpack to"),
        ("train x.txt x.txt --add-to settings.npz -o out.npz", "would unpack to"),
        ("recall bzip2.npz x.txt", "compressed in a way"),
        ("recall /dev/zero x.txt", "it is a device"),
        ("recall model.npz zeros.txt", "a binary file"),
        ("recall model.npz header.npy", "not a readable .npy file"),
        ("recall model.npz wide.npy", "the layer has 6 neurons"),
        ("recall model.npz wide.png", "scale the image down"),
        ("train vast.png -o out.npz", "scale the image down"),
        ("train tall.npy -o out.npz", "from 1 to 100,000"),
        ("train many.txt -o out.npz", "more than 100,000 patterns"),
        ("import wide.npy -o out.npz", "1 to 8,192 rows"),
        ("import x.txt --thresholds tall.npy -o out.npz", "too many values"),
        ("sweep -o out --n 8193", "from 1 to 8,192"),
        ("sweep -o out --pairs 1:1e300", "more than 10,000 values"),
        ("faults model.npz -o out --maps 1000000000000", "the number of maps"),
        ("explore -o out --n 8193 --pairs 2", "from 1 to 8,192"),
    ],
)
def test_a_refusal_takes_little_memory_and_time(files, command, cause):
    [message] = refused(files, *command.split(), memory=CAP, seconds=10).splitlines()
    assert cause in message


@pytest.mark.slow
def test_the_most_patterns_with_many_labels_fit_in_little_memory_and_time(tmp_path):
    rows = np.random.default_rng(0).integers(2, size=(100_000, 24))
    np.save(tmp_path / "x.npy", rows.astype(np.int8))
    (tmp_path / "y.txt").write_text("".join(f"name {at % 500}\n" for at in range(len(rows))))
    train = ("train", "x.npy", "y.txt", "--rule", "hebb", "--label-bits", 64, "-o", "model.npz")
    assert "of 100,000 pairs" in capped(tmp_path, *train, status=1).stdout


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("pieces.sqlite", lambda old: old[:5000], "malformed; choose another folder"),
        ("settings.json", lambda old: old[:100], "settings.json is damaged"),
        ("settings.json", lambda old: old.replace(b": 1,", b": 2,", 1), "upgrade assocore"),
    ],
)
def test_a_damaged_or_newer_sweep_keeps_its_results(tmp_path, name, damage, cause):
    folder = shutil.copytree(ROOT / "tests/data/sweep", tmp_path / "out")
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert cause in assocore(*SWEEP.split(), "-o", folder, status=2).stderr
    assert {name: (folder / name).read_bytes() for name in before} == before


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("paper fig1 --quick", "claims.md"),
        ("sweep --n 16", "results.png"),
        ("faults model.npz", "report.md"),
        ("explore x.txt y.txt --no-cosim", "recommended.npz"),
    ],
)
def test_a_study_overwrites_no_file_that_it_did_not_write(workspace, command, name):
    (workspace / name).write_text("mine")
    message = refused_here(workspace, *command.split(), "-o", ".")
    assert f"{name} exists and is not as this study wrote it, and it would be lost" in message
