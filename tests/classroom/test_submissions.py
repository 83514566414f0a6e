import copy
import io
import json
import shutil
import unicodedata
import zipfile

import nbformat
import pytest
from students import cell_of, insert, save, solved, write_set

from courselib.classroom import course
from courselib.classroom.marking import submissions
from courselib.classroom.marking.assemble import assemble
from courselib.classroom.marking.originals import read_sets
from courselib.classroom.marking.submissions import find_submissions
from courselib.engine.errors import ModelError


@pytest.fixture
def sets(tmp_path):
    write_set(tmp_path / "source", "products")
    write_set(tmp_path / "source", "sums")
    return read_sets(tmp_path / "source")


@pytest.fixture
def work(sets):
    return solved(sets[1])


@pytest.fixture
def inbox(tmp_path):
    return tmp_path / "travaux d'élèves"


def rows(path, sets):
    return [
        (each.sender.name, each.exercise_set and each.exercise_set.name, *each.problems)
        for each in find_submissions(path, sets)
    ]


def code(notebook, inbox, sets):
    """The last line of each of the student's cells, and the name of each test, as they will run."""
    save(notebook, inbox / "ada" / "sums.ipynb")
    (found,) = find_submissions(inbox, sets)
    steps = [step for step in assemble(found.cells, found.exercise_set) if step.role != "given"]
    return [step.name or step.source.split("\n")[-1] for step in steps]


LAYOUTS = {
    "ada/sums.ipynb": "ada",
    "Zoë O'Neil/markov-course/exercises/my final (2).ipynb": "Zoë O'Neil",
    "007/products.ipynb": "007",
    "lovelaceada_12345_678901_sums.ipynb": "lovelaceada",
    "markovandrei_LATE_22345_678902_01_sums-1.ipynb": "markovandrei",
    "Olga Taussky_4711_assignsubmission_file_sums.ipynb": "Olga Taussky",
    "Oskar Perron_4712_assignsubmission_file_/sums.ipynb": "Oskar Perron",
    "Émile Borel_4713_assignsubmission_file/sums.ipynb.json": "Émile Borel",
    "Emmy Noether/sums.ipynb (1).json": "Emmy Noether",
    "georg_frobenius_sums.ipynb": "georg_frobenius",
    "cesaro.ipynb": "cesaro",
    "student_07_01_sums.ipynb": "student_07_01",
}


@pytest.mark.parametrize("packing", ["folder", "zip", "zip of the folder"])
def test_students_are_named_by_folder_or_file_and_sets_by_content(packing, inbox, sets, work, tmp_path):
    for name in [*LAYOUTS, "ada/.ipynb_checkpoints/sums-checkpoint.ipynb", "__MACOSX/ada/sums.ipynb"]:
        save(work, inbox / name)
    (inbox / "index.html").write_text("from the download")
    if packing != "folder":
        inside = (inbox, ".") if packing == "zip" else (tmp_path, inbox.name)
        inbox = tmp_path / shutil.make_archive(str(tmp_path / "download"), "zip", *inside)
    assert rows(inbox, sets) == [(student, "sums") for student in sorted(LAYOUTS.values())]


@pytest.mark.parametrize(
    "name", ["ada/sums.ipynb", "ada/mine.ipynb", "ada/exercises/x.ipynb", "all/ada/x.ipynb"]
)
def test_a_zip_of_one_student_keeps_the_name(name, sets, work, tmp_path):
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
        archive.writestr(name, nbformat.writes(work))
    assert rows(tmp_path / "download.zip", sets) == [("ada", "sums")]


def test_a_students_own_zip_is_opened(inbox, sets, work):
    inbox.mkdir()
    with zipfile.ZipFile(inbox / "ada_1_1001_work.zip", "w") as archive:
        archive.writestr("exercises/a.ipynb", nbformat.writes(work))
        archive.writestr("exercises/b.ipynb", nbformat.writes(solved(sets[0])))
    (inbox / "bob_2_1002_work.zip").write_bytes(b"PK")
    assert rows(inbox, sets) == [("ada", "sums"), ("ada", "products"), ("bob", None, "corrupt")]


def senders(names, inbox, sets):
    """Hand in a different notebook under each name, and give each attempt's name, ID and lateness."""
    for number, name in enumerate(names):
        save(insert(solved(sets[1]), "setup", f"own = {number}"), inbox / name)
    return sorted((*each.sender[:2], each.sender.late) for each in find_submissions(inbox, sets))


