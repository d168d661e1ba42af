"""``assocore import``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from assocore.base.errors import AssocoreError, check_range
from assocore.cli import new_model, options, reading
from assocore.cli.output import Force


@reading.reads(*reading.PAIRS, "index")
def import_matrix(
    weights_file: Annotated[
        Path,
        Argument(
            metavar="WEIGHTS",
            help="A table or an array, with a row for each neuron of y, or each key.",
        ),
    ],
    output: new_model.Output,
    # An option takes a fixed number of values, so the Y of `--patterns X Y` arrives here.
    y_file: Annotated[Path | None, Argument(metavar="", hidden=True)] = None,
    thresholds: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="Values that are added to the sums, in the unit of the weights. Those of layer "
            "y come first, and any of layer x follow in the same file or in a second "
            "--thresholds.",
        ),
    ] = None,
    patterns: Annotated[
        list[Path] | None,
        Option(
            metavar="X [Y]",
            help="The patterns that the matrix stores. They are checked, and kept in the model.",
        ),
    ] = None,
    labels: Annotated[
        bool, Option("--labels", help="Read Y as text labels, even if they look like bits.")
    ] = False,
    kind: Annotated[
        str | None,
        Option(
            metavar="bam|hopfield|nearest",
            help="The kind of memory. The default is bam, or hopfield if --patterns has X alone.",
        ),
    ] = None,
    transpose: Annotated[
        bool, Option("--transpose", help="Read a matrix that has a row for each neuron of x.")
    ] = False,
    format_name: Annotated[
        str | None,
        Option(
            "--format",
            metavar="NAME",
            help="The format of the weights. The default is e4m1, or binary for keys that are "
            "bits.",
        ),
    ] = None,
    slots: new_model.Slots = None,
    scale: new_model.ScaleText = "auto",
    rounding: new_model.Rounding = "nearest-even",
    protect: options.Protect = None,
    probe_errors: options.ProbeErrors = None,
    min_score: options.MinScore = None,
    test: options.Test = None,
    min_success: Annotated[
        float | None, Option(metavar="R", help="Exit with status 1 if the success is lower.")
    ] = None,
    seed: options.Seed = 0,
    force: Force = False,
    json: options.Json = False,
    *,
    read_options: reading.Given,
) -> None:
    """Quantise a matrix that was trained elsewhere."""
    from assocore.base.outputs import MODEL, check_output
    from assocore.cli.model_summary import ModelSummary
    from assocore.golden.imported import import_weights
    from assocore.quant import Format
    from assocore.readers.matrices import read_matrix, read_vector
    from assocore.spec.dataset import read_dataset
    from assocore.spec.model_file import save_model
    from assocore.studies.generalisation import measure_test
    from assocore.studies.training import report

    files = [*(patterns or ()), *([y_file] if y_file else ())]
    if (y_file and not patterns) or len(files) > 2:
        raise AssocoreError(f"{files[-1]} is one file too many: give WEIGHTS --patterns X [Y]")
    check_range("--min-success", min_success or 0, 0, 1)
    if min_success is not None and not (files or test):
        raise AssocoreError("--min-success needs something to measure: give --patterns or --test")
    fmt = None if format_name is None else Format.parse(format_name)
    inputs = reading.files_of(weights_file, *files, *(thresholds or ()), *(test or ()))
    check_output(output, MODEL, inputs=inputs, force=force)
    of_matrix = {name: read_options.pop(name, None) for name in ("header", "index", "comma")}
    if (read_options and not (files or test)) or (labels and not files):
        option = next(iter(read_options), "labels").replace("_", "-")
        raise AssocoreError(
            f"--{option} is for --patterns; to skip the weights' row names, --index"
        )
    weights = read_matrix(weights_file, **of_matrix)
    weights = weights.T if transpose else weights
    p, n = weights.shape
    vectors = [
        read_vector(file, (n,) if at else (p, p + n), **of_matrix)
        for at, file in enumerate(thresholds or ())
    ]
    read_options["comma"] = of_matrix["comma"]
    data = (
        read_dataset(files[0], *files[1:], labels=labels or None, **read_options) if files else None
    )
    model = import_weights(
        weights,
        fmt,
        thresholds=[value for vector in vectors for value in vector] if vectors else None,
        x=data.x if data else None,
        y=data.y if data and not data.labels else None,
        labels=data.labels if data else None,
        record=data.record if data else None,
        kind=kind,
        scale=new_model.parse_scale(scale),
        rounding=rounding,
        probe_errors=probe_errors,
        min_score=min_score,
        slots=slots,
        seed=seed,
    ).protected(protect)
    found = report(model, probe_errors, seed=seed) if data else None
    probes = new_model.read_test_set(model, test, read_options)
    held_out, names = measure_test(model, probes) if probes else None, data.names if data else ()
    save_model(model, output)
    new_model.announce(ModelSummary(model, found, names, held_out, min_success), output, json)
