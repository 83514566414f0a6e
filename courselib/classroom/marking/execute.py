"""Mark one notebook: run its cells in the student's process, and judge its answers in this one."""

import contextlib
import functools
import math
import signal
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager

from courselib.classroom.marking.assemble import Step
from courselib.classroom.marking.marks import Marks, Outcome
from courselib.classroom.marking.originals import ExerciseSet
from courselib.classroom.marking.runner import GRACE_SECONDS, Fatal, Runner
from courselib.engine.errors import ModelError
from courselib.questions import plain
from courselib.questions.calling import Remote
from courselib.questions.exercises import Parts, Verdict, verdict
from courselib.questions.feedback import UNANSWERED, Feedback, right, wrong
from courselib.questions.own import as_task
from courselib.questions.question import Task

MOST_CHARACTERS = 2000
FOR_CELLS = 0.8  # of a notebook's time. The rest is kept for the hidden inputs.
# Each way to stop, as the summary names it and as the student is told of it.
STOPPED = {
    "timeout": ("endless loop", "This ran out of time and was stopped. Is there an endless loop?"),
    "out of memory": ("out of memory", "This ran out of memory and was left out."),
    "dead kernel": ("crash", "This crashed Python and was left out."),
}
RAN_OUT = {"too slow": "timeout", "out of memory": "out of memory"}
FAILED = Verdict(Feedback(False, "Your answer does not pass every test."), 0)
UNREACHED = Verdict(Feedback(False, "The notebook ran out of time before this was checked.", "too slow"), 0)
BROKEN = "The original of {} does not pass its own tests, so no marks were written."
BELOW = (
    "Your answer is right, but it stands below its check, which runs first. Answers belong above the check."
)


@dataclass
class Job:
    """A notebook to mark. `fatal` has the status of each step that took a process down, by its number."""

    exercise_set: ExerciseSet
    steps: Sequence[Step]
    student: str = ""
    earlier: bool = False
    fatal: dict[int, str] = field(default_factory=dict)


