"""``python -m verif``: what `make mutate`, `formal`, `coverage` and `soak` run."""

import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from assocore.base.errors import AssocoreError
from assocore.base.workers import job_count, map_unordered
from assocore.cli.output import finish, print_table
from assocore.sim.scoreboard import Tally
from assocore.spec.limits import check_seed

app = Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

Only = Annotated[str, Argument(help="Only those whose names contain this text.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Workers. By default, all cores.")]


@app.command()
def planted_faults(only: Only = "", jobs: Jobs = None) -> None:
    """Plant each fault in a copy of the hardware. The regression must fail on every one."""
    from verif.mutate import mutate
    from verif.planted import mutants

    planted = {f"{mutant.group}: {name}": mutant for name, mutant in mutants().items()}
    chosen = [planted[name] for name in _matching(planted, only)]
    killed = 0
    for fate in mutate(chosen, job_count(jobs)):
        killed += fate.killer is not None
        print(f"{fate.verdict}  {fate.mutant.group}: {fate.mutant.name}", flush=True)
        if fate.detail:
            print(f"    {fate.killer or 'error'}: {fate.detail}", flush=True)
    print(f"{killed} of {len(chosen)} planted faults were killed")
    finish(killed == len(chosen))


@app.command()
def random_faults(
    only: Only = "",
    count: Annotated[int, Option(min=1, max=9999, help="Faults in each core.")] = 300,
    seed: int = 0,
    jobs: Jobs = None,
    folder: Path = Path("build/random-faults"),
) -> None:
    """Have Yosys plant random faults in a core of each kind. `cosim --rtl` must catch them."""
    from verif.random_faults import CORES, GOAL, Fate, caught_share, fates, plant

    check_seed(seed)
    found: dict[str, Counter[Fate]] = {}
    for kind in _matching(CORES, only):
        found[kind] = Counter()
        for fault, fate in fates(plant(kind, count, seed, folder), folder, job_count(jobs)):
            found[kind][fate] += 1
            if fate != Fate.CAUGHT:
                print(f"{fault}: {fate.value}", flush=True)
    found["all"] = sum(found.values(), Counter())
    rows = [(k, *(n[fate] for fate in Fate), f"{caught_share(n):.1%}") for k, n in found.items()]
    print_table(("core", *(fate.name.lower() for fate in Fate), "share caught"), rows)
    print(f"The share is of the caught and the missed; the goal is {GOAL:.0%}")
    finish(caught_share(found["all"]) >= GOAL)


@app.command()
def formal(only: Only = "", jobs: Jobs = None) -> None:
    """Prove the claims, meet the covers, and see each proof fail on a planted fault."""
    from verif.formal.proofs import PROOFS, Proof

    proofs = {proof.name: proof for proof in PROOFS}
    chosen = [proofs[name] for name in _matching(proofs, only)]
    passed = claims = 0
    for result in map_unordered(Proof.run, chosen, job_count(jobs)):
        passed += result.passed
        claims += sum(verdict.is_claim and verdict.passed for verdict in result.verdicts)
        print(result, flush=True)
    print(f"{passed} of {len(chosen)} proofs passed; {claims} claims hold")
    finish(passed == len(chosen))


@app.command()
def coverage(folder: Path = Path("build/coverage"), jobs: Jobs = None) -> None:
    """Measure what the bus benches and the regression's scenarios reach in the emitted Verilog."""
    from verif.coverage import GOAL, measure

    measured = measure(folder, job_count(jobs))
    print_table(("points", "count", "hit", "share", "when idle"), measured.rows())
    print(f"Every point that was missed is in {folder / 'missed.txt'}")
    print(f"{measured.line_share:.1%} of lines were covered; the goal is {GOAL:.0%}")
    finish(measured.line_share >= GOAL)


@app.command()
def soak(
    count: Annotated[int, Option(min=1, help="Configurations.")] = 200,
    first: Annotated[int, Option(min=0, help="The number of the first one.")] = 0,
    seed: int = 0,
    jobs: Jobs = None,
    failures: Path = Path("build/soak"),
) -> None:
    """Co-simulate seeded random configurations."""
    from verif.soak import soak

    check_seed(seed)
    total, failed = Tally(), 0
    for soaked in soak(range(first, first + count), seed, job_count(jobs), failures):
        total.add(soaked.tally)
        failed += bool(soaked.tally.mismatches or not soaked.tally.values_compared)
        counts = f"{soaked.tally.values_compared:,} values, {soaked.tally.mismatches:,} mismatches"
        print(f"{soaked.number}: {soaked.name}: {counts}", *soaked.failure, sep="\n  ", flush=True)
    print(
        f"{count} configurations of seed {seed}: {total.probes:,} recalls, "
        f"{total.values_compared:,} values compared, {total.mismatches:,} mismatches"
    )
    finish(not failed)


def _matching(names: Iterable[str], text: str) -> list[str]:
    if found := [name for name in names if text in name]:
        return found
    raise AssocoreError(f"no name contains {text!r}")


if __name__ == "__main__":
    try:
        app(prog_name="python -m verif")
    except AssocoreError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
