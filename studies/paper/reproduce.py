"""Both papers' experiments in one folder."""

from collections.abc import Callable, Sequence

from assocore.base.errors import check_choice
from assocore.base.files import StrPath
from assocore.spec.limits import check_seed
from assocore.spec.progress import Progress
from assocore.studies.engine import Engine
from assocore.studies.paper import leung, wang
from assocore.studies.paper.claims import Claim, write_claims
from assocore.studies.paper.tolerance import tolerance

_FIGURES: dict[str, Callable[[Engine, int, bool], list[Claim]]] = {
    "fig1": leung.figure_1,
    "fig2": leung.figure_2,
    "fig3": leung.figure_3,
    "fig4": leung.figure_4,
    "fig5": leung.figure_5,
    "wang3": wang.figure_3,
    "wang4": wang.figure_4,
    "tolerance": tolerance,
}
FIGURES = tuple(_FIGURES)


def reproduce(
    directory: StrPath,
    figures: Sequence[str] = FIGURES,
    *,
    quick: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> dict[str, list[Claim]]:
    """Write each figure as NAME.csv and NAME.png, and return its claims.

    claims.csv and claims.md list those of every figure in the folder. A later call with the same
    ``quick`` and ``seed`` reuses all that is finished, whichever figures it asks for.
    """
    check_seed(seed)
    for name in figures:
        check_choice("the figure", name, FIGURES)
    claims = {}
    settings = {"study": "paper", "quick": quick, "seed": seed}
    outputs = [f"{name}.{kind}" for name in (*FIGURES, "claims") for kind in ("csv", "png", "md")]
    with Engine(directory, settings, jobs, scheduler, progress, outputs) as engine:
        for name in dict.fromkeys(figures):
            claims[name] = _FIGURES[name](engine, seed, quick)
            write_claims(engine.directory, claims[name], FIGURES)
    return claims
