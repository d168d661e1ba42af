"""The arguments and options that commands share, so that each has one meaning everywhere."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from assocore.spec.faults import FAULT_KINDS

Command = Callable[..., None]

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model from `assocore train`.")]
Start = Annotated[str, Option("--from", metavar="x|y", help="The layer that takes the probes.")]
RecallOn = Annotated[
    str,
    Option(
        "--on",
        metavar="golden|verilator|icarus|amaranth|serial:PORT",
        help="Recall on the golden model, on a simulator, or on a board's serial port.",
    ),
]
MaxHalfSteps = Annotated[int, Option(metavar="N", help="Stop a recall after this many half-steps.")]
Seed = Annotated[int, Option(metavar="N", help="The seed of everything that is random.")]
Lanes = Annotated[
    int | None,
    Option(
        metavar="N",
        help="The number of weights that the core reads per clock cycle, a power of two. The "
        "default is 128, or 16 with fault logic, and fewer for a small memory.",
    ),
]
Fault = Annotated[
    list[str] | None,
    Option(
        metavar="KIND=VALUE",
        help="Inject a fault. The option can be repeated, and the kinds are "
        + "".join(f"{name} ({kind.unit}), " for name, kind in FAULT_KINDS.items())
        + "and sites (a file that lists them).",
    ),
]
Protect = Annotated[
    str | None,
    Option(
        metavar="none|parity|secded",
        help="Protect every store with this error-correcting code. The default is that of "
        "the model.",
    ),
]
ProbeErrors = Annotated[
    float | None, Option(metavar="R", help="Flip exactly this share of the bits of each probe.")
]
MinScore = Annotated[
    Any,
    Option(
        metavar="N|none",
        parser=lambda text: text if text == "none" else int(text),
        help="Reject a result that scores less than N. The default is the threshold that "
        "training sets.",
    ),
]
Mask = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Mark unknown bits with the 1s of this pattern, or of one pattern for each probe.",
    ),
]
Test = Annotated[
    tuple[Path, Path] | None,
    Option(
        metavar="X Y",
        help="Measure success on this test set, which training never sees. If one table or "
        "folder holds both X and Y, name it twice.",
    ),
]
Junit = Annotated[Path | None, Option(metavar="FILE", help="Write a JUnit XML report.")]
Failures = Annotated[
    Path,
    Option(metavar="DIR", help="Keep a mismatch in this folder, with its inputs and a waveform."),
]
Jobs = Annotated[
    int | None,
    Option(metavar="N", help="The number of local worker processes. The default is one per core."),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster and not locally.")
]
OutputFolder = Annotated[
    Path,
    Option(
        "-o",
        "--output",
        metavar="DIR",
        help="The folder for the results. A run that was cut short resumes from it.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]


def comma_list(help_text: str, *names: str) -> Any:
    return Option(*names, metavar="LIST", help=help_text)


def option_group(parameter: str, group: dict[str, Any]) -> Callable[[Command], Command]:
    """Give a command these options in place of a keyword parameter, which gets those given."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_options(**arguments: Any) -> None:
            given = {name: value for name in group if (value := arguments.pop(name)) is not None}
            command(**arguments, **{parameter: given})

        own = inspect.signature(command).parameters
        parameters = [own[name] for name in own if name != parameter] + [
            own[parameter].replace(name=name, annotation=option, default=None)
            for name, option in group.items()
        ]
        vars(with_options)["__signature__"] = inspect.Signature(parameters)
        with_options.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_options

    return decorate
