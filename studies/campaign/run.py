"""A whole campaign: from a model and a plan to the tables, plots and report in a folder."""

import logging
from collections.abc import Collection
from dataclasses import asdict, replace
from importlib.metadata import version
from typing import Any

from assocore.base.arguments import check_keywords, configured
from assocore.base.cache import digest
from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath
from assocore.golden.held_out import HeldOut
from assocore.sim.target import back_end, config_for
from assocore.spec.config import core_config
from assocore.spec.faults import Faults
from assocore.spec.model import Model
from assocore.spec.progress import Progress
from assocore.studies.campaign.measure import Counts, Stage, measure
from assocore.studies.campaign.mission import forecast
from assocore.studies.campaign.plan import Findings, Plan
from assocore.studies.campaign.points import Rates
from assocore.studies.campaign.ranking import rank_positions
from assocore.studies.campaign.registers import upset_registers
from assocore.studies.campaign.subject import Subject
from assocore.studies.campaign.tolerance import tolerance
from assocore.studies.core.axes import NO_FAULT
from assocore.studies.core.engine import StudyEngine
from assocore.studies.core.folder import Writing, versions
from assocore.studies.core.tolerance import DEFAULT_MAPS, TOLERATED_SHARE

log = logging.getLogger(__name__)

# The ranking has dozens of points, and only orders them.
_MAPS_PER_RANKING_MAP = 5
_ALWAYS = ("results.csv", "results.png", "report.json", "report.md")
_BITS, _REGISTERS = ("bits.csv", "bits.png"), ("registers.csv", "registers.png")


def campaign(
    subject: Subject | Model,
    directory: StrPath | None = None,
    plan: Plan | None = None,
    *,
    sites_name: str = "sites=list",
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    inputs: Collection[StrPath | None] = (),
    force: bool = False,
    **options: Any,
) -> Findings:
    """Carry out the plan. The same call resumes a campaign that was cut short.

    ``options`` are fields of ``Plan`` and of ``Subject``; ``test`` may be a pair of x and y.
    Without a ``directory``, nothing is kept.
    Another plan for the same subject reuses the work that it shares. ``sites_name`` stands for the
    subject's sites in the column ``fault``. ``inputs`` and ``force`` are those of ``Writing``.
    """
    check_keywords(campaign, options, Plan, Subject)
    plan = configured(Plan, plan, options)
    if isinstance(subject, Model):
        subject = Subject(subject)
    match options.get("test"):
        case (x, y):
            options["test"] = HeldOut.of(subject.model, x, y)
        case other if not isinstance(other, HeldOut | None):
            raise AssocoreError("give test as (x, y), where y holds patterns or labels")
    subject = configured(Subject, subject, options)
    if subject.on.startswith("serial:"):
        if scheduler is not None or jobs not in (None, 1):
            raise AssocoreError("a board serves one process; leave out --jobs and --scheduler")
        jobs = 1
    about = _about(subject, plan)
    # Another target only judges the same results again.
    settings = {"command": "faults", **about}
    del settings["versions"], settings["target"]
    outputs = [*_ALWAYS, *(() if plan.sweep_only else _BITS)]
    outputs += _REGISTERS if plan.register_upsets else ()
    writing = Writing(outputs, inputs, adjustable=asdict(plan).keys(), force=force)
    with StudyEngine(directory, settings, jobs, scheduler, progress, writing) as engine:
        found = _carry_out(subject, plan, engine, about, sites_name)
        if not engine.keeps:
            return found
        # Here, so that neither workers nor a refused plan wait for matplotlib.
        from assocore.studies.campaign.report import stage_files

        found.files = stage_files(found, engine.folder)
        engine.folder.publish(outdated=_BITS + _REGISTERS)
    return found


def _carry_out(
    subject: Subject, plan: Plan, engine: StudyEngine, about: dict[str, Any], sites_name: str
) -> Findings:
    def lines(
        tested: Subject, points: list[Rates], maps: int, stage: Stage
    ) -> list[dict[str, Any]]:
        counts = measure(tested, points, maps, width=plan.width, engine=engine, stage=stage)
        return [_line(tested, *each, sites_name) for each in zip(points, counts, strict=True)]

    aside = subject if plan.all_on_hardware else replace(subject, on="golden")
    results = lines(subject, plan.points, plan.maps, Stage.INJECT)
    clean = [Rates(errors) for errors in plan.probe_errors]
    fault_free = lines(replace(aside, sites=()), clean, min(plan.maps, DEFAULT_MAPS), Stage.CLEAN)
    found = Findings(about, results, fault_free, plan.not_modelled)
    alive = {line["probe_errors"]: line["success"] for line in fault_free if line["success"]}
    for errors in plan.probe_errors:
        if errors not in alive:
            log.warning("With probe errors of %g, nothing is recalled even without faults", errors)
            continue
        for kind in () if plan.sweep_only else plan.kinds:
            target = TOLERATED_SHARE * alive[errors] if plan.target is None else plan.target
            effort = plan.maps, plan.adjacent, engine
            found.highest_rates.append(tolerance(aside, target, kind, errors, *effort))
        if plan.mission:
            daily = forecast(aside, plan.mission, errors, plan.maps, plan.adjacent, engine)
            found.missions.append(daily)
        if plan.register_upsets:
            found.registers += upset_registers(subject, errors, plan.register_upsets, engine)
    if alive and not plan.sweep_only:
        maps = -(-plan.maps // _MAPS_PER_RANKING_MAP)
        found.bit_positions = rank_positions(aside, next(iter(alive)), maps, engine)
    return found


def _about(subject: Subject, plan: Plan) -> dict[str, Any]:
    """The settings and the tools' versions. A missing tool or an impossible core shows here."""
    model, tools = subject.model, versions()
    if plan.register_upsets and subject.on != "verilator":
        raise AssocoreError("register upsets need the RTL: add --on verilator")
    if subject.on != "golden":
        config_for(model, subject.lanes, Faults(sites=subject.sites), trace=False)
        tools |= {"amaranth": version("amaranth"), **back_end(subject.on).identity}
    own = {name: getattr(subject, name) for name in ("on", "lanes", "start", "max_half_steps")}
    return {
        "model": core_config(model).describe(),
        "model_hash": model.hash,
        "protection": model.protection,
        "pairs": 0 if model.x is None else len(model.x),
        "test": subject.test and {"probes": len(subject.stored), "hash": subject.test.hash},
        **own,
        "count": subject.count,
        "sites": digest(map(str, subject.sites)) if subject.sites else None,
        "by_label": subject.by_label,
        "seed": subject.seed,
        **asdict(plan),
        "versions": tools,
    }


def _line(subject: Subject, point: Rates, counts: Counts, sites_name: str) -> dict[str, Any]:
    faults = [str(point.setting)] * bool(point.setting.rates) + [sites_name] * bool(subject.sites)
    return {
        "kind": subject.model.kind,
        "format": str(subject.model.format),
        "protect": subject.model.protection,
        "fault": " ".join(faults) or NO_FAULT,
        "adjacent": point.adjacent,
        "probe_errors": point.probe_errors,
        **counts.columns(),
    }
