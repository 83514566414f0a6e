"""Reading numbers. Text is parsed as a number and never evaluated."""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from numbers import Integral
from typing import Any

import numpy as np

from courselib.engine.arithmetic import Array, dense, is_sparse, place_of, symbols
from courselib.engine.errors import ModelError
from courselib.engine.inputs.residue import is_residue
from courselib.engine.inputs.typed import read_number
from courselib.engine.lazy import is_a, sympy
from courselib.engine.text import clipped, number_text, symbol_names

FLOAT_PARTS = 10**15  # A float is trusted to one part in this many.
NOT_EVALUATED = "Text is never evaluated, so build a formula from sympy.Symbol('p')."

Where = Callable[..., str]


def exact_number(value: Any, what: str = "The value") -> sympy.Expr:
    """Read one real number or formula exactly.

    >>> [exact_number(value) for value in ("25%", "1/3", 0.3, 1 / 3)]
    [1/4, 1/3, 3/10, 1/3]
    """
    if type(value) is Fraction:
        return sympy.Rational.from_coprime_ints(int(value.numerator), int(value.denominator))
    if isinstance(value, sympy.Rational):
        return value
    if isinstance(value, int | Integral | np.bool_):
        return sympy.Integer(int(value))
    if isinstance(value, str | Decimal):
        return exact_number(read_number(str(value), what, advice=NOT_EVALUATED).value)
    if isinstance(value, float | np.floating | sympy.Float):
        if math.isfinite(value):
            # A short float such as float32's 0.3 means what it prints as.
            printed = float(str(value) if isinstance(value, np.floating) else value)
            return exact_number(simplest_fraction(printed))
    elif isinstance(value, sympy.Expr) and not value.is_Matrix:
        infinite = value.has(sympy.nan, sympy.oo, -sympy.oo, sympy.zoo)
        if not infinite and (value.is_real or (value.free_symbols and not value.has(sympy.I))):
            return value.xreplace({part: exact_number(part) for part in value.atoms(sympy.Float)})
    raise ModelError(f"{what} is {_shown(value)}, which is not a finite real number. Put a number there.")


def exact_parameter(value: Any, what: str) -> sympy.Expr:
    """Read a number that goes into a formula for probabilities, where 1 - 0.7 - 0.3 means 0."""
    return exact_number(0 if is_residue(value) else value, what)


def _shown(value: Any) -> str:
    return clipped(str(value) if isinstance(value, np.number) else repr(value))


