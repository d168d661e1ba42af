"""Whether the margin rule ever does worse in a format than in one whose grid it contains.

Run ``OPENBLAS_NUM_THREADS=1 python bench/nested_formats.py [TASK...]``, with the extra ``bench``.
It prints the mean recall of each format, and the greatest shortfalls. It takes about 5 minutes.
"""

import sys
from itertools import permutations

import numpy as np
import real_data
from running import EXAMPLES, header, row

from assocore import Format, read_patterns, train
from assocore.studies.training import report

NAMES = "binary ternary e1m0s2 e1m0s3 int3 e2m0 e1m1s1 e1m1s3 int4 e2m1 int6 e2m3 e4m1 e4m3f"
FORMATS = {name: Format.parse(name) for name in NAMES.split()}
NESTED = [(a, b) for a, b in permutations(FORMATS, 2) if FORMATS[a].contains(FORMATS[b])]
SEEDS, ERRORS, ALLOWED = range(3), 0.05, 0.03


def tasks():
    upper, lower = (read_patterns(EXAMPLES / f"{name}.csv") for name in ("upper", "lower"))
    images, (digits, labels) = real_data.small_mnist(), real_data.labelled_digits()
    return {
        "digits-hopfield": {"x": digits},
        "digits-bam": {"x": digits, "labels": labels},
        "glyphs-bam": {"x": upper, "y": lower},
        "glyphs-hopfield": {"x": upper},
        "mnist-bam": {"x": images, "y": real_data.small_mnist(first=3)},
        "mnist-hopfield": {"x": images},
    }


def recalls(data, thresholds, seed):
    settings = {"thresholds": thresholds, "probe_errors": ERRORS, "seed": seed}
    return [report(train(**data, format=name, **settings)).recall.success for name in FORMATS]


def shortfall(rates):
    """The most by which a format falls below one that it contains, and the two."""
    of = dict(zip(FORMATS, rates, strict=True))
    return max((of[inner] - of[outer], outer, inner) for outer, inner in NESTED)


def main(chosen):
    header("task", "thresholds", *FORMATS, "shortfall of the means", "of each seed")
    worst = 0
    for name, data in tasks().items():
        for thresholds in (False, True) if name in chosen or not chosen else ():
            rates = np.array([recalls(data, thresholds, seed) for seed in SEEDS])
            falls = [shortfall(each) for each in (rates.mean(axis=0), *rates)]
            first, *others = ("{:.3f} ({} below {})".format(*fall) for fall in falls)
            means = (f"{rate:.3f}" for rate in rates.mean(axis=0))
            row(name, "yes" if thresholds else "no", *means, first, ", ".join(others))
            worst = max(worst, falls[0][0])
    print(f"\nOf {len(NESTED)} nested pairs, the greatest shortfall of the means is {worst:.3f}")
    return worst > ALLOWED


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
