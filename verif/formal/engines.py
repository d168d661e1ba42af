"""The real engines, with anything in their RAMs, any probe, and a reset in any cycle."""

from typing import Any

from amaranth import Signal
from amaranth.lib import wiring

from assocore.hdl.core import ENGINES
from assocore.spec.core import CoreConfig
from verif.formal.buses import under_way
from verif.formal.framing import too_soon
from verif.formal.prover import Bench, elaborated


def _place(bench: Bench, config: CoreConfig) -> tuple[Any, Any, Any]:
    """The engine, its elaborated form, and whether it is running.

    The one assumption is a claim of ``framing``: no start comes too soon after the last.
    """
    engine = ENGINES[config.kind](config)
    bench.m.submodules.engine = logic = elaborated(engine)
    bench.free_ports(engine, wiring.In)
    bench.assume(~too_soon(bench, config, engine.recall))
    return engine, logic, under_way(bench, config, engine.recall)


def ending(bench: Bench, config: CoreConfig) -> None:
    """What ``buses`` assumes. It also shows that a reset leaves nothing of a recall under way."""
    engine, _, running = _place(bench, config)
    bench.claims["it ends only a running recall"] = running | ~engine.recall.done
    bench.covers["a recall ends"] = engine.recall.done


def accumulator(bench: Bench, config: CoreConfig) -> None:
    """What is assigned to a running sum fits it. Amaranth's ``+`` itself never overflows."""
    _, logic, _ = _place(bench, config)
    statements = [s for s in logic.statements["sync"] if hasattr(s, "lhs")]
    assigned = [(s.lhs, s.rhs) for s in statements if isinstance(s.lhs, Signal)]
    # The position of the read whose partial sums are being added. Its lowest bit is `valid`.
    places = {"product": ("output_at_d", 2), "nearest": ("at_d", 2)}
    name, behind = places.get(config.kind, ("at_d", 4))
    valid = [signal[0] for signal, _ in assigned if signal.name.startswith(name)][-behind]
    total, value = next(pair for pair in assigned if pair[0].name == "total0")
    top = 1 << len(total) - 1
    bench.claims["no sum overflows"] = ~valid | (value >= -top) & (value < top)
    bench.covers["a sum needs all its bits"] = valid & ((value < -top // 2) | (value >= top // 2))
