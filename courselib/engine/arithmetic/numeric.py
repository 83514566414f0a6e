"""Dense floating-point arithmetic, in NumPy alone, that keeps every entry accurate, however small.

Gaussian elimination on I - Q subtracts in one place only, the diagonal, and that is where digits are lost.
Grassmann, Taksar and Heyman (GTH) replace each pivot by what it must equal: the total probability of
leaving that state. A solve takes the first of three ways that is accurate: NumPy's own, GTH's, and GTH's in
logarithms. GTH's works in blocks, and leaves to NumPy each small block that it can invert as accurately.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from courselib.engine import sizes
from courselib.engine.arithmetic.kinds import EPSILON
from courselib.engine.arithmetic.squaring import by_squaring
from courselib.engine.errors import ModelError

SMALL_BLOCK = 24
PLAIN_BLOCK = 64  # The largest block that NumPy is asked to invert.
LARGE_BLOCK = 450  # Past this GTH is as quick as NumPy's solve, and can be interrupted.
OUT_OF_RANGE = "The answer is beyond the range of floats (about 1e308). Work exactly: call to_exact()."


def solve(Q: np.ndarray, leak: np.ndarray, B: np.ndarray) -> np.ndarray:
    if (X := _solve_plainly(Q, leak, B)) is not None:
        return X
    with np.errstate(all="ignore"):
        N, time = _invert(Q, leak)
        X = N @ B
    # A probability that underflows is below 1e-308. It matters only if there is time for it to add up.
    if not (np.isfinite(X).all() and (time < 1e20 or np.abs(X).min() > time * 1e-300)):
        parts = _solve_in_logs(Q, leak, np.hstack([B.clip(min=0), (-B).clip(min=0)]), left=False)
        if not (parts < np.log(np.finfo(float).max)).all():
            raise ModelError(OUT_OF_RANGE)
        return np.subtract(*np.hsplit(np.exp(parts), 2))
    return X + 0.0  # No negative zeros.


def solve_left(Q: np.ndarray, leak: np.ndarray, row: np.ndarray) -> tuple[np.ndarray, float]:
    if (x := _solve_plainly(Q, leak, row[:, None], left=True)) is not None:
        return x[:, 0], 1.0
    with np.errstate(all="ignore"):
        N, time = _invert(Q, leak)
        x = row @ N
    if x.max() < 1e303 and x.min() > time * 1e-303:
        return x, 1.0
    logs = _solve_in_logs(Q, leak, row[:, None], left=True)[:, 0]
    if not (logs < np.inf).all():
        raise ModelError(OUT_OF_RANGE)
    scale = max(logs.max(), 0)
    return np.exp(logs - scale), np.exp(-scale)


def _solve_plainly(Q: np.ndarray, leak: np.ndarray, B: np.ndarray, left: bool = False) -> np.ndarray | None:
    """NumPy's own solve, kept only if its residual shows every entry to be right to within rounding."""
    size, width = B.shape
    if size > LARGE_BLOCK or width > SMALL_BLOCK:
        return None
    system, sides = _identity_less(Q, leak), np.empty((size, width + 1))
    system, sides[:, :-1], sides[:, -1] = system.T if left else system, B, 1.0
    try:
        both = np.linalg.solve(system, sides)
    except np.linalg.LinAlgError:
        return None
    magnitudes = abs(both)
    if np.count_nonzero(magnitudes < 1e100) < both.size:  # quicker than all() on a small array
        return None
    X, entries, times = both[:, :-1], magnitudes[:, :-1], magnitudes[:, -1:]
    # The inverse has no negative entry, so a residual r means an error of at most max |r| times `times`.
    residual = np.maximum.reduce(abs(B - system.dot(X)) + 2 * EPSILON * entries)
    return None if np.count_nonzero(times * residual >= (400 + 32 * size) * EPSILON * entries) else X


def _invert_plainly(Q: np.ndarray, leak: np.ndarray) -> np.ndarray | None:
    """NumPy's own inverse, kept only if no pivot can have lost more than rounding."""
    # Weights that fall from state to state keep LAPACK from swapping rows, which would mix signs.
    system, weights = _identity_less(Q, leak), 2 - np.arange(len(Q)) / len(Q)
    try:
        N = np.linalg.inv((system * weights).T).T * weights[:, None]
    except np.linalg.LinAlgError:
        return None
    # A pivot is at least 1 / N_kk, so subtraction magnifies its rounding by this much at most.
    magnified = system.diagonal().dot(N.diagonal())
    return N if magnified <= 32 * len(Q) and N.min() >= 0 else None


def _identity_less(Q: np.ndarray, leak: np.ndarray) -> np.ndarray:
    """I - Q, with the sum of the ways out in place of 1 - q_ii."""
    system = np.negative(Q, order="C")
    diagonal = system.ravel()[:: len(Q) + 1]
    diagonal[:] = 0
    diagonal[:] = leak - np.add.reduce(system, 1)
    return system


