"""The pieces from which an instructor writes a question."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import sympy

from courselib.engine.errors import ModelError
from courselib.engine.inputs.numbers import simplest_fraction
from courselib.engine.inputs.residue import is_residue, without_residue
from courselib.engine.text import names
from courselib.markov.chain import MarkovChain
from courselib.questions.entries import DIGITS, NOISE, Entry, Unreadable, last_place, read_entry, unrounded
from courselib.questions.feedback import BLUE, Feedback, Judge, Mistake, Note, panel, prose, right, wrong
from courselib.questions.fingerprints import Fingerprint
from courselib.questions.forms import COLLECTIONS, Labels, Layout, form_of, in_order, spell_out, unwrap
from courselib.questions.judging import Key, Measure, NumberJudge
from courselib.questions.question import Question, Task

Condition = tuple[Callable[[Any], Any], str] | tuple[Callable[[Any], Any], str, str]


def as_task(judge: Judge, prompt: str, hints: Sequence[str], kind: str) -> Task:
    """Wrap a judge and an author's texts."""
    return Task(kind, prompt, prose(prompt), judge, lambda: list(map(prose, hints)))


def _with_solution(task: Task, key: Key, solution: str) -> Question:
    note = Note(solution, panel(prose(solution), BLUE))
    return Question(**vars(task), answer=key.answer, answer_keys=[key], _solution=lambda: note)


def equals(
    answer: Any,
    *,
    prompt: str = "",
    states: Labels = None,
    columns: Labels = None,
    measure: Measure = None,
    mistakes: Sequence[tuple[str, Any, str]] = (),
    hints: Sequence[str] = (),
    solution: str = "",
) -> Task:
    """Ask for a given value.

    Parameters
    ----------
    answer : object
        A number, formula, vector or matrix; True, False or a word; a set of states; a set of frozensets
        of states; or the `Fingerprint` of any of these.
    prompt : str
        The question. Here, in hints and in the solution, `code` and $maths$ are typeset.
    states, columns : list, optional
        Labels for a vector or matrix, so that it can also be given as a dict.
    measure : "probability", "distribution" or "count", optional
        What the numbers are: each between 0 and 1, rows that also sum to 1, or a count that is rounded up.
    mistakes : list of (name, wrong answer, message)
    hints : list of str
    solution : str

    Returns
    -------
    Question
        From a fingerprint, a `Task`, which has no `answer` or `solution`.

    Examples
    --------
    >>> added = ("added", "3/2", "Probabilities along a path multiply.")
    >>> question = equals("9/16", prompt="What is the chance of two more dry days?", mistakes=[added])
    >>> question.check(1.5)
    Not yet. Probabilities along a path multiply.
    >>> question.check(0.563)
    Correct.
    """
    if measure not in (None, "probability", "distribution", "count"):
        raise ModelError(f'measure is {measure!r}, and must be "probability", "distribution" or "count".')
    known = list(map(Mistake._make, mistakes))
    key = Key(answer, lambda: known, states, columns, measure)
    if isinstance(judge := key.judge(), NumberJudge):
        judge.targets(answer)  # so that the author hears of a fault, and not the student
        for mistake in known:
            try:
                judge.targets(mistake.answer)
            except Unreadable as misfit:
                raise ModelError(f"The mistake {mistake.name!r} is not like the answer. {misfit}") from None
    task = as_task(judge, prompt, hints, "equals")
    if isinstance(answer, Fingerprint):
        return task
    return _with_solution(task, key, solution or f"The answer is {answer}.")


def choice(
    options: Mapping[str, str],
    answer: str,
    *,
    prompt: str = "",
    why: Mapping[str, str] | None = None,
    hints: Sequence[str] = (),
    solution: str = "",
) -> Question:
    """Ask for one of several options. A choice can be guessed, so it suits quick checks and not marks.

    Parameters
    ----------
    options : dict
        `{key: text}`.
    answer : str
        The key of the right option.
    why : dict, optional
        What to tell a student who picks each key.
    prompt, hints, solution
        As for `equals`.

    Examples
    --------
    >>> question = choice({"a": "p A", "b": "A p"}, "a", why={"b": "A distribution is a row."})
    >>> question.check("B")
    Not yet. A distribution is a row.
    """
    reasons = why or {}
    if not {answer, *reasons} <= set(options):
        raise ModelError(
            f"The answer and the keys of `why` must be among the options {names(list(options))}."
        )
    keys = {spell_out(key, "word"): key for key in options}

    def judge(given: Any) -> Feedback:
        key = keys.get(spell_out(given, "word")) if isinstance(given, str) else None
        if key is None:
            raise Unreadable(f"Answer with one of {names(list(options))}.")
        return right(reasons.get(key, "")) if key == answer else wrong(reasons.get(key, "Think again."))

    listed = "\n\n".join([prompt, *(f'`"{key}"` {text}' for key, text in options.items())]).strip()
    solution = solution or f'The answer is `"{answer}"`. {reasons.get(answer, "")}'.strip()
    return _with_solution(as_task(judge, listed, hints, "choice"), Key(answer), solution)


def _judge_by(conditions: Sequence[Condition], read: Callable[[Any], Any]) -> Judge:
    if not conditions:
        raise ModelError("Give at least one condition, as (test, message), or every answer would pass.")

    def judge(answer: Any) -> Feedback:
        value = read(answer)
        for test, message, *name in conditions:
            if not test(value):
                return wrong(message, *name)
        return right()

    return judge


