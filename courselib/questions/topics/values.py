"""The value of each state of a reward process."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import sympy

from courselib.engine.errors import ModelError
from courselib.engine.inputs.numbers import exact_number
from courselib.engine.labelled import Vector
from courselib.markov.rewards import RewardProcess
from courselib.questions.feedback import Mistake
from courselib.questions.posing import Topic, require
from courselib.questions.question import Question
from courselib.questions.solutions.board import Board, Solution, maths, named
from courselib.questions.solutions.elimination import first_step
from courselib.questions.solutions.notation import add, equation, sub
from courselib.questions.solving import solve
from courselib.questions.stories import DENOMINATORS, Dice, Problem, Story, everyday

# The trap: the last state is absorbing, and still pays.
PAYING_FOR_EVER = (
    Story(
        "Every five years an engineer's grade is recorded. Retirement is final, and the pension never stops.",
        ("junior", "senior", "retired"),
        "ab bc c",
        "The rewards are her income for the period, in units of 50,000 pounds.",
        (range(3, 5), range(5, 9), range(1, 3)),
    ),
    Story(
        "An orchard is surveyed every ten years. Once it is cleared, the land stays as pasture.",
        ("young", "fruiting", "pasture"),
        "b>a?c b>ac c",
        "The rewards are the profit for the decade, in units of 10,000 euros.",
        (range(-3, 0), range(5, 10), range(1, 4)),
    ),
    Story(
        "Each year a song is a hit, is fading, or has passed for good into the back catalogue.",
        ("hit", "fading", "catalogue"),
        "ab bc>a c",
        "The rewards are the year's royalties, in thousands of pounds.",
        (range(7, 13), range(3, 6), range(1, 3)),
    ),
)


def values(process: RewardProcess, *, story: str = "") -> Question:
    """Ask for the value of each state.

    Examples
    --------
    >>> from courselib import examples
    >>> question = values(RewardProcess(examples.marriage(), [0, 1], "1/2"))
    >>> question.check(["2/3", 2]).correct, question.check(["4/3", 2]).mistake
    (True, 'reward timing')
    """
    require(process, RewardProcess)
    task = "Find the value of each state: the expected sum of the discounted rewards."
    answer = process.values()
    if not answer.is_exact:  # rewards of both signs can cancel, and leave only rounding error
        is_noise = np.abs(answer.entries) < 1e-13 * np.abs(process.expected_rewards).max()
        answer = Vector(np.where(is_noise, 0, answer.entries), answer.states, answer.title, answer.column)
    return TOPIC.pose(process, story, task, answer)


def mistakes(process: RewardProcess) -> Iterator[Mistake]:
    """Go wrong at v = r + γ A v."""
    chain = process.chain
    matrix, rewards, truth = map(np.asarray, (chain.matrix, process.expected_rewards, process.values()))
    gamma = process.gamma if sympy.S(process.gamma).free_symbols else float(process.gamma)
    message = "That is the immediate reward. The value adds all the later rewards too, discounted."
    yield Mistake("reward for value", rewards, message)
    timing = "Check when the first reward is paid, and that it is not discounted."
    if process.rewards is not None:
        typed = np.asarray(process.rewards)
        yield Mistake("reward for value", typed, message)
        paid, told = ("next", "one step later") if process.paid == "now" else ("now", "one step earlier")
        with suppress(ModelError):
            other = RewardProcess(chain, process.rewards, process.gamma, paid=paid).values()
            yield Mistake("reward timing", other, f"Those are the values if rewards come {told}. {timing}")
    yield Mistake("reward timing", gamma * truth, f"You discounted every reward once too often. {timing}")
    yield Mistake("reward timing", truth - rewards, f"You left out the first reward. {timing}")
    forgotten = "You forgot the discount. A reward t steps ahead counts γ^t times its amount."
    try:
        yield Mistake("discount forgotten", process.with_gamma(1).values(), forgotten)
    except ModelError:
        drift = np.asarray(chain.cesaro_limit()) @ rewards
        endless = [-math.inf if sympy.S(rate).is_negative else math.inf if rate else 0 for rate in drift]
        yield Mistake("discount forgotten", endless, forgotten)
    yield Mistake("discount forgotten", rewards + matrix @ rewards, forgotten)
    yield Mistake(
        "one step only",
        rewards + gamma * (matrix @ rewards),
        "That looks only one step ahead. The unknown v stands on both sides of v = r + γ A v.",
    )
    if gamma == 1:
        return
    yield Mistake(
        "wrong side",
        solve(gamma * matrix, rewards, transposed=True),
        "You multiplied on the wrong side. Values are a column, so A goes on the left: v = r + γ A v.",
    )
    yield Mistake(
        "never moves",
        rewards / (1 - gamma),
        "That is what each state would be worth if the chain never left it. Average over where it goes next.",
    )
    if chain.absorbing_states:
        yield Mistake(
            "absorbing worth nothing",
            solve(gamma * matrix, np.where(matrix.diagonal() == 1, 0, rewards)),
            "You took an absorbing state to be worth nothing. It goes on paying its reward at every step.",
        )


def solution(process: RewardProcess) -> Solution:
    board, chain = board_for(process), process.chain
    board.hints = [
        "The value of a state is not its reward: it adds up all the discounted rewards to come.",
        r"First find \(r\), the expected reward of one step from each state. Mind when the reward is paid.",
        r"Then condition on the first step: \(v = r + \gamma A v\).",
        "Solve the equations together. Start with any that has only one unknown.",
    ]
    exact = show_rewards(board, process)
    settled = [state for members in chain.closed_classes for state in members] if process.gamma == 1 else []
    rule = (
        "A state's value is its expected reward, plus the discounted value of where the chain goes next: "
        rf"\(v = r + \gamma A v\), with {discount(board, process)}."
    )
    if settled:
        rule += f" Nothing is paid in the closed classes, so the value is 0 in {named(settled)}."
    board.step("Condition on the first step", rule)
    if not board.fits:
        board.leave_to_computer()
    elif names := {i: sub("v", state) for i, state in enumerate(chain.states) if state not in settled}:
        system = first_step(board, names, dict(enumerate(exact.expected_rewards)), exact.gamma)
        board.hints[2] += system.example()
        for i, side in system.sides.items():
            board.show(names[i], _unexpanded(board, exact, i, names), system.written(side))
        system.check(system.solve(), r"The values satisfy \(r + \gamma A v = v\):")
    board.answer()
    board.entries("v", exact.values())
    return board.finish()


def board_for(process: RewardProcess) -> Board:
    # Symbols in the rewards are left out: the values are linear in them, so the formulas stay short.
    symbols = set(process.chain.symbols) | getattr(process.gamma, "free_symbols", set())
    return Board(process.chain, process, len(symbols))


def discount(board: Board, process: RewardProcess) -> str:
    text = board.number(process.gamma if process.is_exact else exact_number(process.gamma))
    return (
        r"the discount \(\gamma\) left as a symbol" if text == r"\gamma" else maths(equation(r"\gamma", text))
    )


def show_rewards(board: Board, process: RewardProcess) -> RewardProcess:
    """Derive r, and return the process in the arithmetic of the working."""
    exact = process.to_exact() if board.fits else process
    if exact.rewards is None:
        rule = r"Rewards belong to moves, so \(r_i\) weights each move from \(i\) by its chance."
    elif exact.paid == "next":
        rule = r"A reward is paid on arrival, so \(r_i\) averages the rewards one step after \(i\)."
    else:
        rule = r"A reward is paid in the current state, so \(r_i\) is the reward in \(i\), on average."
    board.step("Find the expected rewards", rule)
    if board.fits and exact.paid != "now":
        pay = np.broadcast_to(exact.payments.means(), board.A.shape)  # for each move
        for i, (state, r) in enumerate(exact.expected_rewards.items()):
            board.show(sub("r", state), board.products(zip(board.A[i], pay[i], strict=True)), board.number(r))
    elif board.fits:
        board.entries("r", exact.expected_rewards)
    return exact


def _unexpanded(board: Board, process: RewardProcess, i: int, names: dict[int, str]) -> str:
    reward = process.expected_rewards[board.states[i]]
    ahead = board.linear((board.A[i, j], name) for j, name in names.items())
    if ahead in ("0", *names.values()):  # no bracket to multiply out
        return board.linear([(reward, ""), *((process.gamma * board.A[i, j], x) for j, x in names.items())])
    return plus_discounted(board, reward, process.gamma, ahead)


def plus_discounted(board: Board, reward: Any, gamma: Any, ahead: str) -> str:
    return add(
        [board.number(reward), ahead if gamma == 1 else rf"{board.factor(gamma)} \left({ahead}\right)"]
    )


def rewarded(dice: Dice, level: int, gammas: Sequence[str]) -> Problem:
    story = dice.choose(PAYING_FOR_EVER if level == 3 else everyday(level))
    chain = story.chain(dice, DENOMINATORS[level][:3])
    rewards = [dice.choose(options) for options in story.rewards]
    process = RewardProcess(chain, rewards, dice.choose(gammas), paid="next" if level == 3 else "now")
    return Problem(f"{story.text} {story.pay}", process, {})


def draw(dice: Dice, level: int) -> Problem:
    return rewarded(dice, level, ("1/2", "2/3", "3/4"))


TOPIC = Topic(
    title="Values",
    ask=values,
    mistakes=mistakes,
    solution=solution,
    advice="Put your values into v = r + γ A v, and see whether both sides agree.",
    draw=draw,
)
