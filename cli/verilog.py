"""``assocore verilog``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from assocore.cli import options
from assocore.cli.output import finish, print_json


def verilog(
    model_file: options.ModelFile,
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="The bundle's folder.")],
    top: Annotated[
        str | None, Option(metavar="NAME", help="The top module; assocore_core by default.")
    ] = None,
    preload: Annotated[
        bool, Option("--preload", help="Start with the weights in RAM, so that no CPU is needed.")
    ] = False,
    protect: options.Protect = None,
    lanes: options.Lanes = None,
    with_faults: options.WithFaults = False,
    fault_slots: options.FaultSlots = None,
    with_trace: Annotated[bool, Option("--with-trace", help="Build the trace port.")] = False,
    clock_mhz: Annotated[
        float | None, Option(metavar="MHZ", help="For the clock constraint; 100 by default.")
    ] = None,
    check: Annotated[
        bool, Option("--check", help="Write nothing; exit 1 unless DIR still matches the model.")
    ] = False,
    seed: Annotated[int | None, Option(metavar="N", help="Seeds the testbench's probes.")] = None,
    json: options.Json = False,
) -> None:
    """Write a core as Verilog, with its data sheet, drivers and testbenches."""
    from assocore.fpga.bundle import BundleOptions
    from assocore.fpga.manifest import check_bundle, write_bundle
    from assocore.spec.model_file import load_model

    given: dict[str, Any] = {
        "top": top,
        "lanes": lanes,
        "preload": preload or None,
        "fault_slots": options.slots(with_faults, fault_slots),
        "trace": with_trace or None,
        "clock_mhz": clock_mhz,
        "seed": seed,
        "protection": protect,
    }
    given = {name: value for name, value in given.items() if value is not None}
    model = load_model(model_file)
    if check:
        survey = check_bundle(model, output, **given)
    else:
        survey = write_bundle(model, output, BundleOptions(**given))
    model = model.protected(survey.options.protection)
    top, config = survey.options.top, survey.options.config(model)
    found = {
        "missing": survey.missing,
        "out of date": survey.stale,
        "edited": survey.edited,
        "edited and out of date": survey.conflicts,
    }
    if json:
        summary = {"top": top, "lanes": config.lanes, "model_hash": model.hash}
        lists = {"files": sorted(survey.files), "edited": survey.edited + survey.conflicts}
        verdict = {"matches": survey.matches, "missing": survey.missing, "stale": survey.stale}
        print_json({**summary, **lists, **(verdict if check else {})})
    elif check:
        for state, names in found.items():
            for name in names:
                print(f"{name}: {state}")
        if f"{top}.v" in survey.edited:
            print(f"To check your version of the core: assocore cosim --rtl, as {top}.md shows")
        print(f"{output} {'matches' if survey.matches else 'does not match'} {model_file}")
    else:
        print(f"Wrote {top} to {output}: a {config.describe()}, {config.lanes} lanes")
        for name in survey.surplus:
            print(f"Removed {name}, which these options do not give")
        for name in survey.edited:
            print(f"Kept your changes to {name}")
        print(f"Start with the data sheet, {output / top}.md")
    finish(not check or survey.matches)
