"""The RAM that holds the states of both layers."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.pipeline import delay, index_bits, register, select, split, widen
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
    read back from the next cycle on, and through ``source`` from the one after. Bits past the end
    of a layer are undefined.

    With a ``mask``, ``unknown`` comes with ``source.data``. An update makes its neurons known.
    """

    source: Any
    previous: Any
    update: Any
    load: Any
    fetch: Any
    unknown: Any

    def __init__(self, size: int, source_bits: int, update_bits: int, mask: bool) -> None:
        self._size, self._mask = size, mask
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
        load, source, previous, fetch = self.load, self.source, self.previous, self.fetch
        width = max(32, len(self.update.data))
        wide = narrow = self._ram(m, "ram", width, load.data, self.update.data)
        # Each reader has a copy of the RAM in any case, so only the one for `source` need be wide.
        if len(source.data) > width:
            wide = self._ram(m, "wide_ram", len(source.data), load.data, self.update.data)
        readers = [(wide, {"source": (source, source.data)})]
        readers += [(narrow, {"previous": (previous, previous.data), "fetch": (fetch, fetch.data)})]
        if self._mask:
            known = Const(0, len(self.update.data))
            flags = self._ram(m, "unknown_ram", wide.shape, load.unknown, known)
            readers += [(flags, {"unknown": (source, self.unknown)})]
        for ram, ports in readers:
            self._read(m, ram, ports)
        return m

    def _ram(self, m: Module, name: str, width: int, loaded: Any, updated: Any) -> Any:
        """A RAM into which ``load`` and ``update`` write these values."""
        word_bits = (ceil_div(self._size, width) - 1).bit_length()
        ram: Any = memory.Memory(shape=width, depth=2 << word_bits, init=[])
        m.submodules[name] = ram
        load, update, grain = self.load, self.update, min(32, len(updated))
        writer = ram.write_port(granularity=grain)
        narrow = max(32, len(updated))
        address = Mux(load.en, _address(ram, load), _address(ram, update))
        enables = _enables(ram, load, grain) | _enables(ram, update, grain)
        data = Mux(load.en, *(value.replicate(narrow // len(value)) for value in (loaded, updated)))
        # A wide RAM is spread over the chip, so its writes start from registers.
        late = int(width > narrow)
        m.d.comb += [
            writer.addr.eq(delay(m, address, late, f"{name}_address")),
            writer.data.eq(delay(m, data, late, f"{name}_data").replicate(width // narrow)),
            writer.en.eq(delay(m, enables, late, f"{name}_enables")),
        ]
        return ram

    def _read(self, m: Module, ram: Any, ports: dict[str, tuple[Any, Signal]]) -> None:
        """One read port of the RAM, for ports that take turns, each with where its data goes."""
        reader = ram.read_port()
        first, *others = (port for port, _ in ports.values())
        address = _address(ram, first)
        for other in others:
            address = Mux(first.en, address, _address(ram, other))
        m.d.comb += [
            reader.addr.eq(address),
            reader.en.eq(Cat(p.en for p in (first, *others)).any()),
        ]
        for name, (port, data) in ports.items():
            with m.If(port.en):
                part = register(m, widen(port.index, _part_bits(ram, port) + 1), f"{name}_part")
            m.d.comb += data.eq(select(split(reader.data, len(data)), part))


def _part_bits(ram: Any, port: Any) -> int:
    return log2(ram.shape // len(port.data))


def _address(ram: Any, port: Any) -> Any:
    part = _part_bits(ram, port)
    return Cat(widen(port.index, part + log2(ram.depth) - 1)[part:], port.layer)


def _enables(ram: Any, port: Any, grain: int) -> Any:
    bits = _part_bits(ram, port)
    chosen = [widen(port.index, bits) == part for part in range(1 << bits)] if bits else [1]
    return Cat((port.en & here).replicate(len(port.data) // grain) for here in chosen)
