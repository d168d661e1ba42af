"""What the proofs of the width converters leave out: the core around them."""

import random

import pytest
from amaranth.lib.wiring import In
from amaranth.sim import Simulator
from bundles import bam

from assocore.hdl.core import Core
from assocore.spec.config import core_config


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
