"""Marked exercises in a notebook: the check cell, hidden tests and the summary of progress."""

import ast
import builtins
import importlib
import re
import traceback
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from types import FunctionType
from typing import Any, NamedTuple

from courselib.engine.errors import ModelError
from courselib.engine.text import as_html
from courselib.questions import plain
from courselib.questions.feedback import AMBER, BLUE, GREEN, GREY, Feedback, Note, panel, right, wrong
from courselib.questions.own import as_task
from courselib.questions.question import Task

Parts = list[tuple[str, Task]]  # each of the student's variables, with a question that it must pass
Asking = Callable[[], Iterable[tuple[str, Task]]]  # a check's function, which yields them
RESULTS: dict[str, "Verdict"] = {}  # the latest verdict on each exercise, for `progress` alone
NOT_SET_UP = "Run the set-up cells at the top first, or choose Run All Cells in the Run menu."
NOT_COUNTED = "Only checks run since the kernel started are counted. Run all cells to count every answer."
COLOURS = {"Correct": GREEN, "To look at again": AMBER, "Not answered yet": GREY, "Not checked yet": GREY}
POINTS: dict[str, float] = {}
# Each variable whose cell last ended in an error, and whether the cell had given it a value by then.
CRASHED: dict[str, bool] = {}


class NotCorrect(AssertionError):
    """Tells nbgrader that an exercise earns no marks."""

    def __init__(self, feedback: Feedback) -> None:
        super().__init__(feedback.message)
        self.feedback = feedback

    def _render_traceback_(self) -> list[str]:
        # IPython's usual traceback would quote the hidden tests.
        return [self.feedback.message]


def hidden(question: Task, *, new: bool = False) -> Task:
    """Make a question a hidden test, whose feedback shows none of its inputs.

    A `new` one is not applied to a notebook that began from release 0.1.0.
    """

    def judge(answer: Any) -> Feedback:
        feedback = question.check(answer)
        if feedback:
            return feedback
        ran_out = feedback.mistake in ("too slow", "out of memory")
        reason = "It passes the checks in the notebook, but not the further tests used for marking."
        return wrong(reason, feedback.mistake if ran_out else "hidden tests")

    return as_task(judge, "", (), "hidden and new" if new else "hidden")


class Verdict(NamedTuple):
    """What to tell the student, and the share of the exercise's points that they earn."""

    feedback: Feedback
    share: float

    def require(self) -> None:
        """Raise `NotCorrect` unless the answer is right. This is the hidden test that nbgrader sees."""
        if not self.feedback:
            raise NotCorrect(self.feedback)


def normal_id(student: object) -> str:
    """Write a student's ID without regard to case and spaces."""
    return "".join(unicodedata.normalize("NFKC", str(student)).casefold().split())


def verdict(parts: Parts, answers: Mapping[str, Any]) -> Verdict:
    """Judge each variable by its questions in turn. The notebook and the marker both ask here."""
    if not parts:
        raise ModelError('An exercise must yield at least one part, as `yield "name", question`.')
    verdicts: dict[str, Feedback] = {}
    for name, question in parts:
        if name not in answers:
            reason = f"{name} is not defined: its cell has not run, has an error, or spells it differently."
            verdicts[name] = Feedback(False, f"Not answered yet. {reason}", answered=False)
        elif verdicts.get(name, True):
            verdicts[name] = plain.check(question.marked(), answers[name])
    failures = [feedback for feedback in verdicts.values() if not feedback]
    if not failures:
        return Verdict(right(), 1)
    if len(verdicts) == 1 or not any(feedback.answered for feedback in verdicts.values()):
        return Verdict(failures[0], 0)
    lines = [f"{name}: {feedback.message.removeprefix('Not yet. ')}" for name, feedback in verdicts.items()]
    mistake = next((feedback.mistake for feedback in failures if feedback.mistake), None)
    feedback = replace(failures[0], message="\n".join(["Not yet.", *lines]), mistake=mistake, answered=True)
    return Verdict(feedback, 1 - len(failures) / len(verdicts))


def parts_of(check: Asking) -> Parts:
    """Run a check in a namespace of its own, with only `questions` and the built-in names."""
    # NumPy's C code imports through the caller's __builtins__, so the namespace must have them.
    namespace = {"questions": importlib.import_module(__package__), "__builtins__": builtins}
    return list(FunctionType(check.__code__, namespace)())


def _note_crash(result: Any) -> None:
    """Keep `CRASHED` up to date, after IPython has run a cell."""
    if result is None or not (source := result.info.raw_cell):
        return
    lines = [line for _, line in traceback.walk_tb(getattr(result.error_in_exec, "__traceback__", None))]
    try:  # the first line is in IPython's own code, and the second in the cell
        done = [node for node in ast.parse(source).body if lines[1:] and (node.end_lineno or 0) < lines[1]]
    except SyntaxError:
        done = []
    finished = _assigned(ast.unparse(ast.Module(done, [])))
    for name in _assigned(source):
        if result.success:
            CRASHED.pop(name, None)
        else:
            CRASHED[name] = name in finished


def _assigned(source: str) -> set[str]:
    """Name what a cell sets, even if it has a syntax error."""
    found = re.findall(r"(?m)^ *(?:def +(\w+)|([\w, ()]+)(?::[^=\n]*)?=(?!=))", source)
    return set(re.findall(r"\w+", " ".join(map("".join, found))))


def watch_cells() -> None:
    """Have IPython say when a cell fails, as the variables of its last run outlive the failure."""
    from IPython.core.getipython import get_ipython

    if shell := get_ipython():
        shell.events.register("post_run_cell", _note_crash)


