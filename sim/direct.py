"""A bus straight to a Verilated core, through ``templates/direct.cpp`` and two pipes.

It never pauses a stream and has no trace, so co-simulation stays with cocotb. It is for running
many recalls: Python wakes once a batch, and the core keeps its weights from one batch to the next.
"""

import os
import select
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import numpy as np
from numpy.typing import ArrayLike

from assocore.base.signals import signals_held
from assocore.base.tools import ToolError, ending, output_tail, time_limit, too_slow
from assocore.fpga.driver import complete
from assocore.fpga.frames import CoreError, frames_of
from assocore.fpga.verilog import core_verilog
from assocore.quant.packing import Words
from assocore.sim.flops import Flop, exposed, find_flops
from assocore.sim.job import Job, Outcome, Run
from assocore.sim.simulators import Simulator
from assocore.sim.verilator import build_direct
from assocore.spec.core import CoreConfig

_WRITE, _READ, _EXCHANGE, _LIST, _SAVE, _RESTORE, _UPSET = range(7)
_FAILURES = {1: "the core stopped answering", 2: "a register access got an error response"}


class DirectBus:
    """A ``Bus``. If the core was opened with ``flops``, its registers can be upset as well."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin is not None
        assert process.stdout is not None
        self._process = process
        self._commands, self._answers = process.stdin.fileno(), process.stdout.fileno()
        self._queue, self._seconds = bytearray(), time_limit()
        os.set_blocking(self._commands, False)

    async def write(self, address: int, values: Words) -> None:
        self._send(_WRITE, address, 0, values)

    async def read(self, address: int, count: int) -> Words:
        self._send(_READ, address, count)
        return self._answer()

    async def exchange(self, probes: Words, result_words: int, cycles: int) -> Words:
        # The frames themselves take up to four cycles a word.
        patience = min((cycles + 4 * probes.shape[1]) // 256 + 2, 2**32 - 1)
        words = np.append(probes, np.uint32(patience))
        self._send(_EXCHANGE, probes.shape[1], len(probes) * result_words, words)
        lasts, results = self._answer(2 * result_words).reshape(-1, 2).T
        return frames_of(results, lasts, len(probes), result_words)

    def flops(self) -> list[Flop]:
        """Every register and RAM of the core."""
        self._send(_LIST)
        return find_flops(self._answer().astype(np.uint8).tobytes().decode())

    def save(self) -> None:
        """Remember all that ``flops`` hold."""
        self._send(_SAVE)

    def restore(self) -> None:
        """Put back what was saved. This also ends a hang."""
        self._send(_RESTORE)

    def upset(self, flop: Flop, bit: int, delay: int) -> None:
        """Invert a bit once, ``delay`` cycles after the next exchange has sent its last word."""
        self._send(_UPSET, flop.index, flop.offset(bit), [delay])

    def _send(self, operation: int, first: int = 0, second: int = 0, words: ArrayLike = ()) -> None:
        payload = np.asarray(words, np.uint32)
        head = np.array([operation, first, second, len(payload)], np.uint32)
        self._queue += head.tobytes() + payload.tobytes()

    def _answer(self, words_a_probe: int = 0) -> Words:
        unsent, self._queue = memoryview(self._queue), bytearray()
        # A simulator that has died is reported below, since its answer is due.
        with suppress(BrokenPipeError):
            while unsent:
                self._wait(self._commands, select.POLLOUT)
                unsent = unsent[os.write(self._commands, unsent) :]
        failure, length = self._words(2).tolist()
        words = self._words(length)
        if failure:
            raise CoreError(_FAILURES[failure], length // words_a_probe if words_a_probe else 0)
        return words

    def _words(self, count: int) -> Words:
        octets = bytearray()
        while missing := 4 * count - len(octets):
            self._wait(self._answers, select.POLLIN)
            if not (chunk := os.read(self._answers, min(missing, 1 << 20))):
                output = self._process.communicate()[1].decode(errors="replace")
                how = ending(self._process.returncode)
                raise ToolError(f"the Verilated core {how}{output_tail(output)}")
            octets += chunk
        return np.frombuffer(octets, np.uint32)

    def _wait(self, pipe: int, event: int) -> None:
        """The watchdog counts cycles, and so cannot end a simulator that has been stopped."""
        poll = select.poll()
        poll.register(pipe, event)
        if not poll.poll(1000 * self._seconds):
            raise too_slow("the Verilated core", self._seconds)


@contextmanager
def open_direct(
    simulator: Simulator, config: CoreConfig, *, flops: bool = False
) -> Iterator[DirectBus]:
    """Start our core, just out of reset; build it first if need be. ``flops`` makes it slower."""
    verilog = exposed(core_verilog(config)) if flops else core_verilog(config)
    command, pipe = build_direct(simulator, verilog), subprocess.PIPE
    with ExitStack() as stack:
        with signals_held():
            try:
                process = subprocess.Popen(
                    command, stdin=pipe, stdout=pipe, stderr=pipe, process_group=0
                )
            except OSError as error:
                raise ToolError(f"cannot run {command[0]}: {error.strerror}") from error
            stack.callback(stack.enter_context(process).kill)
        yield DirectBus(process)


def run_direct(simulator: Simulator, config: CoreConfig, job: Job) -> Outcome:
    with open_direct(simulator, config) as bus:
        return complete(Run(bus, job).to_the_end())
