"""The engine of a best-match memory."""

from typing import Any

from amaranth import Const, Module, Mux, Signal, signed
from amaranth.lib.wiring import In, Out

from assocore.hdl.best import BestSum
from assocore.hdl.dot import DotProducts
from assocore.hdl.engine import Engine, match_port
from assocore.hdl.pipeline import (
    AddressGenerator,
    accumulate,
    delay,
    in_range,
    is_less,
    register,
    stages,
    wire,
)
from assocore.spec.faults import HIDDEN_ROW, LAYER_ROW, Store
from assocore.spec.layout import log2
from assocore.spec.nearest_config import NearestConfig


class NearestEngine(Engine):
    """Scores every slot, keeps the best, and then copies its answer into layer y.

    The three stages only feed forward. The first sums ``outs`` keys at a time, ``ins`` inputs a
    cycle, without a gap between groups or between probes; see ``NearestConfig.cycles``.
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
        at, ahead = self._score(m, best)
        ends = wire(m, at[-1].last & at[-1].final, "ends")
        searched = stages(m, ends, best.latency, "ends")[-1]
        # The search goes on with the next probe, so its result is kept.
        with m.If(searched):
            found = register(m, best.found, "found")
            row = register(m, Mux(best.found, best.row, -1), "row", self.match.row.shape())
            whole = best.best.shift_right(config.gain_shift)
            score = register(m, Mux(best.found, whole, 0), "score", self.match.score.shape())
        buffer = delay(m, at[-1].buffer, best.latency, "searched_buffer")
        word, *_, copied = self._answer(m, searched, buffer, found, row)
        self._judge(m, copied, found, row, score)
        self._sort_errors(m, {Store.WEIGHTS: at[0], Store.THRESHOLDS: ahead, Store.ANSWERS: word})
        m.d.comb += [self.recall.half_steps.eq(1), self.recall.converged.eq(1)]
        return m

    def _score(self, m: Module, best: BestSum) -> tuple[list[Any], Any]:
        """Give ``best`` the sums of ``at[-1]``. Return ``at``, and where thresholds are read."""
        config, keys = self.config, self._stores[Store.WEIGHTS]
        m.submodules.sweep = addresses = AddressGenerator(*config.groups, config.buffers)
        m.submodules.dot = dot = DotProducts(
            config.format, config.outs, config.ins, gains=config.faults, noise=config.noise
        )
        at = stages(m, addresses.at, keys.latency + dot.latency + 1, "at")
        m.d.comb += [addresses.start.eq(self.recall.start), addresses.buffer.eq(self.recall.buffer)]
        self._drive_address(m, addresses, keys)
        self._connect_weights(m, keys, dot)
        inputs, x = at[: keys.latency + 1], Const(LAYER_ROW["x"], 1)
        present = None
        if config.n % config.ins:
            present = register(m, in_range(inputs[-3].read, config.ins, config.n), "source_present")
        self._drive_inputs(m, dot, inputs, x, x, present)

        heads = self._stores[Store.THRESHOLDS]
        ahead, coming, added = at[-3 - heads.latency], at[-3], at[-1]
        m.d.comb += [heads.read.eq(ahead.valid & ahead.first), heads.column_group.eq(ahead.group)]
        # A fault can mark as used the filling after the last slot.
        slots = wire(m, in_range(coming.group, config.outs, config.keys), "slots")
        for row, (field, partial) in enumerate(zip(heads.fields[0], dot.sums, strict=True)):
            start = field[1:].as_signed().shift_left(config.gain_shift) if config.thresholds else 0
            total = accumulate(m, partial, coming.first, start, signed(config.sum_bits), str(row))
            with m.If(coming.first):
                used = register(m, field[0] & slots[row], f"used{row}")
            m.d.comb += [best.sums[row].eq(total), best.used[row].eq(delay(m, used, 1, used.name))]
        m.d.comb += [best.valid.eq(added.last), best.group.eq(added.group)]
        if config.trace:
            self._drive_beat(m, added.last, HIDDEN_ROW, added.group.shift_left(log2(config.outs)))
            shown = wire(m, Mux(added.last, best.used, 0), "shown")
            self._drive_trace(m, "sums", list(best.sums), shown)
        return at, ahead

    def _answer(self, m: Module, searched: Signal, buffer: Any, found: Signal, row: Signal) -> Any:
        """Copy the winner's answer a word a cycle, or zeros if no slot is used.

        Return the positions from the read of a word to its copying.
        """
        config, answers, update = self.config, self._stores[Store.ANSWERS], self._states.update
        m.submodules.words = words = AddressGenerator(1, config.state_words("y"), config.buffers)
        *_, at = positions = stages(m, words.at, answers.latency, "word_at")
        was_found = delay(m, found, answers.latency, "found")
        m.d.comb += [
            words.start.eq(searched),
            words.buffer.eq(buffer),
            answers.read.eq(words.at.valid & found),
            answers.row_group.eq(words.at.read),
            answers.column_group.eq(row[:-1]),
            update.en.eq(at.valid),
            update.buffer.eq(at.buffer),
            update.index.eq(at.read),
            update.data.eq(Mux(was_found, answers.fields[0][0], 0)),
            self.recall.done.eq(at.last),
        ]
        return positions

    def _judge(self, m: Module, at: Any, found: Signal, row: Signal, score: Signal) -> None:
        """The match, as late as the word ``at``. An answer beyond repair is not accepted."""
        answers = self._stores[Store.ANSWERS]
        accepted = delay(m, found & ~is_less(score, self.min_score), answers.latency, "accepted")
        if self.config.protected:
            lost = Signal()
            m.d.sync += lost.eq(lost & ~at.first | answers.errors.detected)
            accepted &= ~lost
        m.d.comb += [
            self.match.row.eq(delay(m, row, answers.latency, "row")),
            self.match.score.eq(delay(m, score, answers.latency, "score")),
            self.match.accepted.eq(accepted),
        ]
