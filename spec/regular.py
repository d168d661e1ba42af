"""The quick way through a table whose rows are all alike, with no Python for each row or cell."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from assocore.spec.limits import MAX_PATTERNS
from assocore.spec.states import States, from_flags
from assocore.spec.tables import TextTable

Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]

# A block and its temporaries fit in the processor's cache.
_BLOCK = 1 << 17
_MAX_SPELLINGS, _MAX_SPELLING = 6, 32
_NEWLINE = ord("\n")


def regular_rows(
    table: TextTable, start: int, width: int, value: Callable[[str], int | None]
) -> States | None:
    """The rows from offset ``start`` on; None if they hold a flaw, a gap or anything unusual.

    ``value`` gives the 0, 1 or -1 that a cell spells, or None.
    """
    blocks, values, count = [], set(), 0
    while start < table.end:
        if (stop := table.text.find("\n", start + _BLOCK, table.end)) < 0:
            stop = table.end
        data = np.frombuffer(f"{table.text[start:stop]}\n".encode(), np.uint8)
        separator = ord(table.separator)
        found = _digits(data, separator, width) or _cells(data, separator, width, value)
        if found is None:
            return None
        blocks.append(from_flags(found[0]))
        values |= found[1]
        count += len(found[0])
        if count > MAX_PATTERNS or {0, -1} <= values:
            return None
        start = stop + 1
    return np.concatenate(blocks)


def _digits(data: Bytes, separator: int, width: int) -> tuple[Flags, set[int]] | None:
    """Where the 1s are, and the values met, in bit strings or in bare 0s and 1s."""
    for step, gap in enumerate((b"", bytes([separator])), 1):
        ones = np.frombuffer(gap.join([b"1"] * width) + b"\n", np.uint8)
        if len(data) % len(ones) == 0:
            rows, digit = data.reshape(-1, len(ones)), ones == ord("1")
            # The lowest bit alone tells "0" from "1".
            if ((rows | digit) == ones).all():
                high = rows[:, :-1:step] == ord("1")
                return high, {1} if high.all() else {0, 1}
    return None


def _cells(
    data: Bytes, separator: int, width: int, value: Callable[[str], int | None]
) -> tuple[Flags, set[int]] | None:
    """The same for cells of any kind: a file has few spellings, and each is found all at once."""
    newline = data == _NEWLINE
    border = np.concatenate([[True], newline | (data == separator)])
    starts = np.flatnonzero(border)
    rows = np.count_nonzero(newline)
    if width == 1 or len(starts) != rows * width + 1 or not newline[starts[width::width] - 1].all():
        return None
    unknown, high, values = border[:-1].copy(), np.zeros(len(data), np.bool_), set()
    for _ in range(_MAX_SPELLINGS):
        first = int(unknown.argmax())
        spelling = data[first : starts[np.searchsorted(starts, first) + 1] - 1].tobytes()
        if len(spelling) > _MAX_SPELLING or (number := value(spelling.decode())) is None:
            return None
        room = len(data) - len(spelling)
        match = unknown[:room] & border[len(spelling) + 1 :]
        for at, byte in enumerate(spelling):
            match &= data[at : at + room] == byte
        unknown[:room] ^= match
        if number == 1:
            high[:room] |= match
        values.add(number)
        if not unknown.any():
            return high.take(starts[:-1]).reshape(rows, width), values
    return None
