"""Runs firmware on a LiteX SoC with a core in it, and compares its results with the golden model.

With --ulx3s it makes a bitstream of the same SoC.
"""

import argparse
import logging
import shutil
import sys
from importlib import import_module
from itertools import zip_longest
from pathlib import Path

import numpy as np
from soc import CLOCK_HZ, SimulatedSoc, Ulx3sSoc
from tools import add_firmware, build_simulator, route, simulate

import assocore
from assocore.golden.probes import default_probes
from assocore.quant.packing import pack_bits
from assocore.spec.checksum import model_checksum
from assocore.spec.config import core_config

EXAMPLES = Path(__file__).resolve().parents[1]
LANES, MAX_HALF_STEPS, PROBE_ERRORS = 64, 32, 0.05
MOST_CYCLES = 5_000_000
RESOURCES = {"TRELLIS_COMB": "LUTs", "TRELLIS_FF": "flip-flops", "DP16KD": "block RAMs"}


def prepare(model, probes, folder, lanes=LANES, **options):
    """Writes the bundle and the firmware's inputs. Returns the bundle's LiteX module."""
    assocore.write_bundle(model, folder / "rtl", top="mem", lanes=lanes, mailbox=True, **options)
    model_file = np.fromfile(folder / "rtl/mem_model.bin", "<u4")
    arrays = {"model_file": model_file, "probes": pack_bits(probes > 0).ravel()}
    lines = [f"#define PROBES {len(probes)}", f"#define MAX_HALF_STEPS {MAX_HALF_STEPS}"]
    for name, words in arrays.items():
        values = ", ".join(map(hex, words))
        lines.append(f"static const uint32_t {name}[] __attribute__((aligned(64))) = {{{values}}};")
    (folder / "inputs.h").write_text("\n".join(lines) + "\n")
    sys.path.insert(0, str(folder / "rtl"))
    return import_module("mem_litex").AssociativeMemory


def expected_lines(model, probes, lanes=LANES):
    """What the firmware must print, according to the golden model."""
    golden = assocore.recall(model, probes, max_half_steps=MAX_HALF_STEPS)
    config, results = core_config(model, lanes), []
    for row, steps in enumerate(golden.half_steps.tolist()):
        words = [*pack_bits(golden.x > 0)[row], *pack_bits(golden.y > 0)[row]]
        counts = [int(golden.converged[row]), steps, config.cycles(steps)]
        results.append(" ".join([*map("{:x}".format, words), *map(str, counts)]))
    recalls = [f"> {way} {result}" for way in ("mailbox", "batch") for result in results]
    return [*recalls, f"> model {model_checksum(model):x}"]


def judge(output, expected):
    """Prints the firmware's remarks and the verdict, and returns the exit status."""
    lines = output.splitlines()
    print(*(line[2:] for line in lines if line.startswith("# ")), sep="\n")
    for got, want in zip_longest([line for line in lines if line.startswith(">")], expected):
        if got != want:
            print(f"FAIL\n  the firmware printed: {got}\n  the golden model has: {want}")
            return 1
    print(f"PASS: the model's checksum and all {len(expected) - 1} results are the golden model's")
    return 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ulx3s", action="store_true", help="route it, and do not simulate")
    board = parser.parse_args().ulx3s
    folder = EXAMPLES.parent / "build" / ("soc-ulx3s" if board else "soc")
    shutil.rmtree(folder, ignore_errors=True)
    logging.disable(logging.INFO)

    x, y = (assocore.read_patterns(EXAMPLES / name) for name in ("upper.csv", "lower.csv"))
    model = assocore.train(x, y, format="e2m1", probe_errors=PROBE_ERRORS)
    probes = default_probes(model, "x", len(x), PROBE_ERRORS)
    wrapper, expected = prepare(model, probes, folder), expected_lines(model, probes)
    (folder / "expected.txt").write_text("\n".join(expected) + "\n")
    soc = Ulx3sSoc(wrapper) if board else SimulatedSoc(wrapper, MOST_CYCLES)
    add_firmware(soc, folder)

    if board:
        print("Synthesising, placing and routing", flush=True)
        report = route(soc, folder / "gateware", folder / "rtl/mem_ecp5.ys")
        for cell, name in RESOURCES.items():
            print(f"{report['utilization'][cell]['used']:,} {name}")
        fastest = min(clock["achieved"] for clock in report["fmax"].values())
        print(f"It runs at {CLOCK_HZ / 1e6:g} MHz, and could run at {fastest:.1f} MHz")
        print(f"Wrote {folder / 'gateware/soc.bit'}")
        return 0
    print("Building LiteX's simulator", flush=True)
    build_simulator(soc, folder / "gateware")
    output = simulate(folder / "gateware")
    (folder / "output.txt").write_text(output)
    return judge(output, expected)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except assocore.AssocoreError as error:
        sys.exit(f"error: {error}")
