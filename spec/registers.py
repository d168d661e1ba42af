"""The register map and the status word: one definition for the core, the drivers and the docs."""

from dataclasses import dataclass

from assocore.spec.core import CoreConfig
from assocore.spec.draws import LEVEL_BITS
from assocore.spec.faults import FAULT_KINDS, GAIN_BITS, Store
from assocore.spec.kinds import KINDS
from assocore.spec.layout import log2
from assocore.spec.limits import DEFAULT_HALF_STEPS
from assocore.spec.protection import PROTECTIONS

ADDRESS_BITS, MAILBOX_ADDRESS_BITS = 7, 8
# "ASC" and the version of this map.
MAGIC = 0x41534301
CORE_KINDS = tuple(sorted(KINDS, key=lambda name: KINDS[name].number))
SITE_KINDS = ("none", *FAULT_KINDS)


@dataclass(frozen=True)
class Field:
    name: str
    bits: int
    doc: str
    reset: int = 0


@dataclass(frozen=True)
class Word:
    """32 bits, the first field lowest. Bits above the last field read as 0."""

    name: str
    fields: tuple[Field, ...]

    @property
    def widths(self) -> dict[str, int]:
        return {field.name: field.bits for field in self.fields}

    @property
    def mask(self) -> int:
        """The bits that the fields take."""
        return (1 << sum(self.widths.values())) - 1

    def placed(self) -> list[tuple[Field, int]]:
        """Each field with its lowest bit."""
        return [
            (field, sum(below.bits for below in self.fields[:index]))
            for index, field in enumerate(self.fields)
        ]

    def encode(self, **values: int) -> int:
        """The word with these fields; the others have their reset values."""
        word = sum(
            int(values.pop(f.name, f.reset)) % (1 << f.bits) << at for f, at in self.placed()
        )
        assert not values, f"{self.name} has no fields {list(values)}"
        return word

    def span(self, name: str) -> tuple[int, int]:
        """A field's lowest bit and its mask after shifting down."""
        return next((at, (1 << f.bits) - 1) for f, at in self.placed() if f.name == name)

    def decode(self, word: int) -> dict[str, int]:
        return {f.name: word >> at & (1 << f.bits) - 1 for f, at in self.placed()}


@dataclass(frozen=True)
class Register(Word):
    address: int
    access: str


def _register(address: int, name: str, access: str, *fields: Field) -> Register:
    return Register(name, fields, address, access)


def _plain(address: int, name: str, access: str, doc: str, bits: int = 32) -> Register:
    return _register(address, name, access, Field("value", bits, doc))


def _level(address: int, name: str, event: str) -> Register:
    doc = f"{event} where the draw is below this; 2^{LEVEL_BITS} means everywhere"
    return _plain(address, name, "rw", doc, LEVEL_BITS + 1)


def _numbered(names: tuple[str, ...]) -> str:
    return ", ".join(f"{number} {name}" for number, name in enumerate(names))


_STORE = Field("store", 2, ", ".join(f"{store.number} {store}" for store in Store))

ID = _plain(0x00, "ID", "r", f"0x{MAGIC:08X}: an assocore core with this register map")
FINGERPRINT = _plain(0x04, "FINGERPRINT", "r", "digest of the kind, sizes, formats and protection")
SHAPE = _register(
    0x08, "SHAPE", "r", Field("n", 16, "neurons in layer x"), Field("p", 16, "neurons in layer y")
)
BUILD = _register(
    0x0C,
    "BUILD",
    "r",
    Field("kind", 4, _numbered(CORE_KINDS)),
    Field("exponent_bits", 4, "of a weight; 0 if it is binary"),
    Field("mantissa_bits", 4, "of a weight"),
    Field("lanes_log2", 4, "log2 of the lanes"),
    Field("fault_slots", 9, "room for explicit fault sites; 0 without fault logic"),
    Field("protection", 2, _numbered(PROTECTIONS)),
    Field("shift_bits", 3, "of a tile of weights"),
    Field("mask", 1, "probes carry a mask of unknown bits"),
    Field("some_faults", 1, "the fault logic has only the kinds that BUILT_FAULTS names"),
)
CONTROL = _register(
    0x10,
    "CONTROL",
    "rw",
    Field("max_half_steps", 16, "the step limit; 0 acts as 65,536", DEFAULT_HALF_STEPS),
    Field("from_y", 1, "probes are for layer y; a BAM only"),
    Field("batch", 1, "probes follow one another under one TLAST, and so do their results"),
    Field("y_only", 1, "a result leaves out layer x; a BAM only"),
)
STATUS = _register(
    0x14,
    "STATUS",
    "r",
    Field("busy", 1, "a probe awaits its recall, or is in it"),
    Field("no_model", 1, "no model has been loaded, or a load is half done; a reset keeps this"),
    Field("summed", 1, "the checksum that CURSOR.sum asked for is ready in DATA"),
    Field("mailbox", 1, "the core has a mailbox"),
)
RECALLS = _plain(0x18, "RECALLS", "r", "recalls finished since reset")
UNCONVERGED = _plain(0x1C, "UNCONVERGED", "r", "recalls that ended without converging")
BAD_FRAMES = _plain(0x20, "BAD_FRAMES", "r", "probes whose TLAST came early or late")
CURSOR = _register(
    0x24,
    "CURSOR",
    "rw",
    Field("tile_column", 12, "the tile that DATA reaches; a write selects its first word"),
    Field("tile_row", 12, "follows the last column, and wraps to 0 after the last row"),
    _STORE,
    Field("sum", 1, "the core sums the stores from here on, and DATA gives that checksum"),
    Field("unload", 1, "a load begins, so the core has no model until it ends; reads as 0"),
)
DATA = _plain(0x28, "DATA", "rw", "the next word of the tile; its last word stores the whole tile")

