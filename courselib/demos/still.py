"""A demo as one matplotlib figure, for readers with no kernel."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from courselib.demos.controls import Reading
from courselib.demos.view import GAP, PICTURE_HEIGHT, PICTURE_WIDTH, View
from courselib.plots.figure import PIXELS, POINTS
from courselib.plots.style import BLUE, GREY, PAPER, short

WIDTH, HEIGHT = 900, 434
LEFT = WIDTH - PICTURE_WIDTH
TRACK = np.array([112, 232])  # the ends of a slider


def still(view: View, readings: Sequence[Reading]) -> Figure:
    """The picture and words, beside a sketch of the controls."""
    figure = Figure((WIDTH / PIXELS, HEIGHT / PIXELS), PIXELS, facecolor=PAPER, layout="constrained")
    shares = {"width_ratios": (LEFT, PICTURE_WIDTH), "height_ratios": (view.height, HEIGHT - view.height)}
    view.paint(figure.subfigures(2, 2, **shares)[0, 1])  # type: ignore[call-overload]

    def write(x: float, y: float, text: str, size: float = 13, va: str = "top", **style: Any) -> None:
        style.update(size=size * POINTS, va=va, parse_math=False, in_layout=False)
        figure.text(x / WIDTH, 1 - y / HEIGHT, text, **style)

    write(LEFT + GAP, view.height + 6, textwrap.fill(view.passage, 70, max_lines=7), family="monospace")
    write(LEFT + GAP, PICTURE_HEIGHT + 6, textwrap.fill(view.typeset_words, 82, max_lines=4))
    write(4, HEIGHT - 18, "A still. Run the cell to use the controls.", 11, color="#666666")
    pitch = min(26, (HEIGHT - 40) / max(len(readings), 1))
    for row, (label, value, along) in enumerate(readings):
        y = 16 + pitch * row
        write(4, y, short(label, 15), 12.5, "center")
        if along is None:
            size = 12.5 * 23 / max(len(text := short(value, 40)), 23)
            write(TRACK[0], y, text, size, "center", family="monospace")  # so that a matrix lines up
        else:
            write(TRACK[1] + 12, y, value, 12.5, "center")
            knob, level = TRACK @ (1 - along, along), 1 - y / HEIGHT
            figure.add_artist(Line2D(TRACK / WIDTH, [level, level], color=GREY, linewidth=2))
            figure.add_artist(Line2D([knob / WIDTH], [level], color=BLUE, marker="o"))
    return figure