def simplest_fraction(value: float | Fraction, parts: int = FLOAT_PARTS) -> Fraction:
    """The fraction with the smallest denominator within one part in `parts`, by continued fractions."""
    top, bottom = abs(Fraction(value)).as_integer_ratio()
    if bottom == 1:
        return Fraction(value)
    # The interval is [a/b, c/d]. Each round takes off the whole part that its ends share, and inverts it.
    a, b, c, d = top * (parts - 1), bottom * parts, top * (parts + 1), bottom * parts
    p, q, earlier_p, earlier_q = 1, 0, 0, 1
    while (ceiling := -(-a // b)) * d > c:
        whole = ceiling - 1
        p, q, earlier_p, earlier_q = whole * p + earlier_p, whole * q + earlier_q, p, q
        a, b, c, d = d, c - whole * d, b, a - whole * b
    return Fraction(ceiling * p + earlier_p, ceiling * q + earlier_q) * (1 if value > 0 else -1)


def whole_number(value: Any, what: str, least: int = 0) -> int:
    """Read a count, such as a number of steps."""
    number = value if isinstance(value, Integral) else exact_number(value, what)
    if not isinstance(number, Integral) or number < least:
        raise ModelError(f"{what} is {_shown(value)}, but must be a whole number, {least} or more.")
    return int(number)


def count_or_symbol(value: Any, what: str, least: int = 0) -> int | sympy.Expr:
    return exact_number(value, what) if has_symbols(value) else whole_number(value, what, least)


def read_discount(gamma: Any) -> float | sympy.Expr:
    """A number from 0 to 1, or a symbol. A float stays one, as 1 - gamma needs all its digits."""
    discount = gamma if isinstance(gamma, float) and math.isfinite(gamma) else exact_number(gamma, "gamma")
    if not has_symbols(discount) and not 0 <= discount <= 1:
        raise ModelError(f"gamma is {gamma}, but a discount must be between 0 and 1.")
    return discount


def read_epsilon(epsilon: Any) -> sympy.Expr:
    tolerance = exact_number(epsilon, "epsilon")
    if has_symbols(tolerance) or tolerance <= 0:
        raise ModelError(f"epsilon is {number_text(epsilon)}, but must be a positive number, such as 1e-6.")
    return tolerance


def has_symbols(value: Any) -> bool:
    return is_a(value, "sympy", "Expr") and not value.is_Number and bool(value.free_symbols)


def any_symbols(raw: np.ndarray) -> bool:
    if raw.dtype != object or not any(_is_formula(kind) for kind in set(map(type, raw.flat))):
        return False
    return any(map(has_symbols, raw.flat))


def _is_formula(kind: type) -> bool:
    return getattr(kind, "is_Number", None) is False and issubclass(kind, sympy.Expr)


def any_floats(raw: np.ndarray) -> bool:
    kinds = set(map(type, raw.flat)) if raw.dtype == object else {raw.dtype.type}
    if any(issubclass(kind, float | np.floating) for kind in kinds):
        return True
    holders = {kind for kind in kinds if _is_formula(kind) or getattr(kind, "is_Float", False) is True}
    return bool(holders) and any(entry.has(sympy.Float) for entry in raw.flat if type(entry) in holders)


def as_numbers(raw: Array, exact: bool, where: Where) -> Array:
    """A new array in the arithmetic asked for. `where(*position)` names an entry that cannot be read."""
    if exact:
        return as_exact(dense(raw), where)
    return _as_sparse(raw, where) if is_sparse(raw) else as_floats(raw, where)


def _as_sparse(raw: Array, where: Where) -> Array:
    from scipy.sparse import csr_array

    if raw.dtype.kind == "c":
        raise ModelError("The matrix has complex entries. Probabilities are real numbers: pass its .real.")
    A = csr_array(raw, dtype=float, copy=True)
    A.sum_duplicates()
    A.eliminate_zeros()
    as_floats(A.data, lambda k: where(*place_of(A, k)))
    # SciPy's graph routines take 32-bit positions, which also halve the memory traffic.
    A.indices, A.indptr = A.indices.astype(np.int32, copy=False), A.indptr.astype(np.int32, copy=False)
    return A


def as_exact(raw: np.ndarray, where: Where) -> np.ndarray:
    """An array of SymPy objects."""
    try:
        return np.fromiter(map(exact_number, raw.flat), object).reshape(raw.shape)
    except ModelError:
        for position in np.ndindex(raw.shape):
            exact_number(raw[position], where(*position))
        raise


def as_floats(raw: np.ndarray, where: Where) -> np.ndarray:
    """A new array of finite floats. No entry silently becomes 0, as that would remove an arrow."""
    kinds = set(map(type, raw.flat)) if raw.dtype == object else ()
    if not all(issubclass(kind, float) or kind is int for kind in kinds):
        # A float keeps its last bits, by which residue is known.
        is_float = np.reshape([isinstance(entry, float) for entry in raw.flat], raw.shape)
        return exact_to_floats(np.where(is_float, raw, as_exact(raw, where)))
    floats = exact_to_floats(raw) if raw.dtype == object else np.array(raw, dtype=float, order="C")
    if np.count_nonzero(np.isfinite(floats)) < floats.size:
        position = tuple(np.argwhere(~np.isfinite(floats))[0])
        exact_number(floats[position], where(*position))
    return floats


def exact_to_floats(exact: np.ndarray) -> np.ndarray:
    if any_symbols(exact):
        listed = symbol_names(symbols(as_exact(exact, str)))  # There may be floats among them.
        raise ModelError(f"This needs numbers, but found the symbols {listed}. Use subs() first.")
    try:
        floats = np.array([x.p / x.q if hasattr(x, "q") else x for x in exact.flat], dtype=float)
    except OverflowError:
        floats = None
    if floats is None or any(exact.ravel()[floats == 0]):
        raise ModelError("An entry is beyond the range of floats (1e-308 to 1e308). Keep the model exact.")
    return floats.reshape(exact.shape)
