"""Probes and results through registers."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.axi import ACCESS, AXI_STREAM
from assocore.hdl.pipeline import wire
from assocore.spec import registers as regs


class Mailbox(wiring.Component):
    """Gives the framing's ``probes`` and ``results`` either to the streams or to its registers.

    They change hands only when every frame that has begun is answered, so a result goes where its
    probe came from. An access to the upper half of the map is done in its second cycle, whatever
    the core is doing: a word that cannot move is refused. Others go on to ``registers``.
    ``summing`` makes the framing pause at any moment, so there is no room meanwhile.
    """

    access: Any
    registers: Any
    s_axis: Any
    m_axis: Any
    probes: Any
    results: Any
    summing: Signal
    irq: Signal

    def __init__(self, buffers: int) -> None:
        # Beside those in the buffers, a result can be on its way out, or gone and not yet counted.
        self._most_owed = buffers + 2
        super().__init__(
            {
                "access": In(ACCESS),
                "registers": Out(ACCESS),
                "s_axis": In(AXI_STREAM),
                "m_axis": Out(AXI_STREAM),
                "probes": Out(AXI_STREAM),
                "results": In(AXI_STREAM),
                "summing": In(1),
                "irq": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        access, others, probes, results = self.access, self.registers, self.probes, self.results
        ours = access.word[-1]
        acting = Signal()
        m.d.sync += acting.eq(ours & (access.read | access.write) & ~acting)

        def pulse(name: str, how: str, *registers: regs.Register) -> Signal:
            here = Cat(access.word == register.address // 4 for register in registers).any()
            signal = Signal(name=name)
            m.d.sync += signal.eq(getattr(access, how) & here & ~acting)
            return signal

        claim = Signal()
        enabled = Signal()
        refused = Signal()
        offering = pulse("offering", "write", regs.PROBE, regs.PROBE_LAST)
        taking = pulse("taking", "read", regs.RESULT_DATA)
        claiming = pulse("claiming", "write", regs.CLAIM)
        enabling = pulse("enabling", "write", regs.IRQ_ENABLE)
        with m.If(enabling):
            m.d.sync += enabled.eq(access.w_data[0])
        with m.If(claiming):
            m.d.sync += [claim.eq(access.w_data[0]), refused.eq(0)]

        owner = Signal()
        within_frame = Signal()
        owed = Signal(range(self._most_owed + 1))
        # A side that is to give way may end its frame, and may begin no other.
        streaming = wire(m, ~owner & (within_frame | ~claim), "streaming")
        posting = Signal()
        m.d.sync += posting.eq(owner & (within_frame | claim) & ~self.summing)
        room = wire(m, posting & probes.tready, "room")
        result = wire(m, owner & results.tvalid, "result")
        m.d.comb += [
            probes.tvalid.eq(posting & offering | streaming & self.s_axis.tvalid),
            probes.tdata.eq(Mux(owner, access.w_data, self.s_axis.tdata)),
            probes.tlast.eq(Mux(owner, access.word[0], self.s_axis.tlast)),
            self.s_axis.tready.eq(streaming & probes.tready),
            results.tready.eq(Mux(owner, taking, self.m_axis.tready)),
            self.m_axis.tvalid.eq(~owner & results.tvalid),
            self.m_axis.tdata.eq(results.tdata),
            self.m_axis.tlast.eq(results.tlast),
        ]
        taken = wire(m, probes.tvalid & probes.tready, "taken")
        with m.If(taken):
            m.d.sync += within_frame.eq(~probes.tlast)
        begun = Signal()
        answered = Signal()
        m.d.sync += [
            begun.eq(taken & ~within_frame),
            answered.eq(results.tvalid & results.tready & results.tlast),
            owed.eq(owed + begun - answered),
            self.irq.eq(enabled & result),
        ]
        with m.If((owed == 0) & ~begun):
            m.d.sync += owner.eq(claim)

        stuck = wire(m, offering & ~room | taking & ~result, "stuck")
        with m.If(stuck):
            m.d.sync += refused.eq(1)
        state = {
            "room": room,
            "result": result,
            "last": result & results.tlast,
            "in_use": owner & owed.any(),
            "refused": refused,
        }
        values = {
            regs.MAILBOX: Cat(state[field.name] for field in regs.MAILBOX.fields),
            regs.CLAIM: claim,
            regs.IRQ_ENABLE: enabled,
        }
        known: Any = offering | taking | claiming | enabling
        # The other registers read as 0 at these offsets.
        answer = others.r_data | Mux(taking, results.tdata, 0)
        for register, value in values.items():
            reading = pulse(f"reading_{register.name.lower()}", "read", register)
            known |= reading
            answer |= Mux(reading, value, 0)
        m.d.comb += [
            others.word.eq(access.word),
            others.w_data.eq(access.w_data),
            others.read.eq(access.read & ~ours),
            others.write.eq(access.write & ~ours),
            access.done.eq(others.done | acting),
            access.error.eq(Mux(ours, stuck | ~known, others.error)),
            access.r_data.eq(answer),
        ]
        return m