def _plain(answer: Any) -> Any:
    """Rebuild an answer from trusted types, so that no object of the student's takes part in a test."""
    if isinstance(answer, MarkovChain):
        return MarkovChain(answer.matrix).to_exact()
    answer = unwrap(answer)
    if isinstance(answer, Mapping):
        return {_plain(key): _plain(part) for key, part in answer.items()}
    if isinstance(answer, COLLECTIONS):
        return (tuple if isinstance(answer, tuple) else list)(map(_plain, answer))
    if form_of(answer) == "word":
        return answer if isinstance(answer, bool) else "".join(answer)
    entry = read_entry(answer)
    if entry.value.is_infinite:
        raise Unreadable("Your answer is infinite where it should not be.")
    return _meant(entry)


def _meant(entry: Entry) -> sympy.Expr:
    """Take a long decimal, such as Python's 1/3, for the fraction that it stands for."""
    if entry.number is None or (entry.digits or 0) < 12:
        return entry.value
    if abs(entry.number) < 1 and is_residue(float(entry.number)):
        return sympy.S.Zero
    simple = simplest_fraction(entry.number, 10**12)
    return sympy.Rational(simple) if simple.denominator <= 10**6 else entry.value


def satisfies(
    *conditions: Condition, states: Labels = None, prompt: str = "", hints: Sequence[str] = ()
) -> Task:
    """Ask for anything that has certain properties.

    Parameters
    ----------
    *conditions : (test, message) or (test, message, name of the mistake)
        Tried in order. A test gets the answer as plain data: lists, tuples, dicts, words, chains and exact
        SymPy numbers. The message of the first that fails is the feedback.
    states : list, optional
        For an answer with a part for each state. A test gets those as a list, however they were labelled.
    prompt, hints
        As for `equals`.

    Examples
    --------
    >>> question = satisfies((lambda p: sum(p) == 1, "Normalise it."), (lambda p: p[0] > p[1], "Too even."))
    >>> question.check(["2/3", 1 / 3]), question.check([0.5, 0.5])
    (Correct., Not yet. Too even.)
    """

    def read(answer: Any) -> Any:
        return _plain(in_order(unwrap(answer), len(states), states, "entries", 0) if states else answer)

    return as_task(_judge_by(conditions, read), prompt, hints, "satisfies")


def _exact_row(row: list[Entry], name: str) -> list[sympy.Expr]:
    """Read a row as typed if it sums to 1, or else as a row that does and that its decimals round."""
    if any(entry.number is None or entry.number < -NOISE for entry in row):
        raise Unreadable(f"That is not a transition matrix: {name} must hold numbers between 0 and 1.")
    floats = np.array([[float(min(entry.value, 2)) for entry in row]])
    pairs = zip(row, floats[0] - without_residue(floats)[0], strict=True)
    typed = [sympy.S.Zero if x.value < 0 or (x.digits and residue) else _meant(x) for x, residue in pairs]
    simple = [unrounded(x.number) if x.number and x.digits else x.value for x in row]
    plays = [last_place(x.number, max(DIGITS, x.digits)) / 2 if x.number and x.digits else 0 for x in row]
    excess = sum(typed) - 1
    if excess == 0 or sum(simple) == 1:
        return simple if excess else typed
    if abs(excess) > sum(plays) + NOISE or not any(plays):
        total = float(excess + 1) if any(plays) else excess + 1
        raise Unreadable(f"That is not a transition matrix: {name} sums to {total}, not 1.")
    return [value - excess * play / sum(plays) for value, play in zip(typed, plays, strict=True)]


def construct(
    *conditions: Condition,
    size: int | None = None,
    states: Labels = None,
    prompt: str = "",
    hints: Sequence[str] = (),
) -> Task:
    """Ask for a chain that has certain properties. Any such chain passes.

    Parameters
    ----------
    *conditions : (test, message) or (test, message, name of the mistake)
        As for `satisfies`. A test gets an exact `MarkovChain` on the states 0, 1, ...
    size : int, optional
        The number of states required.
    states : list, optional
        Their names, in order, so that the rows can also be given by name.
    prompt, hints
        As for `equals`.

    Examples
    --------
    >>> question = construct((lambda chain: not chain.is_irreducible, "It is irreducible."), size=2)
    >>> question.check([[1, 0], ["1/2", "1/2"]]), question.check([[0, 1], [1, 0]])
    (Correct., Not yet. It is irreducible.)
    """

    needed = len(states) if states else size

    def read(answer: Any) -> MarkovChain:
        rows = unwrap(answer)
        if not isinstance(rows, list | tuple | Mapping) or not rows:
            raise Unreadable("Give a transition matrix, as a list of rows, or a MarkovChain.")
        count = len(rows)
        if needed and count != needed:
            raise Unreadable(f"The chain must have {needed} states, and yours has {count}.")
        labels = states
        if labels is None and isinstance(rows, Mapping):
            is_numbered = set(map(str, rows)) == set(map(str, range(count)))
            labels = range(count) if is_numbered else tuple(rows)
        layout = Layout((count, count), labels, labels)
        entries = layout.read(rows)
        return MarkovChain(
            [_exact_row(entries[i * count : (i + 1) * count], layout.rows([i])) for i in range(count)]
        )

    return as_task(_judge_by(conditions, read), prompt, hints, "construct")
