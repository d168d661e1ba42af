"""Named wires, pipeline registers, and the counter that walks a store."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out


def wire(m: Module, value: Any, name: str) -> Signal:
    """Name a value. Amaranth builds an unnamed expression again at each of its uses."""
    signal = Signal(Value.cast(value).shape(), name=name)
    m.d.comb += signal.eq(value)
    return signal


def register(m: Module, value: Any, name: str, shape: Any = None) -> Signal:
    """The value a cycle later, cut to ``shape`` if given. Data needs no reset."""
    signal = Signal(shape or Value.cast(value).shape(), name=name, reset_less=True)
    m.d.sync += signal.eq(value)
    return signal


def delay(m: Module, value: Any, cycles: int, name: str) -> Any:
    for stage in range(cycles):
        value = register(m, value, f"{name}_d{stage + 1}")
    return value


def stages(m: Module, control: Any, cycles: int, name: str) -> list[Any]:
    """A control signal as it was 0, 1, ... ``cycles`` cycles ago. A reset clears the history."""
    history = [control]
    for stage in range(cycles):
        history.append(Signal.like(control, name=f"{name}_d{stage + 1}"))
        m.d.sync += history[-1].eq(history[-2])
    return history


def accumulate(m: Module, term: Any, opening: Any, start: Any, shape: Any, name: str) -> Signal:
    """The sum up to each term, a cycle later. It restarts with the term after ``opening``.

    A register of its own takes the ``start``, which keeps LUTs out of the adder's inputs.
    """
    running = Signal(shape, name=f"running{name}", reset_less=True)
    added = wire(m, running + term, f"added{name}")
    m.d.sync += running.eq(Mux(opening, start, added))
    return register(m, added, f"total{name}", shape)


def is_less(left: Any, right: Any) -> Any:
    """As a borrow. Yosys may turn a `<` round, and then adds a test for equality to it."""
    return (left - right)[-1]


def select(values: list[Any], index: Any) -> Any:
    """``values[index]`` as a tree of multiplexers. An index past the end gives one of them."""
    for bit in range((len(values) - 1).bit_length()):
        pairs = [values[at : at + 2] for at in range(0, len(values), 2)]
        values = [Mux(index[bit], pair[1], pair[0]) if pair[1:] else pair[0] for pair in pairs]
    return values[0]


def split(value: Any, bits: int) -> list[Any]:
    return [value[at : at + bits] for at in range(0, len(value), bits)]


def any_of(m: Module, words: list[Any], name: str, cycles: int) -> Any:
    """The OR of up to 4 ** ``cycles`` words, four to a register."""
    for cycle in range(cycles):
        words = [
            register(m, reduce(or_, four), f"{name}{cycle}_{at}")
            for at, four in enumerate(split(words, 4))
        ]
    (word,) = words
    return word


def in_range(group: Any, count: int, size: int) -> Any:
    """Which of the ``count`` indices from ``group * count`` on are below ``size``."""
    whole, rest = divmod(size, count)
    return Mux(group < whole, (1 << count) - 1, Mux(group == whole, (1 << rest) - 1, 0))


def widen(value: Any, bits: int) -> Any:
    """The low ``bits`` bits of a value that may have fewer."""
    return Cat(value, Const(0, max(bits - len(value), 0)))[:bits]


def index_bits(count: int) -> int:
    """The width of an index below ``count``. Verilog has no empty vectors."""
    return max((count - 1).bit_length(), 1)


class AddressGenerator(wiring.Component):
    """Counts ``read`` from 0 to ``last_read`` for each ``group`` from 0 to ``last_group``.

    The first position is valid the cycle after ``start``, and one follows every cycle. ``first``
    and ``last`` mark the ends of a group and ``final`` the last group. A start may come with the
    last position. Each position has the ``buffer`` that came with its start, one of ``buffers``.
    """

    start: Signal
    buffer: Signal
    last_group: Signal
    last_read: Signal
    at: Any

    def __init__(self, groups: int, reads: int, buffers: int = 1) -> None:
        flags = dict.fromkeys(("valid", "first", "last", "final"), 1)
        position = {"group": index_bits(groups), "read": index_bits(reads)}
        position["buffer"] = index_bits(buffers)
        super().__init__(
            {
                "start": In(1),
                "buffer": In(position["buffer"]),
                "last_group": In(position["group"], init=groups - 1),
                "last_read": In(position["read"], init=reads - 1),
                "at": Out(data.StructLayout(flags | position)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        valid = Signal()
        group = Signal.like(self.at.group)
        read = Signal.like(self.at.read)
        m.d.comb += [
            self.at.valid.eq(valid),
            self.at.group.eq(group),
            self.at.read.eq(read),
            self.at.first.eq(read == 0),
        ]
        last = wire(m, valid & (read == self.last_read), "last")
        final = wire(m, group == self.last_group, "final_group")
        m.d.comb += [self.at.last.eq(last), self.at.final.eq(final)]
        with m.If(valid):
            m.d.sync += read.eq(Mux(last, 0, read + 1))
        with m.If(last):
            m.d.sync += [group.eq(Mux(final, 0, group + 1)), valid.eq(~final)]
        with m.If(self.start):
            m.d.sync += valid.eq(1)
            buffer = register(m, self.buffer, "own_buffer")
        m.d.comb += self.at.buffer.eq(buffer)
        return m
