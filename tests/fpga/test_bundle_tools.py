"""The bundle in the hands of a C compiler, FuseSoC, LiteX, cocotb and Tcl."""

import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from bundles import MODELS, bam, edit, export, hopfield, product, run

from assocore.golden.probes import default_probes
from assocore.golden.recall import recall
from assocore.quant.packing import pack_bits
from assocore.spec.config import core_config
from assocore.spec.registers import MAGIC
from assocore.spec.states import probe_string, state_string
from assocore.spec.unknown_bits import with_nan

HERE = Path(__file__).parent
both_cores = pytest.mark.parametrize("kind", MODELS)


@pytest.mark.slow
def test_the_c_driver_drives_the_verilated_cores(tmp_path):
    """One test for all cores, so that they share Verilator's run-time library."""
    export(bam(1, 7, "e1m0"), tmp_path, "stranger", lanes=1)
    include = Path(run("verilator", "--getenv", "VERILATOR_ROOT", cwd=tmp_path).strip(), "include")
    cxx = ["c++", "-std=c++17", "-I.", f"-I{include}", f"-I{include / 'vltstd'}"]
    (tmp_path / "runtime.cc").write_text(
        '#include "verilated.cpp"\n#include "verilated_threads.cpp"'
    )
    run(*cxx, "-c", "runtime.cc", cwd=tmp_path)
    models = {"bam": bam(thresholds=True), "hopfield": hopfield(fmt="e1m1s3").protected("secded")}
    for top, model in (models | {"product": product(), "masked": bam(fmt="binary")}).items():
        export(model, tmp_path, top, lanes=4, mask=(mask := top == "masked"))
        macros = [f"-DTOP={top}", f"-DCAPITALS={top.upper()}"]
        headers = [f'-DMODEL_HEADER="{top}_model.h"', '-DSTRANGER_HEADER="stranger_model.h"']
        macros += ["-DTWO_WAY"] * (model.kind == "bam") + ["-DSTEP_LIMIT"] * (top == "hopfield")
        macros += ["-DPROTECTED"] * (model.protection != "none") + ["-DWITH_MASK"] * mask
        strict = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-Wconversion"]
        run("cc", *strict, *macros, *headers, "-I.", "-c", HERE / "drive.c", cwd=tmp_path)
        verilate = ["--cc", "--prefix", "Vcore", "--Mdir", top, f"{top}.vlt", f"{top}.v"]
        run("verilator", *verilate, cwd=tmp_path)
        units = [*(tmp_path / top).glob("*.cpp"), HERE / "drive.cpp"]
        (tmp_path / "all.cc").write_text("".join(f'#include "{unit}"\n' for unit in units))
        objects = ["all.cc", "drive.o", "runtime.o", "-pthread"]
        run(*cxx, f"-I{top}", *headers, *objects, "-o", "drive", cwd=tmp_path)

        config, arguments = core_config(model, 4), []
        expected = ["no core -1", "empty -3", "load 0", "misfit -2", "verify 0", "short -4"]
        expected.append("short batch -4")
        for start in model.starts:
            probes = default_probes(model, start, 4, errors=0.3)
            probes[:, ::3] *= not mask
            golden = recall(model, with_nan(probes), start=start)
            for row, probe in enumerate(probes):
                arguments.append(start + probe_string(probe))
                states = [state_string(getattr(golden, name)[row]) for name in config.result_layers]
                steps = int(golden.half_steps[row])
                counts = [int(golden.converged[row]), steps, config.cycles(steps, start)]
                expected.append(" ".join(map(str, [0, *states, *counts])))
        expected += ["batches 20 20", *["from y 20"] * (model.kind == "bam")]
        expected += ["flags 1 0, counts 1 0 0", "repaired 1"] * config.protected
        assert run("./drive", *arguments, cwd=tmp_path).splitlines() == expected


def fusesoc(*arguments, cwd, fails=False):
    # A configuration of its own keeps the user's libraries out.
    (cwd / "fusesoc.conf").write_text("[main]\ncache_root = cache\n")
    command = [sys.executable, "-m", "fusesoc.main", "--config", "fusesoc.conf"]
    return run(*command, "--cores-root", "ip", "run", *arguments, cwd=cwd, fails=fails)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "top", "preload"), [("bam", "on", False), ("product", "mem", True)]
)
def test_fusesoc_runs_the_sim_and_lint_targets(kind, top, preload, tmp_path):
    folder = export(MODELS[kind](), tmp_path / "ip", top, lanes=4, preload=preload)
    assert "PASS" in fusesoc("--target", "sim", top, cwd=tmp_path)
    fusesoc("--target", "lint", top, cwd=tmp_path)
    vectors = folder / f"{top}_vectors.mem"
    vectors.write_text(vectors.read_text().replace("41534301", "41534300"))
    assert "FAIL" in fusesoc("--target", "sim", top, cwd=tmp_path, fails=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    "backend",
    [
        "flow: vivado, flow_options: {part: xc7a35tcsg324-1}",
        "default_tool: vivado, tools: {vivado: {part: xc7a35tcsg324-1}}",
    ],
)
def test_fusesoc_gives_vivado_the_images_of_a_core_that_is_depended_on(backend, tmp_path):
    folder = export(product(), tmp_path / "ip", lanes=4, preload=True)
    (folder / "mine.core").write_text(
        "CAPI=2:\nname: ::mine:0\nfilesets: {rtl: {depend: ['::mem']}}\n"
        f"targets: {{default: {{filesets: [rtl], toplevel: mem, {backend}}}}}\n"
    )
    fusesoc("--setup", "--work-root", "work", "mine", cwd=tmp_path)
    images = re.findall(r"read_mem \{(.*)\}", (tmp_path / "work/mine_0.tcl").read_text())
    assert sorted(images) == ["mem_exponents_bank0.mem", "mem_weights_bank0.mem"]
    assert all((tmp_path / "work" / image).exists() for image in images)


