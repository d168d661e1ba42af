"""One set under a rule that learns by descent. Each memory is trained as ``train`` would."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from assocore.golden.product.network import Network, output_sums
from assocore.golden.product.recall import Product
from assocore.golden.train import train
from assocore.quant import Format
from assocore.spec.faults import UNIT_GAIN, Faults, Store
from assocore.spec.model import Model, ProductModel
from assocore.spec.states import States
from assocore.spec.stores import check_sites
from assocore.studies.sweep.count import count_points
from assocore.studies.sweep.grid import Point, Storage
from assocore.studies.sweep.library import Library
from assocore.studies.sweep.memory import read_memory


def trained_successes(library: Library) -> Iterator[tuple[Point, int]]:
    """Each point's count of successes. Training sees neither the point's faults nor its probes."""
    for pairs in library.grid.pairs:
        for storage in library.grid.storages:
            model = _train(library, pairs, storage)
            for faults, variances in library.fault_groups.items():
                if isinstance(model, ProductModel):
                    yield from _count_product(model, faults, library, pairs, storage, variances)
                else:
                    memory = read_memory(model, faults, library, pairs)
                    yield from count_points(memory, library, storage, variances)


def _train(library: Library, pairs: int, storage: Storage) -> Model:
    options: dict[str, Any] = {"hidden": storage.hidden} if storage.hidden else {}
    return train(
        library.x[:pairs],
        library.y[:pairs],
        kind=library.grid.kind,
        rule=library.grid.rule,
        fmt=Format.parse(storage.format),
        scale=storage.scale,
        rounding=storage.rounding,
        protection=storage.protection,
        seed=library.seed,
        **options,
    )


def _count_product(
    model: ProductModel,
    faults: Faults,
    library: Library,
    pairs: int,
    storage: Storage,
    variances: Mapping[str, float],
) -> Iterator[tuple[Point, int]]:
    check_sites(faults.sites, model)
    faulty = Product(model, faults)
    for fault, variance in variances.items():
        shaken = _shaken(faulty, faults, library, variance) if variance else None
        for share in library.grid.probe_errors:
            count = 0
            for probes in _probes(library, pairs, share):
                if shaken is None:
                    high = faulty.recall(probes, "x", 1, False).y > 0
                else:
                    high = output_sums(shaken, probes, model.cosine.astype(np.float64)) >= 0
                count += int((high == (library.y[:pairs] > 0)).all(axis=1).sum())
            yield Point(library.n, library.p, pairs, storage, fault, share), count


def _shaken(faulty: Product, faults: Faults, library: Library, variance: float) -> Network:
    """The network with the grid's noise on its exponents and on its weights."""
    half_turn = 2.0 ** (faulty.model.phase_bits - 1) * (UNIT_GAIN if faults.noisy else 1)
    stores = {Store.EXPONENTS: faulty.exponents / half_turn, Store.WEIGHTS: faulty.weights * 1.0}
    return Network(
        *(
            values * (1 + math.sqrt(variance) * library.noise(values.shape, store))
            for store, values in stores.items()
        )
    )


def _probes(library: Library, pairs: int, share: float) -> Iterator[States]:
    """Each noisy copy of all the patterns."""
    errors = library.grid.wrong_bits(library.n, library.p, share)
    for places in library.places[: None if errors else 1, :errors]:
        probes = library.x[:pairs].copy()
        probes[:, places] *= -1
        yield probes
