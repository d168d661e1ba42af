"""The examples in docstrings and in the README."""

import doctest
import importlib
import re
import shlex
import shutil

import pytest
from support import EXAMPLES, ROOT, assocore

MODULES = sorted(
    ".".join(["assocore", *path.relative_to(ROOT).with_suffix("").parts])
    for package in ROOT.glob("*/py.typed")
    for path in package.parent.rglob("*.py")
    if ">>> " in path.read_text()
)
# The simulator's version, and what follows from a descent, whose last bits depend on the BLAS.
BY_MACHINE = re.compile(
    r"verilator [\d.]+| with thresholds|scale [\d.]+|0\.9[5-9]\d|(?<=interval )0\.9\d+"
    r"|[\d,]+ (half-steps|cycles|values compared)"
)


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name):
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert (failed, attempted > 0) == (0, True)


def test_the_readme_shows_what_its_commands_print(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    runs = re.findall(r"(?m)^\$ assocore (.*)\n((?:[^$].*\n)*)", "".join(blocks))
    assert len(runs) >= 4
    for command, shown in runs:
        printed = assocore(*shlex.split(command), cwd=tmp_path).stdout
        assert BY_MACHINE.sub("", printed) == BY_MACHINE.sub("", shown)
