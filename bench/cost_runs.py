"""The synthesis runs behind the cost model: which cores, and what the tools made of them."""

import csv
import json
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from assocore.base.files import write_atomically
from assocore.fpga import flow
from assocore.fpga.devices import DEVICES
from assocore.fpga.names import DEFAULT_TOP
from assocore.fpga.verilog import core_verilog
from assocore.golden.product.precision import cosine_table
from assocore.quant import Format
from assocore.spec.config import BamConfig, HopfieldConfig, ProductConfig
from assocore.spec.core import CoreConfig
from assocore.spec.protection import PROTECTIONS
from assocore.studies.report.tables import csv_text

RUNS = Path(__file__).with_suffix(".csv")
FIGURES = ("luts", "brams")
# Product units have the most parts to price, so the fit gets more of them.
KINDS = {
    "fit": ("bam", "product", "hopfield", "product", "bam"),
    "check": ("bam", "hopfield", "product"),
}
# Each series is (use, seed, protections, cores for each target). Only `fit` runs are fitted to.
SERIES = (
    ("fit", 1, ("none",), {"ecp5-85f": 45, "ice40-up5k": 20, "ice40-hx8k": 15, "xc7": 20}),
    ("fit", 2, PROTECTIONS[1:], {"ecp5-85f": 20, "ice40-up5k": 10, "xc7": 10}),
    ("check", 3, PROTECTIONS, {"ecp5-45f": 18, "ice40-up5k": 9, "ice40-hx8k": 3, "xc7": 9}),
)
# The same for cores that take turns to have binary weights and tile shifts: (use, seed, cores).
BINARY_AND_SHIFTS = (
    ("fit", 4, {"ecp5-85f": 6, "ice40-up5k": 4, "xc7": 4}),
    ("check", 5, {"ecp5-45f": 6, "ice40-up5k": 3, "xc7": 3}),
)
# Random cores are mostly small, which keeps the tools quick. These pin down the large ones.
LARGE = (
    ("fit", "ecp5-85f", "bam", 512, "e1m1", 512),
    ("fit", "ecp5-85f", "hopfield", 1000, "e2m2", 256),
    ("fit", "xc7", "bam", 500, "e2m1", 128),
    ("fit", "ecp5-85f", "bam", 500, "binary", 256),
    ("fit", "ecp5-85f", "hopfield", 256, "e1m0s4", 128),
    ("fit", "xc7", "bam", 500, "binary", 256),
    ("check", "xc7", "hopfield", 256, "binary", 512),
    ("check", "ecp5-85f", "bam", 512, "binary", 128),
    ("check", "ecp5-85f", "bam", 512, "e1m1s3", 128),
    ("check", "ecp5-85f", "bam", 512, "e4m1", 128),
    ("check", "xc7", "bam", 512, "e4m1", 128),
)

# Cores with more lanes than a store has columns, of which synthesis drops a part:
# (use, target, kind, n, p, format, lanes, protection, hidden units).
OVERWIDE = (
    ("fit", "ecp5-85f", "product", 200, 8, "e1m1", 64, "none", 160),
    ("fit", "ecp5-85f", "product", 6, 40, "e1m2", 64, "parity", 140),
    ("fit", "ecp5-85f", "bam", 6, 7, "e2m1", 128, "none", ""),
    ("check", "ecp5-85f", "product", 256, 16, "e2m1", 128, "none", 140),
    ("check", "ice40-hx8k", "hopfield", 12, 12, "e2m1", 128, "parity", ""),
    ("check", "ice40-up5k", "product", 100, 5, "e1m1", 64, "secded", 24),
    ("check", "ecp5-85f", "bam", 14, 9, "e1m2", 256, "none", ""),
)

Run = dict[str, str]


def planned() -> Iterator[Run]:
    for use, seed, protections, counts in SERIES:
        for place, (target, count) in enumerate(counts.items()):
            for number in range(count):
                random = np.random.default_rng([seed, place, number])
                lap, turn = divmod(number, len(KINDS[use]))
                core = _random_core(KINDS[use][turn], target, random)
                protection = protections[lap % len(protections)]
                yield _run(use=use, target=target, protection=protection, **core)
    for use, seed, counts in BINARY_AND_SHIFTS:
        for place, (target, count) in enumerate(counts.items()):
            for number in range(count):
                random = np.random.default_rng([seed, place, number])
                core = _random_core(KINDS["fit"][:3][number % 3], target, random)
                shifted = Format(*random.integers((1, 0), 3).tolist(), int(random.integers(1, 5)))
                core["format"] = shifted if (place + number) % 2 else "binary"
                core["lanes"] = max(core["lanes"], 16)
                yield _run(use=use, target=target, protection=random.choice(PROTECTIONS), **core)
    for use, target, kind, n, name, lanes in LARGE:
        yield _run(use=use, target=target, kind=kind, n=n, p=n, format=name, lanes=lanes)
    for values in OVERWIDE:
        names = "use", "target", "kind", "n", "p", "format", "lanes", "protection", "hidden"
        units = {"exponent_format": "e2m1", "table_bits": 4, "cosine_bits": 3} if values[-1] else {}
        yield _run(**dict(zip(names, values, strict=True)), **units)


