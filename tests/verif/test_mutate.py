from dataclasses import replace

import pytest

from assocore.base.errors import AssocoreError
from verif import mutate, random_faults, survivors
from verif.planted import ROOT, Mutant, mutants

TIE = mutants()["a tie gives +1"]


@pytest.fixture(autouse=True)
def own_cache():
    with mutate.scratch_cache():
        yield


def test_every_fault_can_still_be_planted_and_names_a_check(tmp_path):
    names = " ".join(mutate.checks(tmp_path))
    assert len(mutants()) >= 40
    for mutant in mutants().values():
        compile(mutant.source(), mutant.name, "exec")
        assert all(word in names for word in mutant.likely.split()), mutant


def test_a_pattern_must_match_exactly_once():
    for old in ("no such text", "m.d.sync"):
        with pytest.raises(AssocoreError, match="not once"):
            replace(TIE, old=old).source()


def test_a_fault_is_killed_in_a_copy():
    before = (ROOT / "hdl" / TIE.file).read_bytes()
    fate = mutate.judge(TIE)
    assert fate.verdict == "killed"
    assert "is 1 in hardware, -1 in the golden model" in fate.detail
    assert (ROOT / "hdl" / TIE.file).read_bytes() == before


@pytest.mark.parametrize("check", ["", "test_dot"])
def test_a_design_that_does_not_elaborate_is_no_kill(check):
    fate = mutate.judge(
        Mutant("typo", "", "decoder.py", "exponent.any()", "exponent.anny()", check)
    )
    assert fate.verdict == "DID NOT RUN"
    assert "anny" in fate.detail


def test_a_harmless_change_survives(monkeypatch):
    first = next(iter(mutate.checks(ROOT)))
    monkeypatch.setattr(mutate, "checks", lambda _: [first])
    assert mutate.judge(replace(TIE, new=f"({TIE.old})")).verdict == "SURVIVED"


@pytest.mark.slow
def test_random_faults_are_caught_and_the_judges_of_survivors_can_say_no(tmp_path):
    faults = random_faults.plant("hopfield", 6, 0, tmp_path)
    found = dict(random_faults.fates(faults, tmp_path, jobs=1))
    caught = [fault for fault in faults if found[fault] == random_faults.Fate.CAUGHT]
    assert len(caught) >= 3
    folder = tmp_path / "hopfield"
    assert survivors.shows_at_random(folder, caught[0].number)
    assert not survivors.is_hidden(folder, caught[0].number, brief=False)


@pytest.mark.slow
def test_a_whole_list_of_faults_can_be_planted_in_a_ram_with_several_write_ports(tmp_path):
    assert len(random_faults.plant("product", 300, 0, tmp_path)) == 300


@pytest.mark.slow
def test_a_fault_on_a_pin_that_a_ram_lacks_is_left_out(tmp_path, monkeypatch):
    yosys = random_faults._yosys

    def with_such_a_fault_first(script, folder):
        yosys(script, folder)
        _, *others = (folder / "listed.ys").read_text().splitlines(keepends=True)
        pin = "-cell core.engine.weights.bank1.ram.words -port RD_EN -portbit 0"
        first = f"mutate -ctrl fault 16 1 -mode inv -module mem {pin}\n"
        (folder / "listed.ys").write_text("".join([first, *others]))

    monkeypatch.setattr(random_faults, "_yosys", with_such_a_fault_first)
    assert [fault.number for fault in random_faults.plant("binary", 3, 0, tmp_path)] == [2, 3]
