"""The formulas of Leung, Sum and Ho, "The effect of weight fault on associative networks" (2010).

``noise`` is the variance of multiplicative weight noise, ``open`` the share of open weights and
``probe_errors`` the share of wrong bits, rho. The paper takes one fault at a time; here they
multiply. Where it prints 1 - 2 rho, its derivation gives the square: that is the default, and
``printed=True`` gives the paper's form. Without ``p``, a formula is that of a Hopfield memory.

Equation 33 ignores the exponent range and the scale, which ``factor.capacity_factor`` takes into
account.
"""

import math
from typing import Any

from assocore.base.errors import check_range


def tail(z: float) -> float:
    """Q(z): the chance that a standard normal variable exceeds z."""
    return math.erfc(z / math.sqrt(2)) / 2


def asymptotic_tail(z: float) -> float:
    """Eq. 17, which is about 10% above Q(z) at z = 3, and closer further out."""
    check_range("z", z, 1e-300, math.inf)
    return math.exp(-z * z / 2) / (z * math.sqrt(2 * math.pi))


def fault_factor(
    *, noise: float = 0.0, open: float = 0.0, probe_errors: float = 0.0, printed: bool = False
) -> float:
    """What faults and probe errors leave of the ratio of signal to crosstalk, and of capacity."""
    check_range("the variance of the noise", noise, 0, math.inf)
    check_range("the share of open weights", open, 0, 1)
    check_range("the share of probe errors", probe_errors, 0, 0.5)
    return (1 - 2 * probe_errors) ** (1 if printed else 2) * (1 - open) / (1 + noise)


def bit_error(
    inputs: int,
    pairs: int,
    *,
    noise: float = 0.0,
    open: float = 0.0,
    probe_errors: float = 0.0,
    printed: bool = False,
) -> float:
    """Lemmas 1 to 8: the chance that one half-step gets one neuron wrong.

    ``inputs`` is n for the odd lemmas and p for the even ones. Lemmas 1, 2, 5 and 6 have noise,
    the others open weights; 5 to 8 have probe errors.
    """
    check_range("the number of inputs", inputs, 1, math.inf)
    check_range("the number of pairs", pairs, 1, math.inf)
    factor = fault_factor(noise=noise, open=open, probe_errors=probe_errors, printed=printed)
    return tail(math.sqrt(factor * inputs / pairs))


def fixed_point_bound(
    n: int, p: int | None, pairs: int, *, noise: float = 0.0, open: float = 0.0
) -> float:
    """Eqs. 14 to 16 and 21: the union bound on a pair's being a fixed point, cut off at 0."""
    return max(1 - _wrong_bits(n, p, pairs, noise=noise, open=open), 0.0)


def recall_bound(
    n: int,
    p: int | None,
    pairs: int,
    probe_errors: float,
    *,
    noise: float = 0.0,
    open: float = 0.0,
    printed: bool = False,
) -> float:
    """Eqs. 27 and 30: the union bound on one pass recalling a pair, from either layer."""
    wrong = _wrong_bits(
        n, p, pairs, noise=noise, open=open, probe_errors=probe_errors, printed=printed
    )
    return max(fixed_point_bound(n, p, pairs, noise=noise, open=open) - wrong, 0.0)


def capacity(
    n: int,
    p: int | None = None,
    *,
    noise: float = 0.0,
    open: float = 0.0,
    probe_errors: float = 0.0,
    printed: bool = False,
) -> float:
    """Eqs. 19, 20, 22, 28, 29, 31 and 32: below this many pairs, success tends to 1 as n grows."""
    size = n if p is None else min(n, p)
    check_range("the number of neurons", size, 2, math.inf)
    factor = fault_factor(noise=noise, open=open, probe_errors=probe_errors, printed=printed)
    return factor * size / (2 * math.log(size))


def rounding_noise(mantissa_bits: int) -> float:
    """The variance that section 4.3 gives rounding. As the ``noise`` of ``capacity``, eq. 33."""
    check_range("mantissa bits", mantissa_bits, 0, math.inf)
    return 4.0**-mantissa_bits / 3


def _wrong_bits(n: int, p: int | None, pairs: int, **faults: Any) -> float:
    """The expected number, in a half-step into each layer."""
    directions = [(n, n)] if p is None else [(n, p), (p, n)]
    return sum(outputs * bit_error(inputs, pairs, **faults) for inputs, outputs in directions)
