"""The marks folder over several runs. A stand-in scores the notebooks: running them is tested elsewhere."""

import csv
import html
import io
import os
import re
import shutil
from pathlib import Path

import gradebooks
import openpyxl
import pytest
from gradebooks import as_text, canvas_export, import_into_canvas, import_into_moodle, moodle_worksheet
from hypothesis import given
from hypothesis import strategies as st
from nbformat import v4
from students import add_proof, cell_of, grade, grade_command, read_grades, save, solved, write_set

from courselib.classroom import cli
from courselib.classroom import grade as command
from courselib.classroom.marking.gradebook import Gradebook
from courselib.classroom.marking.marks import Marks, Outcome
from courselib.classroom.marking.originals import read_sets
from courselib.classroom.marking.reports import write_reports
from courselib.classroom.marking.roster import read_roster
from courselib.classroom.marking.tables import read_rows
from courselib.classroom.review import Desk
from courselib.engine.errors import ModelError

FIRST_RELEASE = Path(__file__).with_name("marks_of_first_release")


def score_by_reading(submissions, *_):
    def outcome(work, k):
        code = [cell.source for cell in work.cells if re.match(rf"x{k} = \.\.\.\n.", cell.source)]
        return Outcome(k if any(f"x{k} = {k}" in each for each in code) else 0, code=code)

    return [
        Marks({each.name: outcome(work, k) for k, each in enumerate(work.exercise_set.exercises, 1)})
        for work in submissions
    ]


class Week:
    def __init__(self, folder):
        self.folder, self.out, self.source = folder, folder / "marks", folder / "source"
        write_set(self.source)

    def hand_in(self, path, score=3, proof=None, note="", id=None, at=None):
        """The two exercises are worth 1 and 2, so the score says which are answered."""
        work = solved(read_sets(self.source)[-1], blank=[f"sums_{k}" for k in (1, 2) if not score & k])
        cell_of(work, "sums_1_answer").source += note
        if proof is not None:
            cell_of(work, "proof").source = proof
        if id is not None:
            work.cells.insert(0, v4.new_code_cell(f"student_id = {id!r}"))
        save(work, self.folder / path)
        if at:
            os.utime(self.folder / path, (at, at))

    def mark(self, inbox="in", *options, roster=None):
        if roster:
            (self.folder / "roster.csv").write_text(as_text(roster), encoding="utf-8", newline="")
            options += ("--roster", str(self.folder / "roster.csv"))
        grade(self.folder / inbox, self.out, self.source, *options)
        return self.rows()

    def rows(self):
        return {row["student"]: (row["score"], row["status"]) for row in read_grades(self.out)}

    def text(self, name="summary.html"):
        return html.unescape(re.sub(r"(\s|<[^>]+>)+", " ", (self.out / name).read_text("utf-8")))

    def pages(self):
        return sorted(path.stem for path in (self.out / "feedback").iterdir())

    def edit(self, name, student, **cells):
        """Change a row, and save the file as a German Excel does."""
        rows = list(csv.DictReader(io.StringIO((self.out / name).read_text("utf-8"))))
        own = next(
            (
                row
                for row in rows
                if row["student"] == student and cells.get("question", "") in (row.get("question"), "")
            ),
            None,
        )
        if own is None:
            rows.append(own := {"student": student})
        own |= cells
        header = list(dict.fromkeys([*(self.out / name).read_text("utf-8").split()[0].split(","), *cells]))
        table = [header] + [[row.get(column, "") for column in header] for row in rows]
        table = [
            [f"{float(c):g}".replace(".", ",") if re.fullmatch(r"[\d.]+", c) else c for c in r] for r in table
        ]
        (self.out / name).write_text(as_text(table, ";"), encoding="utf-8-sig", newline="")


@pytest.fixture
def week(tmp_path, monkeypatch):
    monkeypatch.setattr(command, "mark_class", score_by_reading)
    return Week(tmp_path)


CLASS = [
    ("Lovelace, Ada", 101, "0042"),
    ("Müller, Zoë", 102, "0043"),
    ("Li, Wei", 103, "44"),
    ("Li, Wei", 104, "45"),
]


