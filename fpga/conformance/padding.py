"""The fields of a tile that lie past the edge of its matrix. A host loads zeros there."""

from dataclasses import replace

import numpy as np

from assocore.fpga.conformance.corners import corner_model
from assocore.fpga.conformance.host import Host
from assocore.fpga.tile_writes import tile_writes
from assocore.quant.packing import Words
from assocore.quant.tiles import cut_tiles
from assocore.spec.base_model import Integers
from assocore.spec.core import CoreConfig
from assocore.spec.faults import Store
from assocore.spec.limits import DEFAULT_HALF_STEPS
from assocore.spec.recalls import Request
from assocore.spec.stores import store_contents


def applies(config: CoreConfig) -> bool:
    stores = config.stores.values()
    return not config.first_release and any(s.tiles * s.sites > s.rows * s.columns for s in stores)


async def junk(host: Host) -> None:
    """Upsets can put anything there. It must not reach a sum or a search, or prolong a recall."""
    model = corner_model(host.model, "random", host.rng)
    if model.memory.single_layer:
        # Symmetric weights, so that recalls come to an end.
        model = replace(model, codes=np.triu(model.codes) + np.triu(model.codes, 1).T)
    await host.load(model)
    count = host.times(host.recall_cycles() * 16, 2, 16)
    for _ in range(host.times(host.recall_cycles() * count * 8, 1, 4)):
        _fill(host, junk=True)
        for start in host.model.starts:
            await host.recall(host.request(count, start))
            if model.memory.recurrent:
                await host.recall(_settled(host, max(count, 4), start))
    _fill(host, junk=False)


def _settled(host: Host, count: int, start: str) -> Request:
    """Final states as probes. In their recalls, only the padding has reason to go on changing."""
    ended = host.golden(host.request(count, start, DEFAULT_HALF_STEPS))
    layer = "y" if host.model.memory.single_layer else start
    return Request(getattr(ended, layer), start, 3)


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
