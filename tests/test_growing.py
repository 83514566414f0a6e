import itertools
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from courselib import MarkovChain, ModelError, check_merge, examples, with_clock, with_memory


def after(history):
    heads = Fraction(1 + history[0] + 2 * history[1], 5)
    return {1: heads, 0: 1 - heads}


def test_a_chain_with_memory_predicts_as_the_sum_over_paths_does():
    expected = 0
    for middle in itertools.product([0, 1], repeat=2):
        path = (0, 1, *middle, 1, 0)
        expected += np.prod([after(path[t - 2 : t])[path[t]] for t in range(2, 6)])
    assert with_memory(after, start=(0, 1)).predict({(0, 1): 1}, 4)[1, 0] == expected


def test_a_rule_may_be_a_table():
    table = {history: after(history) for history in itertools.product([0, 1], repeat=2)}
    assert with_memory(table) == MarkovChain(with_memory(after, start=(0, 0)), states=list(table))


def test_a_long_memory_gives_a_sparse_chain():
    chain = with_memory(lambda history: {0: 0.5, 1: 0.5}, start=(0,) * 12)
    assert len(chain) == 2**12 and chain.is_sparse


@pytest.mark.parametrize(
    ("cyclic", "turns", "end"), [(False, [0, 1, 1, 1, 1], "b"), (True, [0, 1, 0, 1, 0], "b")]
)
def test_a_clock_multiplies_its_matrices_in_turn(cyclic, turns, end):
    chains = [examples.two_state(), examples.noisy_flip()]
    product = sympy.prod(chains[turn].matrix.to_sympy() for turn in turns)
    forecast = with_clock(dict(zip("ab", chains, strict=True)), cyclic=cyclic).predict((1, "a"), 5)
    assert sympy.expand(forecast[2, end] - product[0, 1]) == 0


def test_a_clock_matches_states_by_name_and_keeps_large_chains_sparse():
    chain = with_clock([MarkovChain([[0, 1], [0, 1]], "xy"), MarkovChain([[0, 1], [0, 1]], "yx")])
    assert chain.simulate(("x", 0), 2).tolist() == [("x", 0), ("y", 1), ("x", 1)]
    year = with_clock([np.full((3, 3), 1 / 3)] * 1000, cyclic=True)
    assert year.is_sparse and year.period == 1000


@given(st.lists(st.lists(st.integers(0, 1), min_size=3, max_size=3).filter(any), min_size=3, max_size=3))
def test_a_merge_is_markov_exactly_when_kemeny_and_snells_identity_holds(weights):
    chain = MarkovChain(weights, normalize=True)
    A, V = chain.matrix.to_sympy(), sympy.Matrix([[1, 0], [1, 0], [0, 1]])
    U = (V.T * V).inv() * V.T
    merge = check_merge(chain, [[0, 1]])
    assert bool(merge) == (V * U * A * V == A * V) == bool(check_merge(chain.to_numeric(), [[0, 1]]))
    if merge:
        assert merge.chain.states == ((0, 1), 2) and merge.chain.matrix.to_sympy() == U * A * V


def test_needless_memory_merges_away_and_needed_memory_does_not():
    weather = examples.weather()
    padded = with_memory(lambda days: dict(weather.matrix.row(days[-1])), start=("dry",) * 3)
    assert check_merge(padded, lambda days: days[-1]).chain == weather
    assert "probabilities" in check_merge(with_memory(after, (0, 0)), lambda pair: pair[-1]).reason


def test_formulas_must_agree_identically_and_a_rare_move_is_not_rounding():
    p = sympy.Symbol("p")
    assert check_merge([[p**2, p * (1 - p), 1 - p], [0, p, 1 - p], [0, 0, 1]], [[0, 1]])
    assert not check_merge([[1.0, 0, 1e-20], [0, 1.0, 0], [0, 0, 1.0]], [[0, 1]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: with_memory(after), "start="),
        (lambda: with_memory(after, start="ab"), "tuple"),
        (lambda: with_memory(lambda history: 0.5, (0,)), "gave 0.5"),
        (lambda: with_memory({(0,): {1: 1}}), "no row"),
        (lambda: with_clock([]), "each time"),
        (lambda: with_clock([examples.weather(), examples.flip()]), "same states"),
        (lambda: with_clock({"May": [[1, 1], [0, 1]]}), "At time 'May'.*sums to 2"),
        (lambda: check_merge(examples.triangle(), [1, 2]), "list of lists"),
        (lambda: check_merge(examples.triangle(), [[1, 9]]), "9 is not among"),
        (lambda: check_merge(examples.triangle(), [[1, 2], [2, 3]]), "two groups"),
        (lambda: check_merge(examples.triangle(), {3: [1, 2]}), "Rename"),
    ],
)
def test_unusable_arguments_are_refused_with_the_mend(call, message):
    with pytest.raises(ModelError, match=message):
        call()
