"""Give the block RAMs of a core's stores fixed sites on an ECP5, in a netlist from Yosys.

    python3 THIS 85k top.json

nextpnr scatters the RAMs of a bank over the whole chip, and the wires to them then set the clock.
Here they fill a block in the middle, bank after bank round it, as the adders and the ring of states
join them. This file needs only Python, and a bundle has a copy.
"""

import json
import math
import re
import sys
from itertools import combinations
from pathlib import Path
from statistics import mean

# The rows of block RAM, and the columns where each group of four begins, from Project Trellis.
SITES = {
    "25k": ((25, 37), (4, 13, 22, 33, 42, 51, 60)),
    "45k": ((10, 34, 58), (4, 13, 22, 31, 42, 51, 60, 69, 78)),
    "85k": ((22, 46, 70, 82), (4, 13, 22, 31, 40, 49, 58, 69, 78, 87, 96, 105, 114)),
}
_BANK = re.compile(r"(.*)\.bank(\d+)\.ram\b")


def tour(part: str, count: int) -> list[str]:
    """At least ``count`` sites, if there are so many: down the left half, and up the right."""
    rows, groups = SITES[part]
    columns = [(first + 2 * at, at) for first in groups for at in range(4)]
    middle, pitch = len(columns) // 2, (columns[-1][0] - columns[0][0]) / (len(columns) - 1)

    def badness(some: tuple[int, ...]) -> tuple[bool, float, float]:
        diagonal = math.hypot(pitch * count / len(some), some[-1] - some[0])
        return count > len(some) * len(columns), diagonal, abs(mean(some) - mean(rows))

    rows = min((rows[a:b] for a, b in combinations(range(len(rows) + 1), 2)), key=badness)
    width = min(math.ceil(count / (2 * len(rows))), middle)
    left, right = columns[middle - width : middle], columns[middle : middle + width]
    # The two halves meet in the middle of the last row, and each lap turns where the last ended.
    upward = [(y, (-1) ** lap) for lap, y in enumerate(reversed(rows))]
    laps = [(y, left[::way]) for y, way in reversed(upward)]
    laps += [(y, right[::way]) for y, way in upward]
    return [f"X{x}/Y{y}/EBR{at}" for y, sites in laps for x, at in sites]


def fix_sites(path: Path, part: str) -> int:
    """Set each RAM's site, and count them. If there are too many, nextpnr is left to say so."""
    netlist = json.loads(path.read_bytes())
    rams = [
        (found[1], int(found[2]), [int(number) for number in re.findall(r"\d+", name)], cell)
        for module in netlist["modules"].values()
        for name, cell in module["cells"].items()
        if cell["type"] == "DP16KD" and (found := _BANK.match(name))
    ]
    rams.sort(key=lambda ram: ram[:3])
    for (*_, cell), site in zip(rams, tour(part, len(rams)), strict=False):
        cell["attributes"]["BEL"] = site
    path.write_text(json.dumps(netlist))
    return len(rams)


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in SITES:
        sys.exit(f"usage: python3 {sys.argv[0]} {'|'.join(SITES)} NETLIST.json")
    print(fix_sites(Path(sys.argv[2]), sys.argv[1]), "block RAMs placed")
