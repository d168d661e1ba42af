"""``assocore train``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from assocore.base.errors import AssocoreError
from assocore.cli import new_model, options
from assocore.cli.output import check_writable, progress

_PRODUCT = "Product units only. "
# The options whose names differ from the arguments of `golden.train.train`.
_OPTIONS = {"fmt": "format", "target": "min-success", "faults": "fault", "protection": "protect"}


def train(
    x_file: Annotated[Path, Argument(metavar="X", help="The patterns of layer x.")],
    output: new_model.Output,
    y_file: Annotated[
        Path | None,
        Argument(metavar="[Y]", help="Their partners in layer y, or a text label for each."),
    ] = None,
    kind: Annotated[
        str | None,
        Option(
            metavar="bam|hopfield|product", help="By default bam with Y, and hopfield without it."
        ),
    ] = None,
    rule: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="margin (default) or hebb. For product units, compact (default) or paper.",
        ),
    ] = None,
    format_name: Annotated[
        str | None,
        Option("--format", metavar="eXmY", help="Of the weights: e2m3 for margin, e4m1 for hebb."),
    ] = None,
    scale: new_model.ScaleText = "auto",
    rounding: new_model.Rounding = "nearest-even",
    probe_errors: Annotated[
        float | None,
        Option(
            metavar="R",
            help="The share of wrong bits to train for and to report on: 0.125, or 0.05 for "
            "product units.",
        ),
    ] = None,
    fault: options.Fault = None,
    protect: options.Protect = None,
    thresholds: Annotated[
        bool | None,
        Option(
            "--thresholds/--no-thresholds",
            help="By default the margin rule keeps them only where they help.",
        ),
    ] = None,
    labels: Annotated[
        bool, Option("--labels", help="Y holds text labels, even if they look like bits.")
    ] = False,
    label_bits: Annotated[
        int | None, Option(metavar="N", help="The width of a label's code; by default 64 or more.")
    ] = None,
    add_to: Annotated[
        Path | None,
        Option(metavar="MODEL", help="Learn this model's patterns too, with its settings."),
    ] = None,
    hidden: Annotated[
        int | None, Option(metavar="H", help=f"{_PRODUCT}By default, the fewest that will do.")
    ] = None,
    exponent_format: Annotated[str | None, Option(metavar="eXmY", help=_PRODUCT)] = None,
    table_bits: Annotated[
        int | None, Option(metavar="N", help=f"{_PRODUCT}The cosine table has 2^N steps; 5.")
    ] = None,
    cosine_bits: Annotated[
        int | None, Option(metavar="N", help=f"{_PRODUCT}Magnitude bits of a cosine; 4.")
    ] = None,
    min_success: Annotated[
        float | None, Option(metavar="R", help=f"{_PRODUCT}The Pdc to reach; 0.99.")
    ] = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Learn patterns, quantise the weights, and report what the model holds and recalls."""
    from assocore.base.files import check_not_input
    from assocore.golden import train as training
    from assocore.quant import Format
    from assocore.spec.dataset import read_dataset
    from assocore.spec.faults import Faults, site_files
    from assocore.spec.labels import LabelTable
    from assocore.spec.model_file import load_model, save_model
    from assocore.studies.training import report

    product = _given(
        hidden=hidden,
        exponent_format=None if exponent_format is None else Format.parse(exponent_format),
        table_bits=table_bits,
        cosine_bits=cosine_bits,
        target=min_success,
    )
    faults = Faults.parse(fault or ())
    settings = product | _given(
        kind=kind,
        rule=rule,
        fmt=None if format_name is None else Format.parse(format_name),
        scale=None if scale == "auto" else new_model.parse_scale(scale),
        rounding=None if rounding == "nearest-even" else rounding,
        probe_errors=probe_errors,
        faults=faults or None,
        protection=protect,
        thresholds=thresholds,
        seed=seed or None,
    )
    if product and kind != "product":
        raise AssocoreError(f"{_first_option(product)} is for product units; add --kind product")
    check_not_input(output, [x_file, y_file, *site_files(fault or ())])
    check_writable(output)
    if add_to is None:
        data = read_dataset(x_file, y_file, labels=labels or None, label_bits=label_bits, seed=seed)
        with progress() as show:
            model = training.train(
                data.x, data.y, labels=data.labels, record=data.record, progress=show, **settings
            )
        names = data.names
    else:
        if refused := settings | _given(label_bits=label_bits):
            raise AssocoreError(
                f"--add-to keeps the model's settings, so leave out {_first_option(refused)}"
            )
        old = load_model(add_to)
        table = None if old.labels is None else LabelTable.of(old)
        data = read_dataset(x_file, y_file, labels=labels or None, table=table)
        record = data.record_after(old)
        with progress() as show:
            model = training.add_patterns(
                old, data.x, data.y, labels=data.labels, record=record, progress=show
            )
        earlier = range(0 if old.x is None else len(old.x))
        names = (*(f"{add_to}, stored pair {pair}" for pair in earlier), *data.names)
        faults = training.recorded_faults(old)
    found = report(model, probe_errors, faults, seed)
    save_model(model, output)
    new_model.announce(model, output, found, names, json)


def _given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _first_option(settings: dict[str, Any]) -> str:
    name = next(iter(settings))
    return "--" + _OPTIONS.get(name, name.replace("_", "-"))
