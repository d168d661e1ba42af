"""The cores and scenarios of the regression."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from assocore.fpga.conformance.corners import Scenario, corner_model, corner_scenarios
from assocore.fpga.conformance.fault_sets import (
    FAULT_SLOTS,
    fault_sets,
    of_kinds,
    slot_sets,
    upset_sets,
)
from assocore.fpga.conformance.shifts import uniform_shifts
from assocore.golden.hebb import train_hebb, train_hopfield_hebb
from assocore.golden.probes import default_probes, random_states
from assocore.golden.product.precision import exponent_scale
from assocore.golden.recall import recall
from assocore.quant import Format
from assocore.quant.blocks import round_matrix
from assocore.spec.config import core_config
from assocore.spec.core import CoreConfig
from assocore.spec.faults import Faults, fault_kinds_named
from assocore.spec.kinds import kind_named
from assocore.spec.labels import label_codes
from assocore.spec.model import Model, ProductModel
from assocore.spec.nearest import NearestModel
from assocore.spec.recalls import Request

# A large core gets more probes, unless one pass over its weights takes more cycles than this.
_QUICK_PASS = 4096


@dataclass(frozen=True)
class Case:
    """One core. ``hidden`` and the two fields after it are for a kind with hidden units.

    A kind with keys has room for ``keys`` of them. If it is ``labelled``, ``p`` counts its labels.

    A ``large`` one is too slow for any simulator but Verilator, and gets more scenarios. One with
    ``conformance`` is held to the whole data sheet as well.
    """

    format: str
    n: int
    p: int
    lanes: int
    faults: bool = False
    thresholds: bool = False
    kind: str = "bam"
    hidden: int = 0
    exponent_format: str = "e3m2"
    table_bits: int = 5
    keys: int = 6
    labelled: bool = False
    protection: str = "none"
    mask: bool = False
    stream_width: int = 32
    mailbox: bool = False
    fault_kinds: str = "all"
    large: bool = False
    conformance: bool = False

    def __str__(self) -> str:
        kind, formats, sizes = kind_named(self.kind), self.format, f"{self.n}x{self.p}"
        if kind.hidden_units:
            formats, sizes = f"{self.exponent_format}/{formats}", f"{self.n}x{self.hidden}x{self.p}"
        elif kind.single_layer:
            sizes = str(self.n)
        elif kind.keys:
            sizes = f"{self.n}x{self.keys}x{self.p}"
        words = [kind.name, formats, sizes, f"lanes={self.lanes}"]
        options = ("labelled", "thresholds", "faults", "mask", "mailbox")
        words += [name for name in options if getattr(self, name)]
        if self.stream_width != Case.stream_width:
            words.append(f"width={self.stream_width}")
        if self.fault_kinds != "all":
            words.append(self.fault_kinds)
        return " ".join(words if self.protection == "none" else [*words, self.protection])

    def model(self, rng: np.random.Generator) -> Model:
        return MODEL_MAKERS[kind_named(self.kind).name](self, rng).protected(self.protection)

    def build(self, seed: int) -> tuple[CoreConfig, list[Scenario]]:
        rng = np.random.default_rng(seed)
        model = self.model(rng)
        scenarios, kinds = [], fault_kinds_named(self.fault_kinds)
        count = 30 if self.large and self.n * self.p <= _QUICK_PASS * self.lanes else 4
        for start in model.starts:
            probes = default_probes(model, start, count, seed=seed)
            scenarios.append(Scenario(f"no faults, from {start}", model, Request(probes, start)))
            if self.mask:
                probes = probes * (rng.random(probes.shape) < 0.7)
                scenarios.append(Scenario(f"unknown, from {start}", model, Request(probes, start)))
            if self.faults:
                for name, faults in of_kinds(fault_sets(model, rng, seed), kinds).items():
                    request = Request(probes[:2], start, 2, faults)
                    scenarios.append(Scenario(f"{name}, from {start}", model, request))
            if self.protection != "none":
                for name, faults in upset_sets(model, rng).items():
                    request = Request(probes[:1], start, 1 + (name != "one upset"), faults)
                    scenarios.append(Scenario(f"{name}, from {start}", model, request))
        if self.faults and self.large:
            probe = random_states(1, self.n, rng)
            for name, faults in of_kinds(slot_sets(model, rng), kinds).items():
                scenarios.append(Scenario(name, model, Request(probe, "x", 1, faults)))
        scenarios += corner_scenarios(model, seed)
        if self.faults:
            # Every bit set and the largest gain: the widest sums that faults can make.
            widest = Faults(stuck1=1, noise=4, seed=seed).only(kinds)
            request = Request(-np.ones((1, self.n), np.int8), "x", 2, widest)
            scenarios.append(Scenario("widest faults", scenarios[-1].model, request))
        if self.faults and model.memory.keys:
            # Every slot then reads as empty, and the filling after the last as used.
            request = replace(request, faults=Faults(flip=1))
            scenarios.append(Scenario("all inverted", corner_model(model, "zero", rng), request))
        slots = FAULT_SLOTS if self.faults else None
        config = core_config(model, self.lanes, fault_slots=slots, trace=True)
        config = replace(config, mask=self.mask, stream_width=self.stream_width)
        return replace(config, fault_kinds=kinds, mailbox=self.mailbox), scenarios


def _hebb(case: Case, rng: np.random.Generator) -> Model:
    pairs = max(min(case.n, case.p) // 17, 3)
    x, y = random_states(pairs, case.n, rng), random_states(pairs, case.p, rng)
    fmt = Format.parse(case.format)
    model = (
        train_hopfield_hebb(x, fmt) if kind_named(case.kind).single_layer else train_hebb(x, y, fmt)
    )
    if model.shifts is not None:
        # The Hebb rule's weights are all of one size, and would get one shift.
        shifts = rng.integers(0, fmt.largest_shift + 1, model.shifts.shape, np.uint8)
        model = replace(model, shifts=shifts)
    if not case.thresholds:
        return model
    top = model.format.largest_units
    thresholds: dict[str, Any] = {
        f"{layer}_thresholds": rng.integers(-top, top + 1, model.size(layer))
        for layer in model.layers
    }
    return replace(model, **thresholds)


def _product(case: Case, rng: np.random.Generator) -> Model:
    """Random codes and a random table: a true cosine's symmetry would hide sign errors."""
    fmt, exponents = Format.parse(case.format), Format.parse(case.exponent_format)
    blank = ProductModel(
        format=fmt,
        codes=np.zeros((case.hidden, case.p), np.uint8),
        shifts=uniform_shifts(fmt, (case.hidden, case.p), 0),
        exponent_format=exponents,
        exponent_codes=np.zeros((case.hidden, case.n), np.uint8),
        exponent_scale=exponent_scale(exponents),
        cosine=np.random.default_rng(0).integers(-15, 16, 1 << case.table_bits),
    )
    return corner_model(blank, "random", rng)