class _Inverse:
    """(I - Q)^-1 by GTH elimination of the first half of the states, and then of the rest.

    It multiplies on either side. Every step adds and multiplies numbers that are 0 or more.
    """

    __array_ufunc__ = None  # so that NumPy leaves `array @ self` to __rmatmul__

    def __init__(self, Q: np.ndarray, leak: np.ndarray, progress: Iterator[int]) -> None:
        self.half = half = len(Q) // 2
        out, self.back = Q[:half, half:], Q[half:, :half]
        self.first = _eliminate(Q[:half, :half], leak[:half] + out.sum(axis=1), progress)
        self.onward = self.first @ out  # where the chain comes out of the first half
        censored = self.back @ self.onward
        censored += Q[half:, half:]
        self.rest = _eliminate(censored, leak[half:] + self.back @ (self.first @ leak[:half]), progress)

    def __matmul__(self, B: np.ndarray) -> np.ndarray:
        return _product(self, B, np.empty(B.shape))

    def __rmatmul__(self, row: np.ndarray) -> np.ndarray:
        late = (row[self.half :] + row[: self.half] @ self.onward) @ self.rest
        return np.concatenate([(row[: self.half] + late @ self.back) @ self.first, late])


def _product(N: np.ndarray | _Inverse, B: np.ndarray, out: np.ndarray) -> np.ndarray:
    """N B, written in place, as joining the halves would copy them at every level."""
    if isinstance(N, np.ndarray):
        return np.matmul(N, B, out)
    early = _product(N.first, B[: N.half], out[: N.half])
    late = _product(N.rest, N.back @ early + B[N.half :], out[N.half :])
    early += N.onward @ late
    return out


def _invert(Q: np.ndarray, leak: np.ndarray) -> tuple[np.ndarray | _Inverse, float]:
    """(I - Q)^-1, and the longest mean time before a leak."""
    N = _eliminate(Q, leak, sizes.counted(len(Q), len(Q) ** 2 / 100, "Solving"))
    return N, (N @ np.ones(len(Q))).max()


def _eliminate(Q: np.ndarray, leak: np.ndarray, progress: Iterator[int]) -> np.ndarray | _Inverse:
    size = len(Q)
    N = _invert_plainly(Q, leak) if size <= PLAIN_BLOCK else None
    if N is None and size > SMALL_BLOCK:
        return _Inverse(Q, leak, progress)
    list(islice(progress, size))
    return _invert_one_by_one(Q, leak) if N is None else N


def _invert_one_by_one(Q: np.ndarray, leak: np.ndarray) -> np.ndarray:
    """The diagonal of Q is never read: a pivot is the sum of the ways out."""
    size = len(Q)
    table = np.column_stack([Q, leak, np.eye(size)])
    for k in range(size):
        onward = table[k, k + 1 :] / table[k, k + 1 : size + 1].sum()
        table[:, k + 1 :] += table[:, k, None] * onward
        table[k, k + 1 :] = onward
    return table[:, size + 1 :].copy()


def _solve_in_logs(Q: np.ndarray, leak: np.ndarray, B: np.ndarray, left: bool) -> np.ndarray:
    """The same elimination on logarithms: slow, but it cannot overflow or underflow."""
    size = len(Q)
    total = np.logaddexp.reduce
    with np.errstate(divide="ignore", invalid="ignore"):
        W, X, pivots = np.log(np.column_stack([Q, leak])), np.log(B), np.empty(size)

        def linked(line: np.ndarray, start: int) -> np.ndarray:
            return start + np.flatnonzero(line[start:] > -np.inf)

        for k in sizes.counted(size, size**2, "Solving"):
            sources, targets = linked(W[:, k], k + 1)[:, None], linked(W[k], k + 1)
            pivots[k] = total(W[k, targets])
            W[sources, targets] = np.logaddexp(
                W[sources, targets], W[sources, k] + (W[k, targets] - pivots[k])
            )
        W = W[:, :size].T if left else W[:, :size]
        for k in range(size):
            earlier = linked(W[k, :k], 0)
            X[k] = np.logaddexp(X[k], total(W[k, earlier, None] + X[earlier])) - pivots[k]
        for k in reversed(range(size)):
            later = linked(W[k], k + 1)
            X[k] = np.logaddexp(X[k], total(W[k, later, None] - pivots[k] + X[later]))
    return X


def normalised(weights: np.ndarray) -> np.ndarray:
    return weights / np.add.reduce(weights, -1, keepdims=True)


def power(A: np.ndarray, k: int) -> np.ndarray:
    if k == 0:
        return np.eye(len(A))
    # Without the renormalising, a row sum of 1 + 1e-16 is itself raised to the power k.
    return by_squaring(A, k, lambda left, right: normalised(left @ right), len(A) ** 3)
