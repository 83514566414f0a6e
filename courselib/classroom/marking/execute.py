"""Run one notebook to its end, whatever befalls its kernel, and score it with nbgrader."""

import time
from collections.abc import Sequence

from nbformat import NotebookNode, v4
from nbgrader.utils import determine_grade

from courselib.classroom.marking.assemble import Step
from courselib.classroom.marking.marks import Marks, Outcome
from courselib.classroom.marking.runner import Limits, Reply, start_kernel

NOTEBOOK_TIMEOUTS = 20  # A whole notebook may take this many times a cell's limit.
STOPPED = {
    "timeout": "This ran out of time and was stopped.",
    "out of memory": "This ran out of memory and was left out.",
    "dead kernel": "This crashed Python and was left out.",
}


async def mark(steps: Sequence[Step], limits: Limits) -> Marks:
    """Run the steps. If one takes the kernel down, start again without it, so that the rest still count."""
    deadline = time.monotonic() + NOTEBOOK_TIMEOUTS * limits.seconds
    replies: dict[int, Reply] = {}
    while len(replies) < len(steps) and time.monotonic() < deadline:
        async with start_kernel(limits) as runner:
            for number, step in enumerate(steps):
                if number in replies and replies[number].fatal:
                    continue
                replies[number] = await runner.run(step, limits.seconds)
                if replies[number].fatal or time.monotonic() > deadline:
                    break
    return _score(steps, [replies.get(number, Reply("timeout")) for number in range(len(steps))])


def _score(steps: Sequence[Step], replies: Sequence[Reply]) -> Marks:
    marks, outcome = Marks(), Outcome()
    tests = (step.cell.metadata.nbgrader.grade_id for step in steps if step.cell)
    name = next(tests, "")
    for step, reply in zip(steps, replies, strict=True):
        where = f"{'In' if step.cell else 'Before'} the test of {name}" if name else "After the last test"
        if reply.patched:
            marks.problems.setdefault("review", f"{where}: changed {reply.patched}.")
        if reply.stopped or "too slow" in reply.mistakes:
            marks.problems.setdefault(reply.stopped or "timeout", f"{where}.")
        if reply.stopped or (reply.error and step.role == "student"):
            outcome.errors.append(STOPPED.get(reply.stopped, reply.error))
        if step.role == "student":
            outcome.code.append(step.source)
        if step.cell:
            if not reply.stopped and not reply.patched:
                _judge(step.cell, reply, outcome)
            marks.outcomes[name] = outcome
            name, outcome = next(tests, ""), Outcome()
    return marks


def _judge(test: NotebookNode, reply: Reply, outcome: Outcome) -> None:
    outputs, points = reply.outputs, test.metadata.nbgrader.points
    if reply.credit is not None:
        outputs = [v4.new_output("execute_result", {"text/plain": str(max(0, min(reply.credit, points)))})]
    outcome.score, _ = determine_grade(NotebookNode(test, outputs=outputs))
    # The text of a failed assertion could give a hidden test away, so only a check's own words are kept.
    if reply.correct == (outcome.score == points):
        outcome.message, outcome.answered, outcome.mistakes = reply.message, reply.answered, [*reply.mistakes]
    else:
        outcome.message = "Correct." if outcome.score == points else "Your answer does not pass every test."
