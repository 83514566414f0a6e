import numpy as np
import pytest
from hypothesis import given
from scipy import stats
from scipy.sparse import csr_array
from strategies import floats, stochastic_rows

from courselib import MarkovChain, ModelError, examples


@pytest.mark.parametrize(("steps", "paths"), [(60_000, None), (60, 1000)])
def test_simulated_steps_have_the_matrixs_frequencies(steps, paths):
    A = np.random.default_rng(0).dirichlet(np.full(7, 2), 7)
    visited = np.atleast_2d(MarkovChain(A).simulate(0, steps, paths=paths, seed=1))
    counts = np.zeros((7, 7))
    np.add.at(counts, (visited[:, :-1], visited[:, 1:]), 1)
    expected = A * counts.sum(axis=1, keepdims=True)
    assert stats.chi2.sf(((counts - expected) ** 2 / expected).sum(), 42) > 0.001


@given(stochastic_rows())
def test_a_seed_gives_one_possible_path_in_every_arithmetic(rows):
    for paths in 1, 50:
        first, *others = (
            MarkovChain(matrix).simulate(0, 30, paths=paths, seed=5)
            for matrix in (rows, floats(rows), csr_array(floats(rows)))
        )
        assert first.shape == (paths, 31)
        assert (floats(rows)[first[:, :-1], first[:, 1:]] > 0).all()
        assert all((other == first).all() for other in others)


def test_the_start_is_drawn_from_the_initial_distribution():
    first = examples.weather().simulate({"dry": 0.2, "wet": 0.8}, 0, paths=10_000, seed=0)
    assert stats.binomtest(int((first == "dry").sum()), 10_000, 0.2).pvalue > 0.001


@pytest.mark.parametrize("states", [[(0, 1), (1, 1)], [1, "1"], [1, 0], [None, 2.5]])
def test_labels_come_back_as_they_were_given(states):
    path = MarkovChain([[0, 1], [1, 0]], states).simulate([1, 0], 3)
    assert path.tolist() == states * 2


def test_episodes_stop_at_absorption_and_last_as_long_as_predicted():
    episodes = examples.gamblers_ruin().episodes(2, 4000, seed=0)
    assert all(episode[-1] in (0, 4) and set(episode[:-1]) <= {1, 2, 3} for episode in episodes)
    assert stats.ttest_1samp([len(episode) - 1 for episode in episodes], 4).pvalue > 0.001


def test_episodes_that_would_not_end_are_refused():
    with pytest.raises(ModelError, match="might never"):
        examples.weather().episodes("dry", 1)
    with pytest.raises(ModelError, match="steps on average"):
        examples.marriage(1e-15).episodes("never married", 1)


def test_a_simulation_too_large_for_memory_is_refused():
    with pytest.raises(ModelError, match="batches"):
        examples.weather().simulate("dry", 10**6, paths=10**6)
