"""The host driver's bus to a board, over a serial port."""

import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import serial

from assocore.base.errors import AssocoreError
from assocore.fpga.frames import CoreError, stack_frames
from assocore.quant.packing import Words
from assocore.spec import link

_END, _ESCAPE = bytes([link.END]), bytes([link.ESCAPE])
_STUFFED = (
    (_ESCAPE, bytes([link.ESCAPE, link.ESCAPED_ESCAPE])),
    (_END, bytes([link.ESCAPE, link.ESCAPED_END])),
)
_NO_WORDS = np.empty(0, np.uint32)
# Slower than any board's clock: it turns cycles into a time to wait.
_SLOWEST_HZ = 10e6
# The longest wait of one read. It is set once, since pyserial configures the port again each time.
_READ_SECONDS = 0.02


@contextmanager
def open_serial(port: str, *, timeout: float = 0.5, attempts: int = 6) -> Iterator["SerialBus"]:
    """A bus to the board on ``port``. A request unanswered for ``timeout`` s is sent again."""
    try:
        with serial.Serial(
            port, link.BAUD, timeout=_READ_SECONDS, write_timeout=5, exclusive=True
        ) as line:
            yield SerialBus(line, timeout, attempts)
    except OSError as error:
        raise AssocoreError(f"cannot use the serial port {port!r}: {error}") from error


class SerialBus:
    """A ``Bus`` on which lost and damaged bytes cost only time; ``repeats`` counts how often."""

    packet_words = link.MOST_ACCESSES

    def __init__(self, line: serial.Serial, timeout: float, attempts: int) -> None:
        self._line, self._timeout, self._attempts = line, timeout, attempts
        self._sequence, self._unread, self.repeats = 0, b"", 0
        self._ask(link.READ)

    async def write(self, address: int, values: Words) -> None:
        for first in range(0, len(values), link.MOST_ACCESSES):
            self._ask(link.WRITE, values[first : first + link.MOST_ACCESSES], address=address)

    async def read(self, address: int, count: int) -> Words:
        counts = np.diff([*range(0, count, link.MOST_ACCESSES), count])
        return np.concatenate([self._ask(link.READ, address=address, count=c) for c in counts])

    async def exchange(self, probes: Words, result_words: int, cycles: int) -> Words:
        results = [self._ask(link.RECALL, probe, seconds=cycles / _SLOWEST_HZ) for probe in probes]
        return stack_frames(results, result_words)

    def _ask(
        self, operation: int, words: Words = _NO_WORDS, seconds: float = 0, **fields: int
    ) -> Words:
        sequence, self._sequence = self._sequence, self._sequence % 255 + 1
        header = link.REQUEST.encode(sequence=sequence, operation=operation, **fields)
        packet = header.to_bytes(4, "little") + words.astype("<u4").tobytes()
        packet += zlib.crc32(packet).to_bytes(4, "little")
        for plain, stuffed in _STUFFED:
            packet = packet.replace(plain, stuffed)
        for attempt in range(self._attempts):
            self.repeats += attempt > 0
            self._line.write(_END + packet + _END)
            for answer in self._answers(time.monotonic() + self._timeout + seconds):
                status = link.ANSWER.decode(int(answer[-1]))
                if status["sequence"] == sequence and status["error"]:
                    raise CoreError("a register access got an error response")
                if status["sequence"] == sequence:
                    return answer[:-1]
        raise AssocoreError(
            f"no answer on {self._line.port} after {self._attempts} tries; check the port, "
            "and that the board runs a bitstream from `assocore synth --board`"
        )

    def _answers(self, deadline: float) -> Iterator[Words]:
        """Each sound packet that arrives in time, late answers to earlier requests included."""
        while time.monotonic() < deadline:
            self._unread += self._line.read(max(self._line.in_waiting, 1))
            *packets, self._unread = self._unread.split(_END)
            for packet in packets:
                for plain, stuffed in reversed(_STUFFED):
                    packet = packet.replace(stuffed, plain)
                whole = len(packet) >= 8 and len(packet) % 4 == 0
                if whole and zlib.crc32(packet[:-4]) == int.from_bytes(packet[-4:], "little"):
                    yield np.frombuffer(packet[:-4], "<u4")
