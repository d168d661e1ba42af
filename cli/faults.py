"""``assocore faults``."""

from typing import Annotated, Any

from typer import Option

from assocore.cli import options, reading
from assocore.cli.output import Force, finish, print_json, print_table, progress
from assocore.spec.limits import DEFAULT_HALF_STEPS


@reading.reads(*reading.PAIRS)
def faults(
    model_file: options.ModelFile,
    output: options.OutputFolder,
    on: options.RecallOn = "golden",
    fault: options.Fault = None,
    protect: options.Protect = None,
    test: options.Test = None,
    probe_errors: Annotated[
        str,
        Option(
            metavar="LIST",
            help="The shares of wrong bits in a probe. With 0, fixed points are counted.",
        ),
    ] = "0",
    adjacent: Annotated[
        int, Option(metavar="N", help="Flip this many neighbouring bits of a RAM word together.")
    ] = 1,
    maps: Annotated[
        int,
        Option("--maps", "--sets", metavar="N", help="The number of fault maps for each point."),
    ] = 100,
    ci_width: Annotated[
        float | None, Option(metavar="W", help="Add maps until each interval is this narrow.")
    ] = None,
    count: Annotated[
        int | None,
        Option(
            metavar="N",
            help="The number of probes per map. By default each of up to 256 pairs is probed, or "
            "the test set.",
        ),
    ] = None,
    min_success: Annotated[
        float | None,
        Option(metavar="R", help="Exit with status 1 if any point's success is lower."),
    ] = None,
    target: Annotated[
        float | None,
        Option(
            metavar="R",
            help="Find the highest rate that gives this success. The default is --min-success, "
            "or else 0.9 of the success without faults.",
        ),
    ] = None,
    exact_pair: Annotated[
        bool, Option("--exact-pair", help="Do not count the right label alone as a success.")
    ] = False,
    upsets_per_bit_day: Annotated[
        float | None,
        Option(
            metavar="RATE",
            help="Report the failures per day at this rate of single-event upsets. This needs "
            "--interval.",
        ),
    ] = None,
    interval: Annotated[
        str | None,
        Option(
            metavar="TIME",
            help="The time between scrubs or reloads, such as 20ms, 10min, 6h or 1d.",
        ),
    ] = None,
    register_upsets: Annotated[
        int,
        Option(
            metavar="N",
            help="Invert N flip-flops, one at a time, in each part of the core. This needs --on "
            "verilator.",
        ),
    ] = 0,
    sweep_only: Annotated[
        bool,
        Option(
            "--sweep-only", help="Skip the search for the highest rate, and the ranking of bits."
        ),
    ] = False,
    all_on_hardware: Annotated[
        bool,
        Option(
            "--all-on-hardware",
            help="Use --on for the search, the ranking and the failures per day too. By default "
            "those run on the golden model.",
        ),
    ] = False,
    start: options.Start = "x",
    max_half_steps: options.MaxHalfSteps = DEFAULT_HALF_STEPS,
    lanes: options.Lanes = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    seed: options.Seed = 0,
    force: Force = False,
    json: options.Json = False,
    *,
    read_options: reading.Given,
) -> None:
    """Find how many faults a model survives, and which of its bits matter.

    A fault's VALUE may be a list: flip=1e-4,1e-3. By default, flips are swept from 1e-6 to 0.1.
    """
    from assocore.base.errors import AssocoreError, check_range
    from assocore.cli.testing import read_test
    from assocore.spec.faults import site_files
    from assocore.spec.model_file import load_model
    from assocore.studies.campaign.mission import Mission, days
    from assocore.studies.campaign.plan import DEFAULT_FAULTS, Plan
    from assocore.studies.campaign.run import campaign
    from assocore.studies.campaign.subject import Subject
    from assocore.studies.campaign.summary import sections
    from assocore.studies.core.axes import fault_axis, reals

    check_range("--min-success", min_success or 0, 0, 1)
    mission = None
    if upsets_per_bit_day is not None and interval is not None:
        mission = Mission(upsets_per_bit_day, days(interval))
    elif upsets_per_bit_day is not None or interval is not None:
        raise AssocoreError("--upsets-per-bit-day and --interval go together; give both")
    rates, sites = fault_axis(fault) if fault else (DEFAULT_FAULTS, ())
    plan = Plan(
        faults=rates,
        probe_errors=reals(probe_errors, "--probe-errors"),
        adjacent=adjacent,
        maps=maps,
        width=ci_width,
        target=min_success if target is None else target,
        sweep_only=sweep_only,
        all_on_hardware=all_on_hardware,
        mission=mission,
        register_upsets=register_upsets,
    )
    model = load_model(model_file).protected(protect)
    probing: dict[str, Any] = {"start": start, "max_half_steps": max_half_steps, "count": count}
    if test:
        probing["test"] = read_test(model, test, read_options)
    elif read_options:
        raise AssocoreError("the options that say how to read patterns need --test")
    by_label = False if exact_pair else None
    subject = Subject(model, on, lanes, **probing, sites=sites, by_label=by_label, seed=seed)
    sites_name = " ".join(option for option in fault or () if option.startswith("sites="))
    with progress() as show:
        found = campaign(
            subject,
            output,
            plan,
            sites_name=sites_name,
            jobs=jobs,
            scheduler=scheduler,
            progress=show,
            inputs=reading.files_of(model_file, *test or (), *site_files(fault or ())),
            force=force,
        )
    missed = found.below(min_success or 0)
    if json:
        print_json({**found.to_json(), "min_success": min_success, "passed": not missed})
        finish(not missed)
    for section in sections(found):
        print(section.title)
        print_table(section.header, section.rows)
        print()
    print("Not modelled:", *found.not_modelled, sep="\n- ")
    print(f"\nWrote {', '.join(path.name for path in found.files)} to {output}")
    if min_success is not None:
        worst = min(found.results, key=lambda line: line["success"])
        print(
            f"{'FAIL' if missed else 'PASS'}: {len(missed)} of {len(found.results)} points are "
            f"below {min_success:g}; the lowest is {worst['success']:.4f}, at {worst['fault']}"
        )
    finish(not missed)