def test_late_work_alone_keeps_everyone(week):
    week.hand_in("in/lovelaceada_101_9001_sums.ipynb", 1)
    week.mark()
    shutil.rmtree(week.folder / "in")
    week.hand_in("in/mullerzoe_LATE_102_9002_sums.ipynb", 1)
    week.mark()
    assert [list(row.values()) for row in read_grades(week.out)] == [
        ["lovelaceada", "sums", "1", "3", "ok", "1", "0", "101", ""],
        ["mullerzoe", "sums", "1", "3", "ok", "1", "0", "102", "yes"],
    ]
    assert (
        ",".join(read_grades(week.out)[0])
        == "student,assignment,score,max_score,status,sums_1,sums_2,id,late"
    )


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("ada_1_999_my long first name.ipynb", "ada_1_1000_a.ipynb"),
        ("HW_1_ada_attempt_2026-09-24-21-00-00_z.ipynb", "HW_1_ada_attempt_2026-10-01-08-00-00_a.ipynb"),
        ("7-5 - ada - Sep 24, 2026 1126 AM/a.ipynb", "7-5 - ada - Sep 24, 2026 126 PM/a.ipynb"),
        ("7-5 - ada - Sep 24, 2026 926 PM/a.ipynb", "7-5 - ada - Oct 1, 2026 805 AM/a.ipynb"),
        ("week1/ada/sums.ipynb", "late/ada/sums.ipynb"),
        ("ada/sums.ipynb", "ada/sums (2).ipynb"),
    ],
)
def test_the_latest_attempt_counts_even_if_it_is_worse(older, newer, week):
    week.hand_in(f"in/{newer}", 1, at=1e9)
    week.hand_in(f"in/{older}", 3, at=1e9)
    assert week.mark() == {"ada": ("1", "duplicate")}
    assert f"{older}, with 3 automatic points" in week.text()


def test_where_names_cannot_tell_the_date_does_and_then_the_score(week):
    for student, gap in [("ada", 60), ("bob", 0)]:
        week.hand_in(f"in/{student}/the first attempt.ipynb", 3, at=1e9)
        week.hand_in(f"in/{student}/done.ipynb", 1, at=1e9 + gap)
    assert week.mark() == {"ada": ("1", "duplicate"), "bob": ("3", "duplicate")}


def test_blank_broken_or_identical_work_replaces_nothing(week):
    for number, student in enumerate(["ada", "bob", "cy"], 1):
        week.hand_in(f"in/{student}_{number}_10_sums.ipynb", 2)
    week.hand_in("in/ada_1_11_sums.ipynb", 0)
    week.hand_in("in/bob_2_11_sums.ipynb", 2)
    (week.folder / "in/cy_3_11_work.ipynb").write_text("{")
    assert week.mark() == {"ada": ("2", "ok"), "bob": ("2", "ok"), "cy": ("2", "duplicate")}


def test_marking_the_old_download_again_does_not_undo_a_resubmission(week):
    week.hand_in("in/Ada_7_assignsubmission_file/sums.ipynb", 1)
    week.hand_in("again/Ada_7_assignsubmission_file/sums.ipynb", 2)
    assert [week.mark(inbox)["Ada"][0] for inbox in ("in", "again", "in")] == ["1", "2", "2"]


def test_a_file_changed_in_place_counts_as_it_now_stands(week):
    (week.folder / "in/ada").mkdir(parents=True)
    (week.folder / "in/ada/x.ipynb").write_text("{")
    assert week.mark() == {"ada": ("", "corrupt")}
    for score in (1, 3, 1, 2):
        week.hand_in("in/ada/x.ipynb", score)
        assert week.mark() == {"ada": (str(score), "ok")}


def test_a_mark_follows_its_student_when_a_namesake_and_then_a_roster_arrive(week):
    week.hand_in("in/liwei_104_9001_sums.ipynb", 1)
    week.mark()
    week.edit("grades.csv", "liwei", sums_2="1.5")
    week.hand_in("in/liwei_103_9002_sums.ipynb", 1)
    assert week.mark() == {"liwei (103)": ("1", "ok"), "liwei (104)": ("2.5", "ok")}
    assert week.pages() == ["liwei_103", "liwei_104"]
    assert week.mark(roster=canvas_export(CLASS[2:])) == {
        "Li, Wei (103)": ("1", "ok"),
        "Li, Wei (104)": ("2.5", "ok"),
    }
    assert week.pages() == ["Li_Wei_103", "Li_Wei_104"]


