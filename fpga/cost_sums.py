"""The parts of the dot products, as hdl/dot.py builds them, for the cost model."""

from collections import Counter

from assocore.quant import Format
from assocore.quant.tiles import TILE
from assocore.spec.core import CoreConfig, chain_sharing
from assocore.spec.layout import ceil_div, log2

Terms = Counter[str]

# On the ECP5, a sum of more bits than this gets a carry chain, whose ends cost LUTs too.
_SHORTEST_CHAIN = 4


def signed_sums(config: CoreConfig, inputs: int, ragged: bool) -> Terms:
    """Weights times states. A ``ragged`` matrix ends inside a read, and masks the rest."""
    fmt, rows = config.format, config.outs
    if fmt.has_zero or config.ins < TILE:
        masked = Counter({"masked lanes": rows * inputs * fmt.bits * ragged})
        return dot_products(fmt, rows, inputs) + masked
    found = _counts(rows, inputs)
    if ragged:
        found += _counts(1, inputs)
    if config.protected or config.memory.single_layer:
        found += _counts(rows, inputs)
    return found


def dot_products(fmt: Format, rows: int, inputs: int, *, wrap: int = 0, factor: int = 0) -> Terms:
    """Terms are multiplied by at most ``factor`` if there is one, and else only negated."""

    def sum_bits(count: int) -> int:
        exact = (count * fmt.element.largest_units * (factor or 1)).bit_length() + 1
        return min(exact, wrap or exact)

    found, tiles = Terms(), ceil_div(inputs, TILE)
    for level in range((inputs - 1).bit_length()):
        shifted = bool(fmt.shift_bits) and 2 << level > TILE
        bits = sum_bits(2 << level) + fmt.largest_shift * shifted
        sharing = 1 if factor or shifted else chain_sharing(bits, level)
        found += _adders(rows, ceil_div(inputs, 1 << level) // 2, bits, sharing)
    stages = (sum_bits(min(inputs, TILE)) + (2 << at) - 1 for at in range(fmt.shift_bits))
    found["tile shifter bits"] = rows * tiles * sum(stages)
    # The last term of each sum is in two's complement, as every product is.
    exact = inputs if factor else tiles if fmt.shift_bits else 1
    for each, count in (
        (_twos_complement(fmt, sum_bits(1), factor), exact),
        (_ones_complement(fmt, sum_bits(1)), inputs - exact),
    ):
        found += Counter({name: rows * count * parts for name, parts in each.items()})
    return found


def _counts(rows: int, inputs: int) -> Terms:
    """Counts of flags: a full adder for every four, a tree, and the sum that they go into."""
    found = Counter({"counted terms": rows * inputs})
    for level in range(log2(TILE), (inputs - 1).bit_length()):
        sharing = chain_sharing(level + 1, level - log2(TILE))
        found += _adders(rows, ceil_div(inputs, 1 << level) // 2, level + 1, sharing)
    return found + _adders(rows, 2, inputs.bit_length() + 1, sharing=1)


def _adders(rows: int, count: int, bits: int, sharing: int) -> Terms:
    """``count`` in each row, of which so many rows are ``sharing`` a chain."""
    sharing = min(rows, sharing)
    chains = count * ceil_div(rows, sharing) * (bits * sharing > _SHORTEST_CHAIN)
    return Counter({"adding chains": chains, "adder bits": rows * count * bits})


def _twos_complement(fmt: Format, term_bits: int, factor: int) -> Terms:
    if fmt.bits <= 4 and not factor:
        return Counter({"tabled bits": term_bits + 1})
    significand = fmt.significand_bits + (factor or 1).bit_length()
    # Stage s of a shifter moves by 2^s, and its result is that much wider.
    stages = [min(significand + (2 << at) - 1, term_bits) for at in range(fmt.decoder_stages)]
    return Counter(
        {
            "negated bits": significand * (not factor),
            "negating chains": significand > _SHORTEST_CHAIN and not factor,
            "subnormal bits": fmt.significand_bits,
            "term bits": term_bits,
            "shifter bits": sum(stages),
            "shifter inputs": significand * max(fmt.decoder_stages - 1, 0),
        }
    )


def _ones_complement(fmt: Format, term_bits: int) -> Terms:
    if fmt.bits <= 4 or fmt.decoder_stages <= 1:
        return Counter({"tabled bits": term_bits + 1})
    fine = min(fmt.decoder_stages - 1, 2)
    coarse, shifted = fmt.decoder_stages - fine, fmt.significand_bits + (1 << fine) - 1
    overlap = 0 if fmt.decodes_seams_apart else fmt.significand_bits - 1
    return Counter(
        {
            "fine shifter bits": shifted + fmt.significand_bits * (fine - 1),
            "inverted bits": term_bits + 2,
            # Where the coarse steps overlap, or there are more than four, a bit needs more LUTs.
            "coarse shifter inputs": overlap * ((1 << coarse) - 1),
            "wide shifter bits": term_bits * (coarse > 2),
        }
    )
