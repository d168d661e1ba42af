"""The checks of the conformance test, in the order in which they run.

Each relies only on those before it, so the first to fail is the nearest to the cause.

The bundle's plain testbench plays them with the effort of Icarus. For a large core it leaves out
those that load other weights, which would make its script several times the size of the stores.
"""

import zlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from assocore.fpga.conformance import (
    arithmetic,
    bus,
    in_flight,
    mailbox,
    model,
    padding,
    races,
    stores,
    streams,
    transfers,
)
from assocore.fpga.conformance.host import Host
from assocore.fpga.conformance.script import RANDOM
from assocore.fpga.conformance.unknown_bits import unknown_bits
from assocore.spec.core import CoreConfig

# The cycles that an open-ended check may take, in a simulator that compiles and one that does not.
EFFORT = {"verilator": 100_000, "icarus": 3_000}
THE_MODEL = "the model"


@dataclass(frozen=True)
class Check:
    """A check that ``writes`` changes the stores. Without ``steps``, it is the caller's recalls."""

    name: str
    steps: Callable[[Host], Awaitable[None]] | None
    applies: Callable[[CoreConfig], bool] = lambda config: True
    writes: bool = False

    def begin(self, host: Host, seed: int) -> None:
        """Reset the core, unless this is the first check, which sees it as it powered up."""
        host.rng = np.random.default_rng([seed, zlib.crc32(self.name.encode())])
        host.pace(RANDOM)
        if self is not CHECKS[0]:
            host.reset()


def _after_first_release(config: CoreConfig) -> bool:
    return not config.first_release


def _has_mailbox(config: CoreConfig) -> bool:
    return config.mailbox


CHECKS = (
    Check("register values", bus.register_values),
    Check("reset values", bus.reset_values),
    *(Check(name, partial(bus.handshakes, pace)) for name, pace in bus.PACES.items()),
    Check("long stalls", bus.long_stalls),
    Check("partial strobes", bus.partial_strobes),
    Check("error responses", bus.error_responses),
    Check("an empty core", model.empty_core, _after_first_release),
    Check("reading the stores back", stores.stored_model),
    Check("the cursor", stores.cursor),
    Check(THE_MODEL, None),
    Check("the model, from y", arithmetic.other_direction, lambda c: "y" in c.memory.starts),
    Check("ties and wide sums", arithmetic.ties_and_wide_sums, writes=True),
    Check("sums on the edge of zero", arithmetic.sums_on_the_edge, writes=True),
    Check("junk in the padding of tiles", padding.junk, padding.applies, writes=True),
    Check("unknown bits", unknown_bits, lambda config: config.mask, writes=True),
    Check("stalled streams", streams.stalled_streams),
    Check("early and late TLAST", streams.misplaced_last),
    Check("the direction", streams.direction),
    Check("batches and y alone", transfers.batches, _after_first_release),
    Check("interrupted batches", transfers.interrupted_batches, _after_first_release),
    Check("missing bytes", transfers.missing_bytes, lambda config: config.stream_width != 32),
    Check("odd TKEEP", transfers.odd_tkeep, lambda config: config.stream_width > 32),
    Check("the step limit", streams.step_limit),
    Check("the counters", streams.counters),
    Check("STATUS.busy", races.busy),
    Check("accesses during recalls", races.accesses_during_recalls),
    Check("accesses before later probes", races.accesses_before_probes),
    Check("resets in recalls", races.resets_in_recalls),
    Check("resets in transfers", races.resets_in_transfers),
    Check("probes during recalls", in_flight.probes_during_recalls),
    Check("full buffers", in_flight.full_buffers),
    Check("bad frames among probes", in_flight.bad_frames_among_probes),
    Check("accesses among probes", in_flight.accesses_among_probes),
    Check("resets among probes", in_flight.resets_among_probes),
    Check("an unfinished load", model.unfinished_load, _after_first_release, writes=True),
    Check("the checksum", model.model_checksum, _after_first_release),
    Check("the mailbox", mailbox.recalls, _has_mailbox),
    Check("the mailbox and the streams", mailbox.beside_the_streams, _has_mailbox),
    Check("the mailbox in sums and resets", mailbox.interruptions, _has_mailbox),
    Check("error flags", stores.error_flags, lambda config: config.protected, writes=True),
    Check("scrubbing", stores.scrubbing, lambda config: config.protected, writes=True),
    Check("fault logic", stores.fault_logic, lambda config: config.faults),
)


def checks_for(config: CoreConfig, writable: bool = True) -> list[Check]:
    return [check for check in CHECKS if check.applies(config) and (writable or not check.writes)]
