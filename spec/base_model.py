"""What the models of all kinds have in common."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assocore.base.cache import digest
from assocore.base.errors import AssocoreError, check_choice
from assocore.quant import Codes, Format
from assocore.quant.tiles import Shifts
from assocore.spec.faults import Store
from assocore.spec.kinds import KINDS, Kind
from assocore.spec.limits import check_neurons
from assocore.spec.protection import PROTECTIONS
from assocore.spec.states import States, as_states, state_string

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Integers = NDArray[np.int64]
# By store, a matrix of unsigned fields and their width.
Stored = dict[Store, tuple[NDArray[np.integer[Any]], int]]
# A threshold as a user gives it: a score, or "none" to accept every result.
MinScore = int | Literal["none"] | None

_MIN_SCORES = {"x": "min_score", "y": "y_min_score"}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BaseModel(ABC):
    """What every kind has: a matrix of weights, each its decoded code times ``scale``.

    If the format has them, ``shifts`` has one for each tile, which multiplies by 2^shift.
    ``x`` and ``y`` are the stored pairs, if known, and ``training`` records how they were learnt.
    If the states of y are codes for text, ``labels`` has that text for each pair.
    ``protection`` is the code that guards every store. A recall from x that scores less than
    ``min_score`` is rejected, and one from y less than ``y_min_score``; None rejects nothing.
    """

    kind: ClassVar[str]

    format: Format
    codes: Codes
    scale: float = 1.0
    shifts: Shifts | None = None
    x: States | None = None
    y: States | None = None
    labels: tuple[str, ...] | None = None
    protection: str = "none"
    min_score: int | None = None
    y_min_score: int | None = None
    training: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._set("format", Format.of(self.format))
        self._set("codes", code_matrix("codes", self.codes, self.format))
        self._set("shifts", self.format.check_shifts(self.shifts, self.codes.shape))
        if not isinstance(self.training, dict):
            raise AssocoreError("the record of training must map names to values")
        if isinstance(self.scale, bool) or not 0 < self.scale < np.inf:
            raise AssocoreError(f"the scale must be a positive number, not {self.scale}")
        self._set("scale", float(self.scale))
        check_choice("the protection", self.protection, PROTECTIONS)
        self._check_pairs()
        self._check_labels()
        for name in _MIN_SCORES.values():
            check_min_score(least := getattr(self, name))
            self._set(name, None if least in (None, "none") else int(least))

    def __repr__(self) -> str:
        parts = [f"{self.n} x {self.p} {self.format} {self.memory.title}"]
        if self.x is not None:
            parts.append(f"{len(self.x):,} {self.memory.noun}{'' if len(self.x) == 1 else 's'}")
        if self.labels is not None:
            parts.append(f"{len(set(self.labels)):,} labels")
        if self.protection != "none":
            parts.append(f"under {self.protection}")
        return f"<{', '.join(parts)}>"

    @property
    def memory(self) -> Kind:
        """The description of its kind."""
        return KINDS[self.kind]

    @property
    def layers(self) -> str:
        return self.memory.layers

    @property
    def starts(self) -> str:
        return self.memory.starts

    @property
    @abstractmethod
    def n(self) -> int:
        """The number of neurons in layer x."""

    @property
    @abstractmethod
    def p(self) -> int:
        """The number of neurons in layer y."""

    @property
    @abstractmethod
    def neuron_rows(self) -> dict[int, int]:
        """The neurons that add to a sum, and so can be dead: their count in each row of sites."""

    @property
    def formats(self) -> dict[str, Format]:
        """The format of each matrix of codes, by the name of its field."""
        return {"codes": self.format}

    def units(self) -> Integers:
        """The weights as exact multiples of the format's unit."""
        return self.format.units(self.codes, self.shifts)

    def weights(self) -> NDArray[np.float64]:
        """The weights as real numbers."""
        return self.format.decode(self.codes, self.shifts) * self.scale

    @property
    def format_version(self) -> int:
        """That of its file: the lowest whose readers take the model rightly."""
        rejects = self.min_score is not None or self.y_min_score is not None
        return 1 if all(fmt.is_minifloat for fmt in self.formats.values()) and not rejects else 2

    def thresholds(self, layer: str) -> Integers | None:
        return getattr(self, f"{layer}_thresholds", None)

    def labelled(self) -> tuple[tuple[str, ...] | None, States | None]:
        """Labels, which may repeat, and the code of each."""
        return self.labels, self.y

    def stored(self) -> Stored:
        """What each store of a core holds."""
        return {Store.WEIGHTS: (self.codes, self.format.bits)}

    def rows(self) -> list[dict[str, Any]]:
        """A row for each stored pair: its states as bit strings, and its label if it has one."""
        if self.x is None or self.y is None:
            return []
        return [
            {"pair": at, "x": state_string(x), "y": state_string(y)}
            | ({"label": self.labels[at]} if self.labels else {})
            for at, (x, y) in enumerate(zip(self.x, self.y, strict=True))
        ]

    def plot(self) -> "Figure":
        """The matrix of weights."""
        from assocore.base.figures import new_figure

        figure, (axes,) = new_figure(1, repr(self)[1:-1])
        weights = self.weights()
        top = float(np.abs(weights).max()) or 1.0
        image = axes.imshow(weights, "RdBu_r", vmin=-top, vmax=top, aspect="auto")
        figure.colorbar(image, label="weight")
        axes.set(xlabel="column", ylabel="row")
        axes.grid(visible=False)
        return figure

    def size(self, layer: str) -> int:
        check_choice("the layer", layer, "xy")
        return self.n if layer == "x" else self.p

    def patterns(self, layer: str) -> States | None:
        return self.x if layer == "x" else self.y

    def protected(self, protection: str | None) -> Self:
        """The model with another protection; None keeps its own."""
        return self if protection is None else replace(self, protection=protection)

    def min_score_from(self, start: str) -> int | None:
        """The rejection threshold of a recall from that layer."""
        return self.min_score if start == "x" else self.y_min_score

    def rejecting(self, min_score: MinScore, start: str = "x") -> Self:
        """The model with another rejection threshold, or with ``"none"``; None keeps its own."""
        if min_score is None:
            return self
        self.memory.check_start(start)
        return replace(self, **{_MIN_SCORES[start]: cast(Any, min_score)})

    def parts(self) -> tuple[str, dict[str, NDArray[Any]]]:
        """The model as a JSON text of its settings, and its arrays by name."""
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        if self.protection == "none":
            del values["protection"]
        # One layout and byte order, so that equal models have equal bytes.
        arrays = {
            name: np.ascontiguousarray(value, value.dtype.newbyteorder("<"))
            for name, value in values.items()
            if isinstance(value, np.ndarray)
        }
        settings = {
            name: str(value) if isinstance(value, Format) else value
            for name, value in values.items()
            if value is not None and name not in arrays
        }
        return json.dumps({"kind": self.kind, **settings}, sort_keys=True), arrays

    @cached_property
    def hash(self) -> str:
        """SHA-256 of the content, whatever file it came from."""
        settings, arrays = self.parts()
        parts: list[str | memoryview] = [settings]
        for name, array in sorted(arrays.items()):
            parts += [f"{name}{array.shape}", array.data]
        return digest(parts)

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _check_pairs(self) -> None:
        if self.x is None and self.y is None:
            return
        if self.x is None or self.y is None:
            raise AssocoreError("give stored patterns for both layers or for neither")
        x, y = as_pairs(self.x, self.y)
        if (x.shape[1], y.shape[1]) != (self.n, self.p):
            raise AssocoreError(
                f"the patterns have {x.shape[1]} and {y.shape[1]} bits, "
                f"but the layers have {self.n} and {self.p} neurons"
            )
        self._set("x", x)
        self._set("y", y)

    def _check_labels(self) -> None:
        if self.labels is None:
            return
        labels = () if isinstance(self.labels, str) else tuple(self.labels)
        texts = all(isinstance(label, str) for label in labels)
        if self.y is None or len(labels) != len(self.y) or not texts:
            raise AssocoreError("the labels must be texts, one for each stored pair")
        self._set("labels", labels)