def test_a_row_made_by_mistake_can_be_forgotten(week):
    week.hand_in("in/adda/sums.ipynb")
    week.mark()
    (week.folder / "in/adda").rename(week.folder / "in/ada")
    assert week.mark("in", "--forget", "adda") == {"ada": ("3", "ok")}
    assert week.pages() == ["ada"]


def test_edits_to_grades_are_kept_through_every_later_run(week, capsys):
    for student in ("007", "ada", "bob", "cy"):
        week.hand_in(f"in/{student}/sums.ipynb", 1)
    (week.folder / "in/di").mkdir()
    edits = {"007": {"sums_2": "0.5"}, "ada": {"sums_2": "2", "score": "3"}, "bob": {"score": "0.5"}}
    week.mark()
    for student, cells in (edits | {"cy": {"score": "EX"}, "di": {"score": "2"}}).items():
        week.edit("grades.csv", student, **cells)
        week.mark()
    assert [score for score, _ in week.mark().values()] == ["1.5", "3", "0.5", "1", "2"]
    assert "Not taken from row 5: 'EX' is not a number" in capsys.readouterr().out
    assert "EX" in (week.out / "grades-edited-4.csv").read_text("utf-8")
    assert "set this mark, in place of 0" in week.text("feedback/ada.html")
    week.edit("grades.csv", "ada", sums_1="0")
    assert week.mark()["ada"] == ("2", "ok")


def test_a_table_that_cannot_be_read_is_kept_and_said_to_be(week):
    week.hand_in("in/ada/sums.ipynb")
    week.mark()
    (week.out / "grades.csv").write_text("ada,1")
    assert week.mark() == {"ada": ("3", "ok")}
    assert [path.read_text() for path in week.out.glob("grades-*.csv")] == ["ada,1"]
    assert "lost its header" in week.text()


def test_a_written_answer_counts_once_it_is_marked_and_is_flagged_if_it_changes(week):
    add_proof(week.source)
    week.hand_in("in/lovelaceada_101_9001_sums.ipynb", proof="By induction on $n$.")
    week.hand_in("in/mullerzoe_102_9002_sums.ipynb")

    def marks(inbox="in", **options):
        return week.mark(inbox, **options)["Lovelace, Ada"], import_into_canvas(
            week.out / "upload.csv", [101, 102]
        )[1:]

    assert marks(roster=canvas_export(CLASS)) == (("3", "incomplete"), (8, {102: 3}))
    assert "3 / 8 (incomplete)" in week.text("feedback/Lovelace_Ada.html")
    assert "Incomplete marks: 1" in week.text()
    comment = "=Good; but P(A|B), “why”?\nSee 4.2."
    week.edit("hand-marks.csv", "Lovelace, Ada", question="proof", points="4.5", comment=comment, marker="RT")
    assert marks() == marks() == (("7.5", "ok"), (8, {101: 7.5, 102: 3}))
    assert " ".join(comment.split()) in week.text("feedback/Lovelace_Ada.html")
    assert "model" not in week.text("feedback/Lovelace_Ada.html")
    assert ",RT" in (week.out / "hand-marks.csv").read_text("utf-8")
    week.hand_in("late/lovelaceada_101_9003_sums.ipynb", proof="Obvious.")
    assert marks("late") == (("7.5", "answer changed"), (8, {102: 3}))
    week.edit("hand-marks.csv", "Lovelace, Ada", question="proof", points="1", seen="")
    assert marks("late") == (("4", "duplicate"), (8, {101: 4, 102: 3}))


def test_a_stale_copy_of_grades_does_not_pin_the_total(week):
    add_proof(week.source)
    week.hand_in("in/ada/sums.ipynb", proof="So.")
    week.mark()
    stale = (week.out / "grades.csv").read_bytes()
    week.edit("hand-marks.csv", "ada", question="proof", points="4")
    week.mark()
    (week.out / "grades.csv").write_bytes(stale)
    assert week.mark() == {"ada": ("7", "ok")}


