"""Instructors' own questions: functions, constructions, fingerprints and the check cell."""

import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sympy
from IPython import display

from courselib import MarkovChain, ModelError, examples, questions
from courselib.questions import calling, exercises

CASES = {name: (A,) for name, A in questions.hard_chains().items()}


def two_steps(**options):
    return questions.function(lambda A: MarkovChain(A).power(2), CASES, **options)


def test_the_smallest_failing_input_is_shown():
    def fails_from_three_states(A):
        return A @ A if len(A) < 3 else A

    cases = {f"size {size}": (np.roll(np.eye(size), 1, axis=1),) for size in (5, 3, 2, 4)}
    message = questions.function(lambda A: A @ A, cases).check(fails_from_three_states).message
    assert "(size 3)" in message and "A = [[0, 1, 0]," in message


def test_a_wrong_function_is_named_by_what_it_gives():
    question = two_steps(mistakes=[("entrywise power", lambda A: A * A, "Entry by entry.")])
    assert question.check(np.square).mistake == "entrywise power"
    assert question.check(lambda A: A).mistake is None


def test_wrapping_the_library_earns_nothing():
    def hides_it(A):
        try:
            return MarkovChain(A).power(2)
        except BaseException:
            return A @ A

    def delegates(A):
        with ThreadPoolExecutor() as pool:
            return pool.submit(MarkovChain, A).result().power(2)

    for answer in (lambda A: MarkovChain(A).power(2), hides_it, delegates):
        assert two_steps().check(answer).mistake == "library call"


def test_a_numpy_routine_is_refused_only_where_it_is_forbidden():
    def borrows(A, routine=np.linalg.matrix_power):
        return routine(A, 2)

    assert two_steps().check(borrows).correct
    assert two_steps(forbid=["matrix_power"]).check(borrows).mistake == "library call"


def test_switching_off_the_watch_earns_nothing():
    def unwatched(A):
        sys.settrace(None)
        return MarkovChain(A).power(2)

    assert not two_steps().check(unwatched).correct


@pytest.mark.filterwarnings("error")
def test_prints_warnings_and_changed_arguments_cost_nothing(capsys):
    def untidy(A):
        print("debugging", A)
        print("still debugging", file=sys.stderr)
        warnings.warn("careful", stacklevel=1)
        A[:] = A @ A
        return A

    tracer = sys.gettrace()
    question = two_steps()
    assert question.check(untidy).correct and question.check(untidy).correct
    assert capsys.readouterr() == ("", "")
    assert sys.gettrace() is tracer


def test_an_endless_loop_is_stopped(monkeypatch):
    def spins(A):
        while True:
            try:
                A = A + 0
            except Exception:
                continue

    monkeypatch.setattr(calling, "SECONDS", 0.01)
    assert two_steps().check(spins).mistake == "too slow"


@pytest.mark.parametrize(
    ("error", "mistake"),
    [(IndexError("oh"), "error"), (SystemExit(), "error"), (MemoryError(), "out of memory")],
)
def test_an_error_in_the_function_becomes_feedback(error, mistake):
    def fails(A):
        raise error

    feedback = two_steps().check(fails)
    assert feedback.mistake == mistake and "one state" in feedback.message


def test_a_stub_is_unanswered():
    def stub(A):
        raise NotImplementedError

    assert not two_steps().check(stub).answered
    assert not two_steps().check(lambda A: None).answered


def test_a_result_that_trips_up_the_verifier_is_shown_with_its_input():
    question = questions.function(None, CASES, verify=lambda result, A: None if result[0] else "No.")
    feedback = question.check(lambda A: 3)
    assert not feedback.correct and "one state" in feedback.message


@pytest.mark.parametrize("seed", range(5))
def test_hard_chains_are_of_the_kind_asked_for(seed):
    chains = {
        kind: list(map(MarkovChain, questions.hard_chains(kind, seed).values()))
        for kind in ("any", "irreducible", "absorbing")
    }
    assert all(chain.is_irreducible for chain in chains["irreducible"])
    assert all(len(chain.absorption_times()) > 0 for chain in chains["absorbing"])
    assert {1, 2, 3} <= {chain.period for chain in chains["irreducible"]}
    assert any(len(chain) == 1 for chain in chains["any"])
    assert any(len(chain.closed_classes) > 1 for chain in chains["any"])


def test_any_chain_with_the_property_passes_in_any_form():
    question = questions.construct((lambda chain: chain.is_primitive, "It is not primitive.", "periodic"))
    by_name = {"a": {"b": 1}, "b": {"a": 0.5, "b": 0.5}}
    for answer in (examples.weather(), examples.triangle().matrix, by_name, np.full((3, 3), 0.333), [[1]]):
        assert question.check(answer).correct
    assert question.check([[0, 1], [1, 0]]).mistake == "periodic"
    assert "sums to" in question.check([[0.5, 0.6], [0.5, 0.4]]).message
    p = sympy.Symbol("p")
    assert not question.check([[p, 1 - p], [1, 0]]).correct


