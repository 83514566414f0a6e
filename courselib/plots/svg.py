"""Paint a panel as SVG. This takes a millisecond or two where matplotlib takes a hundred."""

import html
import math
from collections.abc import Callable

import numpy as np

from courselib.engine.text import as_html, number_text
from courselib.plots.panel import Axis, Dots, Line, Mark, Panel, Shapes, Text
from courselib.plots.style import FONT_SIZE, GREY, INK, PAPER, short, text_width

THEMED = {INK: "currentColor", PAPER: "var(--jp-layout-color0,#fff)"}
SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# Unicode's raised and lowered letters are too small to project, so the browser is asked to shift plain ones.
SCRIPTS = {"ᵏ": ("k", "sup"), "ˡ": ("l", "sup"), "ᵗ": ("t", "sup"), "ₗ": ("l", "sub")}
SHIFTED = {
    ord(small): f'<tspan baseline-shift="{30 if tag == "sup" else -20}%" font-size="85%" '
    f'font-style="italic">{letter}</tspan>'
    for small, (letter, tag) in SCRIPTS.items()
}
ROW = FONT_SIZE + 5  # the height of a line of text
SMALL = FONT_SIZE - 1
LEGEND_LETTERS = (40, 20, 14, 10, 7)
SLANT = np.exp(1j * np.radians(50))  # of names that would touch
FAR = 9999  # pixels: a point off the chart is drawn no further off than this

Place = Callable[[np.ndarray], np.ndarray]  # from data to pixels


def document(elements: str, width: float, height: float, alt: str, on_paper: bool = False) -> str:
    """A whole picture. It takes the page's width, type and colours, unless it is `on_paper` of its own."""
    paper = f'width="{width:.0f}" font-family="sans-serif" style="background:{PAPER};color:{INK}"'
    own = f'xmlns="http://www.w3.org/2000/svg" {paper} ' if on_paper else ""
    return (
        f'<svg {own}viewBox="0 0 {width:.0f} {height:.0f}" role="img" aria-label="{html.escape(alt)}" '
        f'text-anchor="middle" fill="currentColor" stroke-linejoin="round">{elements}</svg>'
    )


def paint(panel: Panel, width: float, height: float, indent: float = 0) -> str:
    """The SVG elements of a panel that fills a box of this size, with its y axis at least `indent` in."""
    marks, spans = panel.all_marks(), np.array([panel.span(0), panel.span(1)])
    for letters in LEGEND_LETTERS:  # long names give way before the plot does
        legend, rows = _legend(marks, width, letters)
        if ROW * rows <= height / 3:
            break
    top = ROW * (rows + bool(panel.title)) + 4
    left, bottom, right = (0, 0, 0) if panel.bare else _margins(panel, width, height, indent)
    size = room = np.maximum([width - left - right, height - top - bottom], 20.0)
    if panel.square:
        lengths = np.ptp(spans, axis=1)
        size = lengths * min(*(room / lengths), 1.5 if panel.bare else np.inf)
    corner = (left, top) + (room - size) / 2
    logs = panel.x.log, panel.y.log

    def straighten(points: np.ndarray) -> np.ndarray:
        return np.where(logs, np.log10(np.maximum(points, 1e-300)), points) if any(logs) else points

    low, high = straighten(spans.T)
    origin, extent, pixels = np.array([low[0], high[1]]), high - low, size * (1, -1)

    def place(points: np.ndarray) -> np.ndarray:
        return np.maximum(np.minimum((straighten(points) - origin) / extent * pixels, FAR), -FAR)

    scale = size[0] / extent[0] if panel.bare else 1
    drawn = "".join(_element(mark, place, scale) for mark in panel.fit_cells(marks, size[0]))
    axes = "" if panel.bare else _axes(panel, spans, place, size, left, bottom)
    heading = _text(0, ROW / 2 + 1, panel.title, FONT_SIZE + 1, 'font-weight="600"')
    half = 0.6 * text_width(panel.title)
    middle = max(min(corner[0] + size[0] / 2, width - half), min(half, width / 2))
    lift = 0 if panel.bare else corner[1] - top  # a title stays close to its axes
    return (
        f'<g transform="translate({middle:.0f} {lift:.0f})">{heading}</g>'
        f'<g transform="translate(0 {lift + ROW * bool(panel.title):.0f})">{legend}</g>'
        f'<g transform="translate({corner[0]:.0f} {corner[1]:.0f})">{axes}'
        f'<svg width="{size[0]:.0f}" height="{size[1]:.0f}">{drawn}</svg></g>'  # an inner svg clips
    )


