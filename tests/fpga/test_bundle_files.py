"""Writing a bundle again, and ``--check``."""

import json

import pytest
from bundles import bam, contents, edit, export, product
from support import assocore

from assocore.base.errors import AssocoreError
from assocore.fpga.bundle import BundleOptions
from assocore.fpga.manifest import check_bundle, write_bundle
from assocore.spec.model_file import save_model

MODEL, RETRAINED = bam(), bam(seed=1)
OPTIONS = BundleOptions("mem", lanes=4)


@pytest.fixture
def folder(tmp_path):
    return export(MODEL, tmp_path / "rtl", lanes=4)


def append(path):
    path.write_text(path.read_text() + "\n// mine\n")


def test_retraining_changes_the_weights_and_keeps_an_edited_core(folder, tmp_path):
    append(folder / "mem.v")
    before = contents(folder)
    survey = write_bundle(RETRAINED, folder, OPTIONS)
    assert survey.edited == ["mem.v"]
    assert set(survey.stale) == {
        "mem.npz",
        "mem_model.bin",
        "mem_model.h",
        "mem_vectors.mem",
        "mem_weights.mem",
    }
    fresh = contents(export(RETRAINED, tmp_path / "fresh", lanes=4))
    assert contents(folder) == fresh | {"mem.v": before["mem.v"]}


@pytest.mark.parametrize("name", ["mem.v", "mem.md", "tb/mem_tb.v"])
def test_nothing_is_written_if_an_edited_file_would_change(folder, name):
    append(folder / name)
    # Writing the same bundle again must not make the edit pass for ours.
    write_bundle(MODEL, folder, OPTIONS)
    before = contents(folder)
    with pytest.raises(AssocoreError, match=f"nothing was written, since {name} "):
        write_bundle(MODEL, folder, BundleOptions("mem", lanes=1, trace=True))
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["mem.v", "mem.npz", "mem.json", "tb", "mem.h/note"])
def test_a_foreign_file_in_the_way_stops_everything(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("{}")
    with pytest.raises(AssocoreError, match=name.split("/")[0]):
        write_bundle(MODEL, tmp_path, OPTIONS)
    assert contents(tmp_path) == {name: b"{}"}


def test_without_its_manifest_only_an_identical_bundle_is_taken_over(folder):
    (folder / "mem.json").unlink()
    with pytest.raises(AssocoreError, match="nothing was written"):
        write_bundle(RETRAINED, folder, OPTIONS)
    write_bundle(MODEL, folder, OPTIONS)
    assert check_bundle(MODEL, folder).matches


def test_files_of_earlier_options_go_unless_they_are_edited_or_foreign(tmp_path):
    export(MODEL, tmp_path, lanes=4, preload=True)
    append(tmp_path / "mem_streams.v")
    (tmp_path / "mem_notes.txt").write_text("mine")
    survey = write_bundle(MODEL, tmp_path, OPTIONS)
    assert survey.surplus == ["mem_weights_bank0.mem"]
    assert set(contents(tmp_path)) == {*survey.files, "mem.json", "mem_streams.v", "mem_notes.txt"}


def test_a_checkout_with_crlf_is_no_edit(folder):
    for name, content in contents(folder).items():
        if not name.endswith((".npz", ".bin")):
            (folder / name).write_bytes(content.replace(b"\n", b"\r\n"))
    assert check_bundle(MODEL, folder).matches
    write_bundle(MODEL, folder, BundleOptions("mem", lanes=1))
    assert check_bundle(MODEL, folder).matches


@pytest.mark.parametrize(
    ("name", "change", "matches"),
    [
        ("mem.v", append, False),
        ("mem.v", "remove", False),
        ("mem_weights.mem", append, False),
        ("mem.h", "remove", False),
        ("mem.xdc", append, True),
        ("tb/test_mem.py", "remove", True),
    ],
)
def test_only_starter_files_may_differ(folder, name, change, matches):
    (folder / name).unlink() if change == "remove" else change(folder / name)
    before = contents(folder)
    survey = check_bundle(MODEL, folder)
    assert survey.matches == matches
    assert (survey.missing if change == "remove" else survey.edited) == [name]
    assert contents(folder) == before


def test_check_uses_the_recorded_options_unless_it_is_given_others(folder):
    assert check_bundle(MODEL, folder).options == OPTIONS
    assert "mem.v" in check_bundle(MODEL, folder, lanes=1).stale
    assert not check_bundle(product(), folder).matches


def test_check_asks_which_of_several_bundles(folder):
    export(product(), folder, "mem2", lanes=4)
    (folder / "package.json").write_text("{}")
    for choice in ({}, {"top": "typo"}):
        with pytest.raises(AssocoreError, match="holds mem, mem2; name the one"):
            check_bundle(MODEL, folder, **choice)
    assert check_bundle(MODEL, folder, top="mem").matches
    assert check_bundle(product(), folder, top="mem2").matches


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"assocore_bundle": 1', '"assocore_bundle": 3', "newer release"),
        ('"files"', '<<<<<<< HEAD\n"files"', "not a bundle's manifest"),
        ('"lanes": 4', '"lanes": "4"', "not a bundle's manifest"),
    ],
)
def test_a_damaged_manifest_is_refused(folder, old, new, message):
    edit(folder / "mem.json", old, new)
    with pytest.raises(AssocoreError, match=message):
        check_bundle(MODEL, folder)


def test_the_command_in_each_state(tmp_path):
    def verilog(*arguments, status=0):
        return assocore("verilog", "m.npz", "-o", "rtl", *arguments, status=status, cwd=tmp_path)

    save_model(MODEL, tmp_path / "m.npz")
    assert "has no bundle" in verilog("--check", status=2).stderr
    assert "reserved word" in verilog("--top", "wire", status=2).stderr
    written = json.loads(verilog("--top", "mem", "--lanes", 4, "--json").stdout)
    assert {*written["files"], "mem.json"} == set(contents(tmp_path / "rtl"))
    manifest = json.loads((tmp_path / "rtl/mem.json").read_text())
    assert written["model_hash"] == manifest["model_hash"] == MODEL.hash
    assert verilog("--check").stdout == "rtl matches m.npz\n"

    save_model(RETRAINED, tmp_path / "m.npz")
    assert "mem_weights.mem: out of date" in verilog("--check", status=1).stdout
    append(tmp_path / "rtl/mem.v")
    assert "Kept your changes to mem.v" in verilog("--top", "mem", "--lanes", 4).stdout
    checked = json.loads(verilog("--check", "--json", status=1).stdout)
    assert (checked["matches"], checked["edited"], checked["stale"]) == (False, ["mem.v"], [])
