"""``import assocore``."""

import re
import subprocess
import sys
from importlib import import_module

import pytest
from support import ROOT

import assocore

TYPED = re.findall(r"from (assocore\S+) import (\w+) as", (ROOT / "api/__init__.py").read_text())


def test_each_name_is_the_function_itself_and_type_checkers_see_the_same():
    assert sorted(name for _, name in TYPED) == sorted(assocore.__all__) == dir(assocore)
    for home, name in TYPED:
        assert getattr(assocore, name) is getattr(import_module(home), name)
    with pytest.raises(AttributeError, match="trian"):
        _ = assocore.trian


def test_the_import_loads_nothing_else():
    program = (
        "import sys, assocore; print([m for m in sys.modules if 'assocore.' in m or 'numpy' in m])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
