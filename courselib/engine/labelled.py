"""What goes out: vectors and matrices that know their states."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from courselib.engine import display
from courselib.engine.arithmetic import Array, dense, is_exact, is_sparse, symbols
from courselib.engine.errors import ModelError, UnknownState
from courselib.engine.lazy import sympy
from courselib.engine.text import names, symbol_names


class States(tuple):
    """A tuple of labels that can find a label's position."""

    @cached_property
    def positions(self) -> dict[Hashable, int]:
        return dict(zip(self, range(len(self)), strict=True))

    def has(self, value: Any) -> bool:
        try:
            return value in self.positions
        except TypeError:
            return False

    def position(self, state: Any, what: str = "") -> int:
        try:
            return self.positions[state]
        except (KeyError, TypeError):
            prefix = f"{what}: " if what else ""
            raise UnknownState(
                f"{prefix}{state!r} is not among the states. Use one of {names(self)}."
            ) from None

    def at(self, positions: np.ndarray) -> States:
        """The labels at these positions, or where this mask is true."""
        positions = np.flatnonzero(positions) if positions.dtype == bool else positions
        return States(self[position] for position in positions.tolist())

    def label(self, positions: np.ndarray) -> np.ndarray:
        """An array of positions as an array of labels."""
        return positions if self._array is None else self._array[positions]

    @cached_property
    def _array(self) -> np.ndarray | None:
        if set(map(type, self)) != {int} or max(map(abs, self)) >= 2**63:
            return np.fromiter(self, object)
        return None if self == tuple(range(len(self))) else np.array(self)


class Assumptions(tuple):
    """SymPy conditions that a formula relies on. They print joined up, as in 0 < p < 1."""

    def __add__(self, other: tuple) -> Assumptions:  # type: ignore[override]
        return Assumptions(dict.fromkeys((*self, *other)))

    def _joined(self, show: Callable[[Any], str], signs: Mapping[str, str], comma: str) -> str:
        text, last = "", None
        for condition in self:
            if condition.lhs != last or condition.lhs.is_number:
                text += (comma if text else "") + show(condition.lhs)
            text += f" {signs.get(condition.rel_op, condition.rel_op)} {show(condition.rhs)}"
            last = condition.rhs
        return text

    def __repr__(self) -> str:
        return self._joined(str, {}, ", ") or "nothing"

    def latex(self) -> str:
        return self._joined(sympy.latex, {"<": r"\lt", ">": r"\gt", "<=": r"\le", "!=": r"\ne"}, r",\quad ")

    def _repr_latex_(self) -> str | None:
        return f"${self.latex()}$" if self else None


class _Labelled:
    def __init__(self, entries: Array | Sequence, assumptions: Assumptions | None) -> None:
        self.entries: Array = entries if is_sparse(entries) else np.asarray(entries).view()
        if is_sparse(entries):
            entries.sum_duplicates()  # SciPy would otherwise sort it later, when it is read-only.
        (entries.data if is_sparse(entries) else self.entries).setflags(write=False)
        self.assumptions = assumptions or Assumptions()

    @property
    def is_exact(self) -> bool:
        return is_exact(self.entries)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.entries.shape

    def __len__(self) -> int:
        return self.shape[0]

    def to_numpy(self) -> np.ndarray:
        """The entries as a new array of floats."""
        if found := symbols(self.entries):
            listed = symbol_names(found)
            raise ModelError(f"This is a formula in {listed}. Use to_sympy(), or subs() on the model first.")
        return np.array(dense(self.entries), dtype=float)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if np.dtype(dtype).kind == "O" or (dtype is None and symbols(self.entries)):
            return np.array(dense(self.entries), dtype=object)
        return self.to_numpy().astype(dtype or float, copy=False)

    def _no_arithmetic(self, *_: Any) -> Any:
        raise TypeError(
            "Results have no arithmetic of their own, as * and ** mean different things in NumPy and SymPy. "
            "Convert first, with .to_numpy() or .to_sympy()."
        )

    def __reversed__(self) -> Iterator[Any]:
        return reversed(list(self))  # type: ignore[call-overload]

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _no_arithmetic
    __matmul__ = __rmatmul__ = __truediv__ = __pow__ = __neg__ = _no_arithmetic

    def _table(self) -> display.Table:
        raise NotImplementedError

    def __repr__(self) -> str:
        return display.as_text(self._table(), repr(self.assumptions) if self.assumptions else "")

    def _repr_html_(self) -> str:
        return display.as_page(self._table(), self.assumptions.latex() if self.assumptions else "")


