"""The beats of the trace port, sorted into half-steps."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from assocore.base.errors import AssocoreError
from assocore.fpga.frames import CoreError
from assocore.quant.packing import Words, unpack, word_count
from assocore.spec.base_model import Integers
from assocore.spec.core import CoreConfig, TraceField
from assocore.spec.faults import HIDDEN_ROW, LAYER_ROW
from assocore.spec.limits import MAX_LANES
from assocore.spec.recalls import HalfStep, Recalls
from assocore.spec.states import from_flags, other_layer

# For each of the port's fields in order, a row of words a beat.
Beats = list[Words]
_LAYER = ("sums", "states")


def traced_config(config: CoreConfig, widths: Mapping[str, int]) -> CoreConfig:
    """A core for the same model whose trace port has these widths, by field.

    Cores whose ports are alike lay out their beats alike.
    """
    cores = [
        replace(config, lanes=1 << lanes, faults=faults)
        for lanes in range(MAX_LANES.bit_length())
        for faults in (False, True)
    ]

    def wrong(core: CoreConfig) -> list[TraceField]:
        return [field for field in core.trace_fields if widths.get(field.name) != field.width]

    nearest = min(cores, key=lambda core: len(wrong(core)))
    if fields := wrong(nearest):
        raise AssocoreError(
            f"these are not the trace ports of a {config.describe()}: with {nearest.lanes} lanes, "
            + " and ".join(f"trace_{field.name} has {field.width} bits" for field in fields)
        )
    return nearest


def beats_from_integers(config: CoreConfig, beats: Sequence[Sequence[int]]) -> Beats:
    """Beats from a monitor that samples each field as one integer."""
    columns = []
    for column, field in enumerate(config.trace_fields):
        words = word_count(field.width)
        octets = b"".join(beat[column].to_bytes(4 * words, "little") for beat in beats)
        columns.append(np.frombuffer(octets, "<u4").reshape(len(beats), words))
    return columns


def beat_counts(config: CoreConfig, start: str, half_steps: Integers) -> Integers:
    """The beats of each probe."""
    away, back = (
        sum(len(neurons) for _, _, neurons, _ in _runs(config, layer))
        for layer in _layers(config, start)
    )
    counts: Integers = (half_steps + 1) // 2 * away + half_steps // 2 * back
    return counts


def _layers(config: CoreConfig, start: str) -> tuple[str, str]:
    """The layers that the odd and the even half-steps compute."""
    return (other_layer(start), start) if config.memory.bidirectional else ("y", "y")


def _runs(config: CoreConfig, layer: str) -> list[tuple[int, int, Integers, tuple[str, ...]]]:
    """A half-step as runs of beats: the layer's number and size, first neurons, and fields."""
    counts = {field.name: field.count for field in config.trace_fields}
    runs = [(HIDDEN_ROW, *config.hidden_trace), (LAYER_ROW[layer], config.size(layer), _LAYER)]
    return [
        (row, size, np.arange(0, size, counts[names[0]]), names)
        for row, size, names in runs
        if size and set(names) <= set(counts)
    ]


def decode_trace(config: CoreConfig, beats: Beats, start: str, recalls: Recalls) -> list[HalfStep]:
    """The trace of a batch with these results, which give any states that the port does not."""
    layers, half_steps = _layers(config, start), recalls.half_steps
    lengths = beat_counts(config, start, half_steps)
    ends = np.cumsum(lengths)
    if (seen := len(beats[0])) != ends[-1] or not seen:
        raise CoreError(
            f"the half-steps that the results report take {ends[-1]} trace beats, not {seen}",
            min(int(np.searchsorted(ends, seen, side="right")), len(ends) - 1),
        )
    values = {}
    for field, words in zip(config.trace_fields, beats, strict=True):
        if words.shape[1] < word_count(field.width):
            raise CoreError(f"trace_{field.name} must be {field.width} bits wide")
        values[field.name] = unpack(words, field.bits, field.count, signed=field.signed)

    steps, position = [], ends - lengths
    for index in range(int(half_steps.max())):
        probes, layer = np.flatnonzero(half_steps > index), layers[index % 2]
        tables: dict[str, Any] = {}
        for row, size, neurons, names in _runs(config, layer):
            rows = position[probes, None] + np.arange(len(neurons))
            wrong = (values["layer"][rows, 0] != row) | (values["neuron"][rows, 0] != neurons)
            if wrong.any():
                raise CoreError(
                    f"the trace beats of half-step {index + 1} name the wrong layer or neurons",
                    int(probes[wrong.any(axis=1).argmax()]),
                )
            for name in names:
                tables[name] = values[name][rows].reshape(len(probes), -1)[:, :size]
            position[probes] += len(neurons)
        tables["states"] = from_flags(tables["states"]) if "states" in tables else recalls.y
        steps.append(HalfStep(layer, probes, **tables))
    return steps
