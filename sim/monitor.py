"""A scoreboard that listens to a core anywhere in a user's cocotb design."""

from collections import deque
from dataclasses import dataclass, field, replace
from typing import Any

import cocotb
import numpy as np

from assocore.base.errors import AssocoreError
from assocore.fpga.frames import decode_probes, decode_results, refusal
from assocore.quant.packing import Words
from assocore.sim.beats import Gatherer, StreamWord, frames_of_words
from assocore.sim.scoreboard import Scoreboard
from assocore.sim.trace import beat_counts, beats_from_integers, decode_trace, traced_config
from assocore.spec.config import core_config
from assocore.spec.core import CoreConfig
from assocore.spec.faults import NO_FAULTS, Faults
from assocore.spec.limits import MAX_HALF_STEPS
from assocore.spec.model import Model
from assocore.spec.recalls import Request
from assocore.spec.registers import ADDRESS_BITS, CONTROL

STREAM = ("tvalid", "tready", "tdata", "tlast")


@dataclass
class _Probe:
    """A probe's words, with what was in force for it. Its result has TLAST if it is ``last``."""

    start: str
    y_only: bool
    model: Model
    faults: Faults = NO_FAULTS
    max_half_steps: int = 0
    last: bool = False
    words: list[StreamWord] = field(default_factory=list)


