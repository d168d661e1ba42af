"""Probes in and results out, as frames on two AXI4-Streams, while the engine recalls."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.axi import AXI_STREAM
from assocore.hdl.engine import match_port, recall_port
from assocore.hdl.pipeline import register, select, stages, wire
from assocore.hdl.protection import ERRORS
from assocore.hdl.receiver import MODE, PROBE, REFUSALS, Receiver
from assocore.hdl.sender import Sender
from assocore.hdl.states import load_port, read_port
from assocore.spec.core import CoreConfig
from assocore.spec.layout import log2
from assocore.spec.protection import ERROR_FLAGS
from assocore.spec.registers import COUNTERS, result_status

# What the registers tell the streams and learn from them. Each counter has a pulse of its name.
# No word is taken in the cycle after `hold`. `busy` lasts from a probe's last word until its recall
# has ended. An access in the same cycle as that word still reaches a store before the recall does.
SUPERVISION = wiring.Signature(
    {
        "max_half_steps": Out(16),
        **{name: Out(1) for name, _ in MODE},
        "no_model": Out(1),
        "hold": Out(1),
        "busy": In(1),
        **{counter.name.lower(): In(1) for counter in COUNTERS},
    }
)


class Framing(wiring.Component):
    """Takes probes, has them recalled and sends their results, all at once and in order.

    Each probe has a buffer until its result has been sent, so a stalled result stops no recall.
    Four counts go round the buffers: of the probes ``received``, of the recalls ``started`` and
    ``finished``, and of the results ``sent``. Each has one bit more than a buffer's number.

    Words move at one a cycle in both directions. Every probe gets exactly one result. One of the
    wrong length is refused: it is not recalled, and its result is zero but for a flag.
    """

    s_axis: Any
    incomplete: Signal
    m_axis: Any
    supervision: Any
    recall: Any
    load: Any
    fetch: Any
    errors: Any
    match: Any

    def __init__(self, config: CoreConfig) -> None:
        self._config = config
        super().__init__(
            {
                "s_axis": In(AXI_STREAM),
                **({"incomplete": In(1)} if config.stream_width != 32 else {}),
                "m_axis": Out(AXI_STREAM),
                "supervision": In(SUPERVISION),
                "recall": Out(recall_port(config)),
                "load": Out(load_port(config)),
                "fetch": Out(read_port(config)),
                **({"errors": In(ERRORS)} if config.protected else {}),
                **({"match": In(match_port(config))} if config.memory.keys else {}),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, recall, watch = self._config, self.recall, self.supervision
        m.submodules.receiver = receiver = Receiver(config)
        m.submodules.sender = sender = Sender(config)
        wiring.connect(m, wiring.flipped(self.s_axis), receiver.s_axis)
        wiring.connect(m, wiring.flipped(self.load), receiver.load)
        wiring.connect(m, wiring.flipped(self.m_axis), sender.m_axis)
        wiring.connect(m, wiring.flipped(self.fetch), sender.fetch)
        m.d.comb += [receiver.mode[name].eq(getattr(watch, name)) for name, _ in MODE]
        m.d.comb += receiver.incomplete.eq(getattr(self, "incomplete", 0))

        skip = Signal()
        received, will_receive = self._count(m, "received", receiver.ends)
        started, _ = self._count(m, "started", recall.start | skip)
        finished, _ = self._count(m, "finished", recall.done | skip)
        sent, will_send = self._count(m, "sent", sender.ends)
        probes = []
        for buffer in range(config.buffers):
            with m.If(receiver.ends & (received[:-1] == buffer)):
                probes.append(register(m, receiver.probe, f"probe{buffer}"))
        due, leaving, following = (PROBE(select(probes, at)) for at in (started, sent, will_send))

        has_buffer = _after(receiver.ends, received, will_receive, sent ^ config.buffers)
        m.d.sync += receiver.room.eq(has_buffer & ~watch.hold)
        m.d.comb += [
            receiver.buffer.eq(received),
            receiver.no_model.eq(watch.no_model),
        ]

        # A refused probe keeps its place in the order: it is passed over once the engine is idle.
        waiting = wire(m, received != started, "waiting")
        good = Mux(waiting, ~due.refused, receiver.ends & ~receiver.probe.refused)
        startable = Signal()
        m.d.sync += [
            startable.eq(good & ~recall.start),
            skip.eq(waiting & due.refused & (started == finished) & ~skip),
        ]
        m.d.comb += [
            recall.start.eq(startable & self._engine_is_free(m)),
            recall.buffer.eq(started),
            recall.from_y.eq(due.from_y),
            recall.max_half_steps.eq(watch.max_half_steps),
        ]

        m.d.sync += sender.ready.eq(
            recall.done | skip | _after(sender.ends, sent, will_send, finished)
        )
        m.d.comb += [
            sender.buffer.eq(sent),
            sender.probe.eq(leaving),
            sender.y_only.eq(Mux(sender.ready, following.y_only, leaving.y_only)),
        ]
        keep = self._keep_one if config.memory.recurrent else self._keep_each
        self._drive_trailer(m, sender, keep(m, sender, finished))

        m.d.sync += [
            watch.busy.eq(receiver.ends | (received != finished)),
            watch.recalls.eq(recall.done),
            watch.bad_frames.eq(receiver.ends & receiver.probe.refused & ~receiver.probe.no_model),
        ]
        m.d.comb += watch.unconverged.eq(watch.recalls & ~recall.converged)
        return m

    def _count(self, m: Module, name: str, step: Any) -> tuple[Signal, Signal]:
        """A count of the steps, and what it will be after the next."""
        count = Signal(log2(self._config.buffers) + 1, name=name)
        following = wire(m, (count + 1)[:-1], f"{name}_next")
        with m.If(step):
            m.d.sync += count.eq(following)
        return count, following

    def _engine_is_free(self, m: Module) -> Signal:
        """A recurrent engine must have finished. Any other need only have had its interval."""
        config, recall = self._config, self.recall
        free = Signal(init=1)
        rested = recall.done
        if not config.memory.recurrent:
            interval = config.start_interval()
            since = Signal(range(interval), reset_less=True)
            m.d.sync += since.eq(Mux(free, 0, since + 1))
            rested = since == interval - 2
        m.d.sync += free.eq(Mux(free, ~recall.start, rested))
        return free

    def _outcome(self, m: Module, cycles: Any) -> Any:
        """All that a result tells but the states, in the cycle after its recall."""
        config, recall = self._config, self.recall
        values = {"cycles": cycles, "half_steps": recall.half_steps, "converged": recall.converged}
        if config.protected:
            values |= {name: self.errors[name] for name in ERROR_FLAGS}
        if config.memory.keys:
            values |= {name: getattr(self.match, name) for name in self.match.signature.members}
        layout = data.StructLayout({name: value.shape() for name, value in values.items()})
        return layout(wire(m, Cat(values.values()), "outcome"))

    def _keep_one(self, m: Module, sender: Sender, finished: Signal) -> Any:
        """The outcome of the result that is being sent.

        That of the other buffer stays in the engine, which has no buffer left to start on.
        """
        cycles = Signal(32)
        running = Signal()
        m.d.sync += running.eq(self.recall.start | running & ~self.recall.done)
        with m.If(self.recall.start):
            m.d.sync += cycles.eq(1)
        with m.Elif(running):
            m.d.sync += cycles.eq(cycles + 1)
        outcome = self._outcome(m, cycles)
        with m.If(register(m, sender.ends | ~sender.ready, "opening")):
            return outcome.shape()(register(m, outcome, "kept"))

    def _keep_each(self, m: Module, sender: Sender, finished: Signal) -> Any:
        """The same where recalls overlap, and each is timed from its own start."""
        config, recall = self._config, self.recall
        now = Signal(config.cycles(1).bit_length() + 1)
        m.d.sync += now.eq(now + 1)
        began = _by_buffer(m, "starts", recall.start, recall.buffer, now, finished)
        outcome = self._outcome(m, register(m, now - began + 1, "cycles", len(now)))
        buffer = register(m, finished[:-1], "ended_buffer")
        ended = stages(m, recall.done, 1, "done")[-1]
        kept = _by_buffer(m, "outcomes", ended, buffer, outcome.as_value(), sender.buffer)
        return outcome.shape()(kept)

    def _drive_trailer(self, m: Module, sender: Sender, outcome: Any) -> None:
        *match, cycles, status = sender.trailer
        if match:
            m.d.comb += [match[0].eq(outcome.row), Cat(match[1:]).eq(outcome.score)]
        m.d.comb += cycles.eq(outcome.cycles)
        for field, at in result_status(self._config).placed():
            if field.name not in REFUSALS:
                m.d.comb += status[at : at + field.bits].eq(outcome[field.name])


def _after(step: Any, count: Signal, following: Signal, limit: Any) -> Any:
    """Whether a count will differ from the limit. The step comes late, so it only chooses."""
    return Mux(step, following != limit, count != limit)


def _by_buffer(m: Module, name: str, write: Any, buffer: Signal, value: Any, wanted: Any) -> Any:
    """Keep a value for each buffer, and return that of the ``wanted`` one."""
    ram: Any = memory.Memory(shape=len(value), depth=1 << len(buffer), init=[])
    m.submodules[name] = ram
    writer = ram.write_port()
    reader = ram.read_port(domain="comb")
    m.d.comb += [
        writer.en.eq(write),
        writer.addr.eq(buffer),
        writer.data.eq(value),
        reader.addr.eq(wanted),
    ]
    return reader.data
