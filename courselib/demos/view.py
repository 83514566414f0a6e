"""What a demo shows, painted live as SVG or as a still with matplotlib."""

import html
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from matplotlib.gridspec import GridSpec
from matplotlib.lines import Line2D

from courselib.plots import figure, svg
from courselib.plots.panel import Panel
from courselib.plots.style import BLUE, GREY, PAPER, short
from courselib.text import as_html

CONTROLS_WIDTH, PICTURE_WIDTH = 300, 600
PICTURE_HEIGHT, WORDS_HEIGHT, PASSAGE_HEIGHT = 356, 78, 130
WIDTH, HEIGHT = CONTROLS_WIDTH + PICTURE_WIDTH, PICTURE_HEIGHT + WORDS_HEIGHT
GAP = 8  # between panels

Reading = tuple[str, str, float | None]  # a control's label, its value, and how far along its slider is


@dataclass
class View:
    """Panels side by side, with words under them.

    A list among the panels is a column of its own. `widths` are the columns' shares of the picture, and
    `passage` is a block of text to show above the words.
    """

    panels: Sequence[Panel | Sequence[Panel]]
    words: str
    widths: Sequence[float] = ()
    passage: str = ""

    @property
    def height(self) -> int:
        """Of the picture."""
        return PICTURE_HEIGHT - PASSAGE_HEIGHT * bool(self.passage)

    @property
    def stacks(self) -> list[Sequence[Panel]]:
        return [[column] if isinstance(column, Panel) else column for column in self.panels]

    @property
    def alt(self) -> str:
        return " ".join(panel.alt for stack in self.stacks for panel in stack)

    def as_html(self) -> str:
        shares, left, drawn = self.widths or [1] * len(self.panels), 0.0, ""
        for stack, share in zip(self.stacks, shares, strict=True):
            width, height = PICTURE_WIDTH * share / sum(shares), self.height / len(stack)
            for row, panel in enumerate(stack):
                painted = svg.paint(panel, width - GAP, height - GAP / 2)
                drawn += f'<g transform="translate({left + GAP / 2:.0f} {row * height:.0f})">{painted}</g>'
            left += width
        picture = (
            f'<div class="courselib-picture"><svg viewBox="0 0 {PICTURE_WIDTH} {self.height}" role="img" '
            f'aria-label="{html.escape(self.alt or "No picture.")}" text-anchor="middle" fill="currentColor" '
            f'stroke-linejoin="round">{drawn}</svg></div>'
        )
        passage = f'<div class="courselib-passage">{as_html(self.passage)}</div>' * bool(self.passage)
        return f'{picture}{passage}<div class="courselib-words" role="status">{as_html(self.words)}</div>'

    def as_figure(self, readings: Sequence[Reading] = ()) -> Figure:
        """The same picture and words through matplotlib, beside a sketch of the controls."""
        still = Figure(
            (WIDTH / figure.PIXELS, HEIGHT / figure.PIXELS),
            figure.PIXELS,
            facecolor=PAPER,
            layout="constrained",
        )
        picture = still.add_subfigure(
            GridSpec(
                2,
                2,
                still,
                width_ratios=(CONTROLS_WIDTH, PICTURE_WIDTH),
                height_ratios=(self.height, HEIGHT - self.height),
            )[0, 1]
        )
        if self.panels:
            columns = picture.subfigures(1, len(self.panels), squeeze=False, width_ratios=self.widths or None)
            for column, stack in zip(columns.flat, self.stacks, strict=True):
                for ax, panel in zip(column.subplots(len(stack), squeeze=False).flat, stack, strict=True):
                    figure.paint(panel, ax)

        def write(x: float, y: float, text: str, size: float = 12.5, **style: str) -> None:
            style = {"va": "top"} | style
            still.text(
                x / WIDTH,
                1 - y / HEIGHT,
                text,
                style,
                size=size * figure.POINTS,
                parse_math=False,
                in_layout=False,
            )

        write(
            CONTROLS_WIDTH + GAP,
            self.height + 6,
            textwrap.fill(self.passage, 76, max_lines=7),
            family="monospace",
        )
        write(CONTROLS_WIDTH + GAP, PICTURE_HEIGHT + 6, textwrap.fill(self.words, 88, max_lines=4))
        write(4, HEIGHT - 18, "A still. Run the cell to use the controls.", 11, color="#666666")
        pitch = min(26, (HEIGHT - 40) / max(len(readings), 1))
        for row, (label, value, along) in enumerate(readings):
            y = 16 + pitch * row
            write(4, y, short(label, 14), va="center")
            write(110 if along is None else 244, y, short(value, 28), va="center")
            if along is not None:
                level = [1 - y / HEIGHT] * 2
                still.add_artist(Line2D(np.array([112, 232]) / WIDTH, level, color=GREY, linewidth=2))
                still.add_artist(Line2D([(112 + 120 * along) / WIDTH], level[:1], color=BLUE, marker="o"))
        return still
