"""Trying a student's function on hard inputs."""

import contextlib
import copy
import io
import os
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from courselib.errors import ModelError
from courselib.questions.entries import Unreadable
from courselib.questions.feedback import UNANSWERED, Feedback, Mistake, right, wrong
from courselib.questions.forms import Layout, form_of, spell_out, unwrap
from courselib.questions.own import as_task
from courselib.questions.question import Task

SECONDS = 5.0  # of processor time for one call
TOLERANCE = 1e-6
LIBRARY = f"{Path(__file__).parents[1]}{os.sep}"


class Stop(BaseException):
    """Ends a call. It is no `Exception`, so that the student's own `except Exception` lets it through."""


class Watch:
    """A trace function that stops a call which runs too long, or which borrows the routine to be written."""

    def __init__(self, function: Callable[..., Any], forbidden: Sequence[str]) -> None:
        self.home = getattr(function, "__globals__", None)
        self.forbidden = forbidden
        self.deadline = time.process_time() + SECONDS
        self.events = 0
        self.verdict: Feedback | None = None

    def __call__(self, frame: FrameType, event: str, _: object) -> "Watch | None":
        if event == "call":
            package, name = str(frame.f_globals.get("__name__")).partition(".")[0], frame.f_code.co_name
            is_ours = frame.f_code.co_filename.startswith(LIBRARY)
            if is_ours or (name in self.forbidden and package in ("numpy", "scipy", "sympy")):
                used = "courselib" if is_ours else name
                self.stop(f"Your function calls {used}. The task is to write it yourself.", "library call")
        self.events += 1
        if self.events % 1000 == 0 and time.process_time() > self.deadline:
            self.stop(f"Your function was still running after {SECONDS:g} seconds.", "too slow")
        # Following every line of NumPy or SymPy would only slow them down.
        return self if frame.f_globals is self.home else None

    def stop(self, reason: str, mistake: str) -> None:
        """End the call."""
        self.verdict = wrong(reason, mistake)
        raise Stop


def _call(
    function: Callable[..., Any], arguments: tuple, forbidden: Sequence[str]
) -> tuple[Any, Feedback | None]:
    """Call a student's function quietly, and give its result or what went wrong."""
    watch, previous = Watch(function, forbidden), sys.gettrace()
    # nbgrader gives no marks to a cell that writes to stderr, be it only a warning.
    with (
        warnings.catch_warnings(action="ignore"),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
    ):
        sys.settrace(watch)
        try:
            result, failure = function(*arguments), None
        except (Stop, SystemExit, Exception) as error:
            result, failure = None, error
        finally:
            was_watched = sys.gettrace() is watch
            sys.settrace(previous)
    if watch.verdict is not None:
        return None, watch.verdict
    if failure is not None:
        return None, _explain_error(failure, watch.home)
    return result, None if was_watched else wrong("Your function switched off the check's tracing.", "error")


def _explain_error(error: BaseException, home: object) -> Feedback:
    if isinstance(error, NotImplementedError):
        return UNANSWERED
    if isinstance(error, MemoryError):
        return wrong("Your function ran out of memory.", "out of memory")
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_globals is home]
    where = f" at line {lines[-1]} of its cell" if lines else ""
    return wrong(
        f"Your function raised {type(error).__name__}{where}: {str(error)[:200].rstrip('.')}.", "error"
    )


def _same(result: Any, expected: Any, tolerance: float) -> bool:
    form = form_of(expected)
    if form != "numbers":
        return spell_out(result, form) == spell_out(expected, form)
    layout = Layout.of(expected)
    given, truth = ([float(entry.value) for entry in layout.read(side)] for side in (result, expected))
    return bool(np.allclose(given, truth, rtol=tolerance, atol=tolerance))


def _show(value: Any) -> str:
    if isinstance(value, np.ndarray):
        text = np.array2string(value, precision=4, suppress_small=True, separator=", ", threshold=100)
    else:
        text = f"{value:.6g}" if isinstance(value, float) else repr(unwrap(value))
    return "\n".join(f"  {line}" for line in text[:1000].split("\n"))


