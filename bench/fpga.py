"""Place and route the cores of docs/measurements.md, and time their recalls in simulation.

Prints that page's table. Arguments choose rows by number; the tools' results are cached.
"""

import sys
import timeit
from dataclasses import dataclass

import numpy as np

from assocore.fpga.synth import synth
from assocore.golden.hebb import train_hebb
from assocore.golden.probes import default_probes, random_states
from assocore.golden.product.train import train_product
from assocore.quant import Format
from assocore.sim.cosim import cosim
from assocore.sim.recall import recall
from assocore.spec.faults import Faults
from assocore.spec.model import BamModel, Model

PROBES = 300


@dataclass(frozen=True)
class Row:
    memory: str
    target: str | None = "ecp5-85f"
    lanes: int | None = None
    board: str | None = None
    protection: str = "none"
    fault_kinds: str | None = None


ROWS = (
    Row("e4m1"),
    Row("e2m1", lanes=512),
    Row("e2m1", lanes=1024),
    Row("binary", lanes=4096),
    Row("e2m1", target=None, board="icebreaker"),
    Row("product"),
    Row("e4m1", target="xc7"),
    Row("e2m1", fault_kinds="all"),
    Row("e4m1", protection="parity"),
    Row("e4m1", protection="secded"),
    Row("e2m1", fault_kinds="flip"),
    Row("e2m1", fault_kinds="open,noise"),
)


def model_of(memory: str) -> Model:
    if memory == "product":
        return train_product(random_states(16, 30, 0), hidden=16).model
    fmt = Format.parse(memory)
    pairs = 30 if fmt.has_zero else 20
    return train_hebb(random_states(pairs, 512, 1), random_states(pairs, 512, 2), fmt)


def numpy_microseconds(model: BamModel) -> float:
    """The mean time of a plain float32 loop on one probe at a time."""
    weights = model.format.decode(model.codes).astype(np.float32)
    probes = default_probes(model, "x", PROBES).astype(np.float32)

    def one(probe: np.ndarray) -> None:
        states, matrices = [probe, np.ones(model.p, np.float32)], (weights.T, weights)
        for step in range(1, 65):
            old, sums = states[step % 2], matrices[step % 2] @ states[1 - step % 2]
            states[step % 2] = np.where(sums == 0, old, np.sign(sums))
            if step > 1 and np.array_equal(states[step % 2], old):
                return

    return min(timeit.repeat(lambda: list(map(one, probes)), number=1, repeat=9)) / PROBES * 1e6


def measure(row: Row) -> list[str]:
    model = model_of(row.memory).protected(row.protection)
    built = synth(model, row.target, board=row.board, lanes=row.lanes, fault_kinds=row.fault_kinds)
    config = built.config
    probes = default_probes(model, "x", PROBES)
    # Too few faults to change a cycle count by much, but they bring the fault logic in.
    faults = Faults().with_rates(dict.fromkeys(config.fault_kinds, 1e-3) if config.faults else {})
    report = cosim(
        model,
        probes[:30],
        on="verilator",
        lanes=config.lanes,
        faults=faults,
        fault_kinds=row.fault_kinds,
    )
    if not report.passed:
        raise SystemExit(f"{config.describe()} does not match the golden model")
    recalls = recall(model, probes, on="verilator", lanes=config.lanes, faults=faults)
    assert recalls.cycles is not None
    clock = built.clock_mhz or built.fmax_mhz
    return [
        config.describe() + f", with faults: {row.fault_kinds}" * config.faults,
        row.board or built.target,
        *(f"{count:,}" for count in (config.lanes, built.luts, built.ffs, built.brams, built.dsps)),
        f"{built.fmax_mhz:.1f}" if built.fmax_mhz else "",
        f"{recalls.cycles.mean():,.0f}" if clock else "",
        f"{recalls.cycles.mean() / clock:,.4g}" if clock else "",
    ]


def main() -> None:
    header = ["core", "device", "lanes", "LUTs", "FFs", "RAMs", "DSPs", "MHz", "cycles", "us"]
    for cells in (header, ["---"] * len(header)):
        print("|", " | ".join(cells), "|")
    for row in [ROWS[int(number)] for number in sys.argv[1:]] or ROWS:
        print("|", " | ".join(measure(row)), "|", flush=True)
    model = model_of("e2m1")
    assert isinstance(model, BamModel)
    print(f"\nPlain NumPy on one probe, 512 x 512: {numpy_microseconds(model):.0f} us")


if __name__ == "__main__":
    main()
