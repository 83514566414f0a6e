"""An instructor's homework, from the picking of exercises to the marks and the solutions."""

import copy
import re

import nbformat
import pytest
from nbformat import v4
from students import (
    CHECKOUT,
    SOURCE,
    automatic_points,
    cell_of,
    grade,
    grade_command,
    own_source,
    run_notebook,
    save,
    solved,
)

from courselib.classroom import cli, solutions
from courselib.classroom.authoring.code import behind, needs, statements
from courselib.classroom.authoring.definitions import sections
from courselib.classroom.homework import _splice
from courselib.classroom.marking.assemble import Cell, stated_id
from courselib.classroom.marking.originals import find_originals, read_sets
from courselib.classroom.notebooks import read_notebook
from courselib.questions import handout

PICKS = ["1.2", "1.5=4", "1.11", "1.6", "20.1", "1.A"]
CLASS = [f"s{number:02}" for number in range(40)]


def homework(out, *words):
    return cli.main(["homework", "week1", "--out", str(out), *map(str, words)])


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    folder = tmp_path_factory.mktemp("week")
    assert homework(folder, "--personal", "--source", own_source(folder / "mine"), "--exercises", *PICKS) == 0
    return folder


def test_a_class_with_its_own_numbers_gets_full_marks_and_a_copier_does_not(week, tmp_path):
    (work,) = read_sets(week / "source")
    for student in CLASS:
        notebook = solved(work, student=student)
        cell_of(notebook, "student_id").source = f'student_id = " {student.upper()[0]} {student[1:]}"  # me'
        save(notebook, tmp_path / "in" / f"{student}.ipynb")
    copied = solved(work, student=CLASS[0])
    cell_of(copied, "student_id").source = 'student_id = "copier"'
    save(copied, tmp_path / "in/copier.ipynb")
    rows = {row["student"]: row for row in grade(tmp_path / "in", tmp_path / "marks", week / "source")}
    assert {float(rows[student]["score"]) for student in CLASS} == {2 + 4 + 3 + 2 + 2}
    assert float(rows["copier"]["score"]) < 13
    assert [(each.title, each.points) for each in work.written] == [("1.A Powers stay stochastic", 3)]


def test_classmates_differ_on_nearly_every_exercise(week):
    (work,) = read_sets(week / "source")
    varying = [each for each in work.edition.definitions.values() if each.varies]
    texts = [[work.edition.sealed_for(each, student)["text"] for each in varying] for student in CLASS]
    shared = [
        a == b for i, one in enumerate(texts) for two in texts[:i] for a, b in zip(one, two, strict=True)
    ]
    assert len(varying) == 4 and sum(shared) < len(shared) / 10


def test_the_text_and_the_starting_code_follow_the_id(week, monkeypatch):
    shown = []
    monkeypatch.setattr("IPython.display.display", lambda what, **_: shown.append(getattr(what, "data", "")))
    notebook, seen = nbformat.read(week / "week1.ipynb", as_version=4), set()
    for student in CLASS[:8]:
        cell_of(notebook, "student_id").source = f"student_id = {student!r}"
        stays = run_notebook(notebook)["stays"]
        assert f"with probability {stays}. Today" in [text for text in shown if "dry day" in text][-1]
        seen.add(stays)
    assert len(seen) > 1


def test_the_hand_out_holds_no_solution(week):
    text = (week / "week1.ipynb").read_text("utf-8")
    sealed = repr(handout.unpack(re.search(r'questions\.load\(\\"(.*?)\\"', text)[1]))
    for secret in ("stays**2", "1 - rain", "p = p @ A", "chain_family", "x / pi[0]", "by induction"):
        assert secret in (week / "source/week1/week1.ipynb").read_text("utf-8")
        assert secret.replace(" ", "") not in (text + sealed).replace(" ", "")
    assert "predict(commute" not in sealed and "MarkovChain(habits" not in sealed


def test_solutions_are_a_students_own_and_earn_full_marks(week, tmp_path):
    words = ["solutions", "--source", str(week / "source"), "--student", "Ada L", "--out"]
    assert cli.main([*words, str(tmp_path / "ada")]) == 0
    notebook = nbformat.read(tmp_path / "ada/week1.ipynb", as_version=4)
    text = nbformat.writes(notebook)
    assert "13 of 13 points" in text and "by induction" in text
    assert not re.search(r"### (BEGIN|END)|= \.\.\.|\{\{ ", text)
    (row,) = grade(tmp_path / "ada/week1.ipynb", tmp_path / "marks", week / "source")
    assert float(row["score"]) == 13 and row["status"] != "other version"
    before = (week / "week1.ipynb").read_bytes()
    assert cli.main([*words, str(week)]) == 1  # it would replace the hand-out
    assert (week / "week1.ipynb").read_bytes() == before


