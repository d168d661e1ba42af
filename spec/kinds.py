"""The kinds of memory, each described once. Other code asks the description, and never the name."""

from dataclasses import dataclass

from assocore.base.errors import AssocoreError, check_choice


@dataclass(frozen=True, kw_only=True)
class Kind:
    """``name`` is the ``kind`` of its models and cores, and ``title`` what a sentence calls it.
    A core reports its ``number`` in the BUILD register.

    ``layers`` are those that a recall computes, and ``starts`` those that take a probe. A
    ``recurrent`` kind steps until its states settle; any other answers in one step. A
    ``single_layer`` feeds itself: its matrix is square, its diagonal is never added, and it stores
    patterns and not pairs. ``thresholds`` says that a model may have them, and ``hidden_units``
    that some lie between x and y. A ``matrix`` is the p x n W of y = sgn(W x + thresholds), which
    any rule may have made. A kind with ``keys`` scores each, and answers for the best; for
    any other, the host computes the score. Most take probes with ``unknown_bits``.

    >>> hopfield = kind_named("hopfield")
    >>> hopfield.title, hopfield.noun, hopfield.bidirectional
    ('Hopfield network', 'pattern', False)
    """

    name: str
    title: str
    number: int
    layers: str = "y"
    starts: str = "x"
    recurrent: bool = False
    single_layer: bool = False
    thresholds: bool = False
    hidden_units: bool = False
    matrix: bool = False
    keys: bool = False
    unknown_bits: bool = True

    @property
    def bidirectional(self) -> bool:
        """Whether y leads back to x."""
        return "x" in self.layers

    @property
    def noun(self) -> str:
        """What one stored item is called."""
        return "pattern" if self.single_layer else "pair"

    @property
    def step(self) -> str:
        """What one pass over the weights is called."""
        return "half-step" if self.bidirectional else "step"

    def check_start(self, start: str) -> None:
        check_choice("the layer", start, "xy")
        if start not in self.starts:
            raise AssocoreError(f"a {self.title} recalls from {self.starts} only")

    def check_paired(self, paired: bool) -> None:
        """Refuse labels, or a y that is not x, if there is no layer for them."""
        if paired and self.single_layer:
            raise AssocoreError(f"a {self.title} stores single patterns; for pairs use a BAM")


BAM = Kind(
    name="bam",
    title="BAM",
    number=0,
    layers="xy",
    starts="xy",
    recurrent=True,
    thresholds=True,
    matrix=True,
)
HOPFIELD = Kind(
    name="hopfield",
    title="Hopfield network",
    number=2,
    recurrent=True,
    single_layer=True,
    thresholds=True,
    matrix=True,
)
PRODUCT = Kind(
    name="product", title="product-unit memory", number=1, hidden_units=True, unknown_bits=False
)
NEAREST = Kind(name="nearest", title="best-match memory", number=3, thresholds=True, keys=True)

KINDS = {kind.name: kind for kind in (BAM, HOPFIELD, PRODUCT, NEAREST)}


def kind_named(name: str) -> Kind:
    check_choice("the kind", name, KINDS)
    return KINDS[name]


def choose_kind(name: str | None, paired: bool) -> Kind:
    """The kind of that name. By default, pairs go in a BAM and patterns in a Hopfield network."""
    if name is None:
        return BAM if paired else HOPFIELD
    return kind_named(name)
