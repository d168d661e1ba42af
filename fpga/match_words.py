"""What a best-match core's result has between its answer and its cycle count."""

from typing import Any

import numpy as np

from assocore.quant.packing import Words, pack_bits
from assocore.spec.core import CoreConfig
from assocore.spec.recalls import Recalls


def decode_match(model: Any, config: CoreConfig, frames: Words) -> dict[str, Any]:
    """The fields of ``Recalls`` that these frames give, with a label's code for its index."""
    first = config.state_words("y")
    answers, words = frames[:, :first].astype(np.int64), frames[:, first:-2].astype(np.uint32)
    match = words[:, 0].astype(np.int32).astype(np.int64)
    score = np.ascontiguousarray(words[:, 1:], "<u4").view(f"<i{4 * (config.match_words - 1)}")
    fields = {"match": match, "score": score[:, 0].astype(np.int64)}
    if model.label_names is not None:
        answers[(match < 0) & (answers[:, 0] == 0)] = -1
        fields["label_index"] = answers[:, 0]
    return fields | {"y": model.answer_states(answers)}


def encode_match(config: CoreConfig, recalls: Recalls) -> Words:
    """The answer, the row and the score of each recall, as the core sends them."""
    assert recalls.match is not None
    assert recalls.score is not None
    index = recalls.label_index
    answers = pack_bits(recalls.y > 0) if index is None else index.clip(0)
    score = [recalls.score >> 32 * word for word in range(config.match_words - 1)]
    return np.column_stack([answers, recalls.match, *score]).astype(np.uint32)
