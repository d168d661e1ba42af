"""Scripts for the Verilog host of ``templates/host.v.j2``: transfers, and their right answers."""

import enum
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass, replace
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from assocore.quant.packing import Words, hex_image

ALL_BITS = 2**32 - 1
ALWAYS, OFTEN, SELDOM, NEVER = 15, 11, 1, 0
_SPARE_CYCLES = 10_000
# For `irq` to pass any register stages, and then to be watched.
_IRQ_CYCLES = 8
_LINES_AT_ONCE = 1 << 18


class Operation(enum.IntEnum):
    """A transfer is queued, and the host goes on to the next command in the same cycle."""

    FINISH = 0  # wait for all that is queued, and end; flag 1 tells it from half a line
    WRITE = 1  # flag 1: it must get SLVERR
    READ = 2  # flag 1: it must get SLVERR; flag 2: log the answer
    SEND = 3  # a word of a probe, less the bytes that the strobes mark; flag 1: with TLAST
    EXPECT = 4  # a word of a result; flag 1: with TLAST; 2: the cycle count; 4: the status word
    OWE = 5  # this many frames are to be logged, and not compared; flag 1: the words of each
    MASK = 6  # the bits that reads compare from here on
    POLL = 7  # read until any of these bits is set; the flags are a `Polling`
    DRAIN = 8  # wait for the registers (flag 1) and for the streams (flag 2)
    WAIT = 9  # flag 2: meanwhile `irq` must be as flag 1
    RESET = 10  # for this many cycles, abandoning all that is queued
    PACE = 11
    PATIENCE = 12  # in units of 256 cycles
    BEGIN = 13  # the plain testbench: the check whose number is the address
    IMAGE = 14  # the plain testbench: write the image of this store to DATA
    START = 15  # the harness: start the waveform (flag 1), or to compare cycle counts (flag 2)


class Polling(enum.IntEnum):
    """What it means if the streams fall idle before a polled register has reached its value."""

    GO_ON = 0
    FAIL = 1
    STOP = 2


@dataclass(frozen=True)
class Pace:
    """How the host behaves. A channel of rate r > 0 may move in r + 1 of 16 cycles, at random.

    With ``junk``, lines change at random while their VALID is low. With ``wait_for_valid``, READY
    rises only after VALID. With ``pipelined``, a request need not wait for earlier responses.
    With ``hold_last``, the last beat of a result is not taken.
    """

    aw: int = OFTEN
    w: int = OFTEN
    b: int = OFTEN
    ar: int = OFTEN
    r: int = OFTEN
    probes: int = OFTEN
    results: int = OFTEN
    junk: bool = True
    wait_for_valid: bool = False
    pipelined: bool = True
    hold_last: bool = False

    @property
    def word(self) -> int:
        places = (*range(0, 28, 4), 28, 29, 30, 31)
        return sum(int(field) << at for field, at in zip(astuple(self), places, strict=True))


RANDOM = Pace()
BACK_TO_BACK = Pace(ALWAYS, ALWAYS, ALWAYS, ALWAYS, ALWAYS, ALWAYS, ALWAYS)
POLITE = replace(BACK_TO_BACK, junk=False, pipelined=False)


def holding(channel: str) -> Pace:
    """One channel stands still, and the others are as quick as can be."""
    rates: dict[str, Any] = {channel: NEVER}
    return replace(BACK_TO_BACK, **rates)


