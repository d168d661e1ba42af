"""The one engine of every study: seeded pieces, run anywhere, and never run twice."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol, Self, TypeVar

from threadpoolctl import threadpool_limits

from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath
from assocore.base.workers import Workers, job_count
from assocore.spec.progress import Progress
from assocore.studies.core.cluster import Cluster
from assocore.studies.core.folder import StudyFolder, Writing

log = logging.getLogger(__name__)

_PROGRESS_STEPS = 10_000


class Piece(Protocol):
    """Some work whose result depends on nothing but the piece. It must pickle."""

    @property
    def key(self) -> str:
        """Sets it apart from every other piece of its folder."""

    @property
    def cost(self) -> float:
        """Its time, relative to the other pieces of the same run."""

    def run(self) -> Any:
        """The result, as data that JSON can hold."""


AnyPiece = TypeVar("AnyPiece", bound=Piece)


class StudyEngine:
    """Runs pieces on ``jobs`` local processes (all cores by default) or at a Dask ``scheduler``.

    Every result is kept in ``directory``, which is refused if it holds those of other ``settings``,
    or files that ``writing`` would lose. Without one, the folder is temporary and ``keeps`` is
    false. Use it in a ``with`` block.
    """

    def __init__(
        self,
        directory: StrPath | None,
        settings: Mapping[str, Any],
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
        writing: Writing | None = None,
    ) -> None:
        if jobs is not None and scheduler is not None:
            raise AssocoreError(
                "give --jobs for this machine or --scheduler for a cluster, not both"
            )
        if not isinstance(directory, str | PathLike | None):
            raise AssocoreError(f"the folder must be a path, not a {type(directory).__name__}")
        self.keeps = directory is not None
        self._progress = progress or (lambda *_: None)
        with ExitStack() as stack:
            self._workers = Workers(job_count(jobs)) if scheduler is None else Cluster(scheduler)
            stack.callback(self._workers.close)
            path = stack.enter_context(TemporaryDirectory()) if directory is None else directory
            self.folder = StudyFolder(Path(path), settings, writing or Writing())
            stack.callback(self.folder.close)
            # One job runs in this process, and must compute just as a worker does.
            stack.enter_context(threadpool_limits(1))
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def run(
        self, title: str, pieces: Callable[[], Iterable[AnyPiece]], kept: int = 0
    ) -> Iterator[tuple[AnyPiece, Any]]:
        """Each piece with its result: first those of an earlier run, then the rest in any order.

        ``pieces`` is called twice, so that no list of them need be kept. ``kept`` counts other
        pieces, which the caller has taken from the journal itself.
        """
        journal, left, total = self.folder.journal, 0, 0.0
        for piece in pieces():
            if piece.key in journal:
                kept += 1
                yield piece, journal[piece.key]
            else:
                left, total = left + 1, total + piece.cost
        if not left:
            return
        if kept:
            log.info("Resuming %s: %d of %d pieces are done", title, kept, kept + left)
        running: dict[str, AnyPiece] = {}

        def unfinished() -> Iterator[AnyPiece]:
            for piece in pieces():
                if piece.key not in running and piece.key not in journal:
                    running[piece.key] = piece
                    yield piece

        done = 0.0
        self._progress(title, 0, _PROGRESS_STEPS)
        for key, result in self._workers.map(_run, unfinished()):
            journal.add(key, result)
            piece = running.pop(key)
            done += piece.cost
            self._progress(title, round(_PROGRESS_STEPS * done / (total or 1)), _PROGRESS_STEPS)
            yield piece, json.loads(result)

    def gather(self, title: str, pieces: Sequence[AnyPiece]) -> list[tuple[AnyPiece, Any]]:
        """The pieces with their results, in the order given and not that in which they finish."""
        results = {piece.key: result for piece, result in self.run(title, lambda: pieces)}
        return [(piece, results[piece.key]) for piece in pieces]


def _run(piece: Piece) -> tuple[str, str]:
    return piece.key, json.dumps(piece.run())
