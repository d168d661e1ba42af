"""Checks of what a transfer holds: batches, results of y alone, and words that lack bytes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from assocore.fpga.conformance.host import STAGE_CYCLES, Frames, Host
from assocore.fpga.conformance.script import BACK_TO_BACK, NEVER, RANDOM, SELDOM
from assocore.fpga.frames import refusal
from assocore.spec import registers as regs

_NULL_WORD = 0b1111
# So often is each bit of a beat tried, if the effort allows.
_TRIES = 8


@dataclass(frozen=True)
class _Sender:
    """Sends transfers under one setting of CONTROL. Their probes are drawn from ``good``."""

    host: Host
    start: str
    batch: bool
    y_only: bool
    good: Frames

    @classmethod
    def set(cls, host: Host, start: str = "x", batch: bool = False, y_only: bool = False) -> Self:
        host.write(regs.CONTROL, max_half_steps=1, from_y=start == "y", batch=batch, y_only=y_only)
        return cls(host, start, batch, y_only, host.frames(host.request(4 * _TRIES, start)))

    @property
    def size(self) -> int:
        return self.host.config.probe_words(self.start)

    def words(self, count: int, last: bool = True) -> None:
        self.send(np.zeros(count, np.int64), last)

    def octets(self, count: int) -> None:
        self.send([0] * (count // 4) + [_NULL_WORD << count % 4 & _NULL_WORD] * (count % 4 > 0))

    def send(self, nulls: ArrayLike, last: bool = True) -> None:
        """A word for each of ``nulls``, which has a bit for each byte that the word lacks."""
        host, config, marks = self.host, self.host.config, np.asarray(nulls)
        pieces = np.split(marks, range(self.size, len(marks), self.size) if self.batch else 1)
        for number, piece in enumerate(pieces, 1):
            frames = self.good[host.rng.integers(len(self.good.probes), size=1)]
            if status := refusal(config, self.start, piece == 0):
                frames = host.bad_frames(len(piece), self.start)
                frames.results[:, -1] = status
            frames = replace(
                frames, results=frames.results[:, -config.result_length(self.y_only) :]
            )
            host.send(frames, last=last and number == len(pieces), batch=self.batch, nulls=piece)


async def batches(host: Host) -> None:
    """Long and short batches, some with a fragment at the end, and results of y alone."""
    config = host.config
    many = host.times(_TRIES * host.recall_cycles(), 2, _TRIES * (config.beat_words + 4))
    for pace, start, y_only in (
        (BACK_TO_BACK, "x", False),
        (replace(RANDOM, results=SELDOM + 2), host.model.starts[-1], True),
    ):
        host.pace(pace)
        sender = _Sender.set(host, start, True, y_only)
        size = sender.size
        for words in dict.fromkeys([many * size, size + 1, size, size - 1 or 1, 2 * size - 1]):
            sender.words(words)
    host.pace(RANDOM)
    sender = _Sender.set(host, y_only=True)
    for words in (sender.size, 2 * sender.size, sender.size - 1 or 2, sender.size):
        sender.words(words)
    host.expect_counts()


async def interrupted_batches(host: Host) -> None:
    """A batch keeps its settings through a write to CONTROL, and a reset ends it."""
    script, config, starts = host.script, host.config, host.model.starts
    for start, y_only in (("x", True), (starts[-1], False)):
        host.pace(replace(RANDOM, results=NEVER))
        sender = _Sender.set(host, start, True, y_only)
        words = sender.size * -(-config.beat_words // sender.size)
        with script.overlapping():
            sender.words(words, last=False)
            script.wait(STAGE_CYCLES + host.recall_cycles())
            if y_only:
                following = _Sender.set(host, starts[-1])
                script.drain(streams=False)
                # One more probe would end in the same way if the batch had been broken off.
                sender.words(2 * sender.size)
            else:
                host.reset()
                following = _Sender.set(host)
                script.drain(streams=False)
            following.words(following.size)
            script.pace(RANDOM)
    host.expect_counts()


async def missing_bytes(host: Host) -> None:
    """Transfers that end within a word: each spoils one probe, and not the next."""
    step = 2 if host.config.stream_width == 16 else 1
    for batch in (False, True):
        sender = _Sender.set(host, batch=batch)
        whole = 4 * sender.size
        for octets in (*range(step, 4, step), *range(whole - 4 + step, whole + 4, step), whole):
            sender.octets(octets)
    host.expect_counts()


async def odd_tkeep(host: Host) -> None:
    """Null bytes before a transfer's end spoil their probes, and null words still count."""
    config, rng = host.config, host.rng
    lanes, sender = config.beat_words, _Sender.set(host)
    size, beats = sender.size, -(-sender.size // lanes)
    refusing = host.recall_cycles() - config.cycles(1)
    # A null beat alone and after whole ones, and a gap in a probe, in a long one and after it.
    for nulls in ([_NULL_WORD], [0] * beats * lanes + [_NULL_WORD], [2] + [0] * (size - 1)):
        sender.send(nulls)
    sender.send([4] + [0] * size)
    sender.send([0] * size + [_NULL_WORD, 0])
    with host.script.overlapping():
        sender.send([1] + [0] * (lanes - 1), last=False)
        host.script.wait(STAGE_CYCLES)
        host.reset()
    _Sender.set(host).words(size)

    sender = _Sender.set(host, batch=True)
    gaps = np.zeros((host.times(4 * refusing, 4, 4 * lanes * _TRIES), size), np.int64)
    spoilt = np.delete(np.arange(len(gaps)), [1, -1])
    gaps[spoilt, rng.integers(size, size=len(spoilt))] = 1 << rng.integers(4, size=len(spoilt))
    sender.send(gaps.ravel())
    # Only its highest kept byte says how many words a last beat has.
    for byte in rng.permutation(8 * lanes)[: host.times(lanes * refusing, 2, 8 * lanes)].tolist():
        sender.send([_NULL_WORD] * (byte // 4) + [_NULL_WORD ^ 1 << byte % 4])
    host.expect_counts()
