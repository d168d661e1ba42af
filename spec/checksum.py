"""The checksum of a core's stores, over the words that DATA gives, by rising number of the store.

For each word the sum is stirred and the word is XORed in. A bit of that has at most four inputs,
so it is one LUT. Stirring is linear, and cycles through all 2^32 - 1 values but zero. So any
change to one word shows, as does an exchange of any two, or two wrong bits within `TWO_BIT_WORDS`.
"""

import numpy as np

from assocore.quant.packing import Words
from assocore.spec.core import CoreConfig
from assocore.spec.limits import DEFAULT_HALF_STEPS
from assocore.spec.model import Model
from assocore.spec.stores import store_contents

ROTATIONS, KEPT_BITS = (5, 14), 0xCFDDFDBF
TWO_BIT_WORDS = 14_000_000
# More than the core takes to add a word.
SUM_CYCLES = 16


def polls(config: CoreConfig) -> int:
    """How often a host reads STATUS before it gives a sum up. Recalls may be in the way."""
    recalls = (config.buffers + 1) * config.cycles(DEFAULT_HALF_STEPS)
    return min(SUM_CYCLES * config.model_words + recalls, 2**32 - 1)


def checksum(words: Words) -> int:
    total, (near, far) = 0, ROTATIONS
    for word in words.tolist():
        rotated = (total << near | total >> 32 - near) ^ (total << far | total >> 32 - far)
        total = rotated & 0xFFFFFFFF ^ total & KEPT_BITS ^ word
    return total


def summed_words(model: Model) -> Words:
    contents = store_contents(model)
    stores = sorted(contents, key=lambda store: store.number)
    return np.concatenate([contents[store].words(store).ravel() for store in stores])


def model_checksum(model: Model) -> int:
    """What a core that holds this model computes. It does not depend on the lanes or options."""
    return checksum(summed_words(model))
