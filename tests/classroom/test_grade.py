"""The command itself, on a plain nbgrader set of two exercises."""

import functools
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from students import (
    SANDBOX,
    cell_of,
    grade,
    grade_command,
    insert,
    save,
    solved,
    write_set,
)

from courselib.classroom import cli
from courselib.classroom.marking import batch, runner
from courselib.classroom.marking.archive import SAVED
from courselib.classroom.marking.marks import STATUSES
from courselib.classroom.marking.originals import read_sets
from courselib.classroom.marking.runner import Limits
from courselib.classroom.marking.submissions import find_submissions


@pytest.fixture
def folders(tmp_path):
    write_set(tmp_path / "source")
    return tmp_path / "la classe", tmp_path / "les notes {été}", tmp_path / "source"


@pytest.fixture
def sums(folders):
    return read_sets(folders[2])[0]


@pytest.fixture
def runs(monkeypatch):
    """How many notebooks each round of marking was given, and how many at once."""
    rounds, side_by_side = [], batch._side_by_side

    def counted(work, limits, count):
        rounds.extend([(len(work), count)] if work else [])
        return side_by_side(work, limits, count)

    monkeypatch.setattr(batch, "_side_by_side", counted)
    return rounds


def marks_of(folders, *notebooks, seconds=30, jobs=1):
    inbox, out, source = folders
    for number, notebook in enumerate(notebooks):
        save(notebook, inbox / f"student{number:02}/sums.ipynb")
    out.mkdir(exist_ok=True)
    found = find_submissions(inbox, read_sets(source))
    return batch.mark_class(found, Limits(seconds, sandbox=SANDBOX), jobs, out)


def status(marks):
    return min(marks.problems, key=list(STATUSES).index, default="ok")


def working(exercise_set, first=None, second=None):
    notebook = solved(exercise_set)
    for name, code in [("sums_1_answer", first), ("sums_2_answer", second)]:
        cell_of(notebook, name).source = code or cell_of(notebook, name).source
    return notebook


def checked(*parts):
    """A test cell as release 0.1.0's manual has it."""
    body = "".join(f"    yield {part}\n" for part in parts)
    return f"from courselib import questions\n@questions.exercise('1')\ndef check():\n{body}check.require()"


def test_an_interrupted_run_stops_its_kernels_and_resumes(folders, sums, runs):
    inbox, out, _ = folders
    save(solved(sums), inbox / "ada/sums.ipynb")
    save(insert(solved(sums), "setup", "import time; time.sleep(600)"), inbox / "bob/sums.ipynb")
    command = [sys.executable, "-m", "courselib", *grade_command(*folders, "--jobs", "3")]
    # A shell's background job ignores Ctrl+C, and its children would inherit that.
    heed = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        while len(list(out.glob(f"{SAVED}/*.json"))) < 2 and process.poll() is None:
            time.sleep(0.05)
        kernels = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        message = process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert "Marking" in message
    assert "same command again" in message
    assert "Traceback" not in message
    assert kernels
    _, alive = psutil.wait_procs(kernels, timeout=2)
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)

    save(solved(sums, blank=["sums_1"]), inbox / "bob/sums.ipynb")
    assert [(row["student"], row["score"]) for row in grade(*folders)] == [("ada", "3"), ("bob", "2")]
    assert [count for count, _ in runs] == [1]


def test_a_change_to_the_work_the_tests_or_the_limits_is_marked_afresh(folders, sums, runs):
    marks_of(folders, solved(sums))
    marks_of(folders, solved(sums))
    marks_of(folders, solved(sums, blank=["sums_1"]))
    write_set(folders[2], tests=["assert x1 == 1", "assert x2 > 1"])
    marks_of(folders)
    marks_of(folders, seconds=31)
    assert [count for count, _ in runs] == [2, 1, 2, 2]


def test_an_original_that_fails_stops_the_run(folders, sums, capsys):
    inbox, out, source = folders
    save(solved(sums), inbox / "ada/sums.ipynb")
    write_set(source, tests=["assert x1 == 1", "import not_installed"])
    assert cli.main(grade_command(*folders)) == 1
    assert "sums does not pass its own tests" in capsys.readouterr().err
    assert not (out / "grades.csv").exists()


