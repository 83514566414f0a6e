"""Lining a user's table up with the states. The entries stay as typed."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from courselib.engine import sizes
from courselib.engine.arithmetic import Array, is_sparse
from courselib.engine.errors import ModelError
from courselib.engine.inputs.lists import as_list, as_objects, is_unlabelled, read_list, read_states, unmasked
from courselib.engine.inputs.numbers import any_floats, any_symbols, as_floats
from courselib.engine.inputs.totals import are_totals, named_total, refuse_unnamed_totals
from courselib.engine.inputs.typed import read_number
from courselib.engine.labelled import Matrix, States, Vector
from courselib.engine.lazy import is_a
from courselib.engine.text import names

SPARSE_ABOVE = 2000
TRANSITIONS = "The matrix"
NOT_SQUARE = "{} has shape {}. It must be square, with a row and a column per state."


def read_table(
    table: Any, states: Any, what: str = TRANSITIONS, partial: bool = False
) -> tuple[Array, States]:
    """A square array, dense or sparse, with its states and without totals.

    In a `partial` table, such as one of counts, a state may lack its row or its column, which is then 0.
    """
    states = None if states is None else read_states(states)
    rows = columns = None
    if isinstance(table, Matrix):
        return _lined_up(table.entries, table.rows, table.columns, states, what, partial)
    if isinstance(table, Mapping):
        table, rows, columns = _from_mapping(table, states, what, partial)
    elif is_a(table, "pandas", "DataFrame"):
        table, (rows, columns) = table.to_numpy(), _axes(table)
    elif isinstance(table, list | tuple) and table and all(map(_has_labels, table)):
        states = states or read_states(table[0].keys())
        table = [read_list(row, states, f"A row of {what.lower()}") for row in table]
    raw = _rectangle(table, what)
    if not is_sparse(raw) and (states is None or what == TRANSITIONS or raw.shape != (len(states),) * 2):
        raw, rows, columns = _without_totals(raw, rows, columns, states)
    return _lined_up(raw, rows, columns, states, what, partial)


def respelled(labels: Sequence[Hashable], states: Sequence[Hashable]) -> States:
    """The labels, spelled as the states that they stand for. A file's header has '1' for the state 1."""
    for reading in (lambda label: str(label).strip(), _as_number):
        if not (strays := set(labels).difference(states)):
            break
        known = set(labels)
        free: dict[Hashable, list[Hashable]] = {}
        for state in states:
            if state not in known:
                free.setdefault(reading(state), []).append(state)
        found = {label: free.get(reading(label), []) for label in strays}
        times = Counter(state for matches in found.values() for state in matches)
        new = {label: fits[0] for label, fits in found.items() if len(fits) == 1 == times[fits[0]]}
        labels = [new.get(label, label) for label in labels]
    return States(labels)


def _as_number(label: Hashable) -> Hashable:
    try:
        return read_number(str(label)).value
    except ModelError:
        return label


def _axes(frame: Any) -> tuple[States | None, States | None]:
    """A DataFrame's labels. Its default numbering is no labels, unless the other axis has those numbers."""
    rows, columns = (read_states(axis) for axis in frame.axes)
    no_rows, no_columns = map(is_unlabelled, frame.axes)
    if no_rows == no_columns:
        return (None, None) if no_rows else (rows, columns)
    numbers, labels = (rows, columns) if no_rows else (columns, rows)
    numbers = respelled(numbers, labels)
    if set(numbers) <= set(labels) or set(labels) <= set(numbers):
        return (numbers, labels) if no_rows else (labels, numbers)
    return (None, labels) if no_rows else (labels, None)


def _without_totals(
    raw: np.ndarray, rows: States | None, columns: States | None, states: States | None
) -> tuple[np.ndarray, States | None, States | None]:
    """Take off a crosstab's margins."""
    down, along = rows or columns or states or (), columns or rows or states or ()
    row = named_total(down) if len(down) == raw.shape[0] else None
    column = named_total(along) if len(along) == raw.shape[1] else None
    try:
        # Most tables are cleared by their last row alone.
        if row is None and column is None and (states or float(raw[-1, -1]) < 1 or not raw[-1, :-1].any()):
            return raw, rows, columns
        A = as_floats(raw, lambda *_: "")
    except (TypeError, ValueError, OverflowError):  # Symbols, or an entry that is refused later, by name.
        return raw, rows, columns
    if row is not None or column is not None:
        name = down[row] if row is not None else along[column or 0]
        mend = "Delete totals, or give a state another name."
        if are_totals(A, row, column, repr(name), mend):
            if row is None or column is None or (states and states.has(name)):
                raise ModelError(f"{name!r} holds the totals of the others. {mend}")
            i, j = np.arange(len(down)) != row, np.arange(len(along)) != column
            return raw[i][:, j], rows and rows.at(i), columns and columns.at(j)
    if not states:
        refuse_unnamed_totals(A, "The last row and column")
    return raw, rows, columns


