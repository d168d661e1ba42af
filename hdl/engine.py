"""What the engines of all kinds of memory have in common."""

from collections.abc import Mapping
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.addresses import skewed
from assocore.hdl.dot import DotProducts
from assocore.hdl.faults import DeadNeurons, fault_settings
from assocore.hdl.pipeline import AddressGenerator, delay, register, select, wire
from assocore.hdl.protection import ERRORS
from assocore.hdl.scrubber import scrub_port
from assocore.hdl.states import StateRam, load_port, read_port
from assocore.hdl.store import TileStore, host_port
from assocore.quant.packing import Words
from assocore.quant.tiles import TILE
from assocore.spec.core import CoreConfig
from assocore.spec.faults import GAIN_SHIFT, Store
from assocore.spec.layout import log2


def recall_port(config: CoreConfig) -> wiring.Signature:
    """``start`` and ``done`` are pulses, and ``buffer`` and ``from_y`` come with the first.

    The outcome stands in the cycle after ``done``; in a recurrent engine, until the next start.
    """
    return wiring.Signature(
        {
            "start": Out(1),
            "buffer": Out(log2(config.buffers)),
            "from_y": Out(1),
            "max_half_steps": Out(16),
            "done": In(1),
            "converged": In(1),
            "half_steps": In(16 if config.memory.recurrent else 1),
        }
    )


def trace_port(config: CoreConfig) -> wiring.Signature:
    fields = {field.name: Out(field.width) for field in config.trace_fields}
    return wiring.Signature({"valid": Out(1), **fields})


def match_port(config: CoreConfig) -> wiring.Signature:
    """The best key, or the row -1, in the cycle after ``done``."""
    row = signed(config.stores[Store.ANSWERS].columns.bit_length() + 1)
    score = signed(config.sum_bits - config.gain_shift)
    return wiring.Signature({"row": Out(row), "score": Out(score), "accepted": Out(1)})


