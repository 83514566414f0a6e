"""Where the chain will be after some steps."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import accumulate
from typing import Any

import numpy as np
import sympy

from courselib.engine.errors import ModelError
from courselib.engine.inputs.numbers import count_or_symbol, exact_number
from courselib.engine.labelled import Vector
from courselib.engine.text import names, quantity
from courselib.markov.chain import MarkovChain
from courselib.questions.feedback import Mistake
from courselib.questions.posing import Topic, require, spoken
from courselib.questions.question import Question
from courselib.questions.solutions.board import Board, Solution, maths, named
from courselib.questions.solutions.notation import add, bracket, equation, sub, tidy
from courselib.questions.stories import SMALL_PERIODIC, Dice, Problem, everyday, network, told

MOST_EXACT_STEPS = 1000  # past this, the wrong methods' fractions would take seconds
MOST_SINGLE_STEPS = 8
MOST_SUMS = 12  # lines of products to write out in full
MOST_STEPS_BY_SQUARING = 127


def predict(chain: MarkovChain, initial: Any, steps: Any, *, story: str = "") -> Question:
    """Ask for the distribution after some steps.

    Parameters
    ----------
    chain : MarkovChain
    initial : state or distribution
    steps : int or symbol
    story : str
        Text to show before the matrix. Every topic's question takes it.

    Examples
    --------
    >>> from courselib import examples
    >>> question = predict(examples.marriage(), ["1/2", "1/2"], 2)
    >>> question.check(["1/8", "7/8"]).correct, question.check([0.5, 0.5]).mistake
    (True, 'wrong side')
    """
    require(chain, MarkovChain)
    steps = count_or_symbol(steps, "The number of steps")
    answer, start = chain.predict(initial, steps), chain.predict(initial, 0)
    possible = [state for state, chance in start.items() if chance != 0]
    origin = f"in {names(possible)}" if len(possible) == 1 else f"with the distribution {spoken(start)}"
    task = (
        f"The chain starts {origin}. Find its distribution after {steps} {'step' if steps == 1 else 'steps'}."
    )
    return TOPIC.pose(chain, story, task, answer, initial=initial, steps=steps)


def mistakes(chain: MarkovChain, initial: Any, steps: Any) -> Iterator[Mistake]:
    """Go wrong at p A^k."""
    start, steps = np.asarray(chain.predict(initial, 0)), exact_number(steps)
    is_symbolic = bool(steps.free_symbols)
    is_far = not is_symbolic and not chain.symbols and steps > MOST_EXACT_STEPS
    if is_far:
        chain = chain.to_numeric()
    yield Mistake(
        "wrong side",
        np.asarray(chain.power(steps)) @ start,
        "You multiplied on the wrong side. Rows are 'from', so the distribution is a row and goes on the "
        "left: p times the power of A.",
    )
    matrix = chain.to_exact().matrix.entries if is_symbolic else np.asarray(chain.matrix)
    yield Mistake(
        "entrywise power",
        start @ np.where(np.asarray(chain.matrix) != 0, matrix ** (steps if is_symbolic else int(steps)), 0),
        "You raised each entry to the power. A matrix power is a repeated matrix product, which adds up "
        "all the paths. In NumPy, ** works entry by entry: use @.",
    )
    counting = "The start is time zero, and each step multiplies by A once."
    for slip, taken in ("one step too many", steps + 1), ("one step too few", steps - 1):
        if is_symbolic or taken >= 0:
            reached = chain.predict(initial, taken)
            # Floats cannot tell one step from the next once the chain has settled.
            if not is_far or reached.is_exact or not np.allclose(reached, chain.predict(initial, steps)):
                yield Mistake(slip, reached, f"That is {slip}. {counting}")
    with suppress(ModelError):
        yield Mistake(
            "long run for a finite time",
            start @ np.asarray(chain.cesaro_limit()),
            "That is the long-run average. After this many steps the chain still remembers its start.",
        )


def solution(chain: MarkovChain, initial: Any, steps: Any) -> Solution:
    result = chain.predict(initial, steps)
    start = chain.predict(initial, 0)
    count = sympy.sympify(steps, strict=True)
    symbols = set(chain.symbols).union(*(getattr(x, "free_symbols", ()) for x in start))
    board = Board(chain, result, len(symbols))
    board.hints = [
        r"Write the start as a row \(p_0\), with one probability for each state.",
        r"One step multiplies that row by the matrix, with the row on the left: \(p_{t+1} = p_t A\).",
        f"So the chance of being in {named(chain.states[:1])} next is a sum down that state's column: the "
        "chance of being in each state now, times the chance of moving from there.",
        "Repeat for each step. After every step the entries should sum to 1."
        if count.is_Integer
        else "Each entry is a combination of powers of the eigenvalues. Fit it to the first few steps.",
    ]
    board.step(
        "Set up",
        r"Write \(p_t\) for the distribution after \(t\) steps. The rows of \(A\) are “from”, so a "
        r"distribution is a row and multiplies on the left: \(p_{t+1} = p_t A\), and so "
        r"\(p_t = p_0 A^t\).",
    )
    answer: Vector | dict[Any, str] = result
    if not board.fits:
        board.leave_to_computer()
    else:
        start = board.chain.predict(initial, 0)
        table = board.table(board.A, chain.states, chain.states)
        board.display(equation("A", table), equation(_after(0), board.row(start)))
        if not count.is_Integer:
            answer = _closed_form(board, initial, count) or result
        elif count == 0:
            board.say("No step is taken, so the distribution is still the one at the start.")
        elif count <= (MOST_SINGLE_STEPS if len(symbols) <= 2 else 2):
            _step_by_step(board, list(start), int(count))
            answer = board.chain.predict(initial, steps)
        elif not symbols and (rows := _until_it_repeats(board.chain, initial)):
            _by_repetition(board, rows, int(count))
        elif count <= MOST_STEPS_BY_SQUARING and not symbols:
            _by_squaring(board, chain, initial, int(count))
        else:
            board.say("With this many steps the arithmetic is a job for the computer.")
    board.answer()
    board.entries(_after(count), answer)
    return board.finish()


def _after(steps: Any) -> str:
    return f"p_{{{sympy.latex(steps)}}}"


def _step_by_step(board: Board, row: list[Any], steps: int) -> None:
    in_full = steps if steps * len(row) <= MOST_SUMS else 1
    how = "For each state, go down its column: the chance of being somewhere, times the chance of moving."
    for t in range(1, steps + 1):
        columns = [list(zip(row, column, strict=True)) for column in board.A.T]
        row = [tidy(sum(p * a for p, a in column)) for column in columns]
        if t <= in_full:
            board.step(f"Take step {t}", how if t == 1 else "")
            for state, column, p in zip(board.states, columns, row, strict=True):
                board.show(sub(_after(t), state), board.products(column), board.number(p))
            continue
        if t == in_full + 1:
            board.step(f"Take {quantity(steps - in_full, 'more step')} in the same way")
        board.show(_after(t), f"{_after(t - 1)} A", board.row(row))
    board.step("Check", "The entries of a distribution sum to 1.")
    board.show(board.products([p] for p in row), "1")


def _until_it_repeats(chain: MarkovChain, initial: Any) -> list[list[Any]]:
    """The distributions up to the first that has occurred before, or none if that takes long."""
    rows: list[list[Any]] = []
    for t in range(MOST_SINGLE_STEPS + 1):
        rows.append(list(chain.predict(initial, t)))
        if rows[-1] in rows[:-1]:
            return rows
    return []


def _by_repetition(board: Board, rows: list[list[Any]], steps: int) -> None:
    first = rows.index(rows[-1])
    cycle = len(rows) - 1 - first
    board.step("Take a few steps, and look for a pattern")
    for t in range(1, len(rows)):
        board.show(_after(t), f"{_after(t - 1)} A", board.row(rows[t]))
    turns, rest = divmod(steps - first, cycle)
    pattern = "it never changes again" if cycle == 1 else f"from then on it repeats every {cycle} steps"
    board.step("Use the pattern", f"The last row is the same as {maths(_after(first))}, so {pattern}.")
    same = equation(_after(steps), _after(first + rest))
    division = rf"{steps} = {first + rest} + {turns} \cdot {cycle}"
    board.display(rf"{division} \quad\Longrightarrow\quad {same}" if cycle > 1 else same)


def _by_squaring(board: Board, chain: MarkovChain, initial: Any, steps: int) -> None:
    doublings = [2**bit for bit in range(steps.bit_length())]
    board.step("Square repeatedly", "Each matrix is the one before times itself, row into column.")
    squares = {k: board.table(chain.power(k), chain.states, chain.states) for k in doublings[1:]}
    board.display(*(equation(f"A^{{{k}}}", table) for k, table in squares.items()))
    used = [k for k in reversed(doublings) if k & steps]
    parts = maths(equation(str(steps), " + ".join(map(str, used))))
    board.step("Multiply", f"Since {parts}, these powers take us there." if len(used) > 1 else "")
    for k, t in zip(used, accumulate(used), strict=True):
        power = "A" if k == 1 else f"A^{{{k}}}"
        board.show(_after(t), f"{_after(t - k)} {power}", board.row(chain.predict(initial, t)))


def _closed_form(board: Board, initial: Any, count: sympy.Expr) -> dict[Any, str]:
    """Fit powers of the eigenvalues. Return each entry in LaTeX, if they are simple enough to fit by hand."""
    k, size = sympy.latex(count), len(board.states)
    x = sympy.Dummy("lambda")
    polynomial = sympy.Matrix(board.A).charpoly(x).as_expr(x)
    roots = sympy.roots(polynomial, x, cubics=False, quartics=False)
    board.step("Find the eigenvalues", "They are the roots of the characteristic polynomial.")
    board.show(r"\det(\lambda I - A)", sympy.latex(sympy.factor(polynomial)))
    listed = sorted(roots, key=lambda root: (root != 1, sympy.default_sort_key(root)))
    if sum(roots.values()) == size:
        board.display(*(equation(rf"\lambda_{{{i}}}", board.number(r)) for i, r in enumerate(listed, 1)))
    power = maths(rf"\lambda^{{{k}}}")
    text = f"Each entry of {maths(_after(count))} is a combination of the powers {power}."
    if sympy.degree(sympy.sqf_part(polynomial, x), x) < size:
        text += f" A repeated root may bring a polynomial in {maths(k)} as its coefficient."
    if 0 in roots:
        text += " The eigenvalue 0 affects only the first few steps."
    board.step(
        "Fit the coefficients",
        f"{text} There are {size} coefficients for each entry, and the first {size} distributions fix them.",
    )
    first = [list(board.chain.predict(initial, t)) for t in range(size)]
    simple = [r for r in listed if r != 0 and (r.is_Rational or r.free_symbols and r.is_rational_function())]
    if len(simple) < size:
        for t, row in enumerate(first):
            board.show(_after(t), board.row(row))
        return {}
    names = [f"c_{{{i}}}" for i in range(1, size + 1)]
    powers = sympy.Matrix([[root**t for root in listed] for t in range(size)])
    general = add(rf"\lambda_{{{i}}}^{{{k}}}\,{name}" for i, name in enumerate(names, 1))
    board.say(f"With a row of coefficients for each eigenvalue, {maths(equation(_after(count), general))}:")
    for t, row in enumerate(first):
        board.show(_after(t), board.linear(zip(powers.row(t), names, strict=True)), board.row(row))
    board.say("Solving these gives:")
    solved = powers.LUsolve(sympy.Matrix(first)).applyfunc(tidy)
    board.display(*(equation(name, board.row(solved.row(i))) for i, name in enumerate(names)))
    modes = ["" if root == 1 else f"{bracket(board.number(root))}^{{{k}}}" for root in listed]
    return {s: board.linear(zip(solved.col(j), modes, strict=True)) for j, s in enumerate(board.states)}


def draw(dice: Dice, level: int) -> Problem:
    # The trap: after many steps a periodic chain is nowhere near its stationary distribution.
    problem = network(dice, level, SMALL_PERIODIC) if level == 3 else told(dice, level, everyday(level))
    states = problem.model.states
    if level == 1:
        return problem._replace(arguments={"initial": dice.choose(states), "steps": dice.choose((2, 2, 3))})
    total = dice.choose((2, 3, 4))
    shares = dice.shuffled(dice.shares(total, 2) + [0] * (len(states) - 2))
    steps = 2 if level == 2 else dice.choose(range(10, 32))
    return problem._replace(arguments={"initial": [Fraction(n, total) for n in shares], "steps": steps})


TOPIC = Topic(
    title="Prediction",
    ask=predict,
    mistakes=mistakes,
    solution=solution,
    measure="distribution",
    advice="Take one step at a time, with the distribution as a row on the left of A.",
    draw=draw,
)
