"""``assocore train``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from assocore.base.errors import AssocoreError, check_range
from assocore.cli import new_model, options, reading
from assocore.cli.output import Force, progress
from assocore.spec.kinds import KINDS, kind_named

# The options whose names differ from the arguments of `golden.train.train`.
_OPTIONS = {"fmt": "format", "target": "min-success", "faults": "fault", "protection": "protect"}


@reading.reads(*reading.PAIRS)
def train(
    x_file: Annotated[Path, Argument(metavar="X", help="The patterns of layer x.")],
    output: new_model.Output,
    y_file: Annotated[
        Path | None,
        Argument(
            metavar="[Y]", help="The partners of X in layer y, or a text label for each pattern."
        ),
    ] = None,
    kind: Annotated[
        str | None,
        Option(
            metavar="|".join(KINDS),
            help="The kind of memory. The default is bam with Y, and hopfield without it. For "
            "labels, try nearest first.",
        ),
    ] = None,
    rule: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The learning rule. A BAM or a Hopfield network takes margin (default) or hebb, "
            "and product units take compact (default) or paper. A best-match memory uses "
            "patterns, or prototypes with --keys.",
        ),
    ] = None,
    format_name: Annotated[
        str | None,
        Option(
            "--format",
            metavar="NAME",
            help="The format of the weights: binary, ternary, int3 to int12, eXmY or eXmYsZ. The "
            "default is e2m3, or e4m1 for the Hebb rule, or binary for keys.",
        ),
    ] = None,
    scale: new_model.ScaleText = "auto",
    rounding: new_model.Rounding = "nearest-even",
    probe_errors: Annotated[
        float | None,
        Option(
            metavar="R",
            help="The share of wrong bits to train for and to report on. The default is 0.125, "
            "or 0.1 with --keys, or 0.05 for product units.",
        ),
    ] = None,
    fault: options.Fault = None,
    protect: options.Protect = None,
    thresholds: Annotated[
        bool | None,
        Option(
            "--thresholds/--no-thresholds",
            help="Give each neuron or key a threshold. By default trained keys have them, and "
            "the margin rule keeps them only where they help.",
        ),
    ] = None,
    min_score: options.MinScore = None,
    labels: Annotated[
        bool, Option("--labels", help="Read Y as text labels, even if they look like bits.")
    ] = False,
    label_bits: Annotated[
        int | None,
        Option(
            metavar="N",
            help="The width of a label's code, a power of two. The default is 64, or more for "
            "many labels.",
        ),
    ] = None,
    add_to: Annotated[
        Path | None,
        Option(metavar="MODEL", help="Learn this model's patterns too, and keep its settings."),
    ] = None,
    keys: Annotated[
        int | None,
        Option(
            metavar="K",
            help="In a best-match memory, train K keys in place of one for each pattern.",
        ),
    ] = None,
    slots: new_model.Slots = None,
    jitter: Annotated[
        int | None,
        Option(
            metavar="PIXELS",
            help="With --keys, also train on the images moved by up to this many pixels. This "
            "helps at 28 x 28, and harms at 8 x 8.",
        ),
    ] = None,
    hidden: Annotated[
        int | None,
        Option(
            metavar="H", help="The number of product units. The default is the fewest that will do."
        ),
    ] = None,
    exponent_format: Annotated[
        str | None,
        Option(
            metavar="eXmY",
            help="The format of the exponents of product units. The default is e3m3.",
        ),
    ] = None,
    table_bits: Annotated[
        int | None,
        Option(
            metavar="N", help="Give product units a cosine table of 2^N steps. The default is 5."
        ),
    ] = None,
    cosine_bits: Annotated[
        int | None,
        Option(
            metavar="N", help="The magnitude bits of each entry in that table. The default is 4."
        ),
    ] = None,
    test: options.Test = None,
    split: Annotated[
        bool,
        Option(
            help="Where labels have many examples and there is no --test, train a second model "
            "without a fifth of them, and report its success on those."
        ),
    ] = True,
    min_success: Annotated[
        float | None,
        Option(
            metavar="R",
            help="Exit with status 1 if the success is lower. Product units are trained until "
            "they reach it, and their default is 0.99.",
        ),
    ] = None,
    seed: options.Seed = 0,
    force: Force = False,
    json: options.Json = False,
    *,
    read_options: reading.Given,
) -> None:
    """Learn patterns, quantise the weights, and report what the model holds and recalls."""
    from assocore.base.outputs import MODEL, check_output
    from assocore.cli.adding import add_to_file
    from assocore.cli.model_summary import ModelSummary
    from assocore.golden import train as training
    from assocore.learning.record import recorded_faults
    from assocore.spec.dataset import read_dataset
    from assocore.spec.faults import Faults, site_files
    from assocore.spec.model_file import load_model, save_model
    from assocore.studies.generalisation import is_classifier, measure_split, measure_test
    from assocore.studies.training import report

    check_range("--min-success", min_success or 0, 0, 1)
    hidden_units = kind and kind_named(kind).hidden_units
    product = _given(
        hidden=hidden,
        exponent_format=exponent_format,
        table_bits=table_bits,
        cosine_bits=cosine_bits,
        target=min_success if hidden_units else None,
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
    if product and not hidden_units:
        raise AssocoreError(f"{_first_option(product)} is for product units; add --kind product")
    inputs = reading.files_of(x_file, y_file, *site_files(fault or ()), *(test or ()))
    check_output(output, MODEL, inputs=inputs, force=force)
    if add_to is not None and (refused := settings | _given(label_bits=label_bits)):
        raise AssocoreError(
            f"--add-to keeps the model's settings, so leave out {_first_option(refused)}"
        )
    old = None if add_to is None else load_model(add_to)
    memory = old.memory if old else kind_named(kind) if kind else None
    if keyed and not (memory and memory.keys):
        remedy = f"{add_to} is not one" if old else "add --kind nearest"
        raise AssocoreError(f"{_first_option(keyed)} is for best-match memories; {remedy}")
    read_options["labels"] = labels or None
    if memory and memory.single_layer and not (y_file or labels):
        # The names of subfolders, or a label column, are then only left out of the patterns.
        read_options["labels"] = False
    data = read_dataset(x_file, y_file, label_bits=label_bits, model=old, seed=seed, **read_options)
    probes = new_model.read_test_set(old or data, test, read_options)
    with progress() as show:
        if add_to and old:
            model, found, names, lost = add_to_file(add_to, old, data, output, force, show, keyed)
            faults = recorded_faults(model)
        else:
            given = {"labels": data.labels, "record": data.record, **settings, **keyed}
            model = training.train(data.x, data.y, progress=show, **given)
            found, names, lost = report(model, probe_errors, faults, seed), data.names, []
        held_out = measure_test(model, probes, faults, seed) if probes else None
        if split and not (held_out or lost) and is_classifier(model):
            held_out = measure_split(model, faults, seed, show, **product)
    if not old:
        save_model(model, output)
    new_model.announce(ModelSummary(model, found, names, held_out, min_success), output, json, lost)


def _given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _first_option(settings: dict[str, Any]) -> str:
    name = next(iter(settings))
    return "--" + _OPTIONS.get(name, name.replace("_", "-"))