@pytest.mark.parametrize(
    ("student", "cells", "complaint"),
    [
        ("ada", {"question": "sums_2", "points": "22"}, "row 2: '22' is not a number from 0 to 2"),
        ("ada", {"question": "sums_2", "points": "02. Mai"}, "is not a number"),
        ("ada", {"question": "sums_2", "points": "1/2"}, "is not a number"),
        ("ada", {"question": "sums_2", "points": "50%"}, "is not a number"),
        ("ada", {"question": "sums_2", "points": "1e999"}, "is not a number"),
        ("ada", {"question": "sums_3", "points": "1"}, "no question 'sums_3'"),
        ("adda", {"question": "sums_2", "points": "1"}, "no student 'adda'"),
        ("ada", {"question": "sums_2", "points": "1", "id": "2"}, "could be any of 'bob', 'ada'"),
    ],
)
def test_a_faulty_mark_by_hand_stops_the_run_and_is_left_as_it_is(student, cells, complaint, week, capsys):
    week.hand_in("in/ada_1_10_sums.ipynb")
    week.hand_in("in/bob_2_11_sums.ipynb")
    week.mark()
    week.edit("hand-marks.csv", student, **cells)
    before = (week.out / "hand-marks.csv").read_bytes()
    assert cli.main(grade_command(week.folder / "in", week.out, week.source)) == 1
    assert complaint in capsys.readouterr().err
    assert (week.out / "hand-marks.csv").read_bytes() == before


def test_names_stay_text_and_each_student_has_a_page(week):
    names = ["..x", "007", "<b>Zoë<i>", "=1+1", "Ada", 'Lee, "Al"', "ada", "李伟"]
    week.hand_in("in/1000/sums.ipynb")
    rows = week.mark(roster=[["ID", "Name"], *([str(1000 + n), name] for n, name in enumerate(names))])
    assert list(rows) == [name.replace("=", "'=") for name in names]
    assert len({page.casefold() for page in week.pages()}) == len(names)
    assert not any("<i>" in page.read_text("utf-8") for page in week.out.rglob("*.html"))


def test_marks_out_of_another_total_wait_to_be_marked_again(week):
    week.hand_in("in/ada/sums.ipynb")
    week.mark()
    add_proof(week.source)
    week.hand_in("late/bob/sums.ipynb")
    assert week.mark("late") == {"ada": ("3", "earlier original"), "bob": ("3", "ok")}


# A folder that release 0.1.0 wrote, after which grades.csv was edited and saved with semicolons.
EARLIER = {
    "007": ("1", "ok"),
    "borelemile": ("", "corrupt"),
    "liwei (103)": ("2", "ok"),
    "liwei (104)": ("3", "ok"),
    "lovelaceada": ("3", "ok"),
    "markovandrei": ("2.5", "ok"),
}


def test_a_folder_of_the_first_release_keeps_its_marks_edits_and_feedback(week):
    shutil.copytree(FIRST_RELEASE, week.out)
    before = week.text("feedback/liwei_103.html").partition("Feedback for")[2].rpartition("Feedback for")[2]
    week.hand_in("late/mullerzoe_LATE_106_9006_sums.ipynb")
    assert week.mark("late") == EARLIER | {"mullerzoe": ("3", "ok")}
    assert "Part 2 of sums 2 / 2 Correct. Your code x2 = ... x2 = 2" in before
    assert week.text("feedback/liwei_103.html").endswith(before)
    week.mark("late", roster=canvas_export([*CLASS[::2], CLASS[3], ("Markov, Andrei", 102, "46")]))
    marks = import_into_canvas(week.out / "upload.csv", range(101, 105))[2]
    assert marks == {101: 3, 102: 2.5, 103: 2, 104: 3}


@pytest.mark.parametrize("pages", ["kept", "sent away"])
def test_marking_everything_again_doubles_no_row_of_the_first_release(pages, week):
    shutil.copytree(FIRST_RELEASE, week.out)
    if pages == "sent away":
        shutil.rmtree(week.out / "feedback")
    write_reports(Gradebook(week.out))
    assert week.rows() == EARLIER
    for name, score in [("lovelaceada_101", 3), ("markovandrei_102", 1), ("liwei_103", 2), ("liwei_104", 3)]:
        week.hand_in(f"in/{name}_9001_sums.ipynb", score)
    week.hand_in("in/markovandrei_108_9008_sums.ipynb", 2)
    namesakes = {"markovandrei (102)": ("2.5", "ok"), "markovandrei (108)": ("2", "ok")}
    assert week.mark() == {name: row for name, row in EARLIER.items() if name != "markovandrei"} | namesakes


