"""Sweeps that are shared out, cut short and resumed, on local workers and on Dask."""

import os
import re
import signal
import sqlite3
import subprocess
import sys
import tracemalloc
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pytest
from distributed import Client
from in_process import assocore

from assocore.base.errors import AssocoreError
from assocore.studies.core.engine import StudyEngine
from assocore.studies.core.folder import Writing
from assocore.studies.sweep.grid import Grid
from assocore.studies.sweep.run import sweep

pytestmark = [pytest.mark.timeout(180), pytest.mark.usefixtures("blank_plots")]

SWEEP = (
    "sweep",
    "--pairs",
    "30:40:5",
    "--fault",
    "noise=0.2",
    "--probe-errors",
    0.1,
    "--sets",
    150,
)
GRID = Grid(pairs=(30, 35, 40), faults=("noise=0.2",), probe_errors=(0.1,), sets=150)


@dataclass(frozen=True)
class Square:
    number: int
    cost = 1.0

    @property
    def key(self):
        return str(self.number)

    def run(self):
        return [self.number**2]


class CutShort(Exception):
    pass


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("one job")
    sweep(GRID, folder, jobs=1)
    return (folder / "results.csv").read_text()


@contextmanager
def started(*command):
    with subprocess.Popen(
        [sys.executable, *map(str, command)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def finished_pieces(folder):
    with closing(sqlite3.connect(folder / "pieces.sqlite")) as database:
        return database.execute("SELECT count(*) FROM pieces").fetchone()[0]


def a_worker(process):
    return int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()[0])


@pytest.mark.parametrize(
    ("stop", "status"),
    [
        (lambda process: os.killpg(process.pid, signal.SIGINT), 130),
        (lambda process: process.kill(), -signal.SIGKILL),
        (lambda process: os.kill(a_worker(process), signal.SIGKILL), 2),
    ],
    ids=["ctrl-c", "kill", "lost worker"],
)
def test_the_same_command_resumes(tmp_path, expected, stop, status):
    # With no wait before the first estimate, its line shows that a piece is in the journal.
    eager = "import assocore.cli.output as o, assocore.cli.main as m; o._FIRST_LINE_SECONDS = 0"
    with started("-c", f"{eager}; m.main()", *SWEEP, "-o", tmp_path, "--jobs", 2) as process:
        assert process.stderr.readline() == "Sweeping\n"
        assert re.fullmatch(r"Sweeping: \d+%, about 0:\d\d:\d\d left\n", process.stderr.readline())
        stop(process)
        # The workers hold this pipe too, so its end shows that they are gone.
        assert "Traceback" not in process.stderr.read()
        assert process.wait() == status
    assert not (tmp_path / "results.csv").exists()
    kept = finished_pieces(tmp_path)
    assert kept > 0
    assert f"{kept} of " in assocore(*SWEEP, "-o", tmp_path, "--jobs", 1).stderr
    assert (tmp_path / "results.csv").read_text() == expected


@pytest.fixture
def cluster():
    """A scheduler and two worker processes on loopback."""
    with ExitStack() as stack:

        def start(name, *options):
            module = f"distributed.cli.dask_{name}"
            options += ("--host", "127.0.0.1", "--no-dashboard")
            options += ("--dashboard-address", "127.0.0.1:0")
            return stack.enter_context(started("-m", module, *options))

        scheduler = start("scheduler", "--port", 0)
        lines = (re.search(r"Scheduler at: +(\S+)", line) for line in scheduler.stderr)
        address = next(filter(None, lines))[1]
        workers = [start("worker", address, "--no-nanny", "--nthreads", 1) for _ in range(2)]
        with Client(address) as client:
            client.wait_for_workers(2)
        yield address, scheduler, workers


@pytest.mark.slow
def test_dask_survives_a_killed_worker_and_resumes_after_a_lost_scheduler(
    tmp_path, expected, cluster
):
    address, scheduler, workers = cluster

    def killing(process):
        return lambda _, done, total: done > total / 10 and process.kill()

    sweep(GRID, tmp_path / "a", scheduler=address, progress=killing(workers[0]))
    assert workers[0].wait() == -signal.SIGKILL
    assert (tmp_path / "a/results.csv").read_text() == expected
    with pytest.raises(AssocoreError, match="lost the Dask scheduler"):
        sweep(GRID, tmp_path / "b", scheduler=address, progress=killing(scheduler))
    assert "Resuming" in assocore(*SWEEP, "-o", tmp_path / "b", "--jobs", 1).stderr
    assert (tmp_path / "b/results.csv").read_text() == expected


@pytest.mark.slow
def test_a_lost_scheduler_is_reported_in_one_line(tmp_path, cluster):
    address, scheduler, _ = cluster
    endless = "sweep", "--sets", 100_000, "--scheduler", address, "-o", tmp_path
    with started("-m", "assocore.cli", *endless) as command:
        next(line for line in command.stderr if "%" in line)
        scheduler.terminate()
        (line,) = (line for line in command.stderr if not line.startswith("Sweeping"))
        assert command.wait() == 2
    assert "lost the Dask scheduler" in line


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from assocore.base.workers import map_unordered\n"
        "print(sum(map_unordered(abs, [-1, -2, -3], jobs=2)))\n"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "6\n"


def test_no_finished_piece_runs_twice(tmp_path, monkeypatch):
    def pieces():
        return map(Square, range(10))

    def stop(_, done, total):
        if done >= 0.4 * total:
            raise CutShort

    with pytest.raises(CutShort), StudyEngine(tmp_path, {}, 1, progress=stop) as engine:
        list(engine.run("", pieces))
    ran = []
    monkeypatch.setattr(Square, "run", lambda self: ran.append(self.number) or [self.number**2])
    with StudyEngine(tmp_path, {}, 1) as engine:
        assert dict(engine.run("", pieces)) == {Square(k): [k * k] for k in range(10)}
    assert ran == [4, 5, 6, 7, 8, 9]


def test_memory_does_not_grow_with_the_pieces(tmp_path):
    peaks = []
    for count in (50, 1000):
        with StudyEngine(tmp_path / str(count), {}, 1) as engine:
            tracemalloc.start()
            assert sum(1 for _ in engine.run("", partial(map, Square, range(count)))) == count
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
    assert peaks[1] < peaks[0] + 32_000


def test_a_folder_keeps_to_its_settings(tmp_path):
    # Until a piece is done there is nothing to mix, and a mistyped command can be corrected.
    with StudyEngine(tmp_path, {"seed": 5}, 1):
        pass
    with StudyEngine(tmp_path, {"seed": 0, "n": (4,)}, 1) as engine:
        list(engine.run("", lambda: [Square(2)]))
        with pytest.raises(AssocoreError, match="another run is using"):
            StudyEngine(tmp_path, {"seed": 0, "n": (4,)}, 1)
    before = (tmp_path / "settings.json").read_text()
    with pytest.raises(AssocoreError, match=r"different settings \(seed was 0, and is now 1\)"):
        StudyEngine(tmp_path, {"seed": 1, "n": (4,)}, 1)
    assert (tmp_path / "settings.json").read_text() == before
    with StudyEngine(tmp_path, {"seed": 0, "n": (4,)}, 1):
        pass


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("results.csv", "not as this study wrote it"),
        ("settings.json", "damaged or is another program's"),
        ("pieces.sqlite", "not a database"),
    ],
)
def test_other_files_are_never_overwritten(tmp_path, name, message):
    (tmp_path / name).write_text("mine" * 100)
    with pytest.raises(AssocoreError, match=message):
        StudyEngine(tmp_path, {}, 1, writing=Writing(["results.csv"]))
    assert (tmp_path / name).read_text() == "mine" * 100
