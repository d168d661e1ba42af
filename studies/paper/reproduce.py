"""Both papers' experiments in one folder."""

from collections.abc import Callable, Sequence
from functools import partial

from assocore.base.errors import check_choice
from assocore.base.files import StrPath
from assocore.spec.limits import check_seed
from assocore.spec.progress import Progress
from assocore.studies.core.engine import StudyEngine
from assocore.studies.core.folder import Writing
from assocore.studies.paper import leung, wang
from assocore.studies.paper.claims import CLAIMS, Claim, stage_claims
from assocore.studies.paper.tolerance import tolerance

_FIGURES: dict[str, Callable[[StudyEngine, int, bool], list[Claim]]] = {
    "fig1": leung.figure_1,
    "fig2": partial(leung.fixed_points, "fig2"),
    "fig3": partial(leung.noisy_probes, "fig3"),
    "fig4": partial(leung.noisy_probes, "fig4"),
    "fig5": leung.figure_5,
    "wang3": wang.figure_3,
    "wang4": wang.figure_4,
    "tolerance": tolerance,
}
FIGURES = tuple(_FIGURES)
_SIDE_FILES = {
    "fig1": ("fig1-hopfield.csv",),
    "fig3": ("fig3-one-pass.csv",),
    "fig4": ("fig4-one-pass.csv",),
    "wang4": ("wang4-seconds.csv", "wang4-seconds.png"),
}


def reproduce(
    directory: StrPath,
    figures: Sequence[str] = FIGURES,
    *,
    quick: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    force: bool = False,
) -> dict[str, list[Claim]]:
    """Write each figure as NAME.csv and NAME.png, and return its claims.

    claims.csv and claims.md list those of every figure in the folder. A later call with the same
    ``quick`` and ``seed`` reuses all that is finished, whichever figures it asks for. With others,
    ``force`` replaces all of the folder's figures.
    """
    check_seed(seed)
    for name in figures:
        check_choice("the figure", name, FIGURES)
    settings = {"study": "paper", "quick": quick, "seed": seed}
    writing = Writing([*_files(figures), CLAIMS, "claims.md"], force=force)
    with StudyEngine(directory, settings, jobs, scheduler, progress, writing) as engine:
        claims = {name: _FIGURES[name](engine, seed, quick) for name in dict.fromkeys(figures)}
        stage_claims(engine.folder, [each for group in claims.values() for each in group], FIGURES)
        engine.folder.publish(outdated=() if engine.folder.earlier else _files(FIGURES))
    return claims


def _files(figures: Sequence[str]) -> list[str]:
    groups = ((f"{name}.csv", f"{name}.png", *_SIDE_FILES.get(name, ())) for name in figures)
    return [file for group in groups for file in group]