SYSTEMS = {
    "liwei_11_1001_sums.ipynb": ("liwei", "11", False),
    "liwei_LATE_12_1002_sums.ipynb": ("liwei", "12", True),
    "roeann_13_link.html": ("roeann", "13", False),
    "roebo_LATE_14_text.html": ("roebo", "14", True),
    "_15_1003_sums.ipynb": ("15", "15", False),
    "anon_Xk3f9_1004_sums.ipynb": ("anon_Xk3f9", "Xk3f9", False),
    "LATE_anon_b7Q2c_1005_01_sums.ipynb": ("anon_b7Q2c", "b7Q2c", True),
    "roe_cy16_question_77_1006_sums.ipynb": ("roe_cy", "16", False),
    "Participant_4711_assignsubmission_file/sums.ipynb": ("Participant", "4711", False),
    "Default group_assignsubmission_file/sums.ipynb": ("Default group", "", False),
    "HW_1_2026001_attempt_2026-09-24-21-26-03_sums.ipynb": ("2026001", "2026001", False),
    "HW_1_ada_l_attempt_2026-09-24-21-27-03_sums.ipynb": ("ada_l", "ada_l", False),
    "HW_1_bob_l_attempt_2026-09-24-21-28-03_sums.ipynb": ("bob_l", "bob_l", False),
    "501-88 - Jean-Luc Roe - Sep 24, 2026 926 PM/sums.ipynb": ("Jean-Luc Roe", "501", False),
    "502-88 - Jean-Luc Roe - 24 sept. 2026 2126/sums.ipynb": ("Jean-Luc Roe", "502", False),
}


@pytest.mark.parametrize("wrapper", ["", "submissions/", "Dienstag/unpacked/"])
def test_each_system_gives_the_name_the_id_and_the_lateness(wrapper, inbox, sets):
    assert senders([wrapper + name for name in SYSTEMS], inbox, sets) == sorted(SYSTEMS.values())


def test_blackboards_receipt_gives_the_real_name(inbox, sets):
    inbox.mkdir()
    (inbox / "HW_1_ada_l_attempt_2026-09-24-21-27-03.txt").write_text("Name: Ada Lovelace (ada_l)\r\n")
    work = ["HW_1_ada_l_attempt_2026-09-24-21-27-03_sums.ipynb"]
    assert senders(work, inbox, sets) == [("Ada Lovelace", "ada_l", False)]


@pytest.mark.parametrize(
    ("names", "students"),
    [
        ("week1/ada/sums.ipynb week1/bob/sums.ipynb late/cy/sums.ipynb", "ada bob cy*"),
        ("Problem-Set-3/ada/sums.ipynb Problem-Set-3/bob/sums.ipynb late/cy/sums.ipynb", "ada bob cy*"),
        ("ada/sums.ipynb bob/sums.ipynb Late_work/cy.ipynb", "ada bob cy*"),
        ("Dienstag/ada/x.ipynb Dienstag/bob/x.ipynb", "ada bob"),
        ("Dienstag/s1.ipynb Dienstag/s10.ipynb", "s1 s10"),
        ("hw1/2026001/sums.ipynb hw1/2026002/sums.ipynb sums/cy/a.ipynb", "2026001 2026002 cy"),
        ("ada_1_10_a.ipynb nachgereicht/bob_2_11_a.ipynb", "ada bob"),
        ("ada/hw_1_2_final.ipynb bob/hw_1_2_final.ipynb", "ada bob"),
        ("ada/v1/sums.ipynb ada/v2/ada_sums.ipynb bob/markov.ipynb bob/markov-1.ipynb", "ada ada bob bob"),
        ("submission_1/markov.ipynb submission_2/markov.ipynb", "submission_1 submission_2"),
        ("student_1/sums.ipynb group_2/sums.ipynb", "group_2 student_1"),
        ("ada/sums.ipynb", "ada"),
        ("HW_1_2026001_ada.ipynb HW_1_2026002_bob.ipynb", "HW_1_2026001_ada HW_1_2026002_bob"),
    ],
)
def test_a_folder_that_holds_a_class_is_not_a_student(names, students, inbox, sets):
    found = senders(names.split(), inbox, sets)
    assert [name + ("*" if late else "") for name, _, late in found] == students.split()


