"""Encoding and golden recall, each timed beside a peer.

Run ``OPENBLAS_NUM_THREADS=1 python bench/arithmetic.py``. Each pair's results must agree first.
"""

import timeit
from collections.abc import Callable
from functools import partial

import ml_dtypes
import numpy as np
from apytypes import APyFloatArray

from assocore.golden.hebb import train_hebb
from assocore.golden.probes import default_probes, random_states
from assocore.golden.recall import memory, recall
from assocore.quant import Format
from assocore.spec.limits import DEFAULT_HALF_STEPS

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
    """Print the best times. The two take turns, so that a busy machine slows both alike."""
    calls = max(int(0.02 / max(timeit.timeit(call, number=1) for call in (ours, peer))), 1)
    runs = [[timeit.timeit(call, number=calls) for call in (ours, peer)] for _ in range(REPEATS)]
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
    model = train_hebb(random_states(30, 512, 1), random_states(30, 512, 2), Format(4, 1), scale=1)
    weights, prepared = model.format.decode(model.codes).astype(np.float32), memory(model)
    for count in (1, 4096):
        probes = default_probes(model, "x", count, errors=0.125)
        assert np.array_equal(recall(model, probes).y, plain_recall(weights, probes))
        compare(
            f"recall {count:,}, from codes",
            partial(recall, model, probes),
            lambda probes=probes: plain_recall(
                model.format.decode(model.codes).astype(np.float32), probes
            ),
        )
        compare(
            f"recall {count:,}, matrix prepared",
            partial(prepared.recall, probes, "x", DEFAULT_HALF_STEPS, False),
            partial(plain_recall, weights, probes),
        )


if __name__ == "__main__":
    print(f"{'':<44}{'ours, ms':>10}{'peer, ms':>10}{'speed-up':>10}")
    encoding()
    recalling()
