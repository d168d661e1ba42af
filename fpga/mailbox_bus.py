"""Recalls over a bus that reaches only the registers of a core that has a mailbox."""

from typing import Protocol

import numpy as np

from assocore.base.errors import AssocoreError
from assocore.fpga.frames import CoreError
from assocore.quant.packing import Words
from assocore.spec import registers as regs

# Beyond a recall's own cycles, of which a read takes at least one.
_SPARE_READS = 1000


class RegisterBus(Protocol):
    async def write(self, address: int, values: Words) -> None: ...

    async def read(self, address: int, count: int) -> Words: ...


class MailboxBus:
    """A ``Bus`` whose frames go through the mailbox. Between them the streams have the core."""

    def __init__(self, registers: RegisterBus) -> None:
        self._registers = registers

    async def write(self, address: int, values: Words) -> None:
        await self._registers.write(address, values)

    async def read(self, address: int, count: int) -> Words:
        return await self._registers.read(address, count)

    async def exchange(self, probes: Words, result_words: int, cycles: int) -> Words:
        if not regs.STATUS.decode(await self._get(regs.STATUS))["mailbox"]:
            raise AssocoreError("this core has no mailbox; build it with --mailbox")
        if regs.MAILBOX.decode(await self._get(regs.MAILBOX))["in_use"]:
            raise AssocoreError("the mailbox holds another probe or its result; discard() drops it")
        results = np.empty((len(probes), result_words), np.uint32)
        for row, probe in enumerate(probes):
            await self._put(regs.CLAIM, 1)
            if room := await self._comes("room", cycles):
                await self.write(regs.PROBE.address, probe[:-1])
                await self.write(regs.PROBE_LAST.address, probe[-1:])
            await self._put(regs.CLAIM, 0)
            if not room:
                raise CoreError("the streams do not give the core up to the mailbox", row)
            if not await self._comes("result", cycles):
                raise CoreError("no result came to the mailbox", row)
            results[row, :-1] = await self.read(regs.RESULT_DATA.address, result_words - 1)
            if not regs.MAILBOX.decode(await self._get(regs.MAILBOX))["last"]:
                raise CoreError(f"a result in the mailbox does not have {result_words} words", row)
            results[row, -1] = await self._get(regs.RESULT_DATA)
        return results

    async def discard(self) -> None:
        """Drop a half-written probe or an unread result, after any recall that is running."""
        await self._put(regs.CLAIM, 0)
        while (state := regs.MAILBOX.decode(await self._get(regs.MAILBOX)))["in_use"]:
            if state["result"]:
                await self._get(regs.RESULT_DATA)
            elif state["room"]:
                await self._put(regs.PROBE_LAST, 0)

    async def _comes(self, flag: str, cycles: int) -> bool:
        for _ in range(cycles + _SPARE_READS):
            if regs.MAILBOX.decode(await self._get(regs.MAILBOX))[flag]:
                return True
        return False

    async def _get(self, register: regs.Register) -> int:
        return int((await self.read(register.address, 1))[0])

    async def _put(self, register: regs.Register, value: int) -> None:
        await self.write(register.address, np.array([value], np.uint32))
