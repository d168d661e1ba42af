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
    """``data`` comes the cycle after ``en``. It holds until the next read of that buffer."""
    return _port(config, bits, data=In(bits))


class _Use(NamedTuple):
    """A port's use of one RAM: when, on which page, and for a write with what."""

    port: Any
    en: Any
    page: Any = Const(0, 0)
    data: Any = None


class StateRam(wiring.Component):
    """Both layers of each buffer, a bit for each neuron, 1 for +1.

    The streams write ``load`` and read ``fetch``. The engine reads ``source``, and writes the other
    layer through ``update``. A recurrent one reads that layer through ``previous``, and says when
    it is in the ``first`` half-step. The streams and the engine never use a buffer at once. A write
    can be read back from the next cycle on, and through ``source`` from the one after. Bits past
    the end of a layer are undefined.

    With a mask, ``unknown`` comes with ``source.data``. Only a probe has unknown neurons.
    """

    source: Any
    previous: Any
    first: Signal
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
        super().__init__(ports | ({"unknown": Out(config.ins)} if config.mask else {}))

    def elaborate(self, platform: Any) -> Module:
        m, config = Module(), self._config
        source, update, fetch = self.source, self.update, self.fetch
        probing: Any = 1
        if not config.memory.recurrent:
            m.d.comb += source.data.eq(self._probes(m, "probes", self.load.data))
            written = _Use(update, update.en, update.buffer, update.data)
            read = _Use(fetch, fetch.en, fetch.buffer)
            m.d.comb += fetch.data.eq(*_ram(m, "answers", config.p, [written], [read]))
        elif config.ins <= 32:
            probing = self.first
            self._layers(m, source=source, previous=self.previous, fetch=fetch)
        else:
            # A wide source has copies of its own, each with a single writer.
            probing = register(m, self.first, "probing")
            self._layers(m, previous=self.previous, fetch=fetch)
            written = _Use(update, update.en, update.layer, update.data)
            read = _Use(source, source.en, source.layer)
            (updated,) = _ram(m, "updates", max(config.n, config.p), [written], [read])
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
        written, read = (
            _Use(load, load.en, load.buffer, data),
            _Use(source, source.en, source.buffer),
        )
        return _ram(m, name, size, [written], [read])[0]

    def _layers(self, m: Module, **readers: Any) -> None:
        """A RAM for each layer of each buffer. Each has one user at a time, and so one port."""
        config, load, update = self._config, self.load, self.update
        found = []
        for buffer in range(config.buffers):
            # The layers share their multiplexer of data.
            loading = load.en & (load.buffer == buffer)
            data = Mux(loading, load.data, update.data.replicate(32 // len(update.data)))
            data = wire(m, data, f"data{buffer}")
            for layer in sorted(LAYER_ROW, key=LAYER_ROW.__getitem__):
                here = Cat(Const(LAYER_ROW[layer], 1), Const(buffer))
                uses = [
                    _Use(port, port.en & (Cat(port.layer, port.buffer) == here), data=data)
                    for port in (load, update, *readers.values())
                ]
                found.append(_ram(m, f"{layer}{buffer}", config.size(layer), uses[:2], uses[2:]))
        for (name, port), options in zip(readers.items(), zip(*found, strict=True), strict=True):
            with m.If(port.en):
                chosen = register(m, Cat(port.layer, port.buffer), f"{name}_ram")
            m.d.comb += port.data.eq(select(list(options), chosen))


def _ram(m: Module, name: str, size: int, writes: list[_Use], reads: list[_Use]) -> list[Any]:
    """A RAM with pages of ``size`` neurons, whose writers and readers take turns.

    Writers share their data. Return the data of each reader.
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
        return Mux(use.en, first, place(others)) if others else first

    grain = min(32, *(len(use.port.data) for use in writes))
    writer = ram.write_port(granularity=grain)
    data = writes[0].data
    enables = reduce(or_, (_enables(use, width, grain) for use in writes))
    # A wide RAM is spread over the chip, so its writes start from registers.
    late = int(width > max(32, len(data)))
    m.d.comb += [
        writer.addr.eq(delay(m, place(writes)[log2(width) :], late, f"{name}_address")),
        writer.data.eq(delay(m, data, late, f"{name}_data").replicate(width // len(data))),
        writer.en.eq(delay(m, enables, late, f"{name}_enables")),
    ]

    reader = ram.read_port()
    asked = wire(m, place(reads), f"{name}_place")
    m.d.comb += [reader.addr.eq(asked[log2(width) :]), reader.en.eq(Cat(u.en for u in reads).any())]
    with m.If(reader.en):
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
    return Cat((use.en & here).replicate(len(use.port.data) // grain) for here in chosen)
