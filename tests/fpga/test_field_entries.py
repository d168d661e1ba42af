"""Entries added, replaced and removed in a running core, by the C driver and by Python's."""

from pathlib import Path

import numpy as np
import pytest
from benches import drive, get
from bundles import export, nearest, run, verilated

from assocore.base.errors import AssocoreError
from assocore.fpga.driver import Driver
from assocore.fpga.tile_writes import upset_writes
from assocore.golden.probes import random_states
from assocore.golden.recall import recall
from assocore.golden.success import labels_of
from assocore.spec import registers as regs
from assocore.spec.config import core_config
from assocore.spec.entries import with_entry, without_entry
from assocore.spec.faults import Faults, Store
from assocore.spec.states import state_string

HERE = Path(__file__).parent
BAD_ENTRY, FULL, DAMAGED_TILE, NO_MODEL = -6, -7, -8, -9


@pytest.fixture
def compile_for(tmp_path):
    """From a model to the folder of a program."""

    def build(model):
        export(model, tmp_path, lanes=4)
        run("verilator", "--lint-only", "-Wall", "mem.vlt", "mem.v", cwd=tmp_path)
        return verilated(tmp_path, HERE / "entries.c")

    return build


class Session:
    """Commands for entries.c, each with the line that it must print."""

    def __init__(self, model):
        self.model, self.known_labels, self.slot = model, model.label_names, 0
        self.arguments, self.lines, self.rng = [], [], np.random.default_rng(1)
        self.probes = list(model.x)
        stores = core_config(model).stores
        self.flag_words = stores[Store.THRESHOLDS].tile_words
        keys, answers = stores[Store.WEIGHTS], stores[Store.ANSWERS]
        self.entry_words = keys.tiles_across * keys.tile_words + answers.rows * answers.tile_words
        for change in ("add", "replace", "remove"):
            self.command(change, status=NO_MODEL)
        self.command("load", writes=sum(s.tiles * s.tile_words for s in stores.values()))

    def command(self, name, first=0, bits="", answer=0, status=0, writes=0):
        self.arguments += [name, first, bits, answer]
        self.lines.append(f"{status} {self.slot} {writes}")

    def put(self, slot=None, label="0", status=0):
        x, y = (random_states(1, size, self.rng)[0] for size in (self.model.n, self.model.p))
        self.model, self.slot = with_entry(self.model, x, label if self.known_labels else y, slot)
        answer = self.model.label_names.index(label) if self.known_labels else state_string(y)
        name, writes = "add" if slot is None else "replace", self.entry_words + 2 * self.flag_words
        self.command(name, self.slot, state_string(x), answer, status, writes)
        self.probes.append(x)

    def remove(self, slot):
        self.model, self.slot = without_entry(self.model, slot), slot
        self.command("remove", slot, writes=self.flag_words)

    def least(self, score):
        self.model = self.model.rejecting(score)
        self.command("least", score)

    def upset(self, upsets):
        self.command("write", regs.SCRUB.address, answer=regs.SCRUB.encode(pause=1))
        for register, values in upset_writes(self.model, {}, upsets):
            for value in values:
                self.command("write", register.address, answer=value)

    def recall_all(self, upsets=None):
        recalls = recall(self.model, self.probes, faults=Faults(upsets=upsets or {}))
        for at, probe in enumerate(self.probes):
            words = [recalls.match[at], recalls.score[at], int(recalls.accepted[at])]
            if self.known_labels:
                label = labels_of(self.model, recalls)[at]
                shown = label if label in self.known_labels else "-"
                words += [max(recalls.label_index[at], 0), shown]
            else:
                words.append(state_string(recalls.y[at]))
            if recalls.corrected is not None:
                words += [int(recalls.corrected[at]), int(recalls.detected[at])]
            self.arguments += ["recall", 0, state_string(probe), 0]
            self.lines.append(" ".join(map(str, words)))
        return recalls

    def check(self, folder):
        assert run("./drive", *self.arguments, cwd=folder).splitlines() == self.lines


@pytest.mark.slow
def test_a_c_program_adds_entries_and_the_earlier_ones_still_recall(compile_for):
    model = nearest(labelled=True).rejecting(30)
    session = Session(model)
    session.put(label="1")
    session.put(label="new")
    recalls = session.recall_all()
    assert labels_of(session.model, recalls) == [*model.labels, "1", "new"]
    session.command("add", status=FULL)
    session.command("replace", session.slot, answer=16, status=BAD_ENTRY)
    session.slot = 10
    session.command("remove", 10, status=BAD_ENTRY)
    session.remove(2)
    session.put(5, "2")
    assert session.recall_all().accepted.tolist() == [at not in (2, 5) for at in range(11)]
    session.put()
    assert session.slot == 2
    for least in (36, 1 << 40, -(1 << 40)):
        session.least(least)
        session.recall_all()
    for slot in range(10):
        session.remove(slot)
    assert not session.recall_all().accepted.any()
    session.check(compile_for(model))


