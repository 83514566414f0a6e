"""A picture as plain data: two axes and a list of marks."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from courselib.plots.style import FONT_SIZE, GREY, short, text_width

MOST_NAMES = 30  # along one axis
LEGIBLE = 7  # the smallest type, in pixels


@dataclass
class Line:
    points: np.ndarray
    colour: str
    label: str = ""
    width: float = 2
    dashed: bool = False
    opacity: float = 1


@dataclass
class Dots:
    points: np.ndarray
    colour: str
    label: str = ""
    width: float = 6


@dataclass
class Shapes:
    """Filled polygons, as an array of shape (polygons, corners, 2)."""

    points: np.ndarray
    colour: str
    label: str = ""
    opacity: float = 1


@dataclass
class Text:
    """Text centred on a point, then lifted by `rise` pixels."""

    points: np.ndarray
    text: str
    size: float = FONT_SIZE
    rise: float = 0


Mark = Line | Dots | Shapes | Text


@dataclass
class Axis:
    label: str = ""
    limits: tuple[float, float] | None = None  # None fits the marks
    log: bool = False
    whole: bool = False  # ticks at whole numbers only
    names: Sequence[object] = ()  # of the positions 0, 1, 2, ...

    def named_ticks(self, room: float) -> dict[int, str]:
        """The names that fit in so many pixels, evenly thinned."""
        stride = -(-len(self.names) // min(max(int(room / (FONT_SIZE + 3)), 1), MOST_NAMES))
        return {at: short(self.names[at], 28) for at in range(0, len(self.names), stride)}

    def is_crowded(self, room: float) -> bool:
        """Whether names side by side would touch, and so must slant."""
        ticks = self.named_ticks(room)
        return max(map(text_width, ticks.values())) > room / len(ticks)


@dataclass
class Panel:
    """One picture. `alt` describes it for a reader who cannot see it.

    A `square` panel has one scale on both axes. A `bare` one has no axes either: its units are pixels,
    and its text and lines shrink with it, so that labels which do not overlap at one size never do.
    """

    title: str
    alt: str
    x: Axis = field(default_factory=Axis)
    y: Axis = field(default_factory=Axis)
    square: bool = False
    bare: bool = False
    share: float = 1  # of a column's height, when it is stacked with others
    marks: list[Mark] = field(default_factory=list)
    rules: list[tuple[int, Line]] = field(default_factory=list)  # lines across, by the axis that they cut

    def line(self, x: ArrayLike, y: ArrayLike, colour: str, label: str = "", **style: Any) -> None:
        self.marks.append(Line(_points(x, y), colour, label, **style))

    def dots(self, x: ArrayLike, y: ArrayLike, colour: str, label: str = "", width: float = 6) -> None:
        self.marks.append(Dots(_points(x, y), colour, label, width))

    def text(self, x: float, y: float, text: str, size: float = FONT_SIZE, rise: float = 0) -> None:
        self.marks.append(Text(np.array([[x, y]], dtype=float), text, size, rise))

    def boxes(self, corner: tuple, opposite: tuple, colour: str, label: str = "", opacity: float = 1) -> None:
        """Add rectangles, given the (x, y) of two opposite corners as numbers or arrays."""
        left, low, right, high = np.broadcast_arrays(*map(np.atleast_1d, (*corner, *opposite)))
        corners = np.array([[left, low], [right, low], [right, high], [left, high]], dtype=float)
        self.marks.append(Shapes(corners.transpose(2, 0, 1), colour, label, opacity))

    def vertical(self, x: float, label: str = "", colour: str = GREY) -> None:
        self.rules.append((0, Line(_points(x, x), colour, label, 1.5, dashed=True)))

    def horizontal(self, y: float, label: str = "", colour: str = GREY) -> None:
        self.rules.append((1, Line(_points(y, y), colour, label, 1.5, dashed=True)))

    @property
    def lines(self) -> list[Line]:
        return [mark for mark in self.marks if isinstance(mark, Line)]

    @property
    def size(self) -> tuple[float, float]:
        """Its width and height in pixels, when it stands alone."""
        if self.bare:
            size = np.ptp([self.span(0), self.span(1)], axis=1)
            return tuple(size * min(1.1, 850 / size[0], 700 / size[1]) + (10, 40 if self.title else 10))
        return (440, 380) if self.square else (640, 350)

    def span(self, along: int) -> tuple[float, float]:
        """The ends of the x axis (0) or the y axis (1), with a margin."""
        axis = (self.x, self.y)[along]
        if axis.limits is None:
            marks = self.marks + [line for cut, line in self.rules if cut == along]
            seen = np.concatenate([[], *(mark.points[..., along].ravel() for mark in marks)])
            seen = seen[np.isfinite(seen) & ((seen > 0) | (not axis.log))]
            ends = np.array([seen.min(), seen.max()] if seen.size else [1.0, 1.0])
        else:
            ends = np.array(axis.limits, dtype=float)
        ends = np.log10(ends) if axis.log else ends
        length = ends[1] - ends[0]
        flat = abs(length) <= 1e-12 * abs(ends[0])
        margin = max(abs(ends[0]) / 10, 0.5) if flat else 0 if self.square else 0.035 * length
        ends += (-margin, margin)
        return tuple(10**ends if axis.log else ends)

    def fit_cells(self, marks: list[Mark], width: float) -> list[Mark]:
        """Shrink a matrix's numbers to their cells at this width. Illegible ones are left off."""
        texts = [mark for mark in marks if isinstance(mark, Text)]
        if not (texts and self.square and len(self.x.names)):
            return marks
        scale = min(1, width / len(self.x.names) / max(text_width(each.text, each.size) for each in texts))
        fitted = [replace(each, size=each.size * scale) for each in texts if each.size * scale >= LEGIBLE]
        return [mark for mark in marks if not isinstance(mark, Text)] + [*fitted]

    def all_marks(self) -> list[Mark]:
        """The marks in drawing order, then the rules, stretched across the panel."""
        across: list[Mark] = []
        for cut, rule in self.rules:
            points = np.repeat(rule.points, 2, axis=0)
            points[:, 1 - cut] = self.span(1 - cut)
            across.append(replace(rule, points=points))
        return self.marks + across


def _points(x: ArrayLike, y: ArrayLike) -> np.ndarray:
    points = np.empty((np.broadcast(x, y).size, 2))
    points[:, 0], points[:, 1] = x, y
    return points
