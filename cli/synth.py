"""``assocore synth``."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from assocore.base.errors import AssocoreError
from assocore.cli import building, options
from assocore.cli.output import Force, finish, print_json, print_table


@building.builds
def synth(
    model_file: options.ModelFile,
    target: Annotated[
        str | None,
        Option(
            metavar="DEVICE",
            help="The device: ecp5-85f (default), ecp5-45f, ecp5-25f, ice40-up5k or ice40-hx8k. "
            "With xc7, cells are counted but not routed.",
        ),
    ] = None,
    board: Annotated[
        str | None, Option(metavar="icebreaker|ulx3s", help="Build a bitstream with a UART bridge.")
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "-o",
            "--output",
            metavar="FILE",
            help="The bitstream to write. The default is MODEL-BOARD.bin or .bit.",
        ),
    ] = None,
    protect: options.Protect = None,
    seed: options.Seed = 0,
    force: Force = False,
    json: options.Json = False,
    *,
    build_options: building.Given,
) -> None:
    """Measure area and Fmax after place and route, or build a board's bitstream."""
    from assocore.base.files import write_atomically
    from assocore.base.outputs import BITSTREAM, check_output
    from assocore.fpga.flow import DoesNotFit
    from assocore.fpga.synth import RESOURCES, synth
    from assocore.golden.probes import DEFAULT_PROBE_ERRORS
    from assocore.spec.model_file import load_model

    if output and not board:
        raise AssocoreError("-o names a bitstream; choose a --board for it")
    if board:
        from assocore.fpga.boards import BOARDS, board_named

        output = output or Path(f"{model_file.stem}-{board}.{board_named(board).bitstream}")
    check_output(output, BITSTREAM, inputs=[model_file], force=force)
    model = load_model(model_file).protected(protect)
    try:
        built = synth(model, target, board=board, seed=seed, **building.keywords(build_options))
    except DoesNotFit as error:
        print(f"assocore: {error}", file=sys.stderr)
        raise Exit(1) from None
    config, figures = built.config, built.figures
    facts: dict[str, Any] = {"target": built.target, "lanes": config.lanes, "seed": seed}
    facts |= {"model_hash": model.hash, "versions": built.versions}
    notes = []
    if board and output and built.bitstream:
        write_atomically(output, built.bitstream)
        facts |= {"bitstream": str(output), "clock_mhz": built.clock_mhz}
        notes.append(f"Wrote {output}, for {built.clock_mhz} MHz. It has not run on silicon.")
        notes.append(f"Send it with `{BOARDS[board].loader}`, then use --on serial:PORT")
    if json:
        print_json(figures | facts)
    else:
        print(f"{config.describe()}, {config.lanes} lanes, on {built.target}")
        values = [*(figures[name] for name in RESOURCES), built.fmax_mhz or "not routed"]
        print_table((*RESOURCES.values(), "Fmax in MHz"), [values])
        if clock := built.clock_mhz or built.fmax_mhz:
            kind, cycles = config.memory, config.cycles(3)
            what = f"Three {kind.step}s take" if kind.recurrent else "A recall takes"
            print(f"{what} {cycles:,} cycles: {cycles / clock:,.2f} us at {clock:g} MHz")
            stored = model.patterns("x") is not None
            probes = f"with {DEFAULT_PROBE_ERRORS:.1%} errors" if stored else "of random states"
            print(
                f"The core sustains {built.probes_per_second:,.0f} probes per second"
                + f", {probes}" * kind.recurrent
                + ("; the UART takes fewer" if board else "")
            )
        for note in notes:
            print(note)
    if board and not built.bitstream:
        print(
            f"assocore: no bitstream, since the design misses the board's {built.clock_mhz} MHz; "
            "try fewer --lanes or another --seed",
            file=sys.stderr,
        )
    finish(not board or built.bitstream is not None)
