"""How far to trust a fit: intervals, the likelihood of new data, and likelihood-ratio tests."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from statistics import NormalDist
from typing import Any

import numpy as np

from courselib.data.fitting.sequences import count, encode
from courselib.data.fitting.tally import Tally, as_tally
from courselib.engine.errors import ModelError
from courselib.engine.inputs.numbers import whole_number
from courselib.engine.inputs.tables import respelled
from courselib.engine.lazy import pandas as pd
from courselib.engine.text import quantity
from courselib.markov.chain import MarkovChain


def confidence_intervals(counts: Any, level: float = 0.95) -> "pd.DataFrame":
    """Each fitted probability with its standard error and Wilson's interval.

    The n_i moves out of state i are treated as independent draws from row i. That is a good approximation
    for a long record, provided that the process really is a time-homogeneous chain on these states.

    Parameters
    ----------
    counts : table of counts, or a fitted chain
    level : float
        The confidence level of each interval on its own.

    Returns
    -------
    DataFrame
        Indexed by "from" and "to", with `count`, `out_of`, `estimate`, `standard_error`, `low` and `high`.
        Past 300 states, moves that were never seen are left out.

    Examples
    --------
    >>> table = confidence_intervals({"single": {"single": 292, "married": 64}})
    >>> table.loc[("single", "married"), ["low", "estimate", "high"]].round(2).tolist()
    [0.14, 0.18, 0.22]
    """
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise ModelError(f"The level must lie strictly between 0 and 1, such as 0.95, not {level!r}.")
    tally = as_tally(counts)
    i, j = tally.sources, tally.targets
    if not tally.is_large:
        possible = np.array([[a[1:] == b[:-1] for b in tally.runs] for a in tally.runs])
        i, j = np.nonzero(possible & (tally.totals > 0)[:, None])
    seen, n = tally.seen(i, j), tally.totals[i]
    p, z = seen / n, -NormalDist().inv_cdf((1 - float(level)) / 2)
    error = np.sqrt(p * (1 - p) / n)
    # Unlike p +- z * error, this stays inside [0, 1] and has a width when the count is 0.
    centre, reach = p + z**2 / (2 * n), z * np.hypot(error, z / (2 * n))
    low = np.where(seen == 0, 0, (centre - reach) / (1 + z**2 / n))
    high = np.where(seen == n, 1, (centre + reach) / (1 + z**2 / n))
    states = pd.Index(tally.states, tupleize_cols=False)
    return pd.DataFrame(
        {"count": seen, "out_of": n, "estimate": p, "standard_error": error, "low": low, "high": high},
        index=pd.MultiIndex(levels=[states, states], codes=[i, j], names=["from", "to"]),
    )


def log_likelihood(model: Any, *sequences: Any, smoothing: float = 0, given: int | None = None) -> float:
    """The natural log of the probability of the sequences under a model, given how each begins.

    Higher is better. With no smoothing, one move or state that the model lacks makes it -inf.

    Parameters
    ----------
    model : MarkovChain, or table of counts
    *sequences
        Observations, as in `fit`. To compare models, use data that none of them was fitted to.
    smoothing : float
        Add this to every count: the probability becomes (n_ij + s) / (n_i + m s), where m is the number of
        kinds of observation in the model and the sequences. It needs counts or a fitted chain.
    given : int, optional
        Score an observation only if this many precede it. The default is the model's order. To compare
        orders on the very same observations, pass the highest.

    Examples
    --------
    >>> from courselib import fit
    >>> log_likelihood(fit("aabab"), "abb")
    -inf
    >>> round(log_likelihood(fit("aabab"), "abb", smoothing=1), 4)  # log(3/5) + log(1/3)
    -1.6094
    """
    if not isinstance(smoothing, Real) or not 0 <= float(smoothing) < math.inf:
        raise ModelError(f"The smoothing must be a number that is 0 or more, not {smoothing!r}.")
    if isinstance(model, MarkovChain) and not smoothing:
        weights = Tally.of(model.states, model.matrix.entries)
    else:
        weights = as_tally(model)
    return HeldOut.match(weights, sequences, given).log_likelihood(float(smoothing))


@dataclass(frozen=True)
class HeldOut:
    """For each move in new data: the times it occurs, and the model's counts of it and of its row."""

    times: np.ndarray
    seen: np.ndarray
    out_of: np.ndarray
    kinds: int

    @classmethod
    def match(cls, model: Tally, sequences: Any, given: int | None) -> "HeldOut":
        (codes, alphabet), order = encode(sequences), len(model.runs[0])
        if order > 1 and not set(model.states).isdisjoint(alphabet):
            order = 1  # A path of the chain itself, whose states are the runs.
        given = order if given is None else whole_number(given, "given")
        if given < order:
            raise ModelError(f"A model of order {order} needs given={order} or more, not {given}.")
        runs = model.states if order > 1 else [(state,) for state in model.states]
        kinds = set().union(*runs)
        new = count(codes, alphabet := list(respelled(alphabet, list(kinds))), given)
        position = {run: i for i, run in enumerate(runs)}
        recent = (run[-order:] if given > 1 else (run,) for run in new.states)
        at = np.array([position.get(run, -1) for run in recent])
        i, j = at[new.sources], at[new.targets]
        out_of = np.where(i >= 0, model.totals[i], 0)
        return cls(new.times, model.seen(i, j), out_of, len(kinds.union(alphabet)))

    def log_likelihood(self, smoothing: float) -> float:
        if not smoothing and not self.seen.all():
            return -math.inf
        return float(self.times @ np.log((self.seen + smoothing) / (self.out_of + self.kinds * smoothing)))


