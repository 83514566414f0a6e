"""What the arrows alone decide: who reaches whom, classes and periods (lesson 02)."""

from functools import cached_property

import numpy as np

from courselib.engine.arithmetic import Array
from courselib.engine.graph import Arrows, groups


class Structure:
    """The classes and periods of A. Each is worked out when first asked for, and then kept."""

    def __init__(self, A: Array) -> None:
        self.size, self.arrows = A.shape[0], Arrows(A)

    @cached_property
    def classes(self) -> list[np.ndarray]:
        """Two states communicate when each can reach the other, and that divides the states into classes."""
        return self.arrows.mutually_reachable()

    @cached_property
    def class_of(self) -> np.ndarray:
        """The number of each state's class."""
        numbers = np.empty(self.size, dtype=int)
        lengths = [len(members) for members in self.classes]
        numbers[np.concatenate(self.classes)] = np.repeat(np.arange(len(lengths)), lengths)
        return numbers

    @cached_property
    def is_closed(self) -> np.ndarray:
        """For each class, whether no arrow leaves it."""
        closed = np.ones(len(self.classes), dtype=bool)
        if len(closed) > 1:
            closed[self.class_of[self.arrows.leaving(self.class_of)]] = False
        return closed

    @cached_property
    def closed_classes(self) -> list[np.ndarray]:
        if len(self.classes) == 1:
            return self.classes
        return [self.classes[number] for number in np.flatnonzero(self.is_closed)]

    @cached_property
    def is_recurrent(self) -> np.ndarray:
        """For each state, whether its class is closed. The other states are transient."""
        return self.is_closed[self.class_of]

    @cached_property
    def is_absorbing(self) -> np.ndarray:
        """For each state, whether it is a closed class by itself."""
        return self.is_recurrent & (np.bincount(self.class_of) == 1)[self.class_of]

    @cached_property
    def periods(self) -> np.ndarray:
        """For each class, the gcd of its return times: 0 if there is no return.

        Give each arrow from i to j the number depth(i) + 1 - depth(j). Round any cycle these add up to the
        cycle's length, and the period divides each of them too. So the period is their gcd.
        """
        periods = np.zeros(len(self.classes), dtype=int)
        periods[self.class_of[self.arrows.loops]] = 1  # A loop is a return in one step.
        if not periods.all():
            sources, targets = self._arrows_within_classes
            np.gcd.at(periods, self.class_of[sources], self._depths[sources] + 1 - self._depths[targets])
        return periods

    def cyclic_classes(self, period: int) -> list[np.ndarray]:
        """In an irreducible chain, each step adds 1 to the depth, modulo the period."""
        return groups(self._depths % period)

    def reaching(self, goal: np.ndarray, avoiding: np.ndarray | None = None) -> np.ndarray:
        """Which states have a path into `goal` that does not first pass through `avoiding` (both masks)."""
        if not goal.any() or (avoiding is None and len(self.classes) == 1):
            return np.full(self.size, goal.any())
        sources, targets = self.arrows.ends
        usable = slice(None) if avoiding is None else ~avoiding[sources]
        # Walk the arrows backwards from the goal.
        return self.arrows.distances(targets[usable], sources[usable], np.flatnonzero(goal)) < np.inf

    def possible_and_certain(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From where the targets can be hit, and from where they will be: no hopeless state comes first."""
        possible = self.reaching(targets)
        return possible, ~self.reaching(~possible, avoiding=targets)

    @cached_property
    def _arrows_within_classes(self) -> tuple[np.ndarray, np.ndarray]:
        sources, targets = self.arrows.ends
        within = self.class_of[sources] == self.class_of[targets]
        return sources[within], targets[within]

    @cached_property
    def _depths(self) -> np.ndarray:
        """The fewest steps to each state from the first state of its class."""
        first_states = np.array([members[0] for members in self.classes])
        return self.arrows.distances(*self._arrows_within_classes, first_states).astype(int)
