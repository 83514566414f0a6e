"""The usual wrong methods, each worked out on the very chain that a question is about."""

import math
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import sympy
from scipy.sparse.csgraph import connected_components, shortest_path

from courselib.chain import MarkovChain
from courselib.errors import ModelError
from courselib.inputs import exact_number
from courselib.questions import absorbing
from courselib.questions.feedback import Mistake
from courselib.rewards import RewardProcess

RIGHT_EIGENVECTOR = (
    "That comes from the right eigenvector, A x = x, which a constant vector solves for every chain. "
    "A distribution is a row: solve π A = π, with one equation for each column of A."
)
LIMIT_FOR_AVERAGE = (
    "That is where some of the powers of A go. This chain is periodic, so the powers keep cycling and have "
    "no limit. Their average does settle: average over a whole cycle."
)
NOT_NORMALISED = "The proportions are right, but a distribution sums to one: divide by the total."


def _solve(matrix: np.ndarray, right_side: np.ndarray) -> np.ndarray:
    if object not in (matrix.dtype, right_side.dtype):
        try:
            return np.linalg.solve(matrix, right_side)
        except np.linalg.LinAlgError:
            return np.full(right_side.shape, np.nan)
    solved = sympy.Matrix(matrix).LUsolve(sympy.Matrix(right_side))
    return np.array(solved).reshape(right_side.shape)


def _less(matrix: np.ndarray) -> np.ndarray:
    """Form I - matrix."""
    return np.eye(len(matrix), dtype=int) - matrix


def _arrows(chain: MarkovChain) -> np.ndarray:
    return np.asarray(chain.matrix) != 0


def _blocks(chain: MarkovChain) -> tuple[np.ndarray, np.ndarray]:
    """Cut out Q and B."""
    matrix, moving = np.asarray(chain.matrix), absorbing.is_moving(chain)
    return matrix[moving][:, moving], matrix[moving][:, ~moving]


def as_groups(groups: Iterable[Iterable[Hashable]]) -> set[frozenset[Hashable]]:
    """Forget the order of some groups of states."""
    return {frozenset(group) for group in groups}


def predict(chain: MarkovChain, initial: Any, steps: Any) -> Iterator[Mistake]:
    """Go wrong at p A^k."""
    start, steps = np.asarray(chain.predict(initial, 0)), exact_number(steps)
    yield Mistake(
        "wrong side",
        np.asarray(chain.power(steps)) @ start,
        "You multiplied on the wrong side. Rows are 'from', so the distribution is a row and goes on the "
        "left: p times the power of A.",
    )
    is_symbolic = bool(steps.free_symbols)
    matrix = np.asarray(chain.matrix)
    if is_symbolic:
        matrix = np.array(chain.to_exact().matrix.to_sympy())
    yield Mistake(
        "entrywise power",
        start @ np.where(_arrows(chain), matrix ** (steps if is_symbolic else int(steps)), 0),
        "You raised each entry to the power. A matrix power is a repeated matrix product, which adds up "
        "all the paths. In NumPy, ** works entry by entry: use @.",
    )
    counting = "The start is time zero, and each step multiplies by A once."
    yield Mistake(
        "one step too many", chain.predict(initial, steps + 1), f"That is one step too many. {counting}"
    )
    if is_symbolic or steps > 0:
        earlier = chain.predict(initial, steps - 1)
        yield Mistake("one step too few", earlier, f"That is one step too few. {counting}")
    with suppress(ModelError):
        yield Mistake(
            "long run for a finite time",
            start @ np.asarray(chain.cesaro_limit()),
            "That is the long-run average. After this many steps the chain still remembers its start.",
        )


def communicating_classes(chain: MarkovChain) -> Iterator[Mistake]:
    """Go wrong at grouping the states."""

    def components(arrows: np.ndarray) -> set[frozenset[Hashable]]:
        count, colours = connected_components(arrows, directed=False)
        return as_groups([chain.states[i] for i in np.flatnonzero(colours == c)] for c in range(count))

    arrows = _arrows(chain)
    yield Mistake(
        "one-way reach",
        components(arrows),
        "You joined states that are linked in one direction only. Each must be able to reach the other.",
    )
    yield Mistake(
        "closed classes only",
        as_groups(chain.closed_classes),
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
            as_groups([*chain.closed_classes, chain.transient_states]),
            "You put all the transient states together. Two share a class only if each reaches the other.",
        )
    if chain.is_irreducible:
        yield Mistake(
            "cyclic classes",
            as_groups(chain.cyclic_classes),
            "Those are the cyclic classes. States communicate if each can reach the other, at any time.",
        )


def period(chain: MarkovChain) -> Iterator[Mistake]:
    """Go wrong at the gcd of the return times."""
    arrows = _arrows(chain)
    distances = shortest_path(arrows, unweighted=True)
    rule = "The period is the greatest common divisor of the lengths of all the cycles."
    shortest = int(distances.T[arrows].min()) + 1
    yield Mistake("shortest cycle", shortest, f"That is the length of the shortest cycle. {rule}")
    yield Mistake("number of states", len(chain), f"That is the number of states. {rule}")
    for divisor in range(1, chain.period):
        if chain.period % divisor == 0:
            message = "That divides the length of every cycle, but it is not the greatest number that does."
            yield Mistake("not the greatest divisor", divisor, message)


def stationary_distribution(chain: MarkovChain) -> Iterator[Mistake]:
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


def cesaro_limit(chain: MarkovChain) -> Iterator[Mistake]:
    """Go wrong at the limit of the averaged powers."""
    matrix, average = np.asarray(chain.matrix), np.asarray(chain.cesaro_limit())
    cycle = math.lcm(*(chain.periods[closed[0]] for closed in chain.closed_classes))
    if cycle > 1:
        power = np.asarray(MarkovChain(chain.power(cycle)).limit())
        for _ in range(cycle):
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


def absorption_times(chain: MarkovChain) -> Iterator[Mistake]:
    """Go wrong at (I - Q)^-1 1."""
    within, _ = _blocks(chain)
    times, ones = np.asarray(absorbing.times(chain)), np.ones(len(within), dtype=int)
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
            _solve(_less(within).T, ones),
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
        _less(within) @ ones,
        "You multiplied by I - Q. The equations say (I - Q) θ = ones, so solve them, or use the inverse.",
    )


def absorption_probabilities(chain: MarkovChain) -> Iterator[Mistake]:
    """Go wrong at (I - Q)^-1 B."""
    within, out = _blocks(chain)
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
        _solve(_less(within).T, out),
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


def values(process: RewardProcess) -> Iterator[Mistake]:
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
        _solve(_less(gamma * matrix).T, rewards),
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
            _solve(_less(gamma * matrix), np.where(matrix.diagonal() == 1, 0, rewards)),
            "You took an absorbing state to be worth nothing. It goes on paying its reward at every step.",
        )


def iterations_needed(process: RewardProcess, epsilon: Any, guess: Any) -> Iterator[Mistake]:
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