@pytest.mark.slow
def test_the_c_driver_keeps_shifts_and_mends_single_errors_in_the_tiles_it_shares(compile_for):
    model = nearest("e5m1s2", 13, 35, 7, thresholds=True, protection="secded")
    session, stores = Session(model), core_config(model).stores
    keys, heads, answers = (layout.code for layout in stores.values())
    # Slot 6 shares its tiles with 4 and 5. In those of the keys: another key, its own, the shift
    # and a check bit.
    bits = [0, 8 * keys.bits, keys.field_bits, keys.data_bits]
    session.upset(
        {
            Store.WEIGHTS: (4 + np.arange(4)) * keys.word_bits + bits,
            Store.THRESHOLDS: [heads.word_bits, heads.word_bits + heads.bits + 3],
            Store.ANSWERS: [answers.word_bits + 33, 3 * answers.word_bits],
        }
    )
    session.put()
    assert not session.recall_all().corrected.any()
    session.least(-(1 << 45))
    # Two errors in a word stay an error, and a flag that is beyond repair is no empty slot.
    double = {Store.WEIGHTS: [0, 1], Store.THRESHOLDS: [0, 1]}
    session.upset(double)
    session.command("add", status=FULL)
    session.put(2, status=DAMAGED_TILE)
    assert session.recall_all(double).detected.all()
    session.check(compile_for(model))


@pytest.mark.slow
def test_under_parity_an_error_stays_with_another_key_and_goes_with_the_old_one(compile_for):
    model = nearest("binary", 9, 2, 4, protection="parity")
    session = Session(model)
    session.upset({Store.WEIGHTS: [1, 13]})
    session.put()
    session.recall_all({Store.WEIGHTS: [1]})
    session.put(0)
    assert not session.recall_all().detected.any()
    session.check(compile_for(model))


class Watcher:
    """A bus that notes each tile that is written, and what the core then answers to ``probe``."""

    def __init__(self, driver, probe):
        self.bus, self.config, self.probe = driver.bus, driver.config, probe
        self.other = Driver(driver.bus, driver.model, driver.config)
        self.read, self.exchange, self.history = self.bus.read, self.bus.exchange, []

    async def write(self, address, values):
        if address != regs.DATA.address:
            await self.bus.write(address, values)
            return
        place = await get(self.other, regs.CURSOR)
        (layout,) = (s for s in self.config.stores.values() if s.store.number == place["store"])
        first = place["tile_row"] * layout.tiles_across + place["tile_column"]
        for tile, words in enumerate(values.reshape(-1, layout.tile_words), first):
            await self.bus.write(address, words)
            found = await self.other.recall(self.probe)
            self.history.append((layout.store, tile, int(found.match[0])))


def test_the_python_driver_changes_entries_of_a_running_core():
    model = nearest("e2m1s2", 13, 35, 12, thresholds=True)
    x, y = -model.x[5], -model.y[5]

    async def bench(driver):
        for call in (driver.add(x, y), driver.replace(5, x, y), driver.remove(5)):
            with pytest.raises(AssocoreError, match="no model"):
                await call
        await driver.load()
        driver.bus = watcher = Watcher(driver, x)
        await driver.replace(5, x, y)
        driver.bus, history = watcher.bus, watcher.history
        # The tiles of slots 4 to 7. No recall meets the entry until it is whole.
        assert {tile for store, tile, _ in history if store == Store.WEIGHTS} == {4, 5, 6, 7}
        assert {tile for store, tile, _ in history if store == Store.ANSWERS} == {1, 4}
        assert [match == 5 for *_, match in history] == [False] * (len(history) - 1) + [True]
        assert await driver.add(model.x[5], model.y[5]) == 9
        await driver.remove(0)
        await driver.check()
        probes = [x, *model.x]
        found, golden = await driver.recall(probes), recall(driver.model, probes)
        assert found.match[[0, 6]].tolist() == [5, 9]
        assert 0 not in found.match
        assert (found.y[0] == y).all()
        for name in ("match", "score", "accepted", "y"):
            assert getattr(found, name).tolist() == getattr(golden, name).tolist()
        kept = np.r_[1:5, 6:9]
        assert (driver.model.units()[kept] == model.units()[kept]).all()

    drive(model, core_config(model, 16), bench)
