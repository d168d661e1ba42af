"""``assocore recall``."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from assocore.cli import options
from assocore.cli.output import check_writable, finish, print_json
from assocore.spec.limits import DEFAULT_HALF_STEPS

if TYPE_CHECKING:
    from assocore.golden.outcome import Outcome
    from assocore.spec.recalls import Recalls


def recall(
    model_file: options.ModelFile,
    probes_file: Annotated[
        Path, Argument(metavar="PROBES", help="A pattern file, an image or a folder of images.")
    ],
    on: Annotated[str, Option(metavar="golden|verilator|icarus|amaranth|serial:PORT")] = "golden",
    start: options.Start = "x",
    trace: Annotated[bool, Option("--trace", help="Show every half-step.")] = False,
    picture: Annotated[
        Path | None,
        Option(metavar="FILE", help="Draw each probe, its steps and its result, as PNG or so."),
    ] = None,
    shape: Annotated[
        str | None, Option(metavar="WxH", help="Draw states of that many neurons in this shape.")
    ] = None,
    max_half_steps: options.MaxHalfSteps = DEFAULT_HALF_STEPS,
    probe_errors: options.ProbeErrors = None,
    fault: options.Fault = None,
    protect: options.Protect = None,
    lanes: options.Lanes = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Recall probes on the golden model, a simulator or a board."""
    from assocore.base.files import check_not_input, printable
    from assocore.cli.states import print_frames
    from assocore.golden.outcome import outcomes
    from assocore.golden.probes import with_errors
    from assocore.golden.recall import energies
    from assocore.sim.recall import recall
    from assocore.spec.faults import Faults
    from assocore.spec.frames import layer_shapes, parse_shape, result_frames, step_frames
    from assocore.spec.model_file import load_model
    from assocore.spec.patterns import load_patterns
    from assocore.spec.record import check_shape

    model, faults = load_model(model_file).protected(protect), Faults.parse(fault or [], seed)
    source = load_patterns(probes_file, model.size(start))
    check_shape(model, start, source.shape, str(probes_file))
    probes = with_errors(source.states, probe_errors or 0, seed)
    shapes = layer_shapes(model, parse_shape(shape, model) if shape else None, source.shape)
    titles = [f"probe {at}" for at in range(len(probes))]
    for at, file in enumerate(source.files):
        titles[at] += f" ({printable(file.name)})"
    if picture:
        from assocore.studies.recall_picture import check_picture, draw_recalls, save_picture

        check_picture(picture, len(probes))
        check_not_input(picture, [model_file, probes_file, *source.files])
        check_writable(picture)
    recalls = recall(
        model,
        probes,
        on=on,
        start=start,
        max_half_steps=max_half_steps,
        faults=faults,
        # A board gives no trace, so its picture has no steps.
        trace=trace or bool(picture and not on.startswith("serial:")),
        lanes=lanes,
    )
    if picture:
        drawn = draw_recalls(model, probes, recalls, start=start, shapes=shapes, titles=titles)
        save_picture(picture, drawn)
    if not trace:
        recalls = replace(recalls, trace=None)
    ends = outcomes(model, recalls)
    if json:
        results = [recalls.result(at) | outcome.as_json() for at, outcome in enumerate(ends)]
        print_json({"results": results})
        finish()
    energy = energies(model, probes, recalls, faults)
    for at, outcome in enumerate(ends):
        print(f"{titles[at]}: {_summary(outcome, recalls, at)}")
        frames = step_frames(model, probes[at], start, recalls, at)
        print_frames(frames if trace else frames + result_frames(model, recalls, at), shapes)
        if trace:
            _print_numbers(recalls, at, energy[at] if energy else [])
    finish()


def _summary(outcome: "Outcome", recalls: "Recalls", at: int) -> str:
    parts, kind = outcome.phrases(), outcome.model.kind
    if kind != "product":
        ending = "converged" if recalls.converged[at] else "not converged"
        steps, unit = recalls.half_steps[at], "half-step" if kind == "bam" else "step"
        parts.append(f"{ending} after {steps} {unit}{'' if steps == 1 else 's'}")
    if recalls.corrected is not None and recalls.corrected[at]:
        parts.append("errors corrected")
    if recalls.detected is not None and recalls.detected[at]:
        parts.append("errors detected and not corrected")
    if recalls.cycles is not None:
        parts.append(f"{recalls.cycles[at]:,} cycles")
    return ", ".join(parts) or "recalled"


def _print_numbers(recalls: "Recalls", at: int, energy: list[int]) -> None:
    for number, step in enumerate(recalls.result(at)["trace"], 1):
        numbers = {name: step[name] for name in ("phases", "activations", "sums") if name in step}
        numbers |= {"energy": [energy[number - 1]]} if energy else {}
        for name, values in numbers.items():
            print(f"  half-step {number} {name}:", *values)