def test_canvas_gets_the_marks_of_those_who_have_one(week):
    week.hand_in("in/lovelaceada_101_9001_sums.ipynb", 1)
    week.hand_in("in/Zoe Muller/sums.ipynb", 2)
    week.hand_in("in/Wei Li/sums.ipynb")
    week.hand_in("in/liwei_777_9002_sums.ipynb")
    (week.folder / "in/liwei_103_link.html").touch()
    assert week.mark(roster=canvas_export(CLASS)) == {
        "Li, Wei (103)": ("", "missing"),
        "Li, Wei (104)": ("", "missing"),
        "Lovelace, Ada": ("1", "ok"),
        "Müller, Zoë": ("2", "ok"),
        "Wei Li": ("3", "not on roster"),
        "liwei": ("3", "not on roster"),
    }
    assert import_into_canvas(week.out / "upload.csv", range(101, 105)) == ("Sums (71)", 3, {101: 1, 102: 2})
    week.edit("grades.csv", "Li, Wei (104)", score="3")
    week.mark(roster=canvas_export(CLASS, ["Essay (70)"]))
    assert import_into_canvas(week.out / "upload.csv", range(101, 105)) == (
        "sums",
        3,
        {101: 1, 102: 2, 104: 3},
    )


def test_the_wrong_set_does_not_reach_the_upload(week):
    write_set(week.source, "products")
    week.hand_in("in/lovelaceada_101_9001_sums.ipynb")
    week.hand_in("in/liwei_103_9003_sums.ipynb")
    save(solved(read_sets(week.source)[0]), week.folder / "in/mullerzoe_102_9002_sums.ipynb")
    week.mark(roster=canvas_export(CLASS))
    assert import_into_canvas(week.out / "upload.csv", range(101, 105))[2] == {101: 3, 103: 3}
    assert import_into_canvas(week.out / "upload-products.csv", range(101, 105))[2] == {102: 3}


@pytest.mark.parametrize("blind", [False, True])
@pytest.mark.parametrize("language", gradebooks.WORKSHEETS)
def test_moodle_gets_its_own_worksheet_back(language, blind, week):
    word = gradebooks.WORKSHEETS[language].split("|")[0].replace("/", "").strip()
    students = [("Ada Lovelace", 4711), ("Wei Li", 11), ("Wei Li", 711)]
    for (name, number), score in zip(students, [1, 2], strict=False):
        week.hand_in(f"in/{word if blind else name}_{number}_assignsubmission_file/sums.ipynb", score)
    week.hand_in("in/Team B_711_assignsubmission_file/sums.ipynb")
    rows = week.mark(roster=moodle_worksheet(students, language, blind=blind))
    assert sorted(status for _, status in rows.values()) == ["missing", "not on roster", "ok", "ok"]
    assert blind or rows["Ada Lovelace"] == ("1", "ok")
    assert import_into_moodle(week.out / "upload.csv", language) == {4711: 1, 11: 2}
    week.mark(roster=moodle_worksheet(students, language, maximum=100, blind=blind))
    assert import_into_moodle(week.out / "upload.csv", language, 100) == {4711: 33.3333, 11: 66.6667}


def test_two_who_fit_one_name_on_the_roster_are_not_merged(week):
    week.hand_in("in/liwei_103_9001_sums.ipynb", 1)
    week.hand_in("in/liwei_104_9002_sums.ipynb", 2)
    week.hand_in("in/lovelaceada_101_9003_sums.ipynb")
    week.mark(roster=[["s1", "Wei Li"], ["s2", "Ada Lovelace"]])
    assert [status for _, status in week.rows().values()] == [
        "ok",
        "missing",
        "not on roster",
        "not on roster",
    ]
    assert (week.out / "upload.csv").read_text().split("\n") == ["id,name,sums", "s2,Ada Lovelace,3", ""]


PAIR = [("Zoë Müller", "0042"), ("Ada Lovelace", "0043")]