class StreamScoreboard(Scoreboard):
    """Checks every recall that passes the ports of ``entity`` with the given prefixes.

    It drives nothing, so your own logic may feed the core, over streams of any width. It follows
    writes to CONTROL if there are ``registers`` ports, compares sums if there are ``trace`` ports,
    and forgets unanswered probes while ``resetn`` is low. It compares cycle counts only if it is
    given the ``timing`` of the core. Give ``mask`` for a core that was built with ``--with-mask``.

    It does not follow the stores, MIN_SCORE or the fault registers: assign to ``model`` and
    ``faults`` when the core gets others. A write to CONTROL must have its response before the
    probe that it is for.
    """

    def __init__(
        self,
        entity: Any,
        clock: Any,
        model: Model,
        resetn: Any = None,
        *,
        registers: str = "s_axi",
        probes: str = "s_axis",
        results: str = "m_axis",
        trace: str = "trace",
        timing: CoreConfig | None = None,
        mask: bool = False,
    ) -> None:
        super().__init__(model, timing)
        self.faults: Faults = NO_FAULTS
        self._resetn = resetn
        self._probes = _stream_ports(entity, probes)
        self._results = _stream_ports(entity, results)
        self._config = core_config(model, mask=mask)
        self._trace: list[Any] = []
        if hasattr(entity, f"{trace}_valid"):
            names = [field.name for field in self._config.trace_fields]
            self._trace = find_ports(entity, trace, "valid", *names)
            widths = dict(zip(names, map(len, self._trace[1:]), strict=True))
            self._config = traced_config(self._config, widths)
        self._writes: list[list[Any]] = []
        if hasattr(entity, f"{registers}_awvalid"):
            channels = (("aw", "awaddr"), ("w", "wdata"), ("b", "bresp"))
            self._writes = [
                find_ports(entity, registers, f"{c}valid", f"{c}ready", v) for c, v in channels
            ]
        self._board = Scoreboard(model)
        self._forget()
        cocotb.start_soon(self._listen(clock))

    def assert_clean(self) -> None:
        """Also fails if a probe has had no result."""
        super().assert_clean()
        if self._waiting:
            raise AssertionError(f"{len(self._waiting)} probes have had no result")

    def _forget(self) -> None:
        self._control = CONTROL.encode()
        self._written: list[deque[int]] = [deque(), deque()]
        self._sampled: dict[str, int] | None = None
        self._probe: _Probe | None = None
        self._result: list[StreamWord] = []
        self._gatherers = [Gatherer(len(ports[2])) for ports in (self._probes, self._results)]
        self._beats: list[list[int]] = []
        self._waiting: deque[_Probe] = deque()

    async def _listen(self, clock: Any) -> None:
        while True:
            await clock.rising_edge
            if self._resetn is not None and self._resetn.value != 1:
                self._forget()
                continue
            if self._writes:
                self._follow_control()
            if self._trace and self._trace[0].value == 1:
                self._beats.append(_values(self._trace[1:]))
            if beat := _transfer(self._probes):
                for word in self._gatherers[0].words(beat):
                    self._follow_probe(word)
            if beat := _transfer(self._results):
                for word in self._gatherers[1].words(beat):
                    self._follow_result(word)

    def _follow_probe(self, word: StreamWord) -> None:
        """A transfer's first word fixes its framing, and a probe's last word all else."""
        settings = CONTROL.decode(self._control)
        sampled = self._sampled = self._sampled or settings
        if self._probe is None:
            from_y = sampled["from_y"] and "y" in self.model.starts
            self._probe = _Probe("y" if from_y else "x", bool(sampled["y_only"]), self.model)
            self._waiting.append(self._probe)
        probe = self._probe
        probe.words.append(word)
        full = len(probe.words) == self._config.probe_words(probe.start)
        if word.last or (sampled["batch"] and full):
            probe.model, probe.faults, probe.last = self.model, self.faults, word.last
            probe.max_half_steps = settings["max_half_steps"] or MAX_HALF_STEPS
            self._probe, self._sampled = None, None if word.last else sampled

    def _follow_result(self, word: StreamWord) -> None:
        if not self._waiting or self._waiting[0] is self._probe:
            raise AssertionError("the core sent a result without a whole probe")
        sent, result = self._waiting[0], self._result
        result.append(word)
        length = self._config.result_length(sent.y_only)
        if len(result) == length or word.last:
            # Within a batch it is the want of TLAST that ends a result.
            result[-1] = word._replace(last=word.last == sent.last or len(result) < length)
            self._result = []
            self._judge(self._waiting.popleft(), frames_of_words(result, 1, length))

    def _follow_control(self) -> None:
        for queue, ports in zip(self._written, self._writes, strict=False):
            queue.extend(_transfer(ports))
        if response := _transfer(self._writes[2]):
            address, value = (queue.popleft() for queue in self._written)
            if address % (1 << ADDRESS_BITS) == CONTROL.address and response == [0]:
                self._control = value

    def _judge(self, sent: _Probe, frame: Words) -> None:
        config, start = self._config, sent.start
        words, _, whole = np.array(sent.words, np.uint32).T
        if flags := refusal(config, start, whole):
            if frame[0, :-1].any() or frame[0, -1] != flags:
                raise AssertionError("a probe of the wrong length was not refused")
            return
        probe = decode_probes(config, start, words[None])
        request = Request(probe, start, sent.max_half_steps, sent.faults)
        recalls = decode_results(sent.model, config, request, frame, sent.y_only)
        if self._trace:
            # With a buffer on the results, the next recall's beats may have begun.
            count = int(beat_counts(config, start, recalls.half_steps)[0])
            beats, self._beats = self._beats[:count], self._beats[count:]
            trace = decode_trace(config, beats_from_integers(config, beats), start, recalls)
            recalls = replace(recalls, trace=trace)
        if self._board.model is not sent.model:
            self._board = Scoreboard(sent.model)
        self._board.tally, self._board.timing = self.tally, self.timing
        self._board.check(request, recalls, sent.y_only)


def find_ports(entity: Any, prefix: str, *names: str) -> list[Any]:
    """The handles of the ports with this prefix and these names."""
    for name in names:
        if not hasattr(entity, f"{prefix}_{name}"):
            raise AssocoreError(f"{entity._path} has no port {prefix}_{name}")
    return [getattr(entity, f"{prefix}_{name}") for name in names]


def _stream_ports(entity: Any, prefix: str) -> list[Any]:
    ports = find_ports(entity, prefix, *STREAM)
    return ports + (find_ports(entity, prefix, "tkeep") if len(ports[2]) > 32 else [])


def _values(ports: list[Any]) -> list[int]:
    for port in ports:
        if not port.value.is_resolvable:
            raise AssertionError(f"{port._path} has unknown bits (X or Z): {port.value}")
    return [int(port.value) for port in ports]


def _transfer(ports: list[Any]) -> list[int]:
    """The payload, if the first two ports, valid and ready, are both high."""
    if ports[0].value == 1 and ports[1].value == 1:
        return _values(ports[2:])
    return []
