"""The host in a conformance test: it writes the script, and knows what the core should hold."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from assocore.fpga.conformance.script import ALL_BITS, BACK_TO_BACK, RANDOM, Operation, Pace, Script
from assocore.fpga.driver import Driver
from assocore.fpga.frames import encode_match, encode_probes, expected_cycles
from assocore.fpga.tile_writes import cursor_at
from assocore.golden.probes import default_probes, random_states
from assocore.golden.recall import memory
from assocore.quant.packing import Words, pack_bits
from assocore.spec import registers as regs
from assocore.spec.base_model import Integers
from assocore.spec.faults import Faults, Store
from assocore.spec.model import Model
from assocore.spec.protection import ERROR_FLAGS
from assocore.spec.recalls import Recalls, Request
from assocore.spec.stores import store_contents

# About what a register access takes, and what a recall takes beside its own cycles and its words.
ACCESS_CYCLES, _FRAME_CYCLES = 10, 10
# Enough for a word to pass any register stages, and for a counter to follow its result.
STAGE_CYCLES, _SETTLING_CYCLES = 100, 16
_PLACE_BITS = ALL_BITS ^ regs.CURSOR.encode(sum=1, unload=1)


@dataclass(frozen=True, eq=False)
class Frames:
    """Probes and their results as words, a row each, and what each adds to the counters."""

    probes: Words
    results: Words
    counts: dict[regs.Register, Integers]

    def __getitem__(self, rows: Any) -> "Frames":
        counts = {counter: added[rows] for counter, added in self.counts.items()}
        return Frames(self.probes[rows], self.results[rows], counts)


class Host:
    """``driver`` must write into ``script``. ``trained`` is the user's model.

    A check that could go on without end stops at about ``effort`` cycles, and says in
    ``unchecked`` what it then leaves out. A core that is not ``writable`` keeps its stores.
    """

    def __init__(
        self, script: Script, driver: Driver, effort: int, preloaded: bool, writable: bool
    ) -> None:
        self.script, self.driver, self.effort = script, driver, effort
        self.config, self.trained = driver.config, driver.model
        self.loaded, self.writable = preloaded, writable
        # What STATUS says, which a core of release 0.1 always does.
        self.has_model = preloaded or self.config.preloaded or self.config.first_release
        self.rng = np.random.default_rng(0)
        self.counts: Counter[regs.Register] = Counter()
        self.longest_recall = 0
        self.sent, self._pace = 0, RANDOM
        self.unchecked: list[str] = []
        self._golden: tuple[Model, Faults, Any] | None = None
        script.be_patient(64 * self.config.cycles(1))

    @property
    def model(self) -> Model:
        """What the stores hold."""
        return self.driver.model

    @cached_property
    def settings(self) -> list[regs.Register]:
        """The registers that read as they were written."""
        present = regs.registers(self.config)
        return [
            register for register in present if register.access == "rw" and register != regs.DATA
        ]

    def times(self, cycles: int, least: int, most: int) -> int:
        """How often to do something that takes this many cycles."""
        return min(max(self.effort // cycles, least), most)

    def moments(self, span: int, cycles: int, least: int) -> list[int]:
        """Cycles all over a span, for as many tries as there is time for if each takes so many."""
        count = self.times(cycles, least, span)
        return [int((at + self.rng.random()) * span / count) for at in range(count)]

    def recall_cycles(self, half_steps: int = 1) -> int:
        config = self.config
        moving = config.stream_cycles(config.result_words + config.probe_words("x"))
        return config.cycles(half_steps) + moving + _FRAME_CYCLES

    def junk(self, *shape: int) -> Words:
        return self.rng.integers(2**32, size=shape, dtype=np.uint32)

    def junk_place(self) -> int:
        """A value for CURSOR that starts nothing."""
        return int(self.junk(1)[0]) & _PLACE_BITS

    def pace(self, pace: Pace) -> None:
        self.script.drain()
        self.script.pace(pace)
        self._pace = pace

    def reset(self, cycles: int = 1) -> None:
        """Reset the core now, whatever is under way. It then gets back the model's threshold."""
        self.script.add(Operation.RESET, cycles)
        self.counts.clear()
        for register, word in regs.min_score_words(self.config, self.model.min_score).items():
            if self.loaded and word != regs.reset_values(self.config)[register]:
                self.write(register, value=word)

    def write(self, register: regs.Register, **fields: int) -> None:
        self.script.put(register.address, register.encode(**fields))

    def expect(self, register: regs.Register, value: int) -> None:
        """For STATUS, ``value`` is what it has beside what it says of the build and the model."""
        if register == regs.STATUS:
            value |= regs.STATUS.encode(no_model=not self.has_model, mailbox=self.config.mailbox)
        if register == regs.CONTROL and self.config.first_release:
            value &= ~regs.CONTROL.encode(max_half_steps=0, batch=1, y_only=1)
        self.script.get(register.address, value & register.mask)

    def scramble(self, pattern: int | None = None) -> dict[regs.Register, int]:
        """Write the pattern, or else junk, to every setting, and return what each then holds."""
        held = {}
        for register in self.settings:
            value = int(self.junk(1)[0]) if pattern is None else pattern
            if register == regs.CURSOR:
                value &= _PLACE_BITS
            if register == regs.SCRUB and not self.loaded:
                # A scrubber must not start on RAM that is undefined.
                value &= ALL_BITS ^ regs.SCRUB.encode(start=1)
            self.script.put(register.address, value)
            held[register] = value
        return held

    def expect_reset_values(self) -> None:
        for register, value in regs.reset_values(self.config).items():
            if "r" in register.access and register not in (regs.DATA, regs.RESULT_DATA):
                self.expect(register, 0 if register == regs.STATUS else value)

    def expect_counts(self) -> None:
        """When all is done, the core is idle and has counted what was sent since the reset."""
        self.script.drain()
        self.script.wait(_SETTLING_CYCLES)
        self.expect(regs.STATUS, 0)
        for counter in regs.counters(self.config):
            if counter not in regs.SCRUB_COUNTERS:
                self.expect(counter, self.counts[counter])

    def tile_words(self, store: Store, tiles: Integers | list[int]) -> Words:
        """What these tiles hold, a row each."""
        return store_contents(self.model)[store].words(store, tiles)

    def seek(self, store: Store, tile: int) -> None:
        self.script.put(regs.CURSOR.address, cursor_at(self.config.stores[store], tile))

    def expect_tile(self, store: Store, tile: int) -> None:
        self.seek(store, tile)
        self.script.get(regs.DATA.address, self.tile_words(store, [tile]))

    async def load(self, model: Model) -> None:
        """The first load is at the check's own pace, and the others are as quick as can be."""
        if not self.loaded:
            await self.driver.load(model)
            self.loaded = self.has_model = True
        elif model is not self.model:
            pace = self._pace
            self.pace(replace(BACK_TO_BACK, junk=False))
            await self.driver.update(model)
            self.pace(pace)

    def request(self, count: int, start: str = "x", max_half_steps: int = 1) -> Request:
        """Noisy copies of the stored patterns if there are any, in turn with random states."""
        probes = random_states(count, self.model.size(start), self.rng)
        seed = int(self.junk(1)[0])
        probes[::2] = default_probes(self.model, start, count, seed=seed)[::2]
        if self.config.mask:
            probes *= self.rng.random(probes.shape) < self.rng.choice([0.5, 0.9, 1], (count, 1))
        return Request(probes, start, max_half_steps)

    def golden(self, request: Request, model: Model | None = None) -> Recalls:
        model, faults = model or self.model, request.faults
        if not self._golden or self._golden[0] is not model or self._golden[1] is not faults:
            self._golden = model, faults, memory(model, faults)
        recalls: Recalls = self._golden[2].recall(
            request.probes, request.start, request.max_half_steps, False
        )
        return recalls

    def frames(self, request: Request, model: Model | None = None) -> Frames:
        """The probes, with junk for their padding, and the golden model's results."""
        config, golden = self.config, self.golden(request, model)
        padding = -request.probes.shape[1] % 32
        junk = random_states(len(golden), padding, self.rng)
        self.longest_recall = max(self.longest_recall, steps := int(golden.half_steps.max()))
        self.script.be_patient(config.cycles(steps, request.start))
        counts: dict[regs.Register, Any] = {
            regs.RECALLS: np.ones(len(golden), np.int64),
            regs.UNCONVERGED: ~golden.converged,
        }
        fields = ["half_steps", "converged"]
        if config.protected:
            fields += ERROR_FLAGS
            counts |= {regs.CORRECTED: golden.corrected, regs.DETECTED: golden.detected}
        answers = [pack_bits(getattr(golden, layer) > 0) for layer in config.result_layers]
        if config.memory.keys:
            fields.append("accepted")
            answers = [encode_match(config, golden)]
        status = regs.result_status(config)
        columns = [
            *answers,
            expected_cycles(config, request.start, golden.half_steps),
            sum(getattr(golden, name).astype(np.int64) << status.span(name)[0] for name in fields),
        ]
        probes = encode_probes(config, np.hstack([request.probes, junk]))
        if config.mask:
            # Whatever is sent for an unknown state, and for the mask's padding, must not count.
            padded = pack_bits(
                np.arange(request.probes.shape[1] + padding)[None] >= request.probes.shape[1]
            )
            probes[:, 1::2] |= padded & self.junk(len(probes), 1)
            probes[:, ::2] |= probes[:, 1::2] & self.junk(*probes[:, ::2].shape)
        return Frames(probes, np.column_stack(columns).astype(np.uint32), counts)

    def bad_frames(self, words: int, start: str = "x", count: int = 1) -> Frames:
        """Frames of this many words, which is not what a probe for that layer has."""
        excess = words - self.config.probe_words(start)
        results = np.zeros((count, self.config.result_words), np.uint32)
        results[:, -1] = regs.RESULT_STATUS.encode(early_last=excess < 0, late_last=excess > 0)
        return Frames(self.junk(count, words), results, {regs.BAD_FRAMES: np.ones(count, np.int64)})

    def send(self, frames: Frames, **how: Any) -> None:
        self.script.send(frames.probes, frames.results, **how)
        self.count(frames)

    def count(self, frames: Frames) -> None:
        self.sent += len(frames.probes)
        self.counts.update({counter: int(added.sum()) for counter, added in frames.counts.items()})

    async def recall(self, request: Request) -> None:
        await self.driver.prepare(request)
        self.send(self.frames(request))

    async def compare(self, model: Model, request: Request) -> None:
        """Recall on these weights. Co-simulation compares the trace too, and names the neuron."""
        await self.load(model)
        await self.recall(request)
