import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from strategies import floats, reachable, stochastic_rows

from courselib import MarkovChain, ModelError, examples


@given(stochastic_rows(7), st.data())
def test_hitting_agrees_with_running_the_stopped_chain(rows, data):
    targets = sorted(data.draw(st.sets(st.integers(0, len(rows) - 1), min_size=1, max_size=2)))
    Q, hit = floats(rows), np.isin(range(len(rows)), targets)
    Q[hit] = 0
    visits = np.eye(len(rows))
    for _ in range(22):
        visits, Q = visits + Q @ visits, Q @ Q
    chances = visits @ hit
    times = np.where(chances > 1 - 1e-8, visits @ ~hit, np.inf)
    for matrix in rows, floats(rows), csr_array(floats(rows)):
        np.testing.assert_allclose(MarkovChain(matrix).hitting_probabilities(targets), chances, rtol=1e-8)
        np.testing.assert_allclose(MarkovChain(matrix).hitting_times(targets), times, rtol=1e-8)


@given(stochastic_rows())
def test_absorption_is_the_lectures_formula_or_a_named_refusal(rows):
    ends = [i for i, row in enumerate(rows) if row[i] == 1]
    rest = [i for i in range(len(rows)) if i not in ends]
    chain, A = MarkovChain(rows), sympy.Matrix(rows)
    if stuck := [i for i in rest if not reachable(rows)[i, ends].any()]:
        with pytest.raises(ModelError, match=f"from {stuck[0]}.*hitting_times"):
            chain.absorption_times()
        return
    N = (sympy.eye(len(rest)) - A[rest, rest]).inv()
    assert chain.fundamental_matrix().to_sympy() == N
    assert list(chain.absorption_times()) == list(N * sympy.ones(len(rest), 1))
    assert chain.absorption_probabilities().to_sympy() == N * A[rest, ends]
    for matrix in floats(rows), csr_array(floats(rows)):
        for name in "fundamental_matrix", "absorption_times", "absorption_probabilities":
            np.testing.assert_allclose(
                getattr(MarkovChain(matrix), name)(), getattr(chain, name)(), rtol=1e-13
            )


def test_a_fair_game_lasts_i_times_n_minus_i_rounds():
    assert examples.gamblers_ruin(12).absorption_times() == {i: i * (12 - i) for i in range(1, 12)}


def test_targets_are_labels_and_never_positions():
    chain = MarkovChain([["1/2", "1/2"], [0, 1]], states=[1, 0])
    assert chain.hitting_times([0]) == {1: 2, 0: 0}


@pytest.mark.parametrize(
    ("targets", "message"), [("wet", r"write \['wet'\]"), (["fog"], "'fog' is not among"), ([], "empty")]
)
def test_bad_targets_are_explained(targets, message):
    with pytest.raises(ModelError, match=message):
        examples.weather().hitting_times(targets)
