"""One number or formula of an answer, and how well it agrees with another."""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from enum import IntEnum
from fractions import Fraction
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import sympy

from courselib.engine.errors import ModelError
from courselib.engine.inputs.numbers import simplest_fraction
from courselib.engine.inputs.typed import read_number
from courselib.questions.sampling import UNDERFLOW, Ranges, constant_value, ranges_of, samples, trials_at_zero

DIGITS = 3
NOISE = Fraction(1, 10**9)  # the error put down to floating point: relative, or absolute beside zero
LAST_BITS = Fraction(1, 10**13)
SINGLE_PRECISION = Fraction(1, 10**6)
VANISHING = Fraction(1, 200)  # what rounds to 0.00


class Unreadable(ModelError):
    """The answer has the wrong form. The message is for the student."""


def why_unreadable(error: Exception) -> str:
    """What to tell a student whose answer raised this as it was read."""
    if isinstance(error, Unreadable):
        return str(error)
    return f"Your answer could not be read ({type(error).__name__}). Check the form asked for."


class Match(IntEnum):
    """How well an entry agrees with its target, from worst to best."""

    WRONG = 0
    LATER = 1  # a formula that holds from 1 on, but not at 0
    CLOSE = 2  # a decimal that is short of digits
    ROUNDED = 3  # to three significant digits
    TYPED = 4  # to every digit that was given, and at least three
    EXACT = 5


@dataclass(frozen=True)
class Entry:
    """A number, infinity or formula. `digits` counts a decimal's significant digits, else is None."""

    value: sympy.Expr
    digits: int | None = None
    may_be_chance: bool = True
    may_round_whole: bool = True  # whether it may stand for a whole number that it does not equal

    @cached_property
    def number(self) -> Fraction | None:
        """The value, if it is a finite number."""
        return Fraction(self.value) if self.value.is_Rational else None


def read_entry(given: Any) -> Entry:
    """Read one entry. Text is parsed as a number, and never evaluated."""
    if isinstance(given, np.ndarray) and given.ndim == 0:
        given = given[()]
    if isinstance(given, complex | np.complexfloating) and abs(complex(given).imag) <= 1e-12:
        given = given.real  # as numpy.linalg.eig returns real answers
    if isinstance(given, float | np.floating | sympy.Float | Decimal):
        return _read_float(float(given))
    if isinstance(given, str):
        return _read_text(given.strip())
    if isinstance(given, int | np.integer | Fraction) and not isinstance(given, bool):
        return Entry(sympy.Rational(int(given.numerator), int(given.denominator)))
    if isinstance(given, sympy.Expr) and not given.is_Matrix:
        return _read_expression(given)
    if given is None or given is ...:
        raise Unreadable("Part of the answer is still blank.")
    raise Unreadable(f"A number was expected where your answer has a value of type {type(given).__name__}.")


def _read_float(given: float) -> Entry:
    if math.isnan(given):
        raise Unreadable("Your answer holds NaN, which usually comes from dividing zero by zero.")
    if math.isinf(given):
        return Entry(sympy.oo if given > 0 else -sympy.oo)
    decimal = Decimal(repr(given)).normalize(Context(prec=17))  # not the precision that the student set
    return Entry(sympy.Rational(*decimal.as_integer_ratio()), len(decimal.as_tuple().digits))


def _read_text(text: str) -> Entry:
    if not text:
        raise Unreadable("Part of the answer is still blank.")
    if text.lower() in ("inf", "infinity", "oo", "∞"):
        return Entry(sympy.oo)
    try:
        value, digits = read_number(text, "Your answer")
    except ModelError as error:
        raise Unreadable(str(error)) from None
    return Entry(sympy.Rational(value), digits)


def _read_expression(given: sympy.Expr) -> Entry:
    if given.is_Rational or given.free_symbols or given in (sympy.oo, -sympy.oo):
        return Entry(given)
    value = constant_value(given)
    if not (value.is_Rational or value.is_Float):
        raise Unreadable("Your answer holds something that is not a real number.")
    return Entry(sympy.Rational(value), 30)


def last_place(number: Fraction, digits: int) -> Fraction:
    """Give one unit in the last of a number's first `digits` significant digits."""
    power = round(math.log10(abs(number.numerator) or 1) - math.log10(number.denominator))
    return Fraction(10) ** (power - digits + (1 if abs(number) >= Fraction(10) ** power else 0))


def roundings(number: Fraction, digits: int) -> tuple[Fraction, Fraction]:
    """Round to significant digits, with a tie going down and with it going up."""
    unit = last_place(number, digits)
    half = Fraction(1, 2)
    return math.ceil(number / unit - half) * unit, math.floor(number / unit + half) * unit


def unrounded(number: Fraction) -> sympy.Rational:
    """Find the simplest fraction that a decimal may be a rounding of: 0.333 stands for 1/3."""
    return sympy.Rational(simplest_fraction(number, round(2 * abs(number) / last_place(number, DIGITS))))


