"""Answers are judged by their value, in whatever form they come, and checking never raises."""

from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy.abc import a, b, k, p

from courselib import MarkovChain, RewardProcess, examples, questions

WEATHER = examples.weather()  # its stationary distribution is (4/7, 3/7)
RUIN = examples.gamblers_ruin(goal=3, p="1/3")
PROCESS = RewardProcess(examples.marriage(), [0, 1], "1/2")
FOUR, THREE = sympy.Rational(4, 7), sympy.Rational(3, 7)

plain_and_hashed = pytest.mark.parametrize(
    "pose", [questions.equals, lambda x: questions.equals(questions.fingerprint(x))], ids=["plain", "hashed"]
)


class Agreeable:
    def __eq__(self, other):
        return True

    def __hash__(self):
        return hash("dry")


class AgreeableFloat(Agreeable, float):
    pass


class AgreeableList(Agreeable, list):
    pass


class Explosive(list):
    def __iter__(self):
        raise RuntimeError

    __len__ = __repr__ = __iter__


def every_question():
    return [
        questions.predict(WEATHER, "dry", 2),
        questions.communicating_classes(WEATHER),
        questions.period(WEATHER),
        questions.stationary_distribution(WEATHER),
        questions.stationary_distribution(MarkovChain([[1, 0], [0, 1]])),
        questions.stationary_distribution(examples.two_state(a, b)),
        questions.cesaro_limit(WEATHER),
        questions.absorption_times(RUIN),
        questions.absorption_probabilities(RUIN),
        questions.values(PROCESS),
        questions.iterations_needed(PROCESS, "1/100"),
        questions.equals(questions.fingerprint(["1/3", "2/3"])),
        questions.equals({"dry"}),
        questions.choice({"a": "yes", "b": "no"}, "a"),
        questions.satisfies((lambda x: x == 2, "It is not 2.")),
        questions.construct((lambda chain: len(chain) > 0, "It is empty."), size=2),
        questions.function(lambda x: x, {"one": (1,)}),
    ]


@pytest.mark.parametrize(
    "answer",
    [
        [Fraction(4, 7), Fraction(3, 7)],
        ("4/7", " 3/7 "),
        [4 / 7, 3 / 7],
        [0.571, "0.429"],
        ["57.1%", Decimal("0.4286")],
        np.array([4, 3], dtype=np.float32) / 7,
        np.array([[4 / 7], [3 / 7]]),
        np.array([4 / 7 + 0j, 3 / 7 + 0j]),
        {"wet": "3/7", "dry": 0.571},
        pd.Series({"wet": 3 / 7, "dry": 4 / 7}),
        pd.Series([4 / 7, 3 / 7]),
        pd.DataFrame({"share": {"wet": 3 / 7, "dry": 4 / 7}}),
        sympy.Matrix([FOUR, THREE]),
        sympy.ImmutableMatrix([[FOUR, THREE]]),
        sympy.Matrix([FOUR, THREE]).evalf(4),
        WEATHER.stationary_distribution(),
        WEATHER.to_numeric().stationary_distribution(),
        MarkovChain(
            {"wet": {"dry": "1/3", "wet": "2/3"}, "dry": {"dry": "3/4", "wet": "1/4"}}
        ).stationary_distribution(),
    ],
)
def test_a_vector_is_right_in_any_form(answer):
    assert questions.stationary_distribution(WEATHER).check(answer).correct
    assert questions.stationary_distribution(WEATHER.to_numeric()).check(answer).correct


def test_a_matrix_is_right_in_any_form():
    rows = np.array([[6, 1], [4, 3]]) / 7
    frame = pd.DataFrame(rows, index=[1, 2], columns=[0, 3])
    with_absorbing_rows = [[1, 0], *rows, [0, 1]]
    question = questions.absorption_probabilities(RUIN)
    forms = [rows, rows.tolist(), sympy.Matrix(rows), scipy.sparse.csr_array(rows), with_absorbing_rows]
    for answer in [*forms, frame.iloc[::-1, ::-1], frame.to_dict("index"), RUIN.absorption_probabilities()]:
        assert question.check(answer).correct
    assert not question.check(rows.T).correct
    assert not question.check(rows.ravel()).correct


def test_the_result_of_value_iteration_is_an_answer():
    assert questions.values(PROCESS).check(PROCESS.value_iteration(1e-6)).correct


