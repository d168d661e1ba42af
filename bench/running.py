"""What the benchmarks share: running their parts, timing a command, and Markdown tables."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
# A child's peak memory starts at its parent's, so commands are started from a small process.
METER = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.run(sys.argv[2:]).returncode
if not 0 <= status <= int(sys.argv[1]):
    sys.exit(f"exit status {status}")
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def command(folder, *arguments, worst=0, **environment):
    """Run ``assocore``: its output, wall and CPU seconds, and the MiB of its largest process.

    Its exit status must be at most ``worst``.
    """
    meter = sys.executable, "-c", METER, str(worst)
    line = [*meter, sys.executable, "-m", "assocore.cli", *map(str, arguments)]
    done = subprocess.run(
        line, cwd=folder, env=os.environ | environment, stdout=subprocess.PIPE, check=True
    )
    output, _, costs = done.stdout.rstrip().rpartition(b"\n")
    wall, cpu, peak = map(float, costs.split())
    return output, wall, cpu, peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def header(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def run_parts(about, *functions):
    """Run the functions that the command line names, each with a scratch folder."""
    parts = {part.__name__: part for part in functions}
    parser = argparse.ArgumentParser(description=about.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="|".join(parts), help="by default, all")
    chosen = parser.parse_args().parts or list(parts)
    if unknown := set(chosen) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    for name in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
