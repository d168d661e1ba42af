from dataclasses import asdict

import numpy as np
import pytest
from amaranth.sim import Simulator
from plain_draws import TileDraws

from assocore.golden.faults import alive
from assocore.hdl.faults import DeadNeurons, TileFaults
from assocore.hdl.pipeline import split
from assocore.quant.tiles import TILE
from assocore.spec.draws import bit_draw
from assocore.spec.faults import Faults, Store
from assocore.spec.layout import StoreLayout

BITS = 3
SIDE = 8192
LAST = SIDE // TILE - 1
TILES = [(LAST, LAST), (LAST, 0), (0, LAST), (LAST - 1, 1024), (1365, 682), (0, 0)]
FAULTS = [
    Faults(),
    *(Faults(**{kind: 1}) for kind in ("flip", "stuck0", "stuck1", "open", "noise")),
    Faults(flip=0.5, seed=1),
    Faults(noise=4, seed=2),
    Faults(flip=0.3, stuck0=0.2, stuck1=0.2, open=0.3, noise=0.2, seed=2**64 - 1),
]


def stream(block, fault_sets, places, outputs, stored=None):
    """For each set of faults, the outputs ``latency`` cycles after each place, one a cycle."""
    seen = []

    async def bench(ctx):
        for faults in fault_sets:
            for name, value in asdict(faults.levels).items():
                ctx.set(getattr(block.settings, name), value)
            await ctx.tick().repeat(block.latency)
            samples = []
            for cycle in range(len(places) + block.latency):
                samples.append([ctx.get(port) for port in outputs])
                row, column = places[cycle % len(places)]
                ctx.set(block.tile_row, row)
                ctx.set(block.tile_column, column)
                if stored is not None:
                    fields = stored[(cycle - block.stored_delay) % len(places)].ravel().tolist()
                    ctx.set(block.stored, sum(f << BITS * at for at, f in enumerate(fields)))
                await ctx.tick()
            seen.append(samples[block.latency :])

    simulator = Simulator(block)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
    return seen


def golden_tile(faults, store, place, stored):
    levels, (row, column), sites = faults.levels, place, TILE * TILE
    tiles = TileDraws(levels, store, range(row, row + 1), column + 1, range(sites * (1 + BITS)))
    whole, bits = tiles.draws[:sites, -1], tiles.draws[sites:, -1].reshape(BITS, sites).T
    flip, stuck0, stuck1 = (
        (bits < level) @ (1 << np.arange(BITS))
        for level in (levels.flip, levels.stuck0, levels.stuck1)
    )
    spread = levels.spread + (whole < levels.wide)
    gains = 16 + np.where(tiles.words[:sites, -1] & 1, -spread, spread)
    return [*((stored.ravel() ^ flip) & ~stuck0 | stuck1), *(gains * (whole >= levels.open))]


@pytest.mark.parametrize("store", [Store.WEIGHTS, Store.EXPONENTS], ids=str)
def test_the_far_corners_of_a_store_get_the_golden_faults(store):
    block = TileFaults(StoreLayout(store, SIDE, SIDE, BITS, TILE, TILE), slots=1)
    stored = np.random.default_rng(0).integers(1 << BITS, size=(len(TILES), TILE, TILE))
    seen = stream(block, FAULTS, TILES, [*split(block.word, BITS), *block.gains], stored)
    for faults, tiles in zip(FAULTS, seen, strict=True):
        pairs = zip(TILES, stored, strict=True)
        assert tiles == [golden_tile(faults, store, *pair) for pair in pairs], faults
    clean, flipped, low, high = np.array(seen)[:4, :, : TILE * TILE]
    assert clean.ravel().tolist() == stored.ravel().tolist() == (7 - flipped).ravel().tolist()
    opened = np.array(seen)[4, :, TILE * TILE :]
    assert [set(values.ravel()) for values in (low, high, opened)] == [{0}, {7}, {0}]


def test_a_draw_is_below_a_level_by_its_last_bit_too():
    """Hardware folds a draw's low bits into the level, which random levels would seldom test."""
    block = TileFaults(StoreLayout(Store.WEIGHTS, SIDE, SIDE, BITS, TILE, TILE), slots=1)
    draw = TileDraws(Faults().levels, Store.WEIGHTS, range(1), 1, [bit_draw(16, 0, 0)]).draws.item()
    fault_sets = [Faults(flip=level / 2**28) for level in (draw, draw + 1)]
    assert stream(block, fault_sets, [(0, 0)], [block.word[0]]) == [[[0]], [[1]]]


def test_the_last_neurons_of_a_layer_die_as_in_the_golden_model():
    block, rates = DeadNeurons(8, slots=1), (0, 0.5, 1)
    places = [(row, group) for row in range(3) for group in (0, 511, 512, 1022, 1023)]
    fault_sets = [Faults(dead=rate, seed=5) for rate in rates]
    seen = stream(block, fault_sets, places, list(block.dead))
    for faults, groups in zip(fault_sets, seen, strict=True):
        dead = [~alive(row, SIDE, faults).reshape(-1, 8)[group] for row, group in places]
        assert groups == np.array(dead, int).tolist()
    assert [set(np.ravel(groups)) for groups in seen] == [{0}, {0, 1}, {1}]
