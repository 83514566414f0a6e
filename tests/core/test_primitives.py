"""Where two primitives do one job, for chains of different sizes, they agree."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from courselib import MarkovChain
from courselib.engine import sampling
from courselib.engine.arithmetic import numeric


@given(st.integers(0, 10**6), st.integers(1, 40), st.integers(1, 3))
def test_numpys_searches_find_what_scipys_do(seed, size, arrows):
    rng = np.random.default_rng(seed)
    A = np.zeros((size, size))
    np.add.at(A, (np.arange(size)[:, None], rng.integers(size, size=(size, arrows))), 1 / arrows)
    small, large = MarkovChain(A), MarkovChain(csr_array(A))
    assert small.communicating_classes == large.communicating_classes
    assert small.closed_classes == large.closed_classes
    assert small.periods == large.periods
    np.testing.assert_allclose(small.hitting_times([0]), large.hitting_times([0]), rtol=1e-9)


@pytest.mark.parametrize("size", [1, 5, 24, 25, 130])
def test_the_three_dense_solves_agree(size):
    rng = np.random.default_rng(size)
    rows, b = rng.dirichlet(np.full(size + 1, 20), size), 1 + rng.random(size)
    Q, leak = rows[:, :-1], rows[:, -1]
    N, _ = numeric._invert(Q, leak)
    np.testing.assert_allclose(N @ np.eye(size), numeric._invert_one_by_one(Q, leak), rtol=1e-12)
    for left, by_gth in (False, N @ b), (True, b @ N):
        np.testing.assert_allclose(
            numeric._solve_plainly(Q, leak, b[:, None], left)[:, 0], by_gth, rtol=1e-12
        )
        np.testing.assert_allclose(
            np.exp(numeric._solve_in_logs(Q, leak, b[:, None], left)[:, 0]), by_gth, rtol=1e-11
        )


@pytest.mark.parametrize(("size", "decades"), [(8, 20), (8, 40), (40, 40), (64, 1)])
def test_numpys_inverse_is_kept_only_where_every_entry_is_gths(size, decades):
    kept = 0
    for rng in map(np.random.default_rng, range(300)):
        # Few arrows, so that a pivot often ties with its one way out, and LAPACK might swap rows.
        arrows = (rng.random((size, size + 1)) < 1.5 / size) | np.eye(size, size + 1, 1, dtype=bool)
        rows = numeric.normalised(arrows * 10 ** (-decades * rng.random(arrows.shape)))
        order = rng.permutation(size)
        Q, leak = rows[np.ix_(order, order)], rows[order, -1]
        with np.errstate(all="ignore"):
            N = numeric._invert_plainly(Q, leak)
        if N is not None:
            kept += 1
            np.testing.assert_allclose(N, numeric._invert_one_by_one(Q, leak), rtol=1e-12, atol=1e-280)
    assert kept > 30


@pytest.mark.parametrize(
    "A",
    [
        np.random.default_rng(0).dirichlet(np.ones(30), 30),
        np.roll(np.eye(7), 1, axis=1),
        [[0.999, 0.001], [0.002, 0.998]],
        [[0.9999, 0.0001], [0, 1]],
    ],
    ids=["runs meet soon", "runs never meet", "some runs meet", "absorbing"],
)
def test_a_long_path_is_the_one_that_single_steps_give(A):
    steps = 60_123
    ticks = sampling.draws(np.random.default_rng(3), steps).tolist()
    one_by_one = [0, *sampling.Sampler(np.array(A)).walk(0, ticks)]
    assert MarkovChain(A).simulate(0, steps, seed=3).tolist() == one_by_one