def may_be_rounded(entry: Entry) -> bool:
    """Tell whether an entry can be a rounding: a decimal, or a whole number of three digits or more."""
    return entry.digits is not None or bool(entry.value.is_Integer and abs(entry.value) >= 100)


class Target(Protocol):
    """One entry of a reference answer."""

    @property
    def values(self) -> Sequence[float]:
        """The values at the trial points. A fingerprint shows none until an entry has come near it."""

    def compare(self, given: Entry) -> Match:
        """Grade an entry against this target."""


@dataclass(frozen=True)
class Sampled:
    """A target known by its values at the trial points, with NaN where it has none to trust."""

    values: list[float]
    ranges: Ranges

    @classmethod
    def of(cls, formula: sympy.Expr) -> "Sampled":
        """Sample a reference formula."""
        values, noise = [], float(NOISE)
        for value, error in samples(formula, {}):
            if abs(value) <= error <= noise:
                values.append(0.0)
            else:
                values.append(value.real if error + abs(value.imag) <= noise * abs(value) / 4 else math.nan)
        return cls(values, ranges_of(formula))

    def compare(self, given: Entry) -> Match:
        noise = float(NOISE)
        defined = [(trial, value) for trial, value in enumerate(self.values) if math.isfinite(value)]

        def agrees(digits: int | None, excused: Container[int] = ()) -> bool:
            found = samples(given.value, self.ranges, digits)
            return all(
                abs(found[trial].value - value) <= found[trial].error + noise * (abs(value) or 1)
                for trial, value in defined
                if trial not in excused
            )

        # An overflow or 0/0 proves nothing either way, so enough trials must be free of them.
        exact = samples(given.value, self.ranges)
        telling = sum(exact[trial].error <= 1e-6 * (abs(value) or 1) for trial, value in defined)
        if 3 * telling <= len(defined):
            return Match.WRONG
        if agrees(None):
            return Match.EXACT
        if agrees(DIGITS):
            return Match.TYPED
        if agrees(DIGITS, trials_at_zero(self.ranges)):
            return Match.LATER
        return Match.CLOSE if agrees(DIGITS - 1) else Match.WRONG


@dataclass(frozen=True)
class Known:
    """A target whose value is at hand."""

    entry: Entry

    @cached_property
    def sampled(self) -> Sampled:
        """The target as a formula."""
        return Sampled.of(self.entry.value)

    @property
    def values(self) -> list[float]:
        return self.sampled.values

    def compare(self, given: Entry) -> Match:
        if given.number is not None and self.entry.number is not None:
            return self._compare_numbers(given, given.number, self.entry.number)
        if given.value == self.entry.value:
            return Match.EXACT
        return self.sampled.compare(given)

    def _compare_numbers(self, given: Entry, number: Fraction, truth: Fraction) -> Match:
        error = abs(number - truth)
        # A float's last bits must not decide whether the answer is a whole number.
        is_whole = abs(truth - round(truth)) <= (LAST_BITS * abs(truth) if self.entry.digits else 0)
        both_whole = is_whole and number.denominator == 1
        is_binary = number.denominator.bit_count() == 1 and 40 < number.numerator.bit_length() <= 53
        is_float = given.digits or is_binary  # Fraction(0.1) is a float in all but name
        is_noisy = self.entry.digits or (is_float and not both_whole)
        if error <= (NOISE * (abs(truth) or bool(is_float)) if is_noisy else 0):
            return Match.EXACT
        if number == 0 and error < UNDERFLOW:  # no float can show so small a number
            return Match.ROUNDED
        if truth == 0 or not may_be_rounded(given) or (truth.denominator == 1 and not given.may_round_whole):
            return Match.WRONG
        digits, slack = given.digits or 0, (1 + NOISE) / 2  # a tie may be rounded either way
        # Rounding takes nothing from below 1 to above it, and neither 0.996 nor 1.004 is certainty.
        is_past_one = truth < 1 < number - SINGLE_PRECISION
        if given.may_be_chance and (is_past_one or (is_whole and round(truth) == 1 and 2000 * error > 1)):
            return Match.CLOSE if digits and number < 1 and error <= VANISHING else Match.WRONG
        if (digits or not both_whole) and error <= slack * last_place(truth, max(DIGITS, digits)):
            return Match.TYPED
        unit = last_place(truth, DIGITS)
        alike = error <= slack * unit or set(roundings(number, DIGITS)) & set(roundings(truth, DIGITS))
        if alike and not both_whole:
            return Match.ROUNDED
        if not digits or (both_whole and digits >= DIGITS):
            return Match.WRONG
        if number == 0:
            return Match.CLOSE if error < VANISHING else Match.WRONG
        reach = max(unit, last_place(truth, digits) / 2, abs(truth) / (50 if digits < DIGITS else 200))
        return Match.CLOSE if error <= reach else Match.WRONG
