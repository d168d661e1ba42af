"""One bank of a store: a single-port RAM with registers all round it."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.pipeline import delay, index_bits, register
from assocore.spec.layout import StoreLayout

# Tools put deeper memories in block RAM by themselves, and may choose a larger kind of it if they
# are not told otherwise. Shallower ones fit LUT RAM.
_ASK_FOR_BLOCK_RAM = range(33, 1024)


def bank_latency(layout: StoreLayout) -> int:
    """The address, the bank's copy of it, the RAM, and one or two registers.

    Block RAM takes most of a cycle to answer. Where the word goes on to the transposing
    multiplexers, it first gets a register with one load, which can lie right by the RAM.
    """
    return 5 if layout.transposable else 4


class Bank(wiring.Component):
    """``latency`` cycles after ``read``, ``r_data`` is the word; at other times it is 0.

    ``r_tag`` is the read's ``tag``, in step with it. ``w_data`` must hold for a cycle after
    ``write``.

    The banks of a store lie all over the chip, so each keeps its own copy of what they share. Each
    copy depends on this bank's ``read`` or ``write``, or synthesis would merge them into one slow
    net again.
    """

    read: Signal
    write: Signal
    address: Signal
    tag: Signal
    w_data: Signal
    r_data: Signal
    r_tag: Signal

    def __init__(self, layout: StoreLayout) -> None:
        self.latency, self._depth = bank_latency(layout), layout.depth
        width = layout.code.word_bits
        super().__init__(
            {
                **dict.fromkeys(("read", "write", "tag"), In(1)),
                "address": In(index_bits(layout.depth)),
                "w_data": In(width),
                "r_data": Out(width),
                "r_tag": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        attrs = {"ram_style": "block"} if self._depth in _ASK_FOR_BLOCK_RAM else {}
        ram: Any = memory.Memory(shape=len(self.w_data), depth=self._depth, init=[], attrs=attrs)
        m.submodules.words = ram
        writer = ram.write_port()
        reader = ram.read_port()

        read = register(m, self.read, "read_soon")
        write = register(m, self.write, "write_soon")
        address = register(m, self.address, "address_soon")
        with m.If(read | write):
            address = register(m, address, "own_address")
        with m.If(write):
            w_data = register(m, self.w_data, "own_w_data")
        tag = register(m, register(m, self.tag, "tag_soon") & read, "own_tag")
        read, write = register(m, read, "reading"), register(m, write, "writing")

        # One address, and no read while writing: the iCE40's large RAMs allow nothing else.
        m.d.comb += [
            writer.addr.eq(address),
            writer.data.eq(w_data),
            writer.en.eq(write),
            reader.addr.eq(address),
            reader.en.eq(read & ~write),
        ]
        word = delay(m, reader.data, self.latency - 4, "raw_word")
        idle = delay(m, ~read, self.latency - 3, "idle")
        m.d.comb += [
            self.r_data.eq(register(m, Mux(idle, 0, word), "word")),
            self.r_tag.eq(delay(m, tag, self.latency - 2, "own_tag")),
        ]
        return m
