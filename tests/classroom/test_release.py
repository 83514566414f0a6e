import re
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest
from students import CHECKOUT, SOURCE, cell_of, own_source, write_set

from courselib.classroom import cli
from courselib.questions import handout

REGION = re.compile(r"### BEGIN (SOLUTION|HIDDEN TESTS)\n(.*?)### END \1", re.DOTALL)


def release(source, *options):
    return cli.main(["release", "--source", str(source), *options])


def text_of(content):
    return "\n".join(cell.source for cell in nbformat.reads(content, as_version=4).cells)


def lines_of(text):
    return {line.strip() for line in text.split("\n")}


def test_the_students_notebooks_are_not_stale():
    assert release(SOURCE, "--check") == 0
    released = {path.name for path in CHECKOUT.glob("exercises/[0-9]*.ipynb")}
    assert released == {path.name for path in SOURCE.glob("*/*.ipynb")}


def copied_files(folder):
    assert cli.main(["copy", str(folder)]) == 0
    return {path.as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def wheel_files(folder):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        return {name: wheel.read(name) for name in wheel.namelist()}


@pytest.mark.parametrize("shipped", [copied_files, wheel_files])
def test_no_solution_or_hidden_test_is_shipped(shipped, tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    files = shipped(tmp_path / "out")
    for name, content in files.items():
        is_command = name.startswith("courselib/classroom/") and name.endswith(
            ".py"
        )  # these read the markers
        assert is_command or b"### BEGIN" not in content, name
    for path in SOURCE.glob("*/*.ipynb"):
        original = text_of(path.read_text("utf-8"))
        secret = lines_of("\n".join(body for _, body in REGION.findall(original)))
        secret -= lines_of(REGION.sub("", original))
        (content,) = [each for name, each in files.items() if name.endswith(f"exercises/{path.name}")]
        assert secret
        assert not secret & lines_of(text_of(content))
        sealed = handout.unpack(re.search(r'questions\.load\("(.*)"', text_of(content))[1])["versions"]
        code = "\n".join(version.get("code", "") for (version,) in sealed.values())
        assert "questions.hidden" not in code
        assert not {line for line in secret & lines_of(code) if len(line) > 40}
        assert b"output_type" not in content


@pytest.fixture
def source(tmp_path):
    write_set(tmp_path / "source")
    return tmp_path / "source"


def edit(path, grade_id, old, new):
    notebook = nbformat.read(path, as_version=4)
    cell = cell_of(notebook, grade_id)
    cell.source = cell.source.replace(old, new)
    nbformat.write(notebook, path)


def test_an_edited_original_makes_its_notebook_stale_until_released(source, tmp_path):
    assert [release(source, "--check"), release(source), release(source, "--check")] == [1, 0, 0]
    edit(source / "sums/sums.ipynb", "sums_1_text", "Part", "Question")
    assert [release(source, "--check"), release(source), release(source, "--check")] == [1, 0, 0]
    released = nbformat.read(tmp_path / "sums.ipynb", as_version=4)
    assert [cell.source for cell in released.cells[1:4]] == [
        "## Question 1 of sums (1 points)",
        "x1 = ...",
        "# Check sums 1",
    ]


def test_work_in_a_generated_notebook_is_never_overwritten(source, tmp_path, capsys):
    release(source)
    edit(tmp_path / "sums.ipynb", "sums_1_answer", "...", "'my work'")
    assert release(source) == 1
    assert "has been edited" in capsys.readouterr().err
    assert "my work" in (tmp_path / "sums.ipynb").read_text("utf-8")


@pytest.mark.parametrize(
    ("grade_id", "old", "new"),
    [
        ("sums_1", "HIDDEN TESTS", "hidden tests"),
        ("sums_1", "BEGIN HIDDEN TESTS", "BEGN HIDDEN TESTS"),
        ("sums_1", "### END HIDDEN TESTS", ""),
        ("sums_1_answer", "### END SOLUTION", ""),
        ("setup", "import math", "### BEGIN SOLUTION\nx = 1\n### END SOLUTION"),
    ],
)
def test_a_mistyped_marker_is_refused_rather_than_leaked(grade_id, old, new, source, tmp_path, capsys):
    edit(source / "sums/sums.ipynb", grade_id, old, new)
    assert release(source) == 1
    assert "needs mending" in capsys.readouterr().err
    assert not (tmp_path / "sums.ipynb").exists()


def test_the_originals_cannot_be_overwritten_or_confused(source, capsys):
    assert release(source, "--out", str(source / "sums")) == 1
    shutil.copy(source / "sums/sums.ipynb", source / "sums/sums-Copy1.ipynb")
    assert release(source) == 1
    assert "name of its folder" in capsys.readouterr().err


def test_the_manuals_exercise_is_released_with_its_given_in_the_text_and_the_starting_code(tmp_path, capsys):
    assert release(own_source(tmp_path / "source")) == 0
    assert "20 further versions" in capsys.readouterr().out
    notebook = nbformat.read(tmp_path / "mine.ipynb", as_version=4)
    assert "with probability 3/4. Today" in cell_of(notebook, "two_dry_text").source
    assert "stays = given('3/4')\nchance = float(stays)" in cell_of(notebook, "two_dry_answer").source
    assert cell_of(notebook, "two_dry").source.count("\n") == 1
    assert "over=" not in nbformat.writes(notebook)


@pytest.mark.parametrize(("typed", "shown"), [("0.8", "0.8"), ('"0.8"', "4/5")])
def test_a_given_may_be_changed_to_a_decimal(typed, shown, tmp_path):
    assert release(own_source(tmp_path / "source", ('"3/4"', typed))) == 0
    assert f"with probability {shown}. Today" in (tmp_path / "mine.ipynb").read_text("utf-8")


ASKED = "questions.equals(two_dry, mistakes=mistakes)"


@pytest.mark.parametrize(
    ("edits", "complaint"),
    [
        ([("2 * stays,", "stays * stays,")], "The mistake 'added' gives the right `two_dry`"),
        ([("2 * stays,", "stays**2 * 0.9999,")], "cannot be told from a known mistake"),
        ([("equals(two_dry,", 'equals("9/16",')], "The solution does not pass"),  # in another version
        ([("two_dry = ...", "two_dry = stays**2")], "earns points with nothing filled in"),
        ([("{{ stays }}.", "3/4."), ("chance = float(stays)", "")], "Students are not told `stays`"),
        ([("{{ stays }}.", "{{ stay }}.")], "name 'stay' is not defined"),
        ([("range(3, 13))", "range(3, 13))\nassert stays < 0.5")], "`assert stays < 0.5` fails"),
        ([('given("3/4", over=range(3, 13))', '1 - given("1/4", over=[5])')], "a line of its own"),
        ([("over=range(3, 13)", 'vary=["3/4"]')], "no other givens make a good version"),
        ([(ASKED, f"questions.hidden({ASKED})")], "Only a function has hidden tests"),
        ([(ASKED, 'questions.satisfies((lambda x: x == two_dry, "No."))')], "must not use the solution's"),
        (
            [(ASKED, 'questions.satisfies((lambda x: x < 1, "No."))\ncheck.rejects(0)')],
            "wrong answer 0 passes",
        ),
        ([(ASKED, f"{ASKED}\ncheck.accepts(7)")], "right answer 7 does not pass"),
        ([("### BEGIN SOLUTION\n", ""), ("### END SOLUTION", "")], "needs one answer cell"),
    ],
)
def test_a_faulty_exercise_is_named_and_nothing_is_written(edits, complaint, tmp_path, capsys):
    write_set(tmp_path / "source", "good")
    assert release(own_source(tmp_path / "source", *edits)) == 1
    message = capsys.readouterr().err
    assert "Exercise 20.1" in message and complaint in message
    assert not list(tmp_path.glob("*.ipynb"))


def test_an_original_from_0_1_0_is_released_unless_its_fingerprints_are_stale(tmp_path, capsys):
    shutil.copytree(CHECKOUT / "tests/classroom/from_0_1_0/source", source := tmp_path / "source")
    assert release(source) == 0
    edit(source / "absorbing/absorbing.ipynb", "04_03_no_deadline_answer", "promise = 9", "promise = 11")
    assert release(source) == 1
    assert "04_03_no_deadline does not pass" in capsys.readouterr().err


@pytest.mark.parametrize("content", ["[]", "{", '{"nbformat": 4}'])
def test_a_file_that_is_no_notebook_is_named_and_kept(content, source, tmp_path, capsys):
    (tmp_path / "sums.ipynb").write_text(content)
    assert release(source) == 1
    assert "has been edited" in capsys.readouterr().err
    assert (tmp_path / "sums.ipynb").read_text() == content
    (source / "sums/sums.ipynb").write_text(content)
    assert release(source) == 1
    assert "sums.ipynb' is not a valid notebook" in capsys.readouterr().err


def test_an_original_saved_with_a_byte_order_mark_gives_the_same_notebook(source):
    assert release(source) == 0
    path = source / "sums/sums.ipynb"
    path.write_text(path.read_text("utf-8"), "utf-8-sig")
    assert release(source, "--check") == 0
