"""``assocore verilog``."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from assocore.base.files import printable
from assocore.cli import building, options
from assocore.cli.output import Force, finish, print_json

if TYPE_CHECKING:
    from assocore.fpga.manifest import Survey

# What an option of None stands for.
_UNSET = {
    "lanes": "the default",
    "protection": "the model's",
    "fault_slots": "no fault logic",
    "fault_kinds": "all",
}


@building.builds
def verilog(
    model_file: options.ModelFile,
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="The bundle's folder.")],
    top: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The name of the top module, which starts the names of all other modules and "
            "files. The default is assocore_core.",
        ),
    ] = None,
    preload: Annotated[
        bool | None, Option(help="Start with the weights in RAM, so that no CPU is needed.")
    ] = None,
    protect: options.Protect = None,
    with_trace: Annotated[
        bool | None, Option("--with-trace/--no-trace", help="Build a port that shows every sum.")
    ] = None,
    clock_mhz: Annotated[
        float | None,
        Option(metavar="MHZ", help="The frequency in the clock constraint. The default is 100."),
    ] = None,
    reset_options: Annotated[
        bool, Option("--reset-options", help="Start from the defaults, not the recorded options.")
    ] = False,
    check: Annotated[
        bool,
        Option(
            "--check",
            help="Write nothing, and exit with status 1 unless DIR still matches the model.",
        ),
    ] = False,
    seed: Annotated[
        int | None, Option(metavar="N", help="The seed of the testbench's probes.")
    ] = None,
    force: Force = False,
    json: options.Json = False,
    *,
    build_options: building.Given,
) -> None:
    """Write a core as Verilog, with its data sheet, drivers and testbenches.

    A bundle that is already in DIR keeps its options, except for those that you give.
    """
    from assocore.fpga.bundle import BundleOptions
    from assocore.fpga.manifest import check_bundle, recorded_options, write_bundle
    from assocore.spec.model_file import load_model

    model = load_model(model_file)
    chosen = recorded_options(output, top, force and not check)
    if reset_options:
        chosen = BundleOptions(chosen.top)
    own: dict[str, Any] = {
        "preload": preload,
        "trace": with_trace,
        "clock_mhz": clock_mhz,
        "seed": seed,
        "protection": protect,
    }
    given = {name: value for name, value in own.items() if value is not None}
    given |= building.keywords(build_options, chosen.fault_slots)
    chosen = replace(chosen, **given)
    if check:
        survey = check_bundle(model, output, **vars(chosen))
    else:
        survey = write_bundle(model, output, chosen, inputs=[model_file], force=force)
    if json:
        model = model.protected(chosen.protection)
        summary = {"top": chosen.top, "lanes": chosen.config(model).lanes, "model_hash": model.hash}
        lists = {"files": sorted(survey.files), "edited": survey.edited + survey.conflicts}
        changes = {name: getattr(survey, name) for name in ("changed_options", "changed_versions")}
        verdict = {"matches": survey.matches, "missing": survey.missing, "stale": survey.stale}
        ending = verdict if check else {"forced": survey.forced}
        print_json({**summary, "options": vars(chosen), **lists, **changes, **ending})
    elif check:
        _print_check(survey)
        print(f"{output} {'matches' if survey.matches else 'does not match'} {model_file}")
    else:
        print(f"Wrote {chosen.top} to {output}: a {survey.core}")
        _print_changes(survey, set(given))
        print(f"Start with the data sheet, {output / chosen.top}.md")
    finish(not check or survey.matches)


def _print_check(survey: "Survey") -> None:
    top, versions = survey.options.top, survey.changed_versions
    found = {
        "missing": survey.missing,
        "out of date": survey.stale,
        "edited": survey.edited,
        "edited and out of date": survey.conflicts,
    }
    for state, names in found.items():
        for name in names:
            print(f"{name}: {state}")
    if f"{top}.v" in survey.edited:
        print(f"To check your version of the core: assocore cosim --rtl, as {top}.md shows")
    if versions and not survey.matches:
        for name, (was, now) in versions.items():
            print(printable(f"The bundle was written with {name} {was}, and {now} is installed"))
        pins = " ".join(f"{name}=={was}" for name, (was, _) in versions.items())
        print(
            "Other versions may write other text for the same model. Write the bundle again "
            f"without --check, or install {printable(pins)}"
        )


def _print_changes(survey: "Survey", given: set[str]) -> None:
    from assocore.fpga.bundle import BundleOptions

    if (earlier := survey.earlier) is not None:
        defaults = vars(BundleOptions(survey.options.top))
        kept = [
            f"{_words(name)} {_value(name, value)}"
            for name, value in vars(survey.options).items()
            if name not in given and value != defaults[name] and name not in survey.changed_options
        ]
        if kept:
            print(f"Kept the recorded options: {', '.join(kept)}")
        for name, (was, now) in survey.changed_options.items():
            print(f"Changed {_words(name)} from {_value(name, was)} to {_value(name, now)}")
        if earlier.core not in ("", survey.core):
            print(f"The core was a {printable(earlier.core)}")
        print(f"Updated {_listed(survey.stale)}" if survey.stale else "No file was out of date")
    for name in survey.surplus:
        print(f"Removed {name}, which these options do not give")
    for name in survey.forced:
        print(f"Replaced your {name}")
    for name in survey.edited:
        print(f"Kept your changes to {name}")


def _words(name: str) -> str:
    return name.replace("_", " ").replace("mhz", "MHz")


def _value(name: str, value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple):
        return ",".join(value)
    return _UNSET.get(name, "none") if value is None else str(value)


def _listed(names: list[str], most: int = 12) -> str:
    """A preloaded core has a file for each bank."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
