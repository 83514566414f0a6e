"""New problems without end. A seed names one for good."""

import math
import numbers
import secrets
import unicodedata
from fractions import Fraction

from courselib.engine.errors import ModelError
from courselib.questions import topics
from courselib.questions.posing import all_alike, matrix_of
from courselib.questions.question import Question
from courselib.questions.stories import Dice

BY_NAME = {topic.name: topic for topic in topics.ALL}
TOPICS = tuple(BY_NAME)
TITLES = {topic.name: topic.title for topic in topics.ALL}
LEVELS = (1, 2, 3)


def practice(topic: str, seed: int | float | str | None = None, level: int = 1) -> Question:
    """Make a new problem, set in a small story, with numbers fit for working by hand.

    Parameters
    ----------
    topic : str
        One of ``predict``, ``communicating_classes``, ``period``, ``stationary_distribution``,
        ``cesaro_limit``, ``absorption_times``, ``absorption_probabilities``, ``values`` and
        ``iterations_needed``.
    seed : number or str, optional
        The same seed gives the same problem on every machine and in every release. The number 7 and the
        text "7" are the same seed. Without one, each call gives a fresh problem.
    level : {1, 2, 3}
        Level 1 is the smallest case, level 2 is larger, and level 3 sets traps.

    Examples
    --------
    >>> question = practice("stationary_distribution", seed="s1234567")
    >>> question.model.states
    ('dry', 'wet')
    >>> question.check(["1/2", "1/2"]).mistake
    'right eigenvector'
    """
    if topic not in TOPICS:
        raise ModelError(f"There is no topic {topic!r}. Choose one of: {', '.join(TOPICS)}.")
    if not isinstance(level, numbers.Integral) or level not in LEVELS:
        raise ModelError(f"The level must be 1, 2 or 3, not {level!r}.")
    dice = Dice(f"{topic}/{int(level)}/{_spelt(seed)}")
    chosen = BY_NAME[topic]
    while True:
        story, model, arguments = chosen.draw(dice, level)
        if all_alike(matrix_of(model)):
            continue
        question = chosen.ask(model, **arguments, story=story)
        mistakes = chosen.mistakes(model, **arguments)  # lazily, as most candidates fail before the last
        rivals = (mistake.answer for mistake in mistakes if mistake.name not in chosen.may_agree)
        if chosen.is_fit(question, rivals, level):
            return question


def _spelt(seed: object) -> str:
    if seed is None:
        return secrets.token_hex(16)
    if isinstance(seed, str):
        # An accented name is the same seed however the keyboard composed it.
        return unicodedata.normalize("NFC", seed)
    if isinstance(seed, numbers.Integral):
        return str(int(seed))
    if isinstance(seed, numbers.Real) and math.isfinite(seed):
        return str(Fraction(str(seed)))  # not `exact_number`, which would give some seeds other problems
    raise ModelError(f"The seed must be a number, or text such as a student's id, not {seed!r}.")
