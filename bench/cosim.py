"""Measure co-simulation: its speed beside a per-cycle cocotb bench, and the time of commands.

    OPENBLAS_NUM_THREADS=1 python bench/cosim.py [speed] [commands] [product]

The file is also the per-cycle bench: the simulator imports it as a cocotb test module.
"""

import argparse
import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotb_tools.runner import get_runner

from assocore.fpga.driver import Driver, frames_of
from assocore.fpga.names import DEFAULT_TOP
from assocore.fpga.verilog import core_verilog
from assocore.golden.hebb import train_hebb
from assocore.golden.probes import default_probes, random_states
from assocore.golden.product.pdc import Task
from assocore.golden.product.train import train_product
from assocore.golden.recall import recall
from assocore.quant import Format
from assocore.sim.cosim import cosim
from assocore.sim.scoreboard import Scoreboard
from assocore.sim.simulators import use_simulator
from assocore.sim.trace import beats_from_integers, decode_trace
from assocore.spec.config import core_config
from assocore.spec.model_file import save_model
from assocore.spec.patterns import read_patterns
from assocore.spec.recalls import Request

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
LANES = 16
REPEATS = 5
# Recall cycles for each bench, batched and per-cycle: a few seconds' worth.
CYCLES = {"verilator": (6_000_000, 60_000), "icarus": (100_000, 25_000)}
# A child's peak memory starts at its parent's, so commands are started from a small process.
METER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


class PerCycleBus:
    """The usual way to drive a core: Python wakes at every clock edge."""

    def __init__(self, dut, config):
        self.dut, self.edge, self.beats = dut, RisingEdge(dut.aclk), []
        self.trace = [getattr(dut, f"trace_{field.name}") for field in config.trace_fields]

    async def write(self, address, values):
        dut = self.dut
        dut.s_axi_awaddr.value = address
        for value in values.tolist():
            dut.s_axi_wdata.value = value
            dut.s_axi_awvalid.value = dut.s_axi_wvalid.value = 1
            await self._until(dut.s_axi_awready)
            dut.s_axi_awvalid.value = dut.s_axi_wvalid.value = 0
            await self._until(dut.s_axi_bvalid)

    async def read(self, address, count):
        dut, words = self.dut, []
        dut.s_axi_araddr.value = address
        for _ in range(count):
            dut.s_axi_arvalid.value = 1
            await self._until(dut.s_axi_arready)
            dut.s_axi_arvalid.value = 0
            await self._until(dut.s_axi_rvalid)
            words.append(int(dut.s_axi_rdata.value))
        return np.array(words, np.uint32)

    async def exchange(self, probes, result_words, cycles):
        dut, words, lasts = self.dut, [], []
        cocotb.start_soon(self._send(probes))
        while len(words) < len(probes) * result_words:
            await self.edge
            if dut.trace_valid.value:
                self.beats.append([int(port.value) for port in self.trace])
            if dut.m_axis_tvalid.value:
                words.append(int(dut.m_axis_tdata.value))
                lasts.append(int(dut.m_axis_tlast.value))
        return frames_of(np.array(words, np.uint32), lasts, len(probes), result_words)

    async def _send(self, probes):
        dut = self.dut
        dut.s_axis_tvalid.value = 1
        for probe in probes.tolist():
            for number, word in enumerate(probe, 1):
                dut.s_axis_tdata.value = word
                dut.s_axis_tlast.value = number == len(probe)
                await self._until(dut.s_axis_tready)
        dut.s_axis_tvalid.value = 0

    async def _until(self, signal):
        await self.edge
        while not signal.value:
            await self.edge


@cocotb.test()
async def per_cycle(dut):
    model, config, probes = pickle.loads(Path("job.pickle").read_bytes())
    for name in ("aresetn", "s_axi_awvalid", "s_axi_wvalid", "s_axi_arvalid", "s_axis_tvalid"):
        getattr(dut, name).value = 0
    dut.s_axi_bready.value = dut.s_axi_rready.value = dut.m_axis_tready.value = 1
    dut.s_axi_wstrb.value = 0xF
    Clock(dut.aclk, 10, unit="ns").start()
    await ClockCycles(dut.aclk, 4)
    dut.aresetn.value = 1
    bus, request, board = PerCycleBus(dut, config), Request(probes), Scoreboard(model, config)
    driver = await Driver.attach(bus, model)
    await driver.load()
    began = time.process_time()
    recalls = await driver.run(request)
    trace = decode_trace(config, beats_from_integers(config, bus.beats), "x", recalls.half_steps)
    board.check(request, replace(recalls, trace=trace))
    board.assert_clean()
    Path("rate.txt").write_text(str(recalls.cycles.sum() / (time.process_time() - began)))


def per_cycle_rate(simulator, model, probes, folder):
    """Cycles a CPU second, leaving out the simulator's start and the loading of weights."""
    config = core_config(model, LANES, trace=True)
    (folder / "core.v").write_text(core_verilog(config))
    (folder / "job.pickle").write_bytes(pickle.dumps((model, config, probes)))
    use_simulator(simulator)
    runner = get_runner(simulator)
    common = {"hdl_toplevel": DEFAULT_TOP, "build_dir": folder, "log_file": folder / "log.txt"}
    waivers = ["-Wno-fatal"] * (simulator == "verilator")
    runner.build(
        sources=[folder / "core.v"], build_args=waivers, timescale=("1ns", "1ps"), **common
    )
    runner.test(test_module=Path(__file__).stem, **common)
    if not (folder / "rate.txt").exists():
        sys.exit((folder / "log.txt").read_text())
    return float((folder / "rate.txt").read_text())