CORRECTED = _plain(0x2C, "CORRECTED", "r", "recalls that read a word whose error was corrected")
DETECTED = _plain(0x30, "DETECTED", "r", "recalls that read a word whose error was not corrected")
REPAIRED = _plain(0x34, "REPAIRED", "r", "words that the scrubbers corrected in the RAM")
DAMAGED = _plain(0x38, "DAMAGED", "r", "words found beyond repair, in each pass again; reload")
PASSES = _plain(0x3C, "PASSES", "r", "passes of the scrubbers over all the stores")

SITE_KEY = _plain(0x40, "SITE_KEY", "rw", "first key of the random fault map")
DRAW_KEY = _plain(0x44, "DRAW_KEY", "rw", "second key of the random fault map")
STUCK1 = _level(0x48, "STUCK1", "a bit reads 1")
STUCK0 = _level(0x4C, "STUCK0", "failing that, it reads 0")
FLIP = _level(0x50, "FLIP", "failing those, it is inverted")
OPEN = _level(0x54, "OPEN", "a weight reads as zero")
WIDE = _level(0x58, "WIDE", "a weight's gain lies one further from 16")
DEAD = _level(0x5C, "DEAD", "a neuron adds nothing")
NOISE = _register(
    0x60,
    "NOISE",
    "rw",
    Field("spread", 6, "gains are 16 plus or minus this, in sixteenths; at most 32"),
    Field("sixteenths", 1, "the trace port gives sums in sixteenths"),
)
SITE_PLACE = _register(
    0x64,
    "SITE_PLACE",
    "rw",
    Field("column", 13, "of the next explicit site"),
    Field("row", 13, "of the next explicit site"),
    _STORE,
)
SITE_ADD = _register(
    0x68,
    "SITE_ADD",
    "w",
    Field("kind", 3, f"adds that site; the oldest leaves a full list. {_numbered(SITE_KINDS)}"),
    Field("value", GAIN_BITS, "the bit, or for noise the gain in sixteenths, signed"),
)
SITE_CLEAR = _plain(0x6C, "SITE_CLEAR", "w", "any write empties the list of explicit sites", 1)

SCRUB = _register(
    0x70,
    "SCRUB",
    "rw",
    Field("pause", 1, "the scrubbers stop"),
    Field("start", 1, "they start without waiting for a store's last tile or for a recall"),
)
CHECK_FLIPS = _plain(
    0x74, "CHECK_FLIPS", "rw", "for tests: check bits to invert in each tile that is written"
)
MIN_SCORE = _plain(0x78, "MIN_SCORE", "rw", "the least score that is accepted, signed")
MIN_SCORE_HIGH = _plain(0x7C, "MIN_SCORE_HIGH", "rw", "its upper half")
# The map is full, so these share their offsets with registers that cannot be read.
BUILT_FAULTS = _register(
    0x68, "BUILT_FAULTS", "r", *(Field(kind, 1, "this kind is built") for kind in FAULT_KINDS)
)
CHECKS = _plain(0x6C, "CHECKS", "r", "the check bits, as stored, of the tile that DATA last read")

MAILBOX = _register(
    0x80,
    "MAILBOX",
    "r",
    Field("room", 1, "a word of a probe can be written"),
    Field("result", 1, "a word of a result can be read"),
    Field("last", 1, "that word ends its frame"),
    Field("in_use", 1, "a probe has been begun here, and its result has not all been read"),
    Field("refused", 1, "a word of either was refused since the last write to CLAIM"),
)
CLAIM = _plain(0x84, "CLAIM", "rw", "1 asks for the core, and 0 leaves it to the streams", 1)
IRQ_ENABLE = _plain(0x88, "IRQ_ENABLE", "rw", "`irq` follows MAILBOX.result", 1)
PROBE = _plain(0x90, "PROBE", "w", "a word of a probe, other than its last")
PROBE_LAST = _plain(0x94, "PROBE_LAST", "w", "its last word, which starts the recall")
# A wide bus may read its neighbours along with a register, so this one has none.
RESULT_DATA = _plain(0xA0, "RESULT_DATA", "r", "the next word of the result; a read takes it")
MAILBOX_REGISTERS = (MAILBOX, CLAIM, IRQ_ENABLE, PROBE, PROBE_LAST, RESULT_DATA)

