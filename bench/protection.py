"""Success under bit flips with each protection: the table of docs/protection.md."""

from pathlib import Path

import numpy as np

from assocore.golden.probes import with_errors
from assocore.golden.recall import recall
from assocore.golden.train import train
from assocore.quant import Format
from assocore.spec.faults import NO_FAULTS, Faults
from assocore.spec.model import Model
from assocore.spec.patterns import read_patterns
from assocore.spec.protection import PROTECTIONS

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
FLIP, MAPS, PROBE_ERRORS = 1e-3, 100, 0.05


def success(model: Model, faults: Faults, seed: int) -> float:
    assert model.x is not None
    ends = recall(model, with_errors(model.x, PROBE_ERRORS, seed), faults=faults)
    return float(np.mean((ends.x == model.x).all(axis=1) & (ends.y == model.y).all(axis=1)))


def main() -> None:
    draws = np.random.default_rng(0).random((2, 60, 512))
    letters = [read_patterns(EXAMPLES / f"{case}.csv") for case in ("upper", "lower")]
    libraries = (
        ("60 random pairs, 512 x 512", np.where(draws < 0.5, 1, -1), "e2m1"),
        ("the same with a quarter of the bits set", np.where(draws < 0.25, 1, -1), "e2m1"),
        ("26 letters, upper to lower case", letters, "e2m1"),
        ("the same", letters, "e2m3"),
    )
    header = ["patterns", "format", "no faults", *(f"`{name}`" for name in PROTECTIONS)]
    for cells in (header, ["---"] * len(header)):
        print("|", " | ".join(cells), "|")
    for name, (x, y), fmt in libraries:
        model = train(x, y, fmt=Format.parse(fmt), thresholds=True)
        runs = [[success(model, NO_FAULTS, seed) for seed in range(MAPS)]]
        for protected in map(model.protected, PROTECTIONS):
            runs.append([success(protected, Faults(FLIP, seed=at), at) for at in range(MAPS)])
        print("|", " | ".join([name, fmt, *(f"{np.mean(run):.2f}" for run in runs)]), "|")


if __name__ == "__main__":
    main()
