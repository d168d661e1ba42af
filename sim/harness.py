"""The bus of ``templates/harness.v``: commands and logs are files in the working folder."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assocore.fpga.driver import CoreError, frames_of
from assocore.quant.packing import Words
from assocore.sim.trace import Beats
from assocore.spec.config import CoreConfig
from assocore.spec.model import Integers

_WRITE, _READ, _SEND, _EXPECT, _PATIENCE, _WAVES, _FINISH = range(7)
FAILURES = {
    1: "the core stopped answering",
    2: "a register access got an error response",
    3: "a result word changed or was withdrawn while TREADY was low",
}
_DIGITS = b"0123456789abcdef"
_UNKNOWN = 16
_NIBBLES = np.full(256, _UNKNOWN, np.uint8)
_NIBBLES[list(_DIGITS)] = range(16)
# Commands wait until something is read back, or until there are this many.
_MOST_QUEUED = 1 << 18


class HarnessBus:
    """A ``SimulatedBus`` on a cocotb handle of the harness."""

    def __init__(self, dut: Any) -> None:
        self._dut = dut
        self._go = False
        self._queue: list[bytes] = []
        self._queued = 0

    async def write(self, address: int, values: Words) -> None:
        for first in range(0, len(values), _MOST_QUEUED):
            self._add(_WRITE, address, values[first : first + _MOST_QUEUED])
            if self._queued >= _MOST_QUEUED:
                await self._play()

    async def read(self, address: int, count: int) -> Words:
        self._add(_READ, address, np.zeros(count))
        await self._play()
        return _columns("reads", ["s_axi_rdata"], [count])[0][:, 0]

    async def exchange(self, probes: Words, result_words: int, cycles: int) -> Words:
        self._add(_EXPECT, 0, [len(probes) * result_words])
        last = np.arange(probes.size) % probes.shape[1] == probes.shape[1] - 1
        self._add(_SEND, last, probes.ravel())
        await self._play(cycles, result_words, len(probes))
        lengths = np.full(len(probes), result_words)
        lasts, words = _columns("results", ["m_axis_tlast", "m_axis_tdata"], lengths)
        return frames_of(words[:, 0], lasts[:, 0], len(probes), result_words)

    def take_trace(self, config: CoreConfig, lengths: Integers) -> Beats:
        return _columns("trace", [f"trace_{field.name}" for field in config.trace_fields], lengths)

    async def start_waves(self) -> None:
        self._add(_WAVES, 0, [0])

    def _add(self, operation: int, first: ArrayLike, second: ArrayLike) -> None:
        values = np.asarray(second, ">u4")
        digits = np.frombuffer(_DIGITS, np.uint8)
        lines = np.tile(np.frombuffer(b"%x 00 00000000\n" % operation, np.uint8), (len(values), 1))
        lines[:, 2], lines[:, 3] = (
            digits[half] for half in np.divmod(np.asarray(first, np.uint8), 16)
        )
        lines[:, 5:13] = np.frombuffer(values.tobytes().hex().encode(), np.uint8).reshape(-1, 8)
        self._queue.append(lines.tobytes())
        self._queued += len(values)

    async def _play(self, cycles: int = 0, result_words: int = 1, probes: int = 1) -> None:
        self._add(_FINISH, 0, [0])
        # Generous, since a user's version of the core may be slower.
        patience = b"%x 0 %x\n" % (_PATIENCE, min(10 + cycles // 250, 2**32 - 1))
        Path("commands.txt").write_bytes(b"".join([patience, *self._queue]))
        self._queue, self._queued = [], 0
        self._go = not self._go
        self._dut.go.value = self._go
        while str(self._dut.finished.value) != str(int(self._go)):
            await self._dut.finished.value_change
        if failure := int(self._dut.outcome.value):
            answered = Path("results.txt").read_bytes().count(b"\n") // result_words
            raise CoreError(FAILURES[failure], min(answered, probes - 1))


def _columns(log: str, ports: list[str], lines_a_probe: ArrayLike) -> list[Words]:
    """The columns of a log of fixed-width hexadecimal numbers, each as a row of words a line."""
    text = Path(f"{log}.txt").read_bytes()
    if not text:
        return [np.empty((0, 1), np.uint32) for _ in ports]
    top = text[: text.index(b"\n")]
    nibbles = _NIBBLES[np.frombuffer(text, np.uint8)].reshape(-1, len(top) + 1)
    columns, at = [], 0
    for port, width in zip(ports, map(len, top.split()), strict=True):
        digits = nibbles[:, at : at + width]
        if digits.max() == _UNKNOWN:
            line = int((digits == _UNKNOWN).any(axis=1).argmax())
            probe = int(np.searchsorted(np.cumsum(lines_a_probe), line, side="right"))
            raise CoreError(f"{port} has unknown bits (X or Z) in beat {line} of the batch", probe)
        columns.append(_words(digits))
        at += width + 1
    return columns


def _words(digits: NDArray[np.uint8]) -> Words:
    low_first = np.pad(digits[:, ::-1], ((0, 0), (0, -digits.shape[1] % 8)))
    return np.ascontiguousarray(low_first[:, ::2] | low_first[:, 1::2] << 4).view("<u4")
