"""Fit a chain to a panel: many people or things, each observed at some times."""

from __future__ import annotations

import datetime
from collections.abc import Hashable
from numbers import Integral
from typing import Any

import numpy as np

from courselib.data.fitting.estimates import DeadEnds, FittedChain, estimate
from courselib.data.fitting.sequences import BREAK, count, encode
from courselib.data.fitting.tally import missing
from courselib.engine.errors import ModelError
from courselib.engine.lazy import pandas as pd
from courselib.engine.text import names, quantity


def fit_panel(
    frame: pd.DataFrame,
    *,
    unit: Hashable,
    time: Hashable,
    state: Hashable,
    step: int | str | datetime.timedelta | pd.DateOffset = 1,
    order: int = 1,
    exact: bool = False,
    dead_ends: DeadEnds = "error",
    quiet: bool = False,
) -> FittedChain:
    """Fit a chain to a table with one row for each unit and time, in any order.

    Two observations make a pair only if they are of one unit, exactly `step` apart, and neither state is
    missing. Every other row, bar each unit's last, counts as a skipped pair. The chain keeps its `counts`,
    `pairs_used` and `pairs_skipped`.

    Parameters
    ----------
    frame : DataFrame
    unit, time, state : column names
        Who was observed, when, and in which state. Times are whole numbers, dates or pandas periods.
    step : int, timedelta or pandas frequency
        The time that one step of the chain takes. With dates a number means days, and "MS", "ME" or
        ``pd.DateOffset(months=1)`` steps by month.
    order, exact, dead_ends
        As in `fit`.
    quiet : bool
        Do not print how many pairs were used and skipped.

    Examples
    --------
    >>> import pandas as pd
    >>> jobs = pd.DataFrame({"who": "Ada", "year": [1, 2, 3, 4, 7], "job": ["no", "no", "yes", "yes", "no"]})
    >>> fit_panel(jobs, unit="who", time="year", state="job", exact=True).matrix["no", "yes"]
    Used 3 pairs. Skipped 1: 1 not one step apart, 0 with a missing state.
    1/2
    """
    _check_columns(frame, unit, time, state)
    times, local = _read_times(frame[time])
    units = pd.factorize(frame[unit])[0]
    rows = pd.MultiIndex.from_arrays([units, times])
    if rows.has_duplicates:
        repeated = list(frame.loc[rows.duplicated(), [unit, time]].drop_duplicates().astype(str).to_numpy())
        raise ModelError(
            f"The same {unit!r} and {time!r} occur in more than one row: "
            f"{names([' at '.join(pair) for pair in repeated])}. Keep one row for each."
        )
    following = _following(units, times, local, step)
    starts = np.flatnonzero(following >= 0)
    if not len(starts):
        gaps = times.sort_values().groupby(pd.Series(units)).diff().dropna()
        gap = str(gaps.mode()[0]).removesuffix(".0") if len(gaps) else None
        advice = f"The commonest gap is {gap}: set step=." if gap else "Each has one row."
        raise ModelError(f"No two observations of one {unit!r} are step={step!r} apart. {advice}")

    codes, alphabet = encode([frame[state]])
    used = int(np.sum((codes[starts] != BREAK) & (codes[following[starts]] != BREAK)))
    skipped = len(frame) - int(units.max() + 1) - used
    absent = len(starts) - used
    chain = estimate(count(_unbroken_runs(codes, times, following), alphabet, order), exact, dead_ends)
    chain.pairs_used, chain.pairs_skipped = used, skipped
    if not quiet:
        print(
            f"Used {quantity(used, 'pair')}. Skipped {skipped:,}: "
            f"{skipped - absent:,} not one step apart, {absent:,} with a missing state."
        )
    return chain


def _check_columns(frame: pd.DataFrame, unit: Hashable, time: Hashable, state: Hashable) -> None:
    if not isinstance(frame, pd.DataFrame) or frame.empty:
        raise ModelError("A panel is a pandas DataFrame with one row for each unit and time, and has rows.")
    columns = list(frame.columns)
    for column in (unit, time, state):
        if columns.count(column) != 1:
            raise ModelError(
                f"The panel needs exactly one column {column!r}. Its columns are {names(columns, 20)}. "
                "If it is in the index, pass frame.reset_index()."
            )
    if len({unit, time, state}) < 3:
        raise ModelError("unit, time and state must name three different columns.")
    for column in (unit, time):
        texts = frame[column].unique() if frame[column].dtype.kind == "O" else ()
        is_blank = frame[column].isna() | frame[column].isin(missing(texts, in_column=True))
        if blank := list(frame.index[is_blank]):
            raise ModelError(f"Column {column!r} is empty in row {names(blank)}. Fill it in or drop the row.")


