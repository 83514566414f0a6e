"""The givens of an exercise: their exact values, how they vary, and how they are set in its text."""

import random
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import sympy

from courselib.engine.errors import ModelError
from courselib.engine.inputs.numbers import exact_number
from courselib.engine.inputs.typed import is_number
from courselib.markov.chain import MarkovChain
from courselib.questions.forms import Ordered, unwrap

Variation = Iterable[Any] | Callable[[random.Random], Any] | None


def given(value: Any, *, vary: Variation = None, over: Iterable[int] | None = None) -> Any:
    """State a given. Whole numbers, and fractions or decimals in quotes, become exact.

    Parameters
    ----------
    value : number, text, or a list, tuple or dict of them
        What the class gets, unless the homework is personal.
    vary : list or callable, optional
        The values that it may take instead, or a function that draws one from a `random.Random`.
    over : list of int, optional
        Denominators over which to draw a probability, a distribution or each row of a transition matrix.
        Zeros and ones stay where they are.

    Examples
    --------
    >>> 1 - given("1/3", over=[4, 5])
    2/3
    """
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: given(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(given, value))
    if isinstance(value, str):
        is_wording = "%" in value or not any(mark in value for mark in "./e")  # as "25%" and "101" are
        return exact_number(value, "A given") if is_number(value) and not is_wording else value
    if isinstance(value, bool | float | None):
        return value
    if hasattr(value, "denominator"):
        return sympy.Rational(value)
    raise ModelError(
        f"A given is a number, text, or a list or dict of them, not a {type(value).__name__}. "
        "Build that from a given, on a line of its own."
    )


def prefer(condition: object) -> None:
    """Drop any drawn version that fails a condition. Unlike `assert`, it spares the givens as written.

    Examples
    --------
    >>> p = given("1/37", over=range(3, 50))
    >>> prefer(p.q <= 12)
    """


def draw(rng: random.Random, value: Any, *, vary: Variation = None, over: Iterable[int] | None = None) -> Any:
    """Give another value that a given may take."""
    if over is not None:
        return _redraw(rng, given(value), list(over))
    if vary is not None:
        value = vary(rng) if callable(vary) else rng.choice(list(vary))
    return given(value)


def _redraw(rng: random.Random, value: Any, denominators: list[int]) -> Any:
    if isinstance(value, sympy.Rational | float):
        return _redraw(rng, [value, 1 - value], denominators)[0]
    if isinstance(value, list) and all(isinstance(row, list) for row in value):
        return [_redraw(rng, row, denominators) for row in value]
    if not isinstance(value, list) or abs(sum(value) - 1) > 1e-9 or min(value) < 0:
        raise ModelError(f"over= needs a probability, or lists of fractions that sum to 1, and got {value}.")
    count = sum(entry != 0 for entry in value)
    total = rng.choice([each for each in denominators if each >= count] or [count])
    cuts = pairwise([0, *sorted(rng.sample(range(1, total), count - 1)), total])
    shares = (sympy.Rational(end - start, total) for start, end in cuts)
    return [next(shares) if entry else sympy.S.Zero for entry in value]


def typed(value: Any) -> Any:
    """Undo `given`, leaving what an author would type."""
    if isinstance(value, dict):
        return {key: typed(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(typed, value))
    if isinstance(value, sympy.Rational):
        return int(value) if value.is_Integer else str(value)
    return value


def _listed(value: Any) -> Any:
    """Turn a chain, matrix or vector into lists."""
    is_vector = isinstance(value, sympy.MatrixBase) and 1 in value.shape
    value = list(value) if is_vector or isinstance(value, tuple | range) else unwrap(value)
    return list(map(_listed, value.values())) if isinstance(value, Ordered) else value


def table(chain: MarkovChain, corner: str = "from \\ to") -> str:
    """Set a chain's matrix as a Markdown table."""
    rows = [[corner, *chain.states], ["---"] * (len(chain) + 1)]
    rows += [[f"**{state}**", *row] for state, row in zip(chain.states, _listed(chain), strict=True)]
    return "\n".join(f"| {' | '.join(shown(entry, 'text') for entry in row)} |" for row in rows)


def decimal(number: Any, digits: int = 3) -> str:
    """Write a number as a decimal, to so many significant digits, and never with an exponent."""
    return np.format_float_positional(float(number), digits, fractional=False, trim="-")


def shown(value: Any, place: str) -> str:
    """Write a value for a place that is "text", "maths" or "code"."""
    if isinstance(value, MarkovChain) and place == "text":
        return table(value)
    value = _listed(value)
    if isinstance(value, list) and value and all(isinstance(_listed(row), list) for row in value):
        if place != "maths":
            return ", ".join(f"({shown(row, place)})" for row in value)
        rows = r" \\ ".join(" & ".join(shown(entry, place) for entry in row) for row in value)
        return rf"\begin{{bmatrix}} {rows} \end{{bmatrix}}"
    if isinstance(value, list):
        return (r",\ " if place == "maths" else ", ").join(shown(entry, place) for entry in value)
    if isinstance(value, sympy.Expr) and not value.is_Rational and place != "code":
        return sympy.latex(value) if place == "maths" else f"${sympy.latex(value)}$"
    return decimal(value, 12) if isinstance(value, float) else str(value)
