"""The walks of lesson 08, against their definitions and published values."""

from fractions import Fraction
from itertools import product
from math import comb

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from courselib import ModelError, examples
from courselib.examples import ehrenfest, land_of_oz, pagerank, random_walk

EDGES = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(1, 4)), min_size=1, max_size=12)
RING = [(i, (i + 1) % 2500) for i in range(2500)]


def test_the_land_of_oz_has_grinstead_and_snells_return_times():
    assert list(land_of_oz().return_times()) == [Fraction(5, 2), 5, Fraction(5, 2)]


def test_a_knight_returns_to_its_corner_in_168_moves():
    squares = list(product(range(8), repeat=2))
    moves = {(x, y): [(u, v) for u, v in squares if abs((x - u) * (y - v)) == 2] for x, y in squares}
    assert random_walk(moves).return_times()[(0, 0)] == 168


@settings(max_examples=40, derandomize=True, deadline=None)
@given(EDGES)
def test_a_walk_draws_one_ticket_from_those_of_its_edges(edges):
    walk = random_walk(edges)
    for i in walk.states:
        tickets = [b if a == i else a for a, b, weight in edges if i in (a, b) for _ in range(weight)]
        assert list(walk.matrix.row(i)) == [Fraction(tickets.count(j), len(tickets)) for j in walk.states]


@pytest.mark.parametrize(
    "graph",
    [
        {0: [1], 1: [0, 2, 2], 2: [1, 1]},
        {0: {1}, 1: {2: 2}},
        [[0, 1, "1/2"], [2, 1, 1]],
        [[0, 1, 1], [1, 2, 1], [2, 1, 1]],
        np.array([[0, 1], [1, 2], [2, 1]]),
        iter([(0, 1), (1, 2, 2), (0, 2, 0)]),
    ],
)
def test_every_way_to_write_a_graph_gives_the_same_exact_walk(graph):
    walk = random_walk(graph)
    assert walk.is_exact and walk.states == (0, 1, 2)
    assert walk.matrix.entries.tolist() == [[0, 1, 0], [Fraction(1, 3), 0, Fraction(2, 3)], [0, 1, 0]]


def test_weights_may_be_symbols_or_floats_and_edges_may_be_one_way():
    w = sympy.Symbol("w")
    assert random_walk([(0, 1), (1, 2, w)]).matrix[1, 2] == w / (w + 1)
    for build in (random_walk, pagerank):
        assert not build([(0, 1), (1, 2, 0.5)]).is_exact
    assert random_walk({0: [1], 1: [2], 2: [0]}, directed=True).period == 3


@pytest.mark.parametrize("balls", [1, 2, 5])
def test_ehrenfest_counts_the_balls_of_a_walk_on_a_cube_and_is_its_own_reversal(balls):
    urn = ehrenfest(balls)
    for places in product((0, 1), repeat=balls):
        after = [sum(places) + 1 - 2 * place for place in places]
        assert list(urn.matrix.row(sum(places))) == [Fraction(after.count(j), balls) for j in urn.states]
    assert list(urn.stationary_distribution()) == [Fraction(comb(balls, i), 2**balls) for i in urn.states]
    assert urn.time_reversal() == urn


def test_pagerank_matches_langville_and_meyers_web_with_a_dangling_page():
    links = {1: [2, 3], 2: [], 3: [1, 2, 5], 4: [5, 6], 5: [4, 6], 6: [4]}
    published = [0.03721, 0.05396, 0.04151, 0.3751, 0.206, 0.2862]
    assert pagerank(links, 0.9).stationary_distribution().to_numpy() == pytest.approx(published, rel=3e-4)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(EDGES)
def test_pagerank_is_where_passing_rank_along_the_links_ends(links):
    chain = pagerank(links)
    rank = dict.fromkeys(chain.states, 1 / len(chain))
    for _ in range(150):
        earlier, rank = rank, dict.fromkeys(rank, 0.15 / len(rank))
        for page in rank:
            targets = [j for i, j, weight in links if i == page for _ in range(weight)] or list(rank)
            for target in targets:
                rank[target] += 0.85 * earlier[page] / len(targets)
    assert chain.is_exact
    assert chain.stationary_distribution().to_numpy() == pytest.approx(list(rank.values()))


def test_damping_may_be_a_symbol():
    alpha = sympy.Symbol("alpha")
    assert sympy.cancel(pagerank([("a", "b")], alpha).stationary_distribution()["a"] - 1 / (2 + alpha)) == 0


def test_large_walks_are_sparse_and_a_large_web_is_numeric():
    ring, urn, web = random_walk(RING), ehrenfest(2500), pagerank(RING[:600])
    assert ring.is_sparse and urn.is_sparse and not web.is_exact
    assert ring.return_times()[7] == pytest.approx(2500)
    assert urn.stationary_distribution()[1250] == pytest.approx(comb(2500, 1250) / 2**2500)
    assert [web.matrix[0, 1], web.matrix[600, 0]] == pytest.approx([0.85 + 0.15 / 601, 1 / 601])


@pytest.mark.parametrize(
    ("build", "arguments", "message"),
    [
        (random_walk, [[]], "empty"),
        (random_walk, [5], "in place of a list"),
        (random_walk, [{"a": "bc"}], "in place of a list"),
        (random_walk, [[(1, 2, 3, 4)]], "not an edge"),
        (random_walk, [[[0, 1, 1], [1, 0, 1], [1, 1, 0]]], "looks like a matrix"),
        (random_walk, [np.array([[0, 2, 1], [2, 0, 1], [1, 1, 0]])], "looks like a matrix"),
        (random_walk, [[([0, 0], [0, 1])]], "hashable"),
        (random_walk, [[(1, 2, -1)]], "negative"),
        (random_walk, [[(1, 2, float("nan"))]], "not a finite"),
        (random_walk, [{1: [2], 3: []}], "No edge leaves 3"),
        (random_walk, [{1: {2: 1}, 2: {1: 3}}], "two weights"),
        (pagerank, [[(1, 2)], 85], "between 0 and 1"),
        (pagerank, [RING, sympy.Symbol("alpha")], "states with symbols"),
        (pagerank, [dict.fromkeys(range(10_001), ())], "10,001 pages"),
        (ehrenfest, [0], "1 or more"),
        (ehrenfest, [10**9], "fewer balls"),
        (examples.cycle, [10**9], "from_rule"),
        (examples.wielandt, [10**9], "from_rule"),
        (examples.gamblers_ruin, [500, 0.5], "501 exact states.*from_rule"),
    ],
)
def test_bad_input_is_refused_with_its_cause(build, arguments, message):
    with pytest.raises(ModelError, match=message):
        build(*arguments)