def _nearest(case: Case, rng: np.random.Generator) -> Model:
    """Keys near the patterns, a quarter of the slots empty, and a threshold that rejects some."""
    fmt, count = Format.parse(case.format), case.keys - case.keys // 4
    x, y, labels = random_states(count, case.n, rng), random_states(count, case.p, rng), None
    if case.labelled:
        labels = tuple(str(row % case.p) for row in range(count))
        y = label_codes(labels)
    codes, _, shifts = round_matrix(x * rng.uniform(0.2, 1, x.shape), fmt)
    if shifts is not None:
        shifts = rng.integers(fmt.largest_shift + 1, size=shifts.shape, dtype=np.uint8)
    top = fmt.largest_units
    thresholds = rng.integers(-top, top + 1, count) if case.thresholds else None
    model = NearestModel(
        format=fmt, codes=codes, shifts=shifts, key_thresholds=thresholds, x=x, y=y, labels=labels
    )
    scores = np.asarray(recall(model, default_probes(model, "x", 16)).score)
    return model.with_slots(case.keys).rejecting(int(np.median(scores)))


MODEL_MAKERS = {"bam": _hebb, "hopfield": _hebb, "product": _product, "nearest": _nearest}

CASES = (
    Case("e4m1", 512, 512, 128, large=True),
    Case("e4m1", 512, 512, 16, faults=True, large=True),
    Case("e5m10", 35, 21, 32, faults=True, thresholds=True, large=True),
    Case("e2m0", 9, 6, 4, faults=True, thresholds=True, conformance=True),
    Case("e4m1", 13, 10, 32, faults=True),
    Case("e3m2", 7, 5, 8, faults=True, thresholds=True, protection="parity"),
    Case("e2m3", 6, 11, 16, faults=True, protection="secded"),
    Case("e1m4", 5, 3, 2, faults=True),
    Case("e2m1", 6, 9, 16, faults=True, thresholds=True, fault_kinds="flip"),
    Case("e2m1", 9, 6, 16, faults=True, thresholds=True, fault_kinds="open,noise"),
    Case("binary", 6, 6, 4, faults=True, kind="hopfield", fault_kinds="stuck0,open"),
    Case("e2m1", 6, 5, 8, faults=True, kind="product", hidden=5, fault_kinds="stuck1,dead"),
    Case("e1m2", 1, 7, 1),
    Case("e2m1", 70, 33, 256),
    Case("e1m0", 70, 9, 64),
    Case("e5m2", 37, 45, 64, thresholds=True),
    Case("e3m4", 32, 16, 16),
    Case("e2m1", 21, 38, 64, thresholds=True, protection="secded", conformance=True),
    Case("e2m1", 7, 7, 8, faults=True, thresholds=True, kind="hopfield"),
    Case("e3m2", 37, 37, 64, kind="hopfield", stream_width=16),
    Case(
        "e2m0", 11, 11, 32, thresholds=True, kind="hopfield", protection="parity", conformance=True
    ),
    Case("e3m0", 7, 9, 4, faults=True, kind="product", hidden=5, exponent_format="e2m0"),
    Case(
        "e4m1",
        10,
        6,
        16,
        faults=True,
        kind="product",
        hidden=7,
        exponent_format="e2m4",
        table_bits=3,
    ),
    Case("e2m2", 30, 30, 32, kind="product", hidden=16),
    Case("e2m1", 13, 6, 32, kind="product", hidden=6, protection="secded", conformance=True),
    Case("e2m3", 19, 41, 8, kind="product", hidden=3, exponent_format="e4m1", table_bits=7),
    Case("e1m4", 70, 35, 256, kind="product", hidden=9, exponent_format="e3m3"),
    Case("e2m1", 35, 16, 32, mask=True, stream_width=8, mailbox=True, conformance=True),
    Case("binary", 8, 8, 4, faults=True, kind="hopfield", mask=True),
    Case("binary", 21, 38, 32, protection="parity", stream_width=512, conformance=True),
    Case("binary", 7, 7, 4, faults=True, kind="hopfield", protection="secded"),
    Case("binary", 9, 11, 32, kind="product", hidden=6),
    Case("e1m1s3", 21, 18, 64, mailbox=True, conformance=True),
    Case("e2m0s2", 6, 9, 2, faults=True, thresholds=True, protection="parity"),
    Case("e1m0s4", 13, 13, 32, kind="hopfield", protection="secded"),
    Case("e4m3fs1", 7, 10, 32, kind="product", hidden=6, exponent_format="e5m2f"),
    Case("binary", 512, 1024, 128, kind="nearest", keys=1024, labelled=True, large=True),
    Case("e5m10", 13, 40, 16, faults=True, thresholds=True, kind="nearest", keys=7, large=True),
    Case("binary", 19, 5, 32, kind="nearest", keys=14, labelled=True, mask=True, conformance=True),
    Case("e2m1", 9, 35, 8, thresholds=True, kind="nearest", protection="secded", conformance=True),
    Case("binary", 7, 1, 4, faults=True, kind="nearest", keys=5, protection="parity"),
    Case("e1m0", 6, 3, 16, faults=True, thresholds=True, kind="nearest", labelled=True),
    Case("e1m1s3", 37, 70, 64, thresholds=True, kind="nearest", keys=9, mask=True),
    Case(
        "e5m2",
        4,
        3,
        1,
        kind="nearest",
        keys=1,
        protection="parity",
        stream_width=128,
        mailbox=True,
        conformance=True,
    ),
)


def cases_for(formats: list[Format] | None) -> list[Case]:
    """All cases, or those of some weight formats. A format that has none gets one of each kind."""
    if formats is None:
        return list(CASES)
    chosen = []
    for name in dict.fromkeys(map(str, formats)):
        chosen += [case for case in CASES if case.format == name] or [
            Case(name, 9, 6, 16, faults=True, thresholds=True),
            Case(name, 9, 9, 16, faults=True, kind="hopfield"),
            Case(name, 9, 6, 16, faults=True, kind="product", hidden=5),
            Case(name, 9, 6, 16, faults=True, thresholds=True, kind="nearest"),
        ]
    return chosen