@dataclass(frozen=True)
class Evidence:
    """A likelihood-ratio test. A small `p_value` is evidence against the simpler model, named first.

    The p-value comes from the chi-squared approximation. `is_rough` warns that over a fifth of the expected
    counts are below 5, where that approximation is poor.
    """

    question: str
    statistic: float
    degrees_of_freedom: int
    p_value: float
    is_rough: bool

    def __repr__(self) -> str:
        p = f"p = {self.p_value:.2g}" if self.p_value > 1e-300 else "p < 1e-300"
        freedom = quantity(self.degrees_of_freedom, "degree") + " of freedom"
        caution = "\nMany expected counts are below 5, so p is only a rough guide." if self.is_rough else ""
        return f"{self.question}: G = {self.statistic:,.2f} on {freedom}, {p}{caution}"


def order_test(*data: Any, order: int | None = None) -> Evidence:
    """Test order k against order k + 1: does one more step of history change what comes next?

    Parameters
    ----------
    *data
        Sequences, if `order` is given. Otherwise one table of counts, or a fitted chain, of order k + 1.
    order : int, optional
        k. Order 0 means independent draws.

    Examples
    --------
    >>> order_test("aabb" * 10, order=1)
    Order 1 against order 2: G = 52.57 on 2 degrees of freedom, p = 3.8e-12
    Many expected counts are below 5, so p is only a rough guide.
    """
    if order is None:
        if len(data) != 1:
            raise ModelError("Say which order to test, as in order_test(sequence, order=1), or pass counts.")
        tally = as_tally(data[0])
        runs = tally.runs
    elif isinstance(order, int | np.integer) and order >= 0:
        tally = count(*encode(data), order + 1)
        runs = tally.states if order else tuple((state,) for state in tally.states)
    else:
        raise ModelError(f"The order to test must be a whole number from 0, not {order!r}.")
    moves = ((a[1:], a[0], b[-1], n) for a, b, n in tally.moves(runs))
    return _test_independence(f"Order {len(runs[0]) - 1} against order {len(runs[0])}", moves)


def group_test(groups: Mapping[Hashable, Any] | Iterable[Any]) -> Evidence:
    """Test one matrix for all against one matrix for each group, such as each age or season.

    Parameters
    ----------
    groups : dict or list
        A table of counts, or a fitted chain, for each group. States are matched by name.

    Examples
    --------
    >>> group_test({"summer": [[90, 10], [20, 10]], "winter": [[30, 20], [20, 60]]})
    One matrix against one per group: G = 33.84 on 2 degrees of freedom, p = 4.5e-08
    """
    tables = list(groups.values()) if isinstance(groups, Mapping) else groups
    if not isinstance(tables, Iterable) or len(tallies := [as_tally(table) for table in tables]) < 2:
        raise ModelError("Pass a dict or list with a table of counts for each of at least two groups.")
    moves: list[tuple[Hashable, int, Hashable, int]] = []
    known: dict[Hashable, None] = {}
    for group, tally in enumerate(tallies):
        states = respelled(tally.states, list(known))
        known |= dict.fromkeys(states)
        moves += ((a, group, b, n) for a, b, n in tally.moves(states))
    return _test_independence("One matrix against one per group", moves)


def _test_independence(question: str, moves: Iterable[tuple[Any, Any, Any, int]]) -> Evidence:
    """Test that, in each state, `next` is independent of `extra`: G = 2 sum n log(n / expected)."""
    from scipy.special import chdtrc

    tables: dict[Hashable, list[tuple[Any, Any, int]]] = defaultdict(list)
    for state, extra, after, n in moves:
        tables[state].append((extra, after, n))
    statistic, freedom, cells, ample = 0.0, 0, 0, 0
    for table in tables.values():
        rows: Counter[Hashable] = Counter()
        columns: Counter[Hashable] = Counter()
        for extra, after, n in table:
            rows[extra] += n
            columns[after] += n
        if len(rows) > 1 and len(columns) > 1:  # Otherwise the state says nothing either way.
            total = rows.total()
            expected = [(n, rows[extra] * columns[after] / total) for extra, after, n in table]
            statistic += 2 * math.fsum(n * math.log(n / mean) for n, mean in expected)
            freedom += (len(rows) - 1) * (len(columns) - 1)
            cells += len(rows) * len(columns)
            ample += sum(mean >= 5 for _, mean in expected)
    if not freedom:
        raise ModelError(
            f"{question}: the data cannot tell these apart, as no state is both left in two ways and seen "
            "with two histories or in two groups. Use more data, and the same state names throughout."
        )
    statistic = max(statistic, 0.0)
    return Evidence(question, statistic, freedom, float(chdtrc(freedom, statistic)), ample < 0.8 * cells)
