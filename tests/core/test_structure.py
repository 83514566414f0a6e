import math

import numpy as np
import pytest
from hypothesis import given
from scipy.sparse import csr_array
from strategies import floats, reachable, stochastic_rows

from courselib import MarkovChain, ModelError, examples


def in_every_arithmetic(rows):
    return MarkovChain(rows), MarkovChain(floats(rows)), MarkovChain(csr_array(floats(rows)))


@given(stochastic_rows(8))
def test_classes_follow_from_mutual_reachability(rows):
    reach, states = reachable(rows), range(len(rows))
    classes = sorted({tuple(j for j in states if reach[i, j] and reach[j, i]) for i in states})
    closed = [group for group in classes if reach[group[0]].sum() == len(group)]
    for chain in in_every_arithmetic(rows):
        assert list(chain.communicating_classes) == classes
        assert list(chain.closed_classes) == closed
        assert chain.is_irreducible == reach.all()
        assert set(chain.transient_states) == set(states) - set().union(*closed)
        assert list(chain.absorbing_states) == [i for i in states if rows[i][i] == 1]


@given(stochastic_rows(7))
def test_a_period_is_the_gcd_of_the_return_times(rows):
    size, A = len(rows), floats(rows)
    powers = [np.linalg.matrix_power(A, k) for k in range(size * size + 2)]
    periods = [math.gcd(*(k for k, power in enumerate(powers) if power[i, i] > 0)) for i in range(size)]
    for chain in in_every_arithmetic(rows):
        assert list(chain.periods) == periods
        assert chain.is_primitive == (powers[-1] > 0).all()


@given(stochastic_rows())
def test_the_canonical_form_is_the_same_chain_with_transient_states_first(rows):
    for chain in in_every_arithmetic(rows):
        form = chain.canonical_form()
        assert set(form.states[: len(chain.transient_states)]) == set(chain.transient_states)
        assert sum(form.closed_classes, ()) == form.states[len(chain.transient_states) :]
        assert all(form.matrix[i, j] == chain.matrix[i, j] for i in chain.states for j in chain.states)


@pytest.mark.parametrize(("size", "period"), [(6, 2), (7, 1)])
def test_a_walk_on_a_ring_has_period_2_only_if_the_ring_is_even(size, period):
    ring = MarkovChain.from_rule(lambda i: {(i + 1) % size: "1/2", (i - 1) % size: "1/2"}, 0)
    assert ring.period == period


def test_cyclic_classes_come_in_the_order_visited():
    chain = MarkovChain({"a": {"c": "1/2", "d": "1/2"}, "b": {"a": 1}, "c": {"b": 1}, "d": {"b": 1}})
    assert chain.cyclic_classes == (("a",), ("c", "d"), ("b",))


def test_the_smallest_float_is_an_arrow_and_a_stored_zero_is_not():
    assert MarkovChain([[1.0, 5e-324], [1.0, 0.0]]).is_irreducible
    assert not MarkovChain(csr_array(([1.0, 0.0, 1.0], [0, 1, 0], [0, 2, 3]))).is_irreducible


def test_a_reducible_chain_is_pointed_to_periods():
    with pytest.raises(ModelError, match="periods"):
        _ = examples.marriage().period


def test_wielandts_chain_first_turns_positive_at_the_bound():
    chain = examples.wielandt(5)
    assert (chain.power(17).to_numpy() > 0).all()
    assert not (chain.power(16).to_numpy() > 0).all()
