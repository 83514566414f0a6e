"""Counts of transitions, in the one form that fits and tests work on."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from courselib.engine import arithmetic, sizes
from courselib.engine.arithmetic import Array
from courselib.engine.errors import ModelError
from courselib.engine.inputs.numbers import as_floats
from courselib.engine.inputs.tables import read_table
from courselib.engine.labelled import Matrix
from courselib.engine.lazy import is_a, sympy

SPARSE_ABOVE = 300


@dataclass(frozen=True)
class Tally:
    """The move from `states[sources[k]]` to `states[targets[k]]` was seen `times[k]` times, and no other."""

    states: tuple[Any, ...]
    sources: np.ndarray
    targets: np.ndarray
    times: np.ndarray

    @classmethod
    def of(cls, states: tuple[Any, ...], table: Array) -> "Tally":
        table = table.tocsr() if arithmetic.is_sparse(table) else table
        i, j = table.nonzero()
        entries = np.asarray(table[i, j]).ravel() if len(i) else i
        return cls(states, i, j, as_floats(entries, lambda k: f"The entry from {states[i[k]]!r}"))

    @cached_property
    def totals(self) -> np.ndarray:
        return np.bincount(self.sources, self.times, len(self.states)).astype(self.times.dtype)

    @cached_property
    def runs(self) -> tuple[tuple[Hashable, ...], ...]:
        """The states as runs of k observations, if each move shifts its run by one place. Else k is 1."""
        lengths = {len(state) if isinstance(state, tuple) else 0 for state in self.states}
        shifts = len(lengths) == 1 and min(lengths) > 1 and all(a[1:] == b[:-1] for a, b, _ in self.moves())
        return self.states if shifts else tuple((state,) for state in self.states)

    @property
    def is_large(self) -> bool:
        return len(self.states) > SPARSE_ABOVE

    def moves(self, labels: tuple[Any, ...] = ()) -> Iterator[tuple[Any, Any, int]]:
        """Each move that was seen, as (from, to, count)."""
        label = (labels or self.states).__getitem__
        sources, targets = map(label, self.sources.tolist()), map(label, self.targets.tolist())
        return zip(sources, targets, self.times.tolist(), strict=True)

    def seen(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """The counts at these positions. The position -1 is a state that the tally lacks."""
        base = len(self.states) + 1
        keys, wanted = self.sources.astype(np.int64) * base + self.targets, i.astype(np.int64) * base + j
        order = np.argsort(keys, kind="stable")
        at = order[np.searchsorted(keys, wanted, sorter=order).clip(max=len(keys) - 1)]
        return np.where(keys[at] == wanted, self.times[at], 0)

    def among(self, kept: np.ndarray) -> "Tally":
        """The moves between the states where a mask is true."""
        moves, position = kept[self.sources] & kept[self.targets], np.cumsum(kept) - 1
        states = tuple(self.states[i] for i in np.flatnonzero(kept))
        return Tally(states, position[self.sources[moves]], position[self.targets[moves]], self.times[moves])

    def to_matrix(self, exact: bool, scaled: bool = False) -> Matrix:
        """The counts, or their shares of each row: exact, or else floats that are sparse if large."""
        shape, places = (len(self.states),) * 2, (self.sources, self.targets)
        out_of = self.totals[self.sources] if scaled else 1
        if exact:
            sizes.require_at_most(len(self.states), sizes.EXACT_STATES, "exact states", "Use exact=False.")
        elif self.is_large:
            from scipy.sparse import csr_array

            return Matrix(csr_array((self.times / out_of, places), shape), self.states, self.states)
        entries = np.full(shape, sympy.S.Zero if exact else 0.0)
        divide = np.frompyfunc(sympy.Rational, 2, 1) if exact else np.divide
        entries[places] = divide(self.times, out_of)
        return Matrix(entries, self.states, self.states)


def missing(labels: Iterable[Hashable], in_column: bool = False) -> set[Hashable]:
    """None, NaN and the empty string. Spaces are missing too, except among the characters of a text."""
    texts = {label for label in labels if isinstance(label, str)}
    padding = " \t\N{NO-BREAK SPACE}" if in_column or any(len(text) > 1 for text in texts) else ""
    absent = (x for x in labels if x is None or is_a(x, "pandas.api.typing", "NAType") or x != x)
    return {text for text in texts if not text.strip(padding)}.union(absent)


def as_tally(counts: Any) -> Tally:
    """Read a table of counts, or take those of a fitted chain. A state may lack a row or a column."""
    if isinstance(tally := getattr(counts, "tally", None), Tally):
        return tally
    try:
        raw, states = read_table(counts, None, "The table of counts", partial=True)
        if not arithmetic.is_sparse(raw):
            raw = as_floats(raw, lambda i, j: f"The count from {states[i]!r} to {states[j]!r}")
    except ModelError as error:
        raise ModelError(
            f"{error} This needs a table of counts, with 0 for a move never seen, or a fitted chain. For a "
            "sequence, pass count_transitions(sequence), or call order_test(sequence, order=1)."
        ) from None
    absent = missing(states)
    tally = Tally.of(tuple(states), raw).among(np.array([state not in absent for state in states]))
    if wrong := next(((a, b, n) for a, b, n in tally.moves() if n < 0 or n % 1), None):
        raise ModelError(
            "The entry from {!r} to {!r} is {:g}, which is not a count. Pass how many times each move was "
            "seen (0 if never), as count_transitions does.".format(*wrong)
        )
    if not len(tally.times):
        raise ModelError("Every count is 0, so there is nothing to estimate or test.")
    return Tally(tally.states, tally.sources, tally.targets, tally.times.astype(np.int64))
