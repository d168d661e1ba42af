from itertools import product

import numpy as np
import pytest
from amaranth.sim import Simulator

from assocore.hdl.store import TileStore, host_read_latency
from assocore.quant import Format
from assocore.quant.tiles import TILE
from assocore.spec.config import BamConfig
from assocore.spec.faults import Store
from assocore.spec.layout import ceil_div


def simulate(store, matrix, bench):
    """Write the matrix through the host port, then run the bench, which also gets the tiles."""
    layout, host = store.layout, store.host
    places = product(range(layout.tiles_down), range(layout.tiles_across))
    words = layout.to_tiles(matrix).astype("<u4")
    tiles = {at: int.from_bytes(w.tobytes(), "little") for at, w in zip(places, words, strict=True)}

    async def load_first(ctx):
        for (row, column), tile in tiles.items():
            ctx.set(host.tile_row, row)
            ctx.set(host.tile_column, column)
            ctx.set(host.w_data, tile)
            # The bank is chosen from the place of the cycle before.
            await ctx.tick()
            ctx.set(host.write, 1)
            await ctx.tick()
            ctx.set(host.write, 0)
            await ctx.tick().repeat(store.latency)
        await bench(ctx, tiles)

    simulator = Simulator(store)
    simulator.add_clock(1e-8)
    simulator.add_testbench(load_first)
    simulator.run()


def weights(n, p, lanes):
    layout = BamConfig(n=n, p=p, format=Format(5, 6), lanes=lanes).stores[Store.WEIGHTS]
    # No two fields are equal, so one from the wrong place cannot pass.
    return TileStore(layout), np.random.default_rng(lanes).permutation(n * p).reshape(p, n) + 1


@pytest.mark.parametrize(
    ("n", "p", "lanes"),
    [(5, 3, 1), (3, 7, 2), (9, 6, 4), (6, 9, 8), (13, 10, 16), (21, 11, 32), (37, 45, 64)],
)
def test_one_copy_gives_every_window_in_both_directions_one_a_cycle(n, p, lanes):
    store, matrix = weights(n, p, lanes)
    high, wide = store.layout.window_rows, store.layout.window_columns
    reads = [
        (turned, row, column)
        for turned, (rows, columns) in enumerate([(p, n), (n, p)])
        for row, column in product(range(ceil_div(rows, high)), range(ceil_div(columns, wide)))
    ]
    reads = np.random.default_rng(0).permutation(reads).tolist()
    windows = []

    async def bench(ctx, _):
        ctx.set(store.read, 1)
        for read in reads + reads[:1] * store.latency:
            windows.append([[ctx.get(field) for field in row] for row in store.fields])
            ports = (store.transposed, store.row_group, store.column_group)
            for port, value in zip(ports, read, strict=True):
                ctx.set(port, value)
            await ctx.tick()

    simulate(store, matrix, bench)
    for (turned, row, column), window in zip(reads, windows[store.latency :], strict=True):
        expected = (matrix.T if turned else matrix)[row * high :, column * wide :][:high, :wide]
        in_order = np.roll(window, -TILE * row * (wide > TILE), axis=1)
        assert in_order[: len(expected), : expected.shape[1]].tolist() == expected.tolist()


@pytest.mark.parametrize("lanes", [1, 16, 64])
def test_the_host_reads_each_tile_back(lanes):
    store, matrix = weights(19, 10, lanes)

    async def bench(ctx, tiles):
        for (row, column), tile in tiles.items():
            ctx.set(store.host.tile_row, row)
            ctx.set(store.host.tile_column, column)
            await ctx.tick()
            ctx.set(store.host.read, 1)
            await ctx.tick().repeat(host_read_latency(store.layout))
            assert ctx.get(store.host.r_data) == tile
            ctx.set(store.host.read, 0)

    simulate(store, matrix, bench)
