"""What value iteration needs beyond the theorem: an allowance for rounding, and a limit on its steps."""

from collections.abc import Iterator

from courselib.engine import sizes
from courselib.engine.arithmetic import Array, Number, is_exact, nonzero, symbols
from courselib.engine.arithmetic.kinds import ROUNDING
from courselib.engine.errors import ModelError
from courselib.engine.inputs.numbers import has_symbols


def counted_steps(A: Array, gamma: Number, horizon: int) -> Iterator[int]:
    """Count the Bellman steps up to a horizon. Exact numbers grow with each, and formulas faster."""
    limit = _most_steps(A)
    if is_exact(A):
        limit = 200 if symbols(A) or has_symbols(gamma) else min(10_000, 10**7 // A.size)
    way_out = sizes.USE_FLOATS if is_exact(A) else "Use a shorter horizon, or none."
    sizes.require_at_most(horizon, limit, "steps", way_out)
    return sizes.counted(horizon, A.size * (10_000 if is_exact(A) else 1), "Iterating")


def _most_steps(A: Array) -> int:
    return min(sizes.SEQUENTIAL_STEPS, sizes.MULTIPLICATIONS // A.size)


class Safeguard:
    """Watches one run. `enough` steps would bring the error far below epsilon, were there no rounding."""

    def __init__(self, A: Array, largest_reward: float, gamma: float, epsilon: float, enough: int) -> None:
        self.largest_reward, self.gamma, self.epsilon = largest_reward, gamma, epsilon
        self.enough = enough + 1
        self.terms = int(nonzero(A).sum(axis=1).max())
        self.limit = _most_steps(A)
        # L is only an upper bound, so a job that looks too long still gets a short try.
        allowed = self.enough if self.enough <= self.limit else min(1000, self.limit // 100)
        self.steps = sizes.counted(allowed, A.size, "Iterating")

    def rounding(self, size: float) -> float:
        """The most that rounding can add to the error, while the iterates are at most this large."""
        # One rounding per term of a row, and 16 for r, gamma and the row's sum not being exact.
        return (self.terms + 16) * ROUNDING * (self.largest_reward + self.gamma * size) / (1 - self.gamma)

    def allow_step(self, size: float, bound: float) -> None:
        """Refuse to go on if rounding at this size puts epsilon out of reach, or if no steps are left."""
        if self.rounding(max(size - bound, 0)) <= self.epsilon:
            if next(self.steps, None) is not None:
                return
            way_out = "Solve directly with values(), or use a smaller gamma."
            sizes.require_at_most(self.enough, self.limit, "iterations at worst", way_out)
        raise ModelError(
            f"epsilon = {self.epsilon:g} is below what rounding error allows: in floats, value iteration "
            f"cannot promise an error under about {self.rounding(size):.1g} here. Use a larger epsilon, or "
            "call values()."
        )
