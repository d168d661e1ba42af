"""Small models, their bundles, and the tools that a user would run on them."""

import os
import re
import subprocess
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np

from assocore.fpga.bundle import BundleOptions
from assocore.fpga.conformance.shifts import uniform_shifts
from assocore.fpga.manifest import write_bundle
from assocore.golden.hebb import train_hebb, train_hopfield_hebb
from assocore.golden.probes import random_states
from assocore.golden.product.precision import exponent_scale
from assocore.quant import Format
from assocore.sim.cases import Case
from assocore.sim.compiler import cxx
from assocore.sim.simulators import use_simulator
from assocore.spec.model import ProductModel


def bam(n=35, p=6, fmt="e2m1", thresholds=False, seed=0):
    rng = np.random.default_rng(seed)
    model = train_hebb(random_states(3, n, rng), random_states(3, p, rng), Format.parse(fmt))
    if not thresholds:
        return model
    top = model.format.largest_units
    x, y = (rng.integers(-top, top + 1, size) for size in (n, p))
    return replace(model, x_thresholds=x, y_thresholds=y)


def hopfield(n=35, fmt="e2m1", seed=0):
    rng = np.random.default_rng(seed)
    model = train_hopfield_hebb(random_states(3, n, rng), Format.parse(fmt))
    return replace(model, y_thresholds=rng.integers(-3, 4, n))


def product(n=35, p=33, hidden=3, fmt="e2m1", seed=0):
    rng = np.random.default_rng(seed)
    weights, exponents = Format.parse(fmt), Format(2, 2)
    return ProductModel(
        format=weights,
        codes=rng.integers(1 << weights.bits, size=(hidden, p)),
        shifts=uniform_shifts(weights, (hidden, p), 1),
        exponent_format=exponents,
        exponent_codes=rng.integers(1 << exponents.bits, size=(hidden, n)),
        exponent_scale=exponent_scale(exponents),
        cosine=np.rint(7 * np.cos(np.arange(16) * np.pi / 8)).astype(int),
    )


def nearest(fmt="binary", n=35, p=3, keys=10, seed=0, **options):
    """A quarter of its slots are empty."""
    case = Case(fmt, n, p, lanes=4, kind="nearest", keys=keys, **options)
    return case.model(np.random.default_rng(seed))


MODELS = {"bam": bam, "product": product}


def export(model, folder, top="mem", **options):
    write_bundle(model, folder, BundleOptions(top=top, **options))
    return folder


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@cache
def tool_settings():
    """The variables that put both simulators on PATH, and make Verilator's builds short."""
    with mock.patch.dict(os.environ):
        use_simulator("icarus")
        use_simulator("verilator")
        quick = "OPT_FAST=-O0 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0"
        return {"PATH": os.environ["PATH"], "MAKEFLAGS": f"CXX={cxx()} LINK={cxx()} AR=ar {quick}"}


def run(*command, cwd, fails=False, **variables):
    """What a tool prints. Its status must be zero, or with ``fails`` must not."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env={**os.environ, **tool_settings(), **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
        timeout=300,
    )
    assert bool(done.returncode) == fails, done.stdout[-8000:]
    return done.stdout


@cache
def _runtime():
    """Verilator's run-time library, built once; and the command that compiles with it."""
    folder = tempfile.TemporaryDirectory()
    include = Path(run("verilator", "--getenv", "VERILATOR_ROOT", cwd=".").strip(), "include")
    command = ["c++", "-std=c++17", "-I.", f"-I{include}", f"-I{include / 'vltstd'}"]
    source = Path(folder.name, "runtime.cc")
    source.write_text('#include "verilated.cpp"\n#include "verilated_threads.cpp"')
    run(*command, "-c", source, cwd=folder.name)
    return folder, [*command, source.with_suffix(".o"), "-pthread"]


