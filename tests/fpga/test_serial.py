"""The real host code against the board's design, through a pseudo-terminal."""

import asyncio
import json
import os
import pty
import select
import subprocess
import termios
import threading
import tty
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from amaranth.back import verilog
from support import assocore

from assocore.base.cache import cache_entry, cached
from assocore.base.errors import AssocoreError
from assocore.base.tools import run_tool
from assocore.fpga.boards import BOARDS
from assocore.fpga.conformance.corners import corner_model
from assocore.fpga.driver import Driver
from assocore.fpga.frames import CoreError
from assocore.fpga.serial_bus import open_serial
from assocore.golden.hebb import train_hebb
from assocore.golden.probes import default_probes, random_states
from assocore.golden.recall import recall
from assocore.hdl.bridge import SerialCore
from assocore.quant import Format
from assocore.sim.compiler import cxx
from assocore.sim.simulators import find_simulator
from assocore.spec import link
from assocore.spec.config import core_config
from assocore.spec.model_file import save_model

# Its 351 words of weights take two packets.
MODEL = train_hebb(random_states(3, 50, 1), random_states(3, 35, 2), Format(4, 1))
DIVISOR = BOARDS["icebreaker"].clock_mhz * 1_000_000 // link.BAUD


@pytest.fixture(scope="module")
def program():
    design = verilog.convert(SerialCore(core_config(MODEL, 16), DIVISOR), "board", emit_src=False)
    wire = Path(__file__).with_name("serial_board.cpp").read_text()
    verilator = find_simulator("verilator").program
    include = Path(run_tool([verilator, "--getenv", "VERILATOR_ROOT"]).strip()) / "include"

    def build(folder):
        (folder / "board.v").write_text(design)
        run_tool([verilator, "--cc", "-Wno-lint", "--Mdir", ".", "board.v"], cwd=folder)
        units = [
            *folder.glob("*.cpp"),
            include / "verilated.cpp",
            include / "verilated_threads.cpp",
        ]
        (folder / "all.cc").write_text("".join(f'#include "{unit}"\n' for unit in units) + wire)
        flags = ["-std=c++20", "-O1", "-w", f"-DDIVISOR={DIVISOR}", f"-I{include}", "-pthread"]
        run_tool([cxx(), *flags, f"-I{include}/vltstd", "all.cc", "-o", "board"], cwd=folder)

    return (
        cached(cache_entry("tests", [design, wire, str(DIVISOR), str(verilator)]), build) / "board"
    )


class Cable:
    """Carries bytes, but for those whose positions are ``lost`` or ``damaged``."""

    def __init__(self, lost=(), damaged=()):
        self.lost, self.damaged, self.carried = lost, damaged, 0

    def carry(self, data):
        numbered = list(enumerate(data, self.carried))
        self.carried += len(data)
        return bytes(b ^ 0x10 * (at in self.damaged) for at, b in numbered if at not in self.lost)


@contextmanager
def board(program, inward=None, outward=None):
    """The name of a serial port with the simulated board on its other end."""
    near, far = pty.openpty()
    tty.setraw(far)
    stop = threading.Event()
    with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        ends = {
            near: (process.stdin.fileno(), inward or Cable()),
            process.stdout.fileno(): (near, outward or Cable()),
        }

        def relay():
            while not stop.is_set():
                for end in select.select(list(ends), [], [], 0.02)[0]:
                    other, cable = ends[end]
                    os.write(other, cable.carry(os.read(end, 4096)))

        thread = threading.Thread(target=relay)
        thread.start()
        try:
            yield os.ttyname(far)
        finally:
            stop.set()
            thread.join()
            process.kill()
            os.close(near)
            os.close(far)


def converse(port, model, **options):
    """Load, read back and recall. Returns how often a request was repeated."""

    async def run(bus):
        driver = await Driver.attach(bus, model)
        await driver.load()
        assert np.array_equal(await driver.read_back(), model.codes)
        for start in "xy":
            probes = default_probes(model, start, 5)
            got, want = await driver.recall(probes, start=start), recall(model, probes, start=start)
            for name in ("x", "y", "half_steps", "converged"):
                assert np.array_equal(getattr(got, name), getattr(want, name))
        return await driver.counters()

    with open_serial(port, **options) as bus:
        # However often a probe was sent, it was recalled once.
        assert asyncio.run(run(bus))["recalls"] == 10
        return bus.repeats