# Each holds the field of `Levels` that has its name.
LEVEL_REGISTERS = (SITE_KEY, DRAW_KEY, STUCK1, STUCK0, FLIP, OPEN, WIDE, DEAD)
FAULT_REGISTERS = (*LEVEL_REGISTERS, NOISE, SITE_PLACE, SITE_ADD, SITE_CLEAR)
# Those that a core has only if it has that kind of fault.
KIND_REGISTERS = {
    "flip": (FLIP,),
    "stuck0": (STUCK0,),
    "stuck1": (STUCK1,),
    "open": (OPEN,),
    "noise": (WIDE, NOISE),
    "dead": (DEAD,),
}
COUNTERS = (RECALLS, UNCONVERGED, BAD_FRAMES)
SCRUB_COUNTERS = (REPAIRED, DAMAGED, PASSES)
ERROR_COUNTERS = (CORRECTED, DETECTED, *SCRUB_COUNTERS)
PROTECTION_REGISTERS = (*ERROR_COUNTERS, SCRUB, CHECK_FLIPS)
BASE_REGISTERS = (ID, FINGERPRINT, SHAPE, BUILD, CONTROL, STATUS, *COUNTERS, CURSOR, DATA)

RESULT_STATUS = Word(
    "RESULT",
    (
        Field("half_steps", 16, "half-steps taken, the one that changed nothing included"),
        Field("converged", 1, "the recall settled, and was not cut off"),
        Field("early_last", 1, "the probe was too short and was not recalled"),
        Field("late_last", 1, "the probe was too long and was not recalled"),
    ),
)
_ACCEPTED = Field("accepted", 1, "a key was found, and its score is at least MIN_SCORE")
_NO_MODEL = Field("no_model", 1, "the core had no whole model, and the probe was not recalled")
_ERROR_FIELDS = (
    Field("corrected", 1, "the recall read a word whose error was corrected"),
    Field("detected", 1, "it read a word whose error was not corrected, and took zeros"),
)


def result_status(config: CoreConfig) -> Word:
    fields = [*RESULT_STATUS.fields]
    if config.memory.keys:
        fields.append(_ACCEPTED)
    if config.protected:
        fields += _ERROR_FIELDS
    return Word(RESULT_STATUS.name, (*fields, _NO_MODEL))


def address_bits(config: CoreConfig) -> int:
    return MAILBOX_ADDRESS_BITS if config.mailbox else ADDRESS_BITS


def min_score_registers(config: CoreConfig) -> tuple[Register, ...]:
    """One for each word of a score, the lowest first."""
    return (MIN_SCORE, MIN_SCORE_HIGH)[: max(config.match_words - 1, 0)]


def min_score_words(config: CoreConfig, min_score: int | None) -> dict[Register, int]:
    """What they hold for a threshold. No score reaches either end of their range."""
    present = min_score_registers(config)
    top = (1 << 32 * len(present)) // 2
    least = -top if min_score is None else min(max(min_score, -top), top - 1)
    return {register: least >> 32 * at & register.mask for at, register in enumerate(present)}


def counters(config: CoreConfig) -> tuple[Register, ...]:
    return COUNTERS + ERROR_COUNTERS if config.protected else COUNTERS


def registers(config: CoreConfig) -> tuple[Register, ...]:
    present = [*BASE_REGISTERS, *min_score_registers(config)]
    if config.faults:
        omitted = [register for kind in config.omitted_faults for register in KIND_REGISTERS[kind]]
        present += [register for register in FAULT_REGISTERS if register not in omitted]
    if config.omitted_faults:
        present.append(BUILT_FAULTS)
    if config.protected:
        present += PROTECTION_REGISTERS
    if config.protected and config.memory.keys:
        present.append(CHECKS)
    if config.mailbox:
        present += MAILBOX_REGISTERS
    return tuple(sorted(present, key=lambda register: register.address))


def reset_values(config: CoreConfig) -> dict[Register, int]:
    values = {register: register.encode() for register in registers(config)}
    values[STATUS] = STATUS.encode(no_model=not config.preloaded, mailbox=config.mailbox)
    return values | constants(config) | min_score_words(config, config.first_min_score)


def constants(config: CoreConfig) -> dict[Register, int]:
    """The registers that say what a core is, with their values."""
    build = BUILD.encode(
        kind=config.memory.number,
        **config.format.parameters,
        lanes_log2=log2(config.lanes),
        fault_slots=config.site_slots,
        mask=config.mask,
        some_faults=bool(config.omitted_faults),
        protection=PROTECTIONS.index(config.protection),
    )
    shape = SHAPE.encode(n=config.n, p=config.p)
    values = {ID: MAGIC, FINGERPRINT: config.fingerprint, SHAPE: shape, BUILD: build}
    if config.omitted_faults:
        values[BUILT_FAULTS] = BUILT_FAULTS.encode(**dict.fromkeys(config.fault_kinds, 1))
    return values
