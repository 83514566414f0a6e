"""Discounted values, and the contraction that finds them by iteration (lesson 05)."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from courselib.engine.arithmetic import (
    Array,
    Number,
    discounted,
    full,
    multiply,
    restricted,
    row_sums,
    solve,
    tidy,
)
from courselib.engine.iteration import Safeguard, counted_steps
from courselib.engine.lazy import sympy
from courselib.markov.limits import stationary_distribution
from courselib.markov.structure import Structure


def expected_rewards(A: Array, R: Array, paid: str) -> np.ndarray:
    """r_i, the mean payment for the step from i. R has a mean reward for each state, or each transition."""
    if paid == "now":
        return R
    if paid == "next":
        return multiply(A, R)  # the sum of a_ij R_j
    return row_sums(A * R)  # the sum of a_ij R_ij


def values(A: Array, r: np.ndarray, gamma: Number) -> np.ndarray:
    """v = r + gamma A v: today's reward, and the discounted value of tomorrow. So v = (I - gamma A)^-1 r.

    It is the equation x = b + Q x of `absorption.py`, with Q = gamma A. It needs gamma below 1.
    """
    Q = discounted(A, gamma)
    return solve(Q, r)


def episodic_values(A: Array, r: np.ndarray, transient: np.ndarray) -> np.ndarray:
    """v = (I - Q)^-1 r on the transient states, for gamma = 1 and closed classes that pay nothing."""
    v = full(len(r), 0, like=A)
    v[transient] = solve(restricted(A, transient), r[transient])
    return v


def values_up_to(A: Array, r: np.ndarray, gamma: Number, horizon: int) -> np.ndarray:
    """y_l = r + gamma A r + ... + (gamma A)^(l-1) r, for the horizon l: what l Bellman steps make of 0."""
    y = full(len(r), 0, like=A)
    for _ in counted_steps(A, gamma, horizon):
        y = bellman(A, r, gamma, y)
    return y


def average_rewards(A: Array, r: np.ndarray, structure: Structure) -> np.ndarray:
    """g, the Cesaro limit times r. It is pi r in each closed class, and g = A g fixes it elsewhere."""
    g, transient = full(len(r), 0, like=A), np.flatnonzero(~structure.is_recurrent)
    for closed in structure.closed_classes:
        g[closed] = row_sums((stationary_distribution(A, closed) * r)[None])
    g[transient] = solve(restricted(A, transient), multiply(A, g)[transient])
    return g


def bellman(A: Array, r: np.ndarray, gamma: Number, y: np.ndarray) -> np.ndarray:
    """T y = r + gamma A y."""
    return tidy(r + multiply(A, y) * gamma)


def iterates(A: Array, r: np.ndarray, gamma: Number, y: np.ndarray) -> Iterator[np.ndarray]:
    """y, T y, T T y, ..., which tends to v from any start, as T is a contraction in the max norm."""
    while True:
        yield y
        y = bellman(A, r, gamma, y)


def iterations_needed(c: sympy.Expr, gamma: sympy.Expr, epsilon: sympy.Expr) -> int:
    """L = ceil(ln(c / (epsilon (1 - gamma))) / (1 - gamma)), or 0, with c = |y_1 - y_0| in the max norm."""
    excess = c / (epsilon * (1 - gamma))
    return 0 if excess <= 1 else int(sympy.ceiling(sympy.log(excess, evaluate=False) / (1 - gamma)))


def value_iteration(
    A: Array, r: np.ndarray, gamma: float, y: np.ndarray, epsilon: float, guard: Safeguard
) -> tuple[np.ndarray, int, float]:
    """Apply T until |v - y| <= epsilon is proved. Gives y, the steps taken and the bound.

    By contraction, |v - y_0| <= |y_1 - y_0| / (1 - gamma), and after that
    |v - y_l| <= gamma |y_l - y_(l-1)| / (1 - gamma). The guard adds the most that rounding can do.
    """
    c, size = max_norm(bellman(A, r, gamma, y) - y), max_norm(y)
    steps, bound = 0, c / (1 - gamma) + guard.rounding(size)
    while bound > epsilon:
        guard.allow_step(size, bound)
        previous, y = y, bellman(A, r, gamma, y)
        change, size = max_norm(y - previous), max_norm(y)
        steps, bound = steps + 1, gamma * change / (1 - gamma) + guard.rounding(size + change)
    return y, steps, bound


def max_norm(y: np.ndarray) -> float:
    return np.abs(y).max()