def test_a_label_is_never_read_as_a_position():
    question = questions.predict(MarkovChain([["1/4", "3/4"], [0, 1]], states=[1, 0]), 1, 1)
    assert question.check({0: 0.75, 1: 0.25}).correct
    assert not question.check({0: 0.25, 1: 0.75}).correct
    assert not questions.stationary_distribution(WEATHER).check({0: FOUR, 1: THREE}).correct


def test_classes_may_come_in_any_order_but_not_twice():
    question = questions.communicating_classes(RUIN)
    for answer in ([[3], [2, 1], [0]], {frozenset({1, 2}), (0,), (3,)}, [["0"], np.array([1, 2]), {3}]):
        assert question.check(answer).correct
    for answer in ([[3], [2, 1], [0], [0]], [[3], [2, 1, 1], [0]], [0, [1, 2], 3], [[0], [1, 2], [4]]):
        assert not question.check(answer).correct


def test_states_that_look_alike_are_kept_apart():
    chain = MarkovChain([[1, 0, 0], [0, 0, 1], [0, 1, 0]], states=[1, "1", (1, 2)])
    question = questions.communicating_classes(chain)
    assert question.check([[1], ["1", (1, 2)]]).correct
    assert not question.check([["1"], [1, (1, 2)]]).correct


@plain_and_hashed
@given(
    st.fractions(-1000, 1000, max_denominator=5000).filter(lambda x: x.denominator > 1), st.integers(-9, 0)
)
def test_three_significant_digits_are_enough_and_an_error_in_the_third_is_not(pose, truth, scale):
    truth *= Fraction(10) ** scale
    question = pose(truth)
    for answer in (truth, str(truth), float(truth), *(float(f"{float(truth):.{n}g}") for n in (3, 4, 7))):
        assert question.check(answer).correct
    assert not question.check(float(truth) * 1.011).correct
    assert not question.check(truth * Fraction(1_000_001, 1_000_000)).correct


@given(st.fractions(-50, 50, max_denominator=400), st.floats(-0.01, 0.01), st.integers(2, 6))
def test_a_hidden_test_accepts_whatever_its_fingerprint_accepts(truth, error, digits):
    hashed, plain = questions.equals(questions.fingerprint([truth])), questions.equals([truth])
    for answer in (float(f"{float(truth) * (1 + error):.{digits}g}"), Fraction(float(truth))):
        assert plain.check([answer]).correct or not hashed.check([answer]).correct
    assert questions.equals("0.33349").check(0.3326).correct


@plain_and_hashed
def test_a_tie_may_be_rounded_either_way(pose):
    assert [pose("5/16").check(x).correct for x in (0.311, 0.312, 0.313, 0.314)] == [False, True, True, False]


@plain_and_hashed
@pytest.mark.parametrize("answer", [0.33, "0.334", "33%", 0.332])
def test_a_decimal_that_is_merely_close_is_asked_for_more_digits(pose, answer):
    feedback = pose("1/3").check(answer)
    assert not feedback.correct and "more digits" in feedback.message


def test_digits_that_a_wrong_method_also_gives_are_not_enough():
    question = questions.predict(WEATHER, "dry", 9)
    after = {steps: np.linalg.matrix_power([[3 / 4, 1 / 4], [1 / 3, 2 / 3]], steps)[0] for steps in (9, 10)}
    assert abs(after[9] - after[10]).max() < 5e-4
    assert question.check(after[9].round(3)).mistake == "more digits"
    assert question.check(after[9].round(6)).correct
    assert question.check(after[10]).mistake == "one step too many"


@plain_and_hashed
def test_whole_numbers_must_be_equal(pose):
    assert all(pose(1234).check(x).correct for x in (1234, 1234.0, "1234", np.int8(2) * np.int64(617)))
    assert not any(pose(1234).check(x).correct for x in (1235, 1230, 1230.0, 1234.2))
    assert not pose([1234, 5]).check([1230, 5]).correct
    assert not pose(10**15).check(10**15 + 1).correct
    assert not pose(1).check(True).correct


@plain_and_hashed
def test_zero_allows_rounding_error_but_a_tiny_number_is_not_zero(pose):
    assert pose([0, 1]).check([-3e-17, 0.9999999999999998]).correct
    assert not pose([0, 1]).check([1e-4, 1]).correct
    assert not pose("1e-20").check(0.0).correct


