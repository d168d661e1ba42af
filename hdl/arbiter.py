"""The arbiter between the host and the scrubber, which share the port of a protected store."""

from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Module, Mux, Signal

from assocore.hdl.addresses import holder_of
from assocore.hdl.pipeline import register, wire
from assocore.hdl.protection import check_bits
from assocore.hdl.scrubber import Scrubber
from assocore.spec.layout import StoreLayout


@dataclass(frozen=True)
class SharedPort:
    """As a host's port, but for whole words with their check bits, and with their ``holder``."""

    read: Signal
    write: Signal
    tile_row: Signal
    tile_column: Signal
    holder: Signal
    w_data: Signal
    r_data: Signal


def arbitrate(m: Module, layout: StoreLayout, host: Any, scrubber: Scrubber) -> SharedPort:
    """The host comes first. Its words get their check bits here."""
    m.d.comb += [
        scrubber.host_read.eq(host.read),
        scrubber.host_write.eq(host.write),
        scrubber.host_row.eq(host.tile_row),
        scrubber.host_column.eq(host.tile_column),
        Cat(host.r_data, host.r_checks).eq(scrubber.stored),
    ]
    hosting = wire(m, host.read | host.write, "hosting")
    ours = holder_of(m, layout, host, "host_holder")
    theirs = holder_of(m, layout, scrubber, "scrubbed_holder")
    encoded = Cat(host.w_data, check_bits(layout.code, host.w_data) ^ host.check_flips)
    return SharedPort(
        read=wire(m, host.read | scrubber.read, "tile_read"),
        write=wire(m, host.write | scrubber.write, "tile_write"),
        tile_row=wire(m, Mux(hosting, host.tile_row, scrubber.tile_row), "tile_row"),
        tile_column=wire(m, Mux(hosting, host.tile_column, scrubber.tile_column), "tile_column"),
        holder=wire(m, Mux(hosting, ours, theirs), "tile_holder"),
        w_data=register(m, Mux(host.write, encoded, scrubber.w_data), "new_word"),
        r_data=scrubber.stored,
    )
