"""Upsets of the core's own registers in mid-recall, on its Verilog under Verilator."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from assocore.base.errors import AssocoreError
from assocore.fpga.driver import Driver, complete
from assocore.fpga.frames import CoreError
from assocore.golden.conflicts import Rows
from assocore.golden.protection import Flags
from assocore.golden.recall import run
from assocore.sim.direct import DirectBus, open_direct
from assocore.sim.flops import Flop
from assocore.sim.simulators import find_simulator
from assocore.spec.base_model import Integers
from assocore.spec.config import core_config
from assocore.spec.faults import Store
from assocore.spec.recalls import Recalls
from assocore.spec.states import States
from assocore.studies.campaign.measure import Stage, measure
from assocore.studies.campaign.outcomes import classify
from assocore.studies.campaign.points import CampaignPoint
from assocore.studies.campaign.subject import Subject
from assocore.studies.core.engine import StudyEngine

_POOLED_MAPS = 4


@dataclass(frozen=True)
class RegisterUpset(CampaignPoint):
    """A map is one trial: a random bit of a ``part`` is inverted at a random cycle of a recall.

    The probes are ones that the core otherwise recalls correctly. ``lasting`` says that the same
    probe fails when it is sent again. Each trial starts from the saved state of the whole core.
    """

    part: str

    @property
    def key(self) -> str:
        return f"RegisterUpset(probe_errors={self.probe_errors}, part='{self.part}')"

    def seconds(self, subject: Subject) -> float:
        return 2 * super().seconds(subject) / subject.probes_per_map(self.probe_errors)

    def run(self, subject: Subject, numbers: range) -> Iterator[dict[str, Flags]]:
        pairs, probes, half_steps, clean = _good_probes(subject, self.probe_errors)
        hang = {name: np.array([name in ("hang", "detected")]) for name in clean}

        def trial(row: slice) -> dict[str, Flags]:
            try:
                recalls = complete(driver.run(subject.request(probes[row])))
            except CoreError:
                return hang
            return _flags(subject, pairs[row], recalls, self.probe_errors)

        with _core(subject) as bus:
            driver = complete(Driver.attach(bus, subject.model))
            complete(driver.load())
            if driver.config.protected:
                complete(driver.scrub())
            flops = parts(bus.flops())[self.part]
            ends = np.cumsum([flop.bits for flop in flops])
            # The pipelines then hold what they hold in service, and not their initial zeros.
            if not trial(slice(1))["correct"].all():
                raise CoreError("the core fails without any upset; run `assocore cosim`")
            bus.save()
            for number in numbers:
                random = subject.random(number, 2)
                at, bit = (int(random.integers(count)) for count in (len(pairs), ends[-1]))
                index = int(np.searchsorted(ends, bit, side="right"))
                cycles = driver.config.cycles(int(half_steps[at]), subject.start)
                bus.upset(flops[index], int(ends[index]) - 1 - bit, int(random.integers(cycles)))
                flags = trial(slice(at, at + 1))
                again = hang if flags is hang else trial(slice(at, at + 1))
                yield {**flags, "lasting": ~again["correct"]}
                bus.restore()


def parts(flops: list[Flop]) -> dict[str, list[Flop]]:
    """The registers by the block that they are in. The RAMs of the stores are left out."""
    found = defaultdict(list)
    for flop in flops:
        part = flop.path[:2]
        if flop.depth == 1 or part[-1] not in map(str, Store):
            found[".".join(part)].append(flop)
    return dict(found)


def upset_registers(
    subject: Subject, probe_errors: float, trials: int, engine: StudyEngine | None = None
) -> list[dict[str, Any]]:
    """A line for each part of the core, after ``trials`` upsets in it, the most harmful first.

    ``critical_bits`` is a part's bits times its share of failures.
    """
    subject = replace(subject, on="verilator", sites=())
    _good_probes(subject, probe_errors)
    with _core(subject) as bus:
        bits = {name: sum(f.bits for f in flops) for name, flops in parts(bus.flops()).items()}
    points = [RegisterUpset(probe_errors, part) for part in bits]
    counts = measure(subject, points, trials, engine=engine, stage=Stage.REGISTERS)
    lines: list[dict[str, Any]] = [
        {
            "part": part,
            "probe_errors": probe_errors,
            "bits": size,
            "critical_bits": size * (1 - each.share()),
            **{name: value for name, value in each.columns().items() if name != "maps"},
        }
        for (part, size), each in zip(bits.items(), counts, strict=True)
    ]
    return sorted(lines, key=lambda line: -line["critical_bits"])


@contextmanager
def _core(subject: Subject) -> Iterator[DirectBus]:
    """The core that would be shipped: it has no fault logic."""
    config = core_config(subject.model, subject.lanes)
    with open_direct(find_simulator("verilator"), config, flops=True) as bus:
        yield bus


def _flags(subject: Subject, pairs: Rows, recalls: Recalls, errors: float) -> dict[str, Flags]:
    return classify(subject, subject.judge(pairs, recalls, errors), errors)


def _good_probes(
    subject: Subject, probe_errors: float
) -> tuple[Rows, States, Integers, dict[str, Flags]]:
    """Pairs, probes and half-steps of recalls that are correct without faults; and all flags."""
    drawn = [subject.probes(number, probe_errors) for number in range(_POOLED_MAPS)]
    pairs, probes = map(np.concatenate, zip(*drawn, strict=True))
    recalls = run(subject.model, subject.request(probes))
    flags = _flags(subject, pairs, recalls, probe_errors)
    if not (good := flags["correct"]).any():
        raise AssocoreError("the model recalls no probe even without faults, so no upset can show")
    return pairs[good], probes[good], recalls.half_steps[good], flags
