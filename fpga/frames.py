"""Probes and results as the frames of words that the streams carry."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from assocore.base.errors import AssocoreError
from assocore.quant.packing import Words, pack_bits, unpack_bits
from assocore.spec import registers as regs
from assocore.spec.base_model import Integers
from assocore.spec.core import CoreConfig
from assocore.spec.model import Model
from assocore.spec.protection import ERROR_FLAGS
from assocore.spec.recalls import Recalls, Request
from assocore.spec.states import States, from_flags

NO_MODEL = "the core has no model, or a load is half done; load one"


class CoreError(AssocoreError):
    """The core broke its protocol. ``probe`` is the first one affected in the batch, if any."""

    def __init__(self, message: str, probe: int | None = 0) -> None:
        super().__init__(message)
        self.probe = probe


def expected_cycles(config: CoreConfig, start: str, half_steps: Integers) -> Integers:
    """The cycle count in the result of each recall."""
    steps, which = np.unique(half_steps, return_inverse=True)
    return np.array([config.cycles(count, start) % 2**32 for count in steps.tolist()])[which]


def encode_probes(config: CoreConfig, probes: States) -> Words:
    """The frames of these probes, a row each."""
    words = pack_bits(probes > 0)
    return (
        np.dstack([words, pack_bits(probes == 0)]).reshape(len(words), -1) if config.mask else words
    )


def decode_probes(config: CoreConfig, start: str, frames: Words) -> States:
    """The probes that a core takes these frames for."""
    states, *masks = (
        unpack_bits(np.ascontiguousarray(words))[:, : config.size(start)]
        for words in ((frames[:, ::2], frames[:, 1::2]) if config.mask else (frames,))
    )
    probes = from_flags(states)
    for mask in masks:
        probes[mask > 0] = 0
    return probes


def refusal(config: CoreConfig, start: str, whole: ArrayLike) -> int:
    """The status word that refuses a probe, or 0. ``whole`` says which words have all bytes."""
    words, due = np.asarray(whole, np.bool_), config.probe_words(start)
    short = len(words) <= due and words.sum() < due
    return regs.RESULT_STATUS.encode(early_last=short, late_last=len(words) > due)


def decode_results(
    model: Model, config: CoreConfig, request: Request, frames: Words, y_only: bool = False
) -> Recalls:
    """The outcome of a request from its results, a row each. A layer x left out is unknown."""

    def status(name: str) -> Integers:
        at, mask = regs.result_status(config).span(name)
        return frames[:, -1].astype(np.int64) >> at & mask

    if (refused := status("early_last") | status("late_last")).any():
        raise CoreError("the core took a probe to have the wrong length", int(refused.argmax()))
    if (empty := status("no_model")).any():
        raise CoreError(NO_MODEL, int(empty.argmax()))
    states: dict[str, Any] = {"x": request.probes}
    first = 0
    if y_only and config.memory.bidirectional:
        states["x"] = np.zeros((len(frames), config.n), request.probes.dtype)
    for layer in "y" if y_only else config.result_layers:
        bits = unpack_bits(frames[:, first : first + config.state_words(layer)])
        if (padded := bits[:, config.size(layer) :].any(axis=1)).any():
            raise CoreError(f"the padding after layer {layer} is not zero", int(padded.argmax()))
        states[layer] = from_flags(bits[:, : config.size(layer)])
        first += config.state_words(layer)
    cycles = frames[:, -2].astype(np.int64)
    flags = ["converged", *(ERROR_FLAGS if config.protected else ())]
    if config.memory.keys:
        states |= _decode_match(model, config, frames)
        flags.append("accepted")
    fields = states | {name: status(name) == 1 for name in flags}
    return Recalls(half_steps=status("half_steps"), cycles=cycles, **fields)


def frames_of(words: Words, lasts: ArrayLike, count: int, result_words: int) -> Words:
    """The words of the result stream as ``count`` frames, if that is what their TLASTs make."""
    wrong = np.asarray(lasts, np.bool_) != (
        np.arange(len(words)) % result_words == result_words - 1
    )
    if wrong.any():
        probe, word = divmod(int(wrong.argmax()), result_words)
        raise CoreError(f"TLAST is wrong on word {word} of a result of {result_words} words", probe)
    if len(words) != count * result_words:
        raise CoreError(
            f"{count} results are {count * result_words} words, but the core sent {len(words)}",
            min(len(words) // result_words, count - 1),
        )
    return words.reshape(count, result_words)


def stack_frames(frames: Sequence[Words], result_words: int) -> Words:
    """``frames_of`` for a bus that has already cut the stream at each TLAST."""
    lasts = np.concatenate([np.arange(len(frame)) == len(frame) - 1 for frame in frames])
    return frames_of(np.concatenate(frames), lasts, len(frames), result_words)


def _decode_match(model: Any, config: CoreConfig, frames: Words) -> dict[str, Any]:
    """The fields of ``Recalls`` from a best-match core, with a label's code for its index."""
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
