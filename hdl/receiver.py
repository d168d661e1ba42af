"""Probes from an AXI4-Stream."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.axi import AXI_STREAM
from assocore.hdl.pipeline import register, wire
from assocore.hdl.states import load_port
from assocore.spec.core import CoreConfig
from assocore.spec.faults import LAYER_ROW

# The fields of CONTROL that a transfer keeps from its first word to its TLAST.
MODE = data.StructLayout(dict.fromkeys(("from_y", "batch", "y_only"), 1))
# The reasons why a probe is not recalled, as the status word names them.
REFUSALS = ("early_last", "late_last", "no_model")
# What a probe's recall and its result must know of it. The `last` probe of a transfer had TLAST.
PROBE = data.StructLayout(dict.fromkeys(("from_y", "y_only", "last", "refused", *REFUSALS), 1))


class Receiver(wiring.Component):
    """While there is ``room``, it takes a word in each cycle and loads it into ``buffer``.

    ``ends`` is high as a probe's last word is taken, and ``probe`` then describes it. An
    ``incomplete`` word lacks bytes, which makes its probe too short.
    """

    s_axis: Any
    incomplete: Signal
    mode: Any
    no_model: Signal
    room: Signal
    buffer: Signal
    load: Any
    ends: Signal
    probe: Any

    def __init__(self, config: CoreConfig) -> None:
        self._config, load = config, load_port(config)
        super().__init__(
            {
                "s_axis": In(AXI_STREAM),
                "mode": In(MODE),
                **dict.fromkeys(("incomplete", "no_model"), In(1)),
                "room": In(1, init=1),
                "buffer": In(load.members["buffer"].shape),
                "load": Out(load),
                "ends": Out(1),
                "probe": Out(PROBE),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, s_axis, load, probe = self._config, self.s_axis, self.load, self.probe
        taken = wire(m, self.room & s_axis.tvalid, "taken")
        mode: Any = Signal(MODE)
        in_transfer = Signal()
        with m.If(taken):
            m.d.sync += in_transfer.eq(~s_axis.tlast)
        with m.If(Mux(taken, s_axis.tlast, ~in_transfer)):
            m.d.sync += mode.eq(self.mode)
        from_y = mode.from_y if "y" in config.memory.starts else 0

        word = Signal.like(load.index, name="word")
        words = [config.state_words(layer) for layer in "xy"]
        at_end = Signal(2, init=(words[0] == 1) | (words[1] == 1) << 1)
        # With a mask, a word of states is whole only once its mask has followed.
        second = Signal(init=not config.mask)
        full = wire(m, Mux(from_y, at_end[1], at_end[0]) & second, "full")
        too_long = Signal()
        spoilt = Signal()
        too_short = wire(m, ~too_long & (spoilt | self.incomplete), "too_short")
        m.d.comb += [
            s_axis.tready.eq(self.room),
            self.ends.eq(taken & (s_axis.tlast | full & mode.batch)),
        ]
        with m.If(self.ends):
            m.d.sync += [word.eq(0), at_end.eq(at_end.init), too_long.eq(0), spoilt.eq(0)]
        with m.Elif(taken):
            m.d.sync += [too_long.eq(full), spoilt.eq(too_short)]
            with m.If(second & ~full):
                m.d.sync += word.eq(word + 1)
                m.d.sync += [at_end[at].eq(word + 2 == count) for at, count in enumerate(words)]

        m.d.sync += [
            load.en.eq(taken & second),
            load.buffer.eq(self.buffer),
            load.layer.eq(Mux(from_y, LAYER_ROW["y"], LAYER_ROW["x"])),
            load.index.eq(word),
        ]
        if config.mask:
            self._take_masks(m, taken, second, full)
        else:
            m.d.comb += load.data.eq(register(m, s_axis.tdata, "taken_word"))

        # Verilator sees a loop where one field of a struct is made from another.
        early = wire(m, ~full | too_short, "early")
        bad = wire(m, early | too_long, "bad")
        m.d.comb += [
            probe.from_y.eq(from_y),
            probe.y_only.eq(mode.y_only),
            probe.last.eq(s_axis.tlast),
            probe.early_last.eq(early),
            probe.late_last.eq(too_long),
            probe.no_model.eq(self.no_model & ~bad),
            probe.refused.eq(self.no_model | bad),
        ]
        return m

    def _take_masks(self, m: Module, taken: Any, second: Signal, full: Any) -> None:
        """Load each word with the mask after it. Unknown states become +1, which a tie keeps."""
        load, s_axis = self.load, self.s_axis
        m.d.sync += load.unknown.eq(s_axis.tdata)
        with m.If(taken):
            m.d.sync += [
                load.data.eq(Mux(second, load.data, 0) | s_axis.tdata),
                second.eq(~self.ends & (full | ~second)),
            ]
