"""One set under any rule but Hebb's. Each memory is trained as ``train`` would."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from assocore.golden.recall import memory
from assocore.golden.success import stored, stored_pairs, succeeded
from assocore.golden.train import train
from assocore.spec.faults import Faults, Store
from assocore.spec.model import Model
from assocore.spec.stores import check_sites
from assocore.studies.core.axes import FaultSetting
from assocore.studies.sweep.count import count_points
from assocore.studies.sweep.grid import GridPoint, Storage
from assocore.studies.sweep.library import Library, Reals
from assocore.studies.sweep.memory import read_memory


def trained_successes(library: Library) -> Iterator[tuple[GridPoint, int]]:
    """Each point's count of successes. Training sees neither the point's faults nor its probes."""
    grid = library.grid
    for pairs in grid.pairs:
        for storage in grid.storages:
            options: dict[str, Any] = {k: v for k, v in storage._asdict().items() if v is not None}
            x, y = library.x[:pairs], library.y[:pairs]
            model = train(x, y, kind=grid.kind, rule=grid.rule, seed=library.seed, **options)
            for faults, variances in library.fault_groups.items():
                if grid.memory.recurrent:
                    read = read_memory(model, faults, library, pairs)
                    yield from count_points(read, library, storage, variances)
                else:
                    yield from _count_one_step(model, faults, library, storage, variances)


def _count_one_step(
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
    expected = stored_pairs(model, slice(None))
    for fault, variance in variances.items():
        noisy = faulty.with_gains(partial(gains, variance)) if variance else None
        for share in library.grid.probe_errors:
            errors, count = library.grid.wrong_bits(library.n, library.p, share), 0
            for places in library.places[: None if errors else 1, :errors]:
                probes = x.copy()
                probes[:, places] *= -1
                recalls = noisy(probes) if noisy else faulty.recall(probes, "x", 1, False)
                count += int(succeeded(recalls, expected).sum())
            yield GridPoint(library.n, library.p, len(x), storage, fault, share), count
