"""What the two topics on absorption share. Both allow for a state that is never absorbed."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from courselib.engine.errors import ModelError
from courselib.markov.chain import MarkovChain
from courselib.questions.feedback import Mistake
from courselib.questions.judging import Key, NumberJudge
from courselib.questions.solutions.board import Board, named
from courselib.questions.solutions.notation import equation
from courselib.questions.stories import FALSE_ENDS, THREE_STAGES, TWO_STAGES, Dice, Problem, told

FIND_THEM = "Find the absorbing states first: those whose row has a 1 on the diagonal."


def is_moving(chain: MarkovChain) -> np.ndarray:
    """Mark the states that are not absorbing."""
    moving = np.array([state not in chain.absorbing_states for state in chain.states])
    if moving.all() or not moving.any():
        raise ModelError(
            f"{'No' if moving.all() else 'Every'} state of this chain is absorbing. A question on absorption "
            "needs a state with 1 on the diagonal, and a state without."
        )
    return moving


def is_always_absorbed(chain: MarkovChain) -> bool:
    """Tell whether every state can reach an absorbing one."""
    return all(len(closed) == 1 for closed in chain.closed_classes)


def trapped(chain: MarkovChain) -> list[Hashable]:
    """The states from which no absorbing state can be reached."""
    if is_always_absorbed(chain):
        return []
    chances = chain.hitting_probabilities(list(chain.absorbing_states))
    return [state for state, chance in chances.items() if chance == 0]


def blocks(chain: MarkovChain) -> tuple[np.ndarray, np.ndarray]:
    """Cut out Q and B."""
    matrix, moving = np.asarray(chain.matrix), is_moving(chain)
    return matrix[moving][:, moving], matrix[moving][:, ~moving]


def judges(chain: MarkovChain, key: Key) -> list[NumberJudge]:
    """Judge an answer over the non-absorbing states, or one that has the absorbing states' entries too."""
    ends = chain.absorbing_states
    # An absorbing state has a time of 0, or a row that is sure of its end.
    settled = {end: [int(end == other) for other in ends] if key.columns else 0 for end in ends}

    def padded(answer: Any) -> list[Any]:
        rows = iter(answer)
        return [settled[state] if state in settled else next(rows) for state in chain.states]

    def mistakes() -> list[Mistake]:
        return [mistake._replace(answer=padded(mistake.answer)) for mistake in key.mistakes()]

    whole = replace(key, answer=padded(key.answer), mistakes=mistakes, states=chain.states)
    return [NumberJudge(key), NumberJudge(whole)]


def set_up(board: Board, chain: MarkovChain) -> tuple[Hashable, ...]:
    """Show the block form, and return the states that are not absorbing."""
    ends, moving = chain.absorbing_states, tuple(chain.states.at(is_moving(chain)))
    board.step(
        "Put the matrix in block form",
        f"The absorbing {'state is' if len(ends) == 1 else 'states are'} {named(ends)}. With "
        f"{'it' if len(ends) == 1 else 'them'} last, the top left block \\(Q\\) holds the moves among the "
        r"other states, and the top right block \(B\) holds the moves that end the run.",
    )
    if board.fits:
        order = moving + ends
        positions = board.positions(order)
        block_form = board.table(board.A[np.ix_(positions, positions)], order, order, split=len(moving))
        board.display(equation("A", block_form))
    return moving


def draw(dice: Dice, level: int) -> Problem:
    stories = (TWO_STAGES, THREE_STAGES, FALSE_ENDS)[level - 1]
    return told(dice, level, stories, shuffle=level == 3)
