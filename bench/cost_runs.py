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
from assocore.spec.nearest_config import NearestConfig
from assocore.spec.protection import PROTECTIONS
from assocore.studies.report.tables import csv_text

RUNS = Path(__file__).with_suffix(".csv")
FIGURES = ("luts", "brams")
KINDS = ("bam", "hopfield", "product", "nearest")
# Each series is (seed, protections, cores for each target). The kinds take turns, and after each
# round of them the protections do.
SERIES = (
    (1, ("none",), {"ecp5-85f": 4, "ice40-hx8k": 4, "xc7": 4}),
    (3, PROTECTIONS, {"ecp5-45f": 12, "ice40-up5k": 12, "xc7": 12}),
)
# Random cores are small, which keeps the tools quick. These BAMs are wide, or have a small store or
# more lanes than columns: (target, n, p, format, lanes).
CHOSEN = (
    ("ecp5-85f", 512, 512, "e4m1", 128),
    ("ecp5-85f", 512, 512, "e2m1", 512),
    ("ecp5-85f", 512, 512, "binary", 128),
    ("ecp5-85f", 512, 512, "e1m1s3", 128),
    ("ecp5-85f", 64, 64, "e4m1", 64),
    ("ecp5-85f", 6, 7, "e1m0", 64),
    ("xc7", 500, 500, "e2m1", 64),
)

Run = dict[str, str]


def planned() -> Iterator[Run]:
    for seed, protections, counts in SERIES:
        for place, (target, count) in enumerate(counts.items()):
            for number in range(count):
                random = np.random.default_rng([seed, place, number])
                lap, turn = divmod(number, len(KINDS))
                core = _random_core(KINDS[turn], target, random)
                protection = protections[lap % len(protections)]
                yield _run(target=target, protection=protection, **core)
    names = "target", "n", "p", "format", "lanes"
    for values in CHOSEN:
        yield _run(kind="bam", **dict(zip(names, values, strict=True)))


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
    if run["kind"] == "nearest":
        return NearestConfig(**common, keys=int(run["hidden"]), thresholds=run["thresholds"] == "1")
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
    names = "target kind n p format lanes protection thresholds hidden exponent_format"
    blank = dict.fromkeys([*names.split(), "table_bits", "cosine_bits"], "")
    return blank | {"protection": "none"} | {name: str(value) for name, value in values.items()}


def _random_core(kind: str, target: str, random: np.random.Generator) -> dict[str, object]:
    def between(low: int, high: int) -> int:
        """Every octave is as likely as any other, and one size in three is a power of two."""
        power = random.uniform(math.log2(low), math.log2(high))
        return round(2 ** (round(power) if random.random() < 1 / 3 else power))

    def number_format() -> Format:
        exponent = random.choice(5, p=(0.35, 0.35, 0.17, 0.1, 0.03)) + 1
        return Format(int(exponent), int(random.choice(5, p=(0.3, 0.35, 0.17, 0.12, 0.06))))

    small = target.startswith("ice40")
    n, p = (between(8, 512 if small or kind == "product" else 1536) for _ in "np")
    shifted = Format(*random.integers((1, 0, 1), (3, 2, 5)).tolist())
    fmt = (number_format(), Format.parse("binary"), shifted)[random.choice(3, p=(0.6, 0.2, 0.2))]
    most_lanes = (4 if kind == "product" else 5) - (fmt.exponent_bits > 3) + (fmt.bits < 3)
    core = {"kind": kind, "n": n, "p": n if kind == "hopfield" else p, "format": fmt}
    core["lanes"] = 1 << int(random.integers(most_lanes - 3, most_lanes + 1))
    if kind == "nearest":
        core |= {"p": between(2, 40), "hidden": between(4, 512)}
    if kind != "product":
        return core | {"thresholds": int(random.integers(2))}
    return core | {
        "hidden": between(4, 256),
        "exponent_format": number_format(),
        "table_bits": random.integers(2, 8),
        "cosine_bits": random.integers(1, 7),
    }