def test_a_students_folder_gains_the_solutions_that_it_lacks(tmp_path, monkeypatch):
    monkeypatch.setattr(solutions, "shipped_source", lambda: own_source(tmp_path / "mine"))
    solutions.add_to(tmp_path)
    assert "3/4 * 3/4 = 9/16" in (path := tmp_path / "solutions/mine.ipynb").read_text("utf-8")
    path.write_text("my notes")
    solutions.add_to(tmp_path)
    assert path.read_text() == "my notes"


def test_rebuilding_keeps_the_secret_and_what_was_handed_out(tmp_path, capsys):
    words = ["--personal", "--source", own_source(tmp_path / "mine"), "--exercises", "20.1"]
    out, other = tmp_path / "out", tmp_path / "next year"
    assert homework(out, *words) == homework(other, *words) == 0
    first = (out / "week1.ipynb").read_bytes()
    assert homework(out, *words) == 0
    assert (out / "week1.ipynb").read_bytes() == first != (other / "week1.ipynb").read_bytes()
    (before,) = read_sets(out / "source")
    save(solved(before, student="ada"), tmp_path / "ada.ipynb")
    assert grade(tmp_path / "ada.ipynb", tmp_path / "marks", other / "source")[0]["status"] == "other version"

    assert homework(out, *words, "1.8") == 0
    assert "earlier-1" in capsys.readouterr().out
    assert (out / "earlier-1/week1.ipynb").read_bytes() == first
    (after,) = read_sets(out / "source")
    assert after.edition.versions["two_dry"] == before.edition.versions["two_dry"]
    assert grade(tmp_path / "ada.ipynb", tmp_path / "again", out / "earlier-1/source")[0]["score"] == "2"


def test_one_edit_changes_a_given_in_every_exercise_that_shares_it(tmp_path):
    original = nbformat.read(SOURCE / "01_markov_basics/01_markov_basics.ipynb", as_version=4)
    edited = copy.deepcopy(original)
    edited.cells[2].source = edited.cells[2].source.replace('["1/4", "3/4", 0]', '["1/37", "36/37", 0]')
    save(edited, tmp_path / "mine/basics/basics.ipynb")
    assert homework(tmp_path / "out", "--source", tmp_path / "mine", "--exercises", "1.3", "1.4") == 0
    (work,) = read_sets(tmp_path / "out/source")
    assert nbformat.writes(work.released).count("36/37") == 2
    assert nbformat.writes(work.notebook).count("36/37") == 1
    notebook = solved(work)
    cell_of(
        notebook, "01_03_bike_racks_answer"
    ).source = 'shares = {"walk": "2/43", "bus": "4/43", "bike": "37/43"}'
    cell_of(notebook, "01_04_looking_back_answer").source = 'cycled = "1/7"'  # last year's
    save(notebook, tmp_path / "ada.ipynb")
    (row,) = grade(tmp_path / "ada.ipynb", tmp_path / "marks", tmp_path / "out/source")
    assert (row["01_03_bike_racks"], row["01_04_looking_back"]) == ("2", "0")


def test_another_weeks_notebook_is_not_taken_for_this_one(week, tmp_path):
    assert homework(tmp_path / "out", "--personal", "--exercises", "1.8", "1.B") == 0
    (row,) = grade(tmp_path / "out/week1.ipynb", tmp_path / "marks", week / "source")
    assert row["status"] == "unrecognised"


def test_a_homework_is_not_marked_as_the_set_that_it_was_picked_from(week, tmp_path, capsys):
    notebook = nbformat.read(week / "week1.ipynb", as_version=4)
    notebook.cells = solved(read_sets(week / "source")[0], student="Ada").cells
    save(notebook, work := tmp_path / "ada.ipynb")
    (row,) = grade(work, tmp_path / "the marks", SOURCE)
    assert (row["status"], row["score"]) == ("unrecognised", "")
    assert "To mark the work on 'week1'" in capsys.readouterr().err
    assert cli.main(grade_command(work, tmp_path / "the marks", week)) == 1
    assert f"The originals are in {week / 'source'}." in capsys.readouterr().err
    (row,) = grade(work, tmp_path / "the marks", week / "source")
    assert row["score"] == "13"
    assert "numbers for the ID ada." in (tmp_path / "the marks/feedback/ada.html").read_text("utf-8")


def test_a_proof_typed_in_the_wrong_cell_is_not_scored_unseen(week, tmp_path):
    blank = nbformat.read(week / "week1.ipynb", as_version=4)
    cell_of(blank, "student_id").source = 'student_id = "ada"'
    in_question, in_comment = copy.deepcopy(blank), copy.deepcopy(blank)
    cell_of(in_question, "1_A_written_text").source += "\n\nBy magic."
    in_comment.cells.append(v4.new_code_cell("# By magic."))
    for name, notebook in {"blank": blank, "comment": in_comment, "question": in_question}.items():
        save(notebook, tmp_path / "in" / f"{name}.ipynb")
    rows = grade(tmp_path / "in", tmp_path / "marks", week / "source")
    assert [row["1_A_written"] for row in rows] == ["0", "", ""]
    assert "By magic." in (tmp_path / "marks/feedback/question.html").read_text("utf-8")


