"""Random chains for property tests, and slow answers straight from the definitions."""

from fractions import Fraction

import numpy as np
import sympy
from hypothesis import strategies as st


@st.composite
def stochastic_rows(draw, most=6):
    """Rows of fractions with many zeros, so that reducible and periodic chains are common."""
    size = draw(st.integers(1, most))
    rows = []
    for _ in range(size):
        weights = draw(st.dictionaries(st.integers(0, size - 1), st.integers(1, 5), min_size=1, max_size=3))
        rows.append([Fraction(weights.get(j, 0), sum(weights.values())) for j in range(size)])
    return rows


def reachable(rows):
    """Whether j can be reached from i in 0 or more steps, by the sum of powers."""
    step = np.array(rows) != 0
    return np.linalg.matrix_power(step + np.eye(len(rows)), len(rows)) > 0


def floats(rows):
    return np.array(rows, dtype=float)


def relative_error(got, want):
    """The largest relative error in any entry that a float can hold."""
    got = np.asarray(got, dtype=float).ravel()
    want = np.array([float(sympy.N(entry, 20)) for entry in np.asarray(want, dtype=object).ravel()])
    held = np.abs(want) > 1e-305
    assert (np.abs(got[~held]) <= 1e-304).all()
    return np.abs(got[held] / want[held] - 1).max(initial=0)
