"""Fit the cost model, and check it on each run in turn, fitted to the others alone.

Runs that cost_runs.csv lacks are synthesised first. After a change to the hardware or the tools,
delete that file: all of them then take about five minutes.

The parts and the starting prices were chosen with most of these runs in view, so other cores may be
further off.
"""

import json

import numpy as np
from cost_runs import Run, config_of, gather
from scipy.optimize import nnls

from assocore.base.files import write_atomically
from assocore.fpga import cost
from assocore.fpga.cost_ram import place
from assocore.fpga.cost_terms import memories, terms
from assocore.fpga.devices import DEVICES

# Four-input LUTs for one of each part, from reading the hardware. Parts grow together, so the runs
# cannot tell all prices apart; the fit stays near these, in proportion, where the runs say little.
GUESSES = {
    **{"bam": 450, "hopfield": 450, "product": 220, "address bits": 25, "host port bits": 1},
    **{"stores": 40, "banks": 15, "address adder bits": 1, "word bits": 0.5, "merged bits": 1},
    **{"transposed bits": 1, "window bits": 1, "LUT RAM": 1, "RAM multiplexers": 1},
    **{"write enables": 1.5, "bypass bits": 1, "register RAM bits": 1, "read bits": 0.8},
    **{"ROM bits": 0.02, "state inputs": 3, "rotator bits": 1, "masked lanes": 0.5},
    **{"negated bits": 1, "negating chains": 6, "tabled bits": 1, "subnormal bits": 0.5},
    **{"term bits": 0.7, "shifter bits": 0.3, "shifter inputs": 0.7, "adder bits": 1},
    **{"adding chains": 4, "accumulator bits": 3, "threshold bits": 0.5, "factor bits": 1.5},
    **{"multiplier bits": 1.5, "multiplier adders": 2, "running sum bits": 3},
    **{"delayed sum bits": 0.5, "error counters": 150, "scrubbers": 50, "scrubbed bits": 1},
    **{"scrubber address bits": 6, "parity inputs": 0.3, "checked bits": 0.7},
    **{"corrected bits": 1.5, "syndrome tables": 0.15},
    **{"nearest": 250, "compared bits": 2, "score words": 70, "slot bits": 10},
    **{"counted terms": 1.2, "tile shifter bits": 0.7, "fine shifter bits": 1.3},
    **{"inverted bits": 1, "coarse shifter inputs": 1, "wide shifter bits": 0.7},
    "buffers": 10,
}
# Doubling one price costs the fit as much as missing one run by this share.
STIFFNESS = 0.07


def fit(runs: list[Run]) -> dict[str, float]:
    """Prices, none negative, with the least squared relative error."""
    shares = np.array([_guessed_parts(run) / int(run["luts"]) for run in runs])
    alike = np.full(len(GUESSES), 1 / shares.sum(axis=1).mean())
    matrix = np.vstack([shares, STIFFNESS * np.eye(len(GUESSES))])
    factors, _ = nnls(matrix, np.append(np.ones(len(runs)), STIFFNESS * alike))
    return {
        name: float(f"{guess * factor:.4g}")
        for (name, guess), factor in zip(GUESSES.items(), factors, strict=True)
    }


def _guessed_parts(run: Run) -> np.ndarray:
    config, family = config_of(run), DEVICES[run["target"]].family
    counts = terms(config, [place(memory, family) for memory in memories(config)])
    assert set(counts) <= set(GUESSES), set(counts) - set(GUESSES)
    return np.array([counts[name] * guess for name, guess in GUESSES.items()])


def held_out_errors(runs: list[Run]) -> np.ndarray:
    """Each run's relative error, with the prices that the other runs give."""
    errors = []
    for at, run in enumerate(runs):
        prices = fit(runs[:at] + runs[at + 1 :])
        factors = [prices[name] / guess for name, guess in GUESSES.items()]
        errors.append(_guessed_parts(run) @ factors / int(run["luts"]) - 1)
    return np.abs(errors)


def by_family(runs: list[Run]) -> dict[str, list[Run]]:
    families: dict[str, list[Run]] = {}
    for run in runs:
        families.setdefault(DEVICES[run["target"]].family.name, []).append(run)
    return families


def main() -> None:
    families = by_family(gather())
    prices = {name: fit(runs) for name, runs in families.items()}
    write_atomically(cost.PRICES, json.dumps(prices, indent=1) + "\n")
    print("| family | runs | mean LUT error | worst | block RAM exact |")
    print("| --- " * 5 + "|")
    passed = True
    for name, runs in families.items():
        errors = held_out_errors(runs)
        exact = sum(cost.estimate(config_of(r), r["target"]).brams == int(r["brams"]) for r in runs)
        print(f"| {name} | {len(runs)} | {errors.mean():.1%} | {errors.max():.1%} | {exact} |")
        passed &= errors.max() <= cost.TOLERANCE and exact == len(runs)
    raise SystemExit(None if passed else "the model misses its bounds on runs that were held out")


if __name__ == "__main__":
    main()
