"""The host's side of a core: one driver for every simulator and every link to a board."""

from collections.abc import Coroutine, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from assocore.base.errors import AssocoreError
from assocore.fpga.frames import NO_MODEL, CoreError, decode_results, encode_probes
from assocore.fpga.tile_writes import changed_writes, upset_writes
from assocore.golden.score import score_needs_x, scored
from assocore.golden.success import labels_of
from assocore.quant import Format
from assocore.quant.packing import Words
from assocore.spec import registers as regs
from assocore.spec.base_model import Integers
from assocore.spec.checksum import model_checksum, polls
from assocore.spec.config import core_config
from assocore.spec.core import CoreConfig
from assocore.spec.entries import with_entry, without_entry
from assocore.spec.faults import NO_FAULTS, Faults, Store
from assocore.spec.limits import DEFAULT_HALF_STEPS
from assocore.spec.model import Model
from assocore.spec.nearest import NearestModel
from assocore.spec.protection import PROTECTIONS
from assocore.spec.recalls import Recalls, Request
from assocore.spec.stores import check_upsets, store_contents

Result = TypeVar("Result")


class Bus(Protocol):
    """A way to a core's registers and streams. Calls take effect in order, but may be queued.

    If it has ``packet_words``, it pays for each transfer, and a batch may have that many words.
    """

    async def write(self, address: int, values: Words) -> None:
        """Write each value in turn to one register."""

    async def read(self, address: int, count: int) -> Words:
        """Read one register ``count`` times."""

    async def exchange(self, probes: Words, result_words: int, cycles: int) -> Words:
        """Send each row as a frame; return a row for each result. One takes at most ``cycles``."""


