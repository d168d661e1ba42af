import numpy as np
import pytest
from amaranth.sim import Simulator

from assocore.hdl.dot import DotProducts
from assocore.quant import Format


def run(dot, codes, enable, negate, **tables):
    """Start a set of inputs every cycle, and read each one's sums exactly ``latency`` later."""
    seen = []

    async def bench(ctx):
        for cycle in range(len(codes) + dot.latency):
            seen.append([ctx.get(total) for total in dot.sums])
            at = min(cycle, len(codes) - 1)
            for name, table in {"codes": codes, **tables}.items():
                if table is not None:
                    ports = getattr(dot, name)
                    ports = ports if name == "factors" else [p for row in ports for p in row]
                    for port, value in zip(ports, table[at].ravel().tolist(), strict=True):
                        ctx.set(port, value)
            for port, flags in ((dot.enable, enable), (dot.negate, negate)):
                ctx.set(port, sum(int(flag) << term for term, flag in enumerate(flags[at])))
            await ctx.tick()

    simulator = Simulator(dot)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
    return seen[dot.latency :]


def units(fmt, code):
    """A code's value by the definition of the format, in units of its smallest subnormal."""
    rest, mantissa = divmod(code, 1 << fmt.mantissa_bits)
    sign, exponent = divmod(rest, 1 << fmt.exponent_bits)
    size = ((1 << fmt.mantissa_bits) + mantissa) << (exponent - 1) if exponent else mantissa
    return -size if sign else size


@pytest.mark.parametrize("name", [f"e{x}m{y}" for x in range(1, 6) for y in range(5)])
def test_every_code_decodes_plain_negated_and_left_out(name):
    fmt = Format.parse(name)
    count = 1 << fmt.bits
    codes = np.tile(np.arange(count), 3).reshape(-1, 1, 1)
    enable, negate = (np.repeat(flags, count)[:, None] for flags in ([1, 1, 0], [0, 1, 1]))
    expected = [[sign * units(fmt, code)] for sign in (1, -1, 0) for code in range(count)]
    assert run(DotProducts(fmt, 1, 1), codes, enable, negate) == expected


def test_every_code_of_e5m10_decodes():
    fmt = Format(5, 10)
    codes = np.arange(1 << 16).reshape(-1, 16, 1)
    on = np.ones((len(codes), 1), int)
    sums = run(DotProducts(fmt, 16, 1), codes, on, 1 - on)
    assert np.ravel(sums).tolist() == [units(fmt, code) for code in range(1 << 16)]


@pytest.mark.parametrize(
    ("name", "terms", "with_gains", "factor_bound", "wrap_bits"),
    [
        ("e4m1", 16, False, 0, 0),
        ("e1m0", 8, True, 0, 0),
        ("e5m10", 4, True, 0, 0),
        ("e2m3", 2, False, 15, 0),
        ("e3m0", 4, True, 16, 0),
        ("e3m2", 8, False, 0, 7),
        ("e3m2", 4, True, 0, 11),
    ],
)
def test_sums_are_exact_up_to_the_extremes(name, terms, with_gains, factor_bound, wrap_bits):
    fmt, rng, sets = Format.parse(name), np.random.default_rng(terms), 60
    codes = rng.integers(1 << fmt.bits, size=(sets, 2, terms))
    enable, negate = rng.integers(2, size=(2, sets, terms))
    gains = rng.integers(-64, 64, codes.shape) if with_gains else None
    factors = rng.integers(-factor_bound, factor_bound + 1, enable.shape) if factor_bound else None
    codes[:2], enable[:2], negate[0], negate[1] = fmt.sign_bit - 1, 1, 0, 1
    products = np.vectorize(lambda code: units(fmt, int(code)))(codes)
    products *= (enable * (1 - 2 * negate))[:, None]
    if with_gains:
        gains[:2] = -64
        products *= gains
    if factor_bound:
        factors[:2] = -factor_bound
        products *= factors[:, None]
    expected = products.sum(axis=2)
    dot = DotProducts(
        fmt, 2, terms, gains=with_gains, factor_bound=factor_bound, wrap_bits=wrap_bits
    )
    sums = np.array(run(dot, codes, enable, negate, gains=gains, factors=factors))
    if wrap_bits:
        sums, expected = sums % (1 << wrap_bits), expected % (1 << wrap_bits)
    assert sums.tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("name", "terms", "with_gains"),
    [
        *(("binary", terms, False) for terms in (1, 2, 4, 32)),
        ("binary", 8, True),
        ("e1m0s4", 16, False),
        ("e2m1s3", 2, False),
        ("e3m1s1", 8, True),
    ],
)
def test_masked_signs_and_shifted_tiles_are_exact_up_to_the_extremes(name, terms, with_gains):
    fmt, rng, sets = Format.parse(name), np.random.default_rng(terms), 60
    codes = rng.integers(1 << fmt.bits, size=(sets, 2, terms))
    enable, negate = rng.integers(2, size=(2, sets, terms))
    codes[:2], enable[:2], negate[0], negate[1] = fmt.largest_code, 1, 0, 1
    if fmt.has_zero:
        shifts = rng.integers(1 << fmt.shift_bits, size=(sets, 2, -(-terms // 4)))
        shifts[:2] = fmt.largest_shift
        values = np.vectorize(lambda code: units(fmt, int(code)))(codes)
        tables, products = {"shifts": shifts}, values << shifts.repeat(4, axis=2)[..., :terms]
    else:
        masked = rng.integers(2, size=codes.shape)
        masked[:2] = 0
        tables, products = {"masked": masked}, (1 - 2 * codes) * (1 - masked)
    if with_gains:
        tables["gains"] = rng.integers(-64, 64, codes.shape)
        tables["gains"][:2] = -64
        products *= tables["gains"]
    expected = (products * (enable * (1 - 2 * negate))[:, None]).sum(axis=2)
    dot = DotProducts(fmt, 2, terms, gains=with_gains)
    assert run(dot, codes, enable, negate, **tables) == expected.tolist()
