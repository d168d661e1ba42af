"""The examples in docstrings."""

import doctest
import importlib

import pytest
from support import ROOT

MODULES = sorted(
    ".".join(["assocore", *path.relative_to(ROOT).with_suffix("").parts])
    for package in ROOT.glob("*/py.typed")
    for path in package.parent.rglob("*.py")
    if ">>> " in path.read_text()
)


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name):
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert (failed, attempted > 0) == (0, True)
