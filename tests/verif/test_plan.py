"""Whatever docs/test-plan.md names must exist."""

import re

from support import ROOT

from verif.formal.proofs import PROOFS

ROWS = re.search(r"(?m)^\| claim \|.*\n.*\n((?:\|.*\n)+)", (ROOT / "docs/test-plan.md").read_text())
CELLS = [row.split("|")[2] for row in ROWS[1].splitlines()]


def exists(name):
    if name.startswith("make "):
        rules = (ROOT / "Makefile").read_text() + (ROOT / "verif/targets.mk").read_text()
        return re.search(rf"(?m)^([\w-]+ )*{name.split()[1]}( [\w-]+)*:", rules)
    file, _, test = name.partition("::")
    path = ROOT / "tests" / file
    return path.is_file() and (not test or f"def {test}(" in path.read_text())


def test_every_claim_has_tests_that_exist():
    names = [re.findall(r"`([^`]+)`", cell) for cell in CELLS]
    assert all(names)
    assert [name for row in names for name in row if not exists(name)] == []


def test_every_named_proof_exists():
    names = re.findall(r"\*([^*]+)\*", "\n".join(CELLS))
    assert names
    assert [name for name in names if not any(p.name.startswith(name) for p in PROOFS)] == []
