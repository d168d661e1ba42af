"""A model as one Amaranth component, which needs no host."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from assocore.base.errors import check_range
from assocore.hdl.core import Core
from assocore.hdl.engine import match_port
from assocore.hdl.pipeline import index_bits, select, split, widen
from assocore.hdl.receiver import REFUSALS
from assocore.spec import registers as regs
from assocore.spec.config import core_config
from assocore.spec.limits import DEFAULT_HALF_STEPS, MAX_HALF_STEPS
from assocore.spec.model import Model, check_model
from assocore.spec.stores import store_contents


class AssociativeMemory(wiring.Component):
    """The model's core with its weights in RAM. Each probe on ``i`` gets one result on ``o``.

    Bit k of a state is neuron k, and 1 stands for +1. A probe is the state of the layer ``start``;
    with a ``mask``, it is a struct of that ``state`` and its ``unknown`` bits. A result is a struct
    with the fields of ``Recalls`` that the core computes:

    - ``y``, ``half_steps`` and ``converged``, and from a BAM ``x``;
    - from a best-match memory ``match``, ``score`` and ``accepted``, and if it has labels
      ``label_index`` in place of ``y``;
    - from a protected model ``corrected`` and ``detected``.

    Results come in order, and probes are taken during a recall. Everything is in the domain
    ``sync``, whose reset drops the probes in flight and keeps the weights. ``config`` describes
    the core and its cycle counts.
    """

    i: Any
    o: Any

    def __init__(
        self,
        model: Model,
        *,
        lanes: int | None = None,
        start: str = "x",
        max_half_steps: int = DEFAULT_HALF_STEPS,
        mask: bool = False,
    ) -> None:
        check_model(model)
        model.memory.check_start(start)
        check_range("the limit on half-steps", max_half_steps, 1, MAX_HALF_STEPS)
        self.config = core_config(model, lanes, mask=mask).starting_with(model.min_score)
        self._model, self._start = model, start
        self._control = regs.CONTROL.encode(max_half_steps=max_half_steps, from_y=start == "y")
        size = self.config.size(start)
        probe = data.StructLayout({"state": size, "unknown": size}) if mask else size
        result = data.StructLayout({name: shape for name, (_, shape) in self._fields().items()})
        super().__init__({"i": In(stream.Signature(probe)), "o": Out(stream.Signature(result))})

    def _fields(self) -> dict[str, tuple[int, Any]]:
        """The first bit in a result's frame, and the shape, of each field of the payload."""
        config, at = self.config, 0
        fields: dict[str, tuple[int, Any]] = {}
        is_index = getattr(config, "labelled", False)
        for layer in config.result_layers:
            fields["label_index" if is_index else layer] = at, config.size(layer)
            at += 32 * config.state_words(layer)
        if config.memory.keys:
            members = match_port(config).members
            fields["match"] = at, members["row"].shape
            fields["score"] = at + 32, members["score"].shape
        status = 32 * (config.result_words - 1)
        for field, at in regs.result_status(config).placed():
            if field.name not in REFUSALS:
                fields[field.name] = status + at, field.bits
        return fields

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        tiles = {store: each.words(store) for store, each in store_contents(self._model).items()}
        m.submodules.core = core = Core(self.config, tiles)
        self._send(m, core.s_axis, self._configure(m, core.s_axi))
        self._collect(m, core.m_axis)
        return m

    def _configure(self, m: Module, axi: Any) -> Any:
        """Write CONTROL once after a reset, unless it is right already. True when that is over."""
        if self._control == regs.CONTROL.encode():
            return 1
        offered = Signal(init=1)
        configured = Signal()
        m.d.comb += [
            axi.awaddr.eq(regs.CONTROL.address),
            axi.wdata.eq(self._control),
            axi.wstrb.eq(-1),
            axi.awvalid.eq(offered),
            axi.wvalid.eq(offered),
            axi.bready.eq(1),
        ]
        m.d.sync += [offered.eq(offered & ~axi.awready), configured.eq(configured | axi.bvalid)]
        return configured

    def _send(self, m: Module, s_axis: Any, configured: Any) -> None:
        """A probe needs no register, since its source holds it until its last word is taken."""
        payload, bits = self.i.payload, 32 * self.config.state_words(self._start)
        parts = [payload.state, payload.unknown] if self.config.mask else [payload]
        columns = zip(*(split(widen(part, bits), 32) for part in parts), strict=True)
        words = [word for column in columns for word in column]
        sent = Signal(index_bits(len(words)))
        m.d.comb += [
            s_axis.tdata.eq(select(words, sent)),
            s_axis.tlast.eq(sent == len(words) - 1),
            s_axis.tvalid.eq(self.i.valid & configured),
            self.i.ready.eq(s_axis.tready & s_axis.tlast & configured),
        ]
        with m.If(s_axis.tvalid & s_axis.tready):
            m.d.sync += sent.eq(Mux(s_axis.tlast, 0, sent + 1))

    def _collect(self, m: Module, m_axis: Any) -> None:
        count = self.config.result_words
        words = [Signal(32, name=f"word{at}", reset_less=True) for at in range(count)]
        received = Signal(range(count))
        m.d.comb += m_axis.tready.eq(~self.o.valid | self.o.ready)
        with m.If(m_axis.tready):
            m.d.sync += self.o.valid.eq(m_axis.tvalid & m_axis.tlast)
        with m.If(m_axis.tready & m_axis.tvalid):
            m.d.sync += received.eq(Mux(m_axis.tlast, 0, received + 1))
            for at, word in enumerate(words):
                with m.If(received == at):
                    m.d.sync += word.eq(m_axis.tdata)
        for name, (at, _) in self._fields().items():
            field = self.o.payload[name]
            m.d.comb += field.eq(Cat(words)[at : at + len(field)])