class Vector(_Labelled):
    """One entry per state. Look an entry up by its state: ``v["wet"]``.

    Examples
    --------
    >>> v = Vector([0.25, 0.75], ["dry", "wet"])
    >>> v["wet"], list(v)
    (0.75, [0.25, 0.75])
    >>> v
    dry  0.25
    wet  0.75
    """

    def __init__(
        self,
        entries: Array | Sequence,
        states: Iterable[Hashable],
        title: str = "",
        column: bool = False,
        assumptions: Assumptions | None = None,
    ) -> None:
        super().__init__(entries, assumptions)
        self.states, self.title, self.column = _as_states(states), title, column

    def __getitem__(self, state: Hashable) -> Any:
        return self.entries.item(self.states.position(state))

    def __iter__(self) -> Iterator[Any]:
        return iter(self.entries.tolist())

    def keys(self) -> States:
        return self.states

    def items(self) -> Iterator[tuple[Hashable, Any]]:
        return zip(self.states, self, strict=True)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Vector | Mapping):
            return dict(self.items()) == dict(other.items())
        return list(self) == list(other) if isinstance(other, list | tuple) else NotImplemented

    def to_sympy(self) -> sympy.Matrix:
        """A distribution as a row, and values or times as a column."""
        return sympy.Matrix(list(self) if self.column else [list(self)])

    def to_pandas(self) -> Any:
        """A Series indexed by state. Exact entries stay exact."""
        import pandas

        return pandas.Series(self.entries.copy(), _index(self.states), name=self.title or None)

    def _table(self) -> display.Table:
        return display.vector_table(self.entries, self.states, self.title, self.column)


class Matrix(_Labelled):
    """One entry per pair of states: ``m["dry", "wet"]`` is from dry to wet. Iterating gives the rows.

    Examples
    --------
    >>> m = Matrix([[0.75, 0.25], [0.5, 0.5]], ["dry", "wet"], ["dry", "wet"])
    >>> m["dry", "wet"], list(m.row("wet"))
    (0.25, [0.5, 0.5])
    """

    def __init__(
        self,
        entries: Array | Sequence,
        rows: Iterable[Hashable],
        columns: Iterable[Hashable],
        assumptions: Assumptions | None = None,
    ) -> None:
        super().__init__(entries, assumptions)
        self.rows, self.columns = _as_states(rows), _as_states(columns)

    def __getitem__(self, pair: tuple[Hashable, Hashable]) -> Any:
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise UnknownState(f"Write m[from_state, to_state] for an entry, or m.row({pair!r}) for a row.")
        entry = self.entries[self.rows.position(pair[0]), self.columns.position(pair[1])]
        return entry.item() if isinstance(entry, np.generic) else entry

    def row(self, state: Hashable) -> Vector:
        """Where this state leads."""
        entries = dense(self.entries[[self.rows.position(state)]])[0]
        return Vector(entries, self.columns, assumptions=self.assumptions)

    def __iter__(self) -> Iterator[Vector]:
        return map(self.row, self.rows)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Matrix):
            if (self.rows, self.columns) != (other.rows, other.columns):
                return False
            if is_sparse(self.entries) and is_sparse(other.entries):
                return (self.entries != other.entries).nnz == 0
            return np.array_equal(dense(self.entries), dense(other.entries))
        return list(self) == list(other) if isinstance(other, list | tuple) else NotImplemented

    def to_sympy(self) -> sympy.Matrix:
        return sympy.Matrix(*self.shape, dense(self.entries).ravel().tolist())

    def to_sparse(self) -> Array:
        """A new SciPy CSR array of floats."""
        from scipy.sparse import csr_array

        return self.entries.copy() if is_sparse(self.entries) else csr_array(self.to_numpy())

    def to_pandas(self) -> Any:
        """A DataFrame with the states on both axes. Exact entries stay exact."""
        import pandas

        return pandas.DataFrame(dense(self.entries).copy(), _index(self.rows), _index(self.columns))

    def _table(self) -> display.Table:
        return display.matrix_table(self.entries, self.rows, self.columns)


def _as_states(labels: Iterable[Hashable]) -> States:
    return labels if isinstance(labels, States) else States(labels)


def _index(states: States) -> Any:
    import pandas

    return pandas.Index(list(states), tupleize_cols=False)