class Driver:
    """Loads a core and recalls on it. ``config`` is what the core says that it is."""

    def __init__(self, bus: Bus, model: Model, config: CoreConfig) -> None:
        self.bus, self.model, self.config = bus, model, config
        self._upsets: Mapping[Store, ArrayLike] = {}

    @classmethod
    async def attach(cls, bus: Bus, model: Model) -> Self:
        """A driver for the core on ``bus``, if that core can run ``model``. It loads nothing."""
        identity = (regs.ID, regs.FINGERPRINT, regs.SHAPE, regs.BUILD)
        magic, fingerprint, *words = [int((await bus.read(r.address, 1))[0]) for r in identity]
        if magic != regs.MAGIC:
            raise AssocoreError(
                f"no assocore core answers: ID reads 0x{magic:08X}, not 0x{regs.MAGIC:08X}"
            )
        shape, build = regs.SHAPE.decode(words[0]), regs.BUILD.decode(words[1])
        kinds = None
        if build["some_faults"]:
            word = int((await bus.read(regs.BUILT_FAULTS.address, 1))[0])
            kinds = [kind for kind, built in regs.BUILT_FAULTS.decode(word).items() if built]
        lanes, slots = 1 << build["lanes_log2"], build["fault_slots"] or None
        config = core_config(model, lanes, fault_slots=slots, fault_kinds=kinds)
        config = replace(config, mask=bool(build["mask"]))
        protection = dict(enumerate(PROTECTIONS)).get(build["protection"], "unknown")
        if protection != model.protection:
            raise AssocoreError(
                f"the core's protection is {protection} and the model's is {model.protection}; "
                f"give --protect {protection}"
            )
        if fingerprint != config.fingerprint:
            kind = dict(enumerate(regs.CORE_KINDS)).get(build["kind"], "unknown")
            raise AssocoreError(
                f"the model does not fit the core: it is a {config.describe()}, and the core was "
                f"built for another {shape['n']} x {shape['p']} "
                f"{Format.name_of(build)} memory of kind {kind}; "
                "run `assocore verilog` on this model"
            )
        driver = cls(bus, model, config)
        status = await driver._get(regs.STATUS)
        # Release 0.1 has neither these flags nor CURSOR.sum, which off the tiles starts nothing.
        new = status["no_model"] or status["mailbox"]
        if not new:
            await driver._set(regs.CURSOR, store=Store.NEURONS, sum=1)
            new = (await driver._get(regs.CURSOR))["sum"]
            await driver._set(regs.CURSOR)
        driver.config = replace(config, mailbox=bool(status["mailbox"]), first_release=not new)
        return driver

    async def load(self, model: Model | None = None) -> None:
        """Write the model into the stores; or another one that fits, which then replaces it."""
        if model is not None:
            self._check_fit(model)
            self.model = model
        self._upsets = {}
        if self.config.protected:
            await self._set(regs.CHECK_FLIPS)
        await self._set(regs.CURSOR, unload=1)
        await self.set_min_score()
        for store, contents in store_contents(self.model).items():
            await self._set(regs.CURSOR, store=store)
            await self.bus.write(regs.DATA.address, contents.words(store).ravel())
        if self.config.protected:
            await self.scrub()

    async def checksum(self) -> int:
        """Have the core sum what its stores hold, as ``spec.checksum.model_checksum`` does."""
        if self.config.first_release:
            raise AssocoreError("a core of release 0.1 has no checksum; use read_back")
        await self._require_model()
        await self._set(regs.CURSOR, sum=1)
        for _ in range(polls(self.config)):
            if (await self._get(regs.STATUS))["summed"]:
                total = (await self._get(regs.DATA))["value"]
                await self._set(regs.CURSOR)
                return total
        raise CoreError("the core did not finish its checksum; stop the probes and try again", None)

    async def check(self) -> None:
        """Raise an error unless the stores hold ``model``, by their checksum."""
        if (found := await self.checksum()) != (wanted := model_checksum(self.model)):
            raise AssocoreError(
                f"the core holds another model, or a damaged one: its checksum is 0x{found:08X}, "
                f"not 0x{wanted:08X}"
            )

    async def update(self, model: Model) -> None:
        """Replace the loaded model by another that fits, writing only the tiles that differ."""
        self._check_fit(model)
        await self.upset({})
        for register, values in changed_writes(self.model, model):
            await self.bus.write(register.address, values)
        before, self.model = self.model, model
        if model.min_score != before.min_score:
            await self.set_min_score()

    async def set_min_score(self) -> None:
        """Write the model's rejection threshold, if the core has a register for it."""
        for register, word in regs.min_score_words(self.config, self.model.min_score).items():
            await self._set(register, value=word)

    async def add(self, x: ArrayLike, answer: ArrayLike | str | None = None) -> int:
        """Put a pattern and its label or y in the first empty slot of a best-match core.

        Return the slot. Only that entry's tiles are written, and ``model`` then has it too.
        """
        return await self._put(*with_entry(self.model, x, answer))

    async def replace(self, slot: int, x: ArrayLike, answer: ArrayLike | str | None = None) -> None:
        """As ``add``, in a given slot."""
        await self._put(*with_entry(self.model, x, answer, slot))

    async def remove(self, slot: int) -> None:
        await self._require_model()
        await self.update(without_entry(self.model, slot))

    async def read_back(self, store: Store = Store.WEIGHTS) -> Integers:
        """What a store holds, before read-path faults and before any correction."""
        return self.config.stores[store].join(await self._read_tiles(store))

    async def read_back_shifts(self) -> Integers | None:
        """The same for the shifts of the weights' tiles, if the format has any."""
        return self.config.stores[Store.WEIGHTS].shifts(await self._read_tiles(Store.WEIGHTS))

    async def counters(self) -> dict[str, int]:
        present = regs.counters(self.config)
        return {r.name.lower(): int((await self.bus.read(r.address, 1))[0]) for r in present}

    async def scrub(self, on: bool = True) -> None:
        """Start or pause the scrubbers of a protected core whose stores are loaded."""
        if not self.config.protected:
            raise AssocoreError("this core has no scrubber; build it with --protect")
        await self._set(regs.SCRUB, pause=not on, start=on)

    async def upset(self, upsets: Mapping[Store, ArrayLike]) -> None:
        """Invert bits of the RAM, as ``Faults.upsets`` names them, and undo those of the last call.

        The scrubbers pause while there are any, until ``scrub`` lets them go on. A recall calls
        this with its own ``faults.upsets``.
        """
        if upsets is self._upsets or not (upsets or self._upsets):
            return
        check_upsets(upsets, self.model)
        if self.config.protected:
            await self.scrub(False)
        for register, values in upset_writes(self.model, self._upsets, upsets):
            await self.bus.write(register.address, values)
        self._upsets = upsets
        if self.config.protected and not upsets:
            await self.scrub()

    async def recall(
        self,
        probes: ArrayLike,
        *,
        start: str = "x",
        max_half_steps: int = DEFAULT_HALF_STEPS,
        faults: Faults = NO_FAULTS,
        mask: ArrayLike | None = None,
        batch: int | None = None,
        y_only: bool = False,
    ) -> Recalls:
        """Recall each row of ``probes``, as ``assocore.golden.recall.recall`` does.

        A transfer carries up to ``batch`` probes under one TLAST, or with True all of them. By
        default it carries one, unless the bus has packets to fill. With ``y_only`` the core leaves
        out layer x, which is then returned as unknown.
        """
        request = Request.checked(self.model, probes, start, max_half_steps, faults, mask)
        return await self.run(request, batch, y_only)

    def labels(self, recalls: Recalls) -> list[str | None]:
        """For each recall that was accepted, the label whose code is near its y; else None."""
        return labels_of(self.model, recalls)

    async def prepare(self, request: Request, batch: bool = False, y_only: bool = False) -> None:
        """Set the faults, the rejection threshold and CONTROL."""
        if (batch or y_only) and self.config.first_release:
            raise AssocoreError("a core of release 0.1 has neither batches nor results of y alone")
        if not (self.config.mask or request.probes.all()):
            raise AssocoreError("this core takes no unknown bits; build it with --with-mask")
        await self._set_faults(request.faults)
        await self.upset(request.faults.upsets)
        await self.set_min_score()
        limit, from_y = request.max_half_steps, request.start == "y"
        await self._set(
            regs.CONTROL, max_half_steps=limit, from_y=from_y, batch=batch, y_only=y_only
        )

    async def run(
        self, request: Request, batch: int | None = None, y_only: bool = False
    ) -> Recalls:
        model, config, start = self.model, self.config, request.start
        unscored = y_only and config.memory.bidirectional and score_needs_x(model, start)
        if unscored and model.min_score_from(start) is not None:
            raise AssocoreError("this model rejects such probes by layer x; leave out y_only")
        probes, words = encode_probes(config, request.probes), config.result_length(y_only)
        size = self._batch_size(batch, len(probes), max(probes.shape[1], words))
        await self.prepare(request, bool(batch) or size > 1, y_only)
        longest = config.cycles(request.max_half_steps, start)
        frames: list[Words] = []
        for part in filter(len, np.split(probes, [len(probes) // size * size])):
            count = min(size, len(part))
            transfers = part.reshape(len(part) // count, -1)
            try:
                results = await self.bus.exchange(transfers, count * words, count * longest)
            except CoreError as error:
                # The bus counts transfers.
                if error.probe is not None:
                    error.probe = error.probe * count + sum(len(each) for each in frames)
                raise
            frames.append(results.reshape(-1, words))
        recalls = decode_results(model, config, request, np.concatenate(frames), y_only)
        return recalls if unscored else scored(model, request, recalls)

    def _batch_size(self, batch: int | None, probes: int, words: int) -> int:
        """The probes in a transfer. Each takes so many words in one direction or the other."""
        packet = getattr(self.bus, "packet_words", None)
        if batch is None:
            batch = bool(packet) and not self.config.first_release
        if not isinstance(batch, Integral) or batch < 0:
            raise AssocoreError(f"batch must be True, False or a number of probes, not {batch!r}")
        size = probes if batch is True else min(batch, probes)
        return max(min(size, packet // words) if packet else size, 1)

    async def _put(self, model: NearestModel, slot: int) -> int:
        """The slot is empty while it changes, so that no recall meets half an entry."""
        await self._require_model()
        await self.update(emptied := without_entry(self.model, slot))
        await self.update(replace(model, used=emptied.used))
        await self.update(model)
        return slot

    async def _read_tiles(self, store: Store) -> Integers:
        layout = self.config.stores[store]
        await self._set(regs.CURSOR, store=store)
        count = layout.tiles * layout.tile_words
        return layout.unpack(await self.bus.read(regs.DATA.address, count))

    def _check_fit(self, model: Model) -> None:
        if core_config(model).fingerprint != self.config.fingerprint:
            raise AssocoreError(f"the model does not fit a {self.config.describe()}")

    async def _set_faults(self, faults: Faults) -> None:
        if not self.config.faults:
            if faults:
                raise AssocoreError("this core has no fault logic; build it with --with-faults")
            return
        check_fault_kinds(self.config, faults)
        if len(faults.sites) > self.config.fault_slots:
            raise AssocoreError(
                f"{len(faults.sites)} fault sites, but this core has room for "
                f"{self.config.fault_slots}; build it with a larger --fault-slots"
            )
        levels, present = faults.levels, regs.registers(self.config)
        for register in filter(present.__contains__, regs.LEVEL_REGISTERS):
            await self._set(register, value=getattr(levels, register.name.lower()))
        if regs.NOISE in present:
            await self._set(regs.NOISE, spread=levels.spread, sixteenths=faults.noisy)
        await self._set(regs.SITE_CLEAR)
        for site in faults.sites:
            await self._set(regs.SITE_PLACE, store=site.store, row=site.row, column=site.column)
            await self._set(regs.SITE_ADD, kind=regs.SITE_KINDS.index(site.kind), value=site.value)

    async def _require_model(self) -> None:
        if (await self._get(regs.STATUS))["no_model"]:
            raise CoreError(NO_MODEL, None)

    async def _get(self, register: regs.Register) -> dict[str, int]:
        return register.decode(int((await self.bus.read(register.address, 1))[0]))

    async def _set(self, register: regs.Register, **fields: int) -> None:
        await self.bus.write(register.address, np.array([register.encode(**fields)], np.uint32))


def complete(calls: Coroutine[Any, Any, Result]) -> Result:
    """Run the driver on a bus that blocks, and so never suspends it.

    An event loop would put Ctrl-C off until the next suspension, and cannot start in a notebook.
    """
    try:
        calls.send(None)
    except StopIteration as done:
        result: Result = done.value
        return result
    raise RuntimeError("this bus needs an event loop")


def check_fault_kinds(config: CoreConfig, faults: Faults) -> None:
    """Refuse faults of a kind that the core's fault logic leaves out."""
    if missing := [kind for kind in config.omitted_faults if kind in faults.kinds]:
        raise AssocoreError(
            f"this core cannot inject {' or '.join(missing)}; build it with "
            f"--fault-kinds {','.join([*config.fault_kinds, *missing])}"
        )
