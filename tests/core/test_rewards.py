import math
from fractions import Fraction
from itertools import islice

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from strategies import floats, stochastic_rows

from courselib import MarkovChain, ModelError, RewardProcess, examples


@st.composite
def processes(draw):
    rows = draw(stochastic_rows(5))
    rewards = draw(st.lists(st.integers(-9, 9), min_size=len(rows), max_size=len(rows)))
    return RewardProcess(
        MarkovChain(rows), rewards, draw(st.sampled_from([0, "1/10", "1/2", "9/10", "0.99"]))
    )


def true_error(values, process):
    return max(abs(sympy.Rational(got) - want) for got, want in zip(values, process.values(), strict=True))


@given(processes())
def test_values_are_the_discounted_sum_and_the_fixed_point(process):
    A, r, gamma = process.chain.matrix.to_numpy(), process.expected_rewards.to_numpy(), float(process.gamma)
    total, term = np.zeros(len(r)), r
    for _ in range(3000):
        total, term = total + term, gamma * A @ term
    assert process.bellman(process.values()) == process.values()
    for model in process, process.to_numeric(), RewardProcess(MarkovChain(csr_array(A)), r, gamma):
        np.testing.assert_allclose(model.values(), total, atol=1e-8)


@given(processes(), st.sampled_from([100, 1, 1e-3, 1e-9]), st.sampled_from([0, -50, 1000]))
def test_value_iteration_meets_its_bound_within_l_steps(process, epsilon, start):
    guess = [start] * len(process.states)
    result = process.value_iteration(epsilon, guess)
    assert true_error(result.values, process) <= result.error_bound <= epsilon
    assert result.iterations <= process.iterations_needed(epsilon, guess)
    assert result.values == next(islice(process.to_numeric().iterates(guess), result.iterations, None))


@given(processes(), st.sampled_from([1e-11, 1e-13, 1e-15, 1e-20]))
def test_near_rounding_error_value_iteration_is_right_or_says_why_not(process, epsilon):
    try:
        result = process.value_iteration(epsilon)
    except ModelError as error:
        assert "rounding" in str(error)
    else:
        assert true_error(result.values, process) <= result.error_bound <= epsilon


@given(processes(), st.sampled_from([10, 0.1, 1e-4]))
def test_l_steps_are_enough(process, epsilon):
    steps = process.iterations_needed(epsilon)
    assert true_error(next(islice(process.to_numeric().iterates(), steps, None)), process) <= epsilon


def test_l_uses_the_natural_log_and_is_never_negative():
    assert RewardProcess([[1]], [5], 0.9).iterations_needed(1e-3) == math.ceil(10 * math.log(50_000))
    assert RewardProcess([[1]], ["0.001"], "1/2").iterations_needed(1) == 0
    assert RewardProcess([[1]], [0], "1/2").iterations_needed(1e-9) == 0


def test_constant_rewards_do_not_stop_the_iteration_early():
    result = RewardProcess(examples.weather(), [3, 3], 0.9).value_iteration(1e-6)
    np.testing.assert_allclose(result.values, [30, 30], atol=1e-6)


def test_a_hopeless_number_of_iterations_is_refused():
    with pytest.raises(ModelError, match=r"values\(\)"):
        examples.career(1 - 1e-9).value_iteration(1e4)


def test_iterates_stay_exact():
    assert list(islice(examples.career("1/2").iterates(), 3))[2] == [Fraction(29, 10), 1, Fraction(29, 5)]


def test_without_a_discount_values_count_until_the_episode_ends():
    ruin = examples.gamblers_ruin()
    assert RewardProcess(ruin, [0, 1, 1, 1, 0], 1).values() == [0, 3, 4, 3, 0]
    with pytest.raises(ModelError, match="diverges.*4"):
        RewardProcess(ruin, [0, 0, 0, 0, 1], 1).values()
    with pytest.raises(ModelError, match="gamma below 1"):
        RewardProcess(ruin, [0, 1, 1, 1, 0], 1).value_iteration(0.1)


def test_a_fair_bet_repeated_for_ever_has_no_sum():
    with pytest.raises(ModelError, match="diverges"):
        RewardProcess.with_random_rewards([[1]], {0: {1: "1/2", -1: "1/2"}}, 1).values()