def report(number: str, parts: Parts, namespace: Mapping[str, Any]) -> Verdict:
    """Judge a notebook's variables as a fresh run would find them, and display the feedback."""
    from IPython.display import display

    answers = {name: namespace[name] for name, _ in parts if name in namespace and CRASHED.get(name, True)}
    feedback, share = verdict(parts, answers)
    if any(name in CRASHED for name, _ in parts):
        advice = "Your cell stopped with an error. Mend it, and run it again."
        advice += " What it had worked out by then is right, and earns points." if share else ""
        feedback = replace(feedback, message=advice, answered=True)
    RESULTS[number] = Verdict(feedback, share)
    record = {
        "exercise": number,
        "correct": feedback.correct,
        "answered": feedback.answered,
        "share": share,
        "mistakes": [feedback.mistake] if feedback.mistake else [],
        "message": feedback.message,
    }
    display(feedback, metadata={"courselib": record})
    return RESULTS[number]


class Trial(NamedTuple):
    """An answer that the author lists as right or as wrong."""

    name: str
    answers: dict[str, Any]
    is_right: bool


class Check:
    """The check of an exercise in an original, and the answers on which `courselib release` tries it."""

    def __init__(self, parts: Asking, is_live: bool = False) -> None:
        self._parts, self._is_live = parts, is_live
        self.trials: list[Trial] = []

    @cached_property
    def parts(self) -> Parts:
        return list(self._parts())

    def accepts(self, answer: Any) -> Any:
        """List another right answer to the first part. As a decorator, list a right program."""
        return self._list(answer, is_right=True)

    def rejects(self, answer: Any) -> Any:
        """List a plausible wrong answer to the first part. As a decorator, list a wrong program."""
        return self._list(answer, is_right=False)

    def _list(self, answer: Any, is_right: bool) -> Any:
        name, variable = getattr(answer, "__name__", str(answer)), self.parts[0][0]
        self.trials.append(Trial(name, {variable: answer}, is_right))
        if self._is_live:
            getattr(answer, "__globals__", {})[name] = answer  # a decorator runs before recursion can work
            feedback, _ = verdict([part for part in self.parts if part[0] == variable], {variable: answer})
            remark = "as it should" if feedback.correct == is_right else "BUT SHOULD NOT"
            print(f"{name} {'passes' if feedback else 'fails'}, {remark}.")
        return answer if callable(answer) else None


def define(name: str) -> Callable[[Asking], Check]:
    """Define the check of an exercise in an original, and try it on the solution at once.

    The decorated function yields `(name of the student's variable, question)` for each part. It sees the
    givens and the solution's variables.

    Parameters
    ----------
    name : str
        The exercise's column in the marks. No other exercise may have it.

    Examples
    --------
    >>> from courselib import questions
    >>> stays = questions.given("3/4")
    >>> both_dry = stays**2
    >>> @questions.define("two_dry")
    ... def check():
    ...     yield "both_dry", questions.equals(both_dry, mistakes=[("added", 2 * stays, "Multiply.")])
    Correct.
    """

    def run(parts: Asking) -> Check:
        check = Check(parts, is_live=True)
        report(name, check.parts, parts.__globals__)
        return check

    return run


def exercise(name: str) -> Callable[[Asking], Verdict]:
    """Check an exercise at once, and display the feedback.

    The decorated function yields `(name of the student's variable, question)` for each part. It runs in a
    namespace of its own, with only `questions` and the built-in names, so nothing that a student rebinds can
    reach it. A variable that does not exist counts as not answered.

    Parameters
    ----------
    name : str
        The exercise's number, such as "1.3".

    Examples
    --------
    >>> from courselib import questions
    >>> both_dry = "9/16"
    >>> @questions.exercise("1.1")
    ... def check():
    ...     yield "both_dry", questions.equals(0.75**2)
    Correct.
    >>> check.require()
    """

    def run(parts: Asking) -> Verdict:
        watch_cells()
        return report(name, parts_of(parts), parts.__globals__)

    return run


def _standing(number: str) -> str:
    if number not in RESULTS:
        return "Not checked yet"
    feedback = RESULTS[number].feedback
    return "Correct" if feedback else "To look at again" if feedback.answered else "Not answered yet"


def progress(points: Mapping[str, float] = POINTS) -> Note:
    """Sum up the exercises, as their check cells last found them.

    Parameters
    ----------
    points : dict, optional
        `{exercise: points}` for the whole set. A released notebook knows its own.

    Examples
    --------
    >>> progress({"30.1": 1, "30.2": 3})
    0 of 4 points so far, from 0 of 2 exercises.
    Not checked yet: 30.1, 30.2
    Only checks run since the kernel started are counted. Run all cells to count every answer.
    """
    if not points:
        return Note(NOT_SET_UP, panel(NOT_SET_UP, GREY))
    standings = {name: _standing(name) for name in points}
    groups = {state: [name for name in points if standings[name] == state] for state in COLOURS}
    earned = round(sum(points[name] * RESULTS[name].share for name in points if name in RESULTS), 2)
    total, solved = sum(points.values()), len(groups["Correct"])
    headline = f"{earned:g} of {total:g} points so far, from {solved} of {len(points)} exercises."
    lines = [f"{state}: {', '.join(members)}" for state, members in groups.items() if members]
    if groups["Not checked yet"]:
        lines.append(NOT_COUNTED)
    bar = "".join(
        f'<span style="flex:{points[name]:g};background:rgba({COLOURS[state]},0.45)">{as_html(name)}</span>'
        for name, state in standings.items()
    )
    body = f'<b>{headline}</b><div style="display:flex;gap:2px;margin:0.4em 0;text-align:center">{bar}</div>'
    body += "".join(f"<div>{as_html(line)}</div>" for line in lines)
    return Note("\n".join([headline, *lines]), panel(body, BLUE))
