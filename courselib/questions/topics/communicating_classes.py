"""Which states reach each other, read from the arrows of the state diagram."""

from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np

from courselib.engine.text import as_latex
from courselib.markov.chain import MarkovChain
from courselib.questions.feedback import Mistake
from courselib.questions.judging import Key, LabelJudge
from courselib.questions.posing import Topic, require
from courselib.questions.question import Question
from courselib.questions.solutions.board import Board, Solution, maths, named
from courselib.questions.solutions.notation import equation, state_set, sub
from courselib.questions.stories import network

MOST_STATES, MOST_ARROWS = 12, 16  # more states than a board holds, as following arrows takes no arithmetic

DRAW_IT = "Draw the diagram: an arrow for each entry that is not 0. How large the entry is does not matter."
# The moves of a network, for each level in turn.
CLASSES = (
    # A ring of three, whose states have no direct way back, and two transient classes.
    ("a?b b?c a ad? de?", "a?b c ae ad? e", "b b?c ad d?e e"),
    ("a?b c a e ad df?", "b b?c ad e de? af?", "b c a?d ae e?f f", "b c ad e df f"),
    # Two closed classes, one of them periodic, and a state to which the chain never returns.
    ("b c a d af de c?e", "b c ad e d ag g", "b c a e d ag dg"),
)


def communicating_classes(chain: MarkovChain, *, story: str = "") -> Question:
    """Ask for the communicating classes, in any order.

    Examples
    --------
    >>> from courselib import examples
    >>> communicating_classes(examples.gamblers_ruin(goal=3)).check([[1, 2], [3], [0]])
    Correct.
    """
    require(chain, MarkovChain)
    task = "Find the communicating classes. Give a list of states for each class."
    return TOPIC.pose(chain, story, task, chain.communicating_classes)


def _as_groups(groups: Iterable[Iterable[Hashable]]) -> set[frozenset[Hashable]]:
    """Forget the order of some groups of states."""
    return {frozenset(group) for group in groups}


def judges(chain: MarkovChain, key: Key) -> list[LabelJudge]:
    return [LabelJudge(Key(_as_groups(key.answer), key.mistakes, chain.states, advice=key.advice))]


def mistakes(chain: MarkovChain) -> Iterator[Mistake]:
    """Go wrong at grouping the states."""

    def components(arrows: np.ndarray) -> set[frozenset[Hashable]]:
        links = arrows | arrows.T | np.eye(len(chain), dtype=bool)
        return _as_groups(MarkovChain(links / links.sum(axis=1)[:, None], chain.states).communicating_classes)

    arrows = np.asarray(chain.matrix) != 0
    yield Mistake(
        "one-way reach",
        components(arrows),
        "You joined states that are linked in one direction only. Each must be able to reach the other.",
    )
    yield Mistake(
        "closed classes only",
        _as_groups(chain.closed_classes),
        "Those are only the closed classes. Every state has a class, even one that is left for good.",
    )
    yield Mistake(
        "direct arrows only",
        components(arrows & arrows.T),
        "You joined only states with a direct arrow each way. The way back may take several steps.",
    )
    if chain.transient_states:
        yield Mistake(
            "transient states lumped",
            _as_groups([*chain.closed_classes, chain.transient_states]),
            "You put all the transient states together. Two share a class only if each reaches the other.",
        )
    if chain.is_irreducible:
        yield Mistake(
            "cyclic classes",
            _as_groups(chain.cyclic_classes),
            "Those are the cyclic classes. States communicate if each can reach the other, at any time.",
        )


def solution(chain: MarkovChain) -> Solution:
    board = board_for(chain)
    board.hints = [
        DRAW_IT,
        "For each state, list every state that you can reach from it, in any number of steps.",
        "Two states share a class when each can reach the other. One way is not enough.",
        "Every state is in exactly one class, even a state that the chain leaves at once and for ever.",
    ]
    classes = chain.communicating_classes
    rule = "Two states are in one class when each can reach the other."
    if board.fits:
        list_arrows(board)
        board.step(
            "Follow them", r"Let \(R_i\) be the states that can be reached from \(i\), with \(i\) itself."
        )
        board.display(*(equation(sub("R", s), _reachable(board, i)) for i, s in enumerate(chain.states)))
        board.step("Group the states", f"{rule} That happens exactly when their sets are the same.")
        for members in classes:
            board.say(_describe(board, members))
    else:
        board.leave_to_computer(f"Draw an arrow for each entry that is not 0. {rule}")
    if len(classes) == 1:
        board.answer("There is one class, so the chain is irreducible.")
    else:
        board.answer(f"There are {len(classes):,} classes, so the chain is reducible.")
    board.classes(classes)
    return board.finish()


def board_for(chain: MarkovChain) -> Board:
    board = Board(chain, symbols=0)
    board.fits |= len(chain) <= MOST_STATES and int((board.A != 0).sum()) <= MOST_ARROWS
    return board


def list_arrows(board: Board) -> None:
    board.step("List the arrows", "There is one for each entry that is not 0, however small.")
    board.display(
        *(
            rf"{as_latex(state)} \to {state_set([board.states[j] for j in board.successors(i)])}"
            for i, state in enumerate(board.states)
        )
    )


def _reachable(board: Board, start: int) -> str:
    found = [start]
    for i in found:
        found.extend(j for j in board.successors(i) if j not in found)
    return state_set([board.states[i] for i in sorted(found)])


def _describe(board: Board, members: Sequence[Hashable]) -> str:
    inside = board.positions(members)
    exits = [(i, j) for i in inside for j in board.successors(i) if j not in inside]
    subject = (
        f"State {named(members)} is alone"
        if len(members) == 1
        else f"States {named(members)} reach each other"
    )
    if not exits:
        return f"{subject}. No arrow leaves this class, so it is closed."
    return f"{subject}. The arrow {maths(board.route(exits[0]))} has no way back, so this class is transient."


TOPIC = Topic(
    title="Communicating classes",
    ask=communicating_classes,
    mistakes=mistakes,
    solution=solution,
    advice="A state shares its class with every state that it can reach and be reached from.",
    draw=lambda dice, level: network(dice, level, CLASSES[level - 1]),
    judges=judges,
    may_agree=("cyclic classes",),
    is_fit=lambda question, rivals, level: _as_groups(question.answer) not in rivals,
)
