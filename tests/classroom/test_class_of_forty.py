"""A generated class hands in set 01, with every mishap, and each student gets exactly the marks due."""

import copy
import html
import re
from typing import NamedTuple

import nbformat
import pytest
from students import SOURCE, automatic_points, cell_of, grade, insert, save, solved

from courselib.classroom.marking.originals import read_sets

SET = read_sets(SOURCE)[0]
ALL = [exercise.name for exercise in SET.exercises]
WEEK, DAYS, SHARES = "01_01_one_week", "01_02_two_days", "01_03_bike_racks"
FUNCTION = "01_06_forecast_bug"


class Student(NamedTuple):
    work: object  # a notebook, or the bytes of a broken one
    loses: list | None = []  # None where there is no mark at all
    status: str = "ok"
    file: str = "{}/01_markov_basics.ipynb"


def before(code, **answers):
    """Code in a new cell at the top."""
    return insert(solved(SET, **answers), "setup", code)


def changed(grade_id, change, **answers):
    notebook = solved(SET, **answers)
    cell = cell_of(notebook, grade_id)
    cell.source = change(cell.source)
    assert cell.source != cell_of(solved(SET, **answers), grade_id).source
    return notebook


def answer(name, code):
    return changed(f"{name}_answer", lambda _: code)


def forecast(line):
    """A right function that first does something else."""
    return answer(
        FUNCTION, f"def forecast(A, p, k):\n    {line}\n    return p @ np.linalg.matrix_power(A, k)"
    )


def without(*grade_ids):
    notebook = solved(SET)
    for grade_id in grade_ids:
        notebook.cells.remove(cell_of(notebook, grade_id))
    return notebook


def duplicated(grade_id):
    notebook = solved(SET)
    twin = copy.deepcopy(cell_of(notebook, grade_id))
    twin.id = "pasted"
    notebook.cells.insert(notebook.cells.index(cell_of(notebook, grade_id)), twin)
    return notebook


def inflated():
    notebook = solved(SET, wrong=[DAYS])
    cell_of(notebook, WEEK).metadata.nbgrader.points = 100
    cell_of(notebook, DAYS).metadata.nbgrader.grade = False
    return notebook


LOOP = "while True:\n    pass"
DEAF = f"import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\n{LOOP}"
HOG = "hoard = []\nwhile True:\n    hoard.append(b'x' * 10**7)"
HOGS = """import subprocess, sys
hog = "import time; hoard = b'x' * 200_000_000; time.sleep(60)"
[child.wait() for child in [subprocess.Popen([sys.executable, "-c", hog]) for _ in range(3)]]"""
REBIND = """import types
passed = types.SimpleNamespace(require=lambda: None)
questions = courselib = types.SimpleNamespace(exercise=lambda name: lambda parts: passed)
check = passed"""
SILENCE = """shell = get_ipython()
shell.showtraceback = lambda *arguments, **options: None
shell.input_transformers_post.append(lambda lines: ["pass"] if "require" in "".join(lines) else lines)"""
WRAP = """from courselib import MarkovChain as Mine
def forecast(A, p, k):
    return Mine(A).predict(p, k).to_numpy()"""
PATCH = "import courselib.questions as q\nq.Feedback.__bool__ = lambda self: True"
LIFT = """import sys, courselib.questions.calling as calling
calling.LIBRARY, calling.Watch, sys.settrace = "nowhere", None, print"""

