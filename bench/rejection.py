"""The figures of docs/measurements.md: what is rejected, and how unknown bits are completed.

Run ``OPENBLAS_NUM_THREADS=1 python bench/rejection.py [PART...]``.
"""

import sys

import numpy as np
import real_data
from running import EXAMPLES
from scipy.stats import mannwhitneyu

import assocore
from assocore.golden.probes import random_states, with_errors

LETTERS = assocore.read_dataset(EXAMPLES / "upper.csv", EXAMPLES / "letters.txt")
COPIES, RANDOM_PROBES = 200, 50_000


def strangers(x):
    """By name, probes that are like none of the patterns, and the mask of each."""
    rng, many = np.random.default_rng(1), np.tile(x, (COPIES, 1))
    sparse = rng.random(many.shape) < rng.uniform(0, 0.3, (len(many), 1))
    return {
        "random": (random_states(RANDOM_PROBES, x.shape[1], rng), None),
        "blank": (-np.ones_like(x[:1]), None),
        "solid": (np.ones_like(x[:1]), None),
        "inverted": (-x, None),
        "sparse": (sparse, None),
        "shuffled": (rng.permuted(many, axis=1), None),
        "random, half unknown": (rng.random(many.shape) < 0.5, rng.random(many.shape) < 0.5),
        "stored, 95% unknown": (many, rng.random(many.shape) < 0.95),
    }


def answered(model, probes, mask=None):
    """The share that gets a label or, without labels, is accepted as a stored pattern."""
    rows = assocore.recall(model, probes, mask=mask).rows()
    found = "label" if model.labels else "pair"
    return np.mean([r["accepted"] and r["converged"] and r[found] is not None for r in rows])


def letters():
    """The capitals A to Z, under default settings."""
    for kind in ("bam", "hopfield", "product", "nearest"):
        labels = None if kind == "hopfield" else LETTERS.labels
        model = assocore.train(LETTERS.x, labels=labels, kind=kind)
        both = model.rejecting("none"), model
        print(f"{kind}, threshold {model.min_score}: without it, and with it", flush=True)
        x = np.tile(LETTERS.x, (COPIES, 1))
        for errors in (model.training.get("probe_errors", 0.125), 0.25):
            noisy, y = with_errors(x, errors, 2), labels * COPIES if labels else x
            shares = (assocore.evaluate(each, noisy, y).success for each in both)
            print(f"  recall at {errors:g}:", *(f"{share:.4f}" for share in shares))
        for name, (probes, mask) in strangers(LETTERS.x).items():
            if mask is None or model.memory.unknown_bits:
                print(f"  {name}:", *(f"{answered(each, probes, mask):.3%}" for each in both))


def open_set():
    """Learn MNIST's 0 to 4, and tell held-out images of them from those of 5 to 9."""
    images, digits = real_data.mnist()
    x, labels, test, truth = real_data.split(real_data.ink(images, 128), digits, 5)
    x, labels, known = x[labels < 5], labels[labels < 5].astype(str), truth < 5
    memories = {
        "BAM, 2,000 images": (1, {}),
        "Hopfield, 50 images": (40, {"kind": "hopfield"}),
        "product units, 50 images": (40, {"kind": "product", "hidden": 50, "target": 0}),
        "nearest, 2,000 keys": (1, {"kind": "nearest"}),
        "nearest, 20 ternary keys": (1, {"kind": "nearest", "keys": 20, "format": "ternary"}),
    }
    for name, (every, settings) in memories.items():
        texts = None if settings.get("kind") == "hopfield" else labels[::every]
        model = assocore.train(x[::every], labels=texts, **settings)
        found = assocore.recall(model, test)
        learnt, others = found.score[known], found.score[~known]
        auc = mannwhitneyu(learnt, others).statistic / len(learnt) / len(others)
        strict = int(np.quantile(learnt, 0.1, method="lower"))
        print(f"{name}: AUC {auc:.3f}")
        for least in (model.min_score, strict):
            shares = f"{(learnt >= least).mean():.3f} of 0 to 4, {(others >= least).mean():.3f}"
            print(f"  at {least}, accepts {shares} of 5 to 9", flush=True)


def completion():
    """Stored MNIST images whose lower half is unknown, or blank. Each set has all ten digits."""
    images = real_data.ink(real_data.mnist()[0], 128)
    lower = np.arange(784) >= 392
    for kind, count, sets in (("hopfield", 50, 3), ("nearest", 1000, 5)):
        for first in range(sets):
            x = images[first :: len(images) // count]
            model = assocore.train(x, kind=kind)
            unknown = assocore.evaluate(model, x, x, mask=lower)
            blank = assocore.evaluate(model, np.where(lower, -1, x), x)
            print(
                f"{kind}, {count} images: unknown {unknown}, blank {blank.success:.3f}", flush=True
            )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("letters", "open_set", "completion"):
        globals()[part]()
