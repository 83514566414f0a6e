"""The record that makes a topic, and how it puts a question together."""

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import sympy

from courselib.engine.errors import ModelError
from courselib.engine.inputs.models import require_kind
from courselib.engine.labelled import Matrix, Vector
from courselib.engine.text import number_text
from courselib.markov.chain import MarkovChain
from courselib.markov.rewards import RewardProcess
from courselib.questions.feedback import Mistake, prose, verbatim
from courselib.questions.forms import Layout
from courselib.questions.judging import Key, LabelJudge, Measure, NumberJudge, first_readable
from courselib.questions.question import Question
from courselib.questions.solutions.board import Solution
from courselib.questions.stories import Dice, Problem

LARGEST_DENOMINATOR = {1: 60, 2: 100, 3: 100}
CLEAR_GAP = math.pi / 600  # about 0.005; irrational, so that no float's last bit can decide a comparison
MOST_STATES = 100
Model = MarkovChain | RewardProcess


def require(model: Model, kind: type[Model]) -> None:
    """Refuse a model of the wrong type, or one too large to ask about."""
    require_kind(model, kind)
    if (size := len(model.states)) > MOST_STATES:
        raise ModelError(
            f"A question can have at most {MOST_STATES} states, and this model has {size:,}. "
            "Ask about one of its numbers with questions.equals."
        )


def matrix_of(model: Model) -> Matrix:
    return (model.chain if isinstance(model, RewardProcess) else model).matrix


def spoken(value: Any) -> str:
    """Write a number, a formula or a row of them for a prompt."""
    if isinstance(value, Vector):
        return f"({', '.join(map(spoken, value))})"
    return number_text(float(value) if isinstance(value, sympy.Float) else value)


def _rewards(process: RewardProcess) -> str:
    if process.rewards is None:
        paid = f"The expected reward of a step from each state is r = {spoken(process.expected_rewards)}."
    elif process.paid == "now":
        paid = f"Each state pays at once, from time 0 on. The rewards are {spoken(process.rewards)}."
    else:
        paid = f"Each step pays the reward of the next state. The rewards are {spoken(process.rewards)}."
    return f"{paid} The discount is γ = {spoken(process.gamma)}."


def _statement(model: Model, story: str, task: str) -> tuple[str, str]:
    """Write the question as plain text, and as HTML."""
    matrix = matrix_of(model)
    opening = "The transition matrix A is below. Rows are 'from'."
    closing = f"{_rewards(model)}\n{task}" if isinstance(model, RewardProcess) else task
    text = "\n".join(filter(None, [story, opening, repr(matrix), closing]))
    table = f'<div style="margin:0.6em 0;overflow-x:auto">{matrix._repr_html_()}</div>'
    return text, prose(story) + verbatim(opening) + table + verbatim(closing)


def all_alike(by_state: Vector | Matrix) -> bool:
    """Whether the state makes no difference."""
    return bool((by_state.entries == by_state.entries[0]).all())


def stands_out(question: Question, rivals: Iterable[Any], level: int) -> bool:
    """Whether a vector or matrix is simple enough to find by hand, and clear of every rival answer."""
    answer = question.answer
    return max(entry.q for entry in answer.entries.flat) <= LARGEST_DENOMINATOR[level] and all(
        np.abs(np.asarray(rival, float) - answer.to_numpy()).max() > CLEAR_GAP for rival in rivals
    )


def _varies_and_stands_out(question: Question, rivals: Iterable[Any], level: int) -> bool:
    return not all_alike(question.answer) and stands_out(question, rivals, level)


@dataclass(frozen=True, kw_only=True)
class Topic:
    """All that questions, practice, the drill and the sheets know about one topic.

    Attributes
    ----------
    title : str
        For menus and headings.
    ask : callable
        The public function that poses the question, through `pose`. The topic has its name.
    mistakes, solution : callable
        Given the model and the question's arguments, what each wrong method gives, and the working.
    advice : str
        What to say of an answer that no wrong method gives.
    measure : {"probability", "distribution", "count"}, optional
        What the answer's numbers are.
    draw : callable
        Given the dice and a level, a candidate for practice.
    is_fit : callable
        Whether to keep a candidate, given its question, the wrong methods' answers and the level.
        The default suits a vector or matrix of fractions.
    may_agree : tuple of str
        The wrong methods that `is_fit` is not shown. One that is added to a released topic goes here,
        so that each seed keeps its problem.
    judges : callable
        Given the model and the answer's key, a judge for each form that the answer may take.
    """

    title: str
    ask: Callable[..., Question]
    mistakes: Callable[..., Iterable[Mistake]]
    solution: Callable[..., Solution]
    advice: str
    measure: Measure = None
    draw: Callable[[Dice, int], Problem]
    is_fit: Callable[[Question, Iterable[Any], int], bool] = _varies_and_stands_out
    may_agree: tuple[str, ...] = ()
    judges: Callable[[Any, Key], Sequence[NumberJudge | LabelJudge]] = lambda model, key: [NumberJudge(key)]

    @property
    def name(self) -> str:
        return self.ask.__name__

    def pose(self, model: Model, story: str, task: str, answer: Any, **arguments: Any) -> Question:
        """Join a task to its wrong methods and its worked solution. Each is worked out when first needed."""
        arguments = {name: copy.copy(value) for name, value in arguments.items()}  # a list may be edited

        @cache
        def mistakes() -> list[Mistake]:
            found: list[Mistake] = []
            # A wrong method may divide by zero or pass a size limit, and the student is not to blame.
            with np.errstate(all="ignore"), suppress(ModelError, ArithmeticError):
                found.extend(self.mistakes(model, **arguments))
            return found

        solution = cache(lambda: self.solution(model, **arguments))
        layout = Layout.of(answer)
        key = Key(answer, mistakes, layout.states, layout.columns, self.measure, self.advice)
        judges = self.judges(model, key)
        return Question(
            self.name,
            *_statement(model, story, task),
            _judge=first_readable(*judges),
            _hints=lambda: solution().hints,
            answer=answer,
            answer_keys=[judge.key for judge in judges],
            _solution=solution,
            model=model,
            arguments=arguments,
        )
