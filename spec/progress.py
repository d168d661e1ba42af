"""How long work tells its caller where it stands."""

from collections.abc import Callable

# Called with what is being done, how much of it is done, and the total.
Progress = Callable[[str, int, int], None]