def batched_rate(simulator, model, probes):
    """Cycles a CPU second, counting everything but the build."""
    cosim(model, probes[:1], on=simulator, lanes=LANES, max_half_steps=1)
    began = sum(os.times()[:4])
    assert cosim(model, probes, on=simulator, lanes=LANES).passed
    return recall_cycles(model, probes) / (sum(os.times()[:4]) - began)


def recall_cycles(model, probes):
    config = core_config(model, LANES)
    return sum(map(config.cycles, recall(model, probes).half_steps.tolist()))


def random_bam(size, pairs):
    return train_hebb(random_states(pairs, size, 1), random_states(pairs, size, 2), Format(4, 1))


def speed(folder):
    header("model", "simulator", "batched, cycles/s", "per cycle, cycles/s", "ratio")
    for size, pairs in ((32, 3), (256, 15)):
        model = random_bam(size, pairs)
        each = recall_cycles(model, default_probes(model, "x", 100)) / 100
        for simulator, budgets in CYCLES.items():
            many, few = (default_probes(model, "x", max(round(c / each), 1)) for c in budgets)
            ours = batched_rate(simulator, model, many)
            plain = per_cycle_rate(simulator, model, few, Path(tempfile.mkdtemp(dir=folder)))
            row(
                f"{size} x {size}",
                simulator,
                f"{ours:,.0f}",
                f"{plain:,.0f}",
                f"{ours / plain:.1f}",
            )


def command(folder, *arguments, **environment):
    """Run ``assocore``: its output, wall and CPU seconds, and the MiB of its largest process."""
    line = [sys.executable, "-c", METER, sys.executable, "-m", "assocore.cli", *map(str, arguments)]
    done = subprocess.run(
        line, cwd=folder, env=os.environ | environment, stdout=subprocess.PIPE, check=True
    )
    output, _, costs = done.stdout.rstrip().rpartition(b"\n")
    wall, cpu, peak = map(float, costs.split())
    return output, wall, cpu, peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def commands(folder):
    upper, lower = (EXAMPLES / f"gmx-{case}.csv" for case in ("upper", "lower"))
    command(folder, "train", upper, lower, "--rule", "hebb", "-o", "gmx.npz")
    np.save(folder / "probe.npy", read_patterns(upper)[:1])
    save_model(random_bam(512, 30), folder / "512.npz")
    header("command", "wall s", "CPU s")

    def best(label, run):
        wall, cpu = np.min([run(number)[1:3] for number in range(REPEATS)], axis=0)
        row(label, f"{wall:.2f}", f"{cpu:.2f}")

    def export(name, **environment):
        return command(folder, "verilog", "512.npz", "-o", name, **environment)

    best("`--help`", lambda _: command(folder, "--help"))
    best("`recall`, one probe", lambda _: command(folder, "recall", "gmx.npz", "probe.npy"))
    best("`cosim`, 256 x 256, built", lambda _: command(folder, "cosim", "gmx.npz"))
    best("`verilog`, 512 x 512, cached", lambda at: export(f"warm{at}"))
    best(
        "`verilog`, 512 x 512, not cached",
        lambda at: export(f"cold{at}", ASSOCORE_CACHE=str(folder / f"cache{at}")),
    )


def product(folder):
    header("memory", "models", "probes", "values", "mismatches", "wall s", "CPU s", "MiB")

    def measure(label, tasks, **training):
        """Totals over the models, and the time and memory of the slowest."""
        runs = []
        for seed, task in enumerate(tasks):
            rate = task.errors / task.n
            model = train_product(task.x, task.y, probe_errors=rate, seed=seed, **training).model
            blocks = task.blocks(2000, np.random.default_rng(seed))
            np.save(folder / "probes.npy", np.vstack([probes for probes, _ in blocks]))
            save_model(model, folder / "model.npz")
            arguments = ("cosim", "model.npz", "--on", "verilator", "--json")
            if not runs:
                command(folder, *arguments, "--count", 1)
            runs.append(command(folder, *arguments, "probes.npy"))
        reports = [json.loads(output) for output, *_ in runs]
        totals = [
            sum(r[key] for r in reports) for key in ("probes", "values_compared", "mismatches")
        ]
        wall, cpu, mib = np.max([costs for _, *costs in runs], axis=0)
        row(
            label, len(runs), *(f"{n:,}" for n in totals), f"{wall:.1f}", f"{cpu:.1f}", f"{mib:.0f}"
        )

    small = [Task.of(random_states(16, 30, seed), None, 2) for seed in range(10)]
    glyphs = [read_patterns(EXAMPLES / f"{case}.csv") for case in ("upper", "lower")]
    measure("16 x 30, `paper`, 303 units", small, rule="paper", hidden=303)
    measure("16 x 30, `compact`, 16 units", small, hidden=16)
    measure("160 x 256, 200 units", [Task.of(random_states(160, 256), None, 13)], hidden=200)
    measure("26 glyphs, 26 units", [Task.of(*glyphs, 13)], hidden=26)


def header(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, commands, product)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="|".join(parts), help="by default, all")
    chosen = parser.parse_args().parts or list(parts)
    if unknown := set(chosen) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    for name in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
