import copy
import math
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from courselib import MarkovChain, ModelError, examples
from courselib.engine.inputs.numbers import simplest_fraction

STATES = ["dry", "wet"]
ROWS = [[0.75, 0.25], [0.5, 0.5]]


@pytest.mark.parametrize(
    ("matrix", "exact"),
    [
        (ROWS, False),
        (np.array(ROWS), False),
        (np.array(ROWS, dtype=np.float32), False),
        (sparse.coo_matrix(ROWS), False),
        (sympy.Matrix(ROWS), False),
        ([["3/4", 0.25], ["1/2", "1/2"]], False),
        (pd.DataFrame([[0.25, 0.75], [0.5, 0.5]], STATES, STATES[::-1]), False),
        (pd.DataFrame([["1/2", "1/2"], ["3/4", "1/4"]], STATES[::-1], STATES), True),
        ([["75%", " 1 / 4 "], [Fraction(1, 2), "5e-1"]], True),
        (np.array([["0.75", ".25"], ["1/2", "1/2"]]), True),
        (sympy.Matrix([[3, 1], [2, 2]]) / 4, True),
        ({"wet": {"dry": "1/2", "wet": "1/2"}, "dry": {"wet": "1/4", "dry": "3/4"}}, True),
    ],
)
def test_every_form_gives_the_same_chain(matrix, exact):
    chain = MarkovChain(matrix, STATES)
    assert chain.states == ("dry", "wet")
    assert chain.matrix.to_numpy().tolist() == ROWS
    assert chain.is_exact == exact


def test_an_array_of_integers_is_numeric_but_a_list_is_exact():
    assert not MarkovChain(np.eye(2, dtype=int)).is_exact
    assert MarkovChain([[1, 0], [0, 1]]).is_exact


def test_a_frame_read_from_a_file_matches_its_header_to_its_rows():
    frame = pd.DataFrame([[0.25, 0.75], [0.5, 0.5]], [1, 2], ["2", "1"])
    assert MarkovChain(frame).matrix[1, 2] == 0.25


@pytest.mark.parametrize("wrap", [np.array, sparse.csr_array])
def test_a_chain_is_immutable(wrap):
    given = wrap(ROWS)
    chain = MarkovChain(given)
    given[0, 0] = 0.1
    chain.matrix.to_numpy()[0, 0] = np.asarray(chain.matrix)[0, 0] = chain.matrix.to_sparse()[0, 0] = 0.2
    assert chain.matrix[0, 0] == 0.75
    assert chain.stationary_distribution()[0] == pytest.approx(2 / 3)
    with pytest.raises(AttributeError):
        chain.states = (1, 2)


def test_chains_and_results_can_be_copied_and_pickled():
    process = examples.career()
    process.sample_returns("training", 1)
    assert pickle.loads(pickle.dumps(process)).values() == copy.deepcopy(process.values())


@given(st.floats(1e-300, 1e300))
def test_a_float_becomes_a_fraction_within_a_relative_1e_15(value):
    assert abs(simplest_fraction(value) / Fraction(value) - 1) <= Fraction(1, 10**15)


@given(st.fractions(-100, 100, max_denominator=10**6))
def test_a_simple_fraction_survives_the_trip_through_a_float(fraction):
    assert simplest_fraction(float(fraction)) == fraction


def test_the_rounding_remainder_goes_to_the_largest_entry():
    exact = MarkovChain([[1e-17, 1.0], [0.1 + 0.2, 0.7]]).to_exact().matrix
    assert exact[0, 1] == 1 - exact[0, 0] < 1
    assert list(exact.row(1)) == [Fraction(3, 10), Fraction(7, 10)]


def test_counts_are_normalised_on_request():
    assert MarkovChain([[3, 1], [2, 2]], normalize=True).matrix == [
        [Fraction(3, 4), Fraction(1, 4)],
        [Fraction(1, 2)] * 2,
    ]
    assert MarkovChain(sparse.csr_array([[3, 1], [2, 2]]), normalize=True).matrix == ROWS


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([["0.9", "0.4"], ["0.1", "0.6"]], "Row 'dry' sums to 13/10, not 1. The columns sum to 1: transpose"),
        (sparse.csr_array([[0.9, 0.4], [0.1, 0.6]]), "transpose"),
        ([[0.5, 0.5], [0.5, 0.500000001]], "Row 'wet' sums to 1.000000001.*normalize=True"),
        ([["1/2", "1/2"], ["0.5", "0.50000000000000000001"]], "Row 'wet' sums"),
        ([[1.2, -0.2], [0, 1]], "from 'dry' to 'wet' is -0.2.*negative"),
        (sparse.csr_array([[1, 0], [-1, 2]]), "from 'wet' to 'dry'.*negative"),
        ([[1, 0], [math.nan, 1]], "from 'wet' to 'dry' is nan"),
        (sparse.csr_array([[1, 0], [math.inf, 1]]), "from 'wet' to 'dry' is inf"),
        ([[1, None], [0, 1]], "is None"),
        (np.array([[1, 1j], [0, 1]]), "real number"),
        ([["1 - p", "p"], [0, 1]], "never evaluated"),
        ([["1/0", 0], [0, 1]], "divides by 0"),
        ([["1e999999999", 0], [0, 1]], "not a number"),
        ([[1.0, "1e-400"], [0, 1]], "range of floats"),
        ([[1, 0], [1]], "not square"),
        ([0.5, 0.5], "list of numbers"),
        ([[1]], "1 rows, but there are 2 states"),
        ([], "square"),
        ("weather.csv", "list of rows"),
        ({"dry": {"wte": 1}, "wet": {"wet": 1}}, "'wte', which has no row"),
        (pd.DataFrame(ROWS, STATES, ["dry", "rain"]), "columns are 'dry', 'rain'"),
    ],
)
def test_a_bad_matrix_is_explained(matrix, message):
    with pytest.raises(ModelError, match=message):
        MarkovChain(matrix, STATES)


