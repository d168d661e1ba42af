"""The host driver's bus on the AXI ports of a user's cocotb design."""

import logging
import random
from collections.abc import Iterator
from typing import Any

import numpy as np
from cocotb.triggers import ClockCycles, select
from cocotbext.axi import (
    AxiLiteBus,
    AxiLiteMaster,
    AxiResp,
    AxiStreamBus,
    AxiStreamSink,
    AxiStreamSource,
)

from assocore.base.errors import check_range
from assocore.fpga.frames import CoreError, stack_frames
from assocore.quant.packing import Words
from assocore.sim.monitor import STREAM, find_ports


class AxiBus:
    """Drives the ports of ``entity`` whose names start with the given prefixes, for a ``Driver``.

    ``entity`` is any handle in the hierarchy on which nothing else drives those ports, and
    ``resetn`` is active low. Every channel pauses in a random share ``stall`` of the cycles.
    ``master``, ``source`` and ``sink`` are cocotbext-axi's objects, for transfers of your own.

    A transfer fails if it is ``patience`` cycles overdue. A register write waits for a running
    recall, so raise that if your own logic starts long ones.
    """

    def __init__(
        self,
        entity: Any,
        clock: Any,
        resetn: Any = None,
        *,
        registers: str = "s_axi",
        probes: str = "s_axis",
        results: str = "m_axis",
        stall: float = 0.0,
        seed: int = 0,
        patience: int = 10_000,
    ) -> None:
        check_range("the share of stalled cycles", stall, 0, 0.9)
        find_ports(entity, registers, "awvalid", "wvalid", "bvalid", "arvalid", "rvalid")
        for prefix in (probes, results):
            find_ports(entity, prefix, *STREAM)
        self._clock, self._patience = clock, patience
        timing = (clock, resetn, False)
        self.master = AxiLiteMaster(AxiLiteBus.from_prefix(entity, registers), *timing)
        self.source = AxiStreamSource(AxiStreamBus.from_prefix(entity, probes), *timing)
        self.sink = AxiStreamSink(AxiStreamBus.from_prefix(entity, results), *timing)
        writer, reader = self.master.write_if, self.master.read_if
        for part in (writer, reader, self.source, self.sink):
            part.log.setLevel(logging.WARNING)
        channels = [writer.aw_channel, writer.w_channel, writer.b_channel]
        channels += [reader.ar_channel, reader.r_channel, self.source, self.sink]
        dice = random.Random(seed)
        for channel in channels if stall else ():
            channel.set_pause_generator(_pauses(stall, random.Random(dice.random())))

    async def write(self, address: int, values: Words) -> None:
        for value in values.tolist():
            await self._access(self.master.write(address, value.to_bytes(4, "little")))

    async def read(self, address: int, count: int) -> Words:
        answers = [await self._access(self.master.read(address, 4)) for _ in range(count)]
        return np.frombuffer(b"".join(answer.data for answer in answers), "<u4")

    async def exchange(self, probes: Words, result_words: int, cycles: int) -> Words:
        for probe in probes:
            self.source.send_nowait(probe.astype("<u4").tobytes())
        frames = []
        for number in range(len(probes)):
            # At the most stalls, a byte takes ten cycles on average.
            allowed = 4 * cycles + 80 * (probes.shape[1] + result_words)
            frame = await self._in_time(self.sink.recv(), allowed, number, "result with TLAST")
            if len(frame.tdata) % 4:
                raise CoreError(f"a result has {len(frame.tdata)} bytes, not whole words", number)
            frames.append(np.frombuffer(bytes(frame.tdata), "<u4"))
        return stack_frames(frames, result_words)

    async def _access(self, transfer: Any) -> Any:
        answer = await self._in_time(transfer, 0, 0, "register response")
        if answer is None or answer.resp != AxiResp.OKAY:
            raise CoreError("a register access got an error response, or was cut off by a reset")
        return answer

    async def _in_time(self, transfer: Any, cycles: int, probe: int, awaited: str) -> Any:
        which, answer = await select(transfer, ClockCycles(self._clock, cycles + self._patience))
        if which:
            raise CoreError(f"the core stopped answering: no {awaited} came", probe)
        return answer


def _pauses(share: float, dice: random.Random) -> Iterator[bool]:
    while True:
        yield dice.random() < share
