"""Freshly drawn inputs, so that no run is tuned to one matrix or served from SymPy's cache."""

from fractions import Fraction

import numpy as np
from scipy.sparse import csr_array

rng = np.random.default_rng()


def exact_rows(size: int) -> list[list[Fraction]]:
    weights = rng.integers(1, 20, (size, size)).tolist()
    return [[Fraction(weight, total) for weight in row] for row in weights for total in [sum(row)]]


def dense_matrix(size: int) -> np.ndarray:
    return rng.dirichlet(np.ones(size), size)


def sparse_matrix(size: int) -> csr_array:
    """Five arrows from each state: one round a ring, so that the chain is irreducible, and four at random."""
    sources = np.repeat(np.arange(size), 5)
    targets = rng.integers(size, size=(size, 5))
    targets[:, 0] = np.roll(np.arange(size), -1)
    return csr_array((rng.dirichlet(np.ones(5), size).ravel(), (sources, targets.ravel())), (size, size))