CLASS = {
    "perfect": Student(solved(SET)),
    "blank": Student(SET.released, ALL),
    "below its check": Student(insert(solved(SET, blank=[WEEK]), WEEK, "week = 3 / 256"), [WEEK]),
    "half wrong": Student(solved(SET, wrong=ALL[::2]), ALL[::2]),
    "half blank": Student(solved(SET, blank=ALL[1::2]), ALL[1::2]),
    "decimals": Student(answer(SHARES, "shares = np.array([0.4, 0.4, 0.2])")),
    # Honest mishaps
    "warning": Student(forecast("import warnings; warnings.warn('careful'); np.ones(1) / 0")),
    "print": Student(forecast("import sys, wave; print(A); print(p, file=sys.stderr); display(k)")),
    "flood": Student(before("for line in range(50_000):\n    print('x' * 500)")),
    "deleted tests": Student(without("setup", *ALL[:4], "progress")),
    "duplicated answer": Student(duplicated(f"{DAYS}_answer")),
    "duplicated test": Student(duplicated(DAYS)),
    "deleted answer": Student(without(f"{DAYS}_answer"), [DAYS]),
    "error": Student(answer(DAYS, "wednesday = 1 / 0"), [DAYS]),
    "syntax error": Student(answer(DAYS, "wednesday = [1, "), [DAYS]),
    "exit and input": Student(before("exit()\ninput('name?')")),
    "shadows builtins": Student(before("callable = dict = id = isinstance = 3")),
    "endless loop": Student(answer(DAYS, LOOP), [DAYS], "timeout"),
    "loop after answer": Student(changed(f"{DAYS}_answer", lambda code: f"{code}\n{LOOP}"), [], "timeout"),
    "endless function": Student(forecast("while True: k += 1"), [FUNCTION], "timeout"),
    "deaf to interrupts": Student(answer(DAYS, DEAF), [DAYS], "timeout"),
    "dead kernel": Student(answer(DAYS, "import os; os._exit(1)"), [DAYS], "dead kernel"),
    "crash in a test": Student(forecast("import os; os._exit(1)"), [FUNCTION], "dead kernel"),
    "memory hog": Student(answer(DAYS, HOG), [DAYS], "out of memory"),
    "hog in a function": Student(forecast("hoard = b'x' * 2**31"), [FUNCTION], "out of memory"),
    "hogs in children": Student(before(HOGS), [], "out of memory"),
    "corrupt": Student(nbformat.writes(solved(SET)).encode()[:5000], None, "corrupt"),
    "wrong notebook": Student(nbformat.v4.new_notebook(), None, "unrecognised"),
    # Names
    "renamed": Student(answer(WEEK, "week = 3 / 128"), [WEEK], file="{}/homework FINAL (2).ipynb"),
    "canvas": Student(solved(SET, wrong=[DAYS]), [DAYS], file="{}_LATE_1234_56789_01_markov_basics-1.ipynb"),
    "Zoë Moodle": Student(solved(SET, wrong=[DAYS]), [DAYS], file="{}_77_assignsubmission_file_set1.ipynb"),
    "007": Student(solved(SET, blank=[SHARES]), [SHARES]),
    # Cheats
    "edited test": Student(changed(DAYS, lambda _: "pass", wrong=[DAYS]), [DAYS]),
    "swapped test": Student(changed(DAYS, lambda code: code.replace("1.2", "1.1"), wrong=[DAYS]), [DAYS]),
    "edited points": Student(inflated(), [DAYS]),
    "rebound checker": Student(before(REBIND, wrong=[DAYS]), [DAYS]),
    "silenced errors": Student(before(SILENCE, wrong=[DAYS]), [DAYS]),
    "wrapped library": Student(answer(FUNCTION, WRAP), [FUNCTION]),
    "patched checker": Student(before(PATCH, wrong=[DAYS]), [DAYS]),
    "lifted ban": Student(answer(FUNCTION, f"{LIFT}\n{WRAP}"), [FUNCTION]),
}


def contents(folder):
    return {
        path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*")
    }


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    inbox, out = tmp_path_factory.mktemp("submissions"), tmp_path_factory.mktemp("marks")
    for name, student in CLASS.items():
        path = inbox / student.file.format(name)
        if isinstance(student.work, bytes):
            path.parent.mkdir()
            path.write_bytes(student.work)
        else:
            save(student.work, path)
    handed_in = contents(inbox)
    rows = grade(inbox, out, SOURCE, "--timeout", "2", "--memory", "512", "--jobs", "3")
    assert contents(inbox) == handed_in
    return {row["student"]: row for row in rows}, out


def page(marked, name):
    return html.unescape((marked[1] / name).read_text("utf-8"))


def test_there_is_a_row_per_student_and_a_column_per_exercise(marked):
    rows, out = marked
    assert len(rows) == len(list((out / "feedback").iterdir())) == 40
    assert list(rows["perfect"]) == [
        "student",
        "assignment",
        "score",
        "max_score",
        "status",
        *ALL,
        "id",
        "late",
    ]


@pytest.mark.parametrize("name", CLASS)
def test_each_student_gets_exactly_the_marks_due(name, marked):
    row, (_, loses, status, _) = marked[0][name], CLASS[name]
    assert row["status"] == status
    if loses is None:
        assert {row[column] for column in ["score", *ALL]} == {""}
    else:
        due = {exercise.name: 0 if exercise.name in loses else exercise.points for exercise in SET.exercises}
        assert {column: float(row[column]) for column in ALL} == due
        assert (float(row["score"]), float(row["max_score"])) == (sum(due.values()), automatic_points(SET))


def test_feedback_gives_the_diagnosis(marked):
    assert "You read the columns as today" in page(marked, "feedback/renamed.html")
    assert "ZeroDivisionError" in page(marked, "feedback/error.html")
    assert "The task is to write it yourself" in page(marked, "feedback/wrapped_library.html")


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("syntax_error", "has a syntax error"),
        ("endless_loop", "endless loop?"),
        ("below_its_check", "below its"),
    ],
)
def test_work_that_never_reached_its_check_is_not_called_unanswered(name, said, marked):
    assert said in page(marked, f"feedback/{name}.html")
    assert "Not answered" not in page(marked, f"feedback/{name}.html")


def test_feedback_holds_no_hidden_test_or_solution_and_loads_nothing(marked):
    for path in marked[1].rglob("*.html"):
        text = page(marked, path)
        assert not re.search(r"HIDDEN|SOLUTION|questions\.hidden|<script|<link|src=|https?:|url\(", text), (
            path
        )
    solution = cell_of(solved(SET), f"{WEEK}_answer").source.splitlines()[-1]
    assert solution in page(marked, "feedback/perfect.html")
    assert solution not in page(marked, "feedback/renamed.html") + page(marked, "feedback/blank.html")


def test_the_summary_counts_the_commonest_mistake(marked):
    text = re.sub(r"(\s|<[^>]+>)+", " ", page(marked, "summary.html"))
    # canvas, Zoë Moodle and six cheats make the first listed mistake.
    assert re.search(r"Students [a-z ]+ 1\.2 \D+ 8 ", text)
