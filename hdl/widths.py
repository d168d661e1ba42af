"""Converters between the framing's 32-bit words and streams of another width.

Bytes keep their order, the first in the lowest bits. The narrow side can move in every cycle. Data,
TKEEP and TVALID come from registers; TREADY passes through one gate, on its way to or from the
framing, so no path leads from one of a core's inputs to one of its outputs.
"""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.axi import axi_stream
from assocore.hdl.pipeline import split, wire


class _Converter(wiring.Component):
    """If ``o`` has words, ``incomplete`` says that the one on offer lacks bytes."""

    i: Any
    o: Any
    incomplete: Signal

    def __init__(self, i_bits: int, o_bits: int) -> None:
        ports = {"i": In(axi_stream(i_bits)), "o": Out(axi_stream(o_bits))}
        super().__init__(ports | ({"incomplete": Out(1)} if o_bits == 32 else {}))


class Downsizer(_Converter):
    """Sends each beat in parts. Of a last beat, those after its highest kept byte are left out.

    The first part always goes, since TLAST needs one.
    """

    def elaborate(self, platform: Any) -> Module:
        m, i, o = Module(), self.i, self.o
        bits = len(o.tdata)
        parts = len(i.tdata) // bits
        data = Signal.like(i.tdata, name="data", reset_less=True)
        last = Signal(reset_less=True)
        # Bit k says that a part follows the k-th of those that are left.
        more = Signal(parts - 1)
        follows: Any = Const(-1, parts - 1)
        advance = wire(m, ~o.tvalid | o.tready, "advance")
        if hasattr(i, "tkeep"):
            follows = Cat(~i.tlast | i.tkeep[4 * part :].any() for part in range(1, parts))
            gaps = Signal(parts, reset_less=True)
            m.d.comb += self.incomplete.eq(gaps[0])
            with m.If(advance):
                arriving = Cat(~keep.all() for keep in split(i.tkeep, 4))
                m.d.sync += gaps.eq(Mux(more[0], Cat(gaps[1:], arriving[-1]), arriving))
        m.d.comb += [i.tready.eq(advance & ~more[0]), o.tdata.eq(data), o.tlast.eq(last & ~more[0])]
        with m.If(advance):
            # The top part may take anything in a shift, and so needs no multiplexer.
            m.d.sync += data.eq(Mux(more[0], Cat(data[bits:], i.tdata[-bits:]), i.tdata))
            with m.If(more[0]):
                m.d.sync += more.eq(more[1:])
            with m.Else():
                m.d.sync += [o.tvalid.eq(i.tvalid), last.eq(i.tlast)]
                m.d.sync += more.eq(Mux(i.tvalid, follows, 0))
        return m


class Upsizer(_Converter):
    """Gathers parts until a beat is full or TLAST comes. Its null bytes hold earlier data."""

    def elaborate(self, platform: Any) -> Module:
        m, i, o = Module(), self.i, self.o
        parts = len(o.tdata) // len(i.tdata)
        data = [Signal.like(i.tdata, name=f"part{at}", reset_less=True) for at in range(parts)]
        last = Signal(reset_less=True)
        # Bit k says that the beat has its k-th part.
        filled = Signal(parts, reset_less=True)
        place = Signal(parts, init=1)
        m.d.comb += [i.tready.eq(~o.tvalid | o.tready), o.tdata.eq(Cat(data)), o.tlast.eq(last)]
        if hasattr(o, "tkeep"):
            m.d.comb += o.tkeep.eq(Cat(part.replicate(4) for part in filled))
        else:
            m.d.comb += self.incomplete.eq(~filled[-1])
        ends = wire(m, i.tlast | place[-1], "ends")
        with m.If(i.tready):
            m.d.sync += o.tvalid.eq(i.tvalid & ends)
        with m.If(i.tready & i.tvalid):
            m.d.sync += [
                last.eq(i.tlast),
                place.eq(Mux(ends, 1, place << 1)),
                filled.eq(Mux(place[0], 1, Cat(1, filled))),
            ]
            for here, part in zip(place, data, strict=True):
                with m.If(here):
                    m.d.sync += part.eq(i.tdata)
        return m


def converter(i_bits: int, o_bits: int) -> _Converter:
    """From a stream of one width to one of another. One of the two is 32 bits wide."""
    return (Downsizer if i_bits > o_bits else Upsizer)(i_bits, o_bits)