class Engine(wiring.Component):
    """Recalls the probe that ``load`` wrote, and leaves the result in its buffer for ``fetch``.

    Starts must be ``config.start_interval`` apart. There is a host port for each store, named
    after it. With protection, ``errors`` is part of a recall's outcome, and ``scrub`` reaches all
    the scrubbers.
    """

    recall: Any
    load: Any
    fetch: Any
    faults: Any
    trace: Any
    errors: Any
    scrub: Any

    def __init__(self, config: CoreConfig, own_ports: dict[str, Any] | None = None) -> None:
        self._config = config
        self._slots = config.site_slots
        self._states = StateRam(config)
        self._stores = {
            store: TileStore(layout, self._slots, config.fault_kinds)
            for store, layout in config.stores.items()
        }
        ports = {
            "recall": In(recall_port(config)),
            "load": In(load_port(config)),
            "fetch": In(read_port(config)),
            **{str(store): In(host_port(layout)) for store, layout in config.stores.items()},
        }
        if config.faults:
            ports["faults"] = In(fault_settings(self._slots))
        if config.trace:
            ports["trace"] = Out(trace_port(config))
        if config.protected:
            ports |= {"errors": Out(ERRORS), "scrub": In(scrub_port(len(config.stores)))}
        super().__init__(ports | (own_ports or {}))

    def preload(self, tiles: Mapping[Store, Words]) -> None:
        """Let the RAMs of these stores start with these tiles."""
        for store, words in tiles.items():
            self._stores[store].images = self._config.stores[store].to_banks(words)

    def _module(self) -> Module:
        """A module with the state RAM and the stores, wired to the ports."""
        m = Module()
        m.submodules.states = self._states
        wiring.connect(m, wiring.flipped(self.load), self._states.load)
        wiring.connect(m, wiring.flipped(self.fetch), self._states.fetch)
        for name, store in self._stores.items():
            m.submodules[str(name)] = store
            wiring.connect(m, wiring.flipped(getattr(self, str(name))), store.host)
            if self._slots:
                wiring.connect(m, wiring.flipped(self.faults), store.faults)
        if self._config.protected:
            self._connect_scrubbers(m)
        if self._config.memory.recurrent:
            self._follow_one_recall(m)
        return m

    def _connect_scrubbers(self, m: Module) -> None:
        for index, store in enumerate(self._stores.values()):
            for name, member in self.scrub.signature.members.items():
                ours, theirs = getattr(self.scrub, name), getattr(store.scrub, name)
                m.d.comb += theirs.eq(ours) if member.flow == In else ours[index].eq(theirs)

    def _follow_one_recall(self, m: Module) -> None:
        """All that a recurrent engine does belongs to the recall that started last."""
        states, recall = self._states, self.recall
        with m.If(recall.start):
            buffer = register(m, recall.buffer, "buffer")
        m.d.comb += [p.buffer.eq(buffer) for p in (states.source, states.previous, states.update)]
        with m.If(recall.start | recall.done):
            m.d.sync += states.owned.eq(recall.start << recall.buffer)
        m.d.comb += states.first.eq(register(m, recall.half_steps == 1, "first"))
        if self._config.protected:
            met = self.errors.as_value()
            for store in self._stores.values():
                met |= store.errors.as_value()
            m.d.sync += self.errors.eq(Mux(recall.start, 0, met))

    def _sort_errors(self, m: Module, reads: dict[Store, Any]) -> None:
        """Where recalls overlap, give each its own errors. ``reads`` has each store's position."""
        if not self._config.protected:
            return
        owners = {
            store: delay(m, reads[name].buffer, store.error_latency, f"{name}_owner")
            for name, store in self._stores.items()
        }
        sorted_errors = []
        for buffer in range(self._config.buffers):
            kept = Signal(ERRORS.size, name=f"errors{buffer}", reset_less=True)
            met: Any = kept
            for store, owner in owners.items():
                met |= Mux(owner == buffer, store.errors.as_value(), 0)
            sorted_errors.append(wire(m, met, f"met{buffer}"))
            opens = self.recall.start & (self.recall.buffer == buffer)
            m.d.sync += kept.eq(Mux(opens, 0, sorted_errors[-1]))
        m.d.sync += self.errors.eq(select(sorted_errors, self._states.update.buffer))

    def _drive_address(self, m: Module, addresses: AddressGenerator, store: TileStore) -> None:
        m.d.comb += [
            store.read.eq(addresses.at.valid),
            store.row_group.eq(addresses.at.group),
            store.column_group.eq(addresses.at.read),
        ]

    def _connect_weights(
        self, m: Module, store: TileStore, dot: DotProducts, *, turn: bool = False
    ) -> None:
        """Give the store's window to the dot products: its rows to theirs, or its columns."""
        pairs = [(store.fields, dot.codes)] + ([(store.gains, dot.gains)] if self._slots else [])
        if store.marks_lost:
            pairs.append((store.lost, dot.masked))
        for row, shifts in enumerate(dot.shifts if store.layout.shift_bits else ()):
            for tile, shift in enumerate(shifts):
                down, across = (tile, row // TILE) if turn else (row // TILE, tile)
                m.d.comb += shift.eq(store.shifts[down][across])
        for window, inputs in pairs:
            for row, values in enumerate(window):
                for column, value in enumerate(values):
                    m.d.comb += (inputs[column][row] if turn else inputs[row][column]).eq(value)

    def _read_source(self, m: Module, at: Any, layer: Any) -> Any:
        """The states that position ``at`` reads, a cycle later."""
        source = self._states.source
        m.d.comb += [source.en.eq(at.valid), source.layer.eq(layer), source.index.eq(at.read)]
        if not self._config.memory.recurrent:
            m.d.comb += source.buffer.eq(at.buffer)
        return source.data

    def _drive_inputs(
        self, m: Module, dot: DotProducts, at: list[Any], layer: Any, row: Any, present: Any
    ) -> Any:
        """Give each term its neuron's state, in step with the weights at ``at[-1]``.

        Faults call that ``layer`` of the state RAM ``row``. ``present`` marks the neurons that
        exist, at ``at[-2]``; it is None if all do. Return whether any of those is unknown.
        """
        config, layout = self._config, self._config.stores[Store.WEIGHTS]
        states = register(m, self._read_source(m, at[-4], layer), "source")
        enable = wire(m, (1 << config.ins) - 1, "all_present") if present is None else present
        any_unknown: Any = 0
        if config.mask:
            unknown = register(m, self._states.unknown, "source_unknown")
            any_unknown = at[-2].valid & (unknown & enable).any()
            enable = wire(m, enable & ~unknown, "known")
        if config.faults:
            dead = self._dead(m, config.ins, row, at[-2 - DeadNeurons.latency].read)
            enable = wire(m, enable & ~dead, "living")
        m.d.comb += dot.negate.eq(skewed(m, layout, ~states, at, layer, "negate"))
        # A constant stays out of a register, so that synthesis is sure to drop the masks.
        if present is not None or config.faults or config.mask:
            enable = skewed(m, layout, enable, at, layer, "enable")
        m.d.comb += dot.enable.eq(enable)
        return any_unknown

    def _dead(self, m: Module, count: int, row: Any, group: Any) -> Any:
        """The dead among a group of neurons, ``DeadNeurons.latency`` cycles later."""
        if "dead" not in self._config.fault_kinds:
            return Const(0, count)
        m.submodules.neurons = neurons = DeadNeurons(count, self._slots)
        wiring.connect(m, wiring.flipped(self.faults), neurons.settings)
        m.d.comb += [neurons.tile_row.eq(row), neurons.tile_column.eq(group)]
        return neurons.dead

    def _drive_beat(self, m: Module, valid: Any, layer: Any, neuron: Any) -> None:
        """Put a beat on the trace port, a cycle later."""
        m.d.sync += [
            self.trace.valid.eq(valid),
            self.trace.layer.eq(layer),
            self.trace.neuron.eq(neuron),
        ]

    def _drive_trace(self, m: Module, name: str, values: list[Any], present: Any) -> None:
        """Fill one field of that beat. Neurons that are not ``present`` show 0."""
        port = getattr(self.trace, name)
        shape = len(port) // len(values)
        if name == "sums" and self._slots:
            values = [Mux(self.faults.sixteenths, v, v.shift_right(GAIN_SHIFT)) for v in values]
        m.d.comb += port.eq(
            Cat(
                register(m, Mux(present[at], value, 0), f"shown_{name}{at}", shape)
                for at, value in enumerate(values)
            )
        )
