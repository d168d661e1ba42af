"""The quick way through a table of bits whose rows are all alike, with no Python for each row."""

import re

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]

# A block and its temporaries fit in the processor's cache.
_BLOCK = 1 << 17
_MAX_SPELLINGS = 6
_NEWLINE = ord("\n")
_SPELLINGS = {
    1: re.compile(rb'(?i) ?("?)(\+?1(\.0{,24})?(e[+-]?0{1,3})?|true)\1'),
    0: re.compile(rb'(?i) ?("?)([+-]?0(\.0{,24})?(e[+-]?0{1,3})?|false)\1'),
    -1: re.compile(rb'(?i) ?("?)-1(\.0{,24})?(e[+-]?0{1,3})?\1'),
}


def regular_rows(
    text: str, start: int, end: int, separator: str, width: int
) -> NDArray[np.int8] | None:
    """The 0/1 or -1/+1 between two offsets; None for a flaw, a gap or anything unusual."""
    blocks, values = [], set()
    while start < end:
        if (stop := text.find("\n", start + _BLOCK, end)) < 0:
            stop = end
        data = np.frombuffer(f"{text[start:stop]}\n".encode(), np.uint8)
        found = _digits(data, separator.encode(), width)
        if not found and not (separator and (found := _cells(data, ord(separator), width))):
            return None
        blocks.append(found[0])
        values |= found[1]
        start = stop + 1
    if not blocks or {0, -1} <= values:
        return None
    bits = np.concatenate(blocks).view(np.int8)
    if -1 in values:
        bits += bits - 1
    return bits


def _digits(data: Bytes, gap: bytes, width: int) -> tuple[Flags, set[int]] | None:
    """Where the 1s are, and the values met, in bit strings or in bare 0s and 1s."""
    ones = np.frombuffer((b"1" + gap) * (width - 1) + b"1\n", np.uint8)
    if len(data) % len(ones):
        return None
    rows = data.reshape(-1, len(ones))
    # The lowest bit alone tells "0" from "1".
    if not ((rows | (ones == ord("1"))) == ones).all():
        return None
    high = rows[:, : -1 : 1 + len(gap)] == ord("1")
    return high, {1} if high.all() else {0, 1}


def _cells(data: Bytes, separator: int, width: int) -> tuple[Flags, set[int]] | None:
    """The same for cells of any kind: a file has few spellings, and each is found all at once."""
    newline = data == _NEWLINE
    border = np.concatenate([[True], newline | (data == separator)])
    starts = np.flatnonzero(border)
    rows = np.count_nonzero(newline)
    if len(starts) != rows * width + 1 or not newline[starts[width::width] - 1].all():
        return None
    unknown, high, values = border[:-1].copy(), np.zeros(len(data), np.bool_), set()
    for _ in range(_MAX_SPELLINGS):
        first = int(unknown.argmax())
        spelling = data[first : starts[np.searchsorted(starts, first) + 1] - 1].tobytes()
        plain = spelling.replace(b",", b".") if separator == ord(";") else spelling
        number = next((bit for bit, form in _SPELLINGS.items() if form.fullmatch(plain)), None)
        if number is None:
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
