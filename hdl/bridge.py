"""A core behind a UART: all of a board's design but its clock and its pins."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.core import Core
from assocore.hdl.packets import PacketReceiver, PacketSender
from assocore.hdl.uart import UartReceiver, UartTransmitter
from assocore.spec import link
from assocore.spec.core import CoreConfig


class SerialCore(wiring.Component):
    """Carries out the requests of ``spec.link``, one at a time, at ``divisor`` cycles a bit.

    It does not listen while it works or answers.
    """

    rx: Signal
    tx: Signal

    def __init__(self, config: CoreConfig, divisor: int) -> None:
        self._config, self._divisor = config, divisor
        super().__init__({"rx": In(1, init=1), "tx": Out(1, init=1)})

    def elaborate(self, platform: Any) -> Module:
        m, config = Module(), self._config
        longest = max(link.MOST_ACCESSES, *map(config.probe_words, "xy"))
        m.submodules.uart_in = uart_in = UartReceiver(self._divisor)
        m.submodules.uart_out = uart_out = UartTransmitter(self._divisor)
        m.submodules.request = request = PacketReceiver(longest + 2)
        m.submodules.answer = answer = PacketSender(max(longest, config.result_words) + 1)
        m.submodules.core = core = Core(config)
        wiring.connect(m, uart_in.o, request.i)
        wiring.connect(m, answer.o, uart_out.i)
        m.d.comb += [uart_in.rx.eq(self.rx), self.tx.eq(uart_out.tx)]
        self._serve(m, request, answer, core)
        return m

    def _serve(self, m: Module, request: PacketReceiver, answer: PacketSender, core: Core) -> None:
        axi, probes, results = core.s_axi, core.s_axis, core.m_axis
        header: Any = Signal(data.StructLayout(link.REQUEST.widths))
        error = Signal()
        last_word = request.index == request.length - 1
        m.d.comb += [
            axi.awaddr.eq(header.address),
            axi.araddr.eq(header.address),
            axi.wdata.eq(request.word),
            axi.wstrb.eq(-1),
            axi.bready.eq(1),
            axi.rready.eq(1),
            probes.tdata.eq(request.word),
            probes.tlast.eq(last_word),
            # The first results of a batch come while its probes are still going in.
            results.tready.eq(1),
            answer.push.eq(results.tvalid),
            answer.word.eq(results.tdata),
        ]
        for valid, ready in (("awvalid", "awready"), ("wvalid", "wready"), ("arvalid", "arready")):
            with m.If(getattr(axi, ready)):
                m.d.sync += getattr(axi, valid).eq(0)

        with m.FSM(name="bridge"):
            with m.State("LISTEN"):
                m.d.comb += request.listen.eq(~answer.busy)
                m.d.sync += request.index.eq(0)
                with m.If(request.done):
                    m.next = "HEADER"
            with m.State("HEADER"):
                sequence = request.word[: len(header.sequence)]
                with m.If(sequence.any() & (sequence == header.sequence)):
                    m.next = "SEND"
                with m.Else():
                    m.d.comb += answer.clear.eq(1)
                    m.d.sync += [header.eq(request.word), error.eq(0)]
                    m.next = "NEXT"
            with m.State("NEXT"):
                with m.If((header.operation == link.READ) & header.count.any()):
                    m.d.sync += [axi.arvalid.eq(1), header.count.eq(header.count - 1)]
                    m.next = "ACCESS"
                with m.Elif(last_word):
                    m.d.comb += [answer.push.eq(1), answer.word.eq(Cat(header.sequence, error))]
                    m.next = "SEND"
                with m.Else():
                    m.d.sync += request.index.eq(request.index + 1)
                    m.next = "FETCH"
            with m.State("FETCH"):
                with m.If(header.operation == link.RECALL):
                    m.next = "PROBE"
                with m.Else():
                    m.d.sync += [axi.awvalid.eq(1), axi.wvalid.eq(1)]
                    m.next = "ACCESS"
            with m.State("ACCESS"):
                m.d.comb += [answer.push.eq(axi.rvalid), answer.word.eq(axi.rdata)]
                with m.If(axi.bvalid | axi.rvalid):
                    failed = axi.bvalid & axi.bresp.any() | axi.rvalid & axi.rresp.any()
                    m.d.sync += error.eq(error | failed)
                    m.next = "NEXT"
            with m.State("PROBE"):
                m.d.comb += probes.tvalid.eq(1)
                with m.If(probes.tready & last_word):
                    m.next = "RESULT"
                with m.Elif(probes.tready):
                    m.next = "NEXT"
            with m.State("RESULT"):
                with m.If(results.tvalid & results.tlast):
                    m.next = "NEXT"
            with m.State("SEND"):
                m.d.comb += answer.send.eq(1)
                m.next = "LISTEN"
