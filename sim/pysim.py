"""Running a job on Amaranth's own simulator, which needs no outside tool and reads no Verilog."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from amaranth.sim import Simulator

from assocore.base.files import replacing
from assocore.fpga.frames import CoreError
from assocore.hdl.core import Core
from assocore.quant.packing import Words
from assocore.sim.beats import Gatherer, StreamWord, beats_of, frames_of_words
from assocore.sim.job import Job, Outcome, Run
from assocore.sim.trace import Beats, beats_from_integers
from assocore.spec.base_model import Integers
from assocore.spec.core import CoreConfig

_PATIENCE = 10_000


class AmaranthBus:
    """A ``SimulatedBus`` for a testbench whose context is ``ctx``."""

    def __init__(self, ctx: Any, core: Core) -> None:
        self._ctx, self._core = ctx, core
        self._beats: list[Any] = []
        for signal in (core.s_axi.wstrb, core.s_axi.bready, core.s_axi.rready):
            ctx.set(signal, -1)

    async def write(self, address: int, values: Words) -> None:
        axi = self._core.s_axi
        self._ctx.set(axi.awaddr, address)
        for value in values.tolist():
            self._ctx.set(axi.wdata, value)
            await self._access([axi.awvalid, axi.wvalid], axi.awready, axi.bvalid)

    async def read(self, address: int, count: int) -> Words:
        axi = self._core.s_axi
        self._ctx.set(axi.araddr, address)
        words = [await self._access([axi.arvalid], axi.arready, axi.rvalid) for _ in range(count)]
        return np.array(words, np.uint32)

    async def exchange(self, probes: Words, result_words: int, cycles: int) -> Words:
        ctx, core = self._ctx, self._core
        s_axis, m_axis = core.s_axis, core.m_axis
        width = core.config.stream_width
        sent, got = (
            [s.tdata, s.tlast, *([s.tkeep] if width > 32 else [])] for s in (s_axis, m_axis)
        )
        watched = [s_axis.tready, m_axis.tvalid, *got]
        if core.config.trace:
            watched += [getattr(core.trace, name) for name in core.trace.signature.members]
        unsent = [beat for probe in probes for beat in beats_of(probe, width)][::-1]
        gatherer = Gatherer(width)
        words: list[StreamWord] = []
        self._beats, quiet, changed = [], 0, True
        ctx.set(m_axis.tready, 1)
        while len(words) < len(probes) * result_words:
            if changed:
                ctx.set(s_axis.tvalid, bool(unsent))
                for signal, value in zip(sent, unsent[-1] if unsent else (), strict=False):
                    ctx.set(signal, value)
            _, _, ready, valid, *rest = await ctx.tick().sample(*watched)
            beat, trace = rest[: len(got)], rest[len(got) :]
            if changed := bool(ready and unsent):
                unsent.pop()
            if valid:
                words += gatherer.words(beat)
            if trace and trace[0]:
                self._beats.append(trace[1:])
            quiet = 0 if valid or changed else quiet + 1
            if quiet > cycles + _PATIENCE:
                raise CoreError("the core stopped answering", len(words) // result_words)
        return frames_of_words(words, len(probes), result_words)

    def take_trace(self, config: CoreConfig, lengths: Integers) -> Beats:
        return beats_from_integers(config, self._beats)

    async def start_waves(self) -> None:
        """This simulator's waveform runs from the start."""

    async def _access(self, valids: list[Any], ready: Any, answered: Any) -> int:
        ctx, axi = self._ctx, self._core.s_axi
        for valid in valids:
            ctx.set(valid, 1)
        for _ in range(_PATIENCE):
            _, _, taken, done, error, word = await ctx.tick().sample(
                ready, answered, axi.bresp, axi.rdata
            )
            for valid in valids if taken else ():
                ctx.set(valid, 0)
            if done and error:
                raise CoreError("a register access got an error response")
            if done:
                return int(word)
        raise CoreError("the core stopped answering")


def run_amaranth(config: CoreConfig, job: Job, waves: Path | None) -> Outcome:
    core = Core(config)
    outcomes = []

    async def bench(ctx: Any) -> None:
        outcomes.append(await Run(AmaranthBus(ctx, core), job).to_the_end())

    simulator: Any = Simulator(core)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    with ExitStack() as stack:
        if waves is not None:
            draft = stack.enter_context(replacing(waves))
            stack.enter_context(simulator.write_vcd(str(draft)))
        simulator.run()
    return outcomes[0]
