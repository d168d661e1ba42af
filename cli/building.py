"""The options that say how to build a core, which `verilog`, `cosim` and `synth` share."""

from typing import Annotated, Any

from typer import Option

from assocore.base.errors import AssocoreError
from assocore.cli.options import Lanes, option_group
from assocore.spec.limits import DEFAULT_FAULT_SLOTS

# Each by its name in `Build`, but for `faults`.
_OPTIONS: dict[str, Any] = {
    "lanes": Lanes,
    "stream_width": Annotated[
        int | None,
        Option(
            metavar="BITS",
            help="The width of TDATA, a power of two from 8 to 512. The default is 32.",
        ),
    ],
    "mailbox": Annotated[
        bool | None, Option(help="Let a CPU recall through registers, with an irq output.")
    ],
    "mask": Annotated[
        bool | None, Option("--with-mask/--no-mask", help="Let probes have unknown bits.")
    ],
    "faults": Annotated[
        bool | None,
        Option("--with-faults/--no-faults", help="Build the logic that injects faults."),
    ],
    "fault_slots": Annotated[
        int | None,
        Option(
            metavar="N", help="Leave room for N explicit fault sites. This implies --with-faults."
        ),
    ],
    "fault_kinds": Annotated[
        str | None,
        Option(
            metavar="LIST",
            help="Build the logic for only these kinds of fault, or for all. This implies "
            "--with-faults.",
        ),
    ],
}

# The options that were given.
Given = dict[str, Any]
builds = option_group("build_options", _OPTIONS)


def keywords(given: Given, recorded_slots: int | None = None) -> dict[str, Any]:
    """The options as fields of ``Build``, in which room for sites stands for the fault logic."""
    options = dict(given)
    faults = options.pop("faults", None)
    if faults:
        options.setdefault("fault_slots", recorded_slots or DEFAULT_FAULT_SLOTS)
    elif faults is False:
        for name in ("fault_slots", "fault_kinds"):
            if options.setdefault(name, None) is not None:
                option = name.replace("_", "-")
                raise AssocoreError(f"--{option} needs the fault logic; leave out --no-faults")
    return options
