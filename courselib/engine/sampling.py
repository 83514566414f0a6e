"""Random steps. Row i of a matrix cuts the interval [i, i + 1) into pieces, and a uniform draw picks one.

The intervals are measured in whole ticks, so a seed gives the same path on every machine.
"""

import itertools
import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from courselib.engine import sizes
from courselib.engine.arithmetic import Array, compressed
from courselib.engine.errors import ModelError

BITS = 42  # An interval has 2^42 ticks, so a probability is met to about 1e-13.
TABLE_BITS = 19
FEW_PATHS = 40
BATCH = 2**20
BLOCK = 500
TRUNCATION = 1e-9  # What a return may lose when it is cut off, as a share of the largest reward.


def generator(seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ModelError(f"The seed is {seed!r}, but must be a whole number, 0 or more.") from None


def draws(rng: np.random.Generator, count: int) -> np.ndarray:
    return rng.integers(1 << BITS, size=count)


class Sampler:
    """Picks a column from any row of a matrix whose rows are distributions."""

    def __init__(self, matrix: Array) -> None:
        chances, self.columns, starts = compressed(matrix)
        size, lengths, last = matrix.shape[0], np.diff(starts), starts[1:] - 1
        ticks = np.rint(chances * 2.0**BITS).astype(np.int64).cumsum()
        ticks -= np.repeat(np.append(0, ticks[last[:-1]]), lengths)
        ticks[last] = 1 << BITS
        self.edges = ticks.clip(max=1 << BITS) + np.repeat(np.arange(size, dtype=np.int64) << BITS, lengths)
        # To save most searches, a table gives the column for each short stretch, or -1 if an edge cuts it.
        self.shift = BITS - max(0, min(TABLE_BITS - size.bit_length(), int(lengths.max()).bit_length() + 6))
        stretches = self.edges >> self.shift
        self.table = np.repeat(self.columns, np.diff(stretches, prepend=0))
        self.table[stretches[stretches << self.shift != self.edges]] = -1

    def pick(self, rows: np.ndarray, ticks: np.ndarray) -> np.ndarray:
        """One column for each of these rows, by a draw each."""
        points = np.left_shift(rows, BITS, dtype=np.int64)
        points += ticks
        picked = self.table.take(points >> self.shift)
        unsure = (picked < 0).nonzero()[0]
        picked[unsure] = self.columns[self.edges.searchsorted(points[unsure], side="right")]
        return picked

    def walk(self, state: int, ticks: Iterable[int]) -> Iterator[int]:
        """The states after this one, a draw each: `pick` without the cost of a NumPy call."""
        table, edges, columns, shift = self.table.data, self.edges.data, self.columns.data, self.shift
        for tick in ticks:
            point = (state << BITS) + tick
            state = table[point >> shift]
            if state < 0:
                state = columns[bisect_right(edges, point)]
            yield state


def _starts(p: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Draw X_0 from the distribution p."""
    return rng.choice(len(p), count, p=p) if np.count_nonzero(p) > 1 else np.full(count, p.argmax())


def paths(chain: Sampler, p: np.ndarray, count: int, steps: int, rng: np.random.Generator) -> np.ndarray:
    """`count` rows X_0, ..., X_steps, with X_0 drawn from p."""
    sizes.require_at_most(count * (steps + 1), sizes.SIMULATED_STEPS, "steps in all", sizes.IN_BATCHES)
    visited = np.empty((steps + 1, count), dtype=np.int64)
    visited[0] = _starts(p, count, rng)
    if count > FEW_PATHS:
        for t in sizes.counted(steps, 10 * count, "Simulating"):
            visited[t + 1] = chain.pick(visited[t], draws(rng, count))
        return visited.T
    batches = -(-steps // BATCH)
    for job in sizes.counted(count * batches, 100 * min(BATCH, steps), "Simulating"):
        path, t = visited[:, job // batches], job % batches * BATCH
        path[t + 1 : t + 1 + BATCH] = _stretch(chain, int(path[t]), draws(rng, min(BATCH, steps - t)))
    return visited.T


def _stretch(chain: Sampler, first: int, ticks: np.ndarray) -> np.ndarray:
    """The states that `chain.walk` gives, found by running blocks of the path side by side.

    Each block starts from a guess, and again from where the block before it ended. Two runs on the same draws
    stay together once they meet, so the second run is short. A block whose start is still wrong is walked.
    """

    def walked(state: int, ticks: np.ndarray) -> np.ndarray:
        return np.fromiter(chain.walk(state, ticks.tolist()), np.int32, len(ticks))

    blocks, trial = len(ticks) // BLOCK, ticks[: 4 * BLOCK]
    # Blocks are wasted work on a short path, and where a run that starts a block late fails to catch up.
    if blocks <= 2 * FEW_PATHS or walked(first, trial)[-1] != walked(first, trial[BLOCK:])[-1]:
        return walked(first, ticks)
    side_by_side = ticks[: blocks * BLOCK].reshape(blocks, BLOCK).T
    visited = np.full((BLOCK, blocks), -1, dtype=np.int32)
    for guessing in True, False:
        here = starts = np.full(blocks, first) if guessing else np.append(first, visited[-1, :-1])
        for row, draw in zip(visited, side_by_side, strict=True):
            here = chain.pick(here, draw)
            if not guessing and (here == row).all():
                break
            row[:] = here
    for block in range(1, blocks):
        if visited[-1, block - 1] != starts[block]:
            visited[:, block] = walked(int(visited[-1, block - 1]), side_by_side[:, block])
    return np.append(visited.T, walked(int(visited[-1, -1]), ticks[blocks * BLOCK :]))


def episodes(
    chain: Sampler, p: np.ndarray, count: int, ends: np.ndarray, mean_length: float, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Paths from p, each up to and including its first state in the mask `ends`."""
    sizes.require_at_most(
        count * (mean_length + 10), sizes.SIMULATED_STEPS, "steps on average", sizes.IN_BATCHES
    )
    first, over = _starts(p, count, rng), ends.tolist()
    stream = itertools.chain.from_iterable(draws(rng, 1024).tolist() for _ in itertools.count())
    for number in sizes.counted(count, 100_000, "Simulating"):
        episode = [state := int(first[number])]
        onward = chain.walk(state, stream)
        while not over[state]:
            episode.append(state := next(onward))
        yield np.array(episode)


def horizon(gamma: float, count: int, mean_length: Callable[[], float]) -> int:
    """After how many steps a return may be cut off. Paths that are too long or too many are refused."""
    steps = 2**62 if gamma == 1 else math.ceil(math.log(TRUNCATION * (1 - gamma), gamma)) if gamma else 1
    expected = steps if steps < 1000 else min(steps, mean_length())
    way_out = "Take fewer samples or a smaller gamma, or compute values()."
    sizes.require_at_most(expected, sizes.SEQUENTIAL_STEPS, "steps in a path", way_out)
    sizes.require_at_most(count * (expected + 50), 20 * sizes.SIMULATED_STEPS, "steps in all", way_out)
    return steps


def transitions(
    chain: Sampler, p: np.ndarray, count: int, steps: int, ends: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For t = 0, 1, ...: which of `count` paths from p are short of `ends`, with their X_t and X_(t+1)."""
    running, here = np.arange(count), _starts(p, count, rng)
    for _ in sizes.counted(steps, 20 * count, "Simulating"):
        going = ~ends[here]
        running, here = running[going], here[going]
        if not len(running):
            return
        there = chain.pick(here, draws(rng, len(here)))
        yield running, here, there
        here = there
