"""The mailbox's switch, between any host and any framing that answers only what it was sent."""

from typing import Any

from amaranth import Cat
from amaranth.lib import wiring

from assocore.hdl.mailbox import Mailbox
from assocore.spec import registers as regs
from verif.formal.buses import balance
from verif.formal.prover import Bench, elaborated

_BUFFERS = 2


def switch(bench: Bench) -> None:
    """Of the host, only that it holds an access until it is done, as the AXI4-Lite slave does."""
    mailbox = Mailbox(_BUFFERS)
    bench.m.submodules.mailbox = elaborated(mailbox)
    bench.free_ports(mailbox, wiring.In)
    access, probes, results = mailbox.access, mailbox.probes, mailbox.results
    s_axis, m_axis = mailbox.s_axis, mailbox.m_axis
    request, asking = Cat(access.read, access.write, access.word), access.read | access.write
    waited = bench.past(asking & ~access.done & ~bench.reset)
    bench.assume(~(access.read & access.write) & (~waited | (request == bench.past(request))))
    bench.assume(~mailbox.registers.done | mailbox.registers.read | mailbox.registers.write)
    bench.assume(~bench.past(access.done) | ~asking)

    def at(register: regs.Register) -> Any:
        return access.done & ~access.error & (access.word == register.address // 4)

    taken, given = probes.tvalid & probes.tready, results.tvalid & results.tready
    streamed, sent = s_axis.tvalid & s_axis.tready, m_axis.tvalid & m_axis.tready
    ours = access.word[-1]
    posted_last, fetched = ours & at(regs.PROBE_LAST), ours & at(regs.RESULT_DATA)
    posted = ours & at(regs.PROBE) | posted_last
    owed = balance(bench, taken & probes.tlast, given & results.tlast, _BUFFERS + 1)
    bench.assume((owed <= _BUFFERS) | ~probes.tready)
    bench.assume((owed > 0) | ~results.tvalid)
    bench.assume(results.tvalid | ~bench.past(results.tvalid & ~results.tready & ~bench.reset))
    to_streams = balance(bench, streamed & s_axis.tlast, sent & m_axis.tlast, _BUFFERS + 1)
    to_mailbox = balance(bench, posted_last, fetched & results.tlast, _BUFFERS + 1)
    in_stream = bench.between(streamed & ~s_axis.tlast, streamed & s_axis.tlast)
    in_mailbox = bench.between(posted & ~posted_last, posted_last)
    bench.claims |= {
        "each word that is accepted reaches the framing, and no other": taken == streamed + posted,
        "each word of a result goes to one side": given == sent + fetched,
        "no side is given a result that it is not owed": (to_streams >= 0) & (to_mailbox >= 0),
        "one side at a time is owed results": (to_streams == 0) | (to_mailbox == 0),
        "frames do not mix": ~(streamed & in_mailbox | posted & in_stream),
        "a stalled result stays on offer": m_axis.tvalid
        | ~bench.past(m_axis.tvalid & ~m_axis.tready & ~bench.reset),
        "an access is done in its second cycle": ~(ours & waited) | access.done,
        "irq follows a result of the mailbox's": ~mailbox.irq | bench.past(to_mailbox > 0),
    }
    bench.covers |= {
        "irq rises while a stream's probe waits": mailbox.irq & s_axis.tvalid,
        "the streams get the core back": streamed & bench.past(fetched, 4),
    }
