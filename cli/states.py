"""States on a terminal."""

import math
import sys
from collections.abc import Sequence

# Half blocks draw two rows of pixels a line, which makes them square. Indexed by top + 2 * bottom.
_BLOCKS = " \N{UPPER HALF BLOCK}\N{LOWER HALF BLOCK}\N{FULL BLOCK}"
_SMALLEST_SIDE, _LARGEST_SIDE = 5, 32


def picture(state: str) -> list[str]:
    """A state as lines of text: a framed image if its length is a square, else its bits."""
    side = math.isqrt(len(state))
    drawable = "utf" in (sys.stdout.encoding or "").lower()
    if not drawable or side * side != len(state) or not _SMALLEST_SIDE <= side <= _LARGEST_SIDE:
        return [state]
    rows = [state[at : at + side] for at in range(0, len(state), side)] + ["0" * side]
    lines = [
        "".join(_BLOCKS[int(top) + 2 * int(bottom)] for top, bottom in zip(*pair, strict=True))
        for pair in zip(rows[::2], rows[1::2], strict=False)
    ]
    return [f"┌{'─' * side}┐", *(f"│{line}│" for line in lines), f"└{'─' * side}┘"]


def print_states(states: Sequence[tuple[str, str]]) -> None:
    """Titled states: side by side if all are images, else one below the other."""
    pictures = [picture(state) for _, state in states]
    if any(len(lines) == 1 for lines in pictures):
        width = max(len(title) for title, _ in states)
        for title, state in states:
            print(f"  {title:<{width}}  {state}")
        return
    height = max(map(len, pictures))
    columns = [
        [line.ljust(len(lines[0])) for line in (f" {title}", *lines, *[""] * (height - len(lines)))]
        for (title, _), lines in zip(states, pictures, strict=True)
    ]
    for first in range(0, len(columns), 4):
        for line in zip(*columns[first : first + 4], strict=True):
            print("  ".join(line).rstrip())
