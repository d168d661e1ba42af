"""What the checkers make of RAM words that may hold errors."""

import numpy as np
from numpy.typing import NDArray

from assocore.spec.protection import Bits, Code

Flags = NDArray[np.bool_]


def decode(code: Code, words: Bits) -> tuple[Bits, Flags, Flags]:
    """The words' data bits as they are used, which words were corrected, and which codewords lost.

    A syndrome that one error would give is taken for that error, though three can give it too.
    Any other that is not zero makes its codeword's fields read as zeros.
    """
    count = words.shape[1]
    data = code.by_codeword(words)
    failed = (code.check(words) ^ words[code.data_bits :]).reshape(-1, code.codewords, count)
    syndromes = np.zeros((code.codewords, count), np.uint16)
    for check, bits in enumerate(failed):
        syndromes |= bits.astype(np.uint16) << check
    single = np.zeros(1 << code.checks, np.bool_)
    if code.kind == "secded":
        single[[*code.columns, *(1 << check for check in range(code.checks))]] = True
        data = data ^ (syndromes[:, None] == np.array(code.columns, np.uint16)[:, None])
    corrected = single[syndromes]
    lost = (syndromes != 0) & ~corrected
    own = code.span - code.shift_bits
    fields = (data[:, :own] & ~lost[:, None]).reshape(code.field_bits, count)
    return np.concatenate([fields, data[0, own:]]), np.logical_or.reduce(corrected), lost
