"""What a model's training record says of its patterns: the shapes and the names of images."""

import math

from assocore.base.errors import AssocoreError
from assocore.readers.options import Shape, size_text
from assocore.spec.model import Model


def image_shape(model: Model, layer: str) -> Shape | None:
    """The shape of a layer's images, if it learnt from any. Trained on X alone, y has that of x."""
    shape = model.training.get(f"{layer}_shape")
    if shape is None and model.x is not None and model.n == model.p and (model.x == model.y).all():
        shape = model.training.get("x_shape")
    match shape:
        case [int(rows), int(columns)] if rows > 0 and math.prod(shape) == model.size(layer):
            return rows, columns
    return None


def check_shape(model: Model, layer: str, shape: Shape | None, name: str) -> None:
    """Refuse images of the right area but of another shape than the layer learnt."""
    if shape and (learnt := image_shape(model, layer)) and learnt != shape:
        raise AssocoreError(
            f"{name}: the images are {size_text(shape)} pixels, "
            f"but layer {layer} learnt images of {size_text(learnt)}"
        )


def pair_names(model: Model) -> list[str]:
    """The name of each stored pair's image, or an empty text."""
    names, count = model.training.get("names"), 0 if model.x is None else len(model.x)
    if isinstance(names, list) and len(names) == count:
        return [str(name) for name in names]
    return [""] * count
