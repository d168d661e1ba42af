"""Verilator's line and toggle coverage of exported cores.

The Verilog is continuous assignments and one-line registers, and the first clock edge runs them
all. So a line counts only if both arms of each of its ``if`` and ``?:`` were taken, and the lines
that have such a choice are counted apart too.
"""

import re
import shutil
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from assocore.base.errors import AssocoreError
from assocore.base.files import write_atomically
from assocore.base.workers import map_unordered
from assocore.sim.cases import Case
from verif.bus_system import CORES, BusSystem

GOAL = 0.95
_CORES = CORES | {
    "banked": Case("e2m1", 35, 21, 32, thresholds=True, protection="secded"),
    "faulty": Case(
        "e1m1", 35, 33, 8, faults=True, kind="product", hidden=5, exponent_format="e2m0"
    ),
}
_OPTIONS = ["--coverage-line", "--coverage-toggle", "--coverage-max-width", "4096"]
# It resets each core and waits, which shows what any bench at all would cover.
_IDLE_TEST = "the_driver_gives_up_on_a_silent_core"
_KINDS = ("lines", "lines with a choice", "port bits", "register bits", "other named bits")

# Whether each thing was covered, by its kind and then its place.
Points = dict[str, dict[str, bool]]


@dataclass(frozen=True)
class Coverage:
    tested: Points
    idle: Points

    @property
    def line_share(self) -> float:
        """The lesser of the two figures for lines."""
        return min(_share(self.tested[kind]) for kind in _KINDS[:2])

    def rows(self) -> list[tuple[str, int, int, str, str]]:
        return [
            (
                kind,
                len(points),
                sum(points.values()),
                f"{_share(points):.1%}",
                f"{_share(self.idle[kind]):.1%}",
            )
            for kind, points in self.tested.items()
        ]

    def missed(self) -> str:
        """The lines, and for each signal the number of its bits that did not go both ways."""
        text = ""
        for kind in _KINDS[1:]:
            places = (place for place, hit in self.tested[kind].items() if not hit)
            counts = Counter(place.partition("\t")[0] for place in places)
            text += f"# {kind}\n" + "".join(
                f"{count} {place}\n" for place, count in sorted(counts.items())
            )
        return text


def measure(folder: Path, jobs: int) -> Coverage:
    """Run the bus benches, and the regression's scenarios over the buses, on five cores."""
    coverage = Coverage(_no_points(), _no_points())
    for found in map_unordered(partial(_measure_core, folder.absolute()), _CORES, jobs):
        for kind in _KINDS:
            coverage.tested[kind] |= found.tested[kind]
            coverage.idle[kind] |= found.idle[kind]
    write_atomically(folder / "missed.txt", coverage.missed())
    return coverage


def _measure_core(parent: Path, top: str) -> Coverage:
    """A design for each core, since every cycle costs a look at every bit of the design."""
    folder = parent / top
    shutil.rmtree(folder, ignore_errors=True)
    system = BusSystem("verilator", folder, {top: replace(_CORES[top], large=True)}, _OPTIONS)

    def run(only: str | None) -> Points:
        passed = system.run(only)
        if not passed or not all(passed.values()):
            raise AssocoreError(f"the benches failed; see {folder / 'test.log'}")
        return read_points(folder / "build" / "coverage.dat")

    return Coverage(idle=run(_IDLE_TEST), tested=run(None))


def read_points(path: Path) -> Points:
    """The points of a ``coverage.dat``, but for those of the design around the cores."""
    points = _no_points()
    sources: dict[Path, list[str]] = {}
    for keys, count in re.findall(r"(?m)^C '(.*)' (\d+)$", path.read_text()):
        point = dict(pair.split("\2") for pair in keys.split("\1")[1:])
        file, module = Path(point["f"]), point["page"].partition("/")[2]
        if file.stem == "system":
            continue
        if file not in sources:
            sources[file] = file.read_text().splitlines()
        line = sources[file][int(point["l"]) - 1].strip()
        if point["t"] == "toggle":
            name, bit = re.match(r"(\w+)([^:]*)", point["o"]).groups()  # type: ignore[union-attr]
            own = "register bits" if "reg" in line.split() else "other named bits"
            kinds = ["port bits" if module == file.stem and "put " in line else own]
            place = f"{module}.{name}\t{bit}"
        else:
            kinds = ["lines", *["lines with a choice"] * (point["t"] == "branch")]
            place = f"{file.name}:{point['l']} in {module}: {line}"
        for kind in kinds:
            points[kind][place] = points[kind].get(place, True) and int(count) > 0
    return points


def _no_points() -> Points:
    return {kind: {} for kind in _KINDS}


def _share(points: dict[str, bool]) -> float:
    return sum(points.values()) / len(points)
