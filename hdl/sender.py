"""Results to an AXI4-Stream."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.axi import AXI_STREAM
from assocore.hdl.pipeline import index_bits, register, wire
from assocore.hdl.receiver import PROBE, REFUSALS
from assocore.hdl.states import read_port
from assocore.spec.core import CoreConfig
from assocore.spec.faults import LAYER_ROW
from assocore.spec.registers import result_status


class Sender(wiring.Component):
    """While a result is ``ready``, it sends the states in ``buffer`` and then the ``trailer``.

    A word is fetched in one cycle and put on offer in the next; both stages stall together.
    ``ends`` is high as the last is fetched, and another result can follow at once. ``y_only`` is
    that of the result which begins next. The ``trailer`` is needed from a result's second cycle.
    The result of a refused ``probe`` is zero but for the reason.
    """

    m_axis: Any
    ready: Signal
    buffer: Signal
    probe: Any
    y_only: Signal
    trailer: list[Signal]
    fetch: Any
    ends: Signal

    def __init__(self, config: CoreConfig) -> None:
        self._config, fetch = config, read_port(config)
        super().__init__(
            {
                "m_axis": Out(AXI_STREAM),
                "ready": In(1),
                "buffer": In(fetch.members["buffer"].shape),
                "probe": In(PROBE),
                "y_only": In(1),
                "trailer": In(32).array(config.match_words + 2),
                "fetch": Out(fetch),
                "ends": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, m_axis, fetch, probe = self._config, self.m_axis, self.fetch, self.probe
        layers = config.result_layers
        advance = wire(m, ~m_axis.tvalid | m_axis.tready, "advance")
        asks = wire(m, self.ready & advance, "asks")
        # One flag for each part of the frame: the layers, then the trailer's words.
        asking = Signal(len(layers) + len(self.trailer), init=1)
        word = Signal(index_bits(max(map(config.state_words, layers))), name="result_word")
        in_trailer = asking[len(layers) :].any()
        at_end = Cat(word == config.state_words(layer) - 1 for layer in layers)
        ends_layer = wire(m, asking[: len(layers)] & at_end, "ends_layer")
        with m.If(asks & (in_trailer | ends_layer.any())):
            m.d.sync += [word.eq(0), asking.eq(asking.rotate_left(1))]
        with m.Elif(asks):
            m.d.sync += word.eq(word + 1)
        if len(layers) > 1:
            with m.If(self.ends | ~self.ready):
                m.d.sync += asking.eq(Mux(self.y_only, 1 << layers.index("y"), 1))
        m.d.comb += [
            self.ends.eq(asks & asking[-1]),
            fetch.en.eq(advance),
            fetch.buffer.eq(self.buffer),
            fetch.layer.eq(Mux(asking[0], LAYER_ROW[layers[0]], LAYER_ROW[layers[-1]])),
            fetch.index.eq(word),
        ]

        shown = wire(m, Mux(probe.refused, 0, asking), "shown")
        reason = Cat(
            probe[field.name] if field.name in REFUSALS else Const(0, field.bits)
            for field in result_status(config).fields
        )
        numbers = [Mux(shown[len(layers) + at], one, 0) for at, one in enumerate(self.trailer)]
        fetched = Signal()
        with m.If(advance):
            number = register(m, reduce(or_, numbers, Mux(asking[-1], reason, 0)), "number")
            has_states = register(m, self.ready & shown[: len(layers)].any(), "has_states")
            padded = register(m, ends_layer, "padded")
            states = fetch.data
            for part, layer in enumerate(layers):
                used = (1 << (config.size(layer) - 1) % 32 + 1) - 1
                states = Mux(padded[part], states & used, states)
            m.d.sync += [
                fetched.eq(self.ready),
                m_axis.tvalid.eq(fetched),
                m_axis.tlast.eq(register(m, asking[-1] & probe.last, "fetched_last")),
                m_axis.tdata.eq(number | Mux(has_states, states, 0)),
            ]
        return m