class Script:
    """Commands, written to ``file`` as they are given. A ``Driver`` can load a core through it.

    AXI keeps no order between writes, reads and frames. So a change from one to another waits for
    all that came before it, except within ``overlapping``. ``compared`` counts the words that the
    host has been given to compare.
    """

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.compared = file, 0
        self._traffic: Operation | None = None
        self._overlapping = False
        self._mask, self._patience = ALL_BITS, 0
        self.be_patient(0)

    async def write(self, address: int, values: Words) -> None:
        self.put(address, values)

    async def read(self, address: int, count: int) -> Words:
        raise TypeError("a script that is not being played has no answers")

    async def exchange(self, probes: Words, result_words: int, cycles: int) -> Words:
        raise TypeError("a script that is not being played has no answers")

    def put(self, address: int, values: ArrayLike, strobes: int = 15, error: bool = False) -> None:
        self._turn_to(Operation.WRITE)
        self.add(Operation.WRITE, values, error, strobes << 8 | address)

    def get(
        self, address: int, expected: ArrayLike, mask: int = ALL_BITS, error: bool = False
    ) -> None:
        self._read(Operation.READ, address, expected, mask, error)
        self.compared += np.size(expected)

    def log_reads(self, address: int, count: int) -> None:
        self._read(Operation.READ, address, np.zeros(count), 0, 2)

    def poll(self, address: int, bits: int, idle: Polling, zeros: int = 0) -> None:
        """Read until any of ``bits`` is set. The bits of ``zeros`` must read as 0."""
        self._read(Operation.POLL, address, bits, zeros, idle)

    def expect_irq(self, high: bool) -> None:
        self.drain(streams=False)
        self.wait(_IRQ_CYCLES)
        self.add(Operation.WAIT, _IRQ_CYCLES, 2 | high)

    def send(
        self,
        probes: Words,
        results: Words,
        last: bool = True,
        *,
        batch: bool = False,
        nulls: ArrayLike = 0,
    ) -> None:
        """Each row as a frame, with the row that must answer it. ``last`` gives the probes TLAST.

        In a ``batch`` only the last row can have it, and so only its result. ``nulls`` has a bit
        for each byte that a word lacks. A beat waits until it is full or has TLAST.
        """
        self._turn_to(Operation.SEND)
        self.compared += results.size
        sent = np.full(probes.shape, Operation.SEND << 16) | np.asarray(nulls, np.int64) << 8
        due = np.full(results.shape, Operation.EXPECT << 16)
        ending = slice(-1 if batch else 0, None)
        sent[ending, -1] |= last << 12
        if due.size:
            due[:, -2:] |= [2 << 12, 4 << 12]
            due[ending, -1] |= (last or not batch) << 12
        self._lines(np.hstack([due, sent]).ravel(), np.hstack([results, probes]).ravel())

    def log_results(self, probes: Words, result_words: int) -> None:
        """Each row as a frame, whose answer is logged."""
        self._turn_to(Operation.SEND)
        self.add(Operation.OWE, result_words, 1)
        self.add(Operation.OWE, len(probes))
        self.send(probes, probes[:, :0])

    def pace(self, pace: Pace) -> None:
        """It takes a cycle, and holds also for transfers that are still queued."""
        self.add(Operation.PACE, pace.word)

    def drain(self, streams: bool = True) -> None:
        self.add(Operation.DRAIN, 0, 1 | streams << 1)

    def finish(self) -> None:
        self.add(Operation.FINISH, 0, 1)

    def wait(self, cycles: int) -> None:
        self.add(Operation.WAIT, cycles)

    def be_patient(self, cycles: int) -> None:
        """Allow for work of this many cycles without a transfer, on a much slower core too."""
        if (patience := min((4 * cycles + _SPARE_CYCLES) // 256, ALL_BITS)) > self._patience:
            self.add(Operation.PATIENCE, patience)
            self._patience = patience

    @contextmanager
    def overlapping(self) -> Iterator[None]:
        """Transfers on different channels run side by side. What comes next waits for them all."""
        self.drain()
        self._overlapping = True
        yield
        self._overlapping, self._traffic = False, Operation.DRAIN

    def add(
        self, operation: Operation, values: ArrayLike = 0, flags: int = 0, address: int = 0
    ) -> None:
        words = np.asarray(values, np.uint32).ravel()
        self._lines(np.full(len(words), operation << 16 | flags << 12 | address), words)

    def _read(
        self, operation: Operation, address: int, values: ArrayLike, mask: int, flags: int
    ) -> None:
        self._turn_to(Operation.READ)
        if mask != self._mask:
            self.add(Operation.MASK, mask)
            self._mask = mask
        self.add(operation, values, flags, address)

    def _turn_to(self, traffic: Operation) -> None:
        if traffic != self._traffic and not self._overlapping:
            self.drain()
        self._traffic = traffic

    def _lines(self, heads: ArrayLike, values: ArrayLike) -> None:
        words = np.column_stack([values, heads]).astype(np.uint32)
        for first in range(0, len(words), _LINES_AT_ONCE):
            self.file.write(hex_image(words[first : first + _LINES_AT_ONCE], 52).encode())
