"""One set of memories that are each trained as ``train`` would, and have no rejection threshold."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product
from typing import Any

from assocore.golden.recall import memory
from assocore.golden.success import stored, stored_pairs, succeeded
from assocore.golden.train import train
from assocore.spec.faults import Faults, Store
from assocore.spec.limits import DEFAULT_HALF_STEPS
from assocore.spec.model import Model
from assocore.spec.stores import check_sites
from assocore.studies.core.axes import FaultSetting
from assocore.studies.sweep.count import count_points
from assocore.studies.sweep.grid import GridPoint, Storage
from assocore.studies.sweep.library import Library, Reals
from assocore.studies.sweep.memory import read_memory


def trained_successes(library: Library) -> Iterator[tuple[GridPoint, int]]:
    """Each point's count of successes."""
    for pairs, storage in product(library.grid.pairs, library.grid.storages):
        yield from train_and_count(library, pairs, storage)


def train_and_count(
    library: Library, pairs: int, storage: Storage
) -> Iterator[tuple[GridPoint, int]]:
    """The points of one memory. Training sees neither their faults nor their probes."""
    grid, x, y = library.grid, library.x[:pairs], library.y[:pairs]
    options: dict[str, Any] = {k: v for k, v in storage._asdict().items() if v is not None}
    options |= {"kind": grid.kind, "rule": grid.rule, "seed": library.seed, "min_score": "none"}
    model = train(x, y, labels=library.labels and library.labels[:pairs], **options)
    for faults, variances in library.fault_groups.items():
        if grid.memory.recurrent and not grid.by_label:
            read = read_memory(model, faults, library, pairs)
            yield from count_points(read, library, storage, variances)
        else:
            yield from _count_on_golden(model, faults, library, storage, variances)


def _count_on_golden(
    model: Model,
    faults: Faults,
    library: Library,
    storage: Storage,
    variances: Mapping[FaultSetting, float],
) -> Iterator[tuple[GridPoint, int]]:
    """Every noisy copy of all the patterns goes through the golden model."""

    def gains(variance: float, shape: tuple[int, ...], store: Store) -> Reals:
        return 1 + math.sqrt(variance) * library.noise(shape, store)

    check_sites(faults.sites, model)
    faulty, x = memory(model, faults), stored(model, "x")
    expected = stored_pairs(model, slice(None), library.grid.by_label)
    plain = partial(faulty.recall, start="x", max_half_steps=DEFAULT_HALF_STEPS, trace=False)
    for fault, variance in variances.items():
        recall = faulty.with_gains(partial(gains, variance)) if variance else plain
        for share in library.grid.probe_errors:
            copies = library.noisy_copies(x, share)
            count = sum(int(succeeded(recall(probes), expected).sum()) for probes in copies)
            yield GridPoint(library.n, library.p, len(x), storage, fault, share), count
