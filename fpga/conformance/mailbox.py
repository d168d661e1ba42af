"""Checks of the mailbox and of ``irq``: alone, misused, and in turn with the streams."""

from dataclasses import replace
from itertools import product

from assocore.fpga.conformance.host import STAGE_CYCLES, Frames, Host
from assocore.fpga.conformance.model import LONG_SUM, await_sum, summed_stretch
from assocore.fpga.conformance.script import ALL_BITS, BACK_TO_BACK, NEVER, RANDOM, Polling, holding
from assocore.spec import registers as regs

# More probes than any core takes in before its first result is read.
_CROWD = 20


async def recalls(host: Host) -> None:
    """Good and bad frames, with and without the interrupt, and with words that are refused."""
    script = host.script
    for turn, pace in enumerate((BACK_TO_BACK, RANDOM)):
        host.pace(pace)
        await host.driver.prepare(request := host.request(2, host.model.starts[-turn], 2))
        words = host.config.probe_words(request.start)
        host.write(regs.IRQ_ENABLE, value=turn)
        for frames in (host.frames(request), host.bad_frames(words + 1, request.start)):
            for row in range(len(frames.probes)):
                _post(host, frames[[row]])
                _collect(host, frames[[row]], irq=bool(turn))
    frames = host.frames(request)[[0]]
    for register in (regs.PROBE, regs.PROBE_LAST, regs.RESULT_DATA):
        _misuse(host, register)
        _expect(host, refused=1)
        host.write(regs.CLAIM, value=0)
        _expect(host)
    _claim(host)
    _misuse(host, regs.RESULT_DATA)
    _expect(host, room=1, refused=1)
    _post(host, frames)
    # Nothing but a read of RESULT_DATA takes the result, and it outlasts the interrupt.
    _misuse(host, regs.PROBE_LAST)
    _await(host, "result")
    script.put(regs.RESULT_DATA.address, 0, error=True)
    host.write(regs.CLAIM, value=0)
    for enabled in (False, True):
        host.write(regs.IRQ_ENABLE, value=enabled)
        script.expect_irq(enabled)
    _collect(host, frames, irq=True)
    host.expect_counts()


async def beside_the_streams(host: Host) -> None:
    """Each side waits until the other's frames are answered, and gets only its own results."""
    script, words = host.script, host.config.probe_words("x")
    await host.driver.prepare(host.request(1))
    host.write(regs.IRQ_ENABLE, value=1)
    for count in (1, 2, host.times(4 * host.recall_cycles(), 3, _CROWD)):
        ours, theirs = host.frames(host.request(1)), host.frames(host.request(count))
        host.pace(replace(BACK_TO_BACK, results=NEVER))
        with script.overlapping():
            host.send(theirs)
            script.wait(count * host.recall_cycles() + STAGE_CYCLES)
            host.write(regs.CLAIM, value=1)
            script.expect_irq(False)
            script.pace(RANDOM)
            _post(host, ours)
            host.send(theirs[[0]])
            _collect(host, ours, irq=True)
    # Either side may finish a frame that it has begun.
    ours, theirs = host.bad_frames(words + 1), host.bad_frames(words + 2)
    with script.overlapping():
        script.send(theirs.probes[:, :1], theirs.results, last=False)
        script.wait(STAGE_CYCLES)
        host.write(regs.CLAIM, value=1)
        script.wait(STAGE_CYCLES)
        host.send(replace(theirs, probes=theirs.probes[:, 1:], results=theirs.results[:, :0]))
        _claim(host)
        script.put(regs.PROBE.address, ours.probes[0, :1])
        host.write(regs.CLAIM, value=0)
        host.send(theirs)
        script.wait(STAGE_CYCLES)
        _expect(host, room=1, in_use=1)
        script.put(regs.PROBE.address, ours.probes[0, 1:-1])
        script.put(regs.PROBE_LAST.address, ours.probes[0, -1])
        _collect(host, ours, irq=True)
    # The claim comes in each cycle around a frame's first word.
    for lead in range(-6, 4):
        host.pace(holding("probes"))
        with script.overlapping():
            host.send(theirs)
            if lead > 0:
                script.pace(BACK_TO_BACK)
                script.wait(lead - 1)
            host.write(regs.CLAIM, value=1)
            script.wait(max(-lead, 0))
            script.pace(BACK_TO_BACK)
            _await(host, "room")
            _expect(host, room=1)
            host.write(regs.CLAIM, value=0)
    host.expect_counts()


async def interruptions(host: Host) -> None:
    """There is no room during a sum, and a reset drops an access, half a probe or a result."""
    script, frames = host.script, host.frames(request := host.request(1))
    cursor, count, total = summed_stretch(host)
    if count >= LONG_SUM:
        host.pace(BACK_TO_BACK)
        _claim(host)
        script.put(regs.CURSOR.address, cursor)
        for _ in range(4):
            _misuse(host, regs.PROBE)
            _expect(host, refused=1)
        await_sum(host)
        script.get(regs.DATA.address, total)
    host.pace(BACK_TO_BACK)
    for delay, register in product(range(1, 6), (regs.PROBE, regs.RESULT_DATA)):
        host.write(regs.CLAIM, value=0)
        script.drain()
        _misuse(host, register)
        script.wait(delay)
        host.reset()
        _expect(host)
    for whole in (False, True):
        await host.driver.prepare(request)
        host.write(regs.IRQ_ENABLE, value=1)
        _claim(host)
        script.put(regs.PROBE.address, host.junk(1))
        if whole:
            script.put(regs.PROBE_LAST.address, host.junk(1))
            _await(host, "result")
        script.expect_irq(whole)
        host.reset()
        script.expect_irq(False)
        _expect(host)
        await host.driver.prepare(request)
        host.send(frames)
        _post(host, frames)
        _collect(host, frames, irq=False)
        host.expect_counts()


def _claim(host: Host) -> None:
    host.write(regs.CLAIM, value=1)
    _await(host, "room")
    _expect(host, room=1)


def _post(host: Host, frames: Frames) -> None:
    _claim(host)
    host.script.put(regs.PROBE.address, frames.probes[0, :-1])
    host.script.put(regs.PROBE_LAST.address, frames.probes[0, -1])
    host.write(regs.CLAIM, value=0)


def _collect(host: Host, frames: Frames, irq: bool) -> None:
    script, data, (*first, cycles, status) = host.script, regs.RESULT_DATA, frames.results[0]
    _await(host, "result")
    script.expect_irq(irq)
    _expect(host, result=1, in_use=1)
    script.get(data.address, first)
    # The streams' checks judge the cycle count, which a user's core may have its own of.
    script.get(data.address, cycles, mask=0)
    _expect(host, result=1, last=1, in_use=1)
    script.expect_irq(irq)
    script.get(data.address, status)
    script.expect_irq(False)
    _expect(host)
    host.count(frames)


def _misuse(host: Host, register: regs.Register) -> None:
    if register.access == "r":
        host.script.get(register.address, 0, error=True)
    else:
        host.script.put(register.address, host.junk(1), error=True)


def _await(host: Host, flag: str) -> None:
    bits, zeros = regs.MAILBOX.encode(**{flag: 1}), ALL_BITS ^ regs.MAILBOX.mask
    host.script.drain(streams=False)
    host.script.poll(regs.MAILBOX.address, bits, Polling.GO_ON, zeros)


def _expect(host: Host, **flags: int) -> None:
    """Also where transfers overlap, it comes after the accesses before it, and before the next."""
    host.script.drain(streams=False)
    host.expect(regs.MAILBOX, regs.MAILBOX.encode(**flags))
    host.script.drain(streams=False)
