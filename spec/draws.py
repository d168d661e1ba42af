"""The integers of the random fault map (docs/arithmetic.md), for both its implementations."""

from dataclasses import dataclass

# A site is faulty when its draw is below a level. Its top bits are its own, and it shares the rest
# with its tile, which shortens every comparator.
OWN_BITS, SHARED_BITS = 20, 8
LEVEL_BITS = OWN_BITS + SHARED_BITS
TILE_ROUNDS = 10
WORD_ROUNDS = 6
# A tile's draws form a grid this wide, with a hashed word for each column and for each row.
GRID = 16
# A prime, so that no two columns and two rows of the grid line up under their rotations.
RING_BITS = 31


@dataclass(frozen=True)
class Levels:
    """The integers behind the rates, as the golden model uses them and the registers hold them.

    One draw decides all three faults of a bit, and another both faults of a weight, so the levels
    are cumulative: stuck1 <= stuck0 <= flip, and open <= wide. A weight's gain is 16 +/- ``spread``
    or, below ``wide``, one further out.
    """

    site_key: int
    draw_key: int
    stuck1: int
    stuck0: int
    flip: int
    open: int
    wide: int
    dead: int
    spread: int


def word_constant(store: int, word: int) -> int:
    """What sets one tile's hashed words apart."""
    return 0x9E3779B9 * (1 + 128 * store + word) % (1 << 32)


def bit_draw(sites: int, site: int, bit: int) -> int:
    """The number of a bit's draw in a tile of ``sites``. Draw s is for the weight at site s."""
    return GRID + bit * sites + site


def draw_recipe(number: int) -> tuple[int, int, int]:
    """The two words whose XOR makes a draw, and how far the second is rotated."""
    row, column = divmod(number, GRID)
    return column, GRID + row, row * column % RING_BITS
