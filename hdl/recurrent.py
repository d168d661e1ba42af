"""The datapath that a BAM and a Hopfield network share."""

from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, signed

from assocore.hdl.dot import DotProducts
from assocore.hdl.engine import Engine
from assocore.hdl.pipeline import AddressGenerator, accumulate, in_range, register, stages, wire
from assocore.spec.config import RecurrentConfig
from assocore.spec.faults import LAYER_ROW, Store
from assocore.spec.layout import log2


@dataclass(frozen=True)
class Datapath:
    """``at[t]`` is the read that began t cycles ago; a group's ``totals`` stand at ``at[-3]``.

    ``to_x`` is the layer of the state RAM that is being written. The other is being read.
    With a mask, ``partial`` says that this half-step has read an unknown state.
    """

    addresses: AddressGenerator
    dot: DotProducts
    at: list[Any]
    to_x: Signal
    totals: list[Signal]
    partial: Signal | None


class RecurrentEngine(Engine):
    """Half-steps from one layer of the state RAM into the other, and back.

    A half-step sums ``outs`` neurons at a time, ``ins`` inputs a cycle, without a gap between
    groups; see ``RecurrentConfig.half_step_cycles``.
    """

    def __init__(self, config: RecurrentConfig) -> None:
        self.config = config
        super().__init__(config)

    def _row(self, layer: Any) -> Any:
        """The number that thresholds, faults and the trace have for a layer of the state RAM."""
        return layer if self.config.memory.bidirectional else Const(LAYER_ROW["y"], 1)

    def _datapath(self, m: Module) -> Datapath:
        """The sums. The states that they will replace are read too, and come with the totals."""
        config = self.config
        weights = self._stores[Store.WEIGHTS]
        into_x, into_y = config.groups("x"), config.groups("y")
        m.submodules.sweep = addresses = AddressGenerator(*map(max, into_x, into_y))
        m.submodules.dot = dot = DotProducts(
            config.format, config.outs, config.ins, gains=config.faults, noise=config.noise
        )
        to_x = Signal()
        summed = weights.latency + dot.latency
        at = stages(m, addresses.at, summed + 3, "at")

        self._drive_address(m, addresses, weights)
        self._connect_weights(m, weights, dot)
        m.d.comb += [
            addresses.last_group.eq(Mux(to_x, into_x[0] - 1, into_y[0] - 1)),
            addresses.last_read.eq(Mux(to_x, into_x[1] - 1, into_y[1] - 1)),
            weights.transposed.eq(to_x),
        ]
        inputs, present = at[: weights.latency + 1], None
        if config.n % config.ins or config.p % config.ins:
            present = self._present(m, inputs[-3].read, config.ins, ~to_x, "source_present")
        any_unknown = self._drive_inputs(m, dot, inputs, ~to_x, self._row(~to_x), present)
        partial = Signal(name="partial") if config.mask else None
        if partial is not None:
            with m.If(any_unknown):
                m.d.sync += partial.eq(1)
            with m.If(addresses.start):
                m.d.sync += partial.eq(0)
        totals = self._accumulate(m, dot, at[: summed + 1], to_x)
        previous = self._states.previous
        m.d.comb += [
            previous.en.eq(at[summed - 1].last),
            previous.layer.eq(to_x),
            previous.index.eq(at[summed - 1].group),
        ]
        return Datapath(addresses, dot, at, to_x, totals, partial)

    def _present(self, m: Module, group: Any, count: int, in_x: Any, name: str) -> Any:
        """Which of a group of ``count`` neurons exist, a cycle later."""
        n, p = self.config.n, self.config.p
        if n % count == p % count == 0:
            return wire(m, (1 << count) - 1, name)
        mask = Mux(in_x, in_range(group, count, n), in_range(group, count, p))
        return register(m, mask, name, count)

    def _accumulate(self, m: Module, dot: DotProducts, at: list[Any], to_x: Signal) -> list[Signal]:
        """Add up the partial sums of ``at[-1]``, from the thresholds on."""
        starts: list[Any] = [0] * self.config.outs
        if store := self._stores.get(Store.THRESHOLDS):
            ahead = at[-2 - store.latency]
            m.d.comb += [
                store.read.eq(ahead.valid & ahead.first),
                store.row_group.eq(self._row(to_x)),
                store.column_group.eq(ahead.group),
            ]
            shift = self.config.gain_shift
            starts = [field.as_signed().shift_left(shift) for field in store.fields[0]]
        shape = signed(self.config.sum_bits)
        return [
            accumulate(m, partial, at[-2].first, start, shape, str(row))
            for row, (start, partial) in enumerate(zip(starts, dot.sums, strict=True))
        ]

    def _decide(self, m: Module, path: Datapath, **earlier: Any) -> list[Signal]:
        """Write the new states, and say a cycle later if they differ from each of ``earlier``.

        Those are states at ``at[-2]``, named for their answers. A tie keeps the first of them.
        """
        outs, update, old = self.config.outs, self._states.update, next(iter(earlier.values()))
        at, to_x, totals = path.at[-4:], path.to_x, path.totals
        tied = register(m, Cat(total == 0 for total in totals), "tied")
        positive = register(m, Cat(~total[-1] for total in totals), "not_negative")
        present = self._present(m, at[1].group, outs, to_x, "target_present")
        new = wire(m, tied & old | ~tied & positive, "new_states")
        m.d.sync += [
            update.en.eq(at[2].last),
            update.index.eq(at[2].group),
            update.data.eq(new),
        ]
        m.d.comb += update.layer.eq(to_x)
        if self.config.trace:
            shown = wire(m, Mux(at[2].last, present, 0), "shown")
            self._drive_beat(m, at[2].last, self._row(to_x), at[2].group.shift_left(log2(outs)))
            sums = [register(m, total, f"sum{row}") for row, total in enumerate(totals)]
            self._drive_trace(m, "sums", sums, shown)
            self._drive_trace(m, "states", list(new), shown)
        return [
            register(m, at[2].last & ((new ^ states) & present).any(), name)
            for name, states in earlier.items()
        ]

    def _control(
        self, m: Module, path: Datapath, changes: Signal, *, first_may_end: bool, stop: Any = None
    ) -> None:
        """Go on until a half-step has no ``changes``, ends with ``stop`` high, or is the limit."""
        recall, addresses, to_x = self.recall, path.addresses, path.to_x
        changed = Signal()
        at_limit = register(m, recall.half_steps == recall.max_half_steps, "at_limit")
        moved: Any = changed | changes
        certain: Any = 0
        if path.partial is not None:
            # An unknown state changes when it is computed: in this step, or else in the next.
            moved, certain = (
                (moved | path.partial, certain) if first_may_end else (moved, path.partial)
            )
        moving = wire(m, moved, "moving")
        m.d.sync += changed.eq(moving)
        going = moving & ~at_limit
        with m.If(recall.start):
            m.d.comb += addresses.start.eq(1)
            m.d.sync += [
                to_x.eq(recall.from_y),
                recall.half_steps.eq(1),
                changed.eq(not first_may_end),
            ]
        with m.If(stages(m, wire(m, path.at[-2].last & path.at[-2].final, "ends"), 1, "ends")[-1]):
            with m.If(going if stop is None else going & ~stop):
                m.d.comb += addresses.start.eq(1)
                m.d.sync += [
                    to_x.eq(~to_x),
                    recall.half_steps.eq(recall.half_steps + 1),
                    changed.eq(certain),
                ]
            with m.Else():
                m.d.comb += recall.done.eq(1)
                m.d.sync += recall.converged.eq(~moving)
