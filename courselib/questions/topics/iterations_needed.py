"""How many steps of value iteration the lesson's formula asks for."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

from courselib.engine.inputs.numbers import exact_number
from courselib.engine.text import quantity
from courselib.markov.rewards import RewardProcess
from courselib.questions.feedback import Mistake
from courselib.questions.posing import Topic, require, spoken
from courselib.questions.question import Question
from courselib.questions.solutions.board import Board, Solution, maths
from courselib.questions.solutions.notation import ROUNDED, bracket, equation, sub
from courselib.questions.stories import Dice, Problem
from courselib.questions.topics.values import board_for, discount, plus_discounted, rewarded, show_rewards


def iterations_needed(
    process: RewardProcess, epsilon: Any, guess: Any = None, *, story: str = ""
) -> Question:
    """Ask for the lesson's count L of value iterations.

    Examples
    --------
    >>> from courselib import examples
    >>> question = iterations_needed(RewardProcess(examples.marriage(), [0, 1], "1/2"), 0.01)
    >>> question.check(11).correct, question.check(5).mistake
    (True, 'log base 10')
    """
    require(process, RewardProcess)
    answer = process.iterations_needed(epsilon, guess)
    task = (
        f"Value iteration starts from {spoken(next(process.iterates(guess)))}. How many iterations L "
        f"does the lesson's formula ask for, to be within ε = {spoken(epsilon)} of the values?"
    )
    return TOPIC.pose(process, story, task, answer, epsilon=epsilon, guess=guess)


def mistakes(process: RewardProcess, epsilon: Any, guess: Any) -> Iterator[Mistake]:
    """Go wrong at L = ceil(log(c / (ε (1 - γ))) / (1 - γ))."""
    iterates = process.iterates(guess)
    first, second = np.asarray(next(iterates)), np.asarray(next(iterates))
    gamma, change = float(process.gamma), float(abs(second - first).max())
    if change == 0:
        return
    gap = 1 - gamma
    log = math.log(change / (float(exact_number(epsilon)) * gap))

    def count(amount: float) -> int:
        return max(0, math.ceil(amount))

    natural = "The formula needs the natural logarithm."
    yield Mistake("log base 10", count(log / math.log(10) / gap), f"You took logs to base ten. {natural}")
    yield Mistake("log base 2", count(log / math.log(2) / gap), f"You took logs to base two. {natural}")
    if log < 0:
        message = "A count cannot be negative. What does a negative logarithm say about the first guess?"
        yield Mistake("negative count", math.ceil(log / gap), message)
    yield Mistake(
        "rounded down", max(0, math.floor(log / gap)), "You rounded down. The bound needs rounding up."
    )
    twice = "The gap between γ and one enters twice: inside the logarithm, and in front of it."
    yield Mistake("factor forgotten", count(log), twice)
    yield Mistake("factor forgotten", count((log + math.log(gap)) / gap), twice)
    if gamma > 0:
        yield Mistake(
            "different bound",
            count(log / -math.log(gamma)),
            "That solves the error bound exactly, and is enough. The question is about the simpler count L.",
        )


def solution(process: RewardProcess, epsilon: Any, guess: Any = None) -> Solution:
    count = process.iterations_needed(epsilon, guess)
    board = board_for(process)
    board.hints = [
        r"Take one step of value iteration from the guess: \(y_1 = r + \gamma A y_0\).",
        r"Let \(c\) be the largest change in any entry, ignoring its sign.",
        r"After \(l\) iterations the error is at most \(\gamma^l c / (1 - \gamma)\). The course's count "
        r"bounds \(\gamma^l\) by \(e^{-(1 - \gamma) l}\).",
        r"So work out \(\frac{1}{1 - \gamma} \ln \frac{c}{\epsilon (1 - \gamma)}\), with the natural "
        "logarithm. Round it up, and never go below 0.",
    ]
    exact = show_rewards(board, process)
    iterates = exact.iterates(guess)
    before, after = list(next(iterates)), list(next(iterates))
    changes = [abs(new - old) for new, old in zip(after, before, strict=True)]
    c, gamma, target = max(changes), exact_number(process.gamma), exact_number(epsilon)
    rule = rf"\(y_1 = r + \gamma A y_0\), with {discount(board, process)}"
    if not any(before):
        board.step("Iterate once", rf"The guess is 0, so {rule}, is just \(r\).")
    else:
        board.step("Iterate once", f"From the guess, {rule}.")
        if board.fits:
            board.show("y_0", board.row(before))
            for row, (state, r), new in zip(board.A, exact.expected_rewards.items(), after, strict=True):
                ahead = board.products(zip(row, before, strict=True))
                board.show(
                    sub("y_1", state), plus_discounted(board, r, exact.gamma, ahead), board.number(new)
                )
    board.step(
        "Measure the change", r"The constant \(c\) is the largest change in any entry, ignoring its sign."
    )
    largest = [rf"\max\left\{{{', '.join(map(board.number, changes))}\right\}}"] if board.fits else []
    board.show("c", *largest, board.number(c))
    if c == 0:
        board.answer("The guess does not move, so it is already the value, and no iteration is needed.")
    else:
        _count(board, c, gamma, target, count)
    board.show("L", str(count))
    return board.finish()


def _count(board: Board, c: Any, gamma: Any, epsilon: Any, count: int) -> None:
    number = board.number
    ratio = c / (epsilon * (1 - gamma))
    estimate = (sympy.log(ratio) / (1 - gamma)).evalf(30)
    wanted = maths(equation(r"\epsilon", number(epsilon)))
    board.step(
        "Apply the formula",
        r"After \(l\) iterations the error is at most \(\gamma^l c / (1 - \gamma)\). Since \(\gamma^l \le "
        rf"e^{{-(1 - \gamma) l}}\), this is within {wanted} once \(l\) reaches the following. The logarithm "
        "is the natural one.",
    )
    scale = "" if gamma == 0 else board.factor(1 / (1 - gamma))
    fraction = r"\frac{c}{\epsilon (1 - \gamma)}"
    division = rf"{board.factor(c)} \div {bracket(board.products([(epsilon, 1 - gamma)]))}"
    board.show(fraction, division, number(ratio))
    board.show(
        rf"\frac{{1}}{{1 - \gamma}}\,\ln {fraction}",
        rf"{scale}\,\ln {bracket(number(ratio))}",
        "0" if ratio == 1 else f"{float(estimate):.3f}{ROUNDED}",
    )
    if count == 0:
        board.answer(
            "This is not positive, and a count cannot be negative. The guess is already close enough."
        )
        return
    board.step(
        "Round up, and check",
        rf"After {quantity(count, 'iteration')} the bound on the error is within \(\epsilon\):",
    )
    bound = number((gamma.evalf(30) ** count * c / (1 - gamma)).evalf(30))
    board.display(
        equation(rf"\frac{{\gamma^{{{count}}}\,c}}{{1 - \gamma}}", bound) + rf" \le {number(epsilon)}"
    )
    board.answer("This many iterations are enough. Fewer may do, as the bound is cautious.")


def draw(dice: Dice, level: int) -> Problem:
    problem = rewarded(dice, level, ("1/2", "3/4", "4/5", "9/10"))
    epsilon, guess = Fraction(1, dice.choose((10, 20, 100, 1000))), None
    if level == 2:
        guess = [dice.choose((0, 5, 10, 20)) for _ in problem.model.states]
    elif level == 3 and dice.choose((True, False, False)):
        # The trap: a guess so good that the formula turns negative.
        epsilon, guess = Fraction(dice.choose((1, 2, 5))), [int(v) for v in problem.model.values()]
    elif level == 3:
        # The trap: a guess so high that the largest change is a fall.
        guess = [dice.choose((50, 100))] * len(problem.model.states)
    return problem._replace(arguments={"epsilon": epsilon, "guess": guess})


def is_fit(question: Question, rivals: Iterable[Any], level: int) -> bool:
    if question.answer:
        return question.answer not in rivals
    # Level 3's trap. Every slip in the formula ends at 0 as well, bar forgetting to stop there.
    return level == 3 and any(m.name == "negative count" and m.answer < 0 for m in question.mistakes)


TOPIC = Topic(
    title="Iterations needed",
    ask=iterations_needed,
    mistakes=mistakes,
    solution=solution,
    measure="count",
    advice="First find c, the largest change that the first iteration makes to any entry.",
    draw=draw,
    may_agree=("negative count",),
    is_fit=is_fit,
)
