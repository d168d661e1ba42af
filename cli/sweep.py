"""``assocore sweep``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from assocore.base.errors import AssocoreError
from assocore.cli import options, reading
from assocore.cli.output import Force, finish, print_json, print_table, progress
from assocore.spec.kinds import KINDS, kind_named

_TABLE_ROWS = 200


@reading.reads(*reading.PAIRS)
def sweep(
    output: options.OutputFolder,
    x_file: Annotated[
        Path | None,
        Argument(
            metavar="[X]", help="Draw the pattern sets from these patterns, and not at random."
        ),
    ] = None,
    y_file: Annotated[
        Path | None,
        Argument(metavar="[Y]", help="The partners or the labels of X, as for `train`."),
    ] = None,
    labels: Annotated[
        bool, Option("--labels", help="Read Y as text labels, even if they look like bits.")
    ] = False,
    kind: Annotated[
        str,
        Option(
            metavar="|".join(KINDS),
            help="The kind of memory. The default is bam, or hopfield for X alone.",
        ),
    ] = "",
    rule: Annotated[
        str,
        Option(
            metavar="NAME",
            help="The learning rule, as for `train`, except that hebb is the default for random "
            "pairs.",
        ),
    ] = "",
    n: Annotated[
        str | None,
        options.comma_list("The numbers of neurons in layer x. The default is 512.", "--n"),
    ] = None,
    p: Annotated[
        str | None,
        options.comma_list(
            "The numbers of neurons in layer y. The default is that of layer x.", "--p"
        ),
    ] = None,
    pairs: Annotated[
        str | None,
        options.comma_list(
            "The numbers of stored pairs. By default they lie around the Hebb rule's "
            "capacity, or double from point to point."
        ),
    ] = None,
    formats: Annotated[
        str | None,
        options.comma_list(
            "The formats of the weights. The Hebb rule's default is exact, which does not round.",
            "--format",
        ),
    ] = None,
    scale: Annotated[
        str, options.comma_list("The numbers that divide the weights before rounding, or auto.")
    ] = "auto",
    rounding: Annotated[
        str,
        options.comma_list(
            "The roundings, from nearest-even, toward-zero, ties-away and stochastic."
        ),
    ] = "nearest-even",
    hidden: Annotated[
        str | None,
        options.comma_list(
            "The numbers of product units. By default they are searched for, as in `train`."
        ),
    ] = None,
    protect: Annotated[
        str, options.comma_list("The protections, from none, parity and secded.")
    ] = "none",
    fault: options.Fault = None,
    probe_errors: Annotated[
        str,
        options.comma_list(
            "The shares of wrong bits in a probe. With 0, fixed points are counted."
        ),
    ] = "0",
    noise: Annotated[
        str,
        Option(
            metavar="gaussian|uniform|hardware",
            help="The distribution of --fault noise. The default is gaussian where the sweep "
            "allows it, and hardware is the core's two gains.",
        ),
    ] = "",
    start: options.Start = "x",
    copies: Annotated[
        int, Option(metavar="N", help="The number of noisy probes of each pair.")
    ] = 10,
    criterion: Annotated[
        str,
        Option(
            metavar="iterated|one-pass",
            help="Say what counts as a success. With one-pass, no neuron may be wrong on the way.",
        ),
    ] = "iterated",
    sets: Annotated[
        int | None,
        Option(
            metavar="N",
            help="The number of pattern sets for each point. The default is 100, or 10 if they "
            "are drawn from X.",
        ),
    ] = None,
    capacity: Annotated[
        float | None,
        Option(metavar="R", help="Search for the largest number of pairs that gives this success."),
    ] = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    seed: options.Seed = 0,
    force: Force = False,
    json: options.Json = False,
    *,
    read_options: reading.Given,
) -> None:
    """Measure recall over a grid of settings, on random patterns or on your own.

    A LIST, and a fault's VALUE, is A,B,C. Numbers may also be FIRST:LAST:STEP, with LAST included.
    """
    from assocore.spec.dataset import read_dataset
    from assocore.spec.faults import site_files
    from assocore.studies.core.axes import fault_axis, integers, reals, scales, words
    from assocore.studies.sweep.run import sweep

    faults, sites = fault_axis(fault or [])
    counts = {"n": n, "p": p, "pairs": pairs, "hidden": hidden}
    given: dict[str, Any] = {
        name: integers(text, f"--{name}") for name, text in counts.items() if text is not None
    }
    if x_file is not None:
        if labels or (kind and kind_named(kind).single_layer and not y_file):
            # For a single layer, subfolders' names or a label column are only left out.
            read_options["labels"] = labels
        data = read_dataset(x_file, y_file, **read_options)
        given |= {"x": data.x, "y": data.y, "labels": data.labels}
    elif read_options or labels:
        raise AssocoreError("the options that say how to read patterns need a file X")
    if sets is not None:
        given["sets"] = sets
    with progress() as show:
        done = sweep(
            directory=output,
            **given,
            kind=kind,
            rule=rule,
            formats=() if formats is None else words(formats, "--format"),
            roundings=words(rounding, "--rounding"),
            scales=scales(scale),
            protections=words(protect, "--protect"),
            faults=faults,
            sites=sites,
            probe_errors=reals(probe_errors, "--probe-errors"),
            copies=copies,
            noise=noise,
            start=start,
            criterion=criterion,
            seed=seed,
            capacity=capacity,
            jobs=jobs,
            scheduler=scheduler,
            progress=show,
            inputs=reading.files_of(x_file, y_file, *site_files(fault or ())),
            force=force,
        )
    lines, files = done.rows(), list(map(str, done.files))
    if json:
        print_json({"results": lines, "capacities": done.capacities, "files": files})
        finish()
    if done.capacities:
        _print_lines(done.capacities, "capacity", ".1f")
    else:
        _print_lines(lines, "success", ".4f")
    print("Wrote", ", ".join(files))
    finish()


def _print_lines(lines: list[dict[str, Any]], value: str, digits: str) -> None:
    from assocore.studies.sweep.chart import varying

    names = varying(lines)
    rows = [
        [
            *("-" if line[name] is None else line[name] for name in names),
            format(line[value], digits),
            f"{line['ci_low']:{digits}} to {line['ci_high']:{digits}}",
            "-" if line["predicted"] is None else format(line["predicted"], digits),
        ]
        for line in lines[:_TABLE_ROWS]
    ]
    print_table([*names, value, "95% interval", "predicted"], rows)
    if more := len(lines) - len(rows):
        print(f"... and {more:,} more")
