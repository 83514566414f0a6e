"""What holds for every set in exercises/source."""

import builtins
import re

import pytest
from students import SOURCE, automatic_points, cell_of, run_notebook, solved

from courselib.classroom.authoring.definitions import SOLUTION
from courselib.classroom.marking.originals import read_sets
from courselib.questions import exercises
from courselib.questions.exercises import verdict

SETS = read_sets(SOURCE)
DEFINITIONS = [(each, one) for each in SETS for one in each.edition.definitions.values() if one.check]

each_set = pytest.mark.parametrize("exercise_set", SETS, ids=lambda each: f"set{each.name[:2]}")
each_exercise = pytest.mark.parametrize(
    ("exercise_set", "definition"),
    DEFINITIONS,
    ids=[f"set{each.name[:2]}-{one.section.number}" for each, one in DEFINITIONS],
)


def run(notebook, before_checks=""):
    run_notebook(notebook, before_checks)
    return dict(exercises.RESULTS)


@each_set
def test_a_set_has_ten_exercises_with_hints_and_two_written_questions(exercise_set):
    definitions = exercise_set.edition.definitions.values()
    assert len(exercise_set.exercises) >= 10
    assert all("<summary>Hint" in each.text for each in definitions if each.check)
    written = [each for each in definitions if not each.check]
    assert [each.section.number[-2:] for each in written] == [".A", ".B"]
    assert all(len(SOLUTION.search(each.answer.source)[2]) > 200 for each in written)
    assert exercise_set.written == []  # they carry points in a homework alone


@each_set
def test_half_the_points_need_more_than_one_library_call(exercise_set):
    one_call = 0
    for name, _, points, *_ in exercise_set.exercises:
        version = exercise_set.edition.version_for(exercise_set.edition.definitions[name], "")
        is_tagged = "one-call" in cell_of(exercise_set.outline, name).metadata.tags
        assert is_tagged or not any(getattr(task, "model", None) for _, task in version.check.parts)
        one_call += points if is_tagged else 0
    assert 2 * one_call <= automatic_points(exercise_set)


@each_set
def test_every_version_is_proved_and_eight_exercises_have_twenty(exercise_set):
    counts = exercise_set.edition.prove()
    assert sum(count >= 20 for count in counts.values()) >= 8, counts


@each_set
def test_the_original_runs_as_a_notebook_and_passes_its_own_checks(exercise_set, capsys):
    results = run(exercise_set.notebook)
    assert {name: each.share for name, each in results.items()} == {
        name: 1 for name, each in exercise_set.edition.definitions.items() if each.check
    }
    printed = capsys.readouterr()
    assert "SHOULD NOT" not in printed.out and not printed.err


@each_set
def test_the_students_notebook_tells_right_from_wrong_and_adds_up(exercise_set):
    wrong = [exercise.name for exercise in exercise_set.exercises[::2]]
    results = run(solved(exercise_set, wrong=wrong))
    for exercise in exercise_set.exercises:
        feedback, share = results[exercise.title.split()[0]]
        assert feedback.answered and share == (exercise.name not in wrong), (exercise, feedback)
    earned = sum(exercise.points for exercise in exercise_set.exercises[1::2])
    assert repr(exercises.progress()).startswith(f"{earned} of {automatic_points(exercise_set)} points")


@each_set
def test_a_blank_answer_is_met_calmly_whatever_is_rebound(exercise_set):
    names = [*dir(builtins), "questions", "check", "given", "MarkovChain"]
    rebinding = "".join(
        f"{name} = lambda *_, **__: 1\n" for name in names if name.islower() and name[0] != "_"
    )
    results = run(exercise_set.released, before_checks=rebinding)
    assert len(results) >= len(exercise_set.exercises)
    assert not any(each.feedback.answered for each in results.values())


@each_exercise
def test_an_exercise_stands_on_its_own(exercise_set, definition):
    version = exercise_set.edition.version_for(definition, "")
    assert not re.search(r"(?i)exercises? \d+\.\d|(next|previous|last) \w* ?exercise", version.text)
    assert "{{" not in version.text.replace("{{{", "")


@each_exercise
def test_wrong_answers_are_listed_and_fail_on_their_merits(exercise_set, definition):
    check = exercise_set.edition.version_for(definition, "").check
    wrong = [trial for trial in check.trials if not trial.is_right]
    kinds = {task.kind for _, task in check.parts}
    if "function" in kinds:
        assert len(wrong) >= 3 and len(check.trials) > len(wrong)
        assert "hidden and new" in kinds
    elif kinds & {"construct", "satisfies"}:
        assert wrong
        for trial in wrong:
            assert verdict(check.parts, trial.answers).feedback.mistake not in ("unreadable", "error")
    else:
        assert all(task.mistakes for _, task in check.parts)
