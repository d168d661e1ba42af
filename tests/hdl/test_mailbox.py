"""The Python driver through the mailbox. The conformance test has its registers and ``irq``."""

import pytest
from benches import drive, get, put
from bundles import bam

from assocore.base.errors import AssocoreError
from assocore.fpga.driver import Driver
from assocore.fpga.mailbox_bus import MailboxBus
from assocore.golden.recall import recall
from assocore.sim.cosim import cosim
from assocore.spec import registers as regs
from assocore.spec.config import core_config

MODEL = bam(35, 3)


def test_cosim_also_recalls_through_the_mailbox():
    report = cosim(MODEL, count=2, on="amaranth", mailbox=True, mask=True, failures=None)
    assert report.passed
    assert report.tallies["the mailbox"].probes == 2


def test_a_probe_that_was_left_behind_is_kept_until_it_is_discarded():
    wanted = recall(MODEL, MODEL.x[:1]).y.tolist()

    async def bench(streams):
        driver = await Driver.attach(bus := MailboxBus(streams.bus), MODEL)
        with pytest.raises(AssocoreError, match="no model"):
            await driver.recall(MODEL.x[:1])
        await driver.load()
        for register in (regs.PROBE, regs.PROBE_LAST):
            await put(driver, regs.CLAIM, 1)
            await put(driver, register, 0)
            with pytest.raises(AssocoreError, match="holds another probe"):
                await driver.recall(MODEL.x[:1])
            assert (await get(driver, regs.MAILBOX))["in_use"]
            await bus.discard()
            for each in (streams, driver):
                assert (await each.recall(MODEL.x[:1])).y.tolist() == wanted

    drive(MODEL, core_config(MODEL, 16, mailbox=True), bench)


def test_a_core_without_one_says_how_to_build_it():
    async def bench(streams):
        driver = await Driver.attach(MailboxBus(streams.bus), MODEL)
        with pytest.raises(AssocoreError, match="--mailbox"):
            await driver.recall(MODEL.x)

    drive(MODEL, core_config(MODEL, 1), bench)
