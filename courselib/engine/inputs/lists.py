"""Reading the states, and lists that go with them. The entries stay as typed."""

from collections import Counter
from collections.abc import Iterable, KeysView, Mapping, Sequence, Set
from typing import Any

import numpy as np

from courselib.engine.errors import ModelError
from courselib.engine.labelled import States, Vector
from courselib.engine.lazy import is_a
from courselib.engine.text import clipped, names


def read_states(states: Any) -> States:
    if isinstance(states, States):
        return states
    if not isinstance(states, Iterable) or (isinstance(states, Set) and not isinstance(states, KeysView)):
        raise ModelError(f"states must be a list of labels, in the order of the rows, not {states!r}.")
    labels = States(state.item() if isinstance(state, np.number | np.str_) else state for state in states)
    try:
        distinct = len(labels.positions)
    except TypeError:
        raise ModelError(
            "A state must be hashable, such as text or a number. Use a tuple for a list."
        ) from None
    if distinct < len(labels):
        repeated = [state for state, count in Counter(labels).items() if count > 1]
        raise ModelError(f"The state {names(repeated)} is listed more than once. Give each its own label.")
    return labels


def read_list(values: Any, states: States, what: str, default: int | None = None) -> np.ndarray:
    """One entry per state, from a sequence in the states' order or from anything keyed by state."""
    if isinstance(values, Vector) and values.states == states:
        return values.entries
    if is_a(values, "pandas", "Series"):
        by_position = is_unlabelled(values.index) and not any(i in states.positions for i in values.index)
        values = (
            values.to_numpy() if by_position else dict(zip(read_states(values.index), values, strict=True))
        )
    if isinstance(values, Mapping | Vector):
        keyed = {states.position(state, what): entry for state, entry in values.items()}
        if default is None and len(keyed) < len(states):
            missing = [state for position, state in enumerate(states) if position not in keyed]
            raise ModelError(f"{what}: there is no entry for {names(missing)}. Give one number per state.")
        raw = np.full(len(states), default, dtype=object)
        raw[list(keyed)] = as_objects(keyed.values())
        return raw
    if isinstance(values, np.ndarray) or is_a(values, "sympy", "MatrixBase"):
        raw = unmasked(values)
        raw = raw.ravel() if raw.ndim == 2 and 1 in raw.shape else raw
    else:
        raw = as_objects(as_list(values, f"{what} must be a list or dict with one number per state"))
    if raw.shape != (len(states),):
        found = f"{len(raw)} entries" if raw.ndim == 1 else f"shape {raw.shape}"
        raise ModelError(
            f"{what}: found {found}, but there are {len(states)} states. Give one number per state."
        )
    return raw


def read_targets(targets: Any, states: States) -> np.ndarray:
    """A mask of the listed states."""
    if states.has(targets) or isinstance(targets, str):
        raise ModelError(f"targets must be a list of states. For one state, write [{targets!r}].")
    mask = np.zeros(len(states), dtype=bool)
    listed = targets if isinstance(targets, Set) else as_list(targets, "targets must be a list of states")
    if any(isinstance(state, bool | np.bool_) for state in listed) and bool not in map(type, states):
        raise ModelError("targets holds True or False. List the target states themselves, not a mask.")
    mask[[states.position(state, "targets") for state in listed]] = True
    if not mask.any():
        raise ModelError("targets is empty. List at least one state.")
    return mask


def as_list(values: Any, demand: str) -> Sequence:
    if isinstance(values, str | bytes | Mapping | Set) or not np.iterable(values):
        raise ModelError(f"{demand}, not {clipped(repr(values))}.")
    return values if isinstance(values, list) else list(values)


def as_objects(entries: Iterable) -> np.ndarray:
    return np.fromiter(entries, object)


def unmasked(array: Any) -> np.ndarray:
    """A plain array: real numbers as they are, anything else as objects, and masked entries as NaN."""
    raw = array.astype(float).filled(np.nan) if np.ma.is_masked(array) else np.asarray(array)
    return raw if raw.dtype.kind in "biufO" else raw.astype(object)


def is_unlabelled(index: Any) -> bool:
    return is_a(index, "pandas", "RangeIndex") and index.start == 0 and index.step == 1