@pytest.mark.parametrize(
    ("names", "reason"),
    [
        ("ada/x.ipynb extra/bob/x.ipynb extra/cy/x.ipynb", "one student's versions or two students' work"),
        ("ada/x.ipynb extra/bob.ipynb extra/cy.ipynb", "one student's versions or two students' work"),
        ("section_a/Li/sums.ipynb section_b/Li/sums.ipynb", "from one Li or from two"),
        ("ada/x.ipynb late/sums.ipynb", "Nothing says whose late/sums.ipynb is"),
        ("ada_2026_1_x.ipynb bob_2026_1_x.ipynb", "two names but one Canvas ID"),
        (
            "hw_1_2026001_ada.ipynb hw_1_2026002_bob.ipynb hw_1_2026003_cy.ipynb hw_1_2026004_di.ipynb",
            "a class's",
        ),
    ],
)
def test_an_ambiguous_layout_stops_with_the_reason(names, reason, inbox, sets):
    with pytest.raises(ModelError, match=reason):
        senders(names.split(), inbox, sets)


def test_downloads_in_a_folder_are_opened_and_so_are_the_zips_in_them(inbox, sets, work):
    inbox.mkdir()
    with zipfile.ZipFile(own := io.BytesIO(), "w") as archive:
        archive.writestr("exercises/sums.ipynb", nbformat.writes(work))
    for name, member in [("submissions", "ada_1_10_work.zip"), ("submissions (1)", "bob_2_11_work.zip")]:
        with zipfile.ZipFile(inbox / f"{name}.zip", "w") as archive:
            archive.writestr(member, own.getvalue())
    assert rows(inbox, sets) == [("ada", "sums"), ("bob", "sums")]
    (inbox / "late.zip").write_bytes(b"PK")
    with pytest.raises(ModelError, match="late.zip cannot be read"):
        rows(inbox, sets)


def test_a_zip_made_on_a_mac_keeps_its_accents(sets, work, tmp_path):
    name = unicodedata.normalize("NFD", "Zoë Müller").encode()
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("?" * len(name) + "/sums.ipynb", nbformat.writes(work))
    (tmp_path / "Archive.zip").write_bytes(packed.getvalue().replace(b"?" * len(name), name))
    assert rows(tmp_path / "Archive.zip", sets) == [("Zoë Müller", "sums")]


@pytest.mark.parametrize(
    "content", [b"", b"\xff\x00", b"[]", b'{"cells": [1]}', b'{"cells": [{"source": 1}]}', b"[" * 100_000]
)
def test_an_unreadable_file_is_corrupt(content, inbox, sets):
    (inbox / "ada").mkdir(parents=True)
    (inbox / "ada" / "sums.ipynb").write_bytes(content)
    assert rows(inbox, sets) == [("ada", "sums", "corrupt")]


def test_a_notebook_past_the_size_limit_is_refused(inbox, sets, work, monkeypatch):
    monkeypatch.setattr(submissions, "MOST_BYTES", 100)
    save(work, inbox / "ada" / "sums.ipynb")
    assert "larger than" in find_submissions(inbox, sets)[0].problems["corrupt"]


def test_a_link_to_the_solutions_is_not_followed(inbox, sets, tmp_path):
    (inbox / "ada").mkdir(parents=True)
    (inbox / "ada" / "sums.ipynb").symlink_to(tmp_path / "source/sums/sums.ipynb")
    assert rows(inbox, sets) == [("ada", "sums", "corrupt")]


def test_nobody_who_handed_something_in_goes_without_a_row(inbox, sets):
    save(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("import math")]), inbox / "ada/sums.ipynb")
    (inbox / "bob").mkdir()
    (inbox / "cy_3_1003_sums.pdf").write_bytes(b"%PDF")
    assert rows(inbox, sets) == [
        ("ada", None, "unrecognised"),
        ("bob", None, "missing"),
        ("cy", None, "missing"),
    ]


def test_a_path_without_notebooks_is_refused(inbox, sets):
    with pytest.raises(ModelError, match="not a folder or a zip"):
        find_submissions(inbox, sets)
    inbox.mkdir()
    with pytest.raises(ModelError, match="no notebooks"):
        find_submissions(inbox, sets)


IN_ORDER = ["x1 = 1", "sums_1", "x2 = 2", "sums_2"]


