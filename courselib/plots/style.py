"""Colours, and the size and spelling of labels."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import sympy
from matplotlib.font_manager import findfont
from PIL import ImageFont

# Okabe and Ito's colours for colour-blind readers. Olive and grey stand in for their yellow and black,
# which vanish on a light page and a dark one.
PALETTE = ("#0a7cc1", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7", "#999933", "#8c8c8c")
BLUE, ORANGE, GREEN, RED = PALETTE[:4]
GREY = PALETTE[-1]
INK, PAPER = "#222222", "#ffffff"  # a live picture swaps these two for the page's own
FONT_SIZE = 13  # pixels, as are all sizes here


def colour(position: int) -> str:
    """The colour of the state at this position in `chain.states`, the same in every plot.

    Examples
    --------
    >>> colour(1)
    '#e69f00'
    """
    return PALETTE[position % len(PALETTE)]


def short(label: object, most: int = 20) -> str:
    """A label on one line. A long one loses its middle, as names often differ only at the end.

    >>> short("waiting at counter number 12"), short(("dry", "dry", "wet"))
    ('waiting at…number 12', '(dry, dry, wet)')
    """
    text = str(label)
    if len(text) > most and isinstance(label, tuple):
        text = f"({', '.join(map(str, label))})"
        if len(text) > most and (letters := (most - 1) // len(label) - 1) > 0:  # every part counts alike
            parts = (short(part, letters) if letters > 2 else str(part)[:letters] for part in label)
            text = f"({','.join(parts)})"
    text = " ".join(text.splitlines())
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"


def number(value: Any) -> str:
    """Write a number or formula briefly: 1/3, 0.35, 1.2e-05, 1 - p.

    >>> [number(x) for x in (sympy.Rational(1, 3), sympy.Rational(7, 20), 2 / 3, 12345.6)]
    ['1/3', '0.35', '0.667', '12,346']
    """
    if isinstance(value, sympy.Rational):
        if value.q <= 12 or (value.q < 100 and 1000 % value.q):
            return str(value.p) if value.q == 1 else f"{value.p}/{value.q}"
    elif isinstance(value, sympy.Expr) and value.is_finite is not False:
        return str(value).replace("**", "^").replace("*", "·")
    size = float(value) + 0.0  # adding zero turns -0.0 into 0.0
    if 0.9995 <= size < 1:  # rounding to 1 would hide that something else can happen
        return f"{size:.6g}" if size < 0.9999995 else "≈1"
    return f"{size:,.0f}" if 999 < abs(size) < 1e7 else f"{size:.3g}"


def alike(values: Sequence) -> list[str]:
    """Write numbers that are read together in one form: all as fractions if they are short, or else none.

    >>> alike([sympy.Rational(1, 20), sympy.Rational(1, 5)]), alike([sympy.Rational(1, 2), 0.25])
    (['1/20', '1/5'], ['0.5', '0.25'])
    """
    if all(isinstance(each, sympy.Rational) and each.q < 100 and abs(each.p) < 1000 for each in values):
        return [str(each) for each in values]
    return [number(float(each)) for each in values]


@cache
def _font() -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(findfont("DejaVu Sans"), 100)


@lru_cache(maxsize=256)
def text_width(text: str, size: float = FONT_SIZE) -> float:
    """The width of a label in matplotlib's font, which is wider than a browser's."""
    return max(_font().getlength(line) for line in text.split("\n")) * size / 100
