"""``assocore train``."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any, NoReturn

from typer import Argument, Option

from assocore.base.errors import AssocoreError
from assocore.cli import new_model, options, reading
from assocore.cli.output import Force, progress
from assocore.spec.kinds import KINDS, kind_named

_PRODUCT, _NEAREST = "Product units only. ", "Kind nearest only. "
# The options whose names differ from the arguments of `golden.train.train`.
_OPTIONS = {"fmt": "format", "target": "min-success", "faults": "fault", "protection": "protect"}


@reading.reads(*reading.PAIRS)
def train(
    x_file: Annotated[Path, Argument(metavar="X", help="The patterns of layer x.")],
    output: new_model.Output,
    y_file: Annotated[
        Path | None,
        Argument(metavar="[Y]", help="Their partners in layer y, or a text label for each."),
    ] = None,
    kind: Annotated[
        str | None,
        Option(metavar="|".join(KINDS), help="By default bam with Y, and hopfield without it."),
    ] = None,
    rule: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="margin (default) or hebb. For product units, compact (default) or paper. "
            "For nearest, patterns, or prototypes with --keys.",
        ),
    ] = None,
    format_name: Annotated[
        str | None,
        Option(
            "--format",
            metavar="NAME",
            help="Of the weights: e2m3 for margin, e4m1 for hebb, binary for nearest.",
        ),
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
    min_score: options.MinScore = None,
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
    keys: Annotated[
        int | None,
        Option(metavar="K", help=f"{_NEAREST}Train K keys in place of one for each pattern."),
    ] = None,
    slots: new_model.Slots = None,
    jitter: Annotated[
        int | None,
        Option(metavar="PIXELS", help="With --keys, also learn the images moved this far."),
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
    force: Force = False,
    json: options.Json = False,
    *,
    read_options: reading.Given,
) -> None:
    """Learn patterns, quantise the weights, and report what the model holds and recalls."""
    from assocore.base.outputs import MODEL, check_output
    from assocore.golden import train as training
    from assocore.spec.dataset import read_dataset
    from assocore.spec.faults import Faults, site_files
    from assocore.spec.model_file import save_model
    from assocore.studies.training import report

    product = _given(
        hidden=hidden,
        exponent_format=exponent_format,
        table_bits=table_bits,
        cosine_bits=cosine_bits,
        target=min_success,
    )
    keyed = _given(keys=keys, slots=slots, jitter=jitter)
    faults = Faults.parse(fault or ())
    settings = product | _given(
        kind=kind,
        rule=rule,
        fmt=format_name,
        scale=None if scale == "auto" else new_model.parse_scale(scale),
        rounding=None if rounding == "nearest-even" else rounding,
        probe_errors=probe_errors,
        faults=faults or None,
        protection=protect,
        thresholds=thresholds,
        min_score=min_score,
        seed=seed or None,
    )
    if product and not (kind and kind_named(kind).hidden_units):
        raise AssocoreError(f"{_first_option(product)} is for product units; add --kind product")
    if keyed and not (add_to or (kind and kind_named(kind).keys)):
        raise AssocoreError(
            f"{_first_option(keyed)} is for best-match memories; add --kind nearest"
        )
    inputs = reading.files_of(x_file, y_file, *site_files(fault or ()))
    check_output(output, MODEL, inputs=inputs, force=force)
    read_options |= {"labels": labels or None}
    if add_to is not None:
        if refused := settings | _given(label_bits=label_bits):
            raise AssocoreError(
                f"--add-to keeps the model's settings, so leave out {_first_option(refused)}"
            )
        _add(add_to, x_file, y_file, read_options, keyed, output, force, json)
    if kind and kind_named(kind).single_layer and not (y_file or labels):
        # The names of subfolders, or a label column, are then only left out of the patterns.
        read_options["labels"] = False
    data = read_dataset(x_file, y_file, label_bits=label_bits, seed=seed, **read_options)
    with progress() as show:
        model = training.train(
            data.x,
            data.y,
            labels=data.labels,
            record=data.record,
            progress=show,
            **settings,
            **keyed,
        )
    found = report(model, probe_errors, faults, seed)
    save_model(model, output)
    new_model.announce(model, output, found, data.names, json)


def _add(
    model_file: Path,
    x_file: Path,
    y_file: Path | None,
    read_options: reading.Given,
    options: dict[str, Any],
    output: Path,
    force: bool,
    json: bool,
) -> NoReturn:
    from assocore.cli.adding import forgotten, taking_turns
    from assocore.golden.train import add_patterns
    from assocore.learning.record import recorded_faults
    from assocore.spec.dataset import read_dataset
    from assocore.spec.model_file import load_model, save_model
    from assocore.studies.training import report

    old = load_model(model_file)
    if old.memory.single_layer and not y_file:
        read_options["labels"] = read_options["labels"] or False
    data = read_dataset(x_file, y_file, model=old, **read_options)
    in_place = output.exists() and output.samefile(model_file)
    with taking_turns(model_file) if in_place else nullcontext():
        # Another addition may have ended meanwhile.
        latest = load_model(model_file)
        if any(latest.training.get(key) != old.training.get(key) for key in ("x_steps", "y_steps")):
            raise AssocoreError(f"{model_file} was replaced meanwhile; run the command again")
        record = data.record_after(latest)
        with progress() as show:
            model = add_patterns(
                latest, data.x, data.y, labels=data.labels, record=record, progress=show, **options
            )
        found = report(model, faults=recorded_faults(latest))
        lost = forgotten(latest, found) if in_place and not force else []
        if not lost:
            save_model(model, output)
    earlier = [f"{model_file}, stored pair {pair}" for pair in range(found.pairs - len(data.x))]
    new_model.announce(model, output, found, [*earlier, *data.names], json, lost)


def _given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _first_option(settings: dict[str, Any]) -> str:
    name = next(iter(settings))
    return "--" + _OPTIONS.get(name, name.replace("_", "-"))
