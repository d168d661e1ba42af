"""The register file."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.axi import ACCESS
from assocore.hdl.faults import fault_settings
from assocore.hdl.framing import SUPERVISION
from assocore.hdl.loader import Loader
from assocore.hdl.pipeline import delay, index_bits, stages, wire
from assocore.hdl.protection import ERRORS
from assocore.hdl.scrubber import scrub_port
from assocore.hdl.store import host_port
from assocore.spec import registers as regs
from assocore.spec.core import CoreConfig


class Registers(wiring.Component):
    """The registers of ``spec.registers``, with a host port for each store.

    A write, or a read of DATA, waits for a running recall to end and holds off the next. So every
    recall sees one set of weights, faults and limits. An access that the map does not have, or one
    to DATA while the cursor is on no tile, is an error and does nothing. So is a site of a kind of
    fault that is not built, and during a sum any access to DATA but a read of the finished sum.

    While ``summing``, the core reads DATA by itself, in turn with recalls and the host's writes.
    """

    access: Any
    streams: Any
    faults: Any
    scrub: Any
    errors: Any
    min_score: Signal
    summing: Signal

    def __init__(self, config: CoreConfig) -> None:
        self._config = config
        ports = {"access": In(ACCESS), "streams": Out(SUPERVISION), "summing": Out(1)}
        ports |= {str(store): Out(host_port(layout)) for store, layout in config.stores.items()}
        if config.faults:
            ports["faults"] = Out(fault_settings(config.fault_slots))
        if config.protected:
            ports |= {"scrub": Out(scrub_port(len(config.stores))), "errors": In(ERRORS)}
        if words := len(regs.min_score_registers(config)):
            ports["min_score"] = Out(signed(32 * words))
        super().__init__(ports)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, access, streams = self._config, self.access, self.streams
        present = [r for r in regs.registers(config) if r not in regs.MAILBOX_REGISTERS]
        m.submodules.loader = loader = Loader(config.stores, regs.CHECKS in present)
        for store in map(str, config.stores):
            wiring.connect(m, wiring.flipped(getattr(self, store)), getattr(loader, store))

        at = {r: wire(m, access.word == r.address // 4, f"at_{r.name.lower()}") for r in present}
        at[regs.DATA] = wire(m, at[regs.DATA] & loader.on_tile, "at_tile")
        if config.omitted_faults:
            kind = access.w_data[: regs.SITE_ADD.widths["kind"]]
            omitted = Cat(kind == regs.SITE_KINDS.index(name) for name in config.omitted_faults)
            at[regs.SITE_ADD] = wire(m, at[regs.SITE_ADD] & ~omitted.any(), "at_built_site")
        in_sum = loader.cursor.sum
        own_read = Signal()
        m.d.sync += [
            own_read.eq(Mux(own_read, ~loader.read_done, loader.may_sum & ~access.write)),
            self.summing.eq(in_sum & loader.on_tile & ~loader.summed),
        ]
        writing = wire(m, access.write & ~streams.busy & ~own_read, "writing")
        # A read takes a cycle to decode its address, and a seek takes effect a cycle late. Both
        # keep the decoder out of the longest paths.
        decoded = {r: delay(m, here, 1, here.name) for r, here in at.items()}
        reading = stages(m, wire(m, access.read & ~access.done, "reading"), 1, "reading")[-1]
        seeking = stages(m, wire(m, writing & at[regs.CURSOR], "seeking"), 1, "seeking")[-1]
        tile_read = wire(m, reading & decoded[regs.DATA] & ~in_sum, "tile_read")
        readable, writable = (Cat(at[r] for r in present if how in r.access).any() for how in "rw")
        kept_from_tile = at[regs.DATA] & in_sum & (access.write | ~loader.summed)
        unloading = seeking & access.w_data[regs.CURSOR.span("unload")[0]]
        m.d.comb += [
            streams.no_model.eq(~self._loaded(m, unloading)),
            streams.hold.eq(access.write | tile_read | own_read),
            loader.w_data.eq(access.w_data),
            loader.seek.eq(seeking),
            loader.write.eq(writing & at[regs.DATA] & ~in_sum),
            loader.read.eq((tile_read | own_read) & ~streams.busy),
            access.done.eq(writing | reading & ~tile_read | loader.read_done & ~own_read),
            access.error.eq(~Mux(access.read, readable, writable) | kept_from_tile),
        ]

        values: dict[regs.Register, Any] = dict(regs.constants(config))
        values[regs.STATUS] = Cat(streams.busy, streams.no_model, loader.summed, config.mailbox)
        values |= {regs.CURSOR: loader.cursor, regs.DATA: loader.r_data}
        for counter in regs.COUNTERS:
            values[counter] = count = Signal(32, name=counter.name.lower())
            with m.If(getattr(streams, counter.name.lower())):
                m.d.sync += count.eq(count + 1)
        if config.protected:
            values |= self._error_counts(m)
        if regs.CHECKS in present:
            values[regs.CHECKS] = loader.checks
        fields: dict[str, Any] = {}
        for register in present:
            if register.access == "rw" and register not in values:
                values[register] = self._setting(m, register, writing & at[register], fields)
        m.d.comb += [getattr(streams, f.name).eq(fields[f.name]) for f in regs.CONTROL.fields]
        if words := regs.min_score_registers(config):
            m.d.comb += self.min_score.eq(Cat(values[register] for register in words))
        answer: Any = 0
        for register, value in values.items():
            answer |= Mux(decoded[register], value, 0)
        m.d.comb += access.r_data.eq(answer)

        if config.protected:
            m.d.comb += loader.check_flips.eq(fields["check_flips"])
            m.d.comb += [getattr(self.scrub, f.name).eq(fields[f.name]) for f in regs.SCRUB.fields]
        if config.faults:
            for name in filter(fields.__contains__, self.faults.signature.members):
                m.d.comb += getattr(self.faults, name).eq(fields[name])
            slots = self.faults.slots
            with m.If(writing & at[regs.SITE_ADD]):
                newest = Cat(values[regs.SITE_PLACE], access.w_data)
                m.d.sync += [
                    slot.eq(new) for slot, new in zip(slots, [newest, *slots], strict=False)
                ]
            with m.If(writing & at[regs.SITE_CLEAR]):
                m.d.sync += [slot.kind.eq(0) for slot in slots]
        return m

    def _loaded(self, m: Module, unloading: Any) -> Any:
        """Whether each store has had as many tiles as it has. Like the RAM, this has no reset."""
        whole = []
        for store, layout in self._config.stores.items():
            # The count starts so that the last tile carries into its top bit.
            bits = index_bits(layout.tiles)
            empty = (1 << bits) - layout.tiles
            init = empty | self._config.preloaded << bits
            count = Signal(bits + 1, init=init, reset_less=True, name=f"tiles_of_{store}")
            with m.If(unloading):
                m.d.sync += count.eq(empty)
            with m.Elif(getattr(self, str(store)).write & ~count[-1]):
                m.d.sync += count.eq(count + 1)
            whole.append(count[-1])
        return Cat(whole).all()

    def _error_counts(self, m: Module) -> dict[regs.Register, Signal]:
        # A pass is whole once every store has ended one.
        ended = Signal.like(self.scrub.passes)
        m.d.sync += ended.eq(Mux(ended.all(), 0, ended) | self.scrub.passes)
        steps = {
            regs.CORRECTED: self.streams.recalls & self.errors.corrected,
            regs.DETECTED: self.streams.recalls & self.errors.detected,
            regs.REPAIRED: sum(self.scrub.repaired),
            regs.DAMAGED: sum(self.scrub.damaged),
            regs.PASSES: ended.all(),
        }
        counts = {counter: Signal(32, name=counter.name.lower()) for counter in steps}
        m.d.sync += [counts[counter].eq(counts[counter] + step) for counter, step in steps.items()]
        return counts

    def _setting(
        self, m: Module, register: regs.Register, write: Any, fields: dict[str, Any]
    ) -> Signal:
        """A register that holds what was written. Its fields go into ``fields`` by name."""
        name = register.name.lower()
        bits = sum(field.bits for field in register.fields)
        value = Signal(bits, init=regs.reset_values(self._config)[register], name=name)
        with m.If(write):
            m.d.sync += value.eq(self.access.w_data)
        for field, at in register.placed():
            fields[name if field.name == "value" else field.name] = value[at : at + field.bits]
        return value