@pytest.mark.slow
@both_cores
def test_the_litex_wrapper_answers_inside_a_soc(kind, tmp_path):
    model = MODELS[kind]()
    folder = export(model, tmp_path / "ip", lanes=4, preload=True, trace=kind == "product")
    built = run(sys.executable, HERE / "litex_soc.py", cwd=tmp_path, PYTHONPATH=str(folder))
    origin = re.search(r"origin=(\d+)", built)[1]
    gateware = tmp_path / "soc/gateware"
    assert f"read_verilog {folder / 'mem.v'}" in (gateware / "soc.ys").read_text()
    sources = [HERE / "litex_soc_tb.v", "soc.v", folder / "mem.v"]
    # Icarus loops for ever on the non-blocking assignments in LiteX's combinational blocks.
    options = ["--binary", "-Wno-fatal", f"-GORIGIN=32'd{origin}", "-o", "../simulate"]
    run("verilator", *options, *sources, cwd=gateware)
    words = [int(n) for n in re.findall(r"word (\d+)", run("./simulate", cwd=gateware))]
    golden = recall(model, np.zeros((1, model.n), int))
    layers = core_config(model).result_layers
    states = np.hstack([pack_bits(getattr(golden, layer) > 0)[0] for layer in layers])
    assert words[:-2] == [MAGIC, *states.tolist()]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "simulator", "preload"),
    [
        (bam, "icarus", False),
        (hopfield, "icarus", False),
        (product, "icarus", True),
        (bam, "verilator", True),
    ],
)
def test_the_cocotb_starter_runs(model, simulator, preload, tmp_path):
    export(model(), tmp_path / "ip", lanes=4, preload=preload)
    output = run(sys.executable, "ip/tb/test_mem.py", cwd=tmp_path, SIM=simulator)
    assert "TESTS=1 PASS=1" in output


@pytest.mark.slow
def test_the_cocotb_starter_fails_a_wrong_core_under_pytest(tmp_path):
    export(bam(), tmp_path, lanes=4)
    edit(tmp_path / "mem.v", "assign new_states =", "assign new_states = 1'h1 ^")
    assert "values differ" in run(
        sys.executable, "-m", "pytest", "tb", cwd=tmp_path, fails=True, SIM="icarus"
    )


@pytest.mark.slow
@pytest.mark.parametrize("model", [bam, hopfield, product])
def test_the_data_sheets_commands_work(model, tmp_path):
    sheet = (export(model(), tmp_path, lanes=4) / "mem.md").read_text()
    script = re.search(r"```sh\n(.*?)```", sheet, re.DOTALL)[1]
    script = script.replace("assocore ", f"{shlex.quote(sys.executable)} -m assocore.cli ")
    assert run("sh", "-ec", script, cwd=tmp_path).count("PASS") == 2


def test_the_vivado_script_and_the_constraint_are_well_formed_tcl(tmp_path):
    """Tcl runs them with commands that only note their arguments. Vivado does not."""
    import tkinter

    folder = export(product(), tmp_path / "my [ip]", lanes=4, preload=True, clock_mhz=125)
    script, calls, tcl = folder / "mem_vivado.tcl", [], tkinter.Tcl()
    assert script.read_text().startswith("# NOT RUN")
    tcl.createcommand("unknown", lambda *words: calls.append(words) or words[-1])
    tcl.eval("set argc 1; set argv xc7z020clg400-1")
    tcl.call("source", str(script))
    read = [tcl.splitlist(call[-1]) for call in calls if call[0].startswith("read_")]
    names = ["mem.v", "mem_weights_bank0.mem", "mem_exponents_bank0.mem", "mem.xdc"]
    assert read == [(str(folder / name),) for name in names]
    assert calls[len(names)][:5] == ("synth_design", "-top", "mem", "-part", "xc7z020clg400-1")
    tcl.call("source", str(folder / "mem.xdc"))
    assert calls[-1] == ("create_clock", "-name", "aclk", "-period", "8.000", "aclk")
