"""Where the chain is absorbed, by first-step analysis."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy

from courselib.engine.labelled import Matrix
from courselib.engine.text import as_latex, names
from courselib.markov.chain import MarkovChain
from courselib.questions import absorbing
from courselib.questions.feedback import Mistake
from courselib.questions.posing import Topic, require
from courselib.questions.question import Question
from courselib.questions.solutions.board import Board, Solution, maths, named
from courselib.questions.solutions.elimination import Equations, first_step
from courselib.questions.solutions.notation import tidy
from courselib.questions.solving import solve


def absorption_probabilities(chain: MarkovChain, *, story: str = "") -> Question:
    """Ask for the probability of ending in each absorbing state, from each non-absorbing state.

    Examples
    --------
    >>> from courselib import examples
    >>> question = absorption_probabilities(examples.gamblers_ruin(goal=3))
    >>> question.check([[0.667, 0.333], [0.333, 0.667]])
    Correct.
    """
    require(chain, MarkovChain)
    answer = _probabilities(chain)
    task = (
        "Find the probability of ending in each absorbing state. Give a row for each of "
        f"{names(answer.rows)}, with an entry for each of {names(answer.columns)}."
    )
    return TOPIC.pose(chain, story, task, answer)


def _probabilities(chain: MarkovChain) -> Matrix:
    """Give the absorption probabilities, whose rows sum to less than 1 where absorption is not certain."""
    moving = absorbing.is_moving(chain)
    if absorbing.is_always_absorbed(chain):
        return chain.absorption_probabilities()
    columns = [chain.hitting_probabilities([end]).entries[moving] for end in chain.absorbing_states]
    return Matrix(
        np.column_stack(columns), chain.states.at(moving), chain.absorbing_states, chain.assumptions
    )


def mistakes(chain: MarkovChain) -> Iterator[Mistake]:
    """Go wrong at (I - Q)^-1 B."""
    within, out = absorbing.blocks(chain)
    yield Mistake(
        "one step only",
        out,
        "That is B, the chance of being absorbed at the very next step. The chain may wander first: "
        "you need (I - Q)^-1 B.",
    )
    if not absorbing.is_always_absorbed(chain):
        return
    yield Mistake(
        "wrong side",
        solve(within, out, transposed=True),
        "You used Q transposed, as if multiplying on the wrong side. Rows are 'from'.",
    )
    yield Mistake(
        "first exit only",
        out / (1 - within.diagonal())[:, None],
        "That counts only absorption at the first move out of each state. Longer paths count too.",
    )
    if within.shape == out.shape:
        yield Mistake(
            "visits for probabilities",
            np.asarray(chain.fundamental_matrix()),
            "That is the fundamental matrix, which counts visits. Multiply it by B.",
        )


def solution(chain: MarkovChain) -> Solution:
    board = Board(chain)
    board.hints = [
        absorbing.FIND_THEM,
        r"Fix one absorbing state. Let \(h_i\) be the chance of ending there from \(i\), and condition on "
        "the first step.",
        r"That step may go straight there, or to another non-absorbing state \(j\), from which the chance is "
        r"\(h_j\). Count both.",
        r"Solve the equations together. In matrix form they are \((I - Q)\,H = B\).",
    ]
    ends, moving = chain.absorbing_states, absorbing.set_up(board, chain)
    if trapped := absorbing.trapped(chain):
        board.step(
            "Set aside the states that are never absorbed",
            f"From {named(trapped)} no route leads to an absorbing state, so every chance from there is 0. "
            r"\(I - Q\) has no inverse, and a row of the answer may sum to less than 1.",
        )
    live = board.positions([state for state in moving if state not in trapped]) if board.fits else []
    rule = (
        r"Write \(h_{i \to j}\) for the chance of ending in \(j\), starting from \(i\). The chain either "
        r"goes straight there, or moves to a non-absorbing state and starts afresh: \(H = B + Q H\)."
    )
    if not board.fits:
        board.step(
            "Condition on the first step", rule if trapped else rf"{rule} So \(H = (I - Q)^{{-1}} B\)."
        )
        board.leave_to_computer()
    elif live:
        board.step("Condition on the first step", rule)
        targets = {as_latex(end): board.positions([end]) for end in ends}
        entry_probabilities(board, live, targets, is_certain=not trapped)
    board.answer("Each row is a start, and each column an end.")
    board.matrix("H", _probabilities(board.chain))
    return board.finish()


def entry_probabilities(
    board: Board, starts: list[int], targets: dict[str, list[int]], is_certain: bool
) -> list[dict[int, Any]]:
    """Derive the chance of ending in each target, which is a closed set of states with a name in LaTeX."""
    columns: list[dict[int, Any]] = []
    for target, members in targets.items():
        names = {i: rf"h_{{{as_latex(board.states[i])} \to {target}}}" for i in starts}
        system = first_step(board, names, {i: sum(board.A[i, members]) for i in starts})
        if is_certain and len(columns) == len(targets) - 1:
            columns.append(_what_remains(board, system, columns))
        else:
            board.say(f"For ending in {maths(target)}, the first-step equations are:")
            system.show()
            columns.append(system.solve())
    system.check(columns[-1], f"The chances of ending in {maths(target)} satisfy their first-step equations:")
    return columns


def _what_remains(board: Board, system: Equations, others: list[dict[int, Any]]) -> dict[int, Any]:
    column = {i: tidy(sympy.S.One - sum(other[i] for other in others)) for i in system.sides}
    board.step(
        "Use the total", "The chain is sure to end somewhere, so the chances from each start sum to 1."
    )
    for i, h in column.items():
        difference = " - ".join(["1", *(board.factor(other[i]) for other in others)])
        board.show(system.names[i], difference, board.number(h))
    return column


TOPIC = Topic(
    title="Absorption probabilities",
    ask=absorption_probabilities,
    mistakes=mistakes,
    solution=solution,
    measure="probability",
    advice="Each row should be the average, over the first step, of the chances from where that step leads.",
    draw=absorbing.draw,
    judges=absorbing.judges,
)