def test_a_reward_on_the_winning_step_gives_the_chance_of_winning():
    prizes = np.zeros((5, 5))
    prizes[3, 4] = 1
    A = examples.gamblers_ruin().matrix
    for chain in A, A.to_numpy(), A.to_sparse():
        for table in prizes, csr_array(prizes), {3: {4: 1}}:
            process = RewardProcess.with_transition_rewards(MarkovChain(chain), table, 1)
            np.testing.assert_allclose(process.values(), [0, 0.25, 0.5, 0.75, 0])
            assert set(process.sample_returns(2, 50, seed=1)) == {0, 1}


WEATHER = examples.weather()


@pytest.mark.parametrize(
    "process",
    [
        RewardProcess(WEATHER, {"wet": -2, "dry": 5}, "4/5"),
        RewardProcess(WEATHER, [5, -2], "4/5", paid="next"),
        RewardProcess(WEATHER, [5, -2], 0, paid="next"),
        RewardProcess.with_random_rewards(WEATHER, {"dry": {0: "1/4", 8: "3/4"}, "wet": 1}, "1/2"),
        RewardProcess.with_transition_rewards(WEATHER, [[0, 9], [-3, 1]], "1/2"),
    ],
)
def test_sampled_returns_average_to_the_value(process):
    returns = process.sample_returns("dry", 20_000, seed=0)
    assert abs(returns.mean() - float(process.values()["dry"])) < 4 * returns.std() / math.sqrt(20_000)


def test_a_return_is_cut_off_within_the_documented_bound():
    assert 0 <= 100 - RewardProcess([[1]], [1], 0.99).sample_returns(0, 1)[0] <= 1e-9


def test_subs_reaches_the_chain_the_rewards_and_gamma():
    h, pay, gamma = sympy.symbols("h pay gamma")
    process = RewardProcess(examples.marriage(h), [0, pay], gamma, paid="next")
    assert repr(process.assumptions) == "0 < h < 1, 0 <= gamma < 1"
    assert process.subs({h: 0.5, pay: 1, gamma: 0.5}).values() == [Fraction(4, 3), 2]
    with pytest.raises(ModelError, match="needs numbers"):
        process.value_iteration(0.1)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: RewardProcess(WEATHER, [1], 0.5), "rewards: found 1 entries"),
        (lambda: RewardProcess(WEATHER, {"dry": 1}, 0.5), "no entry for 'wet'"),
        (lambda: RewardProcess(WEATHER, [[1, 2], [3, 4]], 0.5), "reward of 'dry'"),
        (lambda: RewardProcess(WEATHER, [1, math.nan], 0.5), "reward of 'wet' is nan"),
        (lambda: RewardProcess(WEATHER, [1, 2], -0.1), "gamma is -0.1"),
        (lambda: RewardProcess(WEATHER, [1, 2], 1 + 2**-52), "gamma is"),
        (lambda: RewardProcess(WEATHER, [1, 2], 0.5, paid="later"), "'now'"),
        (lambda: RewardProcess.with_random_rewards(WEATHER, {"dry": {1: 0.5}, "wet": 0}, 0.5), "sums to"),
        (lambda: examples.career().value_iteration(0), "positive"),
        (lambda: examples.career().value_iteration("1e-400"), "rounding"),
        (lambda: examples.career(1 - Fraction(1, 10**20)).value_iteration(1), "gamma below 1"),
        (lambda: RewardProcess.with_transition_rewards(WEATHER, {"dry": {7: 3}}, 0.5), "7 is not among"),
    ],
)
def test_bad_input_is_explained(build, message):
    with pytest.raises(ModelError, match=message):
        build()


def test_a_numeric_process_stays_numeric():
    process = RewardProcess(MarkovChain(floats([[1]])), [Fraction(1, 3)], "1/2")
    assert not process.is_exact
    assert type(process.values()[0]) is float


def test_a_large_chain_takes_a_few_whole_number_transition_rewards():
    chain = MarkovChain(np.full((600, 600), 1 / 600))
    assert RewardProcess.with_transition_rewards(chain, {0: {1: 600}}, 0).values()[0] == pytest.approx(1)


def test_another_chain_is_matched_to_the_rewards_by_state():
    swapped = MarkovChain({"wet": {"wet": 1}, "dry": {"wet": 1}})
    process = RewardProcess(WEATHER, [5, 1], "1/2").with_chain(swapped)
    assert process.values() == {"dry": 6, "wet": 2}