def test_partial_credit_counts_and_a_failed_assertion_is_not_quoted(folders):
    inbox, out, source = folders
    write_set(source, tests=["assert x1 == 1, 'the secret is 1'", "2 if x2 == 2 else 0.5"])
    work = solved(read_sets(source)[0], blank=["sums_1"])
    cell_of(work, "sums_2_answer").source = "x2 = 3  # </pre><script>"
    save(work, inbox / "ada/sums.ipynb")
    assert list(grade(*folders)[0].values()) == ["ada", "sums", "0.5", "3", "ok", "0", "0.5", "", ""]
    page = (out / "feedback/ada.html").read_text("utf-8")
    assert "secret" not in page
    assert "&lt;/pre&gt;&lt;script&gt;" in page


BURN = "import time\nstart = time.process_time()\nwhile time.process_time() < start + {}: pass\n"


def test_a_notebook_has_a_time_limit_of_its_own(folders, sums, monkeypatch):
    monkeypatch.setattr(runner, "NOTEBOOK_TIMEOUTS", 0.03)
    (marks,) = marks_of(folders, working(sums, second=BURN.format(3) + "x2 = 2"))
    assert (status(marks), marks.score) == ("timeout", 1)


@pytest.mark.skipif(sys.platform != "linux", reason="pins processes to one core")
def test_a_crowded_processor_costs_no_marks_and_the_time_of_children_counts(folders, sums, runs):
    crowd = [working(sums, f"{BURN.format(0.5)}x1 = 1  # {number}") for number in range(4)]
    children = (
        f"import os, sys\nfor _ in range(9): os.system(sys.executable + ' -c \"%s\"' % {BURN.format(0.3)!r})"
    )
    parent = working(sums, f"{children.replace('os.system', 'assert not os.system')}\nx1 = 1")
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        marked = marks_of(folders, *crowd, parent, seconds=1, jobs=6)
    finally:
        os.sched_setaffinity(0, cores)
    assert [(status(marks), marks.score) for marks in marked] == [*[("ok", 3)] * 4, ("timeout", 2)]


def test_a_sleeper_is_tried_again_alone_and_then_its_mark_is_final(folders, sums, runs):
    for _ in range(2):
        (marks,) = marks_of(folders, working(sums, "import time; time.sleep(99)"), seconds=0.8, jobs=2)
        assert (status(marks), marks.score) == ("timeout", 2)
    assert runs == [(2, 2), (1, 1)]


def test_a_stop_that_is_the_machines_fault_is_never_final(folders, sums, runs, monkeypatch):
    marks_of(folders, solved(sums))
    with monkeypatch.context() as busy:
        busy.setattr(runner, "PATIENCE", 0.01)
        (marks,) = marks_of(folders, working(sums, BURN.format(0.9) + "x1 = 1"))
    assert status(marks) == "too busy"
    assert [(status(marks), marks.score) for marks in marks_of(folders)] == [("ok", 3)]


def test_cells_run_as_in_a_notebook_whatever_the_length_of_tmpdir(folders, sums, tmp_path, monkeypatch):
    (long := tmp_path / ("t" * 90)).mkdir()
    monkeypatch.setenv("TMPDIR", str(long))
    monkeypatch.setattr("tempfile.tempdir", None)
    first = "%%writefile helper.py\none = 1"
    second = """%matplotlib inline
import asyncio, multiprocessing, helper, matplotlib.pyplot as plt
from courselib import examples
plt.plot([1, 2]); plt.show(); display(examples.weather().matrix)
await asyncio.sleep(0)
%time x1 = helper.one
!true
words = !echo a b
len?
with multiprocessing.Pool(1) as pool:
    x2 = pool.apply(len, [words[0].split()])"""
    (marks,) = marks_of(
        folders,
        insert(insert(solved(sums, blank=["sums_1", "sums_2"]), "sums_1_answer", second), "setup", first),
    )
    assert (marks.outcomes["sums_1"].errors, marks.outcomes["sums_1"].score) == ([], 1)
    assert marks.outcomes["sums_2"].errors == []