def check_min_score(least: object) -> None:
    whole = isinstance(least, int | np.integer) and not isinstance(least, bool)
    if not (abs(int(cast(int, least))) < 1 << 62 if whole else least is None or least == "none"):
        raise AssocoreError(f"the least score must be none or an integer of 63 bits, not {least!r}")


def as_pairs(x: ArrayLike, y: ArrayLike) -> tuple[States, States]:
    """Two tables of patterns that pair up row by row."""
    x_states, y_states = as_states(x, "x"), as_states(y, "y")
    if len(x_states) != len(y_states):
        raise AssocoreError(
            f"x has {len(x_states)} patterns and y has {len(y_states)}; they pair up row by row"
        )
    return x_states, y_states


def code_matrix(name: str, codes: ArrayLike, fmt: Format) -> Codes:
    matrix = fmt.check_codes(codes)
    if matrix.ndim != 2:
        raise AssocoreError(f"{name} must be a matrix, not of shape {matrix.shape}")
    for size in matrix.shape:
        check_neurons(size)
    if fmt.finite and np.abs(fmt.element.decode(matrix)).max() > fmt.largest:
        raise AssocoreError(f"{name} holds a code that {fmt} leaves to infinity or NaN")
    return matrix


def integer_vector(name: str, values: ArrayLike, size: int, limit: int) -> Integers:
    vector = np.asarray(values)
    if vector.shape != (size,) or vector.dtype.kind not in "iu":
        raise AssocoreError(f"{name} must be {size} integers")
    if max(int(vector.max()), -int(vector.min())) > limit:
        raise AssocoreError(f"{name} must be at most {limit:,} in magnitude")
    return vector.astype(np.int64)
