"""The arbiter between the host and the scrubber, which share the port of a protected store."""

from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Module, Mux, Signal

from assocore.hdl.pipeline import index_bits, register, widen, wire
from assocore.hdl.protection import check_bits
from assocore.hdl.scrubber import Scrubber
from assocore.spec.layout import StoreLayout, log2


@dataclass(frozen=True)
class SharedPort:
    """As a host's port, but for whole words with their check bits, and with the tile's ``bank``."""

    read: Signal
    write: Signal
    tile_row: Signal
    tile_column: Signal
    bank: Signal
    w_data: Signal
    r_data: Signal


def bank_of(m: Module, layout: StoreLayout, port: Any, name: str) -> Signal:
    """The bank of a port's tile, a cycle later."""
    bits = index_bits(max(layout.rows, layout.columns)) + log2(layout.banks) + 2
    place = widen(port.tile_row, bits)[: log2(layout.skew)] + widen(port.tile_column, bits)
    return register(m, place, name, log2(layout.banks) + 1)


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
    banks = bank_of(m, layout, host, "host_bank"), bank_of(m, layout, scrubber, "scrubbed_bank")
    encoded = Cat(host.w_data, check_bits(layout.code, host.w_data) ^ host.check_flips)
    return SharedPort(
        read=wire(m, host.read | scrubber.read, "tile_read"),
        write=wire(m, host.write | scrubber.write, "tile_write"),
        tile_row=wire(m, Mux(hosting, host.tile_row, scrubber.tile_row), "tile_row"),
        tile_column=wire(m, Mux(hosting, host.tile_column, scrubber.tile_column), "tile_column"),
        bank=wire(m, Mux(hosting, *banks), "tile_bank"),
        w_data=register(m, Mux(host.write, encoded, scrubber.w_data), "new_word"),
        r_data=scrubber.stored,
    )
