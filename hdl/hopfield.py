"""The engine of a Hopfield network."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Cat, Module, Mux, Signal

from assocore.hdl.pipeline import delay, register, select, split, widen, wire
from assocore.hdl.recurrent import Datapath, RecurrentEngine
from assocore.spec.faults import Store
from assocore.spec.layout import log2


class HopfieldEngine(RecurrentEngine):
    """Steps until a state equals the last one or the one before that, or until the limit.

    The two layers of the state RAM take turns: a step reads one, and overwrites in the other the
    state of two steps before.
    """

    def elaborate(self, platform: Any) -> Module:
        m = self._module()
        path = self._datapath(m)
        old = delay(m, self._cross_diagonal(m, path), path.dot.latency + 1, "old")
        older = register(m, self._states.previous.data, "older")
        changes, strays = self._decide(m, path, changes=old, strays=older)
        # The first step has no state of two steps before, so it counts as differing from it.
        strayed = Signal()
        straying = wire(m, strayed | strays, "straying")
        # Nor does any state equal a probe that has unknown bits.
        differs = self.recall.start if path.partial is None else self.recall.start | path.partial
        m.d.sync += strayed.eq(Mux(path.addresses.start, differs, straying))
        self._control(m, path, changes, first_may_end=True, stop=~straying)
        # The answer is in whichever layer was written last.
        update, fetch, written = self._states.update, self._states.fetch, []
        for buffer in range(self.config.buffers):
            with m.If(update.en & (update.buffer == buffer)):
                written.append(register(m, update.layer, f"written{buffer}"))
        m.d.comb += fetch.layer.eq(select(written, fetch.buffer))
        return m

    def _cross_diagonal(self, m: Module, path: Datapath) -> Signal:
        """Zero each neuron's weight to itself, after any faults, and keep the state that it meets.

        A group's states hold from the cycle after its read of the diagonal until the next group's.
        """
        outs, ins, dot = self.config.outs, self.config.ins, path.dot
        weights = self._stores[Store.WEIGHTS]
        at, part_bits = path.at[weights.latency - 1], log2(ins // outs)
        group = widen(at.group, len(at.group) + part_bits + 1)
        crossing = wire(m, at.read == group[part_bits:], "crossing")
        parts = [group[:part_bits] == part for part in range(ins // outs)] if part_bits else [1]
        diagonal = register(m, Cat(crossing & part for part in parts), "diagonal")
        for term in range(ins):
            row, here = term % outs, diagonal[term // outs]
            if self.config.format.has_zero:
                m.d.comb += dot.codes[row][term].eq(Mux(here, 0, weights.fields[row][term]))
            else:
                lost = weights.lost[row][term] if weights.marks_lost else 0
                m.d.comb += dot.masked[row][term].eq(here | lost)
        met = zip(diagonal, split(~dot.negate, outs), strict=True)
        with m.If(register(m, crossing, "crossed")):
            return register(m, reduce(or_, (Mux(here, states, 0) for here, states in met)), "own")