@pytest.mark.parametrize(
    "content",
    [
        "id,name\n0042,Zoë Müller\n0043,Ada Lovelace\n",
        "0042\tZoë Müller\n0043\tAda Lovelace".encode("utf-16"),
        "0042 Zoë Müller\r0043 Ada Lovelace",
        "Zoë Müller, 0042\nAda Lovelace, 0043\n",
        "Chains, autumn\n\nNr;Vorname;Name;Matrikel\n1;Zoë;Müller;0042\n;;;\n2;Ada;Lovelace;0043".encode(
            "cp1252"
        ),
        "\ufeffsep=;\r\nName;Email;Student ID;\r\nZoë Müller;z@example.org;0042;\r\nAda Lovelace;;0043;\r\n",
        "Élève|Code\nZoë Müller|0042\nAda Lovelace|0043\nAda Lovelace|0043\n\nPrinted in May\n",
    ],
)
def test_a_plain_list_is_read_however_it_is_saved(content, tmp_path):
    (tmp_path / "list.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    assert [each[:2] for each in read_roster(read_rows(tmp_path / "list.csv")).students] == PAIR


def test_a_workbook_is_a_roster_too(tmp_path):
    book = openpyxl.Workbook()
    for row in canvas_export(CLASS):
        book.active.append([int(cell) if cell.isdigit() else cell or None for cell in row])
    book.save(tmp_path / "class.xlsx")
    roster = read_roster(read_rows(tmp_path / "class.xlsx"))
    assert (roster.system, [each.id for each in roster.students]) == ("Canvas", ["101", "102", "103", "104"])


@given(
    st.lists(
        st.text("aëZ '-,;|\"李", max_size=9).map(lambda text: " ".join(f"N{text}o".split())),
        min_size=1,
        max_size=6,
    ),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_canvas_names_survive_any_separator_and_encoding(tmp_path, names, separator, encoding):
    rows = canvas_export([(name, 100 + number, "") for number, name in enumerate(names)])
    (tmp_path / "class.csv").write_bytes(as_text(rows, separator).encode(encoding))
    assert [each.name for each in read_roster(read_rows(tmp_path / "class.csv")).students] == names


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        ([], "is empty"),
        ([["ID", "Name"]], "lists no student"),
        ([["7", "Ada"], ["007", "Bob"]], "Ada and Bob need an ID each"),
        ([["2,026E+11", "Ada"]], "has rounded"),
    ],
)
def test_an_ambiguous_roster_is_refused(rows, complaint):
    with pytest.raises(ModelError, match=complaint):
        read_roster(rows)


def test_a_blank_shared_or_unknown_id_holds_the_mark_back(week, monkeypatch):
    (personal,) = read_sets(week.source)
    personal.personal = True
    monkeypatch.setattr(command, "read_sets", lambda _: [personal])
    stated = {"ada": "S 1", "bob": "s1", "cy": "", "di": "s9", "ed": "s7", "flo": "U106"}
    for number, (name, code) in enumerate(stated.items(), 1):
        week.hand_in(f"in/{name}_{100 + number}_9000_sums.ipynb", id=code)
    assert [status for _, status in week.mark().values()] == ["shared id"] * 2 + ["blank id"] + ["ok"] * 3
    roster = canvas_export(
        [(name, 100 + number, f"s{number}") for number, name in enumerate([*stated, "gil"], 1)]
    )
    statuses = [status for _, status in week.mark(roster=roster).values()]
    assert statuses == ["ok", "shared id", "blank id", "unknown id", "unknown id", "ok", "missing"]
    assert "The ID is s7. It belongs to 'gil'." in week.text()
    assert import_into_canvas(week.out / "upload.csv", range(101, 108))[2] == {101: 3, 106: 3}
    week.edit("hand-marks.csv", "di", question="score", points="3")
    assert week.mark()["di"] == ("3", "ok")


def test_an_answer_written_in_another_cell_is_not_taken_for_a_blank(week):
    add_proof(week.source)
    work = solved(read_sets(week.source)[0])
    work.cells[-1] = v4.new_markdown_cell("Rows sum to one.")
    save(work, week.folder / "in/ada/sums.ipynb")
    assert week.mark() == {"ada": ("3", "incomplete")}
    assert "Rows sum to one." in week.text("feedback/ada.html")


