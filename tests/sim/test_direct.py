"""The direct bus to a Verilated core."""

import signal
import threading

import numpy as np
import pytest
from elaborated import variables
from support import textbook

from assocore.base.tools import ToolError
from assocore.fpga.driver import Driver, complete
from assocore.fpga.frames import CoreError
from assocore.fpga.verilog import core_verilog
from assocore.golden.probes import random_states
from assocore.sim.direct import open_direct
from assocore.sim.recall import recall_each
from assocore.sim.simulators import find_simulator
from assocore.spec.config import core_config
from assocore.spec.faults import Faults
from assocore.spec.recalls import Request

pytestmark = pytest.mark.timeout(200)

MODEL = textbook()
CONFIG = core_config(MODEL)


@pytest.fixture
def driver():
    with open_direct(find_simulator("verilator"), CONFIG, flops=True) as bus:
        driver = complete(Driver.attach(bus, MODEL))
        complete(driver.load())
        yield driver


def flop(bus, part, name):
    return next(flop for flop in bus.flops() if flop.path[-1] == part and flop.name == name)


@pytest.mark.slow
def test_many_maps_on_one_loaded_core_match_the_golden_model():
    requests = [
        Request(random_states(20, 6, seed), faults=Faults(flip=0.1 * (seed % 3), seed=seed))
        for seed in range(30)
    ]
    config = core_config(MODEL, faults=True)
    assert recall_each(MODEL, [], on="verilator") == []
    hardware = recall_each(MODEL, requests, on="verilator")
    for ours, golden in zip(hardware, recall_each(MODEL, requests), strict=True):
        for name in ("x", "y", "converged", "half_steps"):
            assert np.array_equal(getattr(ours, name), getattr(golden, name))
        assert ours.cycles.tolist() == [config.cycles(steps) for steps in golden.half_steps]


def test_batches_larger_than_a_pipe_go_through(driver):
    recalls = complete(driver.recall(np.tile(MODEL.x, (10_000, 1))))
    assert np.array_equal(recalls.y, np.tile(MODEL.y, (10_000, 1)))
    assert np.array_equal(complete(driver.read_back()), MODEL.codes)


def test_a_refused_write_is_reported_by_the_next_answer(driver):
    complete(driver.bus.write(0x7C, np.zeros(2, np.uint32)))
    with pytest.raises(CoreError, match="error response"):
        complete(driver.counters())
    assert complete(driver.counters())["recalls"] == 0


def test_every_register_of_the_verilog_is_listed(driver):
    declared = {(path[2:], name, *shape) for path, name, *shape in variables(core_verilog(CONFIG))}
    listed = {(flop.path, flop.name, flop.width, flop.depth) for flop in driver.bus.flops()}
    assert listed == declared


def test_an_upset_inverts_one_bit_at_its_cycle(driver):
    bus, clean = driver.bus, complete(driver.recall(MODEL.x[:1])).cycles[0]
    bus.upset(flop(bus, "framing", "cycles"), 20, 5)
    assert complete(driver.recall(MODEL.x[:1])).cycles[0] == clean + 2**20
    # The counter starts again with the recall, a cycle after the probe's last word.
    bus.upset(flop(bus, "framing", "cycles"), 20, 0)
    assert complete(driver.recall(MODEL.x[:1])).cycles[0] == clean


def test_the_watchdog_ends_a_hang_and_a_restore_cures_it(driver):
    bus = driver.bus
    bus.save()
    bus.upset(flop(bus, "sweep", "valid"), 0, 1)
    with pytest.raises(CoreError, match="stopped answering"):
        complete(driver.recall(MODEL.x[:1]))
    bus.restore()
    assert np.array_equal(complete(driver.recall(MODEL.x)).y, MODEL.y)


def test_a_simulator_that_dies_is_an_error(driver):
    driver.bus._process.kill()
    with pytest.raises(ToolError, match="signal 9"):
        complete(driver.recall(np.tile(MODEL.x, (20_000, 1))))


@pytest.mark.parametrize("count", [1, 50_000], ids=["reading", "writing"])
def test_a_simulator_that_is_stopped_runs_out_of_time(driver, count):
    driver.bus._process.send_signal(signal.SIGSTOP)
    driver.bus._seconds = 0.05
    with pytest.raises(ToolError, match="did not finish"):
        complete(driver.recall(np.tile(MODEL.x, (count, 1))))


def endless(bus):
    """Wait for more words than one probe gives, with a watchdog that takes for ever."""
    complete(bus.exchange(np.zeros((1, 1), np.uint32), 1000, 2**39))


def test_ctrl_c_in_a_long_batch_ends_the_simulator():
    def interrupted():
        with open_direct(find_simulator("verilator"), CONFIG, flops=True) as bus:
            processes.append(bus._process)
            main = threading.main_thread().ident
            threading.Timer(0.1, signal.pthread_kill, (main, signal.SIGINT)).start()
            endless(bus)

    processes, before = [], signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            interrupted()
    finally:
        signal.signal(signal.SIGINT, before)
    assert processes[0].returncode == -signal.SIGKILL


def test_a_simulator_in_a_long_batch_ends_with_its_host(driver):
    process = driver.bus._process
    process.stdin.write(np.array([2, 1, 1000, 2, 0, 2**32 - 1], np.uint32).tobytes())
    process.stdin.close()
    assert process.wait(30) == 1
