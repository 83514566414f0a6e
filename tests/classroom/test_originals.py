"""Every exercise set, marked by courselib and by stock nbgrader."""

import os
import random
import subprocess
import sys
import sysconfig

import nbformat
import numpy as np
import pytest
from nbgrader.api import Gradebook
from students import CHECKOUT, SOURCE, automatic_points, cell_of, grade, run_notebook, save, solved, spelled

from courselib.classroom import cli
from courselib.classroom.marking.originals import read_sets
from courselib.questions.exercises import RESULTS
from courselib.questions.forms import Layout, form_of

OLD = CHECKOUT / "tests/classroom/from_0_1_0"
SETS = read_sets(SOURCE)


each_set = pytest.mark.parametrize("exercise_set", SETS, ids=lambda each: f"set{each.name[:2]}")


@each_set
def test_the_original_scores_full_marks_and_the_blank_nothing(exercise_set, tmp_path):
    save(exercise_set.released, tmp_path / "in/blank.ipynb")
    save(exercise_set.original, tmp_path / "in/original.ipynb")
    rows = grade(tmp_path / "in", tmp_path / "marks", SOURCE)
    assert [(row["assignment"], row["status"], float(row["score"])) for row in rows] == [
        (exercise_set.name, "ok", 0),
        (exercise_set.name, "ok", automatic_points(exercise_set)),
    ]


def forms_of(answer, states):
    """Ways to write an answer: as source that is right, and as source that may be anything."""
    right, other = (
        [spelled(answer)],
        ["...", "None", "object()", "float('nan')", "[]", "'1/0'", f"[{spelled(answer)}]"],
    )
    if form_of(answer) != "numbers":
        return right, [*other, f"tuple({spelled(answer)})"]
    layout = Layout.of(answer)
    entries = np.array([entry.value for entry in layout.read(answer)]).reshape(layout.shape)

    def written(change):
        return spelled(np.vectorize(change, otypes=[object])(entries))

    if not all(entry.is_Rational for entry in entries.flat):
        return [*right, written(lambda x: x.expand())], [*other, written(lambda x: x.evalf(3)), written(str)]
    exact, floats = written(lambda x: x), written(float)
    right += [
        floats,
        f"np.array({floats})",
        written(lambda x: int(x) if x.is_Integer else float(f"{float(x):.3g}")),
    ]
    right += [f"np.vectorize(Fraction, otypes=[object])({written(str)}).tolist()", f"sympy.S({written(str)})"]
    other += [
        written(lambda x: float(f"{float(x):.2g}")),
        written(lambda x: float(x) * 1.004),
        f"np.float32({floats})",
    ]
    if states and len(layout.shape) == 1:
        right += [f"dict(reversed(list(zip({states!r}, {exact}))))", f"pd.Series({floats}, {states!r})[::-1]"]
    elif layout.shape:
        other += [f"pd.DataFrame({floats})", f"sympy.Matrix({written(str)})", f"np.transpose({floats})"]
    return right, other


@each_set
def test_the_notebooks_verdict_is_the_mark_for_every_exercise_and_form_of_answer(exercise_set, tmp_path):
    options, rng = {}, random.Random(exercise_set.name)
    for name, *_ in exercise_set.exercises:
        version = exercise_set.edition.version_for(exercise_set.edition.definitions[name], "")
        for variable, task in version.check.parts:
            if not callable(solution := version.namespace[variable]) or hasattr(solution, "free_symbols"):
                answer = getattr(task, "answer", solution)
                answer = solution if task.kind in ("communicating_classes", "satisfies") else answer
                states = getattr(task, "arguments", {}).get("states") or getattr(answer, "states", None)
                try:
                    right, other = forms_of(answer, list(states or ()))
                except ValueError:  # a list of states, or of groups
                    right, other = [spelled(answer)], ["...", f"{spelled(answer)}[1:]"]
                if not hasattr(task, "answer"):  # a construction may need exact entries
                    right, other = right[:1], right[1:] + other
                other += [spelled(each.answer) for each in getattr(task, "mistakes", ())[:3]]
                forms = [(source, source in right) for source in right + other]
                options[name, variable] = rng.sample(forms, len(forms))
    shares = {}
    for turn in range(max(map(len, options.values()))):
        notebook, is_right = (
            nbformat.from_dict(solved(exercise_set, blank=[*exercise_set.edition.definitions])),
            {},
        )
        cell_of(notebook, "checks").source += "\nimport pandas as pd\nfrom fractions import Fraction"
        for (name, variable), forms in options.items():
            source, must_pass = forms[turn % len(forms)]
            cell_of(notebook, f"{name}_answer").source += f"\n{variable} = {source}"
            is_right[name] = is_right.get(name, True) and must_pass
        run_notebook(notebook)
        shares[f"s{turn}"] = {name: RESULTS[title.split()[0]] for name, title, *_ in exercise_set.exercises}
        assert [
            (name, shares[f"s{turn}"][name])
            for name in is_right
            if is_right[name] > shares[f"s{turn}"][name].share
        ] == []
        save(notebook, tmp_path / "in" / f"s{turn}.ipynb")
    rows = grade(tmp_path / "in", tmp_path / "marks", SOURCE)
    assert len(rows) == len(shares)
    for row in rows:
        for name, _, points, *_ in exercise_set.exercises:
            assert float(row[name]) == pytest.approx(
                points * shares[row["student"]][name].share, abs=0.005
            ), name


