"""``assocore explore``."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from assocore.base.errors import AssocoreError
from assocore.base.files import printable
from assocore.cli import options, reading
from assocore.cli.output import Force, finish, print_json, print_table, progress
from assocore.spec.kinds import KINDS, kind_named

if TYPE_CHECKING:
    from assocore.studies.explore.findings import Exploration
    from assocore.studies.explore.workload import Workload

_TABLE_ROWS = 48


@reading.reads(*reading.PAIRS)
def explore(
    output: options.OutputFolder,
    x_file: Annotated[
        Path | None, Argument(metavar="[X]", help="The patterns of layer x, or a model's .npz.")
    ] = None,
    y_file: Annotated[
        Path | None,
        Argument(
            metavar="[Y]", help="The partners of X in layer y, or a text label for each pattern."
        ),
    ] = None,
    n: Annotated[
        int | None,
        Option("--n", metavar="N", help="The number of bits in a random x, if there is no file X."),
    ] = None,
    p: Annotated[
        int | None,
        Option("--p", metavar="N", help="The number of bits in a random y, if there is no file X."),
    ] = None,
    pairs: Annotated[
        int | None, Option(metavar="N", help="The number of random pairs, if there is no file X.")
    ] = None,
    kind: Annotated[
        str | None,
        Option(
            metavar="|".join([*KINDS, "any"]),
            help="The kind of memory, as for `train`. With any, the kinds are compared too.",
        ),
    ] = None,
    rule: Annotated[
        str | None, Option(metavar="NAME", help="The learning rule, as for `train`.")
    ] = None,
    labels: Annotated[
        bool, Option("--labels", help="Read Y as text labels, even if they look like bits.")
    ] = False,
    label_bits: Annotated[
        int | None, Option(metavar="N", help="The width of a label's code, as for `train`.")
    ] = None,
    test: options.Test = None,
    min_success: Annotated[float, Option(metavar="R", help="The success to reach.")] = 0.95,
    probe_errors: Annotated[
        float | None,
        Option(
            metavar="R", help="The share of wrong bits in a probe. The default is that of `train`."
        ),
    ] = None,
    fault: Annotated[
        list[str] | None,
        Option(
            metavar="KIND=RATE",
            help="The design must survive this rate of flip, stuck0, stuck1, open, noise or "
            "dead. The option can be repeated.",
        ),
    ] = None,
    target: Annotated[
        str | None,
        Option(
            metavar="DEVICE",
            help="The device that the core must fit. Without one, areas are for ecp5-85f.",
        ),
    ] = None,
    max_recall_us: Annotated[
        float | None,
        Option(metavar="US", help="The limit on the mean time of a recall, in microseconds."),
    ] = None,
    clock_mhz: Annotated[
        float | None,
        Option(
            metavar="MHZ",
            help="The clock for that time. The default is 100, or 24 on the UP5K and 50 on the "
            "HX8K, or the routed clock with --synth.",
        ),
    ] = None,
    formats: Annotated[
        str | None,
        options.comma_list("Try only these formats. By default all are tried.", "--format"),
    ] = None,
    protect: Annotated[
        str | None, options.comma_list("Try only these protections, from none, parity and secded.")
    ] = None,
    lanes: Annotated[
        int | None, Option(metavar="N", help="Use this number of lanes, and try no other.")
    ] = None,
    exponent_format: Annotated[
        str | None, options.comma_list("Try only these formats for the exponents of product units.")
    ] = None,
    hidden: Annotated[
        int | None, Option(metavar="H", help="Use this number of product units, and try no other.")
    ] = None,
    keys: Annotated[
        int | None, Option(metavar="K", help="Train K keys in a best-match memory.")
    ] = None,
    synth: Annotated[
        bool,
        Option(
            "--synth",
            help="Place and route the designs on the Pareto front, in place of estimating their "
            "area.",
        ),
    ] = False,
    cosim: Annotated[bool, Option(help="Co-simulate the recommendation.")] = True,
    on: Annotated[
        str | None,
        Option(metavar="verilator|icarus|amaranth", help="The simulator for that co-simulation."),
    ] = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    seed: options.Seed = 0,
    force: Force = False,
    json: options.Json = False,
    *,
    read_options: reading.Given,
) -> None:
    """Find the cheapest format, protection and lanes that meet a requirement."""
    from assocore.cli.testing import read_test
    from assocore.quant import Format
    from assocore.spec.faults import Faults
    from assocore.studies.core.axes import words
    from assocore.studies.explore.need import Need, Space
    from assocore.studies.explore.run import explore

    def listed(text: str | None, name: str) -> tuple[str, ...]:
        return () if text is None else words(text, name)

    faults = Faults.parse(fault or ())
    need = Need(min_success, probe_errors, faults, target, max_recall_us, clock_mhz)
    space = Space(
        formats=tuple(map(Format.parse, listed(formats, "--format"))),
        protections=listed(protect, "--protect"),
        lanes=lanes,
        exponent_formats=tuple(map(Format.parse, listed(exponent_format, "--exponent-format"))),
        hidden=hidden,
        keys=keys,
        any_kind=kind == "any",
    )
    kind = None if space.any_kind else kind
    given = read_options | {"labels": labels or None, "label_bits": label_bits}
    if test and x_file is None:
        raise AssocoreError("--test needs patterns to learn; give X")
    if test and _is_model(x_file):
        # They then say how to read the test set.
        given = {name: value for name, value in given.items() if name not in read_options}
    workload = _workload(x_file, y_file, (n, p, pairs), given, seed, kind=kind, rule=rule)
    if test:
        workload = workload.tested(read_test(workload.outline, test, read_options))
    with progress() as show:
        running = {"jobs": jobs, "scheduler": scheduler, "progress": show}
        how: dict[str, Any] = {"synth": synth, "simulate": cosim, "on": on, "seed": seed, **running}
        inputs = reading.files_of(x_file, y_file, *(test or ()))
        found = explore(workload, output, need, space, inputs=inputs, force=force, **how)
    if json:
        print_json(found.to_json() | {"files": list(map(str, found.files))})
    else:
        _print(found)
    finish(found.passed)


def _workload(
    x_file: Path | None,
    y_file: Path | None,
    sizes: tuple[int | None, int | None, int | None],
    read_options: reading.Given,
    seed: int,
    **learning: Any,
) -> "Workload":
    from assocore.spec.dataset import read_dataset
    from assocore.spec.model_file import load_model
    from assocore.studies.explore.findings import as_argument
    from assocore.studies.explore.workload import Workload

    n, p, pairs = sizes
    is_model = _is_model(x_file)
    given = [name for name, value in read_options.items() if value is not None]
    if given and (is_model or x_file is None):
        raise AssocoreError(f"--{given[0].replace('_', '-')} is for a file of patterns")
    if x_file is None:
        if n is None or pairs is None:
            raise AssocoreError(
                "give a file of patterns or a model, or --n and --pairs for random ones"
            )
        return Workload.random(n, p, pairs, **learning)
    if sizes != (None, None, None):
        raise AssocoreError("--n, --p and --pairs are for random patterns; leave out them or X")
    if is_model:
        if y_file is not None:
            raise AssocoreError("a model brings its own patterns; leave out Y")
        return Workload.of_model(load_model(x_file), name=str(x_file), **learning)
    if (
        (kind := learning["kind"])
        and kind_named(kind).single_layer
        and not (y_file or read_options["labels"])
    ):
        read_options["labels"] = False
    data = read_dataset(x_file, y_file, seed=seed, **read_options)
    name = " and ".join(map(str, filter(None, (x_file, y_file))))
    about: dict[str, Any] = {"labels": data.labels, "record": data.record, "name": name}
    workload = Workload.of_patterns(data.x, data.y, **about, **learning)
    draws_codes = bool(data.labels) and not read_options["label_bits"]
    arguments = [as_argument(file) for file in (x_file, y_file) if file]
    for option, value in (read_options | {"seed": seed or None}).items():
        flag = option.replace("_", "-")
        if value is True or (value is False and option == "header"):
            arguments.append(f"--{flag}" if value else f"--no-{flag}")
        elif value is not None and value is not False:
            arguments += [f"--{flag}", str(value)]
    return replace(workload, draws_codes=draws_codes, arguments=tuple(arguments))


def _is_model(file: Path | None) -> bool:
    from assocore.base.outputs import MODEL

    return file is not None and file.is_file() and MODEL.recognises(file)


def _print(found: "Exploration") -> None:
    from assocore.studies.explore import summary as say
    from assocore.studies.explore.findings import as_argument

    focus, hardware, shown = found.focus, found.focus.hardware, found.candidates
    if len(shown) > _TABLE_ROWS:
        last = shown.index(focus) + _TABLE_ROWS // 4
        near = range(last - _TABLE_ROWS // 2, last)
        shown = [it for at, it in enumerate(shown) if it.on_front or it.leads or at in near]
    print(f"{say.task(found)}\nThe requirement: {say.demands(found)}\n")
    rows = [[*say.cells(found, each), "*" * each.on_front] for each in shown]
    print_table([*say.HEADER, "front"], _aligned(rows))
    if more := len(found.candidates) - len(shown):
        print(f"... and {more:,} more in results.csv")
    print(f"Areas marked ~ are estimates for {found.need.device}.\n")
    name = say.name(found, focus)
    if found.met:
        print(f"Recommended: {name}, --lanes {hardware.lanes}")
    else:
        shortfall = say.shortfall(found)
        print(f"No design meets the requirement. The closest is {name}, but {shortfall}")
    print(f"  Its success is {focus.score.success:.3f} {say.success(found)}")
    print(
        f"  It takes {focus.bits_per_weight:.2f} bits per weight, "
        f"{say.area(hardware, hardware.luts)} LUTs, "
        f"{say.area(hardware, hardware.brams)} block RAMs and "
        f"{say.microseconds(hardware)} us per recall at {say.clock(found)}"
    )
    print(f"  Back to back, it takes {say.probes_per_second(hardware)} probes per second")
    lines = say.remarks(found) + [say.cosimulation(found)] * found.met
    for line in lines + (found.cosim["failure"] if found.cosim else []):
        print(f"  {printable(line)}")
    print(f"  {say.nearest_core(found)}")
    if found.nearest_core:
        print(f"    {printable(found.nearest_core.command(as_argument(found.model_path)))}")
    if found.families:
        print(*found.families, sep="\n  ")
    if found.advice:
        print("What to relax:", *found.advice, sep="\n  ")
    names = ", ".join(path.name for path in found.files)
    print(f"Wrote {names} to {printable(str(found.model_path.parent))}")
    if found.passed:
        print(f"Next: {printable(found.next_command)}")


def _aligned(rows: list[list[str]]) -> list[list[str]]:
    """The figures, which are text because of their marks, flush right under their titles."""
    from assocore.studies.explore.summary import HEADER

    for column in range(1, len(HEADER) - 1):
        width = max(len(HEADER[column]), *(len(row[column]) for row in rows))
        for row in rows:
            row[column] = row[column].rjust(width)
    return rows
