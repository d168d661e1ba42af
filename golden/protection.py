"""What the checkers make of RAM words that may hold errors."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocore.spec.protection import Code

Flags = NDArray[np.bool_]


def decode(code: Code, words: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """The words' data bits as they are used, which words were corrected, and which codewords lost.

    A syndrome that one error would give is taken for that error, though three can give it too.
    Any other that is not zero makes its codeword's fields read as zeros. The words are ``Bits``,
    whose rows may be packed.
    """
    count = words.shape[1]
    data = code.by_codeword(words)
    failed = (code.check(words) ^ words[code.data_bits :]).reshape(-1, code.codewords, count)
    corrected = np.zeros_like(failed[0])
    if code.kind == "secded":
        either = np.stack([~failed, failed], axis=1)
        single = ~np.zeros((code.span + code.checks, *corrected.shape), words.dtype)
        for check, fails in zip(either, _single_syndromes(code), strict=True):
            single &= check[fails]
        data = data ^ single[: code.span].swapaxes(0, 1)
        corrected = np.bitwise_or.reduce(single)
    lost = np.bitwise_or.reduce(failed) & ~corrected
    own = code.span - code.shift_bits
    fields = (data[:, :own] & ~lost[:, None]).reshape(code.field_bits, count)
    return np.concatenate([fields, data[0, own:]]), np.bitwise_or.reduce(corrected), lost


@cache
def _single_syndromes(code: Code) -> NDArray[np.intp]:
    """For each check, whether an error in each bit of a codeword fails it; the data bits first."""
    checks = np.arange(code.checks)
    return np.asarray(np.array([*code.columns, *(1 << checks)]) >> checks[:, None] & 1)
