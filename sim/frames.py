"""A recall as a row of frames to draw: the probe, each step and the result."""

import math
from dataclasses import dataclass

from assocore.readers.options import Shape
from assocore.spec.model import Model
from assocore.spec.recalls import Recalls
from assocore.spec.record import image_shape
from assocore.spec.states import States

# A smaller square is more likely a list of features than an image.
_SMALLEST_SIDE = 5


@dataclass(frozen=True, eq=False)
class Frame:
    """A state of a layer, and for a step the state that it replaced, if there was one."""

    title: str
    layer: str
    state: States
    before: States | None = None


def step_frames(model: Model, probe: States, start: str, recalls: Recalls, at: int) -> list[Frame]:
    """The probe of recall number ``at``, and its steps if they were traced."""
    # A single layer is called x in the probe and y in the steps.
    latest = {"y" if model.memory.single_layer else start: probe}
    frames = [Frame("probe", start, probe)]
    for number, step in enumerate((recalls.trace or [])[: recalls.half_steps[at]], 1):
        state = step.states[step.row(at)]
        frames.append(Frame(f"{number}: {step.layer}", step.layer, state, latest.get(step.layer)))
        latest[step.layer] = state
    return frames


def result_frames(model: Model, recalls: Recalls, at: int) -> list[Frame]:
    return [Frame(layer, layer, getattr(recalls, layer)[at]) for layer in model.layers]


def layer_shapes(
    model: Model, given: Shape | None = None, probes: Shape | None = None
) -> dict[str, Shape]:
    """How to draw each layer that is an image: as given, as learnt, as the probes, or square."""
    shapes = {}
    for layer in "xy":
        size = model.size(layer)
        side = math.isqrt(size)
        is_code = layer == "y" and model.labels is not None
        square = (side, side) if side >= _SMALLEST_SIDE else None
        for shape in () if is_code else (given, image_shape(model, layer), probes, square):
            if shape and math.prod(shape) == size:
                shapes[layer] = shape
                break
    return shapes
