"""A distribution that one step leaves unchanged, from the balance equations."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np
import sympy

from courselib.markov.chain import MarkovChain
from courselib.questions.feedback import Mistake
from courselib.questions.long_run import NOT_NORMALISED, RIGHT_EIGENVECTOR, DistributionJudge
from courselib.questions.posing import Topic, require
from courselib.questions.question import Question
from courselib.questions.solutions.board import Board, Solution, maths, named
from courselib.questions.solutions.elimination import Equations
from courselib.questions.solutions.notation import add, bracket, sub, tidy
from courselib.questions.stories import Dice, Problem, everyday, network, told

MOST_DISTRIBUTIONS = 6
METHOD = (
    r"On a closed class, solve the balance equations \(\pi A = \pi\). One of them follows from the others, "
    "so replace it by the condition that the entries sum to 1."
)
STATIONARY_TRAPS = ("bc a a bd", "bd ac bd a?c", "ab a cd cd ace", "ab ab ad bcd")


def stationary_distribution(chain: MarkovChain, *, story: str = "") -> Question:
    """Ask for a stationary distribution. If the chain has several, any of them passes.

    Examples
    --------
    >>> stationary_distribution(MarkovChain([[1, 0], [0, 1]])).check([0.3, 0.7])
    Correct.
    """
    require(chain, MarkovChain)
    answer = chain.stationary_distributions()[0]
    return TOPIC.pose(chain, story, "Find a stationary distribution π.", answer)


def mistakes(chain: MarkovChain) -> Iterator[Mistake]:
    """Go wrong at π A = π."""
    size = len(chain)
    uniform = [sympy.Rational(1, size)] * size
    yield Mistake("right eigenvector", uniform, RIGHT_EIGENVECTOR)
    yield Mistake("right eigenvector", [1] * size, RIGHT_EIGENVECTOR)
    stationary = np.asarray(chain.stationary_distributions()[0])
    yield Mistake("not normalised", stationary / stationary[stationary != 0][-1], NOT_NORMALISED)
    yield Mistake(
        "one step only",
        chain.predict(dict(zip(chain.states, uniform, strict=True)), 1),
        "Those are the column averages: one step from a uniform start. A stationary distribution is one "
        "that a further step leaves unchanged.",
    )


def solution(chain: MarkovChain) -> Solution:
    board = Board(chain)
    closed = chain.closed_classes
    board.hints = [
        r"A stationary distribution is a row \(\pi\) that one step leaves unchanged: \(\pi A = \pi\).",
        "Each column of the matrix gives one equation: the chance of a state is the flow into it."
        + (_balance(board, chain.states, r"\pi").example() if board.fits else ""),
        "One equation follows from the others. Drop it, and write each unknown as a multiple of one that is "
        "not 0.",
        "Finally, scale the entries so that they sum to 1.",
    ]
    if not chain.is_irreducible:
        board.hints.insert(
            1, "Find the closed classes first. A state outside them gets no weight in the long run."
        )
    find_closed_classes(board, chain)
    if chain.transient_states:
        board.say(r"Probability only drains from the transient states, so \(\pi\) is 0 on them.")
    if board.fits:
        for k in range(len(closed)):
            solve_class(board, chain, k, check=True)
    else:
        board.leave_to_computer(METHOD)
    if len(closed) > 1:
        board.answer(
            f"There is no single answer. Each of the {len(closed):,} closed classes has a stationary "
            "distribution of its own, and every weighted average of these is stationary too."
            + (f" Here are the first {MOST_DISTRIBUTIONS}." if len(closed) > MOST_DISTRIBUTIONS else "")
        )
    elif (d := chain.periods[closed[0][0]]) > 1:
        board.answer(
            f"The stationary distribution is unique. Because of the period, {d}, it gives the long-run share "
            "of time in each state, but the distribution at step \\(t\\) need not converge to it."
        )
    else:
        board.answer("With one closed class, the stationary distribution is unique.")
    for k, answer in enumerate(board.chain.stationary_distributions()[:MOST_DISTRIBUTIONS]):
        board.entries(letter_for(chain, k), answer)
    return board.finish()


def letter_for(chain: MarkovChain, k: int) -> str:
    return r"\pi" if len(chain.closed_classes) == 1 else rf"\pi^{{({k + 1})}}"


def find_closed_classes(board: Board, chain: MarkovChain) -> None:
    title, closed, transient = "Find the closed classes", chain.closed_classes, chain.transient_states
    if chain.is_irreducible:
        board.step(title, "Every state can reach every other, so the whole chain is one closed class.")
        return
    board.step(title, f"No arrow leaves {'this class' if len(closed) == 1 else 'any of these classes'}:")
    board.classes(closed)
    if transient:
        subject = "State {} is" if len(transient) == 1 else "States {} are"
        board.say(subject.format(named(transient)) + " transient: sooner or later the chain leaves for good.")


def _balance(board: Board, members: Sequence[Hashable], letter: str) -> Equations:
    inside = board.positions(members)
    names = {i: sub(letter, board.states[i]) for i in inside}
    return Equations(board, names, {j: {i: board.A[i, j] for i in inside} for j in inside})


def solve_class(board: Board, chain: MarkovChain, k: int, check: bool) -> None:
    """Derive the stationary distribution of the closed class in position k."""
    members, letter = chain.closed_classes[k], letter_for(chain, k)
    where = "" if chain.is_irreducible else f" on {maths(f'C_{{{k + 1}}}')}"
    if len(members) == 1:
        board.step(f"Solve{where}", "A single state that is never left takes all the weight.")
        board.show(sub(letter, members[0]), "1")
        return
    system = _balance(board, members, letter)
    board.step(
        f"Write the balance equations{where}",
        rf"Each column of \({letter} = {letter} A\) says that the chance of a state equals the flow into it.",
    )
    system.show()
    kept = max(system.sides, key=lambda i: len(set(system.sides[i]) - {i}))
    unit = system.names[kept]
    board.step(
        "Eliminate",
        "The rows of the matrix sum to 1, so adding all these equations gives the same on both sides, and "
        f"any one follows from the rest. Drop the one for {maths(unit)}, and find each other unknown as a "
        f"multiple of {maths(unit)}.",
    )
    ratios = system.solve(keep=kept)
    total = tidy(sum(ratios.values()))
    law = {i: tidy(ratio / total) for i, ratio in ratios.items()}
    board.step("Normalise", "The entries must sum to 1.")
    summed = bracket(add(map(board.number, ratios.values()))) + rf"\,{unit}"
    board.show("1", summed, board.times(total, unit))
    board.show(unit, board.number(law[kept]))
    for i in law:
        if i != kept:
            board.show(system.names[i], board.products([(ratios[i], law[kept])]), board.number(law[i]))
    if check:
        system.check(law, f"One step leaves it unchanged, {maths(f'{letter} A = {letter}')}:")


def draw(dice: Dice, level: int) -> Problem:
    return network(dice, level, STATIONARY_TRAPS) if level == 3 else told(dice, level, everyday(level))


TOPIC = Topic(
    title="Stationary distribution",
    ask=stationary_distribution,
    mistakes=mistakes,
    solution=solution,
    measure="distribution",
    advice="Multiply your row by A: it should come back unchanged.",
    draw=draw,
    judges=lambda chain, key: [DistributionJudge(key, chain.stationary_distributions())],
)