def test_values_that_cancel_in_floats_are_zero():
    chain = MarkovChain([[0, 0.1, 0.2, 0.7], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    assert questions.values(RewardProcess(chain, [0, 3, 2, -1], 0.9)).check([0, 30, 20, -10]).correct
    (key,) = questions.values(RewardProcess(chain, [0, 3, 2, -1], 0.5)).answer_keys  # as it is sealed
    assert questions.equals(questions.fingerprint(key.answer)).check([0, 6, 4, -2]).correct


@plain_and_hashed
def test_any_equivalent_formula_is_right_whatever_its_symbols_assume(pose):
    question = pose((1 + (1 - 2 * p) ** k) / 2)
    positive, whole = sympy.Symbol("p", positive=True), sympy.Symbol("k", integer=True)
    assert question.check(0.5 + 0.5 * (-1) ** whole * (2 * positive - 1) ** whole).correct
    assert question.check(1 - p * sympy.Sum((1 - 2 * p) ** a, (a, 0, k - 1))).correct
    for answer in ((1 + abs(1 - 2 * p) ** k) / 2, (1 + (1 - 2 * a) ** k) / 2, 0.5, "(1 + (1 - 2*p)**k) / 2"):
        assert not question.check(answer).correct


@plain_and_hashed
def test_decimals_in_a_formula_need_three_digits_too(pose):
    assert pose(p / 3).check(0.333 * p).correct
    assert not pose(p / 3).check(0.33 * p).correct


@plain_and_hashed
def test_a_formula_that_differs_only_slightly_is_wrong(pose):
    assert not pose(p / 3).check(p / 3 + p**30).correct
    assert pose(1).check(sympy.sin(p) ** 2 + sympy.cos(p) ** 2).correct


def test_a_power_of_an_awkward_fraction_is_judged_without_factorising():
    assert not questions.equals("1/2").check((1 - sympy.Rational(1, 10**40 + 1)) ** k).correct


def test_symbolic_chains_and_horizons_are_checked():
    steady = questions.stationary_distribution(examples.two_state(a, b))
    assert steady.check([1 - a / (a + b), 1 / (1 + b / a)]).correct
    assert steady.check([b, a]).mistake == "not normalised"
    later = questions.predict(examples.marriage(), "never married", k)
    assert later.check([0.5**k, 1 - 2**-k]).correct
    assert later.check([2 ** (1 - k), 1 - 2 ** (1 - k)]).mistake == "one step too few"


@given(st.fractions(0, 1, max_denominator=97))
def test_any_mixture_of_stationary_distributions_passes(weight):
    chain = MarkovChain([["3/4", "1/4", 0, 0], ["1/3", "2/3", 0, 0], [0, 0, 1, 0], ["1/2", 0, "1/2", 0]])
    question = questions.stationary_distribution(chain)
    mixture = [weight * Fraction(4, 7), weight * Fraction(3, 7), 1 - weight, 0]
    assert question.check(mixture).correct
    assert question.check([float(f"{float(x):.3g}") for x in mixture]).correct
    assert question.check([2 * x for x in mixture]).mistake == "not normalised"
    assert question.check([weight / 2, weight / 2, 1 - weight, 0]).correct == (weight == 0)
    assert not question.check([Fraction(8, 7), Fraction(6, 7), -1, 0]).correct


def test_infinity_is_right_only_where_absorption_may_never_come():
    chain = MarkovChain([[1, 0, 0, 0], ["1/2", "1/2", 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]])
    question = questions.absorption_times(chain)
    assert question.check([2, np.inf, sympy.oo]).correct
    assert not question.check([np.inf] * 3).correct
    assert not question.check([2, 1e300, 1e300]).correct


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("question", every_question(), ids=lambda question: question.kind)
def test_nonsense_never_passes_and_never_raises(question):
    endless = []
    endless.append(endless)
    atoms = [np.nan, np.inf, -np.inf, sympy.nan, sympy.oo, sympy.zoo, 1j, None, ..., "", "text", "1/0", b"1"]
    atoms += [
        "1e999999999",
        Agreeable(),
        AgreeableFloat(77),
        AgreeableList(),
        Explosive(),
        print,
        True,
        p / 0,
    ]
    shapes = [
        [],
        {},
        [[]],
        endless,
        np.ones((2, 2, 2)),
        [0.2] * 5,
        [[1], [1, 2]],
        iter(int, 1),
        {Agreeable(): 1},
    ]
    for answer in [
        *atoms,
        *shapes,
        *([x, x] for x in atoms),
        *([[x, x], [x, x]] for x in atoms),
        [[Agreeable()]],
    ]:
        feedback = question.check(answer)
        assert feedback.correct is False and not feedback and feedback.message and feedback._repr_html_()


@pytest.mark.parametrize("question", every_question(), ids=lambda question: question.kind)
def test_an_unanswered_question_says_so(question):
    for blank in (..., None, [..., ...], [["", " "], ["", ""]]):
        feedback = question.check(blank)
        assert not feedback.answered and feedback.message.startswith("Not answered yet")


def test_typed_text_is_never_evaluated(tmp_path):
    witness = tmp_path / "ran"
    code = f"__import__('pathlib').Path({str(witness)!r}).touch()"
    for question in every_question():
        assert not any(question.check(answer) for answer in (code, [code, code], [[code, code]] * 2))
    assert not witness.exists()
    assert not questions.equals(4).check("2+2").correct


@pytest.mark.parametrize("form", [pd.Index, pd.array, lambda row: dict(enumerate(row)).values()])
def test_an_index_a_pandas_array_and_the_values_of_a_dict_are_lists(form):
    question = questions.stationary_distribution(WEATHER)
    assert question.check(form([4 / 7, 3 / 7])) and not question.check(form([3 / 7, 4 / 7]))


def test_a_class_may_be_a_range_and_a_state_a_whole_float():
    question = questions.communicating_classes(RUIN)
    assert question.check([[0], range(1, 3), [3.0]]) and not question.check([[0], range(1, 4)])
    assert questions.communicating_classes(MarkovChain([[0, 1], [1, 0]], [0.0, 1.0])).check([[0, 1]])


def test_a_formula_that_is_never_a_distribution_is_not_stationary():
    question = questions.stationary_distribution(MarkovChain([[1, 0], [0, 1]]))
    assert question.check([2 * p, 1 - 2 * p]) and not question.check([2 + p, -1 - p])


@pytest.mark.parametrize("truth", [10000, 10000.0, 10000.000000000002])
def test_a_whole_number_must_be_equal_whatever_the_last_bits_of_the_answer(truth):
    question = questions.equals([truth])
    assert question.check([10000]) and not question.check([10004])


def test_the_students_decimal_precision_plays_no_part():
    with localcontext(prec=1):
        assert questions.stationary_distribution(WEATHER).check([0.571, 0.429])


def test_a_formula_with_a_sum_or_a_derivative_is_judged_by_its_value():
    assert questions.equals(2 * p).check(sympy.Derivative(p**2, p))
    assert questions.equals(k * (k + 1) / 2 * 2**k).check(sympy.Sum(a, (a, 1, k)) * 2**k)


@plain_and_hashed
def test_a_wrong_fraction_is_wrong_however_near_and_its_entry_is_named(pose):
    question = pose(["161/288", "127/288"])
    for first in ("163/288", Fraction(161, 288) + Fraction(1, 10**12), 0.566):
        feedback = question.check([first, "127/288"])
        assert not feedback and "digits" not in feedback.message and "entry 1 (" in feedback.message
    assert "entries 1, 2 (" in question.check(["163/288", "125/288"]).message
    assert "entry 2 (" in question.check([0.559, 0.44]).message
    assert "entry 2 in row 1 (counting" in pose([[1, 2], [3, 4]]).check([[1, 5], [3, 4]]).message
    assert pose("1/10").check(Fraction(0.1))


def test_the_limit_is_not_the_exact_answer_after_many_steps_but_its_decimals_are():
    question = questions.predict(WEATHER, "dry", 40)
    assert question.check([FOUR, THREE]).mistake == "long run for a finite time"
    assert question.check([0.571, 0.429])


@plain_and_hashed
def test_a_decimal_may_round_a_whole_entry(pose):
    assert pose([3418, 1826]).check(["3.42e3", 1.83e3])
    assert not pose([3418, 1826]).check(["3.41e3", 1.83e3])


@plain_and_hashed
def test_text_with_an_exponent_may_round_an_answer_that_is_one_whole_number(pose):
    assert all(map(pose(3418).check, ["3.42e3", "3,42E3", "3.418e3", ["3.42e3"]]))
    assert not any(map(pose(3418).check, ["3.41e3", "3.420e3", "3420", "3420.0", "3418.2", 3420.0]))
    assert pose(3418).check("3.4e3").mistake == "more digits"


@pytest.mark.parametrize("hide", [lambda answer: answer, questions.fingerprint], ids=["plain", "hashed"])
def test_a_count_is_never_rounded_off_alone_or_in_a_list(hide):
    one, two = (questions.equals(hide(truth), measure="count") for truth in (3418, [3418, 11]))
    assert one.check("3.418e3") and not one.check("3.42e3")
    assert two.check([3418.0, 11]) and not two.check(["3.42e3", 11])
    assert two.check([3418, 10.6]).mistake == "not rounded up"
    assert "Look again at entry 2" in two.check([3418, 14]).message


@plain_and_hashed
def test_a_formula_may_have_three_digit_decimals(pose):
    question = pose(sympy.Rational(17, 61) * (1 - sympy.Rational(39, 100) ** k))
    assert question.check(0.279 - 0.279 * 0.39**k) and question.check(0.2787 * (1 - sympy.exp(-0.942 * k)))
    assert question.check(0.28 - 0.28 * 0.39**k).mistake == "more digits"
    assert not any(map(question.check, [0.281 - 0.281 * 0.39**k, 0.279 - 0.279 * 0.4**k]))


EVEN = (1 + (-1) ** k) / 2


@plain_and_hashed
def test_a_formula_may_go_by_cases(pose):
    forms = [
        EVEN,
        sympy.Piecewise((1, sympy.Eq(k % 2, 0)), (0, True)),
        1 - k % 2,
        1 - k + 2 * sympy.floor(k / 2),
        sympy.KroneckerDelta(k % 2, 0),
        (1 + sympy.cos(sympy.pi * k)) / 2,
        sympy.cos(sympy.pi * k / 2) ** 2,
        sympy.Sum((-1) ** a, (a, 0, k)),
    ]
    for truth in forms:
        assert all(map(pose(truth).check, forms)) and not pose(truth).check(1 - EVEN)


@plain_and_hashed
@pytest.mark.parametrize(
    "where",
    [
        sympy.Eq(k, 0),
        sympy.Eq(k, 1),
        sympy.Eq(k, 17),
        k > 1000,
        *(sympy.Eq(k % m, 0) & (k > 0) for m in (6, 11, 60)),
    ],
)
def test_a_formula_that_is_wrong_only_at_some_steps_is_wrong(pose, where):
    truth = sympy.Rational(1, 3) + 2**-k
    for rest in (truth, 0.333 + 0.5**k):
        assert pose(truth).check(rest) and not pose(truth).check(sympy.Piecewise((0, where), (rest, True)))
    assert not pose(truth).check(sympy.Piecewise((truth, ~where)))


@plain_and_hashed
def test_each_symbol_is_tried_over_its_own_range(pose):
    n, x, later = *sympy.symbols("n x"), sympy.Symbol("k", positive=True)
    pairs = [(sympy.ceiling(n / 2), 1), (n, sympy.Min(n, 1)), (x, sympy.Min(x, 1)), (sympy.floor(p), 0)]
    for one, other in [*pairs, (sympy.KroneckerDelta(k, n), 0)]:
        assert not pose(one).check(other) and not pose(other).check(one)
    assert pose(1 - p).check(sympy.sqrt((1 - p) ** 2))
    assert pose(n + 1).check((n**2 - 1) / (n - 1))
    assert pose(2**-later).check(2**-k + sympy.KroneckerDelta(k, 0))


@plain_and_hashed
def test_cancellation_and_overflow_neither_fail_a_right_formula_nor_pass_a_wrong_one(pose):
    assert pose(2**-k).check((2**k + 1) / 2**k - 1)
    assert pose((1 - p) ** 12).check(((1 - p) ** 12).expand())
    assert pose(sympy.binomial(2 * k, k) / 4**k).check(
        sympy.factorial(2 * k) / (2**k * sympy.factorial(k)) ** 2
    )
    assert not pose(2**-k).check(10**400 * k) and not pose(p).check((p + 10**20) ** 2 - 10**40)


@pytest.mark.parametrize("size", [4, 5])
def test_a_closed_form_in_roots_has_the_values_of_the_matrix_powers(size):
    rows = [[Fraction(1 + (i * i + 3 * j * j + i * j**3) % 7) for j in range(size)] for i in range(size)]
    chain = MarkovChain(rows, normalize=True)
    formula = chain.predict(0, k)[1]
    assert formula.has(sympy.CRootOf)
    powers = [(chain.predict(0, t)[1], sympy.Eq(k, t)) for t in range(32)]
    assert questions.equals(formula).check(
        sympy.Piecewise(*powers, (chain.stationary_distribution()[1], True))
    )
    assert not questions.equals(formula).check(formula.subs(k, k + 1))


@plain_and_hashed
def test_what_sympy_solve_returns_is_an_answer(pose):
    found = [sympy.solve(3 * p - 1, p, dict=as_dict) for as_dict in (False, True)]
    for answer in [*found, sympy.solve([3 * p - 1], p), sympy.solveset(3 * p - 1, p)]:
        assert pose("1/3").check(answer) and not pose("1/2").check(answer)
    assert not pose("1/3").check(sympy.solve(9 * p**2 - 1, p))
    assert pose(["1/3", "2/3"]).check(sympy.linsolve([a + b - 1, 2 * a - b], a, b))


@plain_and_hashed
def test_rounding_takes_no_probability_past_one(pose):
    for truth in ("9999/10000", 1):
        assert [bool(pose([truth]).check([x])) for x in (1.004, 0.996, 1.0, 0.9999)] == [
            False,
            False,
            True,
            True,
        ]
    assert pose([0, 1]).check([1e-10, 1 + 1e-10])


def test_a_probability_is_held_between_0_and_1_and_a_sum_is_mentioned_only_if_it_is_off():
    assert "between 0 and 1" in questions.equals(1, measure="probability").check(1.0002).message
    for question in (questions.predict(WEATHER, "dry", 2), questions.stationary_distribution(WEATHER)):
        assert "sum" not in question.check([0.123, 0.877]).message
        assert "sums to one" in question.check([0.123, 0.7]).message


@plain_and_hashed
def test_swapped_entries_and_rows_are_named(pose):
    feedback = pose(["1/2", "1/3", "1/6"]).check([0.5, 0.167, "1/3"])
    assert feedback.mistake == "swapped" and "entries 2, 3" in feedback.message
    assert pose([[1, 2, 3], [4, 5, 6]]).check([[4, 5, 6], [1, 2, 3]]).mistake == "swapped"
    assert pose([1, 2, 3]).check([2, 1, 1]).mistake is None


def test_a_count_that_was_not_rounded_up_is_named():
    assert questions.iterations_needed(PROCESS, 0.01).check(10.6).mistake == "not rounded up"
    assert (
        questions.equals(questions.fingerprint(11), measure="count").check(10.6).mistake == "not rounded up"
    )
    assert questions.equals(11).check(10.6).mistake is None


def test_typed_numbers_follow_the_one_grammar():
    assert questions.equals(["25/2", "7/3"]).check(["12,5", "2 1/3"])
    for text in ("1/0", "1..2", "1,250"):
        feedback = questions.equals(5).check(text)
        assert (
            feedback.mistake == "unreadable" and text in feedback.message and "SymPy" not in feedback.message
        )


def test_a_formula_that_fails_only_at_the_start_is_told_so():
    forgetful = MarkovChain([["1/3", "2/3"], ["1/3", "2/3"]])
    question = questions.predict(forgetful, 0, k)
    for posed in (question, questions.equals(questions.fingerprint(question.answer))):
        assert posed.check(["1/3", "2/3"]).mistake == "wrong at 0"
        assert posed.check([(1 + 2 * 0**k) / 3, (2 - 2 * 0**k) / 3])
    assert questions.predict(forgetful, 0, sympy.Symbol("k", positive=True)).check(["1/3", "2/3"])


@plain_and_hashed
def test_zero_stands_for_a_number_too_small_for_floats(pose):
    assert pose([Fraction(1, 2**5000), 1]).check([0.0, 1])
    assert pose([Fraction(1, 2**50), 1]).check([0.0, 1]).mistake == "more digits"


@plain_and_hashed
def test_three_digits_are_enough_near_one_among_numbers_that_are_not_probabilities(pose):
    assert pose([1, 2]).check([1.002, 2.002]) and pose([1, -3]).check([0.999, -3])
    assert not pose([1, 2]).check([1.02, 2]) and not pose([1, "1/2"]).check([1.002, 0.5])


@plain_and_hashed
def test_a_one_that_floats_left_a_little_high_is_still_certainty(pose):
    assert not pose([1 + 2**-52, 0.5]).check([1.004, 0.5])


@plain_and_hashed
def test_a_product_is_judged_term_by_term(pose):
    k, year = sympy.symbols("k year")
    question = pose((k + 2) / (2 * k + 2))  # the fading hazard of lesson 01
    assert question.check(sympy.Product(1 - 1 / (year + 1) ** 2, (year, 1, k)))
    assert not question.check(sympy.Product(1 - 1 / (year + 1) ** 2, (year, 1, k + 1)))
