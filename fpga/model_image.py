"""``TOP_model.bin``: all that the C headers say of a model, as a file for updates in the field.

It is little-endian 32-bit words: `MAGIC`, `VERSION`, its length in bytes and the core's
fingerprint; the parts that ``templates/file.h.j2`` takes, in its order; and their CRC-32.
"""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from assocore.fpga.c_source import host_score, utf8
from assocore.quant.packing import pack_bits
from assocore.spec.answer_table import answer_table
from assocore.spec.config import core_config
from assocore.spec.labels import LabelTable
from assocore.spec.model import Model
from assocore.spec.pattern_key import pattern_key
from assocore.spec.stores import store_contents

MAGIC, VERSION, HEAD_WORDS = int.from_bytes(b"ASCM", "little"), 1, 4
# What four bits add to a CRC-32, which is zlib's for a byte with those as its upper half.
CRC_NIBBLES = np.array([zlib.crc32(bytes([n << 4])) ^ zlib.crc32(b"\0") for n in range(16)])


def model_image(model: Model) -> bytes:
    labels = LabelTable.of(model) if model.labelled()[0] is not None else None
    parts = [_words(contents.words(store)) for store, contents in store_contents(model).items()]
    parts += _key_parts(model) if model.memory.keys else _score_parts(model, labels)
    texts = [utf8(label) + b"\0" for label in (labels.labels if labels else ())]
    parts.append(_words(len(texts)))
    if labels and not model.memory.keys:
        parts.append(_words(pack_bits(labels.codes > 0)))
    body = b"".join([*parts, _words(np.cumsum([0, *map(len, texts)])), *texts])
    body += bytes(-len(body) % 4)
    length = len(body) + 4 * (HEAD_WORDS + 1)
    content = _words([MAGIC, VERSION, length, core_config(model).fingerprint]) + body
    return content + _words(zlib.crc32(content))


def _key_parts(model: Any) -> Iterator[bytes]:
    key = pattern_key(model)
    yield _words(-(2**63) if model.min_score is None else model.min_score, 8)
    yield _words(key.codes)
    if model.key_thresholds is None:
        yield _words(key.fits)
    else:
        yield _words([*key.sizes, key.own_score], 8)


def _score_parts(model: Model, labels: LabelTable | None) -> Iterator[bytes]:
    yield _words([host_score(model.min_score_from(start)) for start in model.starts])
    yield _words(labels.radius if labels else 0)
    if table := answer_table(model, "x"):
        answers, patterns = pack_bits(table.answers > 0), pack_bits(table.patterns > 0)
        yield _words(len(answers)) + _words(answers) + _words(table.firsts) + _words(patterns)
    else:
        yield _words([0, 0])


def _words(values: ArrayLike, size: int = 4) -> bytes:
    return np.asarray(values, np.int64).astype(f"<u{size}").tobytes()
