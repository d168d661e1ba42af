"""The readers against numpy.loadtxt and a plain Pillow loop, in CPU time on one core."""

import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from assocore.golden.probes import random_states
from assocore.readers.matrices import read_matrix
from assocore.spec.patterns import read_patterns

REPEATS = 5


def compare(job: str, ours: Callable[[], np.ndarray], peer: Callable[[], np.ndarray]) -> None:
    assert np.array_equal(ours() > 0, peer() > 0)
    timers = [timeit.Timer(call, timer=time.process_time) for call in (ours, peer)]
    runs = [[timer.timeit(1) for timer in timers] for _ in range(REPEATS)]
    ours_ms, peer_ms = np.min(runs, axis=0) * 1e3
    print(f"{job:<40}{ours_ms:>10.2f}{peer_ms:>10.2f}{peer_ms / ours_ms:>10.2f}")


def tables(path: Path) -> None:
    for rows, columns in ((26, 256), (100_000, 64)):
        states = random_states(rows, columns)
        cases = (("0/1", states > 0, "%d"), ("-1/1", states, "%d"), ("-1.0/1.0", states, "%.1f"))
        for name, table, spelling in cases:
            np.savetxt(path, table, fmt=spelling, delimiter=",")
            dtype = np.int8 if spelling == "%d" else np.float32
            peer = partial(np.loadtxt, path, dtype, delimiter=",")
            compare(f"{rows:,} x {columns} CSV of {name}", partial(read_patterns, path), peer)


def reals(path: Path) -> None:
    random = np.random.default_rng(0)
    np.savetxt(path, random.normal(size=(512, 512)), fmt="%.6f", delimiter=",")
    peer = partial(np.loadtxt, path, delimiter=",")
    compare("512 x 512 CSV of weights", partial(read_matrix, path), peer)
    np.savetxt(path, random.integers(256, size=(5000, 785)), fmt="%d", delimiter=",")
    ours = partial(read_patterns, path, label_column=1, levels=1)
    compare("5,000 x 784 CSV of greys and a label", ours, lambda: peer()[:, 1:] > 127)


def pillow_loop(folder: Path) -> np.ndarray:
    files = sorted(folder.iterdir())
    return np.array([np.asarray(Image.open(file).convert("L")).ravel() < 128 for file in files])


def images(root: Path) -> None:
    for suffix in ("png", "bmp"):
        (folder := root / suffix).mkdir()
        for number, state in enumerate(random_states(5000, 1024)):
            image = Image.fromarray(state.reshape(32, 32) < 0).convert("L")
            image.save(folder / f"{number:04}.{suffix}")
        ours, peer = partial(read_patterns, folder), partial(pillow_loop, folder)
        compare(f"5,000 images of 32 x 32, {suffix}", ours, peer)


if __name__ == "__main__":
    print(f"{'':<40}{'ours, ms':>10}{'peer, ms':>10}{'speed-up':>10}")
    with tempfile.TemporaryDirectory() as scratch:
        tables(Path(scratch, "patterns.csv"))
        reals(Path(scratch, "reals.csv"))
        images(Path(scratch))
