import io
import json
import zipfile
from dataclasses import fields, replace

import numpy as np
import pytest

from assocore.base.errors import AssocoreError
from assocore.quant import Format
from assocore.spec.model import BamModel, ProductModel
from assocore.spec.model_file import load_model, save_model

BAM = BamModel(
    format=Format(5, 10),
    codes=[[1, 2, 65535], [4, 5, 6]],
    scale=0.1,
    x=[[1, 0, 1]],
    y=[[0, 1]],
    x_thresholds=[1, -2, 3],
    y_thresholds=[2**40, 0],
    training={"rule": "hebb", "seed": 2**64 - 1},
)
PRODUCT = ProductModel(
    format=Format(2, 2),
    codes=[[1, 2], [3, 4]],
    exponent_format=Format(3, 2),
    exponent_codes=[[1, 2, 3], [4, 5, 63]],
    exponent_scale=1 / 16,
    cosine=[15, 0, -15, 0],
)


@pytest.fixture
def path(tmp_path):
    save_model(BAM, tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, **changes):
    with np.load(path) as archive:
        entries = {**archive, **changes}
    with path.open("wb") as file:
        np.savez_compressed(file, **{k: v for k, v in entries.items() if v is not None})


@pytest.mark.parametrize("model", [BAM, PRODUCT], ids=["bam", "product"])
def test_round_trip(model, path):
    save_model(model, path)
    content, loaded = path.read_bytes(), load_model(path)
    for item in fields(model):
        assert np.array_equal(getattr(loaded, item.name), getattr(model, item.name)), item.name
    assert loaded.hash == model.hash
    for same in (loaded, replace(model, codes=np.asfortranarray(model.codes, ">i8"))):
        save_model(same, path)
        assert path.read_bytes() == content


def test_the_file_is_a_plain_npz_without_dates(path):
    with np.load(path, allow_pickle=False) as archive:
        assert archive["format_version"] == 1
        assert (archive["codes"].shape, archive["codes"].dtype) == ((2, 3), np.uint16)
        assert {info.date_time[0] for info in archive.zip.infolist()} == {1980}
    rewrite(path, notes="added by another tool")
    assert load_model(path).hash == BAM.hash


def test_the_hash_covers_every_part():
    changes = [
        {},
        {"scale": 0.2},
        {"codes": [[1, 2, 65535], [4, 5, 7]]},
        {"x": [[1, 1, 1]]},
        {"x_thresholds": [1, -2, 4]},
        {"training": {}},
    ]
    assert len({replace(BAM, **change).hash for change in changes}) == len(changes)


def test_truncated_and_foreign_files_are_refused(path):
    content, foreign = path.read_bytes(), io.BytesIO()
    np.savez(foreign, weights=np.ones(3))
    for other in (
        b"1,0,1\n",
        foreign.getvalue(),
        *(content[:n] for n in range(0, len(content), 9)),
    ):
        path.write_bytes(other)
        with pytest.raises(AssocoreError, match="damaged or is not a model"):
            load_model(path)


def test_a_damaged_byte_never_gives_another_model(path):
    content = path.read_bytes()
    for at in range(len(content)):
        # Written in place, since some file systems take milliseconds to truncate a file.
        with path.open("r+b") as file:
            file.write(content[:at] + bytes([content[at] ^ 0x81]) + content[at + 1 :])
        try:
            loaded = load_model(path)
        except AssocoreError:
            continue
        assert loaded.hash == BAM.hash, at


def test_a_damaged_shape_does_not_shrink_a_large_matrix(path):
    save_model(BamModel(format=Format(2, 1), codes=np.ones((300, 200), int)), path)
    path.write_bytes(path.read_bytes().replace(b"(300, 200)", b"(200, 200)"))
    with pytest.raises(AssocoreError, match="damaged"):
        load_model(path)


@pytest.mark.parametrize("shape", [(10**6, 10**6), (0, 10**30), (-1, 1)])
def test_a_claimed_size_is_not_trusted(path, shape):
    rewrite(path, codes=None)
    with zipfile.ZipFile(path, "a") as archive, archive.open("codes.npy", "w") as file:
        header = {"descr": "<u2", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(AssocoreError, match=r"damaged|number of neurons"):
        load_model(path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 3}, "version is 3 .* upgrade"),
        ({"format_version": "1"}, "damaged"),
        ({"codes": np.array([{}])}, "Object arrays"),
        ({"codes": None}, "damaged"),
        ({"codes": np.ones((2, 3))}, "codes are integers"),
        ({"codes": np.ones(6, int)}, "must be a matrix"),
        ({"y": None}, "both layers or for neither"),
        ({"y_thresholds": None}, "both layers or for neither"),
        ({"x": np.ones((1, 4))}, "4 and 2 bits"),
        ({"x_thresholds": np.ones(3)}, "3 integers"),
        ({"x_thresholds": np.full(3, -(2**63))}, "in magnitude"),
        *(({"settings": text}, "damaged") for text in ("{", "[]", "1", "{}", 1, "[" * 10**5)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_entries_are_refused(path, changes, message):
    rewrite(path, **changes)
    with pytest.raises(AssocoreError, match=message):
        load_model(path)


@pytest.mark.parametrize("model", [BAM, PRODUCT], ids=["bam", "product"])
@pytest.mark.parametrize(
    "value", [None, True, "text", [1], -1, float("nan"), 10**400], ids=lambda value: str(value)[:5]
)
def test_settings_of_the_wrong_type_are_refused(model, value, path):
    settings = json.loads(model.parts()[0])
    for name in (*settings, "unknown"):
        save_model(model, path)
        rewrite(path, settings=json.dumps({**settings, name: value}))
        with pytest.raises(AssocoreError):
            load_model(path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"exponent_scale": 0.3}, "power of two"),
        ({"exponent_scale": 32}, "bits in a phase"),
        ({"cosine": [1, 0, -1]}, "power of two of steps"),
        ({"cosine": [4096, 0]}, "in magnitude"),
        ({"codes": [[1, 2]]}, "a row for each hidden unit"),
        ({"codes": np.zeros((2, 8193), int)}, "number of neurons"),
    ],
)
def test_bad_product_models_are_refused(changes, message):
    with pytest.raises(AssocoreError, match=message):
        replace(PRODUCT, **changes)
