"""Place and route the cores of docs/measurements.md, and put each beside the fastest CPU recall.

Arguments choose rows by number; the tools' results are cached. It needs the extra ``bench``.

A core's time is sustained, per probe, from `synth` with its default seed: the mean cycles of 300
probes with 12.5% wrong bits, over the routed clock. The same Verilog is first co-simulated, which
checks its results and its cycle counts. The CPU's times are those of cpu_recall.py.
"""

import sys
from functools import cache
from typing import NamedTuple

import cpu_recall
import running

from assocore.fpga.synth import synth
from assocore.golden.hebb import train_hebb
from assocore.golden.probes import random_states
from assocore.golden.product.train import train_product
from assocore.golden.train import train
from assocore.quant import Format
from assocore.sim.cosim import cosim
from assocore.spec.faults import Faults


class Row(NamedTuple):
    """``options`` are those of ``synth``."""

    memory: str
    goal: str
    options: dict
    protection: str = "none"


ROWS = (
    Row("e4m1", "40 us in 8,800 LUTs and 96 RAMs", {}),
    Row("e2m1", "LUTs x us at most 110,000", {"lanes": 512}),
    Row("e2m1", "5.5 us", {"lanes": 1024}),
    Row("binary", "2 us", {"lanes": 4096}),
    Row("nearest", "1 us", {"lanes": 4096}),
    Row("product", "0.12 us", {}),
    Row("e2m1", "5,500 LUTs", {"fault_kinds": "flip"}),
    Row("e2m1", "5,500 LUTs", {"fault_kinds": "open,noise"}),
    Row("e2m1", "9,000 LUTs", {"fault_kinds": "all"}),
    Row("e2m1", "24 MHz", {"board": "icebreaker"}),
    Row("product", "", {"lanes": 128}),
    Row("e4m1", "", {}, "parity"),
    Row("e4m1", "", {}, "secded"),
)


@cache
def model_of(memory):
    if memory == "product":
        return train_product(random_states(16, 30, 0), hidden=16).model
    if memory == "nearest":
        return train(random_states(1024, 512), labels=list(range(1024)), kind="nearest")
    fmt = Format.parse(memory)
    pairs = 30 if fmt.has_zero else 20
    return train_hebb(random_states(pairs, 512, 1), random_states(pairs, 512, 2), fmt)


def fastest_on_cpu(model):
    """The least time in a batch and the least alone, each with the way that takes it."""
    times = cpu_recall.microseconds(model)
    best = (min((pair[at], name) for name, pair in times.items()) for at in range(2))
    return [f"{time:.3g} ({name})" for time, name in best]


def measure(row):
    model = model_of(row.memory).protected(row.protection)
    built = synth(model, **row.options)
    config, kinds = built.config, row.options.get("fault_kinds")
    faults = Faults().with_rates(dict.fromkeys(config.fault_kinds, 1e-3) if kinds else {})
    build = {"lanes": config.lanes, "fault_kinds": kinds, "trace": False}
    if not cosim(model, on="verilator", count=30, faults=faults, **build).passed:
        raise SystemExit(f"{config.describe()} does not match the golden model")
    rate = built.probes_per_second
    running.row(
        config.describe() + (f", with faults: {kinds}" if kinds else ""),
        row.options.get("board", built.target),
        *(f"{count:,}" for count in (config.lanes, built.luts, built.ffs, built.brams, built.dsps)),
        f"{built.fmax_mhz:.1f}",
        f"{rate:,.0f}",
        f"{1e6 / rate:,.4g}",
        f"{built.luts * 1e6 / rate:,.0f}",
        row.goal,
        *fastest_on_cpu(model_of(row.memory)),
    )


if __name__ == "__main__":
    running.header(
        *("core", "device", "lanes", "LUTs", "FFs", "RAMs", "DSPs", "MHz", "probes per second"),
        *("us", "LUTs x us", "goal", "CPU us, batched", "CPU us, single"),
    )
    for chosen in [ROWS[int(number)] for number in sys.argv[1:]] or ROWS:
        measure(chosen)
