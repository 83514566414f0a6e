"""What a student's notebook calls: its sealed checks, and the numbers that go with the student's ID."""

import ast
import base64
import hashlib
import sys
import zlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from courselib.engine.errors import ModelError
from courselib.questions import exercises, plain
from courselib.questions.exercises import NotCorrect, Parts, normal_id
from courselib.questions.feedback import Feedback, Judge, Mistake
from courselib.questions.fingerprints import Fingerprint
from courselib.questions.givens import given
from courselib.questions.judging import Key, first_readable
from courselib.questions.own import as_task

Sealed = dict[str, Any]  # one version of an exercise, as `classroom.authoring.sealing` writes it
LOADED: dict[str, Any] = {}  # the notebook's "secret", its "points", and each exercise's "versions"


class NotReady(ModelError):
    """A cell at the top of the notebook has still to be run."""


def pack(data: object) -> str:
    """Write literal data on one line."""
    return base64.b64encode(zlib.compress(repr(data).encode(), 9)).decode()


def unpack(text: str) -> Any:
    """Undo `pack`."""
    return ast.literal_eval(zlib.decompress(base64.b64decode(text)).decode())


def pick(count: int, secret: str, number: str, student: str) -> int:
    """Choose a student's version of an exercise, independently of their versions of the others."""
    return int(hashlib.sha256(f"{secret} {number} {normal_id(student)}".encode()).hexdigest(), 16) % count


def case_key(arguments: tuple) -> str:
    """Name a function's arguments, in the same way on every machine."""
    with np.printoptions(precision=9, threshold=sys.maxsize, legacy="1.25"):
        return hashlib.sha256(repr(arguments).encode()).hexdigest()[:10]


def _recalling(results: Mapping[str, Any]) -> Callable[..., Any]:
    """Stand in for the solution's function, knowing only its results on the check's own cases."""

    def recall(*arguments: Any) -> Any:
        if case_key(arguments) not in results:
            raise ValueError("The check has no result for these arguments.")
        return plain.unpack(results[case_key(arguments)])

    return recall


def run_check(code: str, known: Mapping[str, Any]) -> Parts:
    """Run a check's code, where nothing of the student's can reach it."""
    namespace = dict(known)
    exec(compile(code, "<check>", "exec"), namespace)
    return list(namespace["check"]())


def _judge(answer: str, mistakes: list[tuple[str, str, str]], options: dict[str, Any]) -> Judge:
    known = [Mistake(name, Fingerprint(text), message) for name, text, message in mistakes]
    return Key(Fingerprint(answer), lambda: known, **options).judge()


def unseal(version: Sealed) -> Parts:
    """Make the questions of one version."""
    if "code" in version:
        return run_check(
            version["code"], {name: _recalling(each) for name, each in version["results"].items()}
        )
    return [
        (name, as_task(first_readable(*(_judge(*form) for form in forms)), "", (), "equals"))
        for name, forms in version["values"]
    ]


def load(text: str) -> None:
    """Take in a notebook's sealed checks. `courselib release` writes the cell that calls this."""
    LOADED.update(unpack(text))
    exercises.POINTS.clear()
    exercises.POINTS.update(LOADED["points"])
    exercises.watch_cells()


def _version(number: str, namespace: Mapping[str, Any]) -> Sealed:
    versions = LOADED.get("versions", {}).get(number)
    if not versions:
        raise NotReady(exercises.NOT_SET_UP)
    student = normal_id(namespace.get("student_id", ""))
    if "text" in versions[0] and not student:
        raise NotReady("Type your ID in the first cell. Then choose Run All Cells in the Run menu.")
    return versions[pick(len(versions), LOADED["secret"], number, student)]


def show(number: str) -> None:
    """Display an exercise with the numbers that go with `student_id`."""
    from IPython.display import Markdown, display

    try:
        display(Markdown(_version(number, sys._getframe(1).f_globals)["text"]))
    except NotReady as reason:
        display(Feedback(False, f"Your numbers are not here yet. {reason}", answered=False))


def yours(number: str, name: str) -> Any:
    """Give the value of a given that goes with `student_id`."""
    return given(_version(number, sys._getframe(1).f_globals)["givens"][name])


def check(number: str) -> None:
    """Check the notebook's answer to an exercise, and display the feedback."""
    from IPython.display import display

    namespace = sys._getframe(1).f_globals
    try:
        version = _version(number, namespace)
    except NotReady as reason:
        display(Feedback(False, f"Not checked yet. {reason}", answered=False))
    else:
        exercises.report(number, unseal(version), namespace)


def credit(number: str, further: str = "") -> float:
    """Give the points earned, under stock nbgrader. `further` is the whole check, packed."""
    namespace = sys._getframe(1).f_globals
    version = _version(number, namespace)
    parts = run_check(unpack(further)[version["seed"]], {}) if further else unseal(version)
    feedback, share = exercises.verdict(parts, namespace)
    if not share:
        raise NotCorrect(feedback)
    return share * LOADED["points"][number]
