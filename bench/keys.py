"""The figures of docs/measurements.md for trained keys. It needs the extra ``bench``.

Each row is the success on a test set, where a rejected probe is a miss. The model of seed 0 also
recalls the whole test set on Verilator, which must agree with the golden model in every result.
"""

import time

import numpy as np
import real_data

from assocore.golden.probes import random_states, with_errors
from assocore.golden.train import train
from assocore.sim.recall import recall
from assocore.spec.stores import stored_bits
from assocore.spec.thermometer import Thermometer
from assocore.studies.evaluate import evaluate

TERNARY = {"format": "ternary"}
DIGITS = ({}, {"keys": 44, **TERNARY}, {"keys": 88})
MNIST = (
    {},
    {"keys": 44, **TERNARY},
    {"keys": 84},
    {"keys": 44, "jitter": 1, **TERNARY},
    {"keys": 250, "jitter": 1, **TERNARY},
    {"keys": 400, "jitter": 1, "seeds": 3, **TERNARY},
)


def agrees_on_verilator(model, probes):
    golden, core = (recall(model, probes, on=on) for on in ("golden", "verilator"))
    fields = "match", "score", "accepted", "y"
    return all(np.array_equal(getattr(golden, name), getattr(core, name)) for name in fields)


def measure(name, x, labels, probes, answers, seeds=5, **settings):
    """Without labels, each pattern is its own answer. ``settings`` are those of ``train``."""
    models, start = [], time.process_time()
    for seed in range(seeds if "keys" in settings else 1):
        models.append(train(x, labels=labels, kind="nearest", seed=seed, **settings))
    seconds, first = (time.process_time() - start) / len(models), models[0]
    found = [evaluate(model, probes, answers) for model in models]
    shares = [each.success for each in found]
    settings.pop("record", None)
    print(
        f"{name} {settings}: {sum(stored_bits(first).values()):,} bits, {seconds:.1f} s, success "
        f"{np.mean(shares):.4f} ({' '.join(f'{share:.4f}' for share in shares)}), rejected "
        f"{np.mean([each.rejected for each in found]):.4f}, random probes accepted "
        f"{recall(first, random_states(10_000, first.n, 1)).accepted.mean():.4f}, "
        f"{'equal' if agrees_on_verilator(first, probes) else 'DIFFERENT'} on Verilator",
        flush=True,
    )


def digits():
    x, labels, probes, answers = real_data.split(*real_data.digits(), 3)
    code = Thermometer.fit(x, 4)
    for settings in DIGITS:
        measure("digits", code.encode(x), labels, code.encode(probes), answers, **settings)


def mnist():
    images, labels = real_data.mnist()
    parts = real_data.split(real_data.ink(images, 128), labels, 5)
    for settings in MNIST:
        measure("MNIST", *parts, record={"x_shape": [28, 28]}, **settings)


def random_keys():
    x, labels = random_states(1024, 512), list(range(1024))
    probes = with_errors(np.tile(x, (10, 1)), 0.25)
    measure("1,024 random keys, 25% errors", x, labels, probes, labels * 10)


def completion():
    x = real_data.ink(real_data.mnist()[0][::5], 128)
    probes = np.where(np.arange(x.shape[1]) < x.shape[1] // 2, x, np.nan)
    measure("1,000 MNIST images, the lower half unknown", x, None, probes, x)


if __name__ == "__main__":
    for part in (digits, random_keys, completion, mnist):
        part()