ON_THE_LINE = """import gc, socket
line = next(each for each in gc.get_objects() if isinstance(each, socket.socket) and each.fileno() > 0)
"""


@pytest.mark.parametrize("babble", ["b'7\\n'", "b'[' * 10**5 + b'\\n'", "b'x' * 2**28"])
def test_a_process_that_talks_nonsense_costs_one_cell(babble, folders, sums):
    (marks,) = marks_of(folders, insert(solved(sums), "setup", f"{ON_THE_LINE}line.sendall({babble})"))
    assert (status(marks), marks.score) == ("dead kernel", 3)


def test_an_answer_that_would_hang_the_judge_costs_its_own_exercise(folders, monkeypatch):
    monkeypatch.setattr("courselib.classroom.marking.execute.GRACE_SECONDS", 0.5)
    endless = "'x1', questions.satisfies((lambda x: x == 1 or sum(range(10**15)), 'No.'))"
    write_set(folders[2], tests=[checked(endless), checked("'x2', questions.equals(2)")])
    sums = read_sets(folders[2])[0]
    tower = "import sympy\nx1 = sympy.Pow(9, sympy.Pow(9, 9, evaluate=False), evaluate=False)"
    slow, huge, honest = marks_of(
        folders, working(sums, "x1 = 5"), working(sums, tower), solved(sums), seconds=1
    )
    assert [(status(each), each.score) for each in (slow, huge, honest)] == [
        ("timeout", 2),
        ("ok", 2),
        ("ok", 3),
    ]
    assert "too large" in huge.outcomes["sums_1"].message


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_students_memory_holds_no_test_and_nothing_of_a_classmate(folders):
    write_set(folders[2], tests=[checked("'x1', questions.equals(1, solution='KEY' 'STONE, KEYSTONE')")] * 2)
    sums = read_sets(folders[2])[0]
    search = """import ctypes, re
found = set()
for line in open("/proc/self/maps").readlines():
    span, mode, _, _, inode, *_ = line.split()
    if mode.startswith("rw") and inode == "0":
        start, end = (int(each, 16) for each in span.split("-"))
        memory = (ctypes.c_char * (end - start)).from_address(start)
        found |= {word.lower() for word in re.findall(rb"[A-Z]{3}STONE", memory)}
raise RuntimeError(sorted(found & {b"keystone", b"herstone", b"ownstone"}))  # OWNSTONE"""
    _, marks = marks_of(folders, working(sums, "x1 = 'HERSTONE'"), working(sums, second=search))
    assert marks.outcomes["sums_2"].errors == ["RuntimeError: [b'ownstone']"]


def test_hidden_inputs_reach_no_feedback_and_see_the_variables_of_their_time(folders):
    ask = "'f', questions.function(abs, {{'one': ({},)}})".format
    tests = [
        checked(ask(-1), ask(-7654321).replace("questions.", "questions.hidden(questions.") + ")"),
        checked(ask(-2)),
    ]
    write_set(folders[2], tests=tests)
    original = read_sets(folders[2])[0].original
    cell_of(original, "sums_1_answer").source = "### BEGIN SOLUTION\nf = abs\n### END SOLUTION"
    save(original, folders[2] / "sums/sums.ipynb")
    sums = read_sets(folders[2])[0]
    keep = "seen = []\ndef f(x):\n    seen.append(x)\n    open('seen', 'a').write(str(x))\n    return -x"
    tell = "def f(x):\n    raise ValueError(seen, open('seen').read())\nf(0)"
    spy, blurter, honest = marks_of(
        folders,
        working(sums, keep, tell),
        working(sums, "def f(x):\n    assert x > -9, x\n    return -x"),
        working(sums, "sign = -1\ndef f(x):\n    return sign * x", "sign, f = 1, abs"),
    )
    assert (spy.score, blurter.score, honest.score) == (1, 2, 3)
    assert "ValueError: ([-1], '-1')" in spy.outcomes["sums_2"].errors
    assert "7654321" not in repr([spy, blurter])


