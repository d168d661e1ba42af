"""The handshakes of a whole core, around an engine that may do anything but end unasked.

``engines`` proves that of the real engines. A reset may come in any cycle.
"""

from dataclasses import replace
from typing import Any
from unittest import mock

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring

from assocore.hdl import core as cores
from assocore.spec.core import CoreConfig
from assocore.spec.registers import CONTROL
from verif.formal.prover import Bench, elaborated

_MOST_CYCLES_AN_ACCESS, _MOST_IDLE_CYCLES = 15, 6


class _AnyEngine(wiring.Component):  # type: ignore[type-arg]
    def preload(self, tiles: Any) -> None:
        """It has no stores."""

    def elaborate(self, platform: Any) -> Module:
        return Module()


class _Channel:
    """A valid, a ready and their payload."""

    def __init__(self, bench: Bench, port: Any, prefix: str, *payload: str) -> None:
        self.valid, self.ready = getattr(port, f"{prefix}valid"), getattr(port, f"{prefix}ready")
        self.moves = self.valid & self.ready
        self.stalled = bench.past(self.valid & ~self.ready & ~bench.reset)
        word = Cat(getattr(port, prefix + name) for name in payload)
        self.holds = ~self.stalled | self.valid & (word == bench.past(word))


def _place(bench: Bench, config: CoreConfig) -> tuple[Any, Any, Any]:
    """The core, its engine, and whether that has a recall under way."""
    # A recall is then a few cycles away, and not a whole load. One write gives an empty core.
    config = replace(config, preloaded=True)
    real = cores.ENGINES[config.kind](config)
    # Amaranth warns of a component that is never elaborated.
    elaborated(real)
    core, engine = cores.Core(config), _AnyEngine(real.signature)
    with mock.patch.dict(cores.ENGINES, {config.kind: lambda _: engine}):
        bench.m.submodules.core = elaborated(core)
    bench.free_ports(core, wiring.In)
    bench.free_ports(engine, wiring.Out)
    recall = engine.recall  # type: ignore[attr-defined]
    running = under_way(bench, config, recall)
    bench.assume(running | ~recall.done)
    return core, engine, running


def under_way(bench: Bench, config: CoreConfig, recall: Any) -> Any:
    """Whether some recall has started and not ended."""
    if config.memory.recurrent:
        return bench.between(recall.start, recall.done)
    return balance(bench, recall.start, recall.done, config.buffers) != 0


def balance(bench: Bench, up: Any, down: Any, most: int = 2) -> Signal:
    """How often ``up`` has been true since reset, less how often ``down`` has.

    It has room for ``most``, and little more: the model checker is slow with wide counters.
    """
    count = Signal(range(-1, most + 2))
    bench.m.d.sync += count.eq(count + up - down)
    return count


def streams(bench: Bench, config: CoreConfig) -> None:
    """Nothing is assumed of either stream's other end. ``framing`` covers batches."""
    core, engine, running = _place(bench, config)
    bench.assume(core.s_axi.wdata[CONTROL.span("batch")[0] :] == 0)
    probes, results = (_Channel(bench, p, "t", "data", "last") for p in (core.s_axis, core.m_axis))
    ends = results.moves & core.m_axis.tlast
    owed = balance(bench, probes.moves & core.s_axis.tlast, ends, config.buffers + 1)
    word = Signal(range(config.result_words))
    with bench.m.If(results.moves):
        bench.m.d.sync += word.eq(Mux(ends, 0, word + 1))
    is_last = word == config.result_words - 1
    moving = running | results.valid | engine.recall.start
    silent = bench.streak((owed != 0) & ~moving, _MOST_IDLE_CYCLES + 1)
    bench.claims |= {
        "a stalled result word holds": results.holds,
        "TLAST ends each result, and is nowhere else": ~results.valid
        | (core.m_axis.tlast == is_last),
        "no result comes without a probe": ~results.valid | (owed > 0),
        "at most one probe more than the buffers is unanswered": (owed >= 0)
        & (owed <= config.buffers + 1),
        "TVALID is low after reset": ~bench.past(bench.reset) | ~results.valid,
    }
    # A one-pass core also waits out its interval, which is too long for the model checker.
    if config.memory.recurrent:
        bench.claims["a core that owes a result never idles"] = ~silent
    bench.covers |= {
        "a recall's result ends after a stall": ends & results.stalled & core.m_axis.tdata[0],
        "a probe is taken during a recall": running & probes.moves,
    }


def registers(bench: Bench, config: CoreConfig) -> None:
    """The master must only hold each request until it is taken."""
    core, engine, running = _place(bench, config)
    address = _Channel(bench, core.s_axi, "aw", "addr")
    data = _Channel(bench, core.s_axi, "w", "data", "strb")
    written = _Channel(bench, core.s_axi, "b", "resp")
    ask = _Channel(bench, core.s_axi, "ar", "addr")
    read = _Channel(bench, core.s_axi, "r", "data", "resp")
    bench.assume(address.holds & data.holds & ask.holds)
    addresses, words = (balance(bench, c.moves, written.moves) for c in (address, data))
    reads = balance(bench, ask.moves, read.moves)
    answering = written.valid | read.valid
    asked = ask.valid | address.valid & data.valid | reads.any() | addresses.any()
    # It also waits for refused probes to be passed over, and for `busy` to fall.
    most = _MOST_CYCLES_AN_ACCESS + 2 * (config.buffers + 1)
    slow = bench.streak(asked & ~answering & ~running, most + 1)
    passed_reads = _passed_over(bench, ask.valid & ~ask.ready, address.moves)
    passed_writes = _passed_over(bench, address.valid & data.valid & ~data.ready, ask.moves)
    stores = Cat(getattr(engine, str(store)).write for store in config.stores)
    limit = engine.recall.max_half_steps
    bench.claims |= {
        "a stalled write response holds": written.holds,
        "a stalled read response holds": read.holds,
        "a write response follows one address and one word": ~written.valid
        | (addresses == 1) & (words == 1),
        "a read response follows one address": ~read.valid | (reads == 1),
        f"outside recalls, a response takes at most {most} cycles": ~slow,
        "reads and writes take turns": (passed_reads <= 1) & (passed_writes <= 1),
        "no response is valid after reset": ~bench.past(bench.reset) | ~answering,
        "no store is written during a recall": ~(running & stores.any()),
        "the limit holds during a recall": ~running | (limit == bench.past(limit)),
    }
    bench.covers |= {
        "a read ends after a stall": read.moves & read.stalled,
        "a store is written just after a recall": stores.any() & bench.past(running, 3),
    }


def _passed_over(bench: Bench, waiting: Any, other_is_taken: Any) -> Signal:
    count = Signal(2)
    bench.m.d.sync += count.eq(Mux(waiting, count + other_is_taken, 0))
    return count