def test_a_worksheet_is_read_with_its_columns_in_any_order():
    rows = moodle_worksheet([("Ada Lovelace", 1), ("Wei Li", 2)], "de", maximum=33)
    roster = read_roster([row[::-1] for row in rows])
    assert [each[:2] for each in roster.students] == [("Ada Lovelace", "1"), ("Wei Li", "2")]
    assert (roster.header[roster.grade], roster.maximum(5)) == ("Bewertung", 33)


def test_work_on_an_earlier_hand_out_waits_until_it_is_marked_against_that(week, monkeypatch):
    def score_by_version(submissions, *_):
        marks = score_by_reading(submissions)
        for work, each in zip(submissions, marks, strict=True):
            if cell_of(work.exercise_set.released, "sums_2_text").source != work.cells[4].source:
                each.outcomes["sums_2"].score = 0
        return marks

    monkeypatch.setattr(command, "mark_class", score_by_version)
    week.hand_in("in/ada_1_10_sums.ipynb")
    shutil.copytree(week.source, week.folder / "earlier")
    original = read_sets(week.source)[0].notebook
    cell_of(original, "sums_2_text").source += "\n\nNow with other numbers."
    save(original, week.source / "sums/sums.ipynb")
    week.hand_in("in/bob_2_11_sums.ipynb")
    assert week.mark(roster=[["1", "Ada"], ["2", "Bob"]]) == {
        "Ada": ("1", "other version"),
        "Bob": ("3", "ok"),
    }
    assert "Ada" not in (week.out / "upload.csv").read_text()
    assert week.mark("in", "--source", str(week.folder / "earlier")) == {
        "Ada": ("3", "ok"),
        "Bob": ("3", "ok"),
    }


def test_an_unnamed_notebook_is_not_added_to_a_class(week, capsys):
    week.hand_in("in/ada/sums.ipynb")
    week.hand_in("mail/sums.ipynb")
    week.mark()
    assert cli.main(grade_command(week.folder / "mail/sums.ipynb", week.out, week.source)) == 1
    assert "Nothing says whose sums.ipynb is" in capsys.readouterr().err


def test_the_review_page_overrides_a_mark_of_the_first_release(week):
    shutil.copytree(FIRST_RELEASE, week.out)
    desk = Desk(str(week.out))
    where = {"assignment": "sums", "question": "sums_1", "student": "liwei (103)", "id": "103", "seen": ""}
    desk.receive(where | {"action": "save", "is_edited": True, "points": "1", "comment": ""})
    assert week.rows() == EARLIER | {"liwei (103)": ("3", "ok")}


def test_a_mark_for_work_on_paper_outlasts_the_next_set(week):
    write_set(week.source, "products")
    week.hand_in("in/ada/sums.ipynb")
    week.mark(roster=[["ada"], ["bob"]])
    week.edit("grades.csv", "bob", score="2")
    for name in ("ada", "bob"):
        save(solved(read_sets(week.source)[0]), week.folder / f"next/{name}/x.ipynb")
    week.mark("next"), week.mark("next")
    assert [row["score"] for row in read_grades(week.out) if row["student"] == "bob"] == ["3", "2"]


def test_marks_that_an_old_copy_of_the_table_overwrites_are_kept_and_named(week):
    week.hand_in("in/ada/sums.ipynb", 1)
    week.mark()
    stale = (week.out / "hand-marks.csv").read_bytes()
    week.edit("hand-marks.csv", "ada", question="sums_2", points="2")
    assert week.mark() == {"ada": ("3", "ok")}
    (week.out / "hand-marks.csv").write_bytes(stale)
    week.mark()
    assert "Marks removed from" in week.text()
    assert "sums_2,2" in (week.out / "hand-marks-earlier-1.csv").read_text()


def test_a_mark_by_hand_finds_a_student_whose_id_the_roster_pads_with_zeros(week):
    week.hand_in("in/lovelaceada_12_1_sums.ipynb")
    week.mark(roster=[["ID", "Name"], ["0012", "Ada Lovelace"]])
    week.edit("hand-marks.csv", "Ada Lovelace", id="12", question="score", points="2")
    assert week.mark() == {"Ada Lovelace": ("2", "ok")}
