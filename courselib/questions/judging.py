"""Deciding whether an answer is right, and if not, which wrong method gives it."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

import numpy as np

from courselib.engine.text import names
from courselib.questions.entries import (
    NOISE,
    SINGLE_PRECISION,
    VANISHING,
    Entry,
    Known,
    Match,
    Target,
    Unreadable,
)
from courselib.questions.feedback import Feedback, Judge, Mistake, right, wrong
from courselib.questions.fingerprints import Fingerprint
from courselib.questions.forms import Labels, Layout, form_of, namer, spell_out, unwrap

Targets = Sequence[Target]
Measure = Literal["probability", "distribution", "count"] | None

ENOUGH_DIGITS = 10
AMBIGUOUS = wrong(
    "A common wrong method gives those digits too. Give more digits, or a fraction.", "more digits"
)


@dataclass(frozen=True)
class Key:
    """An answer key: all that is needed to judge one form of an answer, or to seal it for a notebook.

    `mistakes` is called only once an answer is not exactly right, as working them out takes time.
    `advice` is for an answer that none of them gives. The rest are as for `equals`.
    """

    answer: Any
    mistakes: Callable[[], Sequence[Mistake]] = list
    states: Labels = None
    columns: Labels = None
    measure: Measure = None
    advice: str = ""

    @property
    def form(self) -> str:
        return self.answer.form if isinstance(self.answer, Fingerprint) else form_of(self.answer)

    def judge(self) -> "NumberJudge | LabelJudge":
        return NumberJudge(self) if self.form == "numbers" else LabelJudge(self)


def agreement(targets: Targets, given: Sequence[Entry]) -> Match:
    """Grade an answer by its worst entry."""
    worst = Match.EXACT
    for target, entry in zip(targets, given, strict=True):
        worst = min(worst, target.compare(entry))
        if worst is Match.WRONG:
            break
    return worst


def _coincide(first: Targets, second: Targets) -> bool:
    """Tell whether two answers, both near the given one, are too alike for any decimal to tell apart."""
    return all(
        a.values and b.values and np.allclose(a.values, b.values, rtol=float(NOISE), atol=0, equal_nan=True)
        for a, b in zip(first, second, strict=True)
    )


def _is_shuffled(truth: Targets, given: Sequence[Entry]) -> bool:
    spare = list(given)
    for target in truth:
        found = next((entry for entry in spare if target.compare(entry) >= Match.ROUNDED), None)
        if found is None:
            return False
        spare.remove(found)
    return True


def _falls_short(count: Entry, truth: Target) -> bool:
    return count.number is not None and truth.compare(Entry(count.value // 1 + 1)) is Match.EXACT


class NumberJudge:
    """Judges a number, formula, vector or matrix."""

    def __init__(self, key: Key) -> None:
        outline = key.answer.outline if isinstance(key.answer, Fingerprint) else key.answer
        self.key, self.layout = key, Layout.of(outline, key.states, key.columns)

    def targets(self, answer: Any) -> Targets:
        """Read a reference answer, right or wrong."""
        if isinstance(answer, Fingerprint):
            return answer.targets(self.layout)
        return [Known(entry) for entry in self.layout.read(answer)]

    @cached_property
    def truth(self) -> Targets:
        """The right answer. It is read late, as practice throws most of its candidates away."""
        return self.targets(self.key.answer)

    @cached_property
    def rivals(self) -> list[tuple[Mistake, Targets]]:
        """The wrong methods, and what each gives."""
        found = []
        for mistake in self.key.mistakes():
            with suppress(Unreadable):  # a wrong method can end in NaN
                found.append((mistake, self.targets(mistake.answer)))
        return found

    def __call__(self, answer: Any) -> Feedback:
        return self.weigh(self.layout.read(answer), self.truth)

    def weigh(self, given: list[Entry], truth: Targets) -> Feedback:
        """Judge the entries of an answer against a right answer."""
        if any(not -VANISHING <= (entry.number or 0) <= 1 + VANISHING for entry in given):
            given = [replace(entry, may_be_chance=False) for entry in given]  # so 1.002 is a rounding of 1
        if self.key.measure == "count":
            given = [replace(entry, may_round_whole=False) for entry in given]
        match = Match.WRONG if self._impossible(given) else agreement(truth, given)
        if match is Match.EXACT:
            return right()
        if match is Match.LATER:
            return wrong(
                "That holds from 1 on, but not at 0. Give 0 a case of its own, with sympy.Piecewise.",
                "wrong at 0",
            )
        rival_match, rival = Match.WRONG, None
        for mistake, targets in self.rivals:
            score = agreement(targets, given)
            if score > rival_match and not (match >= Match.ROUNDED and _coincide(truth, targets)):
                rival_match, rival = score, mistake
        if match >= Match.ROUNDED:
            if rival_match < Match.TYPED:
                return right()
            if rival_match < Match.EXACT or max(entry.digits or 0 for entry in given) < ENOUGH_DIGITS:
                return AMBIGUOUS
        if rival and rival_match > match:
            return wrong(rival.message, rival.name)
        if match is not Match.CLOSE:
            return self.explain(given, truth)
        where = f" in {self.layout.places(self._faults(given, truth))}" if len(given) > 1 else ""
        return wrong(
            f"That is close, but not right to three significant digits{where}. "
            "Keep more digits as you work, or use fractions.",
            "more digits",
        )

    def _impossible(self, given: list[Entry]) -> list[int]:
        """Find the probabilities that lie outside [0, 1]."""
        if self.key.measure not in ("probability", "distribution"):
            return []
        numbers = enumerate(entry.number or 0 for entry in given)
        return [place for place, number in numbers if not -NOISE <= number <= 1 + SINGLE_PRECISION]

    @staticmethod
    def _faults(given: list[Entry], truth: Targets) -> list[int]:
        return [place for place, entry in enumerate(given) if truth[place].compare(entry) < Match.ROUNDED]

    def explain(self, given: list[Entry], truth: Targets) -> Feedback:
        """Say what can be said of an answer that no known method gives."""
        shape, places = self.layout.shape, self.layout.places
        if outside := self._impossible(given):
            where = f" Look again at {places(outside)}." if len(given) > 1 else ""
            return wrong(f"A probability lies between 0 and 1.{where}")
        if len(shape) == 2 and shape[0] == shape[1]:
            transposed = [entry for column in range(shape[1]) for entry in given[column :: shape[1]]]
            if agreement(truth, transposed) >= Match.ROUNDED:
                return wrong("Your rows and columns are the wrong way round.", "transposed")
        faults = self._faults(given, truth)
        if 1 < len(faults) <= 100 and _is_shuffled([truth[i] for i in faults], [given[i] for i in faults]):
            return wrong(f"The numbers are right, but some are swapped: see {places(faults)}.", "swapped")
        if self.key.measure == "count" and all(_falls_short(given[i], truth[i]) for i in faults):
            return wrong("That falls just short. A count of steps must be rounded up.", "not rounded up")
        if any(given[place].value.is_infinite for place in faults):
            reason = "Your answer is infinite where it should not be."
        elif len(given) == 1:
            reason = "That is not the answer."
        else:
            opening = "Some of it is right." if len(faults) < len(given) else "That is not the answer."
            reason = f"{opening} Look again at {places(faults)}."
        return self.with_advice(reason, given)

    def with_advice(self, reason: str, given: list[Entry]) -> Feedback:
        return wrong(" ".join(filter(None, [reason, self._about_sums(given), self.key.advice])))

    def _about_sums(self, given: list[Entry]) -> str:
        """Point out distributions that do not sum to 1, if there are any."""
        if self.key.measure != "distribution" or any(entry.number is None for entry in given):
            return ""
        totals = np.reshape([entry.number for entry in given], (-1, *self.layout.shape[-1:])).sum(axis=-1)
        play = VANISHING if any(entry.digits for entry in given) else Fraction(0)
        if not (rows := np.flatnonzero(abs(totals - 1) > play).tolist()):
            return ""
        where = self.layout.rows(rows) if len(self.layout.shape) == 2 else "yours"
        return f"A distribution sums to one, and {where} {'does' if len(rows) == 1 else 'do'} not."


@dataclass
class LabelJudge:
    """Judges a word, a set of states or groups of states."""

    key: Key

    def __call__(self, answer: Any) -> Feedback:
        form, states = self.key.form, self.key.states
        given = spell_out(answer, form, states)

        def matches(reference: Any) -> bool:
            if isinstance(reference, Fingerprint):
                return reference.spells(answer)
            return spell_out(reference, form, states) == given

        if matches(self.key.answer):
            return right()
        for mistake in self.key.mistakes():
            if matches(mistake.answer):
                return wrong(mistake.message, mistake.name)
        if form == "groups" and states is not None:
            name = namer(states)
            counts = Counter(name(state) for group in unwrap(answer) for state in unwrap(group))
            if misplaced := [state for state in states if counts[name(state)] > 1]:
                return wrong(f"A state can be listed only once. Look again at {names(misplaced)}.")
        return wrong(f"That is not the answer. {self.key.advice}".strip())


def first_readable(*judges: Judge) -> Judge:
    """Judge by whichever of several layouts the answer has. If it has none, the first one objects."""

    def judge(answer: Any) -> Feedback:
        objections = []
        for candidate in judges:
            try:
                return candidate(answer)
            except Unreadable as objection:
                objections.append(objection)
        raise objections[0]

    return judge
