"""A whole core: an engine behind AXI4-Lite and two AXI4-Streams."""

from collections.abc import Mapping
from typing import Any

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.axi import AxiLiteSlave, axi_lite, axi_stream
from assocore.hdl.bam import BamEngine
from assocore.hdl.engine import trace_port
from assocore.hdl.framing import Framing
from assocore.hdl.hopfield import HopfieldEngine
from assocore.hdl.mailbox import Mailbox
from assocore.hdl.nearest import NearestEngine
from assocore.hdl.product import ProductEngine
from assocore.hdl.registers import Registers
from assocore.hdl.widths import converter
from assocore.quant.packing import Words
from assocore.spec.core import CoreConfig
from assocore.spec.faults import Store
from assocore.spec.registers import address_bits

ENGINES: dict[str, Any] = {
    "bam": BamEngine,
    "hopfield": HopfieldEngine,
    "product": ProductEngine,
    "nearest": NearestEngine,
}


def core_signature(config: CoreConfig) -> wiring.Signature:
    stream = axi_stream(config.stream_width)
    ports = {
        "s_axi": In(axi_lite(address_bits(config))),
        "s_axis": In(stream),
        "m_axis": Out(stream),
    }
    ports |= {"irq": Out(1)} if config.mailbox else {}
    return wiring.Signature(ports | ({"trace": Out(trace_port(config))} if config.trace else {}))


class Core(wiring.Component):
    """Registers on ``s_axi``, probes on ``s_axis``, results on ``m_axis``.

    ``irq`` comes with a mailbox. ``trace`` exists if the configuration asks for it, and cannot be
    stalled. No output depends combinationally on an input. The stores start with any ``tiles``.
    """

    s_axi: Any
    s_axis: Any
    m_axis: Any
    irq: Any
    trace: Any

    def __init__(self, config: CoreConfig, tiles: Mapping[Store, Words] | None = None) -> None:
        self.config, self._tiles = config, tiles or {}
        super().__init__(core_signature(config))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config = self.config
        engine = ENGINES[config.kind](config)
        engine.preload(self._tiles)
        m.submodules.bus = bus = AxiLiteSlave(address_bits(config))
        m.submodules.registers = registers = Registers(config)
        m.submodules.framing = framing = Framing(config)
        m.submodules.engine = engine
        wiring.connect(m, wiring.flipped(self.s_axi), bus.axi)
        access, (probes, results) = bus.access, self._word_streams(m, framing)
        if config.mailbox:
            m.submodules.mailbox = mailbox = Mailbox(config.buffers)
            wiring.connect(m, access, mailbox.access)
            wiring.connect(m, probes, mailbox.s_axis)
            wiring.connect(m, results, mailbox.m_axis)
            m.d.comb += [mailbox.summing.eq(registers.summing), self.irq.eq(mailbox.irq)]
            access, probes, results = mailbox.registers, mailbox.probes, mailbox.results
        wiring.connect(m, probes, framing.s_axis)
        wiring.connect(m, results, framing.m_axis)
        wiring.connect(m, access, registers.access)
        wiring.connect(m, registers.streams, framing.supervision)
        for name in ("recall", "load", "fetch"):
            wiring.connect(m, getattr(framing, name), getattr(engine, name))
        for name in map(str, config.stores):
            wiring.connect(m, getattr(registers, name), getattr(engine, name))
        if config.memory.keys:
            wiring.connect(m, engine.match, framing.match)
            m.d.comb += engine.min_score.eq(registers.min_score)
        if config.faults:
            wiring.connect(m, registers.faults, engine.faults)
        if config.protected:
            wiring.connect(m, registers.scrub, engine.scrub)
            m.d.comb += [framing.errors.eq(engine.errors), registers.errors.eq(engine.errors)]
        if config.trace:
            wiring.connect(m, wiring.flipped(self.trace), engine.trace)
        return m

    def _word_streams(self, m: Module, framing: Framing) -> tuple[Any, Any]:
        """The source of the probes' words, and the sink of the results'."""
        probes, results = wiring.flipped(self.s_axis), wiring.flipped(self.m_axis)
        if (width := self.config.stream_width) == 32:
            return probes, results
        m.submodules.probe_width = inward = converter(width, 32)
        m.submodules.result_width = outward = converter(32, width)
        wiring.connect(m, probes, inward.i)
        wiring.connect(m, outward.o, results)
        # A word that the converter is not asked for may be the mailbox's.
        m.d.comb += framing.incomplete.eq(inward.incomplete & inward.o.tready)
        return inward.o, outward.i
