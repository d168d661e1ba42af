"""The sizes past which input is refused, and the defaults that commands and functions share."""

from pathlib import Path

from assocore.base.errors import check_range
from assocore.readers import limits

MAX_NEURONS = limits.MAX_NEURONS
MAX_PATTERNS = limits.MAX_PATTERNS
# A key is a row of a store, as a neuron is.
MAX_SLOTS = MAX_NEURONS
MAX_HALF_STEPS = 65_535
MAX_LANES = 4096
MAX_FAULT_SLOTS = 256
MAX_SITES = 10_000_000
MAX_TABLE_BITS = 10
MAX_COSINE_BITS = 12
MAX_SEED = 2**64 - 1
STREAM_WIDTHS = (8, 16, 32, 64, 128, 256, 512)

DEFAULT_HALF_STEPS = 64
DEFAULT_FAULT_SLOTS = 4
DEFAULT_STREAM_WIDTH = 32
DEFAULT_PROBES = 16
DEFAULT_FAILURES = Path("assocore-failures")


def check_neurons(count: int) -> None:
    check_range("the number of neurons in a layer", count, 1, MAX_NEURONS)


def check_seed(seed: int) -> None:
    check_range("the seed", seed, 0, MAX_SEED)
