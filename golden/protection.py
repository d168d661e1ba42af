"""What the checkers make of RAM words that may hold errors."""

import numpy as np
from numpy.typing import NDArray

from assocore.spec.protection import Bits, Code

Flags = NDArray[np.bool_]


def decode(code: Code, words: Bits) -> tuple[Bits, Flags, Flags]:
    """The words' data bits as they are used, and which words were corrected and which zeroed.

    A syndrome that one error would give is taken for that error, though three can give it too.
    Any other that is not zero makes its codeword read as zeros.
    """
    count = words.shape[1]
    data = words[: code.data_bits].reshape(code.codewords, code.span, count)
    failed = (code.check(words) ^ words[code.data_bits :]).reshape(-1, code.codewords, count)
    syndromes = np.zeros((code.codewords, count), np.uint16)
    for check, bits in enumerate(failed):
        syndromes |= bits.astype(np.uint16) << check
    single = np.zeros(1 << code.checks, np.bool_)
    if code.kind == "secded":
        single[[*code.columns, *(1 << check for check in range(code.checks))]] = True
        data = data ^ (syndromes[:, None] == np.array(code.columns, np.uint16)[:, None])
    corrected = single[syndromes]
    detected = (syndromes != 0) & ~corrected
    data = data & ~detected[:, None]
    by_word = np.logical_or.reduce
    return data.reshape(code.data_bits, count), by_word(corrected), by_word(detected)
