"""Labels and numbers as text. Users' text stays text in messages, HTML, LaTeX and spreadsheets.

SymPy's values are known here by their attributes, so that showing floats never imports it.
"""

import html
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from decimal import Decimal
from typing import Any

from courselib.engine.lazy import sympy

LONGEST_FRACTION = 160  # Bits: about 48 digits, above and below the line together.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def listed(
    items: Iterable[Any], most: int = 8, joint: str = ", ", spell: Callable[[Any], str] = str, rest: str = ""
) -> str:
    """Join the first `most` items. Any others become "…", or `rest` formatted with their number.

    >>> listed("abc"), listed("abc", 2, " or "), listed("abc", 1, spell=repr, rest=" and {} more")
    ('a, b, c', 'a or b or …', "'a' and 2 more")
    """
    items = items if isinstance(items, Sequence) else list(items)
    shown = joint.join(map(spell, items[:most]))
    if len(items) <= most:
        return shown
    return shown + (rest.format(len(items) - most) or f"{joint}…")


def names(states: Sequence[Hashable], most: int = 8) -> str:
    """List states for a message, cut short when there are many.

    >>> names(["dry", "wet"])
    "'dry', 'wet'"
    """
    return listed(states, most, spell=repr, rest=" and {:,} more")


def clipped(text: str) -> str:
    """Cut short what a user gave, for quoting in a message."""
    return text if len(text) <= 60 else text[:57] + "..."


def symbol_names(symbols: Iterable[object]) -> str:
    """List symbols for a message, in the same order on every run."""
    return ", ".join(sorted(map(str, symbols)))


def quantity(count: int, one: str, many: str = "") -> str:
    """A count with its noun.

    >>> quantity(1, "step"), quantity(1200, "step"), quantity(2, "class", "classes")
    ('1 step', '1,200 steps', '2 classes')
    """
    return f"1 {one}" if count == 1 else f"{count:,} {many or one + 's'}"


def as_html(label: object) -> str:
    """Escape a label for HTML that MathJax will also read."""
    # MathJax does not match a delimiter across tags, so a span disarms each one.
    return html.escape(str(label)).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


def as_latex(label: object) -> str:
    r"""Write a label for use inside a formula.

    >>> print(as_latex("cost_$"))
    \text{cost}\unicode{x5F}\unicode{x24}
    """
    # Code points, as MathJax's \text has no escapes for most specials, and HTML or Markdown reads the rest.
    pieces = re.split(r"([\\{}$&#%_^~<>*`|\[\]\n])", str(label))
    return "".join(
        rf"\unicode{{x{ord(piece):X}}}" if position % 2 else rf"\text{{{piece}}}"
        for position, piece in enumerate(pieces)
        if piece
    )


def as_cell(label: object) -> str:
    """Guard a label that a spreadsheet would run as a formula. `from_cell` undoes it.

    >>> as_cell("=1+1"), from_cell(as_cell("=1+1"))
    ("'=1+1", '=1+1')
    """
    text = str(label)
    return "'" + text if text.lstrip("'").startswith(FORMULA_STARTS) else text


def from_cell(text: str) -> str:
    """Remove the guard that `as_cell` adds."""
    return text[1:] if text.startswith("'") and text.lstrip("'").startswith(FORMULA_STARTS) else text


def number_text(number: Any, digits: int = 6) -> str:
    """A number or formula as plain text. A fraction too long to read is rounded, and marked with a ~.

    >>> number_text(sympy.Rational(1, 3)), number_text(1 / 3), number_text(sympy.Rational(2, 3) ** 200)
    ('1/3', '0.333333', '~6.04990e-36')
    """
    if is_long_fraction(number):
        return f"~{number.evalf(digits)!s}"
    if isinstance(number, float | Decimal):
        return f"{number:.{digits}g}"
    return sympy.sstr(number, order=term_order(number)) if is_expression(number) else str(number)


def term_order(formula: Any) -> str | None:
    """SymPy's usual order of terms, unless that means finding a polynomial's roots by bisection."""
    return "none" if formula.has(sympy.CRootOf) else None


def brief_number(number: Any) -> str:
    """A number or formula in the few characters that a picture has room for.

    >>> [brief_number(x) for x in (sympy.Rational(1, 3), sympy.Rational(7, 20), 2 / 3, 12345.6)]
    ['1/3', '0.35', '0.667', '12,346']
    """
    if is_fraction(number):
        if number.q <= 12 or (number.q < 100 and 1000 % number.q):
            return number_text(number)
    elif is_expression(number) and number.is_finite is not False:
        return number_text(number).replace("**", "^").replace("*", "·")
    size = float(number) + 0.0  # adding zero turns -0.0 into 0.0
    if 0.9995 <= size < 1:  # rounding to 1 would hide that something else can happen
        return number_text(size) if size < 0.9999995 else "≈1"
    return f"{size:,.0f}" if 999 < abs(size) < 1e7 else number_text(size, 3)


def is_expression(value: object) -> bool:
    """Whether this is one of SymPy's numbers or formulas."""
    return hasattr(value, "is_Rational")


def is_fraction(value: object) -> bool:
    """Whether this is one of SymPy's fractions or whole numbers."""
    return getattr(value, "is_Rational", False)


def is_long_fraction(number: Any) -> bool:
    return is_fraction(number) and number.p.bit_length() + number.q.bit_length() > LONGEST_FRACTION
