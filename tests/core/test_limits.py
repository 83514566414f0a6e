from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from strategies import floats, stochastic_rows

from courselib import MarkovChain, ModelError, examples


@given(stochastic_rows(), st.integers(0, 40))
def test_powers_and_predictions_are_repeated_steps(rows, k):
    want = sympy.Matrix(rows) ** k
    assert MarkovChain(rows).power(k).to_sympy() == want
    assert MarkovChain(rows).predict(0, k).to_sympy() == want[0, :]
    for matrix in floats(rows), csr_array(floats(rows)):
        np.testing.assert_allclose(MarkovChain(matrix).power(k), floats(want), rtol=1e-12)
        np.testing.assert_allclose(MarkovChain(matrix).predict(0, k), floats(want)[0], rtol=1e-12)


@given(stochastic_rows(), st.integers(1, 13))
def test_the_cesaro_average_is_the_mean_of_the_first_powers(rows, count):
    A = sympy.Matrix(rows)
    want = sum((A**t for t in range(1, count)), sympy.eye(len(rows))) / count
    assert MarkovChain(rows).cesaro_average(count).to_sympy() == want
    np.testing.assert_allclose(MarkovChain(floats(rows)).cesaro_average(count), floats(want), rtol=1e-12)


@given(stochastic_rows(7))
def test_each_closed_class_carries_one_stationary_distribution(rows):
    chain, A = MarkovChain(rows), sympy.Matrix(rows)
    found = chain.stationary_distributions()
    assert len(found) == len((A - sympy.eye(len(rows))).nullspace())
    for pi, members in zip(found, chain.closed_classes, strict=True):
        assert pi.to_sympy() * A == pi.to_sympy()
        assert sum(pi) == 1
        assert tuple(state for state, chance in pi.items() if chance > 0) == members
    for matrix in floats(rows), csr_array(floats(rows)):
        np.testing.assert_allclose(MarkovChain(matrix).stationary_distributions(), found, rtol=1e-13)


@given(stochastic_rows(7))
def test_the_cesaro_limit_is_the_limit_of_the_lazy_chain(rows):
    want = np.linalg.matrix_power((floats(rows) + np.eye(len(rows))) / 2, 2**20)
    for matrix in rows, floats(rows), csr_array(floats(rows)):
        np.testing.assert_allclose(MarkovChain(matrix).cesaro_limit(), want, atol=1e-8)


def test_the_marriage_table_of_the_slides():
    never = [examples.marriage().predict([0.5, 0.5], year)["never married"] for year in range(1, 6)]
    assert list(map(float, never)) == [0.25, 0.125, 0.0625, 0.03125, 0.015625]


def test_powers_of_a_periodic_chain_have_no_limit():
    with pytest.raises(ModelError, match=r"\{1, 2\} is periodic, with period 2"):
        examples.flip().limit()


def test_a_periodic_transient_class_does_not_prevent_a_limit():
    chain = MarkovChain([[0, "1/2", "1/2"], [1, 0, 0], [0, 0, 1]])
    assert chain.limit() == [[0, 0, 1]] * 3


def test_several_closed_classes_are_named():
    with pytest.raises(ModelError, match=r"\{0\}, \{4\}.*stationary_distributions"):
        examples.gamblers_ruin().stationary_distribution()


def test_huge_powers_do_not_drift():
    weather = examples.weather().to_numeric()
    np.testing.assert_allclose(weather.power(10**18), [[4 / 7, 3 / 7]] * 2, rtol=1e-14)
    np.testing.assert_allclose(weather.cesaro_average(10**18), [[4 / 7, 3 / 7]] * 2, rtol=1e-13)
    assert examples.flip().predict(1, 10**18 + 1) == [0, 1]


def test_an_exact_power_with_too_many_digits_is_refused():
    with pytest.raises(ModelError, match="digits.*to_numeric"):
        examples.weather().power(10**18)


@given(stochastic_rows(5))
def test_eigenvalues_are_the_roots_of_the_characteristic_polynomial(rows):
    want = [float(c) for c in sympy.Matrix(rows).charpoly().all_coeffs()]
    for matrix in rows, floats(rows):
        values = [complex(sympy.N(value, 12)) for value in MarkovChain(matrix).eigenvalues()]
        np.testing.assert_allclose(np.poly(values), want, atol=1e-9)
        assert values[0] == pytest.approx(1)
        assert (np.diff(np.abs(values)) < 1e-9).all()


def as_complex(matrix):
    if isinstance(matrix, sympy.Matrix):
        matrix = matrix.xreplace({root: root.eval_approx(30) for root in matrix.atoms(sympy.CRootOf)})
    return np.array(matrix, dtype=complex)


@given(stochastic_rows(4))
def test_a_matrix_is_decomposed_exactly_when_it_is_diagonalisable(rows):
    A, x = sympy.Matrix(rows), sympy.Symbol("x")
    coefficients = A.charpoly(x).sqf_part().all_coeffs()[::-1]
    diagonalisable = sum((c * A**k for k, c in enumerate(coefficients)), 0 * A).is_zero_matrix
    for matrix in rows, floats(rows):
        if diagonalisable:
            U, L, inverse = (as_complex(part) for part in MarkovChain(matrix).eigendecomposition())
            np.testing.assert_allclose(U @ L @ inverse, floats(rows), atol=1e-10)
            np.testing.assert_allclose(U @ inverse, np.eye(len(rows)), atol=1e-10)
        else:
            with pytest.raises(ModelError, match="defective"):
                MarkovChain(matrix).eigendecomposition()


@pytest.mark.parametrize("size", [3, 5, 8, 20])
def test_equal_rows_are_diagonalisable_though_0_repeats(size):
    for row in np.full(size, 1 / size), np.arange(1, size + 1) / (size * (size + 1) / 2):
        U, L, inverse = MarkovChain(np.tile(row, (size, 1))).eigendecomposition()
        np.testing.assert_allclose(U @ L @ inverse, np.tile(row, (size, 1)), atol=1e-10)


def test_a_hidden_jordan_block_is_refused_in_floats():
    rows = [[Fraction(n, 12) for n in row] for row in ([5, 5, 2], [3, 3, 6], [4, 4, 4])]
    for matrix in rows, floats(rows):
        with pytest.raises(ModelError, match="defective"):
            MarkovChain(matrix).eigendecomposition()


def test_the_eigenvalues_of_a_large_ehrenfest_urn_are_real_and_evenly_spaced():
    balls = np.arange(1, 201) / 200
    urn = MarkovChain(np.diag(balls, -1) + np.diag(balls[::-1], 1))
    np.testing.assert_allclose(sorted(urn.eigenvalues()), np.linspace(-1, 1, 201), atol=1e-13)
