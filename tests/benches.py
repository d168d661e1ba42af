"""A driver on a core in Amaranth's simulator."""

import numpy as np
from amaranth.sim import Simulator

from assocore.fpga.driver import Driver
from assocore.hdl.core import Core
from assocore.sim.pysim import AmaranthBus


def drive(model, config, bench):
    """Run ``bench(driver)`` on a core that has just powered up."""
    core, ended = Core(config), []

    async def whole(ctx):
        await bench(await Driver.attach(AmaranthBus(ctx, core), model))
        ended.append(True)

    simulator = Simulator(core)
    simulator.add_clock(1e-8)
    simulator.add_testbench(whole)
    simulator.run()
    assert ended


async def put(driver, register, words):
    await driver.bus.write(register.address, np.array(words, np.uint32).ravel())


async def get(driver, register):
    return register.decode(int((await driver.bus.read(register.address, 1))[0]))
