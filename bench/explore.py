"""``assocore explore`` without co-simulation: its time, and its answer on probes of our own.

Arguments choose cases by number. Each runs on two workers, in a new folder.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from running import header, row

from assocore.golden.measure import Measurer
from assocore.golden.probes import random_states
from assocore.golden.train import train
from assocore.spec.faults import Faults, as_faults
from assocore.spec.model import Model
from assocore.spec.model_file import load_model

ROOT = Path(__file__).resolve().parent.parent
GLYPHS = "examples/upper.csv examples/lower.csv --probe-errors 0.05"
CASES = (
    "--n 512 --pairs 30 --rule hebb --probe-errors 0.125",
    GLYPHS,
    "examples/upper.csv examples/letters.txt --probe-errors 0.1 --min-success 0.99",
    "--n 200 --pairs 12 --kind hopfield --rule hebb --fault flip=0.01",
)
ROUNDS, LIBRARIES = 16, 500


def on_fresh_probes(model: Model, need: dict) -> float:
    faults, random = as_faults(need["fault"]), np.random.default_rng(12345)
    return np.mean(
        [Measurer(model).sample(need["probe_errors"], 1024, faults, random) for _ in range(ROUNDS)]
    )


def on_fresh_libraries(model: Model, need: dict) -> float:
    """For the Hebb rule at its fitted scale, without faults."""
    random, pairs, outcomes = np.random.default_rng(54321), len(model.x), []
    for _ in range(LIBRARIES):
        x, y = (random_states(pairs, size, random) for size in (model.n, model.p))
        other = train(x, y, rule="hebb", fmt=model.format)
        outcomes.append(Measurer(other).sample(need["probe_errors"], pairs, Faults(), random))
    return np.mean(outcomes)


def measure(case: str, folder: str) -> list[str]:
    command = [sys.executable, "-m", "assocore.cli", "explore", *case.split(), "-o", folder]
    before, began = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    options = ["--jobs", "2", "--no-cosim", "--json"]
    done = subprocess.run([*command, *options], cwd=ROOT, capture_output=True, check=False)
    wall = time.perf_counter() - began
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    if not done.stdout:
        raise SystemExit(done.stderr.decode())
    found = json.loads(done.stdout)
    best = found["recommended"] or found["closest"]
    model = load_model(best["model"])
    checked = f"{on_fresh_probes(model, found['need']):.3f}"
    if case == CASES[0]:
        checked += f"; {LIBRARIES} libraries {on_fresh_libraries(model, found['need']):.3f}"
    return [
        f"`{case}`",
        str(len(found["candidates"])),
        f"{wall:.0f} s",
        f"{cpu:.0f} s",
        best["design"] if found["recommended"] else f"none; closest {best['design']}",
        f"{best['bits_per_weight']:.2f}",
        f"{best['success']:.3f}",
        checked,
    ]


def main() -> None:
    header("arguments", "designs", "time", "CPU", "answer", "bits", "success", "checked")
    for case in [CASES[int(number)] for number in sys.argv[1:]] or CASES:
        with tempfile.TemporaryDirectory() as folder:
            row(*measure(case, folder))


if __name__ == "__main__":
    main()
