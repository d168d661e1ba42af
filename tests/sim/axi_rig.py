"""What the ``axi_*_bench`` files share: one core of ``verif.bus_system``, and its data sheet.

Offsets, fields and cycle counts are read from the generated data sheet, as a user would read them.
"""

import os
import pickle
import re
from dataclasses import replace
from pathlib import Path

import cocotb
import numpy as np
from bundles import table
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge
from cocotbext.axi import AxiResp

from assocore.fpga.driver import Driver
from assocore.golden.probes import random_states
from assocore.golden.recall import recall
from assocore.quant.packing import pack_bits
from assocore.sim.axi_bus import AxiBus
from assocore.sim.monitor import StreamScoreboard
from assocore.spec.model_file import load_model
from assocore.spec.registers import STATUS
from assocore.spec.stores import store_contents

FOLDER = Path(os.environ["BUNDLES"])
CORES = pickle.loads((FOLDER / "cores.pickle").read_bytes())
PREFIXES = {"registers": "ctl", "probes": "ask", "results": "answer"}


def on_cores(wanted=lambda case: True, milliseconds=2):
    """A test for each core that is ``wanted``."""

    def decorate(test):
        test = cocotb.parametrize(
            top=[cocotb.Param(top, top) for top, case in CORES.items() if wanted(case)]
        )(test)
        return cocotb.test(timeout_time=milliseconds, timeout_unit="ms")(test)

    return decorate


def mask_and_shift(bits):
    high, low = int(bits.split(":")[0]), int(bits.split(":")[-1])
    return (2 << high) - (1 << low), low


class Rig:
    """One of the cores, with a driver on the user's names and a scoreboard on the core's own."""

    def __init__(self, dut, top):
        self.slot, self.clock = getattr(dut, top), getattr(dut, f"{top}_clk")
        self.model = load_model(FOLDER / f"{top}.npz")
        self.config, self.scenarios = CORES[top].build(seed=0)
        self.kind = self.config.kind
        self.sheet = (FOLDER / f"{top}.md").read_text()
        self.status = {
            row["name"]: mask_and_shift(row["status bits"])
            for row in table(self.sheet, "status bits")
        }
        self.registers = {}
        for row in table(self.sheet, "offset"):
            if row["register"]:
                register = {"at": int(row["offset"], 0), "access": row["access"]}
                register |= {"mask": 0, "reset": 0}
                self.registers[row["register"]] = register
            mask, shift = mask_and_shift(row["bits"])
            register["mask"] |= mask
            register["reset"] |= int(row["reset"] or "0", 0) << shift
        Clock(self.clock, 10, unit="ns", impl="gpi").start(start_high=False)

    async def start(self, stall=0.3, load=True):
        self.bus = AxiBus(self.slot, self.clock, self.slot.aresetn, **PREFIXES, stall=stall, seed=7)
        await self.reset()
        self.board = self.scoreboard()
        self.driver = await Driver.attach(self.bus, self.model)
        if load:
            await self.driver.load()
        return self

    def scoreboard(self):
        core = self.slot.core
        return StreamScoreboard(core, self.clock, self.model, core.aresetn, timing=self.config)

    async def reset(self):
        """For exactly one rising edge."""
        await FallingEdge(self.clock)
        self.slot.aresetn.value = 0
        await FallingEdge(self.clock)
        self.slot.aresetn.value = 1

    def address(self, register):
        return self.registers[register]["at"] if isinstance(register, str) else register

    async def read(self, register, response=AxiResp.OKAY):
        answer = await self.bus.master.read(self.address(register), 4)
        assert answer.resp == response, register
        return int.from_bytes(answer.data, "little")

    async def write(self, register, value, response=AxiResp.OKAY):
        answer = await self.bus.master.write(self.address(register), value.to_bytes(4, "little"))
        assert answer.resp == response, register

    async def snapshot(self):
        """The registers that neither a read nor time changes."""
        readable = [name for name, register in self.registers.items() if "r" in register["access"]]
        return {name: await self.read(name) for name in readable if name not in ("DATA", "PASSES")}

    async def assert_reset_values(self):
        found = await self.snapshot()
        # A reset leaves the model in, or out.
        found["STATUS"] |= STATUS.encode(no_model=1)
        assert found == {name: self.registers[name]["reset"] for name in found}

    async def assert_stores_hold(self, model):
        for store, contents in store_contents(model).items():
            assert (await self.driver.read_back(store)).tolist() == contents.fields.tolist()

    def probes(self, count, layer="x"):
        return random_states(count, self.model.size(layer), count)

    def send(self, words):
        self.bus.source.send_nowait(np.array(words, "<u4").tobytes())

    async def receive(self):
        return np.frombuffer(bytes((await self.bus.sink.recv()).tdata), "<u4").tolist()

    def cycles(self, half_steps, start="x"):
        figures = [int(n) for n in re.findall(r"\*\*(\d+)\*\*", self.sheet)]
        if self.kind == "product":
            return figures[0]
        if self.kind == "hopfield":
            return 1 + half_steps * figures[0]
        steps = figures[:2] if start == "x" else figures[1::-1]
        return 1 + sum(steps[step % 2] for step in range(half_steps))

    def expected(self, probe, start="x", **limit):
        """The result frame, built as the data sheet describes it."""
        golden = recall(self.model, [probe], start=start, **limit)
        words = []
        for row in table(self.sheet, "words")[:-2]:
            state = getattr(golden, row["content"][-1])[0]
            number = sum(1 << neuron for neuron, value in enumerate(state) if value > 0)
            words += [number >> 32 * word & 0xFFFFFFFF for word in range(int(row["words"]))]
        steps = int(golden.half_steps[0])
        status = steps << self.status["half_steps"][1]
        status |= int(golden.converged[0]) << self.status["converged"][1]
        return [*words, self.cycles(steps, start), status]

    def other_model(self, where=...):
        """The model with some weights negated."""
        codes = self.model.codes.copy()
        codes[where] ^= self.model.format.sign_bit
        return replace(self.model, codes=codes)

    async def write_all_but_the_last_word(self, model, tile):
        """Of one tile in the first row. The word that is returned will store the whole tile."""
        *words, last = self.config.stores[0].to_tiles(model.codes)[tile].tolist()
        await self.write("CURSOR", tile)
        for word in words:
            await self.write("DATA", word)
        return last


def words_of(probe):
    return pack_bits(np.array([probe]) > 0)[0].tolist()
