"""The bus of ``templates/harness.v.j2``: its script and logs are files in the working folder."""

import re
from binascii import unhexlify
from pathlib import Path
from string import hexdigits
from typing import Any

import numpy as np
from cocotb.triggers import Timer
from numpy.typing import ArrayLike

from assocore.fpga.conformance.script import RANDOM, Operation, Script
from assocore.fpga.frames import CoreError
from assocore.quant.packing import Words
from assocore.sim.trace import Beats
from assocore.sim.transcript import announce
from assocore.spec.base_model import Integers
from assocore.spec.core import CoreConfig


class HarnessBus(Script):
    """A ``SimulatedBus`` on a cocotb handle of the harness. Commands wait until it is played."""

    def __init__(self, dut: Any) -> None:
        super().__init__(_log("script").open("wb"))
        self._dut, self._plays = dut, 0
        self.last_transfer = 0
        self.pace(RANDOM)

    async def read(self, address: int, count: int) -> Words:
        self.log_reads(address, count)
        await self.play()
        return _columns("reads", ["s_axi_rdata"], [count])[0][:, 0]

    async def exchange(self, probes: Words, result_words: int, cycles: int) -> Words:
        self.be_patient(cycles)
        self.log_results(probes, result_words)
        try:
            await self.play()
        except CoreError as error:
            raise CoreError(str(error), min(len(self.probe_cycles()), len(probes) - 1)) from None
        words = _columns("results", ["m_axis_tdata"], [result_words] * len(probes))[0]
        return words.reshape(len(probes), result_words)

    def probe_cycles(self) -> list[int]:
        return list(map(int, _log("frames").read_bytes().split()))

    def take_trace(self, config: CoreConfig, lengths: Integers) -> Beats:
        return _columns("trace", [f"trace_{field.name}" for field in config.trace_fields], lengths)

    async def start_waves(self) -> None:
        self.drain()
        self.add(Operation.START, flags=1)

    def compare_cycles(self) -> None:
        """Until this is called, a result's cycle count need only be possible."""
        self.add(Operation.START, flags=2)

    async def play(self) -> None:
        self.finish()
        self.file.truncate()
        self.file.flush()
        announce("play")
        if not self._plays:
            # Before the first evaluation, some versions of Verilator show junk in `played`.
            await Timer(1, "ns")
        self._plays += 1
        self._dut.play.value = self._plays % 2
        while self._dut.played.value != self._plays % 2:
            await self._dut.played.value_change
        announce("pause")
        self.file.seek(0)
        numbers, _, problem = _log("verdict").read_text().partition("\n")
        cycle, quiet = map(int, numbers.split())
        self.last_transfer = cycle - quiet
        if problem:
            raise CoreError(problem, None)


def _log(name: str) -> Path:
    return Path(f"assocore_{name}.txt")


def _columns(log: str, ports: list[str], lines_a_probe: ArrayLike) -> list[Words]:
    """The columns of a log of fixed-width hexadecimal numbers, each as a row of words a line."""
    text = _log(log).read_bytes()
    if not text:
        return [np.empty((0, 1), np.uint32) for _ in ports]
    top = text[: text.index(b"\n")]
    lines = np.frombuffer(text, np.uint8).reshape(-1, len(top) + 1)
    columns = []
    for port, place in zip(ports, re.finditer(rb"\S+", top), strict=True):
        filling = (0, 0), (-len(place[0]) % 8, 0)
        digits = np.pad(lines[:, slice(*place.span())], filling, constant_values=ord("0"))
        try:
            words = np.frombuffer(unhexlify(digits.tobytes()), ">u4").reshape(len(lines), -1)
        except ValueError:
            line = int((~np.isin(digits, list(hexdigits.encode()))).any(axis=1).argmax())
            probe = int(np.searchsorted(np.cumsum(lines_a_probe), line, side="right"))
            problem = f"{port} has unknown bits (X or Z) in beat {line} of the batch"
            raise CoreError(problem, min(probe, np.size(lines_a_probe) - 1)) from None
        columns.append(words[:, ::-1].astype(np.uint32))
    return columns
