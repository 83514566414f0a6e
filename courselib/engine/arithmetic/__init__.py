"""The only code that knows which arithmetic is in use. `markov` is written once, on the functions here.

An array is exact (a NumPy array of SymPy objects), dense (floats) or sparse (a SciPy CSR array). The modules
for exact and sparse arrays load when first needed, and SymPy and SciPy with them.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple, TypeGuard

import numpy as np

from courselib.engine import sizes
from courselib.engine.arithmetic import numeric, refining
from courselib.engine.arithmetic.kinds import Array, Number
from courselib.engine.arithmetic.squaring import by_squaring
from courselib.engine.errors import ModelError
from courselib.engine.lazy import is_a, sympy

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def is_exact(array: Array) -> bool:
    return array.dtype.hasobject


def is_sparse(array: object) -> TypeGuard[csr_array]:
    """Whether this is any of SciPy's sparse arrays or matrices."""
    return type(array) is not np.ndarray and (
        is_a(array, "scipy.sparse", "sparray") or is_a(array, "scipy.sparse", "spmatrix")
    )


def _module(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")


def _arithmetic(array: Array) -> ModuleType:
    return _module("sparse") if is_sparse(array) else _module("exact") if is_exact(array) else numeric


# The one solve


class Leaky(NamedTuple):
    """The matrix Q = discount steps, whose row i sums to 1 - leak[i]. Every state can reach a leak.

    The parts are kept apart because floats would lose digits in joining them. Exact numbers need no leak.
    """

    steps: Array
    leak: np.ndarray | None
    discount: Number = 1


def restricted(A: Array, states: np.ndarray) -> Leaky:
    """Q: the rows and columns of A for some states. What leads to any other state leaks."""
    if is_exact(A):
        return Leaky(block(A, states, states), None)
    inside, outside = _as_slice(states), full(A.shape[0], 1, like=A)
    rows, outside[inside] = A[inside], 0
    return Leaky(rows[:, inside], rows.dot(outside))


def discounted(A: Array, gamma: Number) -> Leaky:
    """gamma A: every state leaks 1 - gamma."""
    return Leaky(A, None if is_exact(A) else np.full(A.shape[0], 1 - gamma), gamma)


def solve(Q: Leaky, B: Array) -> np.ndarray:
    """(I - Q)^-1 B, for a column or a matrix B."""
    if 0 in B.shape:
        return dense(B)
    solver, columns = _arithmetic(Q.steps).solve, dense(B).reshape(B.shape[0], -1)
    if Q.leak is None:
        return solver(Q.steps if Q.discount == 1 else Q.steps * Q.discount, None, columns).reshape(B.shape)
    return refining.solve(solver, Q.steps, Q.leak, columns, Q.discount).reshape(B.shape)


def solve_left(row: np.ndarray, Q: Leaky) -> tuple[np.ndarray, Number]:
    """row (I - Q)^-1 and 1, with no discount. Both are scaled down if the first is too large for floats."""
    if not len(row):
        return row, full(1, 1, like=row)[0]
    return _arithmetic(Q.steps).solve_left(Q.steps, Q.leak, row)


def frequent_state(A: Array, closed: np.ndarray) -> int:
    """A state of a closed class. Any will do, but a sparse solve needs one that is not rare."""
    if is_sparse(A) and len(closed) > 1:
        return closed[_module("sparse").frequent_state(block(A, closed, closed))]
    return closed[-1]


# Products and powers


def multiply(left: Array, right: Array) -> np.ndarray:
    return _module("exact").multiply(left, right) if is_exact(left) else left @ right


def power(A: Array, k: int | sympy.Expr) -> Array:
    """A^k for a stochastic A: by repeated squaring, or from the eigenvalues if k is a symbol."""
    if isinstance(k, int):
        return _arithmetic(A).power(A, k)
    return times_power(identity(A.shape[0], like=A), A, k)


def times_power(rows: np.ndarray, A: Array, k: int | sympy.Expr) -> np.ndarray:
    """rows A^k, by single steps or by squaring, whichever is less work."""
    if not isinstance(k, int):
        with _clocked(A):
            return _module("spectra").closed_form(rows, A, k)
    if is_exact(A):
        return _module("exact").advance(rows, A, k)
    size, step_cost = A.shape[0], A.size + 10_000
    # Products of whole matrices run some twenty times faster per multiplication.
    if size <= sizes.DENSE_STATES and k * step_cost > k.bit_length() * (size**3 / 20 + 50_000):
        return rows @ power(dense(A), k)
    way_out = "Take fewer steps, or ask for the stationary distribution."
    sizes.require_at_most(k * step_cost, sizes.MULTIPLICATIONS, "multiplications", way_out)
    for _ in sizes.counted(k, step_cost, "Predicting"):
        rows = rows @ A
    return rows


def mean_of_powers(A: Array, T: int | sympy.Expr) -> np.ndarray:
    """(I + A + ... + A^(T-1)) / T, in about log T products."""
    A, eye = dense(A), identity(A.shape[0], like=A)
    if not isinstance(T, int):
        # The sum is the top right block of this matrix to the power T.
        summing = np.block([[A, eye], [0 * eye, eye]])
        return times_power(np.hstack([eye, 0 * eye]), summing, T)[:, len(A) :] / T
    if is_exact(A):
        return _module("exact").average_of_powers(A, T)

    def join(first: tuple, second: tuple) -> tuple:
        """A stretch of time is its length m, A^m and its average. The second starts A^m later."""
        (m, jump, early), (n, next_jump, late) = first, second
        return m + n, normalised(jump @ next_jump), early * (m / (m + n)) + (jump @ late) * (n / (m + n))

    return by_squaring((1, A, eye), T, join, A.size * len(A))[2]


# Eigenvalues


def eigenvalues(A: Array) -> list[Number]:
    with _clocked(A):
        return _module("spectra" if is_exact(A) else "eigen").eigenvalues(dense(A))


def eigenvectors(A: Array) -> tuple[np.ndarray, list[Number], np.ndarray]:
    """U, the eigenvalues and U^-1. A defective matrix is refused."""
    with _clocked(A):
        return _module("spectra" if is_exact(A) else "eigen").eigenvectors(dense(A))


def largest_first(value: Number) -> tuple:
    """A key that sorts eigenvalues by modulus, with 1 in front and formulas next."""
    if getattr(value, "free_symbols", None):
        return -1.0, 2, str(value)
    number = complex(_module("spectra").with_decimals(value) if is_a(value, "sympy", "Expr") else value)
    return -round(abs(number), 12), -round(number.real, 12), -number.imag


def _clocked(A: Array) -> AbstractContextManager[None]:
    large = A.shape[0] > (8 if is_exact(A) else 500) or len(symbols(A)) > 2
    return sizes.clocked("Finding eigenvalues", large)


# Making and cutting arrays


def full(shape: int | tuple[int, ...], value: float, like: Array) -> np.ndarray:
    """A constant array in the arithmetic of `like`. The value is a whole number or infinity."""
    if isinstance(shape, tuple):
        _require_room(shape)
    array = np.empty(shape, like.dtype)
    array.fill(sympy.S(value) if is_exact(like) else value)
    return array


def identity(size: int, like: Array) -> np.ndarray:
    matrix = full((size, size), 0, like)
    np.fill_diagonal(matrix, full(1, 1, like))
    return matrix


def block(A: Array, rows: np.ndarray, columns: np.ndarray) -> Array:
    """The submatrix at these positions."""
    return A[_as_slice(rows)][:, _as_slice(columns)]


def steps_into(A: Array, rows: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    """A column for each group of states: the chance of stepping into it from each of these rows."""
    B, steps = full((len(rows), len(groups)), 0, like=A), A[_as_slice(rows)]
    steps = steps.tocsc() if is_sparse(steps) else steps
    for column, members in zip(B.T, groups, strict=True):
        column[:] = row_sums(steps[:, _as_slice(members)])
    return B


def row(A: Array, state: int) -> np.ndarray:
    return dense(A[state : state + 1])[0]


def _as_slice(positions: np.ndarray) -> np.ndarray | slice:
    """A long run of positions as a slice, which copies nothing."""
    if len(positions) > 20 and (positions[1:] - positions[:-1] == 1).all():
        return slice(positions[0], positions[-1] + 1)
    return positions


def dense(array: Array) -> np.ndarray:
    if not is_sparse(array):
        return array
    _require_room(array.shape)
    return array.toarray()


def _require_room(shape: tuple[int, ...]) -> None:
    way_out = "Ask for one vector at a time, with predict, hitting_times or hitting_probabilities."
    sizes.require_at_most(math.prod(shape), sizes.RESULT_ENTRIES, "dense entries", way_out)


def compressed(A: Array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The entries that are not 0, row by row: their values, their columns, and where each row starts."""
    if is_sparse(A):
        return A.data, A.indices, A.indptr
    present, width = A != 0, A.shape[1]
    columns = np.broadcast_to(np.arange(width, dtype=np.int32), A.shape)[present]
    return A[present], columns, np.append(0, np.count_nonzero(present, axis=1).cumsum()).astype(np.int32)


def place_of(A: Array, k: int) -> tuple[int, int]:
    """The row and column of a matrix's k-th stored entry."""
    if is_sparse(A):
        return int(A.indptr.searchsorted(k, side="right")) - 1, int(A.indices[k])
    return divmod(k, A.shape[1])


def stored(A: Array) -> np.ndarray:
    """A matrix's stored entries, row by row."""
    return A.data if is_sparse(A) else A.reshape(-1)


# Entry by entry


def row_sums(A: Array) -> np.ndarray:
    return multiply(A, full(A.shape[1], 1, like=A))


def normalised(weights: Array) -> Array:
    """Scale a vector, or each row of a matrix, to sum to 1."""
    return _arithmetic(weights).normalised(weights)


def tidy(array: np.ndarray) -> np.ndarray:
    """Simplify formulas. Numbers are left as they are."""
    return _module("exact").tidy(array) if is_exact(array) else array


def reciprocals(probabilities: np.ndarray) -> np.ndarray:
    """1 / p for each of these, which are above 0 unless a float has underflowed."""
    if not is_exact(probabilities) and probabilities.min() < 1e-290:
        raise ModelError(numeric.OUT_OF_RANGE)
    return tidy(1 / probabilities)


def weighted(A: Array, weight: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Array:
    """a_ij weight(i, j). The function takes arrays of positions, and only those of arrows."""
    sources, targets = nonzero(A).nonzero()
    result = A.copy()
    stored(result)[np.flatnonzero(stored(nonzero(A)))] *= weight(sources, targets)
    return result


def flows_balance(A: Array, pi: Callable[[], np.ndarray]) -> bool:
    """Whether pi_i a_ij = pi_j a_ji. Floats must agree to a relative 1e-9, and need no pi."""
    if not is_exact(A):
        return _module("eigen").is_reversible(dense(A), 1e-9)
    flows = pi()[:, None] * A
    return not nonzero(tidy(flows - flows.T)).any()


def at_most(distance: Number, bound: sympy.Expr) -> bool:
    """Whether a distance between distributions is within a bound. For a float, a tie to rounding is."""
    if not isinstance(distance, float):
        return bool(distance <= bound)
    if bound < 1e-10:
        raise ModelError(
            "Floats cannot tell distances below 1e-10. Use a larger epsilon, or call to_exact()."
        )
    return distance <= float(bound) + 1e-14


def capped(probabilities: np.ndarray) -> np.ndarray:
    """Take back any rounding that carried a probability out of [0, 1]."""
    return probabilities if is_exact(probabilities) else probabilities.clip(0, 1)


def nonzero(array: Array) -> Array:
    """Which entries are not 0. There is no tolerance, and a formula counts as not 0."""
    return _module("exact").nonzero(array) if is_exact(array) else array != 0


def symbols(array: Array) -> frozenset[sympy.Symbol]:
    if not is_exact(array):
        return frozenset()
    return frozenset().union(*(entry.free_symbols for entry in array.flat if not entry.is_Number))
