"""The findings as titled tables, for the terminal and the report alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from assocore.studies.campaign.outcomes import NOTICES, classes_in
from assocore.studies.campaign.plan import Findings
from assocore.studies.campaign.ranking import RATES

_MOST_ROWS = 200
_LABELS = ("right_label", "exact_pair")


@dataclass(frozen=True)
class Section:
    """``note`` says how to read the table, and ``plot`` names its picture."""

    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    plot: str | None = None


def sections(found: Findings) -> Iterator[Section]:
    yield _sweep(found)
    if found.highest_rates:
        yield _highest_rates(found)
    if found.bit_positions:
        yield _positions(found)
    if found.missions:
        yield _missions(found)
    if found.registers:
        yield _registers(found)


def _sweep(found: Findings) -> Section:
    first, test = found.results[0], found.about["test"]
    names = [
        *classes_in(first)[1:-1],
        "fail_anyway",
        *NOTICES,
        *(name for name in _LABELS if name in first),
    ]
    has_clean = not (found.about["faults"][0].faults or found.about["sites"])
    lines = found.results if has_clean else found.fault_free + found.results
    left_out = max(len(lines) - _MOST_ROWS, 0)
    lines = [{**line, "fail_anyway": _fail_anyway(line)} for line in lines[:_MOST_ROWS]]
    return Section(
        f"Success and failures on {'the test set' if test else 'copies of the training patterns'}"
        + f" ({left_out:,} more in results.csv)" * bool(left_out),
        "Probes that fail anyway give the same result without faults. Any other failure is "
        "detected if the core flags an uncorrected error, does not converge or rejects the probe, "
        "and silent otherwise. Intervals are over fault maps, since a map's trials share its luck.",
        ["fault", "probe errors", "success", "95% interval", "trials", *map(_words, names)],
        [[line["fault"], *_success(line), *(line[name] for name in names)] for line in lines],
        "results.png",
    )


def _highest_rates(found: Findings) -> Section:
    def text(rate: float | None) -> str:
        return "none" if rate is None else f"{rate:g}"

    return Section(
        "Highest rate that meets the target of success",
        "Each kind alone, on a ladder of rates a tenth apart. None means that the target is missed "
        "without faults or, for the lower end, that there are too few maps to prove it.",
        ["fault", "probe errors", "target", "rate", "95% interval"],
        [
            [
                *(each.fault, f"{each.probe_errors:g}", f"{each.target:.4g}", text(each.rate)),
                f"{text(each.ci_low)} to {text(each.ci_high)}",
            ]
            for each in found.highest_rates
        ],
    )


def _positions(found: Findings) -> Section:
    return Section(
        "Bit positions by damage",
        "Success with flips in one position alone, at each rate per bit. Damage is the mean loss "
        "against no faults. Bit 0 is the lowest, and the share of probe errors is "
        f"{found.bit_positions[0].probe_errors:g}.",
        ["store", "position", "bits", "damage", *(f"at {rate:g}" for rate in RATES)],
        [
            [
                *(each.store, each.position, each.bits, f"{each.damage:z.3f}"),
                *(f"{point['success']:.2f}" for point in each.points),
            ]
            for each in found.bit_positions
        ],
        "bits.png",
    )


def _missions(found: Findings) -> Section:
    mission, first = found.about["mission"], found.missions[0]
    return Section(
        f"Failures per day at {mission['upsets']:g} upsets per bit-day, "
        f"cleared every {mission['interval'] * 86400:,.6g} s",
        f"The {first.stored_bits:,} stored bits take {first.upsets_per_day:.3g} upsets per day. An "
        "interval is at risk if a RAM word gets more than its code corrects; that chance is "
        f"computed, and {first.maps:,} such intervals are simulated. One fails if, at its end, a "
        "probe fails that is correct without upsets, so an interval counts once at most. A "
        "scrubber clears only what SECDED corrects: the host must reload after a detected error.",
        ["probe errors", "intervals at risk", "failures per day", "silent ones"],
        [
            [f"{m.probe_errors:g}", f"{m.at_risk:.3g}", m.failures, m.silent_failures]
            for m in found.missions
        ],
    )


def _registers(found: Findings) -> Section:
    names = [*classes_in(found.registers[0])[1:], "silent", "lasting"]
    return Section(
        "Register upsets in mid-recall",
        "One bit is inverted at a random cycle of a recall that is otherwise correct. A hang is no "
        "well-formed result within the longest recall's time. Lasting ones also fail the next "
        "recall. Critical bits are a part's bits times its share of failures.",
        [
            *("part", "bits", "critical", "probe errors", "success", "95% interval", "trials"),
            *map(_words, names),
        ],
        [
            [
                *(line["part"], line["bits"], round(line["critical_bits"], 1), *_success(line)),
                *(line[name] for name in names),
            ]
            for line in found.registers
        ],
        "registers.png",
    )


def _fail_anyway(line: dict[str, Any]) -> int:
    return int(line["trials"] - sum(line[name] for name in ("correct", *NOTICES)))


def _success(line: dict[str, Any]) -> list[object]:
    interval = f"{line['ci_low']:.4f} to {line['ci_high']:.4f}"
    return [f"{line['probe_errors']:g}", f"{line['success']:.4f}", interval, line["trials"]]


def _words(name: str) -> str:
    return name.replace("_", " ")
