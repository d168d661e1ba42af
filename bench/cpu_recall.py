"""The fastest ways known to recall on one CPU core, which bench/fpga.py puts beside the cores.

Each is prepared once, as a core is loaded once, and must answer as the golden model does.
"""

import time
import timeit

import numpy as np

from assocore.golden.probes import default_probes
from assocore.golden.recall import memory
from assocore.spec.limits import DEFAULT_HALF_STEPS

BATCH, SINGLES = 3000, 300


def numpy_bam(model):
    weights = model.format.decode(model.codes).astype(np.float32)
    matrices = weights, weights.T

    def recall(probes):
        """A probe that has settled stays as it is, so a batch runs until all have."""
        states = [probes, np.ones((len(probes), model.p), np.float32)]
        for step in range(1, DEFAULT_HALF_STEPS + 1):
            old, sums = states[step % 2], states[1 - step % 2] @ matrices[step % 2]
            states[step % 2] = np.where(sums == 0, old, np.sign(sums))
            if step > 1 and np.array_equal(states[step % 2], old):
                break
        return states[1]

    return lambda probes: probes.astype(np.float32), recall


def numpy_nearest(model):
    keys = np.ascontiguousarray(model.format.decode(model.codes).T, np.float32)
    return lambda probes: probes.astype(np.float32), lambda probes: (probes @ keys).argmax(axis=1)


def faiss_nearest(model):
    import faiss

    def packed(states):
        return np.packbits(states < 0, axis=1)

    faiss.omp_set_num_threads(1)
    index = faiss.IndexBinaryFlat(model.n)
    index.add(packed(model.format.decode(model.codes)))
    return packed, lambda probes: index.search(probes, 1)[1][:, 0]


def numpy_product(model):
    exact, cosine = memory(model), model.cosine.astype(np.float32)
    steps = (exact.exponents.T * len(cosine) / 2**model.phase_bits).astype(np.float32)
    weights = exact.weights.astype(np.float32)

    def recall(minus):
        phases = np.floor(minus @ steps + 0.5).astype(np.int32) & (len(cosine) - 1)
        return np.copysign(1, cosine.take(phases) @ weights + 0.5)

    return lambda probes: (probes < 0).astype(np.float32), recall


# For each kind: the field of a result that is compared, and the rivals of the golden model. A rival
# gives a function that puts probes in its own form, which is not timed, and one that recalls them.
RIVALS = {
    "bam": ("y", {"NumPy": numpy_bam}),
    "nearest": ("match", {"NumPy": numpy_nearest, "FAISS": faiss_nearest}),
    "product": ("y", {"NumPy": numpy_product}),
}


def microseconds(model):
    """For each way, the CPU time per probe in one batch, and for probes that come alone."""
    field, rivals = RIVALS[model.kind]
    exact, probes = memory(model), default_probes(model, "x", BATCH)

    def golden(states):
        return getattr(exact.recall(states, "x", DEFAULT_HALF_STEPS, False), field)

    ways = {"golden": (np.asarray, golden)} | {name: way(model) for name, way in rivals.items()}
    times = {}
    for name, (prepare, recall) in ways.items():
        batch = prepare(probes)
        if not np.array_equal(recall(batch), golden(probes)):
            raise SystemExit(f"{name} does not answer as the golden model does")
        times[name] = _per_probe(recall, [batch]), _per_probe(recall, batch[:SINGLES, None])
    return times


def _per_probe(recall, batches):
    runs = timeit.repeat(
        lambda: list(map(recall, batches)), timer=time.process_time, number=1, repeat=7
    )
    return min(runs) / sum(map(len, batches)) * 1e6
