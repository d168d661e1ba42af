"""The engine of a best-match memory."""

from typing import Any

from amaranth import Const, Module, Mux, Signal, signed
from amaranth.lib.wiring import In, Out

from assocore.hdl.best import BestSum
from assocore.hdl.dot import DotProducts
from assocore.hdl.engine import Engine, match_port
from assocore.hdl.pipeline import AddressGenerator, in_range, register, stages, wire
from assocore.spec.faults import HIDDEN_ROW, LAYER_ROW, Store
from assocore.spec.layout import log2
from assocore.spec.nearest_config import NearestConfig


class NearestEngine(Engine):
    """Scores every slot, keeps the best, and then copies its answer into layer y.

    The three stages only feed forward. The first sums ``outs`` keys at a time, ``ins`` inputs a
    cycle, without a gap between groups; see ``NearestConfig.cycles``.
    """

    min_score: Signal
    match: Any

    def __init__(self, config: NearestConfig) -> None:
        self.config = config
        least = In(signed(32 * config.score_words))
        super().__init__(config, {"min_score": least, "match": Out(match_port(config))})

    def elaborate(self, platform: Any) -> Module:
        m, config = self._module(), self.config
        m.submodules.search = best = BestSum(config.groups[0], config.outs, config.sum_bits)
        at = self._score(m, best)
        ends = wire(m, at.last & at.final, "ends")
        searched = stages(m, ends, best.latency, "ends")[-1]
        self._answer(m, best, searched)
        self._judge(m, best, searched)
        m.d.comb += [self.recall.half_steps.eq(1), self.recall.converged.eq(1)]
        return m

    def _score(self, m: Module, best: BestSum) -> Any:
        """Give ``best`` each group's sums. Return the position of the last read in them."""
        config, keys = self.config, self._stores[Store.WEIGHTS]
        m.submodules.sweep = addresses = AddressGenerator(*config.groups)
        m.submodules.dot = dot = DotProducts(
            config.format, config.outs, config.ins, gains=config.faults, noise=config.noise
        )
        at = stages(m, addresses.at, keys.latency + dot.latency + 1, "at")
        m.d.comb += addresses.start.eq(self.recall.start)
        self._drive_address(m, addresses, keys)
        self._connect_weights(m, keys, dot)
        inputs, x = at[: keys.latency + 1], Const(LAYER_ROW["x"], 1)
        present = None
        if config.n % config.ins:
            present = register(m, in_range(inputs[-3].read, config.ins, config.n), "source_present")
        self._drive_inputs(m, dot, inputs, x, x, present)

        heads = self._stores[Store.THRESHOLDS]
        ahead, adding, added = at[-2 - heads.latency], at[-2], at[-1]
        m.d.comb += [heads.read.eq(ahead.valid & ahead.first), heads.column_group.eq(ahead.group)]
        # A fault can mark as used the filling after the last slot.
        slots = wire(m, in_range(adding.group, config.outs, config.keys), "slots")
        for row, (field, partial) in enumerate(zip(heads.fields[0], dot.sums, strict=True)):
            start = field[1:].as_signed().shift_left(config.gain_shift) if config.thresholds else 0
            total = Signal(signed(config.sum_bits), name=f"total{row}", reset_less=True)
            m.d.sync += total.eq(Mux(adding.first, start, total) + partial)
            with m.If(adding.first):
                used = register(m, field[0] & slots[row], f"used{row}")
            m.d.comb += [best.sums[row].eq(total), best.used[row].eq(used)]
        m.d.comb += [best.valid.eq(added.last), best.group.eq(added.group)]
        if config.trace:
            self._drive_beat(m, added.last, HIDDEN_ROW, added.group.shift_left(log2(config.outs)))
            shown = wire(m, Mux(added.last, best.used, 0), "shown")
            self._drive_trace(m, "sums", list(best.sums), shown)
        return added

    def _answer(self, m: Module, best: BestSum, searched: Signal) -> None:
        """Copy the winner's answer a word a cycle, or zeros if no slot is used."""
        answers, update = self._stores[Store.ANSWERS], self._states.update
        m.submodules.words = words = AddressGenerator(1, self.config.state_words("y"))
        at = stages(m, words.at, answers.latency, "word_at")[-1]
        m.d.comb += [
            words.start.eq(searched),
            answers.read.eq(words.at.valid & best.found),
            answers.row_group.eq(words.at.read),
            answers.column_group.eq(best.row),
            update.en.eq(at.valid),
            update.layer.eq(LAYER_ROW["y"]),
            update.index.eq(at.read),
            update.data.eq(Mux(best.found, answers.fields[0][0], 0)),
            self.recall.done.eq(at.last),
        ]

    def _judge(self, m: Module, best: BestSum, searched: Signal) -> None:
        """The host may move the threshold while a result waits, so the verdict is kept."""
        score = wire(m, best.best.shift_right(self.config.gain_shift), "best_score")
        m.d.comb += [
            self.match.row.eq(Mux(best.found, best.row, -1)),
            self.match.score.eq(Mux(best.found, score, 0)),
        ]
        with m.If(searched):
            m.d.sync += self.match.accepted.eq(best.found & (score >= self.min_score))
        if self.config.protected:
            with m.If(self._stores[Store.ANSWERS].errors.detected):
                m.d.sync += self.match.accepted.eq(0)
