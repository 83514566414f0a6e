"""How long absorption takes, by first-step analysis."""

import math
from collections.abc import Iterator

import numpy as np

from courselib.engine.labelled import Vector
from courselib.engine.text import names
from courselib.markov.chain import MarkovChain
from courselib.questions import absorbing
from courselib.questions.feedback import Mistake
from courselib.questions.posing import Topic, require
from courselib.questions.question import Question
from courselib.questions.solutions.board import Board, Solution, named
from courselib.questions.solutions.elimination import first_step
from courselib.questions.solutions.notation import sub
from courselib.questions.solving import solve


def absorption_times(chain: MarkovChain, *, story: str = "") -> Question:
    """Ask for the expected number of steps to absorption from each non-absorbing state.

    It is infinite from a state that may never be absorbed.

    Examples
    --------
    >>> from courselib import examples
    >>> absorption_times(examples.gamblers_ruin(goal=4)).check([2, 3, 2]).mistake
    'last step not counted'
    """
    require(chain, MarkovChain)
    answer = _times(chain)
    task = f"Find the expected number of steps to absorption from each of {names(answer.states)}."
    return TOPIC.pose(chain, story, task, answer)


def _times(chain: MarkovChain) -> Vector:
    """Give the absorption times, which are infinite where absorption is not certain."""
    moving = absorbing.is_moving(chain)
    found = chain.hitting_times(list(chain.absorbing_states))
    return Vector(found.entries[moving], chain.states.at(moving), found.title, True, chain.assumptions)


def mistakes(chain: MarkovChain) -> Iterator[Mistake]:
    """Go wrong at (I - Q)^-1 1."""
    within, _ = absorbing.blocks(chain)
    times, ones = np.asarray(_times(chain)), np.ones(len(within), dtype=int)
    yield Mistake(
        "last step not counted",
        times - 1,
        "You have not counted the last step. The move into the absorbing state takes a step like any other.",
    )
    yield Mistake(
        "one step too many",
        times + 1,
        "That is one step too many. Count the moves, not the states visited: an absorbing state needs none.",
    )
    if absorbing.is_always_absorbed(chain):
        yield Mistake(
            "wrong side",
            solve(within, ones, transposed=True),
            "You multiplied on the wrong side, which sums the columns of the fundamental matrix. The row is "
            "the starting state, so sum along the rows.",
        )
    yield Mistake(
        "first exit only",
        1 / (1 - within.diagonal()),
        "That is the time until the chain first leaves each state. It may then wander on, or come back.",
    )
    yield Mistake(
        "inverse forgotten",
        (np.eye(len(within), dtype=int) - within) @ ones,
        "You multiplied by I - Q. The equations say (I - Q) θ = ones, so solve them, or use the inverse.",
    )


def solution(chain: MarkovChain) -> Solution:
    board = Board(chain)
    board.hints = [
        absorbing.FIND_THEM,
        r"Let \(\theta_i\) be the expected number of steps from \(i\), and condition on the first step.",
        "That step counts 1, even when it is the last. Then add the expected time from where it lands.",
        r"Solve the equations together. In matrix form they are \((I - Q)\,\theta = \mathbf{1}\).",
    ]
    moving = absorbing.set_up(board, chain)
    times = _times(board.chain)
    finite = [state for state in moving if times[state] != math.inf]
    if endless := [state for state in moving if times[state] == math.inf]:
        board.step(
            "Set aside the states that may never be absorbed",
            f"From {named(absorbing.trapped(chain))} no route leads to an absorbing state, so \\(I - Q\\) "
            f"has no inverse. Starting in {named(endless)}, the chain may go on for ever, and the expected "
            "time is infinite.",
        )
    rule = (
        r"Let \(\theta_i\) be the expected number of steps to absorption from \(i\). The first step counts "
        r"1, and the rest starts afresh from where it lands, with nothing more to wait at an absorbing "
        r"state: \(\theta = \mathbf{1} + Q\,\theta\)."
    )
    if finite and board.fits:
        names = {i: sub(r"\theta", chain.states[i]) for i in board.positions(finite)}
        system = first_step(board, names, dict.fromkeys(names, 1))
        board.hints[2] += system.example()
        board.step("Condition on the first step", rule)
        system.show()
        system.check(system.solve(), "The values satisfy the first-step equations:")
    elif finite:
        board.step("Condition on the first step", rule + r" So \(\theta = (I - Q)^{-1}\,\mathbf{1}\).")
        board.leave_to_computer()
    board.answer(
        "The expected numbers of steps are:" if len(times) > 1 else "The expected number of steps is:"
    )
    board.entries(r"\theta", times)
    return board.finish()


TOPIC = Topic(
    title="Absorption times",
    ask=absorption_times,
    mistakes=mistakes,
    solution=solution,
    advice="Check the first-step equations: each time is one step plus the average of the times that follow.",
    draw=absorbing.draw,
    judges=absorbing.judges,
)