def gather() -> list[Run]:
    """Every planned run, from the file or else from the tools. Each new one is saved at once."""
    known = read()
    runs = []
    for run in planned():
        found = next((each for each in known if run.items() <= each.items()), None)
        if found is None:
            found = run | synthesised(config_of(run), run["target"])
            print(*found.values(), flush=True)
            known.append(found)
            write_atomically(RUNS, csv_text(known))
        runs.append(found)
    write_atomically(RUNS, csv_text(runs))
    return runs


def read() -> list[Run]:
    return list(csv.DictReader(RUNS.read_text().splitlines())) if RUNS.exists() else []


def config_of(run: Run) -> CoreConfig:
    common = {name: int(run[name]) for name in ("n", "p", "lanes")}
    common |= {"format": Format.parse(run["format"]), "protection": run["protection"]}
    if run["kind"] != "product":
        core = BamConfig if run["kind"] == "bam" else HopfieldConfig
        return core(**common, thresholds=run["thresholds"] == "1")
    exponents = Format.parse(run["exponent_format"])
    return ProductConfig(
        **common,
        hidden=int(run["hidden"]),
        exponent_format=exponents,
        phase_bits=exponents.largest_units.bit_length(),
        cosine=tuple(cosine_table(int(run["table_bits"]), int(run["cosine_bits"])).tolist()),
    )


def synthesised(config: CoreConfig, target: str) -> Run:
    """The figures of `assocore synth`. They are settled by packing, so nothing is routed."""
    device = DEVICES[target]
    netlist = flow.synthesise(core_verilog(config), "verilog", device, DEFAULT_TOP, pins=False)
    cells = flow.cell_counts(netlist)
    if device.family.router:
        packed = flow.route(netlist, device, ["--pack-only"], {}) / "report.json"
        uses = json.loads(packed.read_text())["utilization"]
        cells |= {cell: use["used"] for cell, use in uses.items()}

    def total(weights: dict[str, int]) -> int:
        return sum(
            cells[c] * weights[kind] for kind in weights for c in cells if c.startswith(kind)
        )

    return {name: str(total(device.family.cells[name])) for name in FIGURES}


def _run(**values: object) -> Run:
    names = "use target kind n p format lanes protection thresholds hidden exponent_format"
    blank = dict.fromkeys([*names.split(), "table_bits", "cosine_bits"], "")
    return blank | {"protection": "none"} | {name: str(value) for name, value in values.items()}


def _random_core(kind: str, target: str, random: np.random.Generator) -> dict[str, object]:
    def between(low: int, high: int) -> int:
        """Every octave is as likely as any other, and one size in three is a power of two."""
        power = random.uniform(math.log2(low), math.log2(high))
        return round(2 ** (round(power) if random.random() < 1 / 3 else power))

    def number_format() -> Format:
        exponent = random.choice(5, p=(0.3, 0.3, 0.2, 0.13, 0.07)) + 1
        return Format(int(exponent), int(random.choice(6, p=(0.22, 0.28, 0.2, 0.14, 0.08, 0.08))))

    small = target.startswith("ice40")
    n, p = (between(8, 512 if small or kind == "product" else 1536) for _ in "np")
    fmt = number_format()
    most_lanes = (5 if kind == "product" else 7) - small - (fmt.exponent_bits > 3)
    core = {"kind": kind, "n": n, "p": n if kind == "hopfield" else p, "format": fmt}
    core["lanes"] = 1 << int(random.integers(most_lanes + 1))
    if kind != "product":
        return core | {"thresholds": int(random.integers(2))}
    return core | {
        "hidden": between(4, 256),
        "exponent_format": number_format(),
        "table_bits": random.integers(2, 8),
        "cosine_bits": random.integers(1, 7),
    }
