"""Tables and progress. Results go to stdout; progress goes to stderr."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Annotated, Any, NoReturn

from typer import Exit, Option

_FIRST_LINE_SECONDS, _LINE_SECONDS = 1, 10

Force = Annotated[
    bool, Option("--force", help="Replace a file that this command could not have written.")
]


def finish(done: bool = True) -> NoReturn:
    """Exit with status 0, or 1 for a mismatch or a missed goal.

    A closed pipe is met here, where typer handles it quietly, and not as Python shuts down.
    """
    print(end="", flush=True)
    raise Exit(0 if done else 1)


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(value))


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Columns that are never wrapped or cut, since CI logs have no width. Numbers align right."""
    cells = [[f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(header, *cells, strict=True)]
    sides = [">" if isinstance(cell, int | float) else "<" for cell in rows[0]]
    for line in (header, *cells):
        columns = zip(line, sides, widths, strict=True)
        print("  ".join(f"{cell:{side}{width}}" for cell, side, width in columns).rstrip())


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """A function of (what, done, total) that shows the time left: in a bar, or in a log's lines."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(
        console=console, transient=True, disable=not console.is_terminal, speed_estimate_period=300
    ) as bar:
        task, due = bar.add_task(""), 0.0

        def show(what: str, done: int, total: int) -> None:
            nonlocal due
            state = bar.tasks[0]
            new = what != state.description
            if fresh := new or done < state.completed:
                bar.reset(task, description=what)
            bar.update(task, completed=done, total=total)
            if console.is_terminal:
                return
            if fresh:
                if new:
                    print(what, file=sys.stderr)
                due = _FIRST_LINE_SECONDS
            elif 0 < done < total and (spent := state.elapsed or 0) >= due:
                left = timedelta(seconds=round(spent * (total - done) / done))
                print(f"{what}: {done / total:.0%}, about {left} left", file=sys.stderr)
                due = spent + _LINE_SECONDS

        yield show
