"""Following what a simulation prints: its signs of life, and the design's own errors."""

import re
import time

MARK = "@assocore"
# What the runner and the bench leave for each other.
JOB_FILE, OUTCOME_FILE = "assocore_job.pickle", "assocore_outcome.pickle"
STEP_FILE = "assocore_step{}.pickle"
# Seconds without a sign of life after which simulated time counts as stopped. Reading a large
# design, and the bench's work between two scripts, give none and may take longer.
STALL_SECONDS, _PAUSE_SECONDS = 15.0, 900.0
_MOST_LINES, _LONGEST_LINE = 6, 2000

# The forms of Icarus, then of Verilator.
_NO_FILE = (
    r"\$readmem[bh]: Unable to open (.*) for reading|%Warning: (.*):0: \$readmem file not found"
)
_ERROR = r"(?:ERROR|FATAL): .*:\d+:.*|(?:\[\d+\] )?%(?:Error|Fatal)\b.*"
# cocotb's word for a $finish that was not its own.
_ENDED = "the simulation ended prematurely"
_NOTABLE = re.compile(rf"{MARK}|\$readmem|ERROR: |FATAL: |%Error|%Fatal|{_ENDED}")
_VERILATORS_OWN = re.compile(r"Verilog \$stop|^Aborting|Ignored \$stop")


class Transcript:
    """Called with each piece of output, and with nothing while there is none.

    ``step`` counts the bench's checks that have begun. ``cycle`` and ``awaited`` are from the
    harness's last sign of life. All three stand still from the first of the design's ``errors``.
    """

    def __init__(self) -> None:
        self.step = self.cycle = 0
        self.awaited = "the end of the reset"
        self.errors: list[str] = []
        self.missing_files: list[str] = []
        self.stalled = self.ended = False
        self._playing = self._enough = False
        self._rest, self._silent, self._called = "", 0.0, time.monotonic()

    def __call__(self, output: bytes) -> bool:
        """Whether to stop the simulator."""
        now = time.monotonic()
        # A longer gap means that this process was suspended too.
        self._silent, self._called = self._silent + min(now - self._called, 1.0), now
        *lines, rest = (self._rest + output.decode(errors="replace")).split("\n")
        self._rest = rest[-_LONGEST_LINE:]
        for line in lines:
            if not self._enough and (self.errors or _NOTABLE.search(line)):
                self._read(line[:_LONGEST_LINE])
        self.stalled = self._silent > (STALL_SECONDS if self._playing else _PAUSE_SECONDS)
        return self._enough or self.stalled

    def _read(self, line: str) -> None:
        if missing := re.search(_NO_FILE, line):
            self.missing_files.append(missing[1] or missing[2])
        elif MARK in line and (self.errors or (self.missing_files and self.cycle)):
            self._enough = True
        elif MARK in line:
            self._silent = 0
            match line.partition(MARK)[2].split(maxsplit=2):
                case ["beat", cycle, awaited]:
                    self.cycle, self.awaited = int(cycle), awaited
                case ["step"]:
                    self.step += 1
                case [state]:
                    self._playing = state == "play"
        elif self.errors:
            # A message may have several lines. Icarus ends it with the time and the scope.
            self._enough = len(self.errors) == _MOST_LINES or bool(_VERILATORS_OWN.search(line))
            self.errors += [] if self._enough else [line.strip()]
            self._enough |= bool(re.match(r"\s+Time: \d+\s+Scope:", line))
        elif error := re.search(_ERROR, line):
            self.errors.append(error[0].strip())
        elif _ENDED in line:
            self.ended = True


def announce(word: str) -> None:
    """For the bench: ``step`` as a check begins, and ``play`` and ``pause`` around a script."""
    print(MARK, word, flush=True)
