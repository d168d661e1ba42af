import os
import subprocess
import sys
from pathlib import Path

import pytest

from assocore.base.cache import cache_entry, cached, digest
from assocore.base.cache_entries import evict, hold
from assocore.base.errors import AssocoreError

BUILDER = """
import sys
from assocore.base.cache import cache_entry, cached

def build(folder):
    (folder / "partial").touch()
    print("building", flush=True)
    (folder / "product").write_text(sys.stdin.read())

print("asking", flush=True)
print((cached(cache_entry("test", ["key"]), build) / "product").read_text())
"""


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("ASSOCORE_CACHE", str(tmp_path / "a cache"))
    return tmp_path / "a cache"


def builder():
    """A process that asks for the entry, and whose build lasts until its input is closed."""
    process = subprocess.Popen(
        [sys.executable, "-c", BUILDER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    assert process.stdout.readline() == "asking\n"
    return process


def test_keys_keep_their_boundaries():
    assert digest(["ab", "c"]) == digest([b"ab", b"c"]) != digest(["a", "bc"])


def test_two_processes_build_once():
    with builder() as first:
        assert first.stdout.readline() == "building\n"
        with builder() as second:
            # With its input closed, only the lock can hold the second back.
            with pytest.raises(subprocess.TimeoutExpired):
                second.communicate("second", timeout=0.3)
            assert first.communicate("first")[0] == "first\n"
            assert second.communicate()[0] == "first\n"


def test_a_killed_build_starts_afresh():
    with builder() as process:
        assert process.stdout.readline() == "building\n"
        process.kill()
    entry, found = cache_entry("test", ["key"]), []
    assert (entry / "partial").exists()
    assert not hold(entry)
    for _ in range(2):
        cached(entry, lambda folder: found.append(list(folder.iterdir())))
    assert found == [[]]


def test_a_failed_build_is_not_kept():
    entry = cache_entry("test", ["key"])
    with pytest.raises(ZeroDivisionError):
        cached(entry, lambda _: 1 / 0)
    assert not hold(entry)


def test_an_unusable_cache_names_the_remedy(root):
    root.touch()
    with pytest.raises(AssocoreError, match="set ASSOCORE_CACHE"):
        cached(cache_entry("test", ["key"]), print)


def megabyte(folder):
    (folder / "deep").mkdir()
    (folder / "deep/program").write_bytes(bytes(999_000))
    (folder / "deep/program").chmod(0o755)


def user(*keys, kind="test"):
    """A process that has used these entries, and goes on running until its input is closed."""
    program = (
        "import sys; from assocore.base.cache import cache_entry, cached\n"
        "build = lambda folder: (folder / 'a').write_bytes(bytes(999_000))\n"
        "for key in sys.argv[2:]: cached(cache_entry(sys.argv[1], [key]), build)\n"
        "print(flush=True); sys.stdin.read()"
    )
    command = [sys.executable, "-c", program, kind, *keys]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdout.readline() == b"\n"
    return process


def used(*keys, kind="test"):
    with user(*keys, kind=kind):
        pass


def present(keys):
    return "".join(key for key in keys if cache_entry("test", [key]).exists())


@pytest.mark.parametrize(
    "damage",
    [
        lambda entry: os.truncate(entry / "deep/program", 3000),
        lambda entry: (entry / "deep/program").write_bytes(bytes(998_999) + b"\1"),
        lambda entry: (entry / "deep/program").unlink(),
        lambda entry: (entry / "deep/program").chmod(0o644),
        lambda entry: os.truncate(entry / ".complete", 10),
        lambda entry: os.truncate(entry / ".complete", 0),
    ],
    ids=["cut short", "one bit", "missing", "cannot run", "marker cut short", "of release 0.1"],
)
def test_a_damaged_entry_is_built_again(damage):
    entry, builds = cache_entry("test", ["key"]), []

    def build(folder):
        builds.append(megabyte(folder))

    cached(cached(entry, build), build)
    damage(entry)
    cached(cached(entry, build), build)
    assert len(builds) == 2
    assert (entry / "deep/program").read_bytes() == bytes(999_000)


def test_the_entries_longest_unused_make_room(monkeypatch):
    monkeypatch.setenv("ASSOCORE_CACHE_MB", "3")
    used(*"abc")
    for age, key in enumerate("cba", 1):
        os.utime(cache_entry("test", [key]) / ".complete", (0, 1000 - age))
    used(*"ad")
    assert present("abcd") == "acd"


def test_an_entry_stays_while_another_run_uses_or_builds_it(monkeypatch):
    used(*"ab")
    monkeypatch.setenv("ASSOCORE_CACHE_MB", "0")
    with user("a"), builder() as building:
        assert building.stdout.readline() == "building\n"
        used("c")
        assert present("abc") == "ac"
        assert (cache_entry("test", ["key"]) / "partial").exists()
        building.kill()
    used("d")
    assert present(["a", "c", "d", "key"]) == "d"


def test_a_long_run_keeps_to_the_limit_and_to_few_descriptors(monkeypatch, root):
    monkeypatch.setenv("ASSOCORE_CACHE_MB", "0")
    before = len(list(Path("/dev/fd").iterdir()))
    for number in range(100):
        cached(cache_entry("test", [str(number)]), lambda folder: (folder / "a").write_text("a"))
    assert len(list(root.glob("test/*/a"))) == 64
    assert len(list(Path("/dev/fd").iterdir())) <= before + 64


def test_simulators_and_what_is_not_ours_are_never_evicted(root):
    used("a", kind="simulators")
    simulators = cache_entry("simulators", ["a"])
    # As release 0.1 left it, and then updated by its package manager.
    (simulators / ".complete").write_text("")
    (simulators / "a").write_text("newer")
    others = [root / "photos" / name / "a" for name in ("holiday", "0123456789abcdef01234567")]
    for path in others:
        path.parent.mkdir(parents=True)
        path.write_text("mine")
    evict(root, 0)
    assert (cached(simulators, megabyte) / "a").read_text() == "newer"
    assert [path.read_text() for path in others] == ["mine", "mine"]


def test_a_bad_limit_is_refused_before_the_build(monkeypatch):
    monkeypatch.setenv("ASSOCORE_CACHE_MB", "2G")
    with pytest.raises(AssocoreError, match="ASSOCORE_CACHE_MB must be a whole number"):
        cached(cache_entry("test", ["key"]), lambda _: 1 / 0)
