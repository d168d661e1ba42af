"""``assocore recall``."""

from collections import Counter
from dataclasses import replace
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from assocore.base.files import printable
from assocore.cli import options, reading
from assocore.cli.output import Force, finish
from assocore.spec.limits import DEFAULT_HALF_STEPS

if TYPE_CHECKING:
    from assocore.golden.outcome import RecallOutcome
    from assocore.spec.recalls import Recalls

# Up to so many probes get their states shown, and up to so many a line each.
_MOST_DRAWN, _MOST_LISTED, _MOST_LABELS = 32, 100, 10
# A traced batch has about this many sums a half-step, and no fewer probes than a picture holds.
_TRACED_SUMS = 1 << 18


@reading.reads(*reading.PROBES)
def recall(
    model_file: options.ModelFile,
    probes_file: Annotated[
        Path, Argument(metavar="PROBES", help="A pattern file, an image or a folder of images.")
    ],
    on: options.RecallOn = "golden",
    start: options.Start = "x",
    trace: Annotated[bool, Option("--trace", help="Show every half-step.")] = False,
    picture: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Draw up to 100 probes with their steps and results. The suffix chooses PNG, "
            "BMP, GIF, JPEG or TIFF.",
        ),
    ] = None,
    each: Annotated[
        bool,
        Option("--each", help="Show the states of every probe, even if there are more than 32."),
    ] = False,
    max_half_steps: options.MaxHalfSteps = DEFAULT_HALF_STEPS,
    probe_errors: options.ProbeErrors = None,
    mask: options.Mask = None,
    min_score: options.MinScore = None,
    fault: options.Fault = None,
    protect: options.Protect = None,
    lanes: options.Lanes = None,
    seed: options.Seed = 0,
    force: Force = False,
    json: options.Json = False,
    *,
    read_options: reading.Given,
) -> None:
    """Recall probes on the golden model, a simulator or a board."""
    from assocore.cli.states import print_frames
    from assocore.golden.outcome import outcomes
    from assocore.golden.probes import with_errors
    from assocore.golden.recall import energies
    from assocore.readers.options import ReadOptions
    from assocore.sim.frames import layer_shapes, result_frames, step_frames
    from assocore.sim.recall import recall
    from assocore.spec.faults import Faults, site_files
    from assocore.spec.model_file import load_model
    from assocore.spec.patterns import load_probes, read_mask
    from assocore.spec.unknown_bits import as_probe_states, with_nan

    given = ReadOptions.parse(**read_options)
    model, faults = load_model(model_file).protected(protect), Faults.parse(fault or [], seed)
    model = model.rejecting(min_score, start)
    source = load_probes(probes_file, model, start, given)
    unknown = read_mask(mask, model, start, given.shape) if mask else None
    probes = with_errors(as_probe_states(with_nan(source.states), unknown), probe_errors or 0, seed)
    shapes = layer_shapes(model, given.shape, source.shape)
    titles = [f"probe {at}" for at in range(len(probes))]
    for at, file in enumerate(source.samples.files):
        titles[at] += f" ({printable(file.name)})"
    if picture:
        from assocore.base.outputs import PICTURE, check_output
        from assocore.studies.recall_picture import check_picture, draw_recalls, save_picture

        check_picture(picture, len(probes))
        inputs = reading.files_of(model_file, probes_file, mask, *site_files(fault or []))
        check_output(picture, PICTURE, inputs=inputs, force=force)
    # A board gives no trace, so its picture has no steps.
    traced = trace or bool(picture and not on.startswith("serial:"))
    size = max(_TRACED_SUMS // max(model.n, model.p), _MOST_LISTED) if traced else len(probes)
    drawn = not json and (each or trace or len(probes) <= _MOST_DRAWN)
    for first in range(0, len(probes), size):
        batch = probes[first : first + size]
        recalls = recall(
            model,
            with_nan(batch),
            on=on,
            start=start,
            max_half_steps=max_half_steps,
            faults=faults,
            trace=traced,
            lanes=lanes,
        )
        if picture:
            image = draw_recalls(model, batch, recalls, start=start, shapes=shapes, titles=titles)
            save_picture(picture, image)
        if not trace:
            recalls = replace(recalls, trace=None)
        energy = [] if json else energies(model, batch, recalls, faults)
        for at, outcome in enumerate(ends := outcomes(model, recalls)):
            if json:
                opening = ", " if first + at else '{"results": ['
                print(opening, dumps(recalls.result(at) | outcome.as_json()), sep="", end="")
            elif drawn or len(probes) <= _MOST_LISTED:
                print(f"{titles[first + at]}: {_summary(outcome, recalls, at, start)}")
            if drawn:
                frames = step_frames(model, batch[at], start, recalls, at)
                print_frames(
                    frames if trace else frames + result_frames(model, recalls, at), shapes
                )
            if drawn and trace:
                _print_numbers(recalls, at, energy[at] if energy else [])
    if json:
        print("]}")
    elif not drawn:
        _print_totals(recalls, ends)
    finish()


def _print_totals(recalls: "Recalls", ends: list["RecallOutcome"]) -> None:
    model, count = ends[0].model, len(ends)
    labels = Counter(end.label for end in ends if end.label is not None)
    totals = {"converged": int(recalls.converged.sum())}
    if model.x is not None:
        stored = sum(end.pair is not None for end in ends)
        noun = model.memory.noun
        totals |= {f"ended on a stored {noun}": stored, "in a spurious state": count - stored}
    if rejected := sum(not end.accepted for end in ends):
        totals["were rejected"] = rejected
    if model.labels is not None:
        totals["got a label"] = labels.total()
    if recalls.corrected is not None and recalls.detected is not None:
        totals["had errors corrected"] = int(recalls.corrected.sum())
        totals["had errors detected and not corrected"] = int(recalls.detected.sum())
    print(f"Of {count:,} probes:")
    for what, total in totals.items():
        print(f"  {total:,} {what} ({total / count:.1%})")
    if labels:
        shown = [f'"{printable(text)}" {n:,}' for text, n in labels.most_common(_MOST_LABELS)]
        print(f"Commonest of {len(labels):,} labels: {', '.join(shown)}")
    cycles = "" if recalls.cycles is None else f" and {recalls.cycles.mean():,.0f} cycles"
    print(f"A recall took {recalls.half_steps.mean():.1f} {model.memory.step}s{cycles} on average")
    print("--each shows every probe, and --json lists them")


def _summary(outcome: "RecallOutcome", recalls: "Recalls", at: int, start: str) -> str:
    parts, kind = outcome.phrases(), outcome.model.memory
    if kind.recurrent:
        ending = "converged" if recalls.converged[at] else "not converged"
        steps = recalls.half_steps[at]
        parts.append(f"{ending} after {steps} {kind.step}{'' if steps == 1 else 's'}")
    if recalls.corrected is not None and recalls.corrected[at]:
        parts.append("errors corrected")
    if recalls.detected is not None and recalls.detected[at]:
        parts.append("errors detected and not corrected")
    if recalls.cycles is not None:
        parts.append(f"{recalls.cycles[at]:,} cycles")
    if recalls.score is not None:
        least = outcome.model.min_score_from(start)
        verdict = "" if outcome.accepted or least is None else f" (rejected below {least:,})"
        parts.append(f"score {recalls.score[at]:,}{verdict}")
    return ", ".join(parts)


def _print_numbers(recalls: "Recalls", at: int, energy: list[int]) -> None:
    for number, step in enumerate(recalls.result(at)["trace"], 1):
        numbers = {name: step[name] for name in ("phases", "activations", "sums") if name in step}
        numbers |= {"energy": [energy[number - 1]]} if energy else {}
        for name, values in numbers.items():
            print(f"  half-step {number} {name}:", *values)
