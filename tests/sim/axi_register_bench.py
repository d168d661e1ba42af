"""The registers and the stores behind them, over AXI4-Lite."""

import random

import numpy as np
import pytest
from axi_rig import FOLDER, Rig, on_cores
from bundles import table
from cocotb.triggers import gather
from cocotbext.axi import AxiResp

from assocore.base.errors import AssocoreError
from assocore.spec.faults import Faults
from assocore.spec.registers import CURSOR


@on_cores()
async def images_load_and_read_back(dut, top):
    rig = await Rig(dut, top).start(load=False)
    await rig.driver.load(rig.other_model())
    await rig.assert_stores_hold(rig.other_model())
    for row in table(rig.sheet, "store"):
        await rig.write("CURSOR", int(row["number"]) << 24)
        for line in (FOLDER / f"{top}_{row['store']}.mem").read_text().split():
            await rig.write("DATA", int(line, 16))
        assert await rig.read("CURSOR") == int(row["number"]) << 24
    await rig.assert_stores_hold(rig.model)


@on_cores()
async def a_seek_in_the_middle_of_a_tile_starts_it_afresh(dut, top):
    rig = await Rig(dut, top).start(load=False)
    await rig.write_all_but_the_last_word(rig.other_model(), 0)
    await rig.write("DATA", await rig.write_all_but_the_last_word(rig.model, 0))
    assert await rig.read("CURSOR") == 1
    await rig.write("CURSOR", 0)
    words = rig.config.stores[0].to_tiles(rig.model.codes)[0].tolist()
    assert [await rig.read("DATA") for _ in words] == words


@on_cores()
async def reads_and_writes_take_turns(dut, top):
    rig = await Rig(dut, top).start(stall=0, load=False)
    # CURSOR is read back as each write left it.
    writes = [rig.write("CURSOR", number) for number in range(1, 9)]
    answers = await gather(*writes, *(rig.read("CURSOR") for _ in writes))
    assert set(np.diff(answers[len(writes) :])) == {1}


@on_cores()
async def registers_reset_and_hold_their_listed_bits(dut, top):
    rig = await Rig(dut, top).start(load=False)
    await rig.assert_reset_values()
    dice = random.Random(0)
    settings = [n for n, r in rig.registers.items() if r["access"] == "rw" and n != "DATA"]
    for values in ([2**32 - 1] * len(settings), [dice.getrandbits(32) for _ in settings]):
        for name, value in zip(settings, values, strict=True):
            await rig.write(name, value)
        for name, value in zip(settings, values, strict=True):
            kept = rig.registers[name]["mask"] ^ CURSOR.encode(unload=name == "CURSOR")
            assert await rig.read(name) == value & kept, name
    await rig.reset()
    await rig.assert_reset_values()


@on_cores()
async def bad_accesses_get_slverr_and_do_nothing(dut, top):
    rig = await Rig(dut, top).start()
    before = await rig.snapshot()
    access = {register["at"]: register["access"] for register in rig.registers.values()}
    for offset in range(0, 1 << len(rig.slot.ctl_awaddr), 4):
        if "r" not in access.get(offset, ""):
            await rig.read(offset, AxiResp.SLVERR)
        if "w" not in access.get(offset, ""):
            await rig.write(offset, 2**32 - 1, AxiResp.SLVERR)
    for name in ("CONTROL", "CURSOR", "DATA"):
        for first, length in ((0, 1), (0, 3), (1, 3), (2, 2)):
            answer = await rig.bus.master.write(rig.address(name) + first, b"\xff" * length)
            assert answer.resp == AxiResp.SLVERR
    assert await rig.snapshot() == before
    rows, columns = (-(-size // 4) for size in rig.model.codes.shape)
    for cursor in (columns, rows << 12, 2 << 24):
        await rig.write("CURSOR", cursor)
        for _ in range(3):
            await rig.write("DATA", 2**32 - 1, AxiResp.SLVERR)
        await rig.read("DATA", AxiResp.SLVERR)
        assert await rig.read("CURSOR") == cursor
    await rig.assert_stores_hold(rig.model)


@on_cores()
async def faults_are_set_over_the_bus(dut, top):
    rig = await Rig(dut, top).start()
    faults = Faults(flip=0.1, open=0.1, noise=0.2, dead=0.2, seed=3)
    if not rig.config.faults:
        with pytest.raises(AssocoreError, match="--with-faults"):
            await rig.driver.recall(rig.probes(2), faults=faults)
        return
    faultless, rig.board.faults = rig.scoreboard(), faults
    await rig.driver.recall(rig.probes(2), faults=faults, max_half_steps=3)
    rig.board.assert_clean()
    assert faultless.tally.mismatches
    await rig.assert_stores_hold(rig.model)
