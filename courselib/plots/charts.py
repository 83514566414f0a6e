"""Bars and curves of any numbers."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from courselib.engine.errors import ModelError
from courselib.engine.labelled import Vector
from courselib.engine.text import brief_number, listed
from courselib.plots.panel import Axis, Panel
from courselib.plots.reading import floats
from courselib.plots.showing import plot
from courselib.plots.style import BLUE, GREY, INK, PALETTE, alike, colour, short

MOST_BARS, MOST_NUMBERED = 120, 12
MOST_DOTS = 41
ByState = Vector | Mapping


@plot
def bars(
    vector: ByState,
    ylabel: str | None = None,
    compare: ByState | None = None,
    labels: tuple[str, str] = ("bars", "marks"),
    states: Sequence[Hashable] = (),
    numbers: bool = True,
) -> Panel:
    """Draw a bar for each state. Past 120 states, only the 20 tallest are drawn.

    Parameters
    ----------
    vector : Vector or dict
        A number for each state.
    ylabel : str, optional
        What the numbers are. By default, the vector's title.
    compare : Vector or dict, optional
        A second number for each state, drawn as a mark. A state that it leaves out counts as 0.
    labels : pair of str
        What the legend calls the two, when there is a comparison.
    states : sequence, optional
        All the chain's states, so that each keeps its colour when `vector` leaves some out.
    numbers : bool
        Print each bar's number, if there are at most 12.

    Examples
    --------
    >>> ax = bars({"dry": 4 / 7, "wet": 3 / 7}, "probability")
    >>> [text.get_text() for text in ax.texts]
    ['0.571', '0.429']
    """
    if not isinstance(vector, ByState) or not len(vector) or not isinstance(compare, ByState | None):
        raise ModelError(
            "bars needs a number for each state: a result such as chain.predict(...), or a dict."
        )
    shown, entries = map(list, zip(*vector.items(), strict=True))
    heights, xlabel = floats(entries, "bars"), "state"
    if len(shown) > MOST_BARS:
        tallest = leading(abs(heights), 20)
        xlabel = f"the 20 largest of {len(shown):,} states"
        shown, entries = [shown[at] for at in tallest], [entries[at] for at in tallest]
        heights = heights[tallest]
    ylabel = (getattr(vector, "title", "") or "value") if ylabel is None else ylabel
    alt = listed((f"{short(state)} {brief_number(y)}" for state, y in zip(shown, heights, strict=True)), 20)
    x = np.arange(len(shown))
    panel = Panel("", f"Bars: {alt}.", Axis(xlabel, (-0.5, x[-1] + 0.5), names=shown), Axis(ylabel))
    others = drawn = np.where(np.isfinite(heights), heights, 0)
    if compare is not None:
        second = dict(compare.items())
        others = floats([second.get(state, 0) for state in shown], "marks")
    tops, key = np.maximum(np.maximum(drawn, others), 0), "" if compare is None else labels[0]
    if len(shown) > MOST_NUMBERED:
        panel.boxes((x - 0.4, 0), (x + 0.4, drawn), BLUE, key)
    else:
        panel.boxes(([], []), ([], []), GREY, key)  # for the legend, as the bars have no one colour
        written = alike(entries)
        for at, state in enumerate(shown):
            position = states.index(state) if state in states else at
            panel.boxes((at - 0.33, 0), (at + 0.33, drawn[at]), colour(position))
            if numbers:
                panel.text(at, tops[at], written[at], size=12 if len(shown) <= 8 else 10, rise=11)
    if compare is not None:
        panel.dots(x, others, INK, labels[1], width=8)
    low, high = min(drawn.min(), others.min(), 0), tops.max()
    panel.y.limits = (low, high + 0.1 * (high - low or 10))
    return panel


@plot
def curves(
    x: ArrayLike,
    lines: Mapping[object, ArrayLike],
    xlabel: str = "",
    ylabel: str = "",
    logx: bool = False,
    logy: bool = False,
) -> Panel:
    """Draw one line for each `{label: y}` against a shared `x`, with dots if the points are few.

    Examples
    --------
    >>> ax = curves([1, 2, 3], {"halving": [4, 2, 1]}, xlabel="step", ylabel="error", logy=True)
    >>> ax.get_yscale()
    'log'
    """
    if not hasattr(lines, "items"):
        raise ModelError("curves needs a dict of lines, such as {'error': [4, 2, 1]}.")
    across = floats(x, "a curve").ravel()
    alt = f"{ylabel or 'Lines'} against {xlabel or 'x'}, for {listed(lines, spell=short)}."
    whole = not logx and bool((across % 1 == 0).all())
    panel = Panel("", alt, Axis(xlabel, log=logx, whole=whole), Axis(ylabel, log=logy))
    for position, (label, y) in enumerate(lines.items()):
        up = floats(y, "a curve").ravel()
        if len(up) != len(across):
            raise ModelError(
                f"The line {label!r} has {len(up)} values, but x has {len(across)}. Give one for each x."
            )
        is_second_use = position // len(PALETTE) % 2 == 1  # of a colour
        panel.line(across, up, colour(position), short(label, 40), dashed=is_second_use)
        if len(up) <= MOST_DOTS:
            panel.dots(across, up, colour(position), width=5.5)
    return panel


def leading(sizes: np.ndarray, most: int = len(PALETTE)) -> np.ndarray:
    """The positions of the largest sizes, in their own order. By default, as many as there are colours."""
    return np.sort(np.argsort(-sizes, kind="stable")[:most])


def state_curves(x: ArrayLike, table: np.ndarray, states: Sequence, shown: np.ndarray, *labels: str) -> Panel:
    """A curve for each `shown` state, from its column, under a title that owns up to the rest."""
    title = f"The {len(shown)} largest of {len(states):,} states" if len(shown) < len(states) else ""
    lines = {states[at]: column for at, column in zip(shown, table.T, strict=True)}
    return curves.panel(x, lines, *labels, title=title)
