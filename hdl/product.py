"""The engine of a product-unit memory."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, signed
from amaranth.lib import memory

from assocore.hdl.dot import DotProducts
from assocore.hdl.engine import Engine
from assocore.hdl.faults import DeadNeurons
from assocore.hdl.pipeline import (
    AddressGenerator,
    accumulate,
    delay,
    in_range,
    register,
    split,
    stages,
    wire,
)
from assocore.spec.config import ProductConfig
from assocore.spec.faults import HIDDEN_ROW, LAYER_ROW, Store
from assocore.spec.layout import ceil_div, log2


class ProductEngine(Engine):
    """One step from x to y, in two stages that overlap; see ``ProductConfig.cycles``.

    The first stage sums the phases of ``outs`` hidden units, ``ins`` inputs a cycle, and looks up
    their cosines. While it does the next group, the second adds those activations, times the output
    weights, to ``ins`` outputs a cycle. The next probe follows without a gap. ``at[t]`` below is
    the read that began t cycles ago.
    """

    def __init__(self, config: ProductConfig) -> None:
        self.config = config
        super().__init__(config)

    def elaborate(self, platform: Any) -> Module:
        m, config = self._module(), self.config
        exponents, weights = self._stores[Store.EXPONENTS], self._stores[Store.WEIGHTS]
        phase_bits = config.phase_bits + config.gain_shift
        m.submodules.phase_sweep = first = AddressGenerator(*config.groups, config.buffers)
        m.submodules.output_sweep = second = AddressGenerator(*config.groups, config.buffers)
        m.submodules.phase_dot = phase_dot = DotProducts(
            config.exponent_format,
            config.outs,
            config.ins,
            gains=config.faults,
            noise=config.noise,
            wrap_bits=phase_bits,
        )
        m.submodules.output_dot = output_dot = DotProducts(
            config.format,
            config.ins,
            config.outs,
            gains=config.faults,
            noise=config.noise,
            factor_bound=config.activation_bound,
        )
        self._drive_address(m, first, exponents)
        self._connect_weights(m, exponents, phase_dot)
        self._drive_address(m, second, weights)
        self._connect_weights(m, weights, output_dot, turn=True)

        at = stages(m, first.at, exponents.latency + phase_dot.latency + 2, "phase_at")
        states = self._read_source(m, at[exponents.latency - 2], LAYER_ROW["x"])
        present = in_range(at[exponents.latency - 1].read, config.ins, config.n)
        m.d.comb += phase_dot.enable.eq(register(m, ~states & present, "minus"))
        phases = self._phases(m, phase_dot, at[-4], phase_bits)
        self._activate(m, phases, at, output_dot)

        # The second stage's first window meets the first activations.
        due = at[-2 - weights.latency]
        m.d.comb += [
            first.start.eq(self.recall.start),
            first.buffer.eq(self.recall.buffer),
            second.start.eq(due.last & (due.group == 0)),
            second.buffer.eq(due.buffer),
        ]
        self._sort_errors(m, {Store.EXPONENTS: first.at, Store.WEIGHTS: second.at})
        out_at = stages(m, second.at, weights.latency + output_dot.latency + 1, "output_at")
        totals = self._accumulate(m, output_dot, out_at)
        self._answer(m, totals, out_at[-1], phases, at[-1], output_dot)
        return m

    def _phases(self, m: Module, dot: DotProducts, at: Any, bits: int) -> list[Any]:
        """Steps of the cosine table, two cycles after ``at``. Starting at half a step rounds."""
        spare = bits - self.config.table_bits
        half_step = 1 << spare >> 1 if spare > 0 else 0
        return [
            accumulate(m, partial, at.first, half_step, bits, f"_phase{unit}").shift_right(spare)
            for unit, partial in enumerate(dot.sums)
        ]

    def _activate(self, m: Module, phases: list[Any], at: list[Any], dot: DotProducts) -> None:
        """Look up the phases of ``at[-2]``, and hold the cosines while the group is in use."""
        config = self.config
        table: Any = memory.Memory(
            shape=dot.factors[0].shape(), depth=len(config.cosine), init=config.cosine
        )
        m.submodules.cosine = table
        for phase, factor in zip(phases, dot.factors, strict=True):
            port = table.read_port()
            m.d.comb += [port.addr.eq(phase), port.en.eq(at[-2].last), factor.eq(port.data)]
        enable = in_range(at[-2].group, config.outs, config.hidden)
        if config.faults:
            enable &= ~self._dead(m, config.outs, HIDDEN_ROW, at[-2 - DeadNeurons.latency].group)
        with m.If(at[-2].last):
            m.d.sync += dot.enable.eq(enable)

    def _accumulate(self, m: Module, dot: DotProducts, at: list[Any]) -> list[Signal]:
        """The running sums of the outputs of ``at[-1]``; each comes round once a group."""
        bits, (_, reads) = self.config.sum_bits, self.config.groups
        totals = [
            Signal(signed(bits), name=f"total{column}", reset_less=True)
            for column in range(self.config.ins)
        ]
        # What a sum meets waits in a register of its own, which is cleared for the first group.
        running = [Signal.like(total, name=f"running{at}") for at, total in enumerate(totals)]
        added = [
            wire(m, before + partial, f"added{column}")
            for column, (before, partial) in enumerate(zip(running, dot.sums, strict=True))
        ]
        if reads == 1:
            earlier = added
        elif self.config.sums_in_registers:
            earlier = [delay(m, total, reads - 2, total.name) for total in totals]
        else:
            ram: Any = memory.Memory(shape=bits * len(totals), depth=reads, init=[])
            m.submodules.running = ram
            writer = ram.write_port()
            reader = ram.read_port()
            m.d.comb += [
                writer.addr.eq(at[-1].read),
                writer.data.eq(Cat(totals)),
                writer.en.eq(at[-1].valid),
                reader.addr.eq(at[-4].read),
            ]
            earlier = split(reader.data, bits)
        opening = register(m, at[-4].group == 0, "opening")
        for total, new, waiting, before in zip(totals, added, running, earlier, strict=True):
            m.d.sync += [total.eq(new), waiting.eq(Mux(opening, 0, before))]
        return totals

    def _answer(
        self,
        m: Module,
        totals: list[Signal],
        at: Any,
        phases: list[Any],
        hidden: Any,
        dot: DotProducts,
    ) -> None:
        """Write y from the totals of the last group, which belong to ``at``."""
        config, update = self.config, self._states.update
        answering = wire(
            m, at.valid & at.final & (at.read < ceil_div(config.p, config.ins)), "answering"
        )
        states = [~total[-1] for total in totals]
        m.d.sync += [update.en.eq(answering), update.index.eq(at.read), update.data.eq(Cat(states))]
        m.d.sync += [update.buffer.eq(at.buffer), self.recall.done.eq(at.last & at.final)]
        m.d.comb += [self.recall.converged.eq(1), self.recall.half_steps.eq(1)]
        if not config.trace:
            return
        # The hidden units are shown late, so that the next probe's follow these outputs.
        hidden = stages(m, hidden, dot.latency, "hidden_at")[-1]
        steps = [delay(m, one, dot.latency + 1, f"step{unit}") for unit, one in enumerate(phases)]
        cosines = [delay(m, one, dot.latency, f"cosine{at}") for at, one in enumerate(dot.factors)]
        units = wire(
            m, Mux(hidden.last, in_range(hidden.group, config.outs, config.hidden), 0), "units"
        )
        outputs = wire(m, Mux(answering, in_range(at.read, config.ins, config.p), 0), "outputs")
        self._drive_beat(
            m,
            hidden.last | answering,
            Mux(answering, Const(LAYER_ROW["y"]), HIDDEN_ROW),
            Mux(
                answering,
                at.read.shift_left(log2(config.ins)),
                hidden.group.shift_left(log2(config.outs)),
            ),
        )
        self._drive_trace(m, "phases", steps, units)
        self._drive_trace(m, "activations", cosines, units)
        self._drive_trace(m, "sums", totals, outputs)
        self._drive_trace(m, "states", states, outputs)
