"""What the proofs of the width converters leave out: the core around them."""

import random

import pytest
from amaranth.lib.wiring import In
from amaranth.sim import Simulator
from bundles import bam, nearest

from assocore.fpga.driver import Driver
from assocore.golden.probes import default_probes
from assocore.hdl.core import Core
from assocore.sim.pysim import AmaranthBus
from assocore.spec.config import core_config
from assocore.spec.throughput import cycles_per_probe


@pytest.mark.parametrize("mailbox", [False, True])
@pytest.mark.parametrize("width", [8, 64])
def test_no_output_depends_on_an_input_of_the_same_cycle(width, mailbox):
    core = Core(core_config(bam(3, 2), 1, stream_width=width, mailbox=mailbox))
    ports = [(member.flow, signal) for _, member, signal in core.signature.flatten(core)]
    inputs, outputs = ([s for flow, s in ports if (flow == In) == side] for side in (True, False))
    dice, beats = random.Random(0), []

    async def bench(ctx):
        for _ in range(100):
            before = [ctx.get(signal) for signal in outputs]
            for signal in inputs:
                ctx.set(signal, dice.getrandbits(len(signal)))
            assert [ctx.get(signal) for signal in outputs] == before
            beats.append(ctx.get(core.m_axis.tvalid & core.m_axis.tready))
            await ctx.tick()

    simulator = Simulator(core)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
    assert sum(beats) > 5


@pytest.mark.parametrize(("width", "batch"), [(8, True), (16, False), (128, True)])
def test_the_converters_keep_the_predicted_rate(width, batch):
    """The results of this core leave their stream no idle cycle."""
    model = nearest(n=3, p=70, keys=3)
    core, cycles, times = Core(core_config(model, 16, stream_width=width)), [0], []
    turn = max(core.config.buffers, core.config.beat_words)

    async def clock(ctx):
        async for _ in ctx.tick():
            cycles[0] += 1

    async def bench(ctx):
        driver = await Driver.attach(AmaranthBus(ctx, core), model)
        await driver.load()
        for count in (2 * turn, 3 * turn):
            probes, began = default_probes(model, "x", count), cycles[0]
            await driver.recall(probes, batch=batch)
            times.append(cycles[0] - began)

    simulator = Simulator(core)
    simulator.add_clock(1e-8)
    simulator.add_process(clock)
    simulator.add_testbench(bench)
    simulator.run()
    rate = (times[1] - times[0]) / turn
    assert rate == cycles_per_probe(core.config) == 7 * max(32 // width, 1)