def _size(arguments: tuple) -> tuple[int, float]:
    """Order cases by how many entries they have, then by their counts, such as a number of steps."""
    entries = sum(np.size(np.array(argument, dtype=object)) for argument in arguments)
    return entries, sum(argument for argument in arguments if isinstance(argument, int))


def function(
    reference: Callable[..., Any] | None,
    cases: Mapping[str, tuple],
    *,
    verify: Callable[..., str | None] | None = None,
    mistakes: Sequence[tuple[str, Callable[..., Any], str]] = (),
    forbid: Sequence[str] = (),
    tolerance: float = TOLERANCE,
    prompt: str = "",
    hints: Sequence[str] = (),
) -> Task:
    """Ask for a function. It is tried on every case, and the smallest that fails is shown.

    A function that calls `courselib` is refused, so the reference can be the library's own routine.

    Parameters
    ----------
    reference : callable or None
        Gives the right result for a case.
    cases : dict
        `{description: tuple of arguments}`. See `hard_chains`.
    verify : callable, optional
        In place of a reference: `verify(result, *arguments)` says what is wrong, or returns None.
    mistakes : list of (name, wrong function, message)
    forbid : list of str
        Routines of NumPy, SciPy or SymPy that may not be called either.
    tolerance : float
        The error allowed in a result, relative and absolute.
    prompt, hints
        As for `equals`.

    Examples
    --------
    >>> from courselib import questions
    >>> cases = {name: (A,) for name, A in questions.hard_chains().items()}
    >>> question = questions.function(lambda A: A @ A, cases)
    >>> question.check(lambda A: A.dot(A)).correct, question.check(lambda A: A**2).correct
    (True, False)
    """
    if (reference is None) == (verify is None):
        raise ModelError("Give either a reference function or verify=, so that results can be judged.")
    if not cases or not all(isinstance(arguments, tuple) for arguments in cases.values()):
        raise ModelError("Give at least one case, each as a tuple of arguments: {'the flip': (A,)}.")
    ordered = sorted(cases.items(), key=lambda case: _size(case[1]))

    def fault(result: Any, arguments: tuple) -> Feedback | None:
        try:
            if verify is not None and not (complaint := verify(result, *arguments)):
                return None
            if reference is not None and _same(result, reference(*arguments), tolerance):
                return None
        except Unreadable as objection:
            return wrong(f"Your function's result has the wrong form. {objection}", "unreadable")
        for mistake in map(Mistake._make, mistakes):
            with contextlib.suppress(ValueError, ArithmeticError), np.errstate(all="ignore"):
                if _same(result, mistake.answer(*arguments), tolerance):  # a wrong method may itself fail
                    return wrong(mistake.message, mistake.name)
        return wrong(str(complaint) if verify else "Your function gives a wrong result.")

    def judge(answer: Any) -> Feedback:
        if not callable(answer):
            return wrong("A function is needed here: give its name, without calling it.", "unreadable")
        for position, (description, arguments) in enumerate(ordered):
            result, failure = _call(answer, copy.deepcopy(arguments), forbid)
            if failure is None and (result is None or result is ...):
                blank = Feedback(
                    False, "Not answered yet. Your function returns nothing so far.", None, False
                )
                failure = wrong("Your function returns nothing in some cases.") if position else blank
            if failure is None:
                failure = fault(result, arguments)
            if failure is None:
                continue
            if not failure.answered or failure.mistake == "library call":
                return failure
            lines = [
                failure.message,
                f"The smallest input that fails ({description}):",
                *map(_show, arguments),
            ]
            returned = [] if result is None else ["It returned:", _show(result)]
            return Feedback(False, "\n".join(lines + returned), failure.mistake)
        return right()

    return as_task(judge, prompt, hints, "function")
