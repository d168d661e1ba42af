"""Words as the beats of a stream of any width, and back."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from assocore.fpga.frames import CoreError, frames_of
from assocore.quant.packing import Words


class StreamWord(NamedTuple):
    value: int
    last: bool
    whole: bool


def beats_of(frame: Words, width: int) -> list[tuple[int, bool, int]]:
    """TDATA, TLAST and TKEEP for each beat of one transfer."""
    octets, size = frame.astype("<u4").tobytes(), width // 8
    pieces = [octets[at : at + size] for at in range(0, len(octets), size)]
    return [
        (int.from_bytes(piece, "little"), number == len(pieces), (1 << len(piece)) - 1)
        for number, piece in enumerate(pieces, 1)
    ]


class Gatherer:
    """Takes beats of ``width`` bits, and gives the words that a core's framing would see."""

    def __init__(self, width: int) -> None:
        self._size = width // 8
        self._data = self._keep = self._count = 0

    def words(self, beat: Sequence[int]) -> list[StreamWord]:
        """The words that a beat ends. It is given as TDATA, TLAST and any TKEEP."""
        data, last, keep = (*beat, (1 << self._size) - 1)[:3]
        data, keep = self._data | data << 8 * self._count, self._keep | keep << self._count
        count = self._count + self._size
        if count < 4 and not last:
            self._data, self._keep, self._count = data, keep, count
            return []
        self._data = self._keep = self._count = 0
        words = max(-(-keep.bit_length() // 4), 1) if last else count // 4
        return [
            StreamWord(
                data >> 32 * at & 2**32 - 1,
                bool(last) and at == words - 1,
                keep >> 4 * at & 15 == 15,
            )
            for at in range(words)
        ]


def frames_of_words(words: Sequence[StreamWord], count: int, result_words: int) -> Words:
    values, lasts, whole = np.array(words, np.uint32).T
    if not whole.all():
        probe, word = divmod(int(whole.argmin()), result_words)
        raise CoreError(f"word {word} of a result lacks bytes", probe)
    return frames_of(values, lasts, count, result_words)
