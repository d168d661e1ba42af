"""Measure product-unit training: Pdc, units, iterations, time and peak memory.

    OPENBLAS_NUM_THREADS=1 python bench/product_training.py [small] [phases] [large] [glyphs]

A seed sets both the random patterns and the training. Each row runs in a fresh process, whose
peak resident memory includes Python and NumPy.
"""

import argparse
import multiprocessing
import resource
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from assocore.golden.probes import random_states
from assocore.golden.product.compact import CompactRule
from assocore.golden.product.goal import Goal
from assocore.golden.product.paper import STARTS, PaperRule
from assocore.golden.product.pdc import Task
from assocore.golden.product.precision import Precision
from assocore.golden.product.train import ProductRule, train_product
from assocore.spec.patterns import read_patterns
from assocore.spec.states import States

EXAMPLES = Path(__file__).parents[1] / "examples"
SIZES = {"16 x 30": (16, 30), "160 x 256": (160, 256)}


@dataclass(frozen=True)
class Case:
    patterns: str
    label: str
    rule: ProductRule
    hidden: int | None
    probe_errors: float | None = None

    def pairs(self, seed: int) -> tuple[States, States | None]:
        if self.patterns in SIZES:
            return random_states(*SIZES[self.patterns], seed), None
        x, *y = (read_patterns(EXAMPLES / f"{name}.csv") for name in self.patterns.split(" to "))
        return x, y[0] if y else None


COMPACT, PAPER = ("compact", CompactRule()), ("paper", PaperRule())
ROUNDED_AFTER = ("compact, rounded afterwards", CompactRule(through_rounding=False))
CASES = {
    "small": [
        Case("16 x 30", *PAPER, 303),
        *(Case("16 x 30", f"paper, {start}", PaperRule(start), 303) for start in STARTS[1:]),
        Case("16 x 30", *PAPER, None),
        Case("16 x 30", *COMPACT, 16),
        Case("16 x 30", *COMPACT, 64, 0.1),
        Case("16 x 30", *COMPACT, 12),
        Case("16 x 30", *ROUNDED_AFTER, 12),
        Case("16 x 30", *COMPACT, None),
    ],
    "large": [
        Case("160 x 256", *COMPACT, 200),
        Case("160 x 256", *COMPACT, None),
        Case("160 x 256", *PAPER, 3030),
        Case("160 x 256", "paper, scratch", PaperRule("scratch"), 3030),
        Case("160 x 256", *PAPER, None),
    ],
    "glyphs": [
        Case(patterns, *rule, hidden)
        for patterns in ("upper to lower", "upper")
        for rule, hidden in ((COMPACT, 26), (COMPACT, None), (PAPER, None))
    ],
}


def span(values: list[float], style: str) -> str:
    low, middle, high = (format(pick(values), style) for pick in (min, median, max))
    return middle if low == high else f"{middle} ({low} to {high})"


def measure(case: Case, seeds: range) -> str:
    results, cpu, wall = [], [], []
    for seed in seeds:
        x, y = case.pairs(seed)
        cpu_start, wall_start = time.process_time(), time.perf_counter()
        results.append(
            train_product(
                x, y, rule=case.rule, hidden=case.hidden, probe_errors=case.probe_errors, seed=seed
            )
        )
        cpu.append(time.process_time() - cpu_start)
        wall.append(time.perf_counter() - wall_start)
    units = span([result.model.hidden for result in results], ",.0f")
    return row(
        case.patterns,
        results[0].errors,
        case.label,
        units if case.hidden else f"search: {units}",
        f"{sum(result.reached for result in results)}/{len(results)}",
        f"{min(result.pdc for result in results):.4f}",
        span([result.iterations for result in results], ",.0f"),
        f"{max(cpu):.2f}",
        f"{max(wall):.2f}",
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    )


def phases(start: str, seeds: range) -> str:
    """The CPU time of each phase up to the target, without the time spent counting Pdc."""
    rule, first, second = PaperRule(start), [], []
    for seed in seeds:
        goal = Goal(Task.of(random_states(16, 30, seed), None, 2), Precision(), seed=seed)
        needed = train_product(goal.task.x, rule=rule, hidden=303, seed=seed).iterations
        rng = goal.training_stream()
        began = time.process_time()
        wiring = rule.phase_one(goal.task, 303, rng)
        between = time.process_time()
        rule.phase_two(wiring, goal.task, needed, rng)
        first.append(between - began)
        second.append(time.process_time() - between)
    share = median(one / (one + two) for one, two in zip(first, second, strict=True))
    return row(start, f"{1e3 * median(first):.1f}", f"{1e3 * median(second):.1f}", f"{share:.1%}")


def row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def heading(names: str) -> str:
    cells = names.split(", ")
    return f"\n{row(*cells)}\n{row(*['---'] * len(cells))}"


def main() -> None:
    groups = [*CASES, "phases"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(groups)} (default: all)")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, help="default: 10, or 1 for large and glyphs")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(groups):
        parser.error(f"no such group: {', '.join(sorted(unknown))}")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for group in options.groups or groups:
            count = options.seeds or (1 if group in ("large", "glyphs") else 10)
            seeds = range(options.first_seed, options.first_seed + count)
            if group == "phases":
                print(heading("start, set-up ms, phase 2 ms, set-up's share"))
                for start in STARTS:
                    print(pool.apply(phases, (start, seeds)), flush=True)
                continue
            print(
                heading(
                    "patterns, b, rule, units, reached, lowest Pdc, iterations, CPU s, wall s, MiB"
                )
            )
            for case in CASES[group]:
                print(pool.apply(measure, (case, seeds)), flush=True)


if __name__ == "__main__":
    main()