def test_a_notebook_answered_under_0_1_0_keeps_its_marks_and_a_new_one_meets_more_inputs(tmp_path):
    old = nbformat.read(OLD / "answered.ipynb", as_version=4)  # 0.1.0 gave it 33, with a wrong `forecast`
    new = solved(SETS[0])
    cell_of(new, "01_06_forecast_bug_answer").source = cell_of(old, "01_06_forecast_bug_answer").source
    save(old, tmp_path / "in/a.ipynb")
    save(new, tmp_path / "in/b.ipynb")
    rows = grade(tmp_path / "in", tmp_path / "marks", SOURCE)
    assert [(row["status"], row["score"]) for row in rows] == [("ok", "33"), ("ok", "31")]


def test_a_notebook_from_0_1_0_is_another_version_once_a_given_has_changed(tmp_path):
    text = (SOURCE / SETS[0].name / f"{SETS[0].name}.ipynb").read_text("utf-8")
    edited = nbformat.reads(text.replace('rain = given(\\"1/3', 'rain = given(\\"1/4'), as_version=4)
    save(edited, tmp_path / "source/basics/basics.ipynb")
    (row,) = grade(OLD / "answered.ipynb", tmp_path / "marks", tmp_path / "source")
    assert (row["status"], row["score"]) == ("other version", "30")


def test_an_original_from_0_1_0_still_marks_and_its_parts_share_the_points(tmp_path):
    (absorbing,) = read_sets(OLD / "source")
    save(solved(absorbing, wrong=["04_03_no_deadline", "04_07_times_bug"]), tmp_path / "ada.ipynb")
    (row,) = grade(tmp_path / "ada.ipynb", tmp_path / "marks", OLD / "source")
    assert [row[each.name] for each in absorbing.exercises] == ["2", "1", "0"]


def test_stock_nbgrader_releases_and_marks_exported_originals(tmp_path, monkeypatch):
    # nbgrader runs alembic from PATH, so it needs the environment activated.
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    assert cli.main(["release", "5", "--source", str(SOURCE), "--nbgrader", str(tmp_path / "source")]) == 0
    expected = {}
    words = ["homework", "week1", "--personal", "--exercises", "1.5", "1.6", "1.12", "1.A", "--out"]
    assert cli.main([*words, str(week := tmp_path / "week")]) == 0
    assert (
        cli.main(["release", "--source", str(week / "source"), "--nbgrader", str(tmp_path / "source")]) == 0
    )
    for each in (SETS[4], *read_sets(week / "source")):
        wrong = [exercise.name for exercise in each.exercises[::3]]
        save(
            solved(each, wrong, student="ada"), tmp_path / "submitted/ada" / each.name / f"{each.name}.ipynb"
        )
        expected[each.name] = {name: 0 if name in wrong else points for name, _, points, *_ in each.exercises}
    for command in ("generate_assignment", "autograde"):
        run = subprocess.run(
            [sys.executable, "-m", "nbgrader", command, "*"], cwd=tmp_path, capture_output=True
        )
        assert run.returncode == 0, run.stderr
    with Gradebook(f"sqlite:///{tmp_path / 'gradebook.db'}") as book:
        for name, scores in expected.items():
            grades = book.find_submission_notebook(name, name, "ada").grades
            assert {grade.name: grade.score for grade in grades if grade.name in scores} == scores
