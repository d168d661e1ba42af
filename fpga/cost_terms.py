"""A core's logic, counted by part. The cost model gives each part a price in LUTs."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from assocore.fpga.cost_ram import Memory, Placement, live_banks
from assocore.quant import Format
from assocore.quant.tiles import TILE
from assocore.spec.config import ProductConfig, RecurrentConfig
from assocore.spec.core import CoreConfig
from assocore.spec.faults import Store
from assocore.spec.layout import StoreLayout, ceil_div, log2
from assocore.spec.nearest_config import NearestConfig

Terms = Counter[str]

# On the ECP5, a sum of more bits than this gets a carry chain, whose ends cost LUTs too.
_SHORTEST_CHAIN = 4


def terms(config: CoreConfig, placements: list[Placement]) -> Terms:
    """How much of each part the core has, where its memories lie in ``placements``."""
    found = Counter({config.kind: 1, "address bits": max(config.n, config.p).bit_length()})
    found["error counters"] = config.protected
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
    found = [
        Memory(str(store), layout.depth, layout.code.word_bits, live_banks(layout), bank=True)
        for store, layout in config.stores.items()
    ]
    width = max(32, config.ins)
    depth = 2 << (ceil_div(max(config.n, config.p), width) - 1).bit_length()
    # In one step, the engine reads only the probe, and the host only the answer.
    enables, split = width // min(32, config.update_bits), not config.memory.recurrent
    found.append(Memory("states", depth, width, enables=enables, readers=2, split=split))
    return found + ENGINE_COSTS[config.kind].memories(config)


def _store(layout: StoreLayout) -> Terms:
    banks = live_banks(layout)
    window = layout.window_rows * layout.window_columns
    bits = layout.bits + _marks_lost(layout)
    return Counter(
        {
            "stores": 1,
            "banks": banks,
            "address adder bits": (layout.stride.bit_count() - 1) * layout.depth.bit_length(),
            "word bits": banks * layout.tile_bits,
            "merged bits": ceil_div(banks - 1, 3) * layout.tile_bits,
            "transposed bits": layout.transposable * banks * (TILE - 1) * TILE * bits,
            "window bits": max(layout.sites - window, 0) * bits,
        }
    )


def _marks_lost(layout: StoreLayout) -> bool:
    """Whether each weight has a flag beside it, in place of being zeroed by its checker."""
    return bool(layout.code.checks) and layout.bits == 1 and layout.store.holds_codes


def _protection(layout: StoreLayout) -> Terms:
    code = layout.code
    if not code.checks:
        return Counter()
    banks = live_banks(layout)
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
        found["register RAM bits"] = placed.count
        found["read bits"] = (placed.count // (1 + memory.split) - memory.width) * memory.readers
    else:
        found["ROM bits"] = placed.count * memory.readers
    return Counter({name: count * memory.copies for name, count in found.items()})


def _recurrent(config: RecurrentConfig) -> Terms:
    layout = config.stores[Store.WEIGHTS]
    # Synthesis drops the lanes that are always masked, unless they are rotated.
    live = TILE * live_banks(layout) if layout.transposable else config.n
    inputs = min(config.ins, live)
    ragged = bool(config.n % config.ins or config.p % config.ins)
    found = _signed_sums(config, inputs, ragged)
    found["accumulator bits"] += config.outs * config.sum_bits
    found["state inputs"] += inputs
    found["rotator bits"] += config.ins * log2(layout.skew) * (1 + ragged)
    if config.thresholds:
        found["threshold bits"] += config.outs * config.sum_bits
    return found


def _best_match(config: NearestConfig) -> Terms:
    inputs = min(config.ins, config.n)
    found = _signed_sums(config, inputs, ragged=bool(config.n % config.ins))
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
    fmt, cosine_bits = config.format, config.activation_bound.bit_length() + 1
    inputs = min(config.ins, config.n)
    outputs = min(config.ins, TILE * live_banks(config.stores[Store.WEIGHTS]))
    found = _dot_products(config.exponent_format, config.outs, inputs, wrap=config.phase_bits)
    found += _dot_products(fmt, outputs, config.outs, factor=config.activation_bound)
    found["masked lanes"] += config.outs * inputs * config.exponent_format.bits
    found["accumulator bits"] += config.outs * config.phase_bits
    found["running sum bits"] += outputs * config.sum_bits
    if config.sums_in_registers:
        found["delayed sum bits"] += outputs * config.sum_bits * (config.groups[1] - 1)
    multipliers = outputs * config.outs
    found["factor bits"] += multipliers * cosine_bits
    found["multiplier bits"] += multipliers * cosine_bits * fmt.significand_bits
    found["multiplier adders"] += multipliers * (fmt.significand_bits - 1)
    return found


def _signed_sums(config: CoreConfig, inputs: int, ragged: bool) -> Terms:
    """Weights times states. A ``ragged`` matrix ends inside a read, and masks the rest."""
    fmt, rows = config.format, config.outs
    if fmt.has_zero or inputs < TILE:
        masked = Counter({"masked lanes": rows * inputs * fmt.bits * ragged})
        return _dot_products(fmt, rows, inputs) + masked
    # Rows share their count of absent terms, unless each has masks of its own.
    own_masks = config.protected or config.memory.single_layer
    return _counts(rows + (rows if own_masks else ragged), inputs)


def _counts(counts: int, inputs: int) -> Terms:
    """Counts of binary terms: a table for every four, then adders, and one more to join them."""
    levels = range(log2(TILE), (inputs - 1).bit_length())
    adders = [(ceil_div(inputs, 1 << level) // 2, level + 2) for level in levels]
    adders.append((1, inputs.bit_length() + 1))
    return _adders([(counts * each, bits) for each, bits in adders]) + Counter(
        {"counted terms": counts * inputs}
    )


def _adders(adders: list[tuple[int, int]]) -> Terms:
    """From how many there are of each width."""
    chains = sum(count for count, bits in adders if bits > _SHORTEST_CHAIN)
    return Counter({"adding chains": chains, "adder bits": sum(n * bits for n, bits in adders)})


def _dot_products(fmt: Format, rows: int, inputs: int, *, wrap: int = 0, factor: int = 0) -> Terms:
    """Terms are multiplied by at most ``factor`` if there is one, and else only negated."""

    def sum_bits(count: int) -> int:
        exact = (count * fmt.element.largest_units * (factor or 1)).bit_length() + 1
        return min(exact, wrap or exact)

    lanes, negated = rows * inputs, 0 if factor else rows * inputs
    adders = [
        (
            rows * (ceil_div(inputs, 1 << level) // 2),
            sum_bits(2 << level) + fmt.largest_shift * (2 << level > TILE),
        )
        for level in range((inputs - 1).bit_length())
    ]
    tile_stages = [sum_bits(min(inputs, TILE)) + (2 << at) - 1 for at in range(fmt.shift_bits)]
    significand = fmt.significand_bits + (factor or 1).bit_length()
    # Stage s of a shifter moves by 2^s, and its result is that much wider.
    stages = [min(significand + (2 << at) - 1, sum_bits(1)) for at in range(fmt.decoder_stages)]
    return _adders(adders) + Counter(
        {
            "negated bits": negated * significand,
            "negating chains": negated * (significand > _SHORTEST_CHAIN),
            # A code and its neuron's state fit one LUT up to three bits.
            "wide decoder bits": negated * (fmt.significand_bits - 1) * (fmt.bits > 3),
            "subnormal bits": lanes * fmt.significand_bits,
            "term bits": lanes * sum_bits(1),
            "shifter bits": lanes * sum(stages),
            "shifter inputs": lanes * significand * max(fmt.decoder_stages - 1, 0),
            "tile shifter bits": rows * ceil_div(inputs, TILE) * sum(tile_stages),
        }
    )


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
