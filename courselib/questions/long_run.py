"""Judging distributions of the long run, where scale is a common slip and several answers may be right."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

from courselib.engine.labelled import Vector
from courselib.questions.entries import DIGITS, NOISE, Entry, Known, Match, last_place, read_entry
from courselib.questions.feedback import Feedback, wrong
from courselib.questions.judging import Key, NumberJudge, Targets, agreement
from courselib.questions.sampling import samples

RIGHT_EIGENVECTOR = (
    "That comes from the right eigenvector, A x = x, which a constant vector solves for every chain. "
    "A distribution is a row: solve π A = π, with one equation for each column of A."
)
NOT_NORMALISED = "The proportions are right, but a distribution sums to one: divide by the total."


def _normalised(given: list[Entry], width: int) -> list[Entry] | None:
    """Scale each row to sum to 1. Give None if that is impossible, or if they already do."""
    rows = np.array([entry.value for entry in given]).reshape(-1, width)
    totals = [sympy.cancel(total) for total in rows.sum(axis=1)]
    if any(total == 0 or total.has(sympy.oo, -sympy.oo, sympy.nan) for total in totals):
        return None
    if all(total.is_number and abs(total - 1) < 0.005 for total in totals):
        return None
    return [Entry(value / total, DIGITS) for row, total in zip(rows, totals, strict=True) for value in row]


class DistributionJudge(NumberJudge):
    """Judges rows that must each sum to 1.

    `extremes` holds a stationary distribution for each closed class. Any mixture of them is right.
    """

    def __init__(self, key: Key, extremes: Sequence[Vector] = ()) -> None:
        super().__init__(key)
        self.extremes = extremes

    def __call__(self, answer: Any) -> Feedback:
        given = self.layout.read(answer)
        feedback = self.weigh(given, self._nearest(given))
        if feedback or feedback.mistake not in (None, "more digits"):
            return feedback
        width = self.layout.shape[-1]
        if scaled := _normalised(given, width):
            if agreement(self._nearest(scaled), scaled) >= Match.CLOSE and not feedback.mistake:
                return wrong(NOT_NORMALISED, "not normalised")
            if agreement([Known(Entry(sympy.Rational(1, width)))] * len(scaled), scaled) is Match.EXACT:
                return wrong(RIGHT_EIGENVECTOR, "right eigenvector")
        return feedback

    def explain(self, given: list[Entry], truth: Targets) -> Feedback:
        """Point to entries only if there is just one answer for them to differ from."""
        if len(self.extremes) > 1:
            return self.with_advice("That is not a stationary distribution.", given)
        return super().explain(given, truth)

    def _nearest(self, given: list[Entry]) -> Targets:
        """Find the right answer that the student most likely means."""
        if len(self.extremes) < 2 or any(entry.value.is_infinite for entry in given):
            return self.truth
        extremes = [self.layout.read(extreme) for extreme in self.extremes]
        classes = [
            [(x, p) for x, p in zip(given, extreme, strict=True) if p.value != 0] for extreme in extremes
        ]
        shares = [sympy.Add(*(x.value for x, _ in pairs)) for pairs in classes]
        if sum(shares) == 0 or not _can_be_weights(shares):
            return self.truth
        inexact = any(entry.digits for entry in [*given, *extremes[0]])

        def mixture(weights: list[Any]) -> Targets:
            mixed = np.array(weights) @ np.array([[p.value for p in extreme] for extreme in extremes])
            return [Known(Entry(read_entry(value).value, 17 if inexact else None)) for value in mixed]

        candidates = [mixture([share / sum(shares) for share in shares])]
        if weights := _weights_behind_rounding(classes):
            candidates.append(mixture(weights))
        return max(candidates, key=lambda targets: agreement(targets, given))


def _can_be_weights(shares: list[sympy.Expr]) -> bool:
    """Tell whether none is negative: for formulas, at some trial values of their symbols."""
    trials = zip(*(samples(share, {}) for share in shares), strict=True)
    return any(all(value.real >= -NOISE and error < 1 for value, error in trial) for trial in trials)


def _weights_behind_rounding(classes: list[list[tuple[Entry, Entry]]]) -> list[sympy.Rational] | None:
    """Find class weights, summing to 1, that would round to the given entries, if there are any."""
    lows, highs = [], []
    for pairs in classes:
        bounds = []
        for given, share in pairs:
            if given.number is None or share.number is None:
                return None
            play = last_place(given.number, DIGITS) / 2 if given.digits and given.number else Fraction(0)
            bounds.append(((given.number - play) / share.number, (given.number + play) / share.number))
        lows.append(max(low for low, _ in bounds))
        highs.append(min(high for _, high in bounds))
    if not sum(lows) <= 1 <= sum(highs) or lows == highs:
        return None
    along = (1 - sum(lows)) / (sum(highs) - sum(lows) or 1)
    return [sympy.Rational(low + along * (high - low)) for low, high in zip(lows, highs, strict=True)]
