"""Checking that rows are distributions, and choosing their arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from courselib.engine import arithmetic, sizes
from courselib.engine.arithmetic import Array, Number, is_sparse, stored
from courselib.engine.arithmetic.kinds import EPSILON
from courselib.engine.errors import ModelError
from courselib.engine.inputs.lists import read_list
from courselib.engine.inputs.numbers import Where, any_floats, any_symbols, as_numbers
from courselib.engine.inputs.residue import without_residue
from courselib.engine.inputs.totals import refuse_transposed
from courselib.engine.labelled import States
from courselib.engine.lazy import sympy
from courselib.engine.text import number_text

SLACK = 1e-12  # How far a row of floats may miss 1.
SINGLE_SLACK = 1e-6
STAY_NUMERIC = "Keep this chain in floats, and use numbers for any symbols."


def read_transitions(raw: Array, states: States, normalize: bool, exact: bool | None = None) -> Array:
    """The transition matrix of a square table. Its entries decide the arithmetic, unless `exact` does."""
    size = len(states)
    if is_sparse(raw):
        sizes.require_at_most(size, sizes.SPARSE_STATES, "sparse states", "Merge or drop some states.")
    else:
        sizes.require_at_most(size, sizes.DENSE_STATES, "dense states", "Pass a SciPy sparse matrix.")
        if symbolic := any_symbols(raw):
            sizes.require_at_most(size, sizes.SYMBOLIC_STATES, "states with symbols", sizes.USE_NUMBERS)
        if exact is None:
            exact = symbolic or (raw.dtype == object and not any_floats(raw))
    if exact:
        sizes.require_at_most(
            size,
            sizes.EXACT_STATES,
            "exact states",
            sizes.TYPE_FLOATS if raw.dtype == object else STAY_NUMERIC,
        )
        raw = arithmetic.dense(raw)

    def mend(A: Array) -> str:
        if all(_is_one(total, SLACK) for total in arithmetic.row_sums(A.T)):
            return 'The columns sum to 1: transpose the matrix? Here rows are "from".'
        return "Correct it or, for counts, percentages or rounded figures, pass normalize=True."

    return read_rows(
        raw,
        bool(exact),
        lambda i: f"Row {states[i]!r}",
        lambda i, j: f"The entry from {states[i]!r} to {states[j]!r}",
        mend,
        normalize,
    )


def read_initial(initial: Any, states: States) -> np.ndarray:
    """A state or a distribution, as one entry per state."""
    if states.has(initial):
        if isinstance(initial, tuple) and _is_distribution(initial, states):
            raise ModelError(
                f"{initial!r} could be a state or a distribution. Write {{{initial!r}: 1}} for the state, "
                f"or {list(initial)!r} for the distribution."
            )
        raw = np.zeros(len(states), dtype=int)
        raw[states.position(initial)] = 1
        return raw
    if isinstance(initial, str) or not np.iterable(initial):
        states.position(initial, "The initial state")
    if isinstance(initial, tuple) and len(initial) != len(states) and isinstance(states[0], tuple):
        states.position(initial, "The initial state")
    return read_list(initial, states, "The initial distribution", default=0)


def read_distribution(
    raw: np.ndarray, labels: Any, exact: bool, what: str = "The initial distribution"
) -> Array:
    return read_rows(
        raw[None],
        exact,
        lambda _: what,
        lambda _, j: f"{what}'s entry for {labels[j]!r}",
        lambda _: "Correct it, or divide each entry by that sum.",
    )[0]


def _is_distribution(values: tuple, states: States) -> bool:
    try:
        read_distribution(read_list(values, states, ""), states, exact=True)
    except ModelError:
        return False
    return True


def read_rows(
    raw: Array,
    exact: bool,
    row_name: Where,
    where: Where,
    mend: Callable[[Array], str],
    normalize: bool = False,
) -> Array:
    """Rows of probabilities. A miss that is only rounding is repaired, and any other is refused."""
    if exact:
        A = as_numbers(without_residue(raw) if any_floats(raw) else raw, True, where)
        A = np.where(arithmetic.nonzero(arithmetic.tidy(A)), A, sympy.S.Zero)
        _refuse_negative(A, [x.p < 0 if x.is_Rational else x.is_negative is True for x in A.flat], where)
        sums = arithmetic.row_sums(A)
    else:
        A = as_numbers(raw, False, where)
        if raw.dtype == np.float32:
            A = without_residue(A, single=True)
        if normalize or stored(A).min(initial=1) < A.shape[1] * EPSILON:  # Residue is below a row's rounding.
            A = without_residue(A)
            _refuse_negative(A, stored(A) < 0, where)
        with np.errstate(over="ignore"):
            sums = A.sum(axis=1)
    off = (sums != 1 if exact else abs(sums - 1.0) > 1e-15).nonzero()[0]
    if not len(off):
        return A
    if len(empty := np.flatnonzero(sums == 0)) and A.shape[0] == A.shape[1]:
        raise ModelError(
            f"{row_name(empty[0])} sums to 0. Say where it leads: a 1 in its own column makes it absorbing."
        )
    if normalize:
        if not exact and sums.max() == np.inf:
            raise ModelError(
                f"{row_name(sums.argmax())} has a sum too large for floats. Scale it down first."
            )
        if not any_symbols(A):
            refuse_transposed(A.astype(float, copy=False))
        return arithmetic.normalised(A)
    rounding = SINGLE_SLACK if raw.dtype in (np.float32, np.float16) else SLACK
    for i in off if exact else off[np.abs(sums[off] - 1) > rounding]:
        if not _is_one(sums[i], rounding if exact and any_floats(raw[i]) else 0):
            raise ModelError(f"{row_name(i)} sums to {number_text(sums[i], digits=13)}, not 1. {mend(A)}")
        if sums[i].is_number:
            largest = max(range(A.shape[1]), key=lambda j: A[i, j].as_coeff_Add()[0])  # noqa: B023
            A[i, largest] += 1 - sums[i]
    if is_sparse(A):
        return arithmetic.normalised(A)
    if not exact:
        A[off] /= sums[off, None]
    return A


def _is_one(total: Number, rounding: float) -> bool:
    if isinstance(total, float) or total.is_Rational:
        return abs(total - 1) <= rounding
    return sympy.simplify(total) == 1


def _refuse_negative(A: Array, is_negative: Sequence[bool] | np.ndarray, where: Where) -> None:
    if np.any(is_negative):
        place = arithmetic.place_of(A, int(np.argmax(is_negative)))
        raise ModelError(
            f"{where(*place)} is {number_text(A[place])}. A probability cannot be negative: correct it."
        )
