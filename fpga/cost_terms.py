"""A core's logic, counted by part. The cost model gives each part a price in LUTs."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from assocore.fpga.cost_ram import Memory, Placement, bank_memory
from assocore.fpga.cost_sums import Terms, dot_products, signed_sums
from assocore.quant.tiles import TILE
from assocore.spec.config import ProductConfig, RecurrentConfig
from assocore.spec.core import CoreConfig
from assocore.spec.faults import Store
from assocore.spec.layout import StoreLayout, ceil_div, log2
from assocore.spec.nearest_config import NearestConfig
from assocore.spec.protection import ERROR_FLAGS


def terms(config: CoreConfig, placements: list[Placement]) -> Terms:
    """How much of each part the core has, where its memories lie in ``placements``."""
    found = Counter({config.kind: 1, "address bits": max(config.n, config.p).bit_length()})
    found["error counters"] = config.protected
    found["buffers"] = config.buffers
    found["host port bits"] = max(layout.tile_bits for layout in config.stores.values())
    for layout in config.stores.values():
        found += _store(layout)
        found += _protection(layout)
    for placed in placements:
        found += _memory(placed)
    return found + ENGINE_COSTS[config.kind].terms(config)


def memories(config: CoreConfig) -> list[Memory]:
    """Every memory that synthesis keeps of a core without fault logic.

    A test compares these with the emitted Verilog.
    """
    found = [bank_memory(layout) for layout in config.stores.values()]
    return found + _state_memories(config) + ENGINE_COSTS[config.kind].memories(config)


def _state_memories(config: CoreConfig) -> list[Memory]:
    """Those of ``hdl.states``, and where recalls overlap those of their starts and outcomes."""

    def ram(size: int, pages: int, written: int, read: int) -> Memory:
        width = max(32, written, read)
        depth = pages << (ceil_div(size, width) - 1).bit_length()
        enables, filling = width // min(32, written), max(width - size, 0)
        return Memory("states", depth, width, enables=enables, filling=filling)

    kind, buffers, updated = config.memory, config.buffers, config.update_bits
    probes = ram(max(map(config.size, kind.starts)), buffers, 32, config.ins)
    found = [probes] if config.mask else []
    if not kind.recurrent:
        clock = config.cycles(1).bit_length() + 1
        outcome = clock + 2 + len(ERROR_FLAGS) * config.protected
        if kind.keys:
            outcome += config.stores[Store.ANSWERS].columns.bit_length() + config.sum_bits + 2
        found += [Memory("starts", buffers, clock), Memory("outcomes", buffers, outcome)]
        return [*found, probes, ram(config.p, buffers, updated, 32)]
    found += [ram(size, 1, updated, 32) for size in (config.n, config.p)] * buffers
    if config.ins > 32:
        found += [probes, ram(max(config.n, config.p), 2, updated, config.ins)]
    return found


def _store(layout: StoreLayout) -> Terms:
    tiles, side = layout.used_banks * layout.word_tiles, TILE * layout.fold
    window = layout.window_rows * layout.window_columns
    bits = layout.bits + _marks_lost(layout)
    # A short code's sign is transposed in the LUT that negates it.
    turned = bits - layout.multiplexes_last
    return Counter(
        {
            "stores": 1,
            "banks": tiles,
            "address adder bits": (layout.stride.bit_count() - 1) * layout.depth.bit_length(),
            "word bits": tiles * layout.tile_bits,
            "merged bits": ceil_div(tiles - 1, 3) * layout.tile_bits,
            "transposed bits": layout.transposable * layout.used_banks * (side - 1) * side * turned,
            "window bits": max(layout.sites - window, 0) * bits,
        }
    )


def _used_columns(layout: StoreLayout) -> int:
    return layout.used_banks * layout.fold * TILE


def _marks_lost(layout: StoreLayout) -> bool:
    """Whether each weight has a flag beside it, in place of being zeroed by its checker."""
    return bool(layout.code.checks) and layout.bits == 1 and layout.store.holds_codes


def _protection(layout: StoreLayout) -> Terms:
    code = layout.code
    if not code.checks:
        return Counter()
    banks = layout.used_banks * layout.word_tiles
    covered = code.codewords * sum(column.bit_count() for column in code.columns)
    return Counter(
        {
            "scrubbers": 1,
            "scrubber address bits": layout.tiles.bit_length(),
            "scrubbed bits": code.word_bits,
            # One encoder for the host's writes, and a checker in each bank.
            "parity inputs": (1 + banks) * covered,
            "checked bits": banks * code.field_bits * (not _marks_lost(layout)),
            "corrected bits": banks * code.word_bits * (code.kind == "secded"),
            "syndrome tables": banks * code.codewords * (code.kind == "secded") << code.checks,
        }
    )


def _memory(placed: Placement) -> Terms:
    memory = placed.memory
    found = Counter({"RAM multiplexers": placed.multiplexers})
    found["write enables"] = memory.enables * placed.stacked
    if placed.resource == "lutram":
        found["LUT RAM"] = placed.count
    elif placed.resource != "logic":
        found["bypass bits"] = memory.width * memory.readers * placed.bypassed
    elif memory.enables:
        width = memory.width - memory.filling
        found["register RAM bits"] = memory.depth * width
        found["read bits"] = (memory.depth - 1) * width * memory.readers
    else:
        found["ROM bits"] = placed.count * memory.readers
    return Counter({name: count * memory.copies for name, count in found.items()})


def _recurrent(config: RecurrentConfig) -> Terms:
    layout = config.stores[Store.WEIGHTS]
    # Synthesis drops the lanes that are always masked, unless they are rotated.
    live = _used_columns(layout) if layout.transposable else config.n
    inputs = min(config.ins, live)
    ragged = bool(config.n % config.ins or config.p % config.ins)
    found = signed_sums(config, inputs, ragged)
    found["accumulator bits"] += config.outs * config.sum_bits
    found["state inputs"] += inputs
    stages = log2(layout.skew)
    if layout.states_circulate:
        stages = len(set(layout.reads))
    found["rotator bits"] += config.ins * stages * (1 + ragged)
    if config.thresholds:
        found["threshold bits"] += config.outs * config.sum_bits
    return found


def _best_match(config: NearestConfig) -> Terms:
    inputs = min(config.ins, config.n)
    found = signed_sums(config, inputs, ragged=bool(config.n % config.ins))
    found["accumulator bits"] += config.outs * config.sum_bits
    found["state inputs"] += inputs
    found["threshold bits"] += config.outs * config.sum_bits * config.thresholds
    # Each of the rounds among a group, and the one against the best so far.
    found["compared bits"] += config.outs * config.sum_bits
    found["score words"] += config.score_words
    found["slot bits"] += config.keys.bit_length()
    return found


def _product_memories(config: ProductConfig) -> list[Memory]:
    bits = config.activation_bound.bit_length() + 1
    found = [Memory("cosine", len(config.cosine), bits, enables=0, readers=config.outs)]
    if not config.sums_in_registers:
        found.append(Memory("running", config.groups[1], config.sum_bits * config.ins))
    return found


def _product_units(config: ProductConfig) -> Terms:
    fmt = config.format
    # A phase of one bit reaches only the cosines +1 and -1.
    factor = config.activation_bound if config.phase_bits > 1 else 1
    cosine_bits = factor.bit_length() + 1
    inputs = min(config.ins, config.n)
    outputs = min(config.ins, _used_columns(config.stores[Store.WEIGHTS]))
    found = dot_products(config.exponent_format, config.outs, inputs, wrap=config.phase_bits)
    found += dot_products(fmt, outputs, config.outs, factor=factor)
    found["masked lanes"] += config.outs * inputs * config.exponent_format.bits
    found["accumulator bits"] += config.outs * config.phase_bits
    found["running sum bits"] += outputs * config.sum_bits
    if config.sums_in_registers:
        found["delayed sum bits"] += outputs * config.sum_bits * (config.groups[1] - 1)
    multipliers = outputs * config.outs
    found["factor bits"] += multipliers * cosine_bits
    # A product with one bit is a register's reset.
    if fmt.significand_bits > 1:
        found["multiplier bits"] += multipliers * cosine_bits * fmt.significand_bits
    found["multiplier adders"] += multipliers * (fmt.significand_bits - 1)
    return found


class EngineCost(NamedTuple):
    """From a core's configuration: the engine's logic, and memories beside stores and states."""

    terms: Callable[[Any], Terms]
    memories: Callable[[Any], list[Memory]] = lambda _: []


ENGINE_COSTS = {
    "bam": EngineCost(_recurrent),
    "hopfield": EngineCost(_recurrent),
    "product": EngineCost(_product_units, _product_memories),
    "nearest": EngineCost(_best_match),
}
