"""Fields packed into memory words. Field 0 takes the lowest bits of its word."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint32]

# bitstring is fast from a list, and a list of Python integers is large: pack this many at a time.
_BLOCK_FIELDS = 1 << 20


def word_count(bits: int) -> int:
    """How many 32-bit words hold this many bits."""
    return -(-bits // 32)


def pack(fields: NDArray[np.integer[Any]], bits: int) -> Words:
    """Pack each row of ``bits``-wide fields into 32-bit words, the lowest word first.

    Negative fields are stored in two's complement. Unused bits are 0.

    >>> [hex(word) for word in pack(np.array([[1, 2, -1]]), 4)[0]]
    ['0xf21']
    """
    # Here, since a recall has no use for it and would start later.
    import bitstring

    rows, count = fields.shape
    whole = 32 // math.gcd(32, bits)
    words = np.empty((rows, word_count(count * bits)), np.uint32)
    step = max(_BLOCK_FIELDS // count, 1)
    for start in range(0, rows, step):
        block = fields[start : start + step].astype(np.int64) & ((1 << bits) - 1)
        top_first = np.pad(block, ((0, 0), (0, -count % whole)))[:, ::-1]
        packed = bitstring.Array(f"u{bits}", top_first.ravel().tolist()).to_bytes()
        low_first = np.frombuffer(packed, ">u4").reshape(len(block), -1)[:, ::-1]
        words[start : start + step] = low_first[:, : words.shape[1]]
    return words


def unpack(
    words: Words, bits: int, count: int, *, offset: int = 0, signed: bool = False
) -> NDArray[np.int64]:
    """From each row of words, the ``count`` fields that start at bit ``offset``."""
    stream = unpack_bits(words)[:, offset : offset + count * bits]
    places = np.int64(1) << np.arange(bits, dtype=np.int64)
    if signed:
        places[-1] = -places[-1]
    return stream.reshape(len(words), count, bits) @ places


def pack_bits(flags: NDArray[np.bool_]) -> Words:
    """``pack`` for one-bit fields, which NumPy does directly."""
    padded = np.pad(flags, ((0, 0), (0, -flags.shape[1] % 32)))
    return np.ascontiguousarray(np.packbits(padded, axis=1, bitorder="little")).view("<u4")


def unpack_bits(words: Words) -> NDArray[np.uint8]:
    octets = np.ascontiguousarray(words, "<u4").view(np.uint8)
    return np.unpackbits(octets, axis=1, bitorder="little")


def hex_image(words: Words, bits: int) -> str:
    """A ``$readmemh`` image: each row of words as one ``bits``-wide number a line."""
    digits = -(-bits // 4)
    text = np.frombuffer(words[:, ::-1].astype(">u4").tobytes().hex().encode(), np.uint8)
    lines = np.full((len(words), digits + 1), ord("\n"), np.uint8)
    lines[:, :digits] = text.reshape(len(words), words.shape[1] * 8)[:, -digits:]
    return lines.tobytes().decode()
