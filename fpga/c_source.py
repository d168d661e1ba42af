"""Numbers and users' text as C literals."""

import string
from typing import Any

# The longest string literal that C99 asks a compiler to take.
LONGEST_STRING = 4095

# No quote or backslash; no `?`, which starts a trigraph; and nothing that a comment is made of.
_PLAIN = frozenset((string.ascii_letters + string.digits + " !#%&()+,-.:;<=>[]^_{|}~").encode())


def utf8(text: str) -> bytes:
    """A lone surrogate, which an undecodable file name leaves, is encoded like a character."""
    return text.encode(errors="surrogatepass")


def c_string(text: bytes) -> str:
    r"""A literal in printable ASCII. An octal escape ends after three digits, as hex would not.

    >>> print(c_string(b'say "1"??/'))
    "say \0421\042\077\077\057"
    """
    return '"' + "".join(chr(byte) if byte in _PLAIN else f"\\{byte:03o}" for byte in text) + '"'


def c_characters(text: bytes) -> str:
    """The items of an array that holds a string of any length."""
    return _lines([f"'\\{byte:03o}'," for byte in (*text, 0)], 12)


def c_words(words: Any) -> str:
    return _lines([f"0x{word:08X}u," for word in words.ravel().tolist()], 7)


def host_score(least: int | None) -> int:
    """A threshold of the host's scores, all of which lie far inside 32 bits. None rejects none."""
    return -(1 << 31) if least is None else min(max(least, -(1 << 30)), 1 << 30)


def c_score(least: int | None) -> str:
    return "INT32_MIN" if least is None else str(host_score(least))


def _lines(items: list[str], count: int) -> str:
    lines = (" ".join(items[at : at + count]) for at in range(0, len(items), count))
    return "\n".join(f"    {line}" for line in lines)
