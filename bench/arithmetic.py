"""Encoding and golden recall, each timed beside a peer.

Run ``OPENBLAS_NUM_THREADS=1 python bench/arithmetic.py``. Each pair's results must agree first.
"""

import time
import timeit
from collections.abc import Callable
from functools import partial

import ml_dtypes
import numpy as np
from apytypes import APyFloatArray

from assocore import recall, train
from assocore.golden.hebb import train_hebb
from assocore.golden.probes import default_probes, random_states
from assocore.quant import Format
from assocore.spec.limits import DEFAULT_HALF_STEPS
from assocore.spec.model import Model

REPEATS = 9
ML_DTYPES = {
    "e2m1": ml_dtypes.float4_e2m1fn,
    "e2m3": ml_dtypes.float6_e2m3fn,
    "e3m2": ml_dtypes.float6_e3m2fn,
    "e3m4": ml_dtypes.float8_e3m4,
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
}


def compare(job: str, ours: Callable[[], object], peer: Callable[[], object]) -> None:
    """Print the best CPU times. The two take turns, so that a busy machine slows both alike."""
    timers = [timeit.Timer(call, timer=time.process_time) for call in (ours, peer)]
    calls = max(int(0.02 / max(timer.timeit(1) for timer in timers)), 1)
    runs = [[timer.timeit(calls) for timer in timers] for _ in range(REPEATS)]
    ours_ms, peer_ms = np.min(runs, axis=0) / calls * 1e3
    print(f"{job:<44}{ours_ms:>10.4f}{peer_ms:>10.4f}{peer_ms / ours_ms:>10.2f}")


def encoding() -> None:
    """Against ml_dtypes in the formats that it has, and against apytypes in others."""
    for name in (*ML_DTYPES, "e4m1", "e4m7", "e5m10"):
        fmt = Format.parse(name)
        for dtype, count in (
            (np.float32, 100),
            (np.float32, 1 << 18),
            (np.float32, 1 << 22),
            (np.float64, 1 << 22),
        ):
            values = np.random.default_rng(0).standard_normal(count).astype(dtype)
            if name in ML_DTYPES:
                peer = partial(values.astype, ML_DTYPES[name])
                rounded = peer().astype(np.float64)
            else:
                peer = partial(
                    APyFloatArray.from_array, values, fmt.exponent_bits, fmt.mantissa_bits
                )
                rounded = peer().to_numpy()
            assert np.array_equal(fmt.decode(fmt.encode(values)), rounded)
            compare(f"encode {name}, {count:,} {values.dtype}", partial(fmt.encode, values), peer)


def plain_recall(weights: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """The final y of a float32 loop that iterates the whole batch until nothing changes."""
    states = [probes.astype(np.float32), np.ones((len(probes), len(weights)), np.float32)]
    for step in range(DEFAULT_HALF_STEPS):
        source, target = step % 2, 1 - step % 2
        sums = states[source] @ (weights.T if target else weights)
        new = np.where(sums == 0, states[target], np.sign(sums))
        if step and np.array_equal(new, states[target]):
            break
        states[target] = new
    return states[1]


def recalling() -> None:
    """The function that users call, which also checks the probes and scores the results.

    The loop decodes the model's codes at each call, and in the last row it has done so before.
    """

    def plain(model: Model, probes: np.ndarray) -> np.ndarray:
        return plain_recall(model.format.decode(model.codes).astype(np.float32), probes)

    for name, pairs, count in (("binary", 20, 4096), ("e4m1", 30, 4096), ("e4m1", 30, 1)):
        x, y = random_states(pairs, 512, 1), random_states(pairs, 512, 2)
        model = train_hebb(x, y, name, scale=1)
        probes = default_probes(model, "x", count, errors=0.125)
        ours = partial(recall, model, probes)
        assert np.array_equal(ours().y, plain(model, probes))
        compare(f"recall {count:,}, 512 x 512 {name}", ours, partial(plain, model, probes))
    weights = model.format.decode(model.codes).astype(np.float32)
    compare("recall 1, the loop's matrix prepared", ours, partial(plain_recall, weights, probes))


def plain_nearest(keys: np.ndarray, answers: np.ndarray, probes: np.ndarray) -> np.ndarray:
    return answers[(probes.astype(np.float32) @ keys.T).argmax(axis=1)]


def nearest() -> None:
    """Against one float32 product with keys that are prepared, and its argmax."""
    for keys, n, p, count in (
        (1024, 512, 64, 4096),
        (4000, 784, 64, 1000),
        (150, 300, 64, 4096),
        (1024, 512, 64, 1),
    ):
        x, y = random_states(keys, n, 1), random_states(keys, p, 2)
        model = train(x, y, kind="nearest")
        probes = default_probes(model, "x", count, errors=0.125)
        ours = partial(recall, model, probes)
        peer = partial(plain_nearest, x.astype(np.float32), y, probes)
        assert np.array_equal(ours().y, peer())
        compare(f"nearest {count:,}, {keys:,} keys of {n} bits", ours, peer)


if __name__ == "__main__":
    print(f"{'':<44}{'ours, ms':>10}{'peer, ms':>10}{'speed-up':>10}")
    encoding()
    recalling()
    nearest()
