"""Deciding whether an answer is right, and if not, which wrong method gives it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from courselib.questions.entries import Entry, Known, Match, Unreadable
from courselib.questions.feedback import Feedback, Judge, Mistake, right, wrong
from courselib.questions.fingerprints import FINE, Fingerprint, Hashed, digest
from courselib.questions.forms import Labels, Layout, form_of, spell_out

Targets = Sequence[Known | Hashed]

CLOSE = wrong(
    "That is close, but it needs more digits: give at least three correct significant digits, or a fraction.",
    "more digits",
)
AMBIGUOUS = wrong(
    "A common wrong method gives those digits too. Give more digits, or a fraction.", "more digits"
)


def agreement(targets: Targets, given: Sequence[Entry]) -> Match:
    """Grade an answer by its worst entry."""
    worst = Match.EXACT
    for target, entry in zip(targets, given, strict=True):
        worst = min(worst, target.compare(entry))
        if worst is Match.WRONG:
            break
    return worst


@dataclass
class NumberJudge:
    """Judges a number, formula, vector or matrix.

    `mistakes` is called only once an answer is not exactly right, as working them out takes time.
    """

    answer: Any
    layout: Layout
    mistakes: Callable[[], Sequence[Mistake]]
    advice: str = ""

    def __post_init__(self) -> None:
        self.truth = self.targets(self.answer)

    def targets(self, answer: Any) -> Targets:
        """Read a reference answer, right or wrong."""
        if isinstance(answer, Fingerprint):
            return answer.targets()
        is_single = not self.layout.shape
        return [
            Known(entry, is_single and bool(entry.value.is_Integer)) for entry in self.layout.read(answer)
        ]

    @cached_property
    def rivals(self) -> list[tuple[Mistake, Targets]]:
        """The wrong methods that this question can tell from the right one."""
        found = []
        for mistake in self.mistakes():
            hashed = isinstance(mistake.answer, Fingerprint)
            with suppress(Unreadable):  # a wrong method can end in NaN
                if hashed or agreement(self.truth, self.layout.read(mistake.answer)) is not Match.EXACT:
                    found.append((mistake, self.targets(mistake.answer)))
        return found

    def __call__(self, answer: Any) -> Feedback:
        return self.weigh(self.layout.read(answer), self.truth)

    def weigh(self, given: list[Entry], truth: Targets) -> Feedback:
        """Judge the entries of an answer against a right answer."""
        match = agreement(truth, given)
        if match is Match.EXACT:
            return right()
        scores = [(agreement(targets, given), mistake) for mistake, targets in self.rivals]
        rival_match, rival = max(scores, key=lambda score: score[0], default=(Match.WRONG, None))
        if match >= Match.ROUNDED:
            if rival_match < Match.TYPED:
                return right()
            if rival_match < Match.EXACT or max(entry.digits or 0 for entry in given) < FINE:
                return AMBIGUOUS
        if rival and rival_match > match and (rival_match > Match.CLOSE or any(x.digits for x in given)):
            return wrong(rival.message, rival.name)
        return CLOSE if match is Match.CLOSE else self.explain(given, truth)

    def explain(self, given: list[Entry], truth: Targets) -> Feedback:
        """Say what can be said of an answer that no known method gives."""
        shape = self.layout.shape
        if len(shape) == 2 and shape[0] == shape[1]:
            transposed = [entry for column in range(shape[1]) for entry in given[column :: shape[1]]]
            if agreement(truth, transposed) >= Match.ROUNDED:
                return wrong("Your rows and columns are the wrong way round.", "transposed")
        pairs = enumerate(zip(truth, given, strict=True))
        faults = [place for place, (target, entry) in pairs if target.compare(entry) < Match.ROUNDED]
        if any(given[place].value.is_infinite for place in faults):
            reason = "Your answer is infinite where it should not be."
        elif len(faults) < len(given):
            reason = f"Some of it is right. Look again at {self.layout.places(faults)}."
        else:
            reason = "That is not the answer."
        return wrong(f"{reason} {self.advice}".strip())


@dataclass
class LabelJudge:
    """Judges a word, a set of states or groups of states."""

    answer: Any
    states: Labels
    mistakes: Callable[[], Sequence[Mistake]]
    advice: str = ""

    def __call__(self, answer: Any) -> Feedback:
        form = self.answer.form if isinstance(self.answer, Fingerprint) else form_of(self.answer)
        given = spell_out(answer, form, self.states)

        def matches(reference: Any) -> bool:
            if isinstance(reference, Fingerprint):
                return reference.digests == digest(given, len(reference.digests))
            return spell_out(reference, form, self.states) == given

        if matches(self.answer):
            return right()
        for mistake in self.mistakes():
            if matches(mistake.answer):
                return wrong(mistake.message, mistake.name)
        return wrong(f"That is not the answer. {self.advice}".strip())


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
