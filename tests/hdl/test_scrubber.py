"""Whole protected cores, with upsets put straight into their RAMs."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pytest
from amaranth.hdl import Fragment
from amaranth.sim import Simulator
from bundles import bam, hopfield, product

from assocore.base.errors import AssocoreError
from assocore.fpga.driver import Driver
from assocore.golden.probes import default_probes
from assocore.hdl.core import Core
from assocore.sim.pysim import AmaranthBus
from assocore.sim.scoreboard import Scoreboard
from assocore.spec import registers as regs
from assocore.spec.config import core_config
from assocore.spec.faults import Faults, Site, Store
from assocore.spec.recalls import Request
from assocore.spec.stores import store_contents


@dataclass
class Rig:
    ctx: Any
    driver: Driver
    design: Fragment

    def cells(self, store):
        """The RAM word of each tile."""
        layout, cells = self.driver.config.stores[store], []
        banks = self.design.find_subfragment("engine").find_subfragment(str(store))
        for tile in range(layout.tiles):
            row, column = divmod(tile, layout.tiles_across)
            bank = banks.find_subfragment(f"bank{(row % layout.skew + column) % layout.banks}")
            words = bank.find_subfragment("ram").find_subfragment("words")
            block = row // layout.skew * layout.stride + column // layout.banks
            cells.append(words._data[block * layout.skew + row % layout.skew])
        return cells

    def ram(self):
        stores = self.driver.config.stores
        return {store: [self.ctx.get(cell) for cell in self.cells(store)] for store in stores}

    def upset(self, store, tile, *bits):
        cell = self.cells(store)[tile]
        self.ctx.set(cell, self.ctx.get(cell) ^ sum(1 << bit for bit in bits))

    async def counts(self, *names):
        counts = await self.driver.counters()
        return [counts[name] for name in names]

    async def recall(self, probes=1, faults=None, expected=None):
        """Recall, and compare with the golden model under ``expected``, cycle counts included."""
        model, faults = self.driver.model, faults or Faults()
        states = default_probes(model, "x", probes)
        board = Scoreboard(model, self.driver.config)
        recalls = await self.driver.recall(states, faults=faults)
        board.check(Request(states, faults=faults if expected is None else expected), recalls)
        board.assert_clean()

    async def idle(self, passes=2):
        tiles = max(layout.tiles for layout in self.driver.config.stores.values())
        await self.ctx.tick().repeat(passes * tiles * 16)


def simulate(model, lanes, bench, *, load=True, preloaded=False, watch=None, **options):
    config = core_config(model, lanes, **options)
    core = Core(config.starting_with(None) if preloaded else config)
    design = Fragment.get(core, None)

    async def attached(ctx):
        driver = await Driver.attach(AmaranthBus(ctx, core), model)
        if load:
            await driver.load()
        await bench(Rig(ctx, driver, design))

    simulator = Simulator(design)
    simulator.add_clock(1e-8)
    simulator.add_testbench(attached)
    if watch:
        simulator.add_testbench(watch, background=True)
    simulator.run()


def secded():
    return bam(7, 6, "e1m0", thresholds=True).protected("secded")


def test_the_core_computes_the_check_bits_of_a_preloaded_image():
    async def bench(rig):
        for store, contents in store_contents(rig.driver.model).items():
            layout = rig.driver.config.stores[store]
            (bank,) = layout.to_banks(layout.to_tiles(contents.fields))
            assert rig.ram()[store] == [int.from_bytes(word.tobytes(), "little") for word in bank]
            assert (await rig.driver.read_back(store) == contents.fields).all()

    for protection in ("parity", "secded"):
        simulate(secded().protected(protection), 4, bench)


def test_a_second_upset_does_harm_only_if_the_first_was_not_scrubbed():
    async def bench(rig):
        clean = rig.ram()
        for bit in (0, 5, 33):
            rig.upset(Store.WEIGHTS, 3, bit)
            await rig.idle()
            assert rig.ram() == clean
        await rig.recall()
        assert await rig.counts("repaired", "damaged", "corrected", "detected") == [3, 0, 0, 0]

        await rig.driver.scrub(False)
        await rig.idle()
        for bits in ([0], [0, 5]):
            rig.upset(Store.WEIGHTS, 0, bits[-1])
            await rig.idle()
            await rig.recall(2, expected=Faults(upsets={Store.WEIGHTS: bits}))
        assert await rig.counts("repaired", "damaged", "corrected", "detected") == [3, 0, 2, 2]

        broken = rig.ram()
        await rig.driver.scrub()
        await rig.idle()
        assert rig.ram() == broken
        assert (await rig.counts("damaged"))[0] >= 2

    simulate(secded(), 16, bench)


def test_a_repair_leaves_a_lost_threshold_in_the_same_word_lost():
    async def bench(rig):
        word, bits = rig.ram()[Store.THRESHOLDS][0], rig.driver.config.threshold_bits
        rig.upset(Store.THRESHOLDS, 0, 0, 1, bits)
        await rig.idle()
        assert rig.ram()[Store.THRESHOLDS][0] == word ^ 3
        await rig.recall(expected=Faults(upsets={Store.THRESHOLDS: [0, 1]}))

    simulate(secded(), 2, bench)


def test_parity_errors_are_counted_and_left_for_the_host():
    async def bench(rig):
        rig.upset(Store.WEIGHTS, 1, 2)
        broken = rig.ram()
        await rig.idle()
        repaired, damaged = await rig.counts("repaired", "damaged")
        assert (repaired, damaged >= 2, rig.ram()) == (0, True, broken)
        await rig.driver.load()
        await rig.recall()

    simulate(secded().protected("parity"), 16, bench)


@pytest.mark.parametrize(
    ("model", "lanes"),
    [(secded(), 1), (bam(9, 11, "e1m0"), 32), (hopfield(6), 4), (product(6, 5, 5), 2)],
    ids=["1 lane", "2 banks", "hopfield", "product"],
)
def test_every_word_is_repaired_within_the_period_under_continuous_probes(model, lanes):
    deadline, seen = [], []

    async def watch(ctx):
        while not deadline:
            await ctx.tick()
        await ctx.tick().repeat(deadline[0].driver.config.scrub_period)
        seen.append(replace(deadline[0], ctx=ctx).ram())

    async def bench(rig):
        config, model, clean = rig.driver.config, rig.driver.model, rig.ram()
        count = config.scrub_period // config.start_interval(1 + (model.kind == "bam")) + 1
        probes = default_probes(model, "x", count, errors=0)
        await rig.driver.scrub(False)
        await rig.idle(1)
        for store, layout in config.stores.items():
            for tile in range(layout.tiles):
                rig.upset(store, tile, 7 * tile % layout.code.word_bits)
        await rig.driver.scrub()
        deadline.append(rig)
        recalls = await rig.driver.recall(probes)
        board = Scoreboard(model, config)
        clean_flags = np.zeros(count, np.bool_)
        board.check(Request(probes), replace(recalls, corrected=clean_flags))
        board.assert_clean()
        assert recalls.corrected[0]
        assert seen == [clean]
        tiles = sum(layout.tiles for layout in config.stores.values())
        assert await rig.counts("repaired", "corrected") == [tiles, recalls.corrected.sum()]

    simulate(model.protected("secded"), lanes, bench, watch=watch)


def test_a_host_that_reads_without_a_pause_does_not_starve_the_scrubber():
    async def bench(rig):
        config, clean = rig.driver.config, rig.ram()
        rig.upset(Store.WEIGHTS, 2, 9)
        # A read of DATA takes more than 8 cycles, and holds the RAM for most of them.
        await rig.driver.bus.read(regs.DATA.address, config.scrub_period // 8)
        assert rig.ram() == clean

    simulate(bam(7, 6, "e1m0").protected("secded"), 16, bench)


def test_injected_faults_are_never_written_back():
    async def bench(rig):
        clean = rig.ram()
        # Three errors in a word can be miscorrected, and a repair of that would stay.
        await rig.recall(2, Faults(flip=0.05, sites=(Site("flip", Store.WEIGHTS, 0, 0, 2),)))
        await rig.idle()
        assert rig.ram() == clean
        repaired, damaged, corrected = await rig.counts("repaired", "damaged", "corrected")
        assert (repaired, damaged, corrected) == (0, 0, 2)

    simulate(bam(7, 6, "e1m0").protected("secded"), 4, bench, fault_slots=1)


def test_a_repair_never_undoes_a_write_of_the_host():
    async def bench(rig):
        bus, repairs = rig.driver.bus, []
        # The one tile is visited every 13 cycles or so; these delays meet each phase of that.
        for delay in range(1, 32):
            await rig.driver.scrub(False)
            await rig.idle(1)
            rig.upset(Store.WEIGHTS, 0, delay)
            await rig.driver.scrub()
            await rig.ctx.tick().repeat(delay)
            await bus.write(regs.DATA.address, np.array([delay], np.uint32))
            await rig.idle()
            assert rig.ram()[Store.WEIGHTS][0] % 2**32 == delay
            repairs += await rig.counts("repaired")
        assert {after - before for before, after in pairwise(repairs)} == {0, 1}

    simulate(bam(4, 4, "e1m0").protected("secded"), 16, bench)


def test_ram_is_left_alone_until_it_is_loaded_or_recalled_from():
    async def bench(rig):
        rig.upset(Store.WEIGHTS, 0, 1)
        await rig.idle()
        assert await rig.counts("passes", "repaired") == [0, 0]
        await rig.driver.recall([1] * 7)
        await rig.idle()
        assert await rig.counts("repaired") == [1]

    simulate(secded(), 16, bench, load=False, preloaded=True)


def test_the_driver_names_the_protection_that_the_core_has():
    async def bench(rig):
        with pytest.raises(AssocoreError, match="--protect secded"):
            await Driver.attach(rig.driver.bus, secded().protected("parity"))
        with pytest.raises(AssocoreError, match="does not fit"):
            await rig.driver.load(secded().protected("none"))

    simulate(secded(), 16, bench, load=False)