def _read_times(column: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The times as whole numbers or as instants, and as the local clock showed them, indexed by position."""
    times = column.reset_index(drop=True)
    if isinstance(times.dtype, pd.CategoricalDtype):
        times = times.astype(times.dtype.categories.dtype)
    if isinstance(times.dtype, pd.PeriodDtype):
        times = times.astype("int64")
    if (kind := pd.api.types.infer_dtype(times)) in ("timedelta64", "timedelta"):
        times = pd.to_timedelta(times) + pd.Timestamp("1970")  # Durations step as dates do.
    if times.dtype.kind == "M":
        return pd.to_datetime(times, utc=True).dt.tz_localize(None), times.dt.tz_localize(None)
    numbers = pd.to_numeric(times, errors="coerce")
    if kind not in ("datetime", "date") and numbers.notna().any():
        unread = (numbers % 1 != 0).fillna(True)
        read = local = numbers.where(~unread, 0).astype("int64")
    else:  # Only year-month-day is read, as 01/02/2024 has two meanings.
        text = times.astype(str).str.strip()
        bare = text.str.replace(r"([T ]\d[\d:.]*)\s*(Z|[+-]\d\d:?\d{0,2})$", r"\1", regex=True)
        if (bare == text).nunique() > 1:
            raise ModelError(f"Only some times in column {column.name!r} have a time zone. Give all or none.")
        dates = (pd.to_datetime(x, format="ISO8601", errors="coerce", utc=True) for x in (text, bare))
        read, local = (x.dt.tz_localize(None) for x in dates)
        unread = read.isna()
    if unread.any():
        raise ModelError(
            f"The time {str(times[unread].iloc[0])!r} in column {column.name!r} is neither a whole number "
            "nor a date such as 2024-02-01. Convert the column, for dates with pd.to_datetime(format=...)."
        )
    return read, local


def _following(units: np.ndarray, times: pd.Series, local: pd.Series, step: Any) -> np.ndarray:
    """For each row, the row one step later, or -1. Across a clock change, a day may be 23, 24 or 25 hours."""
    clocks = [times] if local.equals(times) else [local, times]
    steps = [(clock, _one_step_later(clock, step)) for clock in clocks]
    if len(steps) > 1 and ((steps[0][1] - local).dropna() % pd.Timedelta(days=1)).any():
        del steps[0]  # Hours are elapsed time.
    following = np.full(len(times), -1)
    for clock, later in steps:
        rows = pd.MultiIndex.from_arrays([units, clock])
        first = np.flatnonzero(~rows.duplicated())  # The clock shows one hour twice in autumn.
        found = rows[first].get_indexer(pd.MultiIndex.from_arrays([units, later])[first])
        new = (found >= 0) & (following[first] < 0) & ~np.isin(first[found], following)
        following[first[new]] = first[found[new]]
    return following


def _one_step_later(times: pd.Series, step: Any) -> pd.Series:
    whole = isinstance(step, Integral) and not isinstance(step, bool) and int(step) > 0
    if times.dtype == "int64":
        if not whole:
            raise ModelError(
                f"With numbers or periods as times, step is a whole number from 1, not {step!r}."
            )
        return times + step
    try:
        offset = pd.DateOffset(days=int(step)) if whole else pd.tseries.frequencies.to_offset(step)
        later = times + offset
        if not (later > times).all():
            raise ValueError
    except (TypeError, ValueError):
        raise ModelError(
            f"The dates cannot move forward by step={step!r}. Use a positive number of days, a timedelta, "
            "or a pandas frequency such as 'MS' (month starts) or 'ME' (month ends)."
        ) from None
    if times.dt.is_month_end.all() and offset.kwds and set(offset.kwds) <= {"months", "years"}:
        return later + pd.offsets.MonthEnd(0)  # A month after the end of February is the end of March.
    # "MS" also moves 20 January to 1 February, which is less than a step.
    return later.where(later - offset == times)


def _unbroken_runs(codes: np.ndarray, times: pd.Series, following: np.ndarray) -> np.ndarray:
    """Lay out the rows as sequences, each a run of observations one step apart."""
    run = np.where(following >= 0, following, np.arange(len(following)))
    while not np.array_equal(run, further := run[run]):  # Each row ends up pointing at the last of its run.
        run = further
    in_order = np.lexsort((times.astype("int64"), run))
    return np.insert(codes[in_order], np.flatnonzero(np.diff(run[in_order])) + 1, BREAK)