@pytest.mark.parametrize(
    ("states", "message"),
    [(["a", "a"], "more than once"), ([[1], [2]], "hashable"), ({"a", "b"}, "in the order")],
)
def test_bad_states_are_explained(states, message):
    with pytest.raises(ModelError, match=message):
        MarkovChain(ROWS, states)


def test_a_row_of_zeros_cannot_be_normalised():
    with pytest.raises(ModelError, match="Row 1 sums to 0"):
        MarkovChain([[1, 1], [0, 0]], normalize=True)


@pytest.mark.parametrize(
    "initial",
    [
        "wet",
        [0, 1],
        (0, 1),
        {"wet": 1},
        np.array([0.0, 1.0]),
        sympy.Matrix([[0, 1]]),
        pd.Series([1, 0], STATES[::-1]),
    ],
)
def test_a_start_is_a_state_or_a_distribution(initial):
    assert examples.weather().predict(initial, 1) == [Fraction(1, 3), Fraction(2, 3)]


def test_a_start_that_could_be_both_is_refused():
    chain = MarkovChain([[0, 1], [1, 0]], [(0, 1), (5, 5)])
    with pytest.raises(ModelError, match="could be a state or a distribution"):
        chain.predict((0, 1), 1)
    assert chain.predict((5, 5), 0) == chain.predict([0, 1], 0) != chain.predict({(0, 1): 1}, 0)


@pytest.mark.parametrize(
    ("initial", "steps", "message"),
    [(0, 1, "0 is not among"), ([0.5, 0.6], 1, "sums to"), ("dry", -1, "0 or more"), ("dry", 1.5, "whole")],
)
def test_a_bad_prediction_is_explained(initial, steps, message):
    with pytest.raises(ModelError, match=message):
        examples.weather().predict(initial, steps)


def test_a_rule_does_not_follow_arrows_of_probability_0():
    chain = MarkovChain.from_rule(lambda n: {n + 1: Fraction(3 - n, 3), 0: Fraction(n, 3)}, 0)
    assert chain.states == (0, 1, 2, 3)


def test_a_large_rule_is_sparse_in_floats_and_refused_in_fractions():
    assert MarkovChain.from_rule(lambda n: {(n + 1) % 3000: 1.0}, 0).is_sparse
    with pytest.raises(ModelError, match="3,000 exact states.*floats"):
        MarkovChain.from_rule(lambda n: {(n + 1) % 3000: 1}, 0)


def test_a_dense_matrix_past_the_limit_is_refused_before_it_is_copied():
    with pytest.raises(ModelError, match="sparse"):
        MarkovChain(np.broadcast_to(1e-5, (100_000, 100_000)))


def test_a_reordered_frame_with_default_labels_is_matched_by_name():
    frame = pd.DataFrame(ROWS)
    for shuffled in frame.iloc[::-1], frame.iloc[:, ::-1], frame.loc[[1, 0]]:
        assert MarkovChain(shuffled).matrix[0, 0] == 0.75


def test_rows_that_carry_labels_are_matched_by_name():
    rows = [pd.Series({"wet": 0.25, "dry": 0.75}), pd.Series({"dry": 0.5, "wet": 0.5})]
    assert MarkovChain(rows, STATES).matrix == ROWS


def test_a_mask_is_not_read_as_the_states_0_and_1():
    for mask in [False, False, True], np.arange(3) == 2:
        with pytest.raises(ModelError, match="not a mask"):
            MarkovChain(np.eye(3)).hitting_times(mask)


def test_floats_may_stand_beside_symbols_in_a_table_that_is_scaled():
    p = sympy.Symbol("p")
    chain = MarkovChain([[1 - p, p], [0.5, 1.5]], normalize=True)
    assert chain == MarkovChain([[1 - p, p], ["1/4", "3/4"]])