@pytest.fixture
def plain(sets):
    notebook = copy.deepcopy(sets[1].released)
    cell_of(notebook, "sums_1_answer").source = "x1 = 1"
    cell_of(notebook, "sums_2_answer").source = "x2 = 2"
    return notebook


def test_deleted_and_moved_tests_return_to_their_places(plain, inbox, sets):
    plain.cells.remove(cell_of(plain, "sums_1"))
    plain.cells.insert(0, plain.cells.pop())
    assert code(plain, inbox, sets) == IN_ORDER


def test_a_notebook_without_metadata_or_ids_is_matched_by_its_text(plain, inbox, sets):
    for number, cell in enumerate(plain.cells):
        cell.metadata, cell.id = {}, f"new{number}"
    assert code(plain, inbox, sets) == IN_ORDER


def test_an_answer_in_a_new_cell_replaces_a_deleted_one(plain, inbox, sets):
    plain.cells.remove(cell_of(plain, "sums_1_answer"))
    assert code(insert(plain, "sums_1_text", "x1 = 1"), inbox, sets) == IN_ORDER


@pytest.mark.parametrize("position", range(8))
@pytest.mark.parametrize("filled", ["the copy", "the first"])
def test_a_blank_twin_never_hides_an_answer(filled, position, plain, inbox, sets):
    first = cell_of(plain, "sums_1_answer")
    twin = nbformat.from_dict({**first, "id": "pasted"})
    (first if filled == "the copy" else twin).source = "x1 = ..."
    plain.cells.insert(position, twin)
    order = code(plain, inbox, sets)
    assert order[order.index("sums_1") - 1] == "x1 = 1"


def test_an_answer_cell_turned_to_markdown_still_runs(plain, inbox, sets):
    first = cell_of(plain, "sums_1_answer")
    plain.cells[plain.cells.index(first)] = nbformat.v4.new_markdown_cell("x1 = 1", metadata=first.metadata)
    assert code(plain, inbox, sets) == IN_ORDER


def test_an_edited_test_runs_as_the_students_code_and_the_real_one_follows(plain, inbox, sets):
    cell_of(plain, "sums_1").source = "pass"
    assert code(plain, inbox, sets) == ["x1 = 1", "pass", "sums_1", "x2 = 2", "sums_2"]


def test_a_byte_order_mark_and_invalid_outputs_do_not_matter(plain, inbox, sets):
    cell_of(plain, "sums_1").outputs = ["nonsense"]
    inbox.mkdir()
    (inbox / "ada.ipynb").write_text(json.dumps(plain), encoding="utf-8-sig")
    assert rows(inbox, sets) == [("ada", "sums")]


def test_one_notebook_can_be_marked_alone(inbox, sets, work):
    save(work, inbox / "ada_sums.ipynb")
    save(work, inbox / "bob_sums.ipynb")
    assert rows(inbox / "ada_sums.ipynb", sets) == [("ada", "sums")]


def test_a_file_that_cannot_be_marked_is_described(inbox, sets):
    save(nbformat.v4.new_notebook(), inbox / "ada.ipynb")
    shutil.copy(course.lessons()[4], inbox / "bob.ipynb")
    (inbox / "cy_3_1003_sums.pdf").write_bytes(b"%PDF")
    (inbox / "di.ipynb").touch()
    (inbox / "ed").mkdir()
    assert [note for each in find_submissions(inbox, sets) for note in each.problems.values()] == [
        "ada.ipynb is not an exercise set.",
        "bob.ipynb is lesson 04, not its exercises.",
        "cy_3_1003_sums.pdf is not a notebook.",
        "di.ipynb: It is empty.",
        "Nothing was handed in.",
    ]


def test_work_on_another_release_of_a_set_is_flagged_and_an_edit_to_this_one_is_not(inbox, work, tmp_path):
    save(work, inbox / "ada.ipynb")
    path = tmp_path / "source/sums/sums.ipynb"
    original = nbformat.read(path, as_version=4)
    cell_of(original, "sums_2_text").source += "\n\nNow with other numbers."
    save(original, path)
    sets = read_sets(tmp_path / "source")
    edited = solved(sets[1])
    cell_of(edited, "sums_2_text").source += " My own note."
    save(edited, inbox / "bob.ipynb")
    ada, bob = find_submissions(inbox, sets)
    assert ada.problems == {"other version": "It differs from the original in: Part 2 of sums."}
    assert ada.cells
    assert bob.problems == {}
