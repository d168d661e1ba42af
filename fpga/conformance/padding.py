"""The fields of a tile that lie past the edge of its matrix. A host loads zeros there."""

import numpy as np

from assocore.fpga.conformance.corners import corner_model
from assocore.fpga.conformance.host import Host
from assocore.fpga.tile_writes import tile_writes
from assocore.quant.packing import Words
from assocore.quant.tiles import cut_tiles
from assocore.spec.base_model import Integers
from assocore.spec.core import CoreConfig
from assocore.spec.faults import Store
from assocore.spec.stores import store_contents


def applies(config: CoreConfig) -> bool:
    stores = config.stores.values()
    return not config.first_release and any(s.tiles * s.sites > s.rows * s.columns for s in stores)


async def junk(host: Host) -> None:
    """Upsets can put anything there, and it must not reach a sum or a search."""
    await host.load(corner_model(host.model, "random", host.rng))
    count = host.times(host.recall_cycles() * 16, 2, 16)
    for _ in range(host.times(host.recall_cycles() * count * 8, 1, 4)):
        _fill(host, junk=True)
        for start in host.model.starts:
            await host.recall(host.request(count, start))
    _fill(host, junk=False)


def _fill(host: Host, junk: bool) -> None:
    for store, layout in host.config.stores.items():
        for register, words in tile_writes(layout, *_edge_tiles(host, store, junk)):
            host.script.put(register.address, words)


def _edge_tiles(host: Host, store: Store, junk: bool) -> tuple[Integers, Words]:
    """The numbers and the words of the tiles that have padding."""
    layout, contents = host.config.stores[store], store_contents(host.model)[store]
    padding = ~cut_tiles(np.ones(contents.fields.shape, np.bool_), layout.tile_rows)
    numbers = np.flatnonzero(padding.any(axis=1))
    tiles, padding = contents.tiles(store)[numbers], padding[numbers]
    if junk:
        tiles[:, : layout.sites][padding] = host.rng.integers(1 << layout.bits, size=padding.sum())
    return numbers, layout.pack(tiles)
