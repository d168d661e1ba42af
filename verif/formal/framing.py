"""The framing alone, with any streams, in any mode, around an engine of any speed."""

from typing import Any

from amaranth import Cat, Mux, Signal
from amaranth.lib import wiring

from assocore.hdl.framing import Framing
from assocore.spec.core import CoreConfig
from assocore.spec.registers import result_status
from verif.formal.buses import balance, under_way
from verif.formal.prover import Bench, elaborated


def too_soon(bench: Bench, config: CoreConfig, recall: Any) -> Any:
    """Whether the engine gets a start that it cannot take."""
    if config.memory.recurrent:
        return recall.start & under_way(bench, config, recall)
    wait = Signal(range(config.start_interval()))
    bench.m.d.sync += wait.eq(Mux(recall.start, config.start_interval() - 1, wait - wait.any()))
    return recall.start & wait.any()


def order(bench: Bench, config: CoreConfig) -> None:
    """Any one probe is followed from its last word to its result."""
    m, framing = bench.m, Framing(config)
    m.submodules.framing = logic = elaborated(framing)
    bench.free_ports(framing, wiring.In)
    s_axis, m_axis, recall, mode = (
        framing.s_axis,
        framing.m_axis,
        framing.recall,
        framing.supervision,
    )
    # The mode may be any, but changes only in a reset. The framing follows it a cycle later.
    settings, settled = Cat(mode.from_y, mode.batch, mode.y_only), bench.past(~bench.reset)
    bench.assume(Mux(settled, settings == bench.past(settings), ~s_axis.tvalid))
    running = under_way(bench, config, recall)
    bench.assume(running | ~recall.done)

    sizes = [config.probe_words(layer) for layer in config.memory.starts]
    size, taken = Mux(mode.from_y, sizes[-1], sizes[0]), s_axis.tvalid & s_axis.tready
    before = Signal(range(max(sizes) + 1))
    ends = taken & (s_axis.tlast | mode.batch & (before == size - 1))
    with m.If(taken):
        m.d.sync += before.eq(Mux(ends, 0, before + (before != size)))
    flags = Cat(before < size - 1, before == size)

    word = Signal(range(config.result_words))
    at_status = word == Mux(mode.y_only, config.result_length(True), config.result_words) - 1
    answers = m_axis.tvalid & m_axis.tready & at_status
    with m.If(m_axis.tvalid & m_axis.tready):
        m.d.sync += word.eq(Mux(at_status, 0, word + 1))

    choose, chosen, gone, its_tag = Signal(), Signal(), Signal(), Signal(3)
    bench.free(choose)
    picks = choose & ends & ~chosen
    with m.If(picks):
        m.d.sync += [chosen.eq(1), its_tag.eq(Cat(flags, s_axis.tlast))]
    ahead = balance(bench, ends & ~chosen & ~picks, answers & ~gone, config.buffers)
    shown = chosen & ~gone & (ahead == 0) & m_axis.tvalid & at_status
    m.d.sync += gone.eq(gone | shown & m_axis.tready)
    status = {field.name: m_axis.tdata[at] for field, at in result_status(config).placed()}
    told = Cat(status["early_last"], status["late_last"], m_axis.tlast)
    owed = balance(bench, ends, answers, config.buffers + 1)
    # Saying how that relates to the framing's own counts spares the model checker a long search.
    counts = {signal.name: signal for signal in logic.statements["sync"]._lhs_signals()}
    held = (counts["received"] - counts["sent"])[: len(counts["sent"])]
    agrees = (owed == held) | (owed == held + 1)
    willing = (owed != 0) | s_axis.tready | bench.past(mode.hold)
    bench.claims |= {
        "a core that owes nothing takes a probe, unless it is held": agrees & willing,
        "each probe's result comes in its turn, with its own flags and TLAST": agrees
        & (~shown | (told == its_tag)),
        "TLAST is only on a status word": ~(m_axis.tvalid & m_axis.tlast & ~at_status),
        "no start comes too soon": ~too_soon(bench, config, recall),
    }
    bench.covers |= {
        "a batch's result has no TLAST": shown & (its_tag == 0),
        "a refused probe is answered during a recall": shown & its_tag[:2].any() & running,
    }