def _element(mark: Mark, place: Place, scale: float) -> str:
    points = place(mark.points)
    if isinstance(mark, Text):
        x, y = points[0].tolist()
        lines, size = mark.text.split("\n"), mark.size * scale
        y -= mark.rise + 0.6 * size * (len(lines) - 1)
        return "".join(_text(x, y + 1.2 * size * row, line, size) for row, line in enumerate(lines))
    colour = THEMED.get(mark.colour, mark.colour)
    if isinstance(mark, Shapes):
        outline = _path("M" + "%.1f %.1f " * points.shape[1] + "z", points)
        return f'<path d="{outline}" style="fill:{colour}" fill-opacity="{mark.opacity:.2f}"/>'
    pen = f'style="fill:none;stroke:{colour}" stroke-width="{mark.width * scale:.1f}"'
    if isinstance(mark, Dots):  # a round pen that does not move leaves a dot
        return f'<path d="{_path("M%.1f %.1fh0", _known(points))}" {pen} stroke-linecap="round"/>'
    gaps = np.isnan(points).nonzero()[0]  # a gap is a point that is not a number
    pieces = map(_known, np.split(points, gaps)) if len(gaps) else [points]
    route = "".join("M" + _path("%.1f %.1f ", piece) for piece in pieces if len(piece))
    dashes = ' stroke-dasharray="6 4"' if mark.dashed else ""
    return f'<path d="{route}" {pen} stroke-opacity="{mark.opacity}"{dashes}/>'


def _known(points: np.ndarray) -> np.ndarray:
    return points[~np.isnan(points).any(axis=1)]


def _path(template: str, points: np.ndarray) -> str:
    return template * len(points) % tuple(points.ravel().tolist())


def _text(x: float, y: float, text: str, size: float = SMALL, attributes: str = "") -> str:
    safe = as_html(text).replace("span>", "tspan>").translate(SHIFTED)
    return f'<text x="{x:.1f}" y="{y + 0.35 * size:.1f}" font-size="{size:.1f}" {attributes}>{safe}</text>'


def _legend(marks: list[Mark], width: float, letters: int) -> tuple[str, int]:
    """Centred rows of keys, and how many rows there are."""
    rows: list[tuple[str, float]] = []
    for mark in marks:
        if isinstance(mark, Text) or not mark.label:
            continue
        label = short(mark.label, letters)
        length = 30 + text_width(label, SMALL)
        keys, x = rows.pop() if rows and rows[-1][1] + length <= width else ("", 0)
        dashed, pen = getattr(mark, "dashed", False), 10 if isinstance(mark, Shapes) else 3
        sample: Mark = Line(np.array([[x, 0], [x + 16, 0]]), mark.colour, width=pen, dashed=dashed)
        if isinstance(mark, Dots):
            sample = Dots(np.array([[x + 10, 0]]), mark.colour, width=8)
        keys += _element(sample, np.asarray, 1) + _text(x + 20, 0, label, SMALL, 'text-anchor="start"')
        rows.append((keys, x + length))
    placed = (
        f'<g transform="translate({(width - length) / 2 + 8:.0f} {ROW * (row + 0.5):.0f})">{keys}</g>'
        for row, (keys, length) in enumerate(rows)
    )
    return "".join(placed), len(rows)


