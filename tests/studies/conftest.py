import pytest
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from assocore.base.figures import Plot


@pytest.fixture
def blank_plots(monkeypatch):
    """Plots are built but saved blank, since laying them out takes longer than a small study."""
    monkeypatch.setattr(Plot, "savefig", lambda _, *at, **how: Figure((1, 1)).savefig(*at, **how))
    monkeypatch.setattr(ConstrainedLayoutEngine, "execute", lambda *_: None)
