"""The RAM that holds the states of both layers."""

from typing import Any

from amaranth import Cat, Module, Mux
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.pipeline import index_bits, register, select, split, widen
from assocore.spec.layout import ceil_div, log2


def write_port(size: int, bits: int) -> wiring.Signature:
    """Writes the ``index``-th group of ``bits`` neurons of ``layer`` (0 is y and 1 is x)."""
    index = index_bits(ceil_div(size, bits))
    return wiring.Signature({"en": Out(1), "layer": Out(1), "index": Out(index), "data": Out(bits)})


def load_port(size: int, mask: bool) -> wiring.Signature:
    """Writes a word of a probe. With a ``mask``, ``unknown`` marks the bits that add nothing."""
    members = dict(write_port(size, 32).members)
    return wiring.Signature(members | ({"unknown": Out(32)} if mask else {}))


def read_port(size: int, bits: int) -> wiring.Signature:
    """``data`` comes the cycle after ``en``, and holds until the next read."""
    members = dict(write_port(size, bits).members)
    return wiring.Signature({**members, "data": In(bits)})


class StateRam(wiring.Component):
    """Two layers of up to ``size`` neurons, a bit each, 1 for +1.

    The engine reads ``source`` and ``previous`` and writes ``update``; the streams write ``load``
    and read ``fetch``. The two never work at once, so they share the RAM's ports. A write can be
    read back from the next cycle on. Bits past the end of a layer are undefined.

    With a ``mask``, ``unknown`` comes with ``source.data``. An update makes its neurons known.
    """

    source: Any
    previous: Any
    update: Any
    load: Any
    fetch: Any
    unknown: Any

    def __init__(self, size: int, source_bits: int, update_bits: int, mask: bool) -> None:
        self._mask = mask
        self._width = max(32, source_bits, update_bits)
        self._word_bits = (ceil_div(size, self._width) - 1).bit_length()
        super().__init__(
            {
                "source": In(read_port(size, source_bits)),
                "previous": In(read_port(size, update_bits)),
                "update": In(write_port(size, update_bits)),
                "load": In(load_port(size, mask)),
                "fetch": In(read_port(size, 32)),
                **({"unknown": Out(source_bits)} if mask else {}),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        ram: Any = memory.Memory(shape=self._width, depth=2 << self._word_bits, init=[])
        m.submodules.ram = ram
        grain = min(32, len(self.update.data))
        writer = ram.write_port(granularity=grain)
        load, update = self.load, self.update
        m.d.comb += [
            writer.addr.eq(Mux(load.en, self._address(load), self._address(update))),
            writer.data.eq(Mux(load.en, self._repeated(load), self._repeated(update))),
            writer.en.eq(self._enables(load, grain) | self._enables(update, grain)),
        ]
        first = ram.read_port()
        second = ram.read_port()
        source, previous, fetch = self.source, self.previous, self.fetch
        m.d.comb += [
            first.addr.eq(self._address(source)),
            first.en.eq(source.en),
            second.addr.eq(Mux(previous.en, self._address(previous), self._address(fetch))),
            second.en.eq(previous.en | fetch.en),
        ]
        for name, port, word in (
            ("source", source, first.data),
            ("previous", previous, second.data),
            ("fetch", fetch, second.data),
        ):
            with m.If(port.en):
                part = register(m, widen(port.index, self._part_bits(port) + 1), f"{name}_part")
            m.d.comb += port.data.eq(select(split(word, len(port.data)), part))
            if self._mask and port is source:
                flags = self._unknown_flags(m, writer, first)
                m.d.comb += self.unknown.eq(select(split(flags, len(port.data)), part))
        return m

    def _unknown_flags(self, m: Module, writer: Any, reader: Any) -> Any:
        """A second RAM, which is written and read wherever those ports of the first are."""
        ram: Any = memory.Memory(shape=self._width, depth=2 << self._word_bits, init=[])
        m.submodules.unknown_ram = ram
        write = ram.write_port(granularity=self._width // len(writer.en))
        read = ram.read_port()
        loaded = self.load.unknown.replicate(self._width // 32)
        m.d.comb += [
            write.addr.eq(writer.addr),
            write.data.eq(Mux(self.load.en, loaded, 0)),
            write.en.eq(writer.en),
            read.addr.eq(reader.addr),
            read.en.eq(reader.en),
        ]
        return read.data

    def _part_bits(self, port: Any) -> int:
        return log2(self._width // len(port.data))

    def _address(self, port: Any) -> Any:
        part = self._part_bits(port)
        return Cat(widen(port.index, part + self._word_bits)[part:], port.layer)

    def _repeated(self, port: Any) -> Any:
        return port.data.replicate(self._width // len(port.data))

    def _enables(self, port: Any, grain: int) -> Any:
        bits = self._part_bits(port)
        chosen = [widen(port.index, bits) == part for part in range(1 << bits)] if bits else [1]
        return Cat((port.en & here).replicate(len(port.data) // grain) for here in chosen)
