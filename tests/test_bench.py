"""The benchmarks run seldom and are not type-checked, so a rename could break them unseen."""

import runpy

import pytest
from support import ROOT


@pytest.mark.parametrize("script", sorted((ROOT / "bench").glob("*.py")), ids=lambda at: at.name)
def test_a_benchmark_finds_what_it_imports(script, monkeypatch):
    monkeypatch.syspath_prepend(script.parent)
    assert runpy.run_path(str(script))["__doc__"]
