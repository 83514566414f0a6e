"""The long-run average of the powers of the matrix."""

import math
from collections.abc import Iterator

import numpy as np

from courselib.engine.labelled import Matrix
from courselib.markov.chain import MarkovChain
from courselib.questions.feedback import Feedback, Mistake, wrong
from courselib.questions.long_run import NOT_NORMALISED, RIGHT_EIGENVECTOR, DistributionJudge
from courselib.questions.posing import Topic, require, stands_out
from courselib.questions.question import Question
from courselib.questions.solutions.board import Board, Solution, maths
from courselib.questions.solutions.notation import equation, state_set, sub
from courselib.questions.stories import SMALL_PERIODIC, network
from courselib.questions.topics.absorption_probabilities import entry_probabilities
from courselib.questions.topics.stationary_distribution import (
    METHOD,
    find_closed_classes,
    letter_for,
    solve_class,
)

NO_LIMIT = ("no limit", "none", "does not exist", "doesn't exist", "undefined", "dne")
MOST_PHASES = 12  # several periods can have a common cycle of millions of steps
LIMIT_FOR_AVERAGE = (
    "That is where some of the powers of A go. This chain is periodic, so the powers keep cycling and have "
    "no limit. Their average does settle: average over a whole cycle."
)
AVERAGES = (
    # Each has a periodic closed class, so that the average is the only limit there is.
    SMALL_PERIODIC,
    ("bd ac bd a?c", "b ac bd c", "bc de d a a", "cd cd ab a"),
    ("b a c acd", "bc a a d bde", "b a c ae cd", "b a cd c ace"),
)


def cesaro_limit(chain: MarkovChain, *, story: str = "") -> Question:
    """Ask for the limit of the averages of the powers of A.

    Examples
    --------
    >>> from courselib import examples
    >>> cesaro_limit(examples.flip()).check([[1, 0], [0, 1]]).mistake
    'limit for average'
    """
    require(chain, MarkovChain)
    task = (
        "Find the Cesàro limit: the matrix that the average of the first T powers of A tends to as T grows."
    )
    return TOPIC.pose(chain, story, task, chain.cesaro_limit())


class CesaroJudge(DistributionJudge):
    """Has a reply to "no limit" too."""

    def __call__(self, answer: object) -> Feedback:
        if isinstance(answer, str) and answer.strip().lower() in NO_LIMIT:
            return wrong(
                "The powers of A may have no limit, but their average always has.", "limit for average"
            )
        return super().__call__(answer)


def mistakes(chain: MarkovChain) -> Iterator[Mistake]:
    """Go wrong at the limit of the averaged powers."""
    matrix, average = np.asarray(chain.matrix), np.asarray(chain.cesaro_limit())
    cycle = math.lcm(*(chain.periods[closed[0]] for closed in chain.closed_classes))
    if cycle > 1:
        power = np.asarray(MarkovChain(chain.power(cycle)).limit())
        for _ in range(min(cycle, MOST_PHASES)):
            yield Mistake("limit for average", power, LIMIT_FOR_AVERAGE)
            power = power @ matrix
    yield Mistake(
        "wrong side", average.T, "That is the transpose. Rows are 'from': each row must be a distribution."
    )
    yield Mistake("right eigenvector", np.full(matrix.shape, 1 / len(chain)), RIGHT_EIGENVECTOR)
    yield Mistake(
        "entrywise power",
        (matrix == 1).astype(int),
        "You raised each entry to a high power. Matrix powers are repeated matrix products: in NumPy, use @.",
    )
    yield Mistake("not normalised", [row / row[row != 0][-1] for row in average], NOT_NORMALISED)


def solution(chain: MarkovChain) -> Solution:
    board = Board(chain)
    closed, limit = chain.closed_classes, board.chain.cesaro_limit()
    board.hints = [
        r"Row \(i\) of the limit is the long-run share of time in each state, starting from \(i\). It exists "
        r"even when the powers \(A^t\) do not converge.",
        "Find the closed classes. Sooner or later the chain enters one, and stays.",
        r"Inside a closed class, the shares of time are its stationary distribution: solve \(\pi A = \pi\).",
        "Does the start matter, when there is only one closed class to end in?"
        if len(closed) == 1
        else "From a state outside them, weight each class's distribution by the chance of ending in it.",
    ]
    board.say(
        r"We want \(L = \lim_{T \to \infty} \frac{1}{T} \sum_{t=0}^{T-1} A^t\). Its row \(i\) is the "
        r"long-run share of time in each state, starting from \(i\)."
    )
    find_closed_classes(board, chain)
    if board.fits:
        for k in range(len(closed)):
            solve_class(board, chain, k, check=False)
        _assemble(board, chain, limit)
    else:
        board.leave_to_computer(
            f"{METHOD} A row of \\(L\\) weights these distributions by the chance of ending in each class."
        )
    periods = chain.periods
    if periodic := [members for members in closed if periods[members[0]] > 1]:
        which = "The chain" if chain.is_irreducible else f"The class {maths(state_set(periodic[0]))}"
        d = periods[periodic[0][0]]
        board.answer(rf"{which} has period {d}, so the powers \(A^t\) have no limit. Their average does:")
    else:
        board.answer(r"No closed class is periodic, so the powers \(A^t\) themselves have this limit too.")
    board.matrix("L", limit)
    return board.finish()


def _assemble(board: Board, chain: MarkovChain, limit: Matrix) -> None:
    title, transient = "Assemble the rows", board.positions(chain.transient_states)
    if len(chain.closed_classes) == 1:
        text = r"From any start the chain ends up in the one closed class, so every row of \(L\) is \(\pi\)."
        board.step(title, f"{text} Transient states get 0." if transient else text)
        return
    text = "A state in a closed class has that class's distribution as its row."
    if not transient:
        board.step(title, text)
        return
    meaning = r"Write \(h_{i \to C}\) for the chance of ending in class \(C\), starting from \(i\)."
    board.step("Find where the chain ends up", meaning)
    targets = {f"C_{{{k}}}": board.positions(closed) for k, closed in enumerate(chain.closed_classes, 1)}
    columns = entry_probabilities(board, transient, targets, is_certain=True)
    board.step(title, f"{text} A transient state's row is a weighted average:")
    for i in transient:
        mixture = board.linear((column[i], letter_for(chain, k)) for k, column in enumerate(columns))
        board.display(equation(sub("L", board.states[i]), mixture, board.row(limit.entries[i])))


TOPIC = Topic(
    title="Cesàro limit",
    ask=cesaro_limit,
    mistakes=mistakes,
    solution=solution,
    measure="distribution",
    advice="Each row is the long-run share of time in each state, from that row's start.",
    draw=lambda dice, level: network(dice, level, AVERAGES[level - 1]),
    judges=lambda chain, key: [CesaroJudge(key)],
    is_fit=stands_out,  # its rows may be alike
)
