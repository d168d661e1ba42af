"""``assocore regress``."""

import sys
import time
from typing import Annotated

from typer import Option

from assocore.base.errors import AssocoreError
from assocore.cli import options
from assocore.cli.output import Force, finish, print_json, print_table
from assocore.spec.limits import DEFAULT_FAILURES


def regress(
    on: Annotated[
        str,
        Option(
            metavar="NAME,...", help="The simulators to use. The default is Verilator and Icarus."
        ),
    ] = "",
    formats: Annotated[
        str, Option(metavar="eXmY,...", help="Run only the cores with these formats of weights.")
    ] = "",
    jobs: options.Jobs = None,
    failures: options.Failures = DEFAULT_FAILURES,
    junit: options.Junit = None,
    force: Force = False,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Co-simulate many formats, shapes and faults, as `make sim` does."""
    from assocore.base.outputs import JUNIT, check_output
    from assocore.base.workers import job_count
    from assocore.quant import Format
    from assocore.sim.cases import cases_for
    from assocore.sim.junit import write_junit
    from assocore.sim.regression import plan, regress
    from assocore.sim.simulators import NO_VERILOG, default_simulators, find_simulator
    from assocore.spec.limits import check_seed

    began = time.perf_counter()
    check_seed(seed)
    jobs = job_count(jobs)
    check_output(junit, JUNIT, force=force)
    cases = cases_for([Format.parse(name) for name in _words(formats)] or None)
    simulators = [find_simulator(name) for name in _words(on)] or default_simulators()
    runs = plan(cases, simulators)
    if not runs:
        raise AssocoreError("the cases of those formats are too large for any but Verilator")
    done = {}
    for (case, simulator), report in regress(runs, seed, jobs, failures):
        done[case, simulator] = report
        verdict = "pass" if report.passed else "FAIL"
        print(f"[{len(done)}/{len(runs)}] {case} on {simulator.name}: {verdict}", file=sys.stderr)
    reports = {f"{case} on {simulator.name}": done[case, simulator] for case, simulator in runs}
    if junit:
        write_junit(reports, junit)
    failed = sum(not report.passed for report in reports.values())
    no_verilog = all(simulator.name == "amaranth" for simulator in simulators)
    if json:
        print_json({"runs": [{"name": name, **r.to_json()} for name, r in reports.items()]})
        if no_verilog:
            print(NO_VERILOG, file=sys.stderr)
        finish(not failed)
    rows = [
        (
            case,
            simulator,
            report.total.probes,
            report.total.values_compared,
            report.total.mismatches,
            round(report.seconds, 1),
            "pass" if report.passed else "FAIL",
        )
        for (case, simulator), report in zip(runs, reports.values(), strict=True)
    ]
    print_table(("core", "simulator", "probes", "values", "mismatches", "seconds", "result"), rows)
    for name, report in reports.items():
        if not report.passed:
            print(f"\n{name}", *report.failure(), sep="\n  ")
    values = sum(report.total.values_compared for report in reports.values())
    print(f"\n{values:,} values compared in {time.perf_counter() - began:.0f} s")
    print(f"{len(runs) - failed} passed, {failed} failed")
    if no_verilog:
        print(NO_VERILOG)
    finish(not failed)


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(text.replace(",", " ").split()))
