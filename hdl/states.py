"""The RAMs that hold the states, with a buffer for each probe in flight."""

from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.pipeline import delay, index_bits, register, select, split, widen, wire
from assocore.spec.core import CoreConfig
from assocore.spec.faults import LAYER_ROW
from assocore.spec.layout import ceil_div, log2


def _port(config: CoreConfig, bits: int, **data: Any) -> wiring.Signature:
    """Reaches the ``index``-th group of ``bits`` neurons of ``layer`` (0 is y and 1 is x)."""
    index = index_bits(ceil_div(max(config.n, config.p), bits))
    place = {"buffer": Out(log2(config.buffers)), "layer": Out(1), "index": Out(index)}
    return wiring.Signature({"en": Out(1), **place, **data})


def load_port(config: CoreConfig) -> wiring.Signature:
    """Writes a word of a probe. With a mask, ``unknown`` marks the bits that add nothing."""
    return _port(config, 32, data=Out(32), **({"unknown": Out(32)} if config.mask else {}))


def read_port(config: CoreConfig, bits: int = 32) -> wiring.Signature:
    """``data`` comes the cycle after ``en``. A ``fetch`` holds it until the next."""
    return _port(config, bits, data=In(bits))


class _Use(NamedTuple):
    """A port's use of one RAM: on which page, and when it has its turn."""

    port: Any
    page: Any = Const(0, 0)
    turn: Any = 1


