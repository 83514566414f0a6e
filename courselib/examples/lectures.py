"""The chains of the two lectures, and the small models that the lessons share. All are exact."""

from typing import Any

import sympy

from courselib.engine import sizes
from courselib.engine.inputs.numbers import exact_parameter, whole_number
from courselib.markov.chain import MarkovChain
from courselib.markov.rewards import RewardProcess


def marriage(hazard: Any = "1/2") -> MarkovChain:
    """Rostam-Afschar's example: each year, a woman who has never married does so with this probability.

    >>> marriage().predict(["1/2", "1/2"], 5)["married"]
    63/64
    """
    h = exact_parameter(hazard, "The hazard")
    return MarkovChain([[1 - h, h], [0, 1]], ["never married", "married"])


def weather() -> MarkovChain:
    """Sticky weather, with Seattle's frequencies rounded to simple fractions."""
    return MarkovChain([["3/4", "1/4"], ["1/3", "2/3"]], ["dry", "wet"])


def two_state(a: Any = None, b: Any = None) -> MarkovChain:
    """Leaves state 1 with probability a, and state 2 with probability b. Both are symbols by default.

    >>> list(two_state().stationary_distribution())
    [b/(a + b), a/(a + b)]
    """
    a = sympy.Symbol("a") if a is None else exact_parameter(a, "a")
    b = sympy.Symbol("b") if b is None else exact_parameter(b, "b")
    return _numbered([[1 - a, a], [b, 1 - b]])


def noisy_flip() -> MarkovChain:
    """Tewari's two-state A_1, which is primitive."""
    return two_state("0.7", "0.7")


def flip() -> MarkovChain:
    """Tewari's two-state A_2, which has period 2."""
    return two_state(1, 1)


def triangle() -> MarkovChain:
    """Tewari's three-state A_1: primitive, though no state has a loop."""
    return _numbered([[0, "1/2", "1/2"], ["1/2", 0, "1/2"], ["1/2", "1/2", 0]])


def cycle(size: int = 3) -> MarkovChain:
    """Round and round. At size 3 it is Tewari's three-state A_2."""
    size = _size(size, "The size", least=1)
    return MarkovChain({state: {state % size + 1: 1} for state in range(1, size + 1)})


def wielandt(size: int = 4) -> MarkovChain:
    """A cycle with one shortcut. No primitive chain takes longer to turn positive: (size - 1)^2 + 1 steps."""
    size = _size(size, "The size", least=2)
    rows: dict[int, dict] = {state: {state + 1: 1} for state in range(1, size)}
    return MarkovChain(rows | {size: {1: "1/2", 2: "1/2"}})


def defective() -> MarkovChain:
    """A chain whose matrix cannot be diagonalised."""
    return _numbered([["1/2", "1/2", 0], [0, "1/2", "1/2"], [0, 0, 1]])


def gamblers_ruin(goal: int = 4, p: Any = "1/2") -> MarkovChain:
    """Win 1 with probability p, or else lose 1, until the fortune is 0 or the goal.

    >>> list(gamblers_ruin().absorption_times())
    [3, 4, 3]
    """
    goal, p = _size(goal, "The goal", least=1, further_states=1), exact_parameter(p, "p")
    return MarkovChain({i: {i + 1: p, i - 1: 1 - p} if 0 < i < goal else {i: 1} for i in range(goal + 1)})


def tennis(p: Any = "3/5") -> MarkovChain:
    """One game for a server who wins each point with probability p.

    States that play alike are merged: 30-30 is deuce, and 40-30 and 30-40 stand for the advantages too.

    >>> tennis("2/3").absorption_probabilities()["0-0", "won"]
    208/243
    """
    p, calls = exact_parameter(p, "p"), ["0", "15", "30", "40"]

    def score(won: int, lost: int) -> str:
        if max(won, lost) == 4:
            return "won" if won == 4 else "lost"
        return "deuce" if won == lost >= 2 else f"{calls[won]}-{calls[lost]}"

    points = sorted(((won, lost) for won in range(4) for lost in range(4) if won + lost < 6), key=sum)
    rows = {score(won, lost): {score(won + 1, lost): p, score(won, lost + 1): 1 - p} for won, lost in points}
    return MarkovChain(rows | {"won": {"won": 1}, "lost": {"lost": 1}})


def career(gamma: Any = "9/10") -> RewardProcess:
    """Training pays nothing now but leads to skilled work, so its rank depends on gamma."""
    matrix = [["9/10", "1/10", 0], [0, "1/2", "1/2"], ["1/5", 0, "4/5"]]
    return RewardProcess(MarkovChain(matrix, ["odd jobs", "training", "skilled"]), [2, 0, 4], gamma)


def _numbered(matrix: list[list[Any]]) -> MarkovChain:
    return MarkovChain(matrix, range(1, len(matrix) + 1))


def _size(given: object, what: str, least: int, further_states: int = 0) -> int:
    size, way_out = whole_number(given, what, least), "Build a larger chain from floats, with from_rule."
    sizes.require_at_most(size + further_states, sizes.EXACT_STATES, "exact states", way_out)
    return size
