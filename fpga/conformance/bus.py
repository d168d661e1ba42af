"""Checks of the registers and of their bus. They need nothing in the stores."""

from dataclasses import replace

from assocore.fpga.conformance.host import Host
from assocore.fpga.conformance.script import (
    ALL_BITS,
    ALWAYS,
    BACK_TO_BACK,
    POLITE,
    RANDOM,
    SELDOM,
    Pace,
    holding,
)
from assocore.spec import registers as regs
from assocore.spec.faults import Store

PACES = {
    "junk on idle lines": replace(POLITE, junk=True),
    "address before data": Pace(aw=ALWAYS, w=SELDOM),
    "data before address": Pace(aw=SELDOM, w=ALWAYS),
    "back-pressure": Pace(b=SELDOM, r=SELDOM, results=SELDOM + 2),
    "READY after VALID": Pace(probes=SELDOM + 2, wait_for_valid=True),
    "back-to-back transfers": BACK_TO_BACK,
}
# Longer than a time-out of eight bits.
_LONG_STALL = 300


async def register_values(host: Host) -> None:
    """Every bit of every setting holds 0 and 1, and no write reaches another register."""
    host.pace(POLITE)
    host.expect_reset_values()
    # Any two bits differ in one of these.
    stripes = [0, 0x55555555, 0x33333333, 0x0F0F0F0F, 0x00FF00FF, 0x0000FFFF]
    for pattern in [*stripes, *(ALL_BITS ^ stripe for stripe in stripes), None, None, None]:
        for register, value in host.scramble(pattern).items():
            host.expect(register, value)
    for register, value in regs.constants(host.config).items():
        host.expect(register, value)
    for low_bits, value in enumerate((host.junk(3) % 2**17).tolist(), 1):
        host.script.put(regs.CONTROL.address + low_bits, value)
        host.script.get(regs.CONTROL.address + 4 - low_bits, value & regs.CONTROL.mask)


async def reset_values(host: Host) -> None:
    for cycles in (16, 1):
        host.pace(POLITE)
        host.scramble(ALL_BITS)
        host.script.drain()
        host.reset(cycles)
        host.expect_reset_values()


async def handshakes(pace: Pace, host: Host) -> None:
    """Good and refused accesses at one pace: alone, in bursts, and beside other traffic."""
    script, constants = host.script, regs.constants(host.config)
    host.pace(pace)
    for _ in range(host.times(1000, 3, 24)):
        for register in (regs.CONTROL, regs.CURSOR):
            script.put(register.address, value := host.junk_place())
            host.expect(register, value)
        (control, refused), cursor = host.junk(2).tolist(), host.junk_place()
        with script.overlapping():
            script.put(regs.CONTROL.address, [refused, control])
            script.put(regs.ID.address, refused, error=True)
            script.put(regs.CURSOR.address, cursor)
            script.put(regs.CONTROL.address, refused, strobes=7, error=True)
            for register, value in constants.items():
                host.expect(register, value)
                if register == regs.SHAPE:
                    script.get(_refused(host, "r")[-1], 0, error=True)
        host.expect(regs.CONTROL, control)
        host.expect(regs.CURSOR, cursor)


async def long_stalls(host: Host) -> None:
    """Each channel of the bus in turn stands still, with more requests behind it."""
    script = host.script
    for channel in ("aw", "w", "b", "r"):
        value = host.junk_place()
        with script.overlapping():
            script.pace(holding(channel))
            script.put(regs.CURSOR.address, value)
            script.put(regs.ID.address, 0, error=True)
            host.expect(regs.ID, regs.MAGIC)
            host.expect(regs.CONTROL, regs.CONTROL.encode())
            script.wait(_LONG_STALL)
            script.pace(RANDOM)
        host.expect(regs.CURSOR, value)


async def partial_strobes(host: Host) -> None:
    held = host.scramble()
    for strobes in range(15):
        for register in held if strobes in (0, 14) else [regs.CONTROL]:
            host.script.put(register.address, ALL_BITS ^ held[register], strobes, error=True)
    for register, value in held.items():
        host.expect(register, value)


async def error_responses(host: Host) -> None:
    """What the register map does not have gets SLVERR, and changes nothing."""
    script = host.script
    held = host.scramble()
    for offset in _refused(host, "w"):
        script.put(offset, host.junk(1), error=True)
    for offset in _refused(host, "r"):
        script.get(offset, 0, error=True)
    for register, value in (held | regs.constants(host.config)).items():
        host.expect(register, value)
    host.expect_counts()
    for cursor in _places_off_the_tiles(host):
        script.put(regs.CURSOR.address, cursor)
        script.put(regs.DATA.address, host.junk(1), error=True)
        script.get(regs.DATA.address, 0, error=True)
        host.expect(regs.CURSOR, cursor)


def _places_off_the_tiles(host: Host) -> list[int]:
    """Just past each edge, with each higher bit of the row or the column set, and in no store."""
    stores = host.config.stores
    absent = {store.number for store in Store} - {store.number for store in stores}
    places = [regs.CURSOR.encode(store=number) for number in sorted(absent)]
    for store, layout in stores.items():
        for field, size in (("tile_row", layout.tiles_down), ("tile_column", layout.tiles_across)):
            powers = (1 << bit for bit in range(regs.CURSOR.widths[field]))
            beyond = sorted({size, *(power for power in powers if power > size)})
            places += [regs.CURSOR.encode(store=store, **{field: at}) for at in beyond]
    return places


def _refused(host: Host, access: str) -> list[int]:
    """The offsets at which no register allows that access."""
    listed = {r.address for r in regs.registers(host.config) if access in r.access}
    size = 1 << regs.address_bits(host.config)
    return [offset for offset in range(0, size, 4) if offset not in listed]
