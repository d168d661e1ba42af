"""``assocore cosim``."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from assocore.base.errors import AssocoreError
from assocore.cli import building, options, reading
from assocore.cli.output import Force, finish, print_json
from assocore.spec.limits import DEFAULT_FAILURES, DEFAULT_HALF_STEPS, DEFAULT_PROBES


class CosimCommand(TyperCommand):
    """Lets ``--rtl`` take every word up to the next option, so that ``--rtl rtl/*.v`` works."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spread: list[str] = []
        option = ""
        for word in args:
            if word.startswith("-"):
                option = word.partition("=")[0]
            elif option == "--rtl" and spread[-1] != "--rtl":
                spread.append("--rtl")
            spread.append(word)
        return super().parse_args(ctx, spread)


@reading.reads(*reading.PROBES)
@building.builds
def cosim(
    model_file: options.ModelFile,
    probes_file: Annotated[
        Path | None,
        Argument(
            metavar="[PROBES]",
            help="The probes. The default is noisy copies of the stored patterns.",
        ),
    ] = None,
    on: Annotated[
        str | None,
        Option(
            metavar="verilator|icarus|amaranth|serial:PORT",
            help="The simulator or the board. The default is the first simulator that is "
            "available.",
        ),
    ] = None,
    start: options.Start = "x",
    count: Annotated[
        int, Option(metavar="N", help="The number of probes to make if none are given.")
    ] = DEFAULT_PROBES,
    max_half_steps: options.MaxHalfSteps = DEFAULT_HALF_STEPS,
    probe_errors: options.ProbeErrors = None,
    fault: options.Fault = None,
    upsets: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Invert the RAM bits that this JSON file lists, as the replay of a failure does.",
        ),
    ] = None,
    protect: options.Protect = None,
    rtl: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE...",
            help="Check your own version of the core, given as Verilog or SystemVerilog files or "
            "as .f lists.",
        ),
    ] = None,
    top: Annotated[str | None, Option(metavar="NAME", help="The top module of --rtl.")] = None,
    include: Annotated[
        list[Path] | None,
        Option(
            "-I",
            metavar="DIR",
            help="Look for includes and data files in this folder. The option can be repeated.",
        ),
    ] = None,
    define: Annotated[
        list[str] | None,
        Option("-D", metavar="NAME[=VALUE]", help="Define a macro. The option can be repeated."),
    ] = None,
    tie: Annotated[
        list[str] | None,
        Option(
            metavar="PORT=VALUE",
            help="Tie an extra input to a number, to aclk or to aresetn. The option can be "
            "repeated.",
        ),
    ] = None,
    conformance: Annotated[
        bool | None,
        Option(
            help="Test the whole data sheet, and not only the probes. This is the default with "
            "--rtl."
        ),
    ] = None,
    check_cycles: Annotated[
        bool | None,
        Option(
            help="With --rtl, demand the data sheet's cycle counts. By default they are demanded "
            "only if the core has them on the model's probes."
        ),
    ] = None,
    preloaded: Annotated[
        bool, Option("--preloaded", help="With --rtl, use the weights that the core starts with.")
    ] = False,
    waves: Annotated[Path | None, Option(metavar="FILE", help="Write a VCD waveform.")] = None,
    waves_from: Annotated[int, Option(metavar="N", help="Start the waveform at this probe.")] = 0,
    failures: options.Failures = DEFAULT_FAILURES,
    junit: options.Junit = None,
    force: Force = False,
    seed: options.Seed = 0,
    json: options.Json = False,
    *,
    build_options: building.Given,
    read_options: reading.Given,
) -> None:
    """Compare hardware with the golden model, bit for bit."""
    from assocore.base.files import printable
    from assocore.base.outputs import JUNIT, WAVEFORM, check_output
    from assocore.fpga.names import DEFAULT_TOP
    from assocore.sim.cosim import cosim
    from assocore.sim.junit import write_junit
    from assocore.sim.replay import read_upsets
    from assocore.sim.rtl import Project, Rtl
    from assocore.sim.simulators import NO_VERILOG
    from assocore.spec.faults import Faults, site_files
    from assocore.spec.model_file import load_model
    from assocore.spec.patterns import read_probes

    if not rtl and (top or preloaded or include or define or tie):
        raise AssocoreError(
            "--top, --preloaded, -I, -D and --tie describe your own Verilog; give it with --rtl"
        )
    ties = {port: value for port, _, value in (text.partition("=") for text in tie or ())}
    settings = top or DEFAULT_TOP, preloaded, tuple(include or ()), tuple(define or ()), ties
    users = Rtl(tuple(rtl), *settings) if rtl else None
    inputs = [model_file, upsets, *reading.files_of(probes_file), *site_files(fault or [])]
    if users:
        project = Project.of(users)
        inputs += [*project.files, *project.lists]
    check_output(junit, JUNIT, inputs=inputs, force=force)
    check_output(waves, WAVEFORM, inputs=inputs, force=force)
    if junit and waves and junit.resolve() == waves.resolve():
        raise AssocoreError("--junit and --waves name the same file")
    model = load_model(model_file).protected(protect)
    probes = read_probes(probes_file, model, start, **read_options) if probes_file else None
    faults = Faults.parse(fault or [], seed)
    report = cosim(
        model,
        probes,
        on=on,
        start=start,
        max_half_steps=max_half_steps,
        faults=replace(faults, upsets=read_upsets(upsets)) if upsets else faults,
        seed=seed,
        count=count,
        probe_errors=probe_errors,
        rtl=users,
        conformance=conformance,
        check_cycles=check_cycles,
        waves=waves,
        waves_from=waves_from,
        failures=failures,
        **building.keywords(build_options),
    )
    if junit:
        write_junit({f"{report.config.describe()} on {report.target.back_end.name}": report}, junit)
    if json:
        print_json(report.to_json())
    else:
        print(
            f"{report.config.describe()}, {report.config.lanes} lanes, on {report.target.back_end}"
        )
        print(f"Compared: {', '.join(report.compared)}")
        if not report.job.trace:
            holder = "the top module" if rtl else "a board"
            print(f"Not compared: sums, since {holder} has no trace port")
        if report.job.effort:
            passed = sum(not tally.mismatches for tally in report.tallies.values())
            print(f"Conformance: {passed} of {len(report.steps)} checks passed")
        if report.passed and report.unchecked:
            print(f"Not checked: {'; '.join(report.unchecked)}")
        for line in report.failure():
            print(printable(line))
        print(report.verdict)
    if report.target.back_end.name == "amaranth" and on is None:
        print(NO_VERILOG, file=sys.stderr if json else sys.stdout)
    finish(report.passed)
