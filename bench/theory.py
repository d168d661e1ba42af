"""Set the theory's capacity at 90% success beside the measured one.

    python bench/theory.py DIR [--jobs N] [--rows TEXT...]

DIR keeps the finished pieces, so a second run prints the table at once.
"""

import argparse

from assocore.quant import Format
from assocore.studies.core.engine import StudyEngine
from assocore.studies.sweep.capacity import find_capacities
from assocore.studies.sweep.grid import Grid

SIZES = [(256, 256), (512, 512), (1024, 1024), (2048, 2048), (256, 1024), (2048, 512)]
CASES = {
    "exact weights": {},
    "E2M1, fitted scale": {"formats": ("e2m1",)},
    "E1M0, fitted scale": {"formats": ("e1m0",)},
    "E2M0, scale 2, stochastic": {
        "formats": ("e2m0",),
        "scales": (2,),
        "roundings": ("stochastic",),
    },
    "binary": {"formats": ("binary",)},
    "E1M0S2, fitted scale": {"formats": ("e1m0s2",)},
    "E4M3F, scale 1/64": {"formats": ("e4m3f",), "scales": (1 / 64,)},
    "noise 0.4": {"faults": ("noise=0.4",)},
    "open 0.3": {"faults": ("open=0.3",)},
    "dead 0.2": {"faults": ("dead=0.2",)},
    "E2M0, noise 0.2, open 0.1": {"formats": ("e2m0",), "faults": ("noise=0.2 open=0.1",)},
    "probe errors 0.125": {"probe_errors": (0.125,)},
    "the same, in one pass": {"probe_errors": (0.125,), "criterion": "one-pass"},
    "probe errors 0.25, from y": {"probe_errors": (0.25,), "start": "y"},
    "probe errors 0.375": {"probe_errors": (0.375,)},
    "Hopfield": {"kind": "hopfield"},
    "Hopfield, binary": {"kind": "hopfield", "formats": ("binary",)},
    "Hopfield, E2M0, open 0.2": {"kind": "hopfield", "formats": ("e2m0",), "faults": ("open=0.2",)},
    "Hopfield, probe errors 0.125": {"kind": "hopfield", "probe_errors": (0.125,)},
    "Hopfield, probe errors 0.375": {"kind": "hopfield", "probe_errors": (0.375,)},
}


def cell(n: int, p: int, settings: dict, engine: StudyEngine) -> str:
    if settings.get("kind") == "hopfield" and n != p:
        return ""
    # Larger memories hold more pairs a set, and need fewer sets for the same precision.
    sets = 40_000_000 // (n * p) + 20
    if Format.parse(settings.get("formats", ["e2m1"])[0]).shift_bits:
        # Fitting the shifts takes most of a set's time.
        sets //= 5
    grid = Grid(n=(n,), p=(p,), pairs=(1,), sets=sets, copies=2, seed=1, **settings)
    (found,) = find_capacities(grid, 0.9, engine)
    return f"{found.pairs:.1f} ({found.predicted / found.pairs - 1:+.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--rows", nargs="+", default=[""], help="only those that have these words")
    options = parser.parse_args()
    print("| memory |", " | ".join(f"{n} x {p}" for n, p in SIZES), "|")
    print("| --- " * (len(SIZES) + 1) + "|")
    with StudyEngine(options.directory, {"study": "theory"}, options.jobs) as engine:
        for name, settings in CASES.items():
            if not any(text in name for text in options.rows):
                continue
            cells = (cell(n, p, settings, engine) for n, p in SIZES)
            print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
