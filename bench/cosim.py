"""Measure simulation: its speed beside per-cycle cocotb and bare C++.

    OPENBLAS_NUM_THREADS=1 python bench/cosim.py [speed] [direct] [product] [conformance]

The file is also the per-cycle bench: the simulator imports it as a cocotb test module.
"""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotb_tools.runner import get_runner
from running import EXAMPLES, command, header, row, run_parts

from assocore.fpga.driver import Driver, complete
from assocore.fpga.frames import frames_of
from assocore.fpga.names import DEFAULT_TOP
from assocore.fpga.verilog import core_verilog
from assocore.golden.hebb import train_hebb
from assocore.golden.probes import default_probes, random_states
from assocore.golden.product.pdc import Task
from assocore.golden.product.train import train_product
from assocore.quant import Format
from assocore.quant.packing import pack_bits
from assocore.sim.cosim import cosim
from assocore.sim.recall import recall, recall_each
from assocore.sim.scoreboard import Scoreboard
from assocore.sim.simulators import find_simulator, use_simulator
from assocore.sim.trace import beats_from_integers, decode_trace
from assocore.sim.verilator import build_direct
from assocore.spec.config import core_config
from assocore.spec.model_file import save_model
from assocore.spec.patterns import read_patterns
from assocore.spec.recalls import Request
from assocore.studies.campaign.measure import measure
from assocore.studies.campaign.points import Rates
from assocore.studies.campaign.subject import Subject

BARE = Path(__file__).with_name("bare.cpp")
LANES = 16
REPEATS = 5
# Recall cycles for each bench, batched and per-cycle: a few seconds' worth.
CYCLES = {"verilator": (6_000_000, 60_000), "icarus": (100_000, 25_000)}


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
    trace = decode_trace(config, beats_from_integers(config, bus.beats), "x", recalls)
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
    return cycles_of(model, core_config(model, LANES), [Request(probes)])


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


class WriteLog:
    """A bus that only notes what the driver writes, for the bare loop to play."""

    def __init__(self):
        self.words = []

    async def write(self, address, values):
        self.words += [word for value in values.tolist() for word in (address, value)]

    async def exchange(self, probes, result_words, cycles):
        return np.zeros((len(probes), result_words), np.uint32)


def bare_rate(model, config, request, folder):
    """Recall cycles a CPU second of bench/bare.cpp, over the same model with the same options."""
    program = build_direct(find_simulator("verilator"), core_verilog(config), BARE)[0]
    driver = Driver(WriteLog(), model, config)
    complete(driver.load())
    complete(driver.run(request))
    np.array(driver.bus.words, np.uint32).tofile(folder / "writes.bin")
    (frames := pack_bits(request.probes > 0)).tofile(folder / "probes.bin")
    line = [program, str(frames.shape[1]), str(len(frames) * config.result_words)]
    ticks, seconds = map(float, subprocess.check_output(line, cwd=folder).split())
    cycles = cycles_of(model, config, [request])
    assert cycles < ticks < cycles + len(frames) * (frames.shape[1] + config.result_words + 9)
    return cycles / seconds


def cycles_of(model, config, requests):
    steps = np.concatenate([recalls.half_steps for recalls in recall_each(model, requests)])
    return sum(map(config.cycles, steps.tolist()))


def direct(folder):
    """The functions behind two commands, and the whole commands, against the bare loop."""
    header("work", "model", "lanes", "bare loop, cycles/s", "function", "command", "its CPU s")

    def compare(name, model, config, requests, function, *arguments):
        recall_each(model, [replace(requests[0], probes=requests[0].probes[:1])], on="verilator")
        probes = np.vstack([request.probes for request in requests])
        bare = bare_rate(model, config, replace(requests[0], probes=probes[::2]), folder)
        began = sum(os.times()[:4])
        function()
        alone = sum(os.times()[:4]) - began
        save_model(model, folder / "model.npz")
        whole = command(folder, name, "model.npz", *arguments, "--on", "verilator", "--json")[2]
        shares = (f"{cycles_of(model, config, requests) / bare / s:.0%}" for s in (alone, whole))
        core = config.describe().partition(" (")[0], config.lanes
        row(f"`{name}`", *core, f"{bare:,.0f}", *shares, f"{whole:.1f}")

    units = train_product(random_states(16, 30), None, hidden=16).model
    for model, errors, count, maps in (
        (random_bam(512, 30), 0.125, 800, 3),
        (random_bam(32, 3), 0.125, 100_000, 800),
        (units, 0.067, 100_000, 1000),
    ):
        np.save(folder / "probes.npy", probes := default_probes(model, "x", count, errors))
        function = partial(recall, model, probes, on="verilator")
        compare("recall", model, core_config(model), [Request(probes)], function, "probes.npy")
        subject, point = Subject(model, on="verilator"), Rates(errors, "flip=1e-4")
        requests = [
            subject.request(subject.probes(number, errors)[1], point.faults(subject, number))
            for number in range(maps)
        ]
        arguments = ("-o", f"out{maps}", "--fault", point.fault, "--probe-errors", errors)
        arguments += ("--maps", maps, "--sweep-only", "--jobs", 1)
        function = partial(measure, subject, [point], maps)
        compare("faults", model, core_config(model, faults=True), requests, function, *arguments)


def product(folder):
    header("memory", "models", "probes", "values", "mismatches", "wall s", "CPU s", "MiB")

    def add_row(label, tasks, **training):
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
    add_row("16 x 30, `paper`, 303 units", small, rule="paper", hidden=303)
    add_row("16 x 30, `compact`, 16 units", small, hidden=16)
    add_row("160 x 256, 200 units", [Task.of(random_states(160, 256), None, 13)], hidden=200)
    add_row("26 glyphs, 26 units", [Task.of(*glyphs, 13)], hidden=26)


def conformance(folder):
    """The whole command, on exported cores that are already built."""
    header("model", "simulator", "probes", "values", "wall s", "CPU s")
    glyphs = [EXAMPLES / f"{case}.csv" for case in ("upper", "lower")]
    command(folder, "train", *glyphs, "--probe-errors", 0.05, "-o", "glyphs.npz")
    x, y = random_states(3, 32, 1), random_states(3, 32, 2)
    save_model(train_hebb(x, y, Format.parse("e2m1")), folder / "small.npz")
    for top, label in (("small", "32 x 32"), ("glyphs", "the README's, 256 x 256")):
        top_name = f"{top}_core"
        command(folder, "verilog", f"{top}.npz", "-o", top, "--top", top_name)
        for on in ("verilator", "icarus"):
            arguments = ("cosim", f"{top}.npz", "--rtl", f"{top}/{top_name}.v", "--top", top_name)
            command(folder, *arguments, "--on", on, "--no-conformance", "--count", 1)
            output, wall, cpu, _ = command(folder, *arguments, "--on", on, "--json")
            counts = (f"{json.loads(output)[key]:,}" for key in ("probes", "values_compared"))
            row(label, on, *counts, f"{wall:.1f}", f"{cpu:.1f}")


if __name__ == "__main__":
    run_parts(__doc__, speed, direct, product, conformance)