def verilated(folder, firmware, *macros):
    """Build the program ``drive`` from C firmware and the folder's ``mem.v``."""
    strict = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-Wconversion"]
    run("cc", *strict, "-I.", "-c", firmware, "-o", "firmware.o", cwd=folder)
    run("verilator", "--cc", "-Wno-lint", "--prefix", "Vcore", "mem.v", cwd=folder)
    units = [*(folder / "obj_dir").glob("*.cpp"), Path(__file__).parent / "fpga/drive.cpp"]
    (folder / "all.cc").write_text("".join(f'#include "{unit}"\n' for unit in units))
    options = ["-Iobj_dir", '-DMODEL_HEADER="mem_model.h"', *macros, "-o", "drive"]
    run(*_runtime()[1], *options, "all.cc", "firmware.o", cwd=folder)
    return folder


def icarus(*arguments, cwd, fails=False):
    """Compile without a warning, and run."""
    assert run("iverilog", "-o", "tb.vvp", *arguments, cwd=cwd) == ""
    return run("vvp", "tb.vvp", cwd=cwd, fails=fails)


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def table(sheet, first_column):
    """The rows of one of a data sheet's tables, by its first heading."""
    lines = re.search(rf"(?m)^\| {first_column} \|.*\n(\|.*\n)+", sheet)[0].splitlines()
    names, _, *rows = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines)
    return [dict(zip(names, row, strict=True)) for row in rows]


def ports(folder, top):
    """Name, whether it is an input, and width, as the data sheet has them."""
    sheet = (folder / f"{top}.md").read_text()
    return [(r["port"], r["direction"] == "in", int(r["bits"])) for r in table(sheet, "port")]


def wrap(folder, top, body="", *, outer=(), inner=None, trace=True):
    """The path of a module ``mine`` around the core, with the ``outer`` ports added.

    ``inner`` connects some of the core's ports to other signals, which ``body`` may use.
    """
    kept = [port for port in ports(folder, top) if trace or not port[0].startswith("trace")]
    header = [f"{'input' if i else 'output'} wire [{bits - 1}:0] {name}" for name, i, bits in kept]
    links = [f".{name}({(inner or {}).get(name, name)})" for name, _, _ in kept]
    path = folder / "mine.v"
    path.write_text(
        f"module mine({', '.join([*header, *outer])});\n{body}\n"
        f"  {top} core({', '.join(links)});\nendmodule\n"
    )
    return path


def with_output_register(folder, top):
    return wrap(
        folder,
        top,
        """
  wire [31:0] data;
  wire valid, last;
  reg [33:0] held = 0;
  wire ready = !m_axis_tvalid || m_axis_tready;
  assign {m_axis_tvalid, m_axis_tlast, m_axis_tdata} = held;
  always @(posedge aclk)
    if (!aresetn) held <= 0;
    else if (ready) held <= {valid, last, data};
""",
        inner={f"m_axis_t{name}": name for name in ("data", "valid", "last", "ready")},
    )


def send_ties_to_plus_one(path):
    """Change a BAM core so that a zero sum gives +1 and not the neuron's old state."""
    text, count = re.subn(r"(assign new_states =)[^;]*", r"\1 not_negative", path.read_text())
    assert count == 1
    path.write_text(text)


def with_ties_sent_to_minus_one(folder, top, trace):
    """Wrap a product-unit core that has a trace port, so that a zero sum gives -1 and not +1."""
    widths = {name: bits for name, _, bits in ports(folder, top)}
    count = widths["trace_states"]
    bits = widths["trace_sums"] // count
    body = f"""
  wire [31:0] data;
  reg [255:0] tied = 0;
  integer word = 0, at;
  assign m_axis_tdata = data & ~tied[32 * word +: 32];
  always @(posedge aclk) begin
    if (core.trace_valid && core.trace_layer == 0)
      for (at = 0; at < {count}; at = at + 1)
        tied[core.trace_neuron + at] <= core.trace_sums[{bits} * at +: {bits}] == 0;
    if (m_axis_tvalid && m_axis_tready) word <= m_axis_tlast ? 0 : word + 1;
  end
"""
    return wrap(folder, top, body, inner={"m_axis_tdata": "data"}, trace=trace)
