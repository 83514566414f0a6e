"""Exact eigenvalues and eigenvectors, and the closed form of A^k that they give.

Each irreducible factor of the characteristic polynomial is handled once, with a letter x for any of its
roots. The roots themselves, which may be surds or worse, are put in at the end.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import sympy
from sympy.polys.agca.extensions import FiniteExtension
from sympy.polys.matrices import DomainMatrix

from courselib import sizes
from courselib.arithmetic import formulas
from courselib.errors import ModelError

HIGHEST_DEGREE = 8
STATES_WITH_EIGENVECTORS = 40
SYMBOLS = 6
x = sympy.Dummy("x")


class _Eigenspace(NamedTuple):
    """For each root x: the columns of `right` span the null space of `shift`^multiplicity, and left right = I."""

    roots: list[sympy.Expr]
    shift: DomainMatrix  # A - x I
    right: DomainMatrix
    left: DomainMatrix


def eigenvalues(A: np.ndarray) -> list[sympy.Expr]:
    return [root for _, roots, count in _factors(_over_a_field(A)) for root in roots * count]


def eigenvectors(A: np.ndarray) -> tuple[np.ndarray, list[sympy.Expr], np.ndarray]:
    columns, values, rows = [], [], []
    for roots, shift, right, left in _eigenspaces(A):
        count = right.shape[1]
        if missing := (shift * right).rank():
            raise ModelError(
                f"This matrix is defective: the eigenvalue {roots[0]} occurs {count} times, but has only "
                f"{count - missing} independent eigenvector{'s' * (count - missing > 1)}, so it cannot be "
                "diagonalised. power(k) and predict() work without that, and a symbol for k gives a formula."
            )
        for root in roots:
            columns.append(_at(right, root))
            values += [root] * count
            rows.append(_at(left, root))
    return np.hstack(columns), values, np.vstack(rows)


def closed_form(rows: np.ndarray, A: np.ndarray, k: sympy.Expr) -> np.ndarray:
    """rows A^k. On the space of an eigenvalue x, A^k = (x I + shift)^k, and the binomial sum ends early."""
    total = np.full(rows.shape, sympy.S.Zero)
    for roots, shift, right, left in _eigenspaces(A):
        for order in range(right.shape[1]):
            if right.is_zero_matrix:
                break
            for root in roots:
                weights = rows @ _at(right * left, root)
                if root == 0:
                    total += formulas.tidy(weights) * sympy.KroneckerDelta(k, order)
                else:
                    growth = sympy.expand_func(sympy.binomial(k, order)) * root**k
                    total += _simplified(weights / root**order) * growth
            right = shift * right
    return total


def _over_a_field(A: np.ndarray) -> DomainMatrix:
    matrix = sympy.Matrix(A)
    sizes.require_at_most(len(matrix.free_symbols), SYMBOLS, "symbols in an eigenvalue", sizes.USE_NUMBERS)
    return DomainMatrix.from_Matrix(matrix, field=True, extension=True)


def _factors(A: DomainMatrix) -> list[tuple[sympy.Poly, list[sympy.Expr], int]]:
    """Each irreducible factor of the characteristic polynomial, with its roots and its multiplicity."""
    found = []
    matrix = A.to_dense() if A.domain.is_QQ else A
    for coefficients, multiplicity in matrix.charpoly_factor_list():
        factor = sympy.Poly(coefficients, x, domain=A.domain).monic()
        found.append((factor, _roots(factor), multiplicity))
    return found


def _roots(factor: sympy.Poly) -> list[sympy.Expr]:
    degree, rational = factor.degree(), factor.domain.is_QQ
    if degree == 1:
        return [formulas.tidy(np.array([-factor.TC()]))[0]]
    if rational and factor.retract().is_cyclotomic or degree <= HIGHEST_DEGREE:
        roots = sympy.roots(factor.as_expr(), x, cubics=False, quartics=False, multiple=True)
        if len(roots) == degree:
            return roots
        if rational:
            return sympy.Poly(factor.all_coeffs(), sympy.Symbol("x")).all_roots(radicals=False)
    raise ModelError(
        f"Some eigenvalues are the roots of a polynomial of degree {degree}, and have no usable formula. "
        "Put numbers in for any symbols with subs(), and call to_numeric()."
    )


def _eigenspaces(A: np.ndarray) -> Iterator[_Eigenspace]:
    way_out = "Call to_numeric(), and use a number for k."
    sizes.require_at_most(len(A), STATES_WITH_EIGENVECTORS, "states' exact eigenvectors", way_out)
    matrix = _over_a_field(A)
    for factor, roots, multiplicity in _factors(matrix):
        field = FiniteExtension(factor)
        entries = {i: {j: field.convert(a) for j, a in row.items()} for i, row in matrix.to_dod().items()}
        shift = DomainMatrix(entries, matrix.shape, field)
        shift -= DomainMatrix.eye(len(A), field) * field.generator
        vanishing = shift**multiplicity
        right, left = _null_space(vanishing).transpose(), _null_space(vanishing.transpose())
        dual = (left * right).hstack(left).rref(method="GJ")[0][:, multiplicity:]
        yield _Eigenspace(roots, shift, right, dual)


def _null_space(matrix: DomainMatrix) -> DomainMatrix:
    reduced, pivots = matrix.rref(method="GJ")
    return reduced.nullspace_from_rref(pivots)


def _at(matrix: DomainMatrix, root: sympy.Expr) -> np.ndarray:
    return _simplified(np.array(matrix.to_Matrix().xreplace({x: root})))


def _simplified(array: np.ndarray) -> np.ndarray:
    def simplify(entry: sympy.Expr) -> sympy.Expr:
        if entry.has(sympy.CRootOf):
            return entry
        return formulas.tidy(np.array([entry]))[0] if entry.free_symbols else sympy.radsimp(entry).expand()

    return np.frompyfunc(simplify, 1, 1)(array)