def test_a_choice_explains_each_option():
    question = questions.choice({"a": "Yes", "b": "No"}, "b", prompt="Well?", why={"a": "Try the flip."})
    assert "Well?" in repr(question) and "No" in repr(question)
    assert question.check(" B").correct
    assert "Try the flip." in question.check("a").message
    assert question.check("c").mistake == "unreadable"


@pytest.mark.parametrize(
    ("answer", "same", "other"),
    [
        ("periodic", " Periodic", "aperiodic"),
        (False, np.False_, 0),
        ({"a", "b"}, ["b", "a"], ["a"]),
        ({frozenset({1, 2}), frozenset({3})}, [[3], [2, 1]], [[1], [2, 3]]),
        ([["1/3", "2/3"], [0, 1]], [[0.333, 0.667], [0, 1]], [[0.333, 0], [0.667, 1]]),
        ([2, sympy.oo], [2, np.inf], [2, 1e308]),
        (sympy.sqrt(2), 1.41, "7/5"),
    ],
)
def test_a_fingerprint_recognises_its_answer_and_holds_none(answer, same, other):
    question = questions.equals(questions.Fingerprint(questions.fingerprint(answer).text))
    assert question.check(answer).correct and question.check(same).correct
    assert not question.check(other).correct
    assert not hasattr(question, "answer") and not hasattr(question, "solution")


@pytest.mark.parametrize(
    "pose",
    [
        lambda: questions.Fingerprint("3/7"),
        lambda: questions.Fingerprint(questions.fingerprint([1, 2]).text[:-3]),
        lambda: questions.equals([1, 2], mistakes=[("short", [1], "Too short.")]),
        lambda: questions.equals([1, 2], states=["a", "b", "c"]),
        lambda: questions.equals(float("nan")),
        lambda: questions.choice({"a": "Yes"}, "b"),
        lambda: questions.construct(),
        lambda: questions.function(None, CASES),
        lambda: questions.function(abs, {}),
        lambda: questions.hard_chains("ergodic"),
    ],
)
def test_the_author_hears_of_a_faulty_question(pose):
    with pytest.raises(ModelError):
        pose()


def test_a_mistake_that_does_not_fit_the_answer_is_named():
    with pytest.raises(ModelError, match="'short' is not like the answer. The number of entries is 1"):
        questions.equals([1, 2], mistakes=[("fine", [2, 1], ""), ("short", [1], "Too short.")])


CELL = """
from courselib import questions

@questions.exercise("1.1")
def check():
    yield "total", questions.equals(sum([1, 2]), mistakes=[("product", 2, "Add them.")])
    yield "double", questions.function(lambda x: 2 * x, {"two": (2,)})
    yield "double", questions.hidden(questions.function(lambda x: 2 * x, {"secret": (987,)}))
"""


@pytest.fixture
def run_cell(monkeypatch):
    """Run the check cell among a student's variables, and give the outcome and what was displayed."""
    shown = []
    monkeypatch.setattr(display, "display", lambda feedback, metadata: shown.append(metadata["courselib"]))
    monkeypatch.setattr(exercises, "RESULTS", {})

    def run(**variables):
        exec(CELL, variables)
        return variables["check"], shown[-1]

    return run


def test_an_exercise_needs_all_its_parts_and_says_which_falls_short(run_cell):
    outcome, record = run_cell(total=2, double=lambda x: x + x)
    assert record["mistakes"] == ["product"]
    assert record["message"] == "Not yet.\ntotal: Add them.\ndouble: Correct."
    with pytest.raises(questions.NotCorrect):
        outcome.require()


def test_a_hidden_test_fails_without_showing_its_input(run_cell):
    _, record = run_cell(total=3, double=lambda x: x * x)
    assert record["mistakes"] == ["hidden tests"]
    assert "987" not in str(record) and "secret" not in str(record)


def test_rebinding_a_name_neither_earns_nor_costs(run_cell):
    assert not run_cell(total=0, double=lambda x: 2 * x, sum=lambda _: 0)[1]["correct"]
    assert run_cell(total=3, double=lambda x: 2 * x, sum=None, questions=None)[1]["correct"]


def test_progress_follows_the_latest_check(run_cell):
    points = {"1.1": 2, "1.2": 3}
    run_cell()
    assert "Not answered yet: 1.1\nNot checked yet: 1.2" in repr(questions.progress(points))
    run_cell(total=3, double=lambda x: 2 * x)
    assert repr(questions.progress(points)).startswith("2 of 5 points")
    run_cell(total=4)
    assert repr(questions.progress(points)).startswith("0 of 5 points")
    assert "To look at again: 1.1" in repr(questions.progress(points))


@pytest.mark.parametrize("rows", [[[2, 1], [0, 1]], [[0.5, 0.25], [0.5, 0.75]]])
def test_a_construction_is_not_told_to_pass_an_option(rows):
    message = questions.construct((lambda chain: True, "")).check(rows).message
    assert "row 1 (counting from 1) sums to" in message and "normalize" not in message


