"""One look for every figure. No window and no global state is involved."""

import io
import math

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

# Okabe and Ito's colours, which stay apart for the colour-blind.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_PANEL_INCHES = 6.4, 4.2


class Plot(Figure):
    """A notebook shows it without pyplot."""

    def _repr_png_(self) -> bytes:
        return figure_bytes(self)


def new_figure(panels: int = 1, title: str = "", columns: int = 2) -> tuple[Figure, list[Axes]]:
    """A figure and its panels, in rows of ``columns``."""
    columns = min(columns, panels)
    rows = math.ceil(panels / columns)
    size = _PANEL_INCHES[0] * columns, _PANEL_INCHES[1] * rows
    figure = Plot(figsize=size, layout="constrained")
    if title:
        figure.suptitle(title, parse_math=False, wrap=True, fontsize="medium")
    panes = [figure.add_subplot(rows, columns, at + 1) for at in range(panels)]
    for axes in panes:
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panes


def figure_bytes(figure: Figure, kind: str = "png") -> bytes:
    """The same figure always has the same bytes.

    An SVG has no date, and names its parts by a fixed salt and their places, whose last bits can
    vary with the layout's solver. Laying it out here also saves drawing it twice.
    """
    image, engine = io.BytesIO(), figure.get_layout_engine()
    if engine:
        engine.execute(figure)
    for axes in figure.axes:
        place = Bbox(axes.get_position(original=True).get_points().round(6))
        axes.set_position(place)
        axes.set_in_layout(True)
    figure.set_layout_engine(None)
    with rc_context({"svg.hashsalt": "assocore"}):
        figure.savefig(image, format=kind, dpi=110, metadata={"Date": None})
    figure.set_layout_engine(engine)
    return image.getvalue()
