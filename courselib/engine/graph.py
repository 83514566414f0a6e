"""Two searches of a chain's arrows: in NumPy for a course-sized chain, and in SciPy for any other."""

from functools import cached_property

import numpy as np

from courselib.engine.arithmetic import Array, compressed, is_sparse, nonzero

COURSE_SIZED = 256


class Arrows:
    """An arrow goes from i to j wherever a_ij is not 0."""

    def __init__(self, A: Array) -> None:
        self.size = A.shape[0]
        self._pattern = A if is_sparse(A) else nonzero(A)
        self._is_small = self.size <= COURSE_SIZED and not is_sparse(A)

    @cached_property
    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        """The source and the target of every arrow."""
        _, targets, starts = compressed(self._pattern)
        return np.repeat(np.arange(self.size, dtype=np.int32), np.diff(starts)), targets

    @property
    def loops(self) -> np.ndarray:
        """Which states have an arrow to themselves."""
        return self._pattern.diagonal() != 0

    def leaving(self, group_of: np.ndarray) -> np.ndarray:
        """The states with an arrow out of their own group, perhaps with repeats."""
        if is_sparse(self._pattern):
            sources, targets = self.ends
            return sources[group_of[sources] != group_of[targets]]
        return np.flatnonzero((self._pattern & (group_of[:, None] != group_of)).any(axis=1))

    def mutually_reachable(self) -> list[np.ndarray]:
        """The groups of states that can all reach each other, in order of their first states."""
        if not is_sparse(self._pattern) and self._has_hub():
            return [np.arange(self.size)]
        if self._is_small:
            reach, earlier = self._pattern | np.eye(self.size, dtype=bool), np.empty(0, dtype=bool)
            while not np.array_equal(reach, earlier):  # Each squaring doubles the length of the paths.
                paths = reach.astype(np.float32)
                reach, earlier = paths @ paths > 0, reach
            found = (reach & reach.T).argmax(axis=1)
        else:
            from scipy.sparse import csgraph

            found = csgraph.connected_components(self._in_scipy(*self.ends), connection="strong")[1]
        _, first_states, numbers = np.unique(found, return_index=True, return_inverse=True)
        return groups(first_states.argsort().argsort()[numbers])

    def _has_hub(self) -> bool:
        """Whether every state is within two steps of the first, both ways: a quick proof of one group."""
        both_ways = self._pattern, self._pattern.T
        return np.count_nonzero(self._pattern) == self.size**2 or all(
            (arrows[0] | arrows[arrows[0]].any(axis=0)).all() for arrows in both_ways
        )

    def distances(self, sources: np.ndarray, targets: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """The fewest steps from any of `starts` to each state, along the given arrows. It may be infinite."""
        if not self._is_small:
            from scipy.sparse import csgraph

            return csgraph.dijkstra(self._in_scipy(sources, targets), indices=starts, min_only=True)
        usable, steps = np.zeros_like(self._pattern), np.full(self.size, np.inf)
        usable[sources, targets] = True
        for step in range(self.size):
            if not len(starts):
                break
            steps[starts] = step
            starts = np.flatnonzero(usable[starts].any(axis=0) & (steps == np.inf))
        return steps

    def _in_scipy(self, sources: np.ndarray, targets: np.ndarray) -> Array:
        from scipy.sparse import csr_array

        if is_sparse(self._pattern) and sources is self.ends[0]:
            return self._pattern
        return csr_array((np.ones(len(sources)), (sources, targets)), shape=(self.size, self.size))


def groups(numbers: np.ndarray) -> list[np.ndarray]:
    """The positions numbered 0, those numbered 1, and so on."""
    order, stops = numbers.argsort(kind="stable"), np.bincount(numbers).cumsum().tolist()
    return [order[start:stop] for start, stop in zip([0, *stops], stops, strict=False)]