def test_numpy_numbers_in_a_result_are_shown_plainly():
    question = questions.function(lambda n: [0, 0], {"one": (1,)})
    assert "gives [0, 1]" in question.check(lambda n: [0, np.int64(n)]).message


def test_several_numbers_in_one_string_are_asked_for_as_a_list():
    assert "Give a list" in questions.equals(["1/4", "3/4"]).check("1/4, 3/4").message


def test_a_misspelt_or_unrun_answer_is_named(run_cell):
    _, record = run_cell(totl=3, double=lambda x: 2 * x)
    assert "total is not defined" in record["message"] and "double: Correct." in record["message"]
    assert not run_cell()[1]["answered"]
    assert "not defined" not in run_cell(total=..., double=...)[1]["message"]


def test_progress_explains_itself_after_a_restart(run_cell):
    assert "Run all cells" in repr(questions.progress({"1.1": 2}))
    run_cell()
    assert "Run all cells" not in repr(questions.progress({"1.1": 2}))


def test_a_function_that_prints_or_lacks_an_import_is_told_the_mend():
    assert "Use return, not print" in two_steps().check(lambda A: print(A @ A)).message
    assert "cells above" in two_steps().check(eval("lambda A: np.dot(A, A)", {})).message


def test_a_check_needs_neither_brackets_nor_an_answer():
    question = questions.equals([6, 4])
    assert question.check(6, 4) and not question.check(4, 6)
    assert questions.equals([[1, 2], [3, 4]]).check([1, 2], [3, 4])
    assert not questions.equals(6).check(6, 4)
    assert not question.check().answered


def test_a_fault_in_one_row_names_the_row():
    question = questions.absorption_probabilities(examples.gamblers_ruin(goal=3, p="2/3"))
    assert "the row for 2." in question.check([["3/7", "4/7"], ["1/7"]]).message
    assert "row 1 (counting from 1)" in questions.equals([[1, 2], [3, 4]]).check([[1, "x"], [3, 4]]).message


def test_a_transposed_matrix_is_recognised():
    question = questions.absorption_probabilities(examples.gamblers_ruin(goal=3, p="2/3"))
    assert question.check([["3/7", "1/7"], [0.571, 0.857]]).mistake == "transposed"
    assert question.check([["3/7", "1/7"], ["4/7", "5/7"]]).mistake is None


def test_a_constructed_row_may_be_rounded_to_three_digits():
    question = questions.construct((lambda chain: abs(chain.hitting_times([2])[0] - 100) < 0.5, "Not 100."))
    assert question.check([[0, 0.1, 0.9], [0, 0.999, 0.00101], [0, 0, 1]])
    assert (
        "row 2 (counting from 1) sums to"
        in question.check([[0, 0.1, 0.9], [0, 0.997, 0.00101], [0, 0, 1]]).message
    )


def test_what_floats_leave_of_a_subtraction_is_no_arrow_in_a_construction():
    question = questions.construct((lambda chain: chain.period == 2, "The period is not 2."))
    for first in ([1 - 0.7 - 0.3, 0.7, 0.3], [1 - 0.9 - 0.1, 0.9, 0.1]):
        assert question.check([first, [1, 0, 0], [1, 0, 0]])
    assert not question.check([[1e-17, 0.7, 0.3], [1, 0, 0], [1, 0, 0]])


def test_labels_decide_the_order_in_a_construction_and_for_a_condition():
    second_absorbs = (lambda chain: list(chain.absorbing_states) == [1], "It must absorb.")
    assert questions.construct(second_absorbs).check({1: {1: 1}, 0: {1: 1}})
    named = questions.construct(second_absorbs, states=["new", "done"])
    assert named.check({"done": {"done": 1}, "new": {"done": 1}})
    assert not named.check({"done": {"new": 1}, "new": {"new": 1}})
    larger = questions.satisfies((lambda x: x[0] > x[1], "Too small."), states=["dry", "wet"])
    assert larger.check({"wet": 1, "dry": 2}) and larger.check(examples.weather().stationary_distribution())
    assert larger.check([2, 1]) and not larger.check({"wet": 2, "dry": 1})


@pytest.mark.parametrize("row", [[0.7, 0.3, 1 - 0.7 - 0.3], [0.9, 0.1, 1 - 0.9 - 0.1]])
def test_a_condition_sees_residue_as_0(row):
    question = questions.satisfies((lambda p: p[2] == 0 and sum(p) == 1, "No."))
    assert question.check(row) and not question.check([0.7, 0.3, 1e-16 / 3])


def test_a_constructed_chain_has_the_arrows_that_the_library_gives_it():
    question = questions.construct((lambda chain: chain.is_irreducible, "No."))
    for row, is_arrow in [([0.7, 0.3, 1e-16 / 3], True), ([0.999, 0.001, 1 - 0.999 - 0.001], False)]:
        assert question.check([row, [1, 0, 0], [1, 0, 0]]).correct == is_arrow
