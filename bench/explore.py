"""``assocore explore`` without co-simulation: its times, and whether its grid is fair.

``times`` runs the command on two workers, and checks each answer on probes of our own.
``fair`` holds the grid against ``train``, and against runs that are narrowed to one format.
It needs ``pip install -e ".[bench]"``, and takes about an hour of CPU time in full.
"""

import argparse
import json
import tempfile
from itertools import permutations, product

import numpy as np
import real_data
from running import EXAMPLES, command, header, row

from assocore import Format, explore, load_model, read_dataset, train
from assocore.golden.measure import Measurer
from assocore.spec.faults import as_faults
from assocore.studies.training import report

CASES = {
    "hebb": "--n 512 --pairs 30 --rule hebb",
    "glyphs": "upper.csv lower.csv --probe-errors 0.05",
    "labels": "upper.csv letters.txt --probe-errors 0.05",
    "flips": "--n 200 --pairs 12 --kind hopfield --rule hebb --fault flip=0.01",
}
SETS, KINDS, PROBE_ERRORS, ALLOWED = ("glyphs", "mnist", "digits"), ("bam", "hopfield"), 0.05, 0.03


def times(cases):
    header("arguments", "designs", "time", "CPU", "answer", "bits", "success", "checked")
    for case in map(CASES.get, cases):
        with tempfile.TemporaryDirectory() as folder:
            options = "-o", folder, "--jobs", 2, "--no-cosim", "--json"
            output, wall, cpu, _ = command(EXAMPLES, "explore", *case.split(), *options)
            found = json.loads(output)
            best, need, random = found["recommended"], found["need"], np.random.default_rng(12345)
            measurer, faults = Measurer(load_model(best["model"])), as_faults(need["fault"])
        checked = measurer.sample(need["probe_errors"], 16_384, faults, random).mean()
        figures = f"{best['bits_per_weight']:.2f}", f"{best['success']:.3f}", f"{checked:.3f}"
        costs = f"{wall:.0f} s", f"{cpu:.0f} s"
        row(f"`{case}`", len(found["candidates"]), *costs, best["design"], *figures)


def patterns(name, kind):
    """The arguments of ``train`` and of ``explore`` that give the set."""
    if name == "glyphs":
        glyphs = read_dataset(EXAMPLES / "upper.csv", EXAMPLES / "lower.csv")
        x, partners = glyphs.x, {"y": glyphs.y}
    elif name == "mnist":
        x, partners = real_data.small_mnist(), {"y": real_data.small_mnist(first=3)}
    else:
        x, labels = real_data.labelled_digits()
        partners = {"labels": labels}
    return x, {"kind": kind, "probe_errors": PROBE_ERRORS, **(partners if kind == "bam" else {})}


def worst_inversion(candidates):
    """How far a design is below one whose grid its own contains, all else being equal."""
    gaps = [
        (narrow.score.success - wide.score.success, f"{wide.design} below {narrow.design}")
        for wide, narrow in permutations(candidates, 2)
        if wide.design.thresholds == narrow.design.thresholds
        and wide.design.format.contains(narrow.design.format)
    ]
    gap, which = max(gaps)
    return f"{gap:.3f} ({which}); {sum(gap > ALLOWED for gap, _ in gaps)} of {len(gaps)} pairs over"


def worst_difference(candidates, x, settings):
    """How far a design's figure is from the one that ``train`` reports."""
    gaps = []
    for each in candidates:
        model = train(x, format=each.design.format, thresholds=each.design.thresholds, **settings)
        gaps.append(abs(report(model, seed=settings["seed"]).recall.success - each.score.success))
    return f"{max(gaps):.3f} of {len(gaps)}"


def cheaper_when_narrowed(found, formats, x, settings):
    """The formats in which a run of their own finds a design that beats the full run's."""
    least = found.focus.memory_bits if found.met else np.inf
    runs = (explore(x, formats=fmt, simulate=False, **settings) for fmt in formats)
    wins = [str(run.focus.design) for run in runs if run.met and run.focus.memory_bits < least]
    return f"{', '.join(wins) or 'none'} of {len(formats)}"


def narrower_formats(bits):
    """Named without the help of ``explore``: all with fewer bits per weight, up to six."""
    shifts = "", "s1", "s2", "s3", "s4"
    names = ["binary", *(f"e{e}m{m}{s}" for e, m, s in product(range(1, 5), range(5), shifts))]
    return [fmt for fmt in map(Format.parse, names) if fmt.bits_per_weight < min(bits, 6)]


def fair(sets, kinds, seeds, most, jobs):
    header(
        *("set", "kind", "seed", "answer", "bits", "below a narrower grid"),
        *("from `train`", "cheaper when narrowed"),
    )
    for name, kind, seed in product(sets, kinds, seeds):
        x, settings = patterns(name, kind)
        settings["seed"] = seed
        found = explore(x, simulate=False, jobs=jobs, **settings)
        plain = [each for each in found.candidates if each.design.protection == "none"]
        bits = found.focus.bits_per_weight
        some = [plain[at] for at in np.random.default_rng(seed).permutation(len(plain))[:most]]
        formats = sorted(
            narrower_formats(bits if found.met else 6), key=lambda it: -it.bits_per_weight
        )
        row(
            *(name, kind, seed, found.focus.design if found.met else "none", f"{bits:.2f}"),
            worst_inversion(plain),
            worst_difference(some, x, settings),
            cheaper_when_narrowed(found, formats[:most], x, settings | {"jobs": jobs}),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", nargs="?", choices=("times", "fair"), default="times")
    for name, choices in (("cases", [*CASES]), ("sets", SETS), ("kinds", KINDS)):
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=choices)
    parser.set_defaults(cases=("hebb", "glyphs"))
    parser.add_argument("--seeds", nargs="+", type=int, default=(0, 1, 2))
    parser.add_argument("--most", type=int, help="check only so many designs and narrowed runs")
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    if given.part == "times":
        times(given.cases)
    else:
        fair(given.sets, given.kinds, given.seeds, given.most, given.jobs)


if __name__ == "__main__":
    main()
