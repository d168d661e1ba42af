"""Keeping a failure: its inputs as files, a waveform, and the command that replays it."""

import json
import logging
import shlex
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from assocore.base.cache import digest
from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath, write_atomically
from assocore.readers.source import read_text
from assocore.sim.job import Job, Outcome
from assocore.sim.target import Target
from assocore.spec.build import Build
from assocore.spec.core import CoreConfig
from assocore.spec.faults import Store
from assocore.spec.model_file import save_model
from assocore.spec.sites_file import SITE_COLUMNS
from assocore.spec.states import probe_string

log = logging.getLogger(__name__)

# A waveform shows this many cycles of what led up to a broken rule, beside a short recall.
_LEAD_CYCLES = 300


@dataclass(frozen=True)
class Replay:
    command: str
    waves: Path | None


def around_failure(job: Job, outcome: Outcome, config: CoreConfig) -> Job:
    """The same conformance test, which fails in the same cycle, with a waveform of its end."""
    mismatch = next(each for t in outcome.tallies.values() for each in t.first_mismatches)
    lead = _LEAD_CYCLES + (config.cycles(2) if mismatch.golden is None else 0)
    return replace(job, waves_cycle=max((outcome.failed_at or 0) - lead, 0))


def keep_failure(
    target: Target, job: Job, outcome: Outcome, under: Path, waves: bool
) -> Replay | None:
    """Save what it takes to see the first mismatch again, in a new folder ``under``.

    A conformance test is replayed whole. Of any other scenario, the probes before the failing one
    stay, since they may have caused it; the waveform leaves them out, and ends with the half-step
    that went wrong.
    """
    step, mismatch = next((n, m) for n, t in outcome.tallies.items() for m in t.first_mismatches)
    scenario = next((each for each in job.scenarios if each.name == step), job.scenarios[0])
    probe, request = mismatch.probe or 0, scenario.request
    whole = bool(job.effort) and scenario is job.scenarios[0]
    if whole and step == scenario.name:
        # The probe after it is on offer meanwhile. Any more would only lengthen the waveform.
        request = replace(request, probes=request.probes[: probe + 2])
    elif not whole:
        limit = mismatch.half_step or request.max_half_steps
        request = replace(request, probes=request.probes[: probe + 1], max_half_steps=limit)
    job = replace(job, scenarios=[replace(scenario, request=request)])
    if whole:
        job = around_failure(job, outcome, outcome.config or target.config)
    else:
        job = replace(job, waves_from=probe, effort=None)
    faults, config = request.faults, target.config
    probes = "".join(f"{probe_string(probe)}\n" for probe in request.probes)
    # A board has no waveform, so its failure is replayed on a simulator.
    options = ["--on", target.back_end.name] if target.back_end.simulated else []
    options += ["--from", request.start, "--seed", str(faults.seed if faults else job.seed)]
    options += ["--max-half-steps", str(request.max_half_steps)]
    options += [word for fault in faults.options() for word in ("--fault", fault)]
    if target.rtl:
        options += target.rtl.options()
        switches = {
            "--no-conformance": not whole,
            "--check-cycles": job.check_cycles,
            "--no-check-cycles": job.check_cycles is False,
            "--preloaded": job.preloaded,
        }
        options += [switch for switch, on in switches.items() if on]
    else:
        options += Build.of(config, trace=False).command_line()
        if whole:
            options.append("--conformance")
    sites = "".join(f"{line}\n" for line in (",".join(SITE_COLUMNS), *faults.sites))
    upsets = json.dumps(
        {str(store): np.asarray(at).tolist() for store, at in faults.upsets.items()}
    )
    folder = under / digest([scenario.model.hash, probes, sites, upsets, *options])[:10]
    files = [str(folder / "model.npz"), str(folder / "probes.txt")]
    try:
        save_model(scenario.model, files[0])
        write_atomically(files[1], probes)
        if faults.sites:
            write_atomically(folder / "sites.csv", sites)
            options += ["--fault", f"sites={folder / 'sites.csv'}"]
        if faults.upsets:
            write_atomically(folder / "upsets.json", upsets)
            options += ["--upsets", str(folder / "upsets.json")]
        vcd = folder / "waves.vcd"
        if waves:
            target.run(job, vcd)
    except AssocoreError as error:
        log.warning("The failure could not be kept: %s", error)
        return None
    options += ["--waves", str(vcd)] + ([] if whole else ["--waves-from", str(probe)])
    command = shlex.join(["assocore", "cosim", *files, *options])
    return Replay(command, vcd if waves and vcd.exists() else None)


def read_upsets(path: StrPath) -> dict[Store, ArrayLike]:
    """``Faults.upsets`` from a file like the ``upsets.json`` of a kept failure."""
    text = read_text(path).text
    with suppress(ValueError, KeyError, AttributeError, RecursionError):
        return {Store[name.upper()]: np.asarray(at) for name, at in json.loads(text).items()}
    raise AssocoreError(f'{path} does not list upsets; write them as {{"weights": [3, 70]}}')