class Sitting:
    """The marking of one notebook.

    Judging that outlasts a cell's limit ends this process, so `announce` is told the number of each step.
    """

    def __init__(self, job: Job, runner: Runner, announce: Callable[[int], None]) -> None:
        self.job, self.runner, self.announce, self.number = job, runner, announce, 0
        self.parts = {number: _parts(job, step.name) for number, step in enumerate(job.steps) if step.name}
        self.verdicts: dict[int, Verdict] = {}  # These outlive a new start, which may run out of time.

    def mark(self) -> Marks:
        """Run the steps. If one takes the process down, start again without it, so that the rest count."""
        self.runner.begin_submission()
        while True:
            self.stopped = dict(self.job.fatal)
            self.errors: dict[int, str] = {}
            self.below: set[int] = set()
            with self.runner.notebook():
                try:
                    self._run()
                    return self._marks()
                except Fatal as status:
                    self.job.fatal[self.number] = "timeout" if self.runner.is_late else str(status)
                    self.verdicts.pop(self.number, None)

    def _run(self) -> None:
        """Go down the notebook. Hidden inputs are sent last, when no more text is taken for feedback."""
        seen: dict[int, list[list[str]]] = {}
        steps, waiting, final = self.job.steps, {}, {}
        for number, step in enumerate(steps):
            for _ in self._turn(number, until=FOR_CELLS):
                if number not in self.parts:
                    kind, text, *_rest = self.runner.ask("cell", step.source)
                    if kind and step.role == "student" and not self.runner.is_late:
                        self.errors[number] = _short(f"{kind}: {text}")
                elif (parts := self.parts[number]) is None:
                    seen[number], self.verdicts[number] = [], self._plain_test(step)
                else:
                    seen[number], answers = self._fetch(parts)
                    parts = [(name, _remembered(task)) for name, task in parts]
                    early = [part for part in parts if not _sends_secrets(part[1], answers.get(part[0]))]
                    if len(early) == len(parts):
                        self.verdicts[number] = verdict(parts, answers)
                        continue
                    waiting[number] = parts, answers
                    if early:
                        verdict(early, answers)
        # An answer that is right only at the end was typed below its check. Those turns are numbered on.
        last_own = max((number for number, step in enumerate(steps) if step.role == "student"), default=0)
        for number in seen:
            if number < last_own and (number in waiting or self.verdicts[number].share < 1):
                for _ in self._turn(len(steps) + number, until=FOR_CELLS):
                    if (parts := self.parts[number]) is None:
                        self.below |= {number} if self._plain_test(steps[number]).share == 1 else set()
                    elif (now := self._fetch(parts))[0] != seen[number]:
                        final[number] = parts, now[1]
        for number, (parts, answers) in waiting.items():
            for _ in self._turn(number, until=1):
                self.verdicts[number] = verdict(parts, answers)
        for number, (parts, answers) in final.items():
            if self.verdicts.get(number, FAILED).share < 1:
                for _ in self._turn(len(steps) + number, until=FOR_CELLS):
                    self.below |= {number} if verdict(parts, answers).share == 1 else set()

    def _turn(self, number: int, until: float) -> Iterator[None]:
        """Give a step one turn under the limits, or none if it is to be left out."""
        if self.runner.spent > until:
            if number in self.parts:
                self.verdicts.setdefault(number, UNREACHED)
        elif number not in self.job.fatal:
            self.number = number
            self.announce(number)
            self.runner.begin_step()
            # This signal is not caught: arithmetic on a hostile answer may be in C, where no handler runs.
            signal.setitimer(signal.ITIMER_PROF, self.runner.limits.seconds + GRACE_SECONDS)
            try:
                yield
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
            if self.runner.is_late:
                self.stopped[number] = "timeout"

    def _plain_test(self, step: Step) -> Verdict:
        """Score as nbgrader does. The text of a failed assertion could give a hidden test away."""
        kind, text, *credit = self.runner.ask("test", TransformerManager().transform_cell(step.source))
        if kind:
            return Verdict(Feedback(False, _short(text)), 0) if kind == "NotCorrect" else FAILED
        share = 1.0
        with contextlib.suppress(IndexError, ValueError, ZeroDivisionError):
            share = 0 if math.isnan(given := float(credit[0])) else max(0, min(given / step.points, 1))
        return Verdict(right() if share == 1 else FAILED.feedback, share)

    def _fetch(self, parts: Parts) -> tuple[list[list[str]], dict[str, Any]]:
        """Take the variables that a test asks for, as they came and as answers."""
        replies, answers = [], {}
        for name in dict(parts):
            key = f"{self.number} {name}"
            replies.append(reply := self.runner.ask("answer", name, key))
            match reply:
                case ["", _, "data", packed]:
                    answers[name] = plain.unpack(packed)
                case ["", _, "function", _, *names]:
                    answers[name] = Remote([each[:50] for each in names], functools.partial(self._call, key))
        return replies, answers

    def _call(self, key: str, arguments: tuple, forbidden: Sequence[str]) -> tuple[str, Feedback | None]:
        nothing = plain.pack(None)
        match [] if self.runner.is_late else self.runner.ask("call", key, arguments, list(forbidden)):
            case ["", _, packed]:
                return packed, None
            case ["", _, UNANSWERED.message, _]:
                return nothing, UNANSWERED
            case ["", _, message, mistake]:
                return nothing, Feedback(False, _short(message), mistake[:30] or None)
        if self.runner.is_late:
            return nothing, wrong("Your function ran out of time.", "too slow")
        return nothing, wrong("Your function could not be run to its end.", "error")

    def _marks(self) -> Marks:
        """Give each test the student's code and mishaps since the test before."""
        marks, outcome = Marks(), Outcome()
        tests = (step.name for step in self.job.steps if step.name)
        name = next(tests, "")
        for number, step in enumerate(self.job.steps):
            where = f"{'In' if step.name else 'Before'} the test of {name}" if name else "After the last test"
            feedback, share = self.verdicts.get(number, (Feedback(False, ""), 0))
            status = self.stopped.get(number) or RAN_OUT.get(feedback.mistake or "")
            if status:
                marks.problems.setdefault(status, f"{where}.")
                outcome.findings.append(STOPPED[status][0])
                outcome.errors += [STOPPED[status][1]] if number in self.stopped else []
            elif number in self.errors:
                outcome.errors.append(self.errors[number])
                outcome.findings += ["syntax error"] if self.errors[number].startswith("SyntaxError") else []
            if step.role == "student":
                outcome.code.append(step.source)
            if step.name:
                outcome.score = round(share * step.points, 10)
                _explain(outcome, feedback, number in self.below)
                marks.outcomes[name] = outcome
                name, outcome = next(tests, ""), Outcome()
        return marks


def _parts(job: Job, name: str) -> Parts | None:
    try:
        return job.exercise_set.parts(name, job.student, job.earlier)
    except Exception as error:
        mend = f"Mend {name}, which raises {type(error).__name__}: {error}"
        raise ModelError(f"{BROKEN.format(job.exercise_set.name)} {mend}") from error


def _explain(outcome: Outcome, feedback: Feedback, is_below: bool) -> None:
    """Word the verdict. Work that never reached its check is not "Not answered"."""
    outcome.message = _short(feedback.message)
    outcome.mistakes = [feedback.mistake] if feedback.mistake else []
    outcome.findings = [] if feedback else list(dict.fromkeys(outcome.findings))
    if is_below:
        outcome.message, outcome.mistakes = BELOW, []
        outcome.findings.append("answer below its check")
    elif not feedback.answered and "syntax error" in outcome.findings:
        outcome.message = "Your cell has a syntax error, so none of it ran."
    elif not feedback.answered and outcome.errors:
        outcome.message = "Your code stopped before it gave an answer."
        outcome.findings = outcome.findings or ["error before the answer"]
    else:
        outcome.answered = feedback.answered


def _sends_secrets(task: Task, answer: object) -> bool:
    return task.kind.startswith("hidden") and isinstance(answer, Remote)


def _remembered(task: Task) -> Task:
    """Keep a task's first verdict, so that its inputs are not tried again once hidden ones have been sent."""
    found: list[Feedback] = []

    def judge(answer: object) -> Feedback:
        found[:] = found or [task.check(answer)]
        return found[0]

    return as_task(judge, "", (), task.kind)


def _short(text: str) -> str:
    return text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + "..."