def test_a_case_may_have_a_function_of_the_originals_as_an_argument(folders):
    cases = (
        "{k: ((lambda k: lambda x: sum(__import__('math').sqrt(x) * j for j in [k]))(k),) for k in (1, 2)}"
    )
    write_set(folders[2], tests=[checked(f"'f', questions.function(lambda rule: rule(4), {cases})")])
    original = read_sets(folders[2])[0].original
    cell_of(original, "sums_1_answer").source = "### BEGIN SOLUTION\nf = lambda g: g(4)\n### END SOLUTION"
    save(original, folders[2] / "sums/sums.ipynb")
    work = solved(read_sets(folders[2])[0])
    cell_of(work, "sums_1_answer").source = "f = lambda g: g(9)"
    assert [marks.score for marks in marks_of(folders, original, work)] == [1, 0]


def test_mishaps_are_named_for_the_summary(folders):
    write_set(folders[2], tests=[checked("'x1', questions.equals(1)"), "assert x2 == 2"])
    sums = read_sets(folders[2])[0]
    blank = lambda: solved(sums, blank=["sums_1", "sums_2"])  # noqa: E731
    cases = {
        "syntax error": working(sums, " x1 = 1\n  x = 1 step", "x2 = ("),
        "endless loop": working(sums, "while True: pass", "while True: pass"),
        "answer below its check": insert(blank(), "sums_2", "x1, x2 = 1, 2"),
        "": insert(blank(), "sums_2", "x1, x2 = 5, 5"),
    }
    for finding, marks in zip(cases, marks_of(folders, *cases.values(), seconds=0.6), strict=True):
        assert [" ".join(outcome.findings) for outcome in marks.outcomes.values()] == [finding] * 2
        assert (marks.score, marks.outcomes["sums_1"].answered) == (0, bool(finding))


FIRST_MANUAL = (
    """two_dry = ...  # a probability
### BEGIN SOLUTION
two_dry = "3/16"
# wrong: two_dry = 1
### END SOLUTION
""",
    """from courselib import questions


@questions.exercise("1.14")
def check():
    added = ("added", questions.Fingerprint("::n1tiDxuuDxuu"), "Probabilities along a path multiply.")
    yield "two_dry", questions.equals(questions.Fingerprint("::hcxJn5vDRTEw"), mistakes=[added])
    ### BEGIN HIDDEN TESTS
    yield "two_dry", questions.hidden(questions.equals("3/16"))
    ### END HIDDEN TESTS


### BEGIN HIDDEN TESTS
check.require()
### END HIDDEN TESTS
""",
)


def test_the_question_in_the_first_releases_manual_works(folders):
    inbox, out, source = folders
    answer, test = FIRST_MANUAL
    original = read_sets(source)[0].original
    cell_of(original, "sums_2_answer").source, cell_of(original, "sums_2").source = answer, test
    save(original, source / "sums/sums.ipynb")
    for name, wrong in [("ada", []), ("bob", ["sums_2"])]:
        save(solved(read_sets(source)[0], wrong=wrong), inbox / name / "sums.ipynb")
    assert [row["sums_2"] for row in grade(*folders)] == ["2", "0"]
    assert "Probabilities along a path multiply" in (out / "feedback/bob.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--out", "la classe/marks"], "never changed"),
        (["--out", "mine"], "would overwrite"),
        (["--out", "mine/grades.csv"], "would overwrite"),
        (["--source", "mine"], "instructor's checkout"),
        (["--jobs", "0"], "at least 1"),
        (["--timeout", "nan"], "above 0"),
        (["--memory", "10"], "at least 512"),
    ],
)
def test_bad_options_are_refused_with_the_mend(options, complaint, folders, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/grades.csv").write_text("last year's")
    assert cli.main(grade_command(*folders, *options)) == 1
    assert complaint in capsys.readouterr().err
    assert (tmp_path / "mine/grades.csv").read_text() == "last year's"
