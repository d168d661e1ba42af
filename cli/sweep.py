"""``assocore sweep``."""

from typing import Annotated, Any

from typer import Option

from assocore.cli import options
from assocore.cli.output import Force, finish, print_json, print_table, progress
from assocore.spec.kinds import KINDS

_TABLE_ROWS = 200


def sweep(
    output: options.OutputFolder,
    kind: Annotated[str, Option(metavar="|".join(KINDS))] = "bam",
    rule: Annotated[
        str, Option(metavar="NAME", help="hebb (default) or margin; compact (default) or paper.")
    ] = "",
    n: Annotated[str, options.comma_list("Neurons in layer x.", "--n")] = "512",
    p: Annotated[str | None, options.comma_list("Neurons in layer y; n by default.", "--p")] = None,
    pairs: Annotated[
        str | None, options.comma_list("By default, around the Hebb rule's capacity.")
    ] = None,
    formats: Annotated[
        str | None, options.comma_list("eXmY, or exact: the Hebb rule's default.", "--format")
    ] = None,
    scale: Annotated[str, options.comma_list("auto, or numbers that divide the weights.")] = "auto",
    rounding: Annotated[
        str, options.comma_list("nearest-even, toward-zero, ties-away or stochastic.")
    ] = "nearest-even",
    hidden: Annotated[
        str | None, options.comma_list("Product units; by default as `train` chooses.")
    ] = None,
    protect: Annotated[str, options.comma_list("none, parity or secded.")] = "none",
    fault: options.Fault = None,
    probe_errors: Annotated[
        str, options.comma_list("Shares of wrong bits. With 0, count fixed points.")
    ] = "0",
    noise: Annotated[
        str, Option(metavar="gaussian|uniform|hardware", help="The law of --fault noise.")
    ] = "gaussian",
    start: options.Start = "x",
    copies: Annotated[int, Option(metavar="N", help="Noisy probes of each pair.")] = 10,
    criterion: Annotated[
        str,
        Option(metavar="iterated|one-pass", help="one-pass allows no wrong neuron on the way."),
    ] = "iterated",
    sets: Annotated[int, Option(metavar="N", help="Random libraries for each point.")] = 100,
    capacity: Annotated[
        float | None, Option(metavar="R", help="Search for the most pairs with this success.")
    ] = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    seed: options.Seed = 0,
    force: Force = False,
    json: options.Json = False,
) -> None:
    """Measure recall of random libraries over a grid.

    A LIST, and a fault's VALUE, is A,B,C. Numbers may also be FIRST:LAST:STEP, with LAST included.
    """
    from assocore.spec.faults import site_files
    from assocore.studies.core.axes import fault_axis, integers, reals, scales, words
    from assocore.studies.sweep.grid import Grid
    from assocore.studies.sweep.run import sweep

    faults, sites = fault_axis(fault or [])
    counts = {"n": n, "p": p, "pairs": pairs, "hidden": hidden}
    given: dict[str, Any] = {
        name: integers(text, f"--{name}") for name, text in counts.items() if text is not None
    }
    grid = Grid(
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
        sets=sets,
        copies=copies,
        noise=noise,
        start=start,
        criterion=criterion,
        seed=seed,
    )
    with progress() as show:
        done = sweep(
            grid,
            output,
            capacity=capacity,
            jobs=jobs,
            scheduler=scheduler,
            progress=show,
            inputs=site_files(fault or ()),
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
