"""The period of an irreducible chain, read from the cycles of the state diagram."""

import math
from collections.abc import Iterator

import numpy as np

from courselib.engine.text import quantity
from courselib.markov.chain import MarkovChain
from courselib.questions.feedback import Mistake
from courselib.questions.posing import Topic, require
from courselib.questions.question import Question
from courselib.questions.solutions.board import Board, Solution
from courselib.questions.stories import network
from courselib.questions.topics.communicating_classes import DRAW_IT, board_for, list_arrows

# The moves of a network, for each level in turn.
PERIODS = (
    # In each, the period is less than the length of the shortest cycle.
    ("b c ad a", "bc a d a", "b c ad e a", "b c d ae f a", "b ce d ae f a"),
    ("b ce df? ae f a", "bg c d ae f a c", "b c d ae af a", "b c ad e f g a", "b ce d ae f ag a"),
    # Long cycles, or one odd cycle among even ones.
    ("b c d e f ag h ic? a", "b c d e f ag h a", "b c d ae f ag a", "b c ad e f ag h a", "b c d ae f g bh a"),
)


def period(chain: MarkovChain, *, story: str = "") -> Question:
    """Ask for the period of an irreducible chain.

    Examples
    --------
    >>> from courselib import examples
    >>> period(examples.triangle()).check(2).mistake
    'shortest cycle'
    """
    require(chain, MarkovChain)
    return TOPIC.pose(chain, story, "Find the period of the chain.", chain.period)


def mistakes(chain: MarkovChain) -> Iterator[Mistake]:
    """Go wrong at the gcd of the return times."""
    arrows = (np.asarray(chain.matrix) != 0).astype(float)
    walks, shortest = arrows, 1
    while not walks.trace():
        walks, shortest = np.sign(walks @ arrows), shortest + 1
    rule = "The period is the greatest common divisor of the lengths of all the cycles."
    yield Mistake("shortest cycle", shortest, f"That is the length of the shortest cycle. {rule}")
    yield Mistake("number of states", len(chain), f"That is the number of states. {rule}")
    for divisor in range(1, chain.period):
        if chain.period % divisor == 0:
            message = "That divides the length of every cycle, but it is not the greatest number that does."
            yield Mistake("not the greatest divisor", divisor, message)


def solution(chain: MarkovChain) -> Solution:
    board, d = board_for(chain), chain.period
    board.hints = [
        DRAW_IT,
        "Look for cycles, which are routes that end where they began, and note their lengths.",
        "The period is the greatest common divisor of all those lengths. It need not be the shortest of "
        "them.",
        "To be sure of a period above 1, sort the states into that many groups, visited in strict rotation.",
    ]
    rule = (
        r"The chain is irreducible, so its states share one period \(d\): the greatest common divisor of the "
        "lengths of its cycles."
    )
    if board.fits:
        list_arrows(board)
        board.step(
            "Find the cycles",
            f"{rule} Longer round trips are made of these simple ones, so one cycle "
            "of each length is enough.",
        )
        lengths = _show_cycles(board)
        board.step("Take the greatest common divisor", _remark_on(lengths))
        board.show("d", _gcd(lengths), str(d))
    else:
        board.leave_to_computer(rule)
    if d > 1:
        board.step(
            "Check",
            f"Every arrow leads from one of these {d:,} groups to the next, and from the last "
            f"to the first, so every return takes a multiple of {d:,} steps.",
        )
        board.classes(chain.cyclic_classes, first=0)
    board.answer("The chain is aperiodic." if d == 1 else "The chain is periodic.")
    board.show("d", str(d))
    return board.finish()


def _cycles_from(board: Board, path: list[int]) -> Iterator[list[int]]:
    """Every simple cycle that continues this path and has the path's start as its first state."""
    for j in board.successors(path[-1]):
        if j == path[0]:
            yield [*path, j]
        elif j > path[0] and j not in path:
            yield from _cycles_from(board, [*path, j])


def _show_cycles(board: Board) -> list[int]:
    by_length: dict[int, list[int]] = {}
    for start in range(len(board.states)):
        for cycle in _cycles_from(board, [start]):
            by_length.setdefault(len(cycle) - 1, cycle)
    lengths: list[int] = []
    for length in sorted(by_length):
        if math.gcd(*lengths) != 1:
            lengths.append(length)
            board.display(board.route(by_length[length]), rf"\text{{({quantity(length, 'step')})}}")
    return lengths


def _gcd(lengths: list[int]) -> str:
    return rf"\gcd({', '.join(map(str, lengths))})" if len(lengths) > 1 else str(lengths[0])


def _remark_on(lengths: list[int]) -> str:
    if lengths == [1]:
        return "A state can stay where it is, and no other cycle can lower a divisor of 1."
    if math.gcd(*lengths) == 1:
        return "No state can stay where it is, yet the divisor is already 1, and no other cycle can lower it."
    if math.gcd(*lengths) < lengths[0]:
        return "There are no other lengths. The divisor is smaller than the shortest cycle."
    return "There are no other lengths."


TOPIC = Topic(
    title="Period",
    ask=period,
    mistakes=mistakes,
    solution=solution,
    advice="List the lengths of the cycles through a state, and take their greatest common divisor.",
    draw=lambda dice, level: network(dice, level, PERIODS[level - 1]),
    may_agree=("not the greatest divisor",),
    is_fit=lambda question, rivals, level: question.answer not in rivals,
)
