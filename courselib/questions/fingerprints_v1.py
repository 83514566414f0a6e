"""Recognising answers by the fingerprints that release 0.1.0 printed. Nothing here may change."""

import base64
import hashlib
from dataclasses import dataclass
from fractions import Fraction

import sympy

from courselib.questions.entries import (
    DIGITS,
    NOISE,
    Entry,
    Match,
    last_place,
    may_be_rounded,
    roundings,
    unrounded,
)
from courselib.questions.sampling import constant_value, exact_decimals, whole_symbols

POINTS = (1, 2, 3, 4, 5, 7, 10, 13)


def digest(text: str, width: int) -> str:
    """Hash text to a few characters."""
    return base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode()[:width]


@dataclass(frozen=True)
class Hashed:
    """A target known by three digests: of its value to ten digits, and of its two roundings to three."""

    digests: str
    place: int
    whole: frozenset[str]
    values = ()  # digests cannot be undone

    def compare(self, given: Entry) -> Match:
        number, typed = given.number, exact_decimals(given.value)
        meant = {decimal: unrounded(Fraction(value)) for decimal, value in typed.items()}
        readings = {given.value.xreplace(typed), given.value.xreplace(meant)}
        if number is not None and given.digits and abs(number) <= NOISE:
            readings.add(sympy.S.Zero)
        if any(digest(f"{self.place} {self._spelt(value)}", 4) == self.digests[:4] for value in readings):
            return Match.EXACT
        if not number or not may_be_rounded(given):
            return Match.WRONG
        rounded, unit = roundings(number, DIGITS), last_place(number, DIGITS)
        # The digests say whether the answer is whole. If so, another whole number must be its rounding.
        may_be_whole = number.denominator > 1 or bool(given.digits and number == rounded[0])

        if (
            given.may_be_chance and 1 + Fraction(1, 2000) < number < 1.005
        ):  # not a rounding of the whole number 1
            may_be_whole = False

        def is_near(*values: Fraction) -> bool:
            texts = (f"{self.place} {value} {whole}" for value in values for whole in {False, may_be_whole})
            return any(digest(text, 4) in (self.digests[4:8], self.digests[8:]) for text in texts)

        if is_near(*rounded):
            return Match.TYPED
        nearby = (rounded[0] + step * unit for step in range(-7, 8))
        return Match.CLOSE if given.digits and is_near(*nearby) else Match.WRONG

    def _spelt(self, formula: sympy.Expr) -> str:
        if formula.is_infinite:
            return str(formula)
        exponents = whole_symbols(formula, sympy.KroneckerDelta)
        points = {symbol: self._points(str(symbol), symbol in exponents) for symbol in formula.free_symbols}
        texts: list[str | None] = []
        for trial in range(len(POINTS)):
            value = formula.subs({symbol: values[trial] for symbol, values in points.items()})
            value = value if value.is_Rational else constant_value(value)
            number = Fraction(sympy.Rational(value)) if value.is_Rational or value.is_Float else None
            texts.append(
                None if number is None else str(number if formula.is_Integer else roundings(number, 10)[1])
            )
        return str(texts)

    def _points(self, name: str, is_exponent: bool) -> list[sympy.Expr]:
        noise = hashlib.sha256(name.encode()).digest()
        order = sorted(range(8), key=lambda place: noise[place])
        if name in self.whole:
            return [sympy.Integer(POINTS[place]) for place in order]
        points = [sympy.Rational(257 * place + noise[8 + place] + 1, 257 * 8 + 7) for place in order]
        return [point.evalf(40) for point in points] if is_exponent else points  # spares exact roots
