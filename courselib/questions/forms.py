"""The many forms that an answer comes in, read into one."""

from collections.abc import Callable, Hashable, KeysView, Mapping, Sequence, ValuesView
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy

from courselib.engine import sizes
from courselib.engine.arithmetic import is_sparse
from courselib.engine.errors import ModelError
from courselib.engine.labelled import Matrix, Vector
from courselib.engine.lazy import is_a
from courselib.engine.text import names
from courselib.markov.chain import MarkovChain
from courselib.markov.rewards import Iteration
from courselib.questions.entries import Entry, Unreadable, read_entry

Labels = Sequence[Hashable] | None
COUNTING = " (counting from 1)"
COLLECTIONS = (list, tuple, set, frozenset)


class Ordered(dict):
    """Entries by label, from a result that has an order too. Labels 0, 1, ... may be mere positions."""


def unwrap(answer: Any) -> Any:
    """Turn an array, table or labelled result into lists and dicts. Anything else is left as it is."""
    if isinstance(answer, Iteration):
        answer = answer.values
    if isinstance(answer, MarkovChain):
        answer = answer.matrix
    if isinstance(answer, Matrix):
        return Ordered({state: answer.row(state) for state in answer.rows})
    if isinstance(answer, Vector) or is_a(answer, "pandas", "Series"):
        return _table(list(answer.items()))
    if is_a(answer, "pandas", "DataFrame"):
        return _table(list(answer.iterrows()))
    if is_a(answer, "pandas", "Index") or is_a(answer, "pandas.api.extensions", "ExtensionArray"):
        return answer.tolist()
    if isinstance(answer, sympy.Tuple) or (isinstance(answer, sympy.FiniteSet) and len(answer) == 1):
        return list(answer)
    if isinstance(answer, KeysView | ValuesView | range) and len(answer) <= sizes.SPARSE_STATES:
        return list(answer)
    if is_sparse(answer):
        answer = answer.toarray()
    if isinstance(answer, np.ndarray | np.generic | sympy.MatrixBase | sympy.NDimArray):
        return answer.tolist()
    return answer


def _table(pairs: list[tuple[Hashable, Any]]) -> Ordered:
    table = Ordered(pairs)
    if len(table) < len(pairs):
        raise Unreadable("Your answer has the same label twice.")
    return table


def is_blank(answer: object, depth: int = 3) -> bool:
    """Tell whether nothing has been filled in."""
    if isinstance(answer, dict):
        answer = list(answer.values())
    if isinstance(answer, list | tuple):
        return depth > 0 and len(answer) > 0 and all(is_blank(part, depth - 1) for part in answer)
    return answer is None or answer is ... or (isinstance(answer, str) and not answer.strip())


def _label(label: Any) -> Any:
    if isinstance(label, tuple):
        return tuple(map(_label, label))
    label = unwrap(label)
    return int(label) if isinstance(label, float) and label.is_integer() else label  # 1.0 is the state 1


def namer(states: Labels) -> Callable[[object], str]:
    """Choose how to spell labels. They are compared as text, so that a typed "1" finds state 1."""
    spell = str if states is None or len(set(map(str, states))) == len(states) else repr
    return lambda label: spell(_label(label))


def _is_collection(answer: object) -> bool:
    return isinstance(unwrap(answer), list | tuple | Mapping)


def _parts(answer: Any) -> list[Any]:
    return list(answer.values() if isinstance(answer, Mapping) else answer)


def in_order(answer: Any, size: int, states: Labels, parts: str, missing: object) -> list[Any]:
    """List the parts of an answer in the order of the states."""
    if isinstance(answer, Mapping):
        name = namer(states)
        by_name = {name(label): part for label, part in answer.items()}
        known = dict.fromkeys(map(name, states or ()))
        strangers = [label for label in answer if name(label) not in known]
        positions = list(by_name) == [str(place) for place in range(len(answer))]
        if isinstance(answer, Ordered) and (states is None or (positions and set(by_name) != set(known))):
            answer = list(answer.values())
        elif states is None or not answer:
            raise Unreadable(f"Give the {parts} in order, as a list.")
        elif strangers or len(by_name) < len(answer):
            raise Unreadable(f"The {parts} should be labelled {names(states)}.")
        else:
            return [by_name.get(label, missing) for label in known]
    if not isinstance(answer, list | tuple):
        raise Unreadable(f"Give a list of {parts}" + (f", for {names(states)}." if states else "."))
    if len(answer) != size:
        needed = f"one for each of {names(states)}" if states else str(size)
        raise Unreadable(f"The number of {parts} is {len(answer)}, and should be {needed}.")
    return list(answer)


def _single(answer: Any) -> Any:
    """Take a value out of the one-item list or dict in which `sympy.solve` returns it."""
    for _ in range(3):
        if not _is_collection(answer):
            return answer
        if len(answer) != 1 or (type(answer) is dict and not isinstance(next(iter(answer)), sympy.Expr)):
            break
        answer = unwrap(_parts(answer)[0])
    raise Unreadable("A single value is needed here, and your answer is a collection.")


def _flatten(answer: Any) -> Any:
    """Read a matrix of one row or one column as a vector."""
    if not _is_collection(answer):
        return [answer]
    rows = [unwrap(row) for row in _parts(answer)]
    if not rows or not all(map(_is_collection, rows)):
        return answer
    if len(rows) == 1 and len(rows[0]) > 1:
        return rows[0]
    if any(len(row) != 1 for row in rows):
        raise Unreadable("Your answer is a matrix, and a single row or column is needed.")
    column = [_parts(row)[0] for row in rows]
    return Ordered(zip(answer, column, strict=True)) if isinstance(answer, Mapping) else column


