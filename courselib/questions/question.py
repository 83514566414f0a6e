"""A question: its prompt, its check, its hints and its solution."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from courselib.questions.entries import why_unreadable
from courselib.questions.feedback import BLUE, UNANSWERED, Feedback, Judge, Mistake, Note, panel, wrong
from courselib.questions.forms import is_blank
from courselib.questions.judging import Key
from courselib.questions.solutions.plain import as_plain_text


@dataclass(eq=False, repr=False)
class Task:
    """A question that keeps its answer to itself, as one that carries marks must.

    Attributes
    ----------
    kind : str
        The name of the function that posed the question.
    prompt, html : str
        The question as plain text, and as HTML.
    """

    kind: str
    prompt: str
    html: str
    _judge: Judge  # is given no blank answer
    _hints: Callable[[], Sequence[str]]  # in HTML, gentlest first
    _hints_given = 0

    def check(self, answer: object = ..., *more: object) -> Feedback:
        """Judge an answer by its mathematical value. This never raises.

        Parameters
        ----------
        answer : object
            Numbers may be fractions, text such as "1/3", or decimals correct to three significant digits.
            `...` stands for no answer yet.
        *more : object
            The rest of a list whose brackets were left out: `check(6, 4)` is `check([6, 4])`.

        Examples
        --------
        >>> from courselib import examples, questions
        >>> question = questions.stationary_distribution(examples.weather())
        >>> question.check({"dry": "4/7", "wet": 0.429})
        Correct.
        >>> question.check([4, 3]).mistake
        'not normalised'
        """
        answer = [answer, *more] if more else answer
        try:
            return UNANSWERED if is_blank(answer) else self._judge(answer)
        except Exception as error:  # an answer is any object at all, and its own methods may fail
            return wrong(why_unreadable(error), "unreadable")

    def hint(self) -> Note:
        """Give the next hint. After the last, that one is repeated."""
        hints = self._hints()
        self._hints_given = min(self._hints_given + 1, len(hints))
        title = f"Hint {self._hints_given} of {len(hints)}." if hints else "This question has no hints."
        body = hints[self._hints_given - 1] if hints else ""
        return Note(f"{title} {as_plain_text(body)}".strip(), panel(f"<b>{title}</b> {body}", BLUE))

    def marked(self) -> "Task":
        """Give the same question with no `answer` and no `solution`."""
        return Task(self.kind, self.prompt, self.html, self._judge, self._hints)

    def __repr__(self) -> str:
        return self.prompt

    def _repr_html_(self) -> str:
        return panel(self.html, BLUE)


@dataclass(eq=False, repr=False)
class Question(Task):
    """A question that displays its prompt, checks answers, gives hints and can show its solution.

    Pose one with `questions.predict` and its eight siblings, or with `questions.equals` or `choice`.

    Attributes
    ----------
    answer : object
        The right answer, or one of them.
    answer_keys : list of Key
        One for each form that the answer may take.
    model, arguments
        The chain or reward process, and the other arguments by name.

    Examples
    --------
    >>> from courselib import examples, questions
    >>> question = questions.period(examples.cycle(3))
    >>> question.check(...)
    Not answered yet. Put in your answer when you are ready.
    >>> question.answer
    3
    """

    answer: Any
    answer_keys: list[Key]
    _solution: Callable[[], Any]
    model: Any = None
    arguments: dict[str, Any] = field(default_factory=dict)

    @property
    def mistakes(self) -> list[Mistake]:
        """What each known wrong method gives here, even where that happens to be right."""
        return list(self.answer_keys[0].mistakes())

    def solution(self) -> Any:
        """Show the worked solution."""
        return self._solution()
