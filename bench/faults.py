"""Measure the tables of docs/measurements.md.

    python bench/faults.py [flips] [designs] [margin] [service] [paper]

A figure over random libraries gives each library a fault map of its own, and has its interval over
the libraries.
"""

from functools import cache
from string import ascii_uppercase

import numpy as np
from running import EXAMPLES, header, row, run_parts

from assocore.golden.probes import random_states
from assocore.golden.search import first_passing
from assocore.golden.train import train
from assocore.quant import Format
from assocore.spec.faults import Faults
from assocore.spec.patterns import read_patterns
from assocore.spec.protection import PROTECTIONS
from assocore.spec.stores import stored_bits
from assocore.studies.campaign.measure import measure
from assocore.studies.campaign.mission import Mission, days, forecast
from assocore.studies.campaign.points import Rates
from assocore.studies.campaign.registers import upset_registers
from assocore.studies.campaign.subject import Subject

SIZE, PAIRS = 512, 30
TRAINED, RTL_LIBRARIES, GOLDEN_LIBRARIES = 8, 16, 300
UNDER_FLIPS = ("e2m1", "margin", "auto", 0.05)
# The last figure is from 600 to 1,000 libraries with exact weights and Gaussian noise.
PAPER_POINTS = (
    ("open=0.1", 36, 0, 0.883),
    ("open=0.2", 32, 0, 0.880),
    ("open=0.3", 28, 0, 0.883),
    ("noise=0.2", 34, 0, 0.864),
    ("noise=0.4", 29, 0, 0.869),
    ("open=0.1", 34, 0.03125, 0.917),
    ("open=0.1", 27, 0.125, 0.988),
    ("noise=0.2", 32, 0.03125, 0.911),
    ("noise=0.2", 30, 0.0625, 0.942),
    ("noise=0.2", 25, 0.125, 0.987),
)


def patterns(number, pairs=PAIRS):
    random = np.random.default_rng([pairs, number])
    return random_states(pairs, SIZE, random), random_states(pairs, SIZE, random)


@cache
def library(number, name, rule="hebb", scale="auto", flip=0.0):
    options = {"faults": Faults(flip=flip), "thresholds": False} if rule == "margin" else {}
    return train(*patterns(number), rule=rule, format=name, scale=scale, seed=number, **options)


@cache
def models(count, protection, *design):
    return [library(number, *design).protected(protection) for number in range(count)]


def tally(memories, point, **where):
    """One map for each memory. Two half-steps show a fixed point, and count as many successes."""
    where |= {} if point.probe_errors else {"max_half_steps": 2}
    subjects = (
        Subject(model, seed=number, count=len(model.x), **where)
        for number, model in enumerate(memories)
    )
    each = [measure(subject, [point], 1)[0].rates["correct"] for subject in subjects]
    return sum(each[1:], each[0])


def with_interval(counted):
    return "{:.3f} ({:.3f} to {:.3f})".format(counted.success, *counted.interval)


def bits_per_weight(model):
    return f"{sum(stored_bits(model).values()) / model.codes.size:.3g}"


def flips(_):
    """The share of 30 pairs that stay fixed points."""
    rates = ("0", "1e-4", "1e-3", "3e-3", "1e-2", "3e-2", "1e-1")
    header("weights", "protection", "bits per weight", *rates)
    for label, design, count, protections in (
        ("E4M1, scale 1", ("e4m1", "hebb", 1), 50, PROTECTIONS),
        ("E4M1, fitted", ("e4m1",), 50, PROTECTIONS),
        ("E2M1, fitted", ("e2m1",), 50, PROTECTIONS),
        ("E2M1, scale 2", ("e2m1", "hebb", 2), 50, ["none"]),
        ("E2M1, margin rule", ("e2m1", "margin"), TRAINED, ["none"]),
        ("E2M1, margin rule under flips", UNDER_FLIPS, TRAINED, PROTECTIONS),
    ):
        for protection in protections:
            memories = models(count, protection, *design)
            shares = (
                f"{tally(memories, Rates(0, Faults(flip=float(r)))).success:.2f}" for r in rates
            )
            row(label, protection, bits_per_weight(memories[0]), *shares)


