"""The figures of docs/measurements.md: what the margin rule holds and recalls, and in what time.

Run ``OPENBLAS_NUM_THREADS=1 python bench/learning.py [PART...]``. Times are CPU seconds. The part
``hopfieldkit`` runs only when named, and needs ``pip install hopfieldkit``.
"""

import string
import sys
import time

import numpy as np
from running import EXAMPLES

from assocore import cosim, import_weights, read_patterns, train
from assocore.golden.probes import random_states, with_errors
from assocore.quant import fit_scale
from assocore.studies.training import report

UPPER, LOWER = (read_patterns(EXAMPLES / f"{name}.csv") for name in ("upper", "lower"))
SETS = 5
THIRTEEN_PIXELS = 13 / 256


def measure(title, sets, errors, *, under=None, **settings):
    """Train each set with its own seed, and print the means. Returns the last model."""
    reports, seconds = [], []
    for seed, (x, y) in enumerate(sets):
        start = time.process_time()
        model = train(x, y, seed=seed, **settings)
        seconds.append(time.process_time() - start)
        reports.append(report(model, errors, under, seed))
    rates = [(found.recall_with_faults or found.recall).success for found in reports]
    print(
        f"{title}: holds {np.mean([found.held for found in reports]):g} of {len(x)}, "
        f"recall {np.mean(rates):.3f} ({min(rates):.3f} to {max(rates):.3f}), "
        f"{np.mean(seconds):.2f} s (at most {max(seconds):.2f})",
        flush=True,
    )
    if model.labels:
        print(*(f"  {found.strangers}" for found in reports), sep="\n")
    return model


def random_sets(pairs, size, count=SETS):
    seeds = range(100, 100 + 2 * count, 2)
    return [(random_states(pairs, size, s), random_states(pairs, size, s + 1)) for s in seeds]


def capacity():
    for rule, pairs in ("hebb", 35), ("margin", 210):
        measure(f"512 x 512, e2m1, {rule}", random_sets(pairs, 512), 0.125, rule=rule, fmt="e2m1")


def few_bits():
    """The last model of each load is also compared with its core, on Verilator."""
    for name, pairs in ("binary", 120), ("binary", 135), ("ternary", 160), ("ternary", 175):
        model = measure(f"512 x 512, {name}", random_sets(pairs, 512), 0.125, format=name)
        print(" ", cosim(model, on="verilator", failures=None), flush=True)


def glyphs():
    sets = [(UPPER, LOWER)] * SETS
    measure("glyphs, hebb", sets[:1], THIRTEEN_PIXELS, rule="hebb")
    measure("glyphs, margin", sets, THIRTEEN_PIXELS)
    measure("labels", [(UPPER, None)] * SETS, THIRTEEN_PIXELS, labels=string.ascii_uppercase)
    shifted = np.vstack([np.roll(UPPER, shift, axis=1) for shift in (0, 1, -1, 16, -16)])
    labels = string.ascii_uppercase * 5
    measure("labels of five shifts", [(shifted, None)] * SETS, THIRTEEN_PIXELS, labels=labels)


def row_scales():
    """The projection matrix of the capitals, imported with one scale and with one for each row."""
    weights = np.linalg.pinv(UPPER.astype(float)) @ UPPER
    np.fill_diagonal(weights, 0)
    for name in "ternary", "int3", "int4":
        models = (
            import_weights(weights, name, x=UPPER, scale=scale)
            for scale in (fit_scale(weights, name), "auto")
        )
        one, each = (report(model, THIRTEEN_PIXELS).recall.success for model in models)
        print(f"projection, {name}: recall {one:.3f} with one scale, {each:.3f} with row scales")


def faults():
    sets = random_sets(25, 128)
    for under in "flip=0.02", "stuck1=0.03", "open=0.1", "noise=0.1", "dead=0.2":
        measure(f"{under}, trained without", sets, 0.125, under=under)
        measure(f"{under}, trained with", sets, 0.125, under=under, faults=under)


def hopfield():
    for rule, count in ("hebb", 25), ("margin", 25), ("margin", 40):
        sets = [(x, None) for x, _ in random_sets(count, 100)]
        measure(f"Hopfield, {rule}", sets, 0.15, rule=rule)


def large():
    measure("2,048 x 2,048", random_sets(400, 2048, 1), 0.125)


def hopfieldkit():
    from hopfieldkit import PerceptronHopfieldNetwork

    for kappa in 0.0, 100.0:
        right, seconds = [], 0.0
        for x, _ in random_sets(25, 100):
            start = time.process_time()
            network = PerceptronHopfieldNetwork(100, kappa=kappa).fit(x, seed=0)
            seconds += time.process_time() - start
            targets = np.tile(x, (8, 1))
            probes = with_errors(targets, 0.15)
            right += [
                np.array_equal(network.recall(probe, seed=0), target)
                for probe, target in zip(probes, targets, strict=True)
            ]
        print(f"hopfieldkit, kappa {kappa:g}: recall {np.mean(right):.3f}, {seconds / SETS:.2f} s")


if __name__ == "__main__":
    usual = capacity, few_bits, glyphs, row_scales, faults, hopfield, large
    parts = {part.__name__: part for part in (*usual, hopfieldkit)}
    for part in [parts[name] for name in sys.argv[1:]] or usual:
        part()
