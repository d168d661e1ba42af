"""What ``recall`` returns: the final states, with what they mean to the model that gave them."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from assocore.base.errors import check_range
from assocore.golden.outcome import outcomes
from assocore.sim.frames import layer_shapes, result_frames, step_frames
from assocore.spec.model import Model
from assocore.spec.recalls import Recalls, Request

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PROBES, _MOST_STEPS = 100, 8
_FRAME_INCHES = 1.4


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Answers(Recalls):
    """The recalls of a ``request`` on a ``model``."""

    model: Model
    request: Request

    def _totals(self) -> list[str]:
        totals, ends = super()._totals(), outcomes(self.model, self)
        if self.model.x is not None:
            stored = sum(end.pair is not None for end in ends)
            totals.append(f"{stored:,} on a stored {self.model.memory.noun}")
        if self.model.labels is not None:
            totals.append(f"{sum(end.label is not None for end in ends):,} with a label")
        return totals

    def rows(self) -> list[dict[str, Any]]:
        """A row for each probe, as ``recall --json`` has it: with the stored pair and the label."""
        ends = outcomes(self.model, self)
        return [row | end.as_json() for row, end in zip(super().rows(), ends, strict=True)]

    def plot(self, count: int = 8) -> "Figure":
        """A row for each of the first probes: the probe, its first traced steps, and the result."""
        from assocore.base.figures import Plot

        check_range("the number of probes to draw", count, 1, _MOST_PROBES)
        model, request, shapes = self.model, self.request, layer_shapes(self.model)
        rows = [
            step_frames(model, probe, request.start, self, at)[: 1 + _MOST_STEPS]
            + result_frames(model, self, at)
            for at, probe in enumerate(request.probes[:count])
        ]
        columns = max(map(len, rows))
        size = _FRAME_INCHES * max(columns, 4), _FRAME_INCHES * len(rows)
        figure, ends = Plot(figsize=size, layout="constrained"), outcomes(model, self)
        for at, strip in enumerate(figure.subfigures(len(rows), squeeze=False)[:, 0]):
            phrases = ends[at].phrases() + ([] if self.converged[at] else ["not converged"])
            caption = f"probe {at}: {', '.join(phrases) or 'recalled'}"
            strip.suptitle(caption, fontsize="small", parse_math=False)
            for column, frame in enumerate(rows[at], 1):
                # A state that is no image is wrapped into a square.
                width = math.isqrt(len(frame.state) - 1) + 1
                _, width = shapes.get(frame.layer, (0, width))
                image = np.pad(frame.state, (0, -len(frame.state) % width)).reshape(-1, width)
                axes = strip.add_subplot(1, columns, column, xticks=[], yticks=[])
                axes.imshow(image, cmap="Greys", vmin=-1, vmax=1)
                axes.set_xlabel(frame.title, fontsize="small")
        return figure