def designs(_):
    """The highest rate of flips at which 90% of 30 pairs stay fixed points."""
    header("weights", "protection", "bits per weight", "highest rate", "success there", "times")
    ladder, first = [float(f"{rate:.2g}") for rate in np.geomspace(1e-4, 0.4, 255)], None
    for label, design, count, protection in (
        ("E4M1, scale 1", ("e4m1", "hebb", 1), 200, "none"),
        ("E4M1, scale 1", ("e4m1", "hebb", 1), 100, "secded"),
        ("E2M1, fitted", ("e2m1",), 100, "none"),
        ("E2M1, fitted", ("e2m1",), 100, "parity"),
        ("E1M3, fitted", ("e1m3",), 200, "none"),
        ("E1M3, scale 2.5", ("e1m3", "hebb", 2.5), 200, "none"),
        ("E2M1, margin rule under flips", UNDER_FLIPS, TRAINED, "none"),
    ):
        memories = models(count, protection, *design)
        at = cache(lambda rate, memories=memories: tally(memories, Rates(0, Faults(flip=rate))))
        rate = first_passing(ladder[::-1], lambda rate, at=at: at(rate).success >= 0.9)
        first = first or rate
        figures = f"{rate:g}", with_interval(at(rate)), f"{rate / first:.0f}"
        row(label, protection, bits_per_weight(memories[0]), *figures)


def glyphs():
    return [read_patterns(EXAMPLES / f"{case}.csv") for case in ("upper", "lower")]


def margin(_):
    """Models with thresholds at 1e-3 flips per bit, as a share of their success without faults."""
    header("model", "format", "probe errors", "without faults", *PROTECTIONS)
    aware = {"fmt": Format(2, 1), "faults": Faults(flip=3e-3), "protection": "secded"}
    for label, data, errors, options in (
        ("100 random pairs, 512 x 512", patterns(0, 100), 0.125, {}),
        ("26 glyphs to labels", glyphs()[:1], 0.05, {"labels": list(ascii_uppercase)}),
        ("26 glyphs, upper to lower", glyphs(), 0.05, {}),
        ("the same", glyphs(), 0.05, {"fmt": Format(1, 2)}),
        ("the same, trained under SECDED at 3e-3", glyphs(), 0.05, aware),
    ):
        model = train(*data, rule="margin", thresholds=True, probe_errors=errors, **options)
        maps = 100 if model.n == SIZE else 600
        # Seed 0 chose the last two designs, so it must not judge them.
        clean = measure(Subject(model, seed=1), [Rates(errors)], maps)[0].share()
        kept = []
        for protection in PROTECTIONS:
            subject = Subject(model.protected(protection), seed=1)
            counts = measure(subject, [Rates(errors, "flip=1e-3")], maps)[0]
            shares = (share / clean for share in (counts.share(), *counts.interval()))
            kept.append("{:.3f} ({:.3f} to {:.3f})".format(*shares))
        row(label, model.format, errors, f"{clean:.3f}", *kept)


def service(_):
    """Failures per day of the glyphs in E1M2, and upsets of that core's registers."""
    model = train(*glyphs(), fmt=Format(1, 2), thresholds=True, probe_errors=0.05)
    header("protection", "interval", "adjacent bits", "intervals at risk", "failures per day")
    for protection, interval, adjacent in (
        ("none", "1d", 1),
        ("parity", "1d", 1),
        ("secded", "1d", 1),
        ("secded", "1s", 1),
        ("secded", "1s", 2),
    ):
        subject, mission = Subject(model.protected(protection)), Mission(1e-7, days(interval))
        found = forecast(subject, mission, 0.05, 1000, adjacent)
        row(protection, interval, adjacent, f"{found.at_risk:.2g}", found.failures)
    names = ("bits", "correct", "wrong_pattern", "spurious", "not_converged", "hang", "lasting")
    header("part", *names)
    for line in upset_registers(Subject(model.protected("secded")), 0.05, 200):
        row(line["part"], *(f"{line[name]:,}" for name in names))


def paper(_):
    """Leung, Sum and Ho's points at 512 x 512, in a format that holds the Hebb rule's sums."""
    header("fault", "pairs", "probe errors", "reference", "RTL", "golden, more libraries")
    fmt = Format(1, 4)

    def exact(number, pairs):
        x, y = patterns(number, pairs)
        step = 2 - pairs % 2
        model = train(x, y, rule="hebb", fmt=fmt, scale=step / fmt.unit)
        assert np.array_equal(step * fmt.units(model.codes), y.T.astype(np.float32) @ x)
        return model

    for fault, pairs, errors, reference in PAPER_POINTS:
        point, memories = Rates(errors, fault), [exact(n, pairs) for n in range(GOLDEN_LIBRARIES)]
        on_rtl = tally(memories[:RTL_LIBRARIES], point, on="verilator")
        assert on_rtl == tally(memories[:RTL_LIBRARIES], point)
        row(fault, pairs, errors, reference, *map(with_interval, (on_rtl, tally(memories, point))))


if __name__ == "__main__":
    run_parts(__doc__, flips, designs, margin, service, paper)
