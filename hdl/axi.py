"""The AXI4-Lite slave and the AXI4-Stream signals."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from assocore.spec.registers import MAILBOX_ADDRESS_BITS

_SLVERR = 2


def axi_lite(address_bits: int) -> wiring.Signature:
    return wiring.Signature(
        {
            "awaddr": Out(address_bits),
            "awvalid": Out(1),
            "awready": In(1),
            "wdata": Out(32),
            "wstrb": Out(4),
            "wvalid": Out(1),
            "wready": In(1),
            "bresp": In(2),
            "bvalid": In(1),
            "bready": Out(1),
            "araddr": Out(address_bits),
            "arvalid": Out(1),
            "arready": In(1),
            "rdata": In(32),
            "rresp": In(2),
            "rvalid": In(1),
            "rready": Out(1),
        }
    )


def axi_stream(bits: int) -> wiring.Signature:
    """Transfers are whole words, so only a beat of several can be partial, and has TKEEP."""
    keep = {"tkeep": Out(bits // 8)} if bits > 32 else {}
    return wiring.Signature(
        {"tdata": Out(bits), **keep, "tlast": Out(1), "tvalid": Out(1), "tready": In(1)}
    )


AXI_STREAM = axi_stream(32)

# One register access. It holds from `read` or `write` until `done`, which may come at once.
ACCESS = wiring.Signature(
    {
        "read": Out(1),
        "write": Out(1),
        "word": Out(MAILBOX_ADDRESS_BITS - 2),
        "w_data": Out(32),
        "done": In(1),
        "error": In(1),
        "r_data": In(32),
    }
)


class AxiLiteSlave(wiring.Component):
    """One access at a time, in three cycles if it is done at once. All outputs are registers.

    Reads and writes take turns when both wait. A write of less than a word gets SLVERR.
    """

    axi: Any
    access: Any

    def __init__(self, address_bits: int) -> None:
        super().__init__({"axi": In(axi_lite(address_bits)), "access": Out(ACCESS)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        axi, access = self.axi, self.access
        idle = Signal(init=1)
        reads_turn = Signal()
        partial = Signal()
        m.d.comb += [axi.wready.eq(axi.awready), axi.rresp.eq(axi.bresp)]
        m.d.sync += [axi.awready.eq(0), axi.arready.eq(0), partial.eq(0)]
        with m.If(idle):
            m.d.sync += access.w_data.eq(axi.wdata)
            with m.If(axi.awvalid & axi.wvalid & ~(reads_turn & axi.arvalid)):
                m.d.sync += [
                    idle.eq(0),
                    reads_turn.eq(1),
                    axi.awready.eq(1),
                    access.word.eq(axi.awaddr[2:]),
                    access.write.eq(axi.wstrb.all()),
                    partial.eq(~axi.wstrb.all()),
                ]
            with m.Elif(axi.arvalid):
                m.d.sync += [
                    idle.eq(0),
                    reads_turn.eq(0),
                    axi.arready.eq(1),
                    access.word.eq(axi.araddr[2:]),
                    access.read.eq(1),
                ]
        with m.If(access.read):
            m.d.sync += axi.rdata.eq(access.r_data)
        with m.If(access.done | partial):
            m.d.sync += [
                access.read.eq(0),
                access.write.eq(0),
                axi.rvalid.eq(access.read),
                axi.bvalid.eq(~access.read),
                axi.bresp.eq(Mux(access.error | partial, _SLVERR, 0)),
            ]
        with m.If(axi.bvalid & axi.bready | axi.rvalid & axi.rready):
            m.d.sync += [axi.bvalid.eq(0), axi.rvalid.eq(0), idle.eq(1)]
        return m