def _lined_up(
    raw: Array, rows: States | None, columns: States | None, states: States | None, what: str, partial: bool
) -> tuple[Array, States]:
    """Put the rows and the columns in the order of the states."""
    height, width = raw.shape
    if partial and bool(rows) == bool(columns):
        rows = rows or States(range(height))
        columns = respelled(columns or range(width), rows)
        states = States(dict.fromkeys(rows + columns))
        if rows == columns:
            return raw, states
        if is_sparse(raw):
            raw = raw.tocsr(copy=True)
            raw.resize(len(states), len(states))
        else:
            raw = np.pad(raw, [(0, len(states) - height), (0, len(states) - width)])
        columns = States(dict.fromkeys(columns + states))
        return raw[:, _match(columns, states, what)], states
    if height != width:
        raise ModelError(NOT_SQUARE.format(what, raw.shape))
    if states is not None and len(states) != height:
        raise ModelError(
            f"{what} has {height} rows, but there are {len(states)} states. Give one row per state."
        )
    states = states or rows or columns or States(range(height))
    if rows is not None and rows != states:
        raw = raw[_match(rows, states, f"{what}'s rows")]
    if (columns := columns or rows) is not None and columns != states:
        raw = raw[:, _match(columns, states, f"{what}'s columns")]
    return raw, states


def _match(labels: States, states: States, what: str) -> list[int]:
    """Where each state is among the labels."""
    found = respelled(labels, states).positions
    if found.keys() != states.positions.keys():
        raise ModelError(
            f"{what} are {names(labels)}, but the states are {names(states)}. Use the same names."
        )
    return [found[state] for state in states]


def _rectangle(table: Any, what: str) -> Array:
    if is_a(table, "sympy", "MatrixBase"):
        table = table.tolist()
    if isinstance(table, np.ndarray):
        raw = unmasked(table)
    elif is_sparse(table):
        raw = table
    else:
        rows = as_list(table, f"{what} must be a list of rows, such as [[0.9, 0.1], [0.5, 0.5]]")
        rows = [as_list(row, f"Each row of {what.lower()} must be a list of numbers") for row in rows]
        if len(set(map(len, rows))) > 1:
            number, row = next((i, row) for i, row in enumerate(rows, start=1) if len(row) != len(rows))
            raise ModelError(
                f"{what} is not square: it has {len(rows)} rows, but row number {number} has {len(row)} "
                "entries. Give each row one entry per state."
            )
        width = len(rows[0]) if rows else 0
        raw = as_objects(entry for row in rows for entry in row).reshape(len(rows), width)
    if raw.ndim != 2 or 0 in raw.shape:
        raise ModelError(NOT_SQUARE.format(what, raw.shape))
    return raw


def _from_mapping(
    table: Mapping, states: States | None, what: str, partial: bool
) -> tuple[Array, States, States]:
    """The entries of {state: {next_state: entry}}, with the labels of their rows and of their columns."""
    states = read_states(table.keys()) if states is None else states
    if not states:
        raise ModelError(f"{what} is empty. Give it at least one state.")
    rows, targets, entries = [], [], []
    for state, row in table.items():
        if not isinstance(row, Mapping | Vector) and not _has_labels(row):
            raise ModelError(f"The row for {state!r} must be a dict such as {{next_state: 1}}, not {row!r}.")
        position = states.position(state, what)
        for target, entry in row.items():
            rows.append(position)
            targets.append(target)
            entries.append(entry)
    ends = states
    if strays := [target for target in dict.fromkeys(targets) if target not in states.positions]:
        spelled = dict(zip(strays, respelled(strays, states), strict=True))
        targets = [spelled.get(target, target) for target in targets]
        if len(set(zip(rows, targets, strict=True))) < len(targets):
            raise ModelError(f"{what} spells a state in two ways: see {names(strays)}. Use one.")
        if partial:
            ends = States(dict.fromkeys([*states, *targets]))
        elif what == TRANSITIONS and (lost := [target for target in targets if not states.has(target)]):
            raise ModelError(
                f"{states[rows[targets.index(lost[0])]]!r} leads to {lost[0]!r}, which has no row. Check its "
                f"spelling, or give it one: {lost[0]!r}: {{{lost[0]!r}: 1}} would make it absorbing."
            )
    columns = [ends.position(target, what) for target in targets]
    typed, shape = as_objects(entries), (len(states), len(ends))
    if len(ends) > sizes.EXACT_STATES:
        from scipy.sparse import csr_array

        if what == TRANSITIONS and (any_symbols(typed) or not any_floats(typed)):
            sizes.require_at_most(len(states), sizes.EXACT_STATES, "exact states", sizes.TYPE_FLOATS)
        floats = as_floats(typed, lambda k: f"The entry from {states[rows[k]]!r} to {targets[k]!r}")
        matrix = csr_array((floats, (rows, columns)), shape=shape)
        return (matrix if len(ends) > SPARSE_ABOVE else matrix.toarray()), states, ends
    raw = np.zeros(shape, dtype=object)
    raw[rows, columns] = typed
    return raw, states, ends


def _has_labels(row: Any) -> bool:
    return isinstance(row, Vector) or (is_a(row, "pandas", "Series") and not is_unlabelled(row.index))
