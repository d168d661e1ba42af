"""Probes in and results out, as frames on two AXI4-Streams."""

from functools import reduce
from itertools import repeat
from operator import or_
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.axi import AXI_STREAM
from assocore.hdl.engine import RECALL, match_port
from assocore.hdl.pipeline import index_bits, split, wire
from assocore.hdl.protection import ERRORS
from assocore.hdl.states import load_port, read_port
from assocore.spec.core import CoreConfig
from assocore.spec.faults import LAYER_ROW
from assocore.spec.protection import ERROR_FLAGS
from assocore.spec.registers import COUNTERS, result_status

# What the registers tell the streams and learn from them. Each counter has a pulse of its name.
SUPERVISION = wiring.Signature(
    {
        "max_half_steps": Out(16),
        "from_y": Out(1),
        "hold": Out(1),
        "busy": In(1),
        **{counter.name.lower(): In(1) for counter in COUNTERS},
    }
)


class Framing(wiring.Component):
    """Takes a probe, has it recalled and sends the result; then takes the next.

    Words move at one a cycle in both directions. Every frame gets exactly one result: a frame of
    the wrong length is not recalled, and its result is zero but for a flag.
    """

    s_axis: Any
    m_axis: Any
    supervision: Any
    recall: Any
    load: Any
    fetch: Any
    errors: Any
    match: Any

    def __init__(self, config: CoreConfig) -> None:
        self._config = config
        size = max(config.n, config.p)
        super().__init__(
            {
                "s_axis": In(AXI_STREAM),
                "m_axis": Out(AXI_STREAM),
                "supervision": In(SUPERVISION),
                "recall": Out(RECALL),
                "load": Out(load_port(size, config.mask)),
                "fetch": Out(read_port(size, 32)),
                **({"errors": In(ERRORS)} if config.protected else {}),
                **({"match": In(match_port(config))} if config.memory.keys else {}),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, s_axis, recall, watch = self._config, self.s_axis, self.recall, self.supervision
        receiving = Signal(init=1)
        waiting = Signal()
        sending = Signal()
        early_last = Signal()
        late_last = Signal()
        cycles = Signal(32)

        taken = wire(m, receiving & s_axis.tvalid, "taken")
        word = Signal.like(self.load.index, name="word")
        words = [config.state_words(layer) for layer in "xy"]
        at_end = word == Mux(recall.from_y, words[1] - 1, words[0] - 1)
        # With a mask, a word of states is whole only once its mask has followed.
        second = Signal()
        full = wire(m, at_end & second if config.mask else at_end, "full")
        m.d.comb += [s_axis.tready.eq(receiving), recall.max_half_steps.eq(watch.max_half_steps)]
        m.d.sync += [
            self.load.en.eq(taken),
            self.load.layer.eq(Mux(recall.from_y, LAYER_ROW["y"], LAYER_ROW["x"])),
            self.load.index.eq(word),
            self.load.data.eq(s_axis.tdata),
            watch.bad_frames.eq(0),
        ]
        begins = receiving & ~s_axis.tvalid & (word == 0) & ~late_last
        if config.mask:
            self._take_masks(m, taken, second, full)
            begins &= ~second
        # A frame keeps the direction that it began with.
        if "y" in config.memory.starts:
            with m.If(sending | begins):
                m.d.sync += recall.from_y.eq(watch.from_y)
        with m.If(taken & s_axis.tlast):
            good = full & ~late_last
            m.d.sync += [
                receiving.eq(0),
                word.eq(0),
                early_last.eq(~full),
                waiting.eq(good),
                sending.eq(~good),
                watch.bad_frames.eq(~good),
            ]
        with m.Elif(taken & full):
            m.d.sync += late_last.eq(1)
        with m.Elif(taken & second if config.mask else taken):
            m.d.sync += word.eq(word + 1)

        m.d.comb += recall.start.eq(waiting & ~watch.hold)
        with m.If(recall.start):
            m.d.sync += [waiting.eq(0), watch.busy.eq(1)]
        m.d.sync += cycles.eq(Mux(waiting, 1, cycles + watch.busy))
        with m.If(recall.done):
            m.d.sync += [watch.busy.eq(0), sending.eq(1)]
        m.d.sync += watch.recalls.eq(recall.done)
        m.d.comb += watch.unconverged.eq(watch.recalls & ~recall.converged)

        bad = early_last | late_last
        status = {
            "half_steps": Mux(bad, 0, recall.half_steps),
            "converged": recall.converged & ~bad,
            "early_last": early_last,
            "late_last": late_last,
        }
        if config.protected:
            status |= {name: self.errors[name] & ~bad for name in ERROR_FLAGS}
        numbers = [cycles]
        if config.memory.keys:
            status["accepted"] = self.match.accepted & ~bad
            numbers = [*split(Cat(self.match.row, self.match.score), 32), cycles]
        trailer = [Mux(bad, 0, number) for number in numbers]
        trailer.append(Cat(status[field.name] for field in result_status(config).fields))
        with m.If(self._send(m, sending, bad, trailer)):
            m.d.sync += [sending.eq(0), receiving.eq(1), early_last.eq(0), late_last.eq(0)]
        return m

    def _take_masks(self, m: Module, taken: Any, second: Signal, full: Any) -> None:
        """Load each word with the mask after it. Unknown states become +1, which a tie keeps."""
        load, s_axis = self.load, self.s_axis
        m.d.sync += [load.en.eq(taken & second), load.unknown.eq(s_axis.tdata)]
        with m.If(second):
            m.d.sync += load.data.eq(load.data | Mux(taken, s_axis.tdata, 0))
        with m.If(taken):
            m.d.sync += second.eq(~s_axis.tlast & (full | ~second))

    def _send(self, m: Module, sending: Signal, bad: Any, trailer: list[Any]) -> Any:
        """Fetch a word, then mask and send it; both stages stall together. True at the last."""
        config, m_axis, fetch = self._config, self.m_axis, self.fetch
        layers = config.result_layers
        # One flag for each part of the frame: the layers, then the trailer's words.
        asking = Signal(len(layers) + len(trailer), init=1)
        word = Signal(index_bits(max(map(config.state_words, layers))), name="result_word")
        fetched = Signal(len(asking))
        ends_layer = Signal()
        advance = wire(m, ~m_axis.tvalid | m_axis.tready, "advance")
        ends: Any = asking[len(layers) :].any()
        row: Any = 0
        answer: Any = reduce(or_, map(Mux, fetched[len(layers) :], trailer, repeat(0)))
        for part, layer in enumerate(layers):
            ends |= asking[part] & (word == config.state_words(layer) - 1)
            row |= asking[part] & LAYER_ROW[layer]
            used = Mux(ends_layer, (1 << (config.size(layer) - 1) % 32 + 1) - 1, Const(-1, 32))
            answer |= Mux(fetched[part] & ~bad, fetch.data & used, 0)
        ends = wire(m, ends, "part_ends")
        ask = wire(m, sending & ~fetched[-1], "ask")
        m.d.comb += [fetch.en.eq(ask & advance), fetch.layer.eq(row), fetch.index.eq(word)]
        with m.If(advance):
            m.d.sync += [
                fetched.eq(Mux(ask, asking, 0)),
                ends_layer.eq(ends),
                m_axis.tvalid.eq(fetched.any()),
                m_axis.tlast.eq(fetched[-1]),
                m_axis.tdata.eq(answer),
            ]
            with m.If(ask):
                m.d.sync += word.eq(Mux(ends, 0, word + 1))
            with m.If(ask & ends):
                m.d.sync += asking.eq(asking.rotate_left(1))
        return advance & fetched[-1]
