"""The sustained rate of a core whose streams never wait."""

from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction

from assocore.spec.core import CoreConfig


def cycles_per_probe(
    config: CoreConfig, half_steps: int = 1, start: str = "x", y_only: bool = False
) -> Fraction:
    """The exact mean over a long run of such recalls.

    The slowest of four things sets it: the engine, either stream, and the buffers, each of which
    is in use from a probe's first word to its result's last.

    >>> from assocore.spec.config import BamConfig
    >>> core = BamConfig(n=512, p=512, format="e4m1", lanes=128)
    >>> cycles_per_probe(core, half_steps=3) == core.cycles(3)
    True
    """
    probe, result = config.probe_words(start), config.result_length(y_only)
    word = config.stream_cycles(1)
    # A narrow stream's converters hide the probe's first word and three of the result's.
    trip = word * (probe + result - 4) + config.cycles(half_steps, start) + 5
    busiest = max(config.start_interval(half_steps, start), word * probe, word * result)
    return max(Fraction(busiest), Fraction(trip, config.buffers))


def mean_cycles_per_probe(
    config: CoreConfig, half_steps: Iterable[int] | Mapping[int, int], start: str = "x"
) -> float:
    """For recalls that take these half-steps, which may be counted already.

    For a mix of lengths it is exact if the engine is the slowest part in each of them.
    """
    counts = Counter(half_steps)
    cycles = sum(n * cycles_per_probe(config, int(steps), start) for steps, n in counts.items())
    return float(cycles / counts.total())


def probes_per_second(
    config: CoreConfig, mhz: float, half_steps: Iterable[int] = (1,), start: str = "x"
) -> float:
    """The rate at that clock, for recalls that take these half-steps."""
    return 1e6 * mhz / mean_cycles_per_probe(config, half_steps, start)
