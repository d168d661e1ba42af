"""The conformance test of a large core, as two simulations that run at once.

Loading other weights takes about as long as all the other checks, so those that do it are one half.
Only the core's size decides on this, so that the stimulus is the same on every machine.
"""

from contextlib import closing
from dataclasses import replace
from functools import partial

from assocore.base.workers import Workers, job_count
from assocore.sim.job import Job, Outcome
from assocore.sim.target import Target

# A core with more words in its stores is large, in any simulator.
_MOST_WORDS = 3_000


def run_conformance(target: Target, job: Job) -> tuple[Job, Outcome]:
    """The outcome of the whole test, with the job that would show its failure again."""
    assert job.effort is not None
    if job.preloaded or target.config.model_words <= min(job.effort, _MOST_WORDS):
        return job, target.run(job)
    halves = replace(job, writes=False), replace(job, writes=True, scenarios=job.scenarios[:1])
    outcomes = {}
    with closing(Workers(job_count(None))) as workers:
        for half, outcome in workers.map(partial(_run, target), halves):
            if outcome.failed and not half.writes:
                return half, outcome
            outcomes[half.writes] = outcome
    first, second = outcomes[False], outcomes[True]
    return halves[1] if second.failed else job, replace(
        second,
        tallies=first.tallies | second.tallies,
        unchecked=list(dict.fromkeys(first.unchecked + second.unchecked)),
        longest_recall=max(first.longest_recall, second.longest_recall),
    )


def _run(target: Target, job: Job) -> tuple[Job, Outcome]:
    return job, target.run(job)