def test_two_homeworks_of_the_same_exercises_can_share_a_folder(tmp_path):
    for name in ("group a", "group b"):
        assert cli.main(["homework", name, "--exercises", "1.1", "--out", str(tmp_path / "out")]) == 0
    (row,) = grade(tmp_path / "out/group b.ipynb", tmp_path / "marks", tmp_path / "out/source")
    assert row["assignment"] == "group b"


def test_a_solution_keeps_no_blank_however_it_is_spaced(tmp_path):
    (mine,) = read_sets(own_source(tmp_path, ("two_dry = stays**2", "one, two_dry=stays, stays**2")))
    assert "..." not in cell_of(solutions.solve(mine, "ada"), "two_dry_answer").source


def test_an_exercise_for_homework_alone_is_checked_in_its_set_but_has_no_column(tmp_path):
    source = own_source(tmp_path / "mine", ("(2 points)", "(2 points in a homework)"))
    (mine,) = read_sets(source)
    assert mine.exercises == [] and "(no points)" in cell_of(mine.released, "two_dry_text").source
    assert 'questions.check("20.1")' in cell_of(mine.released, "two_dry").source
    assert homework(tmp_path / "out", "--source", source, "--exercises", "20.1") == 0
    assert automatic_points(read_sets(tmp_path / "out/source")[0]) == 2


def test_an_exercise_written_for_0_1_0_can_be_picked(tmp_path):
    old = CHECKOUT / "tests/classroom/from_0_1_0/source"
    assert homework(tmp_path, "--source", old, "--exercises", "4.3=5,", "1.8") == 0
    (work,) = read_sets(tmp_path / "source")
    save(solved(work), tmp_path / "ada.ipynb")
    assert grade(tmp_path / "ada.ipynb", tmp_path / "marks", tmp_path / "source")[0]["score"] == "7"


@pytest.mark.parametrize(
    ("picks", "complaint"),
    [
        ("1.99", "There is no exercise 1.99. That set has"),
        ("99.1", "needs --source"),
        ("1.1 1.1", "listed twice"),
        ("1.1=many", "number of points"),
        ("1.1=-1", "number of points"),
    ],
)
def test_a_bad_pick_writes_nothing(picks, complaint, tmp_path, capsys):
    assert homework(tmp_path / "out", "--exercises", *picks.split()) == 1
    assert complaint in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_notebook_of_the_same_name_is_not_replaced(tmp_path):
    save(v4.new_notebook(cells=[v4.new_code_cell("mine")]), tmp_path / "week1.ipynb")
    assert homework(tmp_path, "--exercises", "1.8") == 1
    assert "mine" in (tmp_path / "week1.ipynb").read_text()


@pytest.mark.parametrize(
    ("line", "student"),
    [
        ('student_id = " Ab 12"  # "mine"', "ab12"),
        ("student_id='O\\'Neil'", "o'neil"),
        ("student_id = 2026001", "2026001"),
        ("student_id = 00123 # me", "00123"),
        ("student_id = “ab12”", "ab12"),
        ("student_id = fred12", "fred12"),
        ("student_id = str(2026001)", "2026001"),
        ('student_id: str = f"ab12"', "ab12"),
        ('student_id = "AB12".lower(); name = "Ada"', "ab12"),
        ('student_id = "ab12"\nstudent_id == "x"', "ab12"),
        ('student_id = ""  # Type your ID', ""),
        ('student_id = ""\nstudent_id = "x"', "x"),
    ],
)
def test_an_id_is_read_as_it_was_meant(line, student):
    assert stated_id([Cell(line, True, "student_id", "")]) == student


@pytest.mark.parametrize("direction", [1, -1])
def test_an_exercise_takes_nothing_from_those_picked_before_it(direction):
    own = [each for path in find_originals(SOURCE) for each in sections(read_notebook(path).cells)]
    spliced = _splice("all", [(each, 1) for each in own[::direction]], personal=True)
    for before, after in zip(own[::direction], sections(spliced.cells), strict=True):
        code = [*before.definition.solution, *statements(before.definition.check_code(hidden=True))]
        used = [behind(needs(code), each.definition.code) for each in (before, after)]
        sources = [{each.source for each in part if "import " not in each.source} for part in used]
        assert sources[0] == sources[1], before.number


def test_a_loop_needs_only_what_it_reads_before_setting_it():
    loop = "for i in span:\n    step = i\n    if step:\n        best = step\n    total += best"
    assert needs(statements(loop)) == {"span", "best", "total"}
