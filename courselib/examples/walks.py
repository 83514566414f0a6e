"""Walks on graphs and on the web (lesson 08). They are exact up to 500 states, and in floats beyond."""

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from courselib.engine import sizes
from courselib.engine.errors import ModelError
from courselib.engine.inputs.lists import read_states
from courselib.engine.inputs.numbers import exact_number, has_symbols, whole_number
from courselib.markov.chain import MarkovChain

Weights = dict[Hashable, dict[Hashable, Any]]
FORMS = "Give edges, as in [('a', 'b'), ('b', 'c', 2)], or neighbours, as in {'a': ['b'], 'b': {'c': 2}}."


def random_walk(graph: Iterable, *, directed: bool = False) -> MarkovChain:
    """Leave each vertex by one of its edges, chosen in proportion to its weight. A large walk is sparse.

    Parameters
    ----------
    graph
        Edges `(i, j)` or `(i, j, weight)`, or a dict `{i: [j, ...]}` or `{i: {j: weight}}`, which may name an
        edge at one end or at both. Repeated edges add up, and a loop counts once. A weight may be a symbol,
        and a float makes the chain numeric. The states are the dict's keys, then the others as they appear.
    directed
        Each edge leads from i to j alone.

    Examples
    --------
    >>> list(random_walk([("a", "b"), ("b", "c", 2)]).stationary_distribution())
    [1/6, 1/2, 1/3]
    """
    weights = _read_graph(graph, directed)
    for vertex, row in weights.items():
        if not row:
            raise ModelError(f"No edge leaves {vertex!r}. Give it one: a loop would keep the walker there.")
    return MarkovChain({vertex: _shares(row, len(weights)) for vertex, row in weights.items()})


def pagerank(links: Iterable, damping: Any = "17/20") -> MarkovChain:
    """A surfer follows a link with probability `damping`, and otherwise jumps to any page at random.

    The ranks are the stationary distribution. `links` is a directed graph, as for `random_walk`, and a page
    with no links leads to every page. `damping` may be a symbol. The jumps make the matrix dense.

    >>> list(pagerank({"a": ["b", "c"], "b": ["c"]}, "1/2").stationary_distribution())
    [8/33, 10/33, 5/11]
    """
    weights, alpha = _read_graph(links, directed=True), exact_number(damping, "The damping")
    if not has_symbols(alpha) and not 0 <= alpha <= 1:
        raise ModelError(f"The damping is {damping}, but must be between 0 and 1, such as 0.85.")
    pages, size = read_states(weights.keys()), len(weights)
    sizes.require_at_most(size, sizes.DENSE_STATES, "pages", "Rank a part of the web.")
    alpha = _sized(alpha, size)
    A = np.full((size, size), (1 - alpha) / size)
    for i, row in enumerate(weights.values()):
        if not row:
            A[i] += alpha / size
        for page, share in _shares(row, size).items():
            A[i, pages.positions[page]] += alpha * share
    return MarkovChain(A, pages)


def ehrenfest(balls: int = 4) -> MarkovChain:
    """One of the balls, picked at random, changes urns. The state is the number in the first urn.

    >>> list(ehrenfest(3).stationary_distribution())
    [1/8, 3/8, 3/8, 1/8]
    """
    balls = whole_number(balls, "The number of balls", least=1)
    sizes.require_at_most(balls + 1, sizes.SPARSE_STATES, "states", "Use fewer balls.")
    ups, downs = ((i, i + 1, balls - i) for i in range(balls)), ((i + 1, i, i + 1) for i in range(balls))
    return random_walk([*ups, *downs], directed=True)


def land_of_oz() -> MarkovChain:
    """Kemeny, Snell and Thompson's weather, which never has two nice days in a row."""
    rows = [["1/2", "1/4", "1/4"], ["1/2", 0, "1/2"], ["1/4", "1/4", "1/2"]]
    return MarkovChain(rows, ["rain", "nice", "snow"])


def _read_graph(graph: Any, directed: bool) -> Weights:
    """The weight of each step that can be taken, by where it starts and where it ends."""
    weights: Weights = {vertex: {} for vertex in graph} if isinstance(graph, Mapping) else {}
    for i, j, given in _edges(graph):
        what = f"The weight from {i!r} to {j!r}"
        weight = given if isinstance(given, float) and math.isfinite(given) else exact_number(given, what)
        if not has_symbols(weight) and weight < 0:
            raise ModelError(f"{what} is {given}. A weight cannot be negative: correct it.")
        (i,), (j,) = read_states([i]), read_states([j])
        row, back = weights.setdefault(i, {}), weights.setdefault(j, {})
        if weight != 0:
            row[j] = row.get(j, 0) + weight
            if not directed and not isinstance(graph, Mapping):
                back[i] = row[j]
    if not weights:
        raise ModelError(f"The graph is empty. {FORMS}")
    for i, row in () if directed else weights.items():
        for j, weight in row.items():
            if weights[j].setdefault(i, weight) != weight:
                raise ModelError(f"{i!r} and {j!r} give their edge two weights. Give one, or directed=True.")
    return weights


def _edges(graph: Any) -> list[tuple]:
    if isinstance(graph, Mapping):
        return [(i, j, weight) for i, row in graph.items() for j, weight in _weighted(row)]
    given = _members(graph)
    edges = [_members(edge) for edge in given]
    is_square = edges and all(len(row) == len(edges) and not isinstance(row, tuple) for row in given)
    if is_square and all(row[i] == 0 or all(x in (0, 1) for x in row) for i, row in enumerate(edges)):
        raise ModelError(f"This looks like a matrix, for MarkovChain(matrix, normalize=True). {FORMS}")
    if odd := [edge for edge in edges if len(edge) not in (2, 3)]:
        raise ModelError(f"{odd[0]!r} is not an edge. {FORMS}")
    return [(*edge, 1)[:3] for edge in edges]


def _weighted(neighbours: Any) -> Iterable[tuple]:
    return neighbours.items() if isinstance(neighbours, Mapping) else [(j, 1) for j in _members(neighbours)]


def _members(group: Any) -> tuple:
    if isinstance(group, str) or not np.iterable(group):
        raise ModelError(f"Found {group!r} in place of a list. {FORMS}")
    return tuple(group)


def _shares(row: dict, size: int) -> dict:
    total = sum(row.values())
    return {vertex: _sized(weight / total, size) for vertex, weight in row.items()}


def _sized(number: Any, size: int) -> Any:
    """The number in the arithmetic that so many states allow."""
    if has_symbols(number):
        sizes.require_at_most(size, sizes.SYMBOLIC_STATES, "states with symbols", "Use numbers instead.")
    return float(number) if size > sizes.EXACT_STATES else number
