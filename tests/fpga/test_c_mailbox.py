"""The C driver's mailbox, its checks of the model, and the model's file."""

import gzip
import zlib
from dataclasses import replace
from pathlib import Path

import pytest
from bundles import bam, nearest, run, verilated
from support import ROOT

from assocore.fpga.bundle import driver_files
from assocore.fpga.model_image import model_image
from assocore.fpga.verilog import core_verilog
from assocore.golden.probes import default_probes
from assocore.golden.recall import recall
from assocore.spec.config import core_config
from assocore.spec.model_file import load_model
from assocore.spec.states import state_string

HERE = Path(__file__).parent


def write_driver(model, folder):
    config = core_config(model, 4, mailbox=True)
    for name, text in driver_files(model, config, "mem").items():
        (folder / name).write_text(text)
    (folder / "mem_model.bin").write_bytes(model_image(model))
    return config


@pytest.mark.parametrize(
    "model",
    [
        replace(bam(35, 8, "e1m0"), labels=("one", "zwei", "trè")).rejecting(7),
        nearest("e1m0s1", 5, 3, 4, thresholds=True, labelled=True).rejecting(-3),
    ],
    ids=lambda model: model.kind,
)
def test_the_file_has_what_the_headers_have_and_no_spoilt_one_is_read_out_of_bounds(
    model, tmp_path
):
    write_driver(model, tmp_path)
    image = model_image(model)
    assert zlib.crc32(image[:-4]).to_bytes(4, "little") == image[-4:]
    checks = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-Wall", "-Werror"]
    run("cc", "-std=c99", *checks, "-I.", HERE / "model_file.c", cwd=tmp_path)
    assert run("./a.out", cwd=tmp_path, ASAN_OPTIONS="detect_leaks=0") == "sound\n"


@pytest.mark.slow
def test_firmware_updates_the_model_and_recalls_by_polling_by_interrupt_and_by_stream(tmp_path):
    model, other = (bam(thresholds=True, seed=seed) for seed in (0, 1))
    (tmp_path / "mem.v").write_text(core_verilog(write_driver(model, tmp_path), "mem"))
    (tmp_path / "other.bin").write_bytes(model_image(other))
    verilated(tmp_path, HERE / "mailbox.c", "-DHAS_IRQ")
    golden = recall(other, probes := default_probes(other, "x", 4, errors=0.3))
    lines = run("./drive", "other.bin", *map(state_string, probes), cwd=tmp_path).splitlines()
    wanted = zip(map(state_string, golden.y), golden.half_steps, strict=True)
    assert lines == [f"{y} {steps}" for y, steps in wanted for _ in range(3)]


@pytest.mark.slow
def test_the_driver_still_drives_a_core_of_release_0_1(tmp_path):
    write_driver(model := load_model(ROOT / "tests/data/hopfield.npz"), tmp_path)
    core = gzip.decompress((ROOT / "tests/data/hopfield-core.v.gz").read_bytes())
    (tmp_path / "mem.v").write_bytes(core)
    verilated(tmp_path, HERE / "old_core.c")
    (probe,) = default_probes(model, "x", 1, errors=0.2)
    answer = run("./drive", state_string(probe), cwd=tmp_path)
    assert answer == state_string(recall(model, probe).y[0])