@dataclass(frozen=True)
class Layout:
    """The shape of a number, vector or matrix, and the states that label it."""

    shape: tuple[int, ...]
    states: Labels = None
    columns: Labels = None

    def __post_init__(self) -> None:
        for labels, size in zip((self.states, self.columns), self.shape, strict=False):
            if labels is not None and len(labels) != size:
                raise ModelError(f"The answer needs {size} labels, and {names(labels)} are {len(labels)}.")

    @classmethod
    def of(cls, answer: Any, states: Labels = None, columns: Labels = None) -> "Layout":
        """Find the layout of a reference answer."""
        if isinstance(answer, sympy.MatrixBase) and 1 in answer.shape and columns is None:
            answer = list(answer)
        answer = unwrap(answer)
        if not _is_collection(answer):
            return cls(())
        if isinstance(answer, Mapping):
            states, answer = states or tuple(answer), list(answer.values())
        if not answer or not _is_collection(answer[0]):
            return cls((len(answer),), states)
        row = cls.of(answer[0], columns)
        square = states if row.shape == (len(answer),) else None
        return cls((len(answer), *row.shape), states, row.states or square)

    def read(self, answer: Any) -> list[Entry]:
        """List an answer's entries, row by row. A state left out of a dict counts as 0."""
        answer = unwrap(answer)
        if not self.shape:
            entry = read_entry(answer := _single(answer))
            # Text such as "3.42e3" shows that it was rounded. The float 3420.0 does not.
            return [replace(entry, may_round_whole=isinstance(answer, str) and entry.value.is_Integer)]
        if len(self.shape) == 1:
            if self.shape[0] > 1 and not _is_collection(answer):
                raise Unreadable("Give a list, in square brackets, with any fraction in quotes of its own.")
            return list(map(read_entry, in_order(_flatten(answer), self.shape[0], self.states, "entries", 0)))
        height, width = self.shape
        if height == 1 and not self._has_rows(answer):
            answer = [answer]
        if not self._has_rows(answer) and width > 1:
            raise Unreadable(f"A matrix is needed here: a list of {height} rows, each of {width} entries.")
        row = Layout((width,), self.columns)
        rows = in_order(answer, height, self.states, "rows", None)
        if any(part is None for part in rows):
            raise Unreadable("A row is missing.")
        entries: list[Entry] = []
        for part in rows:
            try:
                entries += row.read(part)
            except Unreadable as objection:
                raise Unreadable(f"Look at {self.rows([len(entries) // width])}. {objection}") from None
        return entries

    @staticmethod
    def _has_rows(answer: Any) -> bool:
        return _is_collection(answer) and any(map(_is_collection, _parts(answer)))

    def rows(self, rows: Sequence[int]) -> str:
        """Name some rows, or some entries of a vector: by state, or else by counting from 1."""
        return _named(("row", "rows") if len(self.shape) == 2 else ("entry", "entries"), rows, self.states)

    def places(self, positions: Sequence[int]) -> str:
        """Say where some entries are, given their positions row by row."""
        width = self.shape[1] if len(self.shape) == 2 else 1
        rows = sorted({position // width for position in positions})
        if len(rows) > 1 or len(positions) == width:
            return self.rows(rows)
        within = _named(("entry", "entries"), [position % width for position in positions], self.columns)
        return f"{within.removesuffix(COUNTING) if self.states is None else within} in {self.rows(rows)}"


def _named(nouns: tuple[str, str], places: Sequence[int], labels: Labels) -> str:
    noun = nouns[len(places) > 1]
    if labels is None:
        return f"{noun} {names([place + 1 for place in places])}{COUNTING}"
    return f"the {noun} for {names([labels[place] for place in places])}"


def spell_out(answer: Any, form: str, states: Labels = None) -> str:
    """Write a "word", a "set" of states or "groups" of states in a way that ignores their order."""
    answer = unwrap(answer)
    if form == "word":
        if not isinstance(answer, str | bool):
            raise Unreadable("The answer here is a word in quotes, or True or False.")
        return str(answer).strip().casefold()
    if not isinstance(answer, COLLECTIONS):
        raise Unreadable("Give a list of states." if form == "set" else "Give a list of lists of states.")
    if form == "groups":
        if not all(isinstance(unwrap(group), COLLECTIONS) for group in answer):
            raise Unreadable("Give a list of lists of states. A state on its own needs its own list too.")
        return repr(sorted(spell_out(group, "set", states) for group in answer))
    name = namer(states)
    if states is not None and not set(map(name, answer)) <= set(map(name, states)):
        raise Unreadable(f"Your answer names something that is not one of the states {names(states)}.")
    return repr(sorted(map(name, answer)))


def form_of(answer: object) -> str:
    """Classify a reference answer as a "word", a "set", "groups" or "numbers"."""
    if isinstance(answer, set | frozenset):
        return "groups" if any(isinstance(part, frozenset) for part in answer) else "set"
    if isinstance(answer, str):
        try:
            read_entry(answer)
        except Unreadable:
            return "word"
    return "word" if isinstance(answer, bool | np.bool_) else "numbers"