class StateRam(wiring.Component):
    """Both layers of each buffer, a bit for each neuron, 1 for +1.

    The streams write ``load`` and read ``fetch``. The engine reads ``source``, and writes the other
    layer through ``update``. A recurrent one reads that layer through ``previous``, says when it is
    in the ``first`` half-step, and has a bit of ``owned`` for the buffer that it is using.

    A write can be read back two cycles later; in a layer of one word, through ``fetch``, in the
    next cycle. ``previous`` answers a cycle later than the other ports, since it picks a few bits
    from many. Bits past the end of a layer are undefined.

    With a mask, ``unknown`` comes with ``source.data``. Only a probe has unknown neurons.
    """

    source: Any
    previous: Any
    first: Signal
    owned: Signal
    update: Any
    load: Any
    fetch: Any
    unknown: Any

    def __init__(self, config: CoreConfig) -> None:
        self._config, bits = config, config.update_bits
        ports = {
            "source": In(read_port(config, config.ins)),
            "update": In(_port(config, bits, data=Out(bits))),
            "load": In(load_port(config)),
            "fetch": In(read_port(config)),
        }
        if config.memory.recurrent:
            ports |= {"previous": In(read_port(config, bits)), "first": In(1)}
            ports["owned"] = In(config.buffers)
        super().__init__(ports | ({"unknown": Out(config.ins)} if config.mask else {}))

    def elaborate(self, platform: Any) -> Module:
        m, config = Module(), self._config
        source, update, fetch = self.source, self.update, self.fetch
        probing: Any = 1
        if not config.memory.recurrent:
            m.d.comb += source.data.eq(self._probes(m, "probes", self.load.data))
            uses = [_Use(update, update.buffer)], [_Use(fetch, fetch.buffer)]
            m.d.comb += fetch.data.eq(*_ram(m, "answers", config.p, update.data, *uses, fetch.en))
        elif config.ins <= 32:
            probing = self.first
            self._layers(m, source=source, previous=self.previous, fetch=fetch)
        else:
            # A wide source has copies of its own, each with a single writer.
            probing = register(m, self.first, "probing")
            self._layers(m, previous=self.previous, fetch=fetch)
            uses = [_Use(update, update.layer)], [_Use(source, register(m, source.layer, "layer"))]
            (updated,) = _ram(m, "updates", max(config.n, config.p), update.data, *uses)
            probe = self._probes(m, "probes", self.load.data)
            m.d.comb += source.data.eq(Mux(probing, probe, updated))
        if config.mask:
            unknown = self._probes(m, "unknowns", self.load.unknown)
            m.d.comb += self.unknown.eq(Mux(probing, unknown, 0))
        return m

    def _probes(self, m: Module, name: str, data: Any) -> Any:
        """What ``source`` reads from a RAM that ``load`` fills with ``data``."""
        config, load, source = self._config, self.load, self.source
        size = max(map(config.size, config.memory.starts))
        (read,) = _ram(
            m, name, size, data, [_Use(load, load.buffer)], [_Use(source, source.buffer)]
        )
        return read

    def _layers(self, m: Module, **readers: Any) -> None:
        """A RAM for each layer of each buffer. Each has one user at a time, and so one port."""
        config, load, update = self._config, self.load, self.update
        found = []
        for buffer, owned in enumerate(self.owned):
            data = Mux(owned, update.data.replicate(32 // len(update.data)), load.data)
            data = wire(m, data, f"data{buffer}")
            for row, layer in sorted((row, layer) for layer, row in LAYER_ROW.items()):
                writes = [
                    _Use(update, turn=owned & (update.layer == row)),
                    _Use(load, turn=(load.buffer == buffer) & (load.layer == row)),
                ]
                reads = [_Use(port, turn=owned & (port.layer == row)) for port in readers.values()]
                size, reading = config.size(layer), owned | self.fetch.en
                found.append(_ram(m, f"{layer}{buffer}", size, data, writes, reads, reading))
        for (name, port), options in zip(readers.items(), zip(*found, strict=True), strict=True):
            with m.If(port.en):
                chosen = register(m, Cat(port.layer, port.buffer), f"{name}_ram")
            late = int(port is self.previous)
            parts = [delay(m, part, late, f"{name}{at}") for at, part in enumerate(options)]
            m.d.comb += port.data.eq(select(parts, delay(m, chosen, late, f"{name}_ram")))


def _ram(
    m: Module, name: str, size: int, data: Any, writes: list[_Use], reads: list[_Use], en: Any = 1
) -> list[Any]:
    """A RAM with pages of ``size`` neurons. Return the data of each reader, which ``en`` renews.

    The last writer, and the last reader, has the address when it is no other's turn.
    """
    width = max(32, *(len(use.port.data) for use in writes + reads))
    place_bits = log2(width) + (ceil_div(size, width) - 1).bit_length()
    ram: Any = memory.Memory(
        shape=width, depth=(1 << place_bits + len(reads[0].page)) // width, init=[]
    )
    m.submodules[name] = ram

    def place(uses: list[_Use]) -> Any:
        """The number of the first bit that is reached."""
        use, *others = uses
        first = Cat(
            widen(use.port.index.shift_left(log2(len(use.port.data))), place_bits), use.page
        )
        return Mux(use.turn, first, place(others)) if others else first

    grain = min(32, *(len(use.port.data) for use in writes))
    writer = ram.write_port(granularity=grain)
    enables = reduce(or_, (_enables(use, width, grain) for use in writes))
    # Writes start from registers, unless the one word of a layer must be fetched at once.
    late = int(max(size, width) > max(32, len(data)))
    m.d.comb += [
        writer.addr.eq(delay(m, place(writes)[log2(width) :], late, f"{name}_address")),
        writer.data.eq(delay(m, data, late, f"{name}_data").replicate(width // len(data))),
        writer.en.eq(delay(m, enables, late, f"{name}_enables")),
    ]

    reader = ram.read_port()
    asked = wire(m, place(reads), f"{name}_place")
    m.d.comb += [reader.addr.eq(asked[log2(width) :]), reader.en.eq(en)]
    with m.If(en):
        offset = register(m, asked[: log2(width)], f"{name}_offset")
    # Each narrower reader takes a half of what the wider has.
    parts = {width: reader.data}
    for bit in reversed(range(log2(min(len(use.port.data) for use in reads)), log2(width))):
        lower, upper = split(parts[2 << bit], 1 << bit)
        parts[1 << bit] = wire(m, Mux(offset[bit], upper, lower), f"{name}_part{bit}")
    return [parts[len(use.port.data)] for use in reads]


def _enables(use: _Use, width: int, grain: int) -> Any:
    bits = log2(width // len(use.port.data))
    chosen = [widen(use.port.index, bits) == part for part in range(1 << bits)] if bits else [1]
    return Cat(
        (use.turn & use.port.en & here).replicate(len(use.port.data) // grain) for here in chosen
    )