def left_margin(panel: Panel, height: float) -> float:
    """Room for the y axis. It depends on no number shown, so that nothing jumps."""
    ticks = max(_widest(panel.y, height) + 8, 0 if panel.square else 40) if len(panel.y.names) else 40
    return ticks + ROW * bool(panel.y.label)


def _margins(panel: Panel, width: float, height: float, indent: float) -> tuple[float, float, float]:
    """Room to the left, below and to the right."""
    left = max(left_margin(panel, height), indent)
    across = min(width - left, height - 3 * ROW) if panel.square else width - left
    slanted = len(panel.x.names) and panel.x.is_crowded(across)
    bottom = SLANT.imag * _widest(panel.x, across) + ROW if slanted else ROW + 2
    left = max(left, SLANT.real * _widest(panel.x, across) - 10) if slanted else left
    return left, bottom + ROW * bool(panel.x.label), 10


def _widest(axis: Axis, room: float) -> float:
    return max(text_width(name, SMALL) for name in axis.named_ticks(room).values())


def _ticks(axis: Axis, span: np.ndarray, room: float, spacing: float) -> dict:
    if len(axis.names):
        return axis.named_ticks(room)
    low, high = sorted((np.log10(span) if axis.log else span).tolist())
    inside = _round_numbers(low, high, max(int(room / spacing), 2), axis.whole or axis.log)
    if axis.log:
        return {10**at: "10" + f"{at:g}".translate(SUPERSCRIPT) if at else "1" for at in inside}
    return {at: number_text(at + 0.0).replace("-", "−") for at in inside}


def _round_numbers(low: float, high: float, most: int, whole: bool) -> list[float]:
    """The multiples of 1, 2 or 5 times a power of ten that cut a range into at most so many parts."""
    least = max((high - low) / most, whole)
    unit = 10.0 ** math.floor(math.log10(least))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= least)
    return [step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _axes(panel: Panel, spans: np.ndarray, place: Place, size: np.ndarray, left: float, bottom: float) -> str:
    width, height = size
    across, up = _ticks(panel.x, spans[0], width, 38), _ticks(panel.y, spans[1], height, 26)
    xs = place(np.array([[at, 1.0] for at in across]).reshape(-1, 2))[:, 0]
    ys = place(np.array([[1.0, at] for at in up]).reshape(-1, 2))[:, 1]
    strokes = f"M0 0V{height:.0f}H{width:.0f}" + "".join(f"M{x:.1f} {height:.0f}v4" for x in xs)
    grid = "" if panel.square else "".join(f"M0 {y:.1f}H{width:.0f}" for y in ys)
    parts = [
        f'<path d="{strokes}" fill="none" stroke="{GREY}"/><path d="{grid}" stroke="{GREY}" opacity=".2"/>'
    ]
    slanted = bottom > ROW * (1 + bool(panel.x.label)) + 2
    for x, name in zip(xs, across.values(), strict=True):
        slant = f'text-anchor="end" transform="rotate(-50 {x:.0f} {height + 12:.0f})"' if slanted else ""
        parts.append(_text(x, height + 12, name, SMALL, slant))
    # The margin is fixed, so long numbers shrink to stay clear of the label.
    widest = max((text_width(name, SMALL) for name in up.values()), default=1) or 1
    fitted = SMALL * min(1, (left - ROW * bool(panel.y.label) - 2) / widest)
    for y, name in zip(ys, up.values(), strict=True):
        parts.append(_text(-5, y, name, fitted, 'text-anchor="end"'))
    parts.append(_text(width / 2, height + bottom - ROW / 2, panel.x.label, FONT_SIZE))
    parts.append(_text(-height / 2, ROW / 2 - left, panel.y.label, FONT_SIZE, 'transform="rotate(-90)"'))
    return "".join(parts)
