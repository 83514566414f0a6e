"""The grammar of a typed number, for models, files, answers and boxes alike. Text is never evaluated."""

import re
import unicodedata
from fractions import Fraction
from typing import NamedTuple

from courselib.engine.errors import ModelError
from courselib.engine.text import clipped

LONGEST_TEXT = 4000
_POWER = r"[+-]?0*\d{1,3}"
_DECIMAL = rf"(?:\d+(?:\.\d*)?|\.\d+)(?:[eE]{_POWER})?"
_NUMBER = re.compile(
    rf"""(?P<sign>[+-]?)
    (?: (?P<decimal> (?=[.,]?\d) (?P<units>\d*) (?:[.,](?P<places>\d+)|\.)? (?:[eE](?P<power>{_POWER}))? )
      | (?:(?P<whole>\d+)\s+(?=\d+\s*/\s*\d+\s*%?$))? (?P<top>{_DECIMAL}) \s*/\s* (?P<bottom>[+-]?{_DECIMAL})
    ) \s*(?P<percent>%?)""",
    re.VERBOSE,
)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?:[,.'’\s]\d{3})+(?:[.,]\d+)?\s*%?")
_ONE_GROUP = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


class TypedNumber(NamedTuple):
    """`digits` counts the significant digits of a decimal. It is None for a whole number or a fraction."""

    value: Fraction
    digits: int | None


def read_number(
    text: str, what: str = "The value", *, decimal_marks: str = ".", advice: str = ""
) -> TypedNumber:
    """Read a decimal with a point or a comma, a fraction, a mixed number or a percentage.

    A mark before exactly three digits, as in 1,250, may also separate thousands. Such text is refused unless
    its mark is among `decimal_marks`. The `advice` is for text that is nothing like a number.

    >>> [str(read_number(text).value) for text in ("0,25", "2 1/3", "25%", "3.42e3")]
    ['1/4', '7/3', '1/4', '3420']
    >>> read_number("0.0250").digits, read_number("1/40").digits
    (3, None)
    """
    said = f"{what} is {clipped(text)!r}, which"
    if not (parts := _parts(text)):
        if _GROUPED.fullmatch(text.strip()):
            raise ModelError(f"{said} has a separator between its thousands. Leave that out, as in 12500.")
        raise ModelError(f"{said} is not a number. Write it like 1/3, 0.25 or 25%. {advice}".rstrip())
    if decimal := parts["decimal"]:
        if _ONE_GROUP.fullmatch(decimal) and (mark := decimal[-4]) not in decimal_marks:
            raise ModelError(
                f"{said} could have a decimal mark or a thousands separator. "
                f"Write it as {decimal.replace(mark, '')} or as {decimal}0."
            )
        value = Fraction(decimal.replace(",", "."))
    elif bottom := Fraction(parts["bottom"]):
        value = Fraction(parts["top"]) / bottom
        if parts["whole"] and value >= 1:
            raise ModelError(
                f"{said} is not a mixed number such as 2 1/3. Write one fraction, with no space."
            )
        value += int(parts["whole"] or 0)
    else:
        raise ModelError(f"{said} divides by 0. Put a finite number there.")
    if parts["percent"]:
        value /= 100
    return TypedNumber(-value if parts["sign"] == "-" else value, _digits(parts))


def read_float(text: str) -> tuple[float, int]:
    """A decimal as the nearest float, and its significant digits, quickly. Any other text gives (0.0, 0).

    >>> read_float("2,50%"), read_float("1/4")
    ((0.025, 3), (0.0, 0))
    """
    if not (parts := _parts(text)) or not (digits := _digits(parts)):
        return 0.0, 0
    sign, units, places, power, percent = parts.group("sign", "units", "places", "power", "percent")
    return float(f"{sign}{units}.{places or 0}e{int(power or 0) - (2 if percent else 0)}"), digits


def is_number(text: str) -> bool:
    """Whether text is written as a number. `read_number` may still refuse it, as it does 1/0 and 1,250."""
    return bool(_parts(text) or _GROUPED.fullmatch(text.strip()))


def _parts(text: str) -> re.Match[str] | None:
    if len(text) > LONGEST_TEXT:
        return None
    if not text.isascii():
        text = re.sub("[¼-¾⅐-⅞]", lambda sign: " " + unicodedata.normalize("NFKC", sign[0]), text)
        text = text.replace("\N{MINUS SIGN}", "-").replace("\N{FRACTION SLASH}", "/")
    return _NUMBER.fullmatch(text.strip())


def _digits(parts: re.Match[str]) -> int | None:
    if not parts["decimal"] or (parts["decimal"].isdigit() and not parts["percent"]):
        return None
    return len((parts["units"] + (parts["places"] or "")).lstrip("0")) or 1
