"""Recall on any back end."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from assocore.base.errors import check_choice
from assocore.golden import recall as golden
from assocore.sim.answers import Answers
from assocore.spec.base_model import MinScore
from assocore.spec.config import core_config
from assocore.spec.faults import NO_FAULTS, FaultsLike
from assocore.spec.limits import DEFAULT_HALF_STEPS
from assocore.spec.model import Model
from assocore.spec.recalls import Recalls, Request

BACK_ENDS = ("golden", "verilator", "icarus", "amaranth")


def recall(
    model: Model,
    probes: ArrayLike,
    *,
    on: str = "golden",
    start: str = "x",
    max_half_steps: int = DEFAULT_HALF_STEPS,
    faults: FaultsLike = NO_FAULTS,
    trace: bool = False,
    lanes: int | None = None,
    mask: ArrayLike | None = None,
    min_score: MinScore = None,
) -> Answers:
    """Recall each row of ``probes``, given to layer ``start``, on one of ``BACK_ENDS``.

    Every back end gives the same result for any ``lanes``; hardware adds its cycle counts.
    ``on="serial:PORT"`` uses a board, which has the lanes of its bitstream and gives no trace.
    Unknown bits are NaN, ``?`` in a list of bit strings, or those that are set in ``mask``.
    ``min_score`` replaces the model's rejection threshold, and ``"none"`` accepts every result.
    """
    request = Request.checked(model, probes, start, max_half_steps, faults, mask)
    model = model.rejecting(min_score, start)
    (recalls,) = recall_each(model, [request], on=on, trace=trace, lanes=lanes)
    return Answers(**vars(recalls), model=model, request=request)


def recall_each(
    model: Model,
    requests: Sequence[Request],
    *,
    on: str = "golden",
    trace: bool = False,
    lanes: int | None = None,
) -> list[Recalls]:
    """Several requests, each with its own faults. Hardware is started and loaded once for all."""
    check_back_end(on)
    if on == "golden" or not requests:
        if lanes is not None:
            # The golden model has no lanes, but refuses what hardware would.
            core_config(model, lanes)
        return [golden.run(model, request, trace) for request in requests]
    # Imported here, so that a golden recall starts quickly.
    from assocore.fpga.conformance.corners import Scenario
    from assocore.sim.job import Job
    from assocore.sim.target import Target, back_end, config_for

    most = max((request.faults for request in requests), key=lambda f: (len(f.sites), bool(f)))
    mask = not all(request.probes.all() for request in requests)
    config = config_for(model, lanes, most, trace, mask)
    job = Job([Scenario("recall", model, r) for r in requests], compare=False, trace=trace)
    return Target(back_end(on), config).run(job).recalls


def check_back_end(on: str) -> None:
    if not str(on).startswith("serial:"):
        check_choice("the back end", on, [*BACK_ENDS, "serial:PORT"])
