"""What holds for every set in exercises/source, shown by running its cells."""

import builtins
import re
from pathlib import Path
from typing import NamedTuple

import nbformat
import pytest

from courselib import questions
from courselib.questions.random_problems import TOPICS

SETS = sorted((Path(__file__).parents[2] / "exercises" / "source").glob("*/*.ipynb"))


class Exercise(NamedTuple):
    setup: str
    text: str
    answer: str
    test: nbformat.NotebookNode

    @property
    def points(self):
        return self.test.metadata.nbgrader.points

    @property
    def number(self):
        return re.search(r'questions\.exercise\("(.*?)"\)', self.test.source)[1]


def exercises_in(path):
    cells = nbformat.read(path, as_version=4).cells
    setup = next(cell.source for cell in cells if cell.cell_type == "code")
    return [
        Exercise(setup, cells[place - 2].source, cells[place - 1].source, cell)
        for place, cell in enumerate(cells)
        if cell.metadata.get("nbgrader", {}).get("grade")
    ]


def without(region, source):
    return re.sub(rf" *### BEGIN {region}\n.*?### END {region}", "", source, flags=re.S)


def run(*cells):
    """Run cells in a new namespace, and give what the check found."""
    namespace = {}
    for cell in cells:
        exec(cell, namespace)
    return namespace["check"].feedback


each_set = pytest.mark.parametrize("path", SETS, ids=lambda path: path.stem)
each_exercise = pytest.mark.parametrize(
    "exercise", [exercise for path in SETS for exercise in exercises_in(path)], ids=lambda e: e.number
)


@each_set
def test_a_set_has_ten_exercises_with_points_and_hints(path):
    exercises = exercises_in(path)
    assert len(exercises) >= 10
    for exercise in exercises:
        assert re.match(rf"## {exercise.number} .* \({exercise.points} points?\)\n", exercise.text)
        assert "<summary>Hint" in exercise.text


@each_set
def test_half_the_points_need_more_than_one_library_call(path):
    exercises = exercises_in(path)
    one_call = [exercise for exercise in exercises if "one-call" in exercise.test.metadata.get("tags", [])]
    standard = [e for e in exercises if re.search(rf"questions\.({'|'.join(TOPICS)})\(", e.test.source)]
    assert all(exercise in one_call for exercise in standard)
    assert 2 * sum(e.points for e in one_call) <= sum(e.points for e in exercises)


@each_set
def test_the_last_cell_adds_up_the_points_that_nbgrader_gives(path):
    last = nbformat.read(path, as_version=4).cells[-1].source
    listed = re.findall(r'"([\d.]+)": ([\d.]+)', last.partition("questions.progress(")[2])
    assert [(number, float(points)) for number, points in listed] == [
        (exercise.number, exercise.points) for exercise in exercises_in(path)
    ]


@each_exercise
def test_the_solution_passes_without_any_other_exercise(exercise, capsys):
    assert run(exercise.setup, exercise.answer, exercise.test.source).correct
    assert not capsys.readouterr().err


@each_exercise
def test_a_plausible_wrong_answer_is_rejected_on_its_merits(exercise):
    wrong = "\n".join(re.findall(r"# wrong: (.*)", exercise.answer))
    assert wrong
    feedback = run(exercise.setup, exercise.answer, wrong, without("HIDDEN TESTS", exercise.test.source))
    assert feedback.answered and not feedback.correct
    assert feedback.mistake not in ("unreadable", "error")
    with pytest.raises(questions.NotCorrect):
        run(exercise.setup, exercise.answer, wrong, exercise.test.source)


@each_exercise
def test_a_blank_answer_is_met_calmly_and_earns_nothing_whatever_is_rebound(exercise):
    names = [*dir(builtins), "questions", "check", "np", "sympy", "MarkovChain"]
    rebinding = "\n".join(
        f"{name} = lambda *_, **__: 1" for name in names if name.islower() and name[0] != "_"
    )
    blank = (exercise.setup, without("SOLUTION", exercise.answer), rebinding, "MarkovChain = None")
    assert not run(*blank, without("HIDDEN TESTS", exercise.test.source)).answered
    with pytest.raises(questions.NotCorrect):
        run(*blank, exercise.test.source)
