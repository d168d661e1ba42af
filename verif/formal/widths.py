"""The width converters against a plain account of what they hold. Nothing is assumed."""

from typing import Any

from amaranth import Array, Cat, Mux, Signal
from amaranth.lib import wiring

from assocore.hdl import widths
from assocore.hdl.pipeline import split
from verif.formal.prover import Bench


def converters(bench: Bench, pairs: tuple[tuple[int, int], ...]) -> None:
    for i_bits, o_bits in pairs:
        bench.m.submodules[f"from{i_bits}to{o_bits}"] = part = widths.converter(i_bits, o_bits)
        bench.free_ports(part, wiring.In)
        account = _downsizer if i_bits > o_bits else _upsizer
        name, ends = f"{i_bits} to {o_bits} bits", part.o.tvalid & part.o.tready & part.o.tlast
        bench.claims |= {f"{name}: {text}": claim for text, claim in account(bench, part).items()}
        bench.covers[f"{name}: a transfer ends after a stall"] = ends & bench.past(~part.i.tready)


def _downsizer(bench: Bench, part: Any) -> dict[str, Any]:
    m, i, o = bench.m, part.i, part.o
    count = len(i.tdata) // len(o.tdata)
    data, last, owed, at = Signal.like(i.tdata), Signal(), Signal(), Signal(range(count))
    keep = Signal(4 * count)
    final: Any = 0
    for number, lane in enumerate(split(keep, 4)):
        final = Mux(lane.any() | ~last, number, final)
    done = o.tready & (at == final)
    with m.If(owed & o.tready):
        m.d.sync += [at.eq(at + 1), owed.eq(~done)]
    with m.If(i.tvalid & i.tready):
        m.d.sync += [data.eq(i.tdata), last.eq(i.tlast), owed.eq(1), at.eq(0)]
        m.d.sync += keep.eq(getattr(i, "tkeep", -1))
    right = (o.tdata == data.word_select(at, len(o.tdata))) & (o.tlast == last & (at == final))
    if hasattr(i, "tkeep"):
        right &= part.incomplete != keep.word_select(at, 4).all()
    return {
        "a part is on offer exactly while one is owed": o.tvalid == owed,
        "it is the next, with its marks": ~owed | right,
        "a beat is taken as soon as there is room, and no sooner": i.tready == ~owed | done,
    }


def _upsizer(bench: Bench, part: Any) -> dict[str, Any]:
    m, i, o = bench.m, part.i, part.o
    count = len(o.tdata) // len(i.tdata)
    data = Array(Signal.like(i.tdata) for _ in range(count))
    last, owed, at, final = Signal(), Signal(), Signal(range(count)), Signal(range(count))
    with m.If(o.tready):
        m.d.sync += owed.eq(0)
    with m.If(i.tvalid & i.tready):
        m.d.sync += [data[at].eq(i.tdata), last.eq(i.tlast), final.eq(at), at.eq(at + 1)]
        with m.If(i.tlast | (at == count - 1)):
            m.d.sync += [owed.eq(1), at.eq(0)]
    kept = [final >= number for number in range(count)]
    lanes = zip(kept, split(o.tdata, len(i.tdata)), data, strict=True)
    right = Cat(~there | (sent == taken) for there, sent, taken in lanes).all() & (o.tlast == last)
    if hasattr(o, "tkeep"):
        right &= o.tkeep == Cat(there.replicate(4) for there in kept)
    else:
        right &= part.incomplete != kept[-1]
    return {
        "a beat is on offer exactly while one is owed": o.tvalid == owed,
        "it has the parts in order, with its marks": ~owed | right,
        "a part is taken as soon as there is room, and no sooner": i.tready == ~owed | o.tready,
    }