@pytest.mark.slow
def test_every_byte_value_survives_the_framing(program):
    model = corner_model(MODEL, "random", np.random.default_rng(0))
    image = core_config(model).stores[0].to_tiles(model.codes).tobytes()
    assert {link.END, link.ESCAPE, link.ESCAPED_END, link.ESCAPED_ESCAPE} <= set(image)
    with board(program) as port:
        assert converse(port, model, timeout=30) == 0


@pytest.mark.parametrize("direction", ["inward", "outward"])
@pytest.mark.parametrize("harm", ["lost", "damaged"])
def test_lost_and_damaged_bytes_cost_only_a_repeat(program, direction, harm):
    clean = Cable()
    with board(program, **{direction: clean}) as port:
        converse(port, MODEL, timeout=30)
    # In the greeting, in the middle of the weights, and among the last recalls.
    cable = Cable(**{harm: {4, 700, clean.carried + 900}})
    with board(program, **{direction: cable}) as port:
        assert converse(port, MODEL, timeout=0.3, attempts=100) >= 3


def test_probes_share_packets(program):
    probes = default_probes(MODEL, "x", 50, errors=0.3)
    with board(program) as port, open_serial(port, timeout=30) as bus:
        driver = asyncio.run(Driver.attach(bus, MODEL))
        asyncio.run(driver.load())
        with mock.patch.object(bus, "_ask", wraps=bus._ask) as ask:
            got = asyncio.run(driver.recall(probes, max_half_steps=2))
    assert np.array_equal(got.x, recall(MODEL, probes, max_half_steps=2).x)
    # An answer has room for 42 results of six words.
    assert [len(c.args[1]) for c in ask.call_args_list if c.args[0] == link.RECALL] == [84, 16]


def test_a_late_answer_is_not_taken_for_the_next_one(program):
    class Stutter:
        held = b""

        def carry(self, data):
            *packets, self.held = (self.held + data).split(bytes([link.END]))
            return b"".join((packet + bytes([link.END])) * 2 for packet in packets)

    with board(program, outward=Stutter()) as port:
        assert converse(port, MODEL, timeout=30) == 0


def test_a_cut_cable_is_a_time_out(program):
    with board(program, outward=Cable(lost=range(200, 10**9))) as port:
        with pytest.raises(AssocoreError, match=r"no answer on .* after 3 tries"):
            converse(port, MODEL, timeout=0.5, attempts=3)


def test_waiting_for_an_answer_does_not_configure_the_port_again():
    near, far = pty.openpty()
    with mock.patch("termios.tcgetattr", wraps=termios.tcgetattr) as configuring:
        with pytest.raises(AssocoreError, match="no answer"):
            with open_serial(os.ttyname(far), timeout=0.05, attempts=2):
                pass
    os.close(near)
    os.close(far)
    assert configuring.call_count == 1


def test_a_new_host_follows_one_that_died_in_mid_packet(program):
    with board(program) as port:
        with open_serial(port, timeout=30) as bus, pytest.raises(CoreError, match="error response"):
            asyncio.run(bus.read(0x7C, 1))
        Path(port).write_bytes(bytes([link.END, *[7] * 3000, link.ESCAPE]))
        converse(port, MODEL, timeout=30)


@pytest.mark.slow
def test_the_commands_run_on_the_board(program, tmp_path):
    save_model(MODEL, tmp_path / "m.npz")
    np.save(tmp_path / "probes.npy", default_probes(MODEL, "x", 3))
    save_model(train_hebb(MODEL.x, MODEL.y, Format(2, 1)), tmp_path / "other.npz")
    recalling = ["recall", "m.npz", "probes.npy", "--json", "--on"]
    with board(program) as port:
        on = f"serial:{port}"
        got = json.loads(assocore(*recalling, on, cwd=tmp_path).stdout)
        report = json.loads(assocore("cosim", "m.npz", "--on", on, "--json", cwd=tmp_path).stdout)
        refusals = {
            "does not fit": ["cosim", "other.npz", "--on", on],
            "no fault logic": [*recalling, on, "--fault", "open=0.1"],
            "no trace port": [*recalling, on, "--trace"],
            "cannot use the serial port": [*recalling, f"serial:{tmp_path}/absent"],
        }
        for message, command in refusals.items():
            assert message in assocore(*command, cwd=tmp_path, status=2).stderr
    assert got == json.loads(assocore(*recalling, "amaranth", "--lanes", 16, cwd=tmp_path).stdout)
    assert (report["probes"], report["mismatches"]) == (16, 0)
    assert "cycles" in report["compared"]
    assert "sums" not in report["compared"]
