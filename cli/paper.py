"""``assocore paper``."""

import textwrap
from typing import Annotated

from typer import Argument, Option

from assocore.cli import options
from assocore.cli.output import Force, finish, print_json, progress

_WIDTH = 100


def paper(
    output: options.OutputFolder,
    figures: Annotated[
        list[str] | None,
        Argument(
            metavar="[FIGURE]...",
            help="The figures to draw, by default all. Those of Leung, Sum and Ho are fig1 to "
            "fig5, and Wang's are wang3, wang4 and tolerance.",
        ),
    ] = None,
    quick: Annotated[
        bool,
        Option(
            "--quick",
            help="Measure the same points on few sets, which is rough but takes under a minute.",
        ),
    ] = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    seed: options.Seed = 0,
    force: Force = False,
    json: options.Json = False,
) -> None:
    """Redraw the two papers' figures, and test their claims."""
    from assocore.studies.paper.reproduce import FIGURES, reproduce

    names = figures if figures and figures != ["all"] else FIGURES
    with progress() as show:
        found = reproduce(
            output,
            names,
            quick=quick,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            progress=show,
            force=force,
        )
    claims = [claim for group in found.values() for claim in group]
    files = {
        name: {kind: str(output / f"{name}.{kind}") for kind in ("csv", "png")} for name in found
    }
    if json:
        print_json({"quick": quick, "figures": files, "claims": [c.to_json() for c in claims]})
        finish()
    for name, group in found.items():
        print(f"{name}: {files[name]['png']}")
        for claim in group:
            _print_wrapped(f"  {claim.verdict}  ", claim.claim)
            _print_wrapped("           criterion: ", claim.criterion)
            _print_wrapped("           measured:  ", claim.measured)
        print()
    held = sum(claim.holds for claim in claims)
    print(f"{held} of {len(claims)} claims hold; the table is {output / 'claims.md'}")
    if quick:
        print("These are from few sets, so a close verdict may differ without --quick.")
    finish()


def _print_wrapped(head: str, text: str) -> None:
    print(textwrap.fill(text, _WIDTH, initial_indent=head, subsequent_indent=" " * len(head)))
