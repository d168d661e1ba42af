import errno
import os
import signal
import subprocess
import sys
import time

import pytest

from assocore.base.errors import AssocoreError
from assocore.base.files import printable, write_atomically
from assocore.readers.source import read_text


def test_writing_makes_folders_and_leaves_no_draft(tmp_path):
    path = tmp_path / "a folder" / "é.txt"
    write_atomically(path, b"old")
    write_atomically(path, "né\n")
    assert read_text(path).text == "né\n"
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("failure", "seen"),
    [(OSError(errno.ENOSPC, "disk full"), AssocoreError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failed_write_keeps_the_old_file(failure, seen, tmp_path, monkeypatch):
    def fail(_):
        raise failure

    path = tmp_path / "model.npz"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(seen):
        write_atomically(path, "new")
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "file").touch(0o600)
    write_atomically(tmp_path / "file", "new")
    assert (tmp_path / "file").stat().st_mode & 0o777 == 0o600


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "target")
    write_atomically(tmp_path / "link", "new")
    assert (tmp_path / "target").read_text() == "new"


def test_bad_paths_get_a_message(tmp_path):
    (tmp_path / "file").touch()
    for path in (tmp_path, tmp_path / "file" / "below"):
        with pytest.raises(AssocoreError, match="cannot write"):
            write_atomically(path, "new")
    for path in (tmp_path, tmp_path / "missing"):
        with pytest.raises(AssocoreError, match="cannot read"):
            read_text(path)


def test_control_characters_are_spelt_out():
    assert printable("né \x1b[2J\n\u202e") == r"né \x1b[2J\n\u202e"


def test_files_change_together_even_if_their_writer_is_killed_meanwhile(tmp_path):
    names = [f"{number:03}" for number in range(500)]
    for name in [*names, "outdated"]:
        (tmp_path / name).write_text("old")
    program = (
        "import os, pathlib, sys; from assocore.base.files import write_together\n"
        "os.fsync = lambda _: None\n"
        "write_together({pathlib.Path(n): 'new' for n in sys.argv[1:]}, [pathlib.Path('outdated')])"
    )
    command = [sys.executable, "-c", f"{program}; input()", *names]
    options = {"cwd": tmp_path, "stdin": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(command, **options) as writer:
        while (tmp_path / names[0]).read_text() == "old":
            assert writer.poll() is None
        os.killpg(writer.pid, signal.SIGKILL)
    # That is the last step. If it never comes, the test's time runs out.
    while (tmp_path / "outdated").exists():
        time.sleep(0.01)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(
        names, "new"
    )
