"""The best of a run of sums."""

from typing import Any, NamedTuple

from amaranth import Cat, Const, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.pipeline import delay, index_bits, is_less, register, stages, wire
from assocore.spec.layout import log2


class _Candidate(NamedTuple):
    used: Any
    sum: Any
    row: Any

    def beats(self, lower: "_Candidate") -> Any:
        """Whether it takes the place of one in a lower row, which wins a tie."""
        return self.used & (~lower.used | is_less(lower.sum, self.sum))


class BestSum(wiring.Component):
    """Finds the highest of the ``sums`` that are ``used``; a tie goes to the lowest row.

    ``count`` sums come with each ``valid``, in groups that count up from 0. ``latency`` cycles
    after a group, ``found``, ``best`` and ``row`` are for all up to it. Group 0 starts afresh, so a
    group can come in every cycle, also from one run to the next.
    """

    valid: Signal
    group: Signal
    used: Signal
    sums: list[Signal]
    found: Signal
    best: Signal
    row: Signal

    def __init__(self, groups: int, count: int, bits: int) -> None:
        self.latency = log2(count) + 1
        super().__init__(
            {
                "valid": In(1),
                "group": In(index_bits(groups)),
                "used": In(count),
                "sums": In(signed(bits)).array(count),
                "found": Out(1),
                "best": Out(signed(bits)),
                "row": Out(index_bits(groups) + log2(count)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        level = [_Candidate(*pair, Const(0, 0)) for pair in zip(self.used, self.sums, strict=True)]
        while len(level) > 1:
            pairs = enumerate(zip(level[::2], level[1::2], strict=True))
            level = [_winner(m, lower, upper, f"{len(level)}_{at}") for at, (lower, upper) in pairs]
        (winner,), rounds = level, self.latency - 1
        group = delay(m, self.group, rounds, "group")
        valid = stages(m, self.valid, rounds, "valid")[-1]
        better = (group == 0) | winner.beats(_Candidate(self.found, self.best, self.row))
        with m.If(wire(m, valid & better, "leads")):
            found = register(m, winner.used, "any_used")
            best = register(m, winner.sum, "best_sum")
            row = register(m, Cat(winner.row, group), "best_row")
        m.d.comb += [self.found.eq(found), self.best.eq(best), self.row.eq(row)]
        return m


def _winner(m: Module, lower: _Candidate, upper: _Candidate, name: str) -> _Candidate:
    """The better of two neighbours, a cycle later."""
    wins = wire(m, upper.beats(lower), f"upper_wins{name}")
    below = [Mux(wins, upper.row, lower.row)] if len(lower.row) else []
    return _Candidate(
        register(m, lower.used | upper.used, f"used{name}"),
        register(m, Mux(wins, upper.sum, lower.sum), f"sum{name}"),
        register(m, Cat(*below, wins), f"row{name}"),
    )
